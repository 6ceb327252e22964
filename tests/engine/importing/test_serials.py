import random

import pytest

from engine.errors import StudyError
from tests.support.importing import derive_text, get_blocking_error, import_data, parse_typed_serials, to_lists

LISTS = [
    ("6, 17, 49", [6, 17, 49]),
    ("6,17,49", [6, 17, 49]),
    ("6 17  49", [6, 17, 49]),
    ("6;17;49;", [6, 17, 49]),
    ("6\t17\t49", [6, 17, 49]),
    ("6, 17 and 49.", [6, 17, 49]),
    ("6, 17, 49, 75\n46, 71, 26, 66", [6, 17, 49, 75, 46, 71, 26, 66]),
    ("101, 204, 310", [101, 204, 310]),
    ("101,204,310,412", [101, 204, 310, 412]),
    ("101 204 310", [101, 204, 310]),
    ("x <- c(6L, 17L, 49L)", [6, 17, 49]),
    ("serials = [6, 17, 49]", [6, 17, 49]),
    ('["A6", "A17", "A49"]', [6, 17, 49]),
    ("['A6', 'A17', 'A49']", [6, 17, 49]),
    ("Serial numbers: 6, 17, 49", [6, 17, 49]),
    (" [1]  6 17 49\n [4] 75", [6, 17, 49, 75]),
    (" num [1:3] 6 17 49", [6, 17, 49]),
    ("array([6, 17, 49], dtype=int32)", [6, 17, 49]),
    ("1. 6\n2. 17\n3. 49", [6, 17, 49]),
    ("- 6\n- 17\n- 49", [6, 17, 49]),
    ("#6\n#17\n#49", [6, 17, 49]),
    ("No. 6\n17\nNo. 49", [6, 17, 49]),
    ("Serial number\n6\n17\n49", [6, 17, 49]),
    ("6\n6\n49", [6, 6, 49]),
    ("0\n1\n49", [0, 1, 49]),
    ("6\nNA\n49", [6, 49]),
    ("1,204, 2,310, 987", [1204, 2310, 987]),
    ("1,204 2,310 987", [1204, 2310, 987]),
    ("1,204,000\n2,310,000\n3,000,500\n4,000,001", [1204000, 2310000, 3000500, 4000001]),
    ("1 204\n2 310\n987", [1204, 2310, 987]),
    ("1\u202f204\n2\u00a0310\n987", [1204, 2310, 987]),
    ("1'204\n2'310\n987", [1204, 2310, 987]),
    ("1.204.000\n2.310.000", [1204000, 2310000]),
    ("6.0 17.0 49.0", [6, 17, 49]),
    ("1e+05\n99999\n1.7e+01", [100000, 99999, 17]),
    ("６，１７，４９", [6, 17, 49]),
    ("٦ ١٧ ٤٩", [6, 17, 49]),
    ("1000000000000000\n0000000000000000007", [10**15, 7]),
    ("0x1F, 0xA0, 0x07", [31, 160, 7]),
    ("AB 123\nAB 124\nab-77", [123, 124, 77]),
    ("17/500\n212/500\n340/500", [17, 212, 340]),
    ("AU11463067-4\nAU50759741-6\nAU52407682", [11463067, 50759741, 52407682]),
    ("A31 B212 A118 B45", {"A": [31, 118], "B": [212, 45]}),
    ("5, W6, 7, W2", {"No prefix": [5, 7], "W": [6, 2]}),
    ("07OSLO828\n07OSLO5\n08PARIS12\n08PARIS9", {"07OSLO": [828, 5], "08PARIS": [12, 9]}),
    ("INV-2023-001\nINV-2023-017\nINV-2024-004", {"INV-2023": [1, 17], "INV-2024": [4]}),
    ("INV-000017\ninv 18\nINV-000004", [17, 18, 4]),
    ("17/2023\n17/2024", {"2023": [17], "2024": [17]}),
    ("17/2023\n212/2023\n340/2024", {"2023": [17, 212], "2024": [340]}),
    ("NO1234\nSE1250\nNO1300", {"NO": [1234, 1300], "SE": [1250]}),
]
FAULTS = [
    ("6\n17\nabc\n49", "Line 3 has “abc”"),
    ("6\n17\n-49", "Line 3 has “-49”"),
    ("6\n17.5\n49", "not a whole number"),
    ("6\nabout 17\n49\n75", "Line 2 has “about 17”"),
    ("6\n10-15\n49\n75", "Line 2 has “10-15”"),
    ("6\n17 or so\n49", "Line 2 has “17 or so”"),
    ("A-17\n1-Mar\nA-49", "made into a date"),
    ("Kiel A: 6, 17\nKiel B: 12, 80", "several labels"),
    ("6\n17?\n49", "Line 2 has “17?”"),
    ("6\n2024-01-05\n49", "Line 2 has “2024-01-05”"),
    ("6\n1000000000000001", "10¹⁵"),
    ("6\n" + "9" * 40, "10¹⁵"),
    ("1.204\n2.310\n987", "thousands or decimals"),
    ("1,204\n2,31\n987\n3,055", "“2,31”"),
    ("120,204", "one number or 2"),
    ("B20072\nBO3377\nB11840", "letter O"),
    ("6\n1l7\n49", "letter l"),
    ("3.56938E+14\n3.56939E+14", "rounded"),
    ("356938000000000\n356939000000000\n356941000000000", "rounded"),
    ("1F3A\n0B7C\n22E9\nA4F1\n7D00", "hexadecimal"),
]


