"""The bias that lasting differences in catchability give to survival (Carothers 1973).

Marked animals that were missed in a session tend to be those that are hard to catch, and so pass for dead. The bias is
that of the Jolly–Seber estimator applied to the expected counts of a population of constant size, in which each animal
keeps its effect z for life. Shapes use T for the sessions and q for the nodes of z.
"""

import numpy as np

from engine.designs.robust.sizes import SessionSizes
from engine.numerics.arrays import FloatArray

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(31)
_MIN_SURVIVAL = 1e-9


def compute_log_bias(sizes: SessionSizes, step_survival: FloatArray, steps: FloatArray) -> float:
    """Return the log of the estimated over the true survival for one time step. It is 0 with only two sessions."""
    if steps.size < 2:
        return 0.0
    p = sizes.compute_detection(_NODES)
    phi = np.maximum(step_survival**steps, _MIN_SURVIVAL)
    # Shape (T, q): the share that has a mark before a session, and the chance of a capture after it.
    marked, seen_later = np.zeros((2, *p.shape))
    for index in range(steps.size):
        marked[index + 1] = phi[index] * (marked[index] + (1 - marked[index]) * p[index])
    for index in reversed(range(steps.size)):
        seen_later[index] = phi[index] * (p[index + 1] + (1 - p[index + 1]) * seen_later[index + 1])
    # The totals are named as in `MArrayTotals`. The last session has none that are seen later.
    n, m, r, z = np.array([p, marked * p, p * seen_later, marked * (1 - p) * seen_later])[:, :-1] @ _NODE_WEIGHTS
    estimated_marked = m + n * z / r
    estimated_phi = estimated_marked[1:] / (estimated_marked - m + n)[:-1]
    return float(np.log(estimated_phi / phi[:-1]).sum() / steps[:-1].sum())
