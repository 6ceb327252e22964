"""A second table, such as the traps of a spatial study. All data here are made up."""

import openpyxl
import pytest

from tests.support.registers import write_book

CAPTURE_ROWS = [
    ["ID", "Occasion", "Trap"],
    *[["a", 1, "T1"], ["a", 2, "T2"], ["b", 1, "T2"], ["b", 3, "T4"], ["c", 2, "T3"], ["c", 3, "T3"], ["d", 3, "T1"]],
]
TRAP_ROWS = [["Trap", "X", "Y"], ["T1", 0, 0], ["T2", 30, 0], ["T3", 0, 30], ["T4", 30, 30]]
TRAPS = {name: [x, y] for name, x, y in TRAP_ROWS[1:]}


def format_csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def get_traps(driver):
    return {name: list(position) for name, position in driver.study["traps"].items()}


@pytest.fixture
def capture_path(driver):
    return driver.write_file("captures.csv", format_csv(CAPTURE_ROWS))


@pytest.fixture
def trap_path(driver):
    return driver.write_file("traps.csv", format_csv(TRAP_ROWS))


def test_two_files_are_imported_together_and_each_can_be_edited(driver, user, capture_path, trap_path, monkeypatch):
    driver.import_files(trap_path, capture_path, design="two-sample")
    assert driver.headline == "4 individuals, 7 captures, 3 occasions"
    driver.click_button("Import")
    assert get_traps(driver) == TRAPS
    user.click_button("Traps")
    user.type_in_cell(1, 1, "35")
    assert get_traps(driver) == {**TRAPS, "T2": [35, 0]}
    user.click_button("Captures")
    user.type_in_cell(6, 0, "a")
    assert {capture[0] for capture in driver.study["captures"]} == {"a", "b", "c"}

    study_path = trap_path.with_name("study.unseen")
    monkeypatch.setattr("gui.main_window.files.prompt_save_path", lambda *_: study_path)
    user.trigger_action("Save")
    user.trigger_action("New")
    user.window.open_path(study_path)
    user.wait_until_idle()
    trap_path.write_text(format_csv([*TRAP_ROWS, ["T5", 60, 0]]), encoding="utf-8")
    user.trigger_more_action("Reload the file")
    assert get_traps(driver) == {**TRAPS, "T2": [35, 0], "T5": [60, 0]}


def test_a_second_sheet_of_captures_beside_a_file_of_traps_is_asked_about(driver, tmp_path):
    capture_path = write_book(tmp_path / "captures.xlsx", {"2019": CAPTURE_ROWS, "2020": CAPTURE_ROWS})
    driver.import_files(capture_path, driver.write_file("traps.csv", format_csv(TRAP_ROWS)), design="spatial")
    assert not driver.can_import
    driver.answer_question("Yes, read only its first sheet")
    driver.click_button("Import")
    assert (len(driver.study["captures"]), get_traps(driver)) == (len(CAPTURE_ROWS) - 1, TRAPS)


def test_a_second_sheet_is_mapped_on_the_screen(driver, tmp_path):
    workbook = openpyxl.Workbook()
    for sheet, rows in ((workbook.active, CAPTURE_ROWS), (workbook.create_sheet("Grid"), TRAP_ROWS)):
        for row in rows:
            sheet.append(row)
    workbook.save(tmp_path / "book.xlsx")
    driver.import_files(tmp_path / "book.xlsx", design="spatial")
    driver.click_button("Traps")
    assert driver.find_widget("table-traps").currentText() == "Grid"
    assert driver.rows[1] == ["", "T1", "0", "0"]
    driver.set_filter("Trap", keep=["T1", "T2", "T3", "T4"])
    driver.assign_role(2, "X")
    assert not driver.can_import
    driver.assign_role(1, "Y")
    driver.click_button("Import")
    assert get_traps(driver) == {name: [y, x] for name, (x, y) in TRAPS.items()}


