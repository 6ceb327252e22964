"""The table in the window: editing, grouping, reloading, and saving."""

import json
from itertools import product

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QRegion
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QListWidget

from engine import estimate
from engine.progress import NO_PROGRESS
from engine.table.reasons import Reason
from gui.forms.sheet.filtering import FilterDialog
from gui.report.content import compose_report
from tests.support.user import find_by_text

SITES = "site,species,pass1,pass2,pass3\nWeir,trout,61,24,9\nWeir,eel,8,3,1\nFord,trout,33,15,4\n"
TANKS = "serial\n" + "".join(f"{serial}\n" for serial in (6, 17, 49, 75, 46, 71, 26, 66, 28, 74, 9000))


@pytest.fixture
def import_csv(user, tmp_path):
    def import_csv(text, design):
        (tmp_path / "data.csv").write_text(text, encoding="utf-8")
        user.window.document.show_design(design)
        user.window.open_path(tmp_path / "data.csv")
        user.wait_until_idle()
        if QApplication.activeModalWidget() is not None and user.message_box is None:
            user.click_button("Import", QApplication.activeModalWidget())
        return user.find_widget("sheet")

    return import_csv


def get_seen_by_group(user):
    return {row.key: row.seen for row in user.page.output.study_result.groups.rows}


def trigger_menu_action(user, menu, prefix):
    menu.aboutToShow.emit()
    find_by_text(menu.actions(), prefix).trigger()
    user.wait_until_idle()


def test_every_edit_changes_the_result_and_can_be_undone(user, import_csv):
    sheet = import_csv(SITES, "removal")
    states = [get_seen_by_group(user)]
    assert states == [{"Weir trout": 94, "Weir eel": 12, "Ford trout": 52}]
    user.type_in_cell(0, 2, "71")
    states.append(get_seen_by_group(user))
    sheet.selectRow(1)
    user.click_button("Leave out")
    states.append(get_seen_by_group(user))
    trigger_menu_action(user, sheet.build_column_menu(4), "Not used")
    states.append(get_seen_by_group(user))
    trigger_menu_action(user, user.find_widget("grouping").menu(), "site")
    assert states[1:] == [
        {"Weir trout": 104, "Weir eel": 12, "Ford trout": 52},
        {"Weir": 104, "Ford": 52},
        {"Weir": 95, "Ford": 48},
    ]
    assert get_seen_by_group(user) == {"Row 1": 95, "Row 3": 48}
    for state in reversed(states):
        user.trigger_action("Undo")
        assert get_seen_by_group(user) == state


def test_a_filter_hides_rows_and_an_edit_applies_to_the_displayed_row(user, import_csv):
    sheet = import_csv(SITES, "removal")
    trigger_menu_action(user, sheet.build_column_menu(1), "Filter")
    dialog = sheet.findChild(FilterDialog)
    dialog.findChild(QListWidget).item(0).setCheckState(Qt.CheckState.Unchecked)
    dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok).click()
    user.wait_until_idle()
    assert [sheet.model().index(row, 0).data() for row in range(sheet.model().rowCount())] == ["Weir", "Ford", ""]
    user.type_in_cell(1, 2, "43")
    assert get_seen_by_group(user) == {"Weir": 94, "Ford": 62}


def test_an_invalid_cell_is_flagged_and_raises_a_question(user, import_csv):
    sheet = import_csv(SITES, "removal")
    user.type_in_cell(1, 3, "x")
    assert sheet.model().index(1, 3).data() == "⚠ x" and not user.find_widget("headline").isEnabled()
    user.select_option("row-2", "Leave out 1 row")
    assert get_seen_by_group(user) == {"Weir": 94, "Ford": 52}


def test_an_invalid_group_is_flagged_and_can_be_corrected(user):
    user.click_button("Several groups")
    for column, text in enumerate(("B", "42", "17", "26")):
        user.type_in_cell(1, column, text)
    assert user.headline == "6,250" and user.find_widget("sheet").model().index(1, 3).data() == "⚠ 26"
    user.type_in_cell(1, 3, "6")
    assert get_seen_by_group(user) == {"A": 538, "B": 53}


def test_a_group_can_be_opened_and_the_total_disabled(user, import_csv):
    import_csv(SITES, "removal")
    assert user.figure.y.categories == ["Weir trout", "Ford trout", "Weir eel"]
    table = user.find_widget("groups")
    table.setCurrentIndex(table.model().index(2, 0))
    user.wait_until_idle()
    assert user.figure.title == "Likelihood: catches 33, 15, 4"
    user.click_button("Back to all groups")
    user.click_button("Total")
    assert user.headline == "3 groups"


def test_the_sheet_fills_the_height_and_expands_to_full_width(user, import_csv):
    sheet = import_csv(SITES, "removal")
    assert sheet.height() > user.page.height() / 2
    user.click_button("Widen")
    assert sheet.width() > 0.95 * user.page.width()
    user.click_button("Widen")
    assert user.find_widget("headline").isVisible()


