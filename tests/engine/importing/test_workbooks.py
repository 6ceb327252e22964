"""Workbooks as people keep them: with many sheets, formulas below the data, and dates that were half converted."""

from datetime import date, timedelta
from pathlib import Path

import pytest
import xlrd
import xlsxwriter

from engine import StudyError
from engine.cli import load_study
from engine.importing.formats import workbook_process
from engine.importing.formats.source import Source
from engine.limits import MAX_BYTES
from tests.support.importing import get_blocking_error, import_data
from tests.support.registers import HISTORIES, REGISTERS, write_book

SITES = {"Weir": [61, 24, 9], "Ford": [33, 15, 4]}
BY_SITE = {name: [["Pass", "Catch"], *enumerate(caught, 1)] for name, caught in SITES.items()}
NIGHTS = {"Night 1": [["Tag"], ["A1"], ["A2"]], "Night 2": [["Tag"], ["A2"], ["A3"]], "Night 3": [["tag"], ["A1"]]}


def get_catches(study):
    return {name: own["caught"] for name, own in study["groups"].items()}


def test_sheets_with_the_same_headings_are_asked_about_and_can_be_groups(tmp_path):
    path = write_book(tmp_path / "sites.xlsx", {"Notes": [["Fished in June"]], **BY_SITE})
    with pytest.raises(StudyError, match=r"same headings.*sheet=/Weir"):
        load_study(path, "removal")
    assert load_study(path, "removal", answers=["sheet=Ford"])["caught"] == SITES["Ford"]
    study = load_study(path, "removal", answers=["sheet=/Weir"])
    assert get_catches(study) == SITES and "Passed over “Notes”." in study["import_notes"]


def test_a_sheet_with_a_column_more_goes_with_the_others(tmp_path):
    sheets = {**BY_SITE, "Mill": [["Notes", "CATCH", "Pass"], ["turbid", 48, 1], ["", 20, 2]]}
    study = load_study(write_book(tmp_path / "a.xlsx", sheets), "removal", answers=["sheet=/Weir"])
    assert get_catches(study) == {**SITES, "Mill": [48, 20]}


def test_a_sheet_that_is_headed_a_little_differently_is_not_dropped_unasked(tmp_path):
    path = write_book(tmp_path / "a.xlsx", {**BY_SITE, "Mill": [["Pass", "Caught"], [1, 48], [2, 20]]})
    with pytest.raises(StudyError, match="“Mill” is not headed quite as “Weir” is"):
        load_study(path, "removal", answers=["sheet=/Weir"])
    assert get_catches(load_study(path, "removal", answers=["sheet=/Weir", "without-mill=yes"])) == SITES


def test_the_later_sheets_of_one_of_several_files_are_not_dropped_unasked(tmp_path):
    upper = write_book(tmp_path / "Upper.xlsx", BY_SITE)
    lower = write_book(tmp_path / "Lower.xlsx", {"Sheet1": BY_SITE["Ford"], "Sheet2": []})
    with pytest.raises(StudyError, match=r"“Ford” in “Upper”.*first-sheet-upper=yes"):
        load_study(upper, "removal", extra_paths=[lower])
    study = load_study(upper, "removal", extra_paths=[lower], answers=["first-sheet-upper=yes"])
    assert get_catches(study) == {"Upper": SITES["Weir"], "Lower": SITES["Ford"]}


def test_a_sheet_for_each_night(tmp_path):
    study = load_study(write_book(tmp_path / "a.xlsx", NIGHTS), "histories", answers=["sheet=/Night 1"])
    assert study["histories"] == {"101": 1, "110": 1, "010": 1}


def test_sheets_that_could_be_one_population_or_several_are_asked_about(tmp_path):
    path = write_book(tmp_path / "a.xlsx", {"2023": [["Serial"], [31], [118]], "2024": [["Serial"], [77], [140]]})
    with pytest.raises(StudyError, match="“Sheet” separate populations"):
        load_study(path, "serials", answers=["sheet=/2023"])
    study = load_study(path, "serials", roles=["Sheet=unused"], answers=["sheet=/2023"])
    assert list(study["serials"]) == [31, 118, 77, 140]


