"""The catches against the straight line that the model predicts."""

import math

import numpy as np

from engine.formatting import format_number, format_p_value, format_percent
from engine.results.goodness_of_fit import CatchLine
from gui.figures.description import Axis, ColorRole, Dash, Figure, Item, Line, Points
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.common import build_selection_ring
from gui.figures.views.context import ViewContext

_MAX_EXTRAPOLATION = 5
"""The line extends to at most this multiple of the largest observed x."""


def draw(context: ViewContext) -> Figure:
    result = context.result
    line = _choose_line(context)
    labels = line.labels
    is_model_line = line.regression_estimate is None
    if line.regression_estimate is None:
        # The model's line belongs to the maximum-likelihood estimate, even if the headline is another estimate.
        size = float(result.rows["mle"].estimate or 0)
        line_label = f"Expected if N is {format_number(size)}"
        caption = f"{labels.expected_pattern} {_describe_fit(line)}"
    else:
        size = line.regression_estimate
        line_label = f"{labels.name}: N is {format_number(size)}"
        caption = f"{labels.expected_pattern} A bend means that catchability changed."
    if not math.isfinite(size):
        line_label = "No trend"

    x_end = float(line.x.max())
    if line.slope < 0 and labels.has_zero_baseline:
        x_intercept = -line.intercept / line.slope
        x_end = min(max(x_intercept, x_end), _MAX_EXTRAPOLATION * x_end)
    line_x = np.array([0, x_end or 1])
    line_y = np.nan_to_num(line.intercept + line.slope * line_x)
    format_y = format_percent if labels.y_kind == "percent" else format_number

    def format_tooltip(index: int) -> str:
        return f"{labels.occasion} {line.occasions[index]}: {format_y(line.y[index])}"

    points_label = f"Each {labels.occasion.lower()}"
    items: list[Item] = [
        Points(line.x, line.y, label=points_label, tooltip=format_tooltip, size=9, is_pinnable=True),
        Line(line_x, line_y, label=line_label, color=ColorRole.ORANGE, dash=Dash.DASHED, is_pinnable=True),
    ]
    y_values = np.append(line.y, line_y)
    bottom = 0 if labels.has_zero_baseline else float(y_values.min())
    top = float(y_values.max())
    y_extent = top - bottom or 1
    x_axis = Axis(labels.x, -0.03 * line_x[1], 1.05 * line_x[1], "integer" if is_model_line else "number")
    y_axis = Axis(labels.y, bottom - 0.04 * y_extent, top + 0.1 * y_extent, labels.y_kind)
    keys = list(map(str, line.occasions))
    items += build_selection_ring(context, keys, line.x, line.y)
    columns = [
        TableColumn(labels.occasion, keys),
        TableColumn(labels.x, line.x),
        TableColumn(labels.y, line.y, format_y),
        TableColumn("Expected", line.intercept + line.slope * line.x, format_y),
    ]
    table_caption = f"Each {labels.occasion.lower()}, with its value on the line."
    table = CellTable(columns, keys, caption=table_caption, setting_key=context.point_setting_key)
    title = f"Checks: {result.settings.description}"
    return Figure(title, x_axis, y_axis, items, caption, can_zoom_y=True, tables=[table])


def _choose_line(context: ViewContext) -> CatchLine:
    main_line = context.result.get_capability(CatchLine)
    if not main_line.alternative_lines:
        return main_line
    lines_by_key = {line.labels.name.split()[-1].lower(): line for line in (main_line, *main_line.alternative_lines)}
    options = {key: line.labels.name for key, line in lines_by_key.items()}
    return lines_by_key[context.add_choice("show", "Show", options, as_buttons=True)]


def _describe_fit(line: CatchLine) -> str:
    if math.isnan(line.p_value):
        return "There is too little here to test that."
    p_value = format_p_value(line.p_value)
    if line.is_overdispersed:
        return f"The scatter is more than chance allows: an assumption has failed ({p_value})."
    return f"The scatter is within what chance allows ({p_value})."
