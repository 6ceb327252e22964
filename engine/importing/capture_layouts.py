"""The layouts of capture histories, which every design that follows individuals shares."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.importing import header_aliases as aliases
from engine.importing import messages, validators
from engine.importing.cell_parsers import YEAR, CellType, classify_cell, is_mostly, is_yes
from engine.importing.grouping import Populations
from engine.importing.layout import ANY_NUMBER, Confidence, Field, Layout, Match, Roles, RowUnit
from engine.importing.occasions import Axis
from engine.importing.reader import TableReader
from engine.importing.sample import (
    ColumnSample,
    TableSample,
    has_dates,
    has_flags,
    has_integers,
    has_numbers,
    has_values,
)
from engine.importing.time_labels import argsort_by_time
from engine.importing.validators import ValidationContext
from engine.numerics.arrays import BoolArray
from engine.table import roles
from engine.table.dataset import Question

_MAX_STATES = 6
_MIN_ROWS_TO_JUDGE = 20
_MAX_COMPARED_COLUMNS = 20
_NON_OCCASION_ALIASES = (
    *(aliases.TRAIT, aliases.SITE, aliases.SPECIES, aliases.FREQUENCY, aliases.TOTAL),
    *(aliases.INDIVIDUAL, aliases.LOST, aliases.RELEASED),
)


def can_identify(column: ColumnSample) -> bool:
    return column.type not in (CellType.BLANK, CellType.FLAG, CellType.DATE)


def rank_identifier(column: ColumnSample) -> tuple[object, ...]:
    """An ID recurs, is seldom blank, and has many values."""
    return column.has_repeats, 2 * len(column.values) > len(column.cells), len(column.distinct_values)


def can_be_occasion(column: ColumnSample) -> bool:
    """Neither yes and no, nor a number that differs in every row, as that of a DNA sample does."""
    is_yes_or_no = has_flags(column) and not all(value.isdigit() for value in column.distinct_values)
    is_unique = len(column.distinct_values) == len(column.cells) > 4 and column.type is not CellType.TEXT
    return has_dates(column) or (has_values(column) and not is_yes_or_no and not is_unique)


def _rank_occasion(column: ColumnSample) -> tuple[object, ...]:
    return column.varies, has_dates(column), len(column.values), -len(column.distinct_values)


INDIVIDUAL_FIELD = Field(
    roles.INDIVIDUAL, can_identify, (aliases.INDIVIDUAL, aliases.NAME_PARTS), max_columns=4, rank=rank_identifier
)
PREVIOUS_TAG_FIELD = Field(
    roles.PREVIOUS_TAG,
    can_identify,
    (aliases.PREVIOUS_TAG,),
    min_columns=0,
    question="Does {name} hold another tag of the same individual, as when a tag is replaced?",
)
OCCASION_FIELD = Field(
    roles.OCCASION,
    lambda column: column.varies and can_be_occasion(column),
    (aliases.OCCASION, aliases.DATE, aliases.CALENDAR_PARTS, aliases.TIME_STEP, aliases.PERIOD),
    max_columns=3,
    variant=(roles.DATE, has_dates),
    rank=_rank_occasion,
)


def _has_histories(column: ColumnSample) -> bool:
    """Under a heading that says so, a history may also have letters and dots."""
    digit = r"[\w.]" if column.has_hint(aliases.HISTORY) else "[01]"
    is_spelled = is_mostly(map(re.compile(rf"{digit}( ?{digit})*(\.0)?").fullmatch, column.values), 0.9)
    return is_spelled and is_mostly((len(value.removesuffix(".0")) > 1 for value in column.values), 0.3)


def _find_history(sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    # Beside a column for each occasion, 101 and 110 are IDs.
    if sample.has_header and sum(map(has_flags, columns)) > 1:
        return Match()
    candidates = [column for column in columns if _has_histories(column) and not aliases.is_recognized(column.heading)]
    return Match(candidates[:1], Confidence.CERTAIN)


def _get_stem(column: ColumnSample) -> str:
    return re.sub(r"\d+", "0", column.heading.casefold())


def _find_presence(sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    columns = [column for column in columns if not column.matches(*_NON_OCCASION_ALIASES)]
    flags = list(filter(has_flags, columns))
    # Night 1, Night 2 and so on are the occasions, even one that is blank or has other values.
    stems = Counter(stem for stem in map(_get_stem, flags or columns) if "0" in stem)
    families = [stem for stem, count in stems.most_common() if count > 1]
    if families and (not flags or len(families) > 1 or 2 * stems[families[0]] > len(flags) + 1):
        family = [column for column in columns if _get_stem(column) == families[0]]
        if flags and len(families) == 1:
            return Match(family, Confidence.CERTAIN)
        has_states = all(column.has_repeats or len(column.values) < len(column.cells) for column in family)
        return Match(family, Confidence.HINT if flags or has_states else Confidence.TYPE)
    if len(flags) < 2:
        states = [column for column in columns if has_numbers(column) and len(column.distinct_values) <= _MAX_STATES]
        return Match(states if sample.row_count > _MAX_STATES else (), Confidence.TYPE)

    def is_another_occasion(column: ColumnSample) -> bool:
        if not column.values:
            is_between = flags[0].index < column.index < flags[-1].index
            headings = [item.heading for item in (column, *flags)]
            return bool(column.heading) and (is_between or bool(argsort_by_time(headings)))
        is_nearly_flags = is_mostly((classify_cell(cell) is CellType.FLAG for cell in column.cells), 0.6)
        return is_nearly_flags and not all(map(is_yes, column.cells)) and not column.is_row_index

    occasions = [column for column in columns if column in flags or is_another_occasion(column)]
    # Beside a column of times, or among many other columns, flags may only describe the rows.
    others = [column for column in columns if column not in occasions and column.values and not column.is_descriptive]
    has_times = any(column.matches(aliases.OCCASION, aliases.DATE) for column in others)
    return Match(occasions, Confidence.TYPE if has_times or len(others) > len(occasions) else Confidence.CERTAIN)


def _find_frequencies(sample: TableSample, columns: Sequence[ColumnSample], found_roles: Roles) -> Match:
    histories = sample.find_columns(found_roles, roles.HISTORY, roles.PRESENCE)
    counts = [column for column in columns if has_integers(column, 0.5)]
    if not histories:
        return Match()
    if sample.is_mark_format:
        return _find_mark_groups(sample, [column for offset, column in enumerate(counts, 1) if column.index == offset])
    # A column may instead number the rows, or count the captures in each.
    capture_counts = ["".join(cells).count("1") for cells in zip(*(column.cells for column in histories), strict=True)]
    counts = [
        column
        for column in counts
        if column.heading.lower().startswith("freq")
        or not (column.integers == capture_counts or (column.is_row_index and sample.row_count > 3))
    ]
    if named := [column for column in counts if column.matches(aliases.FREQUENCY)]:
        return Match(named[:1], Confidence.CERTAIN if len(named) == 1 else Confidence.HINT)
    labels = [column.index for column in columns if column.matches(aliases.SITE, aliases.CATEGORY)]
    is_tallied = sample.is_unique(*(column.index for column in histories), *labels)
    if roles.INDIVIDUAL in found_roles.values() or (sample.has_header and not is_tallied):
        return Match()
    counts = [
        column for column in counts if column.heading or (column.index > histories[0].index and not sample.has_header)
    ]
    counts = [column for column in counts if column.matches(aliases.TOTAL) or not aliases.is_recognized(column.heading)]
    # A column of 0 and 1 may as well be the sex.
    is_plain = len(counts) == 1 and set(counts[0].cells) != {"0", "1"}
    is_certain = is_plain and (not counts[0].heading or aliases.TOTAL.matches(counts[0].heading))
    return Match(counts, Confidence.CERTAIN if is_certain else Confidence.HINT)


def _find_mark_groups(sample: TableSample, counts: list[ColumnSample]) -> Match:
    """A MARK file does not say where its groups end and its covariates begin, unless it labels the groups."""
    rows = np.abs(
        np.array([column.integers for column in counts], dtype=float).reshape(len(counts), sample.row_count).T
    )
    # A row for each animal has a single 1 among its groups.
    sizes = [size for size in range(1, len(counts) + 1) if (rows[:, :size].sum(axis=1) == 1).all()]
    if group_count := sum(bool(column.heading) for column in counts) or min(sizes, default=0):
        return Match(counts[:group_count], Confidence.CERTAIN)
    is_tallied = len(counts) == 1 or sample.is_unique(0) or (np.count_nonzero(rows, axis=1) <= 1).all()
    return Match(counts, Confidence.CERTAIN if is_tallied else Confidence.HINT)


def _find_members(_sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    # Under a heading such as “Unmarked”, numbers are counts, even if some recur in another column.
    if any(column.matches(aliases.UNMARKED, aliases.TIME_STEP) for column in columns):
        return Match()
    columns = [column for column in columns if column.values and not column.is_row_index]
    lists = [
        column for column in columns if len(column.distinct_values) > 0.8 * len(column.values) and can_identify(column)
    ]
    members = [set(map(str.casefold, column.distinct_values)) for column in lists[:_MAX_COMPARED_COLUMNS]]
    overlaps = [any(other is not own and not own.isdisjoint(other) for other in members) for own in members]
    if not any(overlaps):
        return Match()
    is_described = any(column.is_descriptive for column in columns)
    is_plain = len(lists) == len(columns) and all(overlaps) and not is_described
    return Match(lists, Confidence.CERTAIN if is_plain else Confidence.TYPE)


def has_recaptures(sample: TableSample, found_roles: Roles) -> bool:
    individuals = [column for column, role in found_roles.items() if role == roles.INDIVIDUAL]
    return not sample.is_complete or not sample.is_unique(*individuals)


def _get_ticks(columns: Sequence[ColumnSample]) -> BoolArray:
    return np.array([list(map(is_yes, column.cells)) for column in columns], dtype=bool)


def _check_presence_columns(context: ValidationContext) -> Iterator[Question]:
    """An unused flag may be one more occasion. A used one may be a trait, from which alone nobody is known."""
    columns = context.sample.find_columns(context.mapping.roles, roles.PRESENCE)
    if len(columns) < 2:
        return
    ticks = _get_ticks(columns)
    for column in filter(has_flags, context.unused_columns):
        is_named = column.has_hint(aliases.OCCASION, aliases.LIST) or re.search(YEAR, column.heading)
        is_other = column.matches(*_NON_OCCASION_ALIASES)
        if not is_other and (is_named or (_get_ticks([column])[0] & ~ticks.any(axis=0)).any()):
            all_roles = {item.index: roles.PRESENCE for item in (*columns, column)}
            yield context.build_question(messages.ANOTHER_OCCASION, column, {"presence": all_roles})
    if len(columns) < 3 or not context.sample.has_header or argsort_by_time([column.heading for column in columns]):
        return
    shares = ticks.mean(axis=1)
    for position, column in enumerate(columns):
        is_ever_alone = (ticks[position] & (ticks.sum(axis=0) == 1)).any()
        expected_alone = ticks.shape[1] * shares[position] * np.delete(1 - shares, position).prod()
        is_expected = expected_alone >= 1 and ticks.shape[1] >= _MIN_ROWS_TO_JUDGE
        if (
            column.index not in context.decided_columns
            and not is_ever_alone
            and (is_expected or column.has_hint(aliases.PROPERTY))
        ):
            all_roles = {item.index: roles.PRESENCE for item in columns}
            yield context.build_question(messages.TRAIT_OR_OCCASION, column, {"presence": all_roles})


def build_capture_layouts(
    read: Callable[[TableReader], Populations],
    axis: Axis,
    extra_fields: tuple[Field, ...] = (),
    *,
    is_borrowed: bool = False,
) -> tuple[Layout, Layout, Layout, Layout]:
    """Return the layouts "log", "history", "matrix" and "members". All but the last have the `extra_fields`."""
    time_field = OCCASION_FIELD
    if not axis.is_ordered:
        time_field = Field(roles.LIST, can_be_occasion, (aliases.LIST,), rank=_rank_occasion, label="List")
    optional_id = replace(
        INDIVIDUAL_FIELD,
        min_columns=0,
        accepts=lambda column: len(column.distinct_values) > 0.3 * len(column.cells) and can_identify(column),
    )
    frequency = Field(roles.FREQUENCY, has_numbers, (), 0, ANY_NUMBER, _find_frequencies, label="Count")
    log = Layout(
        "log",
        "A row for each capture" if axis.is_ordered else "A row for each entry on a list",
        RowUnit.CAPTURE,
        (
            INDIVIDUAL_FIELD,
            time_field,
            PREVIOUS_TAG_FIELD,
            Field(roles.PRESENCE, has_flags, (aliases.DETECTED,), min_columns=0),
            *extra_fields,
        ),
        read,
        condition=has_recaptures,
        validators=(
            validators.check_repeated_rows,
            validators.check_unused_times,
            validators.check_crossed_sites,
            validators.check_namesakes,
        ),
        spans_periods=axis.has_intervals,
        is_borrowed=is_borrowed,
    )
    history = Field(roles.HISTORY, _has_histories, (aliases.HISTORY,), find=_find_history)
    presence = Field(roles.PRESENCE, has_flags, (), 2, ANY_NUMBER, _find_presence, label=f"{axis.noun.capitalize()}s")
    members = Field(roles.MEMBERS, can_identify, (), 2, ANY_NUMBER, _find_members, label=f"{axis.noun.capitalize()}s")
    wide = Layout("", "", RowUnit.INDIVIDUAL, (), read, spans_periods=axis.has_intervals, is_borrowed=is_borrowed)
    return (
        log,
        replace(
            wide, key="history", title="A column of histories", fields=(history, optional_id, frequency, *extra_fields)
        ),
        replace(
            wide,
            key="matrix",
            title=f"A column for each {axis.noun}",
            fields=(presence, optional_id, frequency, *extra_fields),
            validators=(_check_presence_columns,),
        ),
        replace(wide, key="members", title=f"A column of IDs for each {axis.noun}", fields=(members,)),
    )
