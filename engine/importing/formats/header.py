"""Finding the header row, between any titles above it and the data below."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise, takewhile

from engine.importing.cell_parsers import (
    CellType,
    classify_cell,
    classify_column,
    has_digit,
    is_date,
    is_missing,
    is_mostly,
    is_number,
    is_prose,
)
from engine.importing.header_aliases import has_known_word

NO_HEADER = -1

_UNIT = re.compile(r"[(\[].*[)\]]|<[a-z]+>|%|units?|[kmc]?[gm]|n|no\.|(dd|mm|yyyy)[-/.dmy]+", re.IGNORECASE)
_MAX_PREAMBLE_ROWS = 15


class RowProfile:
    """The types and shapes of the cells in typical data rows."""

    def __init__(self, rows: Sequence[list[str]]) -> None:
        columns = [[cell for cell in cells if cell] for cells in zip(*rows, strict=True)]
        self.types = list(map(classify_column, columns))
        self.width = Counter(map(count_filled, rows)).most_common(1)[0][0] if rows else 0
        self._prefixes = [Counter(cell[:2].lower() for cell in cells) for cells in columns]
        self._has_words = [is_mostly(map(_has_word, cells), 0.5) for cells in columns]
        self._starts_with_digit = [is_mostly(cell[0].isdigit() for cell in cells) for cells in columns]

    def count_votes(self, row: list[str]) -> tuple[int, int]:
        """Return how many cells of `row` resemble data, and how many resemble headings."""
        votes = [self._is_heading(cell, column) for column, cell in enumerate(row)]
        return votes.count(False), votes.count(True)

    def is_header(self, row: list[str]) -> bool:
        data_votes, heading_votes = self.count_votes(row)
        is_title = count_filled(row) == 1 and self.width > 1 and not data_votes
        return heading_votes > data_votes or is_title or (row[0].endswith(":") and heading_votes == data_votes)

    def _is_heading(self, cell: str, column: int) -> bool | None:
        expected, actual = self.types[column], classify_cell(cell)
        if actual is CellType.BLANK or expected in (CellType.BLANK, CellType.TEXT):
            return None
        if expected is CellType.FLAG and actual is CellType.NUMBER:
            # Years head columns of 0 and 1, but a single such column is only a run of small numbers.
            return self.types.count(CellType.FLAG) > 1
        if expected in (CellType.FLAG, CellType.DATE):
            return actual is not expected or (self._starts_with_digit[column] and cell.isalpha())
        if actual is CellType.CODE:
            if expected is CellType.CODE and (self._prefixes[column][cell[:2].lower()] > 1 or self._has_words[column]):
                return False
            return _has_word(cell) or (expected is CellType.NUMBER and self.width > 1)
        return actual is CellType.DATE or not has_digit(cell)


def count_filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _has_word(cell: str) -> bool:
    """True of "Night 1" and of R's default heading "V1", but not of "AB 1"."""
    return is_prose(cell) or re.search(r"[^\W\d_][a-z]{2}[ _]?\d|^V1$", cell) is not None


def _count_known_headings(row: Sequence[str]) -> int:
    return sum(has_known_word(cell) and not is_prose(cell[12:]) for cell in row)


def is_numbered_header(row: list[str]) -> bool:
    """True of "Site, 1, 2, 3" and, since it has two known headings, of "Week, Marked, 51, 52, 1"."""
    labels = list(takewhile(lambda cell: not has_digit(cell), row))
    numbers = list(takewhile(str.isdecimal, row[len(labels) :]))
    if _count_known_headings(row) > 1:
        # The numbers may descend, and may start again once.
        is_consecutive = sum(abs(int(left[:9]) - int(right[:9])) != 1 for left, right in pairwise(numbers)) <= 1
    else:
        is_consecutive = numbers == [str(index + 1) for index in range(len(numbers))]
    return (
        is_consecutive
        and len(numbers) > 2
        and bool(labels)
        and all(has_known_word(cell) or not cell for cell in labels)
    )


def find_header(rows: Mapping[int, list[str]], profile: RowProfile) -> tuple[int, int]:
    """Return the indices of the header and of the first data row, given the first non-blank `rows` by index."""
    wide_rows = [
        index for index, row in rows.items() if 2 * count_filled(row) > profile.width or profile.count_votes(row)[1] > 1
    ]
    if {*profile.types} <= {CellType.TEXT, CellType.BLANK}:
        header = max(wide_rows[:3], key=lambda index: _count_known_headings(rows[index]), default=NO_HEADER)
        return header, header + 1
    if wide_rows and is_numbered_header(rows[wide_rows[0]]):
        return wide_rows[0], wide_rows[0] + 1
    start = _find_first_data_row(rows, wide_rows, profile)
    candidates = [index for index in wide_rows if index < start and not all(map(is_missing, rows[index]))]
    if not candidates:
        return NO_HEADER, start

    def rank(index: int) -> tuple[int, ...]:
        names = list({cell for cell in rows[index] if cell and not _UNIT.fullmatch(cell)})
        # A blank line separates a title from the table.
        width = min(len(names), profile.width), min(count_filled(rows[index]), profile.width)
        return *width, index + 1 in rows, _count_known_headings(names), len(names), index

    header = max(candidates, key=rank)
    # An invalid first data row must be reported, and not skipped as a second header row.
    return header, next((index for index in rows if header < index < start and not _is_subheader(rows[index])), start)


def _find_first_data_row(rows: Mapping[int, list[str]], wide_rows: list[int], profile: RowProfile) -> int:
    header_rows = [index for index, row in rows.items() if profile.is_header(row)]
    data_rows = [index for index, row in rows.items() if index not in header_rows and profile.count_votes(row)[0]]
    if not data_rows:
        return max(rows) + 1
    start = data_rows[0]
    candidates = [index for index in list(rows)[:_MAX_PREAMBLE_ROWS] if index in header_rows and index in wide_rows]
    best_count = max((_count_known_headings(rows[index]) for index in candidates if index < start), default=0)
    # The metadata of an export can resemble data, but is ragged, or is followed by a gap and a better header.
    for candidate in candidates:
        if start < candidate < data_rows[-1]:
            above = [row for index, row in rows.items() if start <= index < candidate]
            is_ragged = all(profile.count_votes(row)[1] or count_filled(row) < profile.width for row in above)
            if is_ragged or (candidate - 1 not in rows and _count_known_headings(rows[candidate]) > best_count):
                start = next(index for index in data_rows if index > candidate)
    return start


def _is_subheader(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    if any(is_number(cell) or is_date(cell) or cell.lower() in ("na", "nan") for cell in cells):
        return False
    is_units = set(cells) == {"-"} or any(map(_UNIT.fullmatch, cells))
    return is_units or (len(cells) > 1 and is_mostly(map(has_known_word, cells), 0.6))
