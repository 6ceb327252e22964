"""Simulated repetitions of a removal study, each analysed as the headline is."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.designs.removal.heterogeneity import MIN_HETEROGENEITY_PASSES, fit_heterogeneity
from engine.designs.removal.likelihood import RemovalLikelihood
from engine.designs.removal.regressions import LeslieRegression, combine_regressions
from engine.designs.removal.unequal_effort import build_likelihood
from engine.numerics.arrays import FloatArray
from engine.progress import Progress
from engine.settings import Settings
from engine.simulation.animals import simulate_removals
from engine.simulation.headlines import RunHeadlines
from engine.simulation.violations import AssumptionViolations

_VIOLATION_NAMES = ("heterogeneity", "immigration")
# Each run has a grid posterior, and a simulation can be cancelled only between chunks.
_HETEROGENEITY_CHUNK_SIZE = 300
_MIN_ANIMALS = 50
_MAX_ANIMALS = 10**9


@dataclass(frozen=True)
class CountSimulator:
    effort: FloatArray
    """Of each pass, with a mean of 1."""
    capture_probability: float
    settings: Settings
    supported_violations = _VIOLATION_NAMES
    default_run_count = 2000

    @property
    def batch_size(self) -> int:
        run_count = min(8000 // self.effort.size, 2000)
        return run_count if (self.effort == 1).all() else run_count // 5

    def run(
        self,
        true_size: int,
        violations: AssumptionViolations,
        run_count: int,
        generator: np.random.Generator,
        progress: Progress,
    ) -> RunHeadlines:
        pass_count = self.effort.size
        caught = simulate_removals(
            true_size, pass_count, self.capture_probability, violations, run_count, generator, self.effort
        )
        headlines = np.full((3, run_count), np.nan)
        nonempty_runs = np.flatnonzero(caught.any(axis=1))
        chunk_size = _HETEROGENEITY_CHUNK_SIZE if pass_count >= MIN_HETEROGENEITY_PASSES else run_count
        for start in range(0, nonempty_runs.size, chunk_size):
            progress(start / nonempty_runs.size)
            chunk = nonempty_runs[start : start + chunk_size]
            likelihood = build_likelihood(caught[chunk].astype(float), self.effort)
            headlines[:, chunk] = self._compute_headlines(likelihood)
        return RunHeadlines(caught.sum(axis=1, dtype=float), *headlines)

    def _compute_headlines(self, likelihood: RemovalLikelihood) -> FloatArray:
        """Return the estimates and their two limits, shape (3, runs)."""
        mle = likelihood.mle
        estimates = mle
        dispersion = likelihood.compute_goodness_of_fit().dispersion
        lower, upper = likelihood.compute_interval(self.settings.cutoff, dispersion)
        if likelihood.pass_count >= MIN_HETEROGENEITY_PASSES:
            fit = fit_heterogeneity(likelihood, self.settings)
            estimates = np.where(fit.is_detected, fit.median, mle)
            lower, upper = np.minimum(lower, fit.lower), np.maximum(upper, fit.upper)
        return np.array([np.where(np.isinf(mle), np.inf, estimates), np.where(np.isinf(mle), np.nan, lower), upper])


@dataclass(frozen=True)
class WeightSimulator:
    """Simulates the stock as `animal_count` animals of equal weight."""

    effort: FloatArray
    """Of each pass, with a mean of 1."""
    capture_probability: float
    animal_count: int
    confidence: float
    supported_violations = _VIOLATION_NAMES
    default_run_count = 2000
    batch_size = 500

    @classmethod
    def from_regression(cls, regression: LeslieRegression, stock_weight: float, confidence: float) -> Self:
        """Choose `animal_count` so that simulated catches have the residual variance of the observed ones."""
        mean_effort = regression.effort.mean()
        effort = regression.effort / mean_effort
        p = min(float(regression.q * mean_effort), 0.99)
        fractions = regression.caught / stock_weight
        expected = -np.expm1(np.log1p(-p) * effort) * (1 - fractions.cumsum() + fractions)
        # Among n animals, a catch that is a fraction s of them has a variance of about s/n.
        dispersion = np.square(fractions - expected).sum() / expected.sum() * effort.size / max(effort.size - 2, 1)
        animal_count = max(round(1 / max(dispersion, 1 / _MAX_ANIMALS)), _MIN_ANIMALS)
        return cls(effort, p, animal_count, confidence)

    def run(
        self,
        true_size: int,
        violations: AssumptionViolations,
        run_count: int,
        generator: np.random.Generator,
        progress: Progress,
    ) -> RunHeadlines:
        counts = simulate_removals(
            self.animal_count, self.effort.size, self.capture_probability, violations, run_count, generator, self.effort
        )
        weights = counts.astype(float) * (true_size / self.animal_count)
        fit = combine_regressions(weights, self.effort, self.confidence)
        return RunHeadlines(weights.sum(axis=1), fit.estimate, np.where(fit.is_estimated, fit.lower, np.nan), fit.upper)
