"""The `groups` input of a capture design, parsed into one sample."""

import pickle
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from engine.cache import Cache
from engine.design import Design
from engine.errors import StudyError
from engine.formatting import format_count
from engine.groups import messages
from engine.groups.analysis import analyse_groups
from engine.groups.fitting import GroupFits, fit_group
from engine.groups.hierarchical_rule import HierarchicalRule
from engine.groups.members import Member, parse_period
from engine.limits import MAX_GROUPS
from engine.progress import Progress
from engine.results.quantities import DIVISOR_KEYS, Divisors
from engine.results.result import Result, Sample
from engine.settings import Settings
from engine.validation import RawFields, parse_text, reject_unknown_keys

FitGroups = Callable[[Sequence[Any], Settings, Cache, Progress], GroupFits]
"""A capture design's function that fits many of its samples."""
ExtendGroups = Callable[[Result, "GroupedSample", Progress], Result]


@dataclass(frozen=True)
class GroupedSample:
    members: Sequence[Member[Sample]]
    fit_groups: FitGroups
    cache: Cache
    study_divisors: Divisors
    """They divide the total or, if there is none, each group that has no divisors of its own."""
    distinct_seen: int | None
    """The number of distinct individuals, if the groups share some."""
    is_total_requested: bool
    extend_groups: ExtendGroups | None = None

    def describe(self) -> str:
        return format_count(len(self.members), messages.CAPTURE_GROUPS.singular)

    def fit(self, settings: Settings, progress: Progress) -> Result:
        result = analyse_groups(
            self.members,
            HierarchicalRule(self.fit_groups),
            settings,
            self.cache,
            progress,
            is_additive=self.is_total_requested,
            distinct_seen=self.distinct_seen,
            study_divisors=self.study_divisors,
        )
        return result if self.extend_groups is None else self.extend_groups(result, self, progress)


def parse_groups(
    groups: object,
    design: Design,
    study_fields: RawFields,
    cache: Cache | None,
) -> list[Member[Sample]]:
    """Parse `groups`, an object of each group's fields by name. Raises `StudyError` unless some group is valid.

    A group may have the design's data keys, divisors, labels and a period. It inherits other `study_fields`.
    """
    if not isinstance(groups, Mapping) or not groups:
        raise messages.GROUPS_NOT_AN_OBJECT.build()
    if len(groups) > MAX_GROUPS:
        raise messages.TOO_MANY_GROUPS.build(count=len(groups), limit=MAX_GROUPS)
    allowed_keys = (*design.data_keys, *DIVISOR_KEYS, "labels", "period")

    def parse_members(items: list[tuple[Any, Any]]) -> list[Member[Sample]]:
        return [_parse_member(name, fields, allowed_keys, design, study_fields) for name, fields in items]

    items = list(groups.items())
    if cache is None:
        members = parse_members(items)
    else:
        context = design, pickle.dumps(study_fields)
        members = cache.get_or_compute("parse", context, items, parse_members, pickle.dumps)
    errors = [member.error for member in members if member.error is not None]
    if len(errors) == len(members):
        raise messages.NO_VALID_GROUP.build(name=members[0].name, reason=errors[0].reason)
    return members


def _parse_member(
    name: str, fields: object, allowed_keys: Collection[str], design: Design, study_fields: RawFields
) -> Member[Sample]:
    """An error in the group's structure is raised, and an error in its values is stored in the member."""
    if not isinstance(fields, Mapping):
        raise messages.GROUP_NOT_AN_OBJECT.build(name=name)
    reject_unknown_keys(fields, allowed_keys, f"groups.{parse_text(name, 'groups')[:40]}.")
    labels = fields.get("labels", {})
    if not isinstance(labels, Mapping) or not all(isinstance(label, str) for label in labels.values()):
        raise messages.INVALID_LABELS.build(name=name)
    period = parse_period(fields.get("period"), name)
    try:
        divisors = Divisors.from_fields(fields)
        sample = design.parse({**study_fields, **fields})
    except StudyError as error:
        return Member(name, error=error, labels=labels, period=period)
    return Member(
        name,
        sample,
        analyse=partial(_analyse_sample, sample),
        labels=labels,
        divisors=divisors,
        calibration=design.get_calibration(sample),
        period=period,
    )


def _analyse_sample(sample: Sample, settings: Settings, progress: Progress) -> Result:
    return fit_group(sample, settings, progress).compare_models(progress)
