"""The distribution of logit p across groups, whose mean and standard deviation are integrated over a grid."""

import numpy as np

from engine.groups.evidence import LOGIT_STEP, LOGITS
from engine.numerics.arrays import FloatArray

_MEAN_COUNT = 31
_SD_COUNT = 11
_MAX_SD = 3.0
_MAX_REFINEMENTS = 3
_MIN_LOG_WEIGHT = -9.0
_MEAN_PRIOR_SCALE = 2.5
_SD_PRIOR_MEAN = 0.6
# One group in ten may be an outlier, so that a large, poorly sampled group is not shrunk toward the others.
_OUTLIER_FRACTION = 0.1
_OUTLIER_EXTRA_SD = 0.8


def compute_hyperposterior(likelihood: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return priors on logit p, shape (priors, LOGITS.size), and their posterior probabilities, shape (priors,).

    `likelihood` has shape (groups, LOGITS.size). Each prior is 0.9 N(mean, sd²) + 0.1 N(mean, sd² + 0.8²). The mean has
    a Cauchy hyperprior with scale 2.5, and sd an exponential one with mean 0.6. The grid is refined around the
    posterior's mass, because a thousand groups determine both far more precisely than a few do.
    """
    likelihood = _to_single_precision(likelihood)
    bounds = [(LOGITS[0], LOGITS[-1]), (LOGIT_STEP, _MAX_SD)]
    for _ in range(_MAX_REFINEMENTS):
        axes = np.linspace(*bounds[0], _MEAN_COUNT), np.linspace(*bounds[1], _SD_COUNT)
        mean, sd = (grid.reshape(-1, 1) for grid in np.meshgrid(*axes, indexing="ij"))
        priors = _compute_priors(mean, sd)
        log_hyperprior = -np.log1p((mean / _MEAN_PRIOR_SCALE) ** 2) - sd / _SD_PRIOR_MEAN
        log_marginal_likelihood = np.log(likelihood @ _to_single_precision(priors).T).sum(axis=0, dtype=float)
        log_weights = log_marginal_likelihood + log_hyperprior[:, 0]
        log_weights -= log_weights.max()
        has_mass = log_weights > _MIN_LOG_WEIGHT
        refined_bounds = [
            (axis[max(indices.min() - 1, 0)], axis[min(indices.max() + 1, axis.size - 1)])
            for axis, indices in zip(axes, np.nonzero(has_mass.reshape(_MEAN_COUNT, _SD_COUNT)), strict=True)
        ]
        if refined_bounds == bounds:
            break
        bounds = refined_bounds
    weights = np.exp(log_weights[has_mass])
    return priors[has_mass].astype(float), weights / weights.sum()


def _compute_priors(mean: FloatArray, sd: FloatArray) -> FloatArray:
    typical = _compute_normal_probabilities(mean, sd)
    outlying = _compute_normal_probabilities(mean, np.hypot(sd, _OUTLIER_EXTRA_SD))
    return (1 - _OUTLIER_FRACTION) * typical + _OUTLIER_FRACTION * outlying + 1e-30


def _compute_normal_probabilities(mean: FloatArray, sd: FloatArray) -> FloatArray:
    """Return normal probabilities on `LOGITS`, with one row for each row of the column vectors `mean` and `sd`."""
    scores = np.subtract(LOGITS, mean, dtype=np.float32) / sd.astype(np.float32)
    density = np.exp(-np.minimum(scores**2 / 2, 60))
    return np.asarray(density / density.sum(axis=1, keepdims=True))


def _to_single_precision(probabilities: FloatArray) -> FloatArray:
    """Single precision is ample for weights, and several times faster. The floor keeps products from underflowing."""
    return np.maximum(probabilities, 1e-18, dtype=np.float32)
