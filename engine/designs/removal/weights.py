"""Catches that were weighed. There are no counts for a likelihood, so the regressions give the headline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from engine.cache import Cache
from engine.designs.removal import messages
from engine.designs.removal.evidence import compute_weight_evidence, integrate_out_dispersion
from engine.designs.removal.regressions import build_regressions, combine_regressions
from engine.designs.removal.simulation import WeightSimulator
from engine.groups.evidence import Evidence
from engine.groups.fitting import BatchFit, GroupFits, fit_in_batches
from engine.numerics.arrays import FloatArray, IndexArray
from engine.progress import Progress
from engine.results.estimates import Headline, Summary, index_by_key
from engine.results.result import MethodDescription, Result
from engine.settings import Settings

# All the groups share one linear model, and a regression's slight bias does not average out.
_ERROR_CORRELATION = 0.1
_CATCHES_PER_BATCH = 150


@dataclass(frozen=True, eq=False)
class WeightSample:
    caught: FloatArray
    effort: FloatArray
    pass_numbers: IndexArray
    """From 1, skipping any pass that had no effort."""

    @property
    def total_catch(self) -> float:
        """Rounded to 12 digits, which removes the rounding error of the sum."""
        return float(f"{self.caught.sum():.12g}")

    def describe(self) -> str:
        return messages.describe_weights(self.caught.tolist())

    def describe_method(self) -> MethodDescription:
        return MethodDescription(
            messages.describe_weight_data(self.total_catch, self.caught.size),
            messages.WEIGHT_PROCEDURE,
            messages.WEIGHT_ASSUMPTIONS,
            (messages.LESLIE_REFERENCE,),
        )

    def summarize(self, settings: Settings) -> Summary:
        combined = combine_regressions(self.caught, self.effort, settings.confidence)
        sizes = np.array([combined.estimate, combined.lower, combined.upper])
        estimate, lower, upper = np.maximum(sizes, self.total_catch).tolist()
        regressions = build_regressions(self.caught, self.effort)
        leslie_row, delury_row = (regression.build_row(settings.confidence) for regression in regressions)
        notes = [messages.CATCH_BY_WEIGHT.build()]
        if not combined.is_estimated:
            notes.append(messages.NO_WEIGHT_DECLINE.build())
        elif math.isinf(upper):
            notes.append(messages.DECLINE_TOO_UNCERTAIN.build())
        elif estimate != leslie_row.estimate:
            notes.append(messages.REGRESSION_BELOW_CATCH.build())
        interval_name = messages.REGRESSION_INTERVAL if combined.is_estimated else messages.WEIGHT_CAUGHT_INTERVAL
        return Summary(
            # `seen` is a float where `is_weighed` is set.
            seen=cast(int, self.total_catch),
            is_weighed=True,
            headline=Headline(estimate, lower, upper, interval_name),
            rows=index_by_key(leslie_row, delury_row),
            notes=tuple(notes),
        )

    def fit(self, settings: Settings, progress: Progress) -> Result:
        summary = self.summarize(settings)
        leslie, delury = build_regressions(self.caught, self.effort)
        catch_line = leslie.build_line(self.pass_numbers)
        if delury.is_defined:
            catch_line = replace(catch_line, alternative_lines=(delury.build_line(self.pass_numbers),))
        simulator = None
        if math.isfinite(summary.headline.estimate):
            simulator = WeightSimulator.from_regression(leslie, summary.headline.estimate, settings.confidence)
        return Result(
            settings=settings,
            method=self.describe_method(),
            seen=summary.seen,
            is_weighed=True,
            headline=summary.headline,
            rows=summary.rows,
            notes=summary.notes,
            simulator=simulator,
            capabilities=(catch_line, leslie, delury),
        )


def fit_weight_groups(
    samples: Sequence[WeightSample], settings: Settings, cache: Cache, progress: Progress
) -> GroupFits:
    def fit_batch(batch: list[WeightSample]) -> BatchFit:
        parts = [compute_weight_evidence(sample.caught, sample.effort) for sample in batch]
        return [sample.summarize(settings) for sample in batch], Evidence.concatenate(parts)

    summaries, evidence = fit_in_batches(
        samples, lambda sample: sample.caught.size, fit_batch, settings, cache, progress, _CATCHES_PER_BATCH
    )
    totals = np.array([sample.total_catch for sample in samples])
    pass_counts = np.array([sample.caught.size for sample in samples], dtype=float)
    methods = [sample.describe_method() for sample in samples]
    return GroupFits(summaries, integrate_out_dispersion(evidence, totals, pass_counts), methods, _ERROR_CORRELATION)
