"""Give a result its periods and their trend. Grouped studies and designs with sessions both end here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.groups import messages
from engine.inference.trend import ASSUMED_SCATTER_SD, TimeSeries
from engine.notes import render
from engine.numerics.arrays import Values
from engine.results.estimates import Row, Summary, index_by_key
from engine.results.periods import Period, Periods, Timeline
from engine.results.result import Result


def build_time_series(timeline: Timeline, estimates: Values, log_sds: Values) -> TimeSeries:
    """Return the series of positive `estimates`, NaN where there is none, with the standard errors of their logs.

    Neither may depend on the confidence level or include the calibration, which cancels in a ratio.
    """
    times = np.array(timeline.times, dtype=float)
    return TimeSeries(times, np.log(estimates), np.square(log_sds), np.zeros(times.size, dtype=bool))


def with_periods(
    result: Result, timeline: Timeline, summaries: Sequence[Summary], series: Mapping[str, TimeSeries]
) -> Result:
    """Return `result` with a period for each of `summaries`, the last one's headline, and the trend of `series`.

    `series` has the key "size", "density" or both. The trend in the result's quantities is that of the first.
    """
    members = [Period(name, summary) for name, summary in zip(timeline.names, summaries, strict=True)]
    last = summaries[-1]
    result = replace(
        result, periods=Periods(members, timeline, series), headline=last.headline, other_headline=last.other_headline
    )
    if not series:
        return result
    quantity, first_series = next(iter(series.items()))
    notes = []
    if unusable := [name for name, ok in zip(timeline.names, first_series.is_usable, strict=True) if not ok]:
        notes.append(messages.PERIODS_NOT_IN_TREND.build(names=messages.NameList(unusable)))
    if first_series.trend is None:
        return replace(result, notes=(*result.notes, *notes))
    if first_series.is_usable.sum() == 2:
        notes.append(messages.SCATTER_ASSUMED.build(sd=ASSUMED_SCATTER_SD))
    rows = build_trend_rows(first_series, timeline, result.settings.confidence)
    trend = first_series.trend
    procedure = messages.describe_trend(quantity, timeline.unit, rows, trend.scatter_sd, trend.scatter_correlation)
    method = result.method.with_sentences(procedure)
    return replace(
        result,
        quantities={**result.quantities, **index_by_key(*rows)},
        notes=(*result.notes, *notes),
        method=replace(method, references=(*method.references, messages.KNAPP_HARTUNG_2003)),
    )


def build_trend_rows(series: TimeSeries, timeline: Timeline, confidence: float) -> tuple[Row, Row, Row]:
    """Return the rate of change, the probability of a decline, and the change from the first period to the last."""
    assert series.trend is not None
    rate, lower, upper = series.trend.rate.compute_limits(confidence)
    label = render(messages.TREND_LABEL, unit=timeline.unit)
    probability = series.trend.rate.decline_probability
    first, *_, last = np.flatnonzero(series.is_usable).tolist()
    return (
        Row("trend", label, messages.TREND_EXPLANATION, rate, lower=lower, upper=upper),
        Row("decline-probability", messages.DECLINE_LABEL, messages.DECLINE_EXPLANATION, probability),
        build_change_row(series, timeline, first, last, confidence),
    )


def build_change_row(
    series: TimeSeries, timeline: Timeline, first: int, second: int, confidence: float, *, with_scatter: bool = True
) -> Row:
    """Return the ratio of the period at index `second` to the one at index `first`."""
    ratio, lower, upper = series.compute_change(first, second, with_scatter=with_scatter).compute_limits(confidence)
    key = "change" if with_scatter else "realized-change"
    label, explanation = messages.CHANGE_ROWS[key]
    label = render(label, first=timeline.names[first], second=timeline.names[second])
    return Row(key, label, explanation, ratio, lower=lower, upper=upper)
