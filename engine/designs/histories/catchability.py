"""M0, Mt, Mh and Mth: the log-linear models without a behavioural response (Baillargeon and Rivest 2007).

The log mean of a history with k captures is g + k beta (or the sum of the effects of its occasions), plus the terms of
a `HeterogeneityForm`.
"""

import math

import numpy as np
from scipy.special import gammaln

from engine.designs.histories import messages
from engine.designs.histories.heterogeneity import (
    CHAO,
    DARROCH,
    GAMMA,
    HOMOGENEOUS,
    POISSON,
    HeterogeneityForm,
    build_design_matrices,
    has_estimate,
)
from engine.designs.histories.occasion_table import OccasionTable
from engine.designs.histories.sufficient_statistics import SufficientStatistics
from engine.loglinear.models import ModelFamily, ModelFits
from engine.loglinear.newton import maximize_loglinear
from engine.loglinear.profile import ProfileLikelihood, build_table_likelihood
from engine.loglinear.simulation import compute_conditional_probabilities
from engine.loglinear.table import LogLinearTable
from engine.numerics.arrays import FloatArray, IndexArray
from engine.progress import Progress

# Without singly caught animals, an imprecise number unseen above this fraction of those seen is discarded.
_MAX_EXTRAPOLATED_FRACTION = 0.1
_RELATIVE_TOTAL_ERROR = 1e-11
_ZERO_COEFFICIENT_TOLERANCE = 1e-9


