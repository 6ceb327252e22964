"""The axes of a plot of estimates by occasion or session."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from engine.numerics.arrays import FloatArray
from engine.results.estimates import Series
from engine.results.result import Result
from engine.survival.comparison import SurvivalComparison
from gui.figures.description import Axis

MAX_SPARSE_OCCASIONS = 40
"""With more occasions than this, the points are smaller and the occasions are numbered instead of named."""
# A table lists these beside the earlier occasion, which their own labels say. A plot puts them between the two.
_AXIS_LABELS = {"survival": "Apparent survival", "arrivals": "Arrivals", "recruits": "Recruits"}


def get_noun(result: Result) -> str:
    """Return what the times of the result's series are called."""
    comparison = result.find_capability(SurvivalComparison)
    return "occasion" if comparison is None else comparison.pooled_strata[0].schedule.noun


def get_axis_label(series: Series) -> str:
    return _AXIS_LABELS.get(series.key, series.label)


def build_time_axis(
    occasions: Sequence[str], times: Sequence[float], unit: str = "", noun: str = "occasion"
) -> tuple[Axis, FloatArray]:
    """Return the axis and the x of each occasion. Occasions are named on the axis if they are few and evenly spaced."""
    gaps = np.diff(times)
    if np.ptp(gaps) > 0.15 * gaps.min():
        label = f"Time since {occasions[0]}"
        if unit:
            label += f" ({unit})"
        margin = 0.04 * times[-1]
        return Axis(label, -margin, times[-1] + margin), np.array(times)
    indices = np.arange(len(occasions), dtype=float)
    label = noun.capitalize()
    if len(occasions) > MAX_SPARSE_OCCASIONS or occasions[0] == f"{label} 1":
        return Axis(label, 0.6, len(occasions) + 0.4, "integer"), indices + 1
    return Axis(label, -0.4, len(occasions) - 0.6, categories=occasions), indices


def locate_entries(series: Series, occasion_x: FloatArray) -> tuple[FloatArray, list[str], FloatArray]:
    """Return the x and the label of each estimable entry, and their estimates and limits in shape (3, entries).

    The entry for an interval lies midway between its two occasions.
    """
    x, labels = occasion_x, list(series.occasions)
    if len(series.entries) < len(series.occasions):
        x = (x[:-1] + x[1:]) / 2
        labels = [f"{start} to {end}" for start, end in pairwise(series.occasions)]
    indices = [index for index, entry in enumerate(series.entries) if entry]
    values = [(entry.estimate, entry.lower, entry.upper) for entry in series.entries if entry]
    return x[indices], [labels[index] for index in indices], np.array(values, dtype=float).reshape(-1, 3).T


def find_series(all_series: Sequence[Series], quantity_key: str) -> Series | None:
    """Return the quantity if it has an estimate. A rate is preferred, being comparable across unequal intervals."""
    series_by_key = {series.key: series for series in all_series if any(series.entries)}
    return series_by_key.get(f"{quantity_key}_rate") or series_by_key.get(quantity_key)
