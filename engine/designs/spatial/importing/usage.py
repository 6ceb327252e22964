"""Which traps were working when. In each form, `rows` are indices into the table of traps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.designs.spatial import roles
from engine.designs.spatial.importing import messages
from engine.designs.spatial.importing.occasions import CaptureTimes, TimeScale, read_days
from engine.designs.spatial.schema import MAX_OCCASIONS, check_limit
from engine.importing.cell_parsers import is_date, is_missing, parse_real
from engine.importing.dates import Days, are_yearless, is_date_in_digits, list_interpretations, read_dates
from engine.importing.header_aliases import EFFORT
from engine.importing.messages import NOT_A_DATE
from engine.importing.reader import TableReader
from engine.importing.time_labels import DAYS_PER_UNIT, argsort_by_time
from engine.importing.values import parse_flag
from engine.numerics.arrays import FloatArray, IndexArray
from engine.table.roles import GROUP, PERIOD

Schedule = tuple[IndexArray, FloatArray]
"""The time of each occasion of a session, and the efforts by trap and occasion."""
_MIN_DIGIT_STRING_LENGTH = 4


@dataclass(frozen=True, eq=False)
class TotalUsage:
    totals: FloatArray

    def build_schedule(self, rows: IndexArray, captures: CaptureTimes, session: int) -> Schedule:
        occasions = captures.list_occasions(session)
        return occasions, np.repeat(self.totals[rows, None] / occasions.size, occasions.size, axis=1)


@dataclass(frozen=True, eq=False)
class Deployments:
    first_days: IndexArray
    last_days: IndexArray
    faults: Sequence[tuple[Days, Days]]
    """The first and last days of each spell on which a trap was not working. NaT where it had none."""

    def build_schedule(self, rows: IndexArray, captures: CaptureTimes, session: int) -> Schedule:
        if captures.scale is not TimeScale.DAY:
            raise messages.USAGE_NEEDS_DATES.build()
        first_days, last_days = self.first_days[rows, None], self.last_days[rows, None]
        days = _clip_to_session(np.arange(first_days.min(), last_days.max() + 1), captures, session)
        check_limit("file", days.size, MAX_OCCASIONS, "days")
        is_working = (first_days <= days) & (days <= last_days)
        dates = days.astype("datetime64[D]")
        for starts, ends in self.faults:
            # A fault without an end lasts until the trap is removed.
            is_working &= ~(starts[rows, None] <= dates) | (ends[rows, None] < dates)
        return days, is_working.astype(float)


@dataclass(frozen=True, eq=False)
class UsageMatrix:
    efforts: FloatArray
    """By row and occasion. NaN where a cell is blank, or past the end of a shorter usage."""
    days: Days | None = None
    """The day of each column, if the headings are dates."""
    has_years: bool = True
    """If false, `days` are in an arbitrary year, and take that of the captures."""

    def build_schedule(self, rows: IndexArray, captures: CaptureTimes, session: int) -> Schedule:
        length = int(np.flatnonzero(~np.isnan(self.efforts[rows]).all(axis=0)).max(initial=0)) + 1
        efforts = np.nan_to_num(self.efforts[rows, :length])
        times = self._list_times(length, captures, session)
        is_in_session = np.isin(times, _clip_to_session(times, captures, session))
        return times[is_in_session], efforts[:, is_in_session]

    def _list_times(self, length: int, captures: CaptureTimes, session: int) -> IndexArray:
        times = captures.get_session_times(session)
        if self.days is not None and captures.scale is TimeScale.DAY:
            days = self.days[:length]
            if not self.has_years and times.size:
                days = _shift_years(
                    days, round((np.median(times) - np.median(days.astype(np.intp))) / DAYS_PER_UNIT["year"])
                )
            return days.astype(np.intp)
        if not times.size or (captures.scale is TimeScale.NUMBER and 1 <= times.min() <= length):
            return np.arange(1, length + 1)
        for candidates in (np.unique(times), np.arange(times.min(), min(times.max(), times.min() + length) + 1)):
            if candidates.size == length:
                return candidates
        raise messages.USAGE_LENGTH.build(length=length, count=np.unique(times).size)


Usage = TotalUsage | Deployments | UsageMatrix


def _shift_years(days: Days, year_count: int) -> Days:
    months = days.astype("datetime64[M]")
    return np.asarray(months + np.timedelta64(year_count, "Y") + (days - months))


def _clip_to_session(times: IndexArray, captures: CaptureTimes, session: int) -> IndexArray:
    """If `times` also cover another session, return only those from this session's first capture to its last."""
    own_times = captures.get_session_times(session)
    other_times = captures.times[captures.is_capture & (captures.sessions.codes != session)]
    if not (captures.is_continuous and own_times.size and np.isin(other_times, times).any()):
        return times
    return np.asarray(times[(own_times.min() <= times) & (times <= own_times.max())])


