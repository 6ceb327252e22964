"""The robust design in a table: a log with sessions or dates, or histories whose occasions fall into sessions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.designs.robust import SESSION_LENGTHS, messages
from engine.designs.robust.log_reading import are_date_parts, read_log
from engine.designs.robust.session_detection import find_heading_sessions, find_session_starts, find_spaced_lengths
from engine.importing import header_aliases as aliases
from engine.importing import validators
from engine.importing.capture_layouts import OCCASION_FIELD, build_capture_layouts, can_be_occasion
from engine.importing.cell_parsers import CellType
from engine.importing.dates import list_partial_interpretations, strip_time
from engine.importing.grouping import Population, Populations
from engine.importing.header_aliases import Aliases, build_label_pattern
from engine.importing.histories import HistoryGroup, read_histories
from engine.importing.layout import Confidence, Field, ImportSchema, Layout, Match, Roles
from engine.importing.occasions import SPACED_OCCASIONS, find_occasion_columns
from engine.importing.reader import TableReader
from engine.importing.sample import ColumnSample, TableSample, has_dates, has_flags, has_values
from engine.importing.time_validators import check_occasion_order
from engine.survival.columns import INTERVALS, NAMES
from engine.survival.importing import SURVIVAL_FIELDS, parse_mark_intervals, read_mark_times, read_populations
from engine.table.roles import DATE, HISTORY, INDIVIDUAL, OCCASION, PERIOD, PRESENCE, Role

_SESSION = Aliases(
    build_label_pattern("((trapping|sampling|primary) )?(session|season|period)|primary( (occ|occasion|sample|visit))?")
)
_TRIP = Aliases(build_label_pattern("trip|survey|round|census|visit|week"))
_INNER_OCCASION = Aliases(
    build_label_pattern("((trap|trapping|secondary) ?)?(night|occasion|occ)|secondary( period| session)?|check")
)


def _read(reader: TableReader) -> Populations:
    return read_populations(reader, _read_groups, _build_population, (SESSION_LENGTHS, NAMES, INTERVALS))


def _read_groups(reader: TableReader) -> list[HistoryGroup]:
    """Return the groups, in which each occasion's label is the name of its session. There may be no labels."""
    groups = read_log(reader) if find_occasion_columns(reader) else _read_wide_groups(reader)
    return [group if all(group.is_sampled) else _keep_unsampled_sessions(group) for group in groups]


def _read_wide_groups(reader: TableReader) -> list[HistoryGroup]:
    groups = read_histories(reader, SPACED_OCCASIONS)
    if (column := reader.find_column(HISTORY)) is None:
        names = find_heading_sessions(list(map(" ".join, groups[0].occasion_labels)))
    else:
        times = read_mark_times(reader, len(groups[0].is_sampled))
        lengths = find_spaced_lengths(reader.read_column(column).values)
        if times is not None and not np.diff(times).all():
            lengths = np.unique(times, return_counts=True)[1].tolist()
        names = [f"Session {number}" for number, length in enumerate(lengths, 1) for _ in range(length)]
    return [replace(group, occasion_labels=[(name,) for name in names]) for group in groups]


def _keep_unsampled_sessions(group: HistoryGroup) -> HistoryGroup:
    """A session in which `group` was never sampled keeps its digits as zeros, so that its time still counts."""
    sampled_sessions = set(group.sampled_labels)
    is_kept = [label not in sampled_sessions for label in group.occasion_labels]
    if not any(is_kept):
        return group
    values = [
        "".join("0" if keeps else digit for digit, keeps in zip(history, is_kept, strict=False))
        for history in group.histories.values
    ]
    return replace(group, histories=group.histories._replace(values=values))


def _build_population(reader: TableReader, group: HistoryGroup) -> Population:
    inputs: dict[str, object] = {"histories": group.tally(group.counts)}
    length_by_name = Counter(name for name, *_ in group.sampled_labels if name)
    if length_by_name:
        inputs["session_lengths"] = list(length_by_name.values())
        # The sessions in a column of histories have no names of their own.
        if not reader.find_columns(HISTORY):
            inputs["names"] = list(length_by_name)
    intervals = parse_mark_intervals(reader.answers)
    if intervals.size == len(group.is_sampled) - 1 and not intervals.all() and (intervals[intervals > 0] != 1).any():
        inputs["intervals"] = intervals[intervals > 0].tolist()
    return Population(inputs, group.group)


def _find_session_columns(sample: TableSample, columns: Sequence[ColumnSample], roles: Roles) -> Match:
    """A month is a session only in a table without dates, in which clusters show the sessions better."""
    has_date_parts = are_date_parts([column.heading for column in columns])
    columns = [column for column in columns if column.varies and column.has_repeats]
    years = [column for column in columns if aliases.YEAR.matches(column.heading)][:1]
    named = [column for column in columns if _SESSION.matches(column.heading)]
    if any(_INNER_OCCASION.matches(column.heading) or aliases.DAY.matches(column.heading) for column in columns):
        named += [column for column in columns if _TRIP.matches(column.heading)]
    if has_date_parts:
        return Match(named[:1], Confidence.CERTAIN)
    if DATE not in roles.values():
        named += [column for column in columns if aliases.MONTH.matches(column.heading)]
    # With one session a year, the years also give the intervals.
    if years and named and DATE not in roles.values() and sample.are_equivalent(named[0].index, years[0].index):
        named = []
    # A session whose label never recurs in a later year needs no year, and may then span the new year.
    if years and named and not _recurs_across_years(named[0], years[0]):
        years = []
    return Match([*years, *named[:1]], Confidence.CERTAIN)


