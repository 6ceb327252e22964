"""Reading catches and efforts, whichever way the passes run."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.designs.removal import WEIGHT
from engine.importing.encoding import split_by_lengths
from engine.importing.reader import TableReader
from engine.importing.templates import QuestionTemplate
from engine.importing.totals import exclude_totals
from engine.importing.values import read_amounts, read_counts, to_counts
from engine.importing.visit_layouts import exclude_rows_without_counts
from engine.notes import ErrorTemplate
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray
from engine.table.roles import CAUGHT

_MIXED_CATCHES = ErrorTemplate("file", "The catches must be all counts or all weights. Leave the other kind unused.")
_USE_AVERAGE = {"average": "Take the average of the other passes"}
_BLANK_EFFORT = QuestionTemplate("no-effort", "{cell}, where an effort belongs.", _USE_AVERAGE, "Fill it in.")
_UNKNOWN_EFFORT = QuestionTemplate(
    "no-effort",
    "Pass {number} caught nothing and has no row, so its effort is not known.",
    _USE_AVERAGE,
    "Give the catch and the effort of each pass on a row of its own.",
)


def read_catches(reader: TableReader, other_columns: Sequence[int] = ()) -> dict[int, tuple[NDArray[Any], BoolArray]]:
    """Return each column of counts or weights, and where it is missing. A row with only `other_columns` is data too."""
    if reader.find_columns(CAUGHT) and reader.find_columns(WEIGHT):
        raise _MIXED_CATCHES.build()
    columns = reader.find_columns(CAUGHT, WEIGHT)
    exclude_rows_without_counts(reader, [*columns, *other_columns])
    exclude_totals(reader, columns)
    if reader.find_columns(CAUGHT):
        return {column: read_counts(reader, column) for column in columns}
    weights = {column: read_amounts(reader, column) for column in columns}
    return {column: (np.nan_to_num(values), np.isnan(values)) for column, values in weights.items()}


def build_catch_inputs(reader: TableReader, catches: FloatArray, pass_counts: IndexArray) -> list[dict[str, object]]:
    """Return each group's inputs, given the concatenated `catches` of all groups."""
    if reader.find_columns(WEIGHT):
        return [{"caught": own, "weighed": True} for own in split_by_lengths(_simplify(catches.tolist()), pass_counts)]
    return [{"caught": own} for own in split_by_lengths(to_counts(catches).tolist(), pass_counts)]


def build_effort_inputs(
    reader: TableReader, efforts: list[float], cells: Sequence[tuple[int, int]]
) -> dict[str, object]:
    """Return one group's effort, given that of each pass, or NaN, and its cell. A pass without a row has the row -1."""
    is_absent = list(map(math.isnan, efforts))
    if all(is_absent):
        reader.add_note("Where no effort is given at all, the passes were taken as equal.")
        return {}
    if any(is_absent):
        row, column = cells[is_absent.index(True)]
        if row < 0:
            reader.ask(_UNKNOWN_EFFORT, number=is_absent.index(True) + 1)
        else:
            reader.ask_about_cells(_BLANK_EFFORT, reader.build_mask([row]), column)
        reader.add_note("A missing effort was taken as the average of the other passes.")
        efforts = np.where(is_absent, np.nanmean(efforts), efforts).tolist()
    return {"effort": _simplify(efforts)}


def _simplify(values: list[float]) -> list[float]:
    return [int(value) if value.is_integer() else value for value in values]
