"""How a design declares itself. The form, the import roles, grouping, the views and the report all follow from this.

A design is a subpackage of `engine.designs` with these modules:

- `__init__.py` defines `DESIGN`. It loads before the window shows, so it imports no SciPy;
- `schema.py` defines the typed inputs, and likewise imports no SciPy;
- `analysis.py` defines `ANALYSIS`, which turns the inputs into a sample that can be fitted;
- `messages.py` has the wording of notes, errors, rows and the methods text;
- `layouts.py` defines `IMPORT_SCHEMA`: the tables that it accepts, as `engine.importing.layout` describes;
- `teaching.py` defines `TEACHING`: a simulator of the sample, and each row's formula steps.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from engine.inference.calibration import EQUAL_CATCHABILITY, Calibration
from engine.measure import POPULATION_SIZE, Measure
from engine.options import CALIBRATION, Option
from engine.schema import Inputs, decode_inputs
from engine.table.columns import Columns, count_rows, format_cells, stack_columns
from engine.table.dataset import Dataset
from engine.table.roles import AREA, DENOMINATOR, GROUP, PERIOD, UNUSED, Role
from engine.validation import RawFields

if TYPE_CHECKING:
    from engine.groups.sample import ExtendGroups, FitGroups
    from engine.importing.layout import ImportSchema
    from engine.reporting.teaching import Teaching
    from engine.results.result import Sample

RawInputs = Mapping[str, Any]


class DataKind(StrEnum):
    """What the user has. The menus list the designs under these headings, in this order."""

    COUNTS = "Counts of marked and caught"
    INDIVIDUALS = "Captures of known individuals"
    UNMARKED = "Catches or records without marks"
    SERIALS = "Serial numbers"


@dataclass(frozen=True)
class Analysis:
    build_sample: Callable[[Any], "Sample"]
    """Validates an instance of the design's `schema` and returns the sample."""
    fit_groups: "FitGroups | None" = None
    """Fits many samples as arrays. If None, groups are fitted one at a time."""
    drop_stale_decisions: Callable[[RawInputs], RawInputs] = dict
    """Given all of a study's inputs, drops the decisions that were made for data which it no longer has."""
    select_calibration: Callable[[Any], Calibration | None] = lambda _: EQUAL_CATCHABILITY
    """Given a sample, returns its allowance for field data. Used if the design has the `CALIBRATION` option.

    None is for a design with no number unseen to widen, which applies an allowance of its own.
    """
    extend_groups: "ExtendGroups | None" = None
    """Adds to the result of a study in groups whatever needs all their samples together."""
    remove_ids: Callable[[RawInputs], RawInputs] = dict
    """Given a whole study, replaces any IDs among its inputs by numbers."""
    remove_locations: Callable[[RawInputs], RawInputs] = dict
    """Given a whole study, makes any coordinates relative. Raises `StudyError` if they cannot be converted."""


@dataclass(frozen=True)
class TypedList:
    """A text box for data that are quickest to type or paste as a plain list."""

    label: str
    placeholder: str


@dataclass(frozen=True)
class SampleGenerator:
    """For a design whose form can simulate a sample."""

    options: tuple[Option, ...]
    draw: Callable[[RawInputs], RawInputs]
    """Returns simulated inputs, given the values of `options`."""


