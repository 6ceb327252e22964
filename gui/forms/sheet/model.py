"""The Qt item model for a dataset. Cells are fetched only when they are displayed."""

from collections.abc import Mapping, Sequence

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QWidget

from engine.errors import quote_value
from engine.numerics.arrays import IndexArray
from engine.table.cells import CellIndex
from engine.table.dataset import Dataset
from engine.table.reasons import REASON_LABELS, Reason, ReasonArray
from engine.table.roles import HISTORY, UNUSED
from gui.widgets import theme
from gui.widgets.common import format_tooltip

ModelIndex = QModelIndex | QPersistentModelIndex

_DISPLAY_ROLE = int(Qt.ItemDataRole.DisplayRole)
_EDIT_ROLE = int(Qt.ItemDataRole.EditRole)
_TOOLTIP_ROLE = int(Qt.ItemDataRole.ToolTipRole)
_FONT_ROLE = int(Qt.ItemDataRole.FontRole)
_FOREGROUND_ROLE = int(Qt.ItemDataRole.ForegroundRole)
_BACKGROUND_ROLE = int(Qt.ItemDataRole.BackgroundRole)
_SUPPORTED_ROLES = (_DISPLAY_ROLE, _EDIT_ROLE, _TOOLTIP_ROLE, _FONT_ROLE, _FOREGROUND_ROLE, _BACKGROUND_ROLE)
_READ_ONLY_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE_FLAGS = _READ_ONLY_FLAGS | Qt.ItemFlag.ItemIsEditable
_MAX_DISPLAY_LENGTH = 500
_HIGHLIGHT_OPACITY = 0.1


