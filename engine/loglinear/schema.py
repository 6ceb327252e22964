"""Field types for the inputs `histories` and `names`, which several designs share. Importing them loads no SciPy.

    class ListsInputs(Inputs, frozen=True):
        histories: ListHistories
        names: ListNames = None

`engine.loglinear.records.build_records` combines the two fields.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from engine.errors import InsufficientDataError, StudyError
from engine.limits import MAX_LISTS, MAX_OCCASIONS, MAX_ROWS
from engine.loglinear import messages
from engine.numerics.arrays import BoolArray
from engine.validation import parse_counts


@dataclass(frozen=True)
class DigitKind:
    """What one digit of a history stands for."""

    noun: str
    max_count: int


OCCASION_DIGITS = DigitKind("occasion", MAX_OCCASIONS)
LIST_DIGITS = DigitKind("list", MAX_LISTS)


@dataclass(frozen=True, eq=False)
class HistoryCounts:
    """The histories with a positive count, in input order."""

    present: BoolArray
    """Shape (histories, occasions or lists)."""
    counts: NDArray[np.int64]
    """Shape (histories,)."""


def parse_history_counts(value: object, field: str, *, kind: DigitKind) -> HistoryCounts:
    """Parse an object that maps each history to its count. Raises `StudyError`."""
    if not isinstance(value, Mapping):
        raise StudyError(field, messages.HISTORIES_NOT_AN_OBJECT)
    if not value:
        raise InsufficientDataError(field, messages.NO_HISTORIES)
    if len(value) > MAX_ROWS:
        raise messages.TOO_MANY_HISTORIES.build(count=len(value), limit=MAX_ROWS)
    present = parse_history_strings(list(value), field, kind=kind)
    counts = parse_counts(list(value.values()), field)
    is_observed = counts > 0
    all_zero_indices = np.flatnonzero(~present.any(axis=1) & is_observed)
    if all_zero_indices.size:
        raise StudyError(field, messages.ALL_ZERO_HISTORY, index=int(all_zero_indices[0]))
    if not is_observed.any():
        raise InsufficientDataError(field, messages.ALL_COUNTS_ZERO, index=0)
    if is_observed.all():
        return HistoryCounts(present, counts)
    return HistoryCounts(present[is_observed], counts[is_observed])


def parse_history_strings(histories: list[str], field: str, *, kind: DigitKind) -> BoolArray:
    """Return a non-empty list of strings such as "101" as an array of shape (histories, digits).

    The list is checked in bulk, and entry by entry only to name a fault. Raises `StudyError`.
    """
    width = len(histories[0]) if isinstance(histories[0], str) else 0
    if 2 <= width <= kind.max_count and set(map(type, histories)) == {str} and set(map(len, histories)) == {width}:
        digits = np.frombuffer("".join(histories).encode("ascii", "replace"), np.uint8) - np.uint8(ord("0"))
        if digits.max() <= 1:
            return digits.view(np.bool_).reshape(-1, width)
    for index, history in enumerate(histories):
        if reason := messages.describe_history_fault(history, width, kind.noun, kind.max_count):
            raise StudyError(field, reason, index=index)
    # Only subclasses of `str`, such as NumPy's, fail the bulk check and pass the other.
    return parse_history_strings(list(map(str, histories)), field, kind=kind)


def parse_name_list(value: object, field: str, *, kind: DigitKind) -> tuple[str, ...]:
    """Parse a list of strings or integers, such as years, and normalize whitespace. Raises `StudyError`."""
    if isinstance(value, str) or not isinstance(value, Sequence):
        raise messages.NAMES_NOT_A_LIST.build(noun=kind.noun)
    for index, name in enumerate(value):
        if isinstance(name, bool) or not isinstance(name, str | int | np.integer):
            raise messages.NAME_NOT_TEXT.build(index=index, name=name)
    return tuple(" ".join(str(name).split()) for name in value)


def complete_names(names: Sequence[str] | None, digit_count: int, kind: DigitKind) -> tuple[str, ...]:
    """Return a name for each digit, with a default such as "List 2" for a blank. Raises `StudyError`."""
    if names is None:
        names = [""] * digit_count
    if len(names) != digit_count:
        raise messages.WRONG_NAME_COUNT.build(noun=kind.noun, expected=digit_count, actual=len(names))
    return tuple(name or f"{kind.noun.capitalize()} {number}" for number, name in enumerate(names, 1))


OptionalOccasionHistories = Annotated[HistoryCounts | None, partial(parse_history_counts, kind=OCCASION_DIGITS)]
OccasionNames = Annotated[tuple[str, ...] | None, partial(parse_name_list, kind=OCCASION_DIGITS)]
ListHistories = Annotated[HistoryCounts, partial(parse_history_counts, kind=LIST_DIGITS)]
ListNames = Annotated[tuple[str, ...] | None, partial(parse_name_list, kind=LIST_DIGITS)]
