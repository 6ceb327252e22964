"""Detecting what separates the values of a text file, from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum
from itertools import compress

from engine.importing import header_aliases
from engine.importing.cell_parsers import CellType, classify_cell, has_digit, is_mostly, is_prose
from engine.importing.formats.aligned import detect_alignment
from engine.importing.formats.value_list import LABEL, compile_value_pattern, strip_decoration

_DELIMITERS = ",;\t|"


class Separator(Enum):
    """The lower-case names are the values of the file option "separator"."""

    COMMA = ","
    SEMICOLON = ";"
    TAB = "\t"
    SPACE = " "
    ALIGNED = "aligned"
    BAR = "|"
    COLON = ":"
    EQUALS = "="
    NONE = ""
    LOOSE = "loose"


def detect_separator(lines: Sequence[str], accepts_value_list: bool) -> Separator:
    if not lines:
        return Separator.NONE
    if declaration := re.fullmatch(r'"?sep=([,;\t|])"?\s*', lines[0]):
        return Separator(declaration[1])
    is_vector = len(lines) == 1 and (re.search(r"\d[)\]]+\s*$", lines[0]) or LABEL.match(lines[0]))
    if is_vector or re.match(r" *\[1\] ", lines[0]):
        return Separator.LOOSE
    is_aligned = detect_alignment(lines) is not None
    # Aligned values without headings may be a list that fills the page.
    has_headings = any(re.fullmatch(r"\D*  \D*|( +\[,\d+\])+", line.rstrip()) for line in lines[:-1])
    if accepts_value_list and not (is_aligned and has_headings) and (separator := _detect_list_separator(lines)):
        return separator
    if is_aligned:
        return Separator.ALIGNED
    if any(map(str.isdigit, lines)) and _detect_list_separator(lines) is Separator.NONE:
        return Separator.NONE
    assignments = [re.fullmatch(r"[^\W\d][\w ,()]*([:=]) *[\d, ]+", line) for line in lines[-3:]]
    if len(lines) > 1 and assignments[0] and all(assignments):
        return Separator(assignments[0][1])
    return _detect_delimiter(lines)


def _detect_delimiter(lines: Sequence[str]) -> Separator:
    from clevercsv import Detector  # noqa: PLC0415 - slow to load, and not needed for plain lists

    # The last lines, because titles come first and follow no dialect.
    last_lines = lines[-25:]
    dialect = Detector().detect("\n".join(line[:400] for line in last_lines), delimiters=list(_DELIMITERS))
    if dialect and dialect.delimiter:
        return Separator(dialect.delimiter)
    # Lines of words are names, as of people or species, unless each word of the first line is a known heading.
    is_headed = all(map(header_aliases.is_recognized, lines[0].split())) and not header_aliases.is_recognized(lines[0])
    is_names = is_mostly(all(classify_cell(word) is CellType.TEXT for word in line.split()) for line in last_lines)
    has_spaces = is_mostly((" " in line.strip() for line in lines), 0.6)
    return Separator.SPACE if has_spaces and (is_headed or not is_names) else Separator.NONE


def _detect_list_separator(raw_lines: Sequence[str]) -> Separator | None:
    """Return how to split `raw_lines` if they are a list of values, or None if they are a table."""
    text = "\n".join(raw_lines)
    stripped = strip_decoration(text)
    lines = [line.strip(" ") for line in stripped.split("\n") if line.strip()]
    if 2 * len(LABEL.findall(text)) > max(len(lines), 2):
        return Separator.LOOSE
    if not re.search(f"[{_DELIMITERS}]", text):
        if stripped != text:
            return Separator.LOOSE
        # Words around a single number are its prefix and suffix.
        if is_mostly(sum(map(has_digit, line.split())) == 1 for line in lines[1:]):
            return Separator.NONE
    is_data = [has_digit(line) and not is_prose(line) for line in lines]
    data_lines = list(compress(lines, is_data))
    start = is_data.index(True) if data_lines else len(lines)
    header = lines[start - 1] if start else ""
    if any(_is_delimited(header, delimiter, data_lines or lines) for delimiter in _DELIMITERS):
        return None
    if not is_mostly(is_data[start:], 0.5) and re.search(f"[{_DELIMITERS}]", "".join(lines[start:])):
        return None
    if len(data_lines) > 3 and all(re.fullmatch(rf"{row},[1-9]\d\d", line) for row, line in enumerate(data_lines, 1)):
        # A row number and a value, not a number with a thousands separator.
        return None
    rows = list(map(compile_value_pattern("\n".join(data_lines)).findall, data_lines))
    is_single = [row == [line.strip('"')] for row, line in zip(rows, data_lines, strict=True)]
    if is_mostly(is_single, 0.7) and (all(is_single) or header or len(rows) > 20):
        return Separator.NONE
    return None if rows and _is_table(rows, len(header.split())) else Separator.LOOSE


def _is_delimited(header: str, delimiter: str, lines: Sequence[str]) -> bool:
    has_remark = any(re.search(rf"\d ?{re.escape(delimiter)} ?[^\W\d]+( |$)", line) for line in lines)
    return delimiter in header and (has_remark or is_mostly((delimiter in line for line in lines), 0.5))


def _is_table(rows: Sequence[list[str]], header_word_count: int) -> bool:
    """Return whether lines of several values are rows, whose columns have different meanings."""
    width, regular_count = Counter(map(len, rows)).most_common(1)[0]
    if len(rows) == 1:
        return width == header_word_count > 1
    has_other_types = any(
        classify_cell(value) in (CellType.TEXT, CellType.DATE) or re.search(r"\.\d*[1-9]", value)
        for row in rows
        for value in row
    )
    # Two rows that start with 1 and 2 are not enough evidence of row numbers.
    starts = (0, 1) if len(rows) > 2 else (0,)
    is_numbered = any(all(row[:1] == [str(number)] for number, row in enumerate(rows, start)) for start in starts)
    is_narrow = (len(rows) > 3 or is_numbered) and width < 4
    is_regular = width > 1 and regular_count >= 0.8 * len(rows)
    return is_regular and (has_other_types or is_narrow or header_word_count == width > 2)
