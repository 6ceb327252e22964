"""The offers of other designs that suit a table."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.design import Design
from engine.designs import DESIGNS
from gui.widgets.common import create_button, create_hbox, create_label, create_vbox, escape_mnemonics, wrap_layout


class SuggestionList(QWidget):
    design_chosen = Signal(str)
    """The key of the design."""

    def __init__(self) -> None:
        super().__init__()
        self._suggestions: Mapping[str, str] = {}
        self._rows: list[QWidget] = []
        self._layout = create_vbox()
        self.setLayout(self._layout)
        self.hide()

    def show_suggestions(self, suggestions: Mapping[str, str]) -> None:
        """`suggestions` has the text of each offer, by the key of its design."""
        if suggestions == self._suggestions:
            return
        self._suggestions = suggestions
        for row in self._rows:
            row.hide()
            row.deleteLater()
        self._rows = [self._add_row(DESIGNS[key], text) for key, text in suggestions.items()]
        self.setVisible(bool(suggestions))

    def _add_row(self, design: Design, text: str) -> QWidget:
        button = create_button(
            escape_mnemonics(f"Switch to {design.title}"), partial(self.design_chosen.emit, design.key)
        )
        row = wrap_layout(create_vbox(create_label(text), create_hbox(button, None), spacing=3))
        self._layout.addWidget(row)
        return row
