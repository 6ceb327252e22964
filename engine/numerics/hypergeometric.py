"""The hypergeometric distribution, written as a two-by-two table.

                 in the sample   not in it
    marked             a             b
    unmarked           c             d

Given the margins, the table's probability is (a + b)! (c + d)! (a + c)! (b + d)!/(N! a! b! c! d!), where N is its
total. The cells may be real numbers and arrays, which broadcast. The cost does not depend on their magnitude.
"""

import numpy as np
from scipy.special import gammaln

from engine.numerics.arrays import FloatArray, Numbers, Pair, stack_broadcast
from engine.numerics.factorials import compute_divergence, compute_stirling_remainder

# Up to this standard deviation a tail is summed term by term; above it, quadrature is as accurate and faster.
_MAX_SUMMED_SD = 32.0
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(22)
# Euler-Maclaurin: a sum from 0 is the integral from -1/2 plus these multiples of the terms at -2, -1, 0 and 1.
_CORRECTION_OFFSETS = np.array([-2.0, -1.0, 0.0, 1.0])
_CORRECTION_WEIGHTS = np.array([0, -1, 1, 0]) / 24 - np.array([-1, 3, -3, 1]) * 17 / 5760


def log_probability(a: Numbers, b: Numbers, c: Numbers, d: Numbers) -> FloatArray:
    """Return the log-probability of the table given its margins. No cell may be negative."""
    return log_constant_terms(a, b, c) + log_kernel(a, b, c, d)


def log_constant_terms(a: Numbers, b: Numbers, c: Numbers) -> FloatArray:
    """Return the terms of `log_probability` that do not involve d, and so are the same for every N."""
    remainders = compute_stirling_remainder(stack_broadcast(a + b, a + c, a, b, c))
    return np.asarray(remainders[0] + remainders[1] - remainders[2] - remainders[3] - remainders[4])


def log_constant_factorials(a: Numbers, b: Numbers, c: Numbers) -> FloatArray:
    """Return log((a + b)! (a + c)!/(a! b! c!)), the constant that textbooks omit from the likelihood.

    It differs from `log_constant_terms`, which splits the probability so as to avoid cancellation.
    """
    return np.asarray(gammaln(a + b + 1) + gammaln(a + c + 1) - gammaln(stack_broadcast(a, b, c) + 1).sum(axis=0))


def log_kernel(a: Numbers, b: Numbers, c: Numbers, d: Numbers) -> FloatArray:
    """Return the terms of `log_probability` that depend on N."""
    counts = stack_broadcast(a, b, c, d, c + d, b + d, a + b + c + d)
    unmarked, unsampled = counts[4], counts[5]
    # N times each cell's departure from its expected value is this excess, with the signs given to `expected`.
    excess = a * d - b * c
    expected = stack_broadcast((a + b) * (a + c), -(a + b) * unsampled, -unmarked * (a + c), unmarked * unsampled)
    remainders = compute_stirling_remainder(counts[3:])
    return np.asarray(
        remainders[1] + remainders[2] - remainders[0] - remainders[3] - compute_divergence(counts[:4], expected, excess)
    )


def log_step(a: Numbers, b: Numbers, c: Numbers, d: Numbers) -> FloatArray:
    """Return the increase in `log_probability` when the last cell grows from d - 1 to d. It is exactly 0 on a tie."""
    return np.asarray(np.log1p((b * c - a * d) / ((a + b + c + d) * d)))


def compute_tails(a: Numbers, b: Numbers, c: Numbers, d: Numbers) -> Pair:
    """Return P(A <= a) and P(A >= a), where A is the first cell of a table with the same margins."""
    cells = stack_broadcast(a, b, c, d)
    shape = cells.shape[1:]
    cells = cells.reshape(4, -1)
    # The outer tail, which leads away from the mean, is summed. Swapping the columns makes it the upper one.
    is_above_mean = cells[0] * cells[3] >= cells[1] * cells[2]
    cells = np.where(is_above_mean, cells, cells[[1, 0, 3, 2]])
    sd = (1 / (cells + 1)).sum(axis=0) ** -0.5
    probability = np.exp(log_probability(*cells))
    is_summed = sd <= _MAX_SUMMED_SD
    if is_summed.all():
        outer_tail = probability * _sum_relative_upper_tail(cells, sd)
    else:
        outer_tail = np.empty_like(probability)
        outer_tail[~is_summed] = _integrate_upper_tail(cells[:, ~is_summed], sd[~is_summed])
        outer_tail[is_summed] = probability[is_summed] * _sum_relative_upper_tail(cells[:, is_summed], sd[is_summed])
    outer_tail = np.minimum(outer_tail, 1)
    inner_tail = np.minimum(1 - outer_tail + probability, 1)
    lower_tail = np.where(is_above_mean, inner_tail, outer_tail)
    upper_tail = np.where(is_above_mean, outer_tail, inner_tail)
    return lower_tail.reshape(shape), upper_tail.reshape(shape)


def _sum_relative_upper_tail(cells: FloatArray, sd: FloatArray) -> FloatArray:
    """Return P(A >= a)/P(A = a), from the ratios of successive terms. `cells` has the shape (4, tables)."""
    a, b, c, d = cells[:, :, None]
    offsets = np.arange(int(7.5 * sd.max(initial=0)) + 12, dtype=float)
    ratios = (b - offsets) * (c - offsets) / ((a + 1 + offsets) * (d + 1 + offsets))
    total: FloatArray = 1 + ratios.cumprod(axis=1).sum(axis=1)
    return total


def _integrate_upper_tail(cells: FloatArray, sd: FloatArray) -> FloatArray:
    """Return P(A >= a) by Gauss-Legendre quadrature, over the range in which a normal density falls by e^-32."""
    a, b, c, d = cells
    z = sd * np.log(a * d / (b * c))
    half_width = sd * (np.sqrt(z**2 + 64) - z) / 2
    node_offsets = (_NODES[:, None] + 1) * half_width - 0.5
    offsets = np.concatenate([node_offsets, np.repeat(_CORRECTION_OFFSETS[:, None], a.size, axis=1)])
    terms = np.exp(log_probability(a + offsets, b - offsets, c - offsets, d + offsets))
    integral = half_width * (_WEIGHTS @ terms[: _NODES.size])
    total: FloatArray = np.maximum(integral + _CORRECTION_WEIGHTS @ terms[_NODES.size :], 0)
    return total
