"""A row for each stratum, where every recapture counts for the stratum of its release."""

from dataclasses import replace

import numpy as np

from engine.designs.stratified import messages
from engine.designs.stratified.reading.columns import (
    read_names,
    read_optional_counts,
    reject_catch_table,
    to_optional_counts,
)
from engine.designs.stratified.reading.ordering import argsort_strata
from engine.designs.stratified.schema import MAX_STRATA
from engine.designs.stratified.timing import StratumTimes
from engine.importing.cell_parsers import is_mostly
from engine.importing.encoding import split_by_lengths
from engine.importing.grouping import Population, Populations
from engine.importing.header_aliases import STRATUM
from engine.importing.occasions import Axis
from engine.importing.reader import TableReader
from engine.importing.schedule import read_schedule
from engine.importing.templates import QuestionTemplate
from engine.importing.totals import exclude_totals
from engine.importing.values import ask_about_duplicate_rows
from engine.numerics.arrays import FloatArray
from engine.table.reasons import Reason
from engine.table.roles import CAUGHT, DATE, MARKED, OCCASION, RECAPTURED, UNMARKED

_ABSENT_STRATA = QuestionTemplate(
    "absent",
    "No row has {strata}. Did individuals pass uncounted then?",
    {"unsampled": "Yes, fill in the run", "none": "No, the rows cover the whole run"},
    "If so, add a row with empty counts for each.",
)


def read_rows(reader: TableReader) -> Populations:
    reject_catch_table(reader)
    columns = reader.find_columns(MARKED, RECAPTURED, UNMARKED, CAUGHT)
    exclude_totals(reader, columns)
    _exclude_outer_empty_rows(reader, columns)
    for column in reader.find_columns(DATE):
        ask_about_duplicate_rows(reader, column)
    counts = _read_counts(reader, columns)
    names = read_names(reader)
    schedule = read_schedule(reader, "stratum", axis=Axis("row", MAX_STRATA, is_ordered=True))
    starts = np.flatnonzero(np.diff(schedule.row_occasions, prepend=-1))
    sums = np.add.reduceat(np.nan_to_num(counts[schedule.rows]), starts)
    sums[np.logical_and.reduceat(np.isnan(counts[schedule.rows]), starts)] = np.nan
    populations = {}
    first_rows = schedule.rows[starts]
    for group, strata in zip(schedule.groups, split_by_lengths(np.arange(starts.size), schedule.lengths), strict=True):
        table_order = strata[np.argsort(first_rows[strata])]
        order = None if names is None else argsort_strata(reader, [names[row] for row in first_rows[table_order]])
        indices = strata if order is None else table_order[order]
        rows = first_rows[indices]
        inputs: dict[str, object] = {}
        if names is not None:
            own_names = [names[row] for row in rows]
            inputs["strata"] = all_names = _insert_absent_names(reader, own_names)
            is_present = np.isin(all_names, own_names)
        else:
            is_present = np.ones(rows.size, dtype=bool)
        own_counts = np.full((is_present.size, 3), np.nan)
        own_counts[is_present] = sums[indices]
        inputs |= zip(("marked", "recaptured", "unmarked"), map(to_optional_counts, own_counts.T), strict=True)
        populations[group.name] = Population(inputs, replace(group, rows=rows[is_present.cumsum() - 1]))
    return populations


def _exclude_outer_empty_rows(reader: TableReader, columns: list[int]) -> None:
    """A row without counts is a stratum that was not sampled, unless it is before or after all the others."""
    is_empty = reader.table.find_blank_rows(columns) | ~reader.is_included
    is_outer = np.logical_and.accumulate(is_empty) | np.logical_and.accumulate(is_empty[::-1])[::-1]
    reader.exclude_rows(is_outer, Reason.NO_DATA)


def _read_counts(reader: TableReader, columns: list[int]) -> FloatArray:
    """Return the marked, the recaptured and the unmarked, of shape (rows, 3), with NaN where one is missing."""
    counts = {reader.roles[column]: read_optional_counts(reader, column) for column in columns}
    if UNMARKED not in counts:
        (column,) = reader.find_columns(CAUGHT)
        counts[UNMARKED] = counts[CAUGHT] - np.nan_to_num(counts[RECAPTURED])
        reader.reject_cells(counts[UNMARKED] < 0, column, *messages.CATCH_BELOW_RECAPTURES)
    return np.column_stack([counts[MARKED], counts[RECAPTURED], counts[UNMARKED]])


def _insert_absent_names(reader: TableReader, names: list[str]) -> list[str]:
    """If `names` are evenly spaced times but for a few gaps, ask whether the gaps are strata that were not sampled."""
    (column, *_) = reader.find_columns(OCCASION, DATE)
    times = StratumTimes.from_names(names)
    # The name of a stratum, unlike that of a week, says nothing about its length.
    if times.kind == "label" or STRATUM.matches(reader.headings[column]):
        return names
    starts = times.edges[:-1].astype(np.int64)
    steps = np.diff(starts)
    step = steps.min()
    if not is_mostly((steps == step).tolist(), 0.6) or (steps % step).any() or steps.sum() >= step * MAX_STRATA:
        return names
    all_starts = np.arange(starts[0], starts[-1] + 1, step)
    all_names = (all_starts.astype("datetime64[D]") if times.kind == "date" else all_starts).astype(str).tolist()
    name_by_start = dict(zip(starts.tolist(), names, strict=True))
    absent_names = [name for start, name in zip(all_starts, all_names, strict=True) if start not in name_by_start]
    if not absent_names or reader.ask(_ABSENT_STRATA, strata=messages.format_strata(absent_names)) == "none":
        return names
    return [name_by_start.get(start, name) for start, name in zip(all_starts, all_names, strict=True)]
