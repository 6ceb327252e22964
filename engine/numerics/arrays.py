"""Array types and small array operations shared by the engine."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IndexArray = NDArray[np.intp]
BoolArray = NDArray[np.bool_]
Numbers = NDArray[Any] | float
"""A scalar or an array; formulas that take one broadcast over it."""

Values = Numbers | Sequence[float]
"""The same, where a plain list is also accepted."""
Pair = tuple[FloatArray, FloatArray]

# Once a block this large has been freed, glibc keeps smaller ones for reuse. Requesting each temporary array from the
# operating system takes a third of the time for a thousand groups, and half of it for a fit across strata.
np.empty(16 * 1024**2, np.uint8)


def to_leading_axis(values: FloatArray, dimensions: int) -> FloatArray:
    """Reshape the vector `values` so that it broadcasts as a new first axis against arrays with `dimensions` axes."""
    return values.reshape(-1, *(1,) * dimensions)


def stack_broadcast(*parts: Values) -> FloatArray:
    """Broadcast `parts` together and stack them along a new first axis; far faster than `np.stack` on small arrays."""
    result = np.empty((len(parts), *np.broadcast(*parts).shape))
    for index, part in enumerate(parts):
        result[index] = part
    return result


def compute_softplus(x: FloatArray) -> FloatArray:
    """Return log(1 + e^x), several times as fast as `np.logaddexp`."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
