"""Reading a column as counts, flags, amounts or labels. Invalid cells are asked about."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from engine.importing import messages
from engine.importing.cell_parsers import NO, YES, is_blank_label, is_missing, parse_amount, parse_integer
from engine.importing.dates import MAX_PLAUSIBLE_YEAR_SPAN, expand_year
from engine.importing.encoding import Codes, EncodedColumn, combine_codes, find_duplicates
from engine.importing.header_aliases import YEAR
from engine.importing.reader import TableReader
from engine.limits import MAX_COUNT
from engine.numerics.arrays import BoolArray, FloatArray
from engine.table.roles import GROUP

Counts = NDArray[np.int64]

POINT_AND_THREE_DIGITS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")
"""Such as 1.204, in which the point may separate thousands or decimals."""
_PADDED_INTEGER = re.compile(r"^0{0,9}(\d+)(?:\.0)?$")
# Larger sums are clipped, so that validation refuses them and they do not overflow.
_MAX_SUM = 2.0**60


def read_counts(
    reader: TableReader, column: int, *, is_signed: bool = False, cells: EncodedColumn | None = None
) -> tuple[Counts, BoolArray]:
    """Return each row's count, and a mask of the rows where it is missing and so 0. `cells` replaces the column's."""
    cells = cells or reader.read_column(column)
    is_ambiguous = cells.map(lambda cell: POINT_AND_THREE_DIGITS.fullmatch(cell) is not None)
    if is_ambiguous.any():
        has_thousands = is_point_thousands_separator(reader, is_ambiguous, column)
        cells = cells.replace_values([_resolve_point(cell, has_thousands) for cell in cells.values])
    numbers = [parse_integer(cell) for cell in cells.values]
    is_valid = np.array([number is not None and (is_signed or number >= 0) for number in numbers])[cells.codes]
    is_absent = cells.map(is_missing)
    reader.reject_cells(~is_valid & ~is_absent, column, *messages.NOT_A_COUNT)
    counts = np.array([min(max(number or 0, -MAX_COUNT - 1), MAX_COUNT + 1) for number in numbers])[cells.codes]
    reader.reject_cells(np.abs(counts) > MAX_COUNT, column, messages.COUNT_TOO_LARGE)
    return counts.astype(np.int64), is_absent


def _resolve_point(cell: str, has_thousands: bool) -> str:
    if not POINT_AND_THREE_DIGITS.fullmatch(cell):
        return cell
    return cell.replace(".", "") if has_thousands else f"{cell}0"


def is_point_thousands_separator(reader: TableReader, rows: BoolArray, column: int) -> bool:
    digits = reader.table.get_cell(int(rows.argmax()), column).replace(".", "")
    return reader.ask_about_cells(messages.DECIMAL_POINT, rows, column, digits=digits) == "thousands"


def read_required_counts(reader: TableReader, column: int) -> Counts:
    counts, is_absent = read_counts(reader, column)
    reader.reject_cells(is_absent, column, *messages.MISSING_COUNT)
    return counts


def to_counts(sums: NDArray[np.number]) -> Counts:
    """Convert sums of counts, which floats hold exactly up to `MAX_COUNT`."""
    return np.asarray(np.minimum(sums, _MAX_SUM), dtype=np.int64)


def parse_flag(cell: str) -> bool | None:
    number = parse_integer(cell)
    if cell.lower() in YES or number == 1:
        return True
    return False if cell.lower() in NO or number == 0 else None


def read_flags(reader: TableReader, column: int, *, blank_is_no: bool = False) -> BoolArray:
    """Return a mask of the rows that say yes."""
    cells = reader.read_column(column)
    # In a column of ticks a blank means no, whereas beside written noes it may mean that nobody checked.
    blank_is_no = blank_is_no or False not in map(parse_flag, cells.values)
    is_valid = cells.map(lambda cell: parse_flag(cell) is not None or (blank_is_no and is_missing(cell)))
    reader.reject_cells(~is_valid, column, *messages.NOT_A_FLAG)
    return cells.map(lambda cell: parse_flag(cell) is True)


def read_amounts(reader: TableReader, column: int, *, is_signed: bool = False) -> FloatArray:
    """Return each row's real number, or NaN where it is missing. The cells may have a unit, but only one."""
    cells = reader.read_column(column)
    parsed = list(map(parse_amount, cells.values))
    amounts = np.array([amount for amount, _ in parsed])
    # Among integers such as 950 and 880, the point in 1.204 may separate thousands.
    is_ambiguous = np.array([POINT_AND_THREE_DIGITS.fullmatch(cell) is not None for cell in cells.values])
    others = amounts[~is_ambiguous & (amounts > 0)]
    are_large_integers = others.size and others.min() >= 100 and (others % 1 == 0).all()
    if (
        are_large_integers
        and is_ambiguous.any()
        and is_point_thousands_separator(reader, is_ambiguous[cells.codes], column)
    ):
        amounts[is_ambiguous] *= 1000
    is_valid = (np.abs(amounts) < MAX_COUNT) & (is_signed | (amounts >= 0))
    units = Counter(unit for (_, unit), is_number in zip(parsed, is_valid, strict=True) if is_number)
    usual_unit = max(units, key=units.__getitem__, default="")
    is_valid &= np.array([unit == usual_unit for _, unit in parsed])
    reader.reject_cells(~is_valid[cells.codes] & ~cells.map(is_missing), column, *messages.NOT_AN_AMOUNT)
    return np.asarray(np.where(is_valid, amounts, np.nan)[cells.codes])


