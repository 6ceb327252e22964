"""The nonparametric estimators, which assume no distribution for the individuals' sighting rates.

Each estimates f_0, the number unseen, from the frequencies f_j of n individuals. The variances are the delta method's
for multinomial frequencies: the sum of f_j (dN/df_j)^2, minus N.
"""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from engine.designs.frequencies.frequency_table import MAX_RARE_COUNT, FrequencyTable
from engine.numerics.arrays import FloatArray, Numbers, Pair

_COMPLEX_STEP = 1e-20


class EstimateStatus(Enum):
    ESTIMATED = auto()
    TOO_FEW_REPEATS = auto()
    """The formula divides by zero."""
    NEGATIVE = auto()
    """The formula gives fewer individuals than were seen."""


class UnseenEstimate(NamedTuple):
    unseen: float
    variance: float
    status: EstimateStatus = EstimateStatus.ESTIMATED


class AceTerms(NamedTuple):
    unseen: FloatArray
    coverage: FloatArray
    """C, the sample coverage of the rare individuals."""
    squared_cv: FloatArray
    """Gamma squared, the squared coefficient of variation of their sighting rates."""


_NONE_UNSEEN = UnseenEstimate(0.0, 0.0)
_UNBOUNDED = UnseenEstimate(math.inf, math.inf, EstimateStatus.TOO_FEW_REPEATS)


def compute_chao(seen: Numbers, f1: Numbers, f2: Numbers) -> Pair:
    """Return Chao's (1987) f_0 = f_1^2/(2 f_2) and its variance. The arguments broadcast.

    Where f_2 = 0, the bias-corrected form f_1 (f_1 - 1)/2 is used.
    """
    ratio = f1 / np.maximum(f2, 1)
    unseen = np.where(f2 > 0, f1 * ratio / 2, f1 * (f1 - 1) / 2)
    variance = f2 * (ratio**2 / 2 + ratio**3 + ratio**4 / 4)
    corrected_variance = unseen + f1 * (2 * f1 - 1) ** 2 / 4 - f1**4 / (4 * np.maximum(seen + unseen, 1))
    return unseen, np.where(f2 > 0, variance, np.maximum(corrected_variance, 0))


def estimate_chao(table: FrequencyTable) -> UnseenEstimate:
    unseen, variance = compute_chao(float(table.seen), float(table[1]), float(table[2]))
    return UnseenEstimate(float(unseen), float(variance))


def estimate_zelterman(table: FrequencyTable) -> UnseenEstimate:
    """Zelterman (1988): N = n/(1 - exp(-rate)), where rate = 2 f_2/f_1. The variance is that of Böhning (2008)."""
    n, f1, f2 = table.seen, table[1], table[2]
    if not f1:
        return _NONE_UNSEEN
    if not f2:
        return _UNBOUNDED
    rate = 2 * f2 / f1
    p_unseen, p_seen = math.exp(-rate), -math.expm1(-rate)
    variance_given_rate = n * p_unseen / p_seen**2
    variance_from_rate = (n * p_unseen * rate / p_seen**2) ** 2 * (1 / f1 + 1 / f2)
    return UnseenEstimate(n * p_unseen / p_seen, variance_given_rate + variance_from_rate)


def compute_ace_terms(rare_frequencies: FloatArray) -> AceTerms:
    """Evaluate the abundance-based coverage estimator of Chao and Lee (1992).

    `rare_frequencies` holds f_1 to f_10 on its last axis, and may be complex. For m rare individuals with R sightings,
    C = 1 - f_1/R, gamma^2 = max(m sum(j (j - 1) f_j)/(C R (R - 1)) - 1, 0) and f_0 = m/C - m + f_1 gamma^2/C.
    """
    j = np.arange(1, MAX_RARE_COUNT + 1)
    f1 = rare_frequencies[..., 0]
    m = rare_frequencies.sum(axis=-1)
    repeated_sightings = rare_frequencies[..., 1:] @ j[1:]
    sightings = f1 + repeated_sightings
    coverage = repeated_sightings / sightings
    squared_cv = m * (rare_frequencies @ (j * (j - 1))) / (coverage * sightings * (sightings - 1)) - 1
    squared_cv = np.where(squared_cv.real > 0, squared_cv, 0)
    return AceTerms(m * f1 / repeated_sightings + f1 * squared_cv / coverage, coverage, squared_cv)


def estimate_ace(table: FrequencyTable) -> UnseenEstimate:
    """See `compute_ace_terms`."""
    frequencies = table.rare_frequencies
    if not table[1]:
        return _NONE_UNSEEN
    if not frequencies[1:].any():
        return _UNBOUNDED
    unseen = float(compute_ace_terms(frequencies).unseen)
    # Complex-step differentiation gives dN/df_j without cancellation.
    gradient = (
        1 + compute_ace_terms(frequencies + 1j * _COMPLEX_STEP * np.eye(MAX_RARE_COUNT)).unseen.imag / _COMPLEX_STEP
    )
    return UnseenEstimate(unseen, float(frequencies @ (gradient**2 - 1)) - unseen)


def compute_jackknife_weights(order: int) -> list[int]:
    """Return the coefficients of f_1 to f_order in f_0: those of Burnham and Overton (1978), for infinite occasions."""
    return [(-1) ** (j + 1) * math.comb(order, j) for j in range(1, order + 1)]


def estimate_jackknife(table: FrequencyTable, order: int) -> UnseenEstimate:
    """See `compute_jackknife_weights`."""
    terms = [(weight, table[j]) for j, weight in enumerate(compute_jackknife_weights(order), 1)]
    unseen = sum(weight * f for weight, f in terms)
    variance = sum(weight * (weight + 1) * f for weight, f in terms)
    return UnseenEstimate(unseen, variance, EstimateStatus.NEGATIVE if unseen < 0 else EstimateStatus.ESTIMATED)
