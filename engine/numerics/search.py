"""Root finding over the integers: the first argument at which a function is positive.

This is regula falsi in batches. An array call costs about the same for twenty points as for one, so each iteration
evaluates a set of probes around the interpolated root, and keeps the two between which the sign changes. SciPy's root
finders work on real numbers with one point per iteration, and are too slow for a result that needs thirty searches.
"""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np

from engine.numerics.arrays import FloatArray, Numbers, stack_broadcast

EFFECTIVE_INFINITY = 1e40
"""A finite substitute for infinity: a root beyond it is reported as infinite."""

_RELATIVE_RESOLUTION = 2.0**-49
_MAX_SMALL_BATCH = 64
# From this iteration on, interpolation alternates with bisection, which guarantees convergence.
_FIRST_BISECTION_ITERATION = 6


class _ProbeOffsets(NamedTuple):
    """Column vectors of equal length."""

    initial: FloatArray
    """From `guess`, in units of `scale`."""
    subsequent: FloatArray
    """From the interpolated root, in widths of the bracket."""


def _build_symmetric_offsets(offsets: list[float]) -> FloatArray:
    return np.array(sorted([*offsets, *(-offset for offset in offsets)]))[:, None]


_SMALL_BATCH_OFFSETS = _ProbeOffsets(
    _build_symmetric_offsets([0.04, 0.13, 0.25, 0.4, 0.6, 1, 1.7, 4, 30, 1e80]),
    _build_symmetric_offsets([0.4, 0.1, 0.02, 4e-3, 6e-4, 1e-4, 1e-5, 1e-6, 1e-8, 0]),
)
# With many searches at once, the cost grows with the number of probes.
_LARGE_BATCH_OFFSETS = _ProbeOffsets(
    _build_symmetric_offsets([1, 300, 1e80]), _build_symmetric_offsets([0.3, 0.1, 4e-3])
)
_EXPENSIVE_FUNCTION_OFFSETS = _ProbeOffsets(_build_symmetric_offsets([1]), _build_symmetric_offsets([0.02]))


def find_first_positive(
    function: Callable[[FloatArray], FloatArray],
    low: Numbers,
    high: Numbers,
    guess: Numbers,
    scale: Numbers,
    tolerance: Numbers = 1,
    *,
    is_expensive: bool = False,
) -> FloatArray:
    """Return the smallest integer x in [`low`, `high`] with function(x) > 0, or `high` + 1 if there is none.

    `function` must change sign at most once, upwards. The numeric arguments broadcast to a batch of searches, and
    `function` receives an array of shape (probes, *batch). The search may stop once x is known to within `tolerance`.
    The other arguments affect only the speed: `guess` is a starting value, `scale` is its likely error, and
    `is_expensive` states that the cost of `function` is proportional to the number of points.
    """
    arguments = stack_broadcast(low, np.minimum(high, EFFECTIVE_INFINITY), guess, scale, np.maximum(tolerance, 1))
    shape = arguments.shape[1:]
    low, high, guess, scale, tolerance = arguments.reshape(5, -1)
    searches = np.arange(low.size)
    offsets = _select_offsets(low.size, is_expensive=is_expensive)
    # Makes even the closest probes distinct integers, with half of them on each side of the centre.
    spacing = np.arange(len(offsets.initial))[:, None] - len(offsets.initial) / 2 + 1

    # The bracket: y_left <= 0 at x_left, and y_right > 0 at x_right.
    x_left, x_right = low - 1, high + 1
    y_left, y_right = np.full((2, low.size), [[-np.inf], [np.inf]])
    probes = guess + scale * offsets.initial + spacing
    for iteration in count(1):
        probes = np.maximum(np.minimum(np.fmax(np.floor(probes), x_left + 1), np.minimum(x_right - 1, high)), low)
        values = function(probes.reshape(-1, *shape)).reshape(probes.shape)
        x = np.concatenate([x_left[None], probes, x_right[None]])
        y = np.concatenate([y_left[None], values, y_right[None]])
        right = 1 + (y[1:] > 0).argmax(axis=0)
        x_left, x_right = x[right - 1, searches], x[right, searches]
        y_left, y_right = y[right - 1, searches], y[right, searches]
        if not (x_right - x_left > np.maximum(tolerance, x_right * _RELATIVE_RESOLUTION)).any():
            break
        with np.errstate(all="ignore"):
            # The secant's root, as a fraction of the bracket. Without a secant, the bracket is bisected.
            fraction = y_left / (y_left - y_right)
            may_interpolate = iteration < _FIRST_BISECTION_ITERATION or iteration % 2 == 0
            fraction = np.where((fraction >= 0) & (fraction < 1) & (y_right < np.inf) & may_interpolate, fraction, 0.5)
            # On a log scale, which is linear across a narrow bracket and far better across a very wide one.
            base = x_left + 2
            log_width = np.log1p((x_right - x_left) / base)
            probes = x_left + base * np.expm1((fraction + offsets.subsequent) * log_width) + spacing
    return np.where(x_right >= EFFECTIVE_INFINITY, np.inf, np.minimum(x_right, high + 1)).reshape(shape)


def _select_offsets(search_count: int, *, is_expensive: bool) -> _ProbeOffsets:
    if is_expensive:
        return _EXPENSIVE_FUNCTION_OFFSETS
    return _LARGE_BATCH_OFFSETS if search_count > _MAX_SMALL_BATCH else _SMALL_BATCH_OFFSETS