def test_a_summary_does_not_hide_the_sheet_of_data(tmp_path):
    rows = [[name, *caught] for name, caught in {**SITES, "Mill": [48, 20, 11]}.items()]
    summary = [["Site", "Total caught"], *([name, sum(caught)] for name, *caught in rows)]
    path = write_book(
        tmp_path / "a.xlsx", {"Summary": summary, "Data": [["Site", "Pass 1", "Pass 2", "Pass 3"], *rows]}
    )
    with pytest.raises(StudyError, match="Which sheet holds the data"):
        load_study(path, "removal")


@pytest.mark.parametrize(
    ("rows", "expected_reason"),
    [
        ([["Patient ID"], *([f"P{n:03}"] for n in range(1, 80))], "names everybody"),
        ([["Patient ID"], ["X900"], ["X901"]], "names nobody"),
        ([["Code", "Ward"], ["P001", "North"], ["P002", "South"]], "identifies a person"),
    ],
)
def test_a_sheet_that_is_unlike_a_list_is_asked_about(tmp_path, rows, expected_reason):
    path = write_book(tmp_path / "a.xlsx", {**REGISTERS, "More": rows})
    with pytest.raises(StudyError, match=f"“More” .*{expected_reason}"):
        load_study(path, "lists")
    assert load_study(path, "lists", answers=["id-more=none"])["histories"] == HISTORIES


