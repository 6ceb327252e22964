"""The inputs of a removal study."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from engine.designs.removal import messages
from engine.errors import StudyError
from engine.limits import MAX_COUNT, MAX_OCCASIONS
from engine.notes import render
from engine.numerics.arrays import FloatArray
from engine.schema import Inputs
from engine.validation import ValueList, parse_flag, parse_real

_MIN_AMOUNT = 1e-15


def _parse_list(values: object, field: str) -> ValueList:
    if isinstance(values, str | bytes) or not isinstance(values, Sequence | np.ndarray):
        raise StudyError(field, messages.NOT_A_LIST)
    return values


def parse_amounts(values: object, field: str) -> FloatArray:
    """Return a non-negative real number for each pass."""
    entries = _parse_list(values, field)
    if len(entries) > MAX_OCCASIONS:
        raise StudyError(field, render(messages.TOO_MANY_PASSES, count=len(entries), limit=MAX_OCCASIONS))
    return np.array([_parse_amount(value, field, index) for index, value in enumerate(entries)])


def _parse_amount(value: object, field: str, index: int) -> float:
    try:
        amount = parse_real(value, field)
    except StudyError as error:
        raise StudyError(field, error.reason, index=index) from None
    if amount and not _MIN_AMOUNT <= amount <= MAX_COUNT:
        raise StudyError(field, render(messages.AMOUNT_OUT_OF_RANGE, value=value), index=index)
    return amount


class RemovalInputs(Inputs, frozen=True):
    caught: Annotated[ValueList, _parse_list]
    """The catch of each pass. `build_sample` parses the entries, since the other fields decide their type."""
    weighed: Annotated[bool | None, parse_flag] = None
    """Whether the catches are weights. By default they are if `effort` is given and one of them is not an integer."""
    effort: Annotated[FloatArray | None, parse_amounts] = None
