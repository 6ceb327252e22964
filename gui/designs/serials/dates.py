"""Production over time: the cumulative count by date, and the count in each day, month or year."""

import math
from dataclasses import replace

import numpy as np

from engine.designs.serials.dates import DAYS_PER_UNIT, estimate_issue_rate
from engine.designs.serials.messages import PRODUCTION_PROCEDURE
from engine.designs.serials.production import Production, ProductionCurve
from engine.designs.serials.schema import DateArray
from engine.errors import quote_value
from engine.formatting import format_confidence, format_interval, format_list, format_number
from engine.numerics.arrays import FloatArray
from engine.results.estimates import Row
from gui.figures.description import Axis, Band, Bars, ColorRole, Figure, Item, Line, Points, Probe, Segments
from gui.figures.tables import EstimateTable, Table
from gui.figures.views.common import select_spaced_indices
from gui.figures.views.context import NothingToDrawError, ViewContext

_MODES = {"total": "Cumulative", "counts": "By period"}
_MAX_CURVE_POINTS = 500
_MAX_MARKERS = 5000
_MAX_LARGE_MARKERS = 150
_MAX_PERIODS = 800
_MAX_YEARS_BY_MONTH = 3
_BAR_WIDTH = 0.8
_EPOCH_YEAR = 1970
_MAX_CAPTION_NAMES = 5


def draw(context: ViewContext) -> Figure:
    production = context.result.get_capability(Production)
    if not production.usable_curves:
        raise NothingToDrawError("The serials do not rise with the dates. If they start afresh, tick “Split by year”.")
    mode = context.add_choice("show", "Show", _MODES, as_buttons=True)
    is_long = np.ptp(production.day_range) > _MAX_YEARS_BY_MONTH * DAYS_PER_UNIT["year"]
    default_unit = "year" if is_long or production.is_by_year else "month"
    unit = context.add_choice("unit", "Period", {unit: unit.capitalize() for unit in (default_unit, *DAYS_PER_UNIT)})
    if mode == "counts":
        figure = _draw_period_counts(context, production, unit)
    else:
        figure = _draw_cumulative_count(context, production, unit)
    return replace(figure, tables=_build_period_tables(context, production, unit), procedure=PRODUCTION_PROCEDURE)


