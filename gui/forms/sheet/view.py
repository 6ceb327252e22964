"""A view of a dataset, with a menu of roles for each column. The import dialog uses it, and `Sheet` adds editing."""

from collections.abc import Sequence
from functools import partial
from operator import ne

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QResizeEvent
from PySide6.QtWidgets import QMenu, QTableView

from engine.design import Design
from engine.numerics.arrays import IndexArray
from engine.table.dataset import Dataset
from engine.table.reasons import REASON_LABELS, Reason, ReasonArray
from engine.table.roles import COMMON_ROLES, UNUSED, Role
from gui.forms.sheet.header import ColumnHeader, RowHeader
from gui.forms.sheet.model import SheetModel
from gui.widgets.common import get_visible_columns, get_visible_rows
from gui.widgets.theme import APPEARANCE, bind_to_appearance

_MAX_MEASURED_ROWS = 30
_MAX_COLUMN_WIDTH = 260
_HORIZONTAL_PADDING = 14


def get_table_title(table_key: str) -> str:
    return table_key.capitalize() or "Captures"


def list_table_roles(design: Design, table_key: str) -> list[Role]:
    """Return the roles that a column of the design's table `table_key` can have."""
    schema = design.import_schema
    roles = {*COMMON_ROLES, *schema.roles}
    for layout in schema.extra_tables:
        if layout.key == table_key:
            roles = {UNUSED, *layout.roles}
    return [role for role in design.roles if role in roles]


class SheetView(QTableView):
    role_chosen = Signal(int, object)
    """The index of a column, and its new `Role`."""

    def __init__(self, *, is_editable: bool = False) -> None:
        super().__init__(wordWrap=False, cornerButtonEnabled=False)
        self.roles: Sequence[Role] = ()
        self.sheet_model = SheetModel(self, is_editable=is_editable)
        self._column_header = ColumnHeader(self, self.sheet_model)
        self._content_widths: list[int] = []
        self._column_paint_state: object = None
        self._row_paint_states: dict[int, list[object]] = {}
        self.setHorizontalHeader(self._column_header)
        self.setVerticalHeader(RowHeader(self))
        self.setModel(self.sheet_model)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self._column_header.menu_requested.connect(self._open_column_menu)
        bind_to_appearance(self, self._apply_text_size)

    def _apply_text_size(self) -> None:
        self.verticalHeader().setDefaultSectionSize(APPEARANCE.get_lines_height(1) + 7)
        self._resize_row_header()
        self._measure_columns()

    def show_dataset(self, dataset: Dataset, reasons: ReasonArray, displayed_rows: IndexArray | None = None) -> None:
        previous = self.sheet_model.dataset
        self.sheet_model.set_dataset(dataset, reasons, displayed_rows)
        # The row header of a read-only view also displays the reasons.
        if dataset.table.row_count != previous.table.row_count or not self.sheet_model.is_editable:
            self._resize_row_header()
        if dataset.columns != previous.columns or dataset.origin is not previous.origin:
            self._measure_columns()
        self._repaint_changes()

    def _repaint_changes(self) -> None:
        """Repaint only the changed cells if they are in one row. A full repaint takes longer than most estimates."""
        model = self.sheet_model
        view_rows, columns = get_visible_rows(self), get_visible_columns(self)
        old_column_state, old_states = self._column_paint_state, self._row_paint_states
        new_states = {view_row: model.get_paint_state(view_row, columns) for view_row in view_rows}
        self._column_paint_state = model.dataset.columns, model.digit_names, columns
        self._row_paint_states = new_states
        changed_rows = [view_row for view_row in view_rows if new_states[view_row] != old_states.get(view_row)]
        has_new_row = any(view_row not in old_states for view_row in changed_rows)
        if self._column_paint_state != old_column_state or len(changed_rows) > 1 or has_new_row:
            for viewport in (self.viewport(), self._column_header.viewport(), self.verticalHeader().viewport()):
                viewport.update()
        elif changed_rows:
            (view_row,) = changed_rows
            is_row_changed, *are_cells_changed = map(ne, old_states[view_row], new_states[view_row])
            if is_row_changed:
                self.verticalHeader().viewport().update()
            for column, is_cell_changed in zip(columns, are_cells_changed, strict=True):
                if is_cell_changed or is_row_changed:
                    self.update(model.index(view_row, column))

    def _resize_row_header(self) -> None:
        table = self.sheet_model.dataset.table
        last_line_number = table.get_line_number(table.row_count - 1) if table.row_count else 0
        longest_text = f"{last_line_number + 1:,}"
        if not self.sheet_model.is_editable:
            counts = np.bincount(self.sheet_model.reasons, minlength=len(Reason))
            labels = [label for reason, (label, _) in REASON_LABELS.items() if counts[reason]]
            longest_text += "   " + max(labels, key=len, default="")
        self.verticalHeader().setFixedWidth(self.fontMetrics().horizontalAdvance(longest_text) + _HORIZONTAL_PADDING)

    def _measure_columns(self) -> None:
        dataset = self.sheet_model.dataset
        metrics = self.fontMetrics()
        rows = [dataset.table.get_row(row) for row in range(min(dataset.table.row_count, _MAX_MEASURED_ROWS))]
        self._content_widths = []
        for column in range(dataset.table.column_count):
            longest_cell = max((row[column] for row in rows), key=len, default="")
            texts = (dataset.get_column_title(column), self._column_header.format_role_label(column), longest_cell)
            text_width = max(metrics.horizontalAdvance(text[:60]) for text in texts)
            self._content_widths.append(min(text_width + _HORIZONTAL_PADDING, _MAX_COLUMN_WIDTH))
        self._resize_columns()

    def _resize_columns(self) -> None:
        """Give each column its content width and an equal, bounded share of the spare width."""
        column_count = len(self._content_widths)
        spare_width = max(self.viewport().width() - sum(self._content_widths), 0)
        for column, width in enumerate(self._content_widths):
            max_width = max(2 * _MAX_COLUMN_WIDTH // column_count, width + 30)
            self.setColumnWidth(column, min(width + spare_width // column_count, max_width))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._resize_columns()

    def build_column_menu(self, column: int) -> QMenu:
        menu = QMenu("This &column", self)
        for role in self.roles:
            action = menu.addAction(role.title, partial(self.role_chosen.emit, column, role))
            action.setCheckable(True)
            action.setChecked(role == self.sheet_model.dataset.columns[column].role)
        return menu

    def build_context_menu(self, column: int) -> QMenu:
        return self.build_column_menu(column)

    def _open_column_menu(self, column: int, position: QPoint) -> None:
        _open_menu(self.build_column_menu(column), position)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.sheet_model.columnCount():
            _open_menu(self.build_context_menu(max(self.currentIndex().column(), 0)), event.globalPos())


def _open_menu(menu: QMenu, position: QPoint) -> None:
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.popup(position)
