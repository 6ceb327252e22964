"""Importing removal data with effort."""

import pytest

from tests.support.importing import derive_text, get_blocking_error, import_data


@pytest.mark.parametrize(
    "text",
    [
        "Pass,Catch,Effort,CPUE,Cumulative effort\n1,90,3,30,3\n2,30,4,7.5,7\n3,12,2,6,9",
        "Pass,Effort (hours per day),Catch\n3,2,12\n1,3,90\n2,4,30",
        "Night,Trap nights,Rats\n1,3,90\n2,4,30\n3,2,12",
        "Pass,Catch,Weight,Shock time\n1,90,9.5,3 min\n2,30,5.5,4 min\n3,12,1.2,2 min",
        "Catch 1,Effort 1,Catch 2,Effort 2,Catch 3,Effort 3\n90,3,30,4,12,2",
        "Pass,1,2,3\nCatch,90,30,12\nEffort,3,4,2",
        "Pass;Catch;Effort\n1;90;3,0\n2;30;4,0\n3;12;2,0\nTotal;132;9,0",
        "pass,length,effort\n" + "1,10,3\n" * 90 + "2,11,4\n" * 30 + "3,9,2\n" * 12,
    ],
)
def test_effort_is_read(text):
    assert import_data(text, "removal") == {"caught": [90, 30, 12], "effort": [3, 4, 2]}


def test_any_column_can_be_the_effort_and_weights_are_distinguished_from_counts():
    assert import_data("n,x\n90,3\n30,4", "removal", roles={1: "effort"}) == {"caught": [90, 30], "effort": [3, 4]}
    assert import_data("Catch,Effort\n90,7\n30,7", "removal") == {"caught": [90, 30], "effort": [7, 7]}
    assert import_data("Catch (kg),Effort\n90,3\n30,4", "removal")["weighed"]
    assert import_data("catch,effort\n0.147,0.2\n2.796,3.78", "removal")["caught"] == [0.147, 2.796]


def test_a_species_with_no_row_for_a_pass_takes_its_effort_from_another():
    text = "pass,species,effort\n1,a,5\n1,b,5\n1,a,5\n2,a,4\n3,b,6\n3,a,6"
    assert import_data(text, "removal")["groups"]["b"] == {
        "caught": [1, 0, 1],
        "effort": [5, 4, 6],
        "labels": {"species": "b"},
    }


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("Pass,Catch,Traps\n1,90,30\n2,30,40", "Is “Traps” the effort"),
        ("Pass,Catch,Effort\n1,90,3\n2,30,\n3,12,2", "Line 3 has nothing under “Effort”"),
        ("Pass,Catch,Effort\n1,90,high\n2,30,low", "Is “Effort” the effort of each pass?"),
        ("Pass,Catch,Effort\n1,90,9 min\n2,30,1 h\n3,9,8 min", "same unit"),
        ("Catch 1,Catch 2,Catch 3,Effort 1,Effort 2\n90,30,12,3,4", "3 columns of catches but 2 of effort"),
    ],
)
def test_ambiguous_effort_blocks_the_import(text, expected_message):
    assert expected_message in get_blocking_error(text, "removal")


def test_an_unlabelled_row_of_sums_is_excluded_as_a_total():
    derivation = derive_text("Week,Landings,Effort\n1,9.5,3\n2,5.25,4\n3,1.5,2\n,16.25,9", "removal")
    assert derivation.data["effort"] == [3, 4, 2]
    assert "Left out line 5, a total row." in derivation.notes
