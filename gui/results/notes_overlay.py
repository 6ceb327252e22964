"""The list of all notes, which opens over the plot."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QMouseEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QScrollArea, QWidget

from engine.notes import Note
from gui.widgets import theme
from gui.widgets.common import create_hbox, create_label, create_vbox, wrap_layout
from gui.widgets.fix_buttons import FixButtons

NOTE_MARGIN = 8
_SPACING = 2
_PADDING = 8


def format_note(note: Note) -> str:
    return f"⚠ {note.text}" if note.level == "warning" else note.text


class _NoteItem(QFrame):
    """The full text of one note, with its suggested fixes."""

    def __init__(self) -> None:
        super().__init__()
        self._label = create_label(role=theme.PaletteRole.WindowText)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.fix_buttons = FixButtons(is_vertical=True)
        self.setLayout(create_vbox(self._label, create_hbox(self.fix_buttons, None), spacing=4))
        self.setContentsMargins(NOTE_MARGIN, 6, NOTE_MARGIN, 6)
        self.setBackgroundRole(theme.WARNING_BACKGROUND)

    def show_note(self, note: Note) -> None:
        self._label.setText(format_note(note))
        self.setAutoFillBackground(note.level == "warning")
        self.fix_buttons.show_fixes(note.fixes)


class _DismissFilter(QObject):
    """An application-wide filter that reports Esc, and a press on neither `overlay` nor `anchor`."""

    dismissed = Signal()

    def __init__(self, overlay: QWidget, anchor: QWidget) -> None:
        super().__init__(overlay)
        self._widgets = overlay, anchor

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            # Accepting the override keeps Esc from also cancelling a job or leaving presentation mode.
            event.accept()
            if event.type() == QEvent.Type.KeyPress:
                self.dismissed.emit()
            return True
        is_press = event.type() == QEvent.Type.MouseButtonPress and isinstance(watched, QWidget)
        if is_press and isinstance(event, QMouseEvent) and not self._contains(event.globalPosition().toPoint()):
            self.dismissed.emit()
        return False

    def _contains(self, global_position: QPoint) -> bool:
        return any(widget.rect().contains(widget.mapFromGlobal(global_position)) for widget in self._widgets)


class NotesOverlay(QScrollArea):
    fix_chosen = Signal(object)
    dismissed = Signal()
    """The user has pressed Esc, or clicked elsewhere."""

    def __init__(self, pane: QWidget, anchor: QWidget) -> None:
        """The overlay covers `pane`, just below its descendant `anchor`."""
        super().__init__(pane, widgetResizable=True)
        self._pane = pane
        self._anchor = anchor
        self._items: list[_NoteItem] = []
        self._items_layout = create_vbox(spacing=_SPACING)
        self._dismiss_filter = _DismissFilter(self, anchor)
        self._dismiss_filter.dismissed.connect(self.dismissed)
        self.setObjectName("notes")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setViewportMargins(2, 2, 2, 2)
        content = wrap_layout(create_vbox(self._items_layout, None))
        content.setBackgroundRole(theme.PANEL_BACKGROUND)
        self.setWidget(content)
        self.hide()

    def show_notes(self, notes: Sequence[Note]) -> None:
        while len(self._items) < len(notes):
            item = _NoteItem()
            item.fix_buttons.fix_chosen.connect(self.fix_chosen)
            self._items.append(item)
            self._items_layout.addWidget(item)
        for index, item in enumerate(self._items):
            item.setVisible(index < len(notes))
        for item, note in zip(self._items, notes, strict=False):
            item.show_note(note)
        self.show()
        self.setGeometry(self._compute_geometry(len(notes)))
        self.raise_()

    def _compute_geometry(self, note_count: int) -> QRect:
        top_left = self._anchor.mapTo(self._pane, QPoint(0, self._anchor.height() + 2))
        width = self._anchor.width()
        content_height = sum(item.heightForWidth(width - _PADDING) + _SPACING for item in self._items[:note_count])
        height = min(content_height + _PADDING, self._pane.height() - top_left.y() - NOTE_MARGIN)
        return QRect(top_left.x(), top_left.y(), width, height)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if application := QApplication.instance():
            application.installEventFilter(self._dismiss_filter)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if application := QApplication.instance():
            application.removeEventFilter(self._dismiss_filter)
