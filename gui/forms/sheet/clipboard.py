"""Blocks of cells on the clipboard."""

import csv
import io
import re

from PySide6.QtGui import QGuiApplication

from engine.reporting.spreadsheet import format_csv
from engine.table.dataset import Dataset
from engine.table.normalization import normalize_cell
from gui.widgets.fields import MAX_PASTE_LENGTH

CellBlock = list[list[str]]

_QUOTED_LINE = re.compile(r'^"(?:[^"]|"")*"\r?$', re.MULTILINE)
_INTEGER_OR_BLANK = re.compile(r"([-+]?\d+)?")
_NAME_ROLE_KEYS = ("group", "individual", "trap")

# The clipboard's text escapes what a spreadsheet would evaluate as a formula, so the verbatim cells are kept here.
# A custom MIME type is no alternative: PySide crashes at exit if the clipboard holds a QMimeData made in Python.
_last_copy: dict[str, CellBlock] = {}


def copy_cells(cells: CellBlock) -> None:
    text = format_csv(cells, "\t")
    QGuiApplication.clipboard().setText(text)
    _last_copy.clear()
    _last_copy[text.replace("\r", "")] = cells


def parse_pasted_cells(text: str, dataset: Dataset, first_column: int) -> CellBlock | None:
    """Return the cells of `text`, to be pasted into `dataset` from `first_column`, or None if it needs the importer.

    The importer takes text that is too long or too wide, has headings, or has a separator other than tabs.
    """
    if len(text) >= MAX_PASTE_LENGTH:
        return None
    copied_cells = _last_copy.get(text.replace("\r", ""))
    cells = copied_cells or _split_cells(text)
    if not cells or first_column + max(map(len, cells)) > dataset.table.column_count:
        return None
    is_single_cell = len(cells) == len(cells[0]) == 1
    if copied_cells is not None or is_single_cell:
        return cells
    has_headings = any(
        _is_integer_column(dataset, column) and not _INTEGER_OR_BLANK.fullmatch(normalize_cell(cell))
        for column, cell in enumerate(cells[0], first_column)
    )
    has_other_separator = "\t" not in text and any(separator in _QUOTED_LINE.sub("", text) for separator in ",;")
    return None if has_headings or has_other_separator else cells


def _is_integer_column(dataset: Dataset, column: int) -> bool:
    if dataset.table.row_count:
        return dataset.table.get_cell(0, column).isdecimal()
    return dataset.columns[column].role.key not in _NAME_ROLE_KEYS


def _split_cells(text: str) -> CellBlock:
    """Split tab-separated `text`, in which a quoted cell may contain tabs and line breaks."""
    text = text.rstrip("\r\n")
    try:
        return [row or [""] for row in csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True)]
    except csv.Error:
        # A spreadsheet does not quote a cell only because it starts with a quotation mark.
        return [line.split("\t") for line in text.splitlines()]
