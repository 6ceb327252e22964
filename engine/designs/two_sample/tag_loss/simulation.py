"""Replicates of two samples with lost tags, for the What-if and Population views."""

from dataclasses import dataclass, replace

import numpy as np

from engine.designs.two_sample.tag_loss.sample import TagCounts, build_model
from engine.progress import Progress
from engine.settings import Settings
from engine.simulation.animals import simulate_recaptures
from engine.simulation.headlines import RunHeadlines
from engine.simulation.sampling import Counts
from engine.simulation.violations import AssumptionViolations

_NUMPY_HYPERGEOMETRIC_LIMIT = 10**9


def simulate_tags(
    tags: TagCounts, retention: float, in_both_samples: Counts, generator: np.random.Generator
) -> tuple[Counts, Counts, Counts]:
    """Return how many of those `in_both_samples` are recognized, have both tags, and have one of two.

    All the arrays have the shape (runs,).
    """
    marked, double_marked = tags.counts.marked, tags.double_marked
    if marked < _NUMPY_HYPERGEOMETRIC_LIMIT:
        double = generator.hypergeometric(double_marked, marked - double_marked, in_both_samples)
    else:
        double = generator.binomial(in_both_samples, double_marked / marked)
    probabilities = [retention**2, 2 * retention * (1 - retention), (1 - retention) ** 2]
    both_tags, one_tag, _ = generator.multinomial(double, probabilities).T
    single_tag = generator.binomial(in_both_samples - double, retention)
    return both_tags + one_tag + single_tag, both_tags, one_tag


@dataclass(frozen=True)
class TagLossSimulator:
    """A `Simulator` that holds the numbers marked, double-tagged and caught at their observed values."""

    tags: TagCounts
    retention: float
    settings: Settings
    supported_violations = ("trap_response", "heterogeneity", "immigration")
    default_run_count = 2000
    batch_size = 500

    def run(
        self,
        true_size: int,
        violations: AssumptionViolations,
        run_count: int,
        generator: np.random.Generator,
        progress: Progress,
    ) -> RunHeadlines:
        catch_sizes = np.array([self.tags.counts.marked, self.tags.counts.caught])
        in_both_samples = simulate_recaptures(true_size, catch_sizes, violations, run_count, generator, progress)[:, 1]
        recaptured, both_tags, one_tag = simulate_tags(self.tags, self.retention, in_both_samples, generator)
        observed = build_model([self.tags] * run_count)
        known_retention = observed.known_retention
        if self.tags.known_retention is not None and (se := self.tags.known_retention[1]):
            known_retention = generator.normal(self.retention, se, run_count).clip(0.001, 0.999)
        model = replace(
            observed,
            recaptured=recaptured.astype(float),
            recaptured_both_tags=both_tags.astype(float),
            recaptured_one_tag=one_tag.astype(float),
            known_retention=known_retention,
        )
        lower, upper = model.compute_size_limits(model.compute_retention_limits(self.settings.z), self.settings)
        return RunHeadlines(model.estimate_seen(lower), model.estimate_size(model.retention), lower, upper)