def test_a_hidden_list_is_asked_about(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        for name, rows in {**REGISTERS, "Old": REGISTERS["Lab"][:9]}.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
        sheet.hide()
    with pytest.raises(StudyError, match=r"“Old” .* is hidden"):
        load_study(path, "lists")
    assert load_study(path, "lists", answers=["id-old=none"])["histories"] == HISTORIES


def test_formulas_that_sum_up_their_column_are_not_data(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 1, ["Serial", 31, 118, 77])
        sheet.write_formula("B5", "=B4+63", value=140)
        for cell, formula, value in (
            ("B6", "=COUNT(B2:B5)", 4),
            ("B7", "=MAX($B$2:$B$5)", 140),
            ("B8", "=B7+B7/B6-1", 174),
        ):
            sheet.write_formula(cell, formula, value=value)
    study = load_study(path, "serials")
    assert list(study["serials"]) == [31, 118, 77, 140]
    assert "Left out 3 total rows, from row 6." in study["import_notes"]


def test_such_a_formula_beside_other_cells_is_asked_about(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for index, row in enumerate(
            [["Site", "Pass 1", "Pass 2", "Pass 3"], *([name, *own] for name, own in SITES.items())]
        ):
            sheet.write_row(index, 0, row)
        sheet.write_row(3, 0, ["River", 94, 39])
        sheet.write_formula("D4", "=SUM(D2:D3)", value=13)
    with pytest.raises(StudyError, match="A formula in row 4 sums up its own column"):
        load_study(path, "removal")
    assert get_catches(load_study(path, "removal", answers=["summaries=rows"])) == SITES
    assert get_catches(load_study(path, "removal", answers=["summaries=cells"])) == {**SITES, "River": [94, 39]}


def test_an_effort_of_more_than_a_day(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet, hours = book.add_worksheet(), book.add_format({"num_format": "[h]:mm"})
        sheet.write_row(0, 0, ["Catch", "Effort"])
        sheet.write_column(1, 0, SITES["Weir"])
        sheet.write_column(1, 1, [timedelta(hours=item) for item in (12, 36, 24)], hours)
    effort = load_study(path, "removal")["effort"]
    assert [item / effort[0] for item in effort] == pytest.approx([1, 3, 2])


def test_dates_that_a_spreadsheet_turned_round_are_asked_about():
    text = f"Date,Catch\n{date(2024, 5, 6)},90\n19/06/2024,41\n{date(2024, 3, 7)},14"
    assert "swapped its day and month" in get_blocking_error(text, "removal")
    assert import_data(text, "removal", answers={"swapped": "yes"})["caught"] == [90, 41, 14]
    assert import_data("Date,Catch\n2024-06-25,41\n19/06/2024,90", "removal")["caught"] == [90, 41]


def test_a_date_in_merged_cells_can_hold_for_the_rows_below():
    text = "Date,Tag\n2024-06-03,A1\n,A2\n2024-06-04,A2\n,A3"
    assert import_data(text, "histories", answers={"blank-date": "above"})["histories"] == {"10": 1, "11": 1, "01": 1}


@pytest.mark.parametrize("spelling", ["A-101", "A 101", "A101*"])
def test_a_tag_that_is_spaced_differently_is_asked_about(spelling):
    text = f"Tag,Night\nA101,1\nA102,1\n{spelling},2\nA103,2"
    assert "written another way" in get_blocking_error(text, "histories")
    assert import_data(text, "histories", answers={"lookalikes": "same"})["histories"] == {"11": 1, "10": 1, "01": 1}


@pytest.mark.parametrize("counted", ["Patient ID", "Name", "Die", "Tag"])
def test_a_pivot_tables_counts_are_not_identities(counted):
    text = f"Row Labels,Count of {counted}\nP1,1\nP2,1\nP3,2\nP4,1\nP5,3\nGrand Total,8"
    assert import_data(text, "frequencies") == {"frequencies": {"1": 3, "2": 1, "3": 1}}


def test_a_count_of_some_kind_of_animal_keeps_its_meaning():
    text = "Count of marked fish,Count of unmarked fish,Count of recaptured fish\n100,60,20"
    assert import_data(text, "two-sample") == {"marked": 100, "caught": 80, "recaptured": 20}


def test_zeros_that_a_template_left_are_asked_about():
    text = "Site,Pass 1,Pass 2,Pass 3\nWeir,61,24,0\nFord,33,15,0"
    assert "0 at every site" in get_blocking_error(text, "removal")
    assert get_catches(import_data(text, "removal", answers={"last-pass": "none"})) == {
        "Weir": [61, 24],
        "Ford": [33, 15],
    }
    assert not get_blocking_error("Site,Pass 1,Pass 2,Pass 3\nWeir,21,4,0\nFord,13,2,0", "removal")
    assert import_data("Serial\n31\n118\n0\n0\n0", "serials", answers={"zeros": "leave"}) == {"serials": [31, 118]}


def test_a_collectors_own_number_is_not_preferred_to_the_makers():
    text = "Lot number,Movement\n301,3095\n17,3705\n152,817\n44,2582"
    assert "do not settle what “Lot number” holds" in get_blocking_error(text, "serials")


def test_a_data_bar_is_not_a_formula(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["Catch", 60, 25, 9])
        sheet.conditional_format(
            "A2:A4", {"type": "data_bar", "data_bar_2010": True, "min_type": "num", "min_value": 1}
        )
    assert load_study(path, "removal")["caught"] == [60, 25, 9]


def test_a_password_is_named_as_the_cause():
    # The signature of a compound file, and the name of the stream that holds an encrypted workbook.
    content = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504) + "EncryptedPackage".encode("utf-16-le")
    with pytest.raises(StudyError, match="locked with a password"):
        Source("a.xlsx", content)


def test_an_xls_file_that_xlrd_rejects_is_read(monkeypatch):
    def reject_workbook(**_):
        raise xlrd.XLRDError("unsupported record")

    content = Path(__file__).with_name("wrecks.xls").read_bytes()
    expected = list(workbook_process._iter_replies(content, None, MAX_BYTES))
    monkeypatch.setattr(xlrd, "open_workbook", reject_workbook)
    assert list(workbook_process._iter_replies(content, None, MAX_BYTES)) == expected
    assert expected[-1][0] == "rows"
