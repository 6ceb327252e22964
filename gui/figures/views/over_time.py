"""Size, survival, capture probability or arrivals over the course of the study, with a band for the interval."""

from dataclasses import replace

from engine.formatting import format_confidence, format_number, format_percent
from engine.reporting.tables import build_occasion_rows
from engine.results.estimates import Row, Series
from engine.results.result import Result
from gui.figures.description import Axis, Band, ColorRole, Figure, Item, Line, Points, Segments
from gui.figures.tables import EstimateTable
from gui.figures.views.common import build_selection_ring
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.figures.views.result_tables import build_method_table
from gui.figures.views.time_axis import (
    MAX_SPARSE_OCCASIONS,
    build_time_axis,
    find_series,
    get_axis_label,
    get_noun,
    locate_entries,
)

_QUANTITY_LABELS = {
    "size": "Size",
    "survival": "Survival",
    "capture": "Capture",
    "arrivals": "Arrivals",
    "recruits": "Recruits",
}
_CAPTIONS = {
    "size": "The number present, caught or not.",
    "survival": "Apparent survival: the probability of staying alive and in the study area.",
    "capture": "The probability that an animal which is present is caught on one occasion.",
    "arrivals": "Those born or moving in during each interval, and still there at its end.",
    "recruits": "Those born or moving in between two sessions, and present in the second.",
}
_NOT_WIDENED = " The intervals are the model's own, not widened for field data."


def draw(context: ViewContext) -> Figure:
    result = context.result
    options = {
        key: label
        for key, label in _QUANTITY_LABELS.items()
        if any(find_series(row.series, key) for row in result.rows.values())
    }
    if not options:
        raise NothingToDrawError("No method can estimate anything over time from these data.")
    quantity_key = context.add_choice("show", "Show", options, as_buttons=True)
    row, series = _choose_method(context, quantity_key)
    x_axis, occasion_x = build_time_axis(series.occasions, series.times, series.unit, get_noun(result))
    x, entry_labels, (estimates, lower, upper) = locate_entries(series, occasion_x)
    format_value = format_percent if series.is_probability else format_number

    def format_tooltip(index: int) -> str:
        interval = f"{format_value(lower[index])} to {format_value(upper[index])}"
        return f"{entry_labels[index]}: {format_value(estimates[index])} ({interval})"

    interval_label = f"{format_confidence(context.confidence)} interval"
    items: list[Item] = []
    if x.size > 1:
        items.append(Band(x, lower, upper, label=interval_label, color=ColorRole.SKY))
    else:
        items.append(Segments(x, lower, x, upper, label=interval_label, color=ColorRole.SKY))
    items.append(Line(x, estimates, label=row.label, is_pinnable=True))
    items.append(Points(x, estimates, size=8 if x.size <= MAX_SPARSE_OCCASIONS else 4, tooltip=format_tooltip))
    occasions = [occasion for occasion, entry in zip(series.occasions, series.entries, strict=False) if entry]
    items += build_selection_ring(context, occasions, x, estimates)

    # The range is capped, so that one very wide interval does not flatten the other estimates.
    high = min(upper.max(), 3 * estimates.max()) or 1
    if series.is_probability:
        y_axis = Axis(get_axis_label(series), 0, 1.04 * max(min(high, 1.5), 1), "percent")
    else:
        y_axis = Axis(get_axis_label(series), 0, 1.08 * high, "integer")
    caption = _CAPTIONS[quantity_key]
    if quantity_key == "size" and result.headline.is_calibrated:
        caption += _NOT_WIDENED
    if x.size < len(series.entries):
        caption += " The rest cannot be estimated by this method."
    title = f"{options[quantity_key]} over time: {result.settings.description}"
    occasion_table = replace(build_occasion_table(result, row), setting_key=context.point_setting_key)
    tables = [occasion_table, build_method_table(result, context.pins)]
    return Figure(title, x_axis, y_axis, items, caption, can_zoom_y=True, tables=tables)


def build_occasion_table(result: Result, row: Row) -> EstimateTable:
    noun, confidence = get_noun(result), result.settings.confidence
    caption = f"Estimates by {noun}, with {format_confidence(confidence)} intervals ({row.label})."
    if result.headline.is_calibrated and find_series(row.series, "size"):
        caption += _NOT_WIDENED
    return EstimateTable(
        noun.capitalize(), build_occasion_rows(row), confidence, name=f"By {noun}", caption=caption, setting_key=None
    )


def _choose_method(context: ViewContext, quantity_key: str) -> tuple[Row, Series]:
    """Declare the menu of the methods that estimate the quantity, and return the selected one or else the first."""
    candidates = {}
    for row in context.result.rows.values():
        if series := find_series(row.series, quantity_key):
            candidates[row.key] = (row, series)
    selected_key = context.selected_key if context.selected_key in candidates else next(iter(candidates))
    context.add_row_menu("Method", {key: row.label for key, (row, _) in candidates.items()}, selected_key)
    return candidates[selected_key]
