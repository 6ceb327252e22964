"""The posterior of one continuous parameter, summed over a grid of cells, for a batch of studies.

The prior may be a mixture, whose components are the values of a second, discrete parameter.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from engine.inference.quantiles import compute_quantiles
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray

_MIN_LOG_LIKELIHOOD = -600


def compute_relative_likelihood(log_likelihood: FloatArray, min_log: float) -> FloatArray:
    """Overwrite `log_likelihood`, of shape (studies, points), with each row's likelihood over that row's maximum.

    The result is at least exp(`min_log`), because arithmetic that underflows takes the processor many times longer.
    """
    log_likelihood -= log_likelihood.max(axis=1, keepdims=True)
    log_likelihood.clip(min_log, out=log_likelihood)
    return np.asarray(np.exp(log_likelihood, out=log_likelihood))


@dataclass(frozen=True, eq=False)
class GridPosterior:
    weights: FloatArray
    """Prior times likelihood, of shape (studies, components, cells), up to a factor for each study."""
    edges: FloatArray
    """The parameter's values at the boundaries of the cells, of shape (cells + 1,)."""

    @classmethod
    def from_log_likelihood(cls, log_likelihood: FloatArray, prior: FloatArray, edges: FloatArray) -> Self:
        """Apply Bayes' rule to `prior`, the probability of each cell, of shape (components, cells).

        `log_likelihood` has the shape (studies, components * cells). It is overwritten, since allocating an array this
        large would take longer than the arithmetic.
        """
        weights = compute_relative_likelihood(log_likelihood, _MIN_LOG_LIKELIHOOD)
        weights *= prior.ravel()
        return cls(weights.reshape(-1, *prior.shape), edges)

    @cached_property
    def component_probabilities(self) -> FloatArray:
        """Of shape (studies, components)."""
        totals = self.weights.sum(axis=2)
        return np.asarray(totals / totals.sum(axis=1, keepdims=True))

    def compute_quantiles(
        self,
        probabilities: FloatArray,
        studies: IndexArray | None = None,
        *,
        components: BoolArray | None = None,
        probit: bool = False,
    ) -> FloatArray:
        """Return quantiles of the continuous parameter's marginal posterior, of shape (probabilities, studies).

        If `studies` gives a study's index for each probability, the result has one quantile for each such pair.
        `components` is a mask of the components to condition on. For `probit`, see `quantiles.compute_quantiles`.
        """
        marginal = self.weights.sum(axis=1) if components is None else components @ self.weights
        cdf = np.zeros((len(marginal), self.edges.size))
        np.cumsum(marginal, axis=1, out=cdf[:, 1:])
        cdf /= cdf[:, -1:].copy()
        if studies is None:
            probabilities = probabilities[:, None]
            studies = np.arange(len(cdf))
        return compute_quantiles(self.edges, cdf, probabilities, studies, probit=probit)
