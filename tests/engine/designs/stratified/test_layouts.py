"""Importing the tables of a stratified study, and reaching that design from the others."""

import json

import pytest

from engine import estimate
from engine.designs import DESIGNS
from engine.importing.derivation import derive
from engine.importing.design_matching import adapt_dataset, suggest_designs
from engine.importing.formats.source import Source
from engine.importing.pipeline import propose_import
from tests.support.cases import PUBLISHED_DIRECTORY
from tests.support.importing import detect_design, get_blocking_error, import_data, propose_text

WEEKS = "Week,Released,Recaptured,Unmarked\n9,0,0,400\n10,200,25,900\n11,150,12,700\n12,90,11,300"
WEEK_INPUTS = {
    "strata": ["9", "10", "11", "12"],
    "marked": [0, 200, 150, 90],
    "recaptured": [0, 25, 12, 11],
    "unmarked": [400, 900, 700, 300],
}
MATRIX_COUNTS = {"marked": [200, 300], "recaptured": [[20, 5, 0], [0, 31, 8]], "unmarked": [500, 900, 300]}
TAGS = (
    "Tag,Release date,Recapture "
    "date\nA1,2024-04-02,2024-04-03\nA2,2024-04-02,\nA3,2024-04-09,2024-04-24\nA4,2024-04-10,\n"
)
TAG_INPUTS = {
    "strata": ["2024-04-01", "2024-04-08"],
    "recovery_strata": ["2024-04-01", "2024-04-08", "2024-04-15", "2024-04-22"],
    "marked": [2, 2],
    "recaptured": [[1, 0, 0, 0], [0, 0, 0, 1]],
    "unmarked": [30, 5, None, 7],
}


def import_table(text, **choices):
    assert not propose_text(text, "stratified", **choices).confirmation
    return import_data(text, "stratified", **choices)


def list_suggested_designs(text, design):
    proposal = propose_text(text, design)
    notes = suggest_designs(proposal.derivation.dataset, proposal.tables[""].sample, DESIGNS.values(), DESIGNS[design])
    return [note.suggested_design for note in notes]


@pytest.mark.parametrize(
    "text",
    [
        WEEKS,
        WEEKS + "\nTotal,440,48,2300",
        WEEKS + "\n13,,,\n14,,,",
        "Stat week;Marked;Caught;Recaptured\n12;90;311;11\n9;0;400;0\n10;200;925;25\n11;150;712;12",
        WEEKS.replace("Week,Released,Recaptured,Unmarked", "jweek,n1,m2,u2"),
        WEEKS.replace("Week,Released,Recaptured,Unmarked", "Period,Marks released,Recaptures,Unmarked catch"),
    ],
)
def test_row_for_each_stratum(text):
    assert import_table(text) == WEEK_INPUTS


def test_empty_or_absent_row_is_a_stratum_that_was_not_sampled():
    text = "Date,Marked,Recaptured,Unmarked\n7/3/2024,100,10,520\n14/3/2024,,,\n21/3/2024,90,11,300\n4/4/2024,80,9,70"
    assert "No row has stratum 2024-03-28" in get_blocking_error(text, "stratified")
    inputs = import_table(text, answers={"absent": "unsampled"})
    assert inputs["strata"] == ["2024-03-07", "2024-03-14", "2024-03-21", "2024-03-28", "2024-04-04"]
    assert inputs["unmarked"] == [520, None, 300, None, 70]
    assert import_table(text, answers={"absent": "none"})["unmarked"] == [520, None, 300, 70]


def test_years_are_periods():
    rows = [f"{year},{row}" for year in (2023, 2024) for row in WEEKS.splitlines()[1:]]
    groups = import_table("\n".join(["Year,Week,Released,Recaptured,Unmarked", *rows]))["groups"]
    assert groups["2024"] == WEEK_INPUTS | {"labels": {"Year": "2024"}, "period": "2024"}


