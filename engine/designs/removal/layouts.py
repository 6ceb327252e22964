"""Removal passes in a table: a column for each pass, a row for each pass, or a row for each animal caught."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from engine.designs.removal import EFFORT, RATE, WEIGHT
from engine.designs.removal.long_format import read_long_format
from engine.designs.removal.wide_format import PASS_NUMBER, read_wide_format, split_heading
from engine.importing import header_aliases as aliases
from engine.importing.capture_layouts import OCCASION_FIELD
from engine.importing.cell_parsers import CellType, is_date, parse_amount, parse_integer
from engine.importing.header_aliases import Aliases
from engine.importing.layout import ANY_NUMBER, Confidence, Field, ImportSchema, Layout, Match, Roles, RowUnit
from engine.importing.sample import ColumnSample, TableSample, has_numbers, has_numbers_or_is_blank
from engine.importing.templates import QuestionTemplate
from engine.importing.time_validators import check_total_over_time
from engine.importing.validators import ValidationContext, check_stray_counts, check_unused_times
from engine.importing.values import POINT_AND_THREE_DIGITS
from engine.importing.visit_layouts import ROW_ORDER_FIELD, has_repeated_occasions
from engine.table.dataset import Question
from engine.table.roles import CAUGHT, DATE, GROUP, OCCASION, PERIOD, UNUSED

_RATE = Aliases(hints="cpue|catch (per|rate|effort)")
_LAST_PASS_IS_SUM = QuestionTemplate(
    "role", "The last catch is the sum of those before it. Is it a pass?", {"unused": "No", "caught": "Yes"}
)
_WHICH_PASS = QuestionTemplate(
    "role",
    "With {name} as the pass, the catch falls in {falling:,} of {count:,} populations. Which column gives the pass?",
    {"keep": "Keep {name}"},
)
_MAX_PASS_LABELS = 20
# A longer list of numbers without headings is more likely to be serials.
_MAX_UNNAMED_PASSES = 8


def _is_weight(column: ColumnSample) -> bool:
    """Catches are weights if their heading says so, or if most have decimals."""
    fractions = [value for value in column.values if parse_integer(value) is None and parse_amount(value)[0] % 1 > 0]
    has_decimals = 2 * len(fractions) > len(column.values) and not all(map(POINT_AND_THREE_DIGITS.fullmatch, fractions))
    return has_decimals or Aliases(hints=aliases.WEIGHT.hints).has_hint(column.heading)


def _can_be_effort(column: ColumnSample) -> bool:
    """Minutes that only ever increase may be counted from the start."""
    amounts = [parse_amount(value)[0] for value in column.values]
    is_clock = len(amounts) > 2 and all(earlier < later for earlier, later in pairwise(amounts))
    return (
        has_numbers(column)
        and not column.has_hint(aliases.DERIVED)
        and ("effort" in column.heading.lower() or not is_clock)
    )


def _find_passes(sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    numeric = [column for column in columns if has_numbers_or_is_blank(column)]
    if not sample.has_header:
        confidence = Confidence.CERTAIN if sample.row_count == 1 else Confidence.TYPE
        return Match([column for column in numeric if column.values], confidence)
    if len(dated := [column for column in numeric if is_date(column.heading)]) > 1:
        return Match(dated, Confidence.CERTAIN)
    numeric = [column for column in numeric if not column.has_hint(aliases.EFFORT, aliases.DERIVED)]
    numbered = [column for column in numeric if split_heading(column.heading)[1]]
    named = [column for column in numbered if PASS_NUMBER.search(column.heading)]
    likely = named or [column for column in numbered if not column.is_descriptive]
    return Match(likely or numbered, Confidence.HINT if likely else Confidence.TYPE)


def _find_pass_efforts(_sample: TableSample, columns: Sequence[ColumnSample], roles: Roles) -> Match:
    """One effort for a whole row says nothing about its passes."""
    efforts = [column for column in columns if has_numbers(column) and column.has_hint(aliases.EFFORT)]
    is_certain = all(column.matches(aliases.EFFORT) for column in efforts)
    has_one_each = len(efforts) == sum(role in (CAUGHT, WEIGHT) for role in roles.values())
    return Match(efforts if has_one_each else (), Confidence.CERTAIN if is_certain else Confidence.HINT)


def _check_last_pass(context: ValidationContext) -> Iterator[Question]:
    columns = context.find_undecided(CAUGHT)
    if not context.sample.has_header and len(columns) > 3:
        *catches, last_catch = (column.integers[0] for column in columns)
        if sum(catches) == last_catch:
            yield context.build_question(
                _LAST_PASS_IS_SUM, columns[-1], {"caught": {column.index: CAUGHT for column in columns}}
            )


def _check_passes(context: ValidationContext) -> Iterator[Question]:
    """Passes that are read from the wrong column give catches that do not fall, or merge the real passes."""
    pass_columns = context.find_undecided(OCCASION, DATE)
    catches = [population.inputs.get("caught") for population in context.derivation.populations.values()]
    if not pass_columns or not catches:
        return
    key_columns = context.mapping.find_columns(OCCASION, DATE, GROUP, PERIOD)
    rivals = [
        column
        for column in context.unused_columns
        if len(column.distinct_values) <= _MAX_PASS_LABELS
        and column.has_repeats
        and context.sample.is_dividing(column.index, *key_columns)
    ]
    named_rivals = [column for column in rivals if sum(map(bool, map(PASS_NUMBER.search, column.distinct_values))) > 1]
    falling_count = sum(isinstance(own, list) and own[-1] < own[0] for own in catches)
    if named_rivals or (pass_columns[0].type is CellType.DATE and rivals and 2 * falling_count < len(catches)):
        released_roles = {column.index: UNUSED for column in pass_columns}
        roles_by_option = {
            f"column-{column.index + 1}": {**released_roles, column.index: OCCASION}
            for column in named_rivals or rivals
        }
        labels = [context.reader.get_name(column.index) for column in named_rivals or rivals]
        options = dict(zip(roles_by_option, labels, strict=True))
        roles_by_option["keep"] = {column.index: context.mapping.roles[column.index] for column in pass_columns}
        yield context.build_question(
            _WHICH_PASS, pass_columns[0], roles_by_option, options=options, falling=falling_count, count=len(catches)
        )


def _is_short_or_named(sample: TableSample, roles: Roles) -> bool:
    catches = [count for column, role in roles.items() if role == CAUGHT for count in sample.columns[column].integers]
    return sample.has_header or not catches or (len(catches) <= _MAX_UNNAMED_PASSES and 0 < catches[0] == max(catches))


_EFFORT_FIELD = Field(
    EFFORT, _can_be_effort, (aliases.EFFORT,), min_columns=0, question="Is {name} the effort of each pass?"
)
IMPORT_SCHEMA = ImportSchema(
    (
        Layout(
            "wide",
            "A column for each pass",
            RowUnit.POPULATION,
            (
                Field(
                    CAUGHT,
                    has_numbers_or_is_blank,
                    (aliases.NUMBERED_PASS,),
                    2,
                    ANY_NUMBER,
                    _find_passes,
                    (WEIGHT, _is_weight),
                    label="Passes",
                ),
                Field(EFFORT, has_numbers_or_is_blank, (aliases.NUMBERED_EFFORT,), 0, ANY_NUMBER, _find_pass_efforts),
            ),
            read_wide_format,
            condition=lambda sample, roles: (
                any(max(sample.columns[column].integers, default=0) > 1 for column in roles) or sample.row_count < 4
            ),
            validators=(_check_last_pass, check_stray_counts, check_total_over_time),
            suits=_is_short_or_named,
        ),
        Layout(
            "long",
            "A row for each pass",
            RowUnit.OCCASION,
            (
                Field(
                    CAUGHT,
                    has_numbers,
                    (aliases.CAUGHT, aliases.FREQUENCY, aliases.WEIGHT),
                    max_columns=ANY_NUMBER,
                    variant=(WEIGHT, _is_weight),
                ),
                replace(ROW_ORDER_FIELD, label="Pass"),
                _EFFORT_FIELD,
                Field(
                    RATE,
                    has_numbers,
                    (_RATE,),
                    min_columns=0,
                    substitutes=(EFFORT,),
                    question="No column gives the effort. Should it be worked out from {name}?",
                ),
            ),
            read_long_format,
            default_order=(CAUGHT,),
            validators=(check_stray_counts,),
            suits=_is_short_or_named,
        ),
        Layout(
            "animals",
            "A row for each animal caught",
            RowUnit.CAPTURE,
            (replace(OCCASION_FIELD, label="Pass"), _EFFORT_FIELD),
            read_long_format,
            condition=has_repeated_occasions,
            validators=(check_unused_times, check_stray_counts, _check_passes),
        ),
    )
)
