"""The editor for one cell of the sheet."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from gui.forms.sheet.model import ModelIndex
from gui.widgets.fields import forward_window_shortcuts


class _CellEditor(QLineEdit):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        leaves_start = event.key() == Qt.Key.Key_Left and self.cursorPosition() == 0
        leaves_end = event.key() == Qt.Key.Key_Right and self.cursorPosition() == len(self.text())
        if (leaves_start or leaves_end) and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            # The event propagates to the sheet, which moves to the adjacent cell.
            event.ignore()
        else:
            super().keyPressEvent(event)


class LiveEditDelegate(QStyledItemDelegate):
    """Commits after every keystroke, so that the result updates during typing."""

    def createEditor(self, parent: QWidget, _option: QStyleOptionViewItem, _index: ModelIndex) -> QWidget:
        editor = _CellEditor(parent, frame=False)
        editor.textEdited.connect(lambda: self.commitData.emit(editor))
        forward_window_shortcuts(editor)
        return editor
