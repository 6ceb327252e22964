"""Write a table of cells as a CSV or xlsx file."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

from engine.progress import NO_PROGRESS, Progress
from engine.reporting import messages
from engine.storage import write_atomically

FILE_TYPES = {"csv": "CSV", "xlsx": "Excel workbook"}
"""The name of each file type, by extension."""
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")
_ROWS_PER_PROGRESS_REPORT = 2000
# The row count is unknown, so progress approaches 1 asymptotically, and is 0.5 after this many rows.
_ROWS_AT_HALF_PROGRESS = 200_000


def format_csv(cells: Iterable[Iterable[object]], delimiter: str = ",") -> str:
    """Return `cells` as CSV. Text that a spreadsheet would evaluate as a formula is escaped with an apostrophe."""
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter).writerows(map(_escape_formulas, cells))
    return output.getvalue()


def _escape_formulas(row: Iterable[object]) -> list[object]:
    return [
        f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_PREFIXES) else cell for cell in row
    ]


def write_cells(path: Path, cells: Iterable[Iterable[object]], progress: Progress = NO_PROGRESS) -> None:
    """Write the rows in `cells`, headings first, in the format that the extension of `path` names."""
    extension = path.suffix.lower().removeprefix(".")
    if extension not in FILE_TYPES:
        raise messages.UNKNOWN_FILE_TYPE.build(file_name=path.name)
    rows = _iter_with_progress(cells, progress)
    content = _encode_csv(rows) if extension == "csv" else _encode_workbook(rows)
    write_atomically(path, content, progress)


def _iter_with_progress(rows: Iterable[Iterable[object]], progress: Progress) -> Iterator[Iterable[object]]:
    for row_index, row in enumerate(rows):
        if row_index % _ROWS_PER_PROGRESS_REPORT == 0:
            progress(row_index / (row_index + _ROWS_AT_HALF_PROGRESS))
        yield row


def _encode_csv(rows: Iterable[Iterable[object]]) -> bytes:
    # Excel needs the byte-order mark to read a CSV file as UTF-8.
    return format_csv(rows).encode("utf-8-sig", "replace")


def _encode_workbook(rows: Iterable[Iterable[object]]) -> bytes:
    from xlsxwriter import Workbook  # noqa: PLC0415 - nothing else needs it

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Estimates")
        heading_format = workbook.add_format({"bold": True})
        for row_index, row in enumerate(rows):
            for column_index, cell in enumerate(row):
                # Never the generic `write`, which would treat a name such as =A1 as a formula.
                if not isinstance(cell, str):
                    sheet.write_number(row_index, column_index, cell)
                elif cell:
                    sheet.write_string(row_index, column_index, cell, heading_format if row_index == 0 else None)
        sheet.freeze_panes(1, 1)
        sheet.autofit()
    return content.getvalue()
