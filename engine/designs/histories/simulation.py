"""Simulation of a study with covariates, animal by animal, with optional violations of the assumptions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.designs.histories import messages
from engine.designs.histories.covariate_models import CovariateModel
from engine.designs.histories.covariates import MAX_CELLS
from engine.designs.histories.individuals import Individuals
from engine.progress import Progress, scale_progress
from engine.results.estimates import NO_HEADLINE, Headline
from engine.simulation.animals import compute_arrival_counts, compute_catchability_classes
from engine.simulation.headlines import RunHeadlines
from engine.simulation.violations import MARKING_VIOLATIONS, AssumptionViolations

_CATCHABILITY_LEVEL_COUNT = 12


@dataclass(frozen=True, eq=False)
class CovariateSimulator:
    """Draws samples from one of Huggins's models, and analyses each in the same way as the study."""

    model: CovariateModel
    fit_headline: Callable[[Individuals, Progress], Headline]
    default_run_count: int = 30
    supported_violations: tuple[str, ...] = MARKING_VIOLATIONS
    batch_size: int = 1

    def run(
        self,
        true_size: int,
        violations: AssumptionViolations,
        run_count: int,
        generator: np.random.Generator,
        progress: Progress,
    ) -> RunHeadlines:
        max_size = MAX_CELLS // self.model.occasion_mask.size
        if true_size > max_size:
            raise messages.TOO_LARGE_TO_SIMULATE.build(limit=max_size)
        seen = []
        headlines = []
        for run in range(run_count):
            sample = self.draw_sample(true_size, violations, generator)
            run_progress = scale_progress(progress, run / run_count, (run + 1) / run_count)
            seen.append(len(sample.present))
            headlines.append(self.fit_headline(sample, run_progress) if sample.present.size else NO_HEADLINE)
        return RunHeadlines.from_headlines(seen, headlines)

    def draw_sample(
        self, true_size: int, violations: AssumptionViolations, generator: np.random.Generator
    ) -> Individuals:
        """Each simulated animal has the covariates of an observed animal, its source, drawn with weight 1 / P.

        An animal that loses its mark ends its history and continues as an unmarked animal.
        """
        t = self.model.occasion_mask.size
        arrival_occasions = np.repeat(np.arange(t), compute_arrival_counts(true_size, violations, t))
        animal_count = arrival_occasions.size
        weights = 1 + self.model.fit.unseen
        sources = generator.choice(weights.size, animal_count, p=weights / weights.sum())
        levels, level_probabilities = compute_catchability_classes(violations.heterogeneity, _CATCHABILITY_LEVEL_COUNT)
        catchability = generator.choice(levels, animal_count, p=level_probabilities)
        p_unmarked = self.model.compute_capture_probabilities(is_marked=False)
        p_marked = self.model.compute_capture_probabilities(is_marked=True) * (1 + violations.trap_response)

        present = np.zeros((animal_count, t), dtype=bool)
        ended_sources, ended_histories = [], []
        for j in range(t):
            loses_mark = present.any(axis=1) & (generator.random(animal_count) < violations.marks_lost)
            ended_sources.append(sources[loses_mark])
            ended_histories.append(present[loses_mark])
            present[loses_mark] = False
            p = np.where(present.any(axis=1), p_marked[sources, j], p_unmarked[sources, j]) * catchability
            present[:, j] = (generator.random(animal_count) < p) & (arrival_occasions <= j)
        sources = np.concatenate([*ended_sources, sources])
        present = np.concatenate([*ended_histories, present])
        is_seen = present.any(axis=1)
        return self.model.individuals.resample(sources[is_seen], present[is_seen])
