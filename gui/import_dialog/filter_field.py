"""The row filters of a table, each as a button that edits it."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QWidget

from engine.formatting import format_list
from engine.table.dataset import Dataset, Filter
from gui.forms.sheet.filtering import FilterDialog, format_value
from gui.widgets.common import create_button, create_hbox, create_label, create_vbox, escape_mnemonics

_MAX_LISTED_VALUES = 3
_MAX_TITLE_LENGTH = 40


def describe_filter(title: str, row_filter: Filter) -> str:
    values = format_list([format_value(value)[:20] for value in sorted(row_filter.values)], _MAX_LISTED_VALUES)
    conditions = []
    if row_filter.is_allow_list:
        conditions.append(f"only {values}" if values else "no rows")
    elif values:
        conditions.append(f"all but {values}")
    if row_filter.minimum is not None:
        conditions.append(f"from {row_filter.minimum:.12g}")
    if row_filter.maximum is not None:
        conditions.append(f"up to {row_filter.maximum:.12g}")
    return f"{title[:_MAX_TITLE_LENGTH]}: {', '.join(conditions)}"


class FilterField(QWidget):
    edited = Signal(int, object)
    """The index of a column, and its `Filter` or None."""

    def __init__(self) -> None:
        super().__init__()
        self._dataset = Dataset.from_columns([])
        self._filter_buttons: dict[int, QPushButton] = {}
        self._all_rows_label = create_label("All")
        self._filter_layout = create_vbox(self._all_rows_label, spacing=3)
        add_button = QPushButton("+ filter", flat=True, autoDefault=False)
        add_button.setObjectName("add-filter")
        add_button.setAccessibleName("Add a filter")
        self._menu = QMenu(add_button)
        self._menu.aboutToShow.connect(self._populate_menu)
        add_button.setMenu(self._menu)
        layout = create_hbox(self._filter_layout, create_vbox(add_button, None))
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_dataset(self, dataset: Dataset) -> None:
        self._dataset = dataset
        filters = {index: column.filter for index, column in enumerate(dataset.columns) if column.filter is not None}
        for column in self._filter_buttons.keys() - filters.keys():
            self._filter_buttons[column].hide()
            self._filter_buttons.pop(column).deleteLater()
        for column, row_filter in filters.items():
            if column not in self._filter_buttons:
                button = create_button("", partial(self._open_dialog, column), "Change or remove this filter.")
                button.setObjectName("filter")
                button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                self._filter_layout.addWidget(button)
                self._filter_buttons[column] = button
            description = describe_filter(dataset.get_column_title(column), row_filter)
            self._filter_buttons[column].setText(escape_mnemonics(description))
        self._all_rows_label.setVisible(not filters)

    def _populate_menu(self) -> None:
        self._menu.clear()
        for column in range(len(self._dataset.columns)):
            title = self._dataset.get_column_title(column)[:_MAX_TITLE_LENGTH]
            self._menu.addAction(escape_mnemonics(title), partial(self._open_dialog, column))

    def _open_dialog(self, column: int) -> None:
        dialog = FilterDialog(self, self._dataset, column)
        dialog.filter_chosen.connect(partial(self.edited.emit, column))
        dialog.open()
