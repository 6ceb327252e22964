"""The inputs of a stratified study."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from engine.designs.stratified import messages
from engine.errors import StudyError
from engine.notes import render
from engine.numerics.arrays import FloatArray
from engine.schema import Inputs
from engine.validation import ValueList, parse_count, try_convert_counts

MAX_STRATA = 366


def is_list(value: object) -> bool:
    return isinstance(value, Sequence | np.ndarray) and not isinstance(value, str | bytes)


def _parse_list(values: object, field: str) -> ValueList:
    if not isinstance(values, Sequence | np.ndarray) or not is_list(values):
        raise StudyError(field, messages.NOT_A_LIST)
    if len(values) > MAX_STRATA:
        raise StudyError(field, render(messages.TOO_MANY_STRATA, count=len(values), limit=MAX_STRATA))
    return values


def _parse_optional_counts(values: object, field: str) -> FloatArray:
    """Return a 1-D array, with NaN for null."""
    entries = _parse_list(values, field)
    if (counts := try_convert_counts(entries)) is not None:
        return counts.astype(float)
    return np.array(
        [np.nan if entry is None else parse_count(entry, field, index=index) for index, entry in enumerate(entries)],
        dtype=float,
    )


def _parse_recaptured(values: object, field: str) -> FloatArray:
    """Return a 1-D or 2-D array, with NaN for null."""
    entries = _parse_list(values, field)
    if not any(map(is_list, entries)):
        return _parse_optional_counts(entries, field)
    rows = []
    for index, entry in enumerate(entries):
        try:
            rows.append(_parse_optional_counts(entry, field))
        except StudyError as error:
            raise StudyError(field, error.reason, index=index) from None
        if rows[-1].size != rows[0].size:
            raise messages.RAGGED_MATRIX.build(index=index, row=index + 1, count=rows[-1].size, expected=rows[0].size)
    return np.array(rows)


def _parse_names(values: object, field: str) -> tuple[str, ...]:
    """A name may be written as a whole number."""
    entries = _parse_list(values, field)
    for index, entry in enumerate(entries):
        if isinstance(entry, bool) or not isinstance(entry, str | int):
            raise StudyError(field, render(messages.INVALID_NAME, name=entry), index=index)
    return tuple(map(str, entries))


def _parse_merges(values: object, field: str) -> tuple[tuple[str, ...], ...]:
    entries = _parse_list(values, field)
    if not all(map(is_list, entries)):
        raise StudyError(field, messages.INVALID_MERGES)
    return tuple(_parse_names(entry, field) for entry in entries)


class StratifiedInputs(Inputs, frozen=True):
    marked: Annotated[FloatArray, _parse_optional_counts]
    """By release stratum. Null is 0."""
    unmarked: Annotated[FloatArray, _parse_optional_counts]
    """By recovery stratum. Null means that the stratum was not sampled."""
    recaptured: Annotated[FloatArray, _parse_recaptured]
    """By release and recovery stratum, or by stratum if every recapture was in the stratum of its release."""
    strata: Annotated[tuple[str, ...] | None, _parse_names] = None
    """The names of the release strata, and by default of the recovery strata too."""
    recovery_strata: Annotated[tuple[str, ...] | None, _parse_names] = None
    merged_strata: Annotated[tuple[tuple[str, ...], ...], _parse_merges] = ()
    """Sets of release strata that are one stratum for Darroch's estimate and the tests of pooling."""
    trusted_strata: Annotated[tuple[str, ...], _parse_names] = ()
    """Strata that are never treated as outliers."""
