"""A model comparison as the rows of a table, and as the details that views draw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from engine.loglinear import messages
from engine.loglinear.comparison import ModelComparison
from engine.loglinear.profile import Profile
from engine.numerics.arrays import FloatArray
from engine.numerics.factorials import compute_divergence
from engine.progress import Progress
from engine.results.estimates import Row, index_by_key
from engine.settings import Settings

AVERAGE_KEY = "average"
_MIN_PLOT_DEPTH = 7.0


@dataclass(frozen=True, eq=False)
class ModelDetails:
    """The capability that the views of log-linear models draw from. A `key` is that of a model with an estimate."""

    comparison: ModelComparison
    observed: FloatArray
    """The count in each state; 0 in state 0."""
    format_name: Callable[[str], str]
    """Maps a model's key to a short name for a plot or a sentence."""

    @cached_property
    def model_indices(self) -> dict[str, int]:
        """The index in `comparison` of each model that has an estimate, by key, in order of increasing AIC."""
        return {self.comparison.rows[model].key: model for model in self.comparison.ranking.tolist()}

    @property
    def well_supported_keys(self) -> list[str]:
        return list(islice(self.model_indices, self.comparison.well_supported_models.size))

    def get_row(self, key: str) -> Row:
        """Return the model's row with its estimate and weight, but without its interval."""
        return self.comparison.rows[self.model_indices[key]]

    def resolve_key(self, key: str) -> str | None:
        """Return `key` if it names a model with an estimate, or else the best model's key, if there is one."""
        return key if key in self.model_indices else next(iter(self.model_indices), None)

    def trace_profile(self, key: str, cutoff: float, progress: Progress) -> Profile | None:
        """Trace the model's profile well past the relative likelihood `cutoff`. None if that failed."""
        model = self.model_indices[key]
        depth = max(_MIN_PLOT_DEPTH, math.sqrt(-2 * math.log(cutoff)) + 2)
        return self.comparison.trace_profiles(np.array([model]), depth, progress)[model]

    def compute_expected_counts(self, key: str) -> FloatArray:
        """Return the fitted counterpart of `observed`, with the number unseen in state 0."""
        family, model = self.comparison.locate(self.model_indices[key])
        return family.compute_expected_counts(model)

    def compute_residuals(self, expected: FloatArray) -> FloatArray:
        """Return each state's deviance residual, which is roughly standard normal if the model is right."""
        excess = self.observed - expected
        deviance = 2 * (compute_divergence(self.observed[None], expected[None].clip(1e-200), excess[None]) - excess)
        return np.asarray(np.sign(excess) * np.sqrt(deviance.clip(0)))


def build_comparison_rows(
    comparison: ModelComparison,
    saturated_log_likelihood: float,
    settings: Settings,
    progress: Progress,
    extra_model: int | None = None,
    other_rows: Sequence[tuple[Row, int]] = (),
) -> dict[str, Row]:
    """Return, by key: the model average, the models by AIC, `other_rows`, and then the models without an estimate.

    The best-supported models and `extra_model` get a profile-likelihood interval. Each of `other_rows` is paired with
    its number of parameters. The deviance is relative to `saturated_log_likelihood`, that of a model which fits every
    history exactly. The sample size in the BIC is the number seen.
    """
    depth = max(settings.z, math.sqrt(-2 * math.log(settings.cutoff)))
    profiles = comparison.trace_best_profiles(depth, progress, extra_model)
    average = comparison.compute_average(settings.confidence, profiles)
    progress(0.9)

    ranking = comparison.ranking.tolist()
    aics = comparison.fits.aic.tolist()
    parameter_counts = np.nan_to_num(comparison.fits.parameter_count).astype(int).tolist()
    candidate_aics = [aics[model] for model in ranking[:1]] + [row.aic for row, _ in other_rows if row.aic]
    min_aic = min(candidate_aics, default=math.nan)
    cell_count = 2 ** len(comparison.caught) - 1
    log_seen = math.log(comparison.seen)

    def add_fit_statistics(row: Row, aic: float | None, parameter_count: int) -> Row:
        if aic is None or math.isnan(aic):
            return row
        minus_twice_log_likelihood = aic - 2 * parameter_count
        return replace(
            row,
            aic=aic,
            delta_aic=aic - min_aic,
            bic=minus_twice_log_likelihood + parameter_count * log_seen,
            deviance=max(minus_twice_log_likelihood + 2 * saturated_log_likelihood, 0.0),
            df=cell_count - parameter_count,
        )

    rows = list(map(add_fit_statistics, comparison.rows, aics, parameter_counts))
    for model, profile in profiles.items():
        if profile is None:
            rows[model] = replace(rows[model], explanation=f"{rows[model].explanation} {messages.PROFILE_FAILED}")
        else:
            rows[model] = rows[model].with_limits(*profile.compute_interval(settings.cutoff))
    progress(1.0)

    by_aic = np.argsort(comparison.fits.aic, kind="stable")
    without_estimate = by_aic[~comparison.fits.has_estimate[by_aic]].tolist()
    return index_by_key(
        average.to_row(AVERAGE_KEY, messages.AVERAGE_LABEL, messages.AVERAGE_EXPLANATION),
        *(rows[model] for model in ranking),
        *(add_fit_statistics(row, row.aic, parameter_count) for row, parameter_count in other_rows),
        *(rows[model] for model in without_estimate),
    )
