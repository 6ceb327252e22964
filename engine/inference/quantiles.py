"""Quantiles of a distribution whose cumulative distribution function is tabulated.

Every inversion of such a table in the engine goes through `find_quantile_indices`. For a discrete distribution that
index is the answer; for a continuous one, `compute_quantiles` interpolates between the neighbouring entries.
"""

import numpy as np

from engine.numerics.arrays import FloatArray, IndexArray
from engine.numerics.normal import compute_normal_score

_MIN_INCREMENT = 1e-300
# Probabilities lie in [0, 1], so rows that are shifted by multiples of this do not overlap.
_ROW_OFFSET = 2.0


def compute_interval_probabilities(confidence: float) -> FloatArray:
    """Return the cumulative probabilities of an equal-tailed interval's lower limit, the median and its upper limit."""
    return np.array([(1 - confidence) / 2, 0.5, (1 + confidence) / 2])


def find_quantile_indices(cdf: FloatArray, probabilities: FloatArray, rows: IndexArray | None = None) -> IndexArray:
    """Return the first index at which `cdf` reaches each of `probabilities`, or the last index if it never does.

    `cdf` is non-decreasing along its last axis. Its shape is (points,), or (distributions, points) if `rows` gives the
    distribution that each probability refers to. `probabilities` and `rows` broadcast to the shape of the result.
    """
    point_count = cdf.shape[-1]
    if rows is None:
        indices = np.searchsorted(cdf, probabilities)
    else:
        # With the rows shifted and concatenated into one sorted array, a single search inverts them all.
        concatenated = (cdf + _ROW_OFFSET * np.arange(len(cdf))[:, None]).ravel()
        indices = np.searchsorted(concatenated, probabilities + _ROW_OFFSET * rows) - rows * point_count
    return np.asarray(np.minimum(indices, point_count - 1))


def compute_quantiles(
    values: FloatArray,
    cdf: FloatArray,
    probabilities: FloatArray,
    rows: IndexArray | None = None,
    *,
    probit: bool = False,
) -> FloatArray:
    """Return the quantiles at `probabilities` of a continuous distribution, by linear interpolation in `cdf`.

    `values`, of shape (points,), are the points at which `cdf` is tabulated; a quantile outside the table is the
    nearer end. The other shapes are those of `find_quantile_indices`. With `probit`, the interpolation is linear in the
    normal score of the probability, which stays accurate when a nearly normal distribution covers few points.
    """
    right = find_quantile_indices(cdf, probabilities, rows)
    left = np.maximum(right - 1, 0)
    if rows is None:
        cdf_left, cdf_right = cdf[left], cdf[right]
    else:
        cdf_left, cdf_right = cdf[rows, left], cdf[rows, right]
    if probit:
        cdf_left, cdf_right, probabilities = map(compute_normal_score, (cdf_left, cdf_right, probabilities))
    fraction = (probabilities - cdf_left) / np.maximum(cdf_right - cdf_left, _MIN_INCREMENT)
    return np.asarray(values[left] + fraction.clip(0, 1) * (values[right] - values[left]))
