"""A study whose groups belong to periods. Sites are added within a period, and periods are never added."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from engine.cache import Cache
from engine.groups import messages
from engine.groups.addition import Grouping, add_groups
from engine.groups.caching import NON_REFERENCE_LEVEL
from engine.groups.group_notes import build_group_notes
from engine.groups.members import AnyMember
from engine.groups.methods_text import merge_methods
from engine.groups.period_series import build_period_series
from engine.groups.trend import with_periods
from engine.limits import MAX_PERIODS
from engine.progress import Progress, scale_progress
from engine.results.estimates import NO_HEADLINE, Headline, Summary
from engine.results.periods import Timeline
from engine.results.result import Group, Groups, Result
from engine.settings import Settings


def analyse_periods(
    members: Sequence[AnyMember], grouping: Grouping, settings: Settings, cache: Cache, progress: Progress
) -> Result:
    """Return the result for `members` that have periods. Its headline is the last period's."""
    timeline, members_by_period = _split_by_period(members)
    # Individuals that recur in later periods are no obstacle to adding the sites of one period.
    period_grouping = replace(grouping, distinct_seen=None)

    def add_each_period(settings: Settings, cache: Cache, progress: Progress) -> list[Result | None]:
        """None for a period in which no group can be fitted."""
        results = []
        for index, (name, period_members) in enumerate(zip(timeline.names, members_by_period, strict=True)):
            result = None
            if any(member.sample is not None for member in period_members):
                step = scale_progress(progress, index / len(timeline.names), (index + 1) / len(timeline.names))
                period_settings = replace(settings, adds_groups=settings.adds_groups or len(period_members) == 1)
                result = add_groups(period_members, period_grouping, period_settings, cache.get_child(name), step)
            results.append(result)
        return results

    if settings.is_at_reference_level:
        results = reference_results = add_each_period(settings, cache, progress)
    else:
        results = add_each_period(settings, cache.get_child(NON_REFERENCE_LEVEL), scale_progress(progress, 0, 0.5))
        reference_results = add_each_period(settings.to_reference_level(), cache, scale_progress(progress, 0.5, 1))

    result = _merge_periods(timeline, members_by_period, results, grouping, settings)
    if not result.settings.adds_groups:
        return result
    summaries = [
        _summarize_period(period_members, period_result, result)
        for period_members, period_result in zip(members_by_period, results, strict=True)
    ]
    series, notes = build_period_series(timeline, members_by_period, reference_results, grouping, settings)
    result = replace(result, notes=(*result.notes, *notes), quantities=summaries[-1].quantities)
    return with_periods(result, timeline, summaries, series)


def _split_by_period(members: Sequence[AnyMember]) -> tuple[Timeline, list[list[AnyMember]]]:
    members_by_period = defaultdict[str, list[AnyMember]](list)
    for member in members:
        if member.period is None:
            raise messages.PERIOD_MISSING.build(name=member.name)
        members_by_period[member.period].append(member)
    if len(members_by_period) > MAX_PERIODS:
        raise messages.TOO_MANY_PERIODS.build(count=len(members_by_period), limit=MAX_PERIODS)
    timeline = Timeline.from_names(list(members_by_period))
    return timeline, [members_by_period[name] for name in timeline.names]


def _merge_periods(
    timeline: Timeline,
    members_by_period: Sequence[Sequence[AnyMember]],
    results: Sequence[Result | None],
    grouping: Grouping,
    settings: Settings,
) -> Result:
    """Return one result with the groups of all periods in order of time, their notes and their methods."""
    fitted = {name: result for name, result in zip(timeline.names, results, strict=True) if result is not None}
    last_fitted = list(fitted.values())[-1]
    is_added = all(result.settings.adds_groups for result in fitted.values())
    all_groups: list[Group] = []
    for period_members, result in zip(members_by_period, results, strict=True):
        if result is not None and result.groups is not None:
            all_groups += result.groups.members
        else:
            all_groups += [
                member.to_failed_group(last_fitted.is_weighed, settings.measure.is_count) for member in period_members
            ]
    wording = grouping.rule.wording
    groups = Groups(all_groups, wording.singular, wording.plural)
    has_totals = is_added and len(all_groups) > len(results)
    notes = build_group_notes(groups, wording, has_totals)
    for name, result in fitted.items():
        notes += [
            messages.locate_in_period(note, name) for note in result.notes if note.code in messages.PERIOD_NOTE_CODES
        ]
    data = messages.describe_periods(groups, timeline.names, has_totals)
    return Result(
        settings=replace(settings, adds_groups=is_added),
        seen=grouping.distinct_seen or sum(group.summary.seen for group in all_groups),
        headline=NO_HEADLINE,
        notes=tuple(notes),
        method=merge_methods(data, {name: result.method for name, result in fitted.items()}),
        groups=groups,
        is_weighed=last_fitted.is_weighed,
        calibration=last_fitted.calibration,
    )


def _summarize_period(members: Sequence[AnyMember], result: Result | None, study_result: Result) -> Summary:
    is_weighed, is_count = study_result.is_weighed, study_result.settings.measure.is_count
    if result is None:
        seen = sum(member.to_failed_group(is_weighed).summary.seen for member in members)
        return Summary(
            seen=seen, headline=Headline.from_number_seen(seen) if is_count else NO_HEADLINE, is_weighed=is_weighed
        )
    return Summary(
        seen=result.seen,
        headline=result.headline,
        other_headline=result.other_headline,
        quantities=result.quantities,
        is_weighed=is_weighed,
        is_count=is_count,
    )
