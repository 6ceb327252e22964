"""Size or density over the periods of a study, with the fitted trend, for the whole study or by a grouping column."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.formatting import format_confidence, format_interval, format_number, format_percent
from engine.groups.trend import build_change_row, build_trend_rows
from engine.inference.trend import TimeSeries
from engine.limits import MAX_PERIODS
from engine.numerics.arrays import FloatArray
from engine.results.estimates import Row
from engine.results.periods import DAYS_PER_YEAR, Periods, Timeline
from engine.results.result import Result
from gui.figures.description import Axis, Band, ColorRole, Dash, Figure, Item, Line, Points, get_line_style
from gui.figures.tables import Table
from gui.figures.views.common import build_selection_ring
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.figures.views.result_tables import build_period_table
from gui.figures.views.trend_tables import build_site_table, build_trend_table

_ALL = ""
_MAX_LINES = 8
_TREND_POINT_COUNT = 40
# An upper limit above this multiple of the largest estimate is left outside the y range.
_MAX_UPPER_LIMIT_RATIO = 3


def draw(context: ViewContext) -> Figure:
    result = context.result
    periods = result.periods
    assert periods is not None
    labels = _list_quantities(result, periods)
    quantity = context.add_choice("show", "Show", labels, as_buttons=True) if len(labels) > 1 else next(iter(labels))
    results_by_label = _choose_results(context)
    is_log = context.add_toggle("log", "Log axis")

    items: list[Item] = []
    plotted = []
    for index, (label, line_result) in enumerate(list(results_by_label.items())[:_MAX_LINES]):
        if line_result.periods is None or quantity not in line_result.periods.series:
            continue
        values = _collect_values(line_result.periods, quantity)
        x = _locate_periods(line_result.periods.timeline, periods.timeline)
        items += _build_line_items(x, values, line_result.periods, quantity, label, index, context.confidence)
        plotted.append(values)
        items += build_selection_ring(context, line_result.periods.timeline.names, x, values[0])
    if not plotted or not np.isfinite(np.hstack(plotted)[0]).any():
        raise NothingToDrawError("No period has an estimate with an upper limit.")

    sentences = []
    tables: list[Table] = [replace(build_period_table(result), setting_key=context.point_setting_key)]
    if result.groups is not None and len({group.site for group in result.groups.members}) > 1:
        quantity_key = None if quantity == next(iter(labels)) else quantity
        tables.append(build_site_table(result.groups, periods, quantity_key, labels[quantity]))
    series = periods.series[quantity]
    if series.trend is not None:
        rows = _build_summary_rows(context, series, periods.timeline)
        sentences.append(_describe_trend(rows, periods.timeline))
        subtotals = {} if _ALL in results_by_label else results_by_label
        tables.append(build_trend_table(rows, subtotals, context.confidence))
        if not subtotals:
            items += _build_trend_items(series, periods.timeline)
    if len(results_by_label) > _MAX_LINES:
        sentences.append(f"The first {_MAX_LINES} of {len(results_by_label):,} are drawn.")
    return Figure(
        f"{labels[quantity]} over time: {result.settings.description}",
        _build_time_axis(periods.timeline),
        _build_value_axis(labels[quantity], np.hstack(plotted), is_log),
        items,
        " ".join(sentences),
        can_zoom_y=True,
        tables=tables,
    )


def _list_quantities(result: Result, periods: Periods) -> dict[str, str]:
    """Return the axis label of each series. The first series is the headline's."""
    first, *others = periods.series
    unit = result.settings.density_unit.label
    density_label = f"Density per {unit}" if unit else "Density"
    return {first: result.settings.measure.axis_label, **dict.fromkeys(others, density_label)}


def _choose_results(context: ViewContext) -> Mapping[str, Result]:
    """Return the study's result under `_ALL`, or the subtotal for each value of the chosen column."""
    subtotals = context.result.subtotals
    if subtotals is not None:
        heading = context.add_choice("by", "By", {_ALL: "All together", **{name: name for name in subtotals.headings}})
        if heading != _ALL:
            return subtotals.get_results(heading, context.progress)
    return {_ALL: context.result}


def _collect_values(periods: Periods, quantity: str) -> FloatArray:
    """Return the estimates, lower limits and upper limits, with shape (3, periods) and NaN where there are none.

    A period's own interval is scaled to the series' value, which includes the sites that were not sampled.
    """
    headlines = [period.summary.headline for period in periods.members]
    sizes = np.array([(headline.estimate, headline.lower, headline.upper) for headline in headlines], dtype=float).T
    estimates = np.exp(periods.series[quantity].log_values)
    # A period in which nothing was seen has a value in the series but no interval.
    has_interval = np.isfinite(sizes[0]) & (sizes[0] > 0)
    return np.asarray(estimates * np.divide(sizes, sizes[0], out=np.ones_like(sizes), where=has_interval))


def _to_x(times: FloatArray, timeline: Timeline) -> FloatArray:
    if timeline.is_dated:
        return times * DAYS_PER_YEAR
    return times - timeline.times[0] if _has_named_ticks(timeline) else times


