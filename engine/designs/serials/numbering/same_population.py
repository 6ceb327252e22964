"""Whether the series are samples of the same items, as when each student of a class draws a few."""

import math
from collections import Counter

import numpy as np
from scipy.special import chdtrc

from engine.designs.serials.runs import SerialRun
from engine.numerics.arrays import FloatArray

_MIN_SAMPLE_COUNT = 6
_MAX_SAMPLE_COUNT = 300
_MIN_EQUAL_SIZE_FRACTION = 0.8
_TRIMMED_FRACTION = 0.1
_ALPHA = 0.001
_MIN_LIKELIHOOD_RATIO = 20
# Separately numbered series are taken to have sizes that are log-uniform over a factor of ten.
_LOG_SIZE_RANGE = math.log(10)


def compute_log_common_size_ratio(sample_sizes: FloatArray, log_p_maxima: FloatArray) -> float:
    """Return the log likelihood ratio of the series' maxima, for one population size against separate ones.

    `log_p_maxima` is the log probability that each maximum is so low, if the size is the largest of them.
    """
    log_ratio = log_p_maxima.sum() + np.log(sample_sizes * _LOG_SIZE_RANGE).sum()
    return float(log_ratio) - math.log(sample_sizes.sum() * _LOG_SIZE_RANGE)


def has_replicate_pattern(runs: list[SerialRun]) -> bool:
    """Return whether `runs` are many samples of one size, whose maxima fit one population size and not separate ones.

    Equal factories would give such maxima too, but hardly such equal samples.
    """
    if not _MIN_SAMPLE_COUNT <= len(runs) <= _MAX_SAMPLE_COUNT:
        return False
    ((_, modal_count),) = Counter(run.ordinals.size for run in runs).most_common(1)
    if modal_count < _MIN_EQUAL_SIZE_FRACTION * len(runs):
        return False
    # The highest maxima are left out in case of typing errors. The rest are a sample of the numbers up to theirs.
    kept_count = len(runs) - math.ceil(_TRIMMED_FRACTION * len(runs))
    kept = sorted(runs, key=lambda run: run.distinct[-1])[:kept_count]
    sample_sizes, minima, maxima = np.array([(run.distinct.size, *run.distinct[[0, -1]]) for run in kept], float).T
    spans = maxima - minima.min() + 1
    log_p_maxima = sample_sizes * np.log(spans / spans.max())
    # Fisher's method of combining p-values.
    if chdtrc(2 * (kept_count - 1), -2 * log_p_maxima.sum()) < _ALPHA:
        return False
    return compute_log_common_size_ratio(sample_sizes, log_p_maxima) > math.log(_MIN_LIKELIHOOD_RATIO)
