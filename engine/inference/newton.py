"""Newton's method for a batch of smooth log-likelihoods or log-posteriors."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields

import numpy as np

from engine.numerics.arrays import BoolArray, FloatArray, IndexArray
from engine.progress import NO_PROGRESS, Progress

Derivatives = tuple[FloatArray, FloatArray, FloatArray]
"""For n rows of k parameters: the value (n,), the score (n, k) and the information matrix (n, k, k)."""
Objective = Callable[[FloatArray, IndexArray], Derivatives]
"""Takes rows of parameters (n, k) and, for each row, its index in the batch (n,)."""

DEFAULT_MAX_STEP = 2.0
_MAX_ITERATIONS = 80
_TYPICAL_ITERATIONS = 6
_MIN_CURVATURE = 1e-9
_RELATIVE_VALUE_ERROR = 1e-12
_RELATIVE_CURVATURE_ERROR = 1e-14
# From this many parameters, reusing the Cholesky factor saves more time than importing `scipy.linalg` takes.
_MIN_LARGE_PARAMETER_COUNT = 150


@dataclass(frozen=True)
class NewtonResult:
    """The first axis of each array indexes the objectives of the batch."""

    params: FloatArray
    value: FloatArray
    information: FloatArray
    log_determinant: FloatArray
    """The log-determinant of `information`."""
    converged: BoolArray

    def select(self, mask: BoolArray) -> "NewtonResult":
        return NewtonResult(*(getattr(self, field.name)[mask] for field in fields(self)))


@np.errstate(all="ignore")
def maximize_newton(
    objective: Objective,
    start_params: FloatArray,
    tolerance: float | Callable[[NewtonResult], FloatArray],
    max_step: float = DEFAULT_MAX_STEP,
    progress: Progress = NO_PROGRESS,
) -> NewtonResult:
    """Maximize a batch of objectives by Newton's method with step halving.

    `start_params` has shape (batch_size, k). `objective` is evaluated only for the rows that have not converged.
    A row has converged when its predicted increase, score' information^-1 score / 2, is below `tolerance`, which may
    be a function of the current result. No parameter changes by more than `max_step` in one iteration.
    """
    batch_size, parameter_count = start_params.shape
    result = NewtonResult(
        params=start_params.copy(),
        value=np.full(batch_size, -np.inf),
        information=np.tile(np.eye(parameter_count), (batch_size, 1, 1)),
        log_determinant=np.zeros(batch_size),
        converged=np.zeros(batch_size, dtype=bool),
    )
    accepted_params = start_params.copy()
    accepted_value = np.full(batch_size, -np.inf)
    predicted_increase = np.full(batch_size, np.inf)
    active = np.arange(batch_size)
    for iteration in range(_MAX_ITERATIONS):
        progress(iteration / (iteration + _TYPICAL_ITERATIONS))
        params = result.params[active]
        value, score, information = objective(params, active)
        is_accepted = value >= accepted_value[active] - _RELATIVE_VALUE_ERROR * (1 + np.abs(value))
        is_accepted &= np.isfinite(value + score.sum(axis=1) + information.sum(axis=(1, 2)))
        if not is_accepted.all():
            rejected = active[~is_accepted]
            result.params[rejected] = (accepted_params[rejected] + result.params[rejected]) / 2
            predicted_increase[rejected] = np.inf
            active, params, value, score, information = (
                array[is_accepted] for array in (active, params, value, score, information)
            )
        accepted_params[active] = params
        accepted_value[active] = value

        information, log_determinant, step = solve_newton_steps(information, score)
        predicted_increase[active] = np.vecdot(step, score) / 2
        result.params[active] = params + step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / max_step, 1)
        # The quadratic approximation is reliable only for a small increase.
        result.value[active] = value + np.minimum(predicted_increase[active], 1)
        result.information[active] = information
        result.log_determinant[active] = log_determinant
        result.converged[:] = predicted_increase < (tolerance(result) if callable(tolerance) else tolerance)
        active = np.flatnonzero(~result.converged)
        if not active.size:
            break
    return result


def solve_newton_steps(information: FloatArray, score: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the results of `make_positive_definite(information)`, and the steps information^-1 `score` (n, k)."""
    if score.shape[1] >= _MIN_LARGE_PARAMETER_COUNT:
        with suppress(np.linalg.LinAlgError):
            return _solve_by_cholesky(information, score)
    information, log_determinant = make_positive_definite(information)
    steps = np.linalg.solve(information, score[..., None])[..., 0]
    return information, log_determinant, np.asarray(steps, dtype=float)


def _solve_by_cholesky(information: FloatArray, score: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """NumPy has no triangular solver, so it would factorize twice. Raises `LinAlgError` if a matrix is singular."""
    from scipy.linalg import cho_factor, cho_solve  # noqa: PLC0415 - slow to import and seldom needed

    regularized = information + _MIN_CURVATURE * np.eye(score.shape[1])
    log_determinants = np.empty(len(score))
    steps = np.empty(score.shape)
    for index, matrix in enumerate(regularized):
        # The transpose of a symmetric matrix is the same matrix in the memory order of LAPACK.
        factorization = cho_factor(matrix.T, lower=True, check_finite=False)
        pivots = factorization[0].diagonal() ** 2
        if not (pivots > _RELATIVE_CURVATURE_ERROR * matrix.diagonal()).all():
            raise np.linalg.LinAlgError(f"Information matrix {index} is singular to working precision.")
        log_determinants[index] = np.log(pivots).sum()
        steps[index] = cho_solve(factorization, score[index], check_finite=False)
    return regularized, log_determinants, steps


def make_positive_definite(information: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return positive-definite versions of the matrices `information` (n, k, k), and their log-determinants (n,).

    Each negative eigenvalue is replaced by its absolute value, so that the Newton step is an ascent direction.
    """
    diagonal = information.diagonal(0, 1, 2)
    regularized = information + _MIN_CURVATURE * np.eye(diagonal.shape[1])
    with suppress(np.linalg.LinAlgError):
        # The Cholesky factorization is much faster than `eigh`, and suffices if no matrix needs a correction.
        pivots = np.linalg.cholesky(regularized).diagonal(0, 1, 2) ** 2
        if (pivots > _RELATIVE_CURVATURE_ERROR * diagonal).all():
            return regularized, np.log(pivots).sum(axis=1)
    eigenvalues, eigenvectors = np.linalg.eigh(information)
    eigenvalues = np.abs(eigenvalues) + _MIN_CURVATURE + _RELATIVE_CURVATURE_ERROR * np.abs(eigenvalues[:, -1:])
    return (eigenvectors * eigenvalues[:, None]) @ eigenvectors.mT, np.log(eigenvalues).sum(axis=1)
