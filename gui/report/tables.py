"""The tables of a report's results."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from engine.reporting import group_rows, tables
from engine.results.result import Result
from gui.figures.tables import EstimateTable, Table
from gui.figures.views.over_time import build_occasion_table
from gui.figures.views.result_tables import GroupTable, MethodTable
from gui.report.blocks import TableBlock
from gui.workers.analysis_output import AnalysisOutput
from gui.workers.output_tables import list_default_tables

_MAX_GROUPS = 1000
_MAX_METHODS = 40
_MAX_OTHER_ROWS = 200


def build_table_block(table: Table) -> TableBlock:
    """Return the first rows of `table`. A table of methods also keeps the other quantities that follow them."""
    row_indices: Sequence[int]
    if isinstance(table, MethodTable):
        row_indices = [
            index for index, key in enumerate(table.row_keys) if index < _MAX_METHODS or key in table.keys_without_bar
        ]
    else:
        row_indices = range(min(table.row_count, _MAX_GROUPS if isinstance(table, GroupTable) else _MAX_OTHER_ROWS))
    caption = table.caption or f"{table.name or table.headings[0]}."
    cells = [list(table.headings), *map(table.format_row, row_indices)]
    number_columns = {index for index in range(len(table.headings)) if not table.is_text_column(index)}
    return TableBlock(caption + describe_truncation(len(row_indices), table.row_count), cells, number_columns)


def describe_truncation(shown_count: int, total_count: int) -> str:
    return f" {shown_count:,} of {total_count:,} rows are shown." if shown_count < total_count else ""


def iter_result_blocks(output: AnalysisOutput, leading_tables: Sequence[Table]) -> Iterator[TableBlock]:
    """Yield the tables of the result itself, except those whose rows are all in one of `leading_tables`."""
    result = output.result
    assert result is not None
    for table in (*list_default_tables(output), *_iter_occasion_tables(result), *_iter_subtotal_tables(result)):
        if table.row_count and not any(_contains_rows(leading, table) for leading in leading_tables):
            yield build_table_block(table)
    if (groups := result.groups) is not None:
        warning_cells = [[group.name, group.warning] for group in groups.members[:_MAX_GROUPS] if group.warning]
        if warning_cells:
            caption = f"The warnings on the {groups.plural} marked ⚠."
            yield TableBlock(caption, [[groups.singular.capitalize(), "Warning"], *warning_cells])


def _contains_rows(table: Table, other: Table) -> bool:
    return set(other.headings[1:]) <= set(table.headings) and set(other.row_keys) <= set(table.row_keys)


def _iter_occasion_tables(result: Result) -> Iterator[Table]:
    if (row := tables.find_series_row(result)) is not None:
        yield build_occasion_table(result, row)


def _iter_subtotal_tables(result: Result) -> Iterator[Table]:
    confidence = result.settings.confidence
    for heading in group_rows.list_subtotal_headings(result):
        rows = [
            replace(row, label=f"{row.label}, {period}") if period else row
            for period, row in group_rows.list_subtotal_rows(result, heading)
        ]
        # Subtotals of one group each would repeat the table of groups.
        if result.groups is not None and len(rows) < len(result.groups.members):
            yield EstimateTable(heading, rows, confidence, caption=f"The subtotals by “{heading}”.")
        trend_rows = group_rows.list_subtotal_trend_rows(result, heading)
        yield EstimateTable(heading, trend_rows, confidence, caption=f"The trend by “{heading}”.")
