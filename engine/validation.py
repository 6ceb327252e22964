"""Parse and validate the values in a study. Each parser raises a `StudyError` that names its `field`."""

import difflib
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from engine.errors import InsufficientDataError, StudyError, quote_value
from engine.limits import MAX_COUNT, MAX_OCCASIONS, MAX_ROWS

RawFields = Mapping[str, object]
ValueList = Sequence[Any] | NDArray[Any]
CHUNK_SIZE = 10_000


def reject_unknown_keys(fields: RawFields, known_keys: Collection[str], prefix: str = "") -> None:
    """Raise for a key outside `known_keys`, since a misspelt option would otherwise silently take its default.

    `prefix` is the path to `fields` within the study, such as "prior.".
    """
    for key in fields:
        if key not in known_keys:
            short_key = str(key)[:40]
            matches = difflib.get_close_matches(short_key.lower(), known_keys, n=1)
            hint = f" Did you mean “{matches[0]}”?" if matches else ""
            raise StudyError(f"{prefix}{short_key}", f"{quote_value(key)} is not an input of this study.{hint}")


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value)


def _is_integer(value: object) -> TypeGuard[Integral | float]:
    if isinstance(value, float):
        return value.is_integer()
    return isinstance(value, Integral) and not isinstance(value, bool)


def parse_count(value: object, field: str, *, minimum: int = 0, index: int | None = None) -> int:
    """Return an integer from `minimum` to `MAX_COUNT`. `index` is the position of `value` if it is in a list."""
    if _is_blank(value):
        raise StudyError(field, "Enter a whole number.", index=index)
    if not _is_integer(value):
        raise StudyError(field, f"{quote_value(value)} is not a whole number.", index=index)
    count = int(value)
    if count < minimum:
        raise StudyError(field, f"It must be {minimum:,} or more, not {quote_value(count)}.", index=index)
    if count > MAX_COUNT:
        raise StudyError(field, f"{quote_value(value)} is past the limit of 10¹⁵.", index=index)
    return count


def parse_optional_count(value: object, field: str, *, minimum: int = 0) -> int | None:
    return None if value is None else parse_count(value, field, minimum=minimum)


def parse_counts(values: object, field: str) -> NDArray[np.int64]:
    """Return a list of counts as a 1-D array. If the bulk check fails, entries are parsed singly to name the index."""
    if isinstance(values, str | bytes) or not isinstance(values, Sequence | np.ndarray):
        raise StudyError(field, "Give a list of whole numbers.")
    if len(values) > MAX_ROWS:
        raise StudyError(field, f"{len(values):,} entries are past the limit of {MAX_ROWS:,}.")
    if (array := try_convert_counts(values)) is not None:
        return array
    counts = (parse_count(value, field, index=index) for index, value in enumerate(values))
    return np.fromiter(counts, np.int64, len(values))


def try_convert_counts(values: ValueList) -> NDArray[np.int64] | None:
    """Return `values` as a 1-D array, or None unless there are some and all are integers from 0 to `MAX_COUNT`."""
    if not len(values):
        return None
    if isinstance(values, np.ndarray):
        array = values
    elif isinstance(values, list) and all(set(map(type, chunk)) == {int} for chunk in iter_chunks(values)):
        array = np.concatenate([np.asarray(chunk) for chunk in iter_chunks(values)])
    else:
        return None
    if array.ndim == 1 and array.dtype.kind in "iu" and array.min() >= 0 and array.max() <= MAX_COUNT:
        return array.astype(np.int64, copy=False)
    return None


def iter_chunks(values: ValueList) -> Iterator[ValueList]:
    """Yield slices of `values`. One call over millions of entries would hold the GIL, and block the window."""
    return (values[start : start + CHUNK_SIZE] for start in range(0, len(values), CHUNK_SIZE))


def parse_occasion_counts(values: object, field: str, plural_noun: str) -> NDArray[np.int64]:
    """Return one count for each of 2 to `MAX_OCCASIONS` occasions, which error messages call `plural_noun`."""
    counts = parse_counts(values, field)
    if counts.size < 2:
        raise InsufficientDataError(field, f"Enter at least two {plural_noun}.", int(counts.sum()))
    if counts.size > MAX_OCCASIONS:
        raise StudyError(field, f"{counts.size:,} {plural_noun} are past the limit of {MAX_OCCASIONS}.")
    return counts


def parse_flag(value: object, field: str) -> bool:
    if value is not None and not isinstance(value, bool):
        raise StudyError(field, f"It must be true or false, not {quote_value(value)}.")
    return bool(value)


def parse_real(value: object, field: str) -> float:
    if _is_blank(value):
        raise StudyError(field, "Enter a number.")
    if isinstance(value, bool) or not isinstance(value, Real) or not -math.inf < value < math.inf:  # type: ignore[operator]
        raise StudyError(field, f"{quote_value(value)} is not a number.")
    if not -1e300 < value < 1e300:  # type: ignore[operator]
        raise StudyError(field, f"{quote_value(value)} is too large.")
    return float(value)


def parse_proportion(value: object, field: str, example: str) -> float:
    proportion = parse_real(value, field)
    if not 0 < proportion < 1:
        raise StudyError(field, f"It must lie between 0 and 1, such as {example}; {quote_value(value)} does not.")
    return proportion


def parse_text(value: object, field: str) -> str:
    if not isinstance(value, str):
        raise StudyError(field, f"It must be text, not {quote_value(value)}.")
    return value
