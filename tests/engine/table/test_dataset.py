"""Editing, serializing and reloading a dataset."""

import base64
import json
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import StudyError
from engine.designs import DESIGNS
from engine.importing.derivation import derive
from engine.table import cells
from engine.table.dataset import Column, Dataset, Filter
from engine.table.merging import append_rows, reload_rows
from engine.table.reasons import Reason
from engine.table.roles import GROUP, UNUSED
from engine.table.serialization import deserialize_dataset, serialize_dataset
from tests.support.importing import propose_text, to_lists

SERIALS = DESIGNS["serials"]
WRECKS = "Wrecks\n\nserial,note\n6,a\n17,b\n9000,c\n49,d\n7x5?,e\n"


def import_dataset(text, design="serials", **choices):
    return propose_text(text, design, **choices).build_dataset()


def derive_serials(dataset):
    return to_lists(derive(SERIALS, dataset).get_inputs()["serials"])


def list_rows(dataset):
    return list(map(dataset.table.get_row, range(dataset.table.row_count)))


def build_edited_dataset():
    """Return `WRECKS` with 9000 excluded and the unreadable serial corrected to 75."""
    return import_dataset(WRECKS).with_reason(np.array([2]), Reason.BY_REQUEST).with_cells({(4, 0): "75"})


@settings(derandomize=True, deadline=None, database=None)
@given(st.data())
def test_edits_across_blocks_match_the_same_edits_to_a_list(data):
    rows = [[str(row), f"x{row}"] for row in range(data.draw(st.integers(0, 9)))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cells, "BLOCK_CELLS", 6)
        dataset = Dataset.from_columns(
            [(name, UNUSED, [row[index] for row in rows]) for index, name in enumerate("ab")]
        )
        for _ in range(6):
            row = data.draw(st.integers(0, len(rows)))
            action = data.draw(st.sampled_from(["write", "add", "delete"]))
            if action == "write":
                dataset = dataset.with_cells({(row, 1): " new\n"})
                if row == len(rows):
                    rows.append(["", ""])
                rows[row][1] = "new"
            elif action == "add":
                dataset = dataset.insert_blank_rows(row)
                rows.insert(row, ["", ""])
            elif row < len(rows):
                dataset = dataset.delete_rows(np.array([row]))
                del rows[row]
            assert list_rows(dataset) == rows == list_rows(deserialize_dataset(serialize_dataset(dataset), [UNUSED]))


def test_reload_applies_edits_and_exclusions_to_moved_rows():
    new_text = "note,serial\nz,30\ne,7x5?\nchecked,9000\na,6\nd,49\n"
    update = reload_rows(build_edited_dataset().with_cells({(5, 0): "61"}), import_dataset(new_text))
    assert derive_serials(update.dataset) == [30, 75, 6, 49, 61]
    assert update.summary == "1 row new, 1 gone or changed and 4 the same. Your decisions on 2 rows still stand."
    assert derive_serials(reload_rows(update.dataset, import_dataset(new_text + "y,61\n")).dataset) == [
        30,
        75,
        6,
        49,
        61,
    ]


def test_reload_drops_the_decisions_on_removed_rows():
    update = reload_rows(build_edited_dataset(), import_dataset("serial,note\n6,a\n17,b\n90,c\n49,d\n75,e\n"))
    assert derive_serials(update.dataset) == [6, 17, 90, 49, 75]
    assert "2 rows that the file no longer has" in update.summary


def test_reload_excludes_only_the_same_occurrence_of_a_duplicate_row():
    old = import_dataset("serial\n6\n17\n6\n").with_reason(np.array([2]), Reason.BY_REQUEST)
    assert derive_serials(reload_rows(old, import_dataset("serial\n6\n17\n6\n6\n")).dataset) == [6, 17, 6]


def test_reload_keeps_an_added_column_and_reports_a_missing_one():
    old = (
        import_dataset("serial\n6\n17\n")
        .arrange_columns([Column("Works", GROUP), 0])
        .with_cells({(0, 0): "A", (1, 0): "B"})
    )
    assert list_rows(reload_rows(old, import_dataset("serial\n17\n20\n6\n")).dataset) == [
        ["B", "17"],
        ["", "20"],
        ["A", "6"],
    ]
    with pytest.raises(StudyError, match="no column “serial”"):
        reload_rows(old, import_dataset("tank\n6\n"))


def test_append_counts_and_optionally_skips_existing_rows():
    new = import_dataset("serial,note\n9000,c\n30,z\n")
    only_new = append_rows(build_edited_dataset(), new, include_duplicates=False)
    assert (derive_serials(only_new.dataset), only_new.matched_row_count) == ([6, 17, 49, 75, 30], 1)
    assert derive_serials(append_rows(build_edited_dataset(), new, include_duplicates=True).dataset) == [
        6,
        17,
        49,
        75,
        9000,
        30,
    ]
    assert derive_serials(reload_rows(only_new.dataset, import_dataset(WRECKS)).dataset) == [6, 17, 49, 75, 30]


def test_excluding_an_unreadable_row_does_not_exclude_later_ones():
    dataset = import_dataset(WRECKS, answers={"line-8": "leave"})
    assert derive_serials(dataset) == [6, 17, 9000, 49]
    assert "Row 1 has “6?”" in derive(SERIALS, dataset.with_cells({(0, 0): "6?"})).blocking_message
    assert derive_serials(dataset.with_cells({(4, 0): "75"})) == [6, 17, 9000, 49, 75]


