"""A few counts and a bar chart of the study that a mapping gives, by which the user can check that mapping. No Qt."""

import itertools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from engine.design import Design
from engine.errors import StudyError
from engine.formatting import format_count, format_list
from engine.importing.cell_parsers import parse_integer
from engine.importing.derivation import Derivation
from engine.importing.time_labels import argsort_by_time
from engine.numerics.arrays import FloatArray
from engine.table.roles import LIST

Inputs = Mapping[str, Any]
Summarizer = Callable[[Sequence[tuple[str, Inputs]], Inputs], "StudySummary"]
"""Takes each population's period and inputs, and the inputs of the whole study."""

_CAPTURE_LEGEND = ("New", "Recaptured")
_MAX_LISTED_GROUPS = 4
_MAX_NAME_LENGTH = 24
_MAX_BARS = 120
_HISTOGRAM_BIN_COUNT = 20


class Bar(NamedTuple):
    label: str
    segments: tuple[float, ...]
    """From the bottom up, one for each entry of the legend."""


@dataclass(frozen=True)
class StudySummary:
    headline: str
    chart_title: str = ""
    legend: tuple[str, ...] = ()
    bars: Sequence[Bar] = ()
    group_description: str = ""
    warning: str = ""
    """Why the study cannot be estimated, if that is known before it is fitted."""


class _Series(NamedTuple):
    """One population's counts by occasion."""

    period: str
    labels: Sequence[str]
    counts: FloatArray
    """Shape (occasion_count, segment_count)."""


def summarize_study(design: Design, derivation: Derivation) -> StudySummary:
    populations = [(population.group.period or "", population.inputs) for population in derivation.populations.values()]
    summarize = next(summarize for keys, summarize in _SUMMARIZERS if keys.issubset(design.data_keys))
    summary = (_summarize_lists if LIST in design.roles else summarize)(populations, derivation.data)
    if len(populations) > 1:
        return replace(summary, group_description=_describe_groups(design, derivation))
    try:
        design.parse(derivation.data)
    except StudyError as error:
        # An option is set in the form, not by the mapping.
        if all(option.key != error.field for option in design.options):
            return replace(summary, warning=error.reason)
    return summary


def _describe_groups(design: Design, derivation: Derivation) -> str:
    names = list(derivation.populations)
    periods = {population.group.period for population in derivation.populations.values()} - {None}
    count = format_count(len(names), "series", "series") if design.has_series else format_count(len(names), "group")
    if len(periods) == len(names):
        count = format_count(len(periods), "period")
    elif len(periods) > 1:
        count += f" in {len(periods):,} periods"
    return f"{count}: {format_list([name[:_MAX_NAME_LENGTH] for name in names], _MAX_LISTED_GROUPS)}"


def _build_bars(all_series: Sequence[_Series]) -> list[Bar]:
    """Add up the populations of each period by occasion. If that gives too many bars, add up each period."""
    totals_by_period: dict[str, dict[str, FloatArray]] = {}
    for series in all_series:
        totals = totals_by_period.setdefault(series.period, {})
        for label, counts in zip(series.labels or map(str, itertools.count(1)), series.counts, strict=False):
            totals[label] = totals.get(label, 0) + counts
    has_periods = len(totals_by_period) > 1
    if has_periods and sum(map(len, totals_by_period.values())) > _MAX_BARS:
        return [
            Bar(period, tuple(np.sum(list(totals.values()), axis=0)))
            for period, totals in totals_by_period.items()
            if totals
        ]
    bars = []
    for period, totals in totals_by_period.items():
        labels = list(totals)
        # Populations may have been sampled on different occasions.
        if len(all_series) > len(totals_by_period) and (order := argsort_by_time(labels)):
            labels = [labels[index] for index in order]
        bars += [Bar(f"{period}: {label}" if has_periods else label, tuple(totals[label])) for label in labels]
    return bars


def _describe_occasions(all_series: Sequence[_Series], singular: str, plural: str = "") -> str:
    counts = {len(series.counts) for series in all_series}
    return f"{'up to ' if len(counts) > 1 else ''}{format_count(max(counts), singular, plural)}"


def _sum_segments(all_series: Sequence[_Series]) -> list[int]:
    return [round(total) for total in np.sum([series.counts.sum(axis=0) for series in all_series], axis=0)]


