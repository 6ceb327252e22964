"""The exact interval for a binomial probability."""

import numpy as np
from scipy.special import betaincinv

from engine.numerics.arrays import Numbers, Pair


def compute_clopper_pearson_limits(successes: Numbers, trials: Numbers, confidence: float) -> Pair:
    """Return the limits of Clopper and Pearson (1934), as beta quantiles. `successes` and `trials` broadcast."""
    tail_probability = (1 - confidence) / 2
    failures = trials - successes
    lower = betaincinv(np.maximum(successes, 1), failures + 1, tail_probability)
    upper = betaincinv(successes + 1, np.maximum(failures, 1e-9), 1 - tail_probability)
    return np.where(successes > 0, lower, 0), np.where(failures > 0, upper, 1)
