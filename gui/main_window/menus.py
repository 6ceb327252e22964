"""The menus, and the toolbar buttons that share their actions."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QSettings
from PySide6.QtGui import QAction, QActionGroup, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QMenu, QPlainTextEdit, QTextEdit

from engine.designs import DESIGNS
from gui.document.state import Pin, load_examples
from gui.forms.design_field import group_designs
from gui.main_window import desktop_shortcut
from gui.main_window.files import list_recent_paths
from gui.main_window.page import AnalysisPage
from gui.widgets import theme
from gui.widgets.common import create_hbox, escape_mnemonics, format_tooltip, wrap_layout
from gui.widgets.icons import create_tool_button, set_themed_icon

if TYPE_CHECKING:
    from gui.main_window.window import MainWindow

Key = QKeySequence.StandardKey

_TEXT_COMMANDS = (
    ("Cut", "cut", Key.Cut),
    ("Copy", "copy", Key.Copy),
    ("Paste", "paste", Key.Paste),
    ("Select All", "selectAll", Key.SelectAll),
)
"""The menu text, the text widgets' method and the shortcut of each."""


def _add_action(
    menu: QMenu,
    text: str,
    callback: Callable[[], object],
    *shortcuts: str | Key,
    tip: str = "",
    icon: str = "",
    button_text: str = "",
) -> QAction:
    action = menu.addAction(text)
    if icon:
        set_themed_icon(action, icon)
    sequences = []
    for shortcut in shortcuts:
        sequences += QKeySequence.keyBindings(shortcut) if isinstance(shortcut, Key) else [QKeySequence(shortcut)]
    action.setShortcuts(list({sequence.toString(): sequence for sequence in sequences}.values()))
    action.setToolTip(format_tooltip(f"{action.iconText()}. {tip}" if tip else ""))
    if button_text:
        action.setIconText(button_text)
    action.triggered.connect(lambda: callback())  # noqa: PLW0108 - drops the signal's argument
    return action


def _create_divider() -> QFrame:
    divider = QFrame()
    divider.setObjectName("divider")
    divider.setFixedSize(1, 18)
    return divider


