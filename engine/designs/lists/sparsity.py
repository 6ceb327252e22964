"""The extended maximum-likelihood estimate, for tables with empty cells (Fienberg and Rinaldo 2012).

A direction of recession is a change in the parameters that leaves every positive cell's mean unchanged, increases no
empty cell's and decreases some. The likelihood increases along it without a maximum, and the means of those cells
vanish. The model is then fitted to the remaining cells, and has an estimate if they determine the unseen cell. All of
this depends only on which cells are empty.

Arrays named `columns` and `directions` have shape (parameters, cells, models).
"""

from dataclasses import dataclass

import numpy as np

from engine.designs.lists.terms import build_design
from engine.loglinear.newton import maximize_loglinear
from engine.loglinear.table import LogLinearTable, build_table
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray

# Entries are ratios of small integers, so anything smaller is a zero with rounding error.
_ZERO_TOLERANCE = 1e-9
_MAX_VANISHED_LOG_MEAN = np.log(1e-7)


@dataclass(frozen=True, eq=False)
class ReducedModels:
    """A batch of models, each with its vanishing cells as structural zeros and with no redundant parameter."""

    table: LogLinearTable
    cells: IndexArray
    """The set of lists of each cell of `table`."""
    is_unseen_unbounded: BoolArray
    """For each model, whether the unseen cell can grow without limit at no cost in likelihood."""
    is_unseen_zero: BoolArray
    """For each model, whether the unseen cell vanishes along with some empty cells."""


def reduce_models(models: BoolArray, counts: FloatArray, *, with_unseen: bool = False) -> ReducedModels:
    """Reduce `models`, of shape (models, sets of lists), for the table `counts`, of shape (sets of lists,).

    `with_unseen` treats the unseen cell as positive, as it is while N is profiled.
    """
    # The cells are ordered by decreasing count. The unseen cell follows the positive cells, or else comes last.
    cells = np.argsort(-counts[1:], kind="stable") + 1
    positive_count = int(np.count_nonzero(counts))
    if with_unseen:
        unseen_index = positive_count
        empty_cells = slice(positive_count + 1, None)
    else:
        unseen_index = cells.size
        empty_cells = slice(positive_count, -1)
    columns, pivots = _reduce_to_echelon(_build_columns(models, np.insert(cells, unseen_index, 0)))

    # The columns whose pivot is past the positive cells span the directions that leave those cells unchanged.
    is_free = pivots >= empty_cells.start
    deficient = np.flatnonzero((is_free & (pivots < counts.size)).any(axis=0))
    is_vanishing = np.zeros(columns.shape[1:], dtype=bool)
    is_unbounded = np.zeros(len(models), dtype=bool)
    is_zero = np.zeros(len(models), dtype=bool)
    if deficient.size:
        first_free = int(is_free[:, deficient].any(axis=1).argmax())
        directions = columns[first_free:, empty_cells.start :][:, :, deficient] * is_free[first_free:, None, deficient]
        is_vanishing[empty_cells, deficient] = _find_vanishing_cells(directions if with_unseen else directions[:, :-1])
        columns *= ~is_vanishing
        remaining, remaining_pivots = _reduce_to_echelon(columns[first_free:][:, :, deficient])
        if not with_unseen:
            is_undetermined = (remaining_pivots == unseen_index).any(axis=0)
            undetermined = deficient[is_undetermined]
            # With its sign reversed, the unseen cell vanishes if and only if it can grow.
            directions[:, -1] *= -1
            is_unbounded[undetermined] = _find_vanishing_cells(directions[:, :, is_undetermined])[-1]
            is_zero[undetermined] = ~is_unbounded[undetermined]
            remaining *= (remaining_pivots != unseen_index)[:, None]
        columns[first_free:, :, deficient] = remaining
        columns = columns[columns.any(axis=(1, 2))]

    design = np.ascontiguousarray(np.delete(columns, unseen_index, axis=1).T)
    offset = np.where(np.delete(is_vanishing, unseen_index, axis=0).T, -np.inf, 0)
    table = build_table(counts[cells], design, offset, columns[:, unseen_index].T.copy())
    return ReducedModels(table, cells, is_unbounded, is_zero)


