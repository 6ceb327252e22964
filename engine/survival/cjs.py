"""The Cormack-Jolly-Seber (CJS) likelihood, which is conditional on each animal's first capture.

An animal that is present on occasion i is caught with probability p_i = 1 - q_i, and stays until the next occasion
with probability phi_i. In the symbols of `MArrayTotals`, the likelihood has two factors for each occasion (Burnham et
al. 1987):

    r_i ~ Binomial(R_i, lambda_i),      lambda_i = phi_i v_(i+1), the probability of being caught again;
    m_i ~ Binomial(m_i + z_i, tau_i),   tau_i = p_i / v_i;

where v_i = p_i + q_i lambda_i is the probability of being caught on occasion i or later, and chi_i = 1 - lambda_i.

With t occasions, the k parameters form blocks of length t: the logits of survival over one time step (the last is
unused), the logits of p, and any blocks of a subclass. Values have shape (n, t) for n rows of parameters. Each `d_`
array is a gradient with respect to the parameters, of shape (n, t, k). Those of the CJS factors cover only the first
two blocks, on which alone they depend. The totals have shape (t,), or (n, t) if each row has its own.
"""

from collections.abc import Callable, Iterator
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import expit

from engine.inference.newton import Derivatives
from engine.numerics.arrays import FloatArray, Numbers, Pair
from engine.survival.m_array import MArrayTotals

MIN_PROBABILITY = 1e-100
MAX_ABS_PARAM = 100
# A probability is on the boundary if the variance of its number of successes is below this.
_MIN_INTERIOR_VARIANCE = 0.01

Projection = Callable[[FloatArray], FloatArray]
"""Converts a gradient in the leading blocks of a process's parameters to one in the coefficients of a linear model."""


class LikelihoodFactor(NamedTuple):
    """A binomial or Poisson count for each occasion. A Poisson count is one trial."""

    log_likelihood: FloatArray
    residual: FloatArray
    """The observed count minus the expected count."""
    trials: Numbers
    variance: FloatArray
    """The variance of one trial."""
    d_mean: FloatArray
    """The gradient of the mean of one trial."""


def shift_left(values: FloatArray) -> FloatArray:
    """Return `values` with the entry of occasion i + 1 at index i of axis 1, and 0 for the last occasion."""
    shifted = np.zeros(values.shape)
    shifted[:, :-1] = values[:, 1:]
    return shifted


def add_to_diagonal(gradient: FloatArray, block_index: int, slope: FloatArray) -> FloatArray:
    """Add to `gradient` (n, t, k), in place, the `slope` (n, t) of each entry i in entry i of a block. Return it."""
    occasions = np.arange(slope.shape[1])
    gradient[:, occasions, block_index * occasions.size + occasions] += slope
    return gradient


