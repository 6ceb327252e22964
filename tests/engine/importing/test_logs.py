"""Raw logs through the command: each is right or asks, and can be finished by options alone."""

import json
import shlex

import pytest

from engine import estimate
from engine.importing.formats.source import Source
from main import main
from tests.support.cases import PUBLISHED_DIRECTORY, ROOT
from tests.support.importing import detect_design, get_blocking_error, import_data

LOGS_DIRECTORY = ROOT / "tests" / "inputs" / "logs"
CASES = json.loads((LOGS_DIRECTORY / "expected.json").read_bytes())
# For the cases that ask, and have no "solution" in expected.json.
FINISHING_OPTIONS = {
    "net-id-batch-marks.csv": "--role run=occasion --role recap=recaptured",
    "key-sheet-first.xlsx": "--role NIGHT=occasion",
    "state-matrix-with-counts.csv": " ".join(f"--role {column}=presence" for column in range(1, 6))
    + " --role 6=frequency --answer entries=seen",
    "unseen-coded-three.csv": " ".join(f"--role V{column}=presence" for column in range(1, 7))
    + " --answer entries=not-3",
    "two-animals-in-a-cell.csv": "--answer several-ids=yes",
    "zeros-inside-a-band-number.csv": "--answer lookalikes=yes",
    "seen-after-death.csv": "--answer seen-after-loss=alive",
    "tags-zero-and-minus-one.csv": "--answer tag-0=no --answer tag-1=no",
}
REFUSALS = {"scaled-counts.csv": "which is not a count", "r-rep-call.txt": "program code"}
SITE_LOG = "who,when,site,species,rain\n" + "".join(
    f"{site}{species}{number},{night},{site},{species},{night % 2 * 7}\n"
    for site in "AB"
    for species in ("vole", "shrew")
    for night in range(1, 5)
    for number in range(night, night + 6)
)


@pytest.fixture
def run_estimate(capsys):
    """Return the JSON result, or the message if the command exits 2."""

    def run(path, design, *options):
        status = main(["estimate", str(path), "--design", design, "--json", *options])
        output, message = capsys.readouterr()
        assert status == (2 if message else 0)
        return message or json.loads(output)

    return run


@pytest.fixture
def site_log_path(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(SITE_LOG)
    return path


def check_result(case, result):
    assert isinstance(result, dict), result
    groups = result.get("groups") or result.get("series") or {}
    if "same_as" in case:
        assert result["headline"] == estimate(case["same_as"]).as_dict()["headline"]
    assert result["seen"] == case.get("seen", result["seen"])
    assert case.get("groups", len(groups)) in (len(groups), [group["seen"] for group in groups.values()])
    assert list(groups) == case.get("group_names", list(groups))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_log_is_right_or_asks_and_can_be_finished(run_estimate, case):
    arguments = LOGS_DIRECTORY / case["file"], case["design"]
    result = run_estimate(*arguments)
    if case["file"] in REFUSALS:
        assert REFUSALS[case["file"]] in result
        return
    if isinstance(result, str):
        assert case.get("may_ask") or "refuse" in case
    else:
        check_result(case, result)
    if isinstance(result, str) or "solution" in case:
        options = case.get("solution") or shlex.split(FINISHING_OPTIONS[case["file"]])
        check_result(case, run_estimate(*arguments, *options))


def test_the_proposed_mapping_is_a_line_that_can_be_pasted(run_estimate):
    arguments = LOGS_DIRECTORY / "yes-no-sample-column.csv", "histories"
    options = shlex.split(run_estimate(*arguments).splitlines()[1])
    assert options == ["--role", "Tag=individual", "--role", "Date=date"]
    assert run_estimate(*arguments, *options)["seen"] > 0


def test_a_chosen_group_replaces_the_proposed_ones_with_a_note(run_estimate, site_log_path):
    roles = ["--role", "who=individual", "--role", "when=occasion"]
    assert len(run_estimate(site_log_path, "histories", *roles)["groups"]) == 4
    result = run_estimate(site_log_path, "histories", *roles, "--role", "site=group")
    assert list(result["groups"]) == ["A", "B"]
    assert any("could change if “species”" in note["text"] for note in result["notes"])


@pytest.mark.parametrize(
    ("options", "expected_seen"),
    [
        ("--filter site=A", 18),
        ("--filter site=a --exclude species=shrew", 9),
        ("--filter when=1 --filter when=2", 28),
    ],
)
def test_filters_select_rows(run_estimate, site_log_path, options, expected_seen):
    result = run_estimate(site_log_path, "histories", *f"--role who=individual --role when=occasion {options}".split())
    assert result["seen"] == expected_seen


def test_a_filter_value_that_no_row_has_is_rejected(run_estimate, site_log_path):
    assert "No row has “c” under “site”" in run_estimate(site_log_path, "histories", "--exclude", "site=C")


def test_a_complete_mapping_waives_questions_about_unused_columns(run_estimate, tmp_path):
    path = tmp_path / "passes.csv"
    path.write_text("Pass,Trout,Salmon\n1,90,40\n2,30,11\n3,12,5")
    assert "“Salmon” could change the answer" in run_estimate(path, "removal")
    result = run_estimate(path, "removal", "--role", "Trout=caught")
    assert result["seen"] == 132
    assert any("could change if “Salmon”" in note["text"] for note in result["notes"])


def test_a_tag_that_a_reader_logs_often_is_not_a_placeholder(run_estimate, tmp_path):
    path = tmp_path / "reads.csv"
    rows = [f"98900103{number},{night}" for night in (1, 2, 3) for number in range(10 * night, 10 * night + 20)]
    path.write_text("\n".join(["tag,night", *rows, *rows[:1] * 30]))
    assert run_estimate(path, "histories")["seen"] == 40


@pytest.mark.skipif(not PUBLISHED_DIRECTORY.exists(), reason="the published data are not beside this checkout")
def test_electrofishing_log_gives_sites_by_period_and_stage_with_areas(run_estimate):
    result = run_estimate(PUBLISHED_DIRECTORY / "logs" / "electrofishing.csv", "removal")
    assert (len(result["groups"]), list(result["periods"])) == (30, ["2011", "2012", "2013", "2014", "2015"])
    assert "density" in result["quantities"]
    assert (
        detect_design(Source.from_paths([PUBLISHED_DIRECTORY / "logs" / "electrofishing.csv"]), "two-sample")
        == "removal"
    )


@pytest.mark.parametrize(
    ("design", "text", "options", "expected_seen"),
    [
        (
            "removal",
            "reach,m2,pass,catch\nA,90,1,30\nA,90,2,9\nB,70,1,20\nB,70,2,4",
            "--role reach=group --role m2=area",
            63,
        ),
        (
            "removal",
            "week,hooks,landed\n1,30,90.5\n2,40,70.5\n3,30,30",
            "--role hooks=effort --role landed=weight",
            191,
        ),
        ("frequencies", "lot,die,grams\n7,O1,3.1\n9,O1,3.2\n12,O2,3.0\n15,O3,3.3", "--role die=individual", 3),
        (
            "histories",
            "ch,tail\n110,31\n011,\n101,28\n100,35\n111,30",
            "--role tail=covariate --answer missing-tail=average",
            5,
        ),
    ],
)
def test_documented_command_lines(run_estimate, tmp_path, design, text, options, expected_seen):
    path = tmp_path / "data.csv"
    path.write_text(text)
    assert run_estimate(path, design, *options.split())["seen"] == expected_seen


@pytest.mark.parametrize(
    ("text", "expected_design"),
    [
        ("t,caught,recaps,retmarks\n1,10,0,10\n2,27,0,27\n3,17,2,17\n4,7,3,7", "schnabel"),
        ("458xx\n561xx\n494xx\n102xx\n377xx", "serials"),
        (
            "Date,Specimen ID,Recapture\n"
            + "".join(f"2024-06-1{row // 5},B{row % 9},{'x' * (row > 8)}\n" for row in range(20)),
            "histories",
        ),
    ],
)
def test_the_design_is_proposed_from_the_first_screen(text, expected_design):
    assert detect_design(Source.from_text(text), "two-sample") == expected_design


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (
            "Tag,Colour,Night\n1,red,1\n1,blue,1\n2,red,2\n1,red,2",
            "does not know the heading “Colour”, and would not use it",
        ),
        ("Tag,New tag,Night\nA1,,1\nA2,,1\nA1,B1,2\nB1,,3\nA2,,3", "“New tag” hold another tag"),
        ("Tag,Night\nA1,1\nA2,1\nA1 (recap),2\nA2,2", "probably “A1”"),
        ("Tag,Night\nA1,1\nA2,1\nA1?,2\nA2,2", "probably “A1”"),
    ],
)
def test_an_ambiguous_id_is_asked_about(text, expected_message):
    assert expected_message in get_blocking_error(text, "histories")


