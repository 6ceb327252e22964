"""The mapping screen, operated through its widgets. All data here are made up."""

import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from gui.widgets.theme import APPEARANCE
from tests.support.accessibility import list_unnamed_controls

HEADER = "Beast,Round,Plot,Kind,Scale\n"
LOG = HEADER + (
    "a1,1,N,vole,20\nb2,1,N,vole,21\nc3,1,S,vole,19\nd4,1,S,shrew,8\n"
    "a1,2,N,vole,20\nc3,2,S,vole,19\ne5,2,S,vole,22\n"
    "a1,3,N,vole,21\nf6,3,N,vole,18\ne5,3,S,vole,22\n"
)


def open_mapped_log(driver):
    driver.import_text(LOG, "histories")
    driver.select_option("design", "Capture histories")
    driver.select_option("layout", "A row for each capture")
    driver.set_columns("Individual", "Beast")
    driver.set_columns("Occasion", "Round")
    driver.set_columns("Split by")
    driver.set_columns("Covariates")


def test_the_summary_follows_the_mapping_and_the_filters(driver):
    open_mapped_log(driver)
    assert driver.headline == "6 individuals, 10 captures, 3 occasions"
    assert driver.bars == [("1", 4, 0), ("2", 1, 2), ("3", 1, 2)]
    driver.set_filter("Kind", exclude=["shrew"])
    assert driver.find_widget("filter").text() == "Kind: only vole"
    assert driver.headline == "5 individuals, 9 captures, 3 occasions"
    driver.set_columns("Split by", "Plot")
    assert driver.find_widget("groups").text() == "2 groups: N and S"
    driver.click_button("Import")
    histories = {name: group["histories"] for name, group in driver.study["groups"].items()}
    assert histories == {"N": {"111": 1, "100": 1, "001": 1}, "S": {"110": 1, "011": 1}}


def test_a_cleared_field_stays_empty_and_blocks_the_import(driver):
    open_mapped_log(driver)
    driver.set_columns("Individual")
    assert driver.get_columns("Individual") == [""]
    assert driver.find_widget("error").text() == "Choose a column for “Individual”."
    assert not driver.can_import


def test_a_column_moves_from_one_field_to_another(driver):
    open_mapped_log(driver)
    driver.set_columns("Split by", "Plot")
    driver.set_columns("Occasion", "Plot", "Round")
    assert driver.get_columns("Split by") == ["None"]
    assert [bar[0] for bar in driver.bars] == ["N 1", "N 2", "N 3", "S 1", "S 2", "S 3"]


def test_a_field_of_many_columns_is_a_checklist(driver):
    driver.import_text("Voles\n\nTag,A,B,C\nv1,1,0,1\nv2,1,1,0\nv3,0,1,1\n", "histories")
    driver.set_columns("Occasions", "A", "B")
    assert driver.bars == [("A", 2, 0), ("B", 1, 1)]


def test_only_used_columns_are_highlighted(driver):
    open_mapped_log(driver)
    model = driver.find_widget("preview").model()
    backgrounds = [model.index(1, column).data(Qt.ItemDataRole.BackgroundRole) for column in range(5)]
    assert [background is not None for background in backgrounds] == [True, True, False, False, False]


def test_a_yes_or_no_question_has_those_buttons(driver):
    rows = "".join(f"t{tag},{night},No\n" for tag in range(1, 6) for night in (1, 2))
    driver.import_text(f"Tag,Occasion,Shed tag\n{rows}t9,2,Yes\n", "histories")
    assert driver.answer_labels == ["Yes, leave them out", "No, use them"]
    assert not driver.can_import
    driver.answer_question("Yes")
    assert driver.find_widget("filter").text() == "Shed tag: all but Yes"
    driver.click_button("Import")
    assert driver.study["histories"] == {"11": 5}


def test_a_value_can_be_excluded_from_a_column_of_many_values(driver):
    rows = "".join(f"t{tag},{1 + tag % 2}\nNONE,1\n" for tag in range(1200))
    driver.import_text(f"Title\n\nTag,Occasion\n{rows}t1,1\n", "histories")
    driver.set_filter("Tag", exclude=["NONE"])
    assert driver.headline == "1,200 individuals, 1,201 captures, 2 occasions"


