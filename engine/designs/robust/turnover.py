"""The headline's survival and recruits, in the two steps of Pollock (1982).

Survival comes from a CJS model of the sessions. The probability of catching a marked animal in a session has a prior
centred on what that session's own recaptures give, which identifies the last interval. It may be higher, because the
marked are the more catchable, or much lower, because some are away. Recruits then follow from the sizes:

    B_t = N_(t+1) - phi_t (N_t - removed_t).
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.designs.robust.sizes import SessionSizes
from engine.designs.robust.survival_bias import compute_log_bias
from engine.inference.laplace import NormalPriors
from engine.inference.model import AnalyticModel, FitStatus, PosteriorFit, fit_posterior
from engine.inference.newton import Derivatives
from engine.inference.trend import ScatterModel
from engine.numerics.arrays import FloatArray, IndexArray, Pair
from engine.progress import Progress
from engine.survival.cjs import CjsProcess
from engine.survival.m_array import MArrayTotals
from engine.survival.priors import SURVIVAL_PRIORS, IndependentPriors, PriorComponent, build_block_priors

# For the logit of catching a marked animal, relative to the closed model's. The last component is absolute.
_CAPTURE_PRIORS = (
    PriorComponent(0.4, 0.1, 0.3, 0.2),
    PriorComponent(0.3, -0.2, 1.0, 0.5),
    PriorComponent(0.3, 0.5, 1.5, 0.6),
)
_MAX_CAPTURE_LOGIT = 5.0
# With more weight than this many animals, rounding error would swamp the priors.
_MAX_EFFECTIVE_SEEN = 1e6


@dataclass(frozen=True, eq=False)
class _CjsModel(AnalyticModel):
    totals: MArrayTotals
    steps: FloatArray
    start_params: FloatArray

    @property
    def parameter_sizes(self) -> Mapping[str, int]:
        return dict.fromkeys(CjsProcess.BLOCK_NAMES, self.totals.occasion_count)

    def compute_start_params(self) -> FloatArray:
        return self.start_params

    def compute_derivatives(self, params: FloatArray, batch_indices: IndexArray) -> Derivatives:
        process = CjsProcess(params, self.steps)
        log_likelihood, score, information = process.compute_derivatives(self.totals)
        diagonal = np.arange(self.parameter_count)
        information[:, diagonal, diagonal] += process.compute_link_curvature(score)
        weight = min(_MAX_EFFECTIVE_SEEN / self.totals.u.sum(), 1)
        return weight * log_likelihood, weight * score, weight * information


@dataclass(frozen=True, eq=False)
class Turnover:
    """A posterior of survival that converged.

    The data hardly show whether an animal's catchability lasts from one session to the next. Survival is therefore
    corrected by half the bias that lasting differences would cause, and that half is also added as an error.
    """

    totals: MArrayTotals
    steps: FloatArray
    posterior: PosteriorFit
    sizes: SessionSizes

    @cached_property
    def _step_survival(self) -> Pair:
        return CjsProcess(self.posterior.params, self.steps).compute_occasion_values(self.totals)["survival"]

    @cached_property
    def _log_correction(self) -> float:
        return -compute_log_bias(self.sizes, self.posterior.weights @ self._step_survival[0], self.steps) / 2

    def estimate_survival(self) -> Pair:
        """Return the posterior mean and standard deviation of survival over one time step, by interval."""
        return self._summarize(*self._step_survival)

    def estimate_mean_survival(self) -> Pair:
        """Return the same for its mean over the study, in shape (1,)."""
        value, gradient = (np.average(array, 1, self.steps, keepdims=True) for array in self._step_survival)
        return self._summarize(value, gradient)

    def estimate_recruits(self, sizes: FloatArray, log_size_covariance: FloatArray) -> Pair:
        """Return B (T - 1,), which may be negative, and its standard error. Survival and size count as independent."""
        step_survival, step_sd = self.estimate_survival()
        phi = step_survival**self.steps
        phi_sd = self.steps * step_survival ** (self.steps - 1) * step_sd
        released = (sizes - self.totals.n + self.totals.R)[:-1]
        identity = np.eye(sizes.size)
        by_log_size = (identity[1:] - phi[:, None] * identity[:-1]) * sizes
        variance = np.vecdot(by_log_size @ log_size_covariance, by_log_size) + (released * phi_sd) ** 2
        return sizes[1:] - phi * released, np.sqrt(variance)

    def _summarize(self, value: FloatArray, gradient: FloatArray) -> Pair:
        mean = self.posterior.weights @ value
        variance = self.posterior.weights @ (self.posterior.compute_variance(gradient) + (value - mean) ** 2)
        # Near 1 the correction is limited to half the distance that remains.
        correction = np.minimum(mean * np.expm1(self._log_correction), (1 - mean) / 2)
        return mean + correction, np.sqrt(variance + correction**2)


def fit_turnover(totals: MArrayTotals, steps: FloatArray, sizes: SessionSizes, progress: Progress) -> Turnover | None:
    """None if the fit did not converge."""
    log_odds, log_odds_covariance = sizes.log_odds_moments
    closed_logits = np.minimum(-log_odds, _MAX_CAPTURE_LOGIT)
    capture = build_block_priors(_CAPTURE_PRIORS, steps)
    mean, covariance = capture.mean.copy(), capture.covariance.copy()
    mean[:-1] += closed_logits
    covariance[:-1] += log_odds_covariance
    blocks = [build_block_priors(SURVIVAL_PRIORS, steps), NormalPriors(capture.weight, mean, covariance)]
    model = _CjsModel(totals, steps, np.append(np.zeros(closed_logits.size), closed_logits.clip(-2, 2))[None])
    [posterior] = fit_posterior(model, IndependentPriors.from_blocks(blocks), progress)
    return Turnover(totals, steps, posterior, sizes) if posterior.status is FitStatus.CONVERGED else None


def build_scatter_model(survival_rate: float, sizes: FloatArray) -> ScatterModel:
    """Return the model of scatter about the trend. It persists, since survivors carry a good year into the next.

    The correlation is `survival_rate` if recruitment is independent of size, and 1 if it is proportional to size. Their
    geometric mean is used. The variance is at least that of a Poisson count with the mean of `sizes`.
    """
    return ScatterModel(math.sqrt(survival_rate), 1 / float(np.nanmean(sizes)))
