"""The rows of a table of counts by group and occasion, where a row is one occasion or one animal caught."""

import re
from dataclasses import dataclass, replace

import numpy as np

from engine.importing import messages
from engine.importing.cell_parsers import has_digit, parse_integer
from engine.importing.dates import list_interpretations, read_dates
from engine.importing.encoding import (
    argsort_codes,
    combine_codes,
    count_distinct,
    find_duplicates,
    rank_codes,
    split_by_lengths,
)
from engine.importing.grouping import Factor, Group, read_factors, read_groups
from engine.importing.occasions import OCCASIONS, Axis, find_occasion_columns, read_occasions
from engine.importing.reader import TableReader
from engine.importing.time_labels import argsort_by_time, parse_ordinals
from engine.importing.values import Counts, read_labels, to_counts
from engine.numerics.arrays import IndexArray
from engine.table.roles import DATE, UNUSED

_OCCASION_RANGE = re.compile(r"(\D*\d+) ?(?:[-–+&]|to|and) ?\D{0,6}\d")
_MIN_SEASON_GAP_DAYS = 90
_MIN_SEASON_GAP_RATIO = 10
# From 30, 31 to 1 is the next month, whereas from 3 to 1 is out of order.
_MIN_CALENDAR_WRAP = 5


@dataclass(frozen=True)
class OccasionRows:
    """The occasions of all the groups, concatenated in order of group and then of time."""

    groups: list[Group]
    lengths: IndexArray
    """The number of occasions of each group."""
    rows: IndexArray
    row_occasions: IndexArray
    """For each of `rows`, the index of its occasion."""
    times: Counts | None
    """For each occasion, its number or its rank in time. None if the rows are taken in the table's order."""

    @property
    def occasion_groups(self) -> IndexArray:
        return np.repeat(np.arange(self.lengths.size), self.lengths)

    @property
    def first_occasions(self) -> IndexArray:
        return np.cumsum(self.lengths) - self.lengths

    @property
    def last_occasions(self) -> IndexArray:
        return np.cumsum(self.lengths) - 1

    def find_rows(self, occasions: IndexArray) -> IndexArray:
        return self.rows[np.isin(self.row_occasions, occasions)]

    def sum_by_occasion(self, row_counts: Counts) -> Counts:
        return to_counts(np.bincount(self.row_occasions, row_counts[self.rows]))


def read_schedule(
    reader: TableReader, noun: str, *, rows_are_animals: bool = False, axis: Axis = OCCASIONS
) -> OccasionRows:
    """`noun` is the design's word for an occasion."""
    columns = find_occasion_columns(reader)
    factors = read_factors(reader)
    times = None
    if len(columns) > 1:
        times = read_occasions(reader, columns, axis).codes.astype(np.int64) + 1
    elif columns:
        times = _read_times(reader, columns[0], rows_are_animals)
        if reader.roles[columns[0]] == DATE:
            factors += _split_seasons(reader, columns[0], factors, rows_are_animals)
    groups = read_groups(reader, factors)
    rows = np.concatenate([group.rows for group in groups])
    row_counts = np.array([group.rows.size for group in groups])
    row_groups = np.repeat(np.arange(len(groups)), row_counts)
    if times is not None and not rows_are_animals:
        times = _check_times(reader, columns[-1], times, rows, row_groups, noun)
    occasions = (
        np.arange(rows.size) if times is None else combine_codes([row_groups, rank_codes(times[rows])], rows.size)
    )
    order = argsort_codes(occasions)
    rows, occasions = rows[order], occasions[order]
    first_entries = np.searchsorted(occasions, np.arange(occasions[-1] + 1))
    lengths = np.bincount(row_groups[first_entries])
    axis.check_count(int(lengths.max()))
    groups = [replace(group, rows=own) for group, own in zip(groups, split_by_lengths(rows, row_counts), strict=True)]
    return OccasionRows(groups, lengths, rows, occasions, None if times is None else times[rows[first_entries]])


