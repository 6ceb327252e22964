"""The state of the mapping screen, the user's operations on it, and the job that applies it. No Qt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from engine.cache import Cache
from engine.design import Design
from engine.designs import DESIGNS
from engine.importing import messages
from engine.importing.design_matching import adapt_dataset, suggest_designs
from engine.importing.detector import detect_common_roles
from engine.importing.formats.source import Source
from engine.importing.layout import ANY_NUMBER, Field, ImportSchema, Layout
from engine.importing.loading import LoadedTable
from engine.importing.pipeline import Proposal, build_proposal, detect_tables
from engine.importing.selection import ALL_LISTS, Candidate, map_table, select_table
from engine.importing.spec import FILE_OPTION_KEYS, ImportSpec
from engine.progress import Progress, scale_progress
from engine.table.dataset import Column, Dataset, Filter, Question
from engine.table.roles import COMMON_ROLES, GROUP, PERIOD, UNUSED, Role
from gui.document.drafts import get_cell_cache
from gui.workers.study_summary import StudySummary, summarize_study

_LOADING_SHARE = 0.6
_FIXED_GROUPS = frozenset({("", GROUP)})
"""How the rows are split is a choice that applies to every design."""


def is_file_option(question: Question) -> bool:
    """Return whether the answer to `question` determines which columns its table has."""
    return question.key.rpartition(":")[2] in FILE_OPTION_KEYS or is_part_option(question)


def is_part_option(question: Question) -> bool:
    """Return whether `question` asks which sheet or file is an extra table."""
    return question.key.startswith(f"{messages.EXTRA_TABLE.key}-")


@dataclass(frozen=True, eq=False)
class MappingState:
    """Tables are referred to by key. The main table's key is ""."""

    design: Design
    sources: Mapping[str, Source | LoadedTable]
    """A file, or a table that is already open. An extra table without an entry is sought in the main table's file."""
    choices: ImportSpec = field(default_factory=ImportSpec)
    fixed_roles: frozenset[tuple[str, Role]] = frozenset()
    """The table keys and roles of the fields that the user has set, for which detection must not add columns."""
    alternative: Design | None = None
    """A design that fits the file's headings better, and is offered until the user chooses a design."""
    accepted_roles: Mapping[int, Role] | None = None
    """The roles with which the main table is already open. They are not validated again."""

    @classmethod
    def from_dataset(cls, design: Design, dataset: Dataset) -> "MappingState":
        """Return the state in which the open `dataset` has its current roles and filters."""
        sources, choices = {}, ImportSpec()
        for key in ("", *dataset.extra_tables):
            table = dataset.get_table(key)
            if key and not table.table.row_count:
                continue
            unmapped_columns = tuple(replace(column, role=UNUSED, filter=None) for column in table.columns)
            cache = Cache() if key else get_cell_cache(design, dataset)
            sources[key] = LoadedTable(replace(table, columns=unmapped_columns, extra_tables={}), cache=cache)
            columns = _sort_columns(table)
            spec = ImportSpec(
                roles={index: column.role for index, column in columns},
                filters={index: column.filter for index, column in columns if column.filter is not None},
            )
            choices = choices.with_table(key, spec)
        accepted_roles = {index: column.role for index, column in enumerate(dataset.columns)}
        return cls(design, sources, choices, _FIXED_GROUPS, accepted_roles=accepted_roles)

    @property
    def is_import(self) -> bool:
        """Whether the main table comes from a file, rather than being open already."""
        return isinstance(self.sources[""], Source)

    @property
    def has_open_table(self) -> bool:
        """Whether any of the tables is open already."""
        return any(isinstance(source, LoadedTable) for source in self.sources.values())

    @property
    def extra_paths(self) -> dict[str, tuple[Path, ...]]:
        """The paths of each extra table that is read from a file of its own."""
        return {key: source.paths for key, source in self.sources.items() if key and isinstance(source, Source)}

    def with_spec(self, key: str, spec: ImportSpec) -> "MappingState":
        return replace(self, choices=self.choices.with_table(key, spec))

    def with_source(self, key: str, source: Source) -> "MappingState":
        """Read the extra table `key` from `source`."""
        return replace(self._reset_table(key, ImportSpec()), sources={**self.sources, key: source})

    def with_design(self, design: Design) -> "MappingState":
        """Keep the roles that one layout of `design` has together, or else only those that split the rows."""
        if self.choices.answers.get("sheet") == ALL_LISTS:
            # No other design has this table, so none of the choices apply.
            return MappingState(design, self.sources)
        roles = {column: role for column, role in self.choices.roles.items() if role in design.roles[1:]}
        if not any(layout.accepts_roles(roles.values()) for layout in design.import_schema.layouts):
            roles = {column: role for column, role in roles.items() if role in COMMON_ROLES}
        choices = replace(self.choices, layout=None, roles=roles)
        return MappingState(design, self.sources, choices, self.fixed_roles & _FIXED_GROUPS)

    def with_layout(self, layout: Layout) -> "MappingState":
        """Keep the roles that `layout` accepts, and detect the others again."""
        roles = {
            column: role
            for column, role in self.choices.roles.items()
            if role != UNUSED and layout.accepts_roles([role])
        }
        return self._reset_table("", replace(self.choices, layout=layout.key, roles=roles))

    def with_file_option(self, question: Question, option: str) -> "MappingState":
        """Discard the later file options and the mapping, which were chosen for other columns."""
        if is_part_option(question):
            answered = replace(self, choices=self.choices.with_answer(question, option))
            return answered._reset_table(question.key.partition("-")[2], ImportSpec())
        earlier_keys = FILE_OPTION_KEYS[: FILE_OPTION_KEYS.index(question.key.rpartition(":")[2])]
        answers = self.choices.get_table(question.table_key).answers
        spec = ImportSpec({key: answer for key, answer in answers.items() if key in earlier_keys})
        state = self._reset_table(question.table_key, spec)
        return replace(state, choices=state.choices.with_answer(question, option))

    def _reset_table(self, key: str, spec: ImportSpec) -> "MappingState":
        fixed_roles = frozenset(item for item in self.fixed_roles if item[0] != key)
        return replace(self.with_spec(key, spec), fixed_roles=fixed_roles)


