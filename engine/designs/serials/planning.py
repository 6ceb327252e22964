"""How the precision of Goodman's estimate depends on the sample size."""

from dataclasses import dataclass

import numpy as np

from engine.designs.serials.models import KnownFirst, SerialModel, UnknownFirst
from engine.inference.intervals import ExactInterval
from engine.numerics.arrays import FloatArray, Numbers, stack_broadcast
from engine.numerics.search import find_first_positive

# The search for a precision is over integers, with this many steps per 1/n.
_SEARCH_RESOLUTION = 10**6


@dataclass(frozen=True)
class SerialPlan:
    """A precision is a relative error: the estimate's distance from N, divided by N."""

    population_size: int
    confidence: float
    is_first_known: bool

    @property
    def min_sample_size(self) -> int:
        """Also the number of unknown ends of the numbering."""
        return 1 if self.is_first_known else 2

    def compute_probability_within(self, sample_size: Numbers, precision: Numbers) -> FloatArray:
        """Return the exact probability that the relative error is at most `precision`. The arguments broadcast."""
        size = float(self.population_size)
        end_count = self.min_sample_size
        # Goodman's estimate is slope × T - 1.
        slope = (sample_size + 1) / (sample_size + 1 - end_count)
        lower = np.ceil((size * (1 - precision) + 1) / slope * (1 - 1e-14))
        upper = np.floor((size * (1 + precision) + 1) / slope * (1 + 1e-14))
        min_outcome = sample_size + 1 - end_count
        max_outcome = size + 1 - end_count
        model = self._build_model(sample_size, np.clip(stack_broadcast(lower, upper), min_outcome, max_outcome))
        lower_tails, upper_tails = model.compute_tails(size)
        is_attainable = np.maximum(lower, min_outcome) <= np.minimum(upper, max_outcome)
        return np.where(is_attainable, upper_tails[0] + lower_tails[1] - 1, 0)

    def compute_precision(self, sample_sizes: FloatArray) -> FloatArray:
        """Return, for each of `sample_sizes`, the relative error that is not exceeded with probability `confidence`."""
        step_sizes = 1 / (sample_sizes * _SEARCH_RESOLUTION)

        def compute_surplus(step_counts: FloatArray) -> FloatArray:
            return self.compute_probability_within(sample_sizes, step_counts * step_sizes) - self.confidence

        guess = np.full(sample_sizes.shape, 2 * _SEARCH_RESOLUTION)
        step_counts = find_first_positive(
            compute_surplus, 0, 100 * _SEARCH_RESOLUTION, guess, _SEARCH_RESOLUTION, _SEARCH_RESOLUTION / 1000
        )
        return np.asarray(step_counts * step_sizes)

    def find_required_sample_size(self, precision: float) -> int:
        """Return the sample size that attains `precision` with probability `confidence`."""

        def compute_surplus(sample_sizes: FloatArray) -> FloatArray:
            return self.compute_probability_within(sample_sizes, precision) - self.confidence

        sample_size = find_first_positive(
            compute_surplus, self.min_sample_size, self.population_size, 2 / precision, 1 / precision
        )
        return min(int(sample_size), self.population_size)

    def find_halving_sample_size(self, sample_size: int) -> int | None:
        """Return the sample size whose exact interval is typically half as wide as at `sample_size`, if any is."""
        if sample_size >= self.population_size:
            return None
        target_width = float(self._compute_typical_width(float(sample_size))) / 2

        def compute_surplus(sample_sizes: FloatArray) -> FloatArray:
            return target_width + 1e-9 - self._compute_typical_width(sample_sizes)

        required = find_first_positive(
            compute_surplus, sample_size + 1, self.population_size, 1.8 * sample_size, sample_size / 4 + 1
        )
        return int(required) if required <= self.population_size else None

    def _build_model(self, sample_size: Numbers, outcome: Numbers) -> SerialModel:
        return KnownFirst(sample_size, outcome) if self.is_first_known else UnknownFirst(sample_size, outcome)

    def _compute_typical_width(self, sample_size: Numbers) -> FloatArray:
        """Return the width of the exact interval at the expected outcome."""
        mean, _ = self._build_model(sample_size, 0).compute_moments(float(self.population_size))
        lower, upper = ExactInterval.from_confidence(self.confidence).compute_limits(
            self._build_model(sample_size, np.round(mean))
        )
        return upper - lower
