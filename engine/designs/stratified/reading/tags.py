"""A row for each tagged individual, with the dates of its release and of any recapture.

The unmarked catch is in rows without a date of release, or in the extra table `CATCH_TABLE`.
"""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.designs.stratified import RECOVERY_TIME, RELEASE_TIME, messages
from engine.designs.stratified.reading.columns import (
    CATCH_TABLE,
    count_days_since_start,
    read_optional_counts,
    to_optional_counts,
)
from engine.designs.stratified.reading.ordering import argsort_strata
from engine.designs.stratified.schema import MAX_STRATA
from engine.errors import StudyError
from engine.importing.cell_parsers import is_missing, is_mostly, parse_integer
from engine.importing.dates import read_dates
from engine.importing.encoding import combine_codes, find_duplicates
from engine.importing.grouping import Population, Populations, read_groups
from engine.importing.identifiers import read_id_columns
from engine.importing.messages import NOT_A_DATE
from engine.importing.reader import TableReader
from engine.importing.templates import QuestionTemplate
from engine.importing.totals import exclude_labelled_totals
from engine.importing.values import ask_about_duplicate_rows, read_required_counts
from engine.notes import render
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray
from engine.table.roles import CAUGHT, DATE, FREQUENCY, INDIVIDUAL, OCCASION, UNMARKED

_STRATUM_LENGTH = QuestionTemplate(
    "stratum", "Each stratum is a:", {"day": "Day", "week": "Week, from Monday"}, is_setting=True
)
_NO_RECAPTURE = re.compile(r"no|never|(not|never) (re\D+|seen|caught|detected)", re.IGNORECASE)
_MAX_DAILY_STRATA = 21
_MAX_STRATUM_NUMBER = 999
# Day 4 since 1970 is a Monday.
_FIRST_MONDAY = 4


class _Times(NamedTuple):
    values: FloatArray
    """For each row, a stratum's number or the days since 1970. NaN if the cell is empty."""
    date_format: str
    """How to write a value as a date, or "" if the values are numbers."""


class _Catch(NamedTuple):
    times: FloatArray
    counts: FloatArray
    """NaN if the trap did not run."""
    includes_recaptures: bool = False


def read_tags(reader: TableReader) -> Populations:
    exclude_labelled_totals(reader)
    (release_column,), (recovery_column,) = reader.find_columns(RELEASE_TIME), reader.find_columns(RECOVERY_TIME)
    releases, date_format = _read_times(reader, release_column)
    recoveries = _read_comparable_times(reader, recovery_column, date_format)
    reader.reject_cells(np.isnan(releases) & np.isnan(recoveries), release_column, *messages.MISSING_DATES)
    if not date_format:
        _reject_restarted_numbers(reader, np.append(releases, recoveries))
    reader.reject_cells(recoveries < releases, recovery_column, messages.RECAPTURED_BEFORE_RELEASE)
    count_column = reader.find_column(FREQUENCY)
    counts = np.ones(releases.size)
    if count_column is not None:
        counts *= read_required_counts(reader, count_column)
    _reject_repeated_tags(reader, ~np.isnan(releases), releases)
    table_catches = None
    if (catch_reader := reader.get_table(CATCH_TABLE)) is not None:
        reader.reject_cells(np.isnan(releases), release_column, *messages.UNMARKED_TWICE)
        table_catches = _read_catches(catch_reader, date_format)
    groups = read_groups(reader)
    if table_catches is not None and len(groups) == len(table_catches) == 1:
        table_catches = {groups[0].name: next(iter(table_catches.values()))}
    populations = {}
    for group in groups:
        is_unmarked = np.isnan(releases[group.rows])
        tagged, unmarked = group.rows[~is_unmarked], group.rows[is_unmarked]
        catch = _Catch(recoveries[unmarked], counts[unmarked])
        if table_catches is not None:
            catch = table_catches.get(group.name, catch)
        if not catch.times.size:
            raise messages.NO_UNMARKED_CATCH.build()
        starts = _select_starts(reader, np.append(releases[tagged], recoveries[tagged]), catch, bool(date_format))
        inputs = _count_by_stratum(starts, date_format, releases[tagged], recoveries[tagged], counts[tagged], catch)
        populations[group.name] = Population(inputs, replace(group, rows=group.rows[:0]))
    return populations


def _reject_repeated_tags(reader: TableReader, is_tagged: BoolArray, releases: FloatArray) -> None:
    """A second row for one release of a tag, as for a second recapture, would count as another marked individual."""
    if (column := reader.find_column(INDIVIDUAL)) is not None and not reader.find_columns(FREQUENCY):
        (tags,) = read_id_columns(reader, [column])
        rows = np.flatnonzero(is_tagged & (tags > 0))
        codes = combine_codes([tags[rows], releases[rows].astype(np.int64)], rows.size)
        reader.reject_cells(reader.build_mask(rows[find_duplicates(codes)]), column, *messages.REPEATED_TAG)


def _reject_restarted_numbers(reader: TableReader, times: FloatArray) -> None:
    """Raises `StudyError` if the numbers of the strata in `times` start again at the new year."""
    names = np.unique(times[~np.isnan(times)]).astype(int).astype(str).tolist()
    if (order := argsort_strata(reader, names)) and order != sorted(order):
        raise messages.NUMBERS_RESTART.build()


def clear_absent_time(cell: str) -> str:
    """Return "" if `cell` is missing or says that there was no recapture, and otherwise `cell`."""
    return "" if is_missing(cell) or _NO_RECAPTURE.fullmatch(cell) else cell


