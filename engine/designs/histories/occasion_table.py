"""Log-linear models with an effect for each occasion, summed over all histories without enumerating them.

If occasion j multiplies the mean of a history by b_j, the histories with k captures together have the factor e_k(b),
the elementary symmetric polynomial, in place of the C(t, k) of equal occasions. So the table has one cell for each k.
Occasions with the same catch have the same b at the maximum, so they form one class with one parameter.
In this module `log_effects` is log b, of shape (models, classes), and `class_sizes` counts each class's occasions.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.loglinear.table import LogLinearTable, TableDerivatives
from engine.numerics.arrays import FloatArray, IndexArray, Pair

# Two classes whose log effects differ by less than this are treated as equal.
_TIE_TOLERANCE = 1e-5


@dataclass(frozen=True, eq=False)
class OccasionTable(LogLinearTable):
    """The coefficients of the design are followed by log b for each class but the first, whose b is 1."""

    caught: FloatArray
    """The total catch of each class's occasions, of shape (classes,)."""
    class_sizes: IndexArray

    @cached_property
    def score_scale(self) -> FloatArray:
        return np.hstack([super().score_scale, np.tile(self.caught[1:], (len(self.design), 1))])

    def get_log_effects(self, theta: FloatArray) -> FloatArray:
        log_effects = theta[:, -self.caught.size :].copy()
        log_effects[:, 0] = 0
        return log_effects

    def compute_derivatives(self, models: IndexArray, theta: FloatArray) -> TableDerivatives:
        design = self.design[models]
        column_count = design.shape[2]
        log_effects = self.get_log_effects(theta)
        log_polynomials = compute_log_symmetric_polynomials(log_effects.repeat(self.class_sizes, axis=1))
        inclusion = compute_inclusion_probabilities(log_effects, log_polynomials)
        log_means = log_polynomials[:, 1:] + (design @ theta[:, :column_count, None])[:, :, 0]
        jacobian = np.concatenate([design, (inclusion * self.class_sizes)[:, :, 1:]], axis=2)
        marginal = self._compute_poisson_derivatives(log_means, jacobian)
        # To the marginal likelihood of the capture frequencies, add that of the occasions given the frequencies.
        value = marginal.log_likelihood + log_effects @ self.caught - log_polynomials[:, 1:] @ self.counts
        expected_caught, products = compute_catch_moments(
            log_effects, self.class_sizes, inclusion, np.exp(marginal.log_means)
        )
        marginal.score[:, column_count:] = (self.caught - expected_caught)[:, 1:]
        marginal.information[:, column_count:, column_count:] = products[:, 1:, 1:]
        return marginal._replace(log_likelihood=value)


def compute_log_symmetric_polynomials(log_effects: FloatArray) -> FloatArray:
    """Return log e_k for k = 0..t, of shape (models, t + 1). Here `log_effects` has a column for each occasion.

    Each occasion in turn replaces e_k by e_k + b e_(k-1).
    """
    log_polynomials = np.full((log_effects.shape[1] + 1, len(log_effects)), -np.inf)
    log_polynomials[0] = 0
    for degree, log_effect in enumerate(log_effects.T, start=1):
        updated = log_polynomials[1 : degree + 1]
        np.logaddexp(updated, log_polynomials[:degree] + log_effect, out=updated)
    return log_polynomials.T


def compute_inclusion_probabilities(log_effects: FloatArray, log_polynomials: FloatArray) -> FloatArray:
    """Return p_j(k), the probability that an animal caught k times was caught on a given occasion of class j.

    The result is indexed by [model, k - 1, j].

    p_j(k) = r (1 - p_j(k - 1)) with r = b_j e_(k-1) / e_k. The recursion is stable forwards from p_j(0) = 0 while
    r < 1, and backwards from p_j(t) = 1 while r > 1, so each probability is taken from its stable direction.
    """
    model_count = len(log_effects)
    log_r = (log_polynomials[:, :-1] - log_polynomials[:, 1:]).T[:, :, None] + log_effects
    # Both directions run in one loop, side by side along the axis of the models.
    factors = np.exp(np.minimum(np.concatenate([log_r, -log_r[::-1]], axis=1), 0))
    sequence = np.zeros((len(factors) + 1, *factors.shape[1:]))
    for factor, previous, current in zip(factors, sequence, sequence[1:], strict=False):
        np.multiply(factor, 1 - previous, out=current)
    forward = sequence[1:, :model_count]
    backward = 1 - sequence[-2::-1, model_count:]
    return np.where(log_r <= 0, forward, backward).transpose(1, 0, 2)


def compute_catch_moments(
    log_effects: FloatArray, class_sizes: IndexArray, inclusion: FloatArray, means: FloatArray
) -> Pair:
    """Return the expected sums over animals of x_i and of x_i x_j, where x_i is an animal's captures in class i.

    Their shapes are (models, classes) and (models, classes, classes). `means` (models, t) are the expected frequencies.
    With m_i the number caught on occasion i and at least one other, the number caught on both occasions i and j is
    (b_j m_i - b_i m_j) / (b_j - b_i). Occasions with equal b divide equally the remainder of their row's known total.
    """
    other_capture_counts = np.arange(means.shape[1])
    # For k = 1..t captures: 1, whether k > 1, and k - 1.
    weights = np.array([np.ones(means.shape[1]), other_capture_counts > 0, other_capture_counts])
    caught, caught_elsewhere, row_totals = ((means[:, None, :] * weights) @ inclusion).transpose(1, 0, 2)
    differences = log_effects[:, :, None] - log_effects[:, None, :]
    is_tied = np.abs(differences) < _TIE_TOLERANCE
    first_terms = caught_elsewhere[:, :, None] / -np.expm1(np.where(is_tied, np.inf, differences))
    joint = first_terms + first_terms.transpose(0, 2, 1)
    remainder_per_tie = (row_totals - joint @ class_sizes) / np.maximum(is_tied @ class_sizes - 1, 1)
    joint = np.where(is_tied, (remainder_per_tie[:, :, None] + remainder_per_tie[:, None, :]) / 2, joint)
    # Sum over the pairs of distinct occasions, then add each occasion with itself.
    products = joint * (np.outer(class_sizes, class_sizes) - np.diag(class_sizes))
    indices = np.arange(class_sizes.size)
    products[:, indices, indices] += caught * class_sizes
    return caught * class_sizes, products
