"""Dictionary encoding: a column as its distinct values and an integer code for each row, and operations on codes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from engine.numerics.arrays import BoolArray, IndexArray

Codes = NDArray[np.integer]
Sliceable = TypeVar("Sliceable", list[Any], IndexArray)

_MAX_COMBINED_CODE = 2**62


class CodeBook(defaultdict[str, int]):
    """Assigns consecutive codes to strings in order of first appearance."""

    def __init__(self, codes: Mapping[str, int] | None = None) -> None:
        # A factory that is implemented in C is faster than a `__missing__` method.
        super().__init__(count(len(codes or {})).__next__, codes or {})

    def encode(self, values: Sequence[str]) -> Codes:
        return np.fromiter(map(self.__getitem__, values), np.int32, len(values))


class EncodedColumn(NamedTuple):
    codes: Codes
    """For each row, an index into `values`."""
    values: list[str]
    """In a column of a table, the first value is always the blank."""

    def map(self, function: Callable[[str], Any]) -> NDArray[Any]:
        """Return the result of `function` for each row, calling it once for each distinct value."""
        return np.array([function(value) for value in self.values])[self.codes]

    def replace_values(self, values: Sequence[str]) -> "EncodedColumn":
        """Return the column with new `values`, one for each old one. Those that are equal share a code."""
        code_book = CodeBook({"": 0})
        return EncodedColumn(code_book.encode(values)[self.codes], list(code_book))


def rank_codes(codes: Codes) -> IndexArray:
    """Return `codes` renumbered from 0 in increasing order, without gaps."""
    if codes.size and codes.min() >= 0 and codes.max() <= codes.size:
        # Small codes need no sorting.
        return (np.cumsum(np.bincount(codes) > 0) - 1).take(codes)
    return np.unique(codes, return_inverse=True)[1]


def _find_first_occurrences(codes: Codes) -> IndexArray:
    ranks = rank_codes(codes)
    first_indices = np.full(codes.size, codes.size)
    np.minimum.at(first_indices, ranks, np.arange(codes.size))
    return first_indices[ranks]


def find_duplicates(codes: Codes) -> BoolArray:
    """Return a mask of the entries whose code has occurred before."""
    return _find_first_occurrences(codes) < np.arange(codes.size)


def rank_by_appearance(codes: Codes) -> tuple[IndexArray, IndexArray]:
    """Return `codes` renumbered from 0 in order of first appearance, and the index of each first appearance."""
    first_indices = _find_first_occurrences(codes)
    is_first = first_indices == np.arange(codes.size)
    return (np.cumsum(is_first) - 1)[first_indices], np.flatnonzero(is_first)


def combine_codes(columns: Iterable[Codes], size: int) -> IndexArray:
    """Return the rank of each entry's combination of codes, in lexicographic order. Each column has `size` entries."""
    combined = np.zeros(size, dtype=np.intp)
    code_limit = 1
    for codes in columns:
        radix = int(codes.max(initial=0)) + 1
        if code_limit * radix > _MAX_COMBINED_CODE:
            combined, code_limit = rank_codes(combined), size
        combined *= radix
        combined += codes
        code_limit *= radix
    return rank_codes(combined) if code_limit > 1 else combined


def count_distinct(codes: Codes) -> int:
    return int(rank_codes(codes).max(initial=-1)) + 1


def argsort_codes(codes: Codes) -> IndexArray:
    """Return a stable order. NumPy sorts integers of up to 16 bits in linear time."""
    return np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")


def split_by_lengths(values: Sliceable, lengths: Codes) -> list[Sliceable]:
    """Equivalent to `np.split`, which is several times slower for many pieces."""
    return [values[start:stop] for start, stop in pairwise([0, *np.cumsum(lengths).tolist()])]


def group_indices(codes: Codes) -> list[IndexArray]:
    """Return the indices of the entries with code 0, those with code 1, and so on."""
    return split_by_lengths(argsort_codes(codes), np.bincount(codes))
