"""The headline's model: a Bayesian gamma-Poisson mixture, in which the data determine the heterogeneity.

Each individual is seen at its own Poisson rate, gamma distributed with a coefficient of variation v, so that

    (j + 1) P(j + 1)/P(j) = r (1 + j v^2).

The likelihood is conditional on a count from 1 to 10, since a few individuals that are seen very often would otherwise
determine the number unseen. The posterior is summed over a grid of v and of the log odds of a count of 0 against a
count from 1 to 10.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.special import expit, logsumexp

from engine.designs.frequencies.estimators import compute_chao
from engine.designs.frequencies.frequency_table import MAX_RARE_COUNT
from engine.inference.grid_posterior import GridPosterior
from engine.inference.quantiles import compute_interval_probabilities
from engine.inference.wald import compute_lognormal_limits, compute_prediction_interval
from engine.numerics.arrays import FloatArray, Pair

CVS = np.array([0, 0.3, 0.5, 0.7, 1, 1.4, 2])
"""The values of v."""
MAX_MODERATE_CV = 1
"""Above this v, the gamma distribution puts many individuals at rates near zero, for which the counts are no evidence.
Such values widen the interval but do not affect the estimate."""

_CV_PRIOR = np.array([0.5, 0.16, 0.13, 0.1, 0.07, 0.03, 0.01])
# The grid is finest where most studies lie.
_LOG_ODDS_EDGES = 6 * np.sinh(np.linspace(-2.55, 2.55, 1500))
_LOG_ODDS = (_LOG_ODDS_EDGES[1:] + _LOG_ODDS_EDGES[:-1]) / 2
# The fraction seen has Jeffreys's prior, beta(1/2, 1/2).
_PRIOR = _CV_PRIOR[:, None] * np.sqrt(expit(_LOG_ODDS) * expit(-_LOG_ODDS)) * np.diff(_LOG_ODDS_EDGES)
# Rates are never exactly gamma distributed, so no study counts for more than this many individuals seen repeatedly.
_MAX_EFFECTIVE_REPEATS = 1000


@cache
def _tabulate_log_probabilities() -> FloatArray:
    """Return log P(j | 1 <= j <= 10), of shape (10, values of v * values of the odds)."""
    j = np.arange(1, MAX_RARE_COUNT + 1)
    log_r_grid = np.arange(-45, 10, 0.01)
    tables = []
    for v in CVS:
        # log(P(j)/P(0)) is this coefficient plus j log r.
        log_coefficients = np.cumsum(np.log1p((j - 1) * v**2) - np.log(j))
        log_inverse_odds = logsumexp(log_coefficients + log_r_grid[:, None] * j, axis=1)
        log_r = np.interp(-_LOG_ODDS, log_inverse_odds, log_r_grid)
        log_terms = log_coefficients + log_r[:, None] * j
        # Normalized relative to the first term, so that a probability near 1 keeps its precision.
        log_relative = log_terms - log_terms[:, :1]
        tables.append(log_relative - np.logaddexp(0, logsumexp(log_relative[:, 1:], axis=1))[:, None])
    return np.concatenate(tables).T


@dataclass(frozen=True)
class GammaPoissonModel:
    rare_frequencies: FloatArray
    """f_1 to f_10, of shape (studies, 10)."""
    seen: FloatArray
    """Of shape (studies,)."""

    @cached_property
    def _posterior(self) -> GridPosterior:
        repeat_count = self.rare_frequencies[:, 1:].sum(axis=1, keepdims=True)
        weight = _MAX_EFFECTIVE_REPEATS / np.maximum(repeat_count, _MAX_EFFECTIVE_REPEATS)
        log_likelihood = (self.rare_frequencies * weight) @ _tabulate_log_probabilities()
        return GridPosterior.from_log_likelihood(log_likelihood, _PRIOR, _LOG_ODDS_EDGES)

    @property
    def cv_probabilities(self) -> FloatArray:
        """The posterior of v, of shape (studies, values of v)."""
        return self._posterior.component_probabilities

    def estimate_sizes(self, confidence: float, z: float) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the estimate of N and its lower and upper limits, each of shape (studies,).

        The estimate is the posterior median given a moderate v. Without repeats, it and the upper limit are infinite.
        """
        (log_odds,) = self._posterior.compute_quantiles(np.array([0.5]), components=CVS <= MAX_MODERATE_CV, probit=True)
        estimate = self.seen + np.round(self.rare_frequencies.sum(axis=1) * np.exp(log_odds))
        unseen_lower, unseen_upper = self._compute_unseen_limits(confidence, z)
        sizes = np.array([estimate, self.seen + np.floor(unseen_lower), self.seen + np.ceil(unseen_upper)])
        has_repeats = self.rare_frequencies[:, 0] != self.seen
        return (
            np.where(has_repeats, estimate, np.inf),
            np.where(has_repeats, sizes.min(axis=0), self._compute_lower_limit_without_repeats(confidence)),
            np.where(has_repeats, sizes.max(axis=0), np.inf),
        )

    def _compute_unseen_limits(self, confidence: float, z: float) -> Pair:
        """Return the posterior's interval over all values of v, extended to cover Chao's."""
        odds = np.exp(self._posterior.compute_quantiles(compute_interval_probabilities(confidence), probit=True))
        lower, upper = compute_prediction_interval(self.rare_frequencies.sum(axis=1) * odds, 1 + odds[1], z)
        f1, f2 = self.rare_frequencies[:, 0], self.rare_frequencies[:, 1]
        chao_unseen, chao_variance = compute_chao(self.seen, f1, f2)
        chao_lower, chao_upper = compute_lognormal_limits(chao_unseen, np.sqrt(chao_variance), z)
        # For f_2 = 0, Chao's formula is a fallback that ignores the individuals seen more often.
        return (
            np.where(f2 > 0, np.minimum(lower, chao_lower), lower),
            np.where(f2 > 0, np.maximum(upper, chao_upper), upper),
        )

    def _compute_lower_limit_without_repeats(self, confidence: float) -> FloatArray:
        """Solve exp(-n (n - 1)/(2N)) = (1 - confidence)/2, the probability that n sightings are all distinct."""
        size = self.seen * (self.seen - 1) / (-2 * np.log((1 - confidence) / 2))
        return np.asarray(np.maximum(np.floor(size), self.seen))