def _count_histories(period: str, inputs: Inputs) -> _Series:
    """Return the numbers of new and of recaptured individuals on each occasion."""
    histories = inputs.get("histories") or Counter(inputs.get("animals", ()))
    if not histories:
        return _Series(period, (), np.zeros((0, 2)))
    is_caught = np.array(list(histories), dtype=bytes)[:, None].view("S1") == b"1"
    frequencies = np.fromiter(histories.values(), float)
    occasion_count = is_caught.shape[1]
    new = np.bincount(is_caught.argmax(axis=1), frequencies * is_caught.any(axis=1), minlength=occasion_count)
    # A study of sessions may name those instead of its occasions.
    names = inputs.get("names") or ()
    return _Series(
        period, names if len(names) == occasion_count else (), np.column_stack([new, frequencies @ is_caught - new])
    )


def _summarize_captures(all_series: Sequence[_Series], study: Inputs, noun: str = "occasion") -> StudySummary:
    new_count, recapture_count = _sum_segments(all_series)
    individuals = format_count(study.get("distinct_seen", new_count), "individual")
    captures = format_count(new_count + recapture_count, "capture")
    headline = f"{individuals}, {captures}, {_describe_occasions(all_series, noun)}"
    warning = "" if recapture_count else "No individual is caught twice. Check which columns are chosen."
    return StudySummary(headline, f"Captures by {noun}", _CAPTURE_LEGEND, _build_bars(all_series), warning=warning)


def _summarize_histories(populations: Sequence[tuple[str, Inputs]], study: Inputs) -> StudySummary:
    all_series = [_count_histories(period, inputs) for period, inputs in populations]
    return _summarize_captures(all_series, study)


def _summarize_sessions(populations: Sequence[tuple[str, Inputs]], study: Inputs) -> StudySummary:
    """Each session of each population is a series. Without "session_lengths" there are only occasions."""
    all_series = []
    for period, inputs in populations:
        counts = _count_histories(period, inputs).counts
        lengths = [parse_integer(str(length)) or 0 for length in inputs.get("session_lengths", ())]
        if sum(lengths) != len(counts):
            return _summarize_histories(populations, study)
        names = inputs.get("names", ())
        for index, session_counts in enumerate(np.split(counts, np.cumsum(lengths)[:-1])):
            all_series.append(
                _Series(names[index] if len(names) == len(lengths) else str(index + 1), (), session_counts)
            )
    return _summarize_session_series(all_series, study)


def _summarize_session_series(all_series: Sequence[_Series], study: Inputs) -> StudySummary:
    """The period of each of `all_series` is the name of its session."""
    summary = _summarize_captures(all_series, study)
    if (session_count := len({series.period for series in all_series})) == 1:
        return summary
    return replace(summary, headline=f"{summary.headline} in each of {session_count:,} sessions")


def _summarize_lists(populations: Sequence[tuple[str, Inputs]], study: Inputs) -> StudySummary:
    all_series = [_count_histories(period, inputs) for period, inputs in populations]
    individuals = format_count(study.get("distinct_seen", _sum_segments(all_series)[0]), "individual")
    headline = f"{individuals} on {_describe_occasions(all_series, 'list')}"
    return StudySummary(headline, "Entries by list", ("New", "On an earlier list"), _build_bars(all_series))


def _summarize_visits(populations: Sequence[tuple[str, Inputs]], study: Inputs) -> StudySummary:
    all_series = []
    for period, inputs in populations:
        caught, recaptured = np.array([inputs["caught"], inputs["recaptured"]], dtype=float)
        all_series.append(_Series(period, (), np.column_stack([caught - recaptured, recaptured])))
    return _summarize_captures(all_series, study, "visit")


def _summarize_two_samples(populations: Sequence[tuple[str, Inputs]], _study: Inputs) -> StudySummary:
    marked, caught, recaptured = (
        sum(inputs[key] for _, inputs in populations) for key in ("marked", "caught", "recaptured")
    )
    bars = [Bar("First", (marked, 0)), Bar("Second", (caught - recaptured, recaptured))]
    headline = f"{marked:,} marked, {caught:,} caught, {recaptured:,} recaptured"
    return StudySummary(headline, "Captures by sample", _CAPTURE_LEGEND, bars)


