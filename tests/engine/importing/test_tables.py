"""Files that hold many populations, and columns that must be accounted for."""

import json
import re

import pytest

from engine import StudyError, estimate
from engine.cli import load_study
from engine.designs import DESIGNS
from engine.importing.formats.source import Source
from engine.importing.pipeline import propose_import
from tests.support.cases import PUBLISHED_DIRECTORY, ROOT, load_published_cases
from tests.support.importing import derive_text, detect_design, get_blocking_error, import_data, propose_text

TABLES = ROOT / "tests" / "inputs" / "tables"
EXPECTED_MESSAGES = {
    "missing-middle-pass.csv": "“NA” under “pass2”",
    "rounded-tags.csv": "rounded the tags",
    "untagged.csv": "Is “untagged” an animal",
    "tag-with-letter-o.csv": "“C4OO72” under “tag”, which is probably “C40072”",
    "two-date-columns.csv": "do not settle what “Serial Date” holds",
    "MuskieWI06MR.csv": "26 recaptured is more than the 17",
}
# The option to take, by the key of the question.
ANSWERS = {
    "lower-case-heading.csv": {"answers": ["released=all"]},
    "WalleyeMN06b.csv": {"answers": ["released=new"]},
    "letter-states.csv": {"answers": ["entries=seen"]},
    "traits-beside-lists.csv": {"roles": ["is_child=unused", "is_rural=unused"]},
    "tags-reused-on-two-grids.csv": {"roles": ["grid=group"], "answers": ["shared=other"]},
}


def check_case(directory, case):
    path, design, options = directory / case["file"], case["design"], {"roles": case.get("roles", ())}
    if "refuse" in case or case["file"] in ANSWERS:
        with pytest.raises(StudyError) as refusal:
            load_study(path, design, **options)
        if "refuse" in case:
            assert EXPECTED_MESSAGES[case["file"]] in refusal.value.reason
            return
        options = ANSWERS[case["file"]]
        assert case["may_ask"] and next(iter(options.values()))[0] in refusal.value.reason
    result = estimate(load_study(path, design, **options)).as_dict()
    seen = [group["seen"] for group in result.get("groups", {}).values()]
    if "same_as" in case:
        assert result["headline"] == estimate(case["same_as"]).as_dict()["headline"]
    else:
        assert result["seen"] == case["seen"] if "seen" in case else case["groups"] in (seen, len(seen))


@pytest.mark.parametrize("case", json.loads((TABLES / "expected.json").read_bytes()), ids=lambda case: case["file"])
def test_simulated_tables(case):
    check_case(TABLES, case)


@pytest.mark.parametrize("case", load_published_cases("sheets/expected", "file"))
def test_published_sheets(case):
    check_case(PUBLISHED_DIRECTORY / "sheets", case)


def import_groups(text, design, **choices):
    groups = import_data(text, design, **choices)["groups"]
    return {
        name: {key: value for key, value in own.items() if key not in ("labels", "names")}
        for name, own in groups.items()
    }


@pytest.mark.parametrize(
    "text",
    [
        "site,pass 1,pass 2,pass 3\nA,5,0,2\nB,4,3,1",
        "Gewässer;1st;2nd;3rd\nA;5;0;2\nB;4;3;1",
        "site,pass1,pass2,pass3,total\nA,5,0,2,7\nB,4,3,1,8\nAll sites,9,3,3,15",
        "site,pass1,pass2,pass3,pass4\nA,5,0,2,\nB,4,3,1,NA",
        "site,volts1,pass1,volts2,pass2,volts3,pass3\nA,300,5,300,0,300,2\nB,250,4,250,3,250,1",
        "site,pass,catch\nB,3,1\nA,1,5\nB,1,4\nA,3,2\nA,2,0\nB,2,3",
        "Gewässer,pass,catch\nA,first,5\nA,second,0\nA,third,2\nB,first,4\nB,second,3\nB,third,1",
        "site,pass,catch\nA,1,5\nA,2,0\nA,3,2\nA,total,7\nB,1,4\nB,2,3\nB,3,1\nB,total,8",
        "site,pass,catch\nA,1,5\nA,2,0\nA,3,2\nA total,,7\nB,1,4\nB,2,3\nB,3,1\nB total,,8\nGrand total,,15",
        "site,pass,catch\nA,1,5\nA,2,0\nA,3,2\nA,,7\nB,1,4\nB,2,3\nB,3,1\nB,,8",
        "lake,catch\nA,5\nA,0\nA,2\nB,4\nB,3\nB,1",
        "lake,date,catch\nA,2024-05-01,5\nA,2024-05-02,0\nA,2024-05-03,2\nB,2024-06-01,4\nB,2024-06-02,3\nB,2024-06-04,1",
        "site,pass,length\n"
        + "\n".join(
            f"{s},{p},{80 + n}" for n, (s, p) in enumerate(["A1"] * 5 + ["A3"] * 2 + ["B1"] * 4 + ["B2"] * 3 + ["B3"])
        ),
    ],
)
def test_removal_by_site_in_any_form(text):
    assert import_groups(text, "removal") == {"A": {"caught": [5, 0, 2]}, "B": {"caught": [4, 3, 1]}}


