"""Lay out rows as a table, for the window, the terminal, a spreadsheet and the report."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from operator import attrgetter, countOf

from engine.formatting import format_confidence, format_interval, format_number, format_percent, format_upper_limit
from engine.notes import render
from engine.reporting import group_rows, messages
from engine.reporting.headline_text import describe_headline_row
from engine.results.estimates import Row
from engine.results.periods import Periods
from engine.results.result import Group, Groups, Result

Cells = list[list[str | float]]

HEADLINE_KEY = "headline"
"""The key of the row that shows a headline which equals no single method's estimate and interval."""


@dataclass(frozen=True)
class Column:
    field: str
    """The attribute of `Row` that the column shows."""
    heading: str
    formatter: Callable[[float], str]
    quantity_key: str = ""
    """If set, the column shows this entry of a row's `quantities` instead of the row's N."""
    is_interval: bool = False
    """Whether the column shows both limits in one cell."""

    def _find_source_row(self, row: Row) -> Row | None:
        if not self.quantity_key:
            return row
        return next((quantity for quantity in row.quantities if quantity.key == self.quantity_key), None)

    def get_value(self, row: Row) -> float | None:
        source = self._find_source_row(row)
        value: float | None = None if source is None else getattr(source, self.field)
        return value

    def format_cell(self, row: Row) -> str:
        """Return the cell as it is displayed. A quantity's interval follows it in the same cell."""
        value = self.get_value(row)
        if value is None or (math.isnan(value) and self.field != "estimate"):
            text = ""
        elif self.is_interval and row.upper is not None:
            text = format_interval(value, row.upper)
        else:
            text = self.formatter(value)
        quantity = self._find_source_row(row) if self.quantity_key else None
        if quantity is not None and quantity.lower is not None and quantity.upper is not None:
            return f"{text} ({format_interval(quantity.lower, quantity.upper)})"
        return text

    def get_spreadsheet_value(self, row: Row) -> str | float:
        """Return the unrounded number, or text if it is not finite."""
        value = self.get_value(row)
        if value is None or math.isnan(value):
            return ""
        return value if math.isfinite(value) else self.formatter(value)

    def split_for_spreadsheet(self) -> list["Column"]:
        """Return this column and, for a quantity, further columns for its standard error and limits."""
        if not self.quantity_key:
            return [self]
        uncertainty_columns = [
            replace(column, heading=f"{self.heading}, {column.heading}", quantity_key=self.quantity_key)
            for column in _COLUMNS
            if column.field in ("se", "lower", "upper")
        ]
        return [self, *uncertainty_columns]


def _format_estimate(value: float) -> str:
    return format_number(value) if math.isfinite(value) else "none"


_COLUMNS = (
    Column("seen", "Seen", format_number),
    Column("estimate", "Estimate", _format_estimate),
    Column("se", "SE", format_number),
    Column("lower", "Lower", format_number),
    Column("upper", "Upper", format_upper_limit),
    Column("coverage", "Coverage", format_percent),
    Column("deviance", "Deviance", "{:,.1f}".format),
    Column("df", "df", format_number),
    Column("aic", "AIC", "{:,.1f}".format),
    Column("delta_aic", "ΔAIC", "{:,.1f}".format),
    Column("bic", "BIC", "{:,.1f}".format),
    Column("weight", "Weight", format_percent),
    Column("share", "Share seen", format_percent),
)


def select_columns(rows: Sequence[Row], unit: str = "") -> list[Column]:
    """Return the columns in which any of `rows` has a value, and then one for each of their quantities.

    `unit` is that of the estimates, such as "per hectare".
    """
    columns = [column for column in _COLUMNS if countOf(map(attrgetter(column.field), rows), None) < len(rows)]
    if unit:
        heading = f"Estimate ({unit})"
        columns = [replace(column, heading=heading) if column.field == "estimate" else column for column in columns]
    quantity_labels = {quantity.key: quantity.label for row in rows for quantity in row.quantities}
    return columns + [Column("estimate", label, _format_estimate, key) for key, label in quantity_labels.items()]


def select_display_columns(rows: Sequence[Row], confidence: float, unit: str = "") -> list[Column]:
    """Return the columns for the window and the report, where an interval is one cell."""
    interval = Column("lower", f"{format_confidence(confidence)} interval", format_number, is_interval=True)
    columns = [column for column in select_columns(rows, unit) if column.field != "upper"]
    return [interval if column.field == "lower" else column for column in columns]


def build_paired_rows(result: Result) -> list[Row]:
    """Return the methods' rows with each interval merged with its estimate, and the headline first."""
    rows, headline = result.rows, result.headline
    merged_keys = {row.estimate_key for row in rows.values()}
    paired_rows = [
        _merge_rows(rows[row.estimate_key], row) if row.estimate_key in rows else row
        for row in rows.values()
        if row.key not in merged_keys
    ]
    for index, row in enumerate(paired_rows):
        if (row.estimate, row.lower, row.upper) == (headline.estimate, headline.lower, headline.upper):
            return [row, *paired_rows[:index], *paired_rows[index + 1 :]]
    if not result.has_headline:
        return paired_rows
    return [headline.to_row(HEADLINE_KEY, describe_headline_row(result), result.method.procedure), *paired_rows]


