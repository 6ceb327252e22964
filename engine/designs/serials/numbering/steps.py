"""A test of whether the serials rise in steps larger than 1."""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtrc

from engine.designs.serials.numbering.check_digits import MAX_SUBSAMPLE_SIZE, MIN_MATCH_FRACTION, select_subsample
from engine.designs.serials.schema import IntArray
from engine.numerics.arrays import BoolArray

_MAX_TESTED_SERIALS = 200
_MAX_REMAINDER_SERIALS = 1000
_WINDOW_SIZE = 6
_MIN_WINDOW_COUNT = 3


def detect_step(series: Sequence[IntArray]) -> tuple[int | None, float]:
    """Return the step of `series`, or None, and its p-value. Each of `series` holds distinct, sorted serials.

    With consecutive numbering, the number of serials that share a remainder is binomial with probability 1/step. The
    p-value is inflated to allow for any longer step fitting as well.
    """
    subsamples = [serials[:_MAX_TESTED_SERIALS] for serials in series[:MAX_SUBSAMPLE_SIZE] if serials.size > 1]
    if sum(serials.size - 1 for serials in subsamples) < 2:
        return None, 1.0
    gaps = np.concatenate([np.diff(serials) for serials in subsamples])
    step = _estimate_common_divisor(gaps)
    if step < 2:
        return None, 1.0
    match_count = sum(int(is_on_step(serials, step).sum()) - 1 for serials in subsamples)
    if match_count < MIN_MATCH_FRACTION * gaps.size:
        return None, 1.0
    return step, float(bdtrc(match_count - 1, gaps.size, 1 / step)) * (1 + step / (gaps.size - 1))


def _estimate_common_divisor(gaps: IntArray) -> int:
    """Return the median greatest common divisor of windows of `gaps`. An outlier affects only the windows near it."""
    window_count = gaps.size // _WINDOW_SIZE
    if window_count < _MIN_WINDOW_COUNT:
        return int(np.gcd.reduce(gaps))
    divisors = np.gcd.reduce(gaps[: window_count * _WINDOW_SIZE].reshape(-1, _WINDOW_SIZE), axis=1)
    return int(np.sort(divisors)[(window_count - 1) // 2])


def find_modal_remainder(serials: IntArray, step: int) -> int:
    remainders, counts = np.unique(select_subsample(serials, _MAX_REMAINDER_SERIALS) % step, return_counts=True)
    return int(remainders[counts.argmax()])


def is_on_step(serials: IntArray, step: int) -> BoolArray:
    return np.asarray(serials % step == find_modal_remainder(serials, step))
