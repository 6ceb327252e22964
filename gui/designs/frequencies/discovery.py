"""The accumulation curve: the number of distinct individuals against the sightings, with a forecast."""

import math

import numpy as np

from engine.designs.frequencies.discovery import AccumulationCurve
from engine.formatting import format_confidence, format_interval, format_number, format_percent
from engine.numerics.arrays import FloatArray
from engine.results.estimates import Row
from gui.figures.description import Axis, Band, ColorRole, Dash, Figure, Item, Line, Points, Rule
from gui.figures.tables import EstimateTable
from gui.figures.views.common import build_selection_ring
from gui.figures.views.context import ViewContext

# Beyond this multiple of the actual effort, the forecast depends more on the model than on the data.
_MAX_RELIABLE_EXTRA_EFFORT = 2
_POINT_COUNT = 80
_TABLE_EFFORTS = (0.25, 0.5, 1, 2)


def draw(context: ViewContext) -> Figure:
    result = context.result
    curve = result.get_capability(AccumulationCurve)
    selected_effort = context.add_slider("more", "More sampling", (10, 500), 100) / 100
    seen = curve.table.seen
    sightings = float(curve.table.sighting_count)

    # Denser at the start, where the curvature is greatest.
    past_efforts = np.linspace(0, 1, _POINT_COUNT) ** 2
    # The forecast's grid, followed by the selected point.
    max_effort = max(1.1 * selected_effort, _MAX_RELIABLE_EXTRA_EFFORT)
    extra_efforts = np.append(np.linspace(0, max_effort, _POINT_COUNT), selected_effort)
    expected, lower, upper = curve.predict_new(extra_efforts)
    forecast_x = sightings * (1 + extra_efforts)
    band_label = f"{format_confidence(context.confidence)} interval"
    items: list[Item] = [
        Band(forecast_x[:-1], seen + lower[:-1], seen + upper[:-1], label=band_label, color=ColorRole.ORANGE),
        Line(sightings * past_efforts, curve.interpolate_seen(past_efforts), label="Observed", is_pinnable=True),
        Line(
            forecast_x[:-1],
            seen + expected[:-1],
            label="Forecast",
            color=ColorRole.ORANGE,
            dash=Dash.DASHED,
            is_pinnable=True,
        ),
        Points([sightings], [seen], size=10, tooltip=lambda _: f"Your sample: {seen:,} in {sightings:,.0f} sightings"),
        Points(forecast_x[-1:], seen + expected[-1:], "diamond", 10, color=ColorRole.ORANGE),
    ]
    max_y = seen + upper.max()
    estimate = result.headline.estimate
    if estimate < 1.5 * max_y:
        max_y = max(max_y, estimate)
        label = f"Estimate {result.estimate_text}"
        items.append(Rule(estimate, is_vertical=False, label=label, color=ColorRole.MUTED, dash=Dash.DOTTED, width=1.2))

    interval = format_interval(np.floor(lower[-1]), np.ceil(round(upper[-1], 6)))
    caption = (
        f"Another {format_number(round(selected_effort * sightings))} sightings would find about {expected[-1]:,.0f} "
        f"new ones ({interval}). The next has a {format_percent(curve.table[1] / sightings)} probability of being new."
    )
    if selected_effort > _MAX_RELIABLE_EXTRA_EFFORT:
        caption += " So long an extrapolation is only a rough guide."
    x_axis = Axis("Sightings", 0, 1.02 * forecast_x.max(), "integer")
    y_axis = Axis("Cumulative number of individuals", 0, 1.08 * max_y, "integer")
    title = f"More sampling: {result.settings.description}"
    table_efforts = np.union1d(_TABLE_EFFORTS, [selected_effort])
    table = _build_table(context, curve, table_efforts)
    table_y = [seen + (row.estimate or 0) for row in table.rows]
    items += build_selection_ring(context, table.row_keys, sightings * (1 + table_efforts), table_y)
    return Figure(title, x_axis, y_axis, items, caption, can_zoom_y=True, tables=[table])


def _build_table(context: ViewContext, curve: AccumulationCurve, efforts: FloatArray) -> EstimateTable:
    forecasts = np.column_stack([efforts, *curve.predict_new(efforts)]).round(6).tolist()
    rows = []
    for effort, expected, lower, upper in forecasts:
        label = f"{format_number(round(effort * curve.table.sighting_count))} ({effort:.0%})"
        rows.append(Row(label, label, estimate=expected, lower=math.floor(lower), upper=math.ceil(upper)))
    caption = "The number of new individuals that further sightings would find."
    return EstimateTable(
        "Further sightings", rows, context.confidence, caption=caption, setting_key=context.point_setting_key
    )
