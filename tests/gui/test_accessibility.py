"""Every control has a name and shows its focus, and a disabled icon is fainter than an enabled one."""

import pytest
from PySide6.QtGui import QColor, QIcon
from PySide6.QtWidgets import QApplication, QDialog

from engine.designs import DESIGNS
from gui.widgets.collapsible import CollapsiblePanel
from gui.widgets.icons import get_icon
from gui.widgets.theme import APPEARANCE
from tests.support.accessibility import list_controls_without_visible_focus, list_unnamed_controls


def expand_form(user):
    for panel in user.page.findChildren(CollapsiblePanel):
        panel.expand()
    user.wait_until_idle()


@pytest.mark.parametrize("design", DESIGNS)
def test_every_control_of_every_view_has_an_accessible_name(user, design):
    user.window.document.show_design(design)
    user.window.document.set_settings({"what-if.runs": 10})
    user.wait_until_idle()
    expand_form(user)
    for view in user.page.output.views:
        user.select_view(view.title)
        assert list_unnamed_controls(user.window) == [], view.key


@pytest.mark.parametrize("design", ["two-sample", "histories", "serials"])
def test_every_control_shows_its_focus(user, design):
    user.window.document.show_design(design)
    user.wait_until_idle()
    expand_form(user)
    assert list_controls_without_visible_focus(user.window) == []


@pytest.mark.parametrize("command", ["Export", "Report", "What do you have?", "Manual"])
def test_the_controls_of_a_dialog_have_names_and_show_their_focus(user, command):
    if command == "Manual":
        user.trigger_action(command)
        dialog = user.window.help_window
    else:
        user.click_button(command)
        dialog = next(dialog for dialog in user.window.findChildren(QDialog) if dialog.isVisible())
    dialog.activateWindow()
    user.qtbot.waitUntil(lambda: QApplication.activeWindow() is dialog)
    assert list_unnamed_controls(dialog) == []
    assert list_controls_without_visible_focus(dialog) == []


@pytest.mark.parametrize("theme", ["Dark", "Light"])
def test_a_disabled_icon_has_less_contrast(user, theme):
    def measure_contrast(mode):
        image = get_icon("pin").pixmap(64, mode).toImage()
        colors = (image.pixelColor(x, 32) for x in range(64))
        stroke_color = max(colors, key=QColor.alpha)
        return abs(stroke_color.lightnessF() - QColor(APPEARANCE.theme.window).lightnessF())

    user.trigger_action(theme)
    assert measure_contrast(QIcon.Mode.Disabled) < 0.5 * measure_contrast(QIcon.Mode.Normal)
