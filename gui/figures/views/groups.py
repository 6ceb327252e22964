"""A forest plot with a row for each group: its size, the fraction of it that was seen, or another quantity."""

import math
from collections.abc import Sequence

import numpy as np

from engine.formatting import format_confidence, format_number, format_percent
from engine.numerics.arrays import FloatArray
from engine.results.estimates import Row
from gui.figures.description import Axis, ColorRole, Figure, Item, Points, Segments
from gui.figures.views import get_pin_style
from gui.figures.views.common import build_size_axis
from gui.figures.views.context import NothingToDrawError, PinnedResult, ViewContext

_SIZE_OPTIONS = {"size": "Estimated size", "share": "Share seen"}
_ORDER_OPTIONS = {"size": "Largest first", "given": "As listed"}
_PERIOD_ORDER_OPTIONS = {"given": "By period", "size": "Largest first"}
# More interval bars than this merge visually, and are slow to draw.
_MAX_BARS = 400
# An upper limit above this multiple of the largest estimate is left outside the x range.
_MAX_UPPER_LIMIT_RATIO = 4
# The axis is logarithmic by default if its maximum exceeds this multiple of the median estimate.
_LOG_AXIS_RATIO = 30


def draw(context: ViewContext) -> Figure:
    groups = context.result.groups
    assert groups is not None
    measure = context.result.settings.measure
    options = dict(_SIZE_OPTIONS) if measure.is_count else {"size": measure.axis_label}
    options |= {quantity.key: quantity.label for row in groups.rows for quantity in row.quantities}
    quantity_key = context.add_choice("show", "Show", options)
    rows = [row for row in groups.rows if row.seen]
    # Sorting by size would scramble the periods.
    order_options = _ORDER_OPTIONS if groups.members[0].period is None else _PERIOD_ORDER_OPTIONS
    if context.add_choice("order", "Order", order_options) == "size":
        rows.sort(key=_get_sort_size, reverse=True)
    keys = [row.key for row in rows]
    estimates, lower, upper = _collect_values(rows, quantity_key)
    if not np.isfinite(lower).any():
        raise NothingToDrawError(f"No {groups.singular} has enough data for this.")

    # A group with no finite estimate is represented by its lower limit.
    centers = np.where(np.isfinite(estimates), estimates, lower)
    max_center = float(np.nanmax(centers))
    high = max(float(upper[upper <= _MAX_UPPER_LIMIT_RATIO * max_center].max(initial=0)), 1.1 * max_center)
    pin_points = [_build_pin_points(pin, index, keys, quantity_key) for index, pin in enumerate(context.pins)]
    pin_values = np.array([points.x for points in pin_points])
    high = float(pin_values[np.isfinite(pin_values)].max(initial=high))
    is_log = context.add_toggle("log", "Log axis", default=bool(high > _LOG_AXIS_RATIO * np.nanmedian(centers) > 0))
    low = float(lower[lower > 0].min(initial=high / 2)) if is_log else 0.0
    if quantity_key == "size" and measure.is_count:
        x_axis = build_size_axis(low, high, is_log)
    else:
        x_axis = Axis(
            options[quantity_key], low * 0.8, high * 1.05, "percent" if quantity_key == "share" else "number", is_log
        )
    y_axis = Axis("", -0.7 - len(rows) * 0.01, len(rows) * 1.01 - 0.3, categories=keys)
    format_value = format_percent if quantity_key == "share" else format_number

    def format_tooltip(index: int) -> str:
        if math.isinf(upper[index]):
            text = f"{format_value(lower[index])} or more"
        else:
            text = f"{format_value(lower[index])} to {format_value(upper[index])}"
        if math.isfinite(estimates[index]):
            text = f"{format_value(estimates[index])} ({text})"
        return f"{keys[index]}: {text}, {rows[index].seen:,} seen"

    y = np.arange(len(rows))
    is_sparse = len(rows) < 60
    finite_estimates = np.where(np.isfinite(estimates), estimates, np.nan)
    items: list[Item] = [Points(finite_estimates, y, size=7 if is_sparse else 4, tooltip=format_tooltip, keys=keys)]
    if len(rows) <= _MAX_BARS:
        label = f"{format_confidence(context.confidence)} interval"
        width = 1.5 if is_sparse else 1
        items.append(Segments(lower, y, upper, y, label=label, width=width, tooltip=format_tooltip, keys=keys))
    warned = np.flatnonzero([bool(row.explanation) for row in rows])
    if warned.size:
        ring_size = 11 if is_sparse else 6
        items.append(Points(centers[warned], warned, "ring", ring_size, label="Has a warning", color=ColorRole.ALERT))

    sentences = []
    if (upper > x_axis.high).any():
        sentences.append("A bar that runs off the plot has a very high upper limit, or none.")
    items += pin_points
    for pin in context.pins:
        sentences.append(f"Pinned, {pin.label}: {pin.result.estimate_text}, {pin.result.interval_text}.")
    return Figure(
        f"{groups.plural.capitalize()}: {context.result.settings.description}",
        x_axis,
        y_axis,
        items,
        " ".join(sentences),
        hint=f"Click a {groups.singular}, here or in the table, to open its own views.",
        can_zoom_y=len(rows) > 15,
    )


def _get_sort_size(row: Row) -> float:
    if row.estimate and math.isfinite(row.estimate):
        return row.estimate
    return row.lower or 0


def _build_pin_points(pin: PinnedResult, pin_index: int, keys: Sequence[str], quantity_key: str) -> Points:
    """Return the estimates of `pin` for the groups in `keys`, just below the rows of the current result."""
    rows_by_key = {row.key: row for row in pin.result.groups.rows} if pin.result.groups else {}
    estimates, _, _ = _collect_values([rows_by_key.get(key, Row(key, key)) for key in keys], quantity_key)
    color, _ = get_pin_style(pin_index)
    return Points(estimates, np.arange(len(keys)) + 0.3, "diamond", label=f"Pinned: {pin.label}", color=color)


def _collect_values(rows: Sequence[Row], quantity_key: str) -> FloatArray:
    """Return the estimates, lower limits and upper limits, with shape (3, len(rows)) and NaN where missing."""
    sources = rows if quantity_key in _SIZE_OPTIONS else [_get_quantity(row, quantity_key) for row in rows]
    values = np.array([(row.estimate, row.lower, row.upper) for row in sources], dtype=float).reshape(-1, 3).T
    if quantity_key != "share":
        return values
    estimates, lower, upper = values
    # The fraction seen decreases with N, so the limits swap.
    fractions = np.array([row.seen for row in rows], dtype=float) / np.array([estimates, upper, lower])
    fractions[0, np.isinf(estimates)] = np.nan
    return np.asarray(fractions)


def _get_quantity(row: Row, key: str) -> Row:
    """Return the quantity `key` of `row`, or a row without values."""
    return next((quantity for quantity in row.quantities if quantity.key == key), Row("", ""))