@pytest.mark.parametrize(
    "text",
    [
        "Release week,W1,W2,W3,Not recaptured\n1,20,5,0,175\n2,0,31,8,261\nUnmarked,500,900,300,",
        "Week,Marked,9,10,11\n9,200,20,5,\n10,300,,31,8\nUnmarked,,500,900,300",
        ",A,B,C,Total recaptured,Total marked\nA,20,5,0,25,200\nB,0,31,8,39,300\nTotal unmarked,500,900,300,,",
        "Tagging week,Tagged,Week 1,Week 2,Week 3\n1,200,20,5,0\n2,300,0,31,8\nTotal,500,20,36,8\nTotal "
        "catch,,520,936,308",
    ],
)
def test_matrix(text):
    assert import_table(text).items() >= MATRIX_COUNTS.items()
    assert detect_design(Source.from_text(text), "two-sample") == "stratified"


def test_matrix_without_headings_is_read_after_confirmation():
    text = "20,5,0,0,175\n0,31,8,1,260\n500,900,300,40,0"
    assert "do not settle" in get_blocking_error(text, "stratified")
    inputs = import_data(text, "stratified")
    assert (inputs["marked"], inputs["unmarked"]) == ([200, 300], [500, 900, 300, 40])


def test_recaptures_by_lag():
    inputs = import_table("Week,Marked,Lag 0,Lag 1,Unmarked\n1,200,20,5,500\n2,300,31,8,900\n3,100,12,0,300")
    assert inputs["recaptured"] == [[20, 5, 0], [0, 31, 8], [0, 0, 12]]


def test_tags_with_the_unmarked_in_the_same_table():
    header, *rows = TAGS.splitlines()
    unmarked_rows = [",,2024-04-02,10", ",,2024-04-03,20", ",,2024-04-10,5", ",,2024-04-24,7"]
    text = "\n".join([f"{header},Count", *(f"{row},1" for row in rows), *unmarked_rows])
    assert import_table(text) == TAG_INPUTS
    assert len(import_table(text, answers={"stratum": "day"})["recovery_strata"]) == 23


@pytest.mark.parametrize(
    "catch",
    [
        "Date,Unmarked\n2024-04-02,10\n2024-04-03,20\n2024-04-10,5\n2024-04-17,\n2024-04-24,7",
        "Week of,Caught\n2024-04-01,31\n2024-04-08,5\n2024-04-22,8",
    ],
)
def test_tags_with_the_unmarked_in_a_second_file(tmp_path, catch):
    (tmp_path / "tags.csv").write_text(TAGS)
    (tmp_path / "trap.csv").write_text(catch)
    proposal = propose_import(Source.from_paths([tmp_path / "trap.csv", tmp_path / "tags.csv"]), DESIGNS["stratified"])
    assert proposal.derivation.get_inputs().items() >= TAG_INPUTS.items()


def test_second_file_is_no_table_of_the_catch_beside_a_table_of_counts(tmp_path):
    paths = [tmp_path / "lakes.csv", tmp_path / "passes.csv"]
    paths[0].write_text("Lake,Marked,Caught,Recaptured\nA,100,520,10\nB,200,900,25\nC,150,700,12")
    paths[1].write_text("Pass,Caught\n1,90\n2,30")
    proposal = propose_import(Source.from_paths(paths), DESIGNS["stratified"])
    assert list(proposal.tables) == [""] and "passes" in " ".join(proposal.derivation.notes)
    assert detect_design(Source.from_paths(paths), "two-sample") != "stratified"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TAGS, "The unmarked catch is missing"),
        (TAGS + "A5,2024-04-20,2024-04-19", "before its release"),
        (TAGS + "A1,2024-04-02,2024-04-19", "Keep one row for each tag"),
        (TAGS + ",,2042-04-19", "past the limit of 366"),
        (WEEKS.replace("Unmarked", "Caught").replace("900", "9"), "fewer than were recaptured"),
        (WEEKS.replace("700", "many"), "not a count"),
        ("Week,W1,W2,Not recaptured\n1,20,5,175\n2,0,31,261", "labelled “Unmarked”"),
        ("Week,Marked,Lag 0,Lag 1,Unmarked\n1,200,20,5,500\n2,300,31,8,900", "after the last stratum"),
    ],
)
def test_invalid_table_names_its_cause(text, message):
    assert message in get_blocking_error(text, "stratified")


