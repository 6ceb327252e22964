"""The percentile bootstrap of the largest serial: widely taught, and shown here because it fails."""

from dataclasses import dataclass

import numpy as np

from engine.designs.serials.models import KnownFirst
from engine.designs.serials.schema import IntArray
from engine.inference.intervals import IntervalMethod
from engine.inference.likelihood import TIE_TOLERANCE, Experiment
from engine.inference.quantiles import find_quantile_indices
from engine.numerics import hypergeometric
from engine.numerics.arrays import FloatArray, Numbers, Pair
from engine.simulation.sampling import draw_unseen_in_gaps

# A resample misses all of the 40 largest serials with a probability below e^-40.
_MAX_RANK_COUNT = 40


@dataclass(frozen=True)
class Bootstrap:
    """The distribution of the rank of a resample's maximum in the sample, where the smallest serial has rank 1."""

    ranks: IntArray
    probabilities: FloatArray

    @classmethod
    def from_sample_size(cls, sample_size: int) -> "Bootstrap":
        """Return the limit of infinitely many resamples: P(rank <= i) = (i/n)^n."""
        ranks = np.arange(max(sample_size - _MAX_RANK_COUNT, 0) + 1, sample_size + 1)
        return cls(ranks, np.diff((ranks / sample_size) ** sample_size, prepend=0))

    def simulate(self, resample_count: int, seed: int) -> "Bootstrap":
        """Return the empirical distribution of `resample_count` resamples."""
        counts = np.random.default_rng(seed).multinomial(resample_count, self.probabilities)
        return Bootstrap(self.ranks, counts / resample_count)

    def find_percentile_ranks(self, confidence: float) -> list[int]:
        """Return the ranks at the two limits of the equal-tailed interval."""
        probabilities = np.array([1 - confidence, 1 + confidence]) / 2 - TIE_TOLERANCE
        return list(self.ranks[find_quantile_indices(self.probabilities.cumsum(), probabilities)].tolist())


@dataclass(frozen=True)
class BootstrapInterval(IntervalMethod):
    """From the estimate at one order statistic to the estimate at another."""

    lower_rank: int
    upper_rank: int
    uses_goodman: bool
    """Whether the estimate is Goodman's formula applied to the order statistic, or the order statistic itself."""

    def compute_limits(self, positions: FloatArray) -> Pair:
        """`positions` has shape (..., n): sorted serials, counted from the first."""
        lower, upper = positions[..., self.lower_rank - 1], positions[..., self.upper_rank - 1]
        return self._apply_estimator(lower, upper, positions.shape[-1])

    def _apply_estimator(self, lower: FloatArray, upper: FloatArray, sample_size: int) -> Pair:
        if not self.uses_goodman:
            return lower, upper
        return KnownFirst(sample_size, lower).estimate_goodman(), KnownFirst(sample_size, upper).estimate_goodman()

    def simulate_limits(
        self, experiment: Experiment, true_size: int, run_count: int, generator: np.random.Generator
    ) -> Pair:
        # An order statistic is its rank plus the number of unseen serials below it.
        n, lower_rank, upper_rank = experiment.min_sampleable_size, self.lower_rank, self.upper_rank
        below_upper = draw_unseen_in_gaps(np.full(run_count, true_size - n), upper_rank, n + 1 - upper_rank, generator)
        below_lower = draw_unseen_in_gaps(below_upper, lower_rank, upper_rank - lower_rank, generator)
        return self._apply_estimator(below_lower.astype(float) + lower_rank, below_upper.astype(float) + upper_rank, n)

    def compute_miss_probabilities(self, experiment: Experiment, true_size: Numbers) -> Pair:
        n = experiment.min_sampleable_size
        true_size = np.asarray(true_size, dtype=float)
        # The serial at which the estimate equals the truth.
        threshold = true_size - (true_size - n) / (n + 1) if self.uses_goodman else true_size
        too_high = 1 - _compute_order_statistic_cdf(self.lower_rank, np.floor(threshold), n, true_size)
        too_low = _compute_order_statistic_cdf(self.upper_rank, np.ceil(threshold) - 1, n, true_size)
        return too_high, too_low


def _compute_order_statistic_cdf(
    rank: int, serial: FloatArray, sample_size: int, population_size: FloatArray
) -> FloatArray:
    """Return the hypergeometric probability that at least `rank` of the sample are no larger than `serial`."""
    unseen_above = population_size - serial - (sample_size - rank)
    tails = hypergeometric.compute_tails(
        rank, np.maximum(serial - rank, 0), sample_size - rank, np.maximum(unseen_above, 0)
    )
    return np.where(serial < rank, 0, np.where(unseen_above < 0, 1, tails[1]))
