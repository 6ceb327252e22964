"""The N that the same data would imply if individuals differed in catchability by more than the model allows for.

The model's N fixes the proportion seen. The study is taken as t equal occasions on which every individual has the one
capture probability p that gives this proportion. Now let logit p be normal across individuals, with mean m and a given
standard deviation. The m is found at which the statistic that determines the estimate has the same expectation:

- with marking, the number of recaptures per individual seen;
- with removal, the mean number of passes that follow an individual's capture.

The odds of never being caught then give N. For small p and marking, N grows by the factor exp(sd^2).
"""

from functools import lru_cache

import numpy as np
from scipy.special import expit

from engine.inference.calibration import Sampling, get_offset
from engine.numerics.arrays import FloatArray
from engine.results.estimates import Summary

MAX_SD = 2.0

_STEP = 0.05
_LOGITS = np.arange(-46, 42, _STEP)
_KERNEL_OFFSETS = np.arange(-360, 361) * _STEP
# The values of m. They are a kernel's half-width from the ends of the grid, and the statistics resolve them.
_IS_MEAN = (_LOGITS > -27) & (_LOGITS < 23)
# Outside this range of the odds of never being caught, the factor on the number unseen is that at the range's end.
_ODDS_RANGE = 1e-6, 1e6


def compute_sizes(summary: Summary, sampling: Sampling, sds: FloatArray) -> FloatArray:
    """Return the model's estimate and its two limits at each of `sds`, from 0 to `MAX_SD`. The shape is (3, sds)."""
    headline, seen = summary.model_headline, summary.seen
    offset = get_offset(seen, is_weighed=summary.is_weighed)
    sizes = np.array([headline.estimate, headline.lower, headline.upper], dtype=float)
    unseen = np.maximum(sizes - seen, 0) + offset
    factors = _compute_unseen_factors(sampling, unseen / seen, sds)
    return np.asarray(np.minimum(sizes, seen) + unseen * factors - offset).T


def _compute_unseen_factors(sampling: Sampling, unseen_odds: FloatArray, sds: FloatArray) -> FloatArray:
    """Return the factor on the number unseen, shape (sds, odds).

    `unseen_odds` is a vector of the model's numbers unseen, each divided by the number seen.
    """
    log_odds = np.log(unseen_odds.clip(*_ODDS_RANGE))
    equal_statistics, equal_log_odds = _average_over_individuals(sampling, 0.0)
    # The statistic increases with m, and the odds decrease.
    statistics = np.interp(-log_odds, -equal_log_odds, equal_statistics)
    log_odds_by_sd = [np.interp(statistics, *_average_over_individuals(sampling, sd)) for sd in sds]
    return np.asarray(np.exp(log_odds_by_sd - log_odds))


@lru_cache(maxsize=4)
def _tabulate_expectations(sampling: Sampling) -> FloatArray:
    """Return P(seen), P(unseen) and the statistic's expectation for an individual at each of `_LOGITS`, as rows."""
    t = sampling.occasion_count
    p, q = expit(_LOGITS), expit(-_LOGITS)
    earlier_occasions = np.arange(t)
    first_capture = p[:, None] * q[:, None] ** earlier_occasions
    later_occasions = first_capture @ (t - 1 - earlier_occasions)
    statistic = later_occasions if sampling.is_removal else later_occasions * p
    return np.array([first_capture.sum(axis=1), q**t, statistic])


@lru_cache(maxsize=256)
def _average_over_individuals(sampling: Sampling, sd: float) -> tuple[FloatArray, FloatArray]:
    """Return the statistic per individual seen and the log odds of never being caught, for each value of m."""
    kernel = np.exp(-0.5 * (_KERNEL_OFFSETS / max(sd, _STEP / 100)) ** 2)
    per_individual = _tabulate_expectations(sampling)
    seen, unseen, statistic = (np.convolve(row, kernel, "same")[_IS_MEAN] for row in per_individual)
    return statistic / seen, np.log(np.maximum(unseen / seen, np.finfo(float).tiny))
