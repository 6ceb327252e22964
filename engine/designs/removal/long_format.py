"""Passes that run down a table: a row for each pass, or for each animal caught."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.designs.removal import EFFORT, RATE, WEIGHT
from engine.designs.removal.catches import build_catch_inputs, build_effort_inputs, read_catches
from engine.groups.labels import drop_category_labels
from engine.importing import header_aliases, messages
from engine.importing.encoding import count_distinct, split_by_lengths
from engine.importing.grouping import Population, Populations
from engine.importing.reader import TableReader
from engine.importing.schedule import OccasionRows, read_schedule
from engine.importing.templates import QuestionTemplate
from engine.importing.values import read_amounts
from engine.limits import MAX_OCCASIONS
from engine.notes import ErrorTemplate
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray
from engine.table.roles import CAUGHT, OCCASION

_SKIPPED_PASS = QuestionTemplate(
    "gap",
    "{cell}, but no row has a pass that comes before it.",
    {"zero": "Nothing was caught on it", "none": "There was none: the passes follow one another"},
    "Add its row, with 0 if there were none.",
)
_LATER_PASSES = QuestionTemplate(
    "later-passes",
    "{group:quoted} has no row after pass {count}, and others have. Were its later passes made?",
    {"zero": "Yes, and they caught nothing", "none": "No"},
    "Add its rows.",
)
_SHARED_EFFORT = QuestionTemplate(
    "efforts",
    "Some passes have several rows. What of their efforts?",
    {"add": "Add them up", "once": "They repeat the effort of the whole pass"},
    "Keep one row for each pass.",
)
_INVALID_RATE = ErrorTemplate(
    "file", "A catch per effort can stand in for the effort only beside one column of catches."
)
_DIFFERING_EFFORT = ErrorTemplate("file", "{cell}, unlike another row of the same pass. Give each pass one effort.")


@dataclass(frozen=True)
class _Passes:
    """The passes of all groups, concatenated, including those that have no row."""

    schedule: OccasionRows
    occasion_numbers: IndexArray
    """For each occasion of `schedule`, which of its group's passes it is, from 0."""
    counts: IndexArray
    """The number of passes of each group."""

    @cached_property
    def occasion_passes(self) -> IndexArray:
        return np.asarray((self.counts.cumsum() - self.counts)[self.schedule.occasion_groups] + self.occasion_numbers)

    @property
    def row_passes(self) -> IndexArray:
        return self.occasion_passes[self.schedule.row_occasions]

    def sum_by_pass(self, row_values: FloatArray) -> FloatArray:
        return np.bincount(self.row_passes, row_values[self.schedule.rows], self.counts.sum()).astype(float)


def read_long_format(reader: TableReader) -> Populations:
    """Without a column of catches, each row is one animal. With several, each column is a group."""
    catches = {"": np.ones(reader.table.row_count)}
    rows_are_animals = not reader.find_columns(CAUGHT, WEIGHT)
    if rows_are_animals:
        reader.add_note(messages.ROWS_ARE_ANIMALS)
    else:
        columns = read_catches(reader, reader.find_columns(EFFORT, RATE))
        for column, (_, is_absent) in columns.items():
            reader.reject_cells(is_absent, column, *messages.MISSING_COUNT)
        catches = {reader.get_name(column): values for column, (values, _) in columns.items()}
    row_efforts = _read_row_efforts(reader)
    schedule = read_schedule(reader, "pass", rows_are_animals=rows_are_animals)
    passes = _number_passes(reader, schedule, rows_are_animals)
    efforts = (
        [{}] * len(schedule.groups)
        if row_efforts is None
        else _collect_efforts(reader, passes, row_efforts, rows_are_animals)
    )
    inputs = {
        name: build_catch_inputs(reader, passes.sum_by_pass(values), passes.counts) for name, values in catches.items()
    }
    populations = {}
    for index, group in enumerate(schedule.groups):
        for name, column_inputs in inputs.items():
            subgroup = group.with_label("Catch of", name if len(inputs) > 1 else "")
            populations[subgroup.name] = Population(column_inputs[index] | efforts[index], subgroup)
    return populations


def _list_sites(schedule: OccasionRows) -> list[tuple[str, ...]]:
    return [tuple(drop_category_labels(group.labels).values()) for group in schedule.groups]


