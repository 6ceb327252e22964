"""Intervals from an estimate and its standard error. `z` is the standard normal quantile of the confidence level."""

import numpy as np

from engine.numerics.arrays import FloatArray, Numbers, Pair


def compute_wald_limits(estimate: Numbers, se: Numbers, z: float) -> Pair:
    """Return estimate ∓ z se. The arguments broadcast."""
    return np.subtract(estimate, z * se), np.add(estimate, z * se)


def compute_lognormal_limits(unseen: Numbers, se: Numbers, z: float) -> Pair:
    """Return Chao's (1987) limits on the number `unseen`, which are skewed to the right and never negative.

    0.5 is added to `unseen` and subtracted from the limits, so that they exist for an estimate of 0. The arguments
    broadcast.
    """
    factor = np.exp(z * np.sqrt(np.log1p((se / (unseen + 0.5)) ** 2)))
    return np.maximum((unseen + 0.5) / factor - 0.5, 0), (unseen + 0.5) * factor - 0.5


def compute_prediction_interval(expected: FloatArray, dispersion: Numbers, z: float) -> Pair:
    """Return limits on the number unseen, given the lower limit, estimate and upper limit of its expectation.

    `expected` has shape (3, ...). The number itself varies about its expectation with a variance of `dispersion` times
    the mean. On each side, the distance to the limit and z standard deviations of that variation add in quadrature.
    """
    lower, estimate, upper = expected
    variance_per_unit = z * z * dispersion
    distance_below = np.sqrt((estimate - lower) ** 2 + variance_per_unit * lower)
    distance_above = np.sqrt((upper - estimate) ** 2 + variance_per_unit * estimate)
    return np.maximum(estimate - distance_below, 0), estimate + distance_above