@pytest.mark.parametrize(
    ("design", "text"),
    [
        ("two-sample", "lake,first,second\nA,1,1\nA,1,0\nA,0,1\nB,1,1\nB,1,0\nB,1,0"),
        ("two-sample", "lake,tag,sample\nA,T1,1\nA,T2,1\nA,T1,2\nA,T3,2\nB,T4,1\nB,T5,1\nB,T6,1\nB,T4,2"),
        ("two-sample", "lake,sample,recap\nA,1,no\nA,1,no\nA,2,yes\nA,2,no\nB,1,no\nB,1,no\nB,1,no\nB,2,yes"),
        ("two-sample", "lake,visit,caught,recaptured\nA,1,2,\nA,2,2,1\nB,1,3,\nB,2,1,1"),
        ("two-sample", "lake,ch,freq\nA,11,1\nA,10,1\nA,01,1\nB,11,1\nB,10,2"),
        ("two-sample", "lake,M,C,R\nA,2,2,1\nB,3,1,1"),
    ],
)
def test_two_samples_by_lake_in_any_form(design, text):
    expected = {"A": {"marked": 2, "caught": 2, "recaptured": 1}, "B": {"marked": 3, "caught": 1, "recaptured": 1}}
    assert import_groups(text, design) == expected


def test_repeated_samples_from_tags():
    text = "tag,date\nT1,2024-05-01\nT2,2024-05-01\nT1,2024-05-02\nT3,2024-05-02\nT3,2024-05-03\nT2,2024-05-03"
    assert import_data(text, "schnabel") == {"caught": [2, 2, 2], "recaptured": [0, 1, 2]}


SEXES = (
    "lake,sex,mark,catch,recap\nA,m,70,50,30\nA,f,40,20,7\nA,{0},110,70,37\nB,m,22,14,9\nB,f,23,15,5\nB,{0},45,29,14"
)


@pytest.mark.parametrize("label", ["total", "Subtotal", "All", "combined", ""])
def test_subtotals_are_never_counted_twice(label):
    assert list(import_groups(SEXES.format(label), "two-sample")) == ["A m", "A f", "B m", "B f"]


def test_a_subtotal_in_any_language_is_asked_about_and_a_lone_total_is_data():
    assert "Is it a subtotal?" in get_blocking_error(SEXES.format("yhteensä"), "two-sample")
    assert len(import_groups(SEXES.format("yhteensä"), "two-sample", answers={"subtotal-sex": "total"})) == 4
    assert "C total" in import_groups(SEXES.format("total") + "\nC,total,30,20,5", "two-sample")


@pytest.mark.parametrize(
    ("design", "text", "expected_message"),
    [
        ("removal", "site,pass1,pass3\nA,30,8", "No column holds pass 2"),
        ("removal", "site,first,third\nA,30,8", "No column holds pass 2"),
        ("removal", "pass,catch\n1,30\n3,8", "no row has a pass that comes before it"),
        (
            "removal",
            "site,species,pass,catch\nA,x,1,9\nA,x,2,4\nA,x,3,1\nA,y,1,5\nA,y,2,2",
            "Were its later passes made?",
        ),
        ("removal", "site,first,second,thrid\nA,54,23,9", "“thrid” could change the answer"),
        ("removal", "Gewässer,catch\nA,50\nA,20\nB,40\nB,10", "do not settle what “Gewässer” holds"),
        ("schnabel", "visit,caught,recaptured,ausgesetzt\n1,32,0,30\n2,41,5,38", "“ausgesetzt” could change"),
        (
            "histories",
            "ID,year,night\na,2020,1\na,2020,2\nb,2020,1\na,2021,1\nb,2021,2",
            "do not settle what “year” holds",
        ),
        ("histories", "tag,night\n" + "0,1\n" * 5 + "17,1\n17,2\n18,2", "Is “0” an animal"),
        ("histories", "tag,night\nA1,1\nA2,1\nno tag,2\nA1,2", "Is “no tag” an animal"),
        ("histories", "1.0 4;\n011 2;\n101 3;", "where seen or not seen belongs"),
        ("lists", "GP,Lab,Ward,has fever\n1,0,0,1\n0,1,1,0\n1,1,0,1\n0,0,1,1\n0,1,0,0", "“has fever” alone"),
    ],
)
def test_what_could_change_the_answer_is_asked_about(design, text, expected_message):
    assert expected_message in get_blocking_error(text, design)


