import numpy as np
import openpyxl
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox

from tests.support.cases import ROOT

INPUTS = ROOT / "tests" / "inputs"
TANKS = [6, 17, 49, 75, 46, 71, 26, 66, 28, 74]


def test_a_plain_file_needs_no_dialog_and_can_be_undone(driver, user):
    driver.document.show_design("serials")
    before = driver.draft
    driver.import_files(INPUTS / "prefix-and-zeros.csv")
    assert driver.dialog is None
    assert driver.study["serials"].tolist() == TANKS
    assert driver.draft.dataset.origin.name == "prefix-and-zeros.csv"
    user.trigger_action("Undo")
    assert driver.draft is before


def test_the_preview_shows_roles_and_excluded_rows(driver):
    driver.import_files(INPUTS / "title-and-blanks.csv")
    assert [column.role.title for column in driver.find_widget("preview").sheet_model.dataset.columns] == [
        "Not used",
        "Serial number",
        "Not used",
    ]
    driver.click_button("File format")
    assert driver.find_widget("header").currentText().startswith("Line 3")
    assert [row[0] for row in driver.rows[:4]] == ["a title above the data", "an empty row", "the header", ""]
    driver.click_button("Show only the 1 row")
    assert driver.rows == [["a title above the data", "Wrecks surveyed, spring", "", ""]]
    driver.click_button("Import")
    assert driver.study["serials"].tolist() == TANKS
    assert driver.study["import_notes"][0] == "Left out line 1, a title above the data."


def test_cancelling_changes_nothing(driver):
    driver.document.show_design("serials")
    before = driver.document.state
    driver.import_files(INPUTS / "title-and-blanks.csv")
    driver.click_button("Cancel")
    assert driver.dialog is None
    assert driver.document.state is before


def test_a_question_blocks_the_import_until_it_is_answered(driver, qtbot):
    driver.import_files(INPUTS / "letter-o.txt")
    assert not driver.can_import
    qtbot.keyClick(driver.dialog, Qt.Key.Key_Return)
    driver.answer_question("Correct it to B20091")
    driver.click_button("Import")
    assert driver.study["serials"].tolist() == [20072, 20091, 11840, 3377, 16205]


def test_an_ambiguous_date_order_is_asked(driver):
    driver.import_text("Serial,Date\n6,01/02/2024\n17,03/04/2024\n")
    driver.answer_question("Month first: 2 January 2024")
    driver.click_button("Import")
    assert driver.study["dates"].astype(str).tolist() == ["2024-01-02", "2024-03-04"]


def test_a_column_can_be_assigned_to_name_the_series(driver):
    driver.import_text("Serial,Place\n6,Caen\n17,Metz\n49,Caen\n30,Metz\n")
    driver.assign_role(1, "Group")
    assert driver.find_widget("groups").text() == "2 series: Caen and Metz"
    driver.assign_role(0, "Not used")
    assert not driver.can_import
    assert driver.find_widget("error").text() == "Choose a column for “Serial number”."


def test_the_parts_of_a_compound_serial_are_marked(driver):
    driver.import_text("07OSLO828\n08OSLO115\n08ROME120\n")
    assert driver.find_widget("groups").text() == "3 series: 07OSLO, 08OSLO and 08ROME"
    driver.select_option("part-1", "Is ignored")
    driver.click_button("Import")
    assert {name: serials.tolist() for name, serials in driver.study["serials"].items()} == {
        "OSLO": [828, 115],
        "ROME": [120],
    }


def test_serials_can_be_read_as_hexadecimal(driver):
    driver.import_text("Serial,Note\n10,a\n1F,b\n20,c\n")
    driver.select_option("base", "Hexadecimal")
    driver.click_button("Import")
    assert driver.study["serials"].tolist() == [16, 31, 32]


def test_dates_of_capture_are_pooled(driver):
    driver.import_files(INPUTS / "one-row-a-capture.csv", design="histories")
    assert driver.headline == "14 individuals, 21 captures, 3 occasions"
    driver.select_option("pool", "Month")
    driver.click_button("Import")
    assert driver.study["names"] == ["2026-06", "2026-07"]


