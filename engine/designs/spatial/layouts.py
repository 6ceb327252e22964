"""The tables of a spatial study: a log of captures, and a table of traps unless the log has their coordinates.

Tables without a header are read in the column order of secr's text files.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile

from engine.designs.spatial import roles
from engine.designs.spatial.importing import messages
from engine.designs.spatial.importing.captures import read_captures
from engine.designs.spatial.importing.usage import parse_heading_date
from engine.designs.spatial.schema import Detector
from engine.importing import header_aliases as aliases
from engine.importing import validators
from engine.importing.capture_layouts import INDIVIDUAL_FIELD, OCCASION_FIELD, PREVIOUS_TAG_FIELD, can_be_occasion
from engine.importing.cell_parsers import has_digit, is_mostly
from engine.importing.header_aliases import Aliases, build_label_pattern
from engine.importing.layout import ANY_NUMBER, Confidence, Field, ImportSchema, Layout, Match, Roles, RowUnit
from engine.importing.sample import ColumnSample, TableSample, has_dates, has_flags, has_numbers, has_values
from engine.table.roles import GROUP, PERIOD

Finder = Callable[[TableSample, Sequence[ColumnSample], Roles], Match]

_TRAP = Aliases(
    build_label_pattern(r"(camera ?|hair ?)?(trap|station|snare)|detector|det|camera|cam|net|pitfall|recorder"),
    r"traps?|detectors?|cameras?|stations?|snares?",
)
_LOCATION = Aliases(build_label_pattern("site|location|loc|point|stake|position"))
_TRAP_NAME = Aliases("id|name|code|label|no|number")
_PREFIX, _SUFFIX = (
    r"((utm|trap|gps|grid|decimal|coord|point|location) ?)?",
    r"( (coord|coordinate|utm|m|km|dd|deg|wgs 84))?",
)
_X = Aliases(rf"{_PREFIX}(x|east|easting|eastings){_SUFFIX}|utm ?e|rechtswert", "x|east|easting")
_Y = Aliases(rf"{_PREFIX}(y|north|northing|northings){_SUFFIX}|utm ?n|hochwert", "y|north|northing")
_LONGITUDE = Aliases(rf"{_PREFIX}(lon|long|lng|longitude|longitud){_SUFFIX}", "lon|long|lng|longitude")
_LATITUDE = Aliases(rf"{_PREFIX}(lat|latitude|latitud){_SUFFIX}", "lat|latitude")
_USAGE = Aliases(r"usage|use|effort|active|working|operation|((trap|camera|active) )?(nights|days)( active)?", "usage")
_NUMBERED_USAGE = Aliases(r"((usage|effort|night|day|week|occasion|occ|check|visit|survey|round|[dnosuvwx]) )?\d{1,4}")
_FIRST_DAY = Aliases(
    r"(date )?(set|set ?up|start|from|deployed|deployment|installed|opened|first)( (date|day|start|date ?time))?"
)
_LAST_DAY = Aliases(
    r"(date |deployment )?(end|stop|to|until|retrieval|retrieved|collected|pulled|removed|removal|closed|last)"
    r"( (date|day|date ?time))?"
)
_FAULT_START = Aliases(r"(problem|fault|failure)( \d+)? (from|start)", are_parts=True)
_FAULT_END = Aliases(r"(problem|fault|failure)( \d+)? (to|end)", are_parts=True)
_DETECTION_COUNT = Aliases(r"counts?|(n |no |number of )?(detections|visits)")
_MAX_FAULTS = 20
_MAX_SECR_OCCASION = 1000


def _get_column(sample: TableSample, index: int) -> Sequence[ColumnSample]:
    return [column for column in sample.columns[index : index + 1] if column.values]


def _is_secr_log(sample: TableSample) -> bool:
    """Its columns are the session, the individual, the occasion, and then the trap or x and y."""
    if sample.has_header or not _get_column(sample, 3):
        return False
    session, individual, occasion = sample.columns[:3]
    are_occasions = is_mostly(0 < abs(number) <= _MAX_SECR_OCCASION for number in occasion.integers)
    return are_occasions and individual.has_repeats and len(session.distinct_values) < len(individual.distinct_values)


def _has_secr_coordinates(sample: TableSample) -> bool:
    """A fifth column is y if it varies within an individual, which a covariate does not."""
    return _is_secr_log(sample) and any(map(has_numbers, _get_column(sample, 4))) and sample.is_dividing(4, 0, 1)


def _has_secr_trap_names(sample: TableSample) -> bool:
    return _is_secr_log(sample) and not _has_secr_coordinates(sample)


def _is_secr_trap_table(sample: TableSample) -> bool:
    """Its columns are the trap, x, y, any usage, and any covariates after a slash."""
    has_coordinates = len(sample.columns) > 2 and all(map(has_numbers, sample.columns[1:3]))
    return not sample.has_header and has_coordinates and not sample.columns[0].has_repeats


def _find_at(index: int, condition: Callable[[TableSample], bool]) -> Finder:
    """Return a finder of the column `index` in a table that satisfies `condition`."""

    def find(sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
        return Match([column for column in columns if column.index == index and condition(sample)], Confidence.CERTAIN)

    return find


def _find_sex(sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    if not _is_secr_log(sample):
        return Match()
    sexes = {"f", "m", "female", "male"}
    matches = [column for column in columns if is_mostly((value.lower() in sexes for value in column.values), 0.5)]
    return Match(matches[:1], Confidence.CERTAIN)


def _find_usage(sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    if _is_secr_trap_table(sample):
        return Match(list(takewhile(_has_efforts, columns)), Confidence.CERTAIN)
    numbered = [column for column in columns if _is_occasion_heading(column.heading)]
    if len(numbered) > 1:
        return Match(numbered, Confidence.CERTAIN)
    flags = [column for column in columns if has_flags(column) and has_digit(column.heading)]
    return Match(flags if len(flags) > 1 else (), Confidence.HINT)


def _is_occasion_heading(heading: str) -> bool:
    return _NUMBERED_USAGE.matches(heading) or bool(parse_heading_date(heading))


def _list_date_columns(columns: Sequence[ColumnSample]) -> list[ColumnSample]:
    return [column for column in columns if has_dates(column) and not column.matches(_FAULT_START, _FAULT_END)]


def _find_first_day(_sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    """Two columns of dates under unknown headings are probably those of the deployment."""
    dated = _list_date_columns(columns)
    undecided = [column for column in dated if not column.matches(_LAST_DAY)]
    return Match(undecided[:1] if len(dated) == 2 else (), Confidence.HINT)


def _find_last_day(_sample: TableSample, columns: Sequence[ColumnSample], found_roles: Roles) -> Match:
    return Match(_list_date_columns(columns)[:1] if roles.FIRST_DAY in found_roles.values() else (), Confidence.HINT)


def _has_coordinates(column: ColumnSample) -> bool:
    """Under a coordinate's heading any digits are accepted, so that reading can name a cell that it cannot parse."""
    return has_numbers(column) or (column.matches(_X, _Y, _LONGITUDE, _LATITUDE) and any(map(has_digit, column.values)))


