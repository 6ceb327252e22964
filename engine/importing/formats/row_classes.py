"""Classifying the rows of a file: titles, the header, comments, data, totals and footnotes."""

import re

import numpy as np

from engine.importing import messages
from engine.importing.cell_parsers import YES, CellType, classify_cell, is_number, is_prose
from engine.importing.formats.header import NO_HEADER, RowProfile, count_filled, find_header
from engine.importing.formats.value_list import R_COMMAND
from engine.table.cells import Table
from engine.table.reasons import Reason, ReasonArray

TOTAL_LABEL = re.compile(r"((grand|sub)[- ]?)?(totals?|totaal|totale|sum|summe|suma|gesamt):?")
_FIRST_COLUMN_TOTAL_LABEL = re.compile(rf"{TOTAL_LABEL.pattern}|totals?[ :=].{{1,30}}")
_STATISTIC_LABEL = re.compile(
    r"""( (mean|average|avg|median)(\ \D{1,30})? | \w+\ (mean|average) | n\ ?=\ ?\d+ | s\.d
        | st(d|andard)?\.?\ ?dev(iation)? | variance | maximum | minimum | all | overall | count )[.:]?""",
    re.VERBOSE,
)
AMBIGUOUS_SUMMARY_LABEL = re.compile(
    r"(max|min|sd|n|highest|lowest|largest|smallest|(\w+ )?estimate|richness|(no\.?|number) of \D+|"
    r"(true|actual|real) (n|number|size|total|value)):?"
)
"""These can also label data: an animal named Max, the state SD, an estimate among invoices."""
_COMMENT = re.compile(r"(#(?! ?\d|n/a$|[a-z/0]+[!?]$)|//|/\*).*")
_MARKED_NOTE = re.compile(r"[*†‡]+ ?[^\W\d_]{3}")
_HORIZONTAL_RULE = re.compile(r"(```|~~~).*|:?[-=_]{3,}[-=_+: ]*")
# What SQL and pandas print below a table, and what R and pandas print below one that they have truncated.
_PRINTED_FOOTER = re.compile(r"\(\d+ rows?( affected)?\)|(.*, )?dtype: \w+")
_TRUNCATION = re.compile(
    r"^#.* \d[\d,]* more rows?\b|^\[\d+ rows x \d+ columns\]|Length: \d+,? dtype|^\[ reached .*max"
)
_PROFILED_ROWS = 120
MAX_FOOTER_ROWS = 6
_MAX_FOOTNOTE_ROWS = 20