def test_a_file_of_another_design_proposes_it_and_the_user_can_override_it(driver):
    driver.import_files(INPUTS / "yes-and-no.csv", design="two-sample")
    assert driver.find_widget("design").currentText() == "Overlapping lists"
    driver.select_option("design", "Capture histories")
    driver.click_button("Import")
    assert driver.document.design == "histories"
    assert sum(driver.study["histories"].values()) == 14


def test_sheet_header_and_separator_can_be_changed(driver, tmp_path):
    book = openpyxl.Workbook()
    for sheet, serials in ((book.active, [6, 17, 49]), (book.create_sheet("<b>Later"), [2024, 80, 95])):
        for serial in serials:
            sheet.append([serial])
    book.save(tmp_path / "book.xlsx")
    driver.import_files(tmp_path / "book.xlsx")
    driver.answer_question("<b>Later")
    driver.click_button("File format")
    driver.select_option("header", "Row 1")
    driver.click_button("Import")
    assert driver.study["serials"].tolist() == [80, 95]
    driver.import_text("6 21\n17 29\n49 23\n75 40\n")
    driver.select_option("design", "Serial numbers")
    driver.click_button("File format")
    driver.select_option("separator", "A list")
    assert driver.headline == "8 serials up to 75"


def test_text_is_never_markup(driver):
    driver.import_text("Serial,<h1>Series</h1>\n6,<b>A</b>\n17,<img src=x>\n<i>x</i>,A\n")
    labels = [label for label in driver.dialog.findChildren(QLabel) if "<" in label.text()]
    assert labels
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}
    assert "&lt;b&gt;" in driver.find_widget("preview").model().index(1, 1).data(Qt.ItemDataRole.ToolTipRole)


def test_text_or_a_copied_file_can_be_pasted(driver, user):
    driver.document.show_design("serials")
    QApplication.clipboard().setText("Serial\n1,204\n987\n")
    user.trigger_action("Paste data")
    assert driver.study["serials"].tolist() == [1204, 987]
    copied = QMimeData()
    copied.setUrls([QUrl.fromLocalFile(INPUTS / "commas.txt")])
    QApplication.clipboard().setMimeData(copied)
    user.trigger_action("Paste data")
    assert driver.study["serials"].tolist() == TANKS
    QApplication.clipboard().clear()
    user.trigger_action("Paste data")
    assert "no text" in user.window.statusBar().currentMessage()


def test_the_import_button_opens_the_chosen_file(driver, user, monkeypatch):
    monkeypatch.setattr("gui.main_window.importer.prompt_open_paths", lambda *_: (INPUTS / "commas.txt",))
    user.select_tab("German tank")
    user.click_button("Import")
    assert driver.draft.dataset.origin.name == "commas.txt"


def test_typed_data_are_not_replaced_without_asking(driver, user):
    user.select_tab("German tank")
    user.type_text("serials", "5, 8, 13")
    driver.import_files(INPUTS / "commas.txt")
    user.click_message_button(QMessageBox.StandardButton.Cancel)
    assert driver.draft.data.text == "5, 8, 13"


def test_a_file_that_cannot_be_read_is_reported(driver, user, tmp_path):
    driver.import_files(tmp_path / "absent.csv")
    assert driver.dialog is None
    assert "absent.csv cannot be read" in user.message_box.text()


def test_the_last_of_many_rows_is_displayed(driver):
    driver.import_text("Serial,Note\n" + "".join(f"{serial},a\n" for serial in range(5, 300_000, 3)) + ",lost\n")
    assert driver.find_widget("preview").model().rowCount() == 100_001
    driver.click_button("Show only")
    assert driver.rows == [["a row with no number", "", "lost"]]
    driver.click_button("Import")
    assert np.array_equal(driver.study["serials"], np.arange(5, 300_000, 3))
