"""Offers of another design for the same table. All data here are made up."""

import pytest

from engine.designs import DESIGNS
from engine.importing.derivation import derive
from gui.document.state import load_examples
from gui.workers.study_summary import summarize_study

WEEKS = "Week,Marked,Recaptured,Unmarked\n" + "".join(
    f"{week},{200 + 10 * week},{20 + week},{900 + 50 * week}\n" for week in range(1, 7)
)
SESSIONS = "ID,Session,Occasion\n" + "".join(
    f"t{tag},{session},{occasion}\n"
    for tag in range(20)
    for session in (1, 2, 3)
    for occasion in (1, 2, 3)
    if (tag * session + occasion) % 3 == 0 or tag % 7 == occasion
)


def open_table(driver, text, design):
    driver.import_text(text, design)
    if driver.dialog is not None:
        driver.click_button("Import")
    assert driver.document.design == design


@pytest.mark.parametrize("is_on_screen", [False, True])
def test_one_click_moves_weeks_to_the_stratified_design(driver, user, is_on_screen):
    open_table(driver, WEEKS, "two-sample")
    if is_on_screen:
        user.click_button("Columns…")
        driver.click_button("Switch to")
        driver.click_button("Apply")
    else:
        user.click_button("Switch to")
    assert driver.document.design == "stratified"
    assert list(driver.study["marked"]) == [210, 220, 230, 240, 250, 260]
    user.trigger_action("Undo")
    assert driver.document.design == "two-sample"


def test_one_click_moves_sessions_to_the_robust_design(driver, user):
    open_table(driver, SESSIONS, "histories")
    user.click_button(f"Switch to {DESIGNS['robust'].title}")
    assert driver.study["session_lengths"] == [3, 3, 3]


def test_a_chosen_design_that_can_read_the_file_is_kept(driver):
    driver.import_text("Date,Method\n" + "2020-05-01,Pass 1\n" * 9 + "2020-05-01,Pass 2\n" * 4, "removal")
    assert driver.find_widget("design").currentData() == "removal"
    assert driver.headline == "13 caught in 2 passes"


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_every_example_has_a_summary(design):
    for example in load_examples(design.key):
        summary = summarize_study(design, derive(design, design.tabulate(example.field_values)))
        assert summary.headline
        assert any(sum(bar.segments) > 0 for bar in summary.bars)