def _number_passes(reader: TableReader, schedule: OccasionRows, rows_are_animals: bool) -> _Passes:
    """If rows are animals, a pass without a row caught nothing. Otherwise it may not have been made."""
    consecutive_numbers = np.arange(schedule.lengths.sum()) - schedule.first_occasions[schedule.occasion_groups]
    consecutive = _Passes(schedule, consecutive_numbers, schedule.lengths)
    column, times = reader.find_column(OCCASION), schedule.times
    if column is None or times is None or header_aliases.TIME_STEP.matches(reader.headings[column]):
        return consecutive
    are_numbers_shared = len(schedule.groups) == 1 or count_distinct(times) < times.size
    if not 0 <= times.min() <= 2 or times.max() > MAX_OCCASIONS or not are_numbers_shared:
        return consecutive
    numbers = times - min(int(times.min()), 1)
    counts = numbers[schedule.last_occasions] + 1
    if (has_gap := counts > schedule.lengths).any() and not rows_are_animals:
        last_row = reader.build_mask(schedule.groups[has_gap.argmax()].rows[-1:])
        if reader.ask_about_cells(_SKIPPED_PASS, last_row, column) == "none":
            return consecutive
    if counts.min() < counts.max():
        # If a site has a row for a pass, that pass was made there, whatever the species.
        sites = _list_sites(schedule)
        varies_within_site = len(set(zip(sites, counts.tolist(), strict=True))) > len(set(sites))
        default = "zero" if rows_are_animals else None if varies_within_site else "none"
        name = schedule.groups[counts.argmin()].name
        if reader.ask(_LATER_PASSES, group=name, count=counts.min(), default=default) == "zero":
            counts[:] = counts.max()
            reader.add_note("A pass that a group has no row for was taken as catching nothing.")
    return _Passes(schedule, numbers, counts)


def _read_row_efforts(reader: TableReader) -> FloatArray | None:
    if (rate_column := reader.find_column(RATE)) is None:
        effort_column = reader.find_column(EFFORT)
        return None if effort_column is None else read_amounts(reader, effort_column)
    if len(catch_columns := reader.find_columns(CAUGHT, WEIGHT)) != 1 or reader.find_columns(EFFORT):
        raise _INVALID_RATE.build()
    rates = read_amounts(reader, rate_column)
    reader.add_note("Each effort was worked out as the catch divided by {name}.", name=reader.quote_name(rate_column))
    return read_amounts(reader, catch_columns[0]) / np.where(rates > 0, rates, np.nan)


def _collect_efforts(
    reader: TableReader, passes: _Passes, row_efforts: FloatArray, rows_are_animals: bool
) -> list[dict[str, object]]:
    schedule, (column,) = passes.schedule, reader.find_columns(EFFORT, RATE)
    efforts = np.full(passes.counts.sum(), np.nan)
    np.fmax.at(efforts, passes.row_passes, row_efforts[schedule.rows])
    pass_rows = np.full(efforts.size, -1)
    pass_rows[passes.row_passes] = schedule.rows
    is_different = row_efforts[schedule.rows] < efforts[passes.row_passes]
    if rows_are_animals and is_different.any():
        raise _DIFFERING_EFFORT.build(cell=reader.describe_cell(reader.build_mask(schedule.rows[is_different]), column))
    if not rows_are_animals:
        summed_passes = passes.occasion_passes[
            _find_divided_efforts(reader, schedule, is_different)[schedule.occasion_groups]
        ]
        efforts[summed_passes] = passes.sum_by_pass(row_efforts)[summed_passes]
    # A pass that has no row for one species may have one for another at the same site.
    sites = _list_sites(schedule)
    keys = zip(map(sites.__getitem__, schedule.occasion_groups.tolist()), passes.occasion_numbers.tolist(), strict=True)
    site_efforts = dict(zip(keys, efforts[passes.occasion_passes].tolist(), strict=True))
    inputs = []
    lists = (split_by_lengths(values.tolist(), passes.counts) for values in (efforts, pass_rows))
    for site, own_efforts, rows in zip(sites, *lists, strict=True):
        for number in (number for number, row in enumerate(rows) if row < 0):
            own_efforts[number] = site_efforts.get((site, number), math.nan)
        inputs.append(build_effort_inputs(reader, own_efforts, [(row, column) for row in rows]))
    return inputs


def _find_divided_efforts(reader: TableReader, schedule: OccasionRows, is_different: BoolArray) -> BoolArray:
    """Return, for each group, whether the rows of a pass each have a part of its effort. They do if any differ."""
    groups, row_counts = schedule.occasion_groups, np.bincount(schedule.row_occasions)
    is_divided: BoolArray = np.bincount(groups[schedule.row_occasions], is_different) > 0
    is_uneven = np.bincount(groups, row_counts != row_counts[schedule.first_occasions][groups]) > 0
    if (is_uneven & ~is_divided).any() and reader.ask(_SHARED_EFFORT) == "add":
        is_divided |= is_uneven
    return is_divided
