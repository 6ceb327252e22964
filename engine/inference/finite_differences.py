"""The score and information of a log-likelihood by central differences."""

from collections.abc import Callable

import numpy as np

from engine.inference.newton import Derivatives
from engine.numerics.arrays import FloatArray, IndexArray

# About the fourth root of the machine epsilon, which balances truncation and rounding error in a second difference.
_RELATIVE_STEP = 1e-4


def approximate_derivatives(
    log_likelihood: Callable[[FloatArray, IndexArray], FloatArray], params: FloatArray, batch_indices: IndexArray
) -> Derivatives:
    """Differentiate `log_likelihood(params, batch_indices)`, which maps n rows of k parameters to n values.

    This takes k^2 + k + 1 evaluations. With steps h_i along each parameter and D(v) = f(x + v) - 2 f(x) + f(x - v),
    the second derivatives are f_ii = D(h_i) / h_i^2 and f_ij = (D(h_i + h_j) - D(h_i) - D(h_j)) / (2 h_i h_j).
    """
    row_count, parameter_count = params.shape
    step_sizes = _RELATIVE_STEP * np.maximum(np.abs(params), 1)
    # By parameter, row and parameter.
    steps = np.eye(parameter_count)[:, None] * step_sizes
    value = log_likelihood(params, batch_indices)
    score = np.empty(params.shape)
    differences = np.empty((row_count, parameter_count, parameter_count))
    for i, step in enumerate(steps):
        forward = log_likelihood(params + step, batch_indices)
        backward = log_likelihood(params - step, batch_indices)
        score[:, i] = (forward - backward) / (2 * step_sizes[:, i])
        differences[:, i, i] = forward - 2 * value + backward
        for j in range(i):
            forward = log_likelihood(params + step + steps[j], batch_indices)
            backward = log_likelihood(params - step - steps[j], batch_indices)
            mixed = (forward - 2 * value + backward - differences[:, i, i] - differences[:, j, j]) / 2
            differences[:, i, j] = differences[:, j, i] = mixed
    return value, score, -differences / (step_sizes[:, :, None] * step_sizes[:, None])
