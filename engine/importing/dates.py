"""Parsing columns of dates."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.importing import messages
from engine.importing.cell_parsers import COLONLESS_TIME, LEADING_TIME, MONTH, TIME, YEAR, has_digit, is_date
from engine.importing.encoding import EncodedColumn, rank_codes
from engine.importing.reader import TableReader

Days = NDArray[np.datetime64]

DAY_AND_MONTH = re.compile(r"\d{1,2}(/\d{1,2}|\.\d{1,2}\.)")
# A time is kept if the year follows it, as in Mar 5 10:15 2024.
_TIME = re.compile(rf"{TIME}(?<! \d{{4}})|{COLONLESS_TIME}|^{LEADING_TIME}")
_NUMERIC_DATE = re.compile(r"(\d{1,2})([-/._]) ?(\d{1,2})(?:\2 ?(\d\d|\d{4}))?\.?")
_DAY_MONTH_YEAR_GROUPS = {"day": (1, 3, 4), "month": (3, 1, 4), "year": (4, 3, 1)}
"""The groups of `_NUMERIC_DATE`, by which part comes first."""
_ISO_DATE = re.compile(r"^(\d{4})-(\d\d)-(\d\d)$")
_EXIF_DATE = re.compile(r"^(\d{4}):(\d\d?):")
_COMPACT_DATE = re.compile(r"(19|20)\d{6}")
_SPREADSHEET_SERIAL = re.compile(r"([1-6]\d{4})([.,]\d+)?")
NUMERIC_MONTH = re.compile(rf"{YEAR}[-/](0\d|1[0-2])|(0?\d|1[0-2])[-/]{YEAR}")
_MONTH_AND_DAY_OR_YEAR = re.compile(rf"({MONTH} |(?:0?[1-9]|1[0-2])[-/])(\d\d)", re.IGNORECASE)
_MONTH_AND_NUMBER = re.compile(rf"({MONTH})[-/']?(\d\d?)", re.IGNORECASE)
_RANGE_SEPARATOR = re.compile(r" - | ?[–—] ?| to ")
_LABELLED_DATE = re.compile(r"week (?:of|starting|beginning|commencing|ending) (.+)|[^()]+\((.+)\)", re.IGNORECASE)
_YEARLESS = re.compile(r"\D*\d{1,2}\D*|\d{1,2}[-/.] ?\d{1,2}\.?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
# Supplies the parts that a date lacks. It is a leap year, so that 29 February is valid.
_DEFAULT_DATE = datetime(2000, 1, 1)
_MIN_NEW_YEAR_GAP = timedelta(240)
_HALF_YEAR = np.timedelta64(183, "D")
_MAX_GAP_IN_RUN = np.timedelta64(14, "D")
MAX_PLAUSIBLE_YEAR_SPAN = 50


@dataclass(frozen=True)
class DateColumn:
    cells: EncodedColumn
    days: Days
    """For each of the distinct cells. NaT if it is not a date."""
    is_exact: bool
    """False if the dates give only their order: they have no year, or their day and month could be swapped."""

    @property
    def row_days(self) -> Days:
        return self.days[self.cells.codes]


def read_dates(reader: TableReader, column: int, *, needs_only_order: bool = False) -> DateColumn:
    cells = _undo_spreadsheet_swap(reader, column, reader.read_column(column, strip_time))
    cells = _resolve_day_or_year(reader, column, cells, needs_only_order)
    days_by_order = {order: _parse_days(cells.values, order) for order in _list_possible_orders(cells.values)}
    days, *alternatives = days_by_order.values()
    # NaT differs from itself, so the dates are compared as integers.
    differing = [code for other in alternatives for code in np.flatnonzero(other.view(np.int64) != days.view(np.int64))]
    if differing:
        if needs_only_order and all(np.array_equal(np.argsort(days), np.argsort(other)) for other in alternatives):
            return DateColumn(cells, days, is_exact=False)
        options = {
            order: f"{order.capitalize()} first: {_format_day(order_days[differing[0]])}"
            for order, order_days in days_by_order.items()
        }
        rows = cells.codes == differing[0]
        parts = " or the ".join(options)
        days = days_by_order[reader.ask_about_cells(messages.DATE_ORDER, rows, column, options=options, parts=parts)]
    is_yearless = are_yearless(_expand_month_years(cells.values))
    if is_yearless and (valid_count := np.count_nonzero(~np.isnat(days))):
        first, last = np.argsort(days)[[0, int(valid_count) - 1]].tolist()
        if not needs_only_order or days[last] - days[first] > _HALF_YEAR or days[first] < np.datetime64(_DEFAULT_DATE):
            reader.add_note(messages.YEARLESS_DATES, first=cells.values[first], last=cells.values[last])
    return DateColumn(cells, days, is_exact=not is_yearless)


def _undo_spreadsheet_swap(reader: TableReader, column: int, cells: EncodedColumn) -> EncodedColumn:
    """A spreadsheet in another locale swaps day and month where it can, and leaves the other dates as text."""
    unconverted = [match for cell in cells.values if (match := _NUMERIC_DATE.fullmatch(cell))]
    if not unconverted or any(max(int(match[1]), int(match[3])) <= 12 for match in unconverted):
        return cells
    if any(int(match[3]) > 12 for cell in cells.values if (match := _ISO_DATE.fullmatch(cell))):
        return cells
    swapped = [_ISO_DATE.sub(r"\1-\3-\2", cell) for cell in cells.values]
    rows = np.not_equal(swapped, cells.values)[cells.codes]
    answer = reader.ask_about_cells(messages.SWAPPED_DATES, rows, column, example=unconverted[0][0])
    return EncodedColumn(cells.codes, swapped) if answer == "yes" else cells


def _resolve_day_or_year(
    reader: TableReader, column: int, cells: EncodedColumn, needs_only_order: bool
) -> EncodedColumn:
    if (months := _interpret_as_months(cells.values)) is None:
        return cells
    labels = list(filter(has_digit, cells.values))
    default = "year" if any(not 0 < int(label[-2:]) <= 31 for label in labels) else None
    if needs_only_order and not default and len(list_time_orders(labels)) == 1:
        return cells
    answer = reader.ask_about_cells(messages.DAY_OR_YEAR, cells.map(has_digit), column, default=default)
    return EncodedColumn(cells.codes, months) if answer == "year" else cells


def list_interpretations(cells: Sequence[str]) -> list[Days]:
    """Return each distinct way in which all of `cells` can be parsed as dates."""
    return [days for days in list_partial_interpretations(cells) if not np.isnat(days).any()]


def list_partial_interpretations(cells: Sequence[str]) -> list[Days]:
    """As `list_interpretations`, but with NaT for each cell that is not a date."""
    cells = list(map(strip_time, cells))
    interpretations = (_parse_days(cells, order) for order in _list_possible_orders(cells))
    return list({days.tobytes(): days for days in interpretations}.values())


def list_time_orders(cells: Sequence[str]) -> set[tuple[int, ...]]:
    """Return the rank in time of each of `cells`, for each way of parsing them that gives other ranks."""
    interpretations = list_interpretations(cells)
    if months := _interpret_as_months(cells):
        interpretations += list_interpretations(months)
    return {tuple(rank_codes(days.view(np.int64)).tolist()) for days in interpretations}


def _interpret_as_months(cells: Sequence[str]) -> list[str] | None:
    """Return `cells` with their years in full, if all are like Mar 22 or 03/22, and 22 could be the year."""
    matches = {cell: _MONTH_AND_DAY_OR_YEAR.fullmatch(cell) for cell in cells if has_digit(cell)}
    parts = {cell: (match[1], expand_year(int(match[2]))) for cell, match in matches.items() if match}
    if not parts or len(parts) < len(matches):
        return None
    month_names, years = zip(*parts.values(), strict=True)
    # 27 May, 28 May and 1 June are a run of days, which would be decades apart as months.
    has_short_gaps = any(
        (np.diff(np.sort(days)) <= _MAX_GAP_IN_RUN).all() for days in list_interpretations(list(parts))
    )
    if max(years) - min(years) > MAX_PLAUSIBLE_YEAR_SPAN or (has_short_gaps and len(set(month_names)) > 1):
        return None
    return ["{}{}".format(*parts[cell]) if cell in parts else cell for cell in cells]


def strip_time(cell: str) -> str:
    return _TIME.sub("", cell)


def is_date_in_digits(cell: str) -> bool:
    return any(
        pattern.fullmatch(cell) for pattern in (_SPREADSHEET_SERIAL, _COMPACT_DATE, NUMERIC_MONTH, DAY_AND_MONTH)
    )


def parse_date_ranges(labels: Sequence[str]) -> list[str] | None:
    """Return the first or last date of each of `labels`, such as "1-7 Apr" or "Week of 1 Apr".

    Return None unless all are ranges, and their dates are distinct.
    """
    dates = list(map(_parse_date_range, labels))
    return dates if all(dates) and len(set(dates)) == len(set(labels)) else None


def _parse_date_range(label: str) -> str:
    """Return "7 Apr" for "1-7 Apr", "Apr 1 2024" for "Apr 1-7, 2024", and "" if `label` is not a range of dates."""
    if match := _LABELLED_DATE.fullmatch(label):
        label = match[1] or match[2]
        if is_date(label):
            return label
    parts = _RANGE_SEPARATOR.split(label) if _RANGE_SEPARATOR.search(label) else label.split("-")
    if len(parts) != 2:
        return ""
    first, last = parts
    if is_date(last) or DAY_AND_MONTH.fullmatch(last):
        return last
    return " ".join([first, *re.findall(YEAR, last)]) if is_date(first) and has_digit(last) else ""


def _list_possible_orders(cells: Sequence[str]) -> list[str]:
    """Return which of day, month and year could come first in the dates that have only digits."""
    matches = [match for cell in cells if (match := _NUMERIC_DATE.fullmatch(cell))]
    # No locale writes the month first with full stops.
    if any(int(match[1]) > 12 or match[2] == "." for match in matches):
        orders = ["day"]
    else:
        orders = ["month"] if any(int(match[3]) > 12 for match in matches) else ["day", "month"]
    # In 24-03-05, 24-03-14 and 24-04-01, the first number varies least, as a year does.
    if all(len(match[1]) == len(match[4] or "") == 2 and int(match[3]) <= 12 for match in matches):
        firsts, lasts = ({int(match[group]) for match in matches} for group in (1, 4))
        if len(firsts) < len(lasts) and max(lasts) <= 31:
            orders.append("year")
    return orders


def _parse_days(cells: Sequence[str], order: str) -> Days:
    cells = _expand_month_years(cells)
    if are_yearless(cells):
        days = _unwrap_new_year([_parse_day(cell, order) for cell in cells])
    else:
        days = [None if _YEARLESS.fullmatch(cell) else _parse_day(cell, order) for cell in cells]
    return np.array(days, dtype="datetime64[D]")


def _expand_month_years(cells: Sequence[str]) -> Sequence[str]:
    """Mar-22 is a spreadsheet's format for March 2022, unless other cells, such as Apr-1, show that 22 is a day."""
    numbers = [match[2] for cell in cells if (match := _MONTH_AND_NUMBER.fullmatch(cell))]
    years = [expand_year(int(number)) for number in numbers]
    if not numbers or min(map(len, numbers)) == 1:
        return cells
    if max(years) - min(years) > MAX_PLAUSIBLE_YEAR_SPAN and max(map(int, numbers)) <= 31:
        return cells
    matches = map(_MONTH_AND_NUMBER.fullmatch, cells)
    return [
        f"{match[1]} {expand_year(int(match[2]))}" if match else cell
        for cell, match in zip(cells, matches, strict=True)
    ]