def read_folded(reader: TableReader, column: int) -> EncodedColumn:
    """Return a column of names. Those that differ only in case, spacing or a final mark take their first spelling."""
    spellings = {"": ""}

    def get_first_spelling(cell: str) -> str:
        key = "" if is_blank_label(cell) else " ".join(cell.casefold().strip(".*").split())
        return spellings.setdefault(key, cell)

    return reader.read_column(column, get_first_spelling)


def read_labels(reader: TableReader, column: int) -> EncodedColumn:
    """As `read_folded`, but 7, 07 and 7.0 are one label, and blanks are asked about."""
    cells = read_folded(reader, column)
    spellings: dict[str, str] = {}
    codes, labels = cells.replace_values(
        [spellings.setdefault(_PADDED_INTEGER.sub(r"\1", label), label) for label in cells.values]
    )
    if YEAR.matches(reader.headings[column]) and all(len(label) < 3 and label.isdecimal() for label in labels[1:]):
        years = list(map(int, labels[1:]))
        # The year 01 follows 99.
        if years and max(years) - min(years) > MAX_PLAUSIBLE_YEAR_SPAN:
            codes, labels = EncodedColumn(codes, labels).replace_values(["", *map(str, map(expand_year, years))])
    return EncodedColumn(resolve_blanks(reader, column, codes), labels)


def resolve_blanks(reader: TableReader, column: int, codes: Codes) -> Codes:
    """Return `codes`, in which 0 is a blank, filled from above if the user says so."""
    if not codes.any():
        return codes
    template = messages.BLANK_GROUP if reader.roles[column] == GROUP else messages.BLANK_LABEL
    subject = reader.get_subject(column)
    is_blank = (codes == 0) | reader.encode_column(column).map(is_blank_label)
    if reader.ask_about_cells(template, is_blank, column, subject=subject) == "above":
        codes = codes[np.maximum.accumulate(np.where(codes > 0, np.arange(codes.size), 0))]
        reader.reject_cells(codes == 0, column, messages.NOTHING_ABOVE)
    return codes


def ask_about_duplicate_rows(reader: TableReader, label_column: int, candidates: BoolArray | None = None) -> None:
    """Ask about those of the rows `candidates` that have a label and equal an earlier row in every column."""
    is_candidate = reader.read_column(label_column).codes > 0
    rows = np.flatnonzero(is_candidate if candidates is None else is_candidate & candidates)
    columns = [reader.encode_column(column).codes[rows] for column in range(reader.table.column_count)]
    duplicates = rows[find_duplicates(combine_codes(columns, rows.size))]
    reader.ask_about_cells(messages.DUPLICATE_ROW, reader.build_mask(duplicates), label_column)