def test_weekly_table_is_not_added_as_groups_and_leads_to_strata():
    proposal = propose_text(WEEKS, "two-sample")
    result = estimate({"design": "two-sample", **proposal.derivation.get_inputs()})
    assert result.as_dict()["headline"]["estimate"] is None
    assert list_suggested_designs(WEEKS, "two-sample") == ["stratified"]
    dataset = adapt_dataset(proposal.build_dataset(), DESIGNS["stratified"])
    assert derive(DESIGNS["stratified"], dataset).data == WEEK_INPUTS


@pytest.mark.parametrize("current", DESIGNS)
def test_weekly_table_is_not_read_as_repeated_samples(current):
    assert detect_design(Source.from_text(WEEKS), current) in ("two-sample", "stratified")
    assert current in ("two-sample", "stratified") or get_blocking_error(WEEKS, current)


@pytest.mark.parametrize(
    ("text", "design"),
    [
        ("Week,Marked,Caught,Recaptured\n1,0,30,0\n2,30,40,5\n3,65,35,9\n4,91,30,12", "schnabel"),
        ("Week,Caught,Recaptured,Released\n1,30,0,30\n2,40,5,39\n3,35,9,35\n4,30,12,0", "schnabel"),
        ("Lake,Marked,Caught,Recaptured\nA,100,520,10\nB,200,900,25\nC,150,700,12", "two-sample"),
        ("Trial,Marked,Caught,Recaptured\n1,50,40,10\n2,50,40,8\n3,50,40,12", "two-sample"),
    ],
)
def test_other_tables_of_counts_keep_their_design(text, design):
    assert detect_design(Source.from_text(text), "serials") == design
    assert not list_suggested_designs(text, design)


@pytest.mark.skipif(not PUBLISHED_DIRECTORY.exists(), reason="the published data are not beside this checkout")
@pytest.mark.parametrize(
    ("file_name", "case_name"), [("trinity-smolts", "Trinity-Chinook-2003"), ("conne-matrix", "Conne-smolts-1991")]
)
def test_published_file_gives_the_published_study(file_name, case_name):
    cases = json.loads((PUBLISHED_DIRECTORY / "stratified.json").read_bytes())
    study = next(case["study"] for case in cases if case["name"] == case_name)
    inputs = import_table((PUBLISHED_DIRECTORY / "logs" / f"{file_name}.csv").read_bytes())
    assert estimate({"design": "stratified", **inputs}).headline == estimate(study).headline


def test_groups_named_as_weeks_are_not_added_and_lead_to_strata():
    counts = {"marked": 100, "caught": 500, "recaptured": 12}
    study = {"design": "two-sample", "groups": dict.fromkeys(("Week 1", "Week 2", "Week 3"), counts)}
    dataset = DESIGNS["two-sample"].tabulate(study)
    for inputs in (study, {"design": "two-sample", **derive(DESIGNS["two-sample"], dataset).data}):
        assert estimate(inputs).as_dict()["headline"]["estimate"] is None
    strata = derive(DESIGNS["stratified"], adapt_dataset(dataset, DESIGNS["stratified"])).data
    assert (strata["strata"], strata["unmarked"]) == (list(study["groups"]), [488] * 3)


