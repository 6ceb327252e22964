"""A layout that positions its items from left to right, and wraps at the available width."""

from PySide6.QtCore import QPoint, QRect, QSize
from PySide6.QtWidgets import QLayout, QLayoutItem

_HORIZONTAL_GAP = 14
_VERTICAL_GAP = 3


class FlowLayout(QLayout):
    def __init__(self) -> None:
        super().__init__()
        self._items: list[QLayoutItem] = []

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((rect.bottom() + 1 for rect in self._compute_item_rects(width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(100, max((item.sizeHint().height() for item in self._items), default=0))

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        for item, item_rect in zip(self._items, self._compute_item_rects(rect.width()), strict=True):
            item.setGeometry(item_rect.translated(rect.topLeft()))

    def _compute_item_rects(self, width: int) -> list[QRect]:
        rects = []
        position = QPoint()
        line_height = self.sizeHint().height()
        for item in self._items:
            item_width = min(item.sizeHint().width(), item.maximumSize().width())
            if position.x() > 0 and position.x() + item_width > width:
                position = QPoint(0, position.y() + line_height + _VERTICAL_GAP)
            rects.append(QRect(position, QSize(item_width, line_height)))
            position += QPoint(item_width + _HORIZONTAL_GAP, 0)
        return rects
