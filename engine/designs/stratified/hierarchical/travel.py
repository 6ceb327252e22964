"""The recaptures of each release, given the capture probabilities p and the distribution π of the lag.

The lag is the number of strata from release to recovery. Its logits are shared by all releases, and π is normalized
over the recovery strata that a release can reach, since every marked individual passes one of them.

The m recaptures of a release are Dirichlet-multinomial over the strata, with shares w ∝ π p and concentration α. Their
number m is binomial with probability P. With the observed shares s, and λ = m/(m + α),

    1/P = λ sum(s/p)/S + (1 - λ)/sum(π p),

where S is the part of π that falls in sampled strata. This is Darroch's (1961) equation if α is small, and the model
with one lag distribution if α is large. If every lag is 0, then P = p.

In array shapes, R counts the releases that could be recaptured, L the lags that were observed, and C the strata.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, gammaln

from engine.designs.stratified.strata import Strata
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray, Pair

# The prior of α is lognormal.
MEDIAN_CONCENTRATION = 15.0
_LOG_CONCENTRATION_SD = 1.5
_MIN_PROBABILITY = 1e-30


@dataclass(frozen=True, eq=False)
class TravelModel:
    stratum_count: int
    release_indices: IndexArray
    """Shape (R,): the index of each release among all the release strata."""
    marked: FloatArray
    """Shape (R,)."""
    recaptured: FloatArray
    """Shape (R, L), as are the fields below."""
    columns: IndexArray
    """The recovery stratum that each lag leads to, or any stratum where `is_reachable` is false."""
    is_reachable: BoolArray
    is_sampled: BoolArray

    @classmethod
    def from_strata(cls, strata: Strata) -> "TravelModel":
        """`strata` must have a recapture."""
        stratum_count = len(strata.recovery_names)
        release_rows, recovery_indices = np.nonzero(strata.recaptured)
        lags = np.unique(recovery_indices - strata.release_indices[release_rows])
        columns = strata.release_indices[:, None] + lags
        is_reachable = (columns >= 0) & (columns < stratum_count)
        columns = columns.clip(0, stratum_count - 1)
        is_sampled = is_reachable & strata.is_sampled[columns]
        recaptured = np.where(is_reachable, np.take_along_axis(strata.recaptured, columns, axis=1), 0)
        rows = np.flatnonzero((strata.marked > 0) & is_sampled.any(axis=1))
        return cls(
            stratum_count,
            rows,
            strata.marked[rows],
            recaptured[rows],
            columns[rows],
            is_reachable[rows],
            is_sampled[rows],
        )

    @property
    def lag_count(self) -> int:
        return int(self.columns.shape[1])

    @cached_property
    def totals(self) -> FloatArray:
        """m, of shape (R,)."""
        return np.asarray(self.recaptured.sum(axis=1))

    def sum_by_stratum(self, values: FloatArray) -> FloatArray:
        """Convert `values` of shape (R, L), which are 0 where a lag is not reachable, to the shape (R, C)."""
        cells = np.arange(len(values))[:, None] * self.stratum_count + self.columns
        sums = np.bincount(cells.ravel(), values.ravel(), len(values) * self.stratum_count)
        return np.asarray(sums.reshape(len(values), self.stratum_count), dtype=float)

    def predict(self, capture_logits: FloatArray, lag_logits: FloatArray, concentration: float) -> "Recaptures":
        """The logits have the shapes (..., C) and (..., L)."""
        weights = np.where(self.is_reachable, np.exp(lag_logits)[..., None, :], 0)
        probabilities = np.maximum(expit(capture_logits), _MIN_PROBABILITY)[..., self.columns]
        return Recaptures(self, probabilities, weights / weights.sum(axis=-1, keepdims=True), concentration)


@dataclass(frozen=True, eq=False)
class Recaptures:
    """The model at given parameters. Only `logits` and `estimate_concentration` allow a leading axis of draws."""

    model: TravelModel
    capture_probabilities: FloatArray
    """p, of shape (R, L)."""
    lag_probabilities: FloatArray
    """π, of shape (R, L)."""
    concentration: float

    @cached_property
    def _sampled_lags(self) -> FloatArray:
        return np.where(self.model.is_sampled, self.lag_probabilities, 0)

    @cached_property
    def _sampled_fraction(self) -> FloatArray:
        """S, of shape (R, 1)."""
        return np.asarray(self._sampled_lags.sum(axis=-1, keepdims=True))

    @cached_property
    def _mean_probability(self) -> FloatArray:
        """sum(π p), of shape (R, 1)."""
        return np.asarray((self._sampled_lags * self.capture_probabilities).sum(axis=-1, keepdims=True))

    @cached_property
    def shares(self) -> FloatArray:
        """w, of shape (R, L)."""
        return self._sampled_lags * self.capture_probabilities / self._mean_probability

    @cached_property
    def _terms(self) -> Pair:
        """The terms of 1/P by lag, from the observed shares and from π. Each has the shape (R, L)."""
        denominator = self.model.totals[:, None] + self.concentration
        observed = self.model.recaptured / (denominator * self.capture_probabilities * self._sampled_fraction)
        return observed, self.concentration / denominator * self.shares / self._mean_probability

    @cached_property
    def _odds_against(self) -> FloatArray:
        """1/P - 1, of shape (R,)."""
        observed, expected = self._terms
        return np.asarray(np.maximum((observed + expected).sum(axis=-1) - 1, 1e-12))

    @property
    def logits(self) -> FloatArray:
        """The logit of P, of shape (R,)."""
        return -np.log(self._odds_against)

    def compute_jacobian(self) -> FloatArray:
        """Return the derivatives of `logits` by the capture logits and then the lag logits, of shape (R, C + L)."""
        observed, expected = self._terms
        by_capture = (observed + expected) * (1 - self.capture_probabilities)
        by_lag = observed.sum(axis=1, keepdims=True) * self._sampled_lags / self._sampled_fraction + expected
        by_lag -= (self._odds_against[:, None] + 1) * self.lag_probabilities
        return np.hstack([self.model.sum_by_stratum(by_capture), by_lag]) / self._odds_against[:, None]

    def compute_logit_variance(self) -> FloatArray:
        """Return the variance of `logits`, of shape (R,), that is due to each release's own distribution of lags."""
        relative_inverses = self._mean_probability / (self.capture_probabilities * self._sampled_fraction)
        share_variance = (self.shares * (relative_inverses - 1) ** 2).sum(axis=1)
        unsampled_odds = np.maximum(1 / self._sampled_fraction[:, 0] - 1, 0)
        return np.asarray(
            share_variance / (self.model.totals + self.concentration + 1) + unsampled_odds / (self.concentration + 1)
        )

    def compute_share_derivatives(self) -> Pair:
        """Return the quasi-likelihood score (C + L,) and information of the observed shares, in the Jacobian's order.

        The Dirichlet-multinomial has the variance of a multinomial of size m (α + 1)/(m + α).
        """
        model = self.model
        scale = (self.concentration + 1) / (model.totals[:, None] + self.concentration)
        sizes = scale * model.totals[:, None]
        slopes = 1 - self.capture_probabilities
        residuals = scale * model.recaptured - sizes * self.shares
        score = np.append(model.sum_by_stratum(residuals * slopes).sum(axis=0), residuals.sum(axis=0))

        # The information is the size times the covariance, under w, of the gradient of log(π p).
        expected = sizes * self.shares
        second_moments = np.diag(
            np.append(model.sum_by_stratum(expected * slopes**2).sum(axis=0), expected.sum(axis=0))
        )
        lag_indices = np.broadcast_to(model.stratum_count + np.arange(model.lag_count), model.columns.shape)
        np.add.at(second_moments, (model.columns, lag_indices), expected * slopes)
        np.add.at(second_moments, (lag_indices, model.columns), expected * slopes)
        means = np.hstack([model.sum_by_stratum(self.shares * slopes), self.shares])
        return score, second_moments - means.T @ (sizes * means)

    def estimate_concentration(self) -> float:
        """Return α after a step toward the maximum of its prior times the likelihood, averaged over the draws."""
        model = self.model
        is_observed = model.recaptured > 0
        counts, shares = model.recaptured[is_observed], self.shares[:, is_observed]
        step = 0.1
        candidates = self.concentration * np.exp([-step, 0, step])
        lower, center, upper = (
            (gammaln(counts + alpha * shares) - gammaln(alpha * shares)).sum() / len(shares)
            + (gammaln(alpha) - gammaln(model.totals + alpha)).sum()
            - (np.log(alpha / MEDIAN_CONCENTRATION) / _LOG_CONCENTRATION_SD) ** 2 / 2
            for alpha in candidates
        )
        curvature = max((2 * center - lower - upper) / step**2, _LOG_CONCENTRATION_SD**-2)
        return float(self.concentration * np.exp(np.clip((upper - lower) / (2 * step) / curvature, -1, 1)))

    def estimate_movement(self) -> FloatArray:
        """Return the fraction of each release that passed in each stratum, of shape (R, C)."""
        model = self.model
        sampled = (model.recaptured + self.concentration * self.shares) / self.capture_probabilities
        sampled *= self._sampled_fraction / sampled.sum(axis=1, keepdims=True)
        fractions = np.where(model.is_sampled, sampled, self.lag_probabilities)
        return model.sum_by_stratum(fractions)
