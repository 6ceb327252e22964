"""The headline for lists: one Poisson log-linear model with every two- and three-way term, under a normal prior.

A model chosen by AIC sets to zero each term that the data cannot identify. Here such a term keeps its prior
uncertainty, and so widens the interval. `docs/coverage.md` gives the performance of the priors.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from engine.designs.lists.terms import build_design
from engine.inference.laplace import NormalPriors
from engine.inference.model import AnalyticModel, FitStatus, PosteriorFit, fit_posterior
from engine.inference.newton import Derivatives
from engine.loglinear.table import MAX_LOG_MEAN
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray
from engine.progress import Progress

PAIRS_MEAN = 0.35
PAIRS_MEAN_SD = 0.4
"""The pairs' log odds ratios share a mean, which has this normal prior: lists tend to find the same people."""
PAIR_SDS = np.array([0.15, 0.4, 1.0])
"""Equally likely values of s, the standard deviation of the pairs about their mean. Triples have 0.35 (0.5 + s)."""
UNSEEN_SD = 0.3
"""The prior standard deviation of the term of all the lists, which changes only the log of the number unseen."""
_MAX_ORDER = 3
_VAGUE_SD = 50.0
# A count this large determines its cell to four digits. With more weight, rounding error would swamp the prior.
_MAX_EFFECTIVE_COUNT = 1e8


@dataclass(frozen=True, eq=False)
class PoissonLogLinearModel(AnalyticModel):
    """log(mean) = design @ params, for a batch of tables. The intercept is the log mean of the unseen cell."""

    counts: FloatArray
    """Shape (batch_size, cells)."""
    cells: IndexArray
    terms: IndexArray
    """The set of lists of each parameter, starting with the empty set."""
    has_pseudo_miss: BoolArray
    """Marks the main effects whose list is taken to have missed one more individual, so that a list that holds
    everyone seen still has a maximum. Shape (terms,)."""
    priors: NormalPriors

    @property
    def parameter_sizes(self) -> Mapping[str, int]:
        return {"intercept": 1, "effects": self.terms.size - 1}

    @cached_property
    def _design(self) -> FloatArray:
        return build_design(self.cells, self.terms).astype(float)

    @cached_property
    def _weights(self) -> FloatArray:
        return _MAX_EFFECTIVE_COUNT / np.maximum(self.counts, _MAX_EFFECTIVE_COUNT)

    @cached_property
    def _log_counts(self) -> FloatArray:
        return np.log(np.maximum(self.counts, 1))

    def compute_start_params(self) -> FloatArray:
        """Weighted least squares on the smoothed log counts, penalized by the first component of the prior."""
        smoothed = self.counts + self.counts.mean(axis=1, keepdims=True).clip(max=0.3)
        precision = self.priors.precision[0]
        weighted_design = self._design.T * (smoothed * self._weights)[:, None]
        right_sides = weighted_design @ np.log(smoothed)[..., None] + precision @ self.priors.mean[0, :, None]
        return np.asarray(np.linalg.solve(weighted_design @ self._design + precision, right_sides)[..., 0])

    def compute_derivatives(self, params: FloatArray, batch_indices: IndexArray) -> Derivatives:
        """The log-likelihood is relative to the saturated model, which preserves its precision for huge counts."""
        design = self._design
        counts = self.counts[batch_indices]
        weights = self._weights[batch_indices]
        log_means = params @ design.T
        means = np.exp(log_means)
        log_likelihood = np.vecdot(counts * (log_means - self._log_counts[batch_indices]) + counts - means, weights)
        score = ((counts - means) * weights) @ design
        information = (design.T * (means * weights)[:, None]) @ design

        # Each pseudo-miss multiplies the likelihood by 1 - p, where logit(p) is the main effect.
        p = np.where(self.has_pseudo_miss, expit(params), 0)
        log_likelihood -= np.logaddexp(0, params) @ self.has_pseudo_miss
        score -= p
        information += (p * (1 - p))[:, None] * np.eye(self.terms.size)
        return log_likelihood, score, information


