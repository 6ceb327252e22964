"""The likelihood of Huggins (1989), conditional on being caught at least once:

    logit p = alpha (or alpha_j, by occasion) + beta (if caught before) + gamma . x, for covariates x.

The estimate of N is the sum of 1 / P over the animals caught, where P is the probability of at least one capture.
A cell is one class of animals on one occasion, and arrays over cells have shape (occasions, classes).
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from engine.inference.model import AnalyticModel, FitStatus, MaximumLikelihoodFit, fit_maximum_likelihood
from engine.inference.newton import Derivatives, make_positive_definite
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray, compute_softplus
from engine.progress import Progress

# A number unseen whose log has a greater variance than this is diverging.
_MAX_LOG_UNSEEN_VARIANCE = 1e4
# With huge counts, rounding ends the divergence sooner, but not before this multiple of the starting population size.
_MAX_SIZE_RATIO = 1e9


@dataclass(frozen=True)
class AnimalClasses:
    """The animals caught, in classes that have the same covariates and the same occasion of first capture."""

    first_occasions: IndexArray
    """Shape (classes,)."""
    counts: FloatArray
    """Shape (classes,): the number of animals."""
    capture_counts: FloatArray
    """Shape (classes,): their captures over all occasions. The likelihood uses these only through the covariates."""
    covariates: FloatArray
    """Shape (classes, covariate terms)."""
    caught: FloatArray
    """Shape (occasions,): the catch."""


class _Probabilities(NamedTuple):
    p: FloatArray
    """By cell, the probability of a first capture."""
    c: FloatArray
    """By cell, the probability of a recapture."""
    log_q: FloatArray
    """log(1 - p)."""
    log_q_marked: FloatArray
    """log(1 - c)."""
    detection: FloatArray
    """By class, P."""
    unseen_odds: FloatArray
    """By class, (1 - P) / P."""
    hazard_gradient: FloatArray
    """By parameter and class, the gradient of -log(1 - P)."""


@dataclass(frozen=True, eq=False)
class HugginsModel(AnalyticModel):
    """A batch with one member."""

    animals: AnimalClasses
    by_occasion: bool
    has_response: bool

    @property
    def parameter_sizes(self) -> dict[str, int]:
        return {
            "alpha": self.animals.caught.size if self.by_occasion else 1,
            "beta": 1 if self.has_response else 0,
            "gamma": self.animals.covariates.shape[1],
        }

    def compute_start_params(self) -> FloatArray:
        alpha = self.parameter_slices["alpha"]
        trial_counts = self._occasion_design.sum(axis=0) * self._start_size
        params = np.zeros((1, self.parameter_count))
        params[0, alpha] = logit((self._capture_totals[alpha] + 0.5) / (trial_counts + 1))
        return params

    def compute_derivatives(self, params: FloatArray, batch_indices: IndexArray) -> Derivatives:
        counts = self.animals.counts
        is_marked = self._is_marked
        probabilities = self.compute_probabilities(params[0])
        log_all_missed = (probabilities.log_q * (1 - is_marked) + probabilities.log_q_marked * is_marked).sum(axis=0)
        value = params[0] @ self._capture_totals + counts @ (log_all_missed - np.log(probabilities.detection))

        recaptures = probabilities.c * is_marked
        expected_totals = self._sum_design(probabilities.p * (1 - is_marked) + recaptures, recaptures.sum(axis=0))
        expected_totals += probabilities.unseen_odds * probabilities.hazard_gradient
        score = self._capture_totals - expected_totals @ counts
        return value[None], score[None], self._compute_information(probabilities, is_marked)[None]

    def detect_unbounded(self, fit: MaximumLikelihoodFit) -> BoolArray:
        unseen, gradient = self.estimate_unseen(self.compute_probabilities(fit.params[0]))
        variance = fit.compute_variance(gradient.sum(axis=0, keepdims=True))
        is_imprecise = variance > _MAX_LOG_UNSEEN_VARIANCE * (unseen.sum() + 1) ** 2
        return np.asarray(is_imprecise | (unseen.sum() > _MAX_SIZE_RATIO * self._start_size))

    def compute_probabilities(self, params: FloatArray) -> _Probabilities:
        """`params` is one parameter vector."""
        alpha, beta, gamma = (params[block] for block in self.parameter_slices.values())
        logits = (self._occasion_design @ alpha)[:, None] + gamma @ self.animals.covariates.T
        log_q = -compute_softplus(logits)
        p = -np.expm1(log_q)
        log_q_marked, c = log_q, p
        if self.has_response:
            log_q_marked = -compute_softplus(logits + beta)
            c = -np.expm1(log_q_marked)
        log_never_caught = log_q.sum(axis=0)
        detection = -np.expm1(log_never_caught)
        unseen_odds = np.exp(log_never_caught) / detection
        hazard_gradient = self._sum_design(p, np.zeros_like(detection))
        return _Probabilities(p, c, log_q, log_q_marked, detection, unseen_odds, hazard_gradient)

    def estimate_unseen(self, probabilities: _Probabilities) -> tuple[FloatArray, FloatArray]:
        """Return the number unseen in each class (classes,), and its gradient (classes, parameters)."""
        unseen = self.animals.counts * probabilities.unseen_odds
        return unseen, -(unseen / probabilities.detection * probabilities.hazard_gradient).T

    def compute_expected_information(self, probabilities: _Probabilities) -> FloatArray:
        log_q = probabilities.log_q
        marked_probability = -np.expm1(log_q.cumsum(axis=0) - log_q) / probabilities.detection
        return self._compute_information(probabilities, marked_probability)

    def _compute_information(self, probabilities: _Probabilities, marked: FloatArray) -> FloatArray:
        """`marked` is, by cell, the indicator of an earlier capture or its expectation."""
        counts = self.animals.counts
        p, c, odds = probabilities.p, probabilities.c, probabilities.unseen_odds
        marked_weights = counts * marked * c * (1 - c)
        weights = marked_weights + counts * (1 - marked + odds) * p * (1 - p)
        gradient = probabilities.hazard_gradient
        conditioning = (gradient * (counts * odds / probabilities.detection)) @ gradient.T
        return np.asarray(self._sum_outer_products(weights, marked_weights) - conditioning)

    def _sum_design(self, weights: FloatArray, marked_sums: FloatArray) -> FloatArray:
        """Return, by parameter and class, the sum over occasions of `weights` (by cell) times the design vector.

        `marked_sums` (by class) is the part of the sum of `weights` that applies to marked animals.
        """
        blocks = [self._occasion_design.T @ weights]
        if self.has_response:
            blocks.append(marked_sums)
        blocks.append(weights.sum(axis=0) * self.animals.covariates.T)
        return np.vstack(blocks)

    def _sum_outer_products(self, weights: FloatArray, marked_weights: FloatArray) -> FloatArray:
        """Return the sum over cells of `weights` times the outer product of the design vector.

        `marked_weights` is the part of `weights` that applies to marked animals.
        """
        covariates = self.animals.covariates
        marked_sums = marked_weights.sum(axis=0)
        by_occasion = [weights.sum(axis=1)[:, None] * self._occasion_design]
        beta_rows = []
        if self.has_response:
            by_occasion.append(marked_weights.sum(axis=1))
            beta_rows.append(self._sum_design(marked_weights, marked_sums).sum(axis=1))
        by_occasion.append(weights @ covariates)
        alpha_rows = self._occasion_design.T @ np.column_stack(by_occasion)
        gamma_rows = covariates.T @ self._sum_design(weights, marked_sums).T
        return np.vstack([alpha_rows, *beta_rows, gamma_rows])

    @cached_property
    def _occasion_design(self) -> FloatArray:
        """Shape (occasions, alphas)."""
        t = self.animals.caught.size
        return np.eye(t) if self.by_occasion else np.ones((t, 1))

    @cached_property
    def _is_marked(self) -> FloatArray:
        """By cell, 1 after the first capture and otherwise 0."""
        return (np.arange(self.animals.caught.size)[:, None] > self.animals.first_occasions).astype(float)

    @cached_property
    def _recapture_count(self) -> float:
        return float(self.animals.caught.sum() - self.animals.counts.sum())

    @cached_property
    def _capture_totals(self) -> FloatArray:
        """The sum of the design vector over all captures: the sufficient statistic of each parameter."""
        totals = np.empty(self.parameter_count)
        totals[self.parameter_slices["alpha"]] = self.animals.caught @ self._occasion_design
        totals[self.parameter_slices["beta"]] = self._recapture_count
        totals[self.parameter_slices["gamma"]] = self.animals.covariates.T @ self.animals.capture_counts
        return totals

    @cached_property
    def _start_size(self) -> float:
        """An approximate N, for homogeneous animals."""
        seen = float(self.animals.counts.sum())
        return seen * (1 + seen / (2 * self._recapture_count + 1))


@dataclass(frozen=True, eq=False)
class HugginsFit:
    """The arrays hold estimates only if `status` is `CONVERGED`."""

    status: FitStatus
    maximum: MaximumLikelihoodFit
    unseen: FloatArray
    """Shape (classes,)."""
    unseen_gradient: FloatArray
    """Shape (classes, parameters)."""
    sampling_variance: FloatArray
    """Shape (classes,): the sum of (1 - P) / P^2, which is the variance of the estimate for known parameters."""

    @property
    def log_likelihood(self) -> float:
        return float(self.maximum.log_likelihood[0])

    def compute_standard_error(self, classes: BoolArray | slice = slice(None)) -> float:
        """Return the standard error of the estimated size of `classes` together."""
        gradient = self.unseen_gradient[classes].sum(axis=0, keepdims=True)
        return float(np.sqrt(self.sampling_variance[classes].sum() + self.maximum.compute_variance(gradient)[0]))


@np.errstate(all="ignore")
def fit_huggins(animals: AnimalClasses, progress: Progress, *, by_occasion: bool, has_response: bool) -> HugginsFit:
    """Variances come from the observed information or, with covariates, from the expected information, as in VGAM
    (Yee et al. 2015). The two differ only in a model that `has_response`."""
    model = HugginsModel(animals, by_occasion, has_response)
    maximum = fit_maximum_likelihood(model, progress, tolerance=1e-9 + 1e-15 * animals.counts.sum())
    probabilities = model.compute_probabilities(maximum.params[0])
    unseen, gradient = model.estimate_unseen(probabilities)
    (status,) = maximum.statuses
    if status is FitStatus.CONVERGED and math.isnan(unseen.sum()):
        status = FitStatus.NOT_CONVERGED
    if status is FitStatus.CONVERGED and has_response and animals.covariates.size:
        information, _ = make_positive_definite(model.compute_expected_information(probabilities)[None])
        maximum = replace(maximum, information=information)
    return HugginsFit(status, maximum, unseen, gradient, unseen / probabilities.detection)
