"""Pane visibility and text scale: as the user chose them, as a short window requires, or for presentation mode."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSettings, Qt
from PySide6.QtGui import QAction, QKeySequence

from gui.main_window.page import PANE_ICONS, AnalysisPage
from gui.widgets.common import create_hbox, wrap_layout
from gui.widgets.icons import create_tool_button, set_themed_icon
from gui.widgets.theme import APPEARANCE, TEXT_SCALES, bind_to_appearance

if TYPE_CHECKING:
    from gui.main_window.window import MainWindow

# The window size, in lines and digits of text, that a useful plot needs with the table and in presentation mode.
_MIN_LINES_WITH_TABLE = 28
_MIN_PRESENTATION_LINES = 31
_MIN_PRESENTATION_DIGITS = 112
_MARGIN_PIXELS = 170


@dataclass(frozen=True)
class _Layout:
    scale: float
    window_state: Qt.WindowState
    pane_visibility: dict[str, bool]


class LayoutManager(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._is_window_short = False
        self.pane_actions = {name: QAction(name, window, checkable=True, checked=True) for name in PANE_ICONS}
        for name, action in self.pane_actions.items():
            action.setToolTip(f"Show or fold away the {name.lower()}")
            action.toggled.connect(partial(self._set_pane_visible, name))
            set_themed_icon(action, PANE_ICONS[name])
        window.statusBar().addPermanentWidget(
            wrap_layout(create_hbox(*map(create_tool_button, self.pane_actions.values()), spacing=2))
        )
        self.present_action = QAction("Presen&t", window, checkable=True)
        self.present_action.setToolTip("Fill the screen with the answer and the plot, in large type (F11).")
        self.present_action.toggled.connect(self._set_presentation_mode)
        self.present_action.setShortcut("F11")
        self._normal_layout = _Layout(APPEARANCE.scale, Qt.WindowState.WindowNoState, {})
        bind_to_appearance(self, self.fit_to_window)

    def register_page(self, page: AnalysisPage) -> None:
        actions = self.pane_actions["Inputs"], self.present_action
        buttons = [create_tool_button(action, show_text=True) for action in actions]
        page.panel.add_buttons(buttons, is_for_presentation=True)
        page.set_presenting(self.present_action.isChecked())
        for name, action in self.pane_actions.items():
            page.set_pane_visible(name, action.isChecked())

    def _set_pane_visible(self, name: str, is_visible: bool) -> None:
        for page in self._window.pages.values():
            page.set_pane_visible(name, is_visible)
        if not (self.pane_actions["Plot"].isChecked() or self.pane_actions["Table"].isChecked()):
            self.pane_actions["Table" if name == "Plot" else "Plot"].setChecked(True)

    def fit_to_window(self) -> None:
        """Collapse the table when the window becomes too short for it and the plot, and restore it afterwards."""
        is_short = self._window.height() < APPEARANCE.get_lines_height(_MIN_LINES_WITH_TABLE) + _MARGIN_PIXELS
        if is_short != self._is_window_short and not self.present_action.isChecked():
            self._is_window_short = is_short
            self.pane_actions["Table"].setChecked(not is_short)

    def step_scale(self, step: int) -> None:
        index = min(max(TEXT_SCALES.index(APPEARANCE.scale) + step, 0), len(TEXT_SCALES) - 1)
        self.set_scale(TEXT_SCALES[index])

    def set_scale(self, scale: float) -> None:
        APPEARANCE.apply(scale=scale)
        if not self.present_action.isChecked():
            QSettings().setValue("scale", str(scale))

    def _set_presentation_mode(self, is_enabled: bool) -> None:
        window = self._window
        shortcuts = ("F11", "Esc") if is_enabled else ("F11",)
        self.present_action.setShortcuts([QKeySequence(shortcut) for shortcut in shortcuts])
        self.present_action.setIconText("Leave" if is_enabled else "Present")
        # The bars are never visible at the large scale, where their width could force the window beyond the screen.
        if is_enabled:
            pane_visibility = {name: action.isChecked() for name, action in self.pane_actions.items()}
            self._normal_layout = _Layout(APPEARANCE.scale, window.windowState(), pane_visibility)
            self._set_bars_visible(False)
            self._apply_layout(self._compute_presentation_layout())
        else:
            self._apply_layout(self._normal_layout)
            self._set_bars_visible(True)

    def _set_bars_visible(self, is_visible: bool) -> None:
        window = self._window
        for widget in (window.menuBar(), window.statusBar(), window.tabs.tabBar(), window.menus.toolbar):
            widget.setVisible(is_visible)
        for page in window.pages.values():
            page.set_presenting(not is_visible)

    def _compute_presentation_layout(self) -> _Layout:
        screen_size = self._window.screen().size()
        magnification = min(
            screen_size.height() / APPEARANCE.get_lines_height(_MIN_PRESENTATION_LINES),
            screen_size.width() / APPEARANCE.get_digits_width(_MIN_PRESENTATION_DIGITS),
        )
        max_scale = max(magnification, 1) * APPEARANCE.scale
        scale = max(scale for scale in TEXT_SCALES if scale <= max_scale)
        return _Layout(scale, Qt.WindowState.WindowFullScreen, {name: name == "Plot" for name in PANE_ICONS})

    def _apply_layout(self, layout: _Layout) -> None:
        for name, is_visible in layout.pane_visibility.items():
            self.pane_actions[name].setChecked(is_visible)
        APPEARANCE.apply(scale=layout.scale)
        self._window.setWindowState(layout.window_state)
