"""The posterior distribution of the total over the groups of a capture design.

Adding the groups' estimates adds their small-sample biases too, and one group with no upper limit leaves the sum
without one. So the groups are partially pooled: logit p varies across them as in `hyperposterior`. Given p and the
number seen, the number unseen is negative binomial, as follows from a 1/N prior.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from engine.groups.draws import count_dominant_terms
from engine.groups.evidence import LOGIT_STEP, LOGITS, Evidence, SplitNormal, build_flat_evidence
from engine.groups.fitting import GroupFits
from engine.groups.hyperposterior import compute_hyperposterior
from engine.groups.total import TotalDistribution
from engine.inference.grid_posterior import GridPosterior, compute_relative_likelihood
from engine.inference.quantiles import find_quantile_indices
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray, Pair
from engine.results.estimates import Summary

DRAW_COUNT = 4000
"""The same at every confidence level, so that all levels are read from one set of draws."""
# Beyond the outer normal score there are only 25 draws. The tail continues the slope between these two scores.
_INNER_SCORE = 1.5
_OUTER_SCORE = 2.5
# High enough that products with the priors do not underflow.
_MIN_LOG_LIKELIHOOD = -300.0
_MIN_LIKELIHOOD_GRID_POINTS = 3
_LARGE_GROUP_FRACTION = 0.15
_MAX_UNPOOLED_SD = 1.0
_MAX_POISSON_MEAN = 1e15
_MIN_POSITIVE = 1e-300


@dataclass(frozen=True, eq=False)
class PosteriorTotal(TotalDistribution):
    seen: int
    unseen_draws: FloatArray
    """Shape (DRAW_COUNT,)."""
    offset: float
    """The far tails are extrapolated linearly in log(unseen + offset) against the normal score."""
    is_bounded: bool
    """Whether the data, and not only the prior, give the total an upper limit."""

    def compute_quantile(self, probability: float) -> float:
        score = float(ndtri(probability))
        if abs(score) <= _OUTER_SCORE:
            return self.seen + float(np.quantile(self.unseen_draws, probability))
        anchor_scores = math.copysign(1, score) * np.array([_INNER_SCORE, _OUTER_SCORE])
        inner, outer = np.quantile(self.unseen_draws, ndtr(anchor_scores)) + self.offset
        exponent = (abs(score) - _OUTER_SCORE) / (_OUTER_SCORE - _INNER_SCORE)
        return self.seen + max(float(outer * (outer / inner) ** exponent - self.offset), 0.0)


def simulate_total(fits: GroupFits, sparse_summaries: Sequence[Summary], z: float) -> PosteriorTotal:
    """Return the posterior of the total over the groups in `fits` and those in `sparse_summaries`, which have no fit.

    `z` is the normal quantile of the confidence level of `fits`. The pooled fit can show a dependence that each group
    is too small to show, so where there is one it replaces the sum of the fitted groups in half of the draws.
    """
    summaries = [*fits.summaries, *sparse_summaries]
    evidence = Evidence.concatenate([fits.evidence, build_flat_evidence(sparse_summaries)])
    curves = SplitNormal.from_summaries(summaries, z)
    sampler = _UnseenSampler(curves, evidence, fits.error_correlation)
    order = sampler.sort_by_variance()
    is_fitted = order < len(fits.summaries)
    unseen = sampler.draw_sum(order[is_fitted])
    if fits.pooled is not None and math.isfinite(fits.pooled.headline.upper):
        unseen[::2] = SplitNormal.from_summaries([fits.pooled], z).compute_unseen(0, sampler.common_scores[::2])
    unseen += sampler.draw_sum(order[~is_fitted])
    seen = sum(summary.seen for summary in summaries)
    if any(fits.shared_log_sds):
        unseen = np.maximum((seen + unseen) * sampler.draw_factors(*fits.shared_log_sds) - seen, 0)
    return PosteriorTotal(seen, unseen, float(curves.offset.min()), _has_upper_limit(evidence, summaries, z))


def _has_upper_limit(evidence: Evidence, summaries: Sequence[Summary], z: float) -> bool:
    """Return whether the data rule out a capture probability near zero."""
    is_bounded = [math.isfinite(summary.headline.upper) for summary in summaries]
    if all(is_bounded):
        return True
    log_likelihood = evidence.log_likelihood.sum(axis=0)
    if log_likelihood.argmax() == 0:
        return False
    return any(is_bounded) or bool(log_likelihood.max() - log_likelihood[0] > z * z / 2)


class _UnseenSampler:
    """Draws the number unseen in sets of groups. Within a draw, all groups share one prior and one common error."""

    def __init__(self, curves: SplitNormal, evidence: Evidence, error_correlation: float) -> None:
        self._curves = curves
        self._evidence = evidence
        self._error_correlation = error_correlation
        self._likelihood = compute_relative_likelihood(evidence.log_likelihood.copy(), _MIN_LOG_LIKELIHOOD)
        self._priors, self._prior_weights = compute_hyperposterior(self._likelihood)
        self._is_unpooled = self._select_unpooled()
        self._means, self._variances = self._compute_moments()
        self._mean_variances = self._variances @ self._prior_weights

        self._generator = np.random.default_rng(0)
        self.common_scores = self._generator.standard_normal(DRAW_COUNT)
        uniforms = np.sort(self._generator.random(DRAW_COUNT))
        self._prior_indices = find_quantile_indices(self._prior_weights.cumsum(), uniforms)

    def sort_by_variance(self) -> IndexArray:
        """Return the group indices, most uncertain first. Neither the names nor the input order affect the total."""
        log_variances = np.log(self._mean_variances + _MIN_POSITIVE).astype(np.float32)
        return np.lexsort((self._curves.seen, -log_variances))

    def draw_sum(self, group_indices: IndexArray) -> FloatArray:
        """Return draws of the number unseen in the groups at `group_indices`, which are sorted by variance."""
        dominant, remainder = np.split(group_indices, [count_dominant_terms(self._mean_variances[group_indices])])
        unseen = np.zeros(DRAW_COUNT)
        for group_index in dominant:
            unseen += self._draw_group(group_index)
        if remainder.size:
            unseen += self._draw_lognormal_sum(remainder)
        return unseen

    def draw_factors(self, lower_sd: float, upper_sd: float) -> FloatArray:
        """Return draws of an independent factor with median 1, whose logarithm is normal on each side."""
        scores = self._generator.standard_normal(DRAW_COUNT)
        return np.exp(scores * np.where(scores < 0, lower_sd, upper_sd))

    def _select_unpooled(self) -> BoolArray:
        """Return which groups are drawn from their own headline, and not from the hierarchical model.

        They are those whose likelihood is narrower than the grid or peaks at its lower end, and those so large that the
        total would be wrong if they differed from the others.
        """
        curves, likelihood = self._curves, self._likelihood
        is_off_grid = (likelihood.sum(axis=1) < _MIN_LIKELIHOOD_GRID_POINTS) | (likelihood.argmax(axis=1) == 0)
        is_large = curves.seen > _LARGE_GROUP_FRACTION * curves.seen.sum()
        is_precise = curves.upper_sd < _MAX_UNPOOLED_SD
        return np.asarray(np.isfinite(curves.upper_sd) & (is_off_grid | (is_large & is_precise)))

    def _compute_moments(self) -> Pair:
        """Return the posterior mean and variance of the number unseen, each with shape (groups, priors).

        Given n seen and the odds w of being unseen, the negative binomial has mean n w and variance n w (1 + w).
        """
        curves, evidence, likelihood, priors = self._curves, self._evidence, self._likelihood, self._priors
        means_given_p = curves.seen[:, None] * evidence.unseen_odds
        variances_given_p = means_given_p * (1 + evidence.unseen_odds) * evidence.is_expectation[:, None]
        marginal_likelihood = likelihood @ priors.T
        means = (likelihood * means_given_p) @ priors.T / marginal_likelihood
        second_moments = (likelihood * (means_given_p**2 + variances_given_p)) @ priors.T / marginal_likelihood
        variances = np.maximum(second_moments - means**2, 0)

        means[self._is_unpooled] = (np.exp(curves.center) - curves.offset)[self._is_unpooled, None]
        headline_sds = np.exp(curves.center) * (curves.lower_sd + curves.upper_sd) / 2
        variances[self._is_unpooled] = headline_sds[self._is_unpooled, None] ** 2
        return means, variances

    def _draw_scores(self, common_fraction: float) -> FloatArray:
        """Draw standard normal scores, with `common_fraction` of their variance from the common error."""
        independent_scores = self._generator.standard_normal(DRAW_COUNT)
        return math.sqrt(common_fraction) * self.common_scores + math.sqrt(1 - common_fraction) * independent_scores

    def _draw_group(self, group_index: int) -> FloatArray:
        scores = self._draw_scores(self._error_correlation)
        if self._is_unpooled[group_index]:
            return self._curves.compute_unseen(group_index, scores)
        seen = self._curves.seen[group_index]
        odds = self._compute_odds_quantiles(group_index, ndtr(scores))
        if not self._evidence.is_expectation[group_index]:
            return np.asarray(seen * odds)
        # A Poisson count with a gamma-distributed mean is negative binomial.
        means = self._generator.gamma(seen, size=DRAW_COUNT) * odds
        counts = self._generator.poisson(np.minimum(means, _MAX_POISSON_MEAN))
        return np.where(means < _MAX_POISSON_MEAN, counts, means)

    def _compute_odds_quantiles(self, group_index: int, probabilities: FloatArray) -> FloatArray:
        """Return, for each draw, a quantile of one group's odds of being unseen under that draw's prior."""
        edges = np.append(LOGITS - LOGIT_STEP / 2, LOGITS[-1] + LOGIT_STEP / 2)
        log_odds = np.interp(edges, LOGITS, np.log(np.maximum(self._evidence.unseen_odds[group_index], _MIN_POSITIVE)))
        # One row of the batch for each prior, with a single component.
        posteriors = GridPosterior(self._priors[:, None] * self._likelihood[group_index], log_odds)
        # The odds decrease with p, so their quantile is at the complementary probability.
        return np.exp(posteriors.compute_quantiles(1 - probabilities, self._prior_indices))

    def _draw_lognormal_sum(self, group_indices: IndexArray) -> FloatArray:
        """Draw the sum of many groups from the lognormal distribution that has its mean and variance.

        Under the correlation r, the variance is (1 - r) (sum of variances) + r (sum of standard deviations)².
        """
        variances = self._variances[group_indices]
        independent_variance = (1 - self._error_correlation) * variances.sum(axis=0)
        common_variance = self._error_correlation * np.sqrt(variances).sum(axis=0) ** 2
        variance = independent_variance + common_variance
        common_fraction = common_variance @ self._prior_weights / max(variance @ self._prior_weights, _MIN_POSITIVE)
        scores = self._draw_scores(float(common_fraction))
        mean = np.maximum(self._means[group_indices].sum(axis=0), 1e-12 * self._curves.seen.sum())[self._prior_indices]
        log_variance = np.log1p(variance[self._prior_indices] / mean**2)
        return np.asarray(mean * np.exp(np.sqrt(log_variance) * scores - log_variance / 2))
