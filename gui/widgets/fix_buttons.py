"""The buttons that apply the suggested fixes of a note or an error."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QWidget

from engine.errors import SuggestedFix
from gui.widgets.common import create_button, create_hbox, create_vbox, escape_mnemonics


class FixButtons(QWidget):
    fix_chosen = Signal(object)
    """The `SuggestedFix` whose button was clicked."""

    def __init__(self, *, is_vertical: bool = False) -> None:
        super().__init__()
        self._fixes: Sequence[SuggestedFix] = ()
        self._buttons: list[QPushButton] = []
        self._layout = create_vbox(spacing=3) if is_vertical else create_hbox(spacing=4)
        self.setLayout(self._layout)

    def show_fixes(self, fixes: Sequence[SuggestedFix]) -> None:
        """Show a button for each of `fixes`, reusing existing buttons. Without `fixes`, the widget is hidden."""
        self._fixes = fixes
        for index in range(len(self._buttons), len(fixes)):
            self._buttons.append(create_button("", partial(self._emit_fix, index)))
            self._layout.addWidget(self._buttons[-1])
        for index, fix_button in enumerate(self._buttons):
            fix_button.setText(escape_mnemonics(fixes[index].label) if index < len(fixes) else "")
            fix_button.setVisible(index < len(fixes))
        self.setVisible(bool(fixes))

    def _emit_fix(self, index: int) -> None:
        self.fix_chosen.emit(self._fixes[index])
