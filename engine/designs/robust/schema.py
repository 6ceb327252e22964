"""The inputs of a robust design."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from engine.designs.robust import messages
from engine.limits import MAX_OCCASIONS
from engine.loglinear.schema import DigitKind, parse_name_list
from engine.number_parsing import parse_typed_count
from engine.numerics.arrays import FloatArray
from engine.survival.schema import SurvivalInputs, parse_intervals
from engine.validation import parse_counts

SESSION_DIGITS = DigitKind("session", MAX_OCCASIONS)


def _parse_session_lengths(value: object, field: str) -> NDArray[np.int64]:
    """An entry may be a number or, as the form supplies it, text."""
    if isinstance(value, Sequence) and not isinstance(value, str) and len(value) <= MAX_OCCASIONS:
        value = [parse_typed_count(entry) if isinstance(entry, str) else entry for entry in value]
    lengths = parse_counts(value, field)
    if not lengths.all():
        raise messages.EMPTY_SESSION.build(index=int(lengths.argmin()))
    return lengths


class RobustInputs(SurvivalInputs, frozen=True):
    names: Annotated[tuple[str, ...] | None, partial(parse_name_list, kind=SESSION_DIGITS)] = None
    """One for each session, or one for each occasion, of which each session takes its first."""
    intervals: Annotated[FloatArray | None, partial(parse_intervals, allows_zero=True)] = None
    """The time from each session to the next or, as in MARK, from each occasion, with 0 within a session."""
    session_lengths: Annotated[NDArray[np.int64] | None, _parse_session_lengths] = None
    """The number of occasions in each session. Intervals with zeros imply them."""