SQUARE_MATRIX = "Release,Marked,W1,W2,W3\nW1,200,20,5,0\nW2,300,0,31,8\nW3,100,0,0,9\nUnmarked,,500,900,300\n"
WEEKLY_CATCH = "Date,Unmarked\n2024-04-01,30\n2024-04-08,5\n2024-04-22,7\n"


def derive_tags(tags, catch):
    source = Source("files", b"")
    source.files = {name: Source(name, text.encode()) for name, text in [("tags.csv", tags), ("catch.csv", catch)]}
    return propose_import(source, DESIGNS["stratified"]).derivation


@pytest.mark.parametrize(
    "text",
    [
        "Release,Marked,W3,W2,W1\nW3,100,9,0,0\nW2,300,8,31,0\nW1,200,0,5,20\nUnmarked,,300,900,500\n",
        ",Release,Marked,W1,W2,W3\n1,W1,200,20,5,0\n2,W2,300,0,31,8\n3,W3,100,0,0,9\n4,Unmarked,,500,900,300\n",
        "Release,Marked,W1,W2,W3,Flow\nW1,200,20,5,0,7\nW2,300,0,31,8,9\nW3,100,0,0,9,4\nUnmarked,,500,900,300,\n",
        SQUARE_MATRIX + ",,,,\n* estimated,,,,\n",
        SQUARE_MATRIX.replace("W", ""),
    ],
)
def test_a_matrix_has_only_its_strata_in_order_of_time(text):
    actual, expected = import_table(text), import_table(SQUARE_MATRIX)
    assert [actual[key] for key in MATRIX_COUNTS] == [expected[key] for key in MATRIX_COUNTS]


def test_a_matrix_across_the_new_year_keeps_its_order():
    inputs = import_table(SQUARE_MATRIX.replace("W1", "W52").replace("W2", "W1").replace("W3", "W2"))
    assert inputs["strata"] == inputs["recovery_strata"] == ["W52", "W1", "W2"]


@pytest.mark.parametrize(
    ("tags", "catch"),
    [
        (TAGS.replace(",\n", ",not recaptured\n"), WEEKLY_CATCH),
        (TAGS, "Week ending,Unmarked\n2024-04-07,30\n2024-04-14,5\n2024-04-28,7\n"),
    ],
)
def test_tags_allow_words_for_no_recapture_and_a_catch_by_week_ending(tags, catch):
    assert derive_tags(tags, catch).data == TAG_INPUTS


@pytest.mark.parametrize(
    ("tags", "catch", "expected"),
    [
        (TAGS + "a2,2024-04-02,\n", WEEKLY_CATCH, "as an earlier row of the same release has"),
        (TAGS, WEEKLY_CATCH + "2024-04-08,5\n", "entered twice"),
        (TAGS, "Week,Unmarked\n14,30\n15,5\n17,7\n", "cannot be compared"),
    ],
)
def test_duplicates_and_incomparable_times_block_a_table_of_tags(tags, catch, expected):
    assert expected in derive_tags(tags, catch).blocking_message


def test_a_duplicated_dated_stratum_is_asked_about():
    text = "Date,Marked,Recaptured,Unmarked\n2024-04-01,200,25,900\n2024-04-08,150,12,700\n2024-04-08,150,12,700\n"
    assert "entered twice" in get_blocking_error(text, "stratified")
    assert import_data(text, "stratified", answers={"duplicate": "leave"})["marked"] == [200, 150]


@pytest.mark.parametrize(
    ("heading", "times"),
    [("Week", (51, 52, 1, 2)), ("Date", ("2020-12-21", "2020-12-28", "2021-01-04", "2021-01-11"))],
)
def test_a_run_across_the_new_year_is_not_split_without_a_question(heading, times):
    rows = [f"{2020 + index // 2},{time},200,2{index},90{index}" for index, time in enumerate(times)]
    text = "\n".join([f"Year,{heading},Marked,Recaptured,Unmarked", *rows])
    assert "across the new year" in get_blocking_error(text, "stratified")
    assert import_data(text, "stratified", roles={0: "unused"})["recaptured"] == [20, 21, 22, 23]


