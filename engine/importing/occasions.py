"""Each row's occasion or list, from columns of labels or dates. Occasions are ordered by time, never by spelling."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from engine.importing import header_aliases, messages
from engine.importing.cell_parsers import parse_integer
from engine.importing.dates import DateColumn, Days, list_interpretations, read_dates
from engine.importing.encoding import Codes, EncodedColumn, combine_codes
from engine.importing.reader import TableReader
from engine.importing.time_labels import argsort_by_time, compute_time_keys, parse_month
from engine.importing.values import read_labels, resolve_blanks
from engine.limits import MAX_LISTS, MAX_OCCASIONS
from engine.table.roles import DATE, LIST, OCCASION, PERIOD

_CALENDAR_UNITS = ("day", "week", "month", "year")
_CALENDAR_ALIASES = (header_aliases.YEAR, header_aliases.MONTH, header_aliases.DAY)
_MAX_POOLED_OCCASIONS = 40
_YEAR = np.timedelta64(365, "D")


@dataclass(frozen=True)
class Axis:
    """What the digits of a design's capture histories stand for."""

    noun: str
    max_count: int
    is_ordered: bool
    has_intervals: bool = False
    """Whether the time between occasions matters, and not only their order."""

    def check_count(self, count: int) -> None:
        if count > self.max_count:
            raise messages.TOO_MANY_OCCASIONS.build(count=count, noun=self.noun, limit=self.max_count)


OCCASIONS = Axis("occasion", MAX_OCCASIONS, is_ordered=True)
SPACED_OCCASIONS = Axis("occasion", MAX_OCCASIONS, is_ordered=True, has_intervals=True)
LISTS = Axis("list", MAX_LISTS, is_ordered=False)


class Occasions(NamedTuple):
    codes: Codes
    """For each included row, an index into `labels`."""
    labels: list[tuple[str, ...]]
    """For each occasion in order, its label in each of the columns that make it up, such as session and night."""

    @property
    def names(self) -> list[str]:
        return list(map(" ".join, self.labels))


def find_occasion_columns(reader: TableReader) -> list[int]:
    """Return the columns that make up an occasion, outermost first. A period is one if the layout has that field."""
    has_sessions = reader.layout is not None and PERIOD in reader.layout.roles
    return (reader.find_columns(PERIOD) if has_sessions else []) + reader.find_columns(OCCASION, DATE, LIST)


def read_occasions(reader: TableReader, columns: Sequence[int], axis: Axis) -> Occasions:
    """Return the combinations of `columns` that occur. Columns of the year, the month and the day make a date."""
    if len(date_columns := reader.find_columns(DATE)) > 1 and date_columns[1] in columns:
        raise messages.CONFLICTING_ROLES.build(
            first=reader.quote_name(date_columns[0]), second=reader.quote_name(date_columns[1])
        )
    units = [
        next((unit for unit, aliases in enumerate(_CALENDAR_ALIASES) if aliases.matches(reader.headings[column])), -1)
        for column in columns
    ]
    if len(columns) > 1 and min(units) >= 0:
        columns = [column for _, column in sorted(zip(units, columns, strict=True))]
        if sorted(units) == list(range(len(units))):
            return _pool_dates(reader, columns[0], _join_date_parts(reader, columns), axis.has_intervals)
    parts = [
        _read_dated_occasions(reader, column, axis.has_intervals)
        if reader.roles[column] == DATE
        else _read_named_occasions(reader, column, axis.is_ordered, fills_gaps=len(columns) == 1)
        for column in columns
    ]
    if len(parts) == 1:
        return parts[0]
    rows = np.flatnonzero(reader.is_included)
    codes = np.zeros(reader.table.row_count, np.intp)
    codes[rows] = combine_codes([part.codes[rows] for part in parts], rows.size)
    first_rows = rows[np.unique(codes[rows], return_index=True)[1]]
    return Occasions(codes, [tuple(part.labels[part.codes[row]][0] for part in parts) for row in first_rows])


def sort_columns_by_time(reader: TableReader, columns: list[int], axis: Axis) -> list[int]:
    """For a table with a column for each occasion or list."""
    axis.check_count(len(columns))
    order = argsort_by_time([reader.headings[column] for column in columns]) if axis.is_ordered else None
    if order and order != sorted(order):
        columns = [columns[index] for index in order]
        reader.add_note(
            messages.COLUMNS_SORTED, first=reader.quote_name(columns[0]), last=reader.quote_name(columns[-1])
        )
    return columns


def _read_named_occasions(reader: TableReader, column: int, is_ordered: bool, *, fills_gaps: bool) -> Occasions:
    cells = read_labels(reader, column)
    if not cells.codes.any():
        raise messages.EMPTY_COLUMN.build(column=reader.quote_name(column))
    if len(cells.values) <= MAX_OCCASIONS:
        cells = _correct_misspellings(reader, column, cells)
    labels = cells.values[1:]
    keys = compute_time_keys(labels) if is_ordered else None
    if keys is None:
        if is_ordered:
            reader.add_note(messages.ORDER_OF_APPEARANCE, first=labels[0], last=labels[-1])
        return Occasions(cells.codes - 1, [(label,) for label in labels])
    # "Tue" and "Tuesday", or 2 and 02, have the same key and are one occasion.
    label_by_key = dict(zip(keys, labels, strict=True))
    numbers = [parse_integer(label) or 0 for label in labels]
    if (
        fills_gaps
        and min(numbers) == 1
        and len(label_by_key) < max(numbers) <= min(1.25 * len(labels) + 1, MAX_OCCASIONS)
    ):
        absent = [number for number in range(1, max(numbers)) if number not in numbers]
        reader.add_note(messages.EMPTY_OCCASIONS, numbers=list(map(str, absent)))
        label_by_key |= {number: str(number) for number in absent}
    rank_by_key = {key: rank for rank, key in enumerate(sorted(label_by_key))}
    ranks = np.array([0, *(rank_by_key[key] for key in keys)])
    return Occasions(ranks[cells.codes], [(label_by_key[key],) for key in rank_by_key])


