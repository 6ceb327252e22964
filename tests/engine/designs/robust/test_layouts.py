"""Importing a robust design."""

from collections import Counter
from datetime import date, timedelta

import pytest

from engine import estimate
from engine.designs import DESIGNS
from engine.importing.derivation import derive
from engine.importing.design_matching import adapt_dataset, suggest_designs
from engine.importing.formats.source import Source
from tests.support.importing import derive_text, detect_design, get_blocking_error, import_data, propose_text
from tests.support.robust_tables import (
    EXPECTED,
    HISTORIES,
    LENGTHS,
    START_DATES,
    TABLES,
    format_log,
    format_mark_file,
    format_matrix,
)


def list_suggested_designs(proposal):
    notes = suggest_designs(proposal.derivation.dataset, proposal.tables[""].sample, DESIGNS.values(), proposal.design)
    return [note.suggested_design for note in notes]


@pytest.mark.parametrize(("text", "extra_inputs"), TABLES.values(), ids=TABLES)
def test_each_layout_gives_the_same_study(text, extra_inputs):
    assert get_blocking_error(text, "robust") == ""
    assert import_data(text, "robust") == EXPECTED | extra_inputs


@pytest.mark.parametrize("design", ["histories", "open"])
@pytest.mark.parametrize(("text", "extra_inputs"), TABLES.values(), ids=TABLES)
def test_other_designs_suggest_the_robust_design(text, extra_inputs, design):
    proposal = propose_text(text, design)
    assert "robust" in list_suggested_designs(proposal)
    inputs = derive(DESIGNS["robust"], adapt_dataset(proposal.build_dataset(), DESIGNS["robust"])).get_inputs()
    assert {key: value for key, value in inputs.items() if key != "import_notes"} == EXPECTED | extra_inputs


@pytest.mark.parametrize(
    "text",
    [
        format_log("ID,Night", "{id},{night}"),
        format_log("ID,Date,Night", "{id},2021-10-1{night},{night}"),
        format_matrix(f"Night {number}" for number in range(1, 9)),
        format_mark_file("1 1 2 1 1 1 1"),
    ],
)
def test_a_table_without_sessions_is_neither_suggested_nor_detected(text):
    assert "robust" not in list_suggested_designs(propose_text(text, "histories"))
    assert detect_design(Source.from_text(text), "two-sample") != "robust"


def test_sexes_share_all_occasions_and_losses_are_read():
    text = format_log("ID,Session,Night,Sex,Fate", "{id},{session},{night},{sex},{fate}")
    groups = import_data(text, "robust", roles={3: "group", 4: "lost"})["groups"]
    assert groups["M"]["lost"] == {"10100000": 1}
    assert groups["F"]["histories"] == Counter(HISTORIES[::2])
    assert [group["session_lengths"] for group in groups.values()] == [LENGTHS, LENGTHS]


def test_a_site_keeps_a_session_that_it_missed_and_drops_the_nights_that_it_missed():
    text = format_log("ID,Session,Night,Site", "{id},{session},{night},North")
    text += "\nB1,1,1,South\nB1,1,2,South\nB1,3,1,South\nB2,3,1,South\nB2,3,2,South"
    inputs = import_data(text, "robust")
    south = inputs["groups"]["South"]
    assert (south["histories"], south["session_lengths"]) == ({"110010": 1, "000011": 1}, [2, 2, 2])
    assert list(estimate({"design": "robust", **inputs}).as_dict()["periods"]) == ["1", "2", "3"]


def test_a_numbered_session_without_rows_stays_as_an_empty_session():
    rows = [f"A{index},{session},{night}" for session in (1, 2, 4, 5) for night in (1, 2) for index in (0, night)]
    inputs = import_data("\n".join(["ID,Session,Night", *rows]), "robust")
    assert (inputs["session_lengths"], inputs["histories"]["111101111"]) == ([2, 2, 1, 2, 2], 1)


def test_dates_without_clusters_need_a_unit_for_the_sessions():
    text = "\n".join(["ID,Date", *(f"A{index % 4},{date(2021, 1, 4) + timedelta(7 * index)}" for index in range(12))])
    assert derive_text(text, "robust").open_question.key == "sessions"
    assert import_data(text, "robust", answers={"sessions": "month"})["session_lengths"] == [4, 4, 4]


def test_an_open_population_uses_the_intervals_of_a_mark_file():
    assert import_data(format_mark_file("1 1 2 1 1 1 0.5"), "open")["intervals"] == [1, 1, 2, 1, 1, 1, 0.5]
    pooled = import_data(format_mark_file("0 0 0.5 0 2 0 0"), "open")
    assert pooled == {"histories": {"111": 4, "100": 1, "011": 1, "001": 1, "101": 1}, "intervals": [0.5, 2]}


@pytest.mark.parametrize("mistyped_date", ["2021-01-13", "2022-10-19"])
def test_a_mistyped_date_is_asked_about(mistyped_date):
    lines = TABLES["session, date and night"][0].split("\n")
    text = "\n".join([*lines, *(line.replace("A", "B") for line in lines[1:]), f"1,{mistyped_date},1,A2"])
    assert "Line 60" in derive_text(text, "robust").open_question.text
    inputs = import_data(text, "robust", answers={"isolated-date": "leave"})
    assert (inputs["session_lengths"], inputs["names"]) == (LENGTHS, START_DATES)


@pytest.mark.parametrize("cell", ["unknown", "2021-13-45", "31/02/2021"])
def test_an_unreadable_date_is_reported_without_a_change_of_design(cell):
    text = f"{format_log('ID,Date', '{id},{date}').rstrip()}\nA1,{cell}\n"
    assert detect_design(Source("log.csv", text.encode()), "robust") == "robust"
    proposal = propose_text(text, "robust")
    assert not proposal.confirmation
    assert cell in proposal.derivation.blocking_message