class Suggestion(NamedTuple):
    """An offer of another design."""

    text: str
    state: MappingState
    """That design, with the mapping for which it is offered."""


@dataclass(frozen=True, eq=False)
class MappingOutput:
    """What a state gives. Each `with_` method returns `state` after a change to one of its tables."""

    state: MappingState
    proposal: Proposal
    summary: StudySummary | None
    """None if the mapping gives no study."""

    @property
    def has_only_extra_tables(self) -> bool:
        """Whether the open main table has no rows yet, and each of the others has all its columns."""
        main_table, *extra_tables = self.proposal.tables.values()
        are_complete = all(table.sample.row_count and not table.mapping.missing_fields for table in extra_tables)
        return not self.state.is_import and not main_table.sample.row_count and bool(extra_tables) and are_complete

    @property
    def error(self) -> str:
        if self.has_only_extra_tables:
            return ""
        # The roles may also fit a layout other than the displayed one, which must not be read in its place.
        table = self.proposal.tables[""]
        if table.sample.row_count and (missing_fields := table.mapping.missing_fields):
            return messages.build_missing_field_error(missing_fields[0].title, missing_fields[0].min_columns).reason
        return self.proposal.derivation.error

    @property
    def is_unreadable(self) -> bool:
        """Whether the file gives no table, and has no sheet or separator that could be chosen instead."""
        derivation = self.proposal.derivation
        return not derivation.dataset.columns and all(question.key == "encoding" for question in derivation.questions)

    @property
    def can_import(self) -> bool:
        return not self.error and self.proposal.derivation.open_question is None

    def with_columns(self, state: MappingState, key: str, target: Field, columns: Sequence[int]) -> MappingState:
        """Give the field `target` exactly `columns`, in that order."""
        table = self.proposal.tables[key]
        state = self.pin_file_options(state)
        spec = state.choices.get_table(key)
        given_columns = [column for column, role in spec.roles.items() if role in target.roles]
        previous_columns = [*table.mapping.find_columns(*target.roles), *map(int, given_columns)]
        roles = {column: target.select_role(table.sample.columns[column]) for column in columns}
        if target.max_columns == ANY_NUMBER:
            # As in detection, a field of many columns has one role, such as weights rather than counts.
            roles = dict.fromkeys(columns, max(roles.values(), key=target.roles.index, default=UNUSED))
        spec = spec.with_roles(dict.fromkeys(previous_columns, UNUSED)).with_roles(roles)
        state = state.with_spec(key, replace(spec, layout=table.mapping.layout.key))
        return replace(state, fixed_roles=state.fixed_roles | {(key, role) for role in target.roles})

    def with_role(self, state: MappingState, key: str, column: int, role: Role) -> MappingState:
        """Give `role` to `column`. It replaces the columns of its field, unless that takes any number."""
        mapping = self.proposal.tables[key].mapping
        state = self.pin_file_options(state)
        spec = state.choices.get_table(key)
        if not mapping.layout.accepts_roles([role]):
            spec = replace(spec, layout=None, roles={})
        if role in (GROUP, PERIOD):
            # Otherwise the columns that were only proposed for this role would lose it.
            spec = spec.with_roles(dict.fromkeys(mapping.find_columns(role), role))
        for target in mapping.layout.fields:
            if role in target.roles:
                columns = mapping.find_columns(*target.roles)
                is_replaced = target.max_columns != ANY_NUMBER
                spec = spec.with_roles({other: UNUSED if is_replaced else mapping.roles[other] for other in columns})
        return state.with_spec(key, spec.with_roles({column: role}))

    def with_filter(self, state: MappingState, key: str, column: int, row_filter: Filter | None) -> MappingState:
        state = self.pin_file_options(state)
        spec = state.choices.get_table(key)
        filters = {other: other_filter for other, other_filter in spec.filters.items() if other != column}
        if row_filter is not None:
            filters[column] = row_filter
        return state.with_spec(key, replace(spec, filters=filters))

    def with_answer(self, state: MappingState, question: Question, option: str) -> MappingState:
        if is_file_option(question):
            return state.with_file_option(question, option)
        if question.roles_by_option:
            state = self.pin_file_options(state)
        return replace(state, choices=state.choices.with_answer(question, option))

    def pin_file_options(self, state: MappingState) -> MappingState:
        """Return `state` with the detected sheet and shape of each table, so that column indices stay valid."""
        for key, table in self.proposal.tables.items():
            spec = state.choices.get_table(key)
            state = state.with_spec(key, replace(spec, answers={**spec.answers, **table.shape_answers}))
        return state

    def build_dataset(self) -> Dataset:
        """Return the tables to keep, each with the origin of its own source."""
        dataset = self.proposal.build_dataset()
        for key in self.state.sources.keys() & self.proposal.tables.keys():
            source, table = self.state.sources[key], dataset.get_table(key)
            assert table.origin is not None
            origin = replace(table.origin, name=source.name) if isinstance(source, Source) else source.dataset.origin
            dataset = dataset.with_table(key, replace(table, origin=origin))
        return dataset


