"""The times of the occasions: from the intervals given, or from names that are dates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from engine.errors import SuggestedFix, quote_value
from engine.formatting import format_list, format_number
from engine.importing.time_labels import DAYS_PER_UNIT, list_interval_days
from engine.notes import Note
from engine.numerics.arrays import FloatArray, IndexArray
from engine.survival import messages


@dataclass(frozen=True, eq=False)
class Timing:
    intervals: FloatArray
    """The time from each occasion to the next."""
    unit: str = ""
    """The unit of `intervals`, in the singular. Empty if they are only assumed to be equal."""
    notes: tuple[Note, ...] = ()

    @property
    def times(self) -> FloatArray:
        return np.append(0, self.intervals.cumsum())

    @property
    def has_calendar_unit(self) -> bool:
        return self.unit in DAYS_PER_UNIT


@dataclass(frozen=True, eq=False)
class Schedule:
    """The study's occasions, and those among them that were sampled. The models are fitted to the latter."""

    names: tuple[str, ...]
    timing: Timing
    sampled_indices: IndexArray
    noun: str = "occasion"
    """What each of `names` names."""

    @property
    def sampled_names(self) -> tuple[str, ...]:
        return tuple(self.names[index] for index in self.sampled_indices)

    @cached_property
    def sampled_intervals(self) -> FloatArray:
        return np.diff(self.timing.times[self.sampled_indices])

    @cached_property
    def time_step(self) -> float:
        """The models' unit of time, chosen so that no fit depends on the unit of `timing`."""
        return float(np.median(self.sampled_intervals))

    @property
    def steps(self) -> FloatArray:
        """`sampled_intervals` in units of `time_step`."""
        return self.sampled_intervals / self.time_step

    def build_notes(self) -> list[Note]:
        """Return the notes on the timing, and on any occasions that were not sampled."""
        notes = list(self.timing.notes)
        if self.sampled_indices.size < len(self.names):
            empty_names = [
                quote_value(name) for index, name in enumerate(self.names) if index not in self.sampled_indices
            ]
            notes.append(messages.EMPTY_OCCASIONS.build(occasions=format_list(empty_names, max_items=6)))
        return notes


def resolve_timing(intervals: FloatArray | None, names: Sequence[str]) -> Timing:
    """Use `intervals` if given, or else `names` if they are unambiguous dates, or else equal intervals.

    Raises `StudyError` unless there is one interval fewer than there are names.
    """
    interval_count = len(names) - 1
    if intervals is not None:
        if intervals.size != interval_count:
            raise messages.WRONG_INTERVAL_COUNT.build(
                occasion_count=len(names), expected=interval_count, actual=intervals.size
            )
        return Timing(intervals, messages.GIVEN_TIME_UNIT)
    return _infer_timing(tuple(names))


@lru_cache(maxsize=64)
def _infer_timing(names: tuple[str, ...]) -> Timing:
    """Cached, since the groups of a study mostly have the same `names`."""
    interval_count = len(names) - 1
    date_readings = list_interval_days(names)
    if len(date_readings) == 1:
        return _build_dated_timing(date_readings[0])
    if date_readings:
        fixes = [
            _build_fix(messages.USE_DATE_READING.format(day_count=days.sum()), _convert_to_natural_unit(days)[0])
            for days in date_readings
        ]
        return Timing(np.ones(interval_count), notes=(messages.AMBIGUOUS_DATES.build(*fixes),))
    return Timing(np.ones(interval_count), notes=_check_numbering(names))


def _build_dated_timing(days: FloatArray) -> Timing:
    intervals, unit = _convert_to_natural_unit(days)
    if (intervals == 1).all():
        return Timing(intervals, unit)
    fix = _build_fix(messages.USE_EQUAL_INTERVALS, np.ones(intervals.size))
    text = format_list([format_number(interval) for interval in intervals], max_items=12)
    return Timing(intervals, unit, (messages.INTERVALS_FROM_NAMES.build(fix, intervals=text, unit=unit),))


def _check_numbering(names: Sequence[str]) -> tuple[Note, ...]:
    """Warn if each name contains one number, and those numbers increase unevenly."""
    matches = [re.findall(r"\d+(?:\.\d+)?", name[:40]) for name in names]
    if any(len(numbers) != 1 for numbers in matches):
        return ()
    gaps = np.diff([float(numbers[0]) for numbers in matches])
    if gaps.min() > 0 and gaps.max() > 1.001 * gaps.min():
        return (messages.UNEVEN_OCCASION_NUMBERS.build(_build_fix(messages.USE_NUMBERS_AS_TIMES, gaps)),)
    return ()


def _build_fix(label: str, intervals: FloatArray) -> SuggestedFix:
    return SuggestedFix(label, {"intervals": [float(f"{interval:.6g}") for interval in intervals]})


def _convert_to_natural_unit(days: FloatArray) -> tuple[FloatArray, str]:
    """Return the intervals `days` in the longest unit that is at most 1.5 times their median, and that unit."""
    max_length = 1.5 * np.median(days)
    unit = max((unit for unit, length in DAYS_PER_UNIT.items() if length <= max_length), key=DAYS_PER_UNIT.__getitem__)
    return (days / DAYS_PER_UNIT[unit]).round(12), unit
