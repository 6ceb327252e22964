"""Functions that create and configure Qt's standard widgets, layouts and message boxes."""

import html
from collections.abc import Callable, Mapping

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPalette, QPen
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from gui.widgets.theme import APPEARANCE, bind_to_appearance


def create_label(text: str = "", role: QPalette.ColorRole | None = None, *, wrap: bool = True) -> QLabel:
    """Return a plain-text label in the colour `role`. By default, Qt renders text that resembles markup as HTML."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    if wrap:
        # Otherwise one long word would widen the window.
        label.setMinimumWidth(1)
    if role is not None:
        label.setForegroundRole(role)
    return label


def format_tooltip(text: str) -> str:
    """Return markup that displays `text` verbatim, with word wrap."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def escape_mnemonics(text: str) -> str:
    """Escape `text` for a button, tab or menu, where an ampersand marks a mnemonic."""
    return text.replace("&", "&&")


def create_button(text: str, on_click: Callable[[], object], tooltip_text: str = "") -> QPushButton:
    push_button = QPushButton(text, autoDefault=False)
    push_button.setToolTip(format_tooltip(tooltip_text))
    push_button.clicked.connect(lambda: on_click())  # noqa: PLW0108 - drops the signal's argument
    return push_button


def create_expand_button() -> QPushButton:
    """Return a checkable button that is styled as a link."""
    expand_button = QPushButton(flat=True)
    expand_button.setCheckable(True)
    return expand_button


def create_hbox(*items: QWidget | QLayout | None, spacing: int = 6) -> QHBoxLayout:
    """Lay out `items` from left to right, without margins. None adds a stretch."""
    layout = QHBoxLayout()
    _populate_layout(layout, items, spacing)
    return layout


def create_vbox(*items: QWidget | QLayout | None, spacing: int = 6) -> QVBoxLayout:
    """Lay out `items` from top to bottom, without margins. None adds a stretch."""
    layout = QVBoxLayout()
    _populate_layout(layout, items, spacing)
    return layout


def _populate_layout(layout: QBoxLayout, items: tuple[QWidget | QLayout | None, ...], spacing: int) -> None:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)


def wrap_layout(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def create_scroll_area(layout: QLayout) -> QScrollArea:
    scroll_area = QScrollArea(widgetResizable=True)
    scroll_area.setFrameShape(QFrame.Shape.NoFrame)
    scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    scroll_area.setWidget(wrap_layout(layout))
    return scroll_area


def set_width_in_digits(widget: QWidget, digit_count: float) -> None:
    """Fix the width of `widget` to that of `digit_count` digits, at every text size."""
    bind_to_appearance(widget, lambda: widget.setFixedWidth(APPEARANCE.get_digits_width(digit_count)))


def get_visible_rows(view: QTableView) -> range:
    last_row = view.rowAt(view.viewport().height())
    return range(max(view.rowAt(0), 0), last_row + 1 if last_row >= 0 else view.model().rowCount())


def get_visible_columns(view: QTableView) -> range:
    last_column = view.columnAt(view.viewport().width())
    return range(max(view.columnAt(0), 0), last_column + 1 if last_column >= 0 else view.model().columnCount())


def paint_focus_frame(painter: QPainter, widget: QWidget, rect: QRectF) -> None:
    """Outline `rect` if `widget` has the keyboard focus."""
    if widget.hasFocus():
        painter.setPen(QPen(widget.palette().accent(), 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(rect)


def show_message(parent: QWidget, title: str, message: str, *, is_failure: bool = True) -> None:
    """Open a message box without blocking. It is for messages that concern no field, such as a failed write."""
    icon = QMessageBox.Icon.Warning if is_failure else QMessageBox.Icon.Information
    box = QMessageBox(icon, title, message, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def show_question(parent: QWidget, title: str, question: str, callbacks: Mapping[str, Callable[[], object]]) -> None:
    """Open a message box without blocking. It has Cancel and a button for each key of `callbacks`.

    The first button is the default.
    """
    box = QMessageBox(QMessageBox.Icon.Question, title, question, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = [box.addButton(label, QMessageBox.ButtonRole.AcceptRole) for label in callbacks]
    box.setDefaultButton(buttons[0])

    def run_callback(_result: int) -> None:
        for choice_button, callback in zip(buttons, callbacks.values(), strict=True):
            if choice_button is box.clickedButton():
                callback()
                return

    box.finished.connect(run_callback)
    box.open()
