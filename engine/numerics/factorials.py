"""Logarithms of ratios of factorials that keep their precision for very large arguments.

A difference of log-gammas loses every digit to cancellation by N = 10^14. Here each log x! is split into x log x - x
and a small remainder, and the large parts are combined algebraically into terms no larger than the result. This is
the saddle-point form of Loader (2000), "Fast and accurate computation of binomial probabilities".
"""

import math

import numpy as np
from scipy.special import gammaln, xlogy

from engine.numerics.arrays import FloatArray, Numbers, stack_broadcast

_MIN_ASYMPTOTIC_ARGUMENT = 32.0
_TINY = 1e-300
_MIN_LOG1P_ARGUMENT = -1 + 2.0**-53


def compute_stirling_remainder(x: FloatArray) -> FloatArray:
    """Return log x! - (x log x - x), elementwise, for an array of x >= 0."""
    large = np.maximum(x, _MIN_ASYMPTOTIC_ARGUMENT)
    # Stieltjes' continued fraction, which needs fewer array operations than Stirling's series for as many digits.
    fraction = (1 / 12) / (large + (1 / 30) / (large + (53 / 210) / large))
    remainder: FloatArray = 0.5 * np.log(large * (2 * math.pi)) + fraction
    is_small = x < _MIN_ASYMPTOTIC_ARGUMENT
    small = x[is_small]
    if small.size:
        remainder[is_small] = gammaln(small + 1) - xlogy(small, small) + small
    return remainder


def compute_divergence(observed: FloatArray, expected: FloatArray, excess: Numbers) -> FloatArray:
    """Return the sum of O log(O/E) over the cells of a table, which are the first axis of `observed` and `expected`.

    Each term is evaluated as O log(1 + `excess`/`expected`). The cells share one `excess`, O - E, so `expected` is
    negated in those where O - E has the opposite sign.
    """
    # Where the expected count is zero, the excess is zero too.
    relative_excess = np.maximum(excess / (expected + _TINY), _MIN_LOG1P_ARGUMENT)
    total: FloatArray = (observed * np.log1p(relative_excess)).sum(axis=0)
    return total


def compute_binomial_divergence(
    successes: Numbers, failures: Numbers, probability: Numbers, complement: Numbers
) -> FloatArray:
    """Return half the binomial deviance: the log-probability is its factorials' Stirling remainders minus this.

    The arguments broadcast. `complement` is 1 - `probability`, passed separately so that neither loses precision.
    """
    trials = successes + failures
    cells = stack_broadcast(successes, failures, trials * probability, -trials * complement)
    return compute_divergence(cells[:2], cells[2:], successes * complement - failures * probability)


def log_binomial_probability(
    successes: Numbers, failures: Numbers, probability: Numbers, complement: Numbers
) -> FloatArray:
    """Return the binomial log-probability of real-valued counts. The arguments are as for the divergence."""
    remainders = compute_stirling_remainder(stack_broadcast(successes + failures, successes, failures))
    half_deviance = compute_binomial_divergence(successes, failures, probability, complement)
    result: FloatArray = remainders[0] - remainders[1] - remainders[2] - half_deviance
    return result
