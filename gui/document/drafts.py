"""A draft is the unvalidated content of a form: its data, in one of three states, and its options.

Drafts are never mutated, so undo steps and pins share one copy of the data. `edits` has the operations on them.
"""

from collections.abc import Mapping, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.cache import Cache
from engine.design import Design
from engine.designs import DESIGNS
from engine.progress import NO_PROGRESS, Progress
from engine.table.dataset import Dataset

if TYPE_CHECKING:
    from engine.importing.derivation import Derivation

Values = Mapping[str, Any]
"""Unvalidated values by the key of a study or a field. The prior is flattened, as in "prior.upper"."""

_NULLABLE_KEYS = ("first",)
"""The keys for which null differs from absence."""
# A text box is too slow with more entries.
_MAX_TYPED_LIST_LENGTH = 10_000


@dataclass(frozen=True, eq=False)
class InputData:
    """A study's own inputs, under the keys that `list_input_keys` returns."""

    inputs: Values = field(default_factory=dict)
    dataset: Dataset | None = None
    """A table that only displays `inputs`. Its first edit replaces this state with `TableData`."""


@dataclass(frozen=True, eq=False)
class TypedData:
    """The content of a design's text box, from which the inputs are parsed."""

    text: str
    decision_values: frozenset[str] = frozenset()
    """The integers of the longest text that the current values of the design's `decision_keys` have applied to."""


@dataclass(frozen=True, eq=False)
class TableData:
    """The user's table, from which the inputs are derived."""

    dataset: Dataset
    paths: tuple[Path, ...] = ()
    """The imported files. They are never saved, since that would disclose the sender's directories."""
    merge_summary: str = ""
    """What the last edit changed, if it was a reload or an append."""
    extra_paths: Mapping[str, tuple[Path, ...]] = field(default_factory=dict)
    """As `paths`, by the key of each extra table that was imported separately."""


@dataclass(frozen=True, eq=False)
class Draft:
    data: InputData | TypedData | TableData = field(default_factory=InputData)
    options: Values = field(default_factory=dict)
    """Every value of the study other than its data."""
    generator_options: Values = field(default_factory=dict)
    """The options of the design's `sample_generator`, which are not part of the study."""
    source_name: str | None = None
    """The name of the data file, for a study that was imported in format 1. Later tables have an `origin`."""

    @property
    def dataset(self) -> Dataset | None:
        """The table that the form displays, if any."""
        return None if isinstance(self.data, TypedData) else self.data.dataset

    @property
    def inputs(self) -> Values:
        """The study's own inputs. Empty if they are derived from a table or parsed from text."""
        return self.data.inputs if isinstance(self.data, InputData) else {}

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.data.paths if isinstance(self.data, TableData) else ()

    @cached_property
    def field_values(self) -> Values:
        """The value of each field of the form."""
        return {**self.options, **self.generator_options, **self.inputs}

    def get_file_name(self) -> str | None:
        """Return the name of the file that the data came from, if any."""
        if self.dataset is not None and self.dataset.origin is not None:
            return self.dataset.origin.name
        return self.source_name


# The analysis, the recovery file and a change of option all need the same derivation. One is cached for each design,
# because the recovery file includes every design.
_last_derivations: dict[str, tuple[TableData, "Derivation"]] = {}
# By design: the column names of its last table, and the cache of that table's parsed cells.
_cell_caches: dict[str, tuple[list[str], Cache]] = {}


def list_input_keys(design: Design) -> list[str]:
    """Return the keys of a study that hold its data. One that also has a field, such as "names", is an option."""
    option_keys = {option.key for option in design.options}
    return [key for key in (*design.data_keys, "groups") if key not in option_keys]


def from_values(design: Design, values: Values) -> Draft:
    """Return the draft that has `values` as its inputs, options and generator options."""
    input_keys = list_input_keys(design)
    generator_keys = [option.key for option in design.sample_generator.options] if design.sample_generator else []
    return Draft(
        InputData({key: value for key, value in values.items() if key in input_keys}),
        options={key: value for key, value in values.items() if key not in (*input_keys, *generator_keys)},
        generator_options={key: value for key, value in values.items() if key in generator_keys},
    )


