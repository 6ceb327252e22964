"""Removal with individual heterogeneity: the most catchable animals go first, so that mean catchability declines.

Each animal has its own capture rate, gamma distributed with a coefficient of variation v. If S is the fraction that
remains after all k passes, the fraction that remains once a fraction u_i of the effort is spent is

    S_i = (1 + (S^(-v^2) - 1) u_i)^(-1/v^2),

where u_i = i/k for equal passes. Given their total, the catches are multinomial with the probabilities
(S_(i-1) - S_i)/(1 - S). The posterior is summed over a grid of v and of logit p, where S = (1 - p)^k.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, xlogy

from engine.designs.removal.likelihood import MAX_EXPONENT, RemovalLikelihood
from engine.inference.grid_posterior import GridPosterior
from engine.inference.quantiles import compute_interval_probabilities
from engine.inference.wald import compute_prediction_interval
from engine.numerics.arrays import BoolArray, FloatArray
from engine.results.goodness_of_fit import GoodnessOfFit
from engine.settings import Settings

MIN_HETEROGENEITY_PASSES = 4
"""With fewer passes, the model fits almost any catches."""

# The first value of v stands for no heterogeneity. The prior on p is uniform.
_CVS = np.array([1e-3, 0.3, 0.5, 0.7, 1.0])
_CV_PRIOR = np.array([0.5, 0.17, 0.15, 0.11, 0.07])
_LOGIT_STEP = 0.05
_LOGITS = np.arange(-12, 7, _LOGIT_STEP)
_LOGIT_EDGES = np.append(_LOGITS - _LOGIT_STEP / 2, _LOGITS[-1] + _LOGIT_STEP / 2)
_PRIOR = _CV_PRIOR[:, None] * expit(_LOGITS) * expit(-_LOGITS)
# Without heterogeneity, its posterior probability exceeds this in under one study in twenty.
_DETECTION_THRESHOLD = 0.6
# Passes are never exactly alike, so no study counts for more than this many animals.
_MAX_EFFECTIVE_SAMPLE_SIZE = 1000


@dataclass(frozen=True)
class HeterogeneityFit:
    """Each field has the shape (studies,)."""

    is_detected: BoolArray
    """Whether the catches themselves show that catchability declined."""
    median: FloatArray
    lower: FloatArray
    upper: FloatArray


def fit_heterogeneity(likelihood: RemovalLikelihood, settings: Settings) -> HeterogeneityFit:
    """Return the posterior median of N and its limits, for the one or many studies whose data `likelihood` holds."""
    caught = np.atleast_2d(likelihood.caught)
    effort_fractions = np.atleast_2d(likelihood.effort.cumsum(axis=-1) / likelihood.pass_count)
    posterior = _compute_posterior(caught, effort_fractions)
    # Reversed, because the number unseen decreases with p.
    logits = posterior.compute_quantiles(compute_interval_probabilities(settings.confidence)[::-1])
    log_remaining = _log_remaining_fraction(logits, likelihood.pass_count)
    unseen_odds = np.exp(log_remaining) / -np.expm1(log_remaining)
    total = caught.sum(axis=1)
    expected_unseen = total * unseen_odds
    # Given the odds, the number unseen is negative binomial, with a variance of 1 + odds times its mean.
    lower, upper = compute_prediction_interval(expected_unseen, 1 + unseen_odds[1], settings.z)
    return HeterogeneityFit(
        is_detected=posterior.component_probabilities[:, 1:].sum(axis=1) > _DETECTION_THRESHOLD,
        median=np.round(total + expected_unseen[1]),
        lower=np.floor(total + lower),
        upper=np.ceil(total + upper),
    )


def _compute_posterior(caught: FloatArray, effort_fractions: FloatArray) -> GridPosterior:
    """`caught` has the shape (studies, passes). `effort_fractions` holds u_i, in one row or one for each study."""
    study_count, pass_count = caught.shape
    total = caught.sum(axis=1, keepdims=True)
    effective_catch = caught * np.minimum(_MAX_EFFECTIVE_SAMPLE_SIZE / total, 1)
    if (effort_fractions == effort_fractions[0]).all():
        log_likelihood = effective_catch @ _log_pass_probabilities(effort_fractions[0])
    else:
        studies = zip(effective_catch, effort_fractions, strict=True)
        log_likelihood = np.array([catches @ _log_pass_probabilities(fractions) for catches, fractions in studies])
    # A quasi-likelihood, if the best point of the grid still fits poorly. The total, v and p use 3 degrees of freedom.
    deviance = 2 * (xlogy(effective_catch, caught / total).sum(axis=1) - log_likelihood.max(axis=1))
    log_likelihood /= GoodnessOfFit(deviance, np.full(study_count, pass_count - 3)).dispersion[:, None]
    return GridPosterior.from_log_likelihood(log_likelihood, _PRIOR, _LOGIT_EDGES)


def _log_remaining_fraction(logits: FloatArray, pass_count: int) -> FloatArray:
    """Return log S = k log(1 - p)."""
    return np.asarray(-pass_count * np.logaddexp(0, logits))


def _log_pass_probabilities(effort_fractions: FloatArray) -> FloatArray:
    """Return log((S_(i-1) - S_i)/(1 - S)), of shape (passes, values of v * values of p)."""
    pass_count = effort_fractions.size
    v_squared = _CVS[:, None, None] ** 2
    log_s = _log_remaining_fraction(_LOGITS, pass_count)[:, None]
    slope = np.expm1(np.minimum(-v_squared * log_s, MAX_EXPONENT))
    log_s_i = -np.log1p(slope * np.append(0, effort_fractions)) / v_squared
    log_probabilities = log_s_i[..., :-1] + np.log(np.expm1(np.diff(log_s_i)) / np.expm1(log_s) + 1e-300)
    return np.asarray(log_probabilities.reshape(-1, pass_count).T)
