"""The controls that choose the columns of one field. Each offers every column, with examples of its values."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QSizePolicy,
    QWidget,
    QWidgetAction,
)

from engine.formatting import format_list
from engine.importing.sample import ColumnSample
from gui.forms.questions import create_narrow_menu
from gui.widgets.common import create_button, create_hbox, create_vbox
from gui.widgets.fields import ChoiceField
from gui.widgets.theme import APPEARANCE

_EXAMPLE_COUNT = 3
_MAX_TITLE_LENGTH = 40
_MAX_EXAMPLE_LENGTH = 14
_MAX_VISIBLE_ITEMS = 20
_LIST_WIDTH_DIGITS = 46


def get_column_title(column: ColumnSample) -> str:
    return column.heading[:_MAX_TITLE_LENGTH] or f"Column {column.index + 1}"


def describe_column(column: ColumnSample) -> str:
    """Return the title of `column`, followed by its first values."""
    examples = [value[:_MAX_EXAMPLE_LENGTH] for value in column.distinct_values[:_EXAMPLE_COUNT]]
    suffix = "…" if len(column.distinct_values) > _EXAMPLE_COUNT else ""
    return f"{get_column_title(column)}   ({', '.join(examples) or 'empty'}{suffix})"


class ColumnMenus(QWidget):
    """A menu for each of a field's few columns, in order, and a button that adds another menu."""

    edited = Signal(object)
    """The list of the chosen column indices."""

    def __init__(self, title: str, columns: Sequence[ColumnSample], max_count: int) -> None:
        super().__init__()
        self._title = title
        self._options = {"": "None", **{str(column.index): describe_column(column) for column in columns}}
        self._max_count = max_count
        self._is_missing = False
        self._chosen: list[int] = []
        self._menus: list[ChoiceField] = []
        self._menu_layout = create_vbox(spacing=3)
        self._add_button = create_button("+ column", self._append_menu, "Combine this column with another.")
        self._add_button.setAccessibleName(f"{title}: add a column")
        self._add_button.setFlat(True)
        size_policy = self._add_button.sizePolicy()
        size_policy.setRetainSizeWhenHidden(True)
        self._add_button.setSizePolicy(size_policy)
        layout = create_hbox(self._menu_layout, create_vbox(self._add_button, None))
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_columns(self, chosen: Sequence[int], *, is_missing: bool) -> None:
        """`is_missing` says whether the field still needs a column."""
        self._chosen = list(chosen)
        self._is_missing = is_missing
        self._show_menus(max(len(chosen), 1))

    def _show_menus(self, menu_count: int) -> None:
        for index in range(len(self._menus), menu_count):
            menu = create_narrow_menu(self._title, self._options)
            menu.setAccessibleName(f"{self._title}, column {index + 1}" if index else self._title)
            menu.setPlaceholderText("Choose a column…")
            menu.setMaxVisibleItems(_MAX_VISIBLE_ITEMS)
            menu.edited.connect(partial(self._on_menu_edited, index))
            self._menu_layout.addWidget(menu)
            self._menus.append(menu)
        for index, menu in enumerate(self._menus):
            if index < len(self._chosen):
                menu.show_value(self._chosen[index])
            else:
                with QSignalBlocker(menu):
                    menu.setCurrentIndex(-1 if index or self._is_missing else 0)
            menu.setVisible(index < menu_count)
        self._add_button.setVisible(len(self._chosen) == menu_count < self._max_count)

    def _append_menu(self) -> None:
        self._show_menus(len(self._chosen) + 1)
        self._menus[len(self._chosen)].setFocus()

    def _on_menu_edited(self, index: int, option: str) -> None:
        chosen = list(self._chosen)
        chosen[index : index + 1] = [int(option)] if option else []
        self._chosen = list(dict.fromkeys(chosen))
        self.edited.emit(self._chosen)


class ColumnChecklist(QComboBox):
    """For a field of many columns: a menu that opens a list, in which a click or a drag checks columns."""

    edited = Signal(object)
    """The list of the chosen column indices."""

    def __init__(self, title: str, columns: Sequence[ColumnSample]) -> None:
        super().__init__()
        self.addItem("")
        self.setObjectName("checklist")
        self.setAccessibleName(title)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._columns = columns
        self._placeholder = ""
        self._list = QListWidget()
        self._list.setAccessibleName(title)
        self._list.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        row_height = APPEARANCE.get_lines_height(1.5)
        for column in columns:
            item = QListWidgetItem(describe_column(column), self._list)
            # The check box only displays the selection, so that a click anywhere in the row toggles it.
            item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
            item.setSizeHint(QSize(0, row_height))
        self._list.itemSelectionChanged.connect(self._on_selection_changed)
        height = row_height * min(len(columns), _MAX_VISIBLE_ITEMS) + 2 * self._list.frameWidth()
        self._list.setFixedSize(APPEARANCE.get_digits_width(_LIST_WIDTH_DIGITS), height)
        self._popup = QMenu(self)
        action = QWidgetAction(self._popup)
        action.setDefaultWidget(self._list)
        self._popup.addAction(action)

    def showPopup(self) -> None:
        self._popup.popup(self.mapToGlobal(self.rect().bottomLeft()))
        self._list.setFocus()

    def show_columns(self, chosen: Sequence[int], *, is_missing: bool) -> None:
        self._placeholder = "Choose columns…" if is_missing else "None"
        with QSignalBlocker(self._list):
            for index in range(self._list.count()):
                self._list.item(index).setSelected(index in chosen)
        self._show_selection()

    def _list_selection(self) -> list[int]:
        return [index for index in range(self._list.count()) if self._list.item(index).isSelected()]

    def _show_selection(self) -> None:
        for item in map(self._list.item, range(self._list.count())):
            item.setCheckState(Qt.CheckState.Checked if item.isSelected() else Qt.CheckState.Unchecked)
        titles = [get_column_title(self._columns[index]) for index in self._list_selection()]
        self.setItemText(0, format_list(titles, _EXAMPLE_COUNT) or self._placeholder)

    def _on_selection_changed(self) -> None:
        self._show_selection()
        self.edited.emit(self._list_selection())
