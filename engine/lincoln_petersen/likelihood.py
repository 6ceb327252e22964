"""The likelihood of two samples: K of N individuals are marked, n are caught later, and k of those are marked.

k is hypergeometric (Seber 2002, chapter 3). The formulas use the cells of the two-by-two table:

                  caught later    not caught later
    marked        a = k           b = K - k
    unmarked      c = n - k       d = N - (K + n - k)

In the methods that `Experiment` declares, the parameter `n` is a value of N, and not the size of the second sample.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import zeta

from engine.inference.likelihood import Experiment
from engine.numerics import hypergeometric
from engine.numerics.arrays import FloatArray, Numbers, Pair, stack_broadcast

# From this argument on, the asymptotic series of the trigamma function is more accurate than a subtraction.
_MIN_SERIES_ARGUMENT = 100


@dataclass(frozen=True)
class TwoSampleLikelihood(Experiment):
    """L(N) = C(K, k) C(N - K, n - k) / C(N, n).

    `marked` is K, `caught` is n and `observed` is k. Each is a float or an array of floats, and they broadcast.
    """

    marked: Numbers
    caught: Numbers
    observed: Numbers
    direction = -1

    def with_outcome(self, outcome: Numbers) -> Self:
        return replace(self, observed=outcome)

    @property
    def min_sampleable_size(self) -> int:
        return int(max(float(self.marked), float(self.caught)))

    @cached_property
    def min_size(self) -> Numbers:
        return self.marked + self.caught - self.observed

    @property
    def tail_power(self) -> Numbers:
        return self.observed

    @cached_property
    def initial_estimate(self) -> Pair:
        estimate, se = self.estimate_chapman()
        return estimate, se + 1

    @property
    def _seen_cells(self) -> tuple[Numbers, Numbers, Numbers]:
        """The cells a, b and c."""
        return self.observed, self.marked - self.observed, self.caught - self.observed

    def _build_table(self, size: Numbers) -> tuple[Numbers, Numbers, Numbers, Numbers]:
        """Return the cells a, b, c and d when N = `size`."""
        return *self._seen_cells, size - self.min_size

    @cached_property
    def _log_terms_without_size(self) -> FloatArray:
        return hypergeometric.log_constant_terms(*self._seen_cells)

    def log_likelihood(self, n: Numbers) -> FloatArray:
        return self._log_terms_without_size + hypergeometric.log_kernel(*self._build_table(n))

    @property
    def log_constant(self) -> float:
        return float(hypergeometric.log_constant_factorials(*self._seen_cells))

    def log_step(self, n: Numbers) -> FloatArray:
        return hypergeometric.log_step(*self._build_table(n))

    def compute_tails(self, n: Numbers) -> Pair:
        return hypergeometric.compute_tails(*self._build_table(n))

    def compute_moments(self, n: Numbers) -> Pair:
        mean = np.asarray(self.marked * self.caught / n)
        variance = mean * (n - self.marked) / n * (n - self.caught) / np.maximum(n - 1, 1)
        return mean, np.sqrt(variance)

    def compute_outcome_range(self, n: Numbers) -> Pair:
        mean, sd = self.compute_moments(n)
        half_width = 7 * sd + 10
        min_possible = np.maximum(self.marked + self.caught - n, 0)
        max_possible = np.minimum(self.marked, self.caught)
        first = np.maximum(min_possible, np.floor(mean - half_width))
        last = np.minimum(max_possible, np.ceil(mean + half_width))
        return first, last

    def compute_flat_survival(self, n: Numbers) -> FloatArray:
        # The sum of L from n upwards telescopes to a tail probability of the table with one recapture fewer.
        a, b, c, d = self._build_table(n)
        return hypergeometric.compute_tails(np.maximum(a - 1, 0), b, c, d)[1]

    @cached_property
    def mle(self) -> Numbers:
        """floor(Kn/k), written as a + b + c + floor(bc/a) to keep the product small. Infinite where k = 0."""
        a, b, c = self._seen_cells
        return np.where(a > 0, self.min_size + np.floor(b * c / np.maximum(a, 1)), np.inf)

    @cached_property
    def mle_se(self) -> FloatArray:
        """The standard error from the observed information. NaN where the MLE is infinite or the number seen.

        With T(x) = trigamma(x + 1), the information is T(d) + T(N) - T(b + d) - T(c + d).
        """
        is_interior = (self.mle > self.min_size) & np.isfinite(self.mle)
        a, b, c, d = self._build_table(np.where(is_interior, self.mle, self.min_size + 1))
        # The four terms nearly cancel, so their leading parts 1/(x + 1/2) are combined algebraically.
        y = d + 0.5
        leading_terms = (b * c * (2 * y + b + c) / (y * (y + b) * (y + c)) - a / (y + a + b + c)) / (y + b + c)
        remainders = _compute_trigamma_remainder(stack_broadcast(y, y + a + b + c, y + b, y + c))
        information = leading_terms + remainders[0] + remainders[1] - remainders[2] - remainders[3]
        return np.asarray(np.where(is_interior & (information > 0), information, np.nan) ** -0.5)

    def estimate_petersen(self) -> FloatArray:
        """Return the Lincoln–Petersen estimate Kn/k, which is infinite where k = 0."""
        return np.where(self.observed > 0, self.marked * self.caught / np.maximum(self.observed, 1), np.inf)

    def estimate_chapman(self) -> Pair:
        """Return Chapman's (1951) estimate, (K + 1)(n + 1)/(k + 1) - 1, and its standard error.

        The variance is (K + 1)(n + 1)(K - k)(n - k) / ((k + 1)^2 (k + 2)) (Seber 2002).
        """
        k, marked_only, caught_only = self._seen_cells
        product = (self.marked + 1) * (self.caught + 1)
        se = np.sqrt(product * marked_only * caught_only / ((k + 1) ** 2 * (k + 2)))
        # Only rounding error can take the estimate below the number seen.
        return np.maximum(product / (k + 1) - 1, self.min_size), se

    def estimate_bailey(self) -> Pair:
        """Return Bailey's (1951) estimate, K(n + 1)/(k + 1), and its standard error.

        The variance is K^2 (n + 1)(n - k) / ((k + 1)^2 (k + 2)).
        """
        n, k = self.caught, self.observed
        se = self.marked * np.sqrt((n + 1) * (n - k) / ((k + 1) ** 2 * (k + 2)))
        # The formula falls below the number seen when every marked individual is recaptured.
        return np.maximum(self.marked * (n + 1) / (k + 1), self.min_size), se


def compute_wald_limits(z: float, likelihood: TwoSampleLikelihood) -> Pair:
    """Return the MLE ± `z` standard errors, in the shape of the counts. NaN where there is no standard error."""
    return _compute_symmetric_limits(likelihood, likelihood.mle, z * likelihood.mle_se)


def compute_normal_limits(z: float, likelihood: TwoSampleLikelihood) -> Pair:
    """Return Chapman's estimate ± `z` standard errors, in the shape of the counts."""
    estimate, se = likelihood.estimate_chapman()
    return _compute_symmetric_limits(likelihood, estimate, z * se)


def _compute_symmetric_limits(likelihood: TwoSampleLikelihood, centre: Numbers, margin: Numbers) -> Pair:
    """Return `centre` ± `margin`, with the lower limit raised to the number seen."""
    return np.maximum(centre - margin, likelihood.min_size), np.asarray(centre + margin)


def _compute_trigamma_remainder(x: FloatArray) -> FloatArray:
    """Return trigamma(x + 1/2) - 1/x. The trigamma function is the Hurwitz zeta function of order 2."""
    direct = zeta(2, np.minimum(x, _MIN_SERIES_ARGUMENT) + 0.5) - 1 / x
    series = (7 / (240 * x * x) - 1 / 12) / x**3
    return np.where(x < _MIN_SERIES_ARGUMENT, direct, series)
