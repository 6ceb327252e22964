"""Laplace's approximation (Tierney and Kadane 1986) under a prior that is a mixture of normal distributions.

Each component of the prior gives a normal approximation at its posterior mode. The approximations are mixed in
proportion to the prior weight times the evidence (marginal likelihood) of their components.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from engine.inference.newton import (
    Derivatives,
    NewtonResult,
    Objective,
    make_positive_definite,
    maximize_newton,
    solve_newton_steps,
)
from engine.inference.quantiles import compute_interval_probabilities, compute_quantiles, find_quantile_indices
from engine.numerics.arrays import FloatArray, IndexArray, Pair
from engine.progress import Progress, scale_progress

_TOLERANCE = 1e-4
_MAX_TOLERANCE = 0.5
# A component whose approximate log evidence is this far below the greatest is not fitted.
_MAX_LOG_EVIDENCE_DEFICIT = 40.0
_MIN_RELATIVE_WEIGHT = 1e-7
_MIN_CONVERGED_WEIGHT_FRACTION = 0.99
_MAX_CHUNK_ELEMENTS = 100_000
_GRID_Z_SCORES = np.linspace(-6, 6, 25)


@dataclass(frozen=True)
class NormalPriors:
    """A mixture of c normal distributions over k parameters."""

    weight: FloatArray
    """Shape (c,). The weights need not sum to 1."""
    mean: FloatArray
    """Shape (c, k)."""
    covariance: FloatArray
    """Shape (c, k, k)."""

    @cached_property
    def precision(self) -> FloatArray:
        return np.asarray(np.linalg.inv(self.covariance))

    @cached_property
    def log_peak_density(self) -> FloatArray:
        """The log of each component's weighted density at its mean, up to a shared constant."""
        return np.asarray(np.log(self.weight) - np.linalg.slogdet(self.covariance)[1] / 2)

    @cached_property
    def moment_matched(self) -> "NormalPriors":
        """The single normal distribution with the mixture's mean and covariance."""
        probabilities = self.weight / self.weight.sum()
        mean = probabilities @ self.mean
        deviations = self.mean - mean
        within = np.einsum("m,mij->ij", probabilities, self.covariance)
        between = (probabilities * deviations.T) @ deviations
        return NormalPriors(np.ones(1), mean[None], (within + between)[None])


@dataclass(frozen=True)
class PosteriorModes:
    """The posterior mode under each component of the prior whose posterior weight is not negligible."""

    modes: NewtonResult
    weights: FloatArray
    """The posterior probability of each of those components."""
    converged: bool
    """Whether the components that converged hold nearly all of the posterior weight."""


@np.errstate(all="ignore")
def find_posterior_modes(
    log_likelihood: Objective, priors: NormalPriors, start_params: FloatArray, progress: Progress
) -> list[PosteriorModes]:
    """Return the modes for each data set of a batch. `start_params` has shape (batch_size, k).

    A pilot fit under the moment-matched prior gives a quadratic approximation to the log-likelihood, from which each
    component takes its starting values.
    """
    pilot_prior = priors.moment_matched
    batch = np.arange(len(start_params))
    pilot = _maximize_posteriors(
        log_likelihood,
        pilot_prior,
        start_params,
        batch_indices=batch,
        components=np.zeros_like(batch),
        tolerance=_MAX_TOLERANCE,
        progress=scale_progress(progress, 0, 0.3),
    )
    # At the mode, the score of the likelihood is minus the score of the prior.
    score = (pilot.params - pilot_prior.mean) @ pilot_prior.precision[0]
    information, _ = make_positive_definite(pilot.information - pilot_prior.precision)
    log_evidence, approximate_modes = _approximate_log_evidence(
        priors, pilot.params, score, information, scale_progress(progress, 0.3, 0.4)
    )
    is_plausible = log_evidence >= log_evidence.max(axis=1, keepdims=True) - _MAX_LOG_EVIDENCE_DEFICIT
    batch_indices, components = np.nonzero(is_plausible)
    modes = _maximize_posteriors(
        log_likelihood,
        priors,
        approximate_modes[batch_indices, components],
        batch_indices=batch_indices,
        components=components,
        tolerance=_TOLERANCE,
        progress=scale_progress(progress, 0.4, 1),
    )
    weights = _compute_relative_weights(priors, modes, batch_indices, components)
    is_usable = modes.converged & (weights > _MIN_RELATIVE_WEIGHT)
    results = []
    for batch_index in batch:
        is_member = batch_indices == batch_index
        is_kept = is_member & is_usable
        kept_weight = weights[is_kept].sum()
        converged = bool(kept_weight > _MIN_CONVERGED_WEIGHT_FRACTION * weights[is_member].sum())
        results.append(PosteriorModes(modes.select(is_kept), weights[is_kept] / kept_weight, converged))
    return results


