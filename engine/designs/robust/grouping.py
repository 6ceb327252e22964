"""A robust design in groups: their total in each session, its trend, and the comparison of their survival."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.cache import Cache
from engine.designs.robust import messages
from engine.designs.robust.sample import RobustSample
from engine.designs.robust.sessions import build_timeline
from engine.designs.robust.turnover import build_scatter_model
from engine.groups import messages as group_messages
from engine.groups.analysis import analyse_groups
from engine.groups.fitting import GroupFits, fit_sequentially
from engine.groups.hierarchical_rule import HierarchicalRule
from engine.groups.members import Member
from engine.groups.sample import GroupedSample
from engine.groups.trend import with_periods
from engine.notes import Note
from engine.progress import NO_PROGRESS, Progress
from engine.results.periods import Timeline
from engine.results.result import MethodDescription, Result, Sample, Subtotals
from engine.settings import Settings
from engine.survival.groups import add_group_comparison

_GROUP_QUANTITIES = ("survival", "trend")
_NO_METHOD = MethodDescription("", "", "", ())


@dataclass(frozen=True, eq=False)
class _SessionSample:
    """One sampled session of one group, as a `Sample` whose result is that session's headline."""

    group: RobustSample
    session_index: int

    def describe(self) -> str:
        return self.group.schedule.sampled_names[self.session_index]

    def fit(self, settings: Settings, progress: Progress) -> Result:
        summary = self.group.get_fit(progress).summarize_session(self.session_index, settings)
        return Result(settings=settings, seen=summary.seen, headline=summary.headline, method=_NO_METHOD)


def fit_groups(samples: Sequence[RobustSample], settings: Settings, cache: Cache, progress: Progress) -> GroupFits:
    """The table of groups has each one's survival and trend, and the methods paragraph only the total's trend."""
    fits = fit_sequentially(samples, settings, cache, progress)
    summaries = [
        replace(summary, quantities={key: row for key, row in summary.quantities.items() if key in _GROUP_QUANTITIES})
        for summary in fits.summaries
    ]
    methods = [replace(method, procedure=messages.PROCEDURE, references=messages.REFERENCES) for method in fits.methods]
    return replace(fits, summaries=summaries, methods=methods)


def extend_groups(result: Result, grouped: GroupedSample, progress: Progress) -> Result:
    samples = {member.name: member.sample for member in grouped.members if isinstance(member.sample, RobustSample)}
    # Groups that belong to periods already have a trend, over those periods.
    if result.has_headline and result.periods is None:
        result = _add_sessions(result, grouped, samples, progress)
    return add_group_comparison(result, samples, messages.HUGGINS_FAMILY)


def _add_sessions(
    result: Result, grouped: GroupedSample, samples: Mapping[str, RobustSample], progress: Progress
) -> Result:
    """Add the groups within each session, as the sites of a study with periods are added."""
    timeline = _build_common_timeline(list(samples.values()))
    members = [
        replace(member, labels=member.labels or {messages.GROUP_HEADING: member.name})
        for member in grouped.members
        if member.name in samples
    ]
    by_session = analyse_groups(
        [each for member in members for each in _split_by_session(member, samples[member.name], timeline)],
        HierarchicalRule(fit_sequentially),
        result.settings,
        grouped.cache.get_child("sessions"),
        progress,
        is_additive=True,
        study_divisors=grouped.study_divisors,
    )
    assert by_session.periods is not None
    last = by_session.periods.members[-1].summary
    total = last.model_headline
    seen = grouped.distinct_seen or _count_seen(samples.values())

    def compute_subtotals(heading: str, progress: Progress) -> dict[str, Result]:
        """An animal counts once in `seen`, however many sessions it was caught in."""
        assert by_session.subtotals is not None
        samples_by_value = defaultdict[str, list[RobustSample]](list)
        for member in members:
            samples_by_value[member.labels.get(heading, "")].append(samples[member.name])
        subtotals = {}
        for value, subtotal in by_session.subtotals.get_results(heading, progress).items():
            target = replace(subtotal, seen=_count_seen(samples_by_value[value]), notes=(), quantities={})
            subtotals[value] = _copy_periods(subtotal, target, timeline, samples_by_value[value])
        return subtotals

    result = replace(
        result,
        seen=seen,
        rows={key: total.to_row(key, row.label, row.explanation) for key, row in result.rows.items()},
        quantities=last.quantities,
        notes=(*result.notes, *_build_omission_notes(grouped, samples, timeline)),
        method=replace(result.method, data=messages.describe_groups(seen, len(samples), len(timeline.names))),
        subtotals=by_session.subtotals and Subtotals(by_session.subtotals.headings, compute_subtotals),
    )
    return _copy_periods(by_session, result, timeline, list(samples.values()))


