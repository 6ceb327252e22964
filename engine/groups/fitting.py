"""Fitting the groups of a capture design, one at a time or in batches, for the hierarchical total."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from engine.cache import Cache
from engine.groups import evidence
from engine.groups.caching import MAX_BATCH_VALUES, fit_cached_batches, get_cache_context
from engine.groups.evidence import Evidence
from engine.numerics.arrays import FloatArray
from engine.progress import Progress, scale_progress
from engine.results.estimates import Summary
from engine.results.result import MethodDescription, Result, Sample
from engine.settings import Settings

SampleType = TypeVar("SampleType", bound=Sample)
BatchFit = tuple[list[Summary], Evidence]

# Groups are fitted with the same models, and a model that is wrong for one tends to be wrong for all.
_MODEL_ERROR_CORRELATION = 0.5
# Even under the right model each group is left with a slight bias, which hundreds of groups do not average away.
_BIAS_CORRELATION = 0.004


@dataclass(frozen=True)
class GroupFits:
    summaries: Sequence[Summary]
    evidence: Evidence
    methods: Sequence[MethodDescription]
    error_correlation: float = _BIAS_CORRELATION
    """The correlation between the errors of any two groups."""
    pooled: Result | None = None
    """The result for all the groups' data as one population, where the design allows pooling."""
    shared_log_sds: tuple[float, float] = (0.0, 0.0)
    """The sd below and above the estimate of a log factor on all the groups' sizes, which more groups do not reduce."""


def fit_group(sample: Sample, settings: Settings, progress: Progress) -> Result:
    """Fit one group's `sample` under the study's `settings`, but with its own description."""
    return sample.fit(replace(settings, description=sample.describe()), progress)


def fit_sequentially(samples: Sequence[Sample], settings: Settings, cache: Cache, progress: Progress) -> GroupFits:
    """Fit the `samples` of any design one at a time, and derive their evidence from their headlines.

    Samples are cached by identity, which `parse_groups` preserves for the groups that an edit leaves unchanged.
    """

    def fit_uncached(uncached: list[Sample]) -> Iterator[tuple[Summary, MethodDescription]]:
        for index, sample in enumerate(uncached):
            sample_progress = scale_progress(progress, index / len(uncached), (index + 1) / len(uncached))
            result = fit_group(sample, settings, sample_progress)
            summary = Summary(
                seen=result.headline_seen,
                headline=result.headline,
                quantities=result.quantities,
                notes=result.notes,
                is_count=settings.measure.is_count,
                other_headline=result.other_headline,
                derive_quantities=result.derive_quantities,
            )
            yield summary, result.method

    fits = cache.get_or_compute("sequential", get_cache_context(settings), samples, fit_uncached)
    summaries, methods = zip(*fits, strict=True)
    return GroupFits(
        summaries, evidence.compute_headline_evidence(summaries, settings.z), methods, _MODEL_ERROR_CORRELATION
    )


def fit_in_batches(
    samples: Sequence[SampleType],
    count_occasions: Callable[[SampleType], int],
    fit_batch: Callable[[list[SampleType]], BatchFit],
    settings: Settings,
    cache: Cache,
    progress: Progress,
    max_batch_values: int = MAX_BATCH_VALUES,
) -> BatchFit:
    """Return the summaries and evidence of the hashable `samples`, in order, as `fit_cached_batches` does.

    `fit_batch` receives samples with equal `count_occasions(sample)`.
    """

    def fit_rows(batch: list[SampleType]) -> Iterator[tuple[Summary, FloatArray, FloatArray, bool]]:
        summaries, arrays = fit_batch(batch)
        return zip(summaries, arrays.log_likelihood, arrays.unseen_odds, arrays.is_expectation, strict=True)

    rows = fit_cached_batches(samples, count_occasions, fit_rows, settings, cache, progress, max_batch_values)
    summaries, *evidence_columns = zip(*rows, strict=True)
    return list(summaries), Evidence(*map(np.array, evidence_columns))
