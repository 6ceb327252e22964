"""Tables whose columns are aligned with spaces, as R and reports print them. A cell may have spaces, or be empty."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from engine.importing.cell_parsers import CellType, classify_cell, is_date, is_mostly, is_number, is_prose
from engine.importing.header_aliases import has_known_word
from engine.table.normalization import normalize_text

# The comma in R's [1,] and [,1] is not a delimiter.
_DELIMITER = re.compile(r"[;|\t]|,(?!\d*\])")
_DELIMITED_VALUES = re.compile(r'[\w"][,;|\t][\w"]')
_HORIZONTAL_RULE = re.compile(r"[-=_+ ]+")
_SPACED_THOUSANDS = re.compile(r"[1-9]\d{0,2}( \d{3})+")
_MAX_TITLE_LINES = 6
_MAX_LINE_LENGTH = 2000


@dataclass(frozen=True)
class Alignment:
    column_starts: tuple[int, ...] = ()
    """The offset of each column in a line. If empty, columns are separated by two or more spaces."""
    word_count: int = 0
    """The number of columns, if every data cell is one word."""
    header_line: str = ""

    def split_line(self, line: str) -> list[str]:
        line = normalize_text(line).rstrip()
        words = line.split()
        # Words are more reliable than offsets, which shift when a value is wider than its column.
        if len(words) == self.word_count and line != self.header_line and ("  " in line or not is_prose(line)):
            return words
        if self.column_starts and all(line[start - 1 : start] in " " for start in self.column_starts[1:]):
            return _split_by_offsets(line, self.column_starts)
        return _split_by_gaps(line)


def detect_alignment(first_lines: Sequence[str]) -> Alignment | None:
    """Return None if the columns are not aligned, or if splitting at every space gives the same cells."""
    lines = [line.rstrip() for line in first_lines if not _HORIZONTAL_RULE.fullmatch(line)]
    gapped = [index for index, line in enumerate(lines) if "  " in line]
    if not gapped or max(map(len, lines)) > _MAX_LINE_LENGTH:
        return None
    # Unless the first line with a gap is the header, the header may be the line above it.
    is_header = has_known_word(lines[gapped[0]]) and _is_header(_split_by_gaps(lines[gapped[0]]))
    # Titles and footnotes cross the columns, so the table is also tried without them.
    for start in range(gapped[0] if is_header else max(gapped[0] - 1, 0), gapped[0] + _MAX_TITLE_LINES):
        for stop in dict.fromkeys((len(lines), gapped[-1] + 1)):
            table_lines = lines[start:stop]
            if len(table_lines) < 2 or _has_delimiters(table_lines, lines[:start] + lines[stop:]):
                continue
            if columns := _split_table(table_lines):
                return _build_alignment(table_lines, *columns)
    return None


def _has_delimiters(table_lines: list[str], other_lines: list[str]) -> bool:
    if any("\t" in line or '"' in line for line in table_lines):
        return True
    if sum(bool(_DELIMITED_VALUES.search(line)) for line in other_lines) > 1:
        return True
    return bool(_DELIMITER.search(table_lines[0])) and is_mostly(map(_DELIMITER.search, table_lines), 0.5)


def _split_table(lines: list[str]) -> tuple[tuple[int, ...], list[list[str]]] | None:
    """Return the offsets of the columns and the cells of each line."""
    starts = _find_column_starts(lines)
    rows = [_split_by_offsets(line, starts) for line in lines]
    has_blank_heading = _is_header(rows[0]) and not all(rows[0][1:])
    if len(starts) > 1 and not has_blank_heading and not _has_merged_cells(rows):
        return starts, rows
    # Columns that were aligned in a proportional font have no common offsets.
    rows = [_split_by_gaps(line) if "  " in line.lstrip() else line.split() for line in lines]
    is_rectangular = len(set(map(len, rows))) == 1 and len(_split_by_gaps(lines[0])) > 1
    return ((), rows) if is_rectangular and not _has_merged_cells(rows) else None


def _build_alignment(lines: list[str], starts: tuple[int, ...], rows: list[list[str]]) -> Alignment | None:
    is_split_by_word = [row == line.split() for row, line in zip(rows, lines, strict=True)]
    if all(is_split_by_word) and not _is_header(rows[0]):
        return None
    word_count = len(rows[0]) if all(is_split_by_word[1:]) else 0
    return Alignment(starts, word_count, "" if is_split_by_word[0] else lines[0])


def _find_column_starts(lines: list[str]) -> tuple[int, ...]:
    """Columns are separated by offsets that are blank on every line."""
    offsets = range(max(map(len, lines)))
    occupancy = "".join("x" if any(line[offset : offset + 1].strip() for line in lines) else " " for offset in offsets)
    spans = [run.span() for run in re.finditer("x+", occupancy)]
    is_left_aligned = not (lines[0].startswith(" ") or lines[1].startswith(" "))
    index = 0
    while index < len(spans):
        heading, *cells = (line[slice(*spans[index])].strip() for line in lines)
        is_row_names = index == 0 and not heading and len(set(cells)) == len(cells)
        adjoins_previous = index > 0 and spans[index][0] - spans[index - 1][1] == 1
        adjoins_next = index + 1 < len(spans) and spans[index + 1][0] - spans[index][1] == 1
        if (heading and any(cells)) or is_row_names or not (adjoins_previous or adjoins_next):
            index += 1
            continue
        # A heading without cells, or cells without a heading, belong to the column that is one space away.
        if adjoins_previous and (is_left_aligned or not adjoins_next):
            index -= 1
        spans[index : index + 2] = [(spans[index][0], spans[index + 1][1])]
    return (0, *(start for start, _ in spans[1:]))


def _split_by_offsets(line: str, starts: tuple[int, ...]) -> list[str]:
    return [line[start:stop].strip() for start, stop in pairwise((*starts, None))]


def _split_by_gaps(line: str) -> list[str]:
    return re.split("  +", line.lstrip())


def _is_header(row: list[str]) -> bool:
    return not any(map(is_number, row))


def _has_merged_cells(rows: list[list[str]]) -> bool:
    """Return whether any cell has a gap in it, or two consecutive values."""
    for cell in (cell for row in rows for cell in row if not _SPACED_THOUSANDS.fullmatch(cell) and not is_date(cell)):
        is_value = [classify_cell(word) in (CellType.NUMBER, CellType.FLAG) for word in cell.split()]
        if "  " in cell or any(map(all, pairwise(is_value))):
            return True
    return False