def classify_rows(
    table: Table, header: int | None = None, *, is_spaced: bool = False
) -> tuple[int, list[str], ReasonArray]:
    """Return the index of the header row, the column names, and each row's reason for exclusion.

    If `header` is None, it is detected. Raises `StudyError` if the table is a truncated print-out.
    If the cells were separated by spaces (`is_spaced`), a lone "#" starts a comment, and is never a heading.
    """
    for row in range(table.row_count)[-MAX_FOOTER_ROWS:]:
        if _TRUNCATION.search(" ".join(filter(None, table.get_row(row)))):
            raise messages.TRUNCATED_PRINTOUT.build(row=table.describe_row(row).capitalize())
    reasons = _mark_comments_and_blanks(table)
    first_rows = {row: table.get_row(row) for row in np.flatnonzero(reasons == Reason.KEPT)[:_PROFILED_ROWS].tolist()}
    if not first_rows:
        return NO_HEADER, [""] * table.column_count, reasons
    lower_rows = list(first_rows.values())[(len(first_rows) + 1) // 3 :]
    profile = RowProfile([row for row in lower_rows if not TOTAL_LABEL.fullmatch(row[0].lower())] or lower_rows)
    width = 0 if is_spaced else profile.width
    if header is None:
        header, start = find_header(first_rows, profile)
        is_below_comment = 0 < start < table.row_count and table.get_cell(start - 1, 0).startswith("#")
        if header == NO_HEADER and is_below_comment:
            is_complete = count_filled(_parse_names(table.get_row(start - 1), width)) == profile.width
            header = start - 1 if is_complete else NO_HEADER
    else:
        start = header + 1
    preamble = np.flatnonzero(reasons[:start] == Reason.KEPT)
    reasons[preamble] = np.where((preamble < header) | (header == NO_HEADER), Reason.TITLE, Reason.UNITS)
    names = [""] * table.column_count
    if header != NO_HEADER:
        names = _parse_names(table.get_row(header), width)
        _mark_repeated_headers(table, header, reasons)
        reasons[header] = Reason.HEADER
    _mark_totals(table, reasons)
    _mark_footer(table, reasons)
    _mark_footnotes(table, reasons, profile.width)
    return header, names, reasons


def _mark_comments_and_blanks(table: Table) -> ReasonArray:
    reasons = np.zeros(table.row_count, dtype=np.uint8)
    reasons[table.find_rows(0, ("#", "//", "/*"), _COMMENT.fullmatch)] = Reason.COMMENT
    # Only the first line: a second command is followed by a second result, which must not be merged with the first.
    if table.row_count and re.match(R_COMMAND, table.get_cell(0, 0)):
        reasons[0] = Reason.COMMENT
    for column in range(min(2, table.column_count)):
        rules = table.find_rows(column, ("```", "~~~", "---", "===", "___"), _HORIZONTAL_RULE.fullmatch)
        reasons[[row for row in rules if not any(map(str.isalnum, table.get_row(row)[column + 1 :]))]] = Reason.BLANK
    reasons[table.find_blank_rows(range(table.column_count))] = Reason.BLANK
    return reasons


def _parse_names(header: list[str], width: int) -> list[str]:
    """Remove the "#" of a header that is written as a comment, which then has more than `width` cells."""
    if header[0] == "#" and count_filled(header) > width:
        return [*header[1:], ""]
    return [header[0].lstrip("# ") or header[0], *header[1:]]


def _mark_repeated_headers(table: Table, header: int, reasons: ReasonArray) -> None:
    cells = [cell.lower() for cell in table.get_row(header)]
    name = max(cells, key=len)
    if classify_cell(name) in (CellType.TEXT, CellType.CODE):
        for row in table.find_rows(cells.index(name), (name,), name.__eq__):
            if row > header and [cell.lower() for cell in table.get_row(row)] == cells:
                reasons[row] = Reason.HEADER_AGAIN


def _mark_totals(table: Table, reasons: ReasonArray) -> None:
    data_rows = np.flatnonzero(reasons == Reason.KEPT)
    for column in range(min(table.column_count, 3)):
        label = TOTAL_LABEL if column else _FIRST_COLUMN_TOTAL_LABEL
        rows = [row for row in table.find_rows(column, ("tota", "sum", "gesamt"), label.fullmatch) if not reasons[row]]
        # A word that fills much of a column, or is in a full row, is a value, as in a column of damage.
        if len(rows) == 1 or 3 * len(rows) <= data_rows.size:
            reasons[[row for row in rows if not column or not all(table.get_row(row))]] = Reason.TOTAL
    # In a single column, the sum is below its label.
    if table.column_count == 1 and data_rows.size > 2 and reasons[data_rows[-2]] == Reason.TOTAL:
        reasons[data_rows[-1]] = Reason.TOTAL


def _mark_footer(table: Table, reasons: ReasonArray) -> None:
    """Mark the last rows if they are labelled as statistics. An ambiguous label needs a blank row above the footer."""
    last_rows = np.flatnonzero(reasons == Reason.KEPT)[:0:-1][:MAX_FOOTER_ROWS].tolist()
    gap_end = next((row for row in last_rows if reasons[row - 1] == Reason.BLANK), table.row_count)
    labels = [table.get_cell(row, 0).lower() for row in last_rows]
    for row, label in zip(last_rows, labels, strict=True):
        cells = table.get_row(row)
        is_on_all_lists = label == "all" and sum(cell.lower() in YES for cell in cells) > 1
        is_separated = row >= gap_end and labels.count(label) == 1 and AMBIGUOUS_SUMMARY_LABEL.fullmatch(label)
        is_statistic = _STATISTIC_LABEL.fullmatch(label) and not is_on_all_lists
        if not (is_separated or is_statistic or _PRINTED_FOOTER.fullmatch(" ".join(cells).strip())):
            break
        reasons[row] = Reason.TOTAL


def _mark_footnotes(table: Table, reasons: ReasonArray, width: int) -> None:
    for row in np.flatnonzero(reasons == Reason.KEPT)[:0:-1][:_MAX_FOOTNOTE_ROWS].tolist():
        cells = [cell for cell in table.get_row(row) if cell]
        is_separated = reasons[row - 1] != Reason.KEPT
        is_irregular = len(cells) != width or (":" in cells[0] and not any(map(is_number, cells)))
        is_note = is_prose(" ".join(cells[:2])) or (width > 1 and _MARKED_NOTE.match(cells[0]))
        if not (is_note and (len(cells) == 1 or (is_separated and is_irregular))):
            break
        # A last row of text in a column of text is one more name.
        above = table.get_cell(row - 1, table.get_row(row).index(cells[0]))
        is_name = (len(cells[0]) < 30 or width == 1) and ":" not in cells[0]
        if not is_separated and is_name and (classify_cell(above) is CellType.TEXT or is_prose(above)):
            break
        reasons[row] = Reason.FOOTNOTE
