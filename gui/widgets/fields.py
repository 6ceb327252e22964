"""Input widgets. Each emits `edited` for the user's edits, and does not emit it from `show_value`.

Text that cannot be parsed is emitted as it is, so that the engine's validation can quote it.
"""

import re
from collections.abc import Mapping
from typing import Any, Protocol

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, QSize, Qt, Signal, SignalInstance
from PySide6.QtGui import QFont, QKeyEvent, QKeySequence, QStandardItem, QStandardItemModel, QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QLineEdit, QWidget

from engine.formatting import format_confidence
from engine.limits import MAX_COUNT
from engine.number_parsing import parse_typed_count, parse_typed_real
from gui.widgets.slider import Slider

MAX_PASTE_LENGTH = 100_000
"""Longer text goes to the importer, which parses it on the worker thread."""
_MAX_SLIDER_STEPS = 1000
_COUNT_FIELD_DIGITS = 9


class Field(Protocol):
    @property
    def edited(self) -> SignalInstance: ...

    def show_value(self, value: Any) -> None: ...


class _WindowShortcutFilter(QObject):
    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            is_export = event.key() == Qt.Key.Key_E and event.modifiers() == Qt.KeyboardModifier.ControlModifier
            return (
                is_export
                or event.matches(QKeySequence.StandardKey.Undo)
                or event.matches(QKeySequence.StandardKey.Redo)
            )
        return False


def forward_window_shortcuts(widget: QWidget) -> None:
    """Pass Undo, Redo and Export from the text input `widget` to the window.

    A text input otherwise consumes Ctrl+Z for its own history and, on X11, Ctrl+E to move to the end of the line.
    """
    widget.installEventFilter(_WindowShortcutFilter(widget))


def format_field_value(value: object) -> str:
    """Return the text that a field displays for `value`, without rounding."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return f"{value:,}" if type(value) is int else str(value)


def _reset_cursor(line_edit: QLineEdit, *, has_focus: bool) -> None:
    """Move the cursor to the end if the user may be typing, and otherwise show the start of the text."""
    line_edit.setCursorPosition(len(line_edit.text()) if has_focus else 0)


class CountField(QAbstractSpinBox):
    """A spin box that keeps any typed text. Qt's spin boxes would turn 1e6 into 16 and 12.5 into 125."""

    edited = Signal(object)

    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self.value: object = None
        self.step_origin = int(placeholder) if placeholder.isdecimal() else 0
        """The value that stepping starts from while the field is empty."""
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.set_placeholder(placeholder)
        self.lineEdit().textChanged.connect(self._on_text_changed)
        forward_window_shortcuts(self)

    def set_placeholder(self, text: str) -> None:
        self.lineEdit().setPlaceholderText(text)

    def sizeHint(self) -> QSize:
        text_width = self.fontMetrics().horizontalAdvance("0" * _COUNT_FIELD_DIGITS)
        return QSize(text_width + 28, super().sizeHint().height())

    def show_value(self, value: object) -> None:
        if value != self.value:
            self.value = value
            with QSignalBlocker(self):
                self.lineEdit().setText(format_field_value(value))
            _reset_cursor(self.lineEdit(), has_focus=self.hasFocus())

    def _on_text_changed(self, text: str) -> None:
        value = parse_typed_count(text)
        if value != self.value:
            self.value = value
            self.edited.emit(value)

    def clear(self) -> None:
        self.lineEdit().clear()

    def stepEnabled(self) -> QAbstractSpinBox.StepEnabledFlag:
        return QAbstractSpinBox.StepEnabledFlag.StepUpEnabled | QAbstractSpinBox.StepEnabledFlag.StepDownEnabled

    def stepBy(self, steps: int) -> None:
        value = self.step_origin if self.value is None else self.value
        if isinstance(value, int):
            self.lineEdit().setText(format_field_value(min(max(value + steps, 0), MAX_COUNT)))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class RealField(QLineEdit):
    """A real number. Subclasses override `parse_text` and `format_value` for other types."""

    edited = Signal(object)

    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder, alignment=Qt.AlignmentFlag.AlignRight)
        self.textChanged.connect(self._on_text_changed)
        forward_window_shortcuts(self)

    def parse_text(self, text: str) -> object:
        return parse_typed_real(text)

    def format_value(self, value: object) -> str:
        return format_field_value(value)

    def show_value(self, value: object) -> None:
        if value != self.parse_text(self.text()):
            with QSignalBlocker(self):
                self.setText(self.format_value(value))
            _reset_cursor(self, has_focus=self.hasFocus())

    def _on_text_changed(self, text: str) -> None:
        self.edited.emit(self.parse_text(text))


class TextField(RealField):
    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholder)
        self.setAlignment(Qt.AlignmentFlag.AlignLeft)

    def parse_text(self, text: str) -> object:
        return text or None