def read_usage(reader: TableReader) -> Usage | None:
    columns = reader.find_columns(roles.USAGE)
    if reader.find_columns(roles.FIRST_DAY, roles.LAST_DAY, roles.FAULT_START) and len(columns) < 2:
        return _read_deployments(reader)
    if len(columns) > 1:
        return _read_usage_columns(reader, columns)
    return _read_usage_cells(reader, columns[0]) if columns else None


def _read_deployments(reader: TableReader) -> Deployments:
    first_column, last_column = reader.find_column(roles.FIRST_DAY), reader.find_column(roles.LAST_DAY)
    if first_column is None or last_column is None:
        raise messages.INCOMPLETE_DEPLOYMENT.build()
    first_days, last_days = read_days(reader, first_column)[0], read_days(reader, last_column)[0]
    reader.reject_cells(last_days < first_days, last_column, messages.REMOVED_BEFORE_SET)
    starts, ends = (
        [_read_optional_dates(reader, column) for column in reader.find_columns(role)]
        for role in (roles.FAULT_START, roles.FAULT_END)
    )
    if len(starts) != len(ends):
        raise messages.INCOMPLETE_FAULTS.build()
    return Deployments(first_days, last_days, list(zip(starts, ends, strict=True)))


def _read_optional_dates(reader: TableReader, column: int) -> Days:
    dates = read_dates(reader, column)
    reader.reject_cells(np.isnat(dates.row_days) & ~dates.cells.map(is_missing), column, NOT_A_DATE)
    return dates.row_days


def _parse_effort(cell: str) -> float:
    """Return NaN if `cell` is missing, and -1 if it is invalid."""
    if (flag := parse_flag(cell)) is not None:
        return float(flag)
    effort = parse_real(cell)
    return effort if effort >= 0 or is_missing(cell) else -1


def _read_usage_columns(reader: TableReader, columns: list[int]) -> UsageMatrix:
    efforts = np.column_stack([reader.read_column(column).map(_parse_effort) for column in columns])
    for column, column_efforts in zip(columns, efforts.T, strict=True):
        reader.reject_cells(column_efforts < 0, column, *messages.NOT_A_USAGE)
    headings = [reader.headings[column] for column in columns]
    dates = list(map(parse_heading_date, headings))
    if not (interpretations := list_interpretations(dates) if all(dates) else []):
        return UsageMatrix(efforts[:, argsort_by_time(headings) or slice(None)])
    # Of 01/02 and 02/02 as days or as months, the closer dates are meant.
    days = min(interpretations, key=np.ptp)
    return UsageMatrix(efforts[:, np.argsort(days)], np.sort(days), has_years=not are_yearless(dates))


def parse_heading_date(heading: str) -> str:
    """Return the date that `heading` is, without the X that R puts before a digit, or ""."""
    text = heading.removeprefix("X")
    return text if is_date(text) or is_date_in_digits(text) else ""


def _read_usage_cells(reader: TableReader, column: int) -> Usage:
    """A cell has a digit for each occasion, a separated number for each, or one total."""
    cells = reader.read_column(column, lambda cell: cell.partition("/")[0].strip())
    texts = cells.values[1:]
    if all(text.endswith(".0") and text[:-2].isdecimal() for text in texts):
        texts = [text.removesuffix(".0") for text in texts]
    width = max(map(len, texts), default=0)
    are_digits = all(map(str.isdecimal, texts)) and (
        width >= _MIN_DIGIT_STRING_LENGTH or set("".join(texts)) <= {*"01"}
    )
    if are_digits and (not EFFORT.matches(reader.headings[column]) or set("".join(texts)) <= {*"01"}):
        # A spreadsheet drops leading zeros. Sessions with rows of their own may differ in length instead.
        is_padded = not any(text.startswith("0") for text in texts) and not reader.find_columns(PERIOD, GROUP)
        parts = [list(text.zfill(width) if is_padded else text) for text in texts]
    else:
        parts = [re.split(r"[; ]+", text) for text in texts]
    length = max(map(len, parts), default=1)
    check_limit("file", length, MAX_OCCASIONS, "occasions")
    efforts = np.full((len(cells.values), length), np.nan)
    for code, own_parts in enumerate(parts, 1):
        efforts[code, : len(own_parts)] = list(map(_parse_effort, own_parts))
    efforts = efforts[cells.codes]
    reader.reject_cells((efforts < 0).any(axis=1) | np.isnan(efforts[:, 0]), column, *messages.NOT_A_USAGE)
    return UsageMatrix(efforts) if length > 1 else TotalUsage(efforts[:, 0])
