"""The normal prior of the logit capture probabilities y and the log numbers missed x, stacked as one vector (y, x).

Its covariance is a sum of components, each a fixed correlation matrix times an unknown variance.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri

from engine.numerics.arrays import FloatArray, Pair


class _Component(NamedTuple):
    loadings: tuple[float, float]
    """The component's effect on y and on x."""
    kernel: str
    median_sd: float
    """The prior of the component's standard deviation is lognormal with this median."""


_COMPONENTS = (
    _Component((1, 0), "independent", 0.3),
    _Component((1, 0), "exponential", 0.3),
    _Component((0, 1), "independent", 0.3),
    _Component((0, 1), "exponential", 0.7),
    _Component((0, 1), "matern", 2.0),
    # High water both moves more individuals and makes the trap less efficient.
    _Component((-1, 2), "independent", 0.15),
)
PRIOR_LOG_SDS = np.log([component.median_sd for component in _COMPONENTS])
_LOG_SD_PRIOR_SD = 0.8
# The mean of each block is given a nearly flat prior about a pooled estimate.
_MEAN_VARIANCE = 25.0
# The length scale of the smooth components, as a fraction of the number of strata.
_LENGTH_FRACTION = 0.25


def compute_log_hyperprior(log_sds: FloatArray) -> FloatArray:
    """Return the log density, up to a constant, of `log_sds` of shape (..., components)."""
    return np.asarray(-(((log_sds - PRIOR_LOG_SDS) / _LOG_SD_PRIOR_SD) ** 2).sum(axis=-1) / 2)


@dataclass(frozen=True, eq=False)
class StrataPrior:
    stratum_count: int

    @cached_property
    def _mean_covariance(self) -> FloatArray:
        return np.kron(np.eye(2), np.full((self.stratum_count, self.stratum_count), _MEAN_VARIANCE))

    @cached_property
    def _covariances(self) -> FloatArray:
        """Each component's covariance at a standard deviation of 1, of shape (components, 2C, 2C)."""
        indices = np.arange(self.stratum_count)
        distances = np.abs(indices[:, None] - indices) / (_LENGTH_FRACTION * self.stratum_count)
        kernels = {
            "independent": np.eye(self.stratum_count),
            "exponential": np.exp(-distances),
            # Matérn's correlation of order 5/2.
            "matern": (1 + distances + distances**2 / 3) * np.exp(-distances),
        }
        return np.array([np.kron(np.outer(loadings, loadings), kernels[kernel]) for loadings, kernel, _ in _COMPONENTS])

    def compute_precision(self, log_sds: FloatArray) -> tuple[FloatArray, float]:
        """Return the precision matrix of (y, x), of shape (2C, 2C), and its log-determinant."""
        covariance = self._mean_covariance + np.tensordot(np.exp(2 * log_sds), self._covariances, 1)
        inverse_root, _ = dtrtri(np.linalg.cholesky(covariance), lower=True)
        return inverse_root.T @ inverse_root, 2 * float(np.log(inverse_root.diagonal()).sum())

    def compute_derivatives(
        self, log_sds: FloatArray, precision: FloatArray, deviation: FloatArray, posterior_covariance: FloatArray
    ) -> Pair:
        """Return the score and the average information (Gilmour et al. 1995) of the marginal posterior of `log_sds`.

        `deviation` is the posterior mean of (y, x) less its prior mean, under the prior with this `precision` Q. With
        the posterior covariance S, a = Q deviation, B = Q - Q S Q and the covariance K_k of component k, the score of
        the likelihood is a' K_k a - tr(B K_k), and its average information is 2 a' K_k B K_l a.
        """
        residual = precision @ deviation
        projection = precision - precision @ posterior_covariance @ precision
        variances = np.exp(2 * log_sds)
        effects = variances[:, None] * (self._covariances @ residual)
        score = effects @ residual - variances * np.tensordot(self._covariances, projection, 2)
        # The log scale adds -2 score to the diagonal, which matters for a variance that tends to zero.
        diagonal = np.maximum(-2 * score, 0) + _LOG_SD_PRIOR_SD**-2
        information = 2 * effects @ projection @ effects.T + np.diag(diagonal)
        return score - (log_sds - PRIOR_LOG_SDS) / _LOG_SD_PRIOR_SD**2, information
