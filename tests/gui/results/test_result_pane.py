"""The headline, the notes, the tabs and the table around the plot."""

import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

from engine.errors import SuggestedFix
from engine.notes import Note
from gui.document.drafts import Draft, InputData
from gui.figures.views import View
from tests.support.accessibility import list_controls
from tests.support.user import find_by_text

YEARS = {
    f"{site} {year}": {"caught": [first + year % 10, 24, 9], "period": year, "labels": {"site": site}}
    for site, first in (("Weir", 60), ("Ford", 80))
    for year in (2020, 2021, 2022)
}


def resize_window(user, width, height):
    user.window.resize(width, height)
    user.wait_until_idle()
    QApplication.processEvents()


def test_the_headline_names_its_subject_its_model_and_the_other_reading(user):
    assert user.find_widget("subject").text() == "Population size · Maximum likelihood"
    assert user.find_widget("headline-detail").text().startswith("As field data")
    user.select_option("calibration", "Field data")
    assert user.find_widget("headline-detail").text().startswith("If the sample was random: 3,696 to 11,882.")
    assert user.page.tables.current_table.table.rows[0].label == "Maximum likelihood, widened for field data"
    user.select_tab("German tank")
    assert user.find_widget("subject").text().endswith(" · Goodman")


def test_the_headline_names_the_period_and_the_open_group(user):
    user.window.document.set_draft("removal", Draft(InputData({"groups": YEARS})), "import")
    user.wait_until_idle()
    assert user.find_widget("subject").text() == "Population size in 2022"
    user.select_view("Groups")
    user.click_button("Periods", user.page.tables)
    assert user.page.tables.current_table.table.row_keys == ["2020", "2021", "2022"]
    user.page.panel.plot.mark_clicked.emit("Weir 2021")
    user.wait_until_idle()
    assert user.find_widget("subject").text().startswith("Population size of “Weir 2021”")


def test_a_total_has_no_intervals_tab_and_keeps_its_row(user):
    user.trigger_action("Six sites")
    assert "intervals" not in [view.key for view in user.page.output.views]
    user.click_button("Overall")
    assert "density" in user.page.tables.current_table.table.row_keys


@pytest.mark.parametrize("width", [960, 1366])
def test_warnings_are_displayed_in_full(user, width):
    resize_window(user, width, 700)
    text = "This warning is far too long for one line, so do not trust a truncated one. " * 3
    fix = SuggestedFix("Switch to an open population", {})
    user.page.notes.show_notes([Note("code", "warning", f"{index} {text}", fix) for index in range(4)])
    user.qtbot.wait(20)
    labels = [label for label in user.page.notes.findChildren(QLabel, "warning") if label.isVisible()]
    assert len(labels) == 3 and user.page.notes.expand_button.text().startswith("1 more warning")
    for label in labels:
        assert label.text().endswith(text) and label.height() >= label.heightForWidth(label.width())


@pytest.mark.parametrize("gesture", ["escape", "click outside", "click inside"])
def test_escape_or_a_click_outside_closes_the_notes(user, gesture):
    user.type_text("recaptured", "1")
    user.page.notes.expand_button.click()
    overlay = user.find_widget("notes")
    if gesture == "escape":
        user.qtbot.keyClick(user.find_widget("recaptured"), Qt.Key.Key_Escape)
    else:
        target = overlay.viewport() if gesture == "click inside" else user.find_widget("marked")
        user.qtbot.mouseClick(target, Qt.MouseButton.LeftButton)
    assert overlay.isVisible() == user.page.notes.expand_button.isChecked() == (gesture == "click inside")


def test_the_table_grows_with_the_window_up_to_its_rows(user):
    table = user.page.tables.current_table
    resize_window(user, 1366, 700)
    assert 5 * table.rowHeight(0) <= table.viewport().height() < user.page.panel.plot.height()
    resize_window(user, 1920, 1040)
    assert table.viewport().height() == pytest.approx(table.table.row_count * table.rowHeight(0), abs=3)


