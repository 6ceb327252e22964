"""The tables of a result's methods and of its groups, which accompany any view that has no table of its own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from engine.formatting import format_confidence, format_number, format_percent
from engine.reporting import tables
from engine.results.estimates import Row
from engine.results.result import Result
from gui.figures.tables import EstimateTable
from gui.figures.views.context import PinnedResult

PIN_SEPARATOR = "\0"
"""The key of a pinned row is the key of the row that it is compared with, this separator, and the pin's index."""


@dataclass(frozen=True, kw_only=True, eq=False)
class MethodTable(EstimateTable):
    assumed_size: int
    """The N at which coverage is computed."""

    def describe_row(self, row_index: int) -> str:
        row = self.rows[row_index]
        explanation = f"{row.label}. {row.explanation}"
        if row.coverage is not None:
            qualifier = ", well below the nominal level" if row.key in self.low_coverage_keys else ""
            size, coverage = format_number(self.assumed_size), format_percent(row.coverage)
            explanation += f" If N is {size}, its coverage is {coverage}{qualifier}."
        return explanation


@dataclass(frozen=True, kw_only=True, eq=False)
class GroupTable(EstimateTable):
    result: Result

    def iter_spreadsheet_rows(self, row_indices: Sequence[int] | None = None) -> Iterator[Sequence[object]]:
        """The entire table also has the groups' labels, their warnings and their total."""
        if self.result.groups is not None and (row_indices is None or len(row_indices) == self.row_count):
            yield from tables.build_group_cells(self.result, self.result.groups)
        else:
            yield from super().iter_spreadsheet_rows(row_indices)


def build_group_table(result: Result) -> GroupTable:
    groups = result.groups
    assert groups is not None
    return GroupTable(
        groups.singular.capitalize(),
        groups.rows,
        result.settings.confidence,
        unit=result.settings.measure.unit,
        name=groups.plural.capitalize(),
        caption=f"The estimate for each {groups.singular}.",
        hint="Select one to open its own views.",
        setting_key="group",
        result=result,
    )


def build_period_table(result: Result) -> EstimateTable:
    assert result.periods is not None
    caption = "The estimate for each period." if result.groups is None else "The total for each period."
    return EstimateTable(
        "Period",
        tables.build_period_rows(result.periods),
        result.settings.confidence,
        unit=result.settings.measure.unit,
        name="Periods",
        caption=caption,
        setting_key=None,
    )


def build_total_table(result: Result, pins: Sequence[PinnedResult]) -> MethodTable:
    """Return the total of a result in groups, with its other quantities, such as the density or the trend."""
    name = "Overall" if result.periods is None else "Trend"
    caption = "The total over all groups." if result.periods is None else "The last period's total, and the trend."
    return replace(build_method_table(result, pins), label_heading="Quantity", name=name, caption=caption)


def build_method_table(
    result: Result, pins: Sequence[PinnedResult] = (), is_leading: Callable[[Row], bool] = lambda _: False
) -> MethodTable:
    """Return the headlines of `result` and `pins`, then the rows for which `is_leading` holds, then the other rows.

    Within each part, rows with an interval come first, each followed by the same row of every pin.
    """
    result_rows = tables.build_paired_rows(result)
    rows = result_rows[:1]
    pinned_rows_by_key = []
    for index, pin in enumerate(pins):
        pinned_rows = tables.build_paired_rows(pin.result)
        if pinned_rows:
            rows.append(replace(pinned_rows[0], key=f"{PIN_SEPARATOR}{index}", label=_format_pin_label(pin, result)))
        pinned_rows_by_key.append({row.key: row for row in pinned_rows[1:]})
    other_rows = (*result_rows[1:], *result.quantities.values())
    for row in sorted(other_rows, key=lambda row: (not is_leading(row), row.lower is None)):
        rows.append(row)
        if row.lower is None:
            continue
        for index, pin in enumerate(pins):
            pinned_row = pinned_rows_by_key[index].get(row.key)
            if pinned_row is not None:
                key = f"{row.key}{PIN_SEPARATOR}{index}"
                rows.append(replace(pinned_row, key=key, label=_format_pin_label(pin, result)))
    return tabulate_methods(result, rows)


def tabulate_methods(result: Result, rows: Sequence[Row], caption: str = "The estimate by each method.") -> MethodTable:
    """Return a table of `rows`, which are methods of `result`, with any low coverage marked."""
    low_coverage_keys = {row.key for row in rows if result.has_low_coverage(row)}
    if any(row.coverage is not None for row in rows):
        caption += f" {tables.describe_coverage(result)}"
    if low_coverage_keys:
        caption += " ⚠ marks coverage well below the nominal level."
    return MethodTable(
        "Method",
        rows,
        result.settings.confidence,
        result.quantities,
        low_coverage_keys,
        result.settings.measure.unit,
        name="Methods",
        caption=caption,
        hint="Select a row to have it explained.",
        assumed_size=result.assumed_size or 0,
    )


def _format_pin_label(pin: PinnedResult, result: Result) -> str:
    label = f"    ↳ Pinned: {pin.label}"
    confidence = pin.result.settings.confidence
    if confidence != result.settings.confidence:
        label += f" ({format_confidence(confidence)})"
    return label
