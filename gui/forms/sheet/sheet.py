"""The editable view of a dataset."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractItemDelegate, QInputDialog, QLineEdit, QMenu, QTableView, QWidget

from engine.numerics.arrays import IndexArray
from engine.table.cells import CellIndex
from engine.table.dataset import Column, Dataset, Filter
from engine.table.normalization import normalize_cell
from engine.table.reasons import Reason, ReasonArray
from engine.table.roles import GROUP, Role
from gui.forms.sheet.clipboard import copy_cells, parse_pasted_cells
from gui.forms.sheet.editor import LiveEditDelegate
from gui.forms.sheet.filtering import FilterDialog
from gui.forms.sheet.header import get_short_title
from gui.forms.sheet.view import SheetView

if TYPE_CHECKING:
    from engine.importing.derivation import Derivation

_MIN_VISIBLE_ROWS = 7


class Sheet(SheetView):
    edited = Signal(object, str)
    """The new dataset, and the name of its undo step. An empty name means typing."""
    block_pasted = Signal(object)
    """The new dataset, after several cells were pasted into it."""
    table_pasted = Signal(object)
    """Pasted text that needs the importer."""

    def __init__(self) -> None:
        super().__init__(is_editable=True)
        self.setObjectName("sheet")
        self.setItemDelegate(LiveEditDelegate(self))
        self.setMinimumHeight((_MIN_VISIBLE_ROWS + 2) * self.verticalHeader().defaultSectionSize())
        self._tab_start_columns: dict[int, int] = {}
        """While the user tabs along a view row, the column where that began."""
        self.sheet_model.cells_edited.connect(self._write_cells)
        self.role_chosen.connect(self.set_column_role)

    @property
    def dataset(self) -> Dataset:
        return self.sheet_model.dataset

    @property
    def is_selection_excluded(self) -> bool:
        is_excluded = self.sheet_model.reasons > Reason.BLANK.value
        if not is_excluded.any():
            return False
        rows = self._get_selected_rows()
        return bool(rows.size and is_excluded[rows].all())

    @property
    def _is_editing(self) -> bool:
        return self.state() == QTableView.State.EditingState

    @property
    def _current_row(self) -> int:
        return self.sheet_model.map_to_row(self.currentIndex().row())

    def show_edited_dataset(self, dataset: Dataset, digit_names: Sequence[str]) -> None:
        """Display `dataset` immediately. It keeps the previous derived exclusions until `show_derivation`."""
        previous = self.dataset
        if dataset is previous and digit_names == self.sheet_model.digit_names:
            return
        self.sheet_model.digit_names = digit_names
        reasons = dataset.stored_reasons.copy()
        if dataset.table.row_count >= previous.table.row_count and dataset.columns == previous.columns:
            existing_reasons = reasons[: previous.table.row_count]
            np.copyto(existing_reasons, self.sheet_model.reasons, where=existing_reasons == previous.stored_reasons)
        self._show_unfiltered_rows(dataset, reasons)
        editor = self.indexWidget(self.currentIndex())
        if isinstance(editor, QLineEdit):
            text = self.sheet_model.get_text(self._current_row, self.currentIndex().column())
            if text != normalize_cell(editor.text()):
                editor.setText(text)

    def show_derivation(self, derivation: "Derivation | None", cell_errors: Mapping[CellIndex, str]) -> None:
        """Display `cell_errors` and, if `derivation` has the current dataset among its tables, its exclusions."""
        reasons = self.sheet_model.reasons
        if derivation is not None:
            for key, table_reasons in derivation.reasons.items():
                if derivation.dataset.get_table(key) is self.dataset:
                    reasons = table_reasons
        if cell_errors != self.sheet_model.cell_errors or not np.array_equal(reasons, self.sheet_model.reasons):
            self.sheet_model.cell_errors = cell_errors
            self._show_unfiltered_rows(self.dataset, reasons)

    def _show_unfiltered_rows(self, dataset: Dataset, reasons: ReasonArray) -> None:
        is_hidden = (reasons == Reason.FILTERED.value) | (reasons == Reason.DELETED.value)
        # The row being edited stays visible, even if it no longer passes a filter.
        if self._is_editing and self._current_row < is_hidden.size:
            is_hidden[self._current_row] = False
        self.show_dataset(dataset, reasons, np.flatnonzero(~is_hidden) if is_hidden.any() else None)

    def scroll_to_cell(self, cell: CellIndex) -> None:
        """Has no effect while a cell is being edited."""
        row, column = cell
        if not self._is_editing:
            self.scrollTo(self.sheet_model.index(self.sheet_model.map_to_view_row(row), column))

    def _write_cells(self, cells: Mapping[CellIndex, str], undo_name: str = "") -> None:
        self.edited.emit(self.dataset.with_cells(cells), undo_name)

    def set_column_role(self, column: int, role: Role) -> None:
        self.edited.emit(self.dataset.with_column(column, role=role), "change of role")

    def add_row(self) -> None:
        """Insert a row below the current one. Without a current row, or with a filter, go to the blank last row."""
        view_row = self.currentIndex().row() + 1
        last_view_row = self.sheet_model.rowCount() - 1
        if 0 < view_row < last_view_row and not (self.sheet_model.reasons == Reason.FILTERED.value).any():
            self.edited.emit(self.dataset.insert_blank_rows(self.sheet_model.map_to_row(view_row)), "add row")
        else:
            view_row = last_view_row
        self.setFocus()
        self.setCurrentIndex(self.sheet_model.index(view_row, 0))

    def add_column(self, role: Role) -> None:
        """Add a group column first, and any other column last."""
        order: list[int | Column] = list(range(self.dataset.table.column_count))
        order.insert(0 if role == GROUP else len(order), Column(get_short_title(role), role))
        self.edited.emit(self.dataset.arrange_columns(order), "add column")

    def delete_selected_rows(self) -> None:
        rows = self._get_selected_rows()
        if rows.size:
            self.edited.emit(self.dataset.delete_rows(rows), "delete rows")

    def toggle_exclusion(self) -> None:
        """Exclude the selected rows or, if all of them are excluded, include them."""
        rows = self._get_selected_rows()
        if self.is_selection_excluded:
            self.edited.emit(self.dataset.with_reason(rows, Reason.CONFIRMED), "put back")
        elif rows.size:
            self.edited.emit(self.dataset.with_reason(rows, Reason.BY_REQUEST), "leave out")

    def _get_selection(self) -> tuple[IndexArray, list[int]]:
        """Return the sorted indices of the view rows, and of the columns, that contain a selected cell."""
        selection = self.selectionModel().selection()
        is_selected = np.zeros(self.sheet_model.rowCount(), dtype=bool)
        columns: set[int] = set()
        for index in range(selection.count()):
            selection_range = selection.at(index)
            is_selected[selection_range.top() : selection_range.bottom() + 1] = True
            columns.update(range(selection_range.left(), selection_range.right() + 1))
        return np.flatnonzero(is_selected), sorted(columns)

    def _get_selected_rows(self) -> IndexArray:
        view_rows, _ = self._get_selection()
        rows = self.sheet_model.map_to_rows(view_rows)
        return rows[rows < self.dataset.table.row_count]

    def build_column_menu(self, column: int) -> QMenu:
        menu = super().build_column_menu(column)
        menu.addSeparator()
        menu.addAction("&Filter…", partial(self._open_filter_dialog, column))
        menu.addAction("&Rename…", partial(self._open_rename_dialog, column))
        remove_action = menu.addAction("Remove this column", partial(self._remove_column, column))
        remove_action.setEnabled(self.dataset.table.column_count > 1)
        return menu

    def build_context_menu(self, column: int) -> QMenu:
        menu = QMenu(self)
        menu.addAction("&Put back" if self.is_selection_excluded else "&Leave out", self.toggle_exclusion)
        menu.addAction("&Add a row", self.add_row)
        menu.addAction("&Delete rows", self.delete_selected_rows)
        submenu = self.build_column_menu(column)
        submenu.setParent(menu, submenu.windowFlags())
        menu.addMenu(submenu)
        return menu

    def _open_filter_dialog(self, column: int) -> None:
        dialog = FilterDialog(self, self.dataset, column)
        dialog.filter_chosen.connect(partial(self._set_filter, column))
        dialog.open()

    def _open_rename_dialog(self, column: int) -> None:
        dialog = QInputDialog(self)
        dialog.setWindowTitle("Rename the column")
        dialog.setLabelText("Name")
        dialog.setTextValue(self.dataset.columns[column].name)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.textValueSelected.connect(partial(self._rename_column, column))
        dialog.open()

    def _set_filter(self, column: int, row_filter: Filter | None) -> None:
        self.edited.emit(self.dataset.with_column(column, filter=row_filter), "filter")

    def _rename_column(self, column: int, name: str) -> None:
        self.edited.emit(self.dataset.with_column(column, name=normalize_cell(name)), "rename")

    def _remove_column(self, column: int) -> None:
        self.edited.emit(self.dataset.remove_columns([column]), "remove column")

    def paste(self, text: str) -> None:
        """Write `text` at the top left of the selection if it is a block of cells, or else emit `table_pasted`."""
        view_rows, columns = self._get_selection()
        first_view_row = int(view_rows[0]) if view_rows.size else 0
        first_column = min(columns, default=0)
        block = parse_pasted_cells(text, self.dataset, first_column)
        if block is not None:
            rows = self.sheet_model.map_to_rows(first_view_row + np.arange(len(block))).tolist()
            cells = {
                (row, column): cell
                for row, row_cells in zip(rows, block, strict=True)
                for column, cell in enumerate(row_cells, first_column)
            }
            if len(cells) > 1:
                self.block_pasted.emit(self.dataset.with_cells(cells))
            else:
                self._write_cells(cells, "paste")
        elif text.strip():
            self.table_pasted.emit(text)

    def _copy_selection(self) -> None:
        _, columns = self._get_selection()
        copy_cells(
            [
                [self.sheet_model.get_text(row, column) for column in columns]
                for row in self._get_selected_rows().tolist()
            ]
        )

    def _clear_selected_cells(self) -> None:
        _, columns = self._get_selection()
        rows = self._get_selected_rows()
        if rows.size:
            self.edited.emit(self.dataset.clear_cells(rows, columns), "clear")

    def event(self, event: QEvent) -> bool:
        # Otherwise the window's Paste action, which imports, would take the shortcut.
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and event.matches(QKeySequence.StandardKey.Paste)
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste):
            self.paste(QGuiApplication.clipboard().text())
        elif event.matches(QKeySequence.StandardKey.Copy):
            self._copy_selection()
        elif event.matches(QKeySequence.StandardKey.Cut):
            self._copy_selection()
            self._clear_selected_cells()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._clear_selected_cells()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not self._is_editing:
            self.edit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """As in a spreadsheet, Enter moves down a row, to the column where a sequence of Tab presses began."""
        view_row = self.currentIndex().row()
        start_column = self._tab_start_columns.get(view_row, self.currentIndex().column())
        is_tab = hint == QAbstractItemDelegate.EndEditHint.EditNextItem
        self._tab_start_columns = {view_row: start_column} if is_tab else {}
        super().closeEditor(editor, hint)
        if hint == QAbstractItemDelegate.EndEditHint.SubmitModelCache:
            self.setCurrentIndex(
                self.sheet_model.index(min(view_row + 1, self.sheet_model.rowCount() - 1), start_column)
            )
