"""A section of a form: fields that are built from a design's options and bound to the keys of a draft."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLabel, QWidget

from engine.options import Option
from gui.document.drafts import Draft, Values
from gui.forms.json_file_field import JsonFileField
from gui.forms.merge_field import MergeField
from gui.forms.named_lists_field import NamedListsField
from gui.widgets.common import (
    create_hbox,
    create_label,
    escape_mnemonics,
    format_tooltip,
    set_width_in_digits,
    wrap_layout,
)
from gui.widgets.fields import ChoiceField, CountField, CountListField, Field, NameListField, RealField, TextField

_FIELD_DIGITS = 17
_TEXT_INPUT_TYPES: dict[str, Callable[[str], Field]] = {
    "count": CountField,
    "real": RealField,
    "text": TextField,
    "names": NameListField,
    "counts": CountListField,
    "named lists": NamedListsField,
}


class FormSection(QWidget):
    """A grid with labels on the left, fields on the right, and an empty row under each field for its error."""

    edited = Signal(object)
    """The changed values of fields, by key, as they are typed."""

    def __init__(self, options: Sequence[Option] = ()) -> None:
        super().__init__()
        self.grid = QGridLayout(self)
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.setVerticalSpacing(5)
        self.grid.setColumnStretch(0, 1)
        self.error_rows: dict[str, int] = {}
        """The row of `grid` that displays the error for each key."""
        self._widgets_by_key: dict[str, Sequence[QWidget]] = {}
        self._draft_listeners: list[Callable[[Draft], object]] = []
        self._inputs_listeners: list[Callable[[Values], object]] = []
        self._draft = Draft()
        self._derived_values: Values = {}
        for option in options:
            self.add_option(option)

    def set_derived_values(self, values: Values) -> None:
        """The table supplies `values`, so their fields are disabled and their check boxes hidden."""
        derived_values = {key: value for key, value in values.items() if key in self.error_rows}
        if derived_values != self._derived_values:
            self._derived_values = derived_values
            self.show_draft(self._draft)

    def show_draft(self, draft: Draft) -> None:
        self._draft = draft
        for listener in self._draft_listeners:
            listener(draft)

    def show_inputs(self, inputs: Values) -> None:
        """Update the fields whose choices depend on `inputs`, which the worker has derived from the draft."""
        for listener in self._inputs_listeners:
            listener(inputs)

    def add_option(self, option: Option) -> None:
        if option.kind == "flag":
            self._add_check_box(option)
        elif option.kind == "count or choice":
            self._add_count_or_choice(option)
        elif option.kind == "each":
            self._add_merge_field(option)
        elif option.kind == "json file":
            self.add_field(option, JsonFileField(option.label, option.file_filter))
        elif option.kind == "choice":
            self.add_field(option, ChoiceField(option.choices))
        else:
            self.add_field(option, _TEXT_INPUT_TYPES[option.kind](option.placeholder))

    def add_field(self, option: Option, field: Field) -> None:
        assert isinstance(field, QWidget)
        widgets = self._add_labeled_row(option.key, option.label, field, option.tooltip, is_wide=_is_wide(option))
        self._widgets_by_key[option.key] = widgets
        self.bind_field(option.key, field)

        def update_derived_state(_draft: Draft) -> None:
            is_derived = option.key in self._derived_values
            if field.isEnabledTo(self) == is_derived:
                label, _ = widgets
                label.setText(f"{option.label} (from the table)" if is_derived else option.label)
                field.setEnabled(not is_derived)

        self._draft_listeners.append(update_derived_state)
        if option.visible_if is not None:
            key, required_value = option.visible_if
            self._draft_listeners.append(
                lambda draft: _set_visible(widgets, draft.field_values.get(key) == required_value)
            )

    def set_field_visible(self, key: str, *, is_visible: bool) -> None:
        """Does nothing if this section has no field for `key`."""
        _set_visible(self._widgets_by_key.get(key, ()), is_visible)

    def bind_field(self, key: str, field: Field) -> None:
        """Synchronize `field` with the draft's value for `key`, in both directions."""
        self._draft_listeners.append(
            lambda draft: field.show_value(self._derived_values.get(key, draft.field_values.get(key)))
        )
        field.edited.connect(lambda value: self.edited.emit({key: value}))

    def add_spanning_widget(self, widget: QWidget, stretch: int = 0) -> None:
        grid_row = self.grid.rowCount()
        self.grid.addWidget(widget, grid_row, 0, 1, 2)
        self.grid.setRowStretch(grid_row, stretch)

    def add_spanning_row(self, *widgets: QWidget | None) -> None:
        self.add_spanning_widget(wrap_layout(create_hbox(*widgets)))

    def add_error_row(self, *keys: str) -> None:
        """Append an empty row, where an error about any of `keys` will be displayed."""
        grid_row = self.grid.rowCount()
        self.grid.setRowMinimumHeight(grid_row, 0)
        self.error_rows |= dict.fromkeys(keys, grid_row)

    def _add_check_box(self, option: Option) -> None:
        check_box = QCheckBox(escape_mnemonics(option.label))
        check_box.setObjectName(option.key)
        check_box.setToolTip(format_tooltip(option.tooltip))
        check_box.clicked.connect(lambda checked: self.edited.emit({option.key: checked or None}))

        def update_check_box(draft: Draft) -> None:
            check_box.setChecked(draft.field_values.get(option.key) is True)
            if option.required_role is not None:
                is_relevant = bool(draft.field_values.get(option.key)) or _has_role(draft, option.required_role)
                _set_visible([check_box], is_relevant and option.key not in self._derived_values)

        self._draft_listeners.append(update_check_box)
        self.add_spanning_widget(check_box)
        self.add_error_row(option.key)

    def _add_count_or_choice(self, option: Option) -> None:
        """Add a combo box whose first choice is the default. "count" reveals a count field, and "null" means None."""
        key = option.key
        default_mode = next(iter(option.choices))
        mode_field, count_field = ChoiceField(option.choices), CountField()
        self._add_labeled_row(f"{key}.mode", option.label, mode_field, option.tooltip)
        count_widgets = self._add_labeled_row(key, option.placeholder, count_field, "")
        value_by_mode = {"count": 1, "null": None}
        mode_field.edited.connect(lambda mode: self.edited.emit({key: value_by_mode.get(mode, mode)}))
        count_field.edited.connect(lambda count: self.edited.emit({key: "" if count is None else count}))

        def update_fields(draft: Draft) -> None:
            value = draft.field_values.get(key, default_mode)
            if isinstance(value, Mapping):
                # A value for each series comes from a column or a suggested fix, and has no field.
                value = default_mode
            if value is None:
                mode = "null"
            elif isinstance(value, str) and value in option.choices:
                mode = value
            else:
                mode = "count"
            mode_field.show_value(mode)
            _set_visible(count_widgets, mode == "count")
            if mode == "count":
                count_field.show_value(None if value == "" else value)

        self._draft_listeners.append(update_fields)

    def _add_merge_field(self, option: Option) -> None:
        list_items = option.list_names
        assert list_items is not None
        field = MergeField()
        field.setObjectName(option.key)
        field.setToolTip(format_tooltip(option.tooltip))
        self.bind_field(option.key, field)
        self._inputs_listeners.append(lambda inputs: field.show_items(list_items(inputs)))
        self.add_spanning_widget(field)
        self.add_error_row(option.key)

    def _add_labeled_row(
        self, key: str, label_text: str, widget: QWidget, tooltip_text: str, *, is_wide: bool = False
    ) -> tuple[QLabel, QWidget]:
        label = create_label(label_text, wrap=not is_wide)
        label.setBuddy(widget)
        label.setToolTip(format_tooltip(tooltip_text))
        widget.setObjectName(key)
        widget.setAccessibleName(label_text)
        widget.setToolTip(format_tooltip(tooltip_text))
        if is_wide:
            row_layout = create_hbox(label, widget)
            row_layout.setStretch(1, 1)
            self.add_spanning_widget(wrap_layout(row_layout))
        else:
            set_width_in_digits(widget, _FIELD_DIGITS)
            grid_row = self.grid.rowCount()
            self.grid.addWidget(label, grid_row, 0)
            self.grid.addWidget(widget, grid_row, 1)
        self.add_error_row(key)
        return label, widget


def _is_wide(option: Option) -> bool:
    """Return whether the field fills its row: a list of names, or a choice beside the data that would be cut off."""
    has_long_choice = any(len(label) > _FIELD_DIGITS for label in option.choices.values())
    return option.kind in ("names", "named lists", "json file") or (has_long_choice and not option.section)


def _set_visible(widgets: Sequence[QWidget], is_visible: bool) -> None:
    for widget in widgets:
        if widget.isHidden() == is_visible:
            widget.setVisible(is_visible)


def _has_role(draft: Draft, role: object) -> bool:
    return draft.dataset is not None and any(column.role == role for column in draft.dataset.columns)