def _build_columns(models: BoolArray, cells: IndexArray) -> FloatArray:
    """Return the models' design matrices on `cells`, padded with zero columns to the size of the largest model."""
    terms = np.argsort(~models, axis=1, kind="stable")[:, : models.sum(axis=1).max()]
    is_used = np.take_along_axis(models, terms, axis=1)
    designs = build_design(cells, terms.ravel()).reshape(-1, *terms.shape) & is_used
    return designs.transpose(2, 0, 1).astype(float, order="C")


def _reduce_to_echelon(columns: FloatArray) -> tuple[FloatArray, IndexArray]:
    """Return the models in reduced column echelon form, and each column's pivot cell, in shape (parameters, models).

    Each parameter becomes the log mean of its pivot cell and affects no earlier cell. With the largest counts first,
    that also keeps the fit well conditioned, however unequal the counts. Redundant columns become zero and go last.
    """
    columns = np.ascontiguousarray(columns)
    parameter_count, cell_count, model_count = columns.shape
    models = np.arange(model_count)
    pivots = np.empty((parameter_count, model_count), dtype=np.intp)
    for index, column in enumerate(columns):
        is_nonzero = np.abs(column) > _ZERO_TOLERANCE
        pivot = is_nonzero.argmax(axis=0)
        has_pivot = is_nonzero[pivot, models]
        normalized = column * is_nonzero / np.where(has_pivot, column[pivot, models], 1)
        multipliers = columns[:, pivot, models]
        for other_index in np.flatnonzero(multipliers.any(axis=1)):
            columns[other_index] -= multipliers[other_index] * normalized
        columns[index] = normalized
        pivots[index] = np.where(has_pivot, pivot, cell_count)
    columns *= np.abs(columns) > _ZERO_TOLERANCE
    order = np.argsort(pivots, axis=0, kind="stable")
    return columns[order, :, models].transpose(0, 2, 1), pivots[order, models]


def _find_vanishing_cells(directions: FloatArray) -> BoolArray:
    """Return, in shape (cells, models), whether some combination of `directions` decreases the cell and increases none.

    The directions are in echelon form, so each can only be subtracted. Their signs alone decide most models.
    """
    decreases = directions > 0
    increases = directions < 0
    is_vanishing = np.zeros(directions.shape[1:], dtype=bool)
    while True:
        is_feasible = ~increases.any(axis=1, keepdims=True)
        is_vanishing |= (decreases & is_feasible).any(axis=0)
        # A direction is infeasible if it increases a cell that no other direction decreases.
        is_infeasible = (increases & ~decreases.any(axis=0) & ~is_vanishing).any(axis=1, keepdims=True)
        is_undecided = ~is_vanishing & ~is_infeasible
        if not ((decreases | increases) & ~is_undecided).any():
            break
        decreases &= is_undecided
        increases &= is_undecided
    undecided_models = np.flatnonzero(increases.any(axis=(0, 1)))
    if undecided_models.size:
        design = (directions * (decreases | increases))[:, :, undecided_models].T
        is_vanishing[:, undecided_models] |= _find_vanishing_by_fitting(design[:, :, design.any(axis=(0, 1))]).T
    return is_vanishing


def _find_vanishing_by_fitting(design: FloatArray) -> BoolArray:
    """Fit a table of zeros, in which every cell that can vanish does. `design` is (models, cells, parameters)."""
    model_count, cell_count, parameter_count = design.shape
    offset = np.where(design.any(axis=2), 0, -np.inf)
    table = build_table(np.zeros(cell_count), design, offset, np.zeros((model_count, parameter_count)))
    fit = maximize_loglinear(table, np.arange(model_count), np.zeros((model_count, parameter_count)))
    return np.asarray((design @ fit.params[:, :, None])[:, :, 0] < _MAX_VANISHED_LOG_MEAN)
