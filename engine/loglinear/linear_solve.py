"""The linear systems of a Newton step, with or without non-negativity constraints."""

import numpy as np

from engine.numerics.arrays import BoolArray, FloatArray
from engine.progress import Progress

# Added to a unit diagonal, so that a direction in which the likelihood is flat gets a zero step instead of an error.
_RIDGE = 1e-13
_MIN_INFORMATION = 1e-100
_MIN_GRADIENT = 1e-7
# Rounding error can give a parameter a positive gradient each time that it is constrained, which would cycle.
_MAX_RELEASES = 2


def solve(information: FloatArray, right_sides: FloatArray) -> FloatArray:
    """Return information^-1 @ right_sides, for shapes (models, k, k) and (models, k, sides).

    The solution is 0 for a parameter whose information and right side are both 0.
    """
    matrix, scale = _standardize(information)
    return _solve_or_pseudoinvert(matrix, right_sides * scale) * scale


def solve_with_bounds(
    information: FloatArray, right_sides: FloatArray, params: FloatArray, bounded: BoolArray, progress: Progress
) -> FloatArray:
    """As `solve`, subject to params + step >= 0 where `bounded`. Both have shape (models, k).

    The first right side is the score, and its solution is the step. The others are solved for the free parameters only.
    """
    matrix, scale = _standardize(information)
    right_sides = right_sides * scale
    solution = _solve_or_pseudoinvert(matrix, right_sides)
    for model in np.flatnonzero(bounded.any(axis=1)):
        scaled_params = params[model] / scale[model, :, 0]
        solution[model] = _solve_active_set(matrix[model], right_sides[model], scaled_params, bounded[model], progress)
    return solution * scale


def _standardize(information: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the matrices scaled to a unit diagonal, and the scale factors, of shape (models, k, 1)."""
    scale = np.maximum(information.diagonal(axis1=1, axis2=2), _MIN_INFORMATION)[:, :, None] ** -0.5
    matrix = information * scale
    matrix *= scale.mT
    np.einsum("mii->mi", matrix)[...] = 1 + _RIDGE
    return matrix, scale


def _solve_or_pseudoinvert(matrix: FloatArray, right_sides: FloatArray) -> FloatArray:
    try:
        return np.asarray(np.linalg.solve(matrix, right_sides))
    except np.linalg.LinAlgError:
        return np.asarray(np.linalg.pinv(np.nan_to_num(matrix), hermitian=True) @ right_sides)


def _solve_active_set(
    matrix: FloatArray, right_sides: FloatArray, params: FloatArray, bounded: BoolArray, progress: Progress
) -> FloatArray:
    """Solve one model by the active-set method (Lawson and Hanson 1974).

    Each iteration constrains the parameter that would cross 0 first or, if none would, releases the constrained
    parameter with the largest positive gradient.
    """
    is_free = ~bounded | (params > 0)
    step = np.zeros(params.size)
    release_counts = np.zeros(params.size, dtype=int)
    max_iterations = 3 * params.size
    for iteration in range(max_iterations):
        progress(iteration / max_iterations)
        solution = np.zeros(right_sides.shape)
        solution[:, 0] -= params * ~is_free
        residuals = right_sides - matrix @ solution
        solution[is_free] = _solve_or_pseudoinvert(matrix[is_free][:, is_free], residuals[is_free])
        proposed_step = solution[:, 0]
        (crossing,) = (is_free & bounded & (params + proposed_step < 0)).nonzero()
        if crossing.size:
            fractions = (params + step)[crossing] / (step - proposed_step)[crossing]
            step += fractions.min() * (proposed_step - step)
            is_free[crossing[fractions.argmin()]] = False
            continue
        step = proposed_step
        gradient = np.where(is_free | (release_counts >= _MAX_RELEASES), 0, right_sides[:, 0] - matrix @ step)
        steepest = gradient.argmax()
        if not gradient[steepest] > _MIN_GRADIENT:
            break
        is_free[steepest] = True
        release_counts[steepest] += 1
    return solution