def _summarize_passes(populations: Sequence[tuple[str, Inputs]], _study: Inputs) -> StudySummary:
    all_series = [
        _Series(period, (), np.nan_to_num(np.array(inputs["caught"], dtype=float))[:, None])
        for period, inputs in populations
    ]
    headline = f"{_sum_segments(all_series)[0]:,} caught in {_describe_occasions(all_series, 'pass', 'passes')}"
    return StudySummary(headline, "Catch by pass", (), _build_bars(all_series))


def _summarize_frequencies(populations: Sequence[tuple[str, Inputs]], _study: Inputs) -> StudySummary:
    totals = Counter[int]()
    for _, inputs in populations:
        totals.update({int(times): count for times, count in inputs["frequencies"].items()})
    sightings = format_count(sum(times * count for times, count in totals.items()), "sighting")
    bars = [Bar(str(times), (totals[times],)) for times in range(1, min(max(totals, default=0), _MAX_BARS) + 1)]
    return StudySummary(f"{totals.total():,} seen, {sightings}", "How many were seen once, twice and so on", (), bars)


def _summarize_serials(populations: Sequence[tuple[str, Inputs]], _study: Inputs) -> StudySummary:
    serials = np.concatenate([np.asarray(inputs["serials"]) for _, inputs in populations])
    largest = int(serials.max(initial=0))
    bin_width = largest // _HISTOGRAM_BIN_COUNT + 1
    counts = np.bincount((serials.clip(min=0) // bin_width).astype(int))
    bars = [Bar(f"{index * bin_width:,}", (count,)) for index, count in enumerate(counts.tolist())]
    return StudySummary(f"{format_count(serials.size, 'serial')} up to {largest:,}", "Serials by value", (), bars)


def _summarize_strata(populations: Sequence[tuple[str, Inputs]], _study: Inputs) -> StudySummary:
    all_series = []
    for period, inputs in populations:
        recaptured = np.nan_to_num(np.atleast_2d(np.array(inputs["recaptured"], dtype=float))).sum(axis=0)
        unmarked = np.nan_to_num(np.array(inputs["unmarked"], dtype=float))
        all_series.append(_Series(period, (), np.column_stack([unmarked, recaptured])))
    marked_count = round(sum(np.nansum(np.array(inputs["marked"], dtype=float)) for _, inputs in populations))
    unmarked_count, recapture_count = _sum_segments(all_series)
    headline = (
        f"{marked_count:,} marked, {recapture_count:,} recaptured, {unmarked_count:,} unmarked, "
        f"in {_describe_occasions(all_series, 'stratum', 'strata')}"
    )
    return StudySummary(headline, "Catch by stratum", ("Unmarked", "Recaptured"), _build_bars(all_series))


def _summarize_located_captures(populations: Sequence[tuple[str, Inputs]], study: Inputs) -> StudySummary:
    all_series = []
    individuals = set()
    for index, (period, inputs) in enumerate(populations):
        for name, session in (inputs.get("sessions") or {period: inputs}).items():
            captures = sorted(session["captures"], key=lambda capture: capture[1])
            counts = np.zeros((max((capture[1] for capture in captures), default=0), 2))
            seen = set()
            for individual, occasion, *_ in captures:
                counts[occasion - 1, int(individual in seen)] += 1
                seen.add(individual)
            all_series.append(_Series(name, (), counts))
            individuals |= {(index, individual) for individual in seen}
    return _summarize_session_series(all_series, {"distinct_seen": len(individuals), **study})


_SUMMARIZERS: tuple[tuple[set[str], Summarizer], ...] = (
    ({"serials"}, _summarize_serials),
    ({"frequencies"}, _summarize_frequencies),
    ({"captures"}, _summarize_located_captures),
    ({"session_lengths"}, _summarize_sessions),
    ({"histories"}, _summarize_histories),
    ({"marked", "unmarked", "recaptured"}, _summarize_strata),
    ({"marked", "caught", "recaptured"}, _summarize_two_samples),
    ({"caught", "recaptured"}, _summarize_visits),
    ({"caught"}, _summarize_passes),
)
"""Each with the inputs that it needs. A design takes the first whose inputs are among its `data_keys`."""
