"""The inputs of a serial-number study."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date
from functools import partial
from operator import length_hint
from typing import Annotated, Literal, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.designs.serials import messages
from engine.errors import StudyError
from engine.groups.messages import GROUPS_NOT_AN_OBJECT
from engine.limits import MAX_GROUPS, MAX_RESAMPLES, MAX_ROWS
from engine.schema import Flag, Inputs, OptionalCount, decode_inputs
from engine.validation import (
    RawFields,
    parse_count,
    parse_counts,
    parse_flag,
    parse_optional_count,
    parse_text,
    reject_unknown_keys,
)

IntArray = NDArray[np.int64]
DateArray = NDArray[np.datetime64]
SerialLists = Mapping[str | None, IntArray]
"""Serials by the name of their series. A study with a single list has it under the key None."""
FirstSerial = int | Literal["auto"] | None
"""The first serial issued: stated, to be inferred ("auto"), or unknown (None)."""

_Values = TypeVar("_Values")

# Each maps a value of the input to its label in the form.
CHECK_CHOICES = {
    "auto": "From the data", "none": "None", "luhn": "Luhn", "3-1": "Weights 3, 1", "1-3": "Weights 1, 3",
    "mod-11": "Mod 11", "mod-11-cyclic": "Mod 11, 2 to 7", "mod-11-2": "Mod 11-2", "mod-11-10": "Mod 11,10",
    "mod-97": "Mod 97", "mod-10": "Weights by place", "mod-7": "Mod 7", "mod-9": "Mod 9", "sum": "Sum of digits",
    "verhoeff": "Verhoeff", "damm": "Damm", "other": "Another kind",
}  # fmt: skip
BLOCK_CHOICES = {"auto": "From the data", "none": "One run"}
SEQUENCE_CHOICES = {"auto": "From the data", "shared": "One sequence", "separate": "Each its own"}

_MAX_MASKED_DIGITS = 15
_UNKNOWN_FIRST = object()
_EPOCH = date(1970, 1, 1)
_NAT_DAY = np.iinfo(np.int64).min


def check_series_count(count: int) -> None:
    if count > MAX_GROUPS:
        raise messages.TOO_MANY_SERIES.build(count=count, limit=MAX_GROUPS)


def _parse_by_series(
    parse_list: Callable[[object, str], _Values], value: object, field: str
) -> dict[str | None, _Values]:
    """Parse one list, or an object of lists by series."""
    if not isinstance(value, Mapping):
        return {None: parse_list(value, field)}
    lists: dict[str | None, _Values] = {}
    for name, values in value.items():
        series = parse_text(name, field)
        try:
            lists[series] = parse_list(values, field)
        except StudyError as error:
            raise messages.locate_error(error, series) from None
    return lists


def _parse_serials(value: object, field: str) -> SerialLists:
    if isinstance(value, Mapping):
        check_series_count(len(value))
        if sum(map(length_hint, value.values())) > MAX_ROWS:
            raise messages.TOO_MANY_SERIALS.build(limit=MAX_ROWS)
    return _parse_by_series(parse_counts, value, field)


def _parse_dates(values: object, _field: str) -> DateArray:
    """Parse ISO dates, with null as NaT. Anything but a list gives no dates, which then mismatch the serials' count."""
    if isinstance(values, str) or not isinstance(values, Sequence | np.ndarray):
        return np.empty(0, "datetime64[D]")
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        return values.astype("datetime64[D]")
    day_by_text = {None: _NAT_DAY, "NaT": _NAT_DAY}
    for index, value in enumerate(values):
        try:
            if value not in day_by_text:
                day_by_text[value] = (date.fromisoformat(value) - _EPOCH).days
        except (TypeError, ValueError):
            raise messages.INVALID_DATE.build(index=index, value=value) from None
    return np.fromiter((day_by_text[value] for value in values), np.int64, len(values)).view("datetime64[D]")


def _parse_first(value: object, field: str) -> FirstSerial | Mapping[str | None, FirstSerial]:
    def parse_one(first: object) -> FirstSerial:
        return "auto" if isinstance(first, str) and first == "auto" else parse_optional_count(first, field)

    if isinstance(value, Mapping):
        return {name: parse_one(first) for name, first in value.items()}
    return None if value is _UNKNOWN_FIRST else parse_one(value)


