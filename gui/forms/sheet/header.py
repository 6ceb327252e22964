"""The sheet's row header and column header."""

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QWidget

from engine.table.roles import UNUSED, Role
from gui.forms.sheet.model import SheetModel
from gui.widgets import theme

_PADDING = 5
_RESIZE_HANDLE_WIDTH = 4


def get_short_title(role: Role) -> str:
    """Return the title of `role` without the explanation that follows its comma."""
    return role.title.partition(",")[0]


class RowHeader(QHeaderView):
    """The row numbers. The view sets the width."""

    def __init__(self, view: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, view)
        self.setSectionsClickable(True)
        self.setMinimumSectionSize(10)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

    def sizeHint(self) -> QSize:
        """The default implementation would query the model for two hundred rows."""
        return QSize(self.minimumWidth(), 0)


class ColumnHeader(QHeaderView):
    """Each column's name, with its role below it."""

    menu_requested = Signal(int, QPoint)
    """The index of the clicked column, and the global position for its menu."""

    def __init__(self, view: QWidget, model: SheetModel) -> None:
        super().__init__(Qt.Orientation.Horizontal, view)
        self._model = model
        self.setToolTip("Click a column to say what it holds.")

    def sizeHint(self) -> QSize:
        return QSize(100, 2 * self.fontMetrics().height() + _PADDING)

    def format_role_label(self, section: int) -> str:
        column = self._model.dataset.columns[section]
        label = f"▾ {get_short_title(column.role)}"
        return label if column.filter is None else f"{label}, filtered"

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        dataset = self._model.dataset
        role = dataset.columns[section].role
        palette = self.palette()
        painter.fillRect(rect, palette.color(theme.PaletteRole.Window))
        painter.setPen(palette.color(theme.PaletteRole.Mid))
        painter.drawLine(rect.topRight(), rect.bottomRight())
        painter.drawLine(rect.bottomLeft(), rect.bottomRight())

        text_rect = rect.adjusted(_PADDING, 1, -2, -2)
        painter.setPen(palette.color(theme.PaletteRole.WindowText))
        self._draw_elided_text(painter, text_rect, Qt.AlignmentFlag.AlignTop, dataset.get_column_title(section))
        painter.setPen(palette.color(theme.MUTED_TEXT if role == UNUSED else theme.PaletteRole.Accent))
        self._draw_elided_text(painter, text_rect, Qt.AlignmentFlag.AlignBottom, self.format_role_label(section))

    def _draw_elided_text(self, painter: QPainter, rect: QRect, alignment: Qt.AlignmentFlag, text: str) -> None:
        painter.drawText(
            rect, alignment, self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x = round(event.position().x())
        section = self.logicalIndexAt(x)
        is_on_resize_handle = (
            self.logicalIndexAt(max(x - _RESIZE_HANDLE_WIDTH, 0)) != section
            or self.logicalIndexAt(x + _RESIZE_HANDLE_WIDTH) != section
        )
        if section < 0 or is_on_resize_handle:
            super().mousePressEvent(event)
        else:
            bottom_left = QPoint(max(self.sectionViewportPosition(section), 0), self.height())
            self.menu_requested.emit(section, self.mapToGlobal(bottom_left))
