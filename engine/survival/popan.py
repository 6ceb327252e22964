"""The POPAN likelihood (Schwarz and Arnason 1996): the CJS likelihood, times a factor for first captures.

B_i animals are expected to arrive just before occasion i, so B_1 is the initial size. Of them, U_i are expected to be
present and unmarked on occasion i:

    u_i ~ Poisson(U_i p_i),   U_(i+1) = phi_i q_i U_i + B_(i+1).

The third block of parameters is log B. The other symbols and the array shapes are those of `engine.survival.cjs`.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln, xlogy

from engine.numerics.arrays import FloatArray, Numbers, Pair
from engine.survival.cjs import (
    MAX_ABS_PARAM,
    MIN_PROBABILITY,
    CjsProcess,
    LikelihoodFactor,
    add_to_diagonal,
    shift_left,
)
from engine.survival.m_array import MArrayTotals


class PopanProcess(CjsProcess):
    BLOCK_NAMES = (*CjsProcess.BLOCK_NAMES, "log_arrivals")

    def __init__(self, params: FloatArray, steps: FloatArray) -> None:
        super().__init__(params, steps)
        self.B = np.exp(params[:, 2 * (steps.size + 1) :].clip(-MAX_ABS_PARAM, MAX_ABS_PARAM))

    @staticmethod
    def compute_log_likelihood_offset(totals: MArrayTotals) -> float:
        """Return the constant that `compute_derivatives` omits from the log-likelihood, and that the AIC includes."""
        return float((xlogy(totals.u, totals.u) - totals.u - gammaln(totals.u + 1)).sum())

    def compute_never_caught(self) -> Pair:
        """Return the expected number never caught, the sum of B_i q_i chi_i, in shape (n, 1), and its gradient."""
        never_caught = self.B * self.q * self.chi
        gradient = np.concatenate([-self.B[:, None] @ self.d_v, never_caught[:, None]], axis=2)
        return never_caught.sum(axis=1, keepdims=True), gradient

    def compute_occasion_values(self, totals: MArrayTotals) -> dict[str, Pair]:
        """Add the expected numbers "missed" (present but not caught), by occasion, and "arrivals", by interval."""
        size, d_size = self._compute_size(totals.R)
        return {
            **super().compute_occasion_values(totals),
            "missed": (self.q * size, add_to_diagonal(self.q[..., None] * d_size, 1, -size * self._p_slope)),
            "arrivals": (self.B[:, 1:], self._build_diagonal_gradient(2, self.B)[:, 1:]),
        }

    def _compute_link_ratios(self) -> list[FloatArray]:
        return [*super()._compute_link_ratios(), np.ones_like(self.B)]

    def _iter_factors(self, totals: MArrayTotals) -> Iterator[LikelihoodFactor]:
        yield from super()._iter_factors(totals)
        u = totals.u
        unmarked, d_unmarked = self._compute_size(0)
        mean = np.maximum(unmarked * self.p, MIN_PROBABILITY)
        d_mean = add_to_diagonal(self.p[..., None] * d_unmarked, 1, unmarked * self._p_slope)
        # Relative to the saturated model, which preserves its precision for huge counts.
        log_likelihood = u * np.log(mean / np.maximum(u, 1)) + u - mean
        yield LikelihoodFactor(log_likelihood, u - mean, 1, mean, d_mean)

    def _compute_size(self, released: Numbers) -> Pair:
        """Return N_(i+1) = phi_i (q_i N_i + released_i) + B_(i+1) and its gradient. With none released, N is U."""
        inflow = self.B.copy()
        inflow[:, 1:] += (self.phi * released)[:, :-1]
        size = np.vecdot(self._uncaught.mT, inflow[:, None])
        uncaught_from_next = shift_left(self._uncaught).mT
        by_phi = uncaught_from_next * (self.q * size + released)[:, None]
        by_p = uncaught_from_next * (-self.phi * size)[:, None]
        return size, self._apply_chain_rule(by_phi, by_p, self._uncaught.mT * self.B[:, None])
