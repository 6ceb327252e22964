"""The operations on a draft. Each returns a new draft, without the options that the change makes stale."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from engine.design import Design
from engine.errors import SuggestedFix
from engine.options import CALIBRATION, CONFIDENCE, CUTOFF, DIVISOR_OPTIONS
from engine.table.dataset import Dataset
from engine.table.reasons import Reason
from engine.table.roles import UNUSED
from gui.document import drafts
from gui.document.drafts import Draft, InputData, TableData, TypedData, Values

if TYPE_CHECKING:
    from engine.importing.derivation import Derivation


@dataclass(frozen=True, eq=False)
class ValueEdit:
    """Sets options or a study's own inputs, by key. Inputs that come from a table or typed text cannot be set."""

    changes: Values

    def apply(self, design: Design, draft: Draft) -> Draft:
        changed = drafts.from_values(design, self.changes)
        if any(key.startswith("prior.") for key in self.changes):
            # A draft has this key only if the study's prior was not an object.
            draft = drop_options(draft, ["prior"])
        data = draft.data
        if isinstance(data, InputData) and changed.inputs:
            data = InputData({**data.inputs, **changed.inputs})
        elif isinstance(data, TypedData) and data.decision_values and self.changes.keys() & design.decision_keys:
            data = TypedData(data.text)
        edited = replace(
            draft,
            data=data,
            options={**draft.options, **changed.options},
            generator_options={**draft.generator_options, **changed.generator_options},
        )
        return drafts.ensure_table(design, edited)


@dataclass(frozen=True, eq=False)
class TextEdit:
    """Sets the content of the text box.

    The design's `decision_keys` expire once `text` has fewer than half of the integers that they have applied to.
    """

    text: str

    def apply(self, design: Design, draft: Draft) -> Draft:
        stale_keys = _list_stale_keys(design, draft)
        decision_values = frozenset[str]()
        if any(draft.options.get(key) is not None for key in design.decision_keys):
            decision_values = _find_integers(drafts.format_typed_list(design, draft))
            if isinstance(draft.data, TypedData):
                decision_values = max(draft.data.decision_values, decision_values, key=len)
            remaining_count = len(decision_values & _find_integers(self.text))
            if len(decision_values) > 2 and 2 * remaining_count < len(decision_values):
                stale_keys += design.decision_keys
                decision_values = frozenset()
        return replace(drop_options(draft, stale_keys), data=TypedData(self.text, decision_values), source_name=None)


@dataclass(frozen=True, eq=False)
class TableEdit:
    """Sets the table, from which the inputs are then derived."""

    dataset: Dataset
    paths: tuple[Path, ...] = ()
    """The files that `dataset` was reloaded from. If empty, the draft keeps its paths."""
    merge_summary: str = ""
    has_new_data: bool = False
    """Whether the cells come from another source, so that what was stated about the sample no longer applies."""
    extra_paths: Mapping[str, tuple[Path, ...]] = field(default_factory=dict)
    """The entries to change in `TableData.extra_paths`."""

    def apply(self, design: Design, draft: Draft) -> Draft:
        draft_data = draft.data if isinstance(draft.data, TableData) else TableData(self.dataset)
        extra_paths = {**draft_data.extra_paths, **self.extra_paths}
        data = TableData(self.dataset, self.paths or draft.paths, self.merge_summary, extra_paths)
        edited = replace(drop_options(draft, _list_stale_keys(design, draft)), data=data)
        return reset_calibration(edited) if self.has_new_data else edited


Edit = ValueEdit | TextEdit | TableEdit


def _list_stale_keys(design: Design, draft: Draft) -> list[str]:
    """Return the keys of the options that do not survive an edit of the draft's table or typed text."""
    stale_keys = [*design.importer_keys, "import_notes"]
    if draft.inputs.get("groups") is not None:
        stale_keys.append("area")
    # Simulated data that have been edited are no longer a sample from a known population.
    if draft.options.get("truth") is not None:
        stale_keys += ["truth", "assumed"]
    return stale_keys


