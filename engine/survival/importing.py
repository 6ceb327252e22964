"""Reading capture histories with what survival models need: who was not released, and the time between occasions."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from engine.importing import header_aliases as aliases
from engine.importing.cell_parsers import NO, YES, is_missing, parse_integer
from engine.importing.formats.mark import INTERVALS_KEY
from engine.importing.grouping import Population, Populations
from engine.importing.header_aliases import Aliases
from engine.importing.histories import HistoryGroup
from engine.importing.layout import Confidence, Field, Match, Roles
from engine.importing.occasions import find_occasion_columns
from engine.importing.reader import TableReader
from engine.importing.sample import ColumnSample, TableSample, has_flags, has_integers, has_values
from engine.importing.templates import QuestionTemplate
from engine.importing.time_labels import DAYS_PER_UNIT
from engine.importing.values import Counts, read_counts
from engine.limits import MAX_COUNT
from engine.notes import ErrorTemplate
from engine.numerics.arrays import FloatArray
from engine.survival.columns import INTERVALS, NAMES, NOT_RELEASED, RELEASED
from engine.table.roles import FREQUENCY, INDIVIDUAL, Role

_LOST_WORDS = frozenset(("dead", "died", "killed", "removed", "kept", "lost", "mortality", "euthanized", "euthanised"))
_RELEASED_WORDS = frozenset(("alive", "live", "released"))
_FATE = Aliases(hints="fate|status|disposition|condition")
_SEEN_AFTER_LOSS = QuestionTemplate(
    "seen-after-loss",
    "{cell}, which was not released on an earlier occasion. Which record is wrong?",
    {"alive": "The loss: such animals were released", "leave": "The later capture: leave out {rows}"},
    "Correct one of them.",
)
_AMBIGUOUS_LOSSES = ErrorTemplate("file", "{name} needs a row for each animal, sighting or single count.")
_DIFFERING_LISTS = ErrorTemplate("file", "Rows of one group differ under {name}. Make them the same.")
_MARK_INTERVALS_UNUSED = "The file's {actual} time intervals are not used: its histories need {expected}."


def _can_be_fate(column: ColumnSample) -> bool:
    if column.matches(aliases.RELEASED):
        return has_flags(column)
    if column.has_hint(_FATE):
        return any(value.lower() in _LOST_WORDS for value in column.distinct_values)
    return has_flags(column) or has_integers(column)


def _find_fate(_sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    """Under a heading such as "Status", only the words for released and not released settle the role."""
    fates = [
        column
        for column in columns
        if column.has_hint(_FATE)
        and _can_be_fate(column)
        and {value.lower() for value in column.distinct_values} <= _LOST_WORDS | _RELEASED_WORDS
    ]
    return Match(fates if len(fates) == 1 else (), Confidence.CERTAIN)


SURVIVAL_FIELDS = (
    Field(
        NOT_RELEASED,
        _can_be_fate,
        (aliases.LOST, Aliases(aliases.RELEASED.headings), _FATE),
        min_columns=0,
        find=_find_fate,
        variant=(RELEASED, lambda column: column.matches(aliases.RELEASED)),
        question="Does {name} say which animals died or were not released?",
    ),
    Field(NAMES, has_values, (Aliases("occasion names"),), min_columns=0),
    Field(INTERVALS, has_values, (Aliases("intervals"),), min_columns=0),
)
"""The `extra_fields` of the capture layouts that `read_populations` reads."""


def read_populations(
    reader: TableReader,
    read_groups: Callable[[TableReader], list[HistoryGroup]],
    build_population: Callable[[TableReader, HistoryGroup], Population],
    list_roles: Sequence[Role] = (NAMES, INTERVALS),
) -> Populations:
    """Return each group's population, with "lost" and the lists in any columns of `list_roles` added to its inputs."""
    column = reader.find_column(NOT_RELEASED, RELEASED)
    row_losses = np.zeros(reader.table.row_count, np.int64) if column is None else _read_losses(reader, column)
    notes = list(reader.notes)
    groups = read_groups(reader)
    if find_occasion_columns(reader) and row_losses.any():
        later_rows = reader.build_mask(np.concatenate([_find_captures_after_loss(each, row_losses) for each in groups]))
        if reader.ask_about_cells(_SEEN_AFTER_LOSS, later_rows, reader.find_columns(INDIVIDUAL)[0]) == "leave":
            reader.notes = notes
            groups = read_groups(reader)
    if column is not None and row_losses.any():
        reader.add_note("Animals that were not released were read from {name}.", name=reader.quote_name(column))
    lists = {list_column: reader.read_column(list_column) for list_column in reader.find_columns(*list_roles)}
    populations = {}
    for group in groups:
        population = build_population(reader, group)
        _add_time_unit(reader, population.inputs)
        for list_column, (codes, values) in lists.items():
            # A group's list is in any of its rows, separated by semicolons.
            if len(texts := {values[code] for code in codes[group.group.rows].tolist()} - {""}) > 1:
                raise _DIFFERING_LISTS.build(name=reader.quote_name(list_column))
            if texts:
                population.inputs[reader.roles[list_column].key] = list(map(str.strip, texts.pop().split(";")))
        if lost := group.tally(_count_losses(group, row_losses)):
            population.inputs["lost"] = lost
        populations[group.group.name] = population
    return populations


