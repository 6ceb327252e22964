"""Tables of an open population: dates, skipped occasions and animals that were not released."""

from datetime import date, timedelta

import pytest

from engine import estimate
from engine.api import fit
from engine.designs import DESIGNS
from engine.importing.formats.source import Source
from engine.importing.pipeline import propose_import
from tests.support.cases import PUBLISHED_DIRECTORY
from tests.support.importing import derive_text, detect_design, import_data

HISTORIES = {"110": 2, "101": 1, "011": 1, "010": 1}


@pytest.mark.parametrize(
    "text",
    [
        "110 1;\n110 -1;\n101 1;\n011 1;\n010 -1;",
        "history,count,died\n110,2,1\n101,1,0\n011,1,0\n010,1,1",
        "id,ch,released\na,110,yes\nb,110,no\nc,101,yes\nd,011,yes\ne,010,no",
        "id,t1,t2,t3,dead\na,1,1,0,0\nb,1,1,0,1\nc,1,0,1,0\nd,0,1,1,0\ne,0,1,0,1",
        "tag,occasion,dead\na,1,\nb,1,\nc,1,\na,2,\nb,2,yes\nd,2,\ne,2,yes\nc,3,\nd,3,",
    ],
)
def test_those_not_released_are_read_in_every_form(text):
    data = import_data(text, "open")
    assert (data["histories"], data["lost"]) == (HISTORIES, {"110": 1, "010": 1})


def test_a_history_may_come_twice_with_counts_that_all_differ():
    for text in ("t1,t2,t3,count\n1,1,0,9\n1,1,0,-2\n0,1,1,7", "ch,count,died\n110,9,no\n110,2,yes\n011,7,no"):
        assert import_data(text, "open")["histories"] == {"110": 11, "011": 7}


def test_each_group_has_its_own_losses():
    groups = import_data("110 3 -1;\n110 -2 4;\n011 5 6;\n101 1 -2;", "open", answers={"groups": "2"})["groups"]
    assert [own["lost"] for own in groups.values()] == [{"110": 2}, {"110": 1, "101": 2}]


def test_an_animal_that_was_kept_cannot_be_seen_again():
    derivation = derive_text("tag,occasion,dead\na,1,yes\nb,1,no\na,2,no\nb,2,no\nb,3,no", "open")
    assert "Line 4" in derivation.open_question.text and "not released" in derivation.open_question.text


@pytest.mark.parametrize("text", ["11.0 2;\n10.1 1;\n01.1 1;", "t1,t2,t3,t4\n1,1,NA,0\n1,0,NA,1\n0,1,NA,1\n1,1,NA,0"])
def test_an_occasion_that_was_not_sampled_still_takes_time(text):
    assert import_data(text, "open")["intervals"] == [1, 2]


def test_field_seasons_are_occasions_even_across_new_year():
    starts = [date(year, 12, 10) for year in (2010, 2011, 2013, 2014)]
    rows = [
        f"W{(day * 7 + index) % 23},{start + timedelta(day)}"
        for index, start in enumerate(starts)
        for day in range(0, 60, 5)
    ]
    text = "\n".join(["Whale ID,Date", *rows])
    result = estimate({"design": "open", **import_data(text, "open")})
    assert result.rows["popan"].series[0].times == pytest.approx([0, 1, 3, 4], abs=0.01)
    assert len(import_data(text, "open", answers={"pool": "year"})["names"]) == 6
    assert len(import_data(text, "histories")["names"]) == 48


def test_years_of_dates_read_as_closed_lead_to_the_switch_and_not_to_a_refusal():
    days = [date(year, 7, 1) + timedelta(day) for year in range(2005, 2018) for day in range(0, 60, 3)]
    text = "\n".join(["Whale ID,Date", *(f"W{index * index % 211},{day}" for index, day in enumerate(days))])
    note = fit({"design": "histories", **import_data(text, "histories")}).notes[0]
    assert (note.level, note.suggested_design) == ("warning", "open")
    assert "past the limit" in derive_text(text, "histories", {"pool": "day"}).error


def test_dates_that_could_be_swapped_are_asked_about_though_their_order_is_plain():
    text = "tag,date\na,1/1/2020\nb,1/1/2020\na,1/2/2020\nc,1/2/2020\nb,1/4/2020\nc,1/4/2020"
    assert derive_text(text, "open").open_question.key == "date-order"
    assert derive_text(text, "histories").open_question is None
    assert import_data(text, "open", answers={"date-order": "day"})["names"] == [
        "2020-01-01",
        "2020-02-01",
        "2020-04-01",
    ]


def test_a_file_of_histories_stays_with_the_current_design():
    source = Source.from_text("ch,freq\n0110,4\n1010,3\n0011,5")
    assert [detect_design(source, item) for item in ("open", "histories", "two-sample")] == [
        "open",
        "histories",
        "histories",
    ]


@pytest.mark.skipif(not PUBLISHED_DIRECTORY.exists(), reason="the published data are not beside this checkout")
@pytest.mark.parametrize(
    ("name", "seen", "lost"), [("chase.inp", 387, 72), ("capsid.inp", 1189, 7), ("dipper.inp", 294, 0)]
)
def test_real_files_are_called_open_and_read_whole(name, seen, lost):
    closed, inputs = (
        propose_import(Source.from_paths([PUBLISHED_DIRECTORY / "files" / name]), DESIGNS[key]).derivation.get_inputs()
        for key in ("histories", "open")
    )
    assert estimate({"design": "histories", **closed}).notes[0].suggested_design == "open"
    assert sum(sum(own.get("lost", {}).values()) for own in inputs.get("groups", {"": inputs}).values()) == lost
    result = estimate({"design": "open", "calibration": "none", **inputs})
    assert result.seen == seen < result.headline.estimate < result.headline.upper < 3 * seen


def test_an_occasion_that_one_group_missed_still_takes_its_time():
    groups = import_data("1101 0 4;\n11.1 2 0;\n10.1 3 0;\n0111 0 2;\n", "open")["groups"]
    assert (groups["Group 1"]["histories"], groups["Group 1"]["intervals"]) == ({"111": 2, "101": 3}, [1, 2])
    assert "intervals" not in groups["Group 2"]
