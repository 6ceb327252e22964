"""The widget that displays a `Table`: read-only, sortable, and copied as tab-separated text."""

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QRect, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from engine.reporting.spreadsheet import format_csv
from gui.figures.tables import EstimateTable, Table
from gui.figures.views.result_tables import MethodTable
from gui.results.interval_bars import Scale, build_scale, paint_bar
from gui.results.table_model import TableModel
from gui.widgets.common import get_visible_rows, paint_focus_frame
from gui.widgets.theme import APPEARANCE, bind_to_appearance
from gui.workers.output_tables import label_rows_as_example

_MAX_MEASURED_ROWS = 40
# One poor model far down the table must not shrink the bars of the others to dots.
_MAX_SCALED_METHODS = 10
_PADDING = 3
_MIN_COLUMN_GAP = 16
_SELECT_SINGLE_ROW = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows


class TableView(QTableView):
    """Qt's column sizing and painting query every role of every cell, which costs more than an estimate.

    Both are therefore implemented here.
    """

    row_selected = Signal(str)
    """The key of the row that the user has selected."""

    def __init__(self, object_name: str) -> None:
        super().__init__()
        self._model = TableModel()
        self.selected_key = ""
        self.is_example = False
        """Whether copied rows are labelled as example data."""
        self._bar_scale: Scale | None = None
        self.setModel(self._model)
        self.setObjectName(object_name)
        self.setAccessibleName("Results table")
        self.setFrameShape(QTableView.Shape.NoFrame)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(10)
        header = self.horizontalHeader()
        header.setObjectName("headings")
        header.setHighlightSections(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(self._apply_order)
        self.selectionModel().currentRowChanged.connect(self._on_current_row_changed)
        bind_to_appearance(self, self._resize_sections)

    @property
    def table(self) -> Table:
        return self._model.table

    @property
    def row_height(self) -> int:
        return self.verticalHeader().defaultSectionSize()

    def get_content_height(self) -> int:
        """Return the height at which every row is visible."""
        rows_height = self.table.row_count * self.row_height
        # The scroll bar's own range is not updated until the next event.
        is_too_wide = self.horizontalHeader().length() > self.viewport().width()
        scroll_bar_height = self.horizontalScrollBar().sizeHint().height() if is_too_wide else 0
        return self.horizontalHeader().sizeHint().height() + rows_height + scroll_bar_height

    def show_table(self, table: Table) -> None:
        model = self._model
        if table is model.table:
            return
        has_same_headings = list(table.headings) == list(model.table.headings)
        if has_same_headings and table.row_count == model.table.row_count:
            model.set_table(table)
        else:
            scroll_position = self.verticalScrollBar().value() if has_same_headings else 0
            model.beginResetModel()
            model.set_table(table)
            model.endResetModel()
            self.verticalScrollBar().setValue(scroll_position)
        if isinstance(table, EstimateTable):
            rows = [row for row in table.rows if row.key not in table.keys_without_bar]
            self._bar_scale = build_scale(rows[:_MAX_SCALED_METHODS] if isinstance(table, MethodTable) else rows)
        if not has_same_headings:
            self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setAccessibleName(f"{table.name or 'Results'} table")
        self._resize_sections()
        self._apply_order()

    def select_row(self, key: str) -> None:
        """Select the row `key`, or no row if it is absent, without emitting a signal."""
        should_scroll = key != self.selected_key
        self.selected_key = key
        if not self.table.row_keys or self.table.setting_key is None:
            return
        row_index = self.table.find_row(key)
        position = -1 if row_index is None else self._model.row_order.index(row_index)
        if position == self.currentIndex().row():
            return
        with QSignalBlocker(self):
            self.setAutoScroll(should_scroll)
            # The view's `setCurrentIndex` would extend the selection while Ctrl or Shift is held.
            self.selectionModel().setCurrentIndex(self._model.index(position, 0), _SELECT_SINGLE_ROW)
            self.setAutoScroll(True)

    def list_selected_rows(self) -> list[int]:
        """Return the table's index of each selected row, in the displayed order."""
        spans = self.selectionModel().selection()
        positions = {position for span in spans for position in range(span.top(), span.bottom() + 1)}  # type: ignore[attr-defined]
        return [self._model.row_order[position] for position in sorted(positions)]

    def copy_rows(self, *, all_rows: bool = False) -> None:
        """Copy the headings and the selected rows. No selection, or `all_rows`, copies every row."""
        if not self.isEnabled():
            return
        selected_rows = [] if all_rows else self.list_selected_rows()
        rows = self.table.iter_spreadsheet_rows(selected_rows or self._model.row_order)
        QGuiApplication.clipboard().setText(format_csv(label_rows_as_example(rows) if self.is_example else rows, "\t"))

    def _apply_order(self) -> None:
        header = self.horizontalHeader()
        is_descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        self._model.sort_rows(header.sortIndicatorSection(), is_descending=is_descending)
        self.select_row(self.selected_key)
        self.viewport().update()

    def _resize_sections(self) -> None:
        """Size the columns to a sample of the rows. The bars get most of the spare width, up to a limit."""
        self.verticalHeader().setDefaultSectionSize(APPEARANCE.get_lines_height(1.45))
        model, metrics, total_width = self._model, self.fontMetrics(), self.viewport().width()
        if not model.headings:
            return
        measured_indices = range(0, model.rowCount(), model.rowCount() // _MAX_MEASURED_ROWS + 1)
        measured_texts = [[f"{heading}__" for heading in model.headings], *map(model.get_row_texts, measured_indices)]
        longest_texts = [max(texts, key=len) for texts in zip(*measured_texts, strict=True)]
        widths = [(metrics.horizontalAdvance(text) + 28) // 10 * 10 for text in longest_texts]
        min_bar_width, max_bar_width = APPEARANCE.get_digits_width(9), APPEARANCE.get_digits_width(36)
        if sum(widths) + min_bar_width > total_width:
            # The labels take precedence over the gaps between columns, and over room for the sort indicator.
            columns = zip(model.headings, *measured_texts[1:], strict=True)
            widths = [metrics.horizontalAdvance(max(texts, key=len)) + _MIN_COLUMN_GAP for texts in columns]
        spare_width = total_width - sum(widths)
        if model.bar_section is not None:
            widths[model.bar_section] = min(max(spare_width // 30 * 20, min_bar_width), max_bar_width)
        column_gap = max(total_width - sum(widths), 0) // len(widths)
        widths = [width + column_gap for width in widths]
        widths[0] = max(total_width - sum(widths[1:]), min(widths[0], APPEARANCE.get_digits_width(22)))
        for section, width in enumerate(widths):
            self.setColumnWidth(section, width)

    def _on_current_row_changed(self, index: QModelIndex) -> None:
        self.viewport().update()
        if index.isValid() and self.table.row_keys and not self.signalsBlocked():
            self.selected_key = self.table.row_keys[self._model.row_order[index.row()]]
            self.row_selected.emit(self.selected_key)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_rows()
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: object) -> None:
        """The default implementation makes the first row current, so tabbing past would open the first group."""
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._resize_sections()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            visible_positions = get_visible_rows(self)
            for position in visible_positions:
                self._paint_row(painter, position)
            if self.currentIndex().row() not in visible_positions:
                paint_focus_frame(painter, self, QRectF(self.viewport().rect()))

    def _paint_row(self, painter: QPainter, position: int) -> None:
        model, table, header, palette = self._model, self.table, self.horizontalHeader(), self.palette()
        row_index = model.row_order[position]
        top, height = self.rowViewportPosition(position), self.rowHeight(position)
        row_rect = QRect(-header.offset(), top, header.length(), height)
        if self.selectionModel().isSelected(model.index(position, 0)):
            painter.fillRect(row_rect, palette.highlight())
        for section, text in enumerate(model.get_row_texts(row_index)):
            cell = QRect(self.columnViewportPosition(section), top, self.columnWidth(section), height)
            if section == model.bar_section and self._bar_scale and isinstance(table, EstimateTable):
                if (row := table.rows[row_index]).key not in table.keys_without_bar:
                    paint_bar(painter, QRectF(cell), row, self._bar_scale, is_dimmed=not self.isEnabled())
            elif text:
                cell.adjust(_PADDING, 0, -_PADDING, 0)
                is_flagged = text.startswith("⚠") and self.isEnabled()
                painter.setPen(QColor(APPEARANCE.theme.alert) if is_flagged else palette.text().color())
                elided = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, cell.width())
                painter.drawText(cell, model.alignments[section] | Qt.TextFlag.TextSingleLine, elided)
        if position == self.currentIndex().row():
            paint_focus_frame(painter, self, QRectF(row_rect).adjusted(1, 1, -1, -1))
