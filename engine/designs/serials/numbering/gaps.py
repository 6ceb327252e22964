"""A test for gaps too wide for one unbroken run: those between blocks, and those that isolate an outlier.

In a uniform sample the gaps between serials are nearly exponential. With the gaps g_k in decreasing order, the
normalized spacings k (g_k - g_(k+1)) are then independent and identically distributed (Rényi 1953), so each can be
tested against those after it. The last significant one gives the number of wide gaps, so they cannot mask each other.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import kolmogorov

from engine.designs.serials.schema import IntArray
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray

MIN_SAMPLE_SIZE = 3
_MAX_WIDE_GAPS = 200
# As a fraction of the range. A huge sample can prove a gap that is too small to matter.
_MIN_GAP_FRACTION = 0.03
_UNIFORMITY_ALPHA = 0.01
_MIN_KS_DISTANCE = 0.1
# From this sample size, two isolated serials are outliers and not a block.
_MIN_SIZE_FOR_OUTLIER_PAIRS = 10
_MIN_SERIALS_IN_BLOCKS = 6


@dataclass(frozen=True)
class GapPartition:
    """One run's distinct ordinals, divided at its wide gaps."""

    blocks: list[IntArray]
    outliers: IntArray
    p_value: float
    """Of the gaps, if the numbering is one run."""
    is_well_formed: bool
    """Whether enough serials remain, in uniform blocks. If not, the gaps may only be where the sampling was sparse."""

    @property
    def block_starts(self) -> IntArray:
        """The smallest ordinal of every block but the first."""
        return np.array([block[0] for block in self.blocks[1:]], dtype=np.int64)

    @property
    def are_outliers_above(self) -> bool:
        return bool((self.outliers > self.blocks[-1][-1]).all())

    def merge_blocks(self) -> "GapPartition | None":
        """Return one block with the outliers beyond its ends, or None if there are no such outliers."""
        block = np.concatenate(self.blocks)
        outliers = self.outliers[(self.outliers < block[0]) | (self.outliers > block[-1])]
        return replace(self, blocks=[block], outliers=outliers) if outliers.size else None


def partition_at_gaps(series: Sequence[IntArray], kept: Sequence[IntArray], alpha: float) -> list[GapPartition | None]:
    """Return a partition for each of `series` that has a wide gap at the significance level `alpha`, else None.

    Each of `series` holds distinct, sorted ordinals, and its entry in `kept` those that are never outliers. Series of
    equal size are tested together, so that ten thousand take few array calls.
    """
    indices_by_size = defaultdict[int, list[int]](list)
    for index, ordinals in enumerate(series):
        if ordinals.size >= MIN_SAMPLE_SIZE:
            indices_by_size[ordinals.size].append(index)
    partitions: list[GapPartition | None] = [None] * len(series)
    for indices in indices_by_size.values():
        is_wide, p_values = _find_wide_gaps(np.diff(np.array([series[index] for index in indices])), alpha)
        for row in np.flatnonzero(is_wide.any(axis=1)).tolist():
            index = indices[row]
            split_indices = np.flatnonzero(is_wide[row]) + 1
            partitions[index] = _build_partition(series[index], split_indices, kept[index], float(p_values[row]))
    return partitions


def _find_wide_gaps(gaps: IntArray, alpha: float) -> tuple[BoolArray, FloatArray]:
    """Return which of `gaps`, shape (series, gaps), are too wide, and each series' p-value."""
    gap_count = gaps.shape[1]
    ranges = gaps.sum(axis=1)
    rows = np.arange(len(gaps))
    test_count = min(gap_count // 2, _MAX_WIDE_GAPS)
    k = np.arange(1, test_count + 1)
    widest = -np.sort(np.partition(-gaps, test_count)[:, : test_count + 1]).astype(float)
    widest_sums = widest.cumsum(axis=1)[:, :-1]
    # Gaps are integers, so a difference of 1 may be a tie.
    spacings = k * np.maximum(-np.diff(widest) - 1, 0)
    later_spacing_sums = ranges[:, None] - widest_sums + k * widest[:, 1:]
    # The k-th test gets the fraction 1/(k (k + 1)) of alpha.
    test_p_values = np.exp(-(gap_count - k) * np.log1p(spacings / later_spacing_sums)) * k * (k + 1)
    last_significant = np.where(test_p_values < alpha, k - 1, 0).max(axis=1)
    p_values = test_p_values[rows, last_significant]
    is_wide = gaps > widest[rows, last_significant + 1, None]
    # An outlier at the top is the most common and the most harmful, so the top gap has a test of its own.
    top_gap_p_values = (1 - (gaps[:, -1] - 1) / ranges) ** (gap_count - 1)
    is_only_top_wide = (last_significant == 0) & is_wide[:, -1]
    p_values = np.where(is_only_top_wide, np.minimum(p_values, top_gap_p_values), p_values)
    is_reported = (p_values < alpha) & (widest_sums[rows, last_significant] >= _MIN_GAP_FRACTION * ranges)
    return is_wide & is_reported[:, None], p_values


def _build_partition(
    ordinals: IntArray, split_indices: IndexArray, kept: IntArray, p_value: float
) -> GapPartition | None:
    clusters = np.split(ordinals, split_indices)
    min_block_size = 3 if ordinals.size >= _MIN_SIZE_FOR_OUTLIER_PAIRS else 2
    blocks = [cluster for cluster in clusters if cluster.size >= min_block_size]
    isolated = np.concatenate([ordinals[:0], *(cluster for cluster in clusters if cluster.size < min_block_size)])
    outliers = np.setdiff1d(isolated, kept)
    if not blocks or (len(blocks) == 1 and not outliers.size):
        return None
    has_enough_serials = ordinals.size - isolated.size >= max(3 * isolated.size, _MIN_SERIALS_IN_BLOCKS)
    is_well_formed = has_enough_serials and all(_is_uniform(block, _UNIFORMITY_ALPHA / len(blocks)) for block in blocks)
    return GapPartition(blocks, outliers, p_value, is_well_formed)


def _is_uniform(block: IntArray, alpha: float) -> bool:
    """Return whether `block` passes the Kolmogorov-Smirnov test."""
    distance = np.abs((block - block[0]) / (block[-1] - block[0]) - np.linspace(0, 1, block.size)).max()
    return bool(distance < _MIN_KS_DISTANCE or kolmogorov(distance * np.sqrt(block.size)) > alpha)
