"""Maximum-likelihood fits of hierarchical log-linear models to one table of overlaps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.designs.lists import messages, terms
from engine.designs.lists.sparsity import ReducedModels, reduce_models
from engine.loglinear import linear_solve
from engine.loglinear.models import EstimateStatus, ModelFamily, ModelFits
from engine.loglinear.newton import maximize_loglinear
from engine.loglinear.profile import ProfileLikelihood, build_table_likelihood
from engine.loglinear.simulation import compute_conditional_probabilities
from engine.loglinear.table import LogLinearTable
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray
from engine.numerics.factorials import compute_stirling_remainder
from engine.progress import Progress, scale_progress

_CELLS_PER_BATCH = 8192
_FAILURE_EXPLANATIONS = {
    EstimateStatus.NOT_FITTED: messages.NOT_FITTED_EXPLANATION,
    EstimateStatus.UNBOUNDED: messages.UNBOUNDED_EXPLANATION,
    EstimateStatus.UNDEFINED: messages.UNDEFINED_EXPLANATION,
}


@dataclass(frozen=True, eq=False)
class HierarchicalModels(ModelFamily):
    counts: FloatArray
    """Indexed by the set of lists; 0 for the empty set."""
    names: Sequence[str]
    models: BoolArray
    """Shape (models, sets of lists)."""
    fits: ModelFits

    def describe_models(self) -> list[tuple[str, str, str]]:
        descriptions = []
        formatted_models = terms.format_models(self.models, self.names)
        for (key, interactions), status in zip(formatted_models, self.fits.statuses, strict=True):
            if status is not EstimateStatus.FINITE:
                explanation = _FAILURE_EXPLANATIONS[status]
            elif interactions:
                explanation = messages.DEPENDENCE_EXPLANATION
            else:
                explanation = messages.INDEPENDENCE_EXPLANATION
            descriptions.append((key, interactions or messages.INDEPENDENCE_LABEL, explanation))
        return descriptions

    def build_profile_likelihood(self, models: IndexArray, progress: Progress) -> ProfileLikelihood:
        table = reduce_models(self.models[models], self.counts, with_unseen=True).table
        return build_table_likelihood(table, np.arange(models.size), _compute_start_params(table), progress)

    def compute_expected_counts(self, model: int) -> FloatArray:
        reduced = reduce_models(self.models[[model]], self.counts)
        batch = np.array([0])
        fit = maximize_loglinear(reduced.table, batch, _compute_start_params(reduced.table))
        expected = np.full(self.counts.size, self.fits.unseen[model])
        expected[reduced.cells] = np.exp(reduced.table.compute_derivatives(batch, fit.params).log_means[0])
        return expected

    def compute_capture_probabilities(self, model: int) -> list[FloatArray]:
        with np.errstate(divide="ignore"):
            log_means = np.log(self.compute_expected_counts(model))
        list_count = len(self.names)
        return compute_conditional_probabilities(log_means, terms.list_singletons(list_count), np.zeros(list_count))


def compute_saturated_log_likelihood(counts: FloatArray) -> float:
    """Return the Poisson log-likelihood with each mean equal to its count."""
    return float(-compute_stirling_remainder(counts).sum())


def fit_models(models: BoolArray, counts: FloatArray, progress: Progress) -> ModelFits:
    """Return the extended maximum-likelihood fits of `models`, of shape (models, sets of lists), to `counts`."""
    batch_size = _CELLS_PER_BATCH // counts.size
    # Among thousands of models, one iteration fewer is worth the seventh digit of each estimate.
    tolerance = 1e-5 if len(models) > 1000 else 1e-10
    saturated_log_likelihood = compute_saturated_log_likelihood(counts)
    parts = []
    for start in range(0, len(models), batch_size):
        batch = models[start : start + batch_size]
        reduced = reduce_models(batch, counts)
        fit = maximize_loglinear(
            reduced.table,
            np.arange(len(batch)),
            _compute_start_params(reduced.table),
            tolerance=tolerance,
            progress=scale_progress(progress, start / len(models), start / len(models)),
        )
        log_unseen = _apply_limits(reduced, np.vecdot(reduced.table.unseen_row, fit.params))
        log_likelihood = fit.log_likelihood + saturated_log_likelihood
        parts.append(ModelFits.from_log_unseen(log_unseen, fit.log_unseen_variance, log_likelihood, batch.sum(axis=1)))
    return ModelFits.concatenate(parts)


def _apply_limits(reduced: ReducedModels, log_unseen: FloatArray) -> FloatArray:
    """Replace `log_unseen` for the models whose unseen cell tends to infinity or to 0.

    A limit of 0 is an estimate if the model also expects some non-empty list to have no member of its own. Otherwise it
    is an artefact of an empty overlap, and the estimate is undefined.
    """
    is_singleton = np.bitwise_count(reduced.cells) == 1
    is_on_list = reduced.cells[is_singleton, None] & reduced.cells > 0
    is_nonempty_list = is_on_list @ reduced.table.counts > 0
    has_redundant_list = (np.isinf(reduced.table.offset[:, is_singleton]) & is_nonempty_list).any(axis=1)
    lower_limit = np.where(has_redundant_list, -np.inf, np.nan)
    return np.where(reduced.is_unseen_unbounded, np.inf, np.where(reduced.is_unseen_zero, lower_limit, log_unseen))


def _compute_start_params(table: LogLinearTable) -> FloatArray:
    """Weighted least squares on the smoothed log counts, lowered if a cell's mean would exceed the number seen."""
    counts = table.counts + 0.4
    weighted_design = (table.design * counts[:, None]).mT
    params = linear_solve.solve(weighted_design @ table.design, weighted_design @ np.log(counts)[:, None])
    excess = (table.design @ params).max(axis=1) - np.log(counts.sum())
    return np.asarray(params[:, :, 0] - np.maximum(excess, 0))
