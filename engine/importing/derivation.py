"""Applying a dataset's roles, filters and answers to give the inputs of a study."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engine.cache import Cache
from engine.design import Design
from engine.errors import StudyError
from engine.formatting import format_list
from engine.importing import messages
from engine.importing.grouping import Populations, sort_by_period
from engine.importing.header_aliases import normalize_heading
from engine.importing.layout import Layout
from engine.importing.reader import TableReader
from engine.importing.totals import ask_about_summary_rows
from engine.importing.values import read_amounts
from engine.progress import NO_PROGRESS, Progress
from engine.table.cells import CellIndex
from engine.table.dataset import Dataset, Question
from engine.table.normalization import CELL_SEPARATOR
from engine.table.reasons import ReasonArray
from engine.table.roles import AREA, COMMON_ROLES, DIVISOR_ROLES, UNUSED

# In order of precedence, as normalized headings spell them.
_AREA_UNITS = {
    "100m2": r"100 (m 2|sq m)",
    "km2": r"km 2|sq km|square kilomet\w+",
    "m2": r"m 2|sq m|square met\w+",
    "ha": r"ha|hectares?",
    "km": r"km|kilomet\w+",
    "m": r"m|met(re|er)s?",
}
_MAX_LISTED_COLUMNS = 30


@dataclass(frozen=True, eq=False)
class Derivation:
    dataset: Dataset
    reasons: Mapping[str, ReasonArray]
    """Each row's reason for exclusion, by the key of its table. The main table's key is ""."""
    questions: tuple[Question, ...] = ()
    notes: tuple[str, ...] = ()
    populations: Populations = field(default_factory=dict)
    data: Mapping[str, object] = field(default_factory=dict)
    """The inputs, which are provisional while a question is open."""
    error: str = ""

    @property
    def open_question(self) -> Question | None:
        return next((question for question in self.questions if question.answer is None), None)

    @property
    def blocking_message(self) -> str:
        """Why the inputs cannot be used yet, or ""."""
        question = self.open_question
        return f"{question.text} {question.fix}".strip() if question else self.error

    def get_inputs(self) -> dict[str, object]:
        if self.blocking_message:
            raise StudyError("table", self.blocking_message)
        return {**self.data, "import_notes": list(self.notes)} if self.notes else dict(self.data)

    def locate_error(self, error: StudyError, group_name: str | None = None) -> CellIndex | None:
        """Return the cell of the main table that an error in the inputs is about, if it is about one."""
        name = next(iter(self.populations), "") if group_name is None else group_name
        columns = [index for index, column in enumerate(self.dataset.columns) if column.role.key == error.field]
        if name not in self.populations or not columns:
            return None
        rows = self.populations[name].group.rows
        if not rows.size or (error.index is None and rows.size > 1):
            return None
        return int(rows[min(error.index or 0, rows.size - 1)]), columns[0]


def derive(
    design: Design, dataset: Dataset, progress: Progress = NO_PROGRESS, cache: Cache | None = None
) -> Derivation:
    """With the `cache` of an earlier call, only the blocks of cells that have changed are parsed again."""
    reader = TableReader(dataset, progress, cache)
    populations: Populations = {}
    data: dict[str, object] = {}
    error = ""
    try:
        if not reader.is_included.any():
            raise (messages.NO_ROWS_LEFT if reader.describe_exclusions() else messages.NO_DATA).build()
        reader.layout = select_layout(design.import_schema.layouts, reader)
        for layout in design.import_schema.extra_tables:
            if (extra_reader := reader.get_table(layout.key)) is not None:
                extra_reader.layout = select_layout([layout], extra_reader)
        ask_about_summary_rows(reader)
        assert reader.layout.read is not None
        populations = sort_by_period(reader.layout.read(reader))
        data = _assemble_study(reader, design, populations) | reader.study_inputs
    except StudyError as study_error:
        error = study_error.reason
    questions = list(reader.questions.values())
    notes = _list_notes(reader)
    for key, extra_reader in reader.extra_tables.items():
        questions += [with_table_key(question, key) for question in extra_reader.questions.values()]
        notes += [f"{key.capitalize()}: {note}" for note in _list_notes(extra_reader)]
    reasons = {key: table_reader.reasons for key, table_reader in {"": reader, **reader.extra_tables}.items()}
    return Derivation(dataset, reasons, tuple(questions), tuple(notes), populations, data, error)


def with_table_key(question: Question, key: str) -> Question:
    """Return a question about the extra table `key`, distinguished from any about the main table."""
    text = question.text if question.is_setting else f"{key.capitalize()}: {question.text}"
    return replace(question, key=f"{key}:{question.key}", text=text, table_key=key)


def select_layout(layouts: Sequence[Layout], reader: TableReader) -> Layout:
    """Return the first of `layouts` that takes the reader's roles and lacks no field. Raises `StudyError`."""
    candidates = [layout for layout in layouts if layout.accepts_roles(reader.roles)]
    if not candidates:
        closest = max(layouts, key=lambda layout: sum(role in layout.roles for role in reader.roles))
        columns = [column for column, role in enumerate(reader.roles) if role not in COMMON_ROLES]
        columns.sort(key=lambda column: reader.roles[column] in closest.roles)
        first, last = (
            f"{reader.quote_name(column)} as “{reader.roles[column].title}”" for column in (columns[0], columns[-1])
        )
        raise messages.CONFLICTING_ROLES.build(first=first, second=last)

    def find_overfull_fields(layout: Layout) -> list[str]:
        return [item.title for item in layout.fields if len(reader.find_columns(*item.roles)) > item.max_columns]

    layout = min(
        candidates, key=lambda item: len(item.find_missing_fields(reader.roles)) + len(find_overfull_fields(item))
    )
    if missing_fields := layout.find_missing_fields(reader.roles):
        raise messages.build_missing_field_error(missing_fields[0].title, missing_fields[0].min_columns)
    overfull = find_overfull_fields(layout) + [role.title for role in DIVISOR_ROLES if reader.roles.count(role) > 1]
    if overfull:
        raise messages.TOO_MANY_COLUMNS.build(field=overfull[0])
    return layout