def _recurs_across_years(session: ColumnSample, year: ColumnSample) -> bool:
    """Sessions that are numbered through the study give fewer pairs of the two, even if each new year splits one."""
    pair_count = len(set(zip(year.cells, session.cells, strict=True)))
    is_numbered = session.type is not CellType.TEXT and not aliases.MONTH.matches(session.heading)
    return not is_numbered or pair_count >= len(session.distinct_values) + len(year.distinct_values)


def _find_occasion_columns(_sample: TableSample, columns: Sequence[ColumnSample], roles: Roles) -> Match:
    if DATE in roles.values():
        return Match()
    if are_date_parts([column.heading for column in columns]):
        return Match([each for each in columns if aliases.CALENDAR_PARTS.matches(each.heading)], Confidence.CERTAIN)
    steps = [column for column in columns if aliases.TIME_STEP.matches(column.heading) and _is_occasion_label(column)]
    return Match(steps[:1], Confidence.CERTAIN if len(steps) == 1 else Confidence.HINT)


def _find_date_column(_sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    dated = [column for column in columns if has_dates(column) and not aliases.is_recognized(column.heading)]
    return Match(dated[:1], Confidence.HINT)


def _is_occasion_label(column: ColumnSample) -> bool:
    return column.varies and can_be_occasion(column) and not has_dates(column)


def _has_log_sessions(sample: TableSample, roles: Roles) -> bool:
    """Return whether the log has sessions of several occasions, and individuals that recur between them."""

    def find_columns(*keys: Role) -> list[int]:
        return [column for column, role in roles.items() if role in keys]

    sessions, occasions, individuals = find_columns(PERIOD), find_columns(OCCASION, DATE), find_columns(INDIVIDUAL)
    if are_date_parts([sample.columns[column].heading for column in occasions]):
        return _has_date_clusters(_join_date_parts([sample.columns[column] for column in occasions]))
    sessions = sessions or find_columns(OCCASION)[:-1]
    if not sessions:
        return any(_has_date_clusters(sample.columns[column].distinct_values) for column in find_columns(DATE))
    has_several_occasions = any(sample.is_dividing(column, *sessions) for column in occasions)
    return has_several_occasions and any(sample.is_dividing(column, *individuals) for column in sessions)


def _join_date_parts(columns: Sequence[ColumnSample]) -> list[str]:
    parts = [
        next(column.cells for column in columns if part.matches(column.heading))
        for part in (aliases.YEAR, aliases.MONTH, aliases.DAY)
    ]
    return list(dict.fromkeys(map("-".join, zip(*parts, strict=True))))


def _has_date_clusters(cells: Sequence[str]) -> bool:
    """Cells that are not dates are skipped, since reading reports them."""
    dates = list(dict.fromkeys(map(strip_time, cells)))
    return any(find_session_starts(days).size for days in list_partial_interpretations(dates))


def _has_history_sessions(sample: TableSample, roles: Roles) -> bool:
    histories = [value for column, role in roles.items() if role == HISTORY for value in sample.columns[column].values]
    return not parse_mark_intervals(sample.answers).all() or bool(find_spaced_lengths(histories))


def _has_heading_sessions(sample: TableSample, roles: Roles) -> bool:
    headings = [sample.columns[column].heading for column in sorted(roles) if roles[column] == PRESENCE]
    return bool(find_heading_sessions(headings))


def _has_flag_columns(sample: TableSample, roles: Roles) -> bool:
    """Otherwise the session and night of a log with only one session would pass for two occasions."""
    return any(has_flags(sample.columns[column]) for column, role in roles.items() if role == PRESENCE)


def _build_layouts() -> tuple[Layout, ...]:
    lengths_field = Field(SESSION_LENGTHS, has_values, (Aliases("occasions in each session"),), min_columns=0)
    log, history, matrix, _ = build_capture_layouts(_read, SPACED_OCCASIONS, (*SURVIVAL_FIELDS, lengths_field))
    individual_field, _, *other_fields = log.fields
    time_fields = (
        Field(DATE, has_dates, (aliases.DATE, aliases.OCCASION), min_columns=0, find=_find_date_column),
        Field(PERIOD, has_values, (), min_columns=0, max_columns=3, find=_find_session_columns, label="Session"),
        replace(
            OCCASION_FIELD,
            accepts=_is_occasion_label,
            aliases=(_INNER_OCCASION, aliases.OCCASION),
            find=_find_occasion_columns,
            variant=None,
            substitutes=(DATE,),
        ),
    )
    log = replace(
        log,
        fields=(individual_field, *time_fields, *other_fields),
        condition=_has_log_sessions,
        validators=(
            *(check for check in log.validators if check is not validators.check_unused_times),
            check_occasion_order,
        ),
    )
    return (
        replace(log, suits=_has_log_sessions, suggestion=messages.SUGGESTION),
        replace(history, suits=_has_history_sessions, suggestion=messages.SUGGESTION),
        replace(matrix, condition=_has_flag_columns, suits=_has_heading_sessions, suggestion=messages.SUGGESTION),
    )


IMPORT_SCHEMA = ImportSchema(_build_layouts())
