"""Frequencies in a table: a row or a column for each number of times, a count for each individual, or a list."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from engine.designs.frequencies import TIMES
from engine.designs.frequencies.table_reading import parse_class, parse_times, read_frequencies
from engine.importing import header_aliases as aliases
from engine.importing.capture_layouts import INDIVIDUAL_FIELD, PREVIOUS_TAG_FIELD, can_identify, has_recaptures
from engine.importing.cell_parsers import CellType, is_mostly, parse_integer
from engine.importing.header_aliases import Aliases, build_count_pattern
from engine.importing.layout import ANY_NUMBER, Confidence, Field, ImportSchema, Layout, Match, Roles, RowUnit
from engine.importing.sample import ColumnSample, TableSample, has_numbers
from engine.importing.templates import QuestionTemplate
from engine.importing.time_validators import check_total_over_time
from engine.importing.validators import ValidationContext, check_stray_counts
from engine.table.dataset import Question
from engine.table.roles import FREQUENCY, INDIVIDUAL

_EVENTS = (
    "times|visits|captures|sightings|contacts|episodes|arrests|apprehensions|admissions|specimens|coins|reads|"
    "occurrences|abundances?|repeats|records|detections|observations|copies|re ?(captures|traps|arrests|admissions)"
)
_TIMES = Aliases(
    build_count_pattern(rf"({_EVENTS})( (seen|caught|captured|observed|resighted|per \w+))?") + "|[jkxy]|var 1", _EVENTS
)
_HOW_MANY = Aliases(
    aliases.FREQUENCY.headings + "|f ?[jkxy]?|" + build_count_pattern("clients|users|dies|types|words|species|taxa"),
    aliases.FREQUENCY.hints,
)
_OWN_COUNT = Aliases(r"freq(uency)?|counts?|n|number|total|count of \w+( id)?", aliases.FREQUENCY.hints)
_TAXON = Aliases(f"genus|{aliases.SPECIES.headings}", aliases.SPECIES.hints, are_parts=True)
_LONE_NUMBERS = QuestionTemplate(
    "role",
    "Is each number under {name} one individual's count, or its tag, or how many were seen once, twice and so on?",
    {"times": "An individual's count", "individual": "An individual's tag", "frequency": "How many were seen so often"},
)
_HISTORIES = QuestionTemplate(
    "role",
    "There seem to be capture histories under {name}, which have a study of their own. What are they?",
    {"individual": "Tags", "unused": "Nothing to use"},
)
_MAX_FREQUENCY_LIST_LENGTH = 12


def _has_times(column: ColumnSample) -> bool:
    return is_mostly((parse_integer(parse_times(value)[0]) is not None for value in column.values), 0.5)


def _has_classes(column: ColumnSample) -> bool:
    """Classes run upwards or downwards from about 1, once or once for each group."""
    numbers = [number for value in column.values if (number := parse_integer(parse_times(value)[0])) is not None]
    if not numbers or min(numbers) > 2 or not _has_times(column):
        return False
    steps = list(pairwise(numbers if numbers[0] <= 2 else numbers[::-1]))
    restarts = [after for before, after in steps if after <= before]
    return not column.has_repeats or (
        len(restarts) < len(numbers) / 2 and max(restarts, default=0) <= 2 and all(a != b for a, b in steps)
    )


def _find_class_columns(_sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    classes = [column for column in columns if parse_class(column.heading)]
    is_individuals = any(column.matches(aliases.SPECIES, aliases.INDIVIDUAL) for column in columns)
    is_table = classes and parse_class(classes[0].heading) == 1
    return Match(classes if is_table else (), Confidence.TYPE if is_individuals else Confidence.CERTAIN)


def _find_only_column(sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    columns = [column for column in columns if column.values and not column.is_row_index]
    is_list = len(columns) == 1 or (not sample.has_header and all(column.type is CellType.TEXT for column in columns))
    return Match(columns if is_list else (), Confidence.CERTAIN)


def _find_lone_counts(sample: TableSample, columns: Sequence[ColumnSample], roles: Roles) -> Match:
    match = _find_only_column(sample, columns, roles)
    has_ids = any(column.matches(aliases.INDIVIDUAL) for column in columns)
    return match if all(map(has_numbers, match.columns)) and not has_ids else Match()


def _is_falling_table(sample: TableSample, roles: Roles) -> bool:
    """Without headings, 1, 2, 3 may only number the individuals, whose counts then do not fall as frequencies do."""
    counts = next(sample.columns[column].integers for column, role in roles.items() if role == FREQUENCY)
    return sample.has_header or (max(counts) in counts[:3] and 3 * counts[-1] <= max(counts))


def _has_individual_counts(sample: TableSample, roles: Roles) -> bool:
    """Beside other numbers, a column that only runs 1, 2, 3 holds classes."""
    is_ladder = any(sample.columns[column].is_row_index for column, role in roles.items() if role == TIMES)
    return not is_ladder or sum(map(has_numbers, sample.columns)) == 1


def _check_unnamed_counts(context: ValidationContext) -> Iterator[Question]:
    """A list of counts has many ones. Other numbers may be tags, or the frequencies themselves."""
    for column in context.find_undecided(TIMES):
        numbers = column.integers
        is_falling = (
            len(numbers) <= _MAX_FREQUENCY_LIST_LENGTH and numbers[0] > 1 and numbers == sorted(numbers, reverse=True)
        )
        is_counts = numbers.count(1) >= max(len(numbers) / 8, 2) and not is_falling
        if not (is_counts or column.matches(_TIMES) or context.mapping.find_columns(INDIVIDUAL)):
            yield context.build_question(_LONE_NUMBERS, column)


def _check_histories(context: ValidationContext) -> Iterator[Question]:
    for column in (*context.unused_columns, *context.find_undecided(TIMES, INDIVIDUAL)):
        if all(re.fullmatch("[01]+", value) for value in column.values) and any(
            re.fullmatch("0[01]{2,}", value) for value in column.values
        ):
            yield context.build_question(_HISTORIES, column)


_WHO = replace(
    INDIVIDUAL_FIELD,
    aliases=(aliases.COUNTED_ITEM, *INDIVIDUAL_FIELD.aliases, _TAXON),
    accepts=lambda column: can_identify(column) and column.varies,
    find=_find_only_column,
    label="What is counted",
)
_TIMES_FIELD = Field(TIMES, _has_times, (_TIMES,), max_columns=ANY_NUMBER, find=_find_lone_counts)
_INDIVIDUALS = Layout(
    "counts",
    "A count for each individual",
    RowUnit.INDIVIDUAL,
    (_TIMES_FIELD, replace(_WHO, min_columns=0, find=None), PREVIOUS_TAG_FIELD),
    read_frequencies,
    condition=_has_individual_counts,
    validators=(_check_histories, _check_unnamed_counts, check_stray_counts),
    suits=lambda sample, roles: sample.has_header and len(roles) > 1,
)
IMPORT_SCHEMA = ImportSchema(
    (
        Layout(
            "classes",
            "A row for each number of times seen",
            RowUnit.OCCASION,
            (
                Field(TIMES, _has_classes, (_TIMES,)),
                Field(FREQUENCY, has_numbers, (_HOW_MANY,), max_columns=ANY_NUMBER),
            ),
            read_frequencies,
            default_order=(TIMES, FREQUENCY),
            condition=_is_falling_table,
            validators=(check_stray_counts,),
            row_key_roles=(TIMES,),
            suits=_INDIVIDUALS.suits,
        ),
        Layout(
            "class-columns",
            "A column for each number of times seen",
            RowUnit.POPULATION,
            (Field(FREQUENCY, has_numbers, (), 2, ANY_NUMBER, _find_class_columns),),
            read_frequencies,
            validators=(check_total_over_time,),
            suits=lambda sample, _roles: any(column.heading.lower() == "f1" for column in sample.columns),
        ),
        _INDIVIDUALS,
        # “Count” is an individual's own only beside a column that names the individual.
        replace(
            _INDIVIDUALS,
            key="named-counts",
            title="A name and a count in each row",
            fields=(
                replace(_WHO, find=None),
                replace(_TIMES_FIELD, accepts=has_numbers, aliases=(_OWN_COUNT,), find=None),
            ),
        ),
        Layout(
            "sightings",
            "A row for each sighting",
            RowUnit.CAPTURE,
            (_WHO, PREVIOUS_TAG_FIELD),
            read_frequencies,
            condition=has_recaptures,
            validators=(_check_histories, check_stray_counts),
        ),
        Layout(
            "frequencies",
            "How many were seen once, twice and so on",
            RowUnit.OCCASION,
            (Field(FREQUENCY, has_numbers), replace(_WHO, min_columns=0, aliases=(), find=None)),
            read_frequencies,
            condition=lambda _sample, _roles: False,
        ),
    )
)
