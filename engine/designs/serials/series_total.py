"""The one distribution from which every interval of the total is read, with all its allowances."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.designs.serials import uneven_sampling
from engine.designs.serials.models import KnownFirst, SerialModel, UnknownFirst
from engine.designs.serials.total import ExactTotal, simulate_total
from engine.designs.serials.uneven_sampling import UnevenRun
from engine.designs.serials.widening import compute_masking_margin
from engine.groups.total import TotalDistribution
from engine.notes import Note


class SeriesStatistics(NamedTuple):
    """All that one series' estimates depend on, and so its key in the cache. `RunStatistics` defines the fields."""

    sample_size: int
    span: float
    range: float
    has_first: bool
    is_first_inferred: bool

    @property
    def is_estimable(self) -> bool:
        return self.has_first or self.sample_size > 1

    @property
    def unknown_end_count(self) -> int:
        return 1 if self.has_first else 2

    def to_model(self) -> SerialModel:
        sample_size = float(self.sample_size)
        return KnownFirst(sample_size, self.span) if self.has_first else UnknownFirst(sample_size, self.range)

    def as_unknown_first(self) -> "SeriesStatistics":
        return self._replace(span=self.range + 1, has_first=False, is_first_inferred=False)


class SeriesSample(NamedTuple):
    statistics: SeriesStatistics
    warning: Note | None
    """Of a failed check."""
    uneven_run: UnevenRun | None


@dataclass(frozen=True)
class _Reading(TotalDistribution):
    """The total under one reading of the first serials: a random part, plus the series that have no interval."""

    random_part: TotalDistribution | None
    min_remainder: float
    max_remainder: float

    def compute_quantile(self, probability: float) -> float:
        remainder = self.min_remainder if probability < 0.5 else self.max_remainder
        return remainder if self.random_part is None else remainder + self.random_part.compute_quantile(probability)


@dataclass(frozen=True)
class SeriesTotal(TotalDistribution):
    """Each quantile is the farthest from `estimate` of those of several distributions, and so is monotonic too."""

    estimate: float
    seen: int
    readings: Sequence[TotalDistribution]
    uneven_runs: Sequence[UnevenRun]
    even_readings: Sequence[TotalDistribution]
    """Of the total without `uneven_runs`."""
    masking_margin: int

    def compute_quantile(self, probability: float) -> float:
        quantiles = [self.estimate, *(reading.compute_quantile(probability) for reading in self.readings)]
        if probability < 0.5:
            return max(math.floor(min(quantiles)) - self.masking_margin, self.seen)
        # Whatever bunches one series is likely to bunch the others, so their limits are added in full.
        uneven_limit = sum(run.compute_upper_limit(1 - probability) for run in self.uneven_runs)
        quantiles += [uneven_limit + reading.compute_quantile(probability) for reading in self.even_readings]
        return math.ceil(max(quantiles)) + self.masking_margin


def build_total_distribution(samples: Sequence[SeriesSample], estimate: float, masked_digit_count: int) -> SeriesTotal:
    statistics = [sample.statistics for sample in samples]
    # Bonferroni's correction. Without it, 5% of evenly sampled series would each add to the limit.
    alpha = uneven_sampling.ALPHA / len(samples)
    uneven_runs, even_statistics = [], []
    for series, _, uneven_run in samples:
        if uneven_run is not None and uneven_run.p_value < alpha:
            uneven_runs.append(uneven_run)
        else:
            even_statistics.append(series)
    return SeriesTotal(
        estimate,
        sum(series.sample_size for series in statistics),
        _list_readings(statistics),
        uneven_runs,
        _list_readings(even_statistics) if uneven_runs else [],
        compute_masking_margin(masked_digit_count, sum(series.unknown_end_count for series in statistics)),
    )


def _list_readings(statistics: Sequence[SeriesStatistics]) -> list[TotalDistribution]:
    """Return the total with the first serials as inferred and, if any was, with those unknown."""
    estimable = [series for series in statistics if series.is_estimable]
    unestimated_count = len(statistics) - len(estimable)
    readings: list[TotalDistribution] = [_Reading(_build_sum(estimable), unestimated_count, unestimated_count)]
    inferred = [series for series in estimable if series.is_first_inferred]
    if not inferred:
        return readings
    any_start = [series for series in estimable if not series.is_first_inferred]
    any_start += [series.as_unknown_first() for series in inferred if series.sample_size > 1]
    # With its first unknown, a series of one serial has no interval, and contributes from 1 to its estimate.
    lone_estimates = [float(series.to_model().estimate_goodman()) for series in inferred if series.sample_size == 1]
    remainders = unestimated_count + len(lone_estimates), unestimated_count + sum(lone_estimates)
    return [*readings, _Reading(_build_sum(any_start), *remainders)]


def _build_sum(statistics: Sequence[SeriesStatistics]) -> TotalDistribution | None:
    if not statistics:
        return None
    if len(statistics) == 1:
        return ExactTotal(statistics[0].to_model())
    rows = [(series.sample_size, series.span, series.unknown_end_count) for series in statistics]
    return simulate_total(*np.array(rows, dtype=float).T)
