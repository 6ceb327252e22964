"""The `TotalRule` of serial series: each series' main rows, computed in batches, and their total."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.cache import Cache
from engine.designs.serials import messages, widening
from engine.designs.serials.models import KnownFirst, SerialModel, UnknownFirst
from engine.designs.serials.series_total import SeriesSample, SeriesStatistics, build_total_distribution
from engine.groups.caching import fit_cached_batches
from engine.groups.total import MemberFits, Total, TotalRule
from engine.inference.intervals import ExactInterval
from engine.numerics.arrays import FloatArray
from engine.progress import Progress
from engine.results.estimates import Headline, Row, Summary, index_by_key, to_integer
from engine.results.result import Groups
from engine.settings import Settings


@dataclass(frozen=True)
class SeriesFits(MemberFits):
    samples: Sequence[SeriesSample]


class SeriesRule(TotalRule[SeriesSample, SeriesFits]):
    wording = messages.SERIES

    def __init__(self, masked_digit_count: int) -> None:
        self._masked_digit_count = masked_digit_count

    def fit_members(
        self, samples: Sequence[SeriesSample], settings: Settings, cache: Cache, progress: Progress
    ) -> SeriesFits:
        statistics = [sample.statistics for sample in samples]
        fit_batch = partial(_fit_batch, interval=ExactInterval.from_confidence(settings.confidence))
        summaries = fit_cached_batches(statistics, lambda _: 1, fit_batch, settings, cache, progress)
        for index, (series, warning, uneven_run) in enumerate(samples):
            summary = summaries[index] if warning is None else replace(summaries[index], notes=(warning,))
            summary = widening.adjust_for_uneven_sampling(summary, uneven_run, settings.confidence)
            summaries[index] = widening.adjust_for_masked_digits(
                summary, self._masked_digit_count, series.unknown_end_count
            )
        return SeriesFits(summaries, [messages.SERIES_METHOD] * len(samples), samples)

    def estimate_total(self, groups: Groups, fits: SeriesFits, settings: Settings) -> Total:
        if not any(sample.statistics.is_estimable for sample in fits.samples):
            headline = Headline.from_number_seen(len(fits.samples))
            return Total(headline, messages.TOTAL_EXPLANATION, messages.TOTAL_PROCEDURE)
        # A series that has no estimate adds only its one serial.
        estimates = [summary.headline.estimate for summary in fits.summaries]
        estimate = float(np.sum([estimate if math.isfinite(estimate) else 1 for estimate in estimates]))
        distribution = build_total_distribution(fits.samples, estimate, self._masked_digit_count)
        method = messages.TOTAL_METHOD.format(count=len(fits.samples))
        headline = Headline(estimate, *distribution.compute_limits(settings.confidence), method)
        if not distribution.uneven_runs:
            return Total(headline, messages.TOTAL_EXPLANATION, messages.TOTAL_PROCEDURE)
        note = messages.UNEVEN_SERIES.build(messages.DECLARE_RANDOM, count=len(distribution.uneven_runs))
        procedure = f"{messages.TOTAL_PROCEDURE} {messages.UNEVEN_SAMPLING_PROCEDURE}"
        return Total(headline, messages.TOTAL_EXPLANATION, procedure, [note])


def _fit_batch(batch: list[SeriesStatistics], interval: ExactInterval) -> Iterator[Summary]:
    sample_sizes, spans, ranges = np.array(batch, dtype=float).T[:3]
    has_first = np.array([series.has_first for series in batch])
    is_first_inferred = np.array([series.is_first_inferred for series in batch])
    # By series: Goodman's estimate, the exact limits and the MLE. The initial values are those without an estimate.
    from_maximum = np.full((len(batch), 4), [np.inf, 1, np.inf, np.inf], dtype=np.float64)
    from_range = from_maximum.copy()
    standard_errors = np.full(len(batch), np.nan)
    if has_first.any():
        maximum_model = KnownFirst(sample_sizes[has_first], spans[has_first])
        from_maximum[has_first] = _compute_estimates(maximum_model, interval)
        standard_errors[has_first] = maximum_model.compute_goodman_se()
    needs_range = (sample_sizes > 1) & (~has_first | is_first_inferred)
    if needs_range.any():
        range_model = UnknownFirst(sample_sizes[needs_range], ranges[needs_range])
        from_range[needs_range] = _compute_estimates(range_model, interval)
    estimates = np.where(has_first[:, None], from_maximum, from_range)
    return map(_build_summary, batch, estimates.tolist(), standard_errors.tolist(), from_range[:, 1:3].tolist())


def _compute_estimates(model: SerialModel, interval: ExactInterval) -> FloatArray:
    return np.column_stack([model.estimate_goodman(), *interval.compute_limits(model), model.mle])


def _build_summary(series: SeriesStatistics, estimates: list[float], se: float, range_limits: list[float]) -> Summary:
    estimate, lower, upper, mle = estimates
    goodman_row = Row("goodman", messages.GOODMAN_LABEL, estimate=estimate, se=se if series.has_first else None)
    exact_row = Row("exact", messages.EXACT_LABEL, lower=to_integer(lower), upper=to_integer(upper))
    mle_row = Row("mle", messages.MLE_LABEL, estimate=to_integer(mle))
    headline = Headline.from_rows(goodman_row, exact_row, "exact")
    notes = () if series.is_estimable else (messages.NOT_ESTIMABLE.build(),)
    rows = index_by_key(goodman_row, exact_row, mle_row)
    summary = Summary(seen=series.sample_size, headline=headline, rows=rows, notes=notes)
    if series.is_first_inferred:
        return widening.adjust_for_any_start(summary, range_limits if series.sample_size > 1 else None)
    return summary
