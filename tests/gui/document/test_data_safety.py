"""Deleted values, the copy for sharing, protected inputs, the clipboard and the label on example data."""

import json
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QApplication, QWidget

from engine import estimate
from engine.designs import DESIGNS
from engine.progress import NO_PROGRESS
from engine.study.serialization import encode_study
from engine.table.dataset import Filter
from engine.table.reasons import Reason
from gui.document import drafts, serialization
from gui.document.drafts import Draft, TableData
from gui.document.edits import ValueEdit
from gui.document.state import DesignState, DocumentState, Pin, has_example_data, load_examples
from gui.document.style import FigureEdits, PageSetup, Panel, Style
from gui.report.content import compose_report
from tests.support.importing import propose_text

PEOPLE = "Name,ch\n" + "".join(f"Secret {index},{index % 15 + 1:04b}\n" for index in range(60))
SITES = "site,species,pass1,pass2,pass3\nSecret,trout,61,24,9\nWeir,eel,8,3,1\nFord,trout,33,15,4\nFord,eel,9,4,1\n"


@pytest.fixture
def import_text(user, tmp_path):
    def import_text(text, design):
        (tmp_path / "data.csv").write_text(text, encoding="utf-8")
        user.window.document.show_design(design)
        user.window.open_path(tmp_path / "data.csv")
        user.wait_until_idle()
        if QApplication.activeModalWidget() is not None:
            user.click_button("Import", QApplication.activeModalWidget())
        return user.find_widget("sheet")

    return import_text


def serialize_state(state):
    return encode_study(serialization.encode_document(state)).decode()


def reload_state(state):
    return serialization.decode_document(json.loads(serialize_state(state)))


def press_key(user, sheet, key, modifier=Qt.KeyboardModifier.ControlModifier):
    user.qtbot.keyClick(sheet, key, modifier)
    user.wait_until_idle()


def remove_column(user, sheet, column):
    next(action for action in sheet.build_column_menu(column).actions() if action.text().startswith("Remove")).trigger()
    user.wait_until_idle()


@pytest.mark.parametrize("is_reopened", [False, True])
@pytest.mark.parametrize("operation", ["clear", "remove", "overwrite", "delete rows", "clear table"])
def test_deleted_names_are_in_no_design_pin_or_recovery_file(user, import_text, operation, is_reopened):
    document = user.window.document
    import_text(PEOPLE, "histories")
    user.click_button("Pin")
    document.switch_design({"design": "open"})
    if is_reopened:
        document.reset(reload_state(document.state))
    user.wait_until_idle()
    sheet = user.find_widget("sheet")
    sheet.selectColumn(0)
    if operation == "clear":
        press_key(user, sheet, Qt.Key.Key_Delete, Qt.KeyboardModifier.NoModifier)
    elif operation == "remove":
        remove_column(user, sheet, 0)
    elif operation == "overwrite":
        sheet.paste("\n".join(map(str, range(60))))
    else:
        user.trigger_more_action("Delete rows" if operation == "delete rows" else "Clear")
    # On Windows this is not under the home directory that the environment names.
    data_directory = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation))
    user.qtbot.waitUntil(lambda: any(b"Secret" not in path.read_bytes() for path in data_directory.rglob("*.unseen")))
    assert "Secret" not in serialize_state(document.state)
    user.trigger_action("Undo")
    for design in ("histories", "open"):
        assert document.state.design_states[design].draft.dataset.table.get_cell(0, 0) == "Secret 0"


@pytest.mark.parametrize("is_reopened", [False, True])
def test_a_deleted_group_is_removed_from_pins_filters_and_settings(user, import_text, is_reopened):
    document, sheet = user.window.document, import_text(SITES, "removal")
    sheet.edited.emit(sheet.dataset.with_column(0, filter=Filter(frozenset({"Secret", "Ford"}), True)), "filter")
    user.wait_until_idle()
    pinned_headline = user.page.output.study_result.headline
    user.click_button("Pin")
    document.set_settings({"group": "Secret trout"})
    if is_reopened:
        document.reset(reload_state(document.state))
    sheet.selectRow(0)
    user.trigger_more_action("Delete rows")
    assert [sheet.model().index(row, 0).data() for row in range(3)] == ["Ford", "Ford", ""]
    saved = serialize_state(document.state)
    assert "secret" not in saved.lower()
    pinned_study = json.loads(saved)["window"]["pins"][0]["study"]
    assert estimate(pinned_study).headline.estimate == pinned_headline.estimate
    assert "Ford eel" in pinned_study["groups"]


