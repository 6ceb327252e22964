"""The probit scale, on which tail probabilities are nearly linear in N, so that searches converge quickly."""

import numpy as np
from scipy.special import ndtri

from engine.numerics.arrays import FloatArray, Numbers


def compute_normal_score(probability: Numbers) -> FloatArray:
    """Return the standard normal quantile of `probability`, kept finite at 0 and 1 so that it can be interpolated."""
    return np.asarray(ndtri(np.minimum(np.maximum(probability, 1e-300), 1 - 1e-16)))
