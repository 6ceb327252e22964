import pytest

from engine.importing.time_labels import argsort_by_time
from engine.table.reasons import Reason
from tests.support.importing import derive_text, get_blocking_error, import_data

HISTORIES = {"110": 2, "011": 1, "001": 1}
SIGHTINGS = [("a", 0), ("b", 0), ("a", 1), ("b", 1), ("c", 1), ("c", 2), ("d", 2)]


def format_log(header, occasions):
    return "\n".join([header, *(f"{individual},{occasions[occasion]}" for individual, occasion in reversed(SIGHTINGS))])


@pytest.mark.parametrize(
    "text",
    [
        "110\n110\n011\n001",
        "110 2\n011 1\n001 1",
        "110 2;\n011 1; /* a\nremark */\n001 1;\n000 0;",
        "110 1 0 31;\n110 0 1 28;\n011 1 0 30;\n001 0 -1 35;",
        "110 1 1 0.5;\n011 1 0 0.7;\n001 0 1 1.5;",
        "ch,freq\n110,2\n11,1\n1,1",
        "ch,freq\n110,2\n011,1\n001,1\n000,NA",
        "id,ch,sex,weight\n10,110,M,31\n11,110,F,28\n100,011,F,30\n101,001,M,35",
        "history;count\n'110;2\n'011;1\n'001;1",
        "1,1,0\n1,1,0\n0,1,1\n0,0,1",
        "1 1 0 2\n0 1 1 1\n0 0 1 1",
        "A,B,C,n\n1,1,0,2\n0,1,1,1\n0,0,1,1\n0,0,0,",
        "A,B,C,freq\n1,1,0,1\n1,1,0,1\n0,1,1,1\n0,0,1,1",
        "A,B,C,Count\n1,1,0,2\n1,1,0,2\n0,1,1,2\n0,0,1,1",
        "Name,A,B,C\nAl,x,x,\nBo,X,x,\nCy,,x,x\nDi,,,x",
        "A,B,C\nTRUE,TRUE,FALSE\nTRUE,TRUE,FALSE\nFALSE,TRUE,TRUE\nFALSE,FALSE,TRUE",
        "ID,sex,T1,T2,T3\n1,0,1,1,0\n2,1,1,1,0\n3,1,0,1,1\n4,0,0,0,1",
        "ID,Night 1,Night 2,Night 3,Pregnant\n1,1,1,0,1\n2,1,1,0,0\n3,0,1,1,0\n4,0,0,1,1",
        "ID,1,2,3\n7,1,1,0\n8,1,1,0\n9,0,1,1\n10,0,0,1\nTotal,2,3,2",
        "X,Y,Z\n1,1,0\n1,1,0\n0,1,1\n0,0,1",
        "ID,Night,Seen\na,1,1\na,2,1\na,3,0\nb,1,1\nb,2,1\nc,1,0\nc,2,1\nc,3,1\nd,3,1",
        "ID,Night,New,Hurt\na,1,1,0\na,2,0,1\nb,1,1,0\nb,2,0,0\nc,2,1,1\nc,3,0,0\nd,3,1,0",
        "Mouse,N1,N2,N3\n100,1,1,0\n101,1,1,0\n110,0,1,1\n111,0,0,1",
        "ID,Day\na,Mon\nb,Monday\na,Tue\nb,tue\nc,Tues\nc,Wed\nd,Wednesday",
        "2019,2020,2021\n1,1,0\n1,1,0\n0,1,1\n0,0,1",
        "Tag,30/06/2026,28/06/2026,02/07/2026\nT1,1,1,0\nT2,1,1,0\nT3,1,0,1\nT4,0,0,1",
        "Night 10,Night 9,Night 8\n0,1,1\n0,1,1\n1,1,0\n1,0,0",
        "Day 1,Day 2,Day 3\nAl,Al,Cy\nBo,Bo,Di\n,Cy,",
        '[1] "110" "110" "011" "001"',
        "ID,A,B,C,Site,Sex (1=male)\n1,1,1,0,1,0\n2,1,1,0,1,1\n3,0,1,1,1,0\n4,0,0,1,1,1",
        "Name,A,B,C\nAl,1,1,0\nBo,1,1,0\nCy,0,1,1\nMax,0,0,1",
        "Sample,Individual,Session\n11,a,1\n12,b,1\n13,a,2\n14,b,2\n15,c,2\n16,c,3\n17,d,3",
        "A,B,C,Wing\n1,1,0,95\n1,1,0,91\n0,1,1,88\n0,0,1,90",
        format_log("ID,Month,Day", ["5,31", "6,1", "6,2"]),
        format_log("ID,Date", ["31/05", "01/06", "02/06"]),
        format_log("ID,Date", ["31. 05. 2024", "01. 06. 2024", "02. 06. 2024"]),
        "ID,Date\na,31 Dec\nb,31 Dec\na,1 Jan\nb,1 Jan\nc,1 Jan\nc,2 Jan\nd,2 Jan",
        format_log("Animal,Occasion", ["2", "9", "10"]),
        format_log("Animal,Night", ["Sat", "Sun", "Mon"]),
        format_log("Ring number,Month", ["November", "December", "January"]),
        format_log("ID,Visit", ["1st", "2nd", "3rd"]),
        format_log("ID,Date", ["01/06/2026", "02/06/2026", "03/06/2026"]),
        format_log("ID,Date", ["6/30/26 9:15", "7/1/26 10:00", "7/2/26 8:00"]),
        format_log("ID,Date", ["30 Jun", "1 Jul", "2 Jul"]),
        format_log("", ["2026-06-30", "2026-07-01", "2026-07-02"]),
    ],
)
def test_every_form_gives_the_same_histories(text):
    assert import_data(text, "histories", answers={"count-columns": "add"})["histories"] == HISTORIES


