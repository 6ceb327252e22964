"""Reading the columns that identify individuals."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from engine.importing import header_aliases, messages
from engine.importing.cell_parsers import MISSING, has_digit, is_date, is_mostly
from engine.importing.dates import read_dates
from engine.importing.encoding import CodeBook, Codes, EncodedColumn, combine_codes, count_distinct
from engine.importing.reader import TableReader
from engine.numerics.arrays import BoolArray, IndexArray
from engine.table.normalization import CELL_SEPARATOR
from engine.table.roles import INDIVIDUAL, PREVIOUS_TAG
from engine.validation import iter_chunks

# These apply to many IDs joined into one string. A leading separator is far faster to find than a lookbehind.
_LEADING_ZEROS = re.compile(r"\x1f0+(?=\d{1,40}(?:\.0)?\x1f)")
_DECIMAL_ZERO = re.compile(r"(\x1f\d{1,40})\.0(?=\x1f)")
_INNER_ZEROS = re.compile(r"0(?<!\d0)0*(?=\d)")
_BRACKETED_WORDS = re.compile(r"\([^\d()\x1f]{1,20}\)")
_WITHOUT_DIGITS = re.compile(r"\x1f([^\d\x1f]++)(?=\x1f)")
_ROUNDED = re.compile(r"\x1f(\d(?:[.,]\d{1,8})?e\+(?:1[1-9]|[2-9]\d))(?=\x1f)")
_PLACEHOLDER_WORD = re.compile(
    r"un ?(tagged|marked|banded|ringed|known|read\w*)|no[ _-]?(tag|mark|band|ring|id|catch|captures?)|"
    r"not \w+|(lost|escape).*|unk|new|empty|sprung"
)
_PLACEHOLDER_NUMBERS = ("0", "-1", "-9", "-99", "-999", "-9999", "999", "9999", "99999")
_LOOKALIKE_DIGITS = str.maketrans("oil", "011")
_PUNCTUATION = str.maketrans("", "", " -_./*?")
_ID_DELIMITERS = ",;&+|/"
_ID_SEPARATOR = re.compile(rf" ?[{_ID_DELIMITERS}] ?| and ")
_SPACE_AFTER_CODE = re.compile(r" (?:(?<=\d )|(?<=\d\w )|(?<=\d\w\w ))")
_MAX_WORD_SHARE = 0.3


class Individuals(NamedTuple):
    """An entry for each individual that an included row names. A cell may name several."""

    rows: IndexArray
    codes: Codes
    """Equal for entries of the same individual."""


@dataclass(frozen=True)
class _IdIndex:
    """The normal forms of a list of distinct IDs."""

    codes: Codes
    """For each ID, its code in `code_by_form`."""
    code_by_form: dict[str, int]
    """By the form that ignores case, spacing and what a spreadsheet does to a number: 007, 7 and 7.0 are equal."""
    lookalike_codes: Codes
    """For each form, a code that also ignores punctuation, remarks, inner zeros, and O, I or l in place of a digit."""
    words: list[str]
    """The forms that have no digit."""
    rounded: list[str]


def _index_ids(ids: Sequence[str]) -> _IdIndex:
    forms, lookalike_forms = CodeBook({"": 0}), CodeBook()
    codes, lookalike_codes, words, rounded = [], [], [], []
    for chunk in iter_chunks(ids):
        text = re.sub("  +", " ", CELL_SEPARATOR.join(["", *chunk, ""]).casefold())
        text = _DECIMAL_ZERO.sub(r"\1", _LEADING_ZEROS.sub(CELL_SEPARATOR, text))
        codes.append(forms.encode(text[1:-1].split(CELL_SEPARATOR)))
        words += _WITHOUT_DIGITS.findall(text)
        rounded += _ROUNDED.findall(text) if "+" in text else []
    for chunk in iter_chunks(list(forms)):
        text = _BRACKETED_WORDS.sub("", CELL_SEPARATOR.join(chunk))
        text = _INNER_ZEROS.sub("", text.translate(_LOOKALIKE_DIGITS)).translate(_PUNCTUATION)
        lookalike_codes.append(lookalike_forms.encode(text.split(CELL_SEPARATOR)))
    return _IdIndex(
        np.concatenate(codes), dict(forms), np.concatenate(lookalike_codes), list(dict.fromkeys(words)), rounded
    )


def normalize_ids(ids: Sequence[str]) -> set[str]:
    """Return the distinct individuals among `ids`, in a form that can be compared between tables."""
    return _index_ids(["", *ids]).code_by_form.keys() - MISSING


def read_id_columns(reader: TableReader, columns: Sequence[int]) -> list[Codes]:
    """Return a code for each row of each of `columns`, which name the same population. A missing ID has the code 0."""
    encoded = [reader.encode_column(column) for column in columns]
    return _encode_ids(reader, columns, [np.arange(reader.table.row_count)] * len(columns), encoded)


def _encode_ids(
    reader: TableReader, columns: Sequence[int], rows: Sequence[IndexArray], cells: Sequence[EncodedColumn]
) -> list[Codes]:
    """Each of `cells` has an ID for each of the corresponding `rows`."""

    def build_index(_: object) -> Iterator[_IdIndex]:
        yield _index_ids([value for column in cells for value in column.values])

    value_lists = [column.values for column in cells]
    (index,) = reader.cache.get_or_compute(
        f"ids {list(columns)}", None, [value_lists], build_index, key=lambda lists: tuple(map(id, lists))
    )
    canonical_codes = np.arange(len(index.code_by_form))
    canonical_codes[[index.code_by_form[word] for word in index.words if word in MISSING]] = 0
    offsets = np.cumsum([0, *map(len, value_lists)])
    codes = [
        canonical_codes[index.codes[offset + column.codes]] for offset, column in zip(offsets, cells, strict=False)
    ]
    # Names are words. Among codes, a word is probably not an ID.
    are_names = len(index.words) > _MAX_WORD_SHARE * (len(index.code_by_form) - 1)
    for column, own_rows, own_codes in zip(columns, rows, codes, strict=True):
        _check_ids(reader, column, index, Individuals(own_rows, own_codes), are_names)
    if len(columns) == 1 and len(index.code_by_form) < len(value_lists[0]):
        is_included = reader.is_included[rows[0]] & (codes[0] > 0)
        if count_distinct(codes[0][is_included]) < count_distinct(cells[0].codes[is_included]):
            reader.add_note(messages.IDS_NORMALIZED, column=reader.quote_name(columns[0]))
    if not are_names and _are_lookalikes_equal(reader, columns, index, list(map(Individuals, rows, codes))):
        return [np.where(own_codes > 0, index.lookalike_codes[own_codes] + 1, 0) for own_codes in codes]
    return codes


def _check_ids(reader: TableReader, column: int, index: _IdIndex, entries: Individuals, are_names: bool) -> None:
    """Refuse rounded IDs, and ask about those that may stand for an animal without one."""
    counts = np.bincount(entries.codes[reader.is_included[entries.rows]], minlength=len(index.code_by_form))

    def find_rows(form: str) -> BoolArray:
        return reader.build_mask(entries.rows[entries.codes == index.code_by_form[form]]) & reader.is_included

    for form in index.rounded:
        if counts[index.code_by_form[form]]:
            raise messages.ROUNDED_IDS.build(cell=reader.describe_cell(find_rows(form), column))
    suspects = [form for form in _PLACEHOLDER_NUMBERS if form in index.code_by_form]
    # Among consecutive numbers, 0 and 999 are IDs like any other.
    suspects = [form for form in suspects if form[0] == "-" or not _has_neighbors(int(form), index)]
    for word in index.words:
        if _PLACEHOLDER_WORD.fullmatch(word) or (not are_names and counts[index.code_by_form[word]] > 1):
            suspects.append(word)
    for form in suspects:
        if counts[index.code_by_form[form]]:
            reader.ask_about_cells(messages.PLACEHOLDER_ID, find_rows(form), column, subject=form)


def _has_neighbors(number: int, index: _IdIndex) -> bool:
    return any(
        str(neighbor) in index.code_by_form for neighbor in range(max(number - 9, 0), number + 10) if neighbor != number
    )


def _are_lookalikes_equal(
    reader: TableReader, columns: Sequence[int], index: _IdIndex, entries: Sequence[Individuals]
) -> bool:
    """An ID that is mistyped, or padded differently, would be one individual more and one recapture fewer."""
    if index.lookalike_codes.max() + 1 == index.lookalike_codes.size:
        return False
    is_used = np.zeros(index.lookalike_codes.size, dtype=bool)
    for rows, codes in entries:
        is_used[codes[reader.is_included[rows]]] = True
    is_used[0] = False
    used_codes = np.flatnonzero(is_used)
    _, first_indices, inverse = np.unique(index.lookalike_codes[used_codes], return_index=True, return_inverse=True)
    originals = used_codes[first_indices][inverse]
    if not (differing := np.flatnonzero(originals != used_codes)).size:
        return False

    def locate_code(code: int) -> tuple[BoolArray, int]:
        masks = [reader.build_mask(rows[codes == code]) & reader.is_included for rows, codes in entries]
        return next((mask, column) for mask, column in zip(masks, columns, strict=True) if mask.any())

    original_rows, original_column = locate_code(originals[differing[0]])
    match = reader.table.get_cell(int(original_rows.argmax()), original_column)
    return reader.ask_about_cells(messages.LOOKALIKE_IDS, *locate_code(used_codes[differing[0]]), match=match) == "same"


def split_cells(cells: EncodedColumn, parts_by_value: Sequence[Sequence[str]]) -> tuple[IndexArray, EncodedColumn]:
    """Return an entry for each part of each cell, as its row and its value."""
    part_counts = np.array(list(map(len, parts_by_value)))
    rows = np.repeat(np.arange(cells.codes.size), part_counts[cells.codes])
    position_in_cell = np.arange(rows.size) - np.searchsorted(rows, rows)
    part_indices = (np.cumsum(part_counts) - part_counts)[cells.codes[rows]] + position_in_cell
    parts = EncodedColumn(part_indices, [part for parts in parts_by_value for part in parts])
    return rows, parts.replace_values(parts.values)


def _split_ids(cell: str, singles: set[str]) -> list[str]:
    """A space may be part of an ID, so it separates only codes that are all among `singles` or differ in digits."""
    if cell not in singles:
        return _ID_SEPARATOR.split(cell)
    parts = cell.split(" ")
    if len(parts) == 1 or singles.isdisjoint(parts) or not all(map(has_digit, parts)):
        return [cell]
    stems = {re.sub(r"\d+", "", part) for part in parts}
    return parts if singles.issuperset(parts) or (len(stems) == 1 and stems != {""}) else [cell]


def _split_shared_cells(reader: TableReader, column: int) -> tuple[IndexArray, EncodedColumn]:
    """Split cells such as "A10, A12" if some of their parts also occur alone, and the user agrees."""
    cells = reader.encode_column(column)
    text = CELL_SEPARATOR.join(cells.values)
    if any(delimiter in text for delimiter in (*_ID_DELIMITERS, " and ")) or _SPACE_AFTER_CODE.search(text):
        singles = set(filterfalse(_ID_SEPARATOR.search, cells.values)) - MISSING
        parts_by_value = [_split_ids(value, singles) for value in cells.values]
        is_shared = np.array([len(parts) > 1 and not singles.isdisjoint(parts) for parts in parts_by_value])
        if reader.ask_about_cells(messages.SEVERAL_IDS, is_shared[cells.codes], column) == "split":
            return split_cells(cells, [parts if all(parts) else [max(parts, key=len)] for parts in parts_by_value])
    return np.arange(cells.codes.size), cells


def read_individuals(reader: TableReader, *, is_required: bool = True) -> Individuals:
    """Read the columns with the role `individual`. Several, such as first name and surname, identify one together.

    If not `is_required`, rows without an ID have no entry, and are not asked about.
    """
    first_column, *other_columns = reader.find_columns(INDIVIDUAL)
    rows, cells = _split_shared_cells(reader, first_column)
    if (previous_column := reader.find_column(PREVIOUS_TAG)) is None:
        codes = _read_id_part(reader, first_column, rows, cells)
    else:
        all_rows, previous_cells = np.arange(reader.table.row_count), reader.encode_column(previous_column)
        codes, previous_codes = _encode_ids(
            reader, [first_column, previous_column], [rows, all_rows], [cells, previous_cells]
        )
        codes = _join_replaced_tags(reader, codes, np.where(reader.is_included, previous_codes, 0)[rows])
    has_id = codes > 0
    for column in other_columns:
        other_codes = _read_id_part(reader, column, np.arange(reader.table.row_count), reader.encode_column(column))[
            rows
        ]
        has_id |= other_codes > 0
        codes = combine_codes([codes, other_codes], rows.size)
    if is_required:
        reader.reject_cells(reader.build_mask(rows[~has_id]), first_column, *messages.MISSING_ID)
    is_selected = has_id & reader.is_included[rows]
    return Individuals(rows[is_selected], codes[is_selected])


def _read_id_part(reader: TableReader, column: int, rows: IndexArray, cells: EncodedColumn) -> Codes:
    """Return a code for each of `rows`. A date of birth may be spelled in several ways."""
    if not (header_aliases.BIRTH.matches(reader.headings[column]) and is_mostly(map(is_date, cells.values[1:200]))):
        return _encode_ids(reader, [column], [rows], [cells])[0]
    days = read_dates(reader, column).row_days
    reader.reject_cells(np.isnat(days), column, messages.NOT_A_DATE)
    return np.unique(days, return_inverse=True)[1][rows] + 1


def _join_replaced_tags(reader: TableReader, codes: Codes, previous_codes: Codes) -> Codes:
    """Give one code to each chain of tags. An entry without a current tag takes its previous one."""
    codes = np.where(codes > 0, codes, previous_codes)
    is_link = (previous_codes > 0) & (previous_codes != codes)
    links = np.array([codes[is_link], previous_codes[is_link]])
    roots = np.arange(max(codes.max(initial=0), previous_codes.max(initial=0)) + 1)
    while (roots[links[0]] != roots[links[1]]).any():
        np.minimum.at(roots, roots[links].max(axis=0), roots[links].min(axis=0))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    if joined_count := int(np.count_nonzero(roots != np.arange(roots.size))):
        reader.add_note(messages.TAGS_JOINED, count=joined_count)
    return roots[codes]
