"""Two samples in a table: a row of counts for each population, or any layout of repeated samples with two visits."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from engine.designs.two_sample import DESIGN, DOUBLE_TAG_ROLES, MARKED_ONLY
from engine.importing import header_aliases as aliases
from engine.importing import messages
from engine.importing.grouping import Population, Populations, read_row_groups
from engine.importing.header_aliases import Aliases, build_count_pattern
from engine.importing.layout import Field, ImportSchema, Layout, Roles, RowUnit
from engine.importing.reader import TableReader
from engine.importing.sample import TableSample, has_numbers, has_numbers_or_is_blank
from engine.importing.templates import QuestionTemplate
from engine.importing.time_validators import check_total_over_time
from engine.importing.validators import ValidationContext, check_stray_counts
from engine.importing.values import to_counts
from engine.importing.visit_layouts import (
    NOTATIONS,
    ROW_ORDER_FIELD,
    build_visit_layouts,
    check_catch_total,
    complete_catches,
    read_count_columns,
)
from engine.notes import ErrorTemplate
from engine.table.dataset import Question
from engine.table.roles import CAUGHT, GROUP, MARKED, RECAPTURED, UNMARKED

_TOO_MANY_VISITS = ErrorTemplate(
    "file", "Two samples need two visits, but there are {count:,}. Group the rows, or read them as repeated samples."
)
_SEPARATE_STRATA = QuestionTemplate(
    "role",
    "Is each {name} a separate population? If they are parts of one run, use the study “Two samples in strata”.",
    {"group": "Yes, add them up", "period": "No, estimate each as a period"},
)
_RETENTION_UNUSED = QuestionTemplate(
    "role",
    "{name} is not read from a table. Enter a known retention under Tag loss, or with --set retention=RATE.",
    {"unused": "Go on without this column"},
)
_RETENTION = Aliases(r"(tag |mark )?(retention|loss)( rate| probability)?")
_FIRST_SAMPLE = Aliases(build_count_pattern("((caught|marked) (in|on) )?(first|1st) (sample|catch|visit|capture)"))
_SECOND_SAMPLE = Aliases(build_count_pattern("(caught (in|on) )?(second|2nd) (sample|catch|visit|capture)"))
_FIRST_ONLY = Aliases("first( sample)? only|only (in )?first( sample)?")
_SECOND_ONLY = Aliases("second( sample)? only|only (in )?second( sample)?")
_RECAPTURED = "(re ?cap(s|tured|tures)? (with )?|with )"
_DOUBLE_TAG_ALIASES = (
    Aliases(build_count_pattern("double (marked|tagged|marks|tags)|(given )?(two|2) tags")),
    Aliases(build_count_pattern(f"({_RECAPTURED})?both tags|{_RECAPTURED}(both|(two|2) tags)")),
    Aliases(build_count_pattern(f"({_RECAPTURED})?(one|1|single) tag( lost)?|{_RECAPTURED}one")),
)


def _read_counts(reader: TableReader) -> Populations:
    columns = read_count_columns(reader, reader.find_columns(*_COUNTS.roles))
    for column, (_, is_absent) in columns.items():
        if reader.roles[column] not in DOUBLE_TAG_ROLES:
            reader.reject_cells(is_absent, column, *messages.MISSING_COUNT)
    counts = {reader.roles[column]: values for column, (values, _) in columns.items()}
    complete_catches(counts)
    if MARKED not in counts:
        counts[MARKED] = counts[MARKED_ONLY] + counts[RECAPTURED]
    roles = zip(DESIGN.data_keys, (MARKED, CAUGHT, RECAPTURED, *DOUBLE_TAG_ROLES), strict=True)
    counts_by_key = {key: counts[role] for key, role in roles if role in counts}
    values = np.column_stack(list(counts_by_key.values()))
    populations = {}
    for group in read_row_groups(reader):
        sums = to_counts(values[group.rows].sum(axis=0, dtype=float)).tolist()
        populations[group.name] = Population(dict(zip(counts_by_key, sums, strict=True)), group)
    return populations


def _has_row_per_population(sample: TableSample, roles: Roles) -> bool:
    """In a table of visits, the marked accumulate from none, or the numbered rows start with no recaptures."""
    counts = {role: sample.columns[column].integers for column, role in roles.items()}
    marked = counts.get(MARKED, [1])
    is_numbered = any(column.varies and column.matches(*ROW_ORDER_FIELD.aliases) for column in sample.columns)
    are_visits = (marked[0] == 0 and marked == sorted(marked)) or (is_numbered and counts.get(RECAPTURED, [1])[0] == 0)
    return sample.row_count == 1 or not are_visits


def _check_strata(context: ValidationContext) -> Iterator[Question]:
    """Groups are added up, whereas strata may be the weeks of one run, between which marked individuals move."""
    for column in context.find_undecided(GROUP):
        if aliases.STRATUM.matches(column.heading) and len(context.derivation.populations) > 1:
            yield context.build_question(_SEPARATE_STRATA, column)


def _check_retention(context: ValidationContext) -> Iterator[Question]:
    for column in context.unused_columns:
        if column.matches(_RETENTION):
            yield context.build_question(_RETENTION_UNUSED, column)


def _convert_visits(population: Population) -> Population:
    visits: dict[str, Any] = population.inputs
    if len(visits["caught"]) > 2:
        raise _TOO_MANY_VISITS.build(count=len(visits["caught"]))
    caught, recaptured = ([*visits[key], 0, 0] for key in ("caught", "recaptured"))
    inputs = {"marked": visits.get("released", caught)[0], "caught": caught[1], "recaptured": recaptured[1]}
    return Population(inputs, replace(population.group, rows=population.group.rows[-1:]))


_COUNTS = Layout(
    "counts",
    "A row of counts for each population",
    RowUnit.POPULATION,
    (
        Field(
            MARKED,
            has_numbers,
            (aliases.MARKED, aliases.RELEASED, aliases.NEWLY_MARKED, _FIRST_SAMPLE, _FIRST_ONLY),
            variant=(MARKED_ONLY, lambda column: column.matches(_FIRST_ONLY)),
        ),
        Field(CAUGHT, has_numbers, (aliases.CAUGHT, _SECOND_SAMPLE), substitutes=(UNMARKED,)),
        Field(RECAPTURED, has_numbers, (aliases.RECAPTURED,), substitutes=(UNMARKED,)),
        Field(UNMARKED, has_numbers, (aliases.UNMARKED, _SECOND_ONLY), min_columns=0),
        *(
            Field(role, has_numbers_or_is_blank, (role_aliases,), min_columns=0)
            for role, role_aliases in zip(DOUBLE_TAG_ROLES, _DOUBLE_TAG_ALIASES, strict=True)
        ),
    ),
    _read_counts,
    default_order=(MARKED, CAUGHT, RECAPTURED),
    notations=NOTATIONS,
    condition=_has_row_per_population,
    validators=(check_catch_total, _check_retention, check_stray_counts, _check_strata, check_total_over_time),
    suits=lambda sample, _roles: sample.row_count == 1,
)
_VISIT_ROLES = [role for role in DESIGN.roles if role != MARKED]
IMPORT_SCHEMA = ImportSchema(
    (_COUNTS, *(replace(layout, is_borrowed=True) for layout in build_visit_layouts(_VISIT_ROLES, _convert_visits)))
)