def _merge_rows(estimate: Row, interval: Row) -> Row:
    # Wald is a surname, and keeps its capital.
    interval_label = interval.label if interval.key == "wald" else interval.label[0].lower() + interval.label[1:]
    return replace(
        interval,
        label=f"{estimate.label}, {interval_label}",
        explanation=f"{estimate.explanation} {interval.explanation}",
        estimate=estimate.estimate,
        se=estimate.se,
    )


def find_series_row(result: Result) -> Row | None:
    """Return the first row that has estimates by occasion, other than those that the periods already give."""
    period_keys = set() if result.periods is None else set(result.periods.series)
    return next((row for row in result.rows.values() if {series.key for series in row.series} - period_keys), None)


def build_occasion_rows(row: Row) -> list[Row]:
    """Transpose the series of `row` into one row for each occasion.

    A quantity of the period between two occasions is listed with the earlier one.
    """
    entries_by_occasion = zip_longest(*(series.entries for series in row.series))
    occasion_rows = []
    for occasion, entries in zip(row.series[0].occasions, entries_by_occasion, strict=False):
        # A missing entry becomes an empty quantity, so that the columns keep their order.
        quantities = tuple(
            Row(series.key, series.label) if entry is None else replace(entry, key=series.key, label=series.label)
            for series, entry in zip(row.series, entries, strict=True)
        )
        occasion_rows.append(Row(occasion, occasion, quantities=quantities))
    return occasion_rows


def build_period_rows(periods: Periods) -> list[Row]:
    return [Group(period.name, period.summary).to_row() for period in periods.members]


def describe_coverage(result: Result) -> str:
    return render(messages.COVERAGE, assumed_size=result.assumed_size or 0)


def build_spreadsheet_cells(rows: Sequence[Row], first_heading: str, unit: str = "") -> Cells:
    """Return the headings and then `rows`, with each number unrounded in a separate cell."""
    columns = [part for column in select_columns(rows, unit) for part in column.split_for_spreadsheet()]
    columns = [column for column in columns if any(column.get_value(row) is not None for row in rows)]
    body: Cells = [[row.label, *(column.get_spreadsheet_value(row) for column in columns)] for row in rows]
    return [[first_heading, *(column.heading for column in columns)], *body]


def build_result_cells(result: Result) -> Cells:
    """Return `result` for a spreadsheet: a row for each method or for each group, and then any further tables."""
    if result.groups is not None:
        cells = build_group_cells(result, result.groups)
    else:
        cells = build_spreadsheet_cells(result.table_rows, "Method", result.settings.measure.unit)
    return cells + build_further_cells(result)


def build_further_cells(result: Result) -> Cells:
    """Return the estimates by occasion, the periods, the trend and the subtotals. An empty row precedes each table."""
    unit = result.settings.measure.unit
    tables = []
    if result.groups is None:
        series_rows = [row for row in result.rows.values() if row.series]
        tables += [build_spreadsheet_cells(build_occasion_rows(row), row.label) for row in series_rows]
    if result.periods is not None:
        period_rows = [group_rows.build_summary_row(period.name, period.summary) for period in result.periods.members]
        tables.append(build_spreadsheet_cells(period_rows, "Period", unit))
    # Without groups, the trend is among the quantities that follow the methods.
    if result.groups is not None:
        tables.append(build_spreadsheet_cells(group_rows.list_trend_rows(result), "Trend"))
    for heading in group_rows.list_subtotal_headings(result):
        periods, rows = zip(*group_rows.list_subtotal_rows(result, heading), strict=True)
        cells = build_spreadsheet_cells(rows, f"Subtotal by {heading}")
        tables.append(cells if result.periods is None else _insert_columns(cells, [("Period", *periods)]))
        trend_rows = group_rows.list_subtotal_trend_rows(result, heading)
        tables.append(build_spreadsheet_cells(trend_rows, f"Trend by {heading}"))
    return [row for table in tables if len(table) > 1 for row in ([], *table)]


def build_group_cells(result: Result, groups: Groups) -> Cells:
    """Return a row for each group, with its labels and warnings, and one for the total unless there are periods."""
    rows = [
        replace(row, label=group.name, quantities=(*row.quantities, *_list_rows_with_intervals(group)))
        for group, row in zip(groups.members, groups.rows, strict=True)
    ]
    labels = {
        heading: [group.labels.get(heading, "") for group in groups.members]
        for heading in dict.fromkeys(heading for group in groups.members for heading in group.labels)
    }
    label_columns = [[heading, *values] for heading, values in labels.items()]
    periods = [group.period or "" for group in groups.members]
    if any(periods) and periods not in labels.values():
        label_columns.append(["Period", *periods])
    if result.has_headline and result.periods is None:
        rows.append(group_rows.build_summary_row("Total", result))
        label_columns = [[*column, ""] for column in label_columns]
    cells = build_spreadsheet_cells(rows, groups.singular.capitalize(), result.settings.measure.unit)
    # A group's row has its warnings as its explanation.
    warnings = ["Warning", *(row.explanation for row in rows)]
    return [[*row, warning] for row, warning in zip(_insert_columns(cells, label_columns), warnings, strict=True)]


def _insert_columns(cells: Cells, columns: Sequence[Sequence[str]]) -> Cells:
    """Return `cells` with `columns`, which include their headings, after the first column."""
    return [[row[0], *inserted, *row[1:]] for row, *inserted in zip(cells, *columns, strict=True)]


def _list_rows_with_intervals(group: Group) -> list[Row]:
    return [row for row in group.summary.rows.values() if row.estimate is not None and row.lower is not None]
