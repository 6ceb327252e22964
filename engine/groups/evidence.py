"""Each group's likelihood for its capture probability p, on a grid of logit p that all groups share.

Given p, the expected number unseen is the number seen times the odds of never being seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from engine.numerics.arrays import BoolArray, FloatArray, Numbers
from engine.results.estimates import Summary

LOGIT_STEP = 0.1
LOGITS = np.arange(-120, 71) * LOGIT_STEP
_PROBABILITIES = expit(LOGITS)
# Used on a side where the estimate equals the interval's limit.
_MIN_SD = 1e-9
_COUNT_OFFSET = 0.5
_WEIGHT_OFFSET_FRACTION = 0.005


@dataclass(frozen=True, eq=False)
class Evidence:
    log_likelihood: FloatArray
    """Shape (groups, LOGITS.size)."""
    unseen_odds: FloatArray
    """Shape (groups, LOGITS.size): the odds that an individual is never seen."""
    is_expectation: BoolArray
    """Shape (groups,): whether seen × odds is the mean of a random count, and not the number unseen itself."""

    @classmethod
    def concatenate(cls, parts: Sequence["Evidence"]) -> "Evidence":
        return cls(
            np.concatenate([part.log_likelihood for part in parts]),
            np.concatenate([part.unseen_odds for part in parts]),
            np.concatenate([part.is_expectation for part in parts]),
        )


def compute_capture_evidence(
    seen: FloatArray, captures: FloatArray, misses: FloatArray, relative_rates: FloatArray, dispersion: Numbers = 1.0
) -> Evidence:
    """Return the likelihood conditional on being seen (Sanathanan 1972).

    Occasion j has the capture probability p r_j, where r is `relative_rates`. With q = prod_j (1 - p r_j),

        log L(p) = [captures log p + sum_j misses_j log(1 - p r_j) - seen log(1 - q)] / dispersion.

    `seen` and `captures` have shape (groups,), as may `dispersion`. `misses` and `relative_rates` have shape (groups,
    occasions). A miss is an individual that was seen at some time, but was at large and not caught on that occasion.
    """
    log_likelihood = captures[:, None] * np.log(_PROBABILITIES)
    log_never_seen = np.zeros_like(log_likelihood)
    for miss_counts, rates in zip(misses.T, relative_rates.T, strict=True):
        log_miss = np.log1p(-rates[:, None] * _PROBABILITIES)
        log_likelihood += miss_counts[:, None] * log_miss
        log_never_seen += log_miss
    ever_seen = -np.expm1(log_never_seen)
    log_likelihood = (log_likelihood - seen[:, None] * np.log(ever_seen)) / np.reshape(dispersion, (-1, 1))
    return Evidence(log_likelihood, np.exp(log_never_seen) / ever_seen, np.ones(seen.size, bool))


def build_flat_evidence(summaries: Sequence[Summary]) -> Evidence:
    """Return a constant likelihood for groups that were sampled once, which gives no information on p."""
    shape = len(summaries), LOGITS.size
    is_count = np.array([not summary.is_weighed for summary in summaries], bool)
    return Evidence(np.zeros(shape), np.broadcast_to(np.exp(-LOGITS), shape), is_count)


def compute_headline_evidence(summaries: Sequence[Summary], z: float) -> Evidence:
    """Return evidence for any design: p is the fraction seen, and the likelihood is the headline's `SplitNormal`.

    `z` is the normal quantile of the headlines' confidence level.
    """
    curves = SplitNormal.from_summaries(summaries, z)
    unseen_odds = np.exp(-LOGITS)
    deviations = np.log(np.outer(unseen_odds, curves.seen) + curves.offset) - curves.center
    scores = deviations / np.where(deviations < 0, curves.lower_sd, curves.upper_sd)
    log_likelihood = -(scores.T**2) / 2
    return Evidence(log_likelihood, np.broadcast_to(unseen_odds, log_likelihood.shape), np.zeros(len(summaries), bool))


@dataclass(frozen=True)
class SplitNormal:
    """Headlines as distributions of log(unseen + offset), normal on each side of the estimate.

    The standard deviation on each side reproduces the interval's limit there. All fields have shape (groups,).
    """

    seen: FloatArray
    offset: FloatArray
    """Gives zero unseen a logarithm: half an individual, or a fraction of a weight so that its unit does not matter."""
    center: FloatArray
    lower_sd: FloatArray
    upper_sd: FloatArray

    @classmethod
    def from_summaries(cls, summaries: Sequence[Summary], z: float) -> "SplitNormal":
        """`z` is the normal quantile of the headlines' confidence level."""
        seen = np.array([summary.seen for summary in summaries], dtype=float)
        headlines = (summary.headline for summary in summaries)
        sizes = np.array([(headline.lower, headline.estimate, headline.upper) for headline in headlines], dtype=float).T
        offset = _WEIGHT_OFFSET_FRACTION * seen if summaries[0].is_weighed else np.full(seen.size, _COUNT_OFFSET)
        lower, center, upper = np.log(np.maximum(sizes - seen, 0) + offset)
        # Without an estimate, the likelihood rises from the lower limit with sd 1, and is flat after its maximum.
        center = np.where(np.isfinite(center), center, lower + z)
        lower_sd, upper_sd = np.maximum(np.array([center - lower, upper - center]) / z, _MIN_SD)
        return cls(seen, offset, center, lower_sd, upper_sd)

    def compute_unseen(self, group_index: int, scores: FloatArray) -> FloatArray:
        """Return the quantiles of one group's number unseen at the standard normal `scores`."""
        sd = np.where(scores < 0, self.lower_sd[group_index], self.upper_sd[group_index])
        return np.asarray(np.maximum(np.exp(self.center[group_index] + scores * sd) - self.offset[group_index], 0))
