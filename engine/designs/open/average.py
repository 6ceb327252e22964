"""The headline: POPAN, averaged over priors under which survival, capture and arrivals vary little or much.

If capture varies freely, the first and last p are not identifiable, and so neither is the total. Each parameter block
is therefore normal about a common level, with a standard deviation that each component of the prior fixes. The
components are weighted by their evidence. `resources/help/open.md` lists the priors.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit

from engine.designs.open import messages
from engine.inference.laplace import NormalPriors, compute_mixture_quantiles
from engine.inference.model import AnalyticModel, FitStatus, NormalApproximation, fit_posterior
from engine.inference.newton import Derivatives
from engine.loglinear.headline import build_prediction_headline
from engine.numerics.arrays import FloatArray, IndexArray, Pair
from engine.progress import Progress
from engine.results.estimates import Headline
from engine.settings import Settings
from engine.survival.m_array import MArrayTotals
from engine.survival.popan import PopanProcess
from engine.survival.priors import (
    SURVIVAL_PRIORS,
    IndependentPriors,
    PriorComponent,
    build_block_priors,
    merge_components,
)

BlockPriors = tuple[Sequence[PriorComponent], ...]
"""For logit survival, logit p, and the log of arrivals per time step relative to the initial size."""

# In each block the first component varies most. The last for arrivals means no arrivals.
_CAPTURE_PRIORS = (
    PriorComponent(0.25, -0.5, 2, 1.0, 1),
    PriorComponent(0.35, -0.5, 2, 0.55, 1),
    PriorComponent(0.3, -0.5, 2, 0.25, 1),
    PriorComponent(0.1, -0.5, 2, 0.05, 0.2),
)
_ARRIVALS_PRIORS = (
    PriorComponent(0.6, -1.5, 2.5, 1.2),
    PriorComponent(0.3, -1.5, 2.5, 0.3),
    PriorComponent(0.1, -9, 1, 0.3),
)
FULL_PRIORS: BlockPriors = (SURVIVAL_PRIORS, _CAPTURE_PRIORS, _ARRIVALS_PRIORS)
MERGED_PRIORS: BlockPriors = (
    [merge_components(SURVIVAL_PRIORS[:2]), SURVIVAL_PRIORS[2]],
    [merge_components(_CAPTURE_PRIORS)],
    [merge_components(_ARRIVALS_PRIORS[:2]), _ARRIVALS_PRIORS[2]],
)
"""Four combinations in place of 36, for a study of very many groups."""
_LOG_INITIAL_SIZE_SD = 10.0
# The posterior of log(unseen) is skewed where the first or last p is vague, which the normal approximation omits.
_SD_INFLATION = 1.1
# With more weight than this many animals, rounding error would swamp the priors, which alone fix the first and last p.
_MAX_EFFECTIVE_SEEN = 1e6


@dataclass(frozen=True, eq=False)
class PopanModel(AnalyticModel):
    """POPAN with every parameter time-dependent, for a batch of studies. `steps` are their intervals, in time steps.

    The logs of arrivals are relative to a rough initial size of each study, so that all studies share one prior.
    """

    totals: MArrayTotals
    steps: FloatArray

    @property
    def parameter_sizes(self) -> Mapping[str, int]:
        return dict.fromkeys(PopanProcess.BLOCK_NAMES, self.totals.occasion_count)

    @cached_property
    def offsets(self) -> FloatArray:
        """Shape (batch_size, k): what to add to the parameters to get those of `PopanProcess`."""
        _, p = self.totals.estimate_pooled_rates()
        initial_size = (self.totals.u.mean(axis=1) + self.totals.u[:, 0]) / (2 * p)
        offsets = np.zeros((p.size, self.parameter_count))
        offsets[:, self.parameter_slices["log_arrivals"]] = np.log(initial_size)[:, None]
        return offsets

    def compute_start_params(self) -> FloatArray:
        phi, p = self.totals.estimate_pooled_rates()
        lambda_ = phi * p / (1 - phi * (1 - p))
        arrivals = (self.totals.u[:, 1:].mean(axis=1) + 0.5) / (p + (1 - p) * lambda_)
        levels = np.column_stack([logit(phi.clip(0.1, 0.9)), logit(p), np.log(arrivals)])
        params = levels.repeat(self.totals.occasion_count, axis=1) - self.offsets
        log_arrivals = params[:, self.parameter_slices["log_arrivals"]]
        log_arrivals[:, 0] = 0
        log_arrivals[:, 1:] += np.log(self.steps / self.steps.mean())
        return np.asarray(params)

    def compute_derivatives(self, params: FloatArray, batch_indices: IndexArray) -> Derivatives:
        totals = self.totals.select(batch_indices)
        process = PopanProcess(params + self.offsets[batch_indices], self.steps)
        log_likelihood, score, information = process.compute_derivatives(totals)
        diagonal = np.arange(self.parameter_count)
        information[:, diagonal, diagonal] += process.compute_link_curvature(score)
        weight = np.minimum(_MAX_EFFECTIVE_SEEN / totals.u.sum(axis=1), 1)
        information *= weight[:, None, None]
        return weight * log_likelihood, weight[:, None] * score, information


@dataclass(frozen=True, eq=False)
class PopanAverage:
    """The posteriors of s studies. Each has a row for each plausible component of the prior, and there are n in all."""

    totals: MArrayTotals
    """Shape (s, t)."""
    modes: NormalApproximation
    """In the parameters of `process`."""
    process: PopanProcess
    weights: FloatArray
    """The posterior probability of each row within its study."""
    study_indices: IndexArray
    """The study of each row, in increasing order."""

    @cached_property
    def occasion_values(self) -> dict[str, Pair]:
        return self.process.compute_occasion_values(self.totals.select(self.study_indices))

    @cached_property
    def _first_rows(self) -> IndexArray:
        return np.flatnonzero(np.diff(self.study_indices, prepend=-1))

    def compute_mean(self, value: FloatArray) -> FloatArray:
        """Return each study's weighted mean (s, m) of `value` (n, m)."""
        return np.add.reduceat(self.weights[:, None] * value, self._first_rows)

    def estimate(self, value: FloatArray, gradient: FloatArray) -> Pair:
        """Return the posterior mean and standard deviation (s, m) of `value` (n, m), given its `gradient` (n, m, k).

        The variance is the mean of the delta-method variances plus the variance between the components.
        """
        mean = self.compute_mean(value)
        variance = self.modes.compute_variance(gradient) + (value - mean[self.study_indices]) ** 2
        return mean, np.sqrt(self.compute_mean(variance))

    def compute_headlines(self, seen_counts: Sequence[int], settings: Settings) -> list[Headline]:
        """Return each total ever present. Under each component, the expected number never caught is lognormal."""
        unseen, gradient = self.process.compute_never_caught()
        log_sds = _SD_INFLATION * np.sqrt(self.modes.compute_variance(gradient)) / unseen
        components = np.array([self.weights, np.log(unseen[:, 0]), log_sds[:, 0]])
        z = settings.z
        headlines = []
        for seen, mixture in zip(seen_counts, np.split(components, self._first_rows[1:], axis=1), strict=True):
            weights, means, sds = mixture
            expected_unseen = np.exp(compute_mixture_quantiles(weights, means, sds, settings.confidence))
            headlines.append(build_prediction_headline(seen, expected_unseen, 1, z, messages.HEADLINE_METHOD))
        return headlines