def _has_efforts(column: ColumnSample) -> bool:
    return is_mostly((re.fullmatch(r"[\d.,; ]+", value) for value in column.values), 0.5)


def _has_detector_types(column: ColumnSample) -> bool:
    return is_mostly(value.lower() in ("single", *(item.value for item in Detector)) for value in column.values)


def _has_recaptures(sample: TableSample, found_roles: Roles) -> bool:
    individuals = [column for column, role in found_roles.items() if role == INDIVIDUAL_FIELD.role]
    return not sample.is_complete or not sample.is_unique(*individuals)


def _build_coordinate_fields(x_index: int, condition: Callable[[TableSample], bool]) -> tuple[Field, Field]:
    """Without a header, x is the column `x_index` of a table that satisfies `condition`, and y is the next."""
    longitude = roles.LONGITUDE, lambda column: _LONGITUDE.has_hint(column.heading)
    latitude = roles.LATITUDE, lambda column: _LATITUDE.has_hint(column.heading)
    x_finder, y_finder = _find_at(x_index, condition), _find_at(x_index + 1, condition)
    return (
        Field(roles.X, _has_coordinates, (_X, _LONGITUDE), find=x_finder, variant=longitude, label="X or longitude"),
        Field(roles.Y, _has_coordinates, (_Y, _LATITUDE), find=y_finder, variant=latitude, label="Y or latitude"),
    )