def _approximate_log_evidence(
    priors: NormalPriors, params: FloatArray, score: FloatArray, information: FloatArray, progress: Progress
) -> Pair:
    """Return the weighted log evidence (batch_size, c) and the mode (batch_size, c, k) of each component, for the
    log-likelihood that is quadratic about `params` with this `score` and `information`."""
    component_count, parameter_count = priors.mean.shape
    offset = priors.mean - params[:, None]
    score_at_mean = score[:, None] - offset @ information
    step = np.empty(offset.shape)
    log_determinant = np.empty(offset.shape[:2])
    chunk_size = max(_MAX_CHUNK_ELEMENTS // information.size, 1)
    for start in range(0, component_count, chunk_size):
        progress(start / component_count)
        chunk = slice(start, start + chunk_size)
        precision = priors.precision[chunk] + information[:, None]
        _, chunk_log_determinant, chunk_step = solve_newton_steps(
            precision.reshape(-1, parameter_count, parameter_count),
            score_at_mean[:, chunk].reshape(-1, parameter_count),
        )
        log_determinant[:, chunk] = chunk_log_determinant.reshape(len(params), -1)
        step[:, chunk] = chunk_step.reshape(len(params), -1, parameter_count)
    value_at_mean = np.vecdot(offset, score[:, None] + score_at_mean) / 2
    log_evidence = value_at_mean + (np.vecdot(score_at_mean, step) - log_determinant) / 2
    return log_evidence + priors.log_peak_density, priors.mean + step


def _maximize_posteriors(
    log_likelihood: Objective,
    priors: NormalPriors,
    start_params: FloatArray,
    *,
    batch_indices: IndexArray,
    components: IndexArray,
    tolerance: float,
    progress: Progress,
) -> NewtonResult:
    """Row i combines data set `batch_indices[i]` with component `components[i]` of the prior. The tolerance of a row
    is inversely proportional to its posterior weight."""

    def compute_log_posterior(params: FloatArray, rows: IndexArray) -> Derivatives:
        value, score, information = log_likelihood(params, batch_indices[rows])
        precision = priors.precision[components[rows]]
        deviation = params - priors.mean[components[rows]]
        prior_score = -(precision @ deviation[..., None])[..., 0]
        return value + np.vecdot(deviation, prior_score) / 2, score + prior_score, information + precision

    def compute_tolerances(current: NewtonResult) -> FloatArray:
        weights = _compute_relative_weights(priors, current, batch_indices, components)
        return np.fmin(tolerance / weights, _MAX_TOLERANCE)

    return maximize_newton(compute_log_posterior, start_params, compute_tolerances, progress=progress)


def _compute_relative_weights(
    priors: NormalPriors, modes: NewtonResult, batch_indices: IndexArray, components: IndexArray
) -> FloatArray:
    """Return the posterior weight of each row of `modes`, relative to the greatest for the same data set."""
    log_weights = priors.log_peak_density[components] + modes.value - modes.log_determinant / 2
    maxima = np.full(batch_indices.max(initial=0) + 1, -np.inf)
    np.maximum.at(maxima, batch_indices, log_weights)
    return np.asarray(np.exp(log_weights - maxima[batch_indices]))


def compute_mixture_quantiles(weights: FloatArray, means: FloatArray, sds: FloatArray, confidence: float) -> FloatArray:
    """Return the lower equal-tailed limit, the median and the upper limit of a mixture of normal distributions.

    `weights`, `means` and `sds` have shape (c,). The distribution function is interpolated on a grid, which is then
    refined once around each quantile.
    """
    probabilities = compute_interval_probabilities(confidence)
    grid = np.sort(means[:, None] + sds[:, None] * _GRID_Z_SCORES, axis=None)
    cdf = ndtr((grid[:, None] - means) / sds) @ weights
    upper_indices = find_quantile_indices(cdf, probabilities).clip(1)
    grid = np.sort(np.linspace(grid[upper_indices - 1], grid[upper_indices], 32), axis=None)
    cdf = ndtr((grid[:, None] - means) / sds) @ weights
    return compute_quantiles(grid, cdf, probabilities)
