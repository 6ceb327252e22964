"""Removal with unequal effort: pass i catches each remaining animal with probability 1 - exp(-q e_i).

The catchability is q, the efforts e_i have a mean of 1, and the other symbols are those of `likelihood`. Up to a
constant,

    log L = log C(N, T) + sum of c_i log(1 - exp(-q e_i)) - q B,

where the exposure B is the sum of e_i times the number that remain after pass i.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.designs.removal.likelihood import MAX_EXPONENT, RELATIVE_ROUNDING_ERROR, RemovalLikelihood
from engine.numerics.arrays import FloatArray, Numbers, stack_broadcast, to_leading_axis

_MAX_NEWTON_ITERATIONS = 50
# B is zero if the first pass caught every animal, and q would then be infinite.
_MIN_EXPOSURE = 1e-30
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(3)
# In units of k. Below it, q changes too quickly with B for quadrature.
_MIN_QUADRATURE_EXPOSURE = 30


@dataclass(frozen=True)
class UnequalEffortLikelihood(RemovalLikelihood):
    """The profile likelihood in N, maximized over q. The capture probability p is that of a pass of average effort."""

    relative_effort: FloatArray
    """In the shape of `caught`."""

    @property
    def effort(self) -> FloatArray:
        return self.relative_effort

    def _compute_pass_rates(self, rate: FloatArray) -> FloatArray:
        return rate[..., None] * self.effort

    def _compute_exposure(self, n: Numbers) -> FloatArray:
        return np.maximum(self._count_escapes(n), _MIN_EXPOSURE)

    @cached_property
    def _catch_weighted_effort(self) -> FloatArray:
        return np.asarray(np.vecdot(self.caught, self.effort) / self.total_catch)

    def _solve_catchability(self, exposure: FloatArray) -> FloatArray:
        """Return the root q of the score equation: sum of c_i e_i/(exp(q e_i) - 1) = B.

        The log of that sum is convex and the start is below the root, so Newton's steps never overshoot. They are
        written out because they run on every probe of every search at once, and three or four are enough.
        """
        q = np.log1p(self.total_catch * self._catch_weighted_effort / exposure) / self._catch_weighted_effort
        for _ in range(_MAX_NEWTON_ITERATIONS):
            terms = self.effort / np.expm1(np.minimum(q[..., None] * self.effort, MAX_EXPONENT))
            value = np.vecdot(terms, self.caught)
            negative_derivative = np.vecdot(terms * (terms + self.effort), self.caught)
            step = np.log(value / exposure) * value / negative_derivative
            q = q + step
            if not (np.abs(step) > 1e-8 * q).any():
                break
        return np.asarray(q)

    def _estimate_catchability(self, n: Numbers) -> FloatArray:
        return self._solve_catchability(self._compute_exposure(n))

    def estimate_capture_probability(self, n: Numbers) -> FloatArray:
        return np.asarray(-np.expm1(-self._estimate_catchability(n)))

    def estimate_pass_probabilities(self, n: Numbers) -> FloatArray:
        return np.asarray(-np.expm1(-self._compute_pass_rates(self._estimate_catchability(n))))

    def log_likelihood(self, n: Numbers) -> FloatArray:
        return self._log_likelihood_at_rate(n, self._estimate_catchability(n))

    def log_step(self, n: Numbers) -> FloatArray:
        """From N - 1 to N, B grows by k.

        Maximized over q, the terms in q have the derivative -q with respect to B. Their decrease is therefore an
        integral of q, which does not cancel. Near B = 0 a direct difference does not cancel either.
        """
        k = self.pass_count
        exposure = self._compute_exposure(n - 1)
        nodes = exposure + k * (1 + to_leading_axis(_NODES, exposure.ndim)) / 2
        decrease = k / 2 * np.tensordot(_WEIGHTS, self._solve_catchability(nodes), 1)
        is_near_zero = exposure < _MIN_QUADRATURE_EXPOSURE * k
        if is_near_zero.any():
            before, after = self._maximize_catchability_terms(stack_broadcast(exposure, exposure + k))
            decrease = np.where(is_near_zero, before - after, decrease)
        increase = np.log1p(self.total_catch / (n - self.total_catch)) * (1 + 4 * RELATIVE_ROUNDING_ERROR)
        return np.asarray(increase - decrease)

    def _maximize_catchability_terms(self, exposure: FloatArray) -> FloatArray:
        """Return the maximum over q of: sum of c_i log(1 - exp(-q e_i)) - q B."""
        q = self._solve_catchability(exposure)
        rates = self._compute_pass_rates(q)
        log_probabilities = np.where(rates > 1, np.log1p(-np.exp(-rates.clip(1))), np.log(-np.expm1(-rates)))
        return np.asarray(np.vecdot(log_probabilities, self.caught) - q * exposure)


def build_likelihood(caught: FloatArray, effort: FloatArray) -> RemovalLikelihood:
    """`caught` has the shape (*batch, passes). `effort` broadcasts to it and has a mean of 1 over the passes."""
    if (effort == 1).all():
        return RemovalLikelihood(caught)
    return UnequalEffortLikelihood(caught, np.broadcast_to(effort, caught.shape))
