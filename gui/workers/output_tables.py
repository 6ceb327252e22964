"""The tables that accompany the displayed view, for the window, spreadsheets and the report. No Qt."""

from collections.abc import Iterable, Iterator, Sequence

from engine.reporting.tables import build_further_cells
from gui.figures.description import Figure
from gui.figures.tables import Table
from gui.figures.views.result_tables import build_group_table, build_method_table, build_period_table, build_total_table
from gui.workers.analysis_output import AnalysisOutput

SpreadsheetRows = Iterable[Sequence[object]]


def list_view_tables(figure: Figure | None) -> Sequence[Table]:
    """Return the tables that the view gave with `figure`."""
    return () if figure is None else figure.tables


def list_default_tables(output: AnalysisOutput) -> list[Table]:
    """Return the tables for a view that has none of its own."""
    result = output.result
    assert result is not None
    period_tables = [] if result.periods is None else [build_period_table(result)]
    if result.groups is None:
        return [build_method_table(result, output.pins), *period_tables]
    total_tables = [build_total_table(result, output.pins)] if result.has_headline else []
    return [build_group_table(result), *period_tables, *total_tables]


def iter_spreadsheet_rows(output: AnalysisOutput, figure: Figure | None) -> Iterator[Sequence[object]]:
    """Yield the tables of the view that drew `figure`, with an empty row between two."""
    rows = _iter_unlabelled_rows(output, figure)
    yield from label_rows_as_example(rows) if output.is_example else rows


def _iter_unlabelled_rows(output: AnalysisOutput, figure: Figure | None) -> Iterator[Sequence[object]]:
    assert output.result is not None
    view_tables = list_view_tables(figure)
    for index, table in enumerate(view_tables or list_default_tables(output)[:1]):
        if index > 0:
            yield []
        yield from table.iter_spreadsheet_rows()
    if not view_tables:
        yield from build_further_cells(output.result)


def label_rows_as_example(rows: SpreadsheetRows) -> Iterator[Sequence[object]]:
    """Yield `rows` with "example data" in the first heading, which leaves the table rectangular."""
    remaining_rows = iter(rows)
    first_heading, *other_headings = next(remaining_rows)
    yield [f"{first_heading} (example data)", *other_headings]
    yield from remaining_rows
