"""The study's notes on groups that have no estimate or have a warning."""

import math
from collections.abc import Iterable
from dataclasses import replace

from engine.errors import InsufficientDataError
from engine.groups import messages
from engine.groups.messages import GroupWording, NameList
from engine.notes import Note
from engine.results.result import Group, Groups

# A warning that another design suits the data concerns the study once this fraction of the fitted groups has it.
_MIN_MISMATCH_FRACTION = 0.2


def list_names(groups: Iterable[Group]) -> NameList:
    return NameList(group.name for group in groups)


def select_sparse_groups(groups: Groups) -> list[Group]:
    """Return the groups in which some individuals were seen, but too few for a fit."""
    return [group for group in groups.members if group.error and group.summary.seen]


def build_group_notes(groups: Groups, wording: GroupWording, is_added: bool) -> list[Note]:
    """Return the notes on `groups`. `is_added` is whether the study has a total."""
    fitted = [group for group in groups.members if group.error is None]
    failed = [group for group in groups.members if group.error is not None]
    notes = _build_mismatch_notes(fitted)
    if invalid := [group for group in failed if not isinstance(group.error, InsufficientDataError)]:
        template = messages.INVALID_GROUPS_IN_TOTAL if is_added else messages.INVALID_GROUPS
        notes.append(template.build(names=list_names(invalid), reason=invalid[0].warning))
    empty = [group for group in failed if isinstance(group.error, InsufficientDataError) and not group.summary.seen]
    if empty:
        template = wording.empty_in_total if is_added else wording.empty
        notes.append(template.build(names=list_names(empty)))
    if sparse := select_sparse_groups(groups):
        notes.append(messages.SPARSE_GROUPS.build(names=list_names(sparse)))
    if wording.has_warning is not None:
        warned = [group for group in fitted if group.warning and math.isfinite(group.summary.headline.upper)]
        if warned:
            notes.append(wording.has_warning.build(names=list_names(warned)))
    return notes


def _build_mismatch_notes(fitted: list[Group]) -> list[Note]:
    """Repeat the first warning that suggests another design, unless few of the `fitted` groups have one."""
    warnings = [
        (group, note)
        for group in fitted
        for note in group.summary.notes
        if note.suggested_design and note.level == "warning"
    ]
    if len(warnings) < _MIN_MISMATCH_FRACTION * len(fitted):
        return []
    names = list_names(group for group, _ in warnings)
    _, note = warnings[0]
    text = messages.describe_occurrences(note.text, names)
    return [replace(note, text=text, parameters={**note.parameters, "names": names})]