def test_every_column_is_used_or_named():
    derivation = derive_text("site,pass1,pass2,temp,notes,blank\nA,9,3,14,cold,\nB,8,2,15,,", "removal")
    assert derivation.get_inputs()["import_notes"] == ["Not used: “temp” and “notes”."]


def test_marks_groups_are_groups_unless_added_together():
    text = "glabel(1)=Males;\nglabel(2)=Females;\n110 2 1;\n011 0 -3;"
    assert import_groups(text, "histories") == {
        "Males": {"histories": {"110": 2}},
        "Females": {"histories": {"110": 1, "011": 3}},
    }
    assert import_data(text, "histories", answers={"count-columns": "add"}) == {"histories": {"110": 3, "011": 3}}


def test_groups_keep_only_the_occasions_on_which_they_were_sampled():
    wide = "site,n1,n2,n3\nA,1,1,NA\nA,0,1,NA\nB,1,0,1\nB,0,1,1"
    assert import_groups(wide, "histories") == {
        "A": {"histories": {"11": 1, "01": 1}},
        "B": {"histories": {"101": 1, "011": 1}},
    }
    long = "site,tag,date\nA,T1,2024-05-01\nA,T1,2024-05-02\nB,T2,2024-06-01\nB,T2,2024-06-02\nB,T3,2024-06-02"
    assert import_groups(long, "histories") == {"A": {"histories": {"11": 1}}, "B": {"histories": {"11": 1, "01": 1}}}


def test_letters_and_counts_are_captures_on_request():
    for text in ("ch,freq\nA0B,1\n020,1", "n1,n2,n3\n1,0,3\n0,1,0"):
        assert get_blocking_error(text, "histories")
        assert import_data(text, "histories", answers={"entries": "seen"})["histories"] == {"101": 1, "010": 1}


def test_species_at_one_site_share_its_area():
    data = import_data("site,species,area,pass1,pass2\nA,eel,100,9,3\nA,trout,100,8,2\nB,eel,100,7,1", "removal")
    result = estimate({"design": "removal", **data}).as_dict()
    assert result["quantities"]["density"]["estimate"] == pytest.approx(result["headline"]["estimate"] / 200)
    assert [own["area"] for own in data["groups"].values()] == [100] * 3


def test_the_encoding_is_a_choice():
    content = "lake,pass1,pass2\nŁeba,9,3\nEłk,8,2".encode("cp1250")
    assert list(import_groups(content, "removal", answers={"encoding": "cp1250"})) == ["Łeba", "Ełk"]
    assert list(import_groups(content, "removal", answers={"encoding": "cp1252"})) == ["£eba", "E3k"]


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"roles": ["stream=grup"]}, "not a role"),
        ({"roles": ["steam=group"]}, "The columns are: stream, first"),
        ({"roles": ["stream"]}, "equals sign"),
        ({"answers": ["gap=zero"]}, "Nothing is asked under “gap”"),
        ({"answers": ["separator=coma"]}, "--answer separator=comma"),
    ],
)
def test_a_slip_on_the_command_line_is_refused(options, expected_message):
    with pytest.raises(StudyError, match=re.escape(expected_message)):
        load_study(TABLES / "first-second-third.csv", "removal", **options)


def test_roles_can_be_given_to_columns_of_any_name(tmp_path):
    (tmp_path / "a.csv").write_text("järvi,a,b,c\nX,100,80,20\nY,60,70,15", encoding="utf-8")
    study = load_study(tmp_path / "a.csv", "two-sample", roles=["C=recaptured", "2=marked", "b=caught"])
    assert study["groups"]["Y"] == {"marked": 60, "caught": 70, "recaptured": 15, "labels": {"järvi": "Y"}}


def test_two_columns_of_yes_and_no_beside_the_catches_are_not_two_samples():
    text = "site,young,first,second,third,steady\nA,TRUE,17,10,7,TRUE\nB,FALSE,30,12,8,TRUE\nC,TRUE,25,10,8,FALSE"
    assert detect_design(Source("sites.csv", text.encode()), "two-sample") == "removal"
    assert "do not settle what “first”" in get_blocking_error(text, "two-sample")


def test_frequencies_may_be_written_with_exponents():
    found = derive_text("times seen,how many\n1.00E+00,3.01E+02\n2.00E+00,1.70E+02\n3.00E+00,7.60E+01\n", "frequencies")
    assert found.get_inputs()["frequencies"] == {"1": 301, "2": 170, "3": 76}


def test_a_row_that_is_left_out_for_its_area_is_not_counted():
    text = "Site,Pass 1,Pass 2,Area\nWeir,40,12,300\nFord,25,9,wide\nMill,31,10,280"
    proposal = propose_text(text, "removal")
    choices = proposal.choices.with_answer(proposal.derivation.open_question, "leave")
    derivation = propose_import(Source.from_text(text), DESIGNS["removal"], choices).derivation
    assert list(derivation.get_inputs()["groups"]) == ["Weir", "Mill"]
