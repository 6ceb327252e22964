"""Replicates of a stratified study, from the fitted run, efficiencies and movement."""

from dataclasses import dataclass, replace

import numpy as np

from engine.designs.stratified.run import RunEstimate, estimate_run
from engine.designs.stratified.strata import Strata
from engine.progress import NO_PROGRESS, Progress, scale_progress
from engine.results.estimates import NO_HEADLINE
from engine.simulation import messages
from engine.simulation.animals import compute_catchability_classes
from engine.simulation.headlines import RunHeadlines
from engine.simulation.violations import AssumptionViolations


def simulate_strata(
    run: RunEstimate, true_size: int, violations: AssumptionViolations, generator: np.random.Generator
) -> Strata:
    """Return new catches from a population of `true_size`, with the same releases and the same strata sampled."""
    strata = run.strata
    marked = strata.marked.astype(np.int64)
    if true_size < marked.sum():
        raise messages.TRUE_SIZE_TOO_SMALL.build(true_size=true_size, catch_size=int(marked.sum()))
    catchability, proportions = compute_catchability_classes(violations.heterogeneity)
    efficiencies = np.where(strata.is_sampled, run.efficiencies[1], 0)
    # The marked were caught once, so the more catchable classes are over-represented among them.
    marked_rates = np.minimum(np.outer(efficiencies, catchability) * (1 + violations.trap_response), 1)
    marked_efficiencies = marked_rates @ (proportions * catchability)
    unmarked_efficiencies = np.minimum(np.outer(efficiencies, catchability), 1) @ proportions

    passing = generator.multinomial(marked, run.movement / run.movement.sum(axis=1, keepdims=True))
    caught_again = generator.binomial(passing, np.minimum(marked_efficiencies, 1))
    recaptured = generator.binomial(caught_again, 1 - violations.marks_lost)
    weights = np.maximum(run.sizes[1] - run.marked_passing, 1e-9)
    unmarked_passing = generator.multinomial(true_size - marked.sum(), weights / weights.sum())
    unmarked = generator.binomial(unmarked_passing, np.minimum(unmarked_efficiencies, 1))
    unmarked += (caught_again - recaptured).sum(axis=0)
    return replace(strata, recaptured=recaptured.astype(float), unmarked=np.where(strata.is_counted, unmarked, 0.0))


@dataclass(frozen=True, eq=False)
class StratifiedSimulator:
    fitted_run: RunEstimate
    confidence: float
    supported_violations = ("marks_lost", "trap_response", "heterogeneity")
    default_run_count = 40
    batch_size = 2

    def run(
        self,
        true_size: int,
        violations: AssumptionViolations,
        run_count: int,
        generator: np.random.Generator,
        progress: Progress = NO_PROGRESS,
    ) -> RunHeadlines:
        seen_counts, headlines = [], []
        for index in range(run_count):
            strata = simulate_strata(self.fitted_run, true_size, violations, generator)
            seen_counts.append(strata.seen)
            if strata.recaptured.any():
                run_progress = scale_progress(progress, index / run_count, (index + 1) / run_count)
                headlines.append(estimate_run(strata, (), self.confidence, run_progress).build_headline(""))
            else:
                headlines.append(NO_HEADLINE)
        return RunHeadlines.from_headlines(seen_counts, headlines)