def _count_seen(samples: Iterable[RobustSample]) -> int:
    return sum(sample.encounters.records.seen for sample in samples)


def _average_survival_rates(samples: Sequence[RobustSample]) -> float:
    """Return the geometric mean, weighted by the numbers seen, of the rates that have an estimate. Otherwise 0."""
    rates = np.array([sample.get_fit(NO_PROGRESS).estimate_survival_rate() for sample in samples])
    weights = np.array([sample.encounters.records.seen for sample in samples])
    return float(np.exp(np.average(np.log(rates[rates > 0]), weights=weights[rates > 0]))) if rates.any() else 0.0


def _split_by_session(member: Member[Sample], sample: RobustSample, timeline: Timeline) -> list[Member[Sample]]:
    """Return a member for each sampled session, whose period is the session's index into `timeline`."""
    return [
        replace(
            member,
            name=f"{member.name}, {name}",
            sample=_SessionSample(sample, index),
            analyse=None,
            period=str(timeline.names.index(name)),
        )
        for index, name in enumerate(sample.schedule.sampled_names)
    ]


def _build_omission_notes(
    grouped: GroupedSample, samples: Mapping[str, RobustSample], timeline: Timeline
) -> list[Note]:
    notes = []
    if omitted := [member.name for member in grouped.members if member.is_counted and member.name not in samples]:
        notes.append(messages.GROUPS_NOT_IN_SESSIONS.build(names=group_messages.NameList(omitted)))
    group_counts = Counter(name for sample in samples.values() for name in sample.schedule.sampled_names)
    if incomplete := [name for name in timeline.names if group_counts[name] < len(samples)]:
        notes.append(group_messages.SITES_MISSING.build(names=group_messages.NameList(incomplete)))
    return notes


def _build_common_timeline(samples: Sequence[RobustSample]) -> Timeline:
    """Return the sessions in which any group has a catch, timed as in a group that has them all if there is one."""
    names = dict.fromkeys(name for sample in samples for name in sample.schedule.sampled_names)
    for sample in samples:
        if names.keys() <= set(sample.session_names):
            indices = np.flatnonzero([name in names for name in sample.session_names])
            return build_timeline(replace(sample.schedule, sampled_indices=indices))
    return Timeline.from_names(list(names))


def _copy_periods(source: Result, target: Result, timeline: Timeline, samples: Sequence[RobustSample]) -> Result:
    """Return `target` with the periods of `source`, which are named by their indices into `timeline`, at its times.

    `source` is the total of `samples`. The total of one sample has that sample's own trend.
    """
    assert source.periods is not None
    indices = [int(period.name) for period in source.periods.members]
    times = [timeline.times[index] for index in indices]
    own_timeline = replace(timeline, names=[timeline.names[index] for index in indices], times=times)
    series = dict(source.periods.series)
    if series and series["size"].is_usable.any():
        scatter_model = build_scatter_model(_average_survival_rates(samples), np.exp(series["size"].log_values))
        if len(samples) == 1 and (sizes := samples[0].get_fit(NO_PROGRESS).sizes) is not None:
            variances = sizes.compute_contrast_sds() ** 2
            series = {key: replace(each, log_variances=variances) for key, each in series.items()}
        # `scatter_model` already includes the demographic variance.
        series = {
            key: replace(each, times=np.array(times), scatter_model=scatter_model, demographic_variances=0.0)
            for key, each in series.items()
        }
    return with_periods(target, own_timeline, [period.summary for period in source.periods.members], series)