@pytest.mark.parametrize(
    ("column", "row_filter", "expected"),
    [
        (1, Filter(frozenset("AB"), is_allow_list=True), [6, 17]),
        (1, Filter(frozenset("b")), [6, 49, 75]),
        (0, Filter(minimum=10, maximum=100), [17, 49, 75]),
    ],
)
def test_a_filter_selects_rows(column, row_filter, expected):
    dataset = build_edited_dataset()
    assert derive_serials(dataset.with_column(column, filter=row_filter)) == expected


def test_a_blank_removal_pass_is_an_error_unless_it_is_the_last():
    dataset = DESIGNS["removal"].tabulate({"caught": [90, 30, 12]})
    assert "Row 2 has nothing" in derive(DESIGNS["removal"], dataset.with_cells({(1, 0): ""})).blocking_message
    assert derive(DESIGNS["removal"], dataset.with_cells({(2, 0): ""})).get_inputs() == {"caught": [90, 30]}


def test_a_large_table_is_compressed_and_round_trips():
    dataset = import_dataset("serial,note\n" + "".join(f"{n * 3},café\n" for n in range(1, 40_000))).with_cells(
        {(7, 1): "x"}
    )
    text = json.dumps(serialize_dataset(dataset))
    restored = deserialize_dataset(json.loads(text), SERIALS.roles)
    assert len(text) < 200_000
    assert list_rows(restored) == list_rows(dataset)
    assert list(restored.corrections) == [(7, 1)]
    assert restored.is_from_file.all()


@pytest.mark.parametrize(
    "overrides",
    [
        {"rows": [["1"]]},
        {"rows": [[1, 2]]},
        {"columns": []},
        {"marks": {"odd": [0, 1]}},
        {"edited_cells": [[99, 0, ""]]},
    ],
)
def test_a_damaged_table_is_rejected(overrides):
    with pytest.raises(StudyError, match="damaged"):
        deserialize_dataset(serialize_dataset(build_edited_dataset()) | overrides, SERIALS.roles)


def serialize_and_restore(dataset):
    return deserialize_dataset(json.loads(json.dumps(serialize_dataset(dataset))), SERIALS.roles)


def serialize_uncompressed(dataset):
    content = serialize_dataset(dataset)
    blocks = [zlib.decompress(base64.b64decode(block["zlib"])).decode() for block in content.pop("blocks", ())]
    return json.dumps([content, blocks])


@pytest.mark.parametrize("row_count", [20, 110_000])
@pytest.mark.parametrize("operation", ["clear", "clear all but one", "remove", "delete"])
def test_deleted_text_is_not_saved_and_does_not_return_on_reload(row_count, operation):
    text = "serial,note\n" + "".join(f"{3 * row + 1},Secret{row}\n" for row in range(row_count)) + "2,kept\n"
    original = import_dataset(text)
    rows = np.arange(row_count)
    edited = {
        "clear": lambda: original.clear_cells(np.arange(row_count + 1), [1]),
        "clear all but one": lambda: original.clear_cells(rows, [1]),
        "remove": lambda: original.remove_columns([1]),
        "delete": lambda: original.delete_rows(rows),
    }[operation]()
    assert "Secret" not in serialize_uncompressed(edited)
    for dataset in (edited, serialize_and_restore(edited)):
        updated = reload_rows(dataset, import_dataset(text + "5,new\n")).dataset
        assert "Secret" not in serialize_uncompressed(updated)
        assert derive_serials(updated) == [*([] if operation == "delete" else range(1, 3 * row_count, 3)), 2, 5]


@pytest.mark.parametrize(
    ("new_text", "expected"),
    [
        ("6 17 7x5? 49 9000", [6, 17, 75, 49]),
        ("6 17 30 7x5? 49 9000 80", [6, 17, 30, 75, 49, 80]),
        ("9000 80 49 7x5? 17 6", [80, 49, 75, 17, 6]),
        ("6 17 76 49 90", [6, 17, 76, 49, 90]),
    ],
)
def test_edits_follow_their_rows_after_saving(new_text, expected):
    dataset = import_dataset("serial\n6\n17\n7x5?\n49\n9000\n").with_cells({(2, 0): "75"}).delete_rows(np.array([4]))
    assert "7x5" not in serialize_uncompressed(dataset) and "9000" not in serialize_uncompressed(dataset)
    for saved in (dataset, serialize_and_restore(dataset), serialize_and_restore(serialize_and_restore(dataset))):
        assert (
            derive_serials(reload_rows(saved, import_dataset("\n".join(["serial", *new_text.split()]))).dataset)
            == expected
        )


def test_short_repeated_and_cleared_values_have_no_checksum():
    dataset = import_dataset("serial,note\n6,no\n17,positive\n49,positive\n75,Ann Lee\n")
    edited = dataset.with_cells({(0, 1): "x", (1, 1): "x", (2, 1): "x", (3, 1): ""})
    assert [checksum for _, _, checksum in serialize_dataset(edited)["edited_cells"]] == [None] * 4


def test_a_renamed_heading_is_not_saved_and_still_matches():
    saved = serialize_and_restore(import_dataset("serial,Secret\n6,a\n").with_column(1, name="note"))
    assert "Secret" not in serialize_uncompressed(saved)
    assert list_rows(reload_rows(saved, import_dataset("secret,serial\na,6\nb,17\n")).dataset) == [
        ["6", "a"],
        ["17", "b"],
    ]


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_deleted_column_without_a_heading_does_not_shift_the_others(is_removed):
    original = import_dataset("Ann,6\nBob,17\nCy,49\nDi,75\n").with_column(0, role=UNUSED)
    edited = original.remove_columns([0]) if is_removed else original.clear_cells(np.arange(4), [0])
    assert list_rows(reload_rows(serialize_and_restore(edited), original).dataset) == list_rows(edited)