def _list_notes(reader: TableReader) -> list[str]:
    unused_names = [
        reader.quote_name(column)
        for column in reader.find_columns(UNUSED)
        if any(
            text.strip(CELL_SEPARATOR) and _has_included_cell(reader, rows, text)
            for rows, text in reader.table.iter_column_chunks(column)
        )
    ]
    notes = [*reader.dataset.notes, *reader.describe_exclusions(), *reader.notes]
    if unused_names:
        notes.append(f"{messages.NOT_USED_PREFIX}{format_list(unused_names, max_items=_MAX_LISTED_COLUMNS)}.")
    return notes


def _has_included_cell(reader: TableReader, rows: slice, text: str) -> bool:
    return any(
        cell and not reason for cell, reason in zip(text.split(CELL_SEPARATOR), reader.reasons[rows], strict=True)
    )


def _assemble_study(reader: TableReader, design: Design, populations: Populations) -> dict[str, object]:
    groups = {name: dict(population.inputs) for name, population in populations.items()}
    for column in reader.find_columns(*DIVISOR_ROLES):
        for name, value in read_constants(reader, column, populations).items():
            if value <= 0:
                raise messages.NOT_POSITIVE.build(column=reader.quote_name(column))
            groups[name][reader.roles[column].key] = value
        words = normalize_heading(reader.headings[column])
        unit = next((unit for unit, pattern in _AREA_UNITS.items() if re.search(rf"\b({pattern})$", words)), None)
        if unit and reader.roles[column] == AREA:
            reader.study_inputs["area_unit"] = unit
    first = next(iter(groups.values()))
    if len(groups) == 1:
        return first
    if design.has_series:
        return {key: {name: inputs[key] for name, inputs in groups.items()} for key in first}
    for name, population in populations.items():
        if population.group.labels:
            groups[name]["labels"] = dict(population.group.labels)
        if population.group.period is not None:
            groups[name]["period"] = population.group.period
    return {"groups": groups}


def read_constants(reader: TableReader, column: int, populations: Populations) -> dict[str, float]:
    """Return the number that each population has in `column`, if it has one. Raises `StudyError` if it has two."""
    amounts = read_amounts(reader, column)
    constants = {}
    for name, population in populations.items():
        rows = population.group.rows[~np.isnan(amounts[population.group.rows])]
        if rows.size:
            constants[name] = float(amounts[rows[0]])
            if (differing_rows := rows[amounts[rows] != constants[name]]).size:
                raise messages.NOT_CONSTANT.build(cell=reader.describe_cell(reader.build_mask(differing_rows), column))
    return constants
