"""The normal approximation to the posterior, by expectation propagation.

The parameter vector has four blocks: y and x, which `priors` describes; the lag logits of `travel`; and, if there is
more than one lag, an error in the logit at which each recovery stratum detects the marked. That error is near 0 unless
the stratum is an outlier. With one lag, an outlying recovery stratum cannot be told from an outlying release.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from engine.designs.stratified.hierarchical import sites
from engine.designs.stratified.hierarchical.priors import PRIOR_LOG_SDS, StrataPrior
from engine.designs.stratified.hierarchical.sites import Mixture, Moments, OutlierCorrection, Sites
from engine.designs.stratified.hierarchical.travel import MEDIAN_CONCENTRATION, Recaptures, TravelModel
from engine.designs.stratified.strata import Strata
from engine.numerics.arrays import BoolArray, FloatArray
from engine.progress import Progress

_MAX_ITERATIONS = 60
_TYPICAL_ITERATIONS = 10
# The largest change of a posterior mean, in standard deviations, at which the iteration stops.
_TOLERANCE = 0.01
_SITE_STEP = 0.7
_MAX_LOG_SD_STEP = 0.5
_MAX_LOGIT_STEP = 1.0
# The standard deviations stay at their prior medians at first, so that an outlier is found before it inflates them.
_WARM_UP_ITERATIONS = 3
_LINEARIZATION_PAIR_COUNT = 12
_LAG_LOGIT_VARIANCE = 9.0
_REGULAR_ERROR_VARIANCE = 1e-4
# Larger counts are scaled down to this, or rounding error would swamp their cavities. It leaves an error of 0.3%.
_MAX_COUNT = 1e5
# A Poisson count is computed as a binomial one, with this many trials for each event.
_TRIALS_PER_EVENT = 1e4


class Gaussian(NamedTuple):
    """The function exp(shift' θ - θ' precision θ/2) of the parameter vector θ."""

    precision: FloatArray
    shift: FloatArray


@dataclass(frozen=True, eq=False)
class Approximation:
    prior: StrataPrior
    prior_mean: FloatArray
    """Of (y, x), of shape (2C,)."""
    likelihood: Gaussian
    """Every factor but the prior of (y, x)."""
    log_sds: FloatArray
    """The mode of the prior's log standard deviations."""
    log_sd_information: FloatArray
    outlier_correction: OutlierCorrection
    movement: FloatArray
    """Shape (R, C): the fraction of each release that passed in each recovery stratum."""
    release_outlier_probabilities: FloatArray
    """Shape (R,)."""
    recovery_outlier_probabilities: FloatArray
    """Shape (C,)."""
    converged: bool


def apply_prior(likelihood: Gaussian, prior_precision: FloatArray, prior_mean: FloatArray) -> Gaussian:
    """Return the posterior. The prior is that of the leading parameters, (y, x)."""
    size = prior_mean.size
    posterior = Gaussian(likelihood.precision.copy(), likelihood.shift.copy())
    posterior.precision[:size, :size] += prior_precision
    posterior.shift[:size] += prior_precision @ prior_mean
    return posterior


def fit_approximation(
    strata: Strata, is_release_trusted: BoolArray, is_recovery_trusted: BoolArray, progress: Progress
) -> Approximation:
    """`strata` must have a recapture. A stratum that is trusted is never an outlier."""
    propagation = _Propagation(strata, is_release_trusted, is_recovery_trusted)
    for iteration in range(_MAX_ITERATIONS):
        progress(iteration / (iteration + _TYPICAL_ITERATIONS))
        # Shorter steps end any oscillation.
        step = min(1.0, 2 * _TYPICAL_ITERATIONS / (iteration + 1)) ** 2
        change = propagation.update_posterior(step * _MAX_LOGIT_STEP)
        is_warm = iteration >= _WARM_UP_ITERATIONS
        converged = iteration > _WARM_UP_ITERATIONS and change < _TOLERANCE
        propagation.update_sites(step * _SITE_STEP)
        if is_warm:
            propagation.update_hyperparameters(step)
        if converged:
            break
    return propagation.build_approximation(converged=converged)