def _draw_cumulative_count(context: ViewContext, production: Production, unit: str) -> Figure:
    start, end = production.day_range
    query_day = context.add_date_field("by", "How many by", (start + end) // 2)
    days = np.unique(np.linspace(start, end, _MAX_CURVE_POINTS).round())
    estimate, lower, upper = production.count_issued_by(days)
    items: list[Item] = [
        Band(days, lower, upper, label=f"{format_confidence(context.confidence)} band", color=ColorRole.SKY),
        Line(days, estimate, label="Estimate", width=2.5, is_pinnable=True),
    ]

    if (period_counts := _count_by_period(production, unit)) is not None:
        periods = period_counts[0]
        for period in periods[periods.astype(str) == context.selected_key]:
            own_and_next = (period.astype(int) + np.arange(2)).astype(periods.dtype)
            edges = own_and_next.astype("datetime64[D]").astype(float)
            heights = np.full(2, upper.max())
            items.append(Band(edges, np.zeros(2), heights, color=ColorRole.GOLD, is_highlight=True))

    def format_count_by(day: float) -> str:
        return _format_estimate(production.count_issued_by(day)[:, 0])

    if start <= query_day <= end:
        sentences = [f"By {_format_day(query_day)}, about {format_count_by(query_day)} had been issued."]
    else:
        day_range = f"{_format_day(start)} to {_format_day(end)}"
        sentences = [f"The dates run from {day_range}, and say nothing of {_format_day(query_day)}."]
    sentences += _describe_issue_day(context, production)
    if len(production.curves) == 1:
        (curve,) = production.curves
        items.append(_build_serial_points(curve))
        if rate := estimate_issue_rate(curve.run.ordinals, curve.run.dates, context.confidence):
            sentences.append(rate.to_note(unit).text)
    caption = " ".join(sentences + _describe_omitted_runs(production))

    probe = Probe(
        query_day, lambda day: f"{_format_day(day)}: {format_count_by(round(day))}", context.get_setting_key("by")
    )
    padding = max(end - start, 10) * 0.03
    x_axis = Axis("Date", start - padding, end + padding, "date")
    y_axis = Axis("Cumulative number issued", 0, upper.max() * 1.08, "integer")
    title = f"Production: {context.result.settings.description}"
    hint = "Drag the vertical line to read off a date."
    return Figure(title, x_axis, y_axis, items, caption, probe, hint, can_zoom_y=True)


def _build_serial_points(curve: ProductionCurve) -> Points:
    days, ordinals = curve.dated_points
    shown_indices = select_spaced_indices(days.size, _MAX_MARKERS)
    days, ordinals = days[shown_indices], ordinals[shown_indices]

    def format_tooltip(index: int) -> str:
        return f"Serial {curve.run.to_serial(ordinals[index]):,} on {_format_day(days[index])}"

    marker_size = 6 if days.size < _MAX_LARGE_MARKERS else 3
    counts = ordinals - curve.baseline[0]
    return Points(days, counts, size=marker_size, label="Serials seen", color=ColorRole.TEXT, tooltip=format_tooltip)


def _describe_issue_day(context: ViewContext, production: Production) -> list[str]:
    """Add a field for a serial and return a sentence on its date, unless the serial could be in several runs."""
    default_serial = int(np.median(production.usable_curves[0].run.printed))
    if production.find_curve(default_serial) is None:
        return []
    serial = context.add_count_field("serial", "When was serial", default_serial)
    curve = production.find_curve(serial)
    if curve is None:
        return []
    day, earliest, latest = curve.estimate_issue_day(float(curve.run.to_ordinals(serial))).tolist()
    if math.isinf(earliest) and math.isinf(latest):
        return [f"These dates cannot place serial {serial:,}."]
    if math.isinf(earliest):
        date_text = f"by {_format_day(latest)}"
    elif math.isinf(latest):
        date_text = f"on or after {_format_day(earliest)}"
    else:
        date_text = f"about {_format_day(day)} ({_format_day(earliest)} to {_format_day(latest)})"
    return [f"Serial {serial:,} was made {date_text}."]


def _count_by_period(production: Production, unit: str) -> tuple[DateArray, FloatArray] | None:
    """Return the periods that the dates span and their counts, of shape (3, periods), or None if there are too many."""
    period_dtype = f"datetime64[{unit[0].upper()}]"
    first, last = np.array(production.day_range).astype("datetime64[D]").astype(period_dtype).astype(int)
    if last - first >= _MAX_PERIODS:
        return None
    edges = np.arange(first, last + 2).astype(period_dtype)
    return edges[:-1], production.count_issued_between(edges.astype("datetime64[D]").astype(float) - 1)


def _build_period_tables(context: ViewContext, production: Production, unit: str) -> list[Table]:
    period_counts = _count_by_period(production, unit)
    if period_counts is None:
        return []
    periods, counts = period_counts
    rows = [
        Row(str(period), str(period), estimate=estimate, lower=math.floor(lower), upper=math.ceil(upper))
        for period, (estimate, lower, upper) in zip(periods, counts.T.tolist(), strict=True)
    ]
    start, end = map(_format_day, production.day_range)
    caption = f"Numbers issued in each {unit}. The dates reach only from {start} to {end}."
    return [EstimateTable(unit.capitalize(), rows, context.confidence, caption=caption, hint="Select one to mark it.")]


def _draw_period_counts(context: ViewContext, production: Production, unit: str) -> Figure:
    period_counts = _count_by_period(production, unit)
    if period_counts is None:
        raise NothingToDrawError(f"The dates span over {_MAX_PERIODS} {unit}s. Choose a longer period.")
    periods, counts = period_counts
    x_axis, centers, bar_width = _build_period_axis(periods, unit)
    estimate, lower, upper = counts

    def format_period(index: int) -> str:
        return f"{periods[index]}: {_format_estimate(counts[:, index])}"

    items: list[Item]
    if context.is_pin:
        items = [Points(centers, estimate, "diamond", is_pinnable=True)]
    else:
        label = f"{format_confidence(context.confidence)} interval"
        items = [
            Bars(centers, estimate, bar_width, label=f"Issued in the {unit}", tooltip=format_period),
            Segments(
                centers, lower, centers, upper, label=label, color=ColorRole.TEXT, width=1.2, tooltip=format_period
            ),
        ]
        is_selected = periods.astype(str) == context.selected_key
        if is_selected.any():
            items.append(
                Bars(centers[is_selected], estimate[is_selected], bar_width, color=ColorRole.GOLD, is_highlight=True)
            )
    caption = " ".join([f"The first and last {unit}s may be incomplete.", *_describe_omitted_runs(production)])
    y_axis = Axis("Number issued", 0, upper.max() * 1.08 + 1, "integer")
    return Figure(f"Production by {unit}: {context.result.settings.description}", x_axis, y_axis, items, caption)


def _build_period_axis(periods: DateArray, unit: str) -> tuple[Axis, FloatArray, float]:
    """Return the x axis, and the bars' centres and width, so that each label is under its bar."""
    if unit == "year":
        # A date axis would also label the months. Each category's index is its year, so that pins align.
        years = periods.astype(float) + _EPOCH_YEAR
        labels = [str(year) for year in range(int(years[-1]) + 1)]
        return Axis("Year", years[0] - 0.6, years[-1] + 0.6, categories=labels), years, _BAR_WIDTH
    starts = periods.astype("datetime64[D]").astype(float)
    margin = 0.6 * DAYS_PER_UNIT[unit]
    x_axis = Axis(unit.capitalize(), starts[0] - margin, starts[-1] + margin, "date")
    return x_axis, starts, _BAR_WIDTH * DAYS_PER_UNIT[unit]


def _describe_omitted_runs(production: Production) -> list[str]:
    names = [quote_value(curve.run.name) for curve in production.curves if not curve.is_usable]
    if not names:
        return []
    return [f"Left out for having no dates that rise with the serials: {format_list(names, _MAX_CAPTION_NAMES)}."]


def _format_day(day: float) -> str:
    return str(np.datetime64(round(day), "D"))


def _format_estimate(estimate_and_limits: FloatArray) -> str:
    estimate, lower, upper = np.round(estimate_and_limits).tolist()
    return f"{format_number(estimate)} ({format_interval(lower, upper)})"
