"""Mb and Mbh: models in which the first capture changes an animal's catchability (Baillargeon and Rivest 2007).

Their likelihood is a product. Recaptures are binomial with probability c, and carry no information on N. First
captures decline geometrically, E(u_j) = A q^(j-1), so the number unseen is the remainder of that series,
A q^t / (1 - q). In the coefficients of the full table, q = B / (1 + C). Mbh excludes the first occasion from the
series, and with it the most catchable animals.
"""

import math

import numpy as np
from scipy.special import xlogy

from engine.designs.histories import messages
from engine.designs.histories.sufficient_statistics import SufficientStatistics
from engine.loglinear.models import ModelFamily, ModelFits
from engine.loglinear.newton import maximize_loglinear
from engine.loglinear.profile import ProfileLikelihood
from engine.loglinear.table import build_table
from engine.numerics.arrays import FloatArray, IndexArray, Pair
from engine.progress import Progress

_ROW_TEXTS = {"Mb": messages.MB, "Mbh": messages.MBH}


class BehaviourModels(ModelFamily):
    """Model 0 is Mb and model 1 is Mbh: the index of a model is the number of occasions that it excludes."""

    def __init__(self, statistics: SufficientStatistics, progress: Progress) -> None:
        self._statistics = statistics
        t = statistics.occasion_count
        models = np.arange(2 if t > 2 else 1)
        first_caught = np.array(statistics.first_caught, dtype=float)

        # For each model: the animals in its series, and the occasions on which they were missed before being caught.
        series_totals, miss_totals, declines = [], [], []
        for excluded_count in models:
            series = statistics.first_caught[excluded_count:]
            series_totals.append(sum(series))
            miss_totals.append(sum(lag * count for lag, count in enumerate(series)))
            declines.append(2 * miss_totals[-1] < series_totals[-1] * (len(series) - 1))
        self._series_totals = np.array(series_totals, dtype=float)
        self._miss_totals = np.array(miss_totals, dtype=float)

        # By model and occasion, the exponent of q; negative for an excluded occasion.
        lags = np.arange(t) - models[:, None]
        is_in_series = lags >= 0
        # The coefficients are log A, log q and the log mean of the excluded occasion.
        designs = np.stack([is_in_series, np.maximum(lags, 0), ~is_in_series], axis=2).astype(float)
        table = build_table(first_caught, designs, np.zeros(t), np.zeros((models.size, 3)))
        maximum = maximize_loglinear(table, models, self._compute_start_params(lags), progress=progress)

        log_a = maximum.params[:, 0]
        self._log_q = np.where(declines, np.minimum(maximum.params[:, 1], -1e-18), -1)
        p = -np.expm1(self._log_q)
        series_lengths = t - models
        log_unseen = np.where(declines, log_a + series_lengths * self._log_q - np.log(p), np.inf)

        # The delta method. At the mean lag, the level of the series is uncorrelated with log q.
        means = np.exp(table.compute_derivatives(models, maximum.params).log_means) * is_in_series + 1e-300
        mean_lag = np.vecdot(means, lags) / means.sum(axis=1)
        log_q_information = np.vecdot(means, (lags - mean_lag[:, None]) ** 2).clip(1e-200)
        log_q_gradient = series_lengths + np.exp(self._log_q) / p - mean_lag
        variance = 1 / means.sum(axis=1) + log_q_gradient**2 / log_q_information

        self._recapture_probability, recapture_log_likelihood = _fit_recaptures(statistics)
        log_likelihood = (
            maximum.log_likelihood + statistics.compute_poisson_constant(first_caught) + recapture_log_likelihood
        )
        # With no first captures after the first occasion, the series of Mbh is empty.
        is_empty = self._series_totals == 0
        log_unseen[is_empty] = np.nan
        log_likelihood[is_empty] = np.nan
        self.fits = ModelFits.from_log_unseen(log_unseen, variance, log_likelihood, 3 + models)

    def _compute_start_params(self, lags: IndexArray) -> FloatArray:
        q = (self._miss_totals + 0.5) / (self._miss_totals + self._series_totals + 1)
        a = (self._series_totals + 0.5) / (q[:, None] ** np.maximum(lags, 0) * (lags >= 0)).sum(axis=1)
        return np.log([a, q, np.full(q.size, self._statistics.first_caught[0] + 0.5)]).T

    def describe_models(self) -> list[tuple[str, str, str]]:
        descriptions = []
        for (key, text), unseen in zip(_ROW_TEXTS.items(), self.fits.unseen, strict=False):
            if math.isinf(unseen):
                descriptions.append((key, text.label, messages.FIRST_CAPTURES_DO_NOT_DECLINE))
            elif math.isnan(unseen):
                descriptions.append((key, text.label, messages.TOO_FEW_FIRST_CAPTURES))
            else:
                descriptions.append((key, text.label, text.explanation))
        return descriptions

    def build_profile_likelihood(self, models: IndexArray, progress: Progress) -> ProfileLikelihood:
        """The removal likelihood, in which the estimate of p for a given N is caught / (caught + misses)."""

        def evaluate_profile(branches: IndexArray, unseen: FloatArray) -> Pair:
            branch_models = models[branches // 2]
            caught = self._series_totals[branch_models]
            series_lengths = self._statistics.occasion_count - branch_models
            misses = self._miss_totals[branch_models] + series_lengths * unseen
            log_size_ratio = np.log1p(caught / unseen)
            log_q = -np.log1p(caught / misses)
            value = caught * np.log((caught + unseen) / (caught + misses)) + unseen * log_size_ratio + misses * log_q
            return value, log_size_ratio + series_lengths * log_q

        return evaluate_profile

    def compute_expected_counts(self, model: int) -> FloatArray:
        frequencies = np.array([self._statistics.seen + self.fits.unseen[model]])
        for p in self.compute_capture_probabilities(model):
            frequencies = np.append(frequencies * (1 - p), 0) + np.append(0, frequencies * p)
        return frequencies

    def compute_capture_probabilities(self, model: int) -> list[FloatArray]:
        statistics = self._statistics
        # For each occasion, by the number of earlier captures.
        probabilities = [np.full(j + 1, self._recapture_probability) for j in range(statistics.occasion_count)]
        for by_capture_count in probabilities:
            by_capture_count[0] = -math.expm1(self._log_q[model])
        if model:
            probabilities[0][0] = statistics.first_caught[0] / (statistics.seen + self.fits.unseen[model])
        return probabilities


def _fit_recaptures(statistics: SufficientStatistics) -> tuple[float, float]:
    """Return the estimate of c and its log-likelihood. A trial is a marked animal on one occasion."""
    t = statistics.occasion_count
    trial_count = sum((t - 1 - j) * count for j, count in enumerate(statistics.first_caught))
    outcomes = np.array([statistics.recapture_count, trial_count - statistics.recapture_count], dtype=float)
    log_likelihood = xlogy(outcomes, outcomes / max(trial_count, 1)).sum()
    return statistics.recapture_count / max(trial_count, 1), float(log_likelihood)