class CjsProcess:
    """The probabilities of the model at `params` (n, k). `steps` (t - 1,) are the intervals, in time steps."""

    BLOCK_NAMES: ClassVar[tuple[str, ...]] = ("logit_survival", "logit_capture")

    def __init__(self, params: FloatArray, steps: FloatArray) -> None:
        t = steps.size + 1
        logit_survival = params[:, :t].clip(-MAX_ABS_PARAM, MAX_ABS_PARAM)
        logit_capture = params[:, t : 2 * t].clip(-MAX_ABS_PARAM, MAX_ABS_PARAM)
        # Each complement is computed separately, which preserves its precision near 0.
        self.step_survival = expit(logit_survival)
        self.step_mortality = expit(-logit_survival)
        self.p = expit(logit_capture)
        self.q = expit(-logit_capture)
        steps = np.append(steps, 0)
        self.phi = self.step_survival**steps
        self.phi[:, -1] = 0
        # The derivatives of phi and p with respect to their logits.
        self._phi_slope = steps * self.phi * self.step_mortality
        self._p_slope = self.p * self.q

        # uncaught[:, i, j] is the probability of staying and not being caught from just before i until just before j.
        log_terms = np.log(np.maximum(self.phi * self.q, MIN_PROBABILITY))
        log_products = log_terms.cumsum(axis=1) - log_terms
        self._uncaught = np.triu(np.exp((log_products[:, None] - log_products[..., None]).clip(-150, 0)))
        self.v = np.vecdot(self._uncaught, self.p[:, None])
        self._next_v = shift_left(self.v)
        self.lambda_ = self.phi * self._next_v
        self.chi = np.maximum(1 - self.lambda_, 1e-16)
        self.d_v = self._apply_chain_rule(
            by_phi=self._uncaught * (self.q * self._next_v)[:, None], by_p=self._uncaught * self.chi[:, None]
        )

    def compute_derivatives(
        self, totals: MArrayTotals, project: Projection = np.asarray, *, widens_boundary: bool = False
    ) -> Derivatives:
        """Return the log-likelihood (n,), the score (n, k) and the expected information (n, k, k), after `project`.

        An outcome that is fitted as certain has no variance. With `widens_boundary`, the information takes it to have
        the variance of three exceptions, the most that could have gone unobserved (the rule of three).
        """
        factors = list(self._iter_factors(totals))
        d_means = [project(factor.d_mean) for factor in factors]
        row_count, _, parameter_count = d_means[-1].shape
        score = np.zeros((row_count, parameter_count))
        information = np.zeros((row_count, parameter_count, parameter_count))
        for (_, residual, trials, variance, _), d_mean in zip(factors, d_means, strict=True):
            blocks = slice(d_mean.shape[2])
            score[:, blocks] += ((residual / variance)[:, None] @ d_mean)[:, 0]
            weight = trials / variance
            if widens_boundary:
                is_certain = trials * variance < _MIN_INTERIOR_VARIANCE
                weight = np.where(is_certain, trials * np.maximum(trials, 1) / 3, weight)
            weighted = d_mean * np.sqrt(weight)[..., None]
            information[:, blocks, blocks] += weighted.mT @ weighted
        return np.sum([factor.log_likelihood for factor in factors], axis=(0, 2)), score, information

    def compute_occasion_values(self, totals: MArrayTotals) -> dict[str, Pair]:
        """Return the value and gradient of "survival" per time step, by interval, and of "capture", by occasion."""
        d_step_survival = self._build_diagonal_gradient(0, self.step_survival * self.step_mortality)
        return {
            "survival": (self.step_survival[:, :-1], d_step_survival[:, :-1]),
            "capture": (self.p, self._build_diagonal_gradient(1, self._p_slope)),
        }

    def compute_link_curvature(self, score: FloatArray) -> FloatArray:
        """Return the positive part of what the link functions add to the observed information's diagonal (n, k).

        It matters where `score` is not 0 at the optimum, as when a prior keeps arrivals above the likelihood's maximum
        at 0. Fisher scoring would overshoot there without converging.
        """
        return np.asarray(np.maximum(-np.hstack(self._compute_link_ratios()) * score, 0))

    def _compute_link_ratios(self) -> list[FloatArray]:
        """Return, for each block, the second derivative of its inverse link divided by the first."""
        return [self.step_mortality - self.step_survival, self.q - self.p]

    def _iter_factors(self, totals: MArrayTotals) -> Iterator[LikelihoodFactor]:
        """The last factor's gradient covers every block."""
        d_lambda = add_to_diagonal(self.phi[..., None] * shift_left(self.d_v), 0, self._next_v * self._phi_slope)
        yield _build_binomial_factor(totals.r, totals.R, self.lambda_, self.chi, d_lambda)
        tau = self.p / self.v
        d_tau = add_to_diagonal((-tau / self.v)[..., None] * self.d_v, 1, self._p_slope / self.v)
        yield _build_binomial_factor(totals.m, totals.m + totals.z, tau, self.q * self.lambda_ / self.v, d_tau)

    def _build_diagonal_gradient(self, block_index: int, slope: FloatArray) -> FloatArray:
        """Return the gradient of a value whose entry i depends only on entry i of the block, with this `slope`."""
        return add_to_diagonal(np.zeros((*slope.shape, len(self.BLOCK_NAMES) * slope.shape[1])), block_index, slope)

    def _apply_chain_rule(self, by_phi: FloatArray, by_p: FloatArray, *other_blocks: FloatArray) -> FloatArray:
        """Return the gradient of a value from its partial derivatives (n, t, t) in phi, p and any other parameters."""
        return np.concatenate([by_phi * self._phi_slope[:, None], by_p * self._p_slope[:, None], *other_blocks], axis=2)


def _build_binomial_factor(
    successes: FloatArray, trials: FloatArray, probability: FloatArray, complement: FloatArray, gradient: FloatArray
) -> LikelihoodFactor:
    """Return the factor without its binomial coefficient. The last occasion's `gradient` is set to 0 in place, since
    its outcome is certain."""
    probability = np.maximum(probability, MIN_PROBABILITY)
    complement = np.maximum(complement, MIN_PROBABILITY)
    failures = trials - successes
    log_likelihood = successes * np.log(probability) + failures * np.log(complement)
    gradient[:, -1] = 0
    residual = successes * complement - failures * probability
    return LikelihoodFactor(log_likelihood, residual, trials, probability * complement, gradient)