@pytest.mark.parametrize(("text", "serials"), LISTS)
def test_a_list_reads_alike_from_a_file_and_from_the_box(text, serials):
    assert import_data(text, "serials") == {"serials": serials}
    assert to_lists(parse_typed_serials(text)["serials"]) == serials


@pytest.mark.parametrize(("text", "expected_message"), FAULTS)
def test_a_fault_is_named_in_a_file_and_in_the_box(text, expected_message):
    assert expected_message in get_blocking_error(text, "serials")
    with pytest.raises(StudyError) as caught:
        parse_typed_serials(text)
    assert caught.value.field == "serials"
    assert expected_message in caught.value.reason


@pytest.mark.parametrize("text", ["", " \n", ", ,"])
def test_an_empty_box(text):
    assert parse_typed_serials(text) == {"serials": []}


@pytest.mark.parametrize(
    ("text", "serials"), [("B20072, B2OO91, B11840", [20072, 20091, 11840]), ("1.204 2.310 987", [1204, 2310, 987])]
)
def test_the_box_offers_a_correction_that_works(text, serials):
    with pytest.raises(StudyError) as caught:
        parse_typed_serials(text)
    assert to_lists(parse_typed_serials(caught.value.fix.changes["typed"])["serials"]) == serials


@pytest.mark.parametrize(
    "text",
    [
        "1,6\n2,17\n3,49\n4,75",
        "row serial\n1 6\n2 17\n3 49\n4 75",
        "  serial\n1      6\n2     17\n3     49\n4     75",
        '"","x"\n"1",6\n"2",17\n"3",49\n"4",75',
        "Weight,Tank\n21,6\n22,17\n23,49\n24,75",
        "S/N,Chassis\n1,6\n2,17\n3,49\n4,75",
        "Tiger,6\nPanther,17\nTiger,49\nLeopard,75",
        "| Serial | Place |\n|---|---|\n| 6 | Caen |\n| 17 | Metz |\n| 49 | Lille |\n| 75 | Caen |",
        "sep=;\nSerial;Note\n6;a,b\n17;\n49;\n75;",
        "Exported:,2024-05-01\nRows:,4\n\nSerial,Note\n6,a\n17,b\n49,c\n75,d",
        "Survey of 2024\nSerial\n6\n17\n49\n75\nTotal: 4",
        "Serial,Note\n6,a\n17,b\nSerial,Note\n49,c\n75,d\n\nSource: field notes of 1944",
        'Serial,Note\n6,"two\nlines"\n17,b\n49,c\n75,d',
        "Serial,Damage\n6,total\n17,partial\n49,total\n75,total",
        'Serial,Note\n="006",a\n\'017,b\n049,c\n075,d',
        "Serial\n6,0\n17,0\n49,0\n75,0",
        "# Wrecks\n6\n17\n# second field\n49\n75",
        "Serial\tNotes\n6\n17\tburnt\n49\n75",
        "Mark IV 6\nMark IV 17\nMark IV 49\nMark IV 75",
        "MB 006 A\nMB 017 A\nMB 049 B\nMB 075 B",
        " serial\n------\n  6\n 17\n 49\n 75\n(4 rows)",
        "Serial\n6\n17\n49\n75\nTotal\n147",
        "> tanks2\n[1]  6 17 49 75",
        "0     6\n1    17\n2    49\n3    75\ndtype: int64",
        "0     6\n1    17\n2    49\n3    75\nName: serial, dtype: int64",
        "Place    Serial\nCaen     6\nLe Mans  17\nMetz     49\nLille    75",
        "Place,Serial\nCaen,6\nMetz,17\nLille,49\nNancy,75\n\nN,4\nMaximum,75\nEstimate,93",
        "Serial,Price\n6,$12\n17,$40\n49,$7\n75,$9",
    ],
)
def test_the_serials_are_found_in_a_table(text):
    assert import_data(text, "serials") == {"serials": [6, 17, 49, 75]}


