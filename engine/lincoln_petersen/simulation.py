"""Replicates of a two-sample study, for the What-if view."""

from dataclasses import dataclass

import numpy as np

from engine.inference.intervals import ExactInterval
from engine.lincoln_petersen.likelihood import TwoSampleLikelihood
from engine.progress import Progress
from engine.simulation.animals import simulate_recaptures
from engine.simulation.headlines import RunHeadlines
from engine.simulation.violations import MARKING_VIOLATIONS, AssumptionViolations


@dataclass(frozen=True)
class TwoSampleSimulator:
    """A `Simulator` that holds both sample sizes at their observed values."""

    likelihood: TwoSampleLikelihood
    exact_interval: ExactInterval
    supported_violations = MARKING_VIOLATIONS
    default_run_count = 10_000
    batch_size = 10_000

    def run(
        self,
        true_size: int,
        violations: AssumptionViolations,
        run_count: int,
        generator: np.random.Generator,
        progress: Progress,
    ) -> RunHeadlines:
        catch_sizes = np.array([self.likelihood.marked, self.likelihood.caught], dtype=np.int64)
        recaptured = simulate_recaptures(true_size, catch_sizes, violations, run_count, generator, progress)[:, 1]
        outcomes, indices = np.unique(recaptured.astype(float), return_inverse=True)
        replicates = self.likelihood.with_outcome(outcomes)
        columns = np.array([replicates.min_size, replicates.mle, *self.exact_interval.compute_limits(replicates)])
        return RunHeadlines(*columns[:, indices])
