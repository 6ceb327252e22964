"""Cumulative sums of a smooth, unimodal function over any number of integers.

The first few hundred terms that are not negligible, the head, are added individually. Beyond them the function changes
slowly from one integer to the next, so it is fitted by a Chebyshev polynomial on each of a few dozen panels, and the
Euler-Maclaurin formula converts each polynomial's integral into its sum. A power-law tail beyond `EFFECTIVE_INFINITY`
is added in closed form.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from engine.numerics.arrays import FloatArray, Numbers, Pair
from engine.numerics.search import EFFECTIVE_INFINITY

_HEAD_SIZE = 384
_MIN_FIRST_PANEL_WIDTH = 32
# A panel is negligible if its log contribution is this far below the largest one.
_MAX_LOG_DROP_IN_TOTAL = 42.0
_MAX_LOG_DROP_IN_MEAN = 30.0
_NODE_COUNT = 24
_POWERS_OF_TWO = 2.0 ** np.arange(4, math.log2(EFFECTIVE_INFINITY))
_NODES = -np.cos((np.arange(_NODE_COUNT) + 0.5) * np.pi / _NODE_COUNT)


def _build_euler_maclaurin_operators() -> FloatArray:
    """Return the matrices from f at the nodes to the Chebyshev coefficients of: integral of f, -f'/24, 7 f'''/5760."""
    to_coefficients = np.linalg.inv(chebyshev.chebvander(_NODES, _NODE_COUNT - 1))
    terms = [
        chebyshev.chebint(to_coefficients),
        -chebyshev.chebder(to_coefficients) / 24,
        chebyshev.chebder(to_coefficients, 3) * 7 / 5760,
    ]
    return np.array([np.pad(term, ((0, _NODE_COUNT + 1 - len(term)), (0, 0))).T for term in terms])


_OPERATORS = _build_euler_maclaurin_operators()
# The power of a panel's half-width by which each of those three terms scales.
_OPERATOR_POWERS = np.array([1.0, -1, -3])[:, None, None]
_BASIS_AT_LEFT_EDGE = (-1.0) ** np.arange(_NODE_COUNT + 1)
_BASIS_AT_NODES = chebyshev.chebvander(_NODES, _NODE_COUNT).T


class UnimodalDistribution:
    """The distribution proportional to exp(log_weight(N)) on the integers from `low` to `high`, with the given `mode`.

    `tail_power` is p, where the weights decay as N^-p; it must exceed 1 unless `high` is finite.
    """

    start: float
    stop: float
    """The range outside which the probability is negligible."""
    log_total: float
    """The log of the sum of the weights."""
    mean: float
    support_points: FloatArray
    """Increasing integers from `start` to `stop`, which are dense where the probability is high."""

    def __init__(
        self, log_weight: Callable[[FloatArray], FloatArray], low: float, high: float, mode: float, tail_power: float
    ) -> None:
        has_mean = high < math.inf or tail_power > 2
        edges, max_log_weight = _select_panel_edges(
            log_weight, low, min(high, EFFECTIVE_INFINITY), mode, has_mean=has_mean
        )
        self.start, self.stop = float(edges[0]), float(edges[-1])
        self._head = self.start + np.arange(min(_HEAD_SIZE, self.stop - self.start + 1))
        # A panel covers the integers after its left edge, up to and including its right edge.
        inner_edges = edges[edges > self._head[-1] + _MIN_FIRST_PANEL_WIDTH]
        self._edges = np.unique(np.concatenate([self._head[-1:], inner_edges, edges[-1:]]))
        self._half_widths = np.diff(self._edges) / 2
        self._nodes = self._edges[:-1, None] + 0.5 + self._half_widths[:, None] * (_NODES + 1)
        self.support_points = np.concatenate(
            [self._head[:: _HEAD_SIZE // 24], np.floor(self._nodes[:, 1::2].ravel()), edges[-1:]]
        )

        weights = np.exp(log_weight(np.concatenate([self._head, self._nodes.ravel(), edges[-1:]])) - max_log_weight)
        head_weights = weights[: self._head.size]
        node_weights = weights[self._head.size : -1].reshape(self._nodes.shape)
        self._polynomials = self._build_sum_polynomials(node_weights)
        self._head_sums = np.concatenate([[0], head_weights.cumsum()])
        self._panel_sums = np.concatenate([self._head_sums[-1:], self._polynomials.sum(axis=1)]).cumsum()

        # The integral of w (N/F)^-p from F upwards is w F/(p - 1), and that of N times it is w F^2/(p - 2).
        has_tail = high > EFFECTIVE_INFINITY and self.stop == EFFECTIVE_INFINITY
        self._total = self._panel_sums[-1]
        if has_tail:
            self._total += weights[-1] * EFFECTIVE_INFINITY / (tail_power - 1)
        self.log_total = float(max_log_weight + math.log(self._total))
        self.mean = math.inf
        if has_mean:
            panel_moments = self._build_sum_polynomials(node_weights * (self._nodes - mode))
            moment = head_weights @ (self._head - mode) + panel_moments.sum()
            if has_tail:
                moment += weights[-1] * EFFECTIVE_INFINITY * EFFECTIVE_INFINITY / (tail_power - 2)
            self.mean = float(mode + moment / self._total)

    def _build_sum_polynomials(self, values: FloatArray) -> FloatArray:
        """From `values` by panel and node, return each panel's polynomial for the sum from its left edge."""
        polynomials: FloatArray = (values @ _OPERATORS * self._half_widths[:, None] ** _OPERATOR_POWERS).sum(axis=0)
        polynomials[:, 0] -= polynomials @ _BASIS_AT_LEFT_EDGE
        return polynomials

    def compute_cdf(self, n: Numbers) -> FloatArray:
        """Return P(N <= n), in the shape of `n`."""
        points = np.minimum(np.floor(np.ravel(n)), self.stop)
        head_counts = np.minimum(np.maximum(points - self.start + 1, 0), self._head.size)
        sums = self._head_sums[head_counts.astype(np.intp)]
        is_in_panel = points > self._edges[0]
        points = points[is_in_panel]
        if points.size:
            panels = np.searchsorted(self._edges, points) - 1
            x = np.minimum((points - self._edges[panels]) / self._half_widths[panels] - 1, 1)
            # The Chebyshev polynomials are the real parts of the powers of a point on the unit circle.
            basis = np.vander(x + 1j * np.sqrt((1 - x) * (1 + x)), _NODE_COUNT + 1, increasing=True).real
            sums[is_in_panel] = self._panel_sums[panels] + np.einsum("ij,ij->i", self._polynomials[panels], basis)
        cdf: FloatArray = np.minimum(np.maximum(sums / self._total, 0), 1).reshape(np.shape(n))
        return cdf

    def tabulate_cdf(self) -> Pair:
        """Return increasing values of N, not all integers, and the cumulative probability at each."""
        points = np.concatenate([self._head, self._nodes.ravel() - 0.5, self._edges[-1:]])
        node_sums = self._panel_sums[:-1, None] + self._polynomials @ _BASIS_AT_NODES
        return points, np.concatenate([self._head_sums[1:], node_sums.ravel(), self._panel_sums[-1:]]) / self._total