def expand_year(year: int) -> int:
    """A two-digit year is the latest such year that is at most one year in the future."""
    latest = date.today().year + 1
    return year if year >= 100 else latest - (latest - year) % 100


def are_yearless(cells: Sequence[str]) -> bool:
    return all(_YEARLESS.fullmatch(cell) for cell in cells if has_digit(cell))


def _unwrap_new_year(days: list[date | None]) -> list[date | None]:
    """Without a year, 30 Dec precedes 2 Jan if it is written first and the gap in the other order is far longer."""
    valid_days = list(filter(None, days))
    gaps = [(later - earlier, later) for earlier, later in pairwise(sorted(valid_days))]
    longest_gap, start = max(gaps, default=(timedelta(), date.min))
    if longest_gap < _MIN_NEW_YEAR_GAP or valid_days[0] < start:
        return days
    return [day.replace(year=day.year - 1) if day and day >= start else day for day in days]


def _parse_day(cell: str, order: str) -> date | None:
    with suppress(ValueError, OverflowError):
        if match := _NUMERIC_DATE.fullmatch(cell):
            # dateutil would silently swap day and month where one order is impossible.
            day, month, year = match.group(*_DAY_MONTH_YEAR_GROUPS[order])
            return date(_DEFAULT_DATE.year if year is None else expand_year(int(year)), int(month), int(day))
        if _ISO_DATE.fullmatch(cell) or _COMPACT_DATE.fullmatch(cell):
            return date.fromisoformat(cell)
        if match := _SPREADSHEET_SERIAL.fullmatch(cell):
            return _SPREADSHEET_EPOCH + timedelta(int(match[1]))
        if is_date(cell) or NUMERIC_MONTH.fullmatch(cell) or re.fullmatch(YEAR, cell):
            text = _EXIF_DATE.sub(r"\1-\2-", cell.replace("_", "-"))
            parsed: datetime = _create_parser().parse(text, default=_DEFAULT_DATE, ignoretz=True)
            return parsed.date()
    return None


@cache
def _create_parser() -> Any:
    from dateutil.parser import parser, parserinfo  # noqa: PLC0415 - not needed for a typed list

    settings = parserinfo()
    settings.convertyear = lambda year, _is_century_specified=False: expand_year(year)
    return parser(settings)


def _format_day(day: np.datetime64) -> str:
    value = day.item()
    return f"{value.day} {value:%B %Y}" if isinstance(value, date) else "no such day"
