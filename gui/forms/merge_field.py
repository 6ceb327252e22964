"""A field with a combo box for each of several named items, to use it, exclude it or merge it into another."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from gui.widgets.common import create_label
from gui.widgets.fields import ChoiceField

_USE = "use"
_EXCLUDE = "leave out"
_MERGE_PREFIX = "+"
_MAX_NAME_LENGTH = 18


class MergeField(QWidget):
    edited = Signal(object)
    """A mapping from an item's name to the name that it merges into, or to None if it is excluded.

    Items that are used unchanged have no entry, and None replaces an empty mapping.
    """

    def __init__(self) -> None:
        super().__init__()
        self._layout = QFormLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._combo_boxes: dict[str, ChoiceField] = {}
        self._targets: Mapping[str, object] = {}

    def show_items(self, names: Sequence[str]) -> None:
        unique_names = list(dict.fromkeys(names))
        if unique_names == list(self._combo_boxes):
            return
        while self._layout.rowCount():
            self._layout.removeRow(0)
        self._combo_boxes = {}
        for name in unique_names:
            options = {_USE: "Use", _EXCLUDE: "Leave out"}
            for other in unique_names:
                if other != name:
                    options[_MERGE_PREFIX + other] = f"Merge into {other[:_MAX_NAME_LENGTH]}"
            combo_box = ChoiceField(options)
            combo_box.setAccessibleName(name)
            combo_box.setObjectName(f"{self.objectName()}.{name}")
            combo_box.edited.connect(partial(self._on_option_chosen, name))
            self._combo_boxes[name] = combo_box
            self._layout.addRow(create_label(name[:_MAX_NAME_LENGTH], wrap=False), combo_box)
        self.show_value(self._targets)

    def show_value(self, value: object) -> None:
        self._targets = value if isinstance(value, Mapping) else {}
        for name, combo_box in self._combo_boxes.items():
            target = self._targets.get(name, name)
            if target == name:
                combo_box.show_value(_USE)
            elif target is None:
                combo_box.show_value(_EXCLUDE)
            else:
                combo_box.show_value(f"{_MERGE_PREFIX}{target}")

    def _on_option_chosen(self, name: str, option: str) -> None:
        targets = {other: target for other, target in self._targets.items() if other != name}
        if option == _EXCLUDE:
            targets[name] = None
        elif option != _USE:
            targets[name] = option.removeprefix(_MERGE_PREFIX)
        self.edited.emit(targets or None)
