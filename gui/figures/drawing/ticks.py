"""Choosing and labelling the ticks of a numeric or date axis."""

import math
from collections.abc import Callable

import numpy as np

from engine.formatting import format_scientific
from gui.figures.description import Axis
from gui.figures.drawing.scales import Scale, to_date

Tick = tuple[float, str]
"""A position and its label."""
_TARGET_COUNTS = (9, 6, 4, 3, 2)
_LARGE_UNITS = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))


def compute_ticks(scale: Scale, get_min_spacing: Callable[[str], float]) -> list[Tick]:
    """Return as many ticks at round values as fit. `get_min_spacing(label)` is the pixels that a label needs."""
    ticks: list[Tick] = []
    end_ticks: list[Tick] = []
    for target_count in _TARGET_COUNTS:
        values, labels = _choose_values(scale, target_count)
        positions = scale.to_positions(values)
        ticks = [
            (position, label)
            for position, label in zip(positions.tolist(), labels, strict=True)
            if scale.low <= position <= scale.high
        ]
        if not ticks:
            break
        min_spacing = get_min_spacing(max(labels, key=len)) * scale.extent / scale.pixels
        if np.diff(positions).min(initial=math.inf) >= min_spacing:
            break
        if ticks[-1][0] - ticks[0][0] >= min_spacing:
            end_ticks = [ticks[0], ticks[-1]]
    # A single tick would not show the scale, so the first and last of a denser set are preferred.
    return end_ticks if len(ticks) < len(end_ticks) else ticks


def _choose_values(scale: Scale, target_count: int) -> tuple[list[float], list[str]]:
    """Return about `target_count` round values that cover the visible range, and their labels."""
    axis = scale.axis
    low, high = scale.to_values(np.array([scale.low, scale.high])).tolist()
    if axis.kind == "date":
        return _choose_dates(low, high, target_count)
    if axis.is_log and high > 6 * low:
        values = _choose_log_values(scale, target_count)
        return values, [_format_label(axis, value, step=value, magnitude=value) for value in values]
    step = round_up_step((high - low) / target_count)
    if axis.kind == "integer":
        step = max(step, 1)
    values = [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
    magnitude = max(abs(low), abs(high))
    return values, [_format_label(axis, value, step, magnitude) for value in values]


def _choose_log_values(scale: Scale, target_count: int) -> list[float]:
    decades = scale.extent
    if decades * 3 <= target_count + 1:
        mantissas = [1, 2, 5]
    elif decades * 2 <= target_count + 1:
        mantissas = [1, 3]
    else:
        mantissas = [1]
    exponents = range(math.floor(scale.low), math.ceil(scale.high) + 1, math.ceil(decades / target_count))
    return [mantissa * 10.0**exponent for exponent in exponents for mantissa in mantissas]


def _choose_dates(low: float, high: float, target_count: int) -> tuple[list[float], list[str]]:
    days_per_tick = (high - low) / target_count
    if days_per_tick <= 20:
        dtype = "datetime64[D]"
        step = int(round_up_step(max(days_per_tick, 1)))
    elif days_per_tick <= 183:
        dtype = "datetime64[M]"
        step = next(months for months in (1, 2, 3, 6) if months * 30.5 >= days_per_tick)
    else:
        dtype = "datetime64[Y]"
        step = int(round_up_step(max(days_per_tick / 365, 1)))
    first, last = (int(np.datetime64(to_date(days)).astype(dtype).astype(int)) for days in (low, high))
    dates = np.arange(first - first % step, last + 1, step).astype(dtype)
    return dates.astype("datetime64[D]").astype(float).tolist(), dates.astype(str).tolist()


def _format_label(axis: Axis, value: float, step: float, magnitude: float) -> str:
    """Format `value` with enough decimals to resolve `step`, in a notation that suits values up to `magnitude`."""
    if axis.kind == "percent":
        return f"{value * 100:.{_count_decimals(step * 100)}f}%"
    if value == 0:
        return "0"
    if magnitude < 1e-3 or magnitude >= 1e16:
        exponent = math.floor(math.log10(abs(value)) + 1e-9)
        return format_scientific(value, _count_decimals(step / 10**exponent))
    for unit, unit_name in _LARGE_UNITS:
        if magnitude >= unit * 2 and step >= unit / 100:
            return f"{value / unit:,.{_count_decimals(step / unit)}f} {unit_name}"
    return f"{value:,.{_count_decimals(step)}f}".replace("-", "−")


def _count_decimals(step: float) -> int:
    return max(0, -math.floor(math.log10(step) + 1e-9))


def round_up_step(min_step: float) -> float:
    """Round `min_step` up to 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(min_step))
    return next(mantissa * power for mantissa in (1, 2, 5, 10) if mantissa * power >= min_step * (1 - 1e-9))
