"""Fitting several samples of histories or lists: in batches, as groups, and as two samples where possible."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Protocol, TypeVar

from engine.cache import Cache
from engine.groups.fitting import GroupFits, fit_group, fit_sequentially
from engine.lincoln_petersen import analysis as two_samples
from engine.lincoln_petersen.analysis import TwoSample
from engine.loglinear.records import Records
from engine.progress import Progress, scale_progress
from engine.results.result import Result, Sample
from engine.settings import Settings

SampleType = TypeVar("SampleType")
FitType = TypeVar("FitType")


class RecordsSample(Sample, Protocol):
    """A sample that is a dataclass with the field `records`."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def records(self) -> Records: ...


def reduce_to_two_samples(caught: Sequence[int], seen: int) -> TwoSample | None:
    """Return the equivalent two-sample study if exactly two of the catches `caught` are positive."""
    catches = [count for count in caught if count]
    if len(catches) != 2:
        return None
    return TwoSample(catches[0], catches[1], sum(catches) - seen)


def reduce_records_to_two_samples(records: Records) -> TwoSample | None:
    # A third non-empty column is enough to rule the reduction out.
    columns = records.present[:, records.present.any(axis=0)].T[:3]
    return reduce_to_two_samples([sum(records.counts[column].tolist()) for column in columns], records.seen)


def apply_two_sample_headline(result: Result, records: Records, progress: Progress) -> Result:
    """Merge `result` into the two-sample analysis, if `records` reduce to one.

    With two occasions every model is saturated, so the data cannot choose between them.
    """
    sample = reduce_records_to_two_samples(records)
    if sample is None:
        return result
    two_sample_result = sample.fit(result.settings, progress).compare_models(progress)
    return replace(
        two_sample_result,
        rows={**two_sample_result.rows, **result.rows},
        notes=(*two_sample_result.notes, *result.notes),
        capabilities=(*two_sample_result.capabilities, *result.capabilities),
    )


def fit_full_model_in_batches(
    samples: Sequence[SampleType],
    get_counts: Callable[[SampleType], tuple[Sequence[int], int]],
    fit_batch: Callable[[list[SampleType]], list[FitType | None]],
) -> list[FitType | None]:
    """Call `fit_batch` once for each set of samples with catches on the same occasions. Return the fits in input order.

    `get_counts` returns a sample's catch on each occasion and its number seen. The fit is None for a sample without
    a recapture or without three non-empty occasions, which the full model needs.
    """
    batches = defaultdict[tuple[bool, ...], list[int]](list)
    for index, (caught, seen) in enumerate(map(get_counts, samples)):
        if sum(caught) > seen and reduce_to_two_samples(caught, seen) is None:
            batches[tuple(map(bool, caught))].append(index)
    fits: dict[int, FitType | None] = {}
    for indices in batches.values():
        fits.update(zip(indices, fit_batch([samples[index] for index in indices]), strict=True))
    return [fits.get(index) for index in range(len(samples))]


def fit_groups(samples: Sequence[RecordsSample], settings: Settings, cache: Cache, progress: Progress) -> GroupFits:
    """Fit the groups as two-sample studies if they all reduce to one, and otherwise by `fit_and_pool`."""
    all_records = [sample.records for sample in samples]
    reductions = cache.get_or_compute("two samples", None, all_records, partial(map, reduce_records_to_two_samples))
    reduced = [sample for sample in reductions if sample is not None]
    if len(reduced) == len(samples):
        return two_samples.fit_groups(reduced, settings, cache, progress)
    return fit_and_pool(samples, samples[0], settings, cache, progress)


def fit_and_pool(
    samples: Sequence[RecordsSample], template: RecordsSample, settings: Settings, cache: Cache, progress: Progress
) -> GroupFits:
    """Fit each group and, if they are added and have the same names, their pooled records with `template`'s options."""
    fits = fit_sequentially(samples, settings, cache, scale_progress(progress, 0, 0.9))
    if len({sample.records.names for sample in samples}) > 1 or not settings.adds_groups:
        return fits
    pooled = replace(template, records=Records.pool([sample.records for sample in samples]))
    return replace(fits, pooled=fit_group(pooled, settings, scale_progress(progress, 0.9, 1)))
