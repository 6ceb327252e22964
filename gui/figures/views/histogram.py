"""Binning simulated estimates, for the What if view and the playback of samples."""

import math
from dataclasses import dataclass

import numpy as np

from engine.numerics.arrays import BoolArray, FloatArray, IndexArray

_MAX_BINS = 50
_MAX_DISTINCT_VALUES = 100
_MAX_BARS_PER_AXIS = 150
"""The minimum width of a bar is the x range divided by this."""


@dataclass(frozen=True)
class Bins:
    centers: FloatArray
    width: float
    indices: IndexArray
    """The bin of each estimate. An estimate beyond the last bin has the index `centers.size`."""

    def count(self, mask: BoolArray | slice = slice(None)) -> IndexArray:
        """Return the number of estimates in each bin, of those that `mask` selects."""
        return np.bincount(self.indices[mask], minlength=self.centers.size + 1)[:-1]


def compute_bins(estimates: FloatArray, true_size: int) -> Bins:
    """Bin `estimates`, except the extreme right tail, for an axis that also shows `true_size`."""
    max_estimate = max(min(np.quantile(estimates, 0.99), 5 * np.median(estimates)), true_size)
    values = np.unique(estimates[estimates <= max_estimate])
    min_gap = float(np.diff(values).min(initial=max_estimate / 20))
    value_range = float(np.ptp(values))
    min_width = float(np.ptp([values[0], values[-1], true_size])) / _MAX_BARS_PER_AXIS
    has_repeated_values = values.size <= min(_MAX_DISTINCT_VALUES, max(estimates.size / 5, 1))
    if has_repeated_values and value_range >= min_width * (values.size - 1) / 2:
        return Bins(values, max(0.8 * min_gap, min_width), np.searchsorted(values, estimates))
    bin_count = min(_MAX_BINS, 2 * math.sqrt(estimates.size))
    # The width is a multiple of the spacing of the estimates; otherwise some bins would hold one more value.
    width = min_gap * math.ceil(max(value_range / bin_count, min_width) / min_gap)
    edges = np.arange(values[0] - min_gap / 2, values[-1] + width, width)
    return Bins(edges[1:] - width / 2, width, np.searchsorted(edges[1:], estimates))