class NameListField(TextField):
    """Names separated by commas. Numbers may be separated by spaces instead."""

    def parse_text(self, text: str) -> object:
        if re.fullmatch(r"[\d.\s]*", text):
            return text.split() or None
        return [name.strip() for name in text.split(",")]

    def format_value(self, value: object) -> str:
        return ", ".join(map(str, value)) if isinstance(value, list) else format_field_value(value)


class CountListField(TextField):
    """Counts separated by spaces."""

    def parse_text(self, text: str) -> object:
        return [parse_typed_count(token.strip(",;")) for token in text.split()] or None

    def format_value(self, value: object) -> str:
        return " ".join(map(str, value)) if isinstance(value, list) else ""

    def show_value(self, value: object) -> None:
        # A list for each series cannot be typed here, so only the placeholder indicates it.
        self.setPlaceholderText("by series" if isinstance(value, dict) else "")
        super().show_value(value)


class _NoWheelComboBox(QComboBox):
    """Ignores the wheel, so that scrolling a form does not change a value."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            # Qt discards the cached minimum size on a change of style only, so smaller text would not shrink the box.
            super().changeEvent(QEvent(QEvent.Type.StyleChange))
            self.updateGeometry()


class ChoiceField(_NoWheelComboBox):
    """One key of `options`, which maps keys to labels. The value None selects the first."""

    edited = Signal(object)

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__()
        for key, label in options.items():
            self.addItem(label, key)
        self.currentIndexChanged.connect(self._on_index_changed)

    def show_value(self, value: object) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(0 if value is None else self.findData(str(value)))

    def _on_index_changed(self) -> None:
        self.edited.emit(self.currentData())


class GroupedChoiceField(ChoiceField):
    """A choice whose list has a heading above each group of options. A heading cannot be selected."""

    def __init__(self, options_by_heading: Mapping[str, Mapping[str, str]]) -> None:
        super().__init__({})
        model = self.model()
        assert isinstance(model, QStandardItemModel)
        heading_font = QFont()
        heading_font.setBold(True)
        with QSignalBlocker(self):
            for heading, options in options_by_heading.items():
                heading_item = QStandardItem(heading)
                heading_item.setFlags(Qt.ItemFlag.NoItemFlags)
                heading_item.setFont(heading_font)
                model.appendRow(heading_item)
                for key, label in options.items():
                    self.addItem(label, key)
            self.setCurrentIndex(1)
        self.setMaxVisibleItems(self.count())
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)


class ConfidenceField(_NoWheelComboBox):
    """A confidence level, chosen from the usual ones or typed as a percentage or a proportion."""

    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setEditable(True)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setCompleter(None)  # type: ignore[arg-type]
        self.addItems(["50%", "80%", "90%", "95%", "99%"])
        self.setCurrentIndex(self.findText("95%"))
        self.currentTextChanged.connect(self._on_text_changed)
        forward_window_shortcuts(self)

    def _parse_current_text(self) -> object:
        text = self.currentText()
        number = parse_typed_real(text.replace("%", ""))
        if not isinstance(number, float):
            return text
        is_proportion = number < 1 and "%" not in text
        return number if is_proportion else round(number / 100, 12)

    def show_value(self, value: object) -> None:
        if value is None:
            value = 0.95
        if value != self._parse_current_text():
            with QSignalBlocker(self):
                self.setEditText(format_confidence(value) if isinstance(value, float | int) else str(value))

    def _on_text_changed(self) -> None:
        self.edited.emit(self._parse_current_text())


class CountSlider(Slider):
    """A slider for a count. Between drags, it rescales whenever the count is near either end of its range."""

    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._step_size = 1
        self._count: object = None
        self.setRange(0, 0)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.moved.connect(lambda position: self.edited.emit(position * self._step_size))
        self.sliderReleased.connect(lambda: self.show_value(self._count))

    def show_value(self, value: object) -> None:
        self._count = value
        if not isinstance(value, int) or not 0 <= value <= MAX_COUNT or self.isSliderDown():
            return
        with QSignalBlocker(self):
            max_count = self.maximum() * self._step_size
            if not max_count / 20 < value < max_count * 0.9:
                self._rescale(min(max(3 * value, 10), MAX_COUNT))
            self.setValue(round(value / self._step_size))

    def _rescale(self, max_count: int) -> None:
        """Cover 0 to `max_count` in at most `_MAX_SLIDER_STEPS` steps, whose size is a power of ten."""
        self._step_size = 1
        if max_count > _MAX_SLIDER_STEPS:
            self._step_size = 10 ** len(str(max_count // _MAX_SLIDER_STEPS))
        self.setRange(0, max_count // self._step_size)
