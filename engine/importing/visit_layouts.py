"""The layouts that give the numbers caught, recaptured and released on each visit, for any number of visits."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import add

import numpy as np

from engine.importing import header_aliases as aliases
from engine.importing import messages, validators
from engine.importing.capture_layouts import OCCASION_FIELD, build_capture_layouts
from engine.importing.cell_parsers import CellType, has_digit, is_mostly
from engine.importing.encoding import split_by_lengths
from engine.importing.grouping import Population, Populations
from engine.importing.histories import read_histories
from engine.importing.layout import Confidence, Field, Layout, Match, Roles, RowUnit
from engine.importing.occasions import OCCASIONS
from engine.importing.reader import TableReader
from engine.importing.sample import ColumnSample, TableSample, has_flags, has_numbers, has_values
from engine.importing.schedule import OccasionRows, read_schedule
from engine.importing.totals import exclude_totals
from engine.importing.validators import ValidationContext
from engine.importing.values import Counts, read_counts, read_flags, read_required_counts
from engine.numerics.arrays import BoolArray, FloatArray
from engine.table.dataset import Question
from engine.table.reasons import Reason
from engine.table.roles import (
    CAUGHT,
    DATE,
    FREQUENCY,
    LOST,
    MARKED,
    NEWLY_MARKED,
    OCCASION,
    RECAPTURED,
    RELEASED,
    UNMARKED,
    Role,
)

NOTATIONS = (
    {"n1": MARKED, "n2": CAUGHT, "m2": RECAPTURED, "m": RECAPTURED},
    {"N1": MARKED, "N2": CAUGHT, "M2": RECAPTURED, "M": RECAPTURED},
    {"n": CAUGHT, "m": RECAPTURED, "M": MARKED, "R": RELEASED, "u": UNMARKED},
    {"C": CAUGHT, "R": RECAPTURED, "M": MARKED, "U": UNMARKED},
    {"c": CAUGHT, "r": RECAPTURED, "m": MARKED, "u": UNMARKED},
    {"K": CAUGHT, "k": RECAPTURED, "n": MARKED},
)
_MIN_PAIRED_ROWS = 3
_MIN_SHARE_RELEASED = 0.5


def _find_time_column(_sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    """A column of dates, or of years that never repeat, puts the rows in order whatever its heading."""
    candidates = [
        column
        for column in columns
        if column.varies
        and (column.type is CellType.DATE or (column.matches(aliases.PERIOD) and not column.has_repeats))
    ]
    return Match(candidates[:1], Confidence.CERTAIN if len(candidates) == 1 else Confidence.HINT)


ROW_ORDER_FIELD = replace(
    OCCASION_FIELD,
    accepts=lambda column: column.varies,
    aliases=(aliases.OCCASION, aliases.DATE, aliases.TIME_STEP),
    min_columns=0,
    find=_find_time_column,
)
"""The optional column that says which occasion a row of counts is."""


def has_repeated_occasions(sample: TableSample, roles: Roles) -> bool:
    """Return whether many rows share their occasion and their labels, as rows that are animals do."""
    labels = [column for column in sample.columns if column.matches(aliases.SITE, aliases.PERIOD)]
    columns = [column.index for column in labels + sample.find_columns(roles, OCCASION, DATE)]
    return sample.count_distinct(*columns) < 0.7 * sample.row_count


def has_two_samples_per_row(sample: TableSample, roles: Roles) -> bool:
    """Return whether each row has a release of its own and the recaptures from it, as a week at a fish trap has.

    On repeated visits, either the marked accumulate from none, or about as many are released as were caught.
    """
    counts = {role: np.array(sample.columns[column].integers, dtype=float) for column, role in roles.items()}
    marked = counts.get(RELEASED, counts.get(MARKED))
    if marked is None or RECAPTURED not in counts or sample.row_count < _MIN_PAIRED_ROWS:
        return False
    recaptured = counts[RECAPTURED]
    unmarked = counts[UNMARKED] if UNMARKED in counts else counts.get(CAUGHT, marked + recaptured) - recaptured

    def are_from_catch(new_marks: FloatArray) -> bool:
        is_from_catch = (new_marks >= _MIN_SHARE_RELEASED * unmarked) & (new_marks <= unmarked + recaptured)
        return bool(is_from_catch[:-1].mean() >= 0.5)

    is_cumulative = not marked[0] and are_from_catch(np.diff(marked, append=0))
    are_visits = is_cumulative or (are_from_catch(marked) and (recaptured <= marked.cumsum() - marked).all())
    return not are_visits and is_mostly((recaptured <= marked).tolist(), 0.9)


def _starts_with_zero(column: ColumnSample) -> bool:
    return has_numbers(column) and not column.integers[0]


def _find_marked_catch(_sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    """Without a column of recaptures, a “Marked” that starts with none counts those that were found marked."""
    matches = [column for column in columns if column.matches(aliases.MARKED) and _starts_with_zero(column)]
    return Match(matches[:1], Confidence.CERTAIN)


def check_catch_total(context: ValidationContext) -> Iterator[Question]:
    """If “Captures” and “Recaptures” add up to another column, the captures may be only the unmarked."""
    for caught in context.find_undecided(CAUGHT):
        for index in context.mapping.find_columns(RECAPTURED):
            recaptured = context.sample.columns[index].integers
            sums = list(map(add, caught.integers, recaptured))
            for total in (column for column in context.unused_columns if column.integers == sums and any(recaptured)):
                names = {
                    "total": context.reader.quote_name(total.index),
                    "recaptured": context.reader.quote_name(index),
                }
                yield context.build_question(messages.CAPTURES_OR_UNMARKED, caught, None, **names)


def build_visit_layouts(
    design_roles: Collection[Role], convert: Callable[[Population], Population] = lambda population: population
) -> tuple[Layout, ...]:
    """Each population has lists by visit: "caught", "recaptured" and perhaps "released". `convert` is applied to it."""

    def read(read_visits: Callable[[TableReader], Populations], reader: TableReader) -> Populations:
        return {name: convert(population) for name, population in read_visits(reader).items()}

    count_fields = (
        Field(CAUGHT, has_numbers, (aliases.CAUGHT, aliases.TOTAL), substitutes=(UNMARKED, NEWLY_MARKED)),
        Field(RECAPTURED, has_numbers, (aliases.RECAPTURED,), find=_find_marked_catch, substitutes=(UNMARKED,)),
        replace(ROW_ORDER_FIELD, label="Visit"),
        Field(UNMARKED, has_numbers, (aliases.UNMARKED,), min_columns=0),
        Field(RELEASED, has_values, (aliases.RELEASED,), min_columns=0),
        Field(NEWLY_MARKED, has_numbers, (aliases.NEWLY_MARKED,), min_columns=0),
        Field(LOST, has_numbers, (aliases.LOST,), min_columns=0),
        Field(MARKED, _starts_with_zero, (aliases.MARKED,), min_columns=0, label="Marked at large"),
    )
    counts = Layout(
        "visits",
        "A row for each visit",
        RowUnit.OCCASION,
        tuple(field for field in count_fields if field.role in design_roles),
        partial(read, _read_counts),
        default_order=(CAUGHT, RECAPTURED),
        notations=NOTATIONS,
        condition=lambda sample, roles: not has_two_samples_per_row(sample, roles),
        validators=(check_catch_total, validators.check_stray_counts),
    )
    released_question = "Does {name} say whether an animal was released with a mark?"
    batch_marks = Layout(
        "batch-marks",
        "A row for each animal caught, without IDs",
        RowUnit.CAPTURE,
        (
            replace(OCCASION_FIELD, label="Visit"),
            Field(RECAPTURED, has_flags, (aliases.RECAPTURED,)),
            Field(
                RELEASED,
                has_flags,
                (aliases.RELEASED, aliases.Aliases(hints=aliases.MARKED.hints)),
                0,
                question=released_question,
            ),
            Field(FREQUENCY, has_numbers, (aliases.FREQUENCY,), min_columns=0, label="Count"),
        ),
        partial(read, _read_batch_marks),
        condition=has_repeated_occasions,
        validators=(validators.check_unused_times, validators.check_stray_counts),
    )
    log, *other_layouts = build_capture_layouts(partial(read, _read_individuals), OCCASIONS, is_borrowed=True)
    return counts, log, batch_marks, *other_layouts


def read_count_columns(reader: TableReader, columns: list[int]) -> dict[int, tuple[Counts, BoolArray]]:
    """Return the result of `read_counts` for each of `columns`, after excluding empty rows and totals."""
    exclude_rows_without_counts(reader, columns)
    exclude_totals(
        reader,
        [column for column in columns if reader.roles[column] != MARKED or not reader.find_columns(OCCASION, DATE)],
    )
    return {column: read_counts(reader, column) for column in columns}


def exclude_rows_without_counts(reader: TableReader, columns: list[int]) -> None:
    if len(columns) > 1:
        # In a transposed table, a column of remarks has become a row.
        origin = reader.dataset.origin
        is_transposed = origin is not None and origin.file_options.get(messages.TRANSPOSE.key) == "yes"
        has_data = has_digit if is_transposed else bool
        is_filled = np.logical_or.reduce([reader.encode_column(column).map(has_data) for column in columns])
        reader.exclude_rows(~is_filled, Reason.NO_DATA)


def complete_catches(counts: dict[Role, Counts]) -> None:
    """Any two of the catch, its marked part and its unmarked part give the third."""
    unmarked = counts.get(UNMARKED, counts.get(NEWLY_MARKED))
    if unmarked is not None and RECAPTURED in counts:
        counts.setdefault(CAUGHT, unmarked + counts[RECAPTURED])
    elif UNMARKED in counts:
        counts[RECAPTURED] = counts[CAUGHT] - counts[UNMARKED]


def _read_counts(reader: TableReader) -> Populations:
    columns = read_count_columns(
        reader, reader.find_columns(CAUGHT, RECAPTURED, UNMARKED, RELEASED, NEWLY_MARKED, LOST, MARKED)
    )
    counts = {reader.roles[column]: values for column, (values, _) in columns.items()}
    complete_catches(counts)
    visits = read_schedule(reader, "visit")
    is_first, is_last = (
        reader.build_mask(visits.find_rows(ends)) for ends in (visits.first_occasions, visits.last_occasions)
    )
    was_included = reader.is_included
    is_release_blank = reader.table.find_blank_rows(reader.find_columns(RELEASED))
    # Nothing can be recaptured on the first visit, and what was released after the last has no effect.
    may_be_missing = {
        RECAPTURED: is_first,
        MARKED: is_first,
        NEWLY_MARKED: is_last,
        RELEASED: is_last | is_release_blank,
        LOST: was_included,
    }
    for column, (_, is_absent) in columns.items():
        reader.reject_cells(
            is_absent & ~may_be_missing.get(reader.roles[column], ~was_included), column, *messages.MISSING_COUNT
        )
    if (was_included != reader.is_included).any():
        visits = read_schedule(reader, "visit")
    if RELEASED in counts:
        counts[RELEASED] = _resolve_released(
            reader, counts, np.where(is_release_blank, counts[CAUGHT], counts[RELEASED]), is_last
        )
    elif NEWLY_MARKED in counts:
        counts[RELEASED] = counts[RECAPTURED] + counts[NEWLY_MARKED]
    elif MARKED not in counts:
        counts[RELEASED] = counts[CAUGHT] - counts.get(LOST, 0)
    return _build_populations(visits, counts)


def _resolve_released(reader: TableReader, counts: dict[Role, Counts], released: Counts, is_last: BoolArray) -> Counts:
    """A column of releases that never exceeds the unmarked catch may count only the new marks."""
    unmarked = counts[CAUGHT] - counts[RECAPTURED]
    is_informative = reader.is_included & ~is_last & (counts[RECAPTURED] > 0)
    if not is_informative.any() or (released > unmarked)[is_informative].any():
        return released
    name = reader.quote_name(*reader.find_columns(RELEASED))
    default = "new" if (released == unmarked)[is_informative].all() else None
    if reader.ask(messages.RELEASED_OR_NEW, name=name, default=default) == "all":
        return released
    reader.add_note(messages.NEW_MARKS_ONLY, name=name)
    return released + counts[RECAPTURED]


def _read_batch_marks(reader: TableReader) -> Populations:
    sizes = np.ones(reader.table.row_count, np.int64)
    if (column := reader.find_column(FREQUENCY)) is None:
        reader.add_note(messages.ROWS_ARE_ANIMALS)
    else:
        sizes = read_required_counts(reader, column)
    is_recaptured = read_flags(reader, *reader.find_columns(RECAPTURED))
    counts = {CAUGHT: sizes, RECAPTURED: np.where(is_recaptured, sizes, 0)}
    if (column := reader.find_column(RELEASED)) is not None:
        # An animal that had a mark keeps it.
        counts[RELEASED] = np.where(is_recaptured | read_flags(reader, column, blank_is_no=True), sizes, 0)
    return _build_populations(read_schedule(reader, "visit", rows_are_animals=True), counts)


def _build_populations(visits: OccasionRows, counts: dict[Role, Counts]) -> Populations:
    caught, recaptured = visits.sum_by_occasion(counts[CAUGHT]), visits.sum_by_occasion(counts[RECAPTURED])
    released = visits.sum_by_occasion(counts.get(RELEASED, counts[CAUGHT]))
    if MARKED in counts and RELEASED not in counts:
        at_large = visits.sum_by_occasion(counts[MARKED])
        if initial_count := int(at_large[visits.first_occasions].max()):
            raise messages.MARKED_BEFORE_START.build(count=initial_count)
        released[:-1] = np.diff(at_large) + recaptured[:-1]
    released[visits.last_occasions] = caught[visits.last_occasions]
    populations = {}
    lists = (split_by_lengths(values.tolist(), visits.lengths) for values in (caught, recaptured, released))
    for group, own_caught, own_recaptured, own_released in zip(visits.groups, *lists, strict=True):
        inputs: dict[str, object] = {"caught": own_caught, "recaptured": own_recaptured}
        if own_released != own_caught:
            inputs["released"] = own_released
        populations[group.name] = Population(inputs, group)
    return populations


def _read_individuals(reader: TableReader) -> Populations:
    populations = {}
    for group in read_histories(reader, OCCASIONS):
        caught, recaptured = np.zeros((2, sum(group.is_sampled)), dtype=np.int64)
        for history, count in group.tally(group.counts).items():
            visits = [visit for visit, digit in enumerate(history) if digit == "1"]
            caught[visits] += count
            recaptured[visits[1:]] += count
        inputs: dict[str, object] = {"caught": caught.tolist(), "recaptured": recaptured.tolist()}
        populations[group.group.name] = Population(inputs, replace(group.group, rows=group.group.rows[:1]))
    return populations
