"""Simulating a sum over groups or series."""

import numpy as np

from engine.numerics.arrays import FloatArray

_MAX_INDIVIDUAL_TERMS = 24
_MIN_VARIANCE_FRACTION = 0.02


def count_dominant_terms(variances: FloatArray) -> int:
    """Return how many leading terms of a sum to simulate individually.

    `variances` has shape (terms,), with the most uncertain first. Once every term is a small fraction of the variance
    that remains, the central limit theorem applies to the sum of the rest.
    """
    remaining_variances = variances[::-1].cumsum()[::-1]
    is_dominant = (variances >= _MIN_VARIANCE_FRACTION * remaining_variances)[:_MAX_INDIVIDUAL_TERMS]
    return int(np.flatnonzero(is_dominant).max(initial=-1)) + 1