def _add_time_unit(reader: TableReader, inputs: dict[str, Any]) -> None:
    """Rename 15, 16 and 19 under "Year" as "Year 15" and so on, from which the engine infers the unequal intervals."""
    names = inputs.get("names", ())
    if not all(name.isdecimal() and len(name) < 4 for name in names) or len(set(np.diff(list(map(int, names))))) < 2:
        return
    for column in find_occasion_columns(reader)[:1]:
        heading = reader.headings[column]
        unit = "year" if aliases.YEAR.matches(heading) else aliases.normalize_heading(heading)
        if unit in DAYS_PER_UNIT:
            inputs["names"] = [f"{unit.capitalize()} {name}" for name in names]


def parse_mark_intervals(answers: Mapping[str, str]) -> FloatArray:
    """Return the time from each occasion to the next that a MARK file states, with 0 within a session. May be empty."""
    return np.array(answers.get(INTERVALS_KEY, "").split(), dtype=float)


def read_mark_times(reader: TableReader, occasion_count: int) -> FloatArray | None:
    """Return the time of each occasion, if a MARK file states the intervals. Those of one session are equal."""
    intervals = parse_mark_intervals(reader.answers)
    if intervals.size == occasion_count - 1:
        return np.append(0, intervals.cumsum())
    if intervals.size:
        reader.add_note(_MARK_INTERVALS_UNUSED, actual=intervals.size, expected=occasion_count - 1)
    return None


def _read_losses(reader: TableReader, column: int) -> Counts:
    """Return how many of each row's animals were not released. A cell has a count, or one word for them all."""
    count_columns = reader.find_columns(FREQUENCY)
    if len(count_columns) > 1:
        raise _AMBIGUOUS_LOSSES.build(name=reader.quote_name(column))
    sizes = np.ones(reader.table.row_count, np.int64)
    for count_column in count_columns:
        sizes = np.maximum(np.abs(read_counts(reader, count_column, is_signed=True)[0]), 1)
    cells = reader.read_column(column, str.lower)
    is_released_column = reader.roles[column] == RELEASED
    yes_words, no_words = (_RELEASED_WORDS, _LOST_WORDS) if is_released_column else (_LOST_WORDS, _RELEASED_WORDS)
    numbers = cells.map(lambda cell: -1 if (number := parse_integer(cell)) is None else min(max(number, -1), MAX_COUNT))
    is_yes, is_blank = cells.map((YES | yes_words).__contains__), cells.map(is_missing)
    is_valid = (numbers >= 0) | is_yes | is_blank | cells.map((NO | no_words).__contains__)
    counts = np.where(numbers >= 0, numbers, np.where(is_yes, sizes, 0))
    reader.reject_cells(~is_valid, column, "where yes, no or a count belongs")
    reader.reject_cells(counts > sizes, column, "which is more than the row has animals")
    return np.where(is_blank | ~reader.is_included, 0, sizes - counts if is_released_column else counts)


def _find_last_losses(group: HistoryGroup, row_losses: Counts) -> Counts:
    """Return each record's last occasion with a loss, or -1. The loss may be written on all of an animal's rows."""
    is_lost = row_losses[group.group.rows] > 0
    last_occasions = np.full(group.counts.size, -1)
    np.maximum.at(last_occasions, group.row_records[is_lost], group.row_occasions[is_lost])
    return last_occasions


def _find_captures_after_loss(group: HistoryGroup, row_losses: Counts) -> Counts:
    last_occasions = _find_last_losses(group, row_losses)[group.row_records]
    return np.asarray(group.group.rows[(last_occasions >= 0) & (group.row_occasions > last_occasions)])


def _count_losses(group: HistoryGroup, row_losses: Counts) -> Counts:
    """Return how many of each record were not released after their last capture."""
    last_captures = np.zeros(group.counts.size, np.int64)
    np.maximum.at(last_captures, group.row_records, group.row_occasions)
    is_last = group.row_occasions == last_captures[group.row_records]
    losses = np.zeros(group.counts.size, np.int64)
    np.maximum.at(losses, group.row_records[is_last], row_losses[group.group.rows[is_last]])
    return np.asarray(np.minimum(losses + group.negative_counts, group.counts))
