"""The removal model of Moran (1951) and Zippin (1956), for passes of equal effort.

Each of k passes catches every remaining animal with probability p. The catches are c_1 to c_k, with the total T, and
X = sum of (k - i) c_i. Up to a constant,

    log L = log C(N, T) + T log p + (kN - X - T) log(1 - p).

For a given N this is maximized by p = T/(kN - X), which gives the profile likelihood in N.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, gammaln, logit, xlog1py

from engine.inference.likelihood import LIMIT_SIGNS, Likelihood, compute_root_log_cutoff
from engine.numerics.arrays import FloatArray, Numbers, Pair, stack_broadcast, to_leading_axis
from engine.numerics.factorials import compute_binomial_divergence, compute_stirling_remainder
from engine.numerics.search import EFFECTIVE_INFINITY, find_first_positive
from engine.results.goodness_of_fit import GoodnessOfFit

RELATIVE_ROUNDING_ERROR = 1e-15
"""The allowance that makes a tie in the likelihood go to the larger N."""
MAX_EXPONENT = 600
"""Keeps exp(x) and exp(-x) within the range of a float."""
# The limits of p are searched for on a grid in logit p.
_LOGIT_STEP = 1e-6
_MAX_LOGIT = 40.0
# At a larger N over T, rounding error can hide the sign of the likelihood's slope.
_MAX_SIZE_RATIO = 1e7


@dataclass(frozen=True)
class RemovalLikelihood(Likelihood):
    """The profile likelihood in N."""

    caught: FloatArray
    """Of shape (*batch, passes)."""
    tail_power = 0.0

    @cached_property
    def total_catch(self) -> FloatArray:
        """T."""
        return np.asarray(self.caught.sum(axis=-1))

    @property
    def min_size(self) -> FloatArray:
        return self.total_catch

    @property
    def pass_count(self) -> int:
        """k."""
        return int(self.caught.shape[-1])

    @property
    def effort(self) -> FloatArray:
        """The effort of each pass, scaled to a mean of 1."""
        return np.ones(self.pass_count)

    @cached_property
    def _previous_effort(self) -> FloatArray:
        return np.asarray(self.effort.cumsum(axis=-1) - self.effort)

    @cached_property
    def _observed_escapes(self) -> FloatArray:
        """kT - X - T: the passes, weighted by effort, that the caught animals escaped before their capture."""
        return np.asarray(np.vecdot(self.caught, self._previous_effort))

    def _count_escapes(self, n: Numbers) -> FloatArray:
        """Return kN - X - T: the passes, weighted by effort, that all `n` animals escaped."""
        return self.pass_count * (n - self.total_catch) + self._observed_escapes

    def estimate_capture_probability(self, n: Numbers) -> FloatArray:
        """Return the maximum-likelihood p for a pass of average effort, given N = `n`."""
        return self.total_catch / (self.total_catch + self._count_escapes(n))

    def estimate_pass_probabilities(self, n: Numbers) -> FloatArray:
        """Return the same for each pass, along a new last axis that broadcasts against `caught`."""
        return self.estimate_capture_probability(n)[..., None]

    @cached_property
    def initial_estimate(self) -> Pair:
        return 1.3 * self.total_catch + 1, 0.3 * self.total_catch + 1

    def log_likelihood(self, n: Numbers) -> FloatArray:
        escapes = self._count_escapes(n)
        complement = escapes / (escapes + self.total_catch)
        return self._log_likelihood_at_probabilities(n, self.estimate_pass_probabilities(n), complement[..., None])

    @property
    def log_constant(self) -> float:
        return float(-gammaln(self.caught + 1).sum())

    def _log_likelihood_at_probabilities(self, n: Numbers, p: FloatArray, complement: FloatArray) -> FloatArray:
        """Each pass is binomial, and their coefficients multiply to N!/((N - T)! c_1! ... c_k!)."""
        remaining = np.asarray(n)[..., None] - self.caught.cumsum(axis=-1)
        remainders = compute_stirling_remainder(stack_broadcast(n, remaining[..., -1]))
        half_deviance = compute_binomial_divergence(self.caught, remaining, p, complement).sum(axis=-1)
        return np.asarray(remainders[0] - remainders[1] - self._catch_stirling_remainder - half_deviance)

    @cached_property
    def _catch_stirling_remainder(self) -> FloatArray:
        return np.asarray(compute_stirling_remainder(self.caught).sum(axis=-1))

    def _compute_pass_rates(self, rate: FloatArray) -> FloatArray:
        """Return the capture rate of each pass, given that of a pass of average effort."""
        return rate[..., None]

    def _log_likelihood_at_rate(self, n: Numbers, rate: FloatArray) -> FloatArray:
        """An animal escapes a pass of average effort with probability exp(-`rate`)."""
        log_escape = -np.minimum(self._compute_pass_rates(rate), MAX_EXPONENT)
        return self._log_likelihood_at_probabilities(n, -np.expm1(log_escape), np.exp(log_escape))

    def log_step(self, n: Numbers) -> FloatArray:
        """With E = kN - X - T, the terms in p are T log T + E log E - (E + T) log(E + T), and E grows by k."""
        k, total = self.pass_count, self.total_catch
        escapes = self._count_escapes(n)
        u = k / stack_broadcast(escapes + total, escapes)
        # 1 + (1 - u) log(1 - u)/u, by its Taylor series where that would cancel.
        series = u * (1 / 2 + u * (1 / 6 + u * (1 / 12 + u / 20)))
        correction = np.where(u < 1e-3, series, 1 + xlog1py(1 - u, -u) / u)
        increase = np.log1p(total / (n - total)) * (1 + RELATIVE_ROUNDING_ERROR)
        decrease = k * (np.log1p(total / escapes) + correction[1] - correction[0])
        return np.asarray(increase - decrease)

    @cached_property
    def mle(self) -> FloatArray:
        # L approaches its limit from above, and so has a maximum, if and only if the 1/N term of log L is positive.
        k, total = self.pass_count, self.total_catch
        has_maximum = k * (total + 1) - np.vecdot(self.caught, self.effort) - 2 * self._observed_escapes > 0
        high = np.where(has_maximum, np.minimum(1e6 * total**2, _MAX_SIZE_RATIO * total), total + 1)
        size = find_first_positive(lambda n: -self.log_step(n), total + 1, high, *self.initial_estimate) - 1
        is_at_total = self.log_step(total + 1) < 0
        return np.where((has_maximum & (size < high)) | is_at_total, size, np.inf)

    def compute_goodness_of_fit(self) -> GoodnessOfFit:
        """Return Pearson's test of the catches, each binomial given the earlier ones. It needs a finite `mle`."""
        size = np.minimum(self.mle, EFFECTIVE_INFINITY)
        p = self.estimate_pass_probabilities(size)
        expected = p * (size[..., None] - self.caught.cumsum(axis=-1) + self.caught)
        variance = np.where(size[..., None] < EFFECTIVE_INFINITY, expected * (1 - p), 0)
        return GoodnessOfFit.from_pearson(self.caught, expected, variance, parameter_count=2)

    def compute_capture_probability_limits(self, cutoff: float) -> Pair:
        """Return the range of p whose profile likelihood is at least `cutoff` times the maximum.

        For a given p, L is maximized by N = floor(T/(1 - (1 - p)^k)).
        """
        total = self.total_catch
        signs = to_leading_axis(LIMIT_SIGNS, np.ndim(total))
        threshold = compute_root_log_cutoff(cutoff)

        def to_logit(grid_index: FloatArray) -> FloatArray:
            return grid_index * _LOGIT_STEP - _MAX_LOGIT

        def score_limits(grid_index: FloatArray) -> FloatArray:
            rate = np.log1p(np.exp(to_logit(grid_index)))
            n = np.maximum(np.floor(total / -np.expm1(-self.pass_count * rate)), total)
            log_drop = np.maximum(self.max_log_likelihood - self._log_likelihood_at_rate(n, rate), 0)
            return np.asarray(signs * (np.sqrt(log_drop) - threshold))

        best_p = self.estimate_capture_probability(np.minimum(self.mle, EFFECTIVE_INFINITY))
        best_logit = np.clip(logit(best_p), -_MAX_LOGIT, _MAX_LOGIT)
        best_index = np.round((best_logit + _MAX_LOGIT) / _LOGIT_STEP)
        last_index = 2 * _MAX_LOGIT / _LOGIT_STEP
        # The information on logit p is about p^2 T times the variance of the pass on which an animal is caught.
        sum_of_squares = np.vecdot(self.caught, self._previous_effort**2) - self._observed_escapes**2 / total
        half_width = threshold * 2**0.5 / np.sqrt(np.maximum(sum_of_squares, 0) + 1) / expit(best_logit) / _LOGIT_STEP
        indices = find_first_positive(
            score_limits,
            low=stack_broadcast(0, best_index),
            high=stack_broadcast(best_index, last_index),
            guess=best_index + signs * half_width,
            scale=half_width / 2,
            tolerance=1 + half_width / 1e4,
        )
        lower, upper = np.where(indices <= 0, 0, np.where(indices > last_index, 1, expit(to_logit(indices))))
        return lower, upper

    def compute_zippin_se(self, n: FloatArray) -> FloatArray:
        """Return the standard error of the estimate `n` for equal effort, or NaN if hardly any were caught.

        Zippin's (1956) variance is n (1 - q^k) q^k/((1 - q^k)^2 - (kp)^2 q^(k-1)), where q = 1 - p.
        """
        k, p = self.pass_count, self.estimate_capture_probability(n)
        never_caught = (1 - p) ** k
        denominator = (1 - never_caught) ** 2 - (k * p) ** 2 * (1 - p) ** (k - 1)
        # The difference cancels to rounding error when p is tiny.
        denominator = np.where(denominator > 1e-13, denominator, np.nan)
        return np.asarray(np.sqrt(n * (1 - never_caught) * never_caught / denominator))

    def estimate_carle_strub(self) -> FloatArray:
        """Return the estimate of Carle and Strub (1978) for equal effort, which integrates p over a uniform prior.

        It is the smallest N at which (N + 1)/(N - T + 1) times the product over i = 1 to k of
        (kN - X - T + i)/(kN - X + i + 1) is below 1.
        """
        total = self.total_catch
        i = np.arange(1, self.pass_count + 1)

        def compute_log_decrease(n: FloatArray) -> FloatArray:
            increase = np.log1p(total / (n - total + 1))
            decrease = np.log1p((total[..., None] + 1) / (self._count_escapes(n)[..., None] + i)).sum(axis=-1)
            return np.asarray(decrease - increase * (1 + RELATIVE_ROUNDING_ERROR))

        return find_first_positive(compute_log_decrease, total, EFFECTIVE_INFINITY, *self.initial_estimate)