@pytest.mark.parametrize("example", ["Stadium: 300", "1,200 patients", "250 mice"])
def test_the_table_ends_on_a_whole_row(user, example):
    resize_window(user, 1366, 700)
    user.trigger_action(example)
    user.qtbot.wait(20)
    table = user.page.tables.current_table
    assert table.viewport().height() % table.row_height <= 2
    assert table.columnWidth(0) > table.fontMetrics().horizontalAdvance(table.table.format_row(0)[0])


def test_choosing_another_table_makes_room_for_its_rows(user):
    resize_window(user, 1366, 900)
    user.trigger_action("Four sites")
    user.click_button("By group")
    height = user.page.tables.height()
    user.click_button("Periods")
    assert user.page.tables.height() > height


def test_the_buttons_stay_beside_the_tabs_of_a_class(user):
    resize_window(user, 1366, 700)
    user.trigger_action("A class compares")
    user.qtbot.wait(20)
    panel = user.page.panel
    export_button = find_by_text(panel.findChildren(QAbstractButton), "Export")
    assert export_button.mapTo(panel, QPoint()).y() < panel.tabs.geometry().bottom()


def test_twelve_tabs_fit_a_laptop_screen_unabbreviated(user, monkeypatch):
    titles = "Replicates Likelihood Population Posterior Working Intervals Bootstrap Checks Coverage Sensitivity"
    views = [View(title, title, "gui.figures.views.intervals", bool) for title in [*titles.split(), "What if", "Plan"]]
    monkeypatch.setattr("gui.designs.list_views", lambda *_: views)
    resize_window(user, 1366, 700)
    user.type_text("marked", "301")
    user.qtbot.wait(20)
    tabs = user.page.panel.tabs
    assert tabs.count() == 12 and tabs.width() >= tabs.sizeHint().width() and user.window.width() == 1366
    assert tabs.visibleRegion().contains(tabs.tabRect(11).center())
    user.click_button("Pin")
    assert user.window.document.design_state.pins


def test_fit_is_unchecked_by_a_zoom_and_undoes_it(user):
    (fit_button,) = (button for button in user.page.findChildren(QAbstractButton) if button.text() == "Fit")
    plot = user.page.panel.plot
    user.qtbot.keyClick(plot, Qt.Key.Key_Plus)
    assert not fit_button.isChecked()
    user.click_button("Fit")
    assert fit_button.isChecked() and plot.zoom_ranges is None


def test_the_plot_has_a_context_menu(user):
    viewport = user.page.panel.plot.viewport()
    texts = []

    def read_and_close_menu():
        menu = QApplication.activePopupWidget()
        texts.extend(action.text().replace("&", "") for action in menu.actions())
        menu.close()

    QTimer.singleShot(0, read_and_close_menu)
    QApplication.sendEvent(viewport, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(50, 50), QPoint(50, 50)))
    assert {"Reset zoom", "Copy plot", "Export plot…"} <= set(texts)


def test_presenting_gives_the_screen_to_the_plot_and_leaving_restores_every_size(user, monkeypatch):
    monkeypatch.setattr("gui.main_window.layout_manager._MIN_PRESENTATION_DIGITS", 90)
    monkeypatch.setattr("gui.main_window.layout_manager._MIN_PRESENTATION_LINES", 20)
    user.page.moveSplitter(450, 1)
    user.qtbot.wait(20)
    plot = user.page.panel.plot
    sizes = {widget: widget.size() for widget in list_controls(user.window) if widget is not plot}
    user.click_button("Present")
    user.qtbot.wait(20)
    assert user.window.isFullScreen() and not user.page.tables.isVisible() and plot.width() > 0.9 * user.window.width()
    user.click_button("Inputs")
    assert user.find_widget("marked").width() > sizes[user.find_widget("marked")].width()
    user.click_button("Leave")
    user.qtbot.wait(50)
    assert {widget: widget.size() for widget in sizes} == sizes
