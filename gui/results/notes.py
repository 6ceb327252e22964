"""The strip under the headline: the warnings or, without any, the first note."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.formatting import format_count
from engine.notes import Note
from gui.results.notes_overlay import NOTE_MARGIN, NotesOverlay, format_note
from gui.widgets import theme
from gui.widgets.common import create_expand_button, create_hbox, create_label, create_vbox
from gui.widgets.fix_buttons import FixButtons
from gui.widgets.theme import APPEARANCE

# More would leave no space for the plot. The button counts the others.
_MAX_INLINE_WARNINGS = 3
# More buttons would leave no space for the note's text.
_MAX_INLINE_FIXES = 2


class _NoteRow(QWidget):
    """The full text of a note, beside its fixes."""

    def __init__(self) -> None:
        super().__init__()
        self._label = create_label()
        self._label.setObjectName("warning")
        self._label.setContentsMargins(0, 3, 0, 3)
        self.fix_buttons = FixButtons()
        layout = create_hbox(self._label, self.fix_buttons)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_note(self, note: Note) -> None:
        self._label.setText(format_note(note))
        self._label.setForegroundRole(theme.PaletteRole.WindowText if note.level == "warning" else theme.MUTED_TEXT)
        self.fix_buttons.show_fixes(note.fixes if len(note.fixes) <= _MAX_INLINE_FIXES else ())


class NotesPanel(QWidget):
    """It is one line high even without notes, so that the plot moves only for longer ones."""

    fix_chosen = Signal(object)
    """The `SuggestedFix` whose button was clicked."""

    def __init__(self, pane: QWidget) -> None:
        """`pane` is the ancestor that the overlay covers."""
        self._overlay: NotesOverlay | None = None
        super().__init__(pane)
        self.setAccessibleName("Notes")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.notes: Sequence[Note] = ()
        self._pane = pane
        self._rows = [_NoteRow() for _ in range(_MAX_INLINE_WARNINGS)]
        for row in self._rows:
            row.fix_buttons.fix_chosen.connect(self.fix_chosen)
        self.expand_button = create_expand_button()
        self.expand_button.toggled.connect(self._update_overlay)
        layout = create_hbox(create_vbox(*self._rows, spacing=0), self.expand_button)
        layout.setStretch(0, 1)
        layout.setContentsMargins(NOTE_MARGIN, 0, 2, 0)
        self.setLayout(layout)
        for widget in (*self._rows, self.expand_button):
            widget.hide()
        theme.bind_to_appearance(self, lambda: self.setMinimumHeight(APPEARANCE.get_lines_height(1) + 12))

    @property
    def warning_count(self) -> int:
        return sum(note.level == "warning" for note in self.notes)

    def show_notes(self, notes: Sequence[Note]) -> None:
        """Display `notes` with the warnings first and, within each level, those that have a fix first."""
        notes = sorted(notes, key=lambda note: (note.level != "warning", not note.fixes))
        if notes == list(self.notes):
            return
        self.notes = notes
        self.setAccessibleDescription(" ".join(map(format_note, notes)))
        inline_notes = notes[: max(self.warning_count, 1)]
        for index, row in enumerate(self._rows):
            row.setVisible(index < len(inline_notes))
        for row, note in zip(self._rows, inline_notes, strict=False):
            row.show_note(note)
        self.expand_button.setVisible(bool(notes))
        if not notes:
            self.expand_button.setChecked(False)
        self._update_overlay()
        self.update()

    def _update_overlay(self) -> None:
        is_expanded = self.expand_button.isChecked()
        text = format_count(len(self.notes), "note")
        if self.warning_count > _MAX_INLINE_WARNINGS:
            text = format_count(self.warning_count - _MAX_INLINE_WARNINGS, "more warning")
        self.expand_button.setText(f"{text} {'▴' if is_expanded else '▾'}")
        if is_expanded:
            self._get_overlay().show_notes(self.notes)
        elif self._overlay is not None:
            self._overlay.hide()

    def _get_overlay(self) -> NotesOverlay:
        if self._overlay is None:
            self._overlay = NotesOverlay(self._pane, self)
            self._overlay.fix_chosen.connect(self.fix_chosen)
            self._overlay.dismissed.connect(lambda: self.expand_button.setChecked(False))
        return self._overlay

    def event(self, event: QEvent) -> bool:
        if self._overlay is not None:
            if event.type() in (QEvent.Type.Resize, QEvent.Type.Move):
                self._update_overlay()
            elif event.type() == QEvent.Type.EnabledChange:
                self._overlay.setEnabled(self.isEnabled())
            elif event.type() == QEvent.Type.Hide:
                self.expand_button.setChecked(False)
        return super().event(event)

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        if self.notes:
            self.expand_button.toggle()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not self.notes:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            role = theme.WARNING_BACKGROUND if self.warning_count else theme.PaletteRole.Window
            painter.setBrush(self.palette().brush(role))
            painter.drawRoundedRect(self.rect(), 5, 5)
