"""The designs with sessions, strata or a second table keep their numbers when saved, and lose deleted text."""

import json
from dataclasses import replace

import numpy as np
import pytest

from engine.api import fit
from engine.designs import DESIGNS
from engine.errors import StudyError
from engine.progress import NO_PROGRESS
from engine.study.serialization import encode_study
from engine.table.dataset import Filter
from gui.document import drafts, serialization
from gui.document.drafts import Draft, TableData
from gui.document.edits import TableEdit
from gui.document.state import DesignState, DocumentState, Pin, load_examples


def encode_state(design, design_state):
    state = DocumentState(design).with_design_state(design, design_state)
    return encode_study(serialization.encode_document(state)).decode()


def estimate_limits(design, draft):
    headline = fit(drafts.to_study(DESIGNS[design], draft), NO_PROGRESS).headline
    return headline.estimate, headline.lower, headline.upper


def replace_text(dataset, old_text, new_text):
    cells = [(row, column) for row in range(dataset.table.row_count) for column in range(dataset.table.column_count)]
    return dataset.with_cells({cell: new_text for cell in cells if dataset.table.get_cell(*cell) == old_text})


@pytest.mark.parametrize(("design", "index"), [("spatial", 1), ("spatial", 2), ("stratified", 1), ("robust", 1)])
def test_an_edited_example_keeps_its_numbers_when_saved_or_shared(design, index):
    example = load_examples(design)[index]
    state = DocumentState(design).with_design_state(
        design, DesignState(TableEdit(example.dataset).apply(DESIGNS[design], example))
    )
    expected_limits = estimate_limits(design, example)
    # A copy for sharing moves the origin, and the spatial likelihood is summed in single precision.
    for encode, tolerance in ((serialization.encode_document, 1e-9), (serialization.build_shared_study, 1e-4)):
        reopened = serialization.decode_document(json.loads(encode_study(encode(state))))
        limits = estimate_limits(design, reopened.design_states[design].draft)
        assert limits == pytest.approx(expected_limits, rel=tolerance)


def test_deleted_individuals_traps_and_sessions_are_not_saved():
    traps = {"T1": [0, 0], "T2": [30, 0], "Secret trap": [0, 30]}
    captures = [["a", 1, "T1"], ["a", 2, "T2"], ["Secret", 1, "T2"], ["b", 2, "T1"]]
    sessions = {"Spring": {"captures": captures}, "Secret season": {"captures": captures}}
    dataset = DESIGNS["spatial"].tabulate({"traps": traps, "sessions": sessions})
    pin = Pin("Before", "spatial", Draft(TableData(dataset)))
    trap_table = dataset.get_table("traps").with_column(0, filter=Filter(frozenset({"Secret trap"})))
    trap_table = replace(trap_table, answers={"row-secret-trap": "data"}).delete_rows(np.array([2]))
    edited = replace_text(replace_text(dataset, "Secret", "c"), "Secret season", "Autumn")
    settings = {"selected": "individual:Secret", "map.session": "Secret season", "trend.from": "Spring"}
    draft = Draft(TableData(edited.with_table("traps", trap_table)))
    saved = encode_state("spatial", DesignState(draft, (pin,), settings))
    assert "secret" not in saved.lower()
    assert json.loads(saved)["window"]["settings"] == {"trend.from": "Spring"}


def test_a_pin_with_impossible_coordinates_is_saved_but_they_are_not_shared():
    captures = [["Secret", 1, "T1"], ["Secret", 2, "T2"]]
    groups = {
        "Valid": {"captures": captures, "traps": {"T1": [24.5, 62.1], "T2": [24.6, 62.1]}},
        "Mistyped": {"captures": captures, "traps": {"T1": [24.5, 621], "T2": [24.6, 62.1]}},
    }
    dataset = DESIGNS["spatial"].tabulate({"coordinates": "degrees", "groups": groups})
    pin = Pin("Before", "spatial", Draft(TableData(dataset)))
    design_state = DesignState(Draft(TableData(replace_text(dataset, "Secret", "a"))), (pin,))
    saved = encode_state("spatial", design_state)
    assert "Secret" not in saved
    assert json.loads(saved)["window"]["pins"][0]["study"]["groups"].keys() == groups.keys()
    with pytest.raises(StudyError, match="trap “T1”"):
        serialization.build_shared_study(DocumentState("spatial").with_design_state("spatial", design_state))


def test_a_deleted_stratum_is_not_saved_and_its_pin_keeps_its_numbers():
    counts = {"marked": [200, 300, 250], "recaptured": [20, 45, 30], "unmarked": [500, 900, 700]}
    dataset = DESIGNS["stratified"].tabulate({"strata": ["North", "Secret", "South"], **counts})
    draft = Draft(TableData(dataset), {"merged_strata": [["North", "Secret"]], "trusted_strata": ["Secret"]})
    edited = TableEdit(dataset.delete_rows(np.array([1]))).apply(DESIGNS["stratified"], draft)
    pin = Pin("Before", "stratified", draft)
    saved = encode_state("stratified", DesignState(edited, (pin,), {"run.point": "Secret"}))
    assert "Secret" not in saved
    (reopened_pin,) = serialization.decode_document(json.loads(saved)).design_states["stratified"].pins
    assert estimate_limits("stratified", reopened_pin.draft) == estimate_limits("stratified", draft)
