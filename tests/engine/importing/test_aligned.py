"""Tables whose columns are lined up with spaces."""

import pytest

from tests.support.importing import derive_text, get_answer, get_blocking_error, import_data

TABLES = {
    "two-sample": [["Marked at first", "Caught later", "Of those marked"], ["300", "1,250", "12"]],
    "schnabel": [
        ["Trap night", "Already marked", "Number caught", "Field notes"],
        ["Day 1", "", "32", "heavy rain"],
        ["Day 2", "5", "1 041", ""],
        ["Day 3", "7", "28", "ok"],
    ],
    "removal": [["Site", "Pass 1", "Pass 2", "Pass 3"], ["Mill Run", "90", "30", "12"]],
    "serials": [
        ["Place found", "Serial number", "Date"],
        ["Le Mans", "106", "5 Mar 2024"],
        ["Caen", "1,217", "14 Mar 2024"],
        ["St Lo", "88", "1 Apr 2024"],
    ],
    "histories": [
        ["Name", "Night 1", "Night 2", "Night 3"],
        ["Al Ek", "x", "x", ""],
        ["Bo", "", "x", "x"],
        ["Cy Wu", "", "", "x"],
        ["Di", "x", "", "x"],
    ],
}


def format_aligned(rows, justify, gap):
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(gap.join(map(justify, row, widths)).rstrip() for row in rows)


def import_tab_separated(design):
    return import_data("\n".join(map("\t".join, TABLES[design])), design)


@pytest.mark.parametrize("design", TABLES)
@pytest.mark.parametrize("justify", [str.ljust, str.rjust, str.center])
@pytest.mark.parametrize("page", ["{}", "Table 2. Mill Pond, 2024\n\n{}\n\nSource: field notes\n"])
def test_a_table_in_a_report_reads_as_it_does_with_tabs(design, justify, page):
    assert import_data(page.format(format_aligned(TABLES[design], justify, "  ")), design) == import_tab_separated(
        design
    )


@pytest.mark.parametrize("design", TABLES)
def test_a_data_frame_reads_as_it_does_with_tabs(design):
    rows = [[str(number or ""), *row] for number, row in enumerate(TABLES[design])]
    assert import_data(f"> head(d, 10)\n{format_aligned(rows, str.rjust, ' ')}", design) == import_tab_separated(design)


@pytest.mark.parametrize(
    "text",
    [
        "# A tibble: 3 × 2\n  caught recaptured\n   <dbl>      <dbl>\n"
        "1     32          0\n2     41          5\n3     28          7",
        "   caught recaptured\n1:     32          0\n2:     41          5\n3:     28          7",
        "   caught recaptured\n11     32          0\n14     41          5\n15     28          7",
        "     [,1] [,2]\n[1,]   32    0\n[2,]   41    5\n[3,]   28    7",
        "           [,1] [,2] [,3]\ncaught       32   41   28\nrecaptured    0    5    7",
        "caught\trecaptured\n1\t32\t0\n2\t41\t5\n3\t28\t7",
        "visit\tcaught\trecaptured\n1\t1\t32\t0\n2\t2\t41\t5\n3\t3\t28\t7",
        "Visit;Caught;Recaptured\n1;32;0;rain\n2;41;5;sun\n3;28;7;sun",
        '"caught";"recaptured"\n"1";32;0\n"2";41;5\n"3";28;7',
        "Number recaptured   Number caught\n0 32\n5   41\n7  28",
    ],
)
def test_print_outs(text):
    assert import_data(text, "schnabel") == {"caught": [32, 41, 28], "recaptured": [0, 5, 7]}


def test_a_value_may_outgrow_its_column():
    serials = list(range(3, 120_000, 7))
    text = "Row no  Serial number\n" + "".join(f"{row:<3}     {serial}\n" for row, serial in enumerate(serials, 1))
    assert import_data(text, "serials") == {"serials": serials}


def test_row_numbers_do_not_make_up_for_a_heading_of_two_words():
    text = "  Weight Serial number\n1     69           533\n2     29           273\n\nSource: field notes"
    assert import_data(text, "serials") == {"serials": [533, 273]}


def test_padding_after_commas_is_not_alignment():
    assert get_answer(derive_text("Caught,  Recaptured\n32,      0\n41,      5", "schnabel"), "separator") == "comma"


def test_headings_that_cannot_be_matched_to_columns_are_not_guessed_at():
    assert "more words than the rows have cells" in get_blocking_error("Pass 1 Pass 2 Pass 3\n90 30 12", "removal")


@pytest.mark.parametrize(
    "text",
    [
        "# A tibble: 100 × 2\n  serial place\n   <dbl> <chr>\n1      6 Caen\n2     17 Metz\n# ℹ 98 more rows",
        "    serial\n0        6\n1       17\n..     ...\n99      44\n\n[100 rows x 1 columns]",
        "0      6\n1     17\n      ..\n99    44\nName: serial, Length: 100, dtype: int64",
        '[1]  6 17 49\n [ reached getOption("max.print") -- omitted 97 entries ]',
    ],
)
def test_a_print_out_that_was_cut_short_is_refused(text):
    assert "only part of the data" in get_blocking_error(text, "serials")
