"""The inputs of a study in which animals die and arrive."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, TypeGuard

import numpy as np

from engine.limits import MAX_OCCASIONS
from engine.loglinear.schema import OCCASION_DIGITS, HistoryCounts, OccasionNames, parse_history_counts
from engine.number_parsing import parse_typed_real
from engine.numerics.arrays import FloatArray
from engine.schema import Inputs
from engine.survival import messages
from engine.survival.formulas import PARAMETERS, ComparedTerms, is_valid_covariate_name
from engine.validation import ValueList, parse_count, parse_flag, parse_real, parse_text, reject_unknown_keys

_MIN_INTERVAL = 1e-12
_MAX_INTERVAL = 1e12
_MAX_INTERVAL_RATIO = 1e6
_MAX_COVARIATES = 8


@dataclass(frozen=True, eq=False)
class SignedHistories:
    """As in the program MARK, a negative count stands for animals that were not released after their last capture."""

    arrays: HistoryCounts
    counts: Mapping[str, int]
    """The absolute count of each history, in input order. Those that are positive are the rows of `arrays`."""
    lost: Mapping[str, int]
    """The absolute count of each history whose count was negative."""


def _parse_signed_histories(value: object, field: str) -> SignedHistories:
    lost = {}
    if isinstance(value, Mapping):
        lost = {history: -count for history, count in value.items() if isinstance(count, int | float) and count < 0}
        value = {**value, **lost}
    arrays = parse_history_counts(value, field, kind=OCCASION_DIGITS)
    assert isinstance(value, Mapping)
    return SignedHistories(arrays, value, {history: int(count) for history, count in lost.items()})


def _parse_lost(value: object, field: str) -> Mapping[str, int] | None:
    if not value:
        return None
    if not isinstance(value, Mapping):
        raise messages.LOST_NOT_AN_OBJECT.build()
    return {history: parse_count(count, field) for history, count in value.items()}


def parse_intervals(value: object, field: str, *, allows_zero: bool = False) -> FloatArray:
    """An entry may be a number or, as the form supplies it, text."""
    if not _is_list(value):
        raise messages.INTERVALS_NOT_A_LIST.build()
    if len(value) >= MAX_OCCASIONS:
        raise messages.TOO_MANY_INTERVALS.build(count=len(value), limit=MAX_OCCASIONS - 1)
    intervals = [parse_real(parse_typed_real(entry) if isinstance(entry, str) else entry, field) for entry in value]
    for index, interval in enumerate(intervals):
        if interval == 0 and allows_zero:
            continue
        if interval <= 0:
            raise messages.INTERVAL_NOT_POSITIVE.build(index=index, value=value[index])
        if not _MIN_INTERVAL <= interval <= _MAX_INTERVAL:
            raise messages.INTERVAL_OUT_OF_RANGE.build(index=index, value=value[index])
    if any(intervals) and max(intervals) > _MAX_INTERVAL_RATIO * min(filter(None, intervals)):
        raise messages.INTERVALS_TOO_UNEQUAL.build()
    return np.array(intervals)


def _parse_covariates(value: object, field: str) -> Mapping[str, FloatArray]:
    if not isinstance(value, Mapping):
        raise messages.COVARIATES_NOT_AN_OBJECT.build()
    if len(value) > _MAX_COVARIATES:
        raise messages.TOO_MANY_COVARIATES.build(count=len(value), limit=_MAX_COVARIATES)
    covariates = {}
    for name, entries in value.items():
        if not isinstance(name, str) or not _is_list(entries):
            raise messages.COVARIATES_NOT_AN_OBJECT.build()
        if not is_valid_covariate_name(name):
            raise messages.RESERVED_COVARIATE_NAME.build(name=name)
        if len(entries) >= MAX_OCCASIONS:
            raise messages.TOO_MANY_COVARIATE_VALUES.build(name=name, count=len(entries), limit=MAX_OCCASIONS - 1)
        covariates[name] = np.array([parse_real(entry, field) for entry in entries])
    return covariates


def _parse_compared_terms(value: object, field: str) -> ComparedTerms:
    if not isinstance(value, Mapping):
        raise messages.COMPARE_NOT_AN_OBJECT.build()
    reject_unknown_keys(value, ComparedTerms._fields, f"{field}.")
    terms = {}
    for parameter in PARAMETERS:
        if (names := value.get(parameter)) is not None:
            if not _is_list(names):
                raise messages.COMPARE_NOT_AN_OBJECT.build()
            terms[parameter] = frozenset(parse_text(name, field) for name in names)
    interactions = value.get("interactions")
    if interactions is not None:
        interactions = parse_flag(interactions, f"{field}.interactions")
    return ComparedTerms(terms.get("survival"), terms.get("capture"), interactions)


def _is_list(value: object) -> TypeGuard[ValueList]:
    if isinstance(value, np.ndarray):
        return value.ndim == 1
    return isinstance(value, Sequence) and not isinstance(value, str)


class SurvivalInputs(Inputs, frozen=True):
    histories: Annotated[SignedHistories, _parse_signed_histories]
    names: OccasionNames = None
    lost: Annotated[Mapping[str, int] | None, _parse_lost] = None
    """The number with each history that were not released after their last capture."""
    intervals: Annotated[FloatArray | None, parse_intervals] = None
    """The time from each occasion to the next."""
    occasion_covariates: Annotated[Mapping[str, FloatArray] | None, _parse_covariates] = None
    """Each covariate's value for each interval."""
    compare: Annotated[ComparedTerms | None, _parse_compared_terms] = None
