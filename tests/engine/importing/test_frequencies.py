"""Importing frequency tables and lists with repeats."""

import pytest

from engine.importing.formats.source import Source
from tests.support.importing import detect_design, get_blocking_error, import_data

EXPECTED_INPUTS = {"frequencies": {"1": 3, "2": 2, "3": 1}}


@pytest.mark.parametrize(
    "text",
    [
        "Times seen,How many\n0,?\n1,3\n2,2\n3,1\nTotal,6",
        "Number of dies,Coins per die\n3,1\n2,2\n1,3",
        '"","Var1","Freq"\n"1","1",3\n"2","2",2\n"3","3",1',
        "1,3\n2,2\n3,1",
        "f1,f2,f3\n3,2,1",
        "1 2 3\n3 2 1",
        "Times seen,1,2,3\nHow many,3,2,1",
        "species,count\nOak,3\nAsh,1\nElm,1\nYew,2\nFir,0\nBox,2\nBay,1",
        "id,age,visits\n1,30,1\n2,41,3\n3,28,1\n4,35,2\n5,52,1\n6,19,2",
        "1, 1, 2, 3, 1, 2",
        "oak\nash\nOak\nelm\nyew\nash\noak\nfir\nfir\nMax",
        "Species\n" + "\n".join(f"Acer {letter * 4}" for letter in "aaabbccdef"),
        "patient,date\n" + "\n".join(f"P{patient},2024-03-1{day}" for day, patient in enumerate("1231214563")),
        "coin id,die,weight\n" + "\n".join(f"{coin},O{die},3.{coin}" for coin, die in enumerate("1231214563", 1)),
    ],
)
def test_every_layout_gives_the_same_table(text):
    assert import_data(text, "frequencies") == EXPECTED_INPUTS


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("43\n16\n8\n6", "one individual's count, or its tag, or how many"),
        ("ch,n\n011,4\n101,2\n110,3", "seem to be capture histories"),
        ("elm\nash\noak\nash", "Is “elm” a heading"),
        ("Visits,Patients\n1,43\n2,16\n3+,8", "lumps counts together"),
        ("times,frequency\n1,43\n2,x\n3,8", "“x” under “frequency”"),
        ("times,men,women\n1,40,30\n2,10,8", "under “women” could change"),
    ],
)
def test_an_ambiguous_table_blocks_the_import(text, expected_message):
    assert expected_message in get_blocking_error(text, "frequencies")


def test_groups_that_share_individuals_are_not_added():
    inputs = import_data(
        "species,north,south\nOak,12,0\nAsh,1,2\nElm,1,1", "frequencies", roles={1: "times", 2: "times"}
    )
    assert inputs["distinct_seen"] == 3 and inputs["groups"]["south"]["frequencies"] == {"1": 1, "2": 1}
    assert "distinct_seen" not in import_data("city,times,people\nA,1,40\nA,2,10\nB,1,30\nB,2,8", "frequencies")


@pytest.mark.parametrize(
    ("text", "current", "expected"),
    [
        ("Times caught,Frequency\n1,43\n2,16\n3,8", "removal", "frequencies"),
        ("id,visits\n1,1\n2,3\n3,1\n4,2", "two-sample", "frequencies"),
        ("Pass,Catch\n1,43\n2,16\n3,8", "frequencies", "removal"),
        ("ch,freq\n101,4\n011,2", "frequencies", "histories"),
        ("112\n57\n903\n441\n78\n260", "frequencies", "serials"),
        (
            "Site,Catch 1,Effort 1,Catch 2,Effort 2,Catch 3,Effort 3\nA,90,5,30,4,12,6\nB,50,3,20,3,,",
            "serials",
            "removal",
        ),
    ],
)
def test_the_design_is_recognised(text, current, expected):
    assert detect_design(Source.from_text(text), current) == expected
