"""The bar of widgets for the controls that the current view declares."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QPushButton, QWidget

from gui.figures.views.context import Control
from gui.widgets import theme
from gui.widgets.common import (
    create_button,
    create_hbox,
    create_label,
    escape_mnemonics,
    set_width_in_digits,
    wrap_layout,
)
from gui.widgets.fields import ChoiceField, CountField, RealField, TextField, format_field_value
from gui.widgets.flow_layout import FlowLayout
from gui.widgets.icons import get_icon
from gui.widgets.segmented_buttons import SegmentedButtons
from gui.widgets.slider import Slider

EmitValue = Callable[[object], None]
"""Reports the value that the user has given to a control."""
UpdateWidgets = Callable[[Control], None]
"""Displays a control's current value in its widgets."""
ControlWidgets = tuple[list[QWidget], UpdateWidgets]

_SELF_LABELED_KINDS = ("toggle", "action", "player")
_FRAME_INTERVAL_MS = 30
_SLOW_FRAME_INTERVAL_MS = 300
_SLOW_FRAME_COUNT = 10


class ControlBar(QWidget):
    setting_changed = Signal(object)
    """The changed view settings, by key."""

    def __init__(self) -> None:
        super().__init__()
        self._layout = FlowLayout()
        self.setLayout(self._layout)
        self._items: dict[Control, tuple[QWidget, UpdateWidgets]] = {}

    def show_controls(self, controls: Sequence[Control]) -> None:
        if list(self._items) != list(controls):
            self._replace_items(controls)
        for control in controls:
            _, update_widgets = self._items[control]
            update_widgets(control)

    def _replace_items(self, controls: Sequence[Control]) -> None:
        """A control that remains keeps its widget, so that typing or dragging is not interrupted."""
        old_items = self._items
        self._items = {
            control: old_items.pop(control) if control in old_items else self._build_item(control)
            for control in controls
        }
        while self._layout.count():
            self._layout.takeAt(0)
        for widget, _ in old_items.values():
            widget.hide()
            widget.deleteLater()
        for widget, _ in self._items.values():
            self._layout.addWidget(widget)
            widget.show()
        self.updateGeometry()

    def _build_item(self, control: Control) -> tuple[QWidget, UpdateWidgets]:
        def emit_value(value: object) -> None:
            if control.kind == "action":
                for play_button in self.findChildren(_PlayButton):
                    play_button.setChecked(False)
                # The value of an action is already a mapping of settings.
                self.setting_changed.emit(value)
            else:
                self.setting_changed.emit({control.setting_key: value})

        widgets, update_widgets = _BUILDERS[control.kind](control, emit_value)
        widgets[0].setObjectName(widgets[0].objectName() or control.setting_key)
        widgets[0].setAccessibleName(widgets[0].accessibleName() or control.label)
        if control.kind not in _SELF_LABELED_KINDS:
            widgets.insert(0, create_label(control.label, theme.MUTED_TEXT, wrap=False))
        return wrap_layout(create_hbox(*widgets, spacing=4)), update_widgets


def _build_combo_box(control: Control, emit_value: EmitValue) -> ControlWidgets:
    combo_box = ChoiceField(dict(control.options))
    combo_box.setMaximumWidth(theme.APPEARANCE.get_digits_width(60))
    combo_box.edited.connect(emit_value)
    return [combo_box], lambda current: combo_box.show_value(current.value)


def _build_button_group(control: Control, emit_value: EmitValue) -> ControlWidgets:
    keys, labels = zip(*control.options, strict=True)
    buttons = SegmentedButtons(control.label)
    buttons.chosen.connect(lambda index: emit_value(keys[index]))

    def update_widgets(current: Control) -> None:
        buttons.show_labels(labels, keys.index(current.value) if current.value in keys else None)

    return [buttons], update_widgets


def _build_check_box(control: Control, emit_value: EmitValue) -> ControlWidgets:
    check_box = QCheckBox(escape_mnemonics(control.label))
    check_box.clicked.connect(emit_value)
    return [check_box], lambda current: check_box.setChecked(bool(current.value))


