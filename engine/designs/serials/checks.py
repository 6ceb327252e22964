"""Tests of whether each run's serials are a uniform sample of it.

Given the two ends of a run, the *interior* serials are a simple random sample of the numbers between them. The lower
end is the number before the first serial or, if that is unknown, the sample minimum.
"""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np
from scipy.special import kolmogi, kolmogorov

from engine.designs.serials.first_serial import compute_log_start_p_value
from engine.designs.serials.runs import RunStatistics
from engine.designs.serials.schema import IntArray
from engine.numerics.arrays import FloatArray

# For all the runs together, by Bonferroni's correction.
_ALPHA = 0.002
# As a fraction of the range. A huge sample can prove a departure that is too small to matter.
MIN_EFFECT_SIZE = 0.05
MIN_SAMPLE_SIZE = 3


class FailureKind(Enum):
    LATE_START = auto()
    CLUSTERING = auto()


@dataclass(frozen=True)
class CheckFailure:
    run_index: int
    kind: FailureKind
    ordinals: IntArray
    """For a late start, the minimum. For clustering, those on either side of the change in density."""


class UniformityChecks:
    """The Kolmogorov-Smirnov test of the interior serials, and a test of the minimum. Arrays have shape (runs,)."""

    def __init__(self, statistics: RunStatistics) -> None:
        self.statistics = statistics
        sample_sizes = statistics.sample_sizes
        interior_counts = np.maximum(sample_sizes - statistics.unknown_end_counts, 0)
        self._interior_counts = np.maximum(interior_counts, 1)
        self._interior_spans = np.maximum(statistics.spans - statistics.unknown_end_counts, 1)

        # For each serial: its position among the interior numbers, and its rank among the interior serials.
        positions = statistics.ordinals - np.repeat(statistics.origins - statistics.has_first, sample_sizes)
        rank_origins = np.repeat(statistics.start_indices - statistics.has_first, sample_sizes)
        ranks = np.arange(statistics.ordinals.size) - rank_origins
        counts = np.repeat(self._interior_counts, sample_sizes)
        spans = np.repeat(self._interior_spans, sample_sizes)
        self._deviations = np.maximum(
            ranks / counts - positions / spans, (positions - 1) / spans - (ranks - 1) / counts
        )
        self._deviations[(ranks < 1) | (ranks > counts)] = 0
        max_deviations = np.maximum.reduceat(self._deviations, statistics.start_indices)
        self.ks_distances: FloatArray = np.where(interior_counts > 0, max_deviations, 0)

    @cached_property
    def _ks_scales(self) -> FloatArray:
        """Stephens' (1970) small-sample replacement for sqrt(n)."""
        root = np.sqrt(self._interior_counts)
        return np.asarray(root + 0.12 + 0.11 / root)

    @cached_property
    def ks_p_values(self) -> FloatArray:
        return np.asarray(kolmogorov(self.ks_distances * self._ks_scales))

    def compute_critical_distances(self, confidence: float) -> FloatArray:
        """Return the distance that a uniform sample stays within with probability `confidence`."""
        return np.asarray(kolmogi(1 - confidence) / self._ks_scales)

    def list_failures(self) -> list[CheckFailure]:
        """Return at most one failure for each run, because a late start also causes clustering."""
        statistics = self.statistics
        is_tested = statistics.sample_sizes >= MIN_SAMPLE_SIZE
        alpha = _ALPHA / max(int(is_tested.sum()), 1)
        log_p_values = compute_log_start_p_value(
            statistics.origins, statistics.sample_sizes, statistics.minima, statistics.maxima
        )
        has_wide_gap = statistics.minima - statistics.origins > MIN_EFFECT_SIZE * self._interior_spans
        is_late = is_tested & (log_p_values < np.log(alpha / 3)) & has_wide_gap
        is_clustered = is_tested & (self.ks_p_values < alpha) & (self.ks_distances > MIN_EFFECT_SIZE)
        failures = []
        for index in np.flatnonzero(is_late | is_clustered).tolist():
            if is_late[index]:
                failures.append(CheckFailure(index, FailureKind.LATE_START, statistics.runs[index].distinct[:1]))
            else:
                failures.append(CheckFailure(index, FailureKind.CLUSTERING, self._find_change_point(index)))
        return failures

    def _find_change_point(self, run_index: int) -> IntArray:
        """Return the two ordinals at the largest deviation, leaving at least two serials on each side of a split."""
        ordinals = self.statistics.runs[run_index].distinct
        start = self.statistics.start_indices[run_index]
        peak_index = int(self._deviations[start : start + ordinals.size].argmax())
        split_index = min(max(peak_index + 1, 2), ordinals.size - 2)
        return ordinals[split_index - 1 : split_index + 1]