@pytest.mark.parametrize("is_restyled", [False, True])
@pytest.mark.parametrize("is_reopened", [False, True])
def test_a_deleted_group_is_removed_from_hidden_layers(user, import_text, is_reopened, is_restyled):
    sheet = import_text(SITES, "removal")
    document = user.window.document
    edits = FigureEdits(hidden=("Ford trout", "Secret trout", "Trend"))
    document.set_style(Style(edits={"trend": edits}, panels=(Panel("trend", {}, edits, has_pins=False),)))
    if is_reopened:
        document.reset(reload_state(document.state))
    sheet.selectRow(0)
    sheet.delete_selected_rows()
    if is_restyled:
        document.set_style(document.design_state.style.with_edits("groups", FigureEdits(title="Sites")))
    assert "Secret" not in serialize_state(document.state)
    assert reload_state(document.state).design_states["removal"].style.edits["trend"].hidden == ("Ford trout", "Trend")


def test_a_deleted_row_leaves_a_second_import_that_has_its_own_exclusions(user, import_text):
    document, sheet = user.window.document, import_text(PEOPLE, "histories")
    sheet.selectRow(5)
    user.click_button("Leave out")
    import_text(PEOPLE, "lists").selectRow(59)
    user.trigger_more_action("Delete rows")
    assert "Secret 59" not in serialize_state(document.state)
    reasons = {design: state.draft.dataset.stored_reasons for design, state in document.state.design_states.items()}
    assert (reasons["histories"][5], reasons["lists"][5]) == (Reason.BY_REQUEST, Reason.KEPT)


def test_answers_and_pinned_notes_do_not_quote_deleted_text():
    text = "id,list\n" + "".join(f"p{index % 7},{'Hospital' if index % 2 else 'Clinic'}\n" for index in range(12))
    table = propose_text(f"{text}p1,Hospitall\n", "lists", answers={"slip-hospitall": "same"}).build_dataset()
    pin = Pin("before", "lists", Draft(TableData(table)))
    assert "slip-hospitall" in serialize_state(
        DocumentState("lists").with_design_state("lists", DesignState(pin.draft))
    )
    design_state = DesignState(Draft(TableData(table.delete_rows(np.array([12])))), (pin,))
    assert "hospitall" not in serialize_state(DocumentState("lists").with_design_state("lists", design_state)).lower()


def test_the_copy_for_sharing_has_the_same_result_and_no_ids(user, import_text, tmp_path, monkeypatch):
    import_text(PEOPLE, "histories")
    user.click_button("Pin")
    monkeypatch.setattr("gui.main_window.files.prompt_save_path", lambda *_: tmp_path / "shared.unseen")
    user.trigger_action("Save a copy for sharing")
    shared = json.loads((tmp_path / "shared.unseen").read_text())
    assert shared.keys() == {"format", "design", "histories"}
    assert estimate(shared).headline == user.page.output.study_result.headline
    assert user.window.document.path is None and user.window.isWindowModified()


@pytest.mark.parametrize("is_reopened", [False, True])
@pytest.mark.parametrize("output", ["Save the table", "Save the plot's points", "Save a copy", "report", "plot"])
def test_no_output_overwrites_an_input(user, import_text, tmp_path, monkeypatch, output, is_reopened):
    import_text(SITES, "removal")
    study_path = tmp_path / "study.unseen"
    user.window.files.save_to(study_path)
    user.wait_until_idle()
    if is_reopened:
        user.window.open_path(study_path)
        user.wait_until_idle()
    for input_path in (tmp_path / "data.csv", study_path):
        content = input_path.read_bytes()
        link = tmp_path / f"link-{input_path.stem}.csv"
        link.hardlink_to(input_path)
        for module in ("files", "sharing"):
            monkeypatch.setattr(f"gui.main_window.{module}.prompt_save_path", lambda *_, link=link: link)
        if output == "report":
            user.window.sharing._write_report(user.page.output, {})
        elif output == "plot":
            user.trigger_action("Export plot")
            user.window.sharing.export_dialog.save_to(link)
        else:
            user.trigger_action(output)
        user.wait_until_idle()
        assert f"overwrite the input file {input_path.name}" in user.message_box.text()
        assert link.read_bytes() == content
        user.message_box.accept()