def _read_comparable_times(reader: TableReader, column: int, date_format: str) -> FloatArray:
    """Raises `StudyError` unless `column` has the `date_format` of the releases."""
    times = _read_times(reader, column)
    if times.date_format != date_format and not np.isnan(times.values).all():
        raise messages.INCOMPARABLE_TIMES.build(name=reader.quote_name(column))
    return times.values


def _read_times(reader: TableReader, column: int) -> _Times:
    cells = reader.read_column(column, clear_absent_time)
    numbers = [parse_integer(cell) for cell in cells.values]
    is_number = [number is not None and 0 <= number <= _MAX_STRATUM_NUMBER for number in numbers]
    if is_mostly(is_number[1:], 0.5):
        times = _Times(np.where(is_number, np.array(numbers), np.nan).astype(float)[cells.codes], "")
    else:
        with reader.skip_rows(cells.codes == 0):
            dates = read_dates(reader, column)
        days = dates.row_days
        times = _Times(np.where(np.isnat(days), np.nan, days.view(np.int64)), "%Y-%m-%d" if dates.is_exact else "%d %b")
    reader.reject_cells(np.isnan(times.values) & (cells.codes > 0), column, NOT_A_DATE)
    return times


def _read_catches(reader: TableReader, date_format: str) -> dict[str, _Catch]:
    """Return the catch of each group, by name."""
    exclude_labelled_totals(reader)
    (time_column,) = reader.find_columns(DATE, OCCASION)
    column = (reader.find_columns(UNMARKED) or reader.find_columns(CAUGHT))[0]
    times, counts = _read_comparable_times(reader, time_column, date_format), read_optional_counts(reader, column)
    if date_format:
        times = times - count_days_since_start(reader, time_column)
    ask_about_duplicate_rows(reader, time_column, counts > 0)
    reader.reject_cells(np.isnan(times), time_column, NOT_A_DATE)
    return {
        group.name: _Catch(times[group.rows], counts[group.rows], reader.roles[column] == CAUGHT)
        for group in read_groups(reader)
    }


def _select_starts(reader: TableReader, tag_times: FloatArray, catch: _Catch, are_dates: bool) -> FloatArray:
    """Return the time at which each stratum starts."""
    times = np.append(tag_times, catch.times)
    if not are_dates:
        _reject_restarted_numbers(reader, times)
    first, last = float(np.nanmin(times)), float(np.nanmax(times))
    origin, length = first, 1.0
    catch_steps = np.diff(np.unique(catch.times))
    if are_dates and catch_steps.size and catch_steps.min() > 1 and not (catch_steps % catch_steps.min()).any():
        # The catch is already summed, as by week, so its dates start the strata.
        origin, length = catch.times.min(), catch_steps.min()
        reader.add_note(messages.STRATA_FROM_CATCH, length=int(length))
    elif (
        are_dates
        and reader.ask(_STRATUM_LENGTH, default="day" if last - first < _MAX_DAILY_STRATA else "week") != "day"
    ):
        origin, length = _FIRST_MONDAY, 7
    first -= (first - origin) % length
    if (count := int((last - first) // length) + 1) > MAX_STRATA:
        raise StudyError("file", render(messages.TOO_LONG_A_SEASON, count=count, limit=MAX_STRATA))
    return np.asarray(first + length * np.arange(count))


def _count_by_stratum(
    starts: FloatArray,
    date_format: str,
    releases: FloatArray,
    recoveries: FloatArray,
    counts: FloatArray,
    catch: _Catch,
) -> dict[str, object]:
    """The recovery strata run from the first catch to the last. One without any record was not sampled."""

    def find_strata(times: FloatArray) -> IndexArray:
        return np.searchsorted(starts, times, side="right") - 1

    marked = np.bincount(find_strata(releases), counts, starts.size).astype(float)
    recaptured = np.zeros((starts.size, starts.size))
    is_recaptured = ~np.isnan(recoveries)
    cells = find_strata(releases[is_recaptured]), find_strata(recoveries[is_recaptured])
    np.add.at(recaptured, cells, counts[is_recaptured])
    is_counted = ~np.isnan(catch.counts)
    catch_strata = find_strata(catch.times[is_counted])
    unmarked = np.bincount(catch_strata, catch.counts[is_counted], starts.size).astype(float)
    if catch.includes_recaptures:
        unmarked -= recaptured.sum(axis=0)
    unmarked[np.bincount(catch_strata, minlength=starts.size) == 0] = np.nan
    if (unmarked < 0).any():
        raise messages.CATCH_ROW_TOO_SMALL.build(number=int((unmarked < 0).argmax()) + 1)

    names = starts.astype(np.int64).astype(str).tolist()
    if date_format:
        names = [day.strftime(date_format) for day in starts.astype(np.int64).astype("datetime64[D]").tolist()]
    rows, columns = _find_span(marked > 0), _find_span(~np.isnan(unmarked) | recaptured.any(axis=0))
    return {
        "strata": names[rows],
        "recovery_strata": names[columns],
        "marked": to_optional_counts(marked[rows]),
        "recaptured": recaptured[rows, columns].astype(np.int64).tolist(),
        "unmarked": to_optional_counts(unmarked[columns]),
    }


def _find_span(is_used: BoolArray) -> slice:
    """Return the slice from the first true entry to the last."""
    return slice(int(is_used.argmax()), is_used.size - int(is_used[::-1].argmax()))
