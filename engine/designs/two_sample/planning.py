"""The sample sizes at which the estimate Kn/k is within a given proportion of N, with a given probability.

K is the number marked, n the number caught later and k the number recaptured.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from engine.lincoln_petersen.likelihood import TwoSampleLikelihood
from engine.numerics.arrays import FloatArray, Numbers, stack_broadcast
from engine.numerics.search import find_first_positive

_CURVE_POINT_COUNT = 19
# The local minima that `compute_required_catch` tests: first in units of its search radius, then in steps.
_INITIAL_OFFSETS = np.array([-1, -0.3, 0, 0.2, 0.5])[:, None]
_FORWARD_OFFSETS = np.arange(1.0, 6)[:, None]
# Keeps rounding error from moving a value that is exactly on a boundary to the wrong side of it.
_ROUNDING_FACTOR = 1 + 1e-12


@dataclass(frozen=True)
class SampleSizes:
    marked: int
    caught: int
    precision_probability: float
    """The probability that the estimate is within the plan's precision."""
    no_recapture_probability: float


@dataclass(frozen=True)
class TwoSamplePlan:
    """The target P(|Kn/k - N| <= `precision` N) >= `confidence`, where N is `population_size`."""

    population_size: int
    precision: float
    confidence: float

    def compute_precision_probability(self, marked: Numbers, caught: Numbers) -> FloatArray:
        """Return the hypergeometric probability that Kn/k is within `precision` of N. The arguments broadcast."""
        size = float(self.population_size)
        expected_recaptures = marked * caught / self.population_size
        min_possible = np.maximum(marked + caught - size, 0)
        max_possible = np.minimum(marked, caught)
        min_acceptable = np.ceil(expected_recaptures / (1 + self.precision) / _ROUNDING_FACTOR)
        max_acceptable = np.floor(expected_recaptures / (1 - self.precision) * _ROUNDING_FACTOR)
        bounds = np.clip(stack_broadcast(min_acceptable, max_acceptable), min_possible, max_possible)
        lower_tails, upper_tails = TwoSampleLikelihood(marked, caught, bounds).compute_tails(size)
        is_attainable = np.maximum(min_acceptable, min_possible) <= np.minimum(max_acceptable, max_possible)
        # P(k >= min_acceptable) + P(k <= max_acceptable) - 1
        return np.where(is_attainable, upper_tails[0] + lower_tails[1] - 1, 0)

    @cached_property
    def _robson_regier_constant(self) -> float:
        """The D that solves Phi(A sqrt(D)/(1 - A)) - Phi(-A sqrt(D)/(1 + A)) = `confidence`, with A the precision."""
        # The search is over integers, so it counts sqrt(D) in this unit.
        unit = 1e-9 / self.precision

        def compute_excess_probability(unit_count: FloatArray) -> FloatArray:
            z = unit_count * unit * self.precision
            return np.asarray(ndtr(z / (1 - self.precision)) - ndtr(-z / (1 + self.precision)) - self.confidence)

        return float(find_first_positive(compute_excess_probability, 0, 1e11, 2e9, 1e9) * unit) ** 2

    def compute_robson_regier_catch(self, marked: Numbers) -> FloatArray:
        """Return n for each K in `marked`, from Robson and Regier's (1964) rule Kn(N - 1)/((N - K)(N - n)) = D."""
        size = self.population_size
        # n/(N - n)
        odds = self._robson_regier_constant * (size - marked) / (marked * max(size - 1, 1))
        return np.asarray(np.maximum(np.ceil(size * odds / (1 + odds)), 1))

    def compute_required_catch(self, marked: FloatArray) -> FloatArray:
        """Return the n from which every larger catch meets the target, for each K in the 1-D array `marked`.

        The probability rises with n in a sawtooth: it drops where the range of acceptable k loses a value, and jumps
        where it gains one. The answer follows the last local minimum that is below `confidence`, since an earlier
        peak meets the target only by coincidence.
        """
        approximate_catch = self.compute_robson_regier_catch(marked)
        last_failing, next_minimum = self._find_catch_bracket(marked, approximate_catch)

        def compute_excess_probability(caught: FloatArray) -> FloatArray:
            return self.compute_precision_probability(marked, caught) - self.confidence / _ROUNDING_FACTOR

        midpoint = (last_failing + next_minimum) / 2
        half_width = (next_minimum - last_failing) / 2
        tolerance = np.maximum(approximate_catch * 1e-4, 1)
        catch = find_first_positive(
            compute_excess_probability, last_failing + 1, next_minimum, midpoint, half_width, tolerance
        )
        return np.minimum(catch, float(self.population_size))

    def _find_catch_bracket(self, marked: FloatArray, approximate_catch: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the last local minimum in n that is below `confidence` (0 if none is), and the minimum after it.

        The first pass samples minima widely around `approximate_catch`. Each later pass tests the minima that follow
        the last failure, until none of them fails.
        """
        size = float(self.population_size)
        expected_recaptures = marked * approximate_catch / size
        recapture_sd = np.sqrt(expected_recaptures * (1 - marked / size) * (1 - approximate_catch / size))
        search_radius = 6 + 1.2 * recapture_sd
        last_failing = np.zeros(marked.shape)
        next_minimum = np.full(marked.shape, size)
        active = np.arange(marked.size)
        start, offsets = approximate_catch, np.round(_INITIAL_OFFSETS * search_radius)
        is_first_pass = True
        while active.size:
            minima = self._list_local_minima(marked[active], start, offsets)
            is_failing = self.compute_precision_probability(marked[active], minima) < self.confidence
            largest_failing = np.where(is_failing, minima, 0).max(axis=0)
            has_advanced = largest_failing > last_failing[active]
            last_failing[active] = np.maximum(largest_failing, last_failing[active])
            next_minimum[active] = np.where(minima > last_failing[active], minima, size).min(axis=0)
            if not is_first_pass:
                active = active[has_advanced]
            is_first_pass = False
            start, offsets = last_failing[active], _FORWARD_OFFSETS * np.ceil(search_radius[active] / 25)
        return last_failing, next_minimum

    def _list_local_minima(self, marked: FloatArray, start: FloatArray, offsets: FloatArray) -> FloatArray:
        """Return the catches just after the smallest acceptable k increases, and just before the largest does.

        `offsets` counts such increases from the catch `start`, and has shape (m, len(marked)). The result has 2m rows.
        """
        period = np.array([1 + self.precision, 1 - self.precision])[:, None, None] * self.population_size / marked
        drops, jumps = (np.floor(start / period) + offsets) * period
        after_drops = np.floor(drops * _ROUNDING_FACTOR) + 1
        before_jumps = np.ceil(jumps / _ROUNDING_FACTOR) - 1
        minima: FloatArray = np.concatenate([after_drops, before_jumps])
        return minima.clip(1, self.population_size)

    def evaluate_sample_sizes(self, marked: float, caught: float) -> SampleSizes:
        """Return the exact probabilities of meeting the precision, and of no recaptures, at these sample sizes."""
        no_recapture_probability = 0.0
        if marked + caught <= self.population_size:
            no_recapture_probability = math.exp(
                TwoSampleLikelihood(marked, caught, 0.0).log_likelihood(float(self.population_size))
            )
        precision_probability = float(self.compute_precision_probability(marked, caught))
        return SampleSizes(int(marked), int(caught), precision_probability, no_recapture_probability)

    def compute_trade_off(self, cost_ratio: float, marked: int) -> tuple[FloatArray, FloatArray]:
        """Return increasing values of K and the n that each requires, as two 1-D arrays.

        The values include `marked`, and are denser near the cheapest plan. `cost_ratio` is the cost of marking one
        individual over the cost of catching one.
        """
        size = self.population_size
        # The approximate solution of Robson and Regier's rule with K = n.
        root = math.sqrt(self._robson_regier_constant * size)
        balanced = size * root / (size + root)
        first = max(min(balanced / 10, marked), 1)
        last = min(max(balanced * 10, marked), size)
        coarse_grid = np.geomspace(first, last, _CURVE_POINT_COUNT)

        candidates = np.geomspace(1, size, 400)
        cheapest = candidates[np.argmin(cost_ratio * candidates + self.compute_robson_regier_catch(candidates))]
        fine_grid = cheapest * np.geomspace(0.8, 1.25, 7)

        marked_counts = np.unique(np.clip(np.round([*coarse_grid, *fine_grid, marked]), 1, size))
        return marked_counts, self.compute_required_catch(marked_counts)