@dataclass(frozen=True, eq=False)
class Design:
    key: str
    title: str
    description: str
    """One sentence in a beginner's words. `resources/pictures` has the picture that goes with it."""
    package: str
    """The dotted name of the design's package."""
    data_keys: tuple[str, ...]
    """The keys that hold one population's data."""
    data_roles: tuple[Role, ...]
    """The roles of the columns that hold the data. `roles` adds those that every design has."""
    build_columns: Callable[[RawInputs], Columns]
    """Converts one population's inputs, valid or not, to the table that would give them."""
    hint: str
    """How to fill in that table."""
    schema: type[Inputs]
    """The typed inputs of one population."""
    options: tuple[Option, ...] = ()
    other_keys: tuple[str, ...] = ()
    """Keys of the study that have no field in the form."""
    importer_keys: tuple[str, ...] = ()
    """Keys that the importer sets to record how the data were written."""
    decision_keys: tuple[str, ...] = ()
    """Keys whose values apply to the current data only, and are dropped when a typed list is replaced."""
    measure: Measure = POPULATION_SIZE
    data_kind: DataKind = DataKind.INDIVIDUALS
    tab: str = "Capture-recapture"
    count_options: tuple[Option, ...] = ()
    """If one population is a few counts, the fields to type them in."""
    typed_list: TypedList | None = None
    sample_generator: SampleGenerator | None = None
    group_list_roles: tuple[Role, ...] = ()
    """Roles of the list-valued options that each group may set. A table repeats the list in one cell of each row."""
    has_series: bool = False
    """Whether groups are written as an object of lists under each input, and split by the design itself."""
    build_extra_tables: Callable[[RawInputs], Mapping[str, Columns]] = lambda _: {}
    """Converts a whole study, valid or not, to each of the `extra_tables` of its `import_schema`, by key."""

    @property
    def roles(self) -> tuple[Role, ...]:
        group_roles = (GROUP,) if self.has_series else (GROUP, PERIOD)
        divisor_roles = () if self.has_series or not self.measure.is_count else (AREA, DENOMINATOR)
        return tuple(dict.fromkeys((UNUSED, *self.data_roles, *self.group_list_roles, *group_roles, *divisor_roles)))

    @property
    def keys(self) -> tuple[str, ...]:
        """Every top-level key of a study that belongs to this design."""
        option_keys = (option.key.partition(".")[0] for option in self.options)
        return (*self.data_keys, *option_keys, *self.other_keys, *self.importer_keys)

    @cached_property
    def analysis(self) -> Analysis:
        # Imported on first use, so that the window can show before SciPy has loaded.
        analysis: Analysis = import_module(f"{self.package}.analysis").ANALYSIS
        return analysis

    @cached_property
    def import_schema(self) -> "ImportSchema":
        schema: ImportSchema = import_module(f"{self.package}.layouts").IMPORT_SCHEMA
        return schema

    @cached_property
    def teaching(self) -> "Teaching":
        teaching: Teaching = import_module(f"{self.package}.teaching").TEACHING
        return teaching

    def parse(self, fields: RawFields) -> "Sample":
        """Return the validated sample of one population. Raises `StudyError`."""
        return self.analysis.build_sample(decode_inputs(self.schema, fields))

    def get_calibration(self, sample: "Sample") -> Calibration | None:
        return self.analysis.select_calibration(sample) if CALIBRATION in self.options else None

    def get_groups(self, study: RawInputs) -> Mapping[str, RawInputs] | None:
        """Return the unvalidated inputs of each group or series by name, or None if `study` has neither."""
        if isinstance(study.get("groups"), Mapping):
            return {name: inputs if isinstance(inputs, Mapping) else {} for name, inputs in study["groups"].items()}
        series = study.get(self.data_keys[0])
        if not self.has_series or not isinstance(series, Mapping):
            return None
        series_keys = [key for key in self.data_keys if isinstance(study.get(key), Mapping)]
        return {name: {key: study[key].get(name) for key in series_keys} for name in series}

    def tabulate(self, study: RawInputs) -> Dataset:
        """Return the inputs of `study` as a table, with its groups one below another."""
        groups = self.get_groups(study)
        if groups is None:
            columns = stack_columns([self.build_columns(study)], min_block_rows=0)
        else:
            blocks = [self._build_group_columns(name, inputs) for name, inputs in (groups or {"": {}}).items()]
            columns = stack_columns(blocks, min_block_rows=1)
        extra_tables = {
            key: Dataset.from_columns(stack_columns([extra_columns], min_block_rows=0))
            for key, extra_columns in self.build_extra_tables(study).items()
        }
        return replace(Dataset.from_columns(columns), extra_tables=extra_tables)

    def _build_group_columns(self, name: str, inputs: RawInputs) -> Columns:
        """Return one group's data columns, between its labels and its options, which repeat on every row."""
        data_columns = self.build_columns(inputs)
        row_count = max(count_rows(data_columns), 1)
        labels = inputs.get("labels")
        if not isinstance(labels, Mapping):
            labels = {"Group": name} if name else {}
        columns = [(heading, GROUP, format_cells([label]) * row_count) for heading, label in labels.items()]
        if inputs.get("period") is not None:
            cells = format_cells([inputs["period"]]) * row_count
            heading = next((heading for heading, _, label_cells in columns if label_cells == cells), "Period")
            columns = [*(column for column in columns if column[0] != heading), (heading, PERIOD, cells)]
        columns += data_columns
        for role in (AREA, DENOMINATOR):
            if inputs.get(role.key) is not None:
                columns.append((role.key.capitalize(), role, format_cells([inputs[role.key]]) * row_count))
        for role in self.group_list_roles:
            if inputs.get(role.key) is not None:
                columns.append((role.title, role, ["; ".join(format_cells(inputs[role.key]))] * row_count))
        return columns
