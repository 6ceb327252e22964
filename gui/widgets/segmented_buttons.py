"""A row of buttons of which at most one is checked."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QToolButton, QWidget

from gui.widgets.common import create_hbox, escape_mnemonics


class SegmentedButtons(QWidget):
    chosen = Signal(int)
    """The index of the button that was clicked, even if it was already checked."""

    def __init__(self, name: str) -> None:
        """`name` precedes each label in the button's accessible name."""
        super().__init__()
        self._name = name
        self._buttons: list[QToolButton] = []
        self._group = QButtonGroup(self)
        self._group.idClicked.connect(self.chosen)
        self._layout = create_hbox(spacing=4)
        self.setLayout(self._layout)

    def show_labels(self, labels: Sequence[str], checked_index: int | None) -> None:
        """Show a button for each of `labels`, reusing existing buttons."""
        for index in range(len(self._buttons), len(labels)):
            self._buttons.append(self._add_button(index))
        # An exclusive group cannot be left without a checked button.
        self._group.setExclusive(False)
        for index, button in enumerate(self._buttons):
            button.setVisible(index < len(labels))
            button.setChecked(index == checked_index)
        self._group.setExclusive(True)
        for button, label in zip(self._buttons, labels, strict=False):
            button.setText(escape_mnemonics(label))
            button.setAccessibleName(f"{self._name}: {label}")

    def _add_button(self, index: int) -> QToolButton:
        button = QToolButton()
        button.setObjectName("segment")
        button.setCheckable(True)
        self._group.addButton(button, index)
        self._layout.addWidget(button)
        return button