def _correct_misspellings(reader: TableReader, column: int, cells: EncodedColumn) -> EncodedColumn:
    """A label that occurs once and resembles a common one would otherwise add an occasion or a list."""
    counts = np.bincount(cells.codes, minlength=len(cells.values))
    common_labels = [label for label, count in zip(cells.values[1:], counts[1:], strict=True) if count > 2]
    labels = list(cells.values)
    for code in np.flatnonzero(counts[1:] == 1) + 1:
        for match in get_close_matches(labels[code], common_labels, n=1, cutoff=0.8):
            if argsort_by_time([match, labels[code]]) is None and len(match.split()[-1]) > 2:
                rows = cells.codes == code
                if (
                    reader.ask_about_cells(messages.MISSPELLING, rows, column, subject=labels[code], match=match)
                    == "same"
                ):
                    labels[code] = match
    return cells.replace_values(labels)


def _join_date_parts(reader: TableReader, columns: Sequence[int]) -> DateColumn:
    """`columns` have the year, the month and perhaps the day."""
    cells = [read_labels(reader, column) for column in columns]
    codes = combine_codes([part.codes for part in cells], reader.table.row_count)
    texts = [""]
    for row in np.unique(codes, return_index=True)[1]:
        year, month, day = [*(part.values[part.codes[row]] for part in cells), "1"][:3]
        texts.append(f"{day}.{parse_month(month)}.{year}")
    days = np.array([next(iter(list_interpretations([text])), [None])[0] for text in texts], dtype="datetime64[D]")
    return DateColumn(EncodedColumn(codes + 1, texts), days, is_exact=True)


def _read_dated_occasions(reader: TableReader, column: int, has_intervals: bool) -> Occasions:
    unit = reader.answers.get(messages.POOLING.key)
    dates = read_dates(reader, column, needs_only_order=not has_intervals and unit not in _CALENDAR_UNITS[1:])
    days = np.unique(dates.days[~np.isnat(dates.days)])
    if not has_intervals and unit not in _CALENDAR_UNITS and days.size > MAX_OCCASIONS and np.ptp(days) > _YEAR:
        # Years of sightings are pooled as for an open population, so that the result can suggest that design.
        return _read_dated_occasions(reader, column, has_intervals=True)
    return _pool_dates(reader, column, dates, has_intervals)


def _pool_dates(reader: TableReader, column: int, dates: DateColumn, has_intervals: bool) -> Occasions:
    """Return an occasion for each day, week, month, year or session that has captures."""
    days = np.unique(dates.days[~np.isnat(dates.days)])
    default_unit = _select_pooling(days) if has_intervals or days.size > MAX_OCCASIONS else "day"
    unit = reader.ask(messages.POOLING, default=default_unit)
    if unit == "week" and not dates.is_exact:
        raise messages.WEEK_WITHOUT_YEAR.build()
    codes = resolve_blanks(reader, column, dates.cells.codes)
    reader.reject_cells(np.isnat(dates.days)[codes], column, messages.NOT_A_DATE)
    periods, first_indices, ranks = np.unique(_truncate_days(dates.days, unit), return_index=True, return_inverse=True)
    prefix = "Week of " if unit == "week" else ""
    labels: list[tuple[str, ...]] = [
        (f"{prefix}{period}" if dates.is_exact else dates.cells.values[index],)
        for period, index in zip(periods, first_indices, strict=True)
        if not np.isnat(period)
    ]
    if unit != "day":
        reader.add_note(messages.DATES_POOLED, date_count=days.size, occasion_count=len(labels), unit=unit)
    return Occasions(ranks[codes], labels)


def _select_pooling(days: Days) -> str:
    if len(find_date_clusters(days)) < days.size:
        return "session"
    if days.size <= MAX_OCCASIONS:
        return "day"
    counts = {unit: np.unique(_truncate_days(days, unit)).size for unit in _CALENDAR_UNITS}
    return next((unit for unit, count in counts.items() if count <= _MAX_POOLED_OCCASIONS), "year")


def _truncate_days(days: Days, unit: str) -> Days:
    if unit == "session":
        clusters = find_date_clusters(np.unique(days[~np.isnat(days)]))
        middle_by_day = {day: cluster[cluster.size // 2] for cluster in clusters for day in cluster}
        return np.array([middle_by_day.get(day, day) for day in days], dtype=days.dtype)
    if unit == "week":
        # NumPy's weeks start on Thursday.
        return np.asarray(days - ((days.astype(np.int64) + 3) % 7).astype("timedelta64[D]"))
    return np.asarray(days, f"datetime64[{unit[0].upper()}]")


def find_date_clusters(days: Days) -> list[Days]:
    """Split sorted, distinct `days` into three or more runs between long gaps. Failing that, each day is a run."""
    gaps = np.diff(days).astype(float)
    gap_sizes = np.unique(gaps)
    for index in np.argsort(gap_sizes[:-1] / gap_sizes[1:]):
        is_long = gaps > gap_sizes[index]
        clusters = np.split(days, np.flatnonzero(is_long) + 1)
        if (
            3 <= len(clusters) <= days.size / 2
            and gap_sizes[index + 1] >= max(1.5 * gap_sizes[index], 5 * np.median(gaps[~is_long]))
            and np.median([np.ptp(cluster).astype(float) for cluster in clusters]) <= np.median(gaps[is_long])
        ):
            return clusters
    return list(days[:, None])
