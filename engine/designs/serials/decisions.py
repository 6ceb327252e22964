"""The user's decisions on particular serials, and the changes to a study that add to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.design import RawInputs
from engine.designs.serials import messages
from engine.designs.serials.runs import SerialRun
from engine.designs.serials.schema import IntArray, SerialInputs, SerialLists
from engine.errors import EntrySelection, SuggestedFix
from engine.numerics.arrays import BoolArray
from engine.validation import parse_counts

DecisionKey = Literal["excluded", "kept", "breaks"]
Selection = Sequence[tuple[SerialRun, list[int]]]
"""Runs, each with some of its printed serials."""

_DECISION_KEYS: tuple[DecisionKey, ...] = ("excluded", "kept", "breaks")
_EMPTY = np.empty(0, dtype=np.int64)


@dataclass(frozen=True)
class Decisions:
    lists: Mapping[DecisionKey, SerialLists]
    study_serials: SerialLists

    @classmethod
    def from_inputs(cls, inputs: SerialInputs) -> "Decisions":
        decisions = cls(
            {"excluded": inputs.excluded, "kept": inputs.kept, "breaks": inputs.breaks}, inputs.serials or {}
        )
        for key, lists in decisions.lists.items():
            if not lists.keys() <= decisions.study_serials.keys():
                raise messages.build_stale_decision_error(key)
        return decisions

    def get_serials(self, key: DecisionKey, run: SerialRun) -> IntArray:
        """Return the printed serials in the decision `key` for the series that `run` came from."""
        lists = self.lists[key]
        if not lists:
            return _EMPTY
        return np.concatenate([lists.get(series, _EMPTY) for series in self._list_series(run)])

    def match_records(self, key: DecisionKey, run: SerialRun) -> BoolArray:
        """Return which records of `run` are in the decision `key`."""
        serials = self.get_serials(key, run)
        return np.isin(run.printed, serials) if serials.size else np.zeros(run.printed.size, bool)

    def build_changes(self, key: DecisionKey, selection: Selection) -> dict[str, object]:
        """Return the change to the study that adds `selection` to the decision `key`."""
        serial_sets = {series: set(serials.tolist()) for series, serials in self.lists[key].items()}
        for run, serials in selection:
            for series in self._list_series(run):
                added = np.intersect1d(serials, self.study_serials[series]).tolist()
                serial_sets.setdefault(series, set()).update(added)
        return {key: _to_field({series: sorted(serials) for series, serials in serial_sets.items()})}

    def build_exclusion_fix(self, selection: Selection) -> SuggestedFix:
        run, serials = selection[0]
        entries = None
        if len(selection) == 1 and run.series in self.study_serials:
            entries = EntrySelection("serials", run.series or "", serials)
        label = messages.get_exclusion_label(sum(len(serials) for _, serials in selection))
        return SuggestedFix(label, self.build_changes("excluded", selection), entries)

    def _list_series(self, run: SerialRun) -> list[str | None]:
        """A run that merges several series has the name of none, and belongs to all."""
        return [run.series] if run.series in self.study_serials else list(self.study_serials)


def select_records(runs: Sequence[SerialRun], masks: Sequence[BoolArray]) -> Selection:
    """Return the printed serials of the records that each run's mask selects, omitting the runs that have none."""
    return [(run, np.unique(run.printed[mask]).tolist()) for run, mask in zip(runs, masks, strict=True) if mask.any()]


def drop_stale_decisions(study: RawInputs) -> RawInputs:
    """Return `study` without the decisions on serials, and on series' first serials, that its data no longer have."""
    data = _from_field(study.get("serials"))
    updated = dict(study)
    for key in _DECISION_KEYS:
        decision = updated.pop(key, None)
        if decision is None:
            continue
        lists = _from_field(decision)
        current = _to_field(
            {series: _filter_current(key, lists[series], data[series]) for series in lists.keys() & data.keys()}
        )
        if current is not None:
            updated[key] = current
    firsts = study.get("first")
    if isinstance(firsts, Mapping):
        updated["first"] = {series: first for series, first in firsts.items() if series in data} or "auto"
    return updated


def _filter_current(key: DecisionKey, decision: object, data: object) -> list[int]:
    decided = parse_counts(decision, key)
    serials = parse_counts(data, "serials")
    if key == "breaks" and serials.size:
        # A break that a script put between two serials still separates them.
        is_current = (decided > serials.min()) & (decided <= serials.max())
    else:
        is_current = np.isin(decided, serials)
    return list(decided[is_current].tolist())


def _from_field(value: object) -> Mapping[str | None, object]:
    return value if isinstance(value, Mapping) else {None: value}


def _to_field(lists: Mapping[str | None, list[int]]) -> object:
    """Return `lists` as a study writes them: one list, an object of non-empty lists by series, or None."""
    non_empty = {series: serials for series, serials in lists.items() if serials}
    return non_empty.get(None, non_empty) or None