def _select_panel_edges(
    log_weight: Callable[[FloatArray], FloatArray], low: float, high: float, mode: float, *, has_mean: bool
) -> tuple[FloatArray, float]:
    """Return edges at doubling distances from `mode` and from `low`, and the maximum log weight.

    The edges span the range that contributes to the total or to the mean.
    """
    short_distances = _POWERS_OF_TWO[mode - low > _POWERS_OF_TWO]
    edges = np.concatenate([[low, mode, high], mode - short_distances, mode + _POWERS_OF_TWO, low + short_distances])
    edges = np.unique(np.minimum(edges, high))
    log_weights = log_weight(edges)
    max_log_weight = float(log_weights.max())
    # A panel is about as wide as its distance from the mode, so a distant one can matter although its terms are tiny.
    log_distances = np.log(np.abs(edges - mode) + 1)
    log_masses = log_weights + log_distances
    log_moments = log_masses
    if has_mean:
        log_moments = log_weights + np.where(edges > mode, 2, 1) * log_distances
    affects_total = log_masses > log_masses.max() - _MAX_LOG_DROP_IN_TOTAL
    affects_mean = log_moments > log_moments.max() - _MAX_LOG_DROP_IN_MEAN
    kept = np.flatnonzero(affects_total | affects_mean)
    window = slice(max(kept[0] - 1, 0), kept[-1] + 2)
    edges, log_weights = edges[window], log_weights[window]
    # Edges close to the mode, where the weight is nearly constant, would only add panels.
    is_redundant = (log_weights > max_log_weight - 0.02) & (np.abs(edges - mode) < (mode - low) / 8) & (edges != mode)
    is_redundant[[0, -1]] = False
    return edges[~is_redundant], max_log_weight