class Menus(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        # The actions that are enabled only if there is a result, a figure or a table.
        self._result_actions: list[QAction] = []
        self._figure_actions: list[QAction] = []
        self._table_actions: list[QAction] = []
        menu_bar = window.menuBar()
        self._populate_file_menu(menu_bar.addMenu("&File"))
        self._populate_edit_menu(menu_bar.addMenu("&Edit"))
        self._populate_view_menu(menu_bar.addMenu("&View"))
        self._examples_menu = menu_bar.addMenu("E&xamples")
        self._populate_help_menu(menu_bar.addMenu("&Help"))
        # The shortcuts must still work while presentation mode hides the menu bar.
        window.addActions(
            [action for menu in menu_bar.findChildren(QMenu) for action in menu.actions() if action.shortcuts()]
        )
        self._build_toolbar()

    def _build_toolbar(self) -> None:
        buttons = create_hbox(
            *(create_tool_button(action, show_text=True) for action in (self._open, self._import, self._save)),
            _create_divider(),
            *(create_tool_button(action, show_text=False) for action in (self._undo, self._redo)),
            _create_divider(),
            create_tool_button(self._report, show_text=True),
            create_tool_button(self._window.layout_manager.present_action, show_text=True),
            spacing=2,
        )
        buttons.setContentsMargins(0, 0, 8, 4)
        self.toolbar = wrap_layout(buttons)
        self._window.tabs.setCornerWidget(self.toolbar)

    def register_page(self, page: AnalysisPage) -> None:
        page.output_changed.connect(self.update_actions)
        page.output_changed.connect(self._populate_examples_menu)
        page.panel.plot.zoom_changed.connect(self._update_reset_action)
        actions = self._reset, self._pin, self._unpin, self._edit_plot, self._copy_plot, self._export
        page.panel.add_buttons(
            [create_tool_button(action, show_text=action in (self._pin, self._export)) for action in actions]
        )
        page.panel.plot.addActions(
            [self._reset, self._pin, self._edit_plot, self._copy_plot, self._export, self._save_points]
        )
        page.tables.addActions([self._copy_table, self._save_table])

    def _populate_file_menu(self, menu: QMenu) -> None:
        files = self._window.files
        importer = self._window.importer
        sharing = self._window.sharing
        _add_action(menu, "&New", files.create_document, Key.New)
        self._open = _add_action(menu, "&Open…", files.choose_and_open, Key.Open, icon="folder-open")
        self._recent_menu = menu.addMenu("Open &recent")
        self._recent_menu.aboutToShow.connect(self._populate_recent_menu)
        self._import = _add_action(
            menu, "&Import data…", importer.choose_file, "Ctrl+I", icon="file-input", button_text="Import"
        )
        self._table_actions.append(_add_action(menu, "Re&load data", importer.reload, "F5"))
        self._table_actions.append(_add_action(menu, "Append &data…", importer.append))
        menu.addSeparator()
        self._save = _add_action(menu, "&Save", files.save, Key.Save, icon="save")
        _add_action(menu, "Save &as…", files.save_as, "Ctrl+Shift+S")
        self._result_actions.append(_add_action(menu, "Save a &copy for sharing…", files.save_copy_for_sharing))
        menu.addSeparator()
        self._export = _add_action(
            menu,
            "&Export plot…",
            sharing.export_plot,
            "Ctrl+E",
            tip="As PNG, SVG or PDF.",
            icon="download",
            button_text="Export",
        )
        self._save_points = _add_action(menu, "Save the plot's &points as CSV…", sharing.save_points)
        self._figure_actions += [self._export, self._save_points]
        self._save_table = _add_action(menu, "Save the &table…", sharing.save_table)
        self._report = _add_action(
            menu, "&Write a report…", sharing.write_report, "Ctrl+R", icon="file-text", button_text="Report"
        )
        self._result_actions += [self._save_table, self._report]
        menu.addSeparator()
        _add_action(menu, "&Quit", self._window.close, "Ctrl+Q")

    def _populate_edit_menu(self, menu: QMenu) -> None:
        document = self._window.document
        sharing = self._window.sharing
        self._undo = _add_action(menu, "&Undo", document.undo, Key.Undo, icon="undo-2")
        self._redo = _add_action(menu, "&Redo", document.redo, Key.Redo, "Ctrl+Y", icon="redo-2")
        menu.addSeparator()
        if sys.platform == "darwin":
            # Native dialogs receive these shortcuts only from menu items with these names.
            for text, method_name, shortcut in _TEXT_COMMANDS:
                _add_action(menu, text, partial(self._send_to_focus_widget, method_name, shortcut), shortcut)
        _add_action(menu, "&Paste data", self._window.importer.paste, "" if sys.platform == "darwin" else Key.Paste)
        self._copy_plot = _add_action(
            menu, "&Copy plot", sharing.copy_plot, "Ctrl+Shift+C", tip="As a picture.", icon="copy", button_text="Copy"
        )
        self._edit_plot = _add_action(
            menu, "&Edit plot…", sharing.edit_plot, tip="Its title, axis labels and limits.", icon="pencil"
        )
        self._figure_actions += [self._copy_plot, self._edit_plot]
        self._copy_table = _add_action(menu, "Copy &table", sharing.copy_table)
        self._result_actions.append(self._copy_table)
        menu.addSeparator()
        self._add_pin_actions(menu)

    def _add_pin_actions(self, menu: QMenu) -> None:
        sharing = self._window.sharing
        self._pin = _add_action(
            menu,
            "P&in this result",
            sharing.add_pin,
            "Ctrl+P",
            tip="Keep this result on show, to compare it with the next.",
            icon="pin",
            button_text="Pin",
        )
        self._result_actions.append(self._pin)
        self._unpin = _add_action(
            menu,
            "Remove &all pins",
            sharing.remove_all_pins,
            "Ctrl+Shift+P",
            tip="The Edit menu removes or renames one.",
            icon="pin-off",
            button_text="Unpin",
        )
        self._pin_menus = []
        for title, callback in (("Remove &one pin", sharing.remove_pin), ("Re&name a pin", sharing.rename_pin)):
            pin_menu = menu.addMenu(title)
            pin_menu.aboutToShow.connect(partial(self._populate_pin_menu, pin_menu, callback))
            self._pin_menus.append(pin_menu)

    def _populate_view_menu(self, menu: QMenu) -> None:
        tabs = self._window.tabs
        layout_manager = self._window.layout_manager
        for index in range(tabs.count()):
            _add_action(menu, tabs.tabText(index), partial(tabs.setCurrentIndex, index), f"Ctrl+{index + 1}")
        menu.addSeparator()
        _add_action(menu, "&Next view", partial(self._step_view, 1), "Ctrl+]")
        _add_action(menu, "&Previous view", partial(self._step_view, -1), "Ctrl+[")
        self._reset = _add_action(
            menu,
            "&Reset zoom",
            self._reset_zoom,
            "Ctrl+0",
            tip="Or double-click the plot.",
            icon="scan",
            button_text="Reset",
        )
        menu.addSeparator()
        menu.addActions(list(layout_manager.pane_actions.values()))
        menu.addSeparator()
        menu.addAction(layout_manager.present_action)
        set_themed_icon(layout_manager.present_action, "presentation")
        _add_action(menu, "&Larger text", partial(layout_manager.step_scale, 1), Key.ZoomIn, "Ctrl+=")
        _add_action(menu, "&Smaller text", partial(layout_manager.step_scale, -1), Key.ZoomOut)
        _add_action(menu, "&Usual text size", partial(layout_manager.set_scale, 1.0))
        theme_menu = menu.addMenu("T&heme")
        theme_group = QActionGroup(theme_menu)
        for key, text in theme.THEME_CHOICES.items():
            action = theme_group.addAction(_add_action(theme_menu, text, partial(self._set_theme, key)))
            action.setCheckable(True)
            action.setChecked(QSettings().value("theme", "system") == key)

    def _populate_help_menu(self, menu: QMenu) -> None:
        window = self._window
        _add_action(menu, "&Help on this study", window.show_help, "F1")
        _add_action(menu, "&Manual", partial(window.show_help, "index"))
        if desktop_shortcut.can_add_shortcut():
            _add_action(menu, "Add a &desktop shortcut", partial(desktop_shortcut.add_shortcut, window))
        _add_action(menu, "&About Unseen", partial(window.show_help, "about"))

    def _populate_examples_menu(self) -> None:
        """This is deferred until the first output, because reading every example would delay start-up."""
        if not self._examples_menu.isEmpty():
            return
        for designs in group_designs(DESIGNS).values():
            self._examples_menu.addSeparator()
            for design in designs:
                design_menu = self._examples_menu.addMenu(escape_mnemonics(design.title))
                for draft in load_examples(design.key):
                    if "title" in draft.options:
                        load_example = partial(self._window.files.load_example, design.key, draft)
                        _add_action(design_menu, escape_mnemonics(draft.options["title"]), load_example)

    def _populate_recent_menu(self) -> None:
        menu = self._recent_menu
        menu.clear()
        for path in list_recent_paths():
            _add_action(
                menu, escape_mnemonics(f"{path.name}  —  {path.parent}"), partial(self._window.files.open, path)
            )
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _populate_pin_menu(self, menu: QMenu, callback: Callable[[Pin], object]) -> None:
        menu.clear()
        for pin in self._window.document.design_state.pins:
            _add_action(menu, escape_mnemonics(pin.label), partial(callback, pin))

    def _send_to_focus_widget(self, method_name: str, shortcut: Key) -> None:
        widget = QApplication.focusWidget()
        if isinstance(widget, QLineEdit | QPlainTextEdit | QTextEdit):
            getattr(widget, method_name)()
        elif shortcut == Key.Paste:
            self._window.importer.paste()
        elif widget is not None:
            combination = QKeySequence(shortcut)[0]  # type: ignore[index]
            event = QKeyEvent(QEvent.Type.KeyPress, combination.key(), combination.keyboardModifiers())
            QApplication.sendEvent(widget, event)

    def _reset_zoom(self) -> None:
        self._window.page.panel.reset_axes()

    def _step_view(self, step: int) -> None:
        tabs = self._window.page.panel.tabs
        tabs.setCurrentIndex((tabs.currentIndex() + step) % max(tabs.count(), 1))

    def _set_theme(self, key: str) -> None:
        QSettings().setValue("theme", key)
        theme.APPEARANCE.apply(key)

    def update_actions(self) -> None:
        window = self._window
        pin_actions = [self._unpin, *(menu.menuAction() for menu in self._pin_menus)]
        for actions, is_enabled in (
            (self._result_actions, window.sharing.has_result),
            (self._figure_actions, window.sharing.has_figure),
            (pin_actions, bool(window.document.design_state.pins)),
            (self._table_actions, window.importer.table is not None),
        ):
            for action in actions:
                action.setEnabled(is_enabled)
        self._update_reset_action()
        self.update_undo_actions()

    def _update_reset_action(self) -> None:
        self._reset.setEnabled(self._window.page.panel.has_custom_axes)

    def update_undo_actions(self) -> None:
        document = self._window.document
        for action, verb, step_name in (
            (self._undo, "&Undo", document.undo_action),
            (self._redo, "&Redo", document.redo_action),
        ):
            action.setText(f"{verb} {step_name}".strip())
            action.setEnabled(bool(step_name))
