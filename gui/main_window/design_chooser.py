"""The dialog for choosing a design from pictures of its data."""

import textwrap
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QDialog, QGridLayout, QSizePolicy, QToolButton, QWidget

from engine.design import Design
from engine.designs import DESIGNS
from gui.forms.design_field import group_designs
from gui.widgets.common import create_button, create_hbox, create_label, create_scroll_area, create_vbox
from gui.widgets.theme import APPEARANCE
from resources import RESOURCE_DIRECTORY

_CHARACTERS_PER_LINE = 27
_CARD_WIDTH_DIGITS = 37
_MAX_COLUMNS = 4


class DesignChooser(QDialog):
    def __init__(self, parent: QWidget, on_chosen: Callable[[str], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Choose a study")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._on_chosen = on_chosen
        max_size = parent.screen().availableSize() * 0.95
        column_count = max(
            min(_MAX_COLUMNS, max_size.width() // APPEARANCE.get_digits_width(_CARD_WIDTH_DIGITS + 2)), 1
        )
        sections = create_vbox(spacing=4)
        for heading, designs in group_designs(DESIGNS).items():
            heading_label = create_label(heading, wrap=False)
            heading_label.setObjectName("section")
            cards = QGridLayout()
            cards.setColumnStretch(column_count, 1)
            for index, design in enumerate(designs):
                cards.addWidget(self._create_card(design), *divmod(index, column_count))
            sections.addWidget(heading_label)
            sections.addLayout(cards)
        sections.addStretch(1)
        question = create_label("What do you have?")
        question.setObjectName("question")
        buttons = create_hbox(None, create_button("Cancel", self.reject))
        layout = create_vbox(question, create_scroll_area(sections), buttons)
        layout.setContentsMargins(16, 14, 16, 12)
        self.setLayout(layout)
        self.resize((sections.sizeHint() + QSize(50, APPEARANCE.get_lines_height(4) + 56)).boundedTo(max_size))

    def _create_card(self, design: Design) -> QToolButton:
        card = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        card.setObjectName("card")
        card.setText(f"{textwrap.fill(design.description, _CHARACTERS_PER_LINE)}\n({design.title})")
        card.setIcon(QIcon(str(RESOURCE_DIRECTORY / "pictures" / f"{design.key}.svg")))
        card.setIconSize(QSize(3, 2) * APPEARANCE.get_lines_height(1.8))
        card.setFixedWidth(APPEARANCE.get_digits_width(_CARD_WIDTH_DIGITS))
        card.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Minimum)
        card.clicked.connect(partial(self._choose_design, design.key))
        return card

    def _choose_design(self, design: str) -> None:
        self.accept()
        self._on_chosen(design)