class CatchabilityModels(ModelFamily):
    """M0 and the four forms of Mh or, with `by_occasion`, Mt and the four forms of Mth."""

    def __init__(self, statistics: SufficientStatistics, progress: Progress, *, by_occasion: bool) -> None:
        self._statistics = statistics
        self._by_occasion = by_occasion
        self._forms = (HOMOGENEOUS, CHAO, POISSON, DARROCH, GAMMA) if statistics.occasion_count > 2 else (HOMOGENEOUS,)
        caught = np.array(statistics.caught, dtype=float)
        self._occasion_indices = np.argsort(-caught, kind="stable")
        if by_occasion:
            # An occasion without captures has an effect of minus infinity, which is equivalent to omitting it.
            self._occasion_indices = self._occasion_indices[: np.count_nonzero(caught)]
        distinct_catches, class_sizes = np.unique(caught[self._occasion_indices], return_counts=True)
        self._distinct_catches, self._class_sizes = distinct_catches[::-1], class_sizes[::-1]
        self._frequencies = np.array(statistics.frequencies[: self._occasion_indices.size], dtype=float)

        is_estimable = np.array([has_estimate(form, statistics, by_occasion=by_occasion) for form in self._forms])
        log_unseen = np.full(is_estimable.size, np.nan if statistics.recapture_count else np.inf)
        variance, log_likelihood, parameter_counts = np.full((3, is_estimable.size), np.nan)
        if is_estimable.any():
            models = np.flatnonzero(is_estimable)
            fitted = self._fit(models, progress)
            log_unseen[models], variance[models], log_likelihood[models], parameter_counts[models] = fitted
        if by_occasion:
            # The number missed on an occasion is a difference of totals, so it has their absolute rounding error.
            self.min_unseen = max(self.min_unseen, _RELATIVE_TOTAL_ERROR * statistics.seen)
            # An occasion on which every animal was caught has an infinite effect, which the fit only approaches.
            if statistics.seen in statistics.caught:
                log_unseen[is_estimable] = -np.inf
        if not statistics.frequencies[0]:
            # With f_1 = 0, a large number unseen that is smaller than its standard error only reflects a form's curve
            # rising again outside the range of the data.
            is_heterogeneous = np.array([form is not HOMOGENEOUS for form in self._forms])
            is_large = log_unseen > math.log(_MAX_EXTRAPOLATED_FRACTION * statistics.seen)
            log_unseen[is_large & (variance > 1) & is_heterogeneous] = np.nan
        self.fits = ModelFits.from_log_unseen(log_unseen, variance, log_likelihood, parameter_counts)

    def _fit(self, models: IndexArray, progress: Progress) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        """Return, for each of `models`, the log of the number unseen, its variance, the log-likelihood and the number
        of parameters. Sets `_table` and `_params`."""
        designs = build_design_matrices(self._forms, self._frequencies)
        column_count = designs.shape[2]
        table = self._build_table(designs)
        params = np.tile(self._compute_start_params(table), (len(designs), 1))
        is_chao = np.array([form is CHAO for form in self._forms])
        is_nonnegative = np.zeros(params.shape, dtype=bool)
        is_nonnegative[is_chao, 2:column_count] = designs[is_chao, :, 2:].any(axis=1)
        maximum = maximize_loglinear(table, models, params[models], bounded=is_nonnegative[models], progress=progress)
        params[models] = maximum.params

        # Chao's model consists of the columns whose coefficients are not at their bound of 0.
        is_at_bound = is_nonnegative & (params <= _ZERO_COEFFICIENT_TOLERANCE)
        designs *= ~is_at_bound[:, None, :column_count]
        has_column = designs.any(axis=1)
        kept_columns = np.flatnonzero(has_column.any(axis=0))
        self._table = self._build_table(designs[:, :, kept_columns])
        self._params = np.hstack([params[:, kept_columns], params[:, column_count:]])

        parameter_counts = has_column.sum(axis=1)
        log_likelihood = maximum.log_likelihood + self._statistics.compute_poisson_constant(self._frequencies)
        if self._by_occasion:
            parameter_counts += self._statistics.occasion_count - 1
        else:
            # Each of the C(t, k) histories with k captures is equally likely.
            log_likelihood -= self._frequencies @ table.offset[0]
        log_unseen = np.vecdot(table.unseen_row[models], maximum.params)
        return log_unseen, maximum.log_unseen_variance, log_likelihood, parameter_counts[models]

    def _build_table(self, designs: FloatArray) -> LogLinearTable:
        frequencies = self._frequencies
        t = frequencies.size
        k = np.arange(1.0, t + 1)
        max_log_means = np.tile(np.log1p(frequencies), (len(designs), 1))
        if POISSON in self._forms:
            # The fitted total of 2^k equals the observed total, which bounds the mean of each cell.
            index = self._forms.index(POISSON)
            max_log_means[index] = np.minimum(max_log_means[index], np.log(frequencies @ 2**k / 2**k))
        log_binomials = np.tile(gammaln(t + 1) - gammaln(k + 1) - gammaln(t - k + 1), (len(designs), 1))
        if not self._by_occasion:
            return LogLinearTable(frequencies, designs[:, 1:], log_binomials, designs[:, 0], max_log_means)
        unseen_rows = np.hstack([designs[:, 0], np.zeros((len(designs), self._class_sizes.size - 1))])
        caught = self._distinct_catches * self._class_sizes
        return OccasionTable(
            frequencies, designs[:, 1:], log_binomials, unseen_rows, max_log_means, caught, self._class_sizes
        )

    def _compute_start_params(self, table: LogLinearTable) -> FloatArray:
        """Assume homogeneous animals, in a population estimated from the fraction f_1 / captures."""
        statistics = self._statistics
        f_1 = statistics.frequencies[0]
        unseen = statistics.seen * f_1 / (statistics.capture_count - f_1) * (1 - 1 / self._occasion_indices.size) + 0.5
        catches = [statistics.capture_count / statistics.occasion_count]
        if self._by_occasion:
            catches = self._distinct_catches.tolist()
        logits = np.log([catch / (max(statistics.seen - catch, 0) + unseen) for catch in catches])
        params = np.zeros(table.unseen_row.shape[1])
        params[1] = logits[0]
        params[table.design.shape[2] :] = logits[1:] - logits[0]
        log_means = table.compute_derivatives(np.array([0]), params[None]).log_means[0]
        params[0] = math.log(statistics.seen) - np.logaddexp.reduce(log_means)
        return params

    def describe_models(self) -> list[tuple[str, str, str]]:
        return [self._describe_model(form, unseen) for form, unseen in zip(self._forms, self.fits.unseen, strict=True)]

    def _describe_model(self, form: HeterogeneityForm, unseen: float) -> tuple[str, str, str]:
        if form is HOMOGENEOUS:
            key, text = ("Mt", messages.MT) if self._by_occasion else ("M0", messages.M0)
        elif self._by_occasion:
            key, text = f"Mth-{form.name}", messages.describe_mth(form.name)
        else:
            key, text = f"Mh-{form.name}", messages.describe_mh(form.name)
        if math.isinf(unseen):
            return key, text.label, messages.NO_RECAPTURES
        if math.isnan(unseen):
            return key, text.label, messages.NOT_IDENTIFIABLE
        return key, text.label, text.explanation

    def build_profile_likelihood(self, models: IndexArray, progress: Progress) -> ProfileLikelihood:
        params = self._params[models]
        # A fit with 0 unseen may have diverging coefficients, which are poor starting values.
        has_diverged = self.fits.unseen[models] == 0
        if has_diverged.any():
            params[has_diverged] = self._compute_start_params(self._table)
        return build_table_likelihood(self._table, models, params, progress)

    def compute_expected_counts(self, model: int) -> FloatArray:
        means = np.exp(self._table.compute_derivatives(np.array([model]), self._params[[model]]).log_means[0])
        padding = np.zeros(self._statistics.occasion_count - means.size)
        return np.concatenate([[self.fits.unseen[model]], means, padding])

    def compute_capture_probabilities(self, model: int) -> list[FloatArray]:
        table = self._table
        params = self._params[model]
        t = self._statistics.occasion_count
        log_weights = np.full(t + 1, -np.inf)
        log_weights[0] = table.unseen_row[model] @ params
        log_weights[1 : self._occasion_indices.size + 1] = table.design[model] @ params[: table.design.shape[2]]
        log_effects = np.zeros(t)
        if isinstance(table, OccasionTable):
            log_effects[:] = -np.inf
            log_effects[self._occasion_indices] = table.get_log_effects(params[None])[0].repeat(self._class_sizes)
        return compute_conditional_probabilities(log_weights, [1] * t, log_effects)
