"""The headline model for histories, with occasion effects, a behavioural response and heterogeneity:

    logit p = alpha_j + beta (if caught before) + sigma z + gamma . x, with z standard normal across animals.

The likelihood is conditional on being caught. The data seldom separate these effects, so each has a prior that is a
mixture of normal distributions, from negligible to strong. `docs/coverage.md` gives the results on real data.

The covariates x, if any, are those of the animal's stratum. Within a stratum they only shift every alpha.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product

import numpy as np
from scipy.special import logit

from engine.designs.histories.mtbh_strata import build_likelihood
from engine.designs.histories.sufficient_statistics import SufficientStatistics
from engine.inference.laplace import NormalPriors
from engine.inference.model import AnalyticModel, FitStatus, PosteriorFit, fit_posterior
from engine.inference.newton import Derivatives
from engine.loglinear.mtbh_likelihood import MtbhLikelihood
from engine.numerics.arrays import FloatArray, IndexArray, Numbers, Pair
from engine.progress import Progress

MixturePrior = tuple[tuple[float, float, float], ...]
"""The weight, mean and standard deviation of each normal component."""

ALPHA_PRIOR: MixturePrior = ((0.4, 0, 0.15), (0.6, 0, 0.6))
"""For the deviation of each alpha from their common level."""
BETA_PRIOR: MixturePrior = ((0.4, 0, 0.1), (0.42, -1.1, 0.3), (0.18, 0.9, 0.6))
SIGMA_PRIOR: MixturePrior = ((0.45, 0.15, 0.15), (0.4, 0.7, 0.25), (0.15, 1.4, 0.45))
LEVEL_SD = 1.5
"""The prior standard deviation of the common level of the alphas, about its estimate for homogeneous animals."""
COVARIATE_SD = 1.5
"""The prior standard deviation of each gamma about 0, per category or per two standard deviations of a measurement."""
SHAPE_SD = (0.2, 0.35)
"""The distribution of the lowest capture probabilities is not identifiable (Link 2003). So the log of the number unseen
has an additional standard deviation: a constant and a multiple of sigma, added in quadrature."""

_START_SIGMA = 0.6
_MAX_CHUNK_ELEMENTS = 100_000


@dataclass(frozen=True, eq=False)
class MtbhModel(AnalyticModel):
    """A batch of studies. The alphas are relative to a level of each study, so that all studies share one prior."""

    likelihood: MtbhLikelihood
    covariates: FloatArray
    """Shape (strata, covariate terms)."""
    start_gamma: Numbers
    progress: Progress
    """Called during each evaluation, which can be long, so that the fit can be cancelled."""

    @property
    def parameter_sizes(self) -> dict[str, int]:
        return {"alpha": self.likelihood.occasion_count, "beta": 1, "sigma": 1, "gamma": self.covariates.shape[1]}

    @property
    def stratum_count(self) -> int:
        return len(self.covariates)

    def compute_start_params(self) -> FloatArray:
        blocks = self.parameter_slices
        params = np.zeros((len(self._levels), self.parameter_count))
        params[:, blocks["alpha"]] = self._approximate_alphas - self._levels - _START_SIGMA**2 / 3
        params[:, blocks["sigma"]] = _START_SIGMA
        params[:, blocks["gamma"]] = self.start_gamma
        return params

    def compute_derivatives(self, params: FloatArray, batch_indices: IndexArray) -> Derivatives:
        stratum_params, strata = self._expand_to_strata(params, batch_indices)
        chunk_size = max(_MAX_CHUNK_ELEMENTS // self.likelihood.elements_per_row, 1)
        chunks = []
        for start in range(0, len(strata), chunk_size):
            self.progress(0.5)
            chunk = slice(start, start + chunk_size)
            chunks.append(self.likelihood.compute_derivatives(stratum_params[chunk], strata[chunk]))
        value, score, information = (
            np.concatenate(arrays).reshape(len(params), self.stratum_count, *arrays[0].shape[1:])
            for arrays in zip(*chunks, strict=True)
        )
        # The chain rule, summed over the strata.
        jacobians = self._jacobians
        return (
            value.sum(axis=1),
            (score[:, :, None] @ jacobians).sum(axis=(1, 2)),
            (jacobians.mT @ information @ jacobians).sum(axis=1),
        )

    def compute_unseen_odds(self, params: FloatArray, batch_index: int) -> Pair:
        """Return the odds of never being caught (rows, strata), and the gradient of their log (rows, strata, k)."""
        stratum_params, strata = self._expand_to_strata(params, np.full(len(params), batch_index))
        odds, log_gradient = self.likelihood.compute_unseen_odds(stratum_params, strata)
        log_gradient = log_gradient.reshape(len(params), self.stratum_count, 1, -1) @ self._jacobians
        return odds.reshape(len(params), self.stratum_count), log_gradient[:, :, 0]

    def _expand_to_strata(self, params: FloatArray, batch_indices: IndexArray) -> tuple[FloatArray, IndexArray]:
        """Return the arguments of `likelihood`, with a row for each stratum of each row of `params`."""
        stratum_params = (self._jacobians @ params.T).transpose(2, 0, 1)
        stratum_params[..., self.parameter_slices["alpha"]] += self._levels[batch_indices, None]
        strata = batch_indices[:, None] * self.stratum_count + np.arange(self.stratum_count)
        return stratum_params.reshape(strata.size, -1), strata.ravel()

    @cached_property
    def _jacobians(self) -> FloatArray:
        """Shape (strata, t + 2, k): the linear map from the parameters to each stratum's alphas, beta and sigma."""
        blocks = self.parameter_slices
        jacobians = np.tile(np.eye(blocks["gamma"].start, self.parameter_count), (self.stratum_count, 1, 1))
        jacobians[:, blocks["alpha"], blocks["gamma"]] = self.covariates[:, None]
        return jacobians

    @cached_property
    def _approximate_alphas(self) -> FloatArray:
        """Shape (studies, t), for homogeneous animals, with the catches shrunk towards their mean."""
        likelihood = self.likelihood
        k = likelihood.capture_counts
        caught = likelihood.caught.reshape(-1, self.stratum_count, likelihood.occasion_count).sum(axis=1)
        class_counts = likelihood.class_counts.reshape(k.size, -1, self.stratum_count).sum(axis=2)
        captures_of_recaptured = np.where(k > 1, k, 0) @ class_counts
        size = class_counts.sum(axis=0) * (caught.sum(axis=1) + 1) / (captures_of_recaptured + 1) + 1
        shrunk_caught = (caught + caught.mean(axis=1, keepdims=True) / 5) / 1.2
        return np.asarray(logit(shrunk_caught / size[:, None]))

    @cached_property
    def _levels(self) -> FloatArray:
        """Shape (studies, 1)."""
        return np.asarray(self._approximate_alphas.mean(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class MtbhFit:
    """The posterior of one study. Its methods apply only if `status` is `CONVERGED`."""

    model: MtbhModel
    batch_index: int
    posterior: PosteriorFit

    @property
    def status(self) -> FitStatus:
        return self.posterior.status

    @cached_property
    def _odds_and_log_gradient(self) -> Pair:
        return self.model.compute_unseen_odds(self.posterior.params, self.batch_index)

    def estimate_unseen(self, seen: FloatArray, confidence: float) -> tuple[FloatArray, float]:
        """Estimate the number unseen that corresponds to the numbers `seen` (strata,).

        Return the lower limit, median and upper limit of its expectation, and its variance-to-mean ratio: given the
        odds of never being caught, the number unseen is negative binomial.
        """
        posterior = self.posterior
        odds, log_gradient = self._odds_and_log_gradient
        unseen = odds * seen
        total = unseen.sum(axis=1)
        proportions = unseen / total[:, None]
        variance = posterior.compute_variance((proportions[:, None] @ log_gradient)[:, 0])
        sigma = posterior.get_params("sigma")[:, 0]
        sd = np.sqrt(variance + SHAPE_SD[0] ** 2 + (SHAPE_SD[1] * sigma) ** 2)
        expected = np.exp(posterior.compute_quantiles(np.log(total), sd, confidence))
        return expected, 1 + float(expected[1] * (posterior.weights @ proportions**2) @ (1 / seen.clip(1)))

    def estimate_unseen_proportions(self, seen: FloatArray) -> FloatArray:
        """Return the proportion of the unseen in each category, given the numbers `seen` (categories, strata)."""
        odds, _ = self._odds_and_log_gradient
        unseen = odds @ seen.T
        return np.asarray(self.posterior.weights @ (unseen / unseen.sum(axis=1, keepdims=True)))


def fit_mtbh(
    studies: Sequence[Sequence[SufficientStatistics]],
    covariates: FloatArray,
    progress: Progress,
    start_gamma: Numbers = 0.0,
) -> list[MtbhFit]:
    """Fit `studies`, each given by stratum, which have the same strata and have captures on the same occasions.

    `covariates` (strata, terms) are centred on the animals seen. Without covariates their shape is (1, 0).
    """
    model = MtbhModel(build_likelihood(studies), covariates, start_gamma, progress)
    priors = _build_priors(
        model.likelihood.occasion_count, covariates.shape[1], (ALPHA_PRIOR, BETA_PRIOR, SIGMA_PRIOR), LEVEL_SD
    )
    return [MtbhFit(model, index, posterior) for index, posterior in enumerate(fit_posterior(model, priors, progress))]


@lru_cache(maxsize=2)
def _build_priors(
    occasion_count: int, term_count: int, mixtures: tuple[MixturePrior, ...], level_sd: float
) -> NormalPriors:
    """Return a component for each combination of components of `mixtures`, which are for alpha, beta and sigma."""
    weights, means, sds = np.array(list(product(*mixtures))).transpose(2, 0, 1)
    block_sizes = [occasion_count, 1, 1]
    gamma_shape = (len(weights), term_count)
    mean = np.hstack([means.repeat(block_sizes, axis=1), np.zeros(gamma_shape)])
    sd = np.hstack([sds.repeat(block_sizes, axis=1), np.full(gamma_shape, COVARIATE_SD)])
    covariance = sd[:, None] ** 2 * np.eye(sd.shape[1])
    covariance[:, :occasion_count, :occasion_count] += level_sd**2
    return NormalPriors(weights.prod(axis=1), mean, covariance)
