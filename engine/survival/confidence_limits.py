"""Confidence limits for probabilities and counts, from estimates and standard errors.

An estimate array has shape (4, m): the estimate, standard error, lower limit and upper limit of m quantities. `z` is
the standard normal quantile of the confidence level.
"""

import numpy as np
from scipy.special import expit, logit

from engine.inference.wald import compute_lognormal_limits, compute_wald_limits
from engine.numerics.arrays import FloatArray, Numbers, Pair
from engine.results.estimates import Row

# A logit with a larger standard error belongs to a probability near 0 or 1, and its interval would span both.
_MAX_LOGIT_SE = 2.0
# A probability with a larger standard error is not estimated in any useful sense.
_MAX_PROBABILITY_SE = 5.0


def add_probability_limits(probability: FloatArray, se: FloatArray, z: float) -> FloatArray:
    """Return an estimate array with Wald limits on the logit scale or, near 0 or 1, on the natural scale."""
    interior = probability.clip(1e-12, 1 - 1e-12)
    logit_se = se / (interior * (1 - interior))
    logit_limits = expit(compute_wald_limits(logit(interior), logit_se, z))
    limits = np.where(logit_se < _MAX_LOGIT_SE, logit_limits, compute_wald_limits(probability, se, z))
    # The Jolly-Seber survival can exceed 1.
    lower, upper = limits.clip(0, np.maximum(probability, 1))
    return np.where(se < _MAX_PROBABILITY_SE, [probability, se, lower, upper], np.nan)


def add_count_limits(counted: Numbers, uncounted: FloatArray, se: FloatArray, z: float) -> FloatArray:
    """Return an estimate array for `counted` + `uncounted`, with limits that are lognormal in `uncounted`."""
    lower, upper = compute_lognormal_limits(uncounted, se, z)
    return np.array([counted + uncounted, se, counted + lower, counted + upper])


def add_poisson_variance(expected: FloatArray, se: FloatArray) -> Pair:
    """Return the prediction and standard error of a Poisson count, whose mean `expected` has standard error `se`."""
    return expected, np.sqrt(se**2 + expected)


def rescale_survival(estimates: FloatArray, duration_ratio: Numbers) -> FloatArray:
    """Return the estimate array of survival over `duration_ratio` times as long, by the delta method."""
    survival, se, lower, upper = estimates
    with np.errstate(over="ignore", invalid="ignore"):
        new_se = duration_ratio * survival.clip(1e-12) ** (duration_ratio - 1) * se
        return np.array([survival**duration_ratio, new_se, lower**duration_ratio, upper**duration_ratio])


def to_row(estimates: FloatArray, key: str = "", label: str = "", explanation: str = "") -> Row:
    """Return the estimate array of one quantity as a row."""
    estimate, se, lower, upper = estimates.ravel().tolist()
    return Row(key, label, explanation, estimate, se, min(lower, estimate), max(upper, estimate))
