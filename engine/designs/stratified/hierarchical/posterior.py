"""Independent draws of the capture probability and the number that passed in each stratum."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.special import expit, softmax

from engine.designs.stratified.hierarchical.fitting import Approximation, Gaussian, apply_prior
from engine.designs.stratified.hierarchical.priors import compute_log_hyperprior
from engine.designs.stratified.strata import Strata
from engine.groups.hierarchical_model import PosteriorTotal
from engine.inference.quantiles import compute_interval_probabilities
from engine.numerics.arrays import FloatArray
from engine.progress import Progress

_PAIR_COUNT = 2000
_HYPERPARAMETER_PAIR_COUNT = 12
# How often strata are faulty is not well known. So the lower limit, the estimate and the upper limit of the total are
# read under prior odds of an outlier that are multiplied by these factors. The first is large because a mild fault,
# which raises the estimate, is hard to tell from a change in efficiency.
_ODDS_FACTORS = np.array([25, 1, 1 / 4])
_MAX_LOG_COUNT = 60.0


@dataclass(frozen=True, eq=False)
class Draws:
    capture_probabilities: FloatArray
    """Shape (draws, C)."""
    unseen: FloatArray
    """Shape (draws, C)."""
    total_unseen: FloatArray
    """Shape (3, draws): those for the lower limit, the estimate and the upper limit."""

    def compute_headline(self, seen: int, confidence: float) -> tuple[int, int, int]:
        """Return the lower limit, the estimate and the upper limit of the total."""
        lower, median, upper = (
            PosteriorTotal(seen, draws, offset=0.5, is_bounded=True).compute_quantile(probability)
            for draws, probability in zip(self.total_unseen, compute_interval_probabilities(confidence), strict=True)
        )
        return math.floor(min(lower, median)), round(median), math.ceil(max(upper, median))


def draw_posterior(strata: Strata, approximation: Approximation, progress: Progress) -> Draws:
    """The seed is fixed, so equal data give equal draws."""
    generator = np.random.default_rng(0)
    capture_logits, log_missed = np.split(_draw_parameters(approximation, generator, progress), 2, axis=-1)
    expected = np.exp(np.minimum(log_missed, _MAX_LOG_COUNT))
    # Where the catch was not counted, those caught are unseen too.
    expected[..., ~strata.is_counted] /= expit(-capture_logits[..., ~strata.is_counted])
    # The gamma distribution has the mean and variance of a Poisson count, at any size.
    unseen, total_unseen = generator.standard_gamma(expected[1]), generator.standard_gamma(expected.sum(axis=-1))
    return Draws(expit(capture_logits[1]), unseen, total_unseen)


def _draw_parameters(approximation: Approximation, generator: np.random.Generator, progress: Progress) -> FloatArray:
    """Return draws of (y, x), of shape (3, draws, 2C), in antithetic pairs and for each of `_ODDS_FACTORS`.

    The prior's standard deviations are integrated out by importance sampling from the normal approximation to their
    posterior. Given those, (y, x) is normal.
    """
    size = approximation.prior_mean.size
    precision, shift = approximation.likelihood
    conditional = np.linalg.inv(precision[size:, size:])
    slopes = precision[:size, size:] @ conditional
    likelihood = Gaussian(
        precision[:size, :size] - slopes @ precision[size:, :size], shift[:size] - slopes @ shift[size:]
    )
    scores = generator.standard_normal((_HYPERPARAMETER_PAIR_COUNT, approximation.log_sds.size))
    scores = scores @ np.linalg.inv(np.linalg.cholesky(scores.T @ scores / len(scores))).T
    scores = np.vstack([scores, -scores])
    log_sds = approximation.log_sds + scores @ np.linalg.inv(np.linalg.cholesky(approximation.log_sd_information))
    log_weights = compute_log_hyperprior(log_sds) + np.vecdot(scores, scores) / 2
    means, roots = [], []
    for index, point in enumerate(log_sds):
        progress(index / len(log_sds))
        prior_precision, prior_log_determinant = approximation.prior.compute_precision(point)
        posterior = apply_prior(likelihood, prior_precision, approximation.prior_mean)
        # The covariance is root' root.
        root, _ = dtrtri(np.linalg.cholesky(posterior.precision), lower=True)
        whitened_shift = root @ posterior.shift
        prior_square = approximation.prior_mean @ prior_precision @ approximation.prior_mean
        log_weights[index] += (whitened_shift @ whitened_shift - prior_square + prior_log_determinant) / 2
        log_weights[index] += np.log(root.diagonal()).sum()
        means.append(whitened_shift @ root)
        roots.append(root)

    pair_counts = np.diff(np.round(_PAIR_COUNT * softmax(log_weights).cumsum()), prepend=0).astype(int)
    deviations = np.vstack(
        [generator.standard_normal((count, size)) @ root for count, root in zip(pair_counts, roots, strict=True)]
    )
    centers = np.repeat(means, pair_counts, axis=0)
    leading = np.vstack([centers + deviations, centers - deviations])

    # The other parameters are normal given (y, x), whatever the prior's standard deviations are.
    noise = generator.standard_normal((_PAIR_COUNT, len(conditional))) @ np.linalg.cholesky(conditional).T
    others = conditional @ shift[size:] - leading @ slopes + np.vstack([noise, -noise])
    return approximation.outlier_correction.apply(np.hstack([leading, others]), _ODDS_FACTORS, generator)
