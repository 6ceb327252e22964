"""The interface of a model with a smooth likelihood, and the functions that fit one.

A model names its parameters and gives starting values and a log-likelihood:

    @dataclass(frozen=True, eq=False)
    class PoissonModel(Model):
        counts: FloatArray  # One for each member of the batch.

        @property
        def parameter_sizes(self):
            return {"log_mean": 1}

        def compute_start_params(self):
            return np.zeros((self.counts.size, 1))

        def compute_log_likelihood(self, params, batch_indices):
            return self.counts[batch_indices] * params[:, 0] - np.exp(params[:, 0])

`fit_maximum_likelihood(model)` or `fit_posterior(model, priors)` then fits it. Parameters are unconstrained, so a model
works with logs and logits. A `Model` object is a batch, whose members are fitted together and have the same
parameters: one model of several data sets, or several variants of a model. A batch may have one member.

In array shapes, k is the number of parameters and n the number of rows of them.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

import numpy as np

from engine.inference.finite_differences import approximate_derivatives
from engine.inference.laplace import NormalPriors, compute_mixture_quantiles, find_posterior_modes
from engine.inference.newton import DEFAULT_MAX_STEP, Derivatives, NewtonResult, make_positive_definite, maximize_newton
from engine.inference.wald import compute_wald_limits
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray, Pair
from engine.progress import NO_PROGRESS, Progress


class FitStatus(Enum):
    CONVERGED = "converged"
    NOT_CONVERGED = "not-converged"
    UNBOUNDED = "unbounded"
    """The likelihood increases as the estimate goes to infinity."""


class Model(ABC):
    """A batch of models, differentiated numerically. Subclass `AnalyticModel` to supply the derivatives."""

    @property
    @abstractmethod
    def parameter_sizes(self) -> Mapping[str, int]:
        """The name and length of each block of the parameter vector, in order. A block may be empty."""

    @abstractmethod
    def compute_start_params(self) -> FloatArray:
        """Return the starting values, of shape (batch_size, k)."""

    @abstractmethod
    def compute_log_likelihood(self, params: FloatArray, batch_indices: IndexArray) -> FloatArray:
        """Return the log-likelihood (n,) of each row i of `params` (n, k) under member `batch_indices[i]`."""

    def compute_derivatives(self, params: FloatArray, batch_indices: IndexArray) -> Derivatives:
        """Return the log-likelihood (n,), the score (n, k) and the observed or expected information (n, k, k)."""
        return approximate_derivatives(self.compute_log_likelihood, params, batch_indices)

    def detect_unbounded(self, fit: "MaximumLikelihoodFit") -> BoolArray:
        """Return whether each member's estimate diverges, which the convergence criterion cannot detect."""
        return np.zeros(len(fit.params), dtype=bool)

    @cached_property
    def parameter_slices(self) -> Mapping[str, slice]:
        """The position of each named block in the parameter vector."""
        slices = {}
        start = 0
        for name, size in self.parameter_sizes.items():
            slices[name] = slice(start, start + size)
            start += size
        return slices

    @property
    def parameter_count(self) -> int:
        return sum(self.parameter_sizes.values())


class AnalyticModel(Model):
    """A model that computes its log-likelihood and derivatives together, since they share most of their terms."""

    @abstractmethod
    def compute_derivatives(self, params: FloatArray, batch_indices: IndexArray) -> Derivatives: ...

    def compute_log_likelihood(self, params: FloatArray, batch_indices: IndexArray) -> FloatArray:
        return self.compute_derivatives(params, batch_indices)[0]


@dataclass(frozen=True, eq=False)
class NormalApproximation:
    """For each of n rows, a normal distribution of the parameters about a maximum."""

    parameter_slices: Mapping[str, slice]
    params: FloatArray
    """Shape (n, k)."""
    information: FloatArray
    """Shape (n, k, k), positive definite."""

    @cached_property
    def covariance(self) -> FloatArray:
        return np.asarray(np.linalg.inv(self.information))

    def get_params(self, name: str) -> FloatArray:
        """Return the block `name`, of shape (n, block_size)."""
        return self.params[:, self.parameter_slices[name]]

    def compute_standard_errors(self, name: str) -> FloatArray:
        """Return the standard errors of the block `name`, of shape (n, block_size)."""
        return np.sqrt(self.covariance.diagonal(0, 1, 2)[:, self.parameter_slices[name]])

    def compute_variance(self, gradient: FloatArray) -> FloatArray:
        """Return the delta-method variance, gradient' covariance gradient, of functions of the parameters.

        `gradient` has shape (n, k) for one function, or (n, m, k) for m. The result has shape (n,) or (n, m).
        """
        if gradient.ndim == 2:
            return self.compute_variance(gradient[:, None])[:, 0]
        return np.asarray(np.vecdot(gradient @ self.covariance, gradient))