def apply_mapping(state: MappingState, progress: Progress) -> MappingOutput:
    tables = _detect_tables(state, scale_progress(progress, 0, _LOADING_SHARE))
    for key, table in tables.items():
        for column in table.mapping.roles.keys() - state.choices.get_table(key).roles.keys():
            if (key, table.mapping.roles[column]) in state.fixed_roles:
                del table.mapping.roles[column]
                table.mapping.guessed_columns.discard(column)
    source = state.sources[""]
    name = source.name if isinstance(source, Source) else ""
    proposal = build_proposal(
        state.design,
        state.choices,
        tables,
        name,
        scale_progress(progress, _LOADING_SHARE, 1),
        needs_validation=state.choices.roles != state.accepted_roles,
    )
    return describe_proposal(state, proposal)


def apply_file(state: MappingState, table_key: str, path: Path, progress: Progress) -> MappingOutput:
    """Apply `state` with the extra table `table_key` read from `path`."""
    return apply_mapping(state.with_source(table_key, Source.from_paths([path])), progress)


def describe_proposal(state: MappingState, proposal: Proposal) -> MappingOutput:
    derivation = proposal.derivation
    return MappingOutput(state, proposal, None if derivation.error else summarize_study(state.design, derivation))


def list_suggestions(output: MappingOutput, _progress: Progress) -> list[Suggestion]:
    """A separate job, so that the summary does not wait for the table to be matched to every other design."""
    state, dataset, sample = output.state, output.proposal.derivation.dataset, output.proposal.tables[""].sample
    suggestions = []
    for note in suggest_designs(dataset, sample, DESIGNS.values(), state.design) if sample.row_count else ():
        design = DESIGNS[str(note.suggested_design)]
        columns = _sort_columns(adapt_dataset(dataset, design))
        roles = {index: column.role for index, column in columns if column.role != UNUSED}
        spec = replace(output.pin_file_options(state).choices, layout=None, roles=dict(roles.items()))
        suggestions.append(Suggestion(note.text, MappingState(design, state.sources, spec)))
    if state.alternative is not None and all(item.state.design is not state.alternative for item in suggestions):
        text = "The headings also fit another kind of study."
        suggestions.append(Suggestion(text, MappingState(state.alternative, state.sources)))
    return suggestions


def _sort_columns(dataset: Dataset) -> list[tuple[int, Column]]:
    """Return the index and value of each column, with the outer part of an occasion before the inner."""
    return sorted(enumerate(dataset.columns), key=lambda item: item[1].rank)


def _detect_tables(state: MappingState, progress: Progress) -> dict[str, Candidate]:
    schema, source = state.design.import_schema, state.sources[""]
    if isinstance(source, Source):
        tables = detect_tables(source, state.design, state.choices, progress)
    else:
        tables = {"": map_table(source, schema.layouts, state.choices)}
        detect_common_roles(tables[""].sample, tables[""].mapping, state.design.roles)
    for layout in schema.extra_tables:
        extra_source, spec = state.sources.get(layout.key), state.choices.get_table(layout.key)
        if isinstance(extra_source, Source):
            tables[layout.key] = select_table(extra_source, ImportSchema((layout,)), spec, progress)
        elif extra_source is not None:
            tables[layout.key] = map_table(extra_source, [layout], spec)
    return tables