def test_the_mapping_can_be_changed_from_the_sheet(driver, user):
    open_mapped_log(driver)
    driver.click_button("Import")
    user.type_in_cell(3, 0, "e5")
    edited_draft = driver.draft
    user.click_button("Columns…")
    assert driver.get_columns("Individual") == ["Beast"]
    assert driver.headline == "5 individuals, 10 captures, 3 occasions"
    driver.set_filter("Plot", keep=["S"])
    driver.click_button("Apply")
    assert driver.study["histories"] == {"110": 1, "111": 1}
    assert driver.draft.dataset.origin == edited_draft.dataset.origin
    assert driver.draft.dataset.corrections == edited_draft.dataset.corrections
    assert driver.draft.paths == edited_draft.paths
    user.trigger_action("Undo")
    assert driver.draft is edited_draft


def test_the_design_can_be_changed_from_the_sheet(driver, user):
    open_mapped_log(driver)
    driver.click_button("Import")
    user.click_button("Columns…")
    driver.select_option("design", "Repeated samples")
    driver.click_button("Apply")
    assert (driver.study["caught"], driver.study["recaptured"]) == ([4, 3, 3], [0, 2, 2])
    user.trigger_action("Undo")
    assert driver.document.design == "histories"


def write_workbook(path, rows_by_sheet):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in rows_by_sheet.items():
        sheet = workbook.create_sheet(name)
        for row in [["Beast", "Round", "Kind"], *rows]:
            sheet.append(row)
    workbook.save(path)
    return path


def test_a_reopened_study_reloads_and_appends_all_sheets_with_its_choices(driver, user, tmp_path, monkeypatch):
    sheets = {
        "May": [["a1", 1, "vole"], ["b2", 1, "vole"], ["s9", 1, "shrew"]],
        "June": [["a1", 2, "vole"], ["c3", 2, "vole"]],
    }
    driver.import_files(write_workbook(tmp_path / "log.xlsx", sheets), design="histories")
    driver.select_option("design", "Capture histories")
    driver.answer_question("May and all")
    driver.select_option("layout", "A row for each capture")
    for title, headings in {"Individual": ["Beast"], "Occasion": ["Round"], "Split by": [], "Period": []}.items():
        driver.set_columns(title, *headings)
    driver.set_filter("Kind", exclude=["shrew"])
    driver.answer_question("No")
    driver.click_button("Import")
    monkeypatch.setattr("gui.main_window.files.prompt_save_path", lambda *_: tmp_path / "study.unseen")
    user.trigger_action("Save")
    user.trigger_action("New")
    user.window.open_path(tmp_path / "study.unseen")
    user.wait_until_idle()
    assert driver.study["histories"] == {"11": 1, "10": 1, "01": 1}

    write_workbook(tmp_path / "log.xlsx", {**sheets, "July": [["c3", 3, "vole"], ["s9", 3, "shrew"]]})
    user.trigger_more_action("Reload the file")
    assert driver.study["histories"] == {"110": 1, "100": 1, "011": 1}
    later_sheets = {"August": [["a1", 4, "vole"], ["s9", 4, "shrew"]], "September": [["d4", 5, "vole"]]}
    later_path = write_workbook(tmp_path / "later.xlsx", later_sheets)
    monkeypatch.setattr("gui.main_window.importer.prompt_open_path", lambda *_: later_path)
    user.trigger_more_action("Append")
    assert driver.study["histories"] == {"11010": 1, "10000": 1, "01100": 1, "00001": 1}


def test_headings_and_cells_are_never_markup(driver):
    driver.import_text(LOG.replace("Plot", "<b>R&D</b>").replace(",N,", ",<img src=x>,"), "histories")
    driver.set_columns("Split by", "<b>R&D</b>")
    labels = [label for label in driver.dialog.findChildren(QLabel) if "<" in label.text()]
    assert labels
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_control_is_named_and_the_dialog_fits_a_small_screen(driver, theme):
    APPEARANCE.apply(theme)
    try:
        open_mapped_log(driver)
        driver.click_button("More fields")
        driver.click_button("File format")
        assert list_unnamed_controls(driver.dialog) == []
        minimum_size = driver.dialog.minimumSizeHint()
        assert minimum_size.width() <= 1366
        assert minimum_size.height() <= 700
    finally:
        APPEARANCE.apply("light")


def test_a_mapping_without_recaptures_is_flagged(driver):
    open_mapped_log(driver)
    driver.set_columns("Individual", "Beast", "Round")
    assert driver.headline.startswith("10 individuals, 10 captures")
    assert "caught twice" in driver.find_widget("error").text()


def test_one_click_ignores_all_the_columns_of_one_question(driver):
    driver.import_text("Pass,Catch,Alpha,Beta\n1,40,7,3\n2,18,2,9\n3,5,4,1\n", "removal")
    driver.answer_question("Nothing to use, for all 2")
    driver.click_button("Import")
    assert list(driver.study["caught"]) == [40, 18, 5]
