"""The Qt model of a `Table`, in the order that the user has sorted it."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from gui.figures.tables import CellTable, EstimateTable, Table, TableColumn
from gui.widgets.common import format_tooltip

ModelIndex = QModelIndex | QPersistentModelIndex
_DISPLAY_ROLE = int(Qt.ItemDataRole.DisplayRole)
_TOOLTIP_ROLE = int(Qt.ItemDataRole.ToolTipRole)
_ALIGNMENT_ROLE = int(Qt.ItemDataRole.TextAlignmentRole)


class TableModel(QAbstractTableModel):
    """A section is a column of the table or, after the column of intervals, an empty one for their bars.

    A position is the index of a row on screen, which `row_order` maps to its index in the table.
    """

    def __init__(self) -> None:
        super().__init__()
        self.table: Table = CellTable([TableColumn("", [])])
        self.row_order: Sequence[int] = ()
        self.headings: list[str] = []
        self.alignments: list[Qt.AlignmentFlag] = []
        self.bar_section: int | None = None
        self._text_cache: dict[int, list[str]] = {}

    def set_table(self, table: Table) -> None:
        """Replace the contents without a signal. The caller must reset the model if its shape changes."""
        self.table = table
        self.row_order = range(table.row_count)
        self.headings = list(table.headings)
        self.alignments = [
            (Qt.AlignmentFlag.AlignLeft if table.is_text_column(index) else Qt.AlignmentFlag.AlignRight)
            | Qt.AlignmentFlag.AlignVCenter
            for index in range(len(self.headings))
        ]
        self.bar_section = _find_bar_section(table)
        if self.bar_section is not None:
            self.headings.insert(self.bar_section, "")
            self.alignments.insert(self.bar_section, Qt.AlignmentFlag.AlignCenter)
        self._text_cache = {}

    def sort_rows(self, section: int, *, is_descending: bool) -> None:
        """Sort by `section`, with empty cells last in either direction. A negative one restores the table's order."""
        if section < 0:
            self.row_order = range(self.table.row_count)
            return
        is_past_bars = self.bar_section is not None and section >= self.bar_section
        values = self.table.list_values(section - 1 if is_past_bars else section)
        sort_keys: dict[int, str | float] = {}
        for index, value in enumerate(values):
            if isinstance(value, str):
                sort_keys[index] = value.casefold()
            elif value is not None and not math.isnan(value):
                sort_keys[index] = value
        empty_rows = [index for index in range(len(values)) if index not in sort_keys]
        self.row_order = [*sorted(sort_keys, key=sort_keys.__getitem__, reverse=is_descending), *empty_rows]

    def get_row_texts(self, row_index: int) -> list[str]:
        """Return the text of each section for the table's row `row_index`."""
        if row_index not in self._text_cache:
            texts = self._text_cache[row_index] = self.table.format_row(row_index)
            if self.bar_section is not None:
                texts.insert(self.bar_section, "")
        return self._text_cache[row_index]

    def rowCount(self, _parent: ModelIndex | None = None) -> int:
        return len(self.row_order)

    def columnCount(self, _parent: ModelIndex | None = None) -> int:
        return len(self.headings)

    def data(self, index: ModelIndex, role: int = _DISPLAY_ROLE) -> object:
        if role == _DISPLAY_ROLE:
            return self.get_row_texts(self.row_order[index.row()])[index.column()]
        if role == _TOOLTIP_ROLE:
            row_index = self.row_order[index.row()]
            return format_tooltip(self.table.describe_row(row_index) or self.get_row_texts(row_index)[index.column()])
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY_ROLE) -> object:
        if orientation == Qt.Orientation.Horizontal:
            if role == _DISPLAY_ROLE:
                return self.headings[section]
            if role == _ALIGNMENT_ROLE:
                return self.alignments[section]
        return None


def _find_bar_section(table: Table) -> int | None:
    if not isinstance(table, EstimateTable):
        return None
    return next((index + 2 for index, column in enumerate(table.columns) if column.is_interval), None)