def from_study(study: Mapping[str, Any]) -> Draft:
    values = {key: value for key, value in study.items() if key not in ("format", "design", "window")}
    if isinstance(values.get("prior"), Mapping):
        values |= {f"prior.{key}": value for key, value in values.pop("prior").items()}
    return from_values(DESIGNS[study["design"]], values)


def ensure_table(design: Design, draft: Draft) -> Draft:
    """Return `draft` with a table of its inputs, unless the design's count fields or text box can display them."""
    if not isinstance(draft.data, InputData) or draft.dataset is not None:
        return draft
    values, *other_inputs = (draft.field_values.get(key) for key in design.data_keys)
    is_short = values is None or (isinstance(values, Sized) and len(values) <= _MAX_TYPED_LIST_LENGTH)
    fits_text_box = design.typed_list and is_short and all(other is None for other in other_inputs)
    if design.get_groups(draft.inputs) is None and (design.count_options or fits_text_box):
        return draft
    dataset = design.tabulate(draft.field_values)
    if all(value is None for value in draft.inputs.values()):
        return replace(draft, data=TableData(dataset))
    return replace(draft, data=InputData(draft.inputs, dataset))


def derive_inputs(design: Design, data: TableData, progress: Progress = NO_PROGRESS) -> "Derivation":
    """Return the derivation of the inputs from `data`, which is cached."""
    from engine.importing.derivation import derive  # noqa: PLC0415 - the readers are not needed at start-up

    if design.key in _last_derivations:
        previous_data, previous_derivation = _last_derivations[design.key]
        if previous_data is data:
            return previous_derivation
    derivation = derive(design, data.dataset, progress, get_cell_cache(design, data.dataset))
    _last_derivations[design.key] = data, derivation
    return derivation


def get_cell_cache(design: Design, dataset: Dataset) -> Cache:
    """Return the cache for reading `dataset`. One that was filled for other columns is of no use, and is replaced."""
    if design.key not in _cell_caches or _cell_caches[design.key][0] != dataset.column_names:
        set_cell_cache(design, dataset, Cache())
    return _cell_caches[design.key][1]


def set_cell_cache(design: Design, dataset: Dataset, cache: Cache) -> None:
    """Make `derive_inputs` reuse `cache`, in which an import has already parsed the cells of `dataset`."""
    _cell_caches[design.key] = dataset.column_names, cache


def extract_options(design: Design, draft: Draft) -> dict[str, Any]:
    """Return the study without the inputs that are derived from a table or from typed text."""
    study: dict[str, Any] = {"design": design.key}
    for key, value in {**draft.options, **draft.inputs}.items():
        if value is None and key not in _NULLABLE_KEYS:
            continue
        if key.startswith("prior."):
            study["prior"] = {**study.get("prior", {}), key.removeprefix("prior."): value}
        elif key != "prior" or "prior" not in study:
            study[key] = value
    return study


def to_study(design: Design, draft: Draft, progress: Progress = NO_PROGRESS) -> dict[str, Any]:
    """Return the study in `draft`. Raises `StudyError` if its table or typed text cannot be parsed."""
    study = extract_options(design, draft)
    if isinstance(draft.data, TableData):
        return dict(
            design.analysis.drop_stale_decisions(study | derive_inputs(design, draft.data, progress).get_inputs())
        )
    if isinstance(draft.data, TypedData) and (parse_typed_list := design.import_schema.parse_typed_list):
        return dict(design.analysis.drop_stale_decisions(study | parse_typed_list(draft.data.text)))
    return study


def format_typed_list(design: Design, draft: Draft) -> str:
    """Return the text for the design's text box."""
    if isinstance(draft.data, TypedData):
        return draft.data.text
    values = draft.inputs.get(design.data_keys[0])
    texts = list(map(str, values)) if isinstance(values, list | str | np.ndarray) else []
    # With four or more digits, a comma could be mistaken for a thousands separator.
    separator = ", " if max(map(len, texts), default=0) < 4 else "\n"
    return separator.join(texts)