def test_a_line_break_in_a_cell_does_not_shift_line_numbers():
    assert "Line 5 has “x7x?”" in get_blocking_error('Serial,Note\n6,"a\nb"\n17,c\nx7x?,d\n', "serials")


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("A,B\n6,21\n17,29\n49,23\n75,40", "do not settle what “A” holds"),
        ("Row,Serial\n1,1,204\n2,987\n3,412\n4,55", "more cells than the header"),
        ('Serial,Note\n6,"open\n17,b\n', "line 2 is never closed"),
        ("Serial,Board\n,CPU-1\n,CPU-2\n", "no serial numbers"),
        ("Kind,Serial\nInvoice,6\nInvoice,17\nInvoice,49\nEstimate,75", "Line 5 is labelled “Estimate”"),
        ("Serial\n", "no rows of data"),
        ("Serial,Date\n6,01/02/2024\n17,03/04/2024", "day or the month"),
        ("Serial,Date\n6,31/01/2024\n17,01/31/2024", "Line 3 has “01/31/2024”"),
        ("Serial\n6\n17\n49\n75\n147", "Line 6 is the sum"),
        ("Serial,Date\n6,24-03-05\n17,24-03-14\n49,24-04-01", "day or the year"),
        ("Serial,Date\n6,30/11/2023\n17,31/12\n49,15/01/2024", "Line 3 has “31/12”"),
        ("Serial,Date\n6,30 Nov 2023\n17,31 Dec\n49,15 Jan 2024", "Line 3 has “31 Dec”"),
        ("> x <- c(6, 17, 49)\n> x\n[1]  6 17 49", "Line 2 has “> x”"),
        ("## [1] 6 17 49", "start with # are comments"),
        ("Serial,Factory\n6,A\n17,\n49,B", "Line 3 has nothing"),
    ],
)
def test_an_ambiguous_table_is_not_guessed_at(text, expected_message):
    assert expected_message in get_blocking_error(text, "serials")


@pytest.mark.parametrize(
    ("text", "answers", "serials"),
    [
        ("No,Plant A,Plant B\n1,6,21\n2,17,29", {}, {"Plant A": [6, 17], "Plant B": [21, 29]}),
        ("1.000\n2.000", {"points": "thousands"}, [1000, 2000]),
        ("1.000\n2.000", {"points": "decimals"}, [1, 2]),
        ("B20072\nB2OO91\nB11840", {"lookalikes": "digits"}, [20072, 20091, 11840]),
        ("SN-10\nSN-1F\nSN-a0", {"base": "16"}, [16, 31, 160]),
        ("Serial,Factory\n6,A\n17,\n49,B", {"blank-factory": "above"}, {"A": [6, 17], "B": [49]}),
    ],
)
def test_answers_are_followed(text, answers, serials):
    assert import_data(text, "serials", answers=answers) == {"serials": serials}


@pytest.mark.parametrize(
    ("uses", "serials"),
    [
        ({"part-1": "ignored"}, {"OSLO": [828, 115], "ROME": [120]}),
        ({"part-2": "ignored"}, {"07": [828], "08": [115, 120]}),
        ({"counts": "1", "part-2": "ignored"}, [7, 8, 8]),
        ({"part-1": "ignored", "part-2": "ignored", "series-digits": "1"}, {"1": [15, 20], "8": [28]}),
        ({"part-1": "ignored", "part-2": "ignored", "check-digits": "1"}, [82, 11, 12]),
    ],
)
def test_the_user_marks_the_parts(uses, serials):
    assert import_data("07OSLO828\n08OSLO115\n08ROME120", "serials", answers=uses) == {"serials": serials}


def test_chosen_columns_of_serials_are_read_as_answered():
    text = "A,B\n6,21\n17,29\n49,"
    assert import_data(text, "serials", roles={1: "serial"}) == {"serials": [21, 29]}
    both = import_data(text, "serials", roles={0: "serial", 1: "serial"}, answers={"serial-columns": "columns"})
    assert both == {"serials": {"A": [6, 17, 49], "B": [21, 29]}}


def test_series_that_resemble_replicates_are_asked_about():
    rows = (f"{name},{serial}" for name in "ABCDEFGH" for serial in random.Random(name).sample(range(1, 301), 6))
    text = "\n".join(["Group,Serial", *rows])
    assert "samples of one population" in get_blocking_error(text, "serials")
    for answer, expected in (("yes", True), ("no", False)):
        assert import_data(text, "serials", answers={"replicates": answer})["replicates"] is expected


def test_years_are_asked_about_only_if_the_numbering_restarts():
    table = "Embassy,Year,Serial\nOslo,2007,828\nOslo,2007,1\nOslo,2008,{}\nOslo,2008,{}\nRome,2007,55"
    assert "“Year” separate populations" in get_blocking_error(table.format(12, 44), "serials")
    by_year = import_data(table.format(12, 44), "serials", roles={0: "group", 1: "group"})
    assert list(by_year["serials"]) == ["Oslo 2007", "Oslo 2008", "Rome 2007"]
    assert list(import_data(table.format(912, 944), "serials")["serials"]) == ["Oslo", "Rome"]


