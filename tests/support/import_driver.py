"""Operates the widgets of the import dialog as a user does."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialogButtonBox, QListWidget, QMenu, QPushButton, QWidget

from engine.designs import DESIGNS
from gui.document import drafts
from gui.forms.sheet.filtering import FilterDialog
from gui.import_dialog.bar_chart import BarChart
from gui.import_dialog.column_fields import ColumnChecklist
from gui.import_dialog.dialog import ImportDialog
from tests.support.user import find_by_text


def _parse_heading(item_text):
    return item_text.partition("   (")[0]


class ImportDriver:
    def __init__(self, user, directory):
        self.user = user
        self.document = user.window.document
        self._directory = directory

    def write_file(self, name, text):
        (self._directory / name).write_text(text, encoding="utf-8")
        return self._directory / name

    def import_files(self, *paths, design="serials"):
        self.document.show_design(design)
        self.user.window.importer.import_file(*paths)
        self.user.wait_until_idle()

    def import_text(self, text, design="serials"):
        self.import_files(self.write_file("data.csv", text), design=design)

    @property
    def dialog(self):
        return next((dialog for dialog in self.user.window.findChildren(ImportDialog) if dialog.isVisible()), None)

    @property
    def draft(self):
        return self.document.design_state.draft

    @property
    def study(self):
        return drafts.to_study(DESIGNS[self.document.design], self.draft)

    @property
    def can_import(self):
        return next(button for button in self.dialog.findChildren(QPushButton) if button.isDefault()).isEnabled()

    @property
    def headline(self):
        return self.find_widget("summary-headline").text()

    @property
    def bars(self):
        return [(bar.label, *bar.segments) for bar in self.dialog.findChild(BarChart).summary.bars]

    @property
    def answer_labels(self):
        return [button.text() for button in self.find_widget("issue").findChildren(QPushButton)]

    @property
    def rows(self):
        """Each row's reason for exclusion, and its cells."""
        model = self.find_widget("preview").model()
        return [
            [model.headerData(row, Qt.Orientation.Vertical).rpartition("   ")[0]]
            + [model.index(row, column).data() for column in range(model.columnCount())]
            for row in range(model.rowCount())
        ]

    def list_widgets(self, name="", widget_type=QWidget):
        self.user.wait_until_idle()
        widgets = self.dialog.findChildren(widget_type, name) if name else self.dialog.findChildren(widget_type)
        return [widget for widget in widgets if widget.isVisible()]

    def find_widget(self, name):
        return self.list_widgets(name)[0]

    def click_button(self, prefix):
        assert self.dialog is not None
        self.user.click_button(prefix, self.dialog)

    def confirm_if_asked(self):
        if self.dialog is not None:
            self.click_button("Import")

    def select_option(self, name, prefix):
        menu = self.find_widget(name)
        assert menu.isEnabled()
        options = (index for index in range(menu.count()) if menu.itemData(index) is not None)
        menu.setCurrentIndex(next(index for index in options if menu.itemText(index).startswith(prefix)))
        self.user.wait_until_idle()

    def answer_question(self, prefix):
        card = self.find_widget("issue")
        if menu := card.findChild(QComboBox):
            self.select_option(menu.objectName(), prefix)
        else:
            self.user.click_button(prefix, card)

    def get_columns(self, title):
        """Return the headings that the menus of the field `title` display."""
        return [_parse_heading(menu.currentText()) for menu in self.list_widgets(title, QComboBox)]

    def set_columns(self, title, *headings):
        """Give the field `title` exactly the columns `headings`."""
        for checklist in self.list_widgets(widget_type=ColumnChecklist):
            if checklist.accessibleName() == title:
                self._check_columns(checklist, headings)
                return
        for index, heading in enumerate(headings):
            if index == len(self.list_widgets(title, QComboBox)):
                buttons = self.list_widgets(widget_type=QPushButton)
                next(button for button in buttons if button.accessibleName() == f"{title}: add a column").click()
            self._select_column(title, index, heading)
        while (current := self.get_columns(title))[len(headings) :] and current not in ([""], ["None"]):
            self._select_column(title, len(current) - 1, "None")

    def _select_column(self, title, index, heading):
        menu = self.list_widgets(title, QComboBox)[index]
        assert menu.isEnabled()
        menu.setCurrentIndex([_parse_heading(menu.itemText(item)) for item in range(menu.count())].index(heading))
        self.user.wait_until_idle()

    def _check_columns(self, checklist, headings):
        checklist.showPopup()
        column_list = checklist.findChild(QListWidget)
        for item in map(column_list.item, range(column_list.count())):
            if item.isSelected() != (_parse_heading(item.text()) in headings):
                column_list.scrollToItem(item)
                position = column_list.visualItemRect(item).center()
                self.user.qtbot.mouseClick(column_list.viewport(), Qt.MouseButton.LeftButton, pos=position)
                self.user.wait_until_idle()
        checklist.findChild(QMenu).close()

    def set_filter(self, heading, *, keep=None, exclude=()):
        menu = self.find_widget("add-filter").menu()
        menu.aboutToShow.emit()
        next(action for action in menu.actions() if action.text() == heading).trigger()
        dialog = next(dialog for dialog in self.dialog.findChildren(FilterDialog) if dialog.isVisible())
        value_list = dialog.findChild(QListWidget)
        for item in map(value_list.item, range(value_list.count())):
            passes = item.text() not in exclude and (keep is None or item.text() in keep)
            item.setCheckState(Qt.CheckState.Checked if passes else Qt.CheckState.Unchecked)
        dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok).click()
        self.user.wait_until_idle()

    def assign_role(self, column, title):
        """Choose the role `title` in the menu of the table's header."""
        find_by_text(self.find_widget("preview").build_column_menu(column).actions(), title).trigger()
        self.user.wait_until_idle()
