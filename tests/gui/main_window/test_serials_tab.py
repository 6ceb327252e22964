import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from gui.figures.description import Rug
from tests.support.cases import ROOT


@pytest.fixture
def serials_user(user):
    user.select_tab("German tank")
    return user


def test_it_opens_on_the_ten_tanks_with_their_rug(serials_user):
    assert serials_user.headline == "81.5"
    (rug,) = (item for item in serials_user.figure.items if isinstance(item, Rug))
    assert rug.x.tolist() == [6, 17, 26, 28, 46, 49, 66, 71, 74, 75]


def test_typed_serials_give_the_estimate(serials_user):
    serials_user.type_text("serials", "12, 17, 33, 35, 50")
    assert serials_user.headline == "59"


def test_the_first_serial_can_be_given_or_unknown(serials_user):
    serials_user.select_option("first.mode", "Unknown")
    assert serials_user.headline == "83.3"
    serials_user.select_option("first.mode", "I know it")
    serials_user.type_text("first", "0")
    assert serials_user.headline == "82.6"
    serials_user.type_text("first", "10")
    assert "serial 6 was seen" in serials_user.error


def test_a_drawn_sample_marks_the_truth_and_follows_its_seed(serials_user):
    serials_user.click_button("Deal samples")
    serials_user.type_text("draw.count", "1")
    serials_user.type_text("draw.truth", "5000")
    draws = []
    for seed in ("4", "5", "4"):
        serials_user.type_text("draw.seed", seed)
        serials_user.find_widget("draw").click()
        serials_user.wait_until_idle()
        draws.append(serials_user.find_widget("serials").toPlainText())
    assert "True N 5,000" in serials_user.legend
    assert draws[0] == draws[2] != draws[1]


def test_the_bootstrap_view_explains_why_it_fails(serials_user):
    serials_user.select_view("Bootstrap")
    assert "Bootstrap of the largest 66 to 75" in serials_user.legend
    assert "never" in serials_user.find_widget("caption").text()


def test_a_suggested_fix_is_one_click_and_can_be_undone(serials_user):
    serials_user.type_text("serials", "6 17 49 75 46 71 26 66 28 74 740")
    serials_user.click_button("Put back")
    assert serials_user.headline == "806"
    serials_user.trigger_action("Undo fix")
    assert serials_user.headline == "81.5"


def test_a_series_opens_from_the_table_and_returns_to_the_total(serials_user):
    serials_user.trigger_action("Six factories")
    total = serials_user.headline
    table = serials_user.find_widget("groups")
    table.horizontalHeader().setSortIndicator(1, table.horizontalHeader().sortIndicatorOrder())
    table.setCurrentIndex(table.model().index(0, 0))
    serials_user.wait_until_idle()
    assert serials_user.figure.title.startswith("Likelihood: East, 3 serials")
    serials_user.click_button("Back to all groups")
    assert serials_user.headline == total


def test_dated_serials_give_a_rate_and_split_by_year(serials_user):
    serials_user.trigger_action("Dated invoices")
    serials_user.select_view("Dates")
    serials_user.select_option("dates.unit", "Day")
    assert "About 11.9 were issued a day" in serials_user.find_widget("caption").text()
    unsplit_headline = serials_user.headline
    serials_user.find_widget("by_year").click()
    serials_user.wait_until_idle()
    assert serials_user.headline == unsplit_headline
    assert list(serials_user.page.output.result.quantities) == ["issued-2025", "issued-2026"]


def test_typed_serials_can_be_opened_in_the_import_dialog(serials_user):
    serials_user.click_button("Parts")
    assert any(dialog.isVisible() for dialog in serials_user.window.findChildren(QDialog))


def test_the_first_serial_setting_expires_when_the_list_is_replaced(user):
    user.select_tab("German tank")
    user.click_button("Deal samples")
    user.type_text("draw.count", "1")
    user.qtbot.mouseClick(user.find_widget("draw"), Qt.MouseButton.LeftButton)
    user.wait_until_idle()
    assert user.find_widget("first.mode").currentText() == "I know it"
    user.type_text("serials", "4636 4490 3727 5613 4204 5790 4733 1529 2746 4523 3472 3675 5017 1732 1328")
    assert user.find_widget("first.mode").currentText() == "From the data"
    user.click_button("It starts at 1,001")
    user.find_widget("serials").appendPlainText("2945")
    user.wait_until_idle()
    assert user.find_widget("first").text() == "1,001" and "(exact)" in user.page.output.result.interval_text


def test_an_inferred_step_leaves_the_text_unchanged_and_can_be_reverted(user):
    user.select_tab("German tank")
    text = " ".join(f"{serial}0" for serial in (6, 17, 49, 75, 46, 71, 26, 66, 28, 74))
    user.type_text("serials", text)
    assert user.headline == "81.5" and user.find_widget("serials").toPlainText() == text
    user.click_button("Count every number")
    assert user.headline == "824"


def test_a_question_shows_each_answer_on_its_button(user):
    user.select_tab("German tank")
    user.find_widget("serials").setPlainText((ROOT / "tests/inputs/numbering/colours-on-one-sequence.txt").read_text())
    user.wait_until_idle()
    assert "one sequence" in user.error
    user.click_button("One sequence: 9,173")
    assert user.headline == "9,173"


def test_the_date_box_reads_the_curve(user):
    user.trigger_action("Dated invoices")
    user.select_view("Dates")
    day = str(user.window.document.design_state.draft.inputs["dates"][20])
    user.type_text("dates.by", day)
    assert user.figure.caption.startswith(f"By {day}, about")
    user.type_text("dates.serial", "60000")
    assert "Serial 60,000 was made about" in user.figure.caption
    user.click_button("By period")
    assert user.figure.title.startswith("Production by month")
