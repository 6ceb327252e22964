"""A forest plot of every method's estimate and interval."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.formatting import format_confidence, format_interval, format_number
from engine.loglinear.report import ModelDetails
from engine.reporting.tables import build_paired_rows
from engine.results.estimates import Row
from engine.results.result import Result
from gui.figures.description import Axis, ColorRole, Dash, Figure, Item, Points, Rule, Segments
from gui.figures.views import get_pin_style
from gui.figures.views.common import build_measure_axis, build_reference_marks
from gui.figures.views.context import NothingToDrawError, ViewContext

_MAX_ROWS = 14
_PIN_OFFSET = 0.3


def draw(context: ViewContext) -> Figure:
    result = context.result
    selected_key = context.selected_key
    is_log = context.add_toggle("log", "Log axis")
    drawable_rows = [row for row in build_paired_rows(result) if _list_finite_values(row)]
    if not drawable_rows:
        raise NothingToDrawError("No method gives an estimate for these data.")
    rows = drawable_rows[:_MAX_ROWS]
    y_by_key = {row.key: float(index) for index, row in enumerate(rows)}

    items: list[Item] = []
    if math.isfinite(result.headline.estimate):
        label = f"Estimate {result.estimate_text}"
        items.append(Rule(result.headline.estimate, label=label, color=ColorRole.MUTED, dash=Dash.DOTTED, width=1.2))
    if selected_key in y_by_key:
        y = y_by_key[selected_key]
        items.append(Segments([-math.inf], y, math.inf, y, color=ColorRole.GOLD, width=1.2, is_highlight=True))
    low_coverage_rows = [row for row in rows if result.has_low_coverage(row)]
    other_rows = [row for row in rows if row not in low_coverage_rows]
    items += build_forest_items(other_rows, y_by_key, ColorRole.BLUE, Dash.SOLID, "", selected_key)
    items += build_forest_items(
        low_coverage_rows, y_by_key, ColorRole.ORANGE, Dash.DASHED, "Coverage below nominal", selected_key
    )
    x_values = [value for row in rows for value in _list_finite_values(row)]
    for index, pin in enumerate(context.pins):
        pin_rows = [row for row in build_paired_rows(pin.result) if row.key in y_by_key and _list_finite_values(row)]
        offset = _PIN_OFFSET * (index + 1) / len(context.pins) ** 0.6
        pin_y_by_key = {key: y + offset for key, y in y_by_key.items()}
        items += build_forest_items(pin_rows, pin_y_by_key, *get_pin_style(index), f"Pinned: {pin.label}", "")
        x_values += [value for row in pin_rows for value in _list_finite_values(row)]
    reference_marks = build_reference_marks(result)
    items += reference_marks
    x_values += [mark.value for mark in reference_marks if isinstance(mark, Rule)]

    high = max(x_values)
    if any(row.upper == math.inf for row in rows):
        high *= 1.3
    x_axis = build_measure_axis(result.settings.measure, min((x for x in x_values if x > 0), default=1), high, is_log)
    y_axis = Axis("", -0.7, len(rows) - 0.2, categories=[_get_short_label(result, row) for row in rows])
    title = f"Estimates and {format_confidence(context.confidence)} intervals: {result.settings.description}"
    caption = f"The first {len(rows)} of {len(drawable_rows):,} methods." if len(drawable_rows) > len(rows) else ""
    return Figure(title, x_axis, y_axis, items, caption, hint="Click a method to have it explained.")


def build_forest_items(
    rows: Sequence[Row], y_by_key: Mapping[str, float], color: ColorRole, dash: Dash, label: str, selected_key: str
) -> list[Item]:
    """Return each row's interval as a bar and its estimate as a dot. The row with `selected_key` is highlighted."""
    if not rows:
        return []
    keys = [row.key for row in rows]
    y = np.array([y_by_key[key] for key in keys])
    estimates, lower, upper = np.array([(row.estimate, row.lower, row.upper) for row in rows], dtype=float).T

    def format_tooltip(index: int) -> str:
        return _describe_row(rows[index])

    bars = Segments(lower, y, upper, y, label=label, color=color, dash=dash, tooltip=format_tooltip, keys=keys)
    dots = Points(estimates, y, color=color, tooltip=format_tooltip, keys=keys)
    items: list[Item] = [bars, dots]
    if selected_key in keys:
        selected_y = np.where(np.array(keys) == selected_key, y, np.nan)
        items += [
            replace(bars, y=selected_y, y_end=selected_y, label="", width=6, dash=Dash.SOLID, is_highlight=True),
            replace(dots, y=selected_y, size=13, is_highlight=True),
        ]
    return items


def _get_short_label(result: Result, row: Row) -> str:
    details = result.find_capability(ModelDetails)
    return details.format_name(row.key) if details and row.key in details.model_indices else row.label.partition(":")[0]


def _list_finite_values(row: Row) -> list[float]:
    return [value for value in (row.estimate, row.lower, row.upper) if value is not None and math.isfinite(value)]


def _describe_row(row: Row) -> str:
    parts = []
    if row.estimate is not None and math.isfinite(row.estimate):
        parts.append(format_number(row.estimate))
    if row.lower is not None and row.upper is not None:
        parts.append(format_interval(row.lower, row.upper))
    return f"{row.label}: {', '.join(parts)}"
