"""Two samples in strata in a table: a row for each stratum, a matrix, or a row for each tagged individual."""

import re
from collections.abc import Sequence
from dataclasses import replace

from engine.designs.stratified import NOT_RECAPTURED, RECOVERY_STRATUM, RECOVERY_TIME, RELEASE_TIME, messages
from engine.designs.stratified.reading.columns import CATCH_TABLE
from engine.designs.stratified.reading.matrix import CATCH_ROW, UNMARKED_ROW, read_matrix
from engine.designs.stratified.reading.rows import read_rows
from engine.designs.stratified.reading.tags import clear_absent_time, read_tags
from engine.designs.stratified.reading.validators import check_run_across_years
from engine.importing import header_aliases as aliases
from engine.importing.capture_layouts import can_identify
from engine.importing.cell_parsers import CellType, is_mostly
from engine.importing.dates import parse_date_ranges
from engine.importing.header_aliases import STRATUM, Aliases, build_count_pattern, build_label_pattern
from engine.importing.layout import ANY_NUMBER, Confidence, Field, ImportSchema, Layout, Match, Roles, RowUnit
from engine.importing.sample import (
    ColumnSample,
    TableSample,
    has_dates,
    has_numbers,
    has_numbers_or_is_blank,
    has_values,
)
from engine.importing.time_labels import count_years_spanned
from engine.importing.validators import check_stray_counts
from engine.importing.visit_layouts import NOTATIONS, check_catch_total, has_two_samples_per_row
from engine.table.roles import (
    CAUGHT,
    DATE,
    FREQUENCY,
    GROUP,
    INDIVIDUAL,
    MARKED,
    OCCASION,
    PERIOD,
    RECAPTURED,
    UNMARKED,
)

_RELEASE = "released?|mark(ed|ing)?|tag(ged|ging)?"
_RECOVERY = "re ?cap(tured?)?|recover(y|ed)|recaught"
_TIME = "date|day|week|stratum|time"
_WEEK = Aliases(
    build_label_pattern(rf"((stat|statistical|julian|j|calendar|sampling|{_RELEASE}) ?)?(week|wk|day)")
    + r"|week (of|start\w*|beginning|commencing|ending)|start( date)?|date (start|from)",
    "weeks?|days?",
)
_OTHER_STRATUM = Aliases(build_label_pattern(f"(({_RELEASE}) )?(period|interval|release|release group)"))
_TRIAL = Aliases(build_label_pattern("trial"))
_MARKED = Aliases(build_count_pattern("(marks?|marked|tags?|tagged) (released?|applied)|releases|n 1"))
_NOT_RECAPTURED = Aliases(build_count_pattern(rf"(not|never) ({_RECOVERY}|seen|caught)( again)?|unrecovered"))
_CONDITIONS = Aliases(hints=r"flow|discharge|temp(erature)?|depth|turbidity|efficiency|length|weight")
_MAX_UNNAMED_COLUMNS = 4
_NUMBERED_WEEK = re.compile(r"(week|wk|w|day|stratum) ?\d+", re.IGNORECASE)


def _build_time_aliases(event: str) -> Aliases:
    return Aliases(rf"({event}) ({_TIME})|({_TIME}) (of )?({event})", event)


def _has_times(column: ColumnSample) -> bool:
    column = replace(column, cells=tuple(map(clear_absent_time, column.cells)))
    return has_dates(column) or has_numbers(column)


def _has_single_dates(column: ColumnSample) -> bool:
    """A range such as "Apr 8-14" is not a date in 2014."""
    return has_dates(column) and not parse_date_ranges(column.distinct_values)