def _parse_choice(choices: Collection[str], value: object, field: str) -> str:
    choice = value or "auto"
    if not isinstance(choice, str) or choice not in choices:
        raise StudyError(field, messages.describe_invalid_choice(choice, choices))
    return choice


def _parse_resamples(value: object, field: str) -> int:
    count = parse_count(value, field, minimum=1)
    if count > MAX_RESAMPLES:
        raise messages.TOO_MANY_RESAMPLES.build(count=count, limit=MAX_RESAMPLES)
    return count


_PositiveCount = Annotated[int | None, partial(parse_count, minimum=1)]
_Decision = Annotated[SerialLists, partial(_parse_by_series, parse_counts)]


class SerialInputs(Inputs, frozen=True):
    serials: Annotated[SerialLists | None, _parse_serials] = None
    dates: Annotated[Mapping[str | None, DateArray] | None, partial(_parse_by_series, _parse_dates)] = None
    first: Annotated[FirstSerial | Mapping[str | None, FirstSerial], _parse_first] = "auto"
    periods: Annotated[Mapping[str, object], lambda value, _: value] = msgspec.field(default_factory=dict)
    """The unvalidated `period` of each series that has one. `normalize_fields` collects them from `groups`."""
    by_year: Flag = False
    replicates: Annotated[bool | None, parse_flag] = None
    """Whether the series are independent samples of one population. If None, the data may suggest that they are."""
    total: Flag = False
    """Whether the user asked for the total of the series."""

    step: _PositiveCount = None
    """None is inferred."""
    check: Annotated[str, partial(_parse_choice, CHECK_CHOICES)] = "auto"
    blocks: Annotated[str, partial(_parse_choice, BLOCK_CHOICES)] = "auto"
    sequence: Annotated[str, partial(_parse_choice, SEQUENCE_CHOICES)] = "auto"

    excluded: _Decision = msgspec.field(default_factory=dict)
    kept: _Decision = msgspec.field(default_factory=dict)
    """Serials that are used even if they look like recording errors."""
    breaks: _Decision = msgspec.field(default_factory=dict)
    """Serials at which a block starts."""

    resamples: Annotated[int | None, _parse_resamples] = None
    """Of the bootstrap. None is the limit of infinitely many."""
    seed: Annotated[int, parse_count] = 0
    truth: _PositiveCount = None
    """The N from which the serials were drawn, if they are simulated."""
    masked: OptionalCount = None
    """How many trailing digits were hidden."""
    by_prefix: Flag = False
    """Whether only the serials' prefixes name the series."""

    @property
    def masked_digit_count(self) -> int:
        return min(self.masked or 0, _MAX_MASKED_DIGITS)

    def with_changes(self, changes: RawFields) -> "SerialInputs":
        """Return these inputs with the `changes` of a `SuggestedFix`."""
        changed = decode_inputs(SerialInputs, normalize_fields(changes))
        return msgspec.structs.replace(self, **{key: getattr(changed, key) for key in changes})


def normalize_fields(fields: RawFields) -> RawFields:
    """Prepare a study's `fields` for `decode_inputs`.

    `groups` is another way to write series. A null `first` means unknown, and must not take the default as other nulls
    do.
    """
    normalized = dict(fields)
    if fields.get("first", "auto") is None:
        normalized["first"] = _UNKNOWN_FIRST
    groups = fields.get("groups")
    if groups is None:
        return normalized
    if not isinstance(groups, Mapping) or not all(isinstance(group, Mapping) for group in groups.values()):
        raise GROUPS_NOT_AN_OBJECT.build()
    for group in groups.values():
        reject_unknown_keys(group, ("serials", "dates", "period"), "groups.")
    dates = {name: group["dates"] for name, group in groups.items() if group.get("dates") is not None}
    normalized["serials"] = {name: group.get("serials") for name, group in groups.items()}
    normalized["dates"] = dates or None
    normalized["periods"] = {name: group["period"] for name, group in groups.items() if group.get("period") is not None}
    return normalized
