"""Estimates for the sampled occasions, as series over all of the study's occasions.

Estimate arrays are as in `engine.survival.confidence_limits`.
"""

from collections.abc import Mapping

import numpy as np

from engine.numerics.arrays import FloatArray
from engine.results.estimates import Series
from engine.survival import messages
from engine.survival.confidence_limits import rescale_survival, to_row
from engine.survival.timing import Schedule

# The label of each, and whether it is a probability.
_INTERVAL_QUANTITIES = {
    "arrivals": (messages.ARRIVALS_LABEL, False),
    "recruits": (messages.RECRUITS_LABEL, False),
    "emigration": (messages.EMIGRATION_LABEL, True),
    "staying_away": (messages.STAYING_AWAY_LABEL, True),
}


def build_series(
    estimates: Mapping[str, FloatArray], schedule: Schedule, *, shares_survival: bool
) -> tuple[Series, ...]:
    """`estimates` has "survival" over one time step and "capture", and may have "size" and `_INTERVAL_QUANTITIES`.

    With `shares_survival`, the survival rate across an unsampled occasion applies to the intervals on both sides.
    Otherwise those intervals have no estimate.
    """
    timing = schedule.timing
    times = tuple(timing.times.tolist())
    time_unit = f"{timing.unit}s" if timing.has_calendar_unit else ""
    series = []

    def append_series(key: str, label: str, values: FloatArray, *, is_probability: bool) -> None:
        is_known = np.isfinite(values.sum(axis=0)).tolist()
        entries = tuple(to_row(column) if known else None for column, known in zip(values.T, is_known, strict=True))
        series.append(Series(key, label, entries, schedule.names, times, time_unit, is_probability=is_probability))

    if "size" in estimates:
        append_series("size", messages.SIZE_LABEL, _expand_occasions(estimates["size"], schedule), is_probability=False)
    step_survival = _expand_intervals(estimates["survival"], schedule, is_shared=shares_survival)
    interval_survival = rescale_survival(step_survival, timing.intervals / schedule.time_step)
    append_series("survival", messages.INTERVAL_SURVIVAL_LABEL, interval_survival, is_probability=True)
    if (timing.intervals != 1).any():
        unit_survival = rescale_survival(step_survival, 1 / schedule.time_step)
        append_series("survival_rate", messages.format_survival_label(timing.unit), unit_survival, is_probability=True)
    capture = _expand_occasions(estimates["capture"], schedule)
    append_series("capture", messages.CAPTURE_LABEL, capture, is_probability=True)
    for key, (label, is_probability) in _INTERVAL_QUANTITIES.items():
        if key in estimates:
            values = _expand_intervals(estimates[key], schedule, is_shared=False)
            append_series(key, label, values, is_probability=is_probability)
    return tuple(series)


def _expand_occasions(estimates: FloatArray, schedule: Schedule) -> FloatArray:
    """Insert NaN for each unsampled occasion."""
    expanded = np.full((len(estimates), len(schedule.names)), np.nan)
    expanded[:, schedule.sampled_indices] = estimates
    return expanded


def _expand_intervals(estimates: FloatArray, schedule: Schedule, *, is_shared: bool) -> FloatArray:
    """Repeat each estimate for the intervals that it spans if `is_shared`, and otherwise give those intervals NaN."""
    indices = schedule.sampled_indices
    spans = np.diff(indices)
    if not is_shared:
        estimates = np.where(spans == 1, estimates, np.nan)
    expanded = np.full((len(estimates), len(schedule.names) - 1), np.nan)
    expanded[:, indices[0] : indices[-1]] = np.repeat(estimates, spans, axis=1)
    return expanded
