"""A file or a sheet for each list."""

import pytest

from engine import StudyError, estimate
from engine.cli import load_study
from engine.importing.formats.source import Source
from tests.support.importing import detect_design
from tests.support.registers import HISTORIES, REGISTERS, write_book, write_files


def check_study(study):
    assert (study["histories"], study["names"]) == (HISTORIES, list(REGISTERS))
    notes = " ".join(note.text for note in estimate(study).notes)
    assert "26 on more than one list. “Hospital” has 40 (2 repeats left out), “Lab” has 30 and “GP” has 27" in notes
    assert "Not imported from Hospital: “Ward” and “Smoker”" in notes


def test_a_file_for_each_list(tmp_path):
    first, *other_paths = write_files(tmp_path)
    check_study(load_study(first, "lists", extra_paths=other_paths))
    assert detect_design(Source.from_paths([first, *other_paths]), "removal") == "lists"
    with pytest.raises(StudyError, match="“Lab” is not headed quite as “Hospital” is"):
        load_study(first, "removal", extra_paths=other_paths)
    with pytest.raises(StudyError, match="given twice"):
        load_study(first, "lists", extra_paths=[first])


def test_a_sheet_for_each_list(tmp_path):
    path = write_book(tmp_path / "cases.xlsx", {"Read me": [["Made up for a test."]], **REGISTERS})
    check_study(load_study(path, "lists"))
    assert detect_design(Source.from_paths([path]), "two-sample") == "lists"


def test_it_asks_which_column_is_the_id(tmp_path):
    odd = [["Lab no", "Reg no"], *([f"L{7 * n}", f"P{n:03}"] for n in range(31, 61))]
    first, *other_paths = write_files(tmp_path, {**REGISTERS, "Lab": odd})
    with pytest.raises(StudyError, match=r"Which column of “Lab” identifies.*--answer id-lab=2 \(Reg no\)"):
        load_study(first, "lists", extra_paths=other_paths)
    assert load_study(first, "lists", answers=["id-lab=2"], extra_paths=other_paths)["histories"] == HISTORIES


def test_a_sheet_that_holds_all_the_lists_is_not_taken_for_one_unasked(tmp_path):
    whole = [["ID", "A", "B", "C"], *([f"P{n}", *f"{n % 7 + 1:03b}"] for n in range(30))]
    path = write_book(
        tmp_path / "cases.xlsx", {"Data": whole, "Ages": [["ID", "Age"], *([f"P{n}", "40"] for n in range(30))]}
    )
    with pytest.raises(StudyError, match="Which sheet holds the data"):
        load_study(path, "lists")
    assert load_study(path, "lists", answers=["sheet=Data"])["names"] == ["A", "B", "C"]


PEOPLE = [[first, last] for first in ("Ann", "Bob", "Cy", "Di") for last in ("Ash", "Elm", "Fox")]
ON_LISTS = PEOPLE[:8], PEOPLE[5:], PEOPLE[::2]
OVERLAPS = {"101": 3, "100": 2, "110": 2, "111": 1, "011": 2, "010": 2}


def write_name_lists(directory, headings, format_name=lambda _index, person: person):
    registers = {
        name: [heading.split(","), *(format_name(index, person) for person in people)]
        for index, (name, heading, people) in enumerate(zip("ABC", headings, ON_LISTS, strict=True))
    }
    return write_files(directory, registers)


@pytest.mark.parametrize(
    "headings",
    [
        ("First name,Surname", "First name,Last name", "Family name,First name"),
        ("Forename,Surname", "Given name,Surname", "SURNAME,Name"),
        ("Vorname,Nachname",) * 2 + ("Name,Vorname",),
    ],
)
def test_names_are_matched_whole_however_each_file_heads_them(tmp_path, headings):
    first, *other_paths = write_name_lists(tmp_path, headings, lambda index, person: person[:: -1 if index == 2 else 1])
    assert load_study(first, "lists", extra_paths=other_paths)["histories"] == OVERLAPS


def test_a_column_of_whole_names_is_not_split_at_the_space(tmp_path):
    first, *other_paths = write_name_lists(
        tmp_path, ("Name", "Full name", "Patient name"), lambda _, person: [" ".join(person)]
    )
    assert load_study(first, "lists", extra_paths=other_paths)["histories"] == OVERLAPS


def test_a_list_of_whole_names_needs_no_heading(tmp_path):
    registers = {name: [[" ".join(item)] for item in people] for name, people in zip("ABC", ON_LISTS, strict=True)}
    first, *other_paths = write_files(tmp_path, registers)
    assert load_study(first, "lists", extra_paths=other_paths)["histories"] == OVERLAPS


def test_an_id_column_is_preferred_to_names_unless_answered(tmp_path):
    first, *other_paths = write_name_lists(
        tmp_path, ("SSN,First name,Surname",) * 3, lambda _, item: [f"7{PEOPLE.index(item)}", *item]
    )
    notes = load_study(first, "lists", extra_paths=other_paths)["import_notes"]
    assert "Not used: “First name” and “Surname”." in notes
    for answers in ([], ["id-a=1", "id-b=1", "id-c=1"], ["id-a=2", "id-b=3", "id-c=3"]):
        assert load_study(first, "lists", answers=answers, extra_paths=other_paths)["histories"] == OVERLAPS


def test_names_in_one_column_are_not_matched_with_names_in_two(tmp_path):
    headings = "First name,Surname", "Name", "Name"
    first, *other_paths = write_name_lists(
        tmp_path, headings, lambda index, person: [" ".join(person)] if index else person
    )
    with pytest.raises(StudyError, match="“A” has “First name” and “Surname”, but “B” has “Name”"):
        load_study(first, "lists", extra_paths=other_paths)


def test_a_date_of_birth_that_tells_namesakes_apart_is_asked_about(tmp_path):
    def format_name(index, person):
        day = 14 + len(person[0]) + ord(person[0][0]) % 4 * 2
        return [person[1], (f"1970-03-{day}", f"{day}/03/1970", f"{day} Mar 1970")[index]]

    first, *other_paths = write_name_lists(
        tmp_path, ("Surname,DOB", "Surname,Date of birth", "Last name,Born"), format_name
    )
    with pytest.raises(StudyError, match="same name differ under “DOB”"):
        load_study(first, "lists", extra_paths=other_paths)
    assert load_study(first, "lists", roles=["DOB=individual"], extra_paths=other_paths)["histories"] == OVERLAPS