def test_the_second_file_can_be_chosen_on_the_screen(driver, capture_path, trap_path, monkeypatch):
    monkeypatch.setattr("gui.import_dialog.dialog.prompt_open_path", lambda *_: trap_path)
    driver.import_files(capture_path, design="spatial")
    driver.click_button("Traps")
    driver.click_button("Choose a file")
    driver.click_button("Import")
    assert get_traps(driver) == TRAPS
    assert driver.draft.dataset.extra_tables["traps"].origin.name == "traps.csv"


def test_a_dropped_file_replaces_only_the_traps(driver, capture_path, trap_path):
    driver.import_files(capture_path, trap_path, design="two-sample")
    driver.click_button("Import")
    driver.import_files(driver.write_file("more.csv", format_csv([*TRAP_ROWS, ["T5", 60, 0]])), design="spatial")
    driver.click_button("Apply")
    assert get_traps(driver) == {**TRAPS, "T5": [60, 0]}
    assert len(driver.study["captures"]) == 7


def test_traps_that_are_imported_before_the_captures_are_kept(driver, user, capture_path, trap_path):
    driver.import_files(trap_path, design="spatial")
    driver.click_button("Apply")
    assert driver.draft.dataset.table.row_count == 0
    driver.import_files(capture_path, design="spatial")
    assert get_traps(driver) == TRAPS
    assert len(driver.study["captures"]) == 7

    trap_path.write_text(format_csv([*TRAP_ROWS, ["T5", 60, 0]]), encoding="utf-8")
    user.trigger_more_action("Reload the file")
    assert get_traps(driver) == {**TRAPS, "T5": [60, 0]}


def test_traps_from_a_separate_file_are_reloaded_and_appended(driver, user, capture_path, trap_path, monkeypatch):
    monkeypatch.setattr("gui.main_window.importer.prompt_open_path", lambda *_: trap_path)
    monkeypatch.setattr("gui.main_window.files.prompt_save_path", lambda *_: trap_path.with_name("study.unseen"))
    driver.import_files(capture_path, trap_path, design="spatial")
    driver.confirm_if_asked()
    trap_path = driver.write_file("grid.csv", format_csv(TRAP_ROWS))
    user.click_button("Traps")
    user.click_button("Import traps")
    driver.click_button("Apply")
    user.type_in_cell(1, 1, "35")
    user.trigger_action("Save")
    user.trigger_action("New")
    user.window.open_path(trap_path.with_name("study.unseen"))
    user.wait_until_idle()

    trap_path.write_text(format_csv([*TRAP_ROWS, ["T5", 60, 0]]), encoding="utf-8")
    user.trigger_more_action("Reload the file")
    expected_traps = {**TRAPS, "T2": [35, 0], "T5": [60, 0]}
    assert get_traps(driver) == expected_traps

    trap_path.unlink()
    user.trigger_more_action("Reload the file")
    assert "Traps: not reloaded" in user.find_widget("news").text()
    assert get_traps(driver) == expected_traps

    trap_path = driver.write_file("more.csv", format_csv([TRAP_ROWS[0], ["T6", 60, 30]]))
    user.click_button("Traps")
    user.trigger_more_action("Append a file")
    assert get_traps(driver) == {**expected_traps, "T6": [60, 30]}


def test_a_table_of_unmarked_catches_can_be_edited(driver, user):
    tag_rows = [[f"t{index}", index % 3 + 1, index % 3 + 1 if index % 4 == 0 else ""] for index in range(60)]
    tag_path = driver.write_file("tags.csv", format_csv([["Tag", "Release week", "Recapture week"], *tag_rows]))
    catch_path = driver.write_file("catch.csv", "Week,Unmarked\n1,100\n2,200\n3,150\n")
    driver.import_files(tag_path, catch_path, design="stratified")
    driver.confirm_if_asked()
    user.click_button("Catch")
    user.type_in_cell(1, 1, "250")
    assert driver.study["unmarked"] == [100, 250, 150]
    user.trigger_action("Undo")
    user.trigger_action("Undo")
    assert user.find_widget("sheet").dataset is driver.draft.dataset
