"""Newton's method for a batch of log-linear models, with the unseen cell either excluded or given a count.

Unlike `engine.inference.newton`, it uses the table's structure: steps are limited by their effect on the cell means,
the unseen cell is solved in closed form, and parameters can be constrained to be non-negative.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import wrightomega

from engine.loglinear import linear_solve
from engine.loglinear.table import MAX_LOG_MEAN, LogLinearTable, TableDerivatives, compute_half_deviance
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray, Pair
from engine.progress import NO_PROGRESS, Progress, scale_progress

# With huge counts, rounding error can keep a fit that cannot improve from ever meeting the tolerance.
_MAX_ITERATIONS_NEAR_MAXIMUM = 40
_TYPICAL_ITERATIONS = 6
_MAX_LOG_MEAN_INCREASE = 3.0
_SCORE_TOLERANCE = 0.02
# The design column 2^k can put a ceiling at 10^-50 of a step's length. This margin keeps the rounded step below it.
_CEILING_MARGIN = 1 + 1e-9


@dataclass(frozen=True)
class LogLinearFit:
    """The first axis of each array indexes the fitted models."""

    params: FloatArray
    log_likelihood: FloatArray
    """Relative to the saturated model. NaN for a model that did not converge."""
    log_unseen_variance: FloatArray
    """The variance of the log mean of the unseen cell, from the observed cells alone."""
    unseen_log_ratio: FloatArray
    """log(mean / count) of the unseen cell if it was given a count, and otherwise 0."""


# A trial step may overflow, and is then rejected.
@np.errstate(all="ignore")
def maximize_loglinear(
    table: LogLinearTable,
    models: IndexArray,
    start_params: FloatArray,
    *,
    unseen: FloatArray | None = None,
    bounded: BoolArray | None = None,
    tolerance: float = 1e-8,
    max_iterations: int = 200,
    progress: Progress = NO_PROGRESS,
) -> LogLinearFit:
    """Maximize the likelihood of each of `models` in `table`, by Newton's method with step halving.

    `start_params` has shape (len(models), parameters), as has `bounded`, which marks the parameters that may not be
    negative. `unseen`, of shape (len(models),), adds the unseen cell to the table with that count.
    A model has converged when step' information step is below `tolerance`; that last step is still taken.
    """
    model_count = len(models)
    fit = LogLinearFit(start_params.copy(), np.full(model_count, np.nan), np.zeros(model_count), np.zeros(model_count))
    iterations_near_maximum = np.zeros(model_count, dtype=int)
    rounding_error = 1e-9 + 1e-13 * table.counts.sum()
    # These four have a row for each model that has not converged.
    active = np.arange(model_count)
    params = accepted_params = start_params
    accepted_value = np.full(model_count, -np.inf)
    for iteration in range(max_iterations):
        step_progress = scale_progress(progress, _estimate_progress(iteration), _estimate_progress(iteration + 1))
        step_progress(0)
        active_models = models[active]
        active_bounded = None if bounded is None else bounded[active]
        derivatives = table.compute_derivatives(active_models, params)
        unseen_row = table.unseen_row[active_models]
        step, unseen_direction = _solve_directions(derivatives, unseen_row, params, active_bounded, step_progress)
        variance = np.vecdot(unseen_row, unseen_direction)

        value, score = derivatives.log_likelihood, derivatives.score
        value_error = rounding_error
        unseen_half_deviance = log_ratio = np.zeros(active.size)
        if unseen is not None:
            count = unseen[active]
            log_mean = np.minimum(np.vecdot(unseen_row, params), MAX_LOG_MEAN)
            residual, log_ratio = _solve_unseen_cell(count, log_mean + np.vecdot(unseen_row, step), variance)
            step = step + residual[:, None] * unseen_direction
            score = score + residual[:, None] * unseen_row
            value = value - compute_half_deviance(count, log_mean - np.log(count))
            value_error = rounding_error + 1e-24 * count
            unseen_half_deviance = compute_half_deviance(count, log_ratio)

        curvature = np.vecdot(step, (derivatives.information @ step[:, :, None])[:, :, 0])
        next_params = params + step / _compute_step_divisor(derivatives, step, table.ceiling[active_models])[:, None]
        is_accepted = value >= accepted_value - value_error
        is_near = is_accepted & (np.abs(curvature) < tolerance + rounding_error**2 * 1e-3)
        is_converged = is_near
        if is_near.any():
            near = active[is_near]
            predicted_value = derivatives.log_likelihood + np.vecdot(derivatives.score, step) - curvature / 2
            fit.params[near] = next_params[is_near]
            fit.log_likelihood[near] = (predicted_value - unseen_half_deviance)[is_near]
            fit.log_unseen_variance[near] = variance[is_near]
            fit.unseen_log_ratio[near] = log_ratio[is_near]
            iterations_near_maximum[near] += 1
            # A nearly empty cell with a huge design entry makes the step small long before the score is.
            is_score_large = np.abs(score) > _SCORE_TOLERANCE * table.score_scale[active_models]
            if active_bounded is not None:
                is_score_large &= ~active_bounded
            can_improve = is_score_large.any(axis=1) | (np.abs(curvature) > tolerance)
            is_stalled = iterations_near_maximum[active] > _MAX_ITERATIONS_NEAR_MAXIMUM
            is_converged = is_near & (~can_improve | is_stalled)
        if is_converged.all():
            break

        accepted_params = np.where(is_accepted[:, None], params, accepted_params)
        accepted_value = np.where(is_accepted, value, accepted_value)
        params = np.where(is_accepted[:, None], next_params, (accepted_params + params) / 2)
        if is_converged.any():
            active, params, accepted_params, accepted_value = (
                array[~is_converged] for array in (active, params, accepted_params, accepted_value)
            )
    return fit


def _estimate_progress(iteration: int) -> float:
    return iteration / (iteration + _TYPICAL_ITERATIONS)


def _solve_directions(
    derivatives: TableDerivatives,
    unseen_row: FloatArray,
    params: FloatArray,
    bounded: BoolArray | None,
    progress: Progress,
) -> Pair:
    """Return the Newton step, and information^-1 @ unseen_row: the direction that changes the unseen cell at the least
    cost in log-likelihood."""
    right_sides = np.empty((*unseen_row.shape, 2))
    right_sides[:, :, 0] = derivatives.score
    right_sides[:, :, 1] = unseen_row
    if bounded is None:
        solution = linear_solve.solve(derivatives.information, right_sides)
    else:
        solution = linear_solve.solve_with_bounds(derivatives.information, right_sides, params, bounded, progress)
    return solution[:, :, 0], solution[:, :, 1]


def _solve_unseen_cell(count: FloatArray, log_mean: FloatArray, variance: FloatArray) -> Pair:
    """Return count - mean and log(mean / count), where log(mean) = log_mean + variance (count - mean).

    `log_mean` and `variance` describe the unseen cell under the observed cells alone. Keeping this cell out of the
    information matrix keeps the matrix well conditioned when the unseen outnumber the seen by orders of magnitude.
    """
    exponent = log_mean + variance * count
    # omega = variance * mean solves omega + log(omega) = log(variance) + exponent.
    omega = wrightomega(np.log(variance) + exponent)
    new_log_mean = np.where(omega > 1, np.log(omega / variance), exponent - omega)
    residual = (new_log_mean - log_mean) / variance
    log_ratio = np.where(np.abs(residual) < count / 2, np.log1p(-residual / count), new_log_mean - np.log(count))
    return residual, log_ratio


def _compute_step_divisor(derivatives: TableDerivatives, step: FloatArray, ceiling: FloatArray) -> FloatArray:
    """Return the least divisor of `step` with which each log mean stays below its ceiling or increases by at most
    `_MAX_LOG_MEAN_INCREASE`."""
    increase = (derivatives.jacobian @ step[:, :, None])[:, :, 0]
    max_increase = np.maximum(ceiling - derivatives.log_means, _MAX_LOG_MEAN_INCREASE)
    return np.asarray(np.maximum((increase / max_increase).max(axis=1) * _CEILING_MARGIN, 1))
