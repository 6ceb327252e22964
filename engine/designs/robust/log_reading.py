"""Reading a log of captures into sessions of occasions."""

from dataclasses import replace

import numpy as np

from engine.designs.robust import messages
from engine.designs.robust.session_detection import find_session_starts
from engine.importing import header_aliases as aliases
from engine.importing.dates import Days, list_interpretations, read_dates
from engine.importing.encoding import Codes, combine_codes
from engine.importing.encounters import EncounterRows, read_encounters
from engine.importing.grouping import read_factors
from engine.importing.histories import HistoryGroup, tally_encounters
from engine.importing.occasions import OCCASIONS, Occasions, read_occasions
from engine.importing.reader import TableReader
from engine.importing.templates import QuestionTemplate
from engine.importing.time_labels import argsort_by_time
from engine.numerics.arrays import IndexArray
from engine.table.roles import DATE, OCCASION, PERIOD

_SESSION_UNIT = QuestionTemplate(
    "sessions",
    "Dates are grouped into one session for each:",
    {"month": "Month", "year": "Year"},
    is_setting=True,
)
_ISOLATED_DATE = QuestionTemplate(
    "isolated-date",
    "{cell}, far from the other dates of its session. Is it mistyped?",
    {"leave": "Yes, leave out {rows}", "data": "No, it is right"},
    "If so, correct it.",
)
# A date is isolated if it has few rows, in a log whose typical date has many, and no other date is near it.
_MAX_ISOLATED_ROWS = 2
_MIN_TYPICAL_ROWS = 5
_MIN_ISOLATION_DAYS = 14
_CLUSTER_OPTION = {"cluster": "Run of dates between gaps"}
_YEAR_OR_CLUSTER = replace(_SESSION_UNIT, options={**_CLUSTER_OPTION, "year": "Year"})
_MAX_GAP_IN_SESSION = np.timedelta64(270, "D")
"""After a longer gap, a session's label has been used again in another year."""


def read_log(reader: TableReader) -> list[HistoryGroup]:
    """Return the groups, in which each occasion's label is the name of its session. It is "" if there are none."""
    session_columns, occasion_columns = _split_time_columns(reader)
    if (date_column := reader.find_column(DATE)) is not None:
        _ask_about_isolated_dates(reader, session_columns, date_column)
    encounters = read_encounters(reader, OCCASIONS, [*session_columns, *occasion_columns, *reader.find_columns(DATE)])
    days = _read_days(reader, encounters)
    sessions = _read_sessions(reader, session_columns, encounters.rows, days)
    # A night may span two dates, and sites may start on different days, so numbered occasions are preferred.
    within_codes = encounters.occasions if days is None else days.astype(np.int64) - days.astype(np.int64).min()
    if occasion_columns:
        numbered_codes = read_occasions(reader, occasion_columns, OCCASIONS).codes[encounters.rows]
        if combine_codes([sessions.codes, numbered_codes], numbered_codes.size).max() >= len(sessions.labels):
            within_codes = numbered_codes
    codes, labels = _number_occasions(sessions, within_codes)
    OCCASIONS.check_count(len(labels))
    factors = read_factors(reader)
    # Unlabelled, each occasion on which a group has no catch counts as not sampled for that group.
    encounters = encounters._replace(occasions=codes, occasion_labels=[()] * len(labels))
    groups = [
        replace(each, occasion_labels=labels) for each in tally_encounters(reader, factors, encounters, OCCASIONS)
    ]
    if all(aliases.CATEGORY.matches(each.heading) or aliases.SPECIES.matches(each.heading) for each in factors):
        # Sexes and species are caught in the same traps, so an occasion without a catch of one was still sampled.
        groups = [_mark_all_sampled(group) for group in groups]
    return groups


def _number_occasions(sessions: Occasions, within_codes: Codes) -> Occasions:
    """Return each entry's occasion, labelled by its session. A session without entries keeps one empty occasion."""
    empty_sessions = np.setdiff1d(range(len(sessions.labels)), sessions.codes)
    session_codes = np.append(sessions.codes, empty_sessions)
    codes = combine_codes([session_codes, np.pad(within_codes, (0, empty_sessions.size))], session_codes.size)
    labels = [sessions.labels[code] for code in session_codes[np.unique(codes, return_index=True)[1]]]
    return Occasions(codes[: within_codes.size], labels)


def _ask_about_isolated_dates(reader: TableReader, session_columns: list[int], date_column: int) -> None:
    """A mistyped date would otherwise add a session, or move the start of one."""
    days = read_dates(reader, date_column).row_days
    rows = np.flatnonzero(reader.is_included & ~np.isnat(days))
    if not rows.size:
        return
    sessions = combine_codes([reader.read_column(column).codes[rows] for column in session_columns], rows.size)
    offsets = (days[rows] - days[rows].min()).astype(np.int64)
    # Each session has its own range of keys, so that only its own dates can be near.
    keys = sessions * (offsets.max() + _MIN_ISOLATION_DAYS + 1) + offsets
    keys, key_indices, row_counts = np.unique(keys, return_inverse=True, return_counts=True)
    is_gap = np.diff(keys, prepend=-np.inf, append=np.inf) > _MIN_ISOLATION_DAYS
    if np.median(row_counts) >= _MIN_TYPICAL_ROWS:
        is_isolated = is_gap[:-1] & is_gap[1:] & (row_counts <= _MAX_ISOLATED_ROWS)
        reader.ask_about_cells(_ISOLATED_DATE, reader.build_mask(rows[is_isolated[key_indices]]), date_column)


