"""Fit the groups of one period and add them. A group that cannot be estimated is named, and the rest proceed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from engine.cache import Cache
from engine.groups import messages
from engine.groups.group_notes import build_group_notes
from engine.groups.labels import drop_category_labels, is_grouped_by_time
from engine.groups.members import NO_DIVISORS, AnyMember, Member, SampleType
from engine.groups.methods_text import merge_methods
from engine.groups.total import Total, TotalRule
from engine.notes import Note
from engine.progress import Progress, scale_progress
from engine.results.calibrated import add_calibration_text, calibrate_result
from engine.results.estimates import NO_HEADLINE, Summary, index_by_key
from engine.results.quantities import Divisors
from engine.results.result import Group, Groups, Result
from engine.settings import Settings

_FIT_PROGRESS = 0.9


@dataclass(frozen=True)
class Grouping:
    """How a study's groups are fitted and combined."""

    rule: TotalRule[Any, Any]
    is_additive: bool = False
    """Whether the groups are added even if they differ in time or share individuals."""
    distinct_seen: int | None = None
    """The number of distinct individuals, given only if the groups share some."""
    study_divisors: Divisors = NO_DIVISORS
    """They divide the total or, without one, each group that has none of its own."""


def add_groups(
    members: Sequence[AnyMember], grouping: Grouping, settings: Settings, cache: Cache, progress: Progress
) -> Result:
    """Fit the `members`, of which at least one has a sample, and return a result whose headline is their total.

    There is no total if `settings.adds_groups` is false, or by default if the groups cannot be added.
    """
    rule = grouping.rule
    obstacles: list[Note] = []
    if settings.adds_groups and not grouping.is_additive:
        obstacles = _find_obstacles(members, grouping)
        settings = replace(settings, adds_groups=not obstacles)
    if not settings.adds_groups or len(members) == 1:
        members = [member.with_default_divisors(grouping.study_divisors) for member in members]

    samples = {member.name: member.sample for member in members if member.sample is not None}
    fits = rule.fit_members(list(samples.values()), settings, cache, scale_progress(progress, 0, _FIT_PROGRESS))
    wording = rule.wording
    groups = Groups(_build_groups(members, fits.summaries, settings), wording.singular, wording.plural)
    progress(_FIT_PROGRESS)

    methods = dict(zip(samples, fits.methods, strict=True))
    is_weighed = fits.summaries[0].is_weighed
    if settings.is_calibrated and not settings.adds_groups:
        # With a total, `calibrate_result` adds the text.
        for member in members:
            if member.name in methods and member.calibration is not None:
                methods[member.name] = add_calibration_text(
                    methods[member.name], member.calibration, is_weighed=is_weighed
                )
    result = Result(
        settings=settings,
        seen=sum(group.summary.seen for group in groups.members),
        headline=NO_HEADLINE,
        notes=(*obstacles, *build_group_notes(groups, wording, settings.adds_groups)),
        method=merge_methods(wording.describe_data(groups, settings.adds_groups), methods),
        groups=groups,
        is_weighed=is_weighed,
    )
    if not settings.adds_groups:
        return replace(result, seen=grouping.distinct_seen or result.seen)
    if not settings.measure.is_count:
        # A density is never added, so this is the only group of its period.
        return replace(result, headline=fits.summaries[0].headline, other_headline=fits.summaries[0].other_headline)
    result = _with_total(result, rule.estimate_total(groups, fits, settings))
    # The groups share their bias, so the calibration applies once, to the total of their uncalibrated fits.
    calibration = max((member.calibration for member in members if member.calibration), default=None)
    return resolve_divisors(members, grouping).apply(calibrate_result(result, calibration), settings.density_unit)


def resolve_divisors(members: Sequence[AnyMember], grouping: Grouping) -> Divisors:
    """Return the divisors of the total: the study's, or the sum of those that every counted member has.

    The study's cannot hold for every period if the members have their own.
    """
    counted = [member for member in members if member.is_counted]
    sums = {}
    if counted and all("denominator" in member.divisors.values for member in counted):
        sums["denominator"] = math.fsum(member.divisors.values["denominator"] for member in counted)
    if counted and all("area" in member.divisors.values for member in counted):
        # Species or sexes at one site share its area.
        sites = {
            (
                frozenset(drop_category_labels(member.labels).items()) if member.labels else member.name,
                member.divisors.values["area"],
            )
            for member in counted
        }
        sums["area"] = math.fsum(area for _, area in sites)
    if members[0].period is None:
        return Divisors({**sums, **grouping.study_divisors.values})
    return Divisors({**grouping.study_divisors.values, **sums})


def _find_obstacles(members: Sequence[AnyMember], grouping: Grouping) -> list[Note]:
    """Return a note on why the groups are not added by default; none if they are."""
    if is_grouped_by_time({member.name: member.labels for member in members}):
        return [messages.DIFFER_IN_TIME.build(messages.ADD_ANYWAY)]
    if grouping.distinct_seen is not None:
        return [messages.SHARE_INDIVIDUALS.build(messages.ADD_ANYWAY)]
    return []


def _build_groups(
    members: Sequence[Member[SampleType]], summaries: Sequence[Summary], settings: Settings
) -> list[Group]:
    """`summaries` has one entry for each of `members` that has a sample."""
    remaining = iter(summaries)
    return [
        member.to_failed_group(summaries[0].is_weighed, settings.measure.is_count)
        if member.sample is None
        else member.to_fitted_group(next(remaining), settings)
        for member in members
    ]


def _with_total(result: Result, total: Total) -> Result:
    return replace(
        result,
        headline=total.headline,
        rows=index_by_key(total.headline.to_row("total", messages.TOTAL_LABEL, total.explanation)),
        notes=(*result.notes, *total.notes),
        method=result.method.with_sentences(total.procedure),
        pending_comparison=None if total.pooled is None else partial(_with_pooled_rows, total.pooled),
    )


def _with_pooled_rows(pooled: Result, result: Result, progress: Progress) -> Result:
    pooled_rows = {
        key: replace(row, label=messages.POOLED_LABEL.format(label=row.label))
        for key, row in pooled.compare_models(progress).rows.items()
    }
    return replace(result, rows={**result.rows, **pooled_rows})
