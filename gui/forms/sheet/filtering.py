"""The dialog that filters rows by the values of one column."""

from collections import Counter
from dataclasses import replace
from itertools import compress

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QListWidgetItem, QWidget

from engine.number_parsing import parse_typed_real
from engine.table.dataset import Dataset, Filter
from engine.table.normalization import CELL_SEPARATOR
from engine.table.reasons import Reason
from gui.widgets.common import create_button, create_hbox, create_label, create_vbox, wrap_layout
from gui.widgets.fields import RealField

_MAX_LISTED_VALUES = 1000
_CHECK_STATES = {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}


def format_value(value: str) -> str:
    return value or "(blank)"


class FilterDialog(QDialog):
    filter_chosen = Signal(object)
    """The `Filter`, or None to include every row."""

    def __init__(self, parent: QWidget, dataset: Dataset, column_index: int) -> None:
        super().__init__(parent)
        self.setWindowTitle("Filter")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._initial_filter = dataset.columns[column_index].filter or Filter()
        self._values, self._has_unlisted_values = _list_distinct_values(dataset, column_index)
        self._value_list = self._create_value_list()
        self._minimum_field = self._create_bound_field("from", self._initial_filter.minimum)
        self._maximum_field = self._create_bound_field("to", self._initial_filter.maximum)
        self._button_box = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self._button_box.addButton(
            create_button("No filter", self._remove_filter), QDialogButtonBox.ButtonRole.ResetRole
        )
        self._button_box.accepted.connect(self._apply_filter)
        self._button_box.rejected.connect(self.reject)

        all_button = create_button("All", lambda: self._set_all_checked(True))
        none_button = create_button("None", lambda: self._set_all_checked(False))
        values_widget = wrap_layout(create_vbox(self._value_list, create_hbox(all_button, none_button, None)))
        bounds_layout = create_hbox(
            create_label("Numbers from", wrap=False),
            self._minimum_field,
            create_label("to", wrap=False),
            self._maximum_field,
        )
        prompt = create_label(f"Count only the rows where “{dataset.get_column_title(column_index)[:60]}” is:")
        layout = create_vbox(prompt, values_widget, bounds_layout, self._button_box, spacing=10)
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)
        values_widget.setVisible(bool(self._values))

    def _create_value_list(self) -> QListWidget:
        value_list = QListWidget()
        value_list.setAccessibleName("Values")
        filter_values = {value.casefold() for value in self._initial_filter.values}
        for value in self._values:
            passes = (value.casefold() in filter_values) == self._initial_filter.is_allow_list
            QListWidgetItem(format_value(value)[:80], value_list).setCheckState(_CHECK_STATES[passes])
        if self._has_unlisted_values:
            item = QListWidgetItem("(all rarer values)", value_list)
            item.setCheckState(_CHECK_STATES[not self._initial_filter.is_allow_list])
        return value_list

    def _create_bound_field(self, name: str, bound: float | None) -> RealField:
        field = RealField("any")
        field.setObjectName(name)
        field.setAccessibleName(name.capitalize())
        field.show_value(bound)
        field.edited.connect(self._validate_bounds)
        return field

    def _set_all_checked(self, is_checked: bool) -> None:
        for index in range(self._value_list.count()):
            self._value_list.item(index).setCheckState(_CHECK_STATES[is_checked])

    def _parse_bounds(self) -> list[object]:
        """Return the minimum and the maximum. Each is a float, None if blank, or the text if invalid."""
        return [parse_typed_real(field.text()) for field in (self._minimum_field, self._maximum_field)]

    def _validate_bounds(self) -> None:
        is_valid = not any(isinstance(bound, str) for bound in self._parse_bounds())
        self._button_box.button(QDialogButtonBox.StandardButton.Ok).setEnabled(is_valid)

    def _remove_filter(self) -> None:
        self.filter_chosen.emit(None)
        self.accept()

    def _apply_filter(self) -> None:
        minimum, maximum = (bound if isinstance(bound, float) else None for bound in self._parse_bounds())
        value_filter = self._build_value_filter() if self._values else self._initial_filter
        row_filter = replace(value_filter, minimum=minimum, maximum=maximum)
        self.filter_chosen.emit(None if row_filter == Filter() else row_filter)
        self.accept()

    def _build_value_filter(self) -> Filter:
        """Store the checked or the unchecked values, whichever are fewer, as the likelier intent of the user.

        That choice determines whether a value that is added later passes.
        """
        checked = frozenset(
            value
            for index, value in enumerate(self._values)
            if self._value_list.item(index).checkState() == Qt.CheckState.Checked
        )
        is_allow_list = 2 * len(checked) <= len(self._values)
        if self._has_unlisted_values:
            is_allow_list = self._value_list.item(len(self._values)).checkState() == Qt.CheckState.Unchecked
        if is_allow_list:
            return Filter(checked, is_allow_list=True)
        return Filter(frozenset(self._values) - checked, is_allow_list=False)


def _list_distinct_values(dataset: Dataset, column_index: int) -> tuple[list[str], bool]:
    """Return the column's values, sorted and ignoring case, and whether the rarest were omitted as too many.

    The values of its current filter are never omitted.
    """
    is_data = (dataset.stored_reasons < Reason.BLANK) | (dataset.stored_reasons > Reason.HEADER_AGAIN)
    counts = Counter[str]()
    for rows, chunk in dataset.table.iter_column_chunks(column_index):
        counts.update(compress(chunk.split(CELL_SEPARATOR), is_data[rows].tolist()))
    values = [value for value, _ in counts.most_common(_MAX_LISTED_VALUES)]
    values += (dataset.columns[column_index].filter or Filter()).values
    distinct = {value.casefold(): value for value in reversed(values)}.values()
    # Padding sorts integers by value.
    sorted_values = sorted(distinct, key=lambda value: value.zfill(20) if value.isdecimal() else value.casefold())
    return sorted_values, len(counts) > _MAX_LISTED_VALUES
