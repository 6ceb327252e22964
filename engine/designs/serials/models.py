"""The distribution of the sample maximum, or of the sample range if the first serial is unknown (Goodman 1954).

n serials are drawn without replacement from N consecutive numbers. `sample_size` (n) and `observed` (the statistic T)
are floats, or arrays that broadcast, for many series or outcomes at once. `size` is N.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import betaincinv, gammaln

from engine.inference.likelihood import Experiment
from engine.numerics import hypergeometric
from engine.numerics.arrays import FloatArray, Numbers, Pair, stack_broadcast, to_leading_axis

_NEGLIGIBLE_PROBABILITY = 1e-12
# The lower limit inverts P(T >= t), which is 1 - P(T <= t - 1), and the upper limit inverts P(T <= t).
_LIMIT_SHIFTS = np.array([1.0, 0.0])


def compute_log_containment(sample_size: Numbers, block_size: Numbers, population_size: Numbers) -> FloatArray:
    """Return log[C(b, n)/C(N, n)], the log probability that a sample lies within a given block of b numbers."""
    return hypergeometric.log_probability(sample_size, block_size - sample_size, 0.0, population_size - block_size)


@dataclass(frozen=True)
class _SerialModel(Experiment):
    sample_size: Numbers
    observed: Numbers
    direction = 1

    def with_outcome(self, outcome: Numbers) -> Self:
        return replace(self, observed=outcome)

    @property
    def min_sampleable_size(self) -> int:
        return int(self.sample_size)

    @property
    def log_constant(self) -> float:
        """log[n! C(T - 1, j)], where j serials lie between those that determine T."""
        j = self.tail_power - 1
        log_binomial = gammaln(self.observed) - gammaln(j + 1) - gammaln(self.observed - j)
        return float(gammaln(self.sample_size + 1) + log_binomial)

    def approximate_exact_limits(self, alpha_above: float, alpha_below: float) -> Pair:
        # The fraction of N that the serials span is nearly Beta(a, n + 1 - a), and exactly so as N grows.
        n, a = self.sample_size, self.tail_power
        probabilities = 1 - alpha_above, alpha_below
        fractions = stack_broadcast(
            *(np.asarray(betaincinv(a, n + 1 - a, probability)) for probability in probabilities)
        )
        missing_axes = (1,) * (np.ndim(self.observed) + 1 - fractions.ndim)
        fractions = fractions.reshape(2, *missing_axes, *fractions.shape[1:])
        offset = (n - 1) / 2
        limits = offset + (self.min_size - offset - to_leading_axis(_LIMIT_SHIFTS, fractions.ndim - 1)) / fractions
        return limits, 2 / fractions + limits * 1e-14


@dataclass(frozen=True)
class KnownFirst(_SerialModel):
    """T = m, the largest serial counted from the first. L(N) = C(m - 1, n - 1)/C(N, n)."""

    @property
    def min_size(self) -> Numbers:
        return self.observed

    @property
    def tail_power(self) -> Numbers:
        return self.sample_size

    @cached_property
    def mle(self) -> Numbers:
        return self.observed

    @cached_property
    def initial_estimate(self) -> Pair:
        return self.estimate_goodman(), self.compute_goodman_se() + 1

    def estimate_goodman(self) -> FloatArray:
        """Return the minimum-variance unbiased estimate, m (n + 1)/n - 1."""
        m, n = self.observed, self.sample_size
        return np.asarray(m + (m - n) / n)

    def compute_goodman_se(self) -> FloatArray:
        """Return the square root of the variance (N - n)(N + 1)/(n (n + 2)), at the estimate."""
        n, estimate = self.sample_size, self.estimate_goodman()
        return np.asarray(np.sqrt((estimate - n) * (estimate + 1) / (n * (n + 2))))

    def log_likelihood(self, size: Numbers) -> FloatArray:
        m, n = self.observed, self.sample_size
        return np.asarray(compute_log_containment(n, m, size) + np.log(n / m))

    def log_step(self, size: Numbers) -> FloatArray:
        return np.asarray(np.log1p(-self.sample_size / size))

    def compute_tails(self, size: Numbers) -> Pair:
        m, n = self.observed, self.sample_size
        cdf = np.exp(compute_log_containment(n, m, size))
        return cdf, 1 - cdf + cdf * n / m

    def compute_moments(self, size: Numbers) -> Pair:
        n = self.sample_size
        mean = n * (size + 1) / (n + 1)
        sd = np.sqrt(n * (size - n) * (size + 1) / (n + 2)) / (n + 1)
        return np.asarray(mean), sd

    def compute_outcome_range(self, size: Numbers) -> Pair:
        n = self.sample_size
        return np.maximum(np.floor(size * _NEGLIGIBLE_PROBABILITY ** (1 / n)), n), np.asarray(size, dtype=float)

    def compute_flat_survival(self, size: Numbers) -> FloatArray:
        return np.exp(compute_log_containment(self.sample_size - 1, self.observed - 1, size - 1))


@dataclass(frozen=True)
class UnknownFirst(_SerialModel):
    """T = w, the largest serial minus the smallest. L(N) = (N - w) C(w - 1, n - 2)/C(N, n)."""

    @cached_property
    def min_size(self) -> Numbers:
        return self.observed + 1

    @property
    def tail_power(self) -> Numbers:
        return self.sample_size - 1

    @cached_property
    def mle(self) -> Numbers:
        return self.observed + np.floor(self.observed / (self.sample_size - 1))

    @cached_property
    def initial_estimate(self) -> Pair:
        estimate = self.estimate_goodman()
        return estimate, 1.5 * (estimate - self.sample_size) / self.sample_size + 1

    def estimate_goodman(self) -> FloatArray:
        """Return the unbiased estimate w (n + 1)/(n - 1) - 1."""
        w, n = self.observed, self.sample_size
        return np.asarray(w + 2 * w / (n - 1) - 1)

    def _compute_log_containment(self, size: Numbers) -> FloatArray:
        """Return log[C(w + 1, n)/C(N, n)]."""
        return compute_log_containment(self.sample_size, self.observed + 1, size)

    def _compute_pmf_factor(self, size: Numbers) -> FloatArray:
        """Return P(T = w) divided by C(w + 1, n)/C(N, n)."""
        w, n = self.observed, self.sample_size
        return np.asarray((size - w) * n * (n - 1) / ((w + 1) * w))

    def log_likelihood(self, size: Numbers) -> FloatArray:
        return np.asarray(self._compute_log_containment(size) + np.log(self._compute_pmf_factor(size)))

    def log_step(self, size: Numbers) -> FloatArray:
        w, n = self.observed, self.sample_size
        return np.asarray(np.log1p((w - (size - w) * (n - 1)) / (size * (size - w - 1))))

    def compute_tails(self, size: Numbers) -> Pair:
        w, n = self.observed, self.sample_size
        containment = np.exp(self._compute_log_containment(size))
        cdf = containment * (1 + (size - (w + 1)) * n / (w + 1))
        return cdf, 1 - cdf + containment * self._compute_pmf_factor(size)

    def compute_moments(self, size: Numbers) -> Pair:
        n = self.sample_size
        mean = (n - 1) * (size + 1) / (n + 1)
        sd = np.sqrt(2 * (n - 1) * (size - n) * (size + 1) / (n + 2)) / (n + 1)
        return np.asarray(mean), sd

    def compute_outcome_range(self, size: Numbers) -> Pair:
        n = self.sample_size
        min_range = np.floor(size * (_NEGLIGIBLE_PROBABILITY / n) ** (1 / (n - 1))) - 1
        return np.maximum(min_range, n - 1), np.asarray(size - 1, dtype=float)

    def compute_flat_survival(self, size: Numbers) -> FloatArray:
        w, n = self.observed, self.sample_size

        def sum_tail(start: Numbers) -> Numbers:
            """Return the sum of L(N) over N >= `start`, times C(start, n) and a constant."""
            return start * ((start - w) * (n - 2) + start - n + 1)

        return np.asarray(np.exp(self._compute_log_containment(size)) * sum_tail(size) / sum_tail(w + 1))


SerialModel = KnownFirst | UnknownFirst