@pytest.mark.parametrize("method", ["reload", "import", "after saving"])
def test_exclusions_persist_when_the_file_gains_a_row(user, import_csv, tmp_path, method):
    sheet = import_csv(TANKS, "serials")
    sheet.selectRow(10)
    user.click_button("Leave out")
    assert user.headline == "81.5" and sheet.model().index(10, 0).data(Qt.ItemDataRole.FontRole).strikeOut()
    if method == "after saving":
        user.window.files.save_to(tmp_path / "study.unseen")
        user.wait_until_idle()
        assert str(tmp_path) not in (tmp_path / "study.unseen").read_text()
        user.trigger_action("New")
        user.window.open_path(tmp_path / "study.unseen")
        user.wait_until_idle()
    (tmp_path / "data.csv").write_text(TANKS + "80\n")
    if method == "import":
        user.window.open_path(tmp_path / "data.csv")
        user.wait_until_idle()
        user.click_button("Keep my decisions")
    else:
        user.trigger_action("Reload data")
    assert user.headline == "86.3"
    assert "1 row new" in user.find_widget("news").text()


def test_appending_asks_before_adding_a_duplicate_row(user, import_csv, tmp_path, monkeypatch):
    import_csv(SITES, "removal")
    (tmp_path / "more.csv").write_text("species,site,pass1,pass2,pass3\ntrout,Ford,33,15,4\neel,Ford,5,2,0\n")
    monkeypatch.setattr("gui.main_window.importer.prompt_open_path", lambda *_: tmp_path / "more.csv")
    user.trigger_action("Append data")
    user.click_button("Add only the new rows")
    assert list(get_seen_by_group(user).values()) == [94, 12, 52, 7]


@pytest.mark.parametrize(
    ("first_list", "fix_label", "second_list", "expected"),
    [
        ("6 17 49 75 46 71 26 66 28 74 190", "Leave it out", "12 190 44 71 126", "227"),
        ("5 17 29 40 51 62 70 205 217 230 241 252 260 272", "Count the blocks", "A6 A17 B49 B75", "136"),
    ],
)
def test_replacing_a_typed_list_discards_its_applied_fixes(user, first_list, fix_label, second_list, expected):
    user.select_tab("German tank")
    user.type_text("serials", first_list)
    user.page.notes.expand_button.click()
    user.click_button(fix_label)
    user.find_widget("serials").selectAll()
    user.find_widget("serials").insertPlainText(second_list)
    user.wait_until_idle()
    assert (user.error, user.headline) == ("", expected)


def test_a_saved_table_is_a_valid_study_and_external_edits_take_precedence(user, import_csv, tmp_path):
    import_csv(SITES, "removal")
    path = tmp_path / "study.unseen"
    user.window.files.save_to(path)
    user.wait_until_idle()
    saved = json.loads(path.read_text())
    assert estimate(saved).estimate_text == user.headline
    saved["groups"]["Weir eel"]["caught"] = [80, 30, 10]
    path.write_text(json.dumps(saved))
    user.window.open_path(path)
    user.wait_until_idle()
    assert get_seen_by_group(user)["Weir eel"] == 120
    user.type_in_cell(0, 2, "62")
    assert list(get_seen_by_group(user).items()) == [("Weir trout", 95), ("Weir eel", 120), ("Ford trout", 52)]


def test_the_report_and_the_exported_table_have_every_group_and_no_unused_column(
    user, import_csv, tmp_path, monkeypatch
):
    import_csv(
        "name,region,GP,Lab\n" + "".join(f"Secret {n},R{n % 2},{int(n % 3 > 0)},{int(n % 3 < 2)}\n" for n in range(30)),
        "lists",
    )
    body = repr(compose_report(user.page.output, NO_PROGRESS).blocks)
    assert "['R0'," in body and "['R1'," in body and "Secret" not in body
    monkeypatch.setattr("gui.main_window.sharing.prompt_save_path", lambda *_: tmp_path / "all.xlsx")
    user.trigger_action("Save the table")
    assert [row[0] for row in openpyxl.load_workbook(tmp_path / "all.xlsx").active.values] == [
        "Group",
        "R0",
        "R1",
        "Total",
    ]


def test_an_edit_repaints_one_cell_and_an_exclusion_repaints_one_row(user, import_csv):
    sheet = import_csv(SITES, "removal")
    regions = []

    class PaintRecorder(QObject):
        def eventFilter(self, _watched, event):  # noqa: N802
            if event.type() == QEvent.Type.Paint:
                regions.append(QRegion(event.region()))
            return False

    def record_painted_cells(action):
        QApplication.processEvents()
        regions.clear()
        action()
        user.wait_until_idle()
        QApplication.processEvents()
        centers = {
            cell: sheet.visualRect(sheet.sheet_model.index(*cell)).center() for cell in product(range(3), range(5))
        }
        return {cell for cell, center in centers.items() if any(region.contains(center) for region in regions)}

    user.click_button("Widen")
    sheet.viewport().installEventFilter(PaintRecorder(sheet))
    assert record_painted_cells(lambda: sheet.sheet_model.setData(sheet.sheet_model.index(1, 3), "4")) == {(1, 3)}
    excluded_dataset = sheet.dataset.with_reason(np.array([2]), Reason.BY_REQUEST)
    assert record_painted_cells(lambda: sheet.edited.emit(excluded_dataset, "leave out")) == {
        (2, column) for column in range(5)
    }
