"""Parsing a column of printed serials into numbers and prefixes, one shape at a time."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from engine.designs.serials.parsing.shapes import Flag, ShapeRule, ShapeRules, to_shape
from engine.importing import messages
from engine.importing.cell_parsers import is_missing
from engine.importing.encoding import CodeBook, Codes, EncodedColumn, group_indices
from engine.importing.reader import TableReader
from engine.limits import MAX_COUNT, MAX_GROUPS
from engine.notes import ErrorTemplate
from engine.numerics.arrays import BoolArray, IndexArray
from engine.table.normalization import CELL_SEPARATOR

_DIGIT_VALUES = np.zeros(128, dtype=np.int64)
_DIGIT_VALUES[[ord(digit) for digit in "0123456789abcdefABCDEFIl"]] = [*range(16), *range(10, 16), 1, 1]
# The number of digits of `MAX_COUNT`, by base.
_MAX_DIGITS = {10: 16, 16: 13}
_MAX_SHAPES = 10_000
_NUMBER_WORD = re.compile(r"^(NO|NR|N°|S/N|SERIAL( NO| NUMBER)?)(?=[.:# ])")
# Spreadsheets show numbers of twelve or more digits with an exponent.
_MIN_EXPONENT_VALUE = 10**11
_TOO_MANY_SHAPES = ErrorTemplate("file", "The entries under {name} are too unlike one another to be serials.")


@dataclass(frozen=True)
class SerialColumn:
    """Each field has an entry for each row."""

    values: NDArray[np.int64]
    flags: NDArray[np.uint16]
    masked_counts: NDArray[np.uint8]
    """How many last digits are hidden. They count as zeros in `values`."""
    prefixes: EncodedColumn

    def find_rows(self, flags: Flag) -> BoolArray:
        return (self.flags & flags.value).astype(bool)


def parse_serial_column(reader: TableReader, column: int, rules: ShapeRules) -> SerialColumn:
    row_count = reader.table.row_count
    values, flags = np.zeros(row_count, np.int64), np.zeros(row_count, np.uint16)
    masked_counts, prefix_codes = np.zeros(row_count, np.uint8), np.zeros(row_count, np.int32)
    result = SerialColumn(values, flags, masked_counts, EncodedColumn(prefix_codes, []))
    spellings = CodeBook({"": 0})
    for block_rows, text in reader.iter_chunks(column):
        characters = np.frombuffer(f"{CELL_SEPARATOR}{text}".encode("utf-32-le", "replace"), dtype=np.uint32)
        starts = np.flatnonzero(characters == ord(CELL_SEPARATOR)) + 1
        for shape, indices in _group_by_shape(to_shape(text, rules.is_hexadecimal), starts.size):
            rule, rows = rules[shape], indices + block_rows.start
            flags[rows], masked_counts[rows] = rule.flags, rule.masked_count
            if rule.digits:
                matrix = characters[starts[indices, None] + np.arange(len(shape))]
                _parse_numbers(matrix, rule, 16 if rules.is_hexadecimal else 10, result, rows)
                if rule.series:
                    prefix_codes[rows] = _encode_prefixes(matrix[:, rule.series], spellings)
            elif not shape:
                flags[rows] = Flag.MISSING
            elif rule.flags & (Flag.NO_NUMBER | Flag.EXPONENT):
                for row, start in zip(rows.tolist(), (starts[indices] - 1).tolist(), strict=True):
                    values[row], flags[row] = _parse_irregular_cell(text[start : start + len(shape)], rule)
        if len(rules) > _MAX_SHAPES:
            raise _TOO_MANY_SHAPES.build(name=reader.quote_name(column))
        if len(spellings) > 10 * MAX_GROUPS:
            raise messages.TOO_MANY_GROUPS.build(limit=MAX_GROUPS)
    return replace(result, prefixes=result.prefixes.replace_values(list(map(_normalize_prefix, spellings))))


def _group_by_shape(joined_shapes: str, count: int) -> Iterable[tuple[str, IndexArray]]:
    """Return each distinct shape, with the indices of the cells that have it."""
    first = joined_shapes.partition(CELL_SEPARATOR)[0] + CELL_SEPARATOR
    if len(joined_shapes) + 1 == len(first) * count and joined_shapes + CELL_SEPARATOR == first * count:
        return [(first[:-1], np.arange(count))]
    shapes = CodeBook()
    groups = group_indices(shapes.encode(joined_shapes.split(CELL_SEPARATOR)))
    return zip(shapes, groups, strict=True)


def _parse_numbers(
    matrix: NDArray[np.uint32], rule: ShapeRule, base: int, result: SerialColumn, rows: IndexArray
) -> None:
    """`matrix` has the code points of the serials in `rows`, with shape (rows, characters)."""
    digits = _DIGIT_VALUES[matrix[:, rule.digits]]
    excess = max(len(rule.digits) - _MAX_DIGITS[base], 0)
    result.values[rows] = values = (
        digits[:, excess:] @ base ** np.arange(len(rule.digits) - excess, dtype=np.int64)[::-1]
    )
    if len(rule.digits) >= _MAX_DIGITS[base]:
        result.flags[rows[(values > MAX_COUNT) | digits[:, :excess].any(axis=1)]] |= Flag.TOO_LARGE.value
    if rule.decimals:
        result.flags[rows[(matrix[:, rule.decimals] != ord("0")).any(axis=1)]] |= Flag.FRACTION.value


def _encode_prefixes(characters: NDArray[np.uint32], spellings: CodeBook) -> Codes:
    distinct = characters[:1] if (characters == characters[0]).all() else characters
    return spellings.encode(np.ascontiguousarray(distinct).view(f"U{characters.shape[1]}").ravel().tolist())


def _normalize_prefix(spelling: str) -> str:
    """“inv-”, “INV” and “INV ” are one prefix."""
    return "-".join(re.findall(r"[^\W_]+", _NUMBER_WORD.sub("", spelling.upper())))


def _parse_irregular_cell(cell: str, rule: ShapeRule) -> tuple[int, int]:
    """Return the value and the flags of a cell that has no number, or has an exponent."""
    if rule.flags & Flag.NO_NUMBER:
        return 0, Flag.MISSING if is_missing(cell) else Flag.NO_NUMBER
    if re.search(r"\d{3}$", cell):
        return 0, Flag.MALFORMED
    value = Decimal(cell.replace(",", "."))
    if value != value.to_integral_value():
        return 0, Flag.FRACTION
    shown_digits = len(value.as_tuple().digits)
    lost_digits = value.adjusted() + 1 - shown_digits
    # R writes 100000 as 1e+05, but 1.23E+07 has lost digits.
    if lost_digits > 0 and (value >= _MIN_EXPONENT_VALUE or (shown_digits > 2 and lost_digits > 2)):
        return 0, Flag.ROUNDED
    return (0, Flag.TOO_LARGE) if value > MAX_COUNT else (int(value), 0)