def _read_times(reader: TableReader, column: int, rows_are_animals: bool) -> Counts | None:
    """Return a number for each row that increases with time, or None to keep the table's order."""
    cells = reader.read_column(column)

    def is_irregular(label: str) -> bool:
        # "1-3" is a summary only if there is also a "1".
        match = _OCCASION_RANGE.match(label)
        return bool(label) and (not has_digit(label) or (match is not None and match[1] in cells.values))

    irregular_rows = cells.map(is_irregular)
    if 2 * irregular_rows.sum() < np.count_nonzero(cells.codes):
        reader.ask_about_cells(messages.IRREGULAR_OCCASION, irregular_rows, column)
    if not rows_are_animals and not cells.codes[reader.is_included].all():
        return None
    if reader.roles[column] != DATE:
        codes, (_, *labels) = read_labels(reader, column)
        numbers = list(map(parse_integer, labels))
        are_numbers = all(number is not None and abs(number) < 2**60 for number in numbers)
        ordinals = numbers if are_numbers else parse_ordinals(labels)
        return np.array([0, *(ordinals or range(1, len(labels) + 1))], dtype=np.int64)[codes]
    labels = reader.read_column(column).values[1:]
    if not rows_are_animals and argsort_by_time(labels) is None:
        # Rows that are in order under one interpretation of their dates need no question.
        interpretations = list_interpretations(labels)
        if not interpretations or any((np.diff(days) >= np.timedelta64(0, "D")).all() for days in interpretations):
            return None
    days = read_dates(reader, column, needs_only_order=True).row_days
    reader.reject_cells(np.isnat(days), column, messages.NOT_A_DATE)
    return rank_codes(days.view(np.int64)).astype(np.int64)


def _check_times(
    reader: TableReader, column: int, times: Counts, rows: IndexArray, row_groups: IndexArray, noun: str
) -> Counts | None:
    """Resolve the `times` that repeat or start again within a group. `rows` are sorted by `row_groups`."""
    steps = np.where(np.diff(row_groups) == 0, np.diff(times[rows]), 0)
    reversing_groups = row_groups[1:][steps < 0]
    is_wrap = (steps[steps < 0] < -_MIN_CALENDAR_WRAP) & ~find_duplicates(reversing_groups)
    is_wrap &= np.bincount(row_groups[1:], steps)[reversing_groups] < 0
    if reader.roles[column] != DATE and is_wrap.size and is_wrap.all():
        return None
    occasions = combine_codes([row_groups, rank_codes(times[rows])], rows.size)
    if (is_repeat := find_duplicates(occasions)).any():
        default = "add" if _are_rows_subdivided(reader, rows, occasions) else None
        if default is None and (reader.roles[column] == DATE or not steps.any()):
            # Two rows on one day are still two occasions.
            times = times * reader.table.row_count + np.arange(reader.table.row_count)
        else:
            repeats = reader.build_mask(rows[is_repeat])
            if (
                reader.ask_about_cells(messages.REPEATED_OCCASION, repeats, column, noun=noun, default=default)
                == "apart"
            ):
                return None
    if reversing_groups.size:
        reader.add_note(messages.ROWS_SORTED, column=reader.quote_name(column))
    return times


def _are_rows_subdivided(reader: TableReader, rows: IndexArray, occasions: IndexArray) -> bool:
    """Return whether unused columns, such as a size class, tell apart the rows of each of several occasions."""
    columns = [reader.read_column(column).codes[rows] for column in reader.find_columns(UNUSED)]
    columns = [codes for codes in columns if codes.all() and 2 * count_distinct(codes) <= rows.size]
    return bool(occasions.any()) and count_distinct(combine_codes([occasions, *columns], rows.size)) == rows.size


def _split_seasons(reader: TableReader, column: int, factors: list[Factor], rows_are_animals: bool) -> list[Factor]:
    """Three days in one June and three in the next are seldom one closed study, so each run of dates can be a group."""
    codes, cells = reader.read_column(column)
    rows = np.flatnonzero(codes)
    if not rows.size or not (interpretations := list_interpretations(cells[1:])):
        return []
    # Ambiguous dates are taken in the interpretation that spans the least time.
    days = min(interpretations, key=np.ptp).astype(np.int64)[codes[rows] - 1]
    groups = combine_codes([factor.codes[rows] for factor in factors], rows.size)
    order = np.lexsort((days, groups))
    rows = rows[order]
    starts_group = np.diff(groups[order], prepend=-1) > 0
    gaps = np.where(starts_group, 0, np.diff(days[order], prepend=0))
    starts_occasion = gaps > 0 if rows_are_animals else ~starts_group
    if not starts_occasion.any():
        return []
    is_long_gap = gaps >= max(_MIN_SEASON_GAP_DAYS, _MIN_SEASON_GAP_RATIO * np.median(gaps[starts_occasion]))
    runs = np.cumsum(is_long_gap | starts_group) - 1
    has_several_occasions = np.bincount(runs, starts_occasion & ~is_long_gap) > 0
    starts_season = is_long_gap & has_several_occasions[runs] & has_several_occasions[runs - 1]
    first_row = reader.build_mask(rows[starts_season][:1])
    if reader.ask_about_cells(messages.SEASON_GAP, first_row, column, days=gaps[starts_season.argmax()]) != "apart":
        return []
    is_start = starts_season | starts_group
    season_codes = codes.copy()
    season_codes[rows] = codes[rows[is_start]][np.cumsum(is_start) - 1]
    return [Factor("Season from", season_codes, cells)]