_SESSION_FIELD = Field(PERIOD, has_values, (aliases.PERIOD,), min_columns=0, max_columns=2, label="Session")
_CAPTURE_FIELDS = (
    replace(INDIVIDUAL_FIELD, find=_find_at(1, _is_secr_log)),
    replace(
        OCCASION_FIELD,
        accepts=can_be_occasion,
        aliases=(
            aliases.OCCASION,
            aliases.DATE,
            Aliases("date time original"),
            aliases.CALENDAR_PARTS,
            aliases.TIME_STEP,
        ),
        find=_find_at(2, _is_secr_log),
    ),
    replace(_SESSION_FIELD, find=_find_at(0, _is_secr_log)),
)
_OPTIONAL_FIELDS = (
    Field(roles.SEX, has_values, (Aliases("sex|gender|sexe|sexo|geschlecht"),), min_columns=0, find=_find_sex),
    PREVIOUS_TAG_FIELD,
    Field(roles.DETECTION_COUNT, has_numbers, (_DETECTION_COUNT,), min_columns=0),
)
_LOG = Layout(
    "log",
    "A row for each capture",
    RowUnit.CAPTURE,
    (
        *_CAPTURE_FIELDS,
        Field(roles.TRAP, has_values, (_TRAP, _LOCATION), find=_find_at(3, _has_secr_trap_names)),
        *_OPTIONAL_FIELDS,
    ),
    read_captures,
    validators=(validators.check_unused_times, validators.check_crossed_sites),
    suggestion=messages.SUGGESTION,
)
_LOCATED_LOG = replace(
    _LOG,
    key="located-log",
    title="A row for each capture, with coordinates",
    fields=(
        *_CAPTURE_FIELDS,
        Field(roles.TRAP, has_values, (_TRAP,), min_columns=0),
        *_build_coordinate_fields(3, _has_secr_coordinates),
        *_OPTIONAL_FIELDS,
    ),
    suits=_has_recaptures,
)
_TRAPS = Layout(
    roles.TRAP_TABLE,
    "Traps",
    RowUnit.INDIVIDUAL,
    (
        Field(roles.TRAP, has_values, (_TRAP, _LOCATION, _TRAP_NAME), find=_find_at(0, _is_secr_trap_table)),
        *_build_coordinate_fields(1, _is_secr_trap_table),
        Field(roles.USAGE, _has_efforts, (_USAGE,), 0, ANY_NUMBER, _find_usage, label="Usage"),
        Field(roles.FIRST_DAY, has_dates, (_FIRST_DAY,), min_columns=0, find=_find_first_day),
        Field(roles.LAST_DAY, has_dates, (_LAST_DAY,), min_columns=0, find=_find_last_day),
        Field(roles.FAULT_START, has_dates, (_FAULT_START,), 0, _MAX_FAULTS),
        Field(roles.FAULT_END, has_dates, (_FAULT_END,), 0, _MAX_FAULTS),
        Field(roles.DETECTOR, _has_detector_types, (Aliases("(detector|trap) (type|kind)"),), min_columns=0),
        Field(roles.BUFFER, has_numbers, (Aliases("buffer"),), min_columns=0),
        _SESSION_FIELD,
        Field(GROUP, has_values, (replace(aliases.SITE, are_parts=True),), 0, ANY_NUMBER),
    ),
)
IMPORT_SCHEMA = ImportSchema((_LOCATED_LOG, _LOG), extra_tables=(_TRAPS,))
