"""Simulated repeats of a study, in which older items may be more likely to be seen."""

from dataclasses import dataclass

import numpy as np

from engine.designs.serials import messages
from engine.designs.serials.models import KnownFirst, SerialModel, UnknownFirst
from engine.inference.intervals import ExactInterval
from engine.progress import Progress
from engine.simulation.sampling import draw_unseen_in_gaps, draw_weighted
from engine.simulation.violations import AssumptionViolations, RunOutcomes

_MAX_AGE_BANDS = 12


@dataclass(frozen=True)
class SerialSimulator:
    """The serials are cut into age bands of equal catchability, and only each sample's extremes are drawn."""

    model: SerialModel
    interval: ExactInterval
    is_first_inferred: bool
    """If so, the headline's interval also includes the one for an unknown first serial."""
    supported_violations = ("age_bias",)
    default_run_count = 10_000
    batch_size = 10_000

    def run(
        self,
        truth: int,
        violations: AssumptionViolations,
        run_count: int,
        generator: np.random.Generator,
        progress: Progress,
    ) -> RunOutcomes:
        sample_size = self.model.min_sampleable_size
        if truth < sample_size:
            raise messages.POPULATION_TOO_SMALL.build(size=truth, count=sample_size)
        band_count = min(_MAX_AGE_BANDS, truth) if violations.age_bias else 1
        edges = np.array([truth * band // band_count for band in range(band_count + 1)])
        widths = np.diff(edges)
        weights = np.geomspace(1 + violations.age_bias, 1, band_count)
        # Shape (bands, runs).
        seen = draw_weighted(np.tile(widths[:, None], run_count), weights, sample_size, generator, progress)
        run_indices = np.arange(run_count)

        top_band = band_count - 1 - (seen[::-1] > 0).argmax(axis=0)
        top_seen = seen[top_band, run_indices]
        unseen_above = draw_unseen_in_gaps(widths[top_band] - top_seen, 1, top_seen, generator)
        maxima = edges[top_band + 1] - unseen_above

        models: list[SerialModel] = []
        if isinstance(self.model, KnownFirst):
            models.append(self.model.with_outcome(maxima.astype(float)))
        if sample_size > 1 and (self.is_first_inferred or isinstance(self.model, UnknownFirst)):
            bottom_band = (seen > 0).argmax(axis=0)
            bottom_seen = seen[bottom_band, run_indices]
            # If both extremes are in one band, the gap above the maximum has been drawn already.
            is_same_band = bottom_band == top_band
            unseen = widths[bottom_band] - bottom_seen - np.where(is_same_band, unseen_above, 0)
            other_gap_counts = np.where(is_same_band, bottom_seen - 1, bottom_seen)
            minima = edges[bottom_band] + 1 + draw_unseen_in_gaps(unseen, 1, other_gap_counts, generator)
            models.append(UnknownFirst(self.model.sample_size, (maxima - minima).astype(float)))
        is_covered = np.any([self.interval.contains(model, truth) for model in models], axis=0)
        return models[0].estimate_goodman(), is_covered