@dataclass(frozen=True, eq=False)
class MaximumLikelihoodFit(NormalApproximation):
    """Has a row for each member of the batch. A row holds estimates only if its status is `CONVERGED`."""

    log_likelihood: FloatArray
    statuses: tuple[FitStatus, ...]

    @property
    def converged(self) -> BoolArray:
        return np.array([status is FitStatus.CONVERGED for status in self.statuses])

    def compute_wald_interval(self, estimate: FloatArray, gradient: FloatArray, z: float) -> Pair:
        """Return `estimate` ∓ `z` delta-method standard errors. The shapes are those of `compute_variance`."""
        return compute_wald_limits(estimate, np.sqrt(self.compute_variance(gradient)), z)


@dataclass(frozen=True, eq=False)
class PosteriorFit(NormalApproximation):
    """The posterior of one member of the batch: a mixture with a row for each non-negligible component of the prior.

    It holds estimates only if `status` is `CONVERGED`.
    """

    weights: FloatArray
    """The posterior probability of each row."""
    status: FitStatus

    def compute_quantiles(self, means: FloatArray, sds: FloatArray, confidence: float) -> FloatArray:
        """Return the lower limit, median and upper limit of a quantity that is normal in each row, with these `means`
        and `sds` of shape (n,)."""
        return compute_mixture_quantiles(self.weights, means, sds, confidence)


def fit_maximum_likelihood(
    model: Model,
    progress: Progress = NO_PROGRESS,
    *,
    tolerance: float = 1e-8,
    max_step: float = DEFAULT_MAX_STEP,
    retry_with_lbfgs: bool = False,
) -> MaximumLikelihoodFit:
    """Maximize the likelihood of each member of `model`. See `maximize_newton` for `tolerance` and `max_step`.

    Fisher scoring can oscillate about a maximum on the boundary, or where the model fits badly. With
    `retry_with_lbfgs`, a member that has not converged continues by L-BFGS, which is slower and does not oscillate.
    """
    result = maximize_newton(model.compute_derivatives, model.compute_start_params(), tolerance, max_step, progress)
    if retry_with_lbfgs:
        for batch_index in np.flatnonzero(~result.converged):
            _resume_with_lbfgs(model, result, int(batch_index), progress)
    statuses = tuple(FitStatus.CONVERGED if converged else FitStatus.NOT_CONVERGED for converged in result.converged)
    fit = MaximumLikelihoodFit(model.parameter_slices, result.params, result.information, result.value, statuses)
    is_unbounded = model.detect_unbounded(fit)
    if not is_unbounded.any():
        return fit
    statuses = tuple(FitStatus.UNBOUNDED if is_unbounded[index] else status for index, status in enumerate(statuses))
    return replace(fit, statuses=statuses)


def fit_posterior(model: Model, priors: NormalPriors, progress: Progress = NO_PROGRESS) -> list[PosteriorFit]:
    """Approximate the posterior of each member of `model` under the mixture `priors`, by Laplace's method."""
    return [
        PosteriorFit(
            model.parameter_slices,
            posterior.modes.params,
            posterior.modes.information,
            posterior.weights,
            FitStatus.CONVERGED if posterior.converged else FitStatus.NOT_CONVERGED,
        )
        for posterior in find_posterior_modes(model.compute_derivatives, priors, model.compute_start_params(), progress)
    ]


@np.errstate(all="ignore")
def _resume_with_lbfgs(model: Model, result: NewtonResult, batch_index: int, progress: Progress) -> None:
    """Overwrite row `batch_index` of `result`."""
    from scipy.optimize import minimize  # noqa: PLC0415 - slow to import and seldom needed

    rows = np.array([batch_index])

    def compute_loss(params: FloatArray) -> tuple[float, FloatArray]:
        progress(0.9)
        value, score, _ = model.compute_derivatives(params[None], rows)
        return -float(value[0]), -score[0]

    start_params = np.nan_to_num(result.params[batch_index])
    solution = minimize(compute_loss, start_params, jac=True, method="L-BFGS-B", options={"ftol": 1e-11, "maxfun": 500})
    if not np.isfinite(solution.x).all():
        result.params[batch_index] = 0
        return
    result.params[batch_index] = solution.x
    result.converged[batch_index] = solution.success
    result.value[rows], _, information = model.compute_derivatives(solution.x[None], rows)
    if np.isfinite(information).all():
        result.information[rows], result.log_determinant[rows] = make_positive_definite(information)
