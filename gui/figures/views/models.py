"""Each model's estimate against its AIC weight, which shows whether models that fit equally well disagree."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.formatting import format_number, format_percent
from engine.loglinear.comparison import MAX_SUPPORTED_DELTA_AIC
from engine.loglinear.report import ModelDetails
from engine.results.estimates import Row
from engine.results.result import Result
from gui.figures.description import Axis, Band, ColorRole, Dash, Figure, Item, Points, Rule, Segments, Text
from gui.figures.tables import Table
from gui.figures.views.common import build_headline_span, build_size_axis, replace_infinite
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.figures.views.result_tables import build_method_table

_MAX_LABELLED_MODELS = 12
_LOG_AXIS_RATIO = 8
"""The x axis is logarithmic by default if the ratio of its ends exceeds this."""
_MIN_RELATIVE_WEIGHT = 1e-6
"""Smaller weights are drawn at this fraction of the largest."""
_OUTLIER_DISTANCE = 5
"""An optional model is left out of view if it is more than this many times the x range beyond it."""
# The size of a character, as fractions of the plot at its default size.
_CHARACTER_WIDTH = 0.011
_LINE_HEIGHT = 0.11
_PROCEDURE = (
    "Each log-linear model was given a weight proportional to exp(−AIC/2), and was counted as well supported if its "
    f"AIC was within {MAX_SUPPORTED_DELTA_AIC} of the least."
)


def get_selected_model(context: ViewContext) -> tuple[ModelDetails, Row]:
    """Return the model that is selected in the table or, if that row is not a model with an estimate, the best model.

    The returned row has no interval.
    """
    details = context.result.get_capability(ModelDetails)
    key = details.resolve_key(context.selected_key or context.result.headline_row_key)
    if key is None:
        raise NothingToDrawError("No model has a finite estimate for these data.")
    return details, details.get_row(key)


def draw(context: ViewContext) -> Figure:
    result = context.result
    details, selected_row = get_selected_model(context)
    rows = [details.get_row(key) for key in details.model_indices]
    supported_rows = rows[: len(details.well_supported_keys)]
    unsupported_rows = rows[len(supported_rows) :]

    low, high = _choose_size_range(result, [*supported_rows, selected_row], rows[:_MAX_LABELLED_MODELS])
    x_axis = build_size_axis(low, high, context.add_toggle("log", "Log axis", high > _LOG_AXIS_RATIO * low))
    max_weight = _get_weight(rows[0])
    min_weight = _MIN_RELATIVE_WEIGHT * max_weight
    if context.add_toggle("log_weight", "Log weights"):
        y_axis = Axis("AIC weight", min_weight / 2, 6 * max_weight, "percent", is_log=True)
    else:
        y_axis = Axis("AIC weight", -0.06 * max_weight, 1.2 * max_weight, "percent")

    items = _build_headline_items(context)
    if unsupported_rows:
        points = _build_points(unsupported_rows, min_weight)
        size = 7 if len(unsupported_rows) < 50 else 4
        items.append(replace(points, label="Poorly supported", color=ColorRole.MUTED, size=size))
    points = _build_points(supported_rows, min_weight)
    items.append(replace(points, label="Well supported", size=9 if len(supported_rows) < 50 else 6, is_pinnable=True))

    is_selected = context.selected_key == selected_row.key
    if is_selected:
        items += _build_highlight(selected_row, result.rows[selected_row.key], min_weight)
    labelled_rows = rows
    if len(rows) > _MAX_LABELLED_MODELS:
        labelled_rows = [rows[0], min(supported_rows, key=_get_estimate), max(supported_rows, key=_get_estimate)]
    labels = _drop_crowded_labels([_build_label(details, row, min_weight) for row in labelled_rows], x_axis, y_axis)
    items += labels
    if is_selected and all(label.text != details.format_name(selected_row.key) for label in labels):
        items.append(replace(_build_label(details, selected_row, min_weight), is_highlight=True))

    title = f"Models: {result.settings.description}"
    caption = _build_caption(details, supported_rows)
    hint = "Click a model to choose it."
    tables = build_model_tables(context)
    return Figure(
        title, x_axis, y_axis, items, caption, hint=hint, can_zoom_y=True, tables=tables, procedure=_PROCEDURE
    )


def build_model_tables(context: ViewContext) -> list[Table]:
    """Return the methods with the weighted models first, from which the user selects the model to draw."""
    return [build_method_table(context.result, context.pins, lambda row: row.weight is not None)]


def _get_estimate(row: Row) -> float:
    assert row.estimate is not None
    return row.estimate


def _get_weight(row: Row) -> float:
    assert row.weight is not None
    return row.weight


def _choose_size_range(
    result: Result, required_rows: Sequence[Row], optional_rows: Sequence[Row]
) -> tuple[float, float]:
    """Return a range that includes the headline's interval, `required_rows`, and `optional_rows` except outliers."""
    headline = result.headline
    sizes = [headline.lower, replace_infinite(headline.upper, headline.estimate, 3), *map(_get_estimate, required_rows)]
    outlier_limit = max(sizes) + _OUTLIER_DISTANCE * (max(sizes) - min(sizes))
    sizes += [size for size in map(_get_estimate, optional_rows) if size < outlier_limit]
    return min(sizes), max(sizes)