def fit_averages(
    totals: MArrayTotals, steps: FloatArray, block_priors: BlockPriors, progress: Progress
) -> tuple[list[int], PopanAverage | None]:
    """Fit `PopanModel(totals, steps)` by Laplace's method.

    Return the indices of the studies that converged, and their posteriors if there are any.
    """
    model = PopanModel(totals, steps)
    posteriors = fit_posterior(model, _build_priors(block_priors, steps), progress)
    indices = [index for index, posterior in enumerate(posteriors) if posterior.status is FitStatus.CONVERGED]
    if not indices:
        return [], None
    posteriors = [posteriors[index] for index in indices]
    study_indices = np.arange(len(indices)).repeat([posterior.weights.size for posterior in posteriors])
    params = np.concatenate([posterior.params for posterior in posteriors]) + model.offsets[indices][study_indices]
    information = np.concatenate([posterior.information for posterior in posteriors])
    return indices, PopanAverage(
        totals.select(np.array(indices)),
        NormalApproximation(model.parameter_slices, params, information),
        PopanProcess(params, steps),
        np.concatenate([posterior.weights for posterior in posteriors]),
        study_indices,
    )


def _build_priors(block_priors: BlockPriors, steps: FloatArray) -> NormalPriors:
    survival, capture, arrivals = (build_block_priors(components, steps) for components in block_priors)
    # The first arrivals are the initial size, which is vague. Later arrivals are relative to it and to their interval.
    mean = arrivals.mean + np.append(0, np.log(steps))
    mean[:, 0] = 0
    covariance = arrivals.covariance.copy()
    covariance[:, 0] = covariance[:, :, 0] = 0
    arrivals = NormalPriors(arrivals.weight, mean, covariance + _LOG_INITIAL_SIZE_SD**2)
    return IndependentPriors.from_blocks([survival, capture, arrivals])
