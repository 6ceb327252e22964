"""Replicates of a study with repeated samples, for the What-if view."""

from dataclasses import dataclass

import numpy as np

from engine.designs.schnabel.likelihood import SchnabelLikelihood
from engine.progress import Progress
from engine.simulation.animals import simulate_recaptures
from engine.simulation.headlines import RunHeadlines
from engine.simulation.sampling import Counts
from engine.simulation.violations import MARKING_VIOLATIONS, AssumptionViolations


@dataclass(frozen=True)
class SchnabelSimulator:
    """A `Simulator` with the observed catch sizes, in which every animal caught is marked and released."""

    caught: Counts
    cutoff: float
    supported_violations = MARKING_VIOLATIONS

    @property
    def batch_size(self) -> int:
        return min(20_000 // self.caught.size, 2000)

    @property
    def default_run_count(self) -> int:
        return 1000 if self.caught.size > 10 else 2000

    def run(
        self,
        true_size: int,
        violations: AssumptionViolations,
        run_count: int,
        generator: np.random.Generator,
        progress: Progress,
    ) -> RunHeadlines:
        recaptured = simulate_recaptures(true_size, self.caught, violations, run_count, generator, progress)
        newly_marked = (self.caught - recaptured).astype(float)
        marked_at_large = newly_marked.cumsum(axis=1) - newly_marked
        replicates = SchnabelLikelihood(marked_at_large, self.caught.astype(float), recaptured.astype(float))
        limits = replicates.compute_interval(self.cutoff, replicates.goodness_of_fit.dispersion)
        return RunHeadlines(newly_marked.sum(axis=1), np.asarray(replicates.mle), *limits)