def _mark_all_sampled(group: HistoryGroup) -> HistoryGroup:
    values = [history.replace(".", "0") for history in group.histories.values]
    return replace(group, histories=group.histories._replace(values=values))


def _split_time_columns(reader: TableReader) -> tuple[list[int], list[int]]:
    """Return the columns of the session and of the occasion. Of several occasion columns, the outer are the session."""
    session_columns, occasion_columns = reader.find_columns(PERIOD), reader.find_columns(OCCASION)
    headings = [reader.headings[column] for column in (*session_columns, *occasion_columns)]
    if not session_columns and not are_date_parts(headings):
        return occasion_columns[:-1], occasion_columns[-1:]
    return session_columns, occasion_columns


def are_date_parts(headings: list[str]) -> bool:
    """Return whether `headings` include those of a year, a month and a day."""
    return all(any(map(part.matches, headings)) for part in (aliases.YEAR, aliases.MONTH, aliases.DAY))


def _read_days(reader: TableReader, encounters: EncounterRows) -> Days | None:
    """Return the date of each encounter, or None if the table has none. A date without a year is in 2000 or 2001."""
    if (column := reader.find_column(DATE)) is not None:
        return read_dates(reader, column).row_days[encounters.rows]
    if are_date_parts([reader.headings[column] for column in reader.find_columns(PERIOD, OCCASION)]):
        for days in list_interpretations(list(map(" ".join, encounters.occasion_labels))):
            return days[encounters.occasions]
    return None


def _read_sessions(reader: TableReader, columns: list[int], rows: IndexArray, days: Days | None) -> Occasions:
    """Return the session of each of `rows`. With `days`, the sessions are named by their first dates."""
    date_column = reader.find_column(DATE)
    has_years = date_column is None or read_dates(reader, date_column).is_exact
    if days is None or (columns and not has_years):
        return _read_labelled_sessions(reader, columns, rows)
    if columns:
        codes = _split_reused_labels(_read_labelled_sessions(reader, columns, rows).codes, days)
        if all(aliases.YEAR.matches(reader.headings[column]) for column in columns):
            codes = _split_years(reader, codes, days)
    else:
        codes = _group_days(reader, days)
    order = days.argsort()
    first_entries = order[np.sort(np.unique(codes[order], return_index=True)[1])]
    if has_years or date_column is None:
        names = list(map(str, days[first_entries]))
    else:
        names = [reader.table.get_cell(row, date_column) for row in rows[first_entries].tolist()]
    if len(set(names)) < len(names):
        raise messages.SESSIONS_START_TOGETHER.build(name=max(names, key=names.count))
    reader.add_note(messages.SESSIONS_DATED, count=len(names), first=names[0], last=names[-1])
    return Occasions(codes[first_entries].argsort()[codes], [(name,) for name in names])


def _read_labelled_sessions(reader: TableReader, columns: list[int], rows: IndexArray) -> Occasions:
    if not columns:
        return Occasions(np.zeros(rows.size, np.intp), [("",)])
    columns = sorted(columns, key=lambda column: not aliases.YEAR.matches(reader.headings[column]))
    sessions = read_occasions(reader, columns, OCCASIONS)
    codes, names = sessions.codes[rows], sessions.names
    # Seasons that recur each year are ordered within their years, and not as one cycle.
    order = (argsort_by_time(names) if len(columns) > 1 else None) or list(range(len(names)))
    return Occasions(np.argsort(order)[codes], [(names[index],) for index in order])


def _group_days(reader: TableReader, days: Days) -> IndexArray:
    """Return the session of each of `days`. Unless they form clusters, the user must choose the unit."""
    starts = find_session_starts(days)
    unit = (
        reader.ask(_SESSION_UNIT, options=_CLUSTER_OPTION, default="cluster")
        if starts.size
        else reader.ask(_SESSION_UNIT)
    )
    if unit == "cluster":
        return starts.searchsorted(days, side="right") - 1
    return np.unique(days.astype(f"datetime64[{unit[0].upper()}]"), return_inverse=True)[1]


def _split_years(reader: TableReader, year_codes: IndexArray, days: Days) -> IndexArray:
    """If a year has several clusters of dates, each is a session, unless the user chooses the years."""
    starts = find_session_starts(days)
    if starts.size > year_codes.max() + 1 and reader.ask(_YEAR_OR_CLUSTER, default="cluster") == "cluster":
        return starts.searchsorted(days, side="right") - 1
    return year_codes


def _split_reused_labels(label_codes: Codes, days: Days) -> IndexArray:
    order = np.lexsort((days, label_codes))
    is_new_session = (np.diff(label_codes[order]) > 0) | (np.diff(days[order]) > _MAX_GAP_IN_SESSION)
    return np.append(0, is_new_session.cumsum())[order.argsort()]
