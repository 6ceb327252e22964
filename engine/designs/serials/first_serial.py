"""Inferring where the numbering starts, if the user does not state it. Data can refute a start but cannot prove one."""

import math

import numpy as np
from scipy.special import chdtrc

from engine.designs.serials.models import compute_log_containment
from engine.numerics.arrays import FloatArray, Numbers

_ALPHA = 0.05
_POOLED_ALPHA = 0.002
# A series with a smaller p-value clearly starts elsewhere, and is left out of the pooled test.
_MIN_POOLED_P_VALUE = 0.001
_MIN_POOLED_SERIES = 3
# A common start is accepted on this likelihood ratio. The cap on each series' ratio means that no one is enough.
_MIN_COMMON_START_RATIO = 1e4
_MAX_SERIES_RATIO = 40
_COMMON_START_FRACTION = 0.8
_MIN_COMMON_START = 100
_MAX_CANDIDATES = 4
_MIN_SUGGESTION_P_VALUE = 0.02


def compute_log_start_p_value(first: Numbers, sample_sizes: Numbers, minima: Numbers, maxima: Numbers) -> FloatArray:
    """Return log P(sample minimum >= `minima` | sample maximum), if the numbering starts at `first`. Broadcasts.

    The other n - 1 serials are a simple random sample of the numbers below the maximum.
    """
    return compute_log_containment(sample_sizes - 1.0, maxima - minima, maxima - np.minimum(first, minima))


def infer_first_ordinals(sample_sizes: FloatArray, minima: FloatArray, maxima: FloatArray) -> FloatArray:
    """Return the first ordinal of each series. All arrays have shape (series,).

    It is 1, a round number that the series have in common, or 0 if a 0 was seen. It is NaN if the series' minimum is
    significantly too high for that start.
    """
    common_start = _find_common_start(sample_sizes, minima, maxima)
    firsts = np.where(minima >= common_start, common_start, np.minimum(minima, 1))
    log_p_values = compute_log_start_p_value(firsts, sample_sizes, minima, maxima)
    is_unknown = log_p_values < math.log(_ALPHA) - 1e-12
    # Fisher's method of combining p-values.
    pooled = log_p_values[(sample_sizes > 1) & (log_p_values > math.log(_MIN_POOLED_P_VALUE))]
    if pooled.size >= _MIN_POOLED_SERIES and chdtrc(2 * pooled.size, -2 * pooled.sum()) < _POOLED_ALPHA:
        is_unknown |= minima > firsts
    return np.where(is_unknown, np.nan, firsts)


def _find_common_start(sample_sizes: FloatArray, minima: FloatArray, maxima: FloatArray) -> float:
    """Return a round number at which most series start, or 1. The candidates are the minima rounded down."""
    if sample_sizes.size < _MIN_POOLED_SERIES:
        return 1.0
    magnitudes = 10 ** np.floor(np.log10(np.maximum(minima, 1)))
    rounded, counts = np.unique(np.append(magnitudes, minima // magnitudes * magnitudes), return_counts=True)
    is_large = rounded >= _MIN_COMMON_START
    candidates = rounded[is_large][np.argsort(-counts[is_large], kind="stable")[:_MAX_CANDIDATES], None]
    # The probability that a series which starts at 1 lies wholly above the candidate, given its maximum.
    log_probabilities = (sample_sizes - 1) * np.log1p(-np.minimum(candidates / (maxima + 1), 1 - 1e-16))
    ratios = np.where(minima >= candidates, np.exp(np.minimum(-log_probabilities, math.log(_MAX_SERIES_RATIO))), 0)
    log_ratios = np.log(_COMMON_START_FRACTION * ratios + 1 - _COMMON_START_FRACTION).sum(axis=1)
    if log_ratios.max(initial=0) <= math.log(_MIN_COMMON_START_RATIO):
        return 1.0
    return float(candidates[log_ratios.argmax(), 0])


def list_plausible_firsts(sample_size: int, minimum: int, maximum: int) -> list[int]:
    """Return the roundest first serial that the sample allows and, if that is 1, the next roundest, such as 1,001."""
    magnitudes = 10 ** np.arange(len(str(minimum)), 0, -1)
    # Numbering most often starts at a round number plus one.
    candidates = np.minimum(minimum // magnitudes * magnitudes + 1, minimum)
    log_p_values = compute_log_start_p_value(
        candidates.astype(float), float(sample_size), float(minimum), float(maximum)
    )
    is_round = magnitudes * 1000 >= maximum - minimum
    firsts = list(dict.fromkeys(candidates[(np.exp(log_p_values) > _MIN_SUGGESTION_P_VALUE) & is_round].tolist()))
    return firsts[:2] if minimum > 100 and 1 in firsts else firsts[:1]
