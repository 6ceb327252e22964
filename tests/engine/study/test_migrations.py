import json

import pytest

from engine import estimate
from engine.designs import DESIGNS
from engine.importing.derivation import derive
from engine.study.migrations import migrate_study
from engine.study.outline import FORMAT
from engine.study.serialization import read_study_file
from engine.table.serialization import deserialize_dataset
from tests.support.cases import ROOT

DESIGN_FILES = "two-sample", "schnabel", "removal", "histories", "lists", "frequencies", "open", "serials"
# Saved by the released code. The last three raise questions that it did not ask.
IMPORTED_FILES = [
    f"imported-{name}" for name in ("dates", "passes", "visits-1.2.0", "columns-1.2.0", "shared-cells", "class")
]


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/formats/1/*")), ids=lambda path: path.stem)
def test_format_1_files_are_read_in_the_current_format(path):
    study = read_study_file(path)
    assert study["format"] == FORMAT
    assert "'grid'" not in str(study)


def load_table(study):
    return deserialize_dataset(study["window"]["table"], DESIGNS[study["design"]].roles)


@pytest.mark.parametrize("name", [*DESIGN_FILES, *IMPORTED_FILES])
def test_a_format_2_table_keeps_its_cells_roles_answers_and_result(name):
    path = ROOT / "tests" / "formats" / "2" / f"{name}.unseen"
    saved_table = json.loads(path.read_bytes())["window"]["table"]
    study = read_study_file(path)
    dataset = load_table(study)
    assert list(map(dataset.table.get_row, range(dataset.table.row_count))) == saved_table["rows"]
    assert [column.role.key for column in dataset.columns] == [column["role"] for column in saved_table["columns"]]
    assert dataset.answers.items() >= saved_table.get("answers", {}).items()
    assert [[*cell, text] for cell, text in dataset.corrections.items()] == saved_table.get("corrections", [])
    assert dataset.origin.file_options == saved_table["origin"]["layout"]
    options = {key: value for key, value in study.items() if key not in study["window"]["derived"]["keys"]}
    derived = estimate(options | derive(DESIGNS[study["design"]], dataset).get_inputs())
    assert (derived.seen, derived.headline) == (estimate(study).seen, estimate(study).headline)


def test_an_undecided_column_becomes_unused():
    dataset = load_table(read_study_file(ROOT / "tests" / "formats" / "unfinished" / "2-undecided.unseen"))
    assert [column.role.key for column in dataset.columns] == ["occasion", "caught", "recaptured", "unused"]


def test_a_study_without_a_format_has_its_window_migrated_and_gains_no_format():
    study = {"design": "serials", "window": {"settings": {"series": "A"}}}
    assert migrate_study(study) == {"design": "serials", "window": {"settings": {"group": "A"}}}


def test_the_series_setting_becomes_group_in_every_nested_study():
    nested = {"design": "serials", "window": {"settings": {"series": "A", "view": "series"}}}
    study = {"format": 1, "design": "removal", "window": {"others": [nested]}}
    original_json = json.dumps(study)
    assert migrate_study(study)["window"]["others"][0]["window"]["settings"] == {"group": "A", "view": "series"}
    assert json.dumps(study) == original_json


def test_a_grid_without_inputs_becomes_a_table_in_which_an_empty_count_is_one():
    study = {"format": 1, "design": "histories", "window": {"form": {"grid": [[" 1x ", ""], ["", ""], ["10", "4"]]}}}
    window = migrate_study(study)["window"]
    assert window["form"] == {}
    assert window["table"]["rows"] == [["1x", "1"], ["", ""], ["10", "4"]]


@pytest.mark.parametrize(
    "window",
    [
        3,
        {"others": [1, {"design": []}]},
        {"pins": [1]},
        {"settings": []},
        {"table": {"columns": 1, "origin": 2}},
        {"style": {"edits": 1}},
        {"form": {"grid": [[1]]}},
    ],
)
def test_malformed_parts_are_left_for_the_decoder(window):
    assert migrate_study({"format": 1, "design": "removal", "window": window})["window"] == window