def _has_named_ticks(timeline: Timeline) -> bool:
    """Labels and small ranges of integers are named, so that a year has no thousands separator."""
    is_integral = all(time == math.floor(time) for time in timeline.times)
    return is_integral and timeline.times[-1] - timeline.times[0] <= MAX_PERIODS


def _locate_periods(timeline: Timeline, study_timeline: Timeline) -> FloatArray:
    """Return the x of each period of `timeline`, which may lack some of the study's."""
    time_by_name = dict(zip(study_timeline.names, study_timeline.times, strict=True))
    return _to_x(np.array([time_by_name[name] for name in timeline.names], dtype=float), study_timeline)


def _build_line_items(
    x: FloatArray, values: FloatArray, periods: Periods, quantity: str, label: str, index: int, confidence: float
) -> list[Item]:
    series = periods.series[quantity]
    indices = np.flatnonzero(np.isfinite(values[0]))
    x, (estimates, lower, upper) = x[indices], values[:, indices]
    color, dash = get_line_style(index)

    def format_tooltip(point: int) -> str:
        interval = format_interval(lower[point], upper[point])
        return f"{label} {periods.members[indices[point]].name}: {format_number(estimates[point])} ({interval})".strip()

    band_label = "" if label else f"{format_confidence(confidence)} interval"
    items: list[Item] = [
        Band(x, lower, upper, label=band_label, color=color if label else ColorRole.SKY, layer=label),
        Line(x, estimates, label=label or "Estimate", color=color, dash=dash, is_pinnable=True),
        Points(x, estimates, color=color, tooltip=format_tooltip, layer=label),
    ]
    if (is_imputed := series.is_imputed[indices]).any():
        ring_label = "" if index else "Some groups filled in"
        items.append(Points(x[is_imputed], estimates[is_imputed], "ring", 14, label=ring_label, color=ColorRole.ALERT))
    return items


def _build_trend_items(series: TimeSeries, timeline: Timeline) -> list[Item]:
    assert series.trend is not None
    times = np.linspace(timeline.times[0], timeline.times[-1], _TREND_POINT_COUNT)
    heights = np.exp([series.trend.predict(time) for time in times])
    return [Line(_to_x(times, timeline), heights, label="Trend", color=ColorRole.ORANGE, dash=Dash.DASHED)]


def _build_summary_rows(context: ViewContext, series: TimeSeries, timeline: Timeline) -> list[Row]:
    """Return the rate of change, the probability of a decline, and the change between the two chosen periods."""
    usable = [name for name, is_usable in zip(timeline.names, series.is_usable, strict=True) if is_usable]
    first = context.add_choice("from", "From", {name: name for name in usable})
    second = context.add_choice("to", "To", {name: name for name in reversed(usable)})
    indices = timeline.names.index(first), timeline.names.index(second)
    rate, decline, _ = build_trend_rows(series, timeline, context.confidence)
    if first == second:
        return [rate, decline]
    change = build_change_row(series, timeline, *indices, context.confidence)
    return [rate, decline, change, build_change_row(series, timeline, *indices, context.confidence, with_scatter=False)]


def _describe_trend(rows: list[Row], timeline: Timeline) -> str:
    rate, decline, *changes = rows
    text = f"The trend is {_format_change(rate)} per {timeline.unit}"
    text += f", and the probability of a decline is {format_percent(decline.estimate or 0)}."
    return f"{text} {changes[0].label}: {_format_change(changes[0])}." if changes else text


def _format_change(row: Row) -> str:
    """Return a ratio and its limits as signed percentages."""
    estimate, lower, upper = (
        f"{(ratio or 0) - 1:+,.0%}".replace("-", "−") for ratio in (row.estimate, row.lower, row.upper)
    )
    return f"{estimate} ({lower} to {upper})"


def _build_time_axis(timeline: Timeline) -> Axis:
    low, high = _to_x(np.array([timeline.times[0], timeline.times[-1]], dtype=float), timeline)
    margin = 0.05 * (high - low) or 1
    axis = Axis(timeline.unit.capitalize(), low - margin, high + margin)
    if timeline.is_dated:
        return replace(axis, label="Date", kind="date")
    if not _has_named_ticks(timeline):
        return axis
    integers = range(int(timeline.times[0]), int(timeline.times[-1]) + 1)
    if timeline.is_numeric:
        return replace(axis, categories=list(map(str, integers)))
    name_by_time = dict(zip(timeline.times, timeline.names, strict=True))
    return replace(axis, categories=[name_by_time.get(time, "") for time in integers])


def _build_value_axis(label: str, values: FloatArray, is_log: bool) -> Axis:
    estimates, lower, upper = values
    high = min(np.nanmax(upper), _MAX_UPPER_LIMIT_RATIO * np.nanmax(estimates))
    low = 0.8 * lower[lower > 0].min() if is_log else 0
    return Axis(label, float(low), 1.08 * float(high), is_log=is_log)