@pytest.mark.parametrize(
    "text",
    [
        "Patient,Source\nAl Ek,GP\nBo Li,GP\nal ek,Lab\nBo Li,Lab\nCy Wu,Lab\nCy Wu,Ward\nDi Ng,Ward",
        "GP,Lab,Ward\n101,101,103\n102,102,104\n,103,",
        "GP,Lab,Ward\nAl Ek,Al Ek,Cy Wu\nBo Li,Bo Li,Di Ng\n,Cy Wu,",
        "GP,Lab,Ward,Cases\nyes,yes,no,2\nno,yes,yes,1\nno,no,yes,1",
    ],
)
def test_lists_keep_their_names(text):
    assert import_data(text, "lists") == {"histories": HISTORIES, "names": ["GP", "Lab", "Ward"]}


@pytest.mark.parametrize(
    ("pool", "days", "names"),
    [
        (
            "week",
            ["2026-06-28", "2026-06-29", "2026-07-12"],
            ["Week of 2026-06-22", "Week of 2026-06-29", "Week of 2026-07-06"],
        ),
        ("month", ["2025-12-31", "2026-01-01", "2026-10-05"], ["2025-12", "2026-01", "2026-10"]),
        ("year", ["2024-12-31", "2025-01-01", "2026-10-05"], ["2024", "2025", "2026"]),
    ],
)
def test_dates_are_pooled(pool, days, names):
    text = format_log("ID,Date", days) + f"\nb,{days[0]} 23:59"
    assert import_data(text, "histories", answers={"pool": pool}) == {"histories": HISTORIES, "names": names}


def test_a_numbered_occasion_without_captures_is_kept():
    assert import_data("ID,Night\na,1\na,2\nb,4\nb,2", "histories")["histories"] == {"1100": 1, "0101": 1}


@pytest.mark.parametrize(
    ("design", "text", "expected_message"),
    [
        ("histories", "ch\n110\n011\n01\n001", "Line 4 has “01”"),
        ("histories", "ch\n110\n101\n11\n100", "leading zeros"),
        ("histories", "ch\n110\n011\n0A1\n001", "Line 4 has “0A1”"),
        ("histories", "ch,freq\n110,2\n011,\n", "Line 3 has nothing"),
        ("histories", "A,B,C\n1,1,0\n1,2,0\n0,1,1\n0,0,1\n1,0,1", "Line 3 has “2” under “B”"),
        ("histories", "A,B,C\n1,1,0\n1,,0\n0,0,1", "Line 3 has nothing under “B”"),
        ("histories", "A,B,C\nyes,maybe,no\nyes,no,no\nno,yes,yes\nno,no,yes", "“maybe”"),
        ("histories", format_log("ID,Date", ["01/06/2026", "02/05/2026", "03/04/2026"]), "day or the month"),
        ("histories", "ID,Night\na,1\n,2\nb,2", "Line 3 has nothing"),
        (
            "histories",
            "ID,Date\n" + "\n".join(f"a{year % 9},{2000 + year}-01-01" for year in range(-150, 51)),
            "limit of 200",
        ),
        ("histories", "ch,males,females\n110,1,2\n011,3,0", "“males” and “females”"),
        ("histories", "ID,May,June,July,Pregnant\n1,1,1,0,1\n2,1,1,0,0\n3,0,1,1,0\n4,0,0,1,1", "“Pregnant” alone"),
        ("histories", "Tag,Night 1,Night 2\nA,A4,\nB,C1,C1", "Line 2 has “A4”"),
        ("histories", "110;0\n110;1\n011;0\n001;1", "do not settle what “Column 2” holds"),
        ("histories", "Colour\nred\nblue", "do not settle what “Column 1” holds"),
        ("lists", "ID,Source\na,Hospital\nb,Hospital\nc,Hospital\nd,Hospitl\na,Lab", "Is it “Hospital”?"),
        ("lists", "ch\n1100000000001\n0110000000000", "limit of 12"),
    ],
)
def test_faults_are_named(design, text, expected_message):
    assert expected_message in get_blocking_error(text, design)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("110 1;\n011 1;\n101 1;\n100 1;\n111 1;\n010 1\n001 1;", "needs its semicolon"),
        ("110 1;\n011 1;\n101 1;\n100 1;\n111 1;\n/* 001 1;", "starts on line 6"),
    ],
)
def test_a_broken_mark_file(text, expected_message):
    assert expected_message in get_blocking_error(text, "histories")


