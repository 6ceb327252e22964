"""Checks of the study that a mapping gives, whatever its headings say. Each issue is a question with a way to go on.

They run on import only. `validate` applies the general ones, and a layout lists any others in its `validators`.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from engine.design import Design
from engine.errors import InsufficientDataError, StudyError
from engine.formatting import format_count
from engine.importing import header_aliases as aliases
from engine.importing import messages
from engine.importing.cell_parsers import is_yes
from engine.importing.dates import list_partial_interpretations, strip_time
from engine.importing.derivation import Derivation
from engine.importing.detector import ColumnMapping
from engine.importing.encoding import combine_codes, count_distinct
from engine.importing.layout import ANY_NUMBER, RowUnit
from engine.importing.reader import TableReader
from engine.importing.sample import ColumnSample, TableSample, has_dates, has_flags, has_integers
from engine.importing.templates import QuestionTemplate
from engine.table.dataset import Filter, Question
from engine.table.roles import DATE, GROUP, INDIVIDUAL, OCCASION, PERIOD, UNUSED, Role

_MIN_UNKNOWN_COLUMNS = {RowUnit.CAPTURE: 1, RowUnit.INDIVIDUAL: 3}
_MIN_ROWS_TO_JUDGE = 20
_MAX_STATUS_VALUES = 12


@dataclass(frozen=True)
class ValidationContext:
    design: Design
    sample: TableSample
    mapping: ColumnMapping
    derivation: Derivation
    reader: TableReader
    """For whole columns. Its notes are added to those of the import."""
    decided_columns: Collection[int] = field(default_factory=set)
    """The columns to which the user has given a role or a filter. They are not asked about."""

    @property
    def unused_columns(self) -> list[ColumnSample]:
        """The undecided columns that have values and no role."""
        taken = {*self.mapping.roles, *self.decided_columns}
        return [column for column in self.sample.columns if column.index not in taken and column.values]

    def find_undecided(self, *roles: Role) -> list[ColumnSample]:
        columns = self.mapping.find_columns(*roles)
        return [self.sample.columns[index] for index in columns if index not in self.decided_columns]

    def build_question(
        self,
        template: QuestionTemplate,
        column: ColumnSample,
        roles_by_option: Mapping[str, Mapping[int, Role]] | None = None,
        **parameters: object,
    ) -> Question:
        """An option that is not in `roles_by_option` is kept only if it is the key of a role, for `column`."""
        name = self.reader.quote_name(column.index)
        question = template.build({}, subject=self.reader.get_name(column.index), name=name, **parameters)  # type: ignore[arg-type]
        changes = {role.key: {column.index: role} for role in self.design.roles}
        changes[GROUP.key] = dict.fromkeys([*self.mapping.find_columns(GROUP), column.index], GROUP)
        changes |= {option: dict(roles) for option, roles in (roles_by_option or {}).items()}
        options = {option: label for option, label in question.options.items() if option in changes}
        return replace(question, options=options, roles_by_option={option: changes[option] for option in options})

    def waive_if_confirmed(self, question: Question) -> Question:
        """Once the user has chosen every required column, a question about an unused one no longer blocks."""
        return replace(question, answer=UNUSED.key) if self.mapping.is_confirmed else question


def validate(context: ValidationContext) -> list[Question]:
    """Return at most one question about each column."""
    general = (check_record_flags, check_singleton_groups, check_impossible_groups, check_pooled_groups)
    questions: dict[str, Question] = {}
    for validator in (check_optional_fields, *context.mapping.layout.validators, *general):
        for question in validator(context):
            questions.setdefault(question.key, question)
    waived = [question.roles_by_option.get(question.answer or "", {}) for question in questions.values()]
    if names := [context.reader.quote_name(column) for roles in waived for column in roles]:
        context.reader.add_note(messages.POSSIBLY_RELEVANT, names=names)
    return list(questions.values())


def find_unknown_columns(context: ValidationContext) -> list[int]:
    """Return the unused columns with unknown headings, if they make a table of individuals ambiguous.

    In a log any such column does, since it may be part of the ID or of the occasion, or mark rows that are no captures.
    """
    min_count = _MIN_UNKNOWN_COLUMNS.get(context.mapping.layout.row_unit)
    if context.decided_columns or min_count is None:
        return []
    columns = [column for column in context.unused_columns if column.heading and not column.is_row_index]
    unknown = [column.index for column in columns if column.varies and not aliases.is_recognized(column.heading)]
    return unknown if len(unknown) >= min_count else []


def check_record_flags(context: ValidationContext) -> Iterator[Question]:
    """A flag or a status such as “shed” or “test” may mark rows that are not real records."""
    if context.mapping.layout.row_unit is not RowUnit.CAPTURE:
        return
    for column in context.unused_columns:
        is_named = column.has_hint(aliases.NOT_A_RECORD)
        values = column.distinct_values
        if len(values) > _MAX_STATUS_VALUES or column.has_hint(aliases.REMARK):
            continue
        if is_named and has_flags(column):
            marks_valid = "valid" in aliases.normalize_heading(column.heading).split()
            values = [
                value
                for value in context.reader.read_column(column.index).values
                if value and is_yes(value) != marks_valid
            ]
        else:
            values = list(filter(aliases.NOT_A_RECORD.has_hint, values))
        count = int(context.reader.read_column(column.index).map(values.__contains__).sum()) if values else 0
        if 0 < count < context.reader.is_included.sum():
            rows = f"{format_count(count, 'row')} {'has' if count == 1 else 'have'}"
            roles = {"exclude": {column.index: UNUSED}}
            question = context.build_question(messages.NOT_A_RECORD, column, roles, count=rows, value=values[0])
            yield replace(question, filters_by_option={"exclude": {column.index: Filter(frozenset(values))}})


def check_optional_fields(context: ValidationContext) -> Iterator[Question]:
    for target in context.mapping.layout.fields:
        if not target.question or context.mapping.find_columns(*target.roles, *target.substitutes):
            continue
        for column in context.unused_columns:
            is_named = column.matches(*target.aliases)
            is_hinted = column.has_hint(*target.aliases) and target.accepts(column)
            if len(set(column.cells)) > 1 and (is_named or is_hinted):
                text = target.question.format(name=context.reader.quote_name(column.index))
                roles = {"yes": {column.index: target.select_role(column)}}
                yield context.waive_if_confirmed(
                    context.build_question(messages.OPTIONAL_FIELD, column, roles, question=text)
                )


def check_stray_counts(context: ValidationContext) -> Iterator[Question]:
    """In a table of counts, any other column of counts may be one that the layout needs."""
    for column in context.unused_columns:
        is_label = column.matches(aliases.PERIOD, aliases.TIME_STEP, aliases.OCCASION, aliases.INDIVIDUAL)
        is_harmless = is_label or column.is_descriptive or column.matches(aliases.TOTAL, aliases.EFFORT, aliases.LOST)
        is_row_name = column.is_row_index or (column.index == 0 and not column.heading and context.sample.has_header)
        is_constant = len(column.values) > 2 and not column.varies
        is_counts = has_integers(column) and not has_dates(column)
        if not is_counts or is_harmless or is_row_name or is_constant or column.has_hint(aliases.PASS_COUNT):
            continue
        roles_by_option: dict[str, dict[int, Role]] = {}
        options = {}
        for target in context.mapping.layout.fields:
            columns = context.mapping.find_columns(*target.roles)
            if target.role not in (OCCASION, INDIVIDUAL) and target.accepts(column):
                # A field that takes several columns gains one. Any other has its column replaced.
                others = dict.fromkeys(columns, target.role if target.max_columns == ANY_NUMBER else UNUSED)
                roles_by_option[target.role.key] = {**others, column.index: target.role}
                options[target.role.key] = target.title
        options[GROUP.key] = GROUP.title
        yield context.waive_if_confirmed(
            context.build_question(messages.STRAY_COUNTS, column, roles_by_option, options=options)
        )


def check_singleton_groups(context: ValidationContext) -> Iterator[Question]:
    layout, sample = context.mapping.layout, context.sample
    group_columns = context.mapping.find_columns(GROUP)
    if layout.row_unit in (RowUnit.INDIVIDUAL, RowUnit.CAPTURE) and INDIVIDUAL in layout.roles and sample.row_count > 3:
        individuals = context.mapping.find_columns(INDIVIDUAL)
        individual_count = sample.count_distinct(*individuals, *group_columns) if individuals else sample.row_count
        if group_columns and sample.count_distinct(*group_columns) == individual_count:
            for column in sorted(context.find_undecided(GROUP), key=lambda column: len(column.distinct_values))[-1:]:
                yield context.build_question(messages.GROUPS_OF_ONE, column)


def check_impossible_groups(context: ValidationContext) -> Iterator[Question]:
    """The result would only name such groups, and a total without them could pass unnoticed."""
    errors = []
    for name, population in context.derivation.populations.items() if "groups" in context.derivation.data else ():
        try:
            context.design.parse(population.inputs)
        except StudyError as error:
            rows = population.group.rows
            # An option of the study, which the table does not give, may yet be set.
            is_option = error.field in {option.key for option in context.design.options} - population.inputs.keys()
            if not isinstance(error, InsufficientDataError) and not is_option and rows.size:
                errors.append((name, int(rows[min(error.index or 0, rows.size - 1)]), error.reason))
    if errors:
        name, row, reason = errors[0]
        question = messages.IMPOSSIBLE_GROUPS.build(
            context.reader.answers,
            row=context.reader.table.describe_row(row).capitalize(),
            group=name,
            reason=reason,
            others=f" {len(errors):,} groups are impossible." if len(errors) > 1 else "",
        )
        yield replace(question, cell=(row, 0))


def check_repeated_rows(context: ValidationContext) -> Iterator[Question]:
    """If the ID of a net or a plot is taken for the individual, most rows are dropped as repeats."""
    reader = context.reader
    individuals = context.mapping.find_columns(INDIVIDUAL)
    codes = [
        reader.encode_column(column).codes for column in (*individuals, *reader.find_columns(OCCASION, GROUP, PERIOD))
    ]
    codes += [reader.read_column(column, strip_time).codes for column in reader.find_columns(DATE)]
    rows = np.flatnonzero(reader.is_included)
    if rows.size < _MIN_ROWS_TO_JUDGE or not reader.find_columns(OCCASION, DATE) or any(check_unused_times(context)):
        return
    repeat_count = rows.size - count_distinct(combine_codes([own[rows] for own in codes], rows.size))
    if individuals and 2 * repeat_count > rows.size:
        counts = {"row_count": rows.size, "repeat_count": repeat_count}
        if individuals[0] in context.decided_columns:
            reader.add_note(messages.MOSTLY_REPEATS, name=reader.quote_name(individuals[0]), **counts)
        else:
            yield context.build_question(
                messages.WRONG_INDIVIDUAL, context.sample.columns[individuals[0]], None, **counts
            )


def check_unused_times(context: ValidationContext) -> Iterator[Question]:
    """An unused column of times may tell apart occasions that were merged, or number those that dates have split."""
    sample, mapping = context.sample, context.mapping
    time_roles = {column: mapping.roles[column] for column in mapping.find_columns(OCCASION, DATE)}
    if not time_roles:
        return
    key_columns = [*time_roles, *mapping.find_columns(GROUP, PERIOD)]
    first, is_dated = sample.columns[next(iter(time_roles))], DATE in time_roles.values()
    occasion = context.reader.quote_name(first.index)
    for column in context.unused_columns:
        if not (column.varies and column.has_repeats):
            continue
        is_named = column.has_hint(aliases.PERIOD) or column.matches(aliases.OCCASION)
        is_calendar = column.matches(aliases.YEAR, aliases.MONTH, aliases.DAY, aliases.TIME_STEP)
        if has_dates(column):
            is_proposed = not is_dated and first.index not in context.decided_columns
            if is_proposed and _are_interleaved(sample, key_columns, column):
                roles = {"date": {**dict.fromkeys(time_roles, UNUSED), column.index: DATE}}
                yield context.build_question(messages.DATES_UNUSED, column, roles, occasion=occasion)
        elif is_dated:
            if is_named and not is_calendar and not mapping.find_columns(PERIOD) and _is_session(first, column):
                roles = {"occasion": {**dict.fromkeys(time_roles, UNUSED), column.index: OCCASION}}
                yield context.build_question(messages.SESSIONS_UNUSED, column, roles)
        elif (
            (is_named or is_calendar)
            and sample.is_dividing(column.index, *key_columns)
            and sample.is_dividing(first.index, column.index)
        ):
            is_inner = column.matches(aliases.DAY)
            combined = {**time_roles, column.index: OCCASION} if is_inner else {column.index: OCCASION, **time_roles}
            question = context.build_question(
                messages.OCCASIONS_RESTART, column, {"occasion": combined}, occasion=occasion
            )
            yield question if column.matches(aliases.PERIOD) else context.waive_if_confirmed(question)


def parse_sample_days(column: ColumnSample) -> list[int]:
    """Return a day number for each cell of `column`, or -1 where it is missing or is not a date."""
    days = list_partial_interpretations(column.distinct_values)[0].tolist()
    day_by_cell = {cell: day.toordinal() for cell, day in zip(column.distinct_values, days, strict=True) if day}
    return [day_by_cell.get(cell, -1) for cell in column.cells]


def _are_interleaved(sample: TableSample, key_columns: list[int], dates: ColumnSample) -> bool:
    """Return whether, within a group, some occasion has dates both before and after a date of another."""
    days_by_key: dict[tuple[str, ...], list[int]] = {}
    keys = zip(*(sample.columns[column].cells for column in key_columns), strict=True)
    for key, day in zip(keys, parse_sample_days(dates), strict=True):
        if day >= 0:
            days_by_key.setdefault(key, []).append(day)
    spans = sorted((key[1:], min(days), max(days)) for key, days in days_by_key.items())
    return any(earlier[0] == later[0] and later[1] < earlier[2] for earlier, later in pairwise(spans))


def _is_session(dates: ColumnSample, column: ColumnSample) -> bool:
    """Return whether `column` has fewer values than there are days in `dates`, and about one on each day."""
    days = parse_sample_days(dates)
    pair_count = len(set(zip(days, column.cells, strict=True)))
    return not has_flags(column) and len(column.distinct_values) < len(set(days)) and pair_count <= 1.2 * len(set(days))


def check_crossed_sites(context: ValidationContext) -> Iterator[Question]:
    """The same ID in two sites is either two animals or one that moved."""
    sites = [column for column in context.unused_columns if column.varies and column.matches(aliases.SITE)]
    if sites and not set(context.mapping.find_columns(GROUP)) & set(context.decided_columns):
        site = min(sites, key=lambda column: len(column.distinct_values))
        yield context.waive_if_confirmed(context.build_question(messages.SPLIT_BY, site))


def check_pooled_groups(context: ValidationContext) -> Iterator[Question]:
    """Only the columns that the user has chosen split the rows, so other sites or species are pooled."""
    if set(context.mapping.find_columns(GROUP)) & set(context.decided_columns):
        for column in context.unused_columns:
            is_label = column.matches(aliases.SITE, aliases.SPECIES)
            if is_label and context.sample.is_dividing(column.index, *context.mapping.find_columns(GROUP)):
                yield replace(context.build_question(messages.SPLIT_BY, column), answer=UNUSED.key)


def check_namesakes(context: ValidationContext) -> Iterator[Question]:
    individuals = context.mapping.find_columns(INDIVIDUAL)
    if individuals and all(aliases.NAME_PARTS.matches(context.sample.columns[index].heading) for index in individuals):
        for column in context.unused_columns:
            if column.matches(aliases.BIRTH) and context.sample.is_dividing(column.index, *individuals):
                roles = {"individual": dict.fromkeys([*individuals, column.index], INDIVIDUAL)}
                yield context.build_question(messages.NAMESAKES, column, roles)
