"""One small robust design, written in each of the ways that the importer accepts."""

from collections import Counter
from datetime import date, timedelta

LENGTHS = [3, 2, 3]
HISTORIES = ["11010011", "10100000", "01111100", "00101110", "00011001", "00000111", "10000010", "11010011"]
START_DATES = ["2021-10-13", "2022-04-20", "2022-10-18"]
SEASONS = [("2021", "Autumn"), ("2022", "Spring"), ("2022", "Autumn")]
OCCASIONS = [(session, night) for session, length in enumerate(LENGTHS) for night in range(length)]
EXPECTED = {"histories": Counter(HISTORIES), "session_lengths": LENGTHS}


def get_date(session, night):
    return date.fromisoformat(START_DATES[session]) + timedelta(night)


def format_log(header, row_template):
    """The rows are sorted by individual, and so are not in order of time."""
    rows = [
        row_template.format(
            id=f"A{index}",
            session=session + 1,
            night=night + 1,
            date=get_date(session, night),
            year=SEASONS[session][0],
            season=SEASONS[session][1],
            sex="FM"[index % 2],
            fate="dead" if index == 1 and night == 2 else "alive",
        )
        for index, history in reversed(list(enumerate(HISTORIES)))
        for digit, (session, night) in reversed(list(zip(history, OCCASIONS, strict=True)))
        if digit == "1"
    ]
    return "\n".join([header, *rows])


def format_matrix(headings):
    return "\n".join([",".join(["ID", *headings]), *(",".join([f"A{i}", *each]) for i, each in enumerate(HISTORIES))])


def format_mark_file(intervals):
    return "\n".join([f"/* time intervals = {intervals} */", *(f"{history} 1;" for history in HISTORIES)])


TABLES = {
    "session and night": (format_log("ID,Session,Night", "{id},{session},{night}"), {"names": ["1", "2", "3"]}),
    "primary and secondary": (
        format_log("ID,Primary occasion,Secondary occasion", "{id},{session},{night}"),
        {"names": ["1", "2", "3"]},
    ),
    "dates without years": (
        format_log("ID,Year,Season,Date", "{id},{year},{season},{date:%d %b}"),
        {"names": ["2021 Autumn", "2022 Spring", "2022 Autumn"]},
    ),
    "trip and day": (format_log("ID,Day,Trip", "{id},{night},{session}"), {"names": ["1", "2", "3"]}),
    "season and year": (
        format_log("ID,Season,Year,Night", "{id},{season},{year},{night}"),
        {"names": ["2021 Autumn", "2022 Spring", "2022 Autumn"]},
    ),
    "session, date and night": (
        format_log("Session,Date,Night,ID", "{session},{date},{night},{id}"),
        {"names": START_DATES},
    ),
    "dates": (format_log("Tag,Date", "{id},{date:%d/%m/%Y}"), {"names": START_DATES}),
    "year and dates": (format_log("Tag,Year,Date", "{id},{year},{date}"), {"names": START_DATES}),
    "seasons that recur": (format_log("Tag,Season,Date", "{id},{season},{date}"), {"names": START_DATES}),
    "survey and dates": (format_log("Tag,Survey,Date", "{id},{session},{date}"), {"names": START_DATES}),
    "date parts": (format_log("Tag,Year,Month,Day", "{id},{date:%Y,%m,%d}"), {"names": START_DATES}),
    "spaced histories": (
        "\n".join(["History,Freq", *(f"{each[:3]} {each[3:5]} {each[5:]},1" for each in HISTORIES)]),
        {},
    ),
    "coded headings": (
        format_matrix(f"S{session + 1}N{night + 1}" for session, night in OCCASIONS),
        {"names": ["S1", "S2", "S3"]},
    ),
    "dated headings": (format_matrix(str(get_date(*occasion)) for occasion in OCCASIONS), {"names": START_DATES}),
    "MARK": (format_mark_file("0 0 1 0 1 0 0"), {}),
    "MARK, unequal": (format_mark_file("0 0 0.5 0 2 0 0"), {"intervals": [0.5, 2]}),
}
