"""The input files of Program MARK: a history, a count for each group, any covariates, and a semicolon."""

import re
from collections.abc import Iterable, Iterator, Sequence

from engine.importing import messages
from engine.importing.cell_parsers import is_mostly
from engine.table.cells import Table

DOTS_KEY = "dots"
"""Present in the answers of a dataset from this format, where a dot in a history is never a decimal point."""
INTERVALS_KEY = "intervals"
"""In those answers, the time intervals that a comment states, separated by spaces."""

_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_GROUP_LABEL = re.compile(r"glabel ?\((\d{1,3})\) ?= ?([^;\n]*)", re.IGNORECASE)
_COMMENTED_GROUP_LABEL = re.compile(r"\bgroup ?(\d{1,3}) ?= ?(\w+)", re.IGNORECASE)
_INTERVALS = re.compile(r"\bintervals ?[=:]((?: +\d+(?:\.\d+)?,?)+)", re.IGNORECASE)
_RECORD = re.compile(rf"\s*([01.]{{2,}}(\s+-?[\d.]+)+|{_GROUP_LABEL.pattern})\s*;\s*", re.IGNORECASE)


def is_mark_format(first_lines: Sequence[str]) -> bool:
    lines = _COMMENT.sub("", "\n".join(first_lines)).split("\n")
    return is_mostly(_RECORD.fullmatch(line[:2000]) for line in lines if line.strip())


def parse_metadata(table: Table) -> tuple[list[str], dict[str, str]]:
    """Return the column names, and the initial answers, from the labels and comments of a parsed file."""
    rows = table.find_rows(0, ("/*",), lambda cell: "=" in cell or ":" in cell)
    text = "\n".join(table.get_cell(row, 0) for row in rows)
    labels = _GROUP_LABEL.findall(text) or _COMMENTED_GROUP_LABEL.findall(text)
    label_by_column = {int(number): label.strip() for number, label in labels} | {0: "History"}
    answers = {DOTS_KEY: "occasions"}
    if intervals := _INTERVALS.search(text):
        answers[INTERVALS_KEY] = " ".join(intervals[1].replace(",", "").split())
    return [label_by_column.get(column, "") for column in range(table.column_count)], answers


def iter_rows(lines: Iterable[str]) -> Iterator[list[str]]:
    """Yield a row for each line, so that messages can name it. A comment or a label is one cell that starts with /*."""
    comment_start = 0
    record: list[str] = []
    rows: list[list[str]] = []
    for line_number, line in enumerate(lines, 1):
        full_text = f"/* {line}" if comment_start else line
        text, opening, _ = _COMMENT.sub(" ", full_text).partition("/*")
        comment_start = (comment_start or line_number) if opening else 0
        text, semicolon, remainder = text.partition(";")
        if remainder.strip(" \t\n;"):
            raise messages.TEXT_AFTER_SEMICOLON.build(line=line_number, text=remainder.strip())
        if "=" in text:
            text, full_text = "", f"/* {text.strip()}"
        words = [] if text.strip().startswith("```") else text.split()
        if record and words and re.fullmatch(rf"[01.]{{{len(record[0])}}}", words[0]):
            raise messages.MISSING_SEMICOLON.build(history=record[0], line=line_number)
        # A record is the row of the line on which it starts, so the last one needs no semicolon.
        if words and not record:
            rows.append(record)
        else:
            rows.append([full_text.strip()] if line.strip() and not text.strip() else [])
        record += words
        if semicolon or not record:
            yield from rows
            record, rows = [], []
    if comment_start:
        raise messages.UNCLOSED_COMMENT.build(line=comment_start)
    yield from rows