@pytest.mark.parametrize(
    "labels",
    [
        ["first", "second", "third", "fourth"],
        ["Trip 2", "Trip 10", "Trip 11"],
        ["Friday", "Saturday", "Monday"],
        ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
        ["Apr", "Aug", "Sept"],
        ["Pass I", "Pass II", "Pass IV", "Pass IX"],
        ["Spring 2020", "Autumn 2020", "Spring 2021"],
        ["Dec 2020", "Jan 2021", "Feb 2021"],
    ],
)
def test_occasions_are_ordered_by_time(labels):
    shuffled = sorted(labels, reverse=True)
    assert [shuffled[index] for index in argsort_by_time(shuffled)] == labels


def test_comments_in_a_mark_file_are_shown_as_comments():
    derivation = derive_text(
        "/* Mice, total\n   of 3 nights */\n\n/* a */ 110 2;\n011 1;\n001 1;\n/* end */", "histories"
    )
    assert derivation.reasons[""].tolist() == [Reason.COMMENT] * 2 + [Reason.BLANK] + [Reason.KEPT] * 3 + [
        Reason.COMMENT
    ]
    assert derivation.dataset.table.get_cell(0, 0) == "/* Mice, total"
    assert derivation.get_inputs()["histories"] == HISTORIES


def test_an_occasion_named_unlike_the_others_is_kept():
    text = "ID,Marking,May,June,July\n1,1,1,0,1\n2,1,1,0,0\n3,0,1,1,0"
    assert import_data(text, "histories")["names"] == ["Marking", "May", "June", "July"]


def test_dates_without_a_year_keep_their_spelling_and_cannot_be_pooled_by_week():
    text = format_log("ID,Date", ["30/05", "31/05", "03/06"])
    assert import_data(text, "histories")["names"] == ["30/05", "31/05", "03/06"]
    assert "where a week starts" in get_blocking_error(text, "histories", answers={"pool": "week"})


def test_columns_headed_by_day_and_month_are_put_in_order():
    text = "Tag,01/07,30/06,02/07\nT1,1,1,0\nT2,1,1,0\nT3,1,0,1\nT4,0,0,1"
    assert import_data(text, "histories") == {"histories": HISTORIES, "names": ["30/06", "01/07", "02/07"]}


@pytest.mark.parametrize(
    ("text", "histories"),
    [
        ("name,visit\nBob,1\nMax,1\nAnn,2\nBob,2\nMax,2", {"11": 2, "01": 1}),
        ("id,date\nA1,2024-01-01\nA2,2024-01-01\nA1,2024-01-02\nMax,2024-01-02", {"11": 1, "10": 1, "01": 1}),
    ],
)
def test_an_animal_called_max_is_no_summary(text, histories):
    assert import_data(text, "histories")["histories"] == histories


def test_counts_are_used_though_a_history_comes_twice():
    found = derive_text("history,count\n101,17\n011,3\n011,18\n110,9\n111,5\n", "histories")
    assert found.get_inputs()["histories"] == {"101": 17, "011": 21, "110": 9, "111": 5}


def test_columns_that_say_who_was_caught_before_are_no_occasions():
    text = "y1,y2,y3,z1,z2,z3\n1,1,0,0,1,1\n1,1,0,0,1,1\n0,1,1,0,0,1\n0,0,1,0,0,0\n"
    assert derive_text(text, "histories").get_inputs()["histories"] == HISTORIES


def test_a_letter_for_a_leading_zero_is_asked_about():
    text = "tag,occasion\n07,1\nO7,2\n08,1\n09,2\n"
    assert "probably “07”" in get_blocking_error(text, "histories")
    assert import_data(text, "histories", answers={"lookalikes": "same"})["histories"] == {"11": 1, "10": 1, "01": 1}


def test_headings_with_a_time_of_day_keep_the_day_first():
    assert argsort_by_time(["28/02/2024 10:00", "02/03/2024 09:00", "01/03/2024 09:00"]) == [0, 2, 1]


def test_a_column_of_occasions_that_is_empty_is_named():
    derivation = derive_text("tag,night,note\na1,,x\na2,,y\n", "histories", roles={0: "individual", 1: "occasion"})
    assert "Nothing is written under “night”" in derivation.blocking_message


def test_two_columns_cannot_both_give_the_date():
    text = "tag,released,recaught\nA1,2024-03-01,2024-03-05\nA2,2024-03-01,2024-03-06\nA1,2024-03-02,2024-03-07\n"
    message = get_blocking_error(text, "histories", None, {1: "date", 2: "date"})
    assert "“released”" in message and "“recaught”" in message