@dataclass(frozen=True)
class LogLinearPosterior:
    """A converged fit of a `PoissonLogLinearModel`. Quantiles are the lower limit, median and upper limit."""

    terms: IndexArray
    fit: PosteriorFit
    unseen_sd: float

    def compute_unseen_quantiles(self, confidence: float) -> FloatArray:
        """Return the quantiles of the expected number unseen, exp(intercept + the term of all the lists)."""
        return self._compute_exp_quantiles(0, self.unseen_sd, confidence)

    def compute_odds_ratio_quantiles(self, confidence: float) -> dict[int, FloatArray]:
        """Return, for each two-way term, the quantiles of its odds ratio among those who are on no other list."""
        pair_indices = np.flatnonzero(np.bitwise_count(self.terms) == 2).tolist()
        return {int(self.terms[index]): self._compute_exp_quantiles(index, 0, confidence) for index in pair_indices}

    def _compute_exp_quantiles(self, index: int, extra_sd: float, confidence: float) -> FloatArray:
        sds = np.sqrt(self.fit.covariance[:, index, index] + extra_sd**2)
        quantiles = self.fit.compute_quantiles(self.fit.params[:, index], sds, confidence)
        return np.exp(np.minimum(quantiles, MAX_LOG_MEAN))


def fit_bayesian_loglinear(tables: Sequence[FloatArray], progress: Progress) -> list[LogLinearPosterior | None]:
    """Fit the full model to each of `tables`, which are indexed by the set of lists. None if it did not converge.

    An empty list is left out, and must be empty in all the tables.
    """
    counts = np.array(tables)
    all_sets = np.arange(counts.shape[1])
    nonempty_lists = np.bitwise_or.reduce(all_sets[counts.any(axis=0)])
    sets = all_sets[all_sets & ~nonempty_lists == 0]
    cells = sets[1:]
    terms = sets[np.bitwise_count(sets) <= _MAX_ORDER]
    is_main_effect = np.bitwise_count(terms) == 1
    model = PoissonLogLinearModel(counts[:, cells], cells, terms, is_main_effect, _build_priors(terms))
    return _fit_posteriors(model, UNSEEN_SD, progress)


def fit_hierarchical_model(counts: FloatArray, is_term: BoolArray, progress: Progress) -> LogLinearPosterior | None:
    """Fit one model under a vague prior. None if it did not converge. Both arrays are indexed by the set of lists."""
    terms = np.flatnonzero(is_term)
    priors = NormalPriors(np.ones(1), np.zeros((1, terms.size)), _VAGUE_SD**2 * np.eye(terms.size)[None])
    has_pseudo_miss = np.zeros(terms.size, dtype=bool)
    model = PoissonLogLinearModel(counts[None, 1:], np.arange(1, counts.size), terms, has_pseudo_miss, priors)
    return _fit_posteriors(model, 0.0, progress)[0]


def _build_priors(terms: IndexArray) -> NormalPriors:
    """Return a component for each of `PAIR_SDS`. The intercept and the main effects are vague."""
    orders = np.bitwise_count(terms)
    is_pair = orders == 2
    s = PAIR_SDS[:, None]
    sds = np.where(orders < 2, _VAGUE_SD, np.where(is_pair, s, 0.35 * (0.5 + s)))
    covariances = sds[:, None] ** 2 * np.eye(terms.size) + PAIRS_MEAN_SD**2 * np.outer(is_pair, is_pair)
    means = np.tile(np.where(is_pair, PAIRS_MEAN, 0.0), (PAIR_SDS.size, 1))
    return NormalPriors(np.ones(PAIR_SDS.size), means, covariances)


def _fit_posteriors(
    model: PoissonLogLinearModel, unseen_sd: float, progress: Progress
) -> list[LogLinearPosterior | None]:
    return [
        LogLinearPosterior(model.terms, fit, unseen_sd) if fit.status is FitStatus.CONVERGED else None
        for fit in fit_posterior(model, model.priors, progress)
    ]
