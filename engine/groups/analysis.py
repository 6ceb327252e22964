"""The result of a study in groups, for any design, with or without periods, and its subtotals."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from engine.cache import Cache
from engine.groups.addition import Grouping, add_groups
from engine.groups.members import NO_DIVISORS, AnyMember, Member, SampleType
from engine.groups.periods import analyse_periods
from engine.groups.sites import assign_sites
from engine.groups.total import FitsType, TotalRule
from engine.progress import Progress, scale_progress
from engine.results.quantities import Divisors
from engine.results.result import Result, Subtotals
from engine.settings import Settings


def analyse_groups(
    members: Sequence[Member[SampleType]],
    rule: TotalRule[SampleType, FitsType],
    settings: Settings,
    cache: Cache,
    progress: Progress,
    *,
    is_additive: bool = False,
    distinct_seen: int | None = None,
    study_divisors: Divisors = NO_DIVISORS,
) -> Result:
    """Fit the `members`, of which at least one has a sample. `Grouping` describes the keyword arguments."""
    grouping = Grouping(rule, is_additive, distinct_seen, study_divisors)
    members = assign_sites(_mark_period_headings(members))
    result = _analyse(members, grouping, settings, cache, progress)
    if not (headings := _list_subtotal_headings(members)) or not result.settings.adds_groups:
        return result
    # The study's own area and number seen are those of all the groups.
    subtotal_grouping = Grouping(rule, is_additive=True)
    return replace(
        result, subtotals=Subtotals(headings, partial(_compute_subtotals, members, subtotal_grouping, settings))
    )


def _analyse(
    members: Sequence[AnyMember], grouping: Grouping, settings: Settings, cache: Cache, progress: Progress
) -> Result:
    if any(member.period is not None for member in members):
        return analyse_periods(members, grouping, settings, cache, progress)
    return add_groups(members, grouping, settings, cache, progress)


def _mark_period_headings(members: Sequence[AnyMember]) -> Sequence[AnyMember]:
    """Find the label columns that only repeat the period."""
    headings = frozenset(
        heading
        for heading in members[0].labels
        if all(member.labels.get(heading) == member.period for member in members)
    )
    return [replace(member, period_headings=headings) for member in members] if headings else members


def _list_subtotal_headings(members: Sequence[AnyMember]) -> list[str]:
    """Return the label columns that split the groups, and in which some value has several groups."""
    return [
        heading
        for heading in members[0].site_labels
        if 1 < len({member.labels.get(heading) for member in members}) < len(members)
    ]


def _compute_subtotals(
    members: Sequence[AnyMember], grouping: Grouping, settings: Settings, heading: str, progress: Progress
) -> dict[str, Result]:
    members_by_value = defaultdict[str, list[AnyMember]](list)
    for member in members:
        members_by_value[member.labels.get(heading, "")].append(member)
    results = {}
    for index, (value, subset) in enumerate(members_by_value.items()):
        if any(member.sample is not None for member in subset):
            step = scale_progress(progress, index / len(members_by_value), (index + 1) / len(members_by_value))
            results[value] = _analyse(subset, grouping, replace(settings, description=value), Cache(), step)
    return results