def _build_slider(control: Control, emit_value: EmitValue) -> ControlWidgets:
    value_label = create_label(wrap=False)
    set_width_in_digits(value_label, max(len(f"{limit}{control.unit}") for limit in control.limits) + 1)
    slider = Slider()
    slider.setRange(*control.limits)
    slider.setFixedWidth(90)
    slider.moved.connect(emit_value)
    slider.valueChanged.connect(lambda value: value_label.setText(f"{value}{control.unit}"))

    def update_widgets(current: Control) -> None:
        if isinstance(current.value, int) and not slider.isSliderDown():
            with QSignalBlocker(slider):
                slider.setValue(current.value)
            value_label.setText(f"{current.value}{control.unit}")

    return [slider, value_label], update_widgets


def _build_count_field(_control: Control, emit_value: EmitValue) -> ControlWidgets:
    field = CountField()
    field.edited.connect(emit_value)

    def update_widgets(current: Control) -> None:
        field.step_origin = current.default if isinstance(current.default, int) else 0
        field.set_placeholder(format_field_value(current.default))
        field.show_value(current.value)

    return [field], update_widgets


def _build_line_edit(control: Control, emit_value: EmitValue) -> ControlWidgets:
    is_date = control.kind == "date"
    field = TextField() if is_date else RealField()
    set_width_in_digits(field, 13 if is_date else 8)
    field.edited.connect(emit_value)

    def update_widgets(current: Control) -> None:
        field.setPlaceholderText(format_field_value(current.default))
        field.show_value(current.value)

    widgets: list[QWidget] = [field]
    if control.unit:
        widgets.append(create_label(control.unit, wrap=False))
    return widgets, update_widgets


def _build_action_button(control: Control, emit_value: EmitValue) -> ControlWidgets:
    def update_widgets(current: Control) -> None:
        nonlocal control
        control = current

    return [create_button(escape_mnemonics(control.label), lambda: emit_value(control.value))], update_widgets


class _PlayButton(QPushButton):
    """Plays an animation by requesting each frame after the previous one is displayed.

    The first frames are slow enough to follow, and later ones are skipped at an increasing rate.
    """

    def __init__(self, control: Control, request_frame: EmitValue) -> None:
        super().__init__(control.label)
        self._control = control
        self._request_frame = request_frame
        self._frame = 0
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._request_next_frame)
        self.setCheckable(True)
        self.toggled.connect(self._on_toggled)
        self._on_toggled(False)

    def _on_toggled(self, is_playing: bool) -> None:
        self.setIcon(get_icon("pause" if is_playing else "play"))
        self._timer.stop()
        if is_playing:
            self._frame %= self._control.limits[1]
            self._request_next_frame()

    def _request_next_frame(self) -> None:
        step = 1 + self._frame // 40
        self._request_frame(min(self._frame + step, self._control.limits[1]))

    def on_frame_displayed(self, current: Control) -> None:
        previous_frame = self._frame
        self._frame = current.value if isinstance(current.value, int) else 0
        if self._frame >= current.limits[1] or self._frame < previous_frame:
            self.setChecked(False)
        elif self.isChecked():
            self._timer.start(_SLOW_FRAME_INTERVAL_MS if self._frame < _SLOW_FRAME_COUNT else _FRAME_INTERVAL_MS)

    def hideEvent(self, _event: object) -> None:
        self.setChecked(False)


def _build_play_button(control: Control, emit_value: EmitValue) -> ControlWidgets:
    play_button = _PlayButton(control, emit_value)
    return [play_button], play_button.on_frame_displayed


_BUILDERS = {
    "action": _build_action_button,
    "player": _build_play_button,
    "menu": _build_combo_box,
    "buttons": _build_button_group,
    "toggle": _build_check_box,
    "slider": _build_slider,
    "count": _build_count_field,
    "real": _build_line_edit,
    "date": _build_line_edit,
}