def test_series_and_dates_come_from_columns():
    text = "Date,Factory,Serial\n31/01/2024 10:15,Kiel,6\n,kiel ,17\n5 Mar 2024,Linz,49\n"
    assert import_data(text, "serials") == {
        "serials": {"Kiel": [6, 17], "Linz": [49]},
        "dates": {"Kiel": ["2024-01-31", "NaT"], "Linz": ["2024-03-05"]},
    }
    assert import_data(text, "serials", roles={0: "unused", 1: "unused"}) == {"serials": [6, 17, 49]}


@pytest.mark.parametrize(
    "date",
    [
        "2024-03-05",
        "2024/3/5",
        "05.03.2024",
        "5-Mar-24",
        '"March 5, 2024"',
        "2024-03-05T23:10:00Z",
        "20240305",
        "5. 3. 2024",
        "05.03.2024.",
        "05.03.2024 10.15",
        "2024-Mar-05",
        "Tue Mar  5 10:15:00 2024",
        "45356",
    ],
)
def test_ways_of_writing_a_date(date):
    assert import_data(f"Serial,Date\n6,{date}\n17,{date}\n", "serials")["dates"] == ["2024-03-05"] * 2


def test_what_is_left_out_or_ignored_is_reported():
    notes = derive_text("Serial,Board\nAU114630-4,a\n,b\nAU507597,c\n,d\n", "serials").get_inputs()["import_notes"]
    assert notes[0] == "Left out 2 rows with no number, from line 3."
    assert "“AU114630-4”, which counts as 114630" in notes[1]


@pytest.mark.parametrize("between", ["\n", ", ", " ", ","])
def test_a_long_list_survives_being_read_in_pieces(between):
    serials = list(range(1, 400_000, 7))
    assert import_data(between.join(map(str, serials)), "serials") == {"serials": serials}


def test_a_year_of_two_digits_may_come_first():
    text = "Serial,Date\n6,24-03-05\n17,24-03-14"
    assert import_data(text, "serials", answers={"date-order": "year"})["dates"] == ["2024-03-05", "2024-03-14"]


def test_dates_that_are_not_understood_are_reported():
    assert "Not used: “Date”." in derive_text("Serial,Date\n6,spring\n17,early May", "serials").notes[-1]


def test_two_numbers_are_not_taken_for_a_date_since_either_could_be_a_year():
    derivation = derive_text("Serial,Date\n6,03/24\n17,04/24\n49,01/25", "serials")
    assert "dates" not in derivation.get_inputs()
    assert "Not used: “Date”." in derivation.notes


def test_dates_without_a_year_are_reported():
    derivation = derive_text("Serial,Date\n6,30 Dec\n17,\n49,2 Jan", "serials")
    first, _, last = derivation.get_inputs()["dates"]
    assert (last - first).item().days == 3
    assert "from “30 Dec” to “2 Jan”" in derivation.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "Kind,Serial\nS,6\nS,17\n\nN,49\nN,75",
        "Serial,Note\n6,a\n17,b\n49,c\n75,d\n\nSource: museum,checked by JB",
    ],
)
def test_only_what_is_below_the_data_is_left_out(text):
    assert import_data(text, "serials") == {"serials": [6, 17, 49, 75]}


def test_a_last_serial_that_sums_the_others_is_left_out_or_kept_as_answered():
    text = "Serial\n6\n17\n49\n75\n147"
    assert import_data(text, "serials", answers={"total": "total"}) == {"serials": [6, 17, 49, 75]}
    assert import_data(text, "serials", answers={"total": "data"}) == {"serials": [6, 17, 49, 75, 147]}


@pytest.mark.parametrize("text", ["0    17\n1    49\n2    75\ndtype: int64", "1 17\n2 49\n3 75"])
def test_row_numbers_beside_a_short_list_are_not_serials(text):
    assert import_data(text, "serials") == {"serials": [17, 49, 75]}


def test_a_last_row_named_like_a_statistic_is_data_if_the_name_is_met_above_and_otherwise_asked_about():
    assert import_data("state,serial\nND,4\nSD,17\nND,49\nSD,75", "serials") == {"serials": [4, 17, 49, 75]}
    text = "state,serial\nND,4\nND,17\nND,49\nSD,75"
    with pytest.raises(StudyError, match="Line 5 is labelled “SD”"):
        import_data(text, "serials")
    assert import_data(text, "serials", answers={"result": "total"}) == {"serials": [4, 17, 49]}
    assert import_data(text, "serials", answers={"result": "data"}) == {"serials": [4, 17, 49, 75]}
    assert import_data(f"{text}\nMean,23.3", "serials", answers={"result": "total"}) == {"serials": [4, 17, 49]}
