"""A table that several designs read is saved once, and is still shared after it is opened."""

import json

import pytest

from engine import StudyError
from engine.designs import DESIGNS
from engine.study.migrations import migrate_study
from engine.study.serialization import to_json
from engine.table.dataset import Dataset
from engine.table.roles import COVARIATE, HISTORY, UNUSED
from gui.document import drafts
from gui.document.document import Document
from gui.document.drafts import TableData
from gui.document.edits import TableEdit
from gui.document.serialization import decode_document, encode_document
from tests.support.cases import ROOT


def build_shared_document(row_count=30):
    indices = range(row_count)
    columns = [
        ("Name", UNUSED, [f"Name {index}" for index in indices]),
        ("History", HISTORY, [f"{index % 15 + 1:04b}" for index in indices]),
        ("Sex", COVARIATE, ["MF"[index % 2] for index in indices]),
    ]
    document = Document()
    document.import_data("histories", TableData(Dataset.from_columns(columns)))
    document.switch_design({"design": "open"})
    document.edit(TableEdit(document.design_state.draft.dataset.with_column(2, role=UNUSED)))
    return document


def encode_state(state):
    return json.loads(to_json(encode_document(state)))


@pytest.mark.parametrize(("row_count", "cells_key"), [(30, '"rows": [['), (20_000, '"blocks"')])
def test_shared_cells_are_saved_once_and_each_design_keeps_its_roles(row_count, cells_key):
    saved = encode_state(build_shared_document(row_count).state)
    assert json.dumps(saved).count(cells_key) == 1
    state = decode_document(saved)
    closed_dataset, open_dataset = (state.design_states[design].draft.dataset for design in ("histories", "open"))
    assert closed_dataset.table is open_dataset.table
    assert (closed_dataset.columns[2].role, open_dataset.columns[2].role) == (COVARIATE, UNUSED)
    assert encode_state(state) == saved


def test_a_format_2_file_with_two_copies_opens_whole_and_is_saved_with_one():
    study = json.loads((ROOT / "tests" / "formats" / "2" / "shared-table.unseen").read_text(encoding="utf-8"))
    saved = encode_state(decode_document(migrate_study(study)))
    assert json.dumps(saved).count('"rows"') == 1
    state = decode_document(saved)
    for original in (study, *study["window"]["others"]):
        draft = state.design_states[original["design"]].draft
        table, original_table = draft.dataset.table, original["window"]["table"]
        assert list(map(table.get_row, range(table.row_count))) == original_table["rows"]
        assert [column.role.key for column in draft.dataset.columns] == [
            column["role"] for column in original_table["columns"]
        ]
        assert drafts.to_study(DESIGNS[original["design"]], draft)["histories"] == original["histories"]


@pytest.mark.parametrize("changes", [{"histories": {"11": 4, "10": 9, "01": 7}}, {"lost": {"0011": 1}}])
def test_inputs_changed_by_a_script_replace_the_table_of_that_design_only(changes):
    saved = encode_state(build_shared_document().state) | changes
    states = decode_document(saved).design_states
    assert states["open"].draft.inputs == {"histories": saved["histories"], **changes}
    assert states["histories"].draft.dataset.table.get_cell(0, 0) == "Name 0"


@pytest.mark.parametrize("shared_cells", [[], [1], [{"column_count": 1, "rows": [["101"]]}]])
def test_malformed_shared_cells_are_reported(shared_cells):
    saved = encode_state(build_shared_document().state)
    saved["window"]["shared_cells"] = shared_cells
    with pytest.raises(StudyError, match="damaged"):
        decode_document(saved)
