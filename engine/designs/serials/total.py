"""The distribution of the total over several series.

A series with a small sample has a skewed error with a long tail, so adding normal errors misses too often. Two
simulations are used instead, and each quantile of the total is whichever of theirs is farther from the estimate:

- forward: resample every series from its estimate. This is right when no one series dominates.
- backward: draw the N of each of the most uncertain series from its exact confidence distribution. This is right when
  one does, even if its serials happened to be low and make it look small.
"""

import math
from dataclasses import dataclass

import numpy as np

from engine.designs.serials.models import SerialModel
from engine.groups.draws import count_dominant_terms
from engine.groups.total import TotalDistribution
from engine.inference.intervals import ExactInterval
from engine.numerics.arrays import FloatArray

_DRAW_COUNT = 8000
_BACKWARD_SERIES_COUNT = 6
_MAX_POISSON_MEAN = 1e18
# Quantiles beyond the outer tail probability rest on too few draws, and are extrapolated from these two.
_INNER_TAIL = 0.025
_OUTER_TAIL = 0.0025


@dataclass(frozen=True, eq=False)
class SimulatedTotal(TotalDistribution):
    estimate: float
    minimum: float
    """How many numbers are certain to have been issued."""
    deviations: FloatArray
    """Shape (2, draws): the forward and the backward draws of the total, minus `estimate`."""

    def compute_quantile(self, probability: float) -> float:
        if probability < 0.5:
            return max(self.estimate - self._compute_margin(-self.deviations, probability), self.minimum)
        return self.estimate + self._compute_margin(self.deviations, 1 - probability)

    def _compute_margin(self, deviations: FloatArray, tail: float) -> float:
        """Return the largest distance that a row of `deviations` exceeds with probability `tail`, and at least 0."""
        # Hazen's plotting positions, (i + 0.5)/n, are those of the stratified draws.
        quantiles = np.quantile(deviations, 1 - np.array([tail, _INNER_TAIL, _OUTER_TAIL]), axis=1, method="hazen")
        margins = quantiles.max(axis=1).clip(0)
        if tail >= _OUTER_TAIL:
            return float(margins[0])
        # estimate + margin is a power of `tail`: exact for a series with few serials, conservative for a normal tail.
        inner, outer = margins[1:] + self.estimate
        exponent = math.log(tail / _OUTER_TAIL) / math.log(_OUTER_TAIL / _INNER_TAIL)
        return float(outer * (outer / inner) ** exponent - self.estimate)


@dataclass(frozen=True)
class ExactTotal(TotalDistribution):
    """The exact confidence distribution of a total that consists of one series."""

    model: SerialModel

    def compute_quantile(self, probability: float) -> float:
        tail = min(probability, 1 - probability)
        lower, upper = ExactInterval(tail, tail).compute_limits(self.model)
        return float(lower if probability < 0.5 else upper)


def simulate_total(sample_sizes: FloatArray, spans: FloatArray, unknown_end_counts: FloatArray) -> SimulatedTotal:
    """Return the distribution of the total. The arguments have shape (series,), as in `RunStatistics`.

    With n serials that span s numbers and e unknown ends, there are g = n + 1 - e observed gaps. Goodman's (1954)
    estimate is N = s + e (s - n)/g, with variance e (N - n)(N + 1)/(g (n + 2)).
    """
    gap_counts = sample_sizes + 1 - unknown_end_counts
    estimates = spans + unknown_end_counts * (spans - sample_sizes) / gap_counts
    # N - n + 1 keeps the variance above zero for a series that was seen in full.
    variances = (
        unknown_end_counts * (estimates - sample_sizes + 1) * (estimates + 1) / (gap_counts * (sample_sizes + 2))
    )
    # Most uncertain first. Neither the names nor the input order affect the total.
    order = np.lexsort((unknown_end_counts, spans, sample_sizes, -variances * (1 + 4 / gap_counts)))
    dominant, remainder = np.split(order, [max(count_dominant_terms(variances[order]), _BACKWARD_SERIES_COUNT)])
    n, s, e, g = (values[dominant, None] for values in (sample_sizes, spans, unknown_end_counts, gap_counts))
    expected_outside = e * (s - n) / g

    generator = np.random.default_rng(0)
    outside_fractions = _draw_outside_fractions(g, e, generator)
    unseen = np.round(s + expected_outside - n).astype(np.int64)
    unseen_inside = unseen - generator.binomial(unseen, outside_fractions)
    errors = unseen_inside * (1 + e / g) - unseen
    remainder_errors = math.sqrt(variances[remainder].sum()) * generator.standard_normal(_DRAW_COUNT)
    total = float(estimates.sum())
    forward = total / np.maximum(1 + (errors.sum(axis=0) + remainder_errors) / total, 1e-12)

    # Given the fraction, the number outside the span is negative binomial, drawn as a gamma-Poisson mixture.
    leading = slice(_BACKWARD_SERIES_COUNT)
    odds = outside_fractions[leading] / np.maximum(1 - outside_fractions[leading], 1e-300)
    means = generator.gamma((s - n + 1)[leading], size=odds.shape) * odds
    outside = generator.poisson(np.minimum(means, _MAX_POISSON_MEAN))
    other_errors = errors[_BACKWARD_SERIES_COUNT:].sum(axis=0) + remainder_errors
    backward_deviations = (outside - expected_outside[leading]).sum(axis=0) - other_errors
    return SimulatedTotal(total, float(spans.sum()), np.array([forward - total, backward_deviations]))


def _draw_outside_fractions(
    gap_counts: FloatArray, unknown_end_counts: FloatArray, generator: np.random.Generator
) -> FloatArray:
    """Draw the fraction of the unseen serials that lies outside the span, with shape (series, draws).

    The arguments have shape (series, 1). Whatever N is, 1 - fraction is Beta(g, 1), times Beta(g + 1, 1) if both ends
    are unknown. The first factor determines the tail, so its uniform variates are stratified.
    """
    strata = np.tile((np.arange(_DRAW_COUNT) + 0.5) / _DRAW_COUNT, (len(gap_counts), 1))
    first_factor = generator.permuted(strata, axis=1) ** (1 / gap_counts)
    second_factor = generator.random(strata.shape) ** ((unknown_end_counts - 1) / (gap_counts + 1))
    return np.asarray(1 - first_factor * second_factor)
