"""The closed-form Jolly-Seber estimates, with Seber's (1982) small-sample corrections and Jolly's (1965) variances.

The symbols are those of `MArrayTotals`, with M for the number of marked animals present just before an occasion.
Arrays have an entry for each occasion, or for each interval in the case of survival.
"""

import numpy as np

from engine.numerics.arrays import FloatArray, Pair
from engine.survival.m_array import MArrayTotals


def estimate_marked(totals: MArrayTotals) -> FloatArray:
    """Return M = m + (R + 1) z / (r + 1). It is NaN on the last occasion."""
    marked = totals.m + (totals.R + 1) * totals.z / (totals.r + 1)
    marked[-1] = np.nan
    return marked


@np.errstate(divide="ignore", invalid="ignore")
def estimate_jolly_seber(totals: MArrayTotals) -> dict[str, Pair]:
    """Return the estimates and standard errors of "size", "survival" and "capture"; NaN where there are none.

    N = (n + 1) M / (m + 1), phi_i = M_(i+1) / (M_i - m_i + R_i) and p = m / M.
    """
    n = totals.n
    m = totals.m
    marked = estimate_marked(totals)
    marked_after = marked - m + totals.R
    # This is 1/r - 1/R. With r = 0 the variances have no estimate, so r is taken as 1.
    reciprocal_gap = np.maximum(1 / np.maximum(totals.r, 1) - 1 / np.maximum(totals.R, 2), 0)

    # With z = 0 the corrected formula falls below the catch.
    size = np.where(marked > 0, np.maximum((n + 1) * marked / (m + 1), n), np.nan)
    size_variance, p_variance = _estimate_variances(totals, reciprocal_gap)

    phi = np.where(marked_after[:-1] > 0, marked[1:] / marked_after[:-1], np.nan)
    numerator_term = ((marked - m) * marked_after * reciprocal_gap)[1:] / marked_after[:-1] ** 2
    denominator_term = phi**2 * ((marked - m) / marked_after * reciprocal_gap)[:-1]
    binomial_term = (phi * (1 - phi)).clip(0) / marked_after[:-1]
    return {
        "size": (size, np.sqrt(size_variance)),
        "survival": (phi, np.sqrt(numerator_term + denominator_term + binomial_term)),
        "capture": (m / marked, np.sqrt(p_variance)),
    }


def _estimate_variances(totals: MArrayTotals, reciprocal_gap: FloatArray) -> Pair:
    """Return the variances of the size and of the capture probability.

    Both formulas give 0 for z = 0, although unmarked animals can still have been missed, so z is taken as at least 1.
    """
    n = totals.n
    m = totals.m
    z = np.maximum(totals.z, 1)
    marked = m + (totals.R + 1) * z / (totals.r + 1)
    marked_after = marked - m + totals.R
    size = (n + 1) * marked / (m + 1)
    p = m / marked
    relative_variance = marked_after / marked * reciprocal_gap + (size - marked) / (size * np.maximum(m, 1))
    size_variance = size * (size - n) * relative_variance
    p_variance = (p * (1 - p)) ** 2 * (reciprocal_gap + 1 / np.maximum(m, 1) + 1 / z)
    return size_variance.clip(0), p_variance