class _Propagation:
    """The state of the iteration. `update_posterior` must precede the other methods."""

    def __init__(self, strata: Strata, is_release_trusted: BoolArray, is_recovery_trusted: BoolArray) -> None:
        self._strata = strata
        self._travel = travel = TravelModel.from_strata(strata)
        count = travel.stratum_count
        self._prior = StrataPrior(count)
        self._lags = slice(2 * count, 2 * count + travel.lag_count)
        error_count = count if travel.lag_count > 1 else 0
        self._errors = slice(self._lags.stop, self._lags.stop + error_count)
        identity = np.eye(self._errors.stop)
        # The maps from the parameter vector to the arguments of `travel`, and to the log of each unmarked catch.
        self._travel_map = np.vstack([identity[:count], identity[self._lags]])
        self._travel_map[:error_count] += identity[self._errors]
        self._catch_map = (identity[:count] + identity[count : 2 * count])[strata.is_counted]

        scale = np.minimum(_MAX_COUNT / np.maximum(np.minimum(travel.totals, travel.marked - travel.totals), 1), 1)
        self._recaptured, self._marked = scale * travel.totals, scale * travel.marked
        self._catches = strata.unmarked[strata.is_counted]
        log_odds = logit(sites.OUTLIER_PROBABILITY)
        self._release_log_odds = np.where(is_release_trusted[travel.release_indices], -np.inf, log_odds)
        self._recovery_log_odds = np.where(is_recovery_trusted[:error_count], -np.inf, log_odds)

        successes, failures = self._recaptured + 0.5, self._marked - self._recaptured + 0.5
        self._release_sites = Sites.from_moments(np.log(successes / failures), 1 / successes + 1 / failures)
        self._catch_sites = Sites.from_moments(
            np.log(self._catches + 0.5), 1 / np.minimum(self._catches + 0.5, _MAX_COUNT)
        )
        self._error_sites = Sites.from_moments(np.zeros(error_count), np.full(error_count, 0.1))
        self._log_sds, self._concentration = PRIOR_LOG_SDS, MEDIAN_CONCENTRATION

        pooled_logit = np.log((travel.totals.sum() + 0.5) / (travel.marked.sum() - travel.totals.sum() + 0.5))
        self._prior_mean = np.repeat([pooled_logit, np.log(self._catches + 0.5).mean() - pooled_logit], count)
        log_lag_counts = np.log(travel.recaptured.sum(axis=0))
        self._mean = np.concatenate([self._prior_mean, log_lag_counts - log_lag_counts.mean(), np.zeros(error_count)])
        self._covariance = 0.01 * identity
        self._arguments = self._travel_map @ self._mean
        normals = np.random.default_rng(0).standard_normal((_LINEARIZATION_PAIR_COUNT, count + travel.lag_count))
        self._normals = np.vstack([normals, -normals])

    def _predict(self, arguments: FloatArray) -> Recaptures:
        count = self._travel.stratum_count
        return self._travel.predict(arguments[..., :count], arguments[..., count:], self._concentration)

    def update_posterior(self, max_change: float) -> float:
        """Linearize `travel` about the posterior, and recompute that. Return the largest standardized change.

        No argument of `travel` moves by more than `max_change` from the previous linearization.
        """
        travel_map = self._travel_map
        change = travel_map @ self._mean - self._arguments
        self._arguments = arguments = self._arguments + change / max(np.abs(change).max() / max_change, 1)
        self._at_mean = self._predict(arguments)
        # Averaging over the posterior removes the bias that the curvature of log P would cause.
        root = np.linalg.cholesky(travel_map @ self._covariance @ travel_map.T)
        self._at_draws = self._predict(arguments + self._normals @ root.T)
        jacobian = self._at_mean.compute_jacobian()
        self._release_map = jacobian @ travel_map
        self._release_offset = self._at_draws.logits.mean(axis=0) - jacobian @ arguments

        score, information = self._at_mean.compute_share_derivatives()
        precision = travel_map.T @ information @ travel_map
        shift = travel_map.T @ (score + information @ arguments)
        for design, offset, block_sites in (
            (self._release_map, self._release_offset, self._release_sites),
            (self._catch_map, 0, self._catch_sites),
        ):
            precision += design.T @ (block_sites.precision[:, None] * design)
            shift += design.T @ (block_sites.shift - block_sites.precision * offset)
        precision[self._lags, self._lags] += np.eye(self._travel.lag_count) / _LAG_LOGIT_VARIANCE
        precision[self._errors, self._errors] += np.diag(self._error_sites.precision)
        shift[self._errors] += self._error_sites.shift
        self._likelihood = Gaussian(precision, shift)

        self._prior_precision, _ = self._prior.compute_precision(self._log_sds)
        posterior = apply_prior(self._likelihood, self._prior_precision, self._prior_mean)
        self._covariance = np.asarray(np.linalg.inv(posterior.precision))
        previous_mean, self._mean = self._mean, self._covariance @ posterior.shift
        return float(np.max(np.abs(self._mean - previous_mean) / np.sqrt(self._covariance.diagonal())))

    def _project(self, design: FloatArray, offset: FloatArray | float = 0.0) -> Moments:
        return Moments(design @ self._mean + offset, np.vecdot(design @ self._covariance, design))

    def update_sites(self, step: float) -> None:
        cavity = self._release_sites.compute_cavity(self._project(self._release_map, self._release_offset))
        self._release_mixture = sites.tilt_recaptures(
            self._recaptured, self._marked, cavity, self._at_mean.compute_logit_variance(), self._release_log_odds
        )
        self._release_sites = self._release_sites.update(cavity, self._release_mixture.moments, step)

        cavity = self._catch_sites.compute_cavity(self._project(self._catch_map))
        catches = np.minimum(self._catches, _MAX_COUNT)
        log_trials = np.log((self._catches + 1) * _TRIALS_PER_EVENT)
        tilted, _ = sites.tilt_binomial(catches, (catches + 1) * _TRIALS_PER_EVENT, cavity, -log_trials, 0)
        self._catch_sites = self._catch_sites.update(cavity, tilted, step)

        cavity = self._error_sites.compute_cavity(
            Moments(self._mean[self._errors], self._covariance.diagonal()[self._errors])
        )
        self._error_mixture = sites.tilt_errors(cavity, _REGULAR_ERROR_VARIANCE, self._recovery_log_odds)
        self._error_sites = self._error_sites.update(
            cavity, self._error_mixture.moments, step, 1 / sites.OUTLIER_VARIANCE
        )

    def update_hyperparameters(self, step: float) -> None:
        size = self._prior_mean.size
        score, self._log_sd_information = self._prior.compute_derivatives(
            self._log_sds, self._prior_precision, self._mean[:size] - self._prior_mean, self._covariance[:size, :size]
        )
        change = np.linalg.solve(self._log_sd_information, score)
        self._log_sds = self._log_sds + step * change.clip(-_MAX_LOG_SD_STEP, _MAX_LOG_SD_STEP)
        self._concentration = self._at_draws.estimate_concentration()

    def build_approximation(self, *, converged: bool) -> Approximation:
        release_probabilities = np.zeros(len(self._strata.release_names))
        release_probabilities[self._travel.release_indices] = self._release_mixture.outlier_probability
        # A release that could not be recaptured is counted in its own stratum.
        own_indices = np.minimum(self._strata.release_indices, self._travel.stratum_count - 1)
        movement = np.eye(self._travel.stratum_count)[own_indices]
        movement[self._travel.release_indices] = self._at_mean.estimate_movement()
        recovery_probabilities = np.zeros(self._travel.stratum_count)
        error_probabilities = self._error_mixture.outlier_probability
        recovery_probabilities[: error_probabilities.size] = error_probabilities
        design = np.vstack([self._release_map, np.eye(self._mean.size)[self._errors]])
        offset = np.append(self._release_offset, np.zeros(error_probabilities.size))
        normal = self._project(design, offset)
        slopes = design @ self._covariance[:, : self._prior_mean.size] / normal.variance[:, None]
        mixture = Mixture.concatenate(self._release_mixture, self._error_mixture)
        return Approximation(
            self._prior,
            self._prior_mean,
            self._likelihood,
            self._log_sds,
            self._log_sd_information,
            OutlierCorrection(design, offset, normal, mixture, slopes),
            movement,
            release_probabilities,
            recovery_probabilities,
            converged,
        )