def _find_integers(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\d+", text))


def drop_options(draft: Draft, keys: Collection[str]) -> Draft:
    return replace(draft, options={key: value for key, value in draft.options.items() if key not in keys})


def reset_calibration(draft: Draft) -> Draft:
    """Return `draft` with the default calibration. That option describes how the data were sampled."""
    return drop_options(draft, [CALIBRATION.key])


def replace_data(draft: Draft, replacement: Draft, *, keep_prior: bool = True) -> Draft:
    """Return `replacement` with those options of `draft` that, unlike the calibration, do not describe its data."""
    kept_options = {
        key: value
        for key, value in draft.options.items()
        if key in (CONFIDENCE.key, CUTOFF.key) or (keep_prior and key.startswith("prior."))
    }
    return replace(
        replacement,
        options={**kept_options, **replacement.options},
        generator_options={**draft.generator_options, **replacement.generator_options},
    )


def clear_data(design: Design, draft: Draft) -> Draft:
    return drafts.ensure_table(design, replace_data(draft, Draft()))


def convert_design(source: Design, target: Design, draft: Draft) -> Draft:
    """Return a draft of `source` as a draft of `target`, without the options and roles that `target` lacks."""
    unsupported_keys = set(source.keys) - set(target.keys)
    if not target.measure.is_count:
        unsupported_keys |= {"total", *(option.key for option in DIVISOR_OPTIONS)}
    groups = (source.get_groups(draft.inputs) or {"": draft.field_values}).values()
    if any(group.get(key) is not None for group in groups for key in unsupported_keys & set(source.data_keys)):
        # The table is the only form of these data that both designs can read.
        draft = TableEdit(draft.dataset or source.tabulate(draft.field_values)).apply(source, draft)
    values = {key: value for key, value in draft.field_values.items() if key.partition(".")[0] not in unsupported_keys}
    converted = drafts.from_values(target, values)
    data = draft.data
    if isinstance(data, InputData):
        data = InputData(converted.inputs, data.dataset and _adapt_roles(data.dataset, target))
    elif isinstance(data, TableData):
        data = replace(data, dataset=_adapt_roles(data.dataset, target))
    return replace(converted, data=data, source_name=draft.source_name)


def _adapt_roles(dataset: Dataset, design: Design) -> Dataset:
    """Keep the roles of `dataset` that `design` has. Detect others if these do not suffice, or it suggests itself."""
    from engine.importing.design_matching import adapt_dataset  # noqa: PLC0415 - not needed at start-up

    roles = [column.role if column.role in design.roles else UNUSED for column in dataset.columns]
    layouts = [layout for layout in design.import_schema.layouts if layout.accepts_roles(roles)]
    if all(layout.suggestion or layout.find_missing_fields(roles) for layout in layouts):
        return adapt_dataset(dataset, design)
    columns = tuple(replace(column, role=role) for column, role in zip(dataset.columns, roles, strict=True))
    keys = dataset.extra_tables.keys() & {layout.key for layout in design.import_schema.extra_tables}
    return replace(dataset, columns=columns, extra_tables={key: dataset.extra_tables[key] for key in keys})


def convert_fix(fix: SuggestedFix, derivation: "Derivation | None" = None) -> Edit:
    """Return the edit that applies `fix`. If the inputs are derived from a table, exclusions mark its rows."""
    # A reader corrects a typed list under this key, which no study has.
    if "typed" in fix.changes:
        return TextEdit(str(fix.changes["typed"]))
    entries = fix.excluded_entries
    if entries is None or derivation is None:
        return ValueEdit(fix.changes)
    value_count = sum(population.group.rows.size for population in derivation.populations.values())
    if value_count > np.count_nonzero(derivation.reasons[""] == Reason.KEPT):
        # Some row holds several values, and excluding it would exclude the others too.
        return ValueEdit(fix.changes)
    population = derivation.populations.get(entries.group) or next(iter(derivation.populations.values()))
    rows = population.group.rows[np.isin(np.asarray(population.inputs[entries.field]), entries.values)]
    return TableEdit(derivation.dataset.with_reason(rows, Reason.BY_REQUEST))
