"""A row for each release stratum and a column for each recovery stratum, with the unmarked in a row or a column."""

import re
from dataclasses import replace

import numpy as np

from engine.designs.stratified import NOT_RECAPTURED, RECOVERY_STRATUM, messages
from engine.designs.stratified.reading.columns import (
    read_names,
    read_optional_counts,
    reject_catch_table,
    to_optional_counts,
)
from engine.designs.stratified.reading.ordering import argsort_strata
from engine.importing import header_aliases as aliases
from engine.importing.cell_parsers import is_date
from engine.importing.dates import list_interpretations
from engine.importing.grouping import Population, Populations, read_groups
from engine.importing.header_aliases import Aliases
from engine.importing.messages import MISSING_COUNT
from engine.importing.reader import TableReader
from engine.importing.totals import exclude_labelled_totals
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray
from engine.table.reasons import Reason
from engine.table.roles import DATE, MARKED, OCCASION, UNMARKED

UNMARKED_ROW = Aliases(f"{aliases.UNMARKED.headings}|u( 2)?")
CATCH_ROW = Aliases(f"{aliases.CAUGHT.headings}|(total )?(recovered|recoveries)|n 2")
_SAME_STRATUM = re.compile(r"\D*0\D*|same \D+", re.IGNORECASE)


def read_matrix(reader: TableReader) -> Populations:
    reject_catch_table(reader)
    exclude_labelled_totals(reader)
    is_unmarked_row, is_catch_row = _find_catch_rows(reader)
    recovery_columns = reader.find_columns(RECOVERY_STRATUM)
    if order := argsort_strata(reader, [reader.headings[column] for column in recovery_columns]):
        recovery_columns = [recovery_columns[index] for index in order]
    cells = np.column_stack([read_optional_counts(reader, column) for column in recovery_columns])
    with reader.skip_rows(is_unmarked_row | is_catch_row):
        names = read_names(reader)
        marked = _read_marked(reader, cells)
        unmarked_column = reader.find_column(UNMARKED)
        unmarked = None if unmarked_column is None else read_optional_counts(reader, unmarked_column)
    groups = read_groups(reader)
    populations = {}
    for group in groups:
        rows = group.rows[~(is_unmarked_row | is_catch_row)[group.rows]]
        if names is not None and (order := argsort_strata(reader, [names[row] for row in rows])):
            rows = rows[order]
        # In a table of several groups, a column may be another group's alone.
        indices = np.flatnonzero(~np.isnan(cells[group.rows]).all(axis=0) | (len(groups) == 1))
        recaptured = np.nan_to_num(cells[np.ix_(rows, indices)])
        inputs: dict[str, object] = {"marked": to_optional_counts(marked[rows])}
        if names is not None:
            inputs["strata"] = [names[row] for row in rows]
        headings = [reader.headings[recovery_columns[index]] for index in indices]
        if unmarked is not None:
            recaptured = _align_with_rows(recaptured, headings)
            catch = unmarked[rows]
        else:
            catch = _select_unmarked(cells[:, indices], group.rows, is_unmarked_row, is_catch_row, recaptured)
            inputs["recovery_strata"] = _parse_recovery_names(headings)
        inputs |= {"recaptured": recaptured.astype(np.int64).tolist(), "unmarked": to_optional_counts(catch)}
        populations[group.name] = Population(inputs, replace(group, rows=rows))
    return populations


def _find_catch_rows(reader: TableReader) -> tuple[BoolArray, BoolArray]:
    """Return masks of the rows that count the unmarked, and of those that count the whole catch."""
    column = reader.find_column(OCCASION, DATE)
    if column is not None:
        labels = reader.encode_column(column)
        is_unmarked, is_catch = labels.map(UNMARKED_ROW.matches), labels.map(CATCH_ROW.matches)
        # A label such as "Total unmarked" does not mark a sum of the other rows.
        reader.reasons[(is_unmarked | is_catch) & (reader.reasons == Reason.TOTAL)] = Reason.KEPT
        return is_unmarked, is_catch
    if reader.find_columns(UNMARKED):
        return reader.build_mask([]), reader.build_mask([])
    reader.add_note(messages.LAST_ROW_IS_UNMARKED)
    return reader.build_mask([group.rows[-1] for group in read_groups(reader)]), reader.build_mask([])


def _read_marked(reader: TableReader, recaptured: FloatArray) -> FloatArray:
    (column,) = reader.find_columns(MARKED, NOT_RECAPTURED)
    counts, totals = read_optional_counts(reader, column), np.nansum(recaptured, axis=1)
    reader.reject_cells(np.isnan(counts) & (totals > 0), column, *MISSING_COUNT)
    return counts + totals if reader.roles[column] == NOT_RECAPTURED else counts


def _select_unmarked(
    cells: FloatArray, rows: IndexArray, is_unmarked_row: BoolArray, is_catch_row: BoolArray, recaptured: FloatArray
) -> FloatArray:
    """Return the unmarked by recovery stratum, from the one of `rows` that gives them or the whole catch."""
    unmarked_rows, catch_rows = rows[is_unmarked_row[rows]], rows[is_catch_row[rows]]
    if unmarked_rows.size == 1:
        return np.asarray(cells[unmarked_rows[0]])
    if unmarked_rows.size or catch_rows.size != 1:
        raise messages.NO_UNMARKED_ROW.build()
    unmarked = cells[catch_rows[0]] - recaptured.sum(axis=0)
    if (unmarked < 0).any():
        raise messages.CATCH_ROW_TOO_SMALL.build(number=int((unmarked < 0).argmax()) + 1)
    return np.asarray(unmarked)


def _align_with_rows(recaptured: FloatArray, headings: list[str]) -> FloatArray:
    """Return a square matrix. If `headings` count from 0, the columns are the strata elapsed since the release."""
    row_count, column_count = recaptured.shape
    if not headings or not _SAME_STRATUM.fullmatch(headings[0]):
        if row_count != column_count:
            raise messages.NOT_SQUARE.build(row_count=row_count, column_count=column_count)
        return recaptured
    rows, lags = np.indices(recaptured.shape)
    matrix = np.zeros((row_count, row_count + column_count))
    matrix[rows, rows + lags] = recaptured
    if matrix[:, row_count:].any():
        raise messages.RECAPTURED_AFTER_END.build()
    return matrix[:, :row_count]


def _parse_recovery_names(headings: list[str]) -> list[str]:
    if all(is_date(heading) and re.search(r"\d{4}|\d+\D\w+\D\d+", heading) for heading in headings):
        for days in list_interpretations(headings):
            if (np.diff(days) > np.timedelta64(0, "D")).all():
                return list(days.astype(str).tolist())
    return headings if all(headings) else [str(number) for number in range(1, len(headings) + 1)]
