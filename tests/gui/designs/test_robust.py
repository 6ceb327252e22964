"""The robust design, from a file through the real window."""

from gui.document.state import load_examples
from gui.widgets.theme import APPEARANCE
from tests.support.robust_tables import LENGTHS, START_DATES, TABLES


def test_a_log_with_sessions_leads_to_the_robust_design_in_one_click(driver):
    driver.import_text(TABLES["session, date and night"][0], "histories")
    driver.click_button("Switch to Robust design")
    assert driver.headline == "8 individuals, 29 captures, up to 3 occasions in each of 3 sessions"
    driver.click_button("Import")
    assert (driver.study["session_lengths"], driver.study["names"]) == (LENGTHS, START_DATES)
    assert driver.user.figure.title.startswith("Population size over time")


def test_histories_without_sessions_take_their_lengths_from_the_form(driver):
    driver.import_text("11010011 1 0;\n10100000 0 1;\n01111100 1 1;\n00101110 2 1;\n00011011 1 3;", "robust")
    if driver.dialog is not None:
        driver.click_button("Import")
    assert "number of occasions in each session" in driver.user.error
    driver.user.type_text("session_lengths", "3, 2, 3")
    assert not driver.user.error and driver.user.figure.title.startswith("Population size over time")


def test_the_population_view_shows_the_last_session(user):
    user.window.files.load_example("robust", load_examples("robust")[0])
    user.wait_until_idle()
    user.select_view("Population")
    assert "you saw 72. About 28 went unseen" in user.figure.caption
    assert user.legend[-1] == "Unseen, estimated: 28"


def test_formula_steps_that_exceed_the_panel_can_be_scrolled(user):
    user.window.files.load_example("robust", load_examples("robust")[0])
    user.wait_until_idle()
    user.select_view("Working")
    plot = user.page.panel.plot
    user.qtbot.waitUntil(lambda: plot.height() > plot.parentWidget().height() and not plot.figure_layout.missing_height)
    user.select_view("Trend")
    user.qtbot.waitUntil(lambda: plot.height() == plot.parentWidget().height())


def test_session_lengths_may_be_separated_by_spaces(user):
    user.select_option("design", "Robust design")
    headline = user.headline
    user.type_text("session_lengths", "4 4 4 4 4")
    assert not user.error and user.headline == headline


def test_invalid_inputs_do_not_display_the_result_of_another_design(user):
    user.select_option("design", "Robust design")
    user.trigger_more_action("Clear")
    user.select_option("design", "Two samples in strata")
    user.select_option("design", "Robust design")
    assert user.headline == "…" and not user.page.notes.notes and not user.page.tables.isVisible()
    user.trigger_action("Undo")
    assert user.headline == "99.9" and user.page.tables.isVisible()


def test_the_caption_of_a_stale_figure_is_dimmed(user):
    user.select_option("design", "Robust design")
    user.type_text("session_lengths", "4")
    caption = user.find_widget("caption")
    assert "The trend is" in caption.text()
    assert caption.palette().color(caption.foregroundRole()).name() == APPEARANCE.theme.disabled
