"""Each capture's session and time, and the times that make up each session's occasions."""

import re
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.designs.spatial.importing import messages
from engine.designs.spatial.schema import MAX_OCCASIONS, MAX_SESSIONS, check_limit
from engine.importing import messages as shared_messages
from engine.importing.cell_parsers import is_mostly, parse_integer
from engine.importing.dates import read_dates
from engine.importing.grouping import Factor
from engine.importing.occasions import Axis, read_occasions
from engine.importing.reader import TableReader
from engine.importing.values import read_counts, resolve_blanks
from engine.numerics.arrays import BoolArray, IndexArray
from engine.table.roles import DATE, OCCASION, PERIOD

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_AXIS = Axis("occasion", MAX_OCCASIONS, is_ordered=True)
# A gap between dates separates sessions if it is at least this many days, and this many times the median gap.
_MIN_SESSION_GAP, _MIN_SESSION_GAP_RATIO = 21, 10
_MAX_CLOSED_DAYS = 366
# With fewer captures than this for each date, a date without any is more likely unlucky than a day off.
_MAX_SPARSE_CAPTURES_PER_DATE = 4


class TimeScale(Enum):
    NUMBER = auto()
    """The number that the table gives to an occasion."""
    DAY = auto()
    """Days from 1970."""
    RANK = auto()
    """Only the order is known."""


@dataclass(frozen=True, eq=False)
class CaptureTimes:
    """The arrays have an entry for each row of the log."""

    scale: TimeScale
    times: IndexArray
    sessions: Factor
    is_capture: BoolArray

    def get_session_times(self, session: int) -> IndexArray:
        return np.asarray(self.times[self.is_capture & (self.sessions.codes == session)])

    @cached_property
    def is_continuous(self) -> bool:
        """Whether there are several sessions, and each starts after the last one ends instead of from 1."""
        all_times = map(self.get_session_times, range(len(self.sessions.labels)))
        spans = sorted((times.min(), times.max()) for times in all_times if times.size)
        return len(spans) > 1 and all(earlier[1] < later[0] for earlier, later in pairwise(spans))

    def list_occasions(self, session: int) -> IndexArray:
        """Return the time of each occasion of `session`, as far as the captures show them."""
        times = self.get_session_times(session)
        if not times.size:
            return (
                np.arange(max(self.list_occasions(own).size for own in set(self.sessions.codes[self.is_capture]))) + 1
            )
        distinct_times = np.unique(times)
        first, last = int(distinct_times[0]), int(distinct_times[-1])
        if self.scale is TimeScale.NUMBER:
            all_times = self.times[self.is_capture]
            if not self.is_continuous and all_times.min() <= np.ptp(all_times) + 1:
                first = min(int(all_times.min()), 1)
            return np.arange(first, last + 1) if last - first < MAX_OCCASIONS else distinct_times
        is_sparse = times.size < _MAX_SPARSE_CAPTURES_PER_DATE * distinct_times.size
        if self.scale is TimeScale.DAY and is_sparse and 0 < last - first < MAX_OCCASIONS:
            return np.arange(first, last + 1, np.gcd.reduce(np.diff(distinct_times)))
        return distinct_times


def read_capture_times(reader: TableReader, is_capture: BoolArray) -> CaptureTimes:
    """The included rows that are not captures have a session but no time."""
    with reader.skip_rows(~is_capture):
        scale, times = _read_times(reader)
    if period_columns := reader.find_columns(PERIOD):
        periods = read_occasions(reader, period_columns, _AXIS)
        sessions = Factor(reader.get_name(period_columns[0]), periods.codes, periods.names, is_period=True)
    else:
        codes: IndexArray = np.zeros(times.size, np.intp)
        labels = [""]
        if scale is TimeScale.DAY and (is_capture & reader.is_included).any():
            codes, labels = _split_days(reader, times, is_capture & reader.is_included)
        sessions = Factor("Session", codes, labels, is_period=True)
    check_limit("file", len(sessions.labels), MAX_SESSIONS, "sessions")
    capture_times = CaptureTimes(scale, times, sessions, is_capture & reader.is_included)
    if not capture_times.is_capture.any():
        raise shared_messages.NO_SIGHTINGS.build()
    for days in map(capture_times.get_session_times, range(len(sessions.labels))) if scale is TimeScale.DAY else ():
        if days.size and np.ptp(days) > _MAX_CLOSED_DAYS:
            reader.add_note(messages.LONG_SESSION, days=int(np.ptp(days)))
    return capture_times


def _read_times(reader: TableReader) -> tuple[TimeScale, IndexArray]:
    column, *other_columns = columns = reader.find_columns(OCCASION, DATE)
    if not other_columns and reader.roles[column] == DATE:
        days, is_exact = read_days(reader, column)
        return TimeScale.DAY if is_exact else TimeScale.RANK, days
    if not other_columns and is_mostly(
        parse_integer(cell) is not None for cell in reader.read_column(column).values[1:]
    ):
        cells = reader.read_column(column)
        cells = cells._replace(codes=resolve_blanks(reader, column, cells.codes))
        numbers, is_absent = read_counts(reader, column, is_signed=True, cells=cells)
        reader.reject_cells(is_absent, column, *messages.NOT_AN_OCCASION)
        # secr negates the occasion on which an animal died.
        return TimeScale.NUMBER, np.abs(numbers).astype(np.intp)
    occasions = read_occasions(reader, columns, _AXIS)
    if occasions.names and all(map(_ISO_DATE.fullmatch, occasions.names)):
        # Columns of the year, the month and the day. If some such name is no date, the names are only labels.
        with suppress(ValueError):
            days = np.array(occasions.names, "datetime64[D]").astype(np.intp)
            return TimeScale.DAY, days.take(occasions.codes, mode="clip")
    return TimeScale.RANK, occasions.codes.astype(np.intp)


def read_days(reader: TableReader, column: int) -> tuple[IndexArray, bool]:
    """Return each row's day from 1970, and whether the dates are exact."""
    dates = read_dates(reader, column)
    days = dates.days[resolve_blanks(reader, column, dates.cells.codes)]
    reader.reject_cells(np.isnat(days), column, shared_messages.NOT_A_DATE)
    return days.astype(np.intp), dates.is_exact


def _split_days(reader: TableReader, days: IndexArray, is_capture: BoolArray) -> tuple[IndexArray, list[str]]:
    """Return each row's session and the sessions' names, which are their first dates."""
    distinct_days = np.unique(days[is_capture])
    gaps = np.diff(distinct_days)
    is_long = gaps >= max(_MIN_SESSION_GAP, _MIN_SESSION_GAP_RATIO * np.median(gaps) if gaps.size else 0)
    first_days = distinct_days[np.insert(is_long, 0, True)]
    if is_long.any():
        parameters = {"count": first_days.size, "gap": int(gaps[is_long].min())}
        if reader.ask(messages.SESSIONS_FROM_DATES, default="runs", **parameters) == "runs":
            codes = (np.searchsorted(first_days, days, side="right") - 1).clip(min=0)
            return codes, first_days.astype("datetime64[D]").astype(str).tolist()
    return np.zeros(days.size, np.intp), [""]