def test_saving_the_study_does_not_overwrite_an_appended_file(user, import_text, tmp_path, monkeypatch):
    import_text(SITES, "removal")
    text, path = "site,species,pass1,pass2,pass3\nMill,eel,5,2,0\n", tmp_path / "more.csv"
    path.write_text(text)
    monkeypatch.setattr("gui.main_window.importer.prompt_open_path", lambda *_: path)
    user.trigger_action("Append data")
    user.window.files.save_to(path, overwrite=True)
    user.wait_until_idle()
    assert "overwrite the input file" in user.message_box.text() and path.read_text() == text


def test_cells_copied_within_the_sheet_are_pasted_verbatim(user, import_text):
    sheet, expected = import_text(SITES, "removal"), ["=A1", 'a, "b"', "-3", "+", "'+"]
    sheet.sheet_model.cells_edited.emit({(0, column): text for column, text in enumerate(expected)})
    sheet.selectRow(0)
    press_key(user, sheet, Qt.Key.Key_C)
    assert QApplication.clipboard().text().startswith("'=A1\t")
    sheet.clearSelection()
    sheet.selectRow(2)
    press_key(user, sheet, Qt.Key.Key_V)
    assert sheet.dataset.table.get_row(2) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Upper\nweir"\r\nMill\r\n', ["Upper weir", "Mill", "Ford"]),
        ('"Weir,\r\nupper"\n\nMill\n', ["Weir,  upper", "", "Mill"]),
        ('"Weir,\nupper"\teel\r\nMill\teel\r\n', ["Weir, upper", "Mill", "Ford"]),
        ('"Big" weir\nMill\n', ['"Big" weir', "Mill", "Ford"]),
    ],
)
def test_a_quoted_line_break_stays_in_its_cell(user, import_text, text, expected):
    sheet = import_text(SITES, "removal")
    sheet.setCurrentIndex(sheet.model().index(0, 0))
    sheet.paste(text)
    assert [sheet.dataset.table.get_cell(row, 0) for row in range(3)] == expected


def test_example_data_are_labelled_in_the_window_the_figure_and_the_report(user, tmp_path):
    label = user.page.findChild(QWidget, "example")
    user.type_text("recaptured", "15")
    assert not label.isVisible() and "example" not in compose_report(user.page.output, NO_PROGRESS).title
    user.select_option("design", "Removal passes")
    assert label.isVisible() and "(example data)" in compose_report(user.page.output, NO_PROGRESS).title
    for has_title in (True, False):
        user.window.document.set_style(Style(page=PageSetup(titled=has_title)))
        user.trigger_action("Export plot")
        user.window.sharing.export_dialog.save_to(tmp_path / "figure.svg")
        user.wait_until_idle()
        assert "(example data)" in (tmp_path / "figure.svg").read_text(encoding="utf-8")
    user.type_in_cell(0, 0, "95")
    assert not label.isVisible()


@pytest.mark.parametrize("design", DESIGNS)
def test_every_example_is_recognised_after_a_change_of_options_and_a_save(design):
    for example in load_examples(design):
        design_state = DesignState(ValueEdit({"title": "Mine", "confidence": 0.9}).apply(DESIGNS[design], example))
        reopened = reload_state(DocumentState(design).with_design_state(design, design_state))
        assert has_example_data(design, reopened.design_states[design].draft)
        assert has_example_data(design, drafts.from_study(drafts.to_study(DESIGNS[design], example)))
    assert not has_example_data(design, drafts.ensure_table(DESIGNS[design], Draft()))