def _build_headline_items(context: ViewContext) -> list[Item]:
    headline = context.result.headline
    band_label = build_headline_span(context.result).label
    rule_label = f"Estimate {context.result.estimate_text} ({headline.method})"
    return [
        Band([headline.lower, headline.upper], -math.inf, math.inf, label=band_label, color=ColorRole.SKY),
        Rule(headline.estimate, label=rule_label, color=ColorRole.MUTED, dash=Dash.DOTTED, width=1.2, is_pinnable=True),
    ]


def _build_points(rows: Sequence[Row], min_weight: float) -> Points:
    def format_tooltip(index: int) -> str:
        row = rows[index]
        return f"{format_number(_get_estimate(row))}, weight {format_percent(_get_weight(row))}. {row.label}"

    estimates, weights = np.array([(row.estimate, row.weight) for row in rows], dtype=float).T
    return Points(estimates, np.maximum(weights, min_weight), tooltip=format_tooltip, keys=[row.key for row in rows])


def _build_highlight(model_row: Row, table_row: Row, min_weight: float) -> list[Item]:
    """Return a ring around the point of `model_row`, and a bar for the interval of `table_row`."""
    point = _build_points([model_row], min_weight)
    ring = replace(point, color=ColorRole.ORANGE, symbol="ring", size=16, is_highlight=True)
    y = max(_get_weight(model_row), min_weight)
    lower, upper = np.array([table_row.lower, table_row.upper], dtype=float)
    return [ring, Segments([lower], y, upper, y, color=ColorRole.ORANGE, is_highlight=True)]


def _build_label(details: ModelDetails, row: Row, min_weight: float) -> Text:
    return Text(
        _get_estimate(row), max(_get_weight(row), min_weight), details.format_name(row.key), color=ColorRole.TEXT
    )


def _drop_crowded_labels(labels: Sequence[Text], x_axis: Axis, y_axis: Axis) -> list[Text]:
    """Drop each label that is so close to an earlier one that it would be unclear which point it names."""

    def are_too_close(first: Text, second: Text) -> bool:
        x_distance = abs(_to_fraction(first.x, x_axis) - _to_fraction(second.x, x_axis))
        y_distance = abs(_to_fraction(first.y, y_axis) - _to_fraction(second.y, y_axis))
        min_x_distance = _CHARACTER_WIDTH * (len(first.text) + len(second.text) + 2) / 2
        return x_distance < min_x_distance and y_distance < _LINE_HEIGHT

    kept_labels: list[Text] = []
    for label in labels:
        if not any(are_too_close(label, other) for other in kept_labels):
            kept_labels.append(label)
    return kept_labels


def _to_fraction(value: float, axis: Axis) -> float:
    """Map the range of `axis` to 0 to 1."""
    if axis.is_log:
        return (math.log(value) - math.log(axis.low)) / (math.log(axis.high) - math.log(axis.low))
    return (value - axis.low) / (axis.high - axis.low)


def _build_caption(details: ModelDetails, supported_rows: Sequence[Row]) -> str:
    if len(supported_rows) == 1:
        best_name = details.format_name(supported_rows[0].key)
        return f"Higher models fit better. No other is within {MAX_SUPPORTED_DELTA_AIC} of the AIC of {best_name}."
    estimates = [round(_get_estimate(row)) for row in supported_rows]
    minimum, maximum = format_number(min(estimates)), format_number(max(estimates))
    summary = f"all give about {minimum}" if minimum == maximum else f"give from {minimum} to {maximum}"
    return f"Higher models fit better. The {len(supported_rows):,} that fit about as well as the best {summary}."