def _find_stratum_column(_sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    """Dates, or labels such as “Week 9”, name the strata under any heading. So does the only column of labels."""
    times = [
        column
        for column in columns
        if column.varies and (column.type is CellType.DATE or is_mostly(map(_is_numbered_week, column.values)))
    ]
    if times:
        return Match(times[:1], Confidence.CERTAIN)
    labels = [
        column
        for column in columns
        if column.varies
        and not column.has_repeats
        and (aliases.SITE.matches(column.heading) or not has_numbers(column))
    ]
    return Match([column for column in labels if not aliases.is_descriptive(column.heading)][:1], Confidence.CERTAIN)


def _is_numbered_week(label: str) -> bool:
    return _NUMBERED_WEEK.fullmatch(label) is not None


def _has_several_strata(sample: TableSample, roles: Roles) -> bool:
    """In another design's mapping, each stratum is a group. A wide table without headings is a matrix."""
    if not sample.has_header and len(sample.columns) > _MAX_UNNAMED_COLUMNS:
        return False
    columns = [column for column, role in roles.items() if role in (GROUP, PERIOD)]
    return not columns or not sample.is_unique(*columns)


def _has_row_per_week(sample: TableSample, roles: Roles) -> bool:
    """Return whether each row is a pair of samples from one part of a season."""
    for column in (sample.columns[index] for index, role in roles.items() if role in (OCCASION, DATE)):
        is_named = any(item.matches(column.heading) for item in (STRATUM, _WEEK, _OTHER_STRATUM, aliases.TIME_STEP))
        is_time = is_named or has_dates(column) or is_mostly(map(_is_numbered_week, column.values))
        spans_years = not column.has_repeats and count_years_spanned(column.distinct_values) > 0
        return is_time and not spans_years and has_two_samples_per_row(sample, roles)
    return False


def _is_catch_label(label: str) -> bool:
    return UNMARKED_ROW.matches(label) or CATCH_ROW.matches(label)


def _has_release_counts(column: ColumnSample) -> bool:
    """A column headed "Release" may instead number the rows of a matrix."""
    return has_numbers(column) and not any(map(_is_catch_label, column.distinct_values))


def _find_release_labels(sample: TableSample, columns: Sequence[ColumnSample], roles: Roles) -> Match:
    labels = [column for column in columns if any(map(_is_catch_label, column.distinct_values))]
    if not labels and columns and sample.has_header and not columns[0].heading:
        labels = [columns[0]]
    return Match(labels[:1], Confidence.CERTAIN) if labels else _find_stratum_column(sample, columns, roles)


def _find_last_column(sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    """Without headings, the last column is taken to count the marked that were not recaptured, as in SPAS."""
    return Match(() if sample.has_header else columns[-1:], Confidence.TYPE)


def _find_recovery_columns(sample: TableSample, columns: Sequence[ColumnSample], roles: Roles) -> Match:
    other_aliases = (aliases.TOTAL, aliases.DERIVED, aliases.REMARK, _CONDITIONS)
    counts = [
        column
        for column in columns
        if has_numbers_or_is_blank(column)
        and (column.heading or (column.values and not (sample.has_header and column.is_row_index)))
        and not any(item.has_hint(column.heading) for item in other_aliases)
        and not any(item.matches(column.heading) for item in (aliases.PERIOD, aliases.RECAPTURED, _NOT_RECAPTURED))
    ]
    return Match(counts, Confidence.CERTAIN if sample.has_header else Confidence.TYPE)


def _is_matrix(sample: TableSample, roles: Roles) -> bool:
    label_columns = [sample.columns[index] for index, role in roles.items() if role in (OCCASION, DATE)]
    if any(_is_catch_label(label) for column in label_columns for label in column.distinct_values):
        return True
    headings = [sample.columns[index].heading for index, role in roles.items() if role == RECOVERY_STRATUM]
    are_numbered = len(headings) > 1 and len({re.sub(r"\d+", "", heading) for heading in headings}) == 1
    are_row_names = any(len({*headings} & {*column.values}) > 1 for column in label_columns)
    return NOT_RECAPTURED in roles.values() or are_numbered or are_row_names


def _has_row_per_tag(sample: TableSample, roles: Roles) -> bool:
    """Some of the tagged were never recaptured."""
    return any(not all(map(clear_absent_time, column.cells)) for column in sample.find_columns(roles, RECOVERY_TIME))


_STRATUM_FIELD = Field(
    OCCASION,
    has_values,
    (STRATUM, _WEEK, aliases.DATE, aliases.TIME_STEP, _OTHER_STRATUM, aliases.OCCASION, _TRIAL),
    min_columns=0,
    find=_find_stratum_column,
    variant=(DATE, _has_single_dates),
    label="Stratum",
)
_MARKED_FIELD = Field(
    MARKED, _has_release_counts, (aliases.RELEASED, _MARKED, aliases.MARKED, aliases.NEWLY_MARKED), label="Marked"
)
_UNMARKED_FIELD = Field(UNMARKED, has_numbers, (aliases.UNMARKED,), substitutes=(CAUGHT,))
_CAUGHT_FIELD = Field(CAUGHT, has_numbers, (aliases.CAUGHT,), min_columns=0, label="Caught, marked or not")
_ROWS = Layout(
    "strata",
    "A row for each stratum",
    RowUnit.OCCASION,
    (
        _MARKED_FIELD,
        Field(RECAPTURED, has_numbers, (aliases.RECAPTURED,)),
        _UNMARKED_FIELD,
        _CAUGHT_FIELD,
        _STRATUM_FIELD,
    ),
    read_rows,
    notations=({"n1": MARKED, "m2": RECAPTURED, "u2": UNMARKED}, *NOTATIONS),
    condition=_has_several_strata,
    takes_extra_tables=False,
    validators=(check_catch_total, check_stray_counts, check_run_across_years),
    suits=_has_row_per_week,
    suggestion=messages.SUGGESTION,
)
_MATRIX = Layout(
    "matrix",
    "A matrix of releases by recoveries",
    RowUnit.OCCASION,
    (
        replace(
            _MARKED_FIELD,
            aliases=(*_MARKED_FIELD.aliases, _NOT_RECAPTURED),
            find=_find_last_column,
            label="Marked, or not recaptured",
            variant=(NOT_RECAPTURED, lambda column: not column.heading or _NOT_RECAPTURED.matches(column.heading)),
        ),
        replace(_STRATUM_FIELD, find=_find_release_labels, label="Release stratum"),
        replace(_UNMARKED_FIELD, min_columns=0, substitutes=()),
        Field(RECOVERY_STRATUM, has_numbers_or_is_blank, (), 1, ANY_NUMBER, _find_recovery_columns, label="Recaptures"),
    ),
    read_matrix,
    condition=_is_matrix,
    takes_extra_tables=False,
    suits=lambda sample, roles: sample.has_header and _is_matrix(sample, roles),
)
_TAGS = Layout(
    "tags",
    "A row for each tagged individual",
    RowUnit.INDIVIDUAL,
    (
        Field(RELEASE_TIME, _has_times, (_build_time_aliases(_RELEASE),)),
        Field(RECOVERY_TIME, _has_times, (_build_time_aliases(_RECOVERY),)),
        Field(INDIVIDUAL, can_identify, (aliases.INDIVIDUAL,), min_columns=0, label="Tag"),
        Field(FREQUENCY, has_numbers, (aliases.FREQUENCY,), min_columns=0, label="Count"),
    ),
    read_tags,
    condition=_has_row_per_tag,
    validators=(check_run_across_years,),
    suits=_has_row_per_tag,
)
_CATCH = Layout(
    CATCH_TABLE,
    "Unmarked catch",
    RowUnit.OCCASION,
    (replace(_STRATUM_FIELD, min_columns=1, label="Date"), _UNMARKED_FIELD, _CAUGHT_FIELD),
    # A sheet that has its own releases is another run.
    condition=lambda sample, _roles: (
        not any(
            aliases.RELEASED.matches(column.heading) or aliases.MARKED.matches(column.heading)
            for column in sample.columns
        )
    ),
)
IMPORT_SCHEMA = ImportSchema((_ROWS, _MATRIX, _TAGS), extra_tables=(_CATCH,))
