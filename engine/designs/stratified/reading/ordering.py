"""The order in time of strata whose names have no year, and so may start again at the new year."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.importing.cell_parsers import has_digit
from engine.importing.dates import are_yearless, list_interpretations, parse_date_ranges
from engine.importing.reader import TableReader
from engine.importing.templates import QuestionTemplate
from engine.importing.time_labels import argsort_by_time
from engine.numerics.arrays import IndexArray

_CROSSES_NEW_YEAR = QuestionTemplate(
    "new-year",
    "Does the run start at {first:quoted} and continue across the new year?",
    {"yes": "Yes", "no": "No, it lies within one calendar year"},
    implied_answer="no",
)
_WEEKS_PER_YEAR = 53
_DAYS_PER_YEAR = 366
_CYCLE_LENGTHS = (12, 31, _WEEKS_PER_YEAR, _DAYS_PER_YEAR)
"""The numbers after which months, days of the month, weeks and days of the year start again."""
_NUMBERED_NAME = re.compile(r"\D*(\d{1,3})\D*")


class _Cycle(NamedTuple):
    length: int
    order: list[int]
    """The indices of the strata, sorted by their position in the cycle."""
    gaps: IndexArray
    """For each of `order`, the time since the previous stratum. The first gap spans the end of the cycle."""

    def rotate_order(self, start: int) -> list[int]:
        return self.order[start:] + self.order[:start]


def argsort_strata(reader: TableReader, names: Sequence[str]) -> list[int] | None:
    """Return the indices of `names`, which are in the table's order, from earliest to latest. None if unknown."""
    if len(set(names)) < max(len(names), 2) or not all(map(has_digit, names)):
        return None
    order = argsort_by_time(names)
    if order is None or (cycle := _locate_in_cycle(names)) is None:
        return order
    longest = int(cycle.gaps.argmax())
    has_off_season = cycle.length >= _WEEKS_PER_YEAR and cycle.gaps[longest] > cycle.length / 4
    # The gap at the end of the cycle may be overstated by 1, since most years have no week 53.
    min_start_gap = cycle.gaps[longest if has_off_season else 0] - 1
    # A table that runs 51, 52, 1, 2, forwards or backwards, shows the start of the run.
    table_order = list(range(len(names)))
    for candidate in (table_order, table_order[::-1]):
        start = cycle.order.index(candidate[0])
        if start and candidate == cycle.rotate_order(start) and cycle.gaps[start] >= min_start_gap:
            return candidate
    if longest and has_off_season and reader.ask(_CROSSES_NEW_YEAR, first=names[cycle.order[longest]]) == "yes":
        return cycle.rotate_order(longest)
    return cycle.order


def _locate_in_cycle(names: Sequence[str]) -> _Cycle | None:
    """Return None unless `names` are dates without a year, or have one number each that fits a cycle."""
    dates = parse_date_ranges(names) or names
    if are_yearless(dates) and (interpretations := list_interpretations(dates)):
        days = interpretations[0]
        return _build_cycle((days - days.astype("datetime64[Y]")).astype(np.intp), _DAYS_PER_YEAR)
    numbers = [int(match[1]) for match in map(_NUMBERED_NAME.fullmatch, names) if match]
    if len(set(numbers)) < len(names) or max(numbers) > _DAYS_PER_YEAR:
        return None
    return _build_cycle(np.array(numbers), min(length for length in _CYCLE_LENGTHS if length >= max(numbers)))


def _build_cycle(positions: IndexArray, length: int) -> _Cycle:
    gaps = np.diff(np.sort(positions), prepend=int(positions.max()) - length).astype(np.intp)
    return _Cycle(length, np.argsort(positions).tolist(), gaps)