class SheetModel(QAbstractTableModel):
    """An edit does not change the model. It is emitted, and the document passes the new dataset to `set_dataset`."""

    cells_edited = Signal(object)
    """The new text, by row and column."""

    def __init__(self, view: QWidget, *, is_editable: bool) -> None:
        super().__init__(view)
        self._view = view
        self.is_editable = is_editable
        self.dataset = Dataset.from_columns([])
        self.reasons: ReasonArray = self.dataset.stored_reasons
        self.cell_errors: Mapping[CellIndex, str] = {}
        self.digit_names: Sequence[str] = ()
        """The name of the occasion or list for each digit of a capture history."""
        self._displayed_rows: IndexArray | None = None
        self._view_row_count = 0
        self._column_count = 0

    def set_dataset(self, dataset: Dataset, reasons: ReasonArray, displayed_rows: IndexArray | None) -> None:
        """Display the rows of `dataset` whose indices are `displayed_rows`, or all of them if that is None."""
        old_count = self._view_row_count
        new_count = dataset.table.row_count if displayed_rows is None else displayed_rows.size
        if self.is_editable:
            new_count += 1  # A blank row at the end, for new data.
        # A reset closes the open cell editor, so a change in the row count alone is an insertion or a removal.
        needs_reset = dataset.table.column_count != self._column_count
        if needs_reset:
            self.beginResetModel()
        elif new_count > old_count:
            self.beginInsertRows(QModelIndex(), old_count, new_count - 1)
        elif new_count < old_count:
            self.beginRemoveRows(QModelIndex(), new_count, old_count - 1)
        self.dataset = dataset
        self.reasons = reasons
        self._displayed_rows = displayed_rows
        self._view_row_count = new_count
        self._column_count = dataset.table.column_count
        if needs_reset:
            self.endResetModel()
        elif new_count > old_count:
            self.endInsertRows()
        elif new_count < old_count:
            self.endRemoveRows()

    def map_to_rows(self, view_rows: IndexArray) -> IndexArray:
        """Return the dataset's row for each of `view_rows`. Those past the end map to rows that do not exist yet."""
        displayed = self._displayed_rows
        if displayed is None:
            return view_rows
        appended_rows = view_rows - displayed.size + self.dataset.table.row_count
        if displayed.size == 0:
            return appended_rows
        return np.where(view_rows < displayed.size, displayed.take(view_rows, mode="clip"), appended_rows)

    def map_to_row(self, view_row: int) -> int:
        return view_row if self._displayed_rows is None else int(self.map_to_rows(np.array(view_row)))

    def map_to_view_row(self, row: int) -> int:
        return row if self._displayed_rows is None else int(np.searchsorted(self._displayed_rows, row))

    def get_text(self, row: int, column: int) -> str:
        return self.dataset.table.get_cell(row, column) if row < self.dataset.table.row_count else ""

    def get_reason(self, row: int) -> Reason:
        return Reason(self.reasons[row]) if row < self.reasons.size else Reason.KEPT

    def get_paint_state(self, view_row: int, columns: range) -> list[object]:
        """Return the values that determine how `view_row` is painted: one for the row, then one for each column."""
        row = self.map_to_row(view_row)
        table, corrections = self.dataset.table, self.dataset.corrections
        texts = table.get_row(row) if row < table.row_count else [""] * table.column_count
        return [
            (row, self.get_reason(row), None if self.is_editable else table.get_line_number(row)),
            *((texts[column], (row, column) in self.cell_errors, (row, column) in corrections) for column in columns),
        ]

    def rowCount(self, _parent: ModelIndex | None = None) -> int:
        return self._view_row_count

    def columnCount(self, _parent: ModelIndex | None = None) -> int:
        return self._column_count

    def flags(self, _index: ModelIndex) -> Qt.ItemFlag:
        return _EDITABLE_FLAGS if self.is_editable else _READ_ONLY_FLAGS

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY_ROLE) -> object:
        if role != _DISPLAY_ROLE:
            return None
        if orientation == Qt.Orientation.Horizontal:
            return self.dataset.get_column_title(section)
        row = self.map_to_row(section)
        if self.is_editable:
            return f"{row + 1:,}"
        reason = self.get_reason(row)
        reason_label = REASON_LABELS[reason][0] if reason in REASON_LABELS else ""
        return f"{reason_label}   {self.dataset.table.get_line_number(row):,}"

    def data(self, index: ModelIndex, role: int = _DISPLAY_ROLE) -> object:
        if role not in _SUPPORTED_ROLES:
            return None
        cell = self.map_to_row(index.row()), index.column()
        if role == _EDIT_ROLE:
            return self.get_text(*cell)
        if role == _DISPLAY_ROLE:
            text = self._format_cell(*cell)
            return f"⚠ {text}" if cell in self.cell_errors else text
        if role == _BACKGROUND_ROLE:
            return self._get_background(*cell)
        if role == _FOREGROUND_ROLE:
            return self._get_foreground(*cell)
        if role == _TOOLTIP_ROLE:
            return format_tooltip(self._describe_cell(*cell))
        return self._get_font(*cell)

    def setData(self, index: ModelIndex, value: str, _role: int = _EDIT_ROLE) -> bool:
        cell = self.map_to_row(index.row()), index.column()
        if value.strip() != self.get_text(*cell):
            self.cells_edited.emit({cell: value})
        return True

    def _format_cell(self, row: int, column: int) -> str:
        """Return the cell's text. A capture history is followed by the `digit_names` of its captures."""
        text = self.get_text(row, column)[:_MAX_DISPLAY_LENGTH]
        if self.dataset.columns[column].role != HISTORY or len(text) != len(self.digit_names):
            return text
        captures = [name for name, digit in zip(self.digit_names, text, strict=True) if digit == "1"]
        return f"{text}   {', '.join(captures)}"

    def _get_background(self, row: int, column: int) -> QColor | None:
        """A read-only view highlights the cells that are used."""
        if (row, column) in self.cell_errors:
            return self._view.palette().color(theme.WARNING_BACKGROUND)
        if self.is_editable or self.dataset.columns[column].role == UNUSED or self.get_reason(row) > Reason.HEADER:
            return None
        color = self._view.palette().color(theme.PaletteRole.Accent)
        color.setAlphaF(_HIGHLIGHT_OPACITY)
        return color

    def _get_foreground(self, row: int, column: int) -> QColor | None:
        if self.get_reason(row) > Reason.BLANK or self.dataset.columns[column].role == UNUSED:
            return self._view.palette().color(theme.MUTED_TEXT)
        return None

    def _get_font(self, row: int, column: int) -> QFont | None:
        reason = self.get_reason(row)
        is_edited = (row, column) in self.dataset.corrections
        if reason <= Reason.BLANK and not is_edited:
            return None
        font = QFont(self._view.font())
        font.setStrikeOut(reason > Reason.HEADER)
        font.setBold(reason is Reason.HEADER)
        font.setItalic(is_edited)
        return font

    def _describe_cell(self, row: int, column: int) -> str:
        lines = [self.cell_errors.get((row, column)) or self._format_cell(row, column)]
        original = self.dataset.corrections.get((row, column))
        if isinstance(original, str):
            lines.append(f"The file has {quote_value(original) if original else 'nothing'} here.")
        elif (row, column) in self.dataset.corrections:
            lines.append("Changed from what the file has.")
        reason = self.get_reason(row)
        if reason > Reason.HEADER:
            lines.append(f"Left out: {REASON_LABELS[reason][0]}.")
        return "\n".join(line for line in lines if line)