def format_rows(names, order):
    return "Week,Marked,Recaptured,Unmarked\n" + "".join(f'"{names[index]}",10{index},20,900\n' for index in order)


def format_matrix(names, order):
    rows = [["Release", "Marked", *(f'"{names[index]}"' for index in order)]]
    rows += [[f'"{names[row]}"', f"10{row}", *("9" if row == column else "0" for column in order)] for row in order]
    return "\n".join(map(",".join, [*rows, ["Unmarked", "", *["900"] * len(order)]]))


@pytest.mark.parametrize("format_table", [format_rows, format_matrix])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0)])
@pytest.mark.parametrize(
    "names",
    [
        ["51", "52", "1", "2"],
        ["W51 2023", "W52 2023", "W1 2024", "W2 2024"],
        ["18-24 Dec", "25-31 Dec", "1-7 Jan", "8-14 Jan"],
        ["Apr 15-21", "Apr 22-28", "Apr 29-May 5", "May 6-12"],
        ["Apr 15-21, 2024", "Apr 22-28, 2024", "Apr 29 - May 5, 2024", "May 6-12, 2024"],
        ["15/04 - 21/04", "22/04 - 28/04", "29/04 - 05/05", "06/05 - 12/05"],
        ["Week of 22 Apr", "Week of 29 Apr", "Week of 6 May", "Week of 13 May"],
        ["Week 17 (22 Apr)", "Week 18 (29 Apr)", "Week 19 (6 May)", "Week 20 (13 May)"],
    ],
)
def test_strata_are_in_order_of_time_in_either_direction(names, order, format_table):
    inputs = import_table(format_table(names, order))
    assert inputs["strata"] == inputs.get("recovery_strata", names) == names
    assert inputs["marked"] == [100, 101, 102, 103]


def test_a_whole_year_with_an_outage_keeps_its_first_week():
    names = [f"W{week}" for week in (*range(27, 53), *range(1, 9), *range(12, 27))]
    assert import_table(format_rows(names, range(len(names))))["strata"] == names


def test_a_week_that_was_appended_late_does_not_cross_the_new_year():
    assert import_table(format_rows(range(9, 17), [*range(1, 8), 0]))["strata"] == list(map(str, range(9, 17)))


@pytest.mark.parametrize("format_table", [format_rows, format_matrix])
def test_sorted_weeks_at_both_ends_of_the_year_are_asked_about(format_table):
    names = ["W51", "W52", "W1", "W2"]
    text = format_table(names, (2, 3, 0, 1))
    assert "across the new year" in get_blocking_error(text, "stratified")
    assert import_table(text, answers={"new-year": "yes"})["strata"] == names
    assert import_table(text, answers={"new-year": "no"})["strata"] == ["W1", "W2", "W51", "W52"]


def test_tags_whose_week_numbers_restart_are_not_misordered():
    tags = "Tag,Release week,Recapture week\nA1,51,52\nA2,52,\nA3,1,2\nA4,2,\n"
    derivation = derive_tags(tags, "Week,Unmarked\n51,30\n52,5\n1,7\n2,9\n")
    assert "across the new year" in derivation.blocking_message
    answered = derivation.dataset.with_answer(derivation.open_question, "yes")
    assert "number the weeks on" in derive(DESIGNS["stratified"], answered).blocking_message


def test_a_second_file_that_a_table_of_strata_cannot_use_is_asked_about():
    assert "“catch.csv” would not be used" in derive_tags(WEEKS, WEEKLY_CATCH).blocking_message


def test_a_recovery_site_is_not_taken_for_a_temperature():
    text = "Release,Marked,Weir,Temple Bridge\nWeir,200,20,5\nTemple Bridge,300,2,31\nUnmarked,,500,900\n"
    assert import_table(text)["unmarked"] == [500, 900]
