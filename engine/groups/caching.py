"""Per-group caching, so that an edit refits only the groups that it changes. Imports no SciPy."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar, runtime_checkable

from engine.cache import Cache
from engine.progress import Progress
from engine.results.result import Sample
from engine.settings import Settings
from engine.units import DensityUnit

SampleType = TypeVar("SampleType")
FitType = TypeVar("FitType")

MAX_BATCH_VALUES = 3000
"""The default limit on the samples in a batch times their width. Progress is reported between batches."""
NON_REFERENCE_LEVEL = object()
"""The key of the child cache for fits at the study's confidence level, where that is not the reference level."""
_MIN_WIDTH = 3


@runtime_checkable
class SupportsCache(Protocol):
    """A sample that splits itself into groups, and so needs the cache of their fits."""

    def with_cache(self, cache: Cache) -> Sample: ...


def get_cache_context(settings: Settings) -> Settings:
    """Return `settings` without the fields that no group's fit depends on, so that a new title refits no group."""
    return replace(settings, description="", title="", adds_groups=True, is_calibrated=True, density_unit=DensityUnit())


def fit_cached_batches(
    samples: Sequence[SampleType],
    get_width: Callable[[SampleType], int],
    fit_batch: Callable[[list[SampleType]], Iterable[FitType]],
    settings: Settings,
    cache: Cache,
    progress: Progress,
    max_batch_values: int = MAX_BATCH_VALUES,
) -> list[FitType]:
    """Return one fit for each of `samples`, in order, calling `fit_batch` only on those that are not in `cache`.

    Samples are cached by value, so they must be hashable. All the samples of a batch have the same `get_width(sample)`,
    such as the number of occasions, so that they form one array.
    """

    def fit_uncached(uncached: list[SampleType]) -> list[FitType]:
        fits: dict[int, FitType] = {}
        for indices in _split_into_batches(map(get_width, uncached), max_batch_values):
            progress(len(fits) / len(uncached))
            fits.update(zip(indices, fit_batch([uncached[index] for index in indices]), strict=True))
        return [fits[index] for index in range(len(uncached))]

    return cache.get_or_compute("batches", get_cache_context(settings), samples, fit_uncached, key=_get_value_key)


def _get_value_key(sample: object) -> Hashable:
    return sample


def _split_into_batches(widths: Iterable[int], max_batch_values: int) -> Iterator[list[int]]:
    """Yield lists of indices into `widths`. The samples in each list have equal widths."""
    indices_by_width = defaultdict[int, list[int]](list)
    for index, width in enumerate(widths):
        indices_by_width[width].append(index)
    for width, indices in indices_by_width.items():
        batch_size = max(max_batch_values // max(width, _MIN_WIDTH), 1)
        for start in range(0, len(indices), batch_size):
            yield indices[start : start + batch_size]
