"""A simulated user, who types and clicks in the real main window."""

import time

from PySide6.QtCore import QEventLoop, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QApplication, QMessageBox, QWidget

from gui.main_window.window import MainWindow

_TIMEOUT_SECONDS = 120


def find_by_text(items, prefix):
    """Return the first of `items`, which are buttons or actions, whose text without mnemonics starts with `prefix`."""
    return next(item for item in items if item.text().replace("&", "").startswith(prefix))


class User:
    """Every interaction waits until the worker is idle, so the window then displays its result."""

    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.window = MainWindow()
        self.window.resize(1280, 720)
        self.window.show()
        self.window.activateWindow()
        self.wait_until_idle()

    @property
    def page(self):
        return self.window.page

    @property
    def headline(self):
        return self.find_widget("headline").text()

    @property
    def figure(self):
        return self.page.panel.figure

    @property
    def legend(self):
        return [item.label for item in self.figure.items if item.label]

    @property
    def error(self):
        label = self.page.form.findChild(QWidget, "error")
        return label.text() if label.isVisible() else ""

    @property
    def message_box(self):
        """The message box that is open, if any."""
        return next((box for box in self.window.findChildren(QMessageBox) if box.isVisible()), None)

    def wait_until_idle(self):
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        QApplication.processEvents()
        while not self.window.worker.is_idle:
            assert time.monotonic() < deadline, f"the worker was still busy after {_TIMEOUT_SECONDS} s"
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def find_widget(self, name):
        """Return the visible widget of the current page whose object name is `name`."""
        return next(widget for widget in self.page.findChildren(QWidget, name) if widget.isVisible())

    def type_text(self, name, text):
        field = self.find_widget(name)
        field.setFocus()
        self.qtbot.keyClick(field, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        self.qtbot.keyClick(field, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(field, text)
        self.wait_until_idle()

    def select_option(self, name, label):
        combo_box = self.find_widget(name)
        index = combo_box.findText(label)
        assert index >= 0, f"the combo box {name!r} has no option {label!r}"
        combo_box.setCurrentIndex(index)
        self.wait_until_idle()

    def click_button(self, prefix, parent=None):
        buttons = (parent or self.window).findChildren(QAbstractButton)
        button = find_by_text((button for button in buttons if button.isVisible()), prefix)
        assert button.isEnabled()
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        self.wait_until_idle()

    def find_action(self, prefix):
        return find_by_text(self.window.findChildren(QAction), prefix)

    def trigger_action(self, prefix):
        action = self.find_action(prefix)
        assert action.isEnabled()
        action.trigger()
        self.wait_until_idle()

    def click_message_button(self, standard_button):
        self.message_box.button(standard_button).click()
        self.wait_until_idle()

    def _click_tab(self, tab_bar, title):
        index = [tab_bar.tabText(index) for index in range(tab_bar.count())].index(title)
        self.qtbot.mouseClick(tab_bar, Qt.MouseButton.LeftButton, pos=tab_bar.tabRect(index).center())
        self.wait_until_idle()

    def select_tab(self, title):
        self._click_tab(self.window.tabs.tabBar(), title)

    def select_view(self, title):
        self._click_tab(self.page.panel.tabs, title)

    def trigger_more_action(self, prefix):
        """Trigger an action of the table editor's More menu."""
        menu = self.find_widget("more").menu()
        menu.aboutToShow.emit()
        find_by_text(menu.actions(), prefix).trigger()
        self.wait_until_idle()

    def type_in_cell(self, view_row, column, text):
        sheet = self.find_widget("sheet")
        sheet.setCurrentIndex(sheet.model().index(view_row, column))
        for key in [*text, Qt.Key.Key_Return]:
            self.qtbot.keyClick(sheet.indexWidget(sheet.currentIndex()) or sheet, key)
        self.wait_until_idle()
