"""An upper limit for a run whose serials are bunched or drift, so that its ends may be sparsely sampled.

The exact interval takes the sampling rate beyond the largest serial to be the average over the run. This limit needs
only that it is the rate among the outermost k serials. If they extend d numbers past the next serial, the count of
numbers beyond them exceeds d (p^(-1/k) - 1) with probability p: the continuous form of P(T <= m) = (m/N)^n.

`tests/benchmarks/uneven_serials.py` measures the two constants on real and simulated samples.
"""

import math
from dataclasses import dataclass

import numpy as np

from engine.designs.serials.checks import MIN_EFFECT_SIZE, UniformityChecks

# The level of the Kolmogorov-Smirnov test. It is not the study's level, so that intervals nest.
ALPHA = 0.05
END_SERIAL_COUNT = 3
_MIN_SAMPLE_SIZE = 2 * END_SERIAL_COUNT + 1


@dataclass(frozen=True)
class UnevenRun:
    p_value: float
    """Of the test of even sampling."""
    span: float
    top_extent: float
    """d at the top. It is at least k average gaps, since a cluster of serials can end anywhere."""
    bottom_extent: float
    """d at the bottom, or 0 if the first serial is known."""
    max_count_below: float
    """How many numbers lie between 0 and the smallest serial."""

    def compute_upper_limit(self, tail_probability: float) -> float:
        factor = tail_probability ** (-1 / END_SERIAL_COUNT) - 1
        # The two ends are independent, so their allowances are added in squares.
        outside_count = math.hypot(self.top_extent, self.bottom_extent) * factor
        return float(self.span + min(outside_count, self.top_extent * factor + self.max_count_below))


def find_uneven_runs(checks: UniformityChecks) -> dict[int, UnevenRun]:
    """Return the runs in which the test finds uneven sampling at the level `ALPHA`, by index."""
    statistics = checks.statistics
    is_uneven = (
        (statistics.sample_sizes >= _MIN_SAMPLE_SIZE)
        & (checks.ks_p_values < ALPHA)
        & (checks.ks_distances > MIN_EFFECT_SIZE)
    )
    k = END_SERIAL_COUNT
    uneven_runs = {}
    for index in np.flatnonzero(is_uneven).tolist():
        ordinals, span = statistics.runs[index].distinct, float(statistics.spans[index])
        gap_count = ordinals.size + 1 - float(statistics.unknown_end_counts[index])
        min_extent = k * span / gap_count
        top_extent = max(float(ordinals[-1] - ordinals[-1 - k]), min_extent)
        bottom_extent = 0 if statistics.has_first[index] else max(float(ordinals[k] - ordinals[0]), min_extent)
        p_value = float(checks.ks_p_values[index])
        uneven_runs[index] = UnevenRun(p_value, span, top_extent, bottom_extent, float(ordinals[0]))
    return uneven_runs