def test_two_digit_years_run_through_the_turn_of_the_century():
    assert import_data("Tag,Year\nA1,00\nA1,99\nA2,99\nA2,01", "open")["names"] == ["1999", "2000", "2001"]


@pytest.mark.parametrize(
    ("options", "expected_seen"),
    [("--exclude species=eel", [40, 14]), ("--filter species=trout --exclude site=Mill", [40])],
)
def test_a_blank_takes_its_label_from_an_excluded_row(run_estimate, tmp_path, options, expected_seen):
    path = tmp_path / "sites.csv"
    path.write_text("site,species,pass1,pass2\nWeir,eel,9,3\n,trout,30,10\nMill,eel,7,2\n,trout,11,3")
    result = run_estimate(path, "removal", "--role", "site=group", "--answer", "blank-site=above", *options.split())
    assert [group["seen"] for group in result.get("groups", {"": result}).values()] == expected_seen


def build_dated_log(dates):
    return "ID,Date\n" + "".join(f"A{index},{date}\n" for date in dates for index in range(3))


@pytest.mark.parametrize("design", ["histories", "open"])
@pytest.mark.parametrize("dates", [("Nov 21", "Mar 22", "Jul 22"), ("11/21", "03/22", "07/22")])
def test_a_number_that_may_be_a_day_or_a_year_is_asked_about(dates, design):
    text = build_dated_log(dates)
    assert "the day or the year" in get_blocking_error(text, design)
    names = import_data(text, design, answers={"day-or-year": "year"})["names"]
    assert names == ["2021-11-01", "2022-03-01", "2022-07-01"]


@pytest.mark.parametrize(
    ("dates", "first_name"),
    [
        (("May 27", "May 28", "Jun 01"), "May 27"),
        (("03/99", "06/98", "03/00"), "1998-06-01"),
        (("03/2022", "11/2021", "07/2022"), "2021-11-01"),
    ],
)
def test_unambiguous_days_and_months_need_no_question(dates, first_name):
    assert import_data(build_dated_log(dates), "open")["names"][0] == first_name


def test_a_matrix_of_states_is_not_proposed_as_serials():
    text = "".join(f"{row % 2};{row % 3};0;{row % 4};1;{row + 20}\n" for row in range(12))
    assert detect_design(Source("data.csv", text.encode()), "two-sample") != "serials"
