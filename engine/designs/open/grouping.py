"""Open populations in groups, which are fitted in batches."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from engine.cache import Cache
from engine.designs.open import messages
from engine.designs.open.average import FULL_PRIORS, MERGED_PRIORS, BlockPriors, fit_averages
from engine.designs.open.sample import OpenSample, summarize_averages, summarize_without_average
from engine.groups.caching import fit_cached_batches
from engine.groups.evidence import compute_headline_evidence
from engine.groups.fitting import GroupFits, fit_group
from engine.groups.sample import GroupedSample
from engine.progress import Progress, scale_progress
from engine.results.estimates import Summary
from engine.results.result import MethodDescription, Result
from engine.settings import Settings
from engine.survival.checks import AssumptionTests
from engine.survival.comparison import ComparisonInputs
from engine.survival.formulas import ComparedTerms
from engine.survival.groups import add_group_comparison
from engine.survival.m_array import MArrayTotals

MAX_GROUPS_WITH_FULL_PRIORS = 500
# The groups share their priors, and therefore a small part of their error.
_GROUP_ERROR_CORRELATION = 0.1
# The limit on the groups in a batch times the components of the prior times the square of the occasions.
_MAX_BATCH_VALUES = 40_000


@dataclass(frozen=True)
class _GroupTask:
    """Tasks with the same data and priors are equal, and are fitted once."""

    sample: OpenSample = field(compare=False)
    data_key: Hashable
    has_merged_priors: bool

    @classmethod
    def from_sample(cls, sample: OpenSample, *, has_merged_priors: bool) -> "_GroupTask":
        records = sample.encounters.records
        arrays = records.present, records.counts, sample.encounters.lost
        data_key = sample.occasions_key, sample.timing.unit, *(array.tobytes() for array in arrays)
        return cls(sample, data_key, has_merged_priors)

    @property
    def priors(self) -> BlockPriors:
        return MERGED_PRIORS if self.has_merged_priors else FULL_PRIORS

    def get_width(self) -> int:
        return math.prod(map(len, self.priors)) * self.sample.schedule.sampled_indices.size**2


def fit_groups(samples: Sequence[OpenSample], settings: Settings, cache: Cache, progress: Progress) -> GroupFits:
    """Fit each group and, if they are added and have the same occasions, their pooled records."""
    has_merged_priors = len(samples) > MAX_GROUPS_WITH_FULL_PRIORS
    tasks = [_GroupTask.from_sample(sample, has_merged_priors=has_merged_priors) for sample in samples]
    fraction_done = 0.0

    def report_progress(fraction: float) -> None:
        nonlocal fraction_done
        fraction_done = 0.9 * fraction
        progress(fraction_done)

    def fit_batch(batch: list[_GroupTask]) -> list[Summary]:
        # A long study's fit must be cancellable, though its share of the work is not known here.
        return _fit_batch(batch, settings, lambda _: progress(fraction_done))

    summaries = fit_cached_batches(
        tasks, _GroupTask.get_width, fit_batch, settings, cache, report_progress, _MAX_BATCH_VALUES
    )
    method = MethodDescription("", messages.PROCEDURE, messages.ASSUMPTIONS, messages.REFERENCES)
    if has_merged_priors:
        method = method.with_sentences(messages.MERGED_PRIORS_PROCEDURE)
    evidence = compute_headline_evidence(summaries, settings.z)
    fits = GroupFits(summaries, evidence, [method] * len(samples), _GROUP_ERROR_CORRELATION)
    if len({sample.occasions_key for sample in samples}) > 1 or not settings.adds_groups:
        return fits
    # The CJS models are fitted to all the groups by `extend_groups`, so the pooled fit compares no terms.
    no_comparison = ComparisonInputs(terms=ComparedTerms(frozenset(), frozenset()))
    pooled = replace(OpenSample.pool(samples), comparison_inputs=no_comparison)
    return replace(fits, pooled=fit_group(pooled, settings, scale_progress(progress, 0.9, 1)))


def _fit_batch(tasks: Sequence[_GroupTask], settings: Settings, progress: Progress) -> list[Summary]:
    samples = [task.sample for task in tasks]
    totals = [sample.count_totals(sample.schedule) for sample in samples]
    tests = [
        AssumptionTests.from_totals(sample_totals, sample.schedule.sampled_names)
        for sample, sample_totals in zip(samples, totals, strict=True)
    ]
    indices_by_timing = defaultdict[Hashable, list[int]](list)
    for index, sample in enumerate(samples):
        if totals[index].m.any():
            indices_by_timing[sample.schedule.sampled_intervals.tobytes(), sample.timing.unit].append(index)
    summaries: dict[int, Summary] = {}
    for indices in indices_by_timing.values():
        batch = MArrayTotals.stack([totals[index] for index in indices])
        positions, average = fit_averages(batch, samples[indices[0]].schedule.steps, tasks[0].priors, progress)
        if average is not None:
            fitted = [indices[position] for position in positions]
            fitted_samples = [samples[index] for index in fitted]
            fitted_tests = [tests[index] for index in fitted]
            summaries.update(
                zip(fitted, summarize_averages(fitted_samples, average, fitted_tests, settings), strict=True)
            )
    return [
        summaries.get(index) or summarize_without_average(sample, totals[index], tests[index])
        for index, sample in enumerate(samples)
    ]


def extend_groups(result: Result, grouped: GroupedSample, _progress: Progress) -> Result:
    samples = {member.name: member.sample for member in grouped.members if isinstance(member.sample, OpenSample)}
    if messages.MERGED_PRIORS_PROCEDURE in result.method.procedure:
        result = replace(result, notes=(*result.notes, messages.MERGED_PRIORS.build(limit=MAX_GROUPS_WITH_FULL_PRIORS)))
    return add_group_comparison(result, samples, messages.CJS_FAMILY)
