"""Frequentist properties of intervals and estimators, over all the outcomes that a study could have had."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.inference.intervals import IntervalMethod
from engine.inference.likelihood import Experiment
from engine.inference.quantiles import compute_interval_probabilities, find_quantile_indices
from engine.numerics.arrays import FloatArray, Pair
from engine.progress import NO_PROGRESS, Progress

Estimator = Callable[[Any], FloatArray]
"""From an experiment to an estimate for each of its observed outcomes."""

_MAX_BINS = 4000


def interpolate_over_outcomes(estimator: Estimator, experiment: Experiment, max_evaluations: int) -> FloatArray:
    """Return a smooth `estimator` at each observed outcome, evaluating it at no more than `max_evaluations` of them."""
    distinct, indices = np.unique(experiment.observed, return_inverse=True)
    if distinct.size <= max_evaluations:
        return np.asarray(estimator(experiment.with_outcome(distinct))[indices])
    # The knots are denser at the ends, where estimators curve or become infinite.
    positions = (1 - np.cos(np.linspace(0, np.pi, max_evaluations))) / 2
    ranks = np.arange(max_evaluations) + np.round((distinct.size - max_evaluations) * positions)
    knots = distinct[ranks.astype(int)]
    return np.asarray(np.interp(experiment.observed, knots, estimator(experiment.with_outcome(knots))))


def compute_coverage_curve(
    method: IntervalMethod, experiment: Experiment, true_sizes: FloatArray, progress: Progress = NO_PROGRESS
) -> Pair:
    """Return, for the vector `true_sizes`, the probabilities of an interval that is too high and too low."""
    batch_size = method.get_batch_size(experiment)
    batches = []
    for start in range(0, true_sizes.size, batch_size):
        progress(start / true_sizes.size)
        batches.append(method.compute_miss_probabilities(experiment, true_sizes[start : start + batch_size]))
    too_high, too_low = np.concatenate(batches, axis=1)
    return too_high, too_low


def compute_outcome_distribution(experiment: Experiment, true_size: int) -> Pair:
    """Return the outcomes and their probabilities. Very many outcomes are grouped into bins, given by midpoint."""
    size = float(true_size)
    first, last = map(float, experiment.compute_outcome_range(size))
    if last - first < _MAX_BINS:
        outcomes = np.arange(first, last + 1)
        return outcomes, np.exp(experiment.with_outcome(outcomes).log_likelihood(size))
    edges = np.round(np.linspace(first, last, _MAX_BINS + 1))
    cdf = experiment.with_outcome(edges).compute_tails(size)[0]
    return (edges[:-1] + 1 + edges[1:]) / 2, np.maximum(np.diff(cdf), 0)


@dataclass(frozen=True)
class SamplingDistribution:
    """An estimator's finite values and their probabilities. The summaries are conditional on a finite estimate."""

    true_size: int
    values: FloatArray
    probabilities: FloatArray
    undefined_probability: float
    """The probability of no finite estimate."""

    @classmethod
    def from_estimator(
        cls, estimator: Estimator, experiment: Experiment, true_size: int, distribution: Pair
    ) -> "SamplingDistribution":
        """`distribution` is the result of `compute_outcome_distribution`."""
        outcomes, probabilities = distribution
        values = estimator(experiment.with_outcome(outcomes))
        is_finite = np.isfinite(values)
        return cls(true_size, values[is_finite], probabilities[is_finite], float(probabilities[~is_finite].sum()))

    @property
    def bias(self) -> float:
        return float(np.average(self.values - self.true_size, weights=self.probabilities))

    @property
    def rmse(self) -> float:
        return float(np.average((self.values - self.true_size) ** 2, weights=self.probabilities) ** 0.5)

    def compute_central_range(self, mass: float) -> tuple[float, float]:
        """Return the equal-tailed range that contains the estimate with probability `mass`."""
        order = np.argsort(self.values)
        cdf = self.probabilities[order].cumsum() / self.probabilities.sum()
        lower, _, upper = self.values[order][find_quantile_indices(cdf, compute_interval_probabilities(mass))]
        return lower, upper
