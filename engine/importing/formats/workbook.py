"""Spreadsheet workbooks (xlsx, xls, ods) as tables, read by `workbook_process`."""

import pickle
import subprocess
import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from engine.errors import StudyError
from engine.importing import messages
from engine.importing.formats import workbook_process
from engine.importing.formats.blocks import build_table, iter_blocks
from engine.importing.formats.workbook_process import MAX_SPANNED_CELLS, CellAddress
from engine.limits import MAX_BYTES
from engine.progress import NO_PROGRESS, Progress
from engine.table.cells import CellIndex, Table


@dataclass(frozen=True)
class Sheet:
    table: Table
    hidden_rows: list[int]
    """Numbered from 1."""
    uncomputed_formulas: list[CellAddress]
    aggregate_formulas: list[CellAddress]
    """Formulas that count or sum their own column, those that depend on them, and a table's total row."""
    column_offset: int
    """The number of empty columns before the table."""

    def locate_cells(self, addresses: list[CellAddress]) -> list[CellIndex]:
        indices = ((row - 1, column - 1 - self.column_offset) for row, column in addresses)
        row_count, column_count = self.table.row_count, self.table.column_count
        return [(row, column) for row, column in indices if 0 <= row < row_count and 0 <= column < column_count]


class Workbook:
    def __init__(self, name: str, content: bytes) -> None:
        self.sheet_names: list[str] = []
        self.visible_count = 0
        """The number of sheets that are not hidden. They come first."""
        self._name = name
        self._content = content
        self._sheets: dict[str, Sheet] = {}
        try:
            first_sheet = self._fetch_sheet(None, NO_PROGRESS)
            self._sheets[self.sheet_names[0]] = first_sheet
        except StudyError:
            # Another sheet may be readable.
            if len(self.sheet_names) < 2:
                raise

    def read_sheet(self, name: str, progress: Progress) -> Sheet:
        if name not in self._sheets:
            self._sheets[name] = self._fetch_sheet(name, progress)
        return self._sheets[name]

    def _fetch_sheet(self, name: str | None, progress: Progress) -> Sheet:
        with closing(self._iter_replies(name)) as replies:
            self.sheet_names, self.visible_count = next(replies)
            metadata = next(replies)

            def iter_rows() -> Iterator[list[str]]:
                for rows, fraction in replies:
                    progress(min(fraction, 1.0))
                    yield from rows

            return Sheet(build_table(iter_blocks(iter_rows()), "row"), *metadata)

    def _iter_replies(self, sheet_name: str | None) -> Generator[list[Any], None, None]:
        arguments = ["--read-workbook"] if hasattr(sys, "frozen") else ["-P", workbook_process.__file__]
        with subprocess.Popen(
            [sys.executable, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process:
            assert process.stdin is not None and process.stdout is not None
            # The process aborts without a reply if it runs out of memory.
            error_code, detail = "memory", ""
            try:
                pickle.dump((self._content, sheet_name, MAX_BYTES), process.stdin)
                process.stdin.close()
                while (reply := pickle.load(process.stdout))[0] != "error":
                    yield reply[1:]
                _, error_code, detail = reply
            except (EOFError, pickle.UnpicklingError, OSError):
                if process.wait() == 0:
                    return
            finally:
                process.kill()
        raise messages.WORKBOOK_ERRORS[error_code].build(name=self._name, detail=detail, max_cells=MAX_SPANNED_CELLS)
