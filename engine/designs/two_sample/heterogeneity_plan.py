"""The plan of a two-sample study whose individuals differ in catchability.

Each individual's logit p has the same normal effect in both samples, so the marked are the likelier to be caught and
Kn/k is too low. k is taken as normal about its expectation, which without heterogeneity is Robson and Regier's rule.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, ndtr

from engine.designs.two_sample.planning import TwoSamplePlan
from engine.numerics.arrays import FloatArray

_MEAN_LOGITS = np.arange(-40, 20, 0.04)
_SCORES = np.linspace(-7, 7, 57)
_WEIGHTS = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()


@dataclass(frozen=True)
class HeterogeneityPlan:
    target: TwoSamplePlan
    sd: float
    """The standard deviation of logit p between individuals."""

    @cached_property
    def _probabilities(self) -> FloatArray:
        """The capture probability at each of `_MEAN_LOGITS` and `_SCORES`."""
        return np.asarray(expit(_MEAN_LOGITS[:, None] + self.sd * _SCORES))

    def _solve_probabilities(self, sample_sizes: FloatArray) -> FloatArray:
        """Return the capture probabilities, shape (sizes, scores), that give the expected `sample_sizes`."""
        log_proportions = np.log(sample_sizes / self.target.population_size)
        mean_logits = np.interp(log_proportions, np.log(self._probabilities @ _WEIGHTS), _MEAN_LOGITS)
        return np.asarray(expit(mean_logits[:, None] + self.sd * _SCORES))

    def compute_relative_bias(self, marked: float, caught: float) -> float:
        """Return Kn/E(k) over N, minus 1."""
        first, second = self._solve_probabilities(np.array([marked, caught], dtype=float))
        return float((first @ _WEIGHTS) * (second @ _WEIGHTS) / (first * second @ _WEIGHTS) - 1)

    def compute_required_catch(self, marked: FloatArray) -> FloatArray:
        """Return the n from which every larger catch meets the target, for each K in the 1-D array `marked`."""
        size, precision = self.target.population_size, self.target.precision
        first, second = self._solve_probabilities(marked), self._probabilities
        # The expected counts of the two-by-two table, each of shape (values of K, values of n).
        cells = [size * (a * _WEIGHTS) @ b.T for a in (first, 1 - first) for b in (second, 1 - second)]
        recaptured = cells[0]
        recaptured_sd = sum(1 / np.maximum(cell, 1e-30) for cell in cells) ** -0.5
        caught = size * second @ _WEIGHTS
        unbiased = np.outer(first @ _WEIGHTS, caught)
        below, above = (ndtr((unbiased / (1 + sign * precision) - recaptured) / recaptured_sd) for sign in (1, -1))
        # The least probability over this catch and all larger ones, which increases with the catch.
        probabilities = np.minimum.accumulate((above - below)[:, ::-1], axis=1)[:, ::-1]
        required = [np.interp(self.target.confidence, row, caught) for row in probabilities]
        return np.asarray(np.clip(np.ceil(required), 1, size))
