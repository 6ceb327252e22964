"""The likelihood of a closed population with occasion effects, a behavioural response and heterogeneity:

    logit p = alpha_j + beta (if caught before) + sigma z, with z standard normal across animals.

It is conditional on being caught, and z is integrated over a grid.

A row of parameters holds the t alphas, beta and sigma. Array shapes use these axes:

    c  the classes of animals, by first capture, last exposure and number of captures. The last is those never caught;
    a  the 2t trials: each occasion for an unmarked animal, then each occasion for a marked one;
    m  the rows of parameters;
    q  the grid of z;
    s  the strata of all the studies.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.inference.newton import Derivatives
from engine.numerics.arrays import FloatArray, IndexArray, Pair

_MIN_LOG_PROBABILITY = -500


@dataclass(frozen=True)
class MtbhLikelihood:
    first_occasions: IndexArray
    """Shape (c,); t for those never caught."""
    last_occasions: IndexArray
    """Shape (c,): the last occasion of exposure. It is t - 1, except for animals that were not released."""
    capture_counts: FloatArray
    """Shape (c,): the number of captures of one animal."""
    class_counts: FloatArray
    """Shape (c, s): the number of animals; 0 for those never caught."""
    caught: FloatArray
    """Shape (s, t)."""
    thinning: FloatArray
    """Shape (s,): the fraction of the singletons (animals caught once) that was kept. Thinning them multiplies the odds
    of never being caught by that fraction, and has no other effect."""

    @property
    def occasion_count(self) -> int:
        return int(self.caught.shape[1])

    @property
    def elements_per_row(self) -> int:
        """The size of the working arrays for one row of parameters."""
        return self._z.size * sum(self._exposure.shape)

    def compute_unseen_odds(self, params: FloatArray, strata: IndexArray) -> Pair:
        """Return the odds of never being caught (m,), and the gradient of their log (m, t + 2).

        Row i of `params` (m, t + 2) is for stratum `strata[i]`.
        """
        probabilities, (z_posterior,), (log_never_caught,) = self._integrate_z(params, slice(-1, None))
        p = probabilities[: self.occasion_count]
        detection = -np.expm1(log_never_caught)
        odds = np.exp(np.maximum(log_never_caught, _MIN_LOG_PROBABILITY)) / detection / self.thinning[strata]
        # The gradient of -log P(never caught), which does not depend on beta.
        by_alpha = np.vecdot(p, z_posterior).T
        by_sigma = (p.sum(axis=0) * z_posterior) @ self._z
        hazard_gradient = np.column_stack([by_alpha, np.zeros(len(params)), by_sigma])
        return odds, -hazard_gradient / detection[:, None]

    def compute_derivatives(self, params: FloatArray, strata: IndexArray) -> Derivatives:
        """Row i of `params` (m, t + 2) is for stratum `strata[i]`.

        The derivatives are first found as if the expected number unseen had been counted. The information is then the
        complete-data information, for known z, minus the variance of the score over z (Louis 1982), minus the
        contribution of that count.
        """
        t = self.occasion_count
        exposure = self._exposure
        probabilities, z_posterior, log_marginal = self._integrate_z(params, slice(None))
        counts = self.class_counts[:, strata]
        capture_totals = self._capture_totals[strata]
        seen = counts.sum(axis=0)
        detection = -np.expm1(log_marginal[-1])
        value = np.vecdot(params, capture_totals) + (counts * log_marginal).sum(axis=0) - seen * np.log(detection)
        counts[-1] = seen * np.exp(log_marginal[-1]) / detection

        # Given z, each animal subtracts g from the score. For alpha_j, g is its capture probability on occasion j.
        # Shapes (c, m, q).
        g_beta = _apply_matrix(exposure[:, t:], probabilities[t:])
        g_sigma = (_apply_matrix(exposure, probabilities) - self.capture_counts[:, None, None]) * self._z
        # The posterior means over z, of shapes (m, c, a) and (m, c, t + 2).
        mean_probabilities = _sum_products_over_z(z_posterior, probabilities) * exposure
        mean_g = np.empty((len(params), len(exposure), t + 2))
        mean_g[..., :t] = mean_probabilities[..., :t] + mean_probabilities[..., t:]
        mean_g[..., t] = np.vecdot(z_posterior, g_beta).T
        mean_g[..., t + 1] = np.vecdot(z_posterior, g_sigma).T
        score = capture_totals - (counts.T[:, None] @ mean_g)[:, 0]

        information = self._compute_information_terms(probabilities, z_posterior * counts[..., None], g_beta, g_sigma)
        counts[-1] -= counts[-1] / detection
        return value, score, information + (mean_g.mT * counts.T[:, None]) @ mean_g

    def _compute_information_terms(
        self, probabilities: FloatArray, animals: FloatArray, g_beta: FloatArray, g_sigma: FloatArray
    ) -> FloatArray:
        """Return the complete-data information minus the sum of g g' over the animals, of shape (m, t + 2, t + 2).

        `animals` (c, m, q) is the expected number of each class at each z.
        """
        t = self.occasion_count
        z = self._z
        beta, sigma = t, t + 1
        # Shapes (a, m, q).
        exposed = _apply_matrix(self._exposure.T, animals)
        captures = exposed * probabilities
        variances = captures * (1 - probabilities)
        # Shapes (a, m): the terms of each trial that pair its alpha with itself, with beta and with sigma.
        animals_g_sigma = animals * g_sigma
        diagonal_terms = variances @ np.ones(z.size)
        beta_terms = -np.vecdot(probabilities, _apply_matrix(self._exposure.T, animals * g_beta))
        sigma_terms = variances @ z - np.vecdot(probabilities, _apply_matrix(self._exposure.T, animals_g_sigma))

        upper = np.zeros((animals.shape[1], t + 2, t + 2))
        # For occasions i <= j, an animal that is exposed on j was exposed on i. If marked on i, it is marked on j.
        p, c = probabilities[:t], probabilities[t:]
        upper[:, :t, :t] = -_sum_products_over_z(p, captures[:t] + captures[t:])
        for last_occasion in np.unique(self.last_occasions):
            marked = _apply_matrix(self._exposure[:, t:].T * (self.last_occasions == last_occasion), animals)
            upper[:, :t, : last_occasion + 1] -= _sum_products_over_z((c - p) * marked, c[: last_occasion + 1])
        upper[:, range(t), range(t)] += (diagonal_terms[:t] + diagonal_terms[t:]).T
        upper[:, :t, beta] = (diagonal_terms[t:] + beta_terms[:t] + beta_terms[t:]).T
        upper[:, :t, sigma] = (sigma_terms[:t] + sigma_terms[t:]).T
        upper[:, beta, beta] = (diagonal_terms + beta_terms)[t:].sum(axis=0)
        upper[:, beta, sigma] = sigma_terms[t:].sum(axis=0)
        upper[:, sigma, sigma] = variances.sum(axis=0) @ z**2 - np.vecdot(animals_g_sigma, g_sigma).sum(axis=0)
        return np.where(np.tri(t + 2, dtype=bool), upper.mT, upper)

    def _integrate_z(self, params: FloatArray, classes: slice) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the capture probability of each trial (a, m, q), the posterior of z given each of `classes`
        (c, m, q), and the log probability of a history in the class, without the factors that are free of z (c, m)."""
        alpha, beta, sigma = params.T[:-2], params.T[-2], params[:, -1:]
        individual_effect = sigma * self._z
        odds = np.exp(np.concatenate([alpha, alpha + beta]))[..., None] * np.exp(individual_effect)
        log_joint = self.capture_counts[classes, None, None] * individual_effect
        log_joint -= _apply_matrix(self._exposure[classes], np.log1p(odds))
        log_joint += self._log_z_weights
        log_maximum = log_joint.max(axis=2)
        z_posterior = np.exp(log_joint - log_maximum[..., None])
        marginal = z_posterior @ np.ones(self._z.size)
        z_posterior /= marginal[..., None]
        return odds / (1 + odds), z_posterior, log_maximum + np.log(marginal)

    @cached_property
    def _z(self) -> FloatArray:
        # More occasions narrow the posterior of each animal's z, which then needs a finer grid.
        return np.linspace(-4.5, 4.5, int(11 + 3 * math.sqrt(self.occasion_count)))

    @cached_property
    def _log_z_weights(self) -> FloatArray:
        return np.asarray(-(self._z**2) / 2 - np.logaddexp.reduce(-(self._z**2) / 2))

    @cached_property
    def _exposure(self) -> FloatArray:
        """Shape (c, a): 1 if the animals of the class undergo the trial, and otherwise 0."""
        is_marked = np.arange(self.occasion_count) > self.first_occasions[:, None]
        is_exposed = np.arange(self.occasion_count) <= self.last_occasions[:, None]
        return np.hstack([is_exposed & ~is_marked, is_exposed & is_marked]).astype(float)

    @cached_property
    def _capture_totals(self) -> FloatArray:
        """Shape (s, t + 2): the coefficient of each parameter in the part of the log-likelihood that is free of z."""
        recaptures = self.caught.sum(axis=1) - self.class_counts.sum(axis=0)
        return np.column_stack([self.caught, recaptures, np.zeros_like(recaptures)])


def _apply_matrix(matrix: FloatArray, values: FloatArray) -> FloatArray:
    """Multiply `matrix` (i, j) by `values` (j, m, q) to give shape (i, m, q)."""
    return np.asarray((matrix @ values.reshape(len(values), -1)).reshape(-1, *values.shape[1:]))


def _sum_products_over_z(left: FloatArray, right: FloatArray) -> FloatArray:
    """Multiply `left` (i, m, q) by `right` (j, m, q) and sum over q, to give shape (m, i, j)."""
    return np.asarray(left.swapaxes(0, 1) @ right.transpose(1, 2, 0))
