"""The user's table with its column roles, edits and exclusions, as one immutable value.

The inputs of a study are derived from it. Every editing method returns a new dataset.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from engine.numerics.arrays import BoolArray, IndexArray
from engine.table.cells import CellIndex, Table
from engine.table.checksums import ColumnKey, compute_column_keys
from engine.table.normalization import CELL_SEPARATOR, normalize_cell
from engine.table.reasons import Reason, ReasonArray
from engine.table.roles import UNUSED, Role

# Recording the original text of more cells than this, one by one, would block the window.
_MAX_RECORDED_CELLS = 100_000


@dataclass(frozen=True)
class Filter:
    """A condition on one column. A row passes if its cell satisfies both the list of values and the numeric bounds."""

    values: frozenset[str] = frozenset()
    is_allow_list: bool = False
    """Whether `values` are the ones that pass. Otherwise every other value passes."""
    minimum: float | None = None
    maximum: float | None = None


@dataclass(frozen=True)
class Column:
    name: str
    role: Role = UNUSED
    heading: str | int | None = None
    """The heading in the file, or its checksum if the column was renamed and then saved. None if not from a file."""
    filter: Filter | None = None
    rank: int = 0
    """Orders the columns that make up an occasion, outermost first. Equal ranks keep the order of the table."""


@dataclass(frozen=True)
class Question:
    """An ambiguity in the table, which the user resolves by choosing an option."""

    key: str
    text: str
    options: Mapping[str, str]
    """The label of each option, by key."""
    answer: str | None = None
    """The key of the chosen option. None blocks the analysis."""
    fix: str = ""
    """How to change the data so that the question does not arise."""
    cell: CellIndex | None = None
    rows: IndexArray | None = field(default=None, compare=False)
    """Set if the answer applies only to these rows."""
    reason_by_option: Mapping[str, Reason] = field(default_factory=dict)
    """The reason that each option assigns to `rows`."""
    roles_by_option: Mapping[str, Mapping[int, Role]] = field(default_factory=dict)
    """For a question about the mapping of an import, the roles that each option gives to columns."""
    filters_by_option: Mapping[str, Mapping[int, Filter]] = field(default_factory=dict)
    is_setting: bool = False
    """Whether this is only an adjustable setting, which does not make the import ambiguous."""
    table_key: str = ""
    """The key of the extra table that it is about, or "" for the main table."""
    is_answer_implied: bool = False
    """Whether `answer` is assumed only for a table that is already in a study, so that an import must ask."""


@dataclass(frozen=True)
class Origin:
    """The name of the source file, and the options, such as its sheet, that Reload and Append must reuse."""

    name: str
    file_options: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    columns: tuple[Column, ...]
    stored_reasons: ReasonArray
    """For each row, any reason to exclude it that cannot be derived from its cells."""
    is_from_file: BoolArray
    """For each row, whether it came from the source file, rather than being typed or appended."""
    corrections: Mapping[CellIndex, str | int | None] = field(default_factory=dict)
    """The file's original text for each edited cell. A saved study keeps only its checksum, or None."""
    answers: Mapping[str, str] = field(default_factory=dict)
    """The chosen option, by `Question.key`."""
    origin: Origin | None = None
    notes: tuple[str, ...] = ()
    """Descriptions of what the import dropped, which is therefore not in `table`."""
    removed_columns: frozenset[ColumnKey] = frozenset()
    """The file's columns that reload and append must skip."""
    extra_tables: Mapping[str, "Dataset"] = field(default_factory=dict)
    """The design's further tables by key, such as the traps that go with a table of captures."""

    @classmethod
    def from_columns(cls, columns: Sequence[tuple[str, Role, Sequence[str]]]) -> "Dataset":
        """Build a dataset that has no source file from the name, role and cells of each of `columns`."""
        table = Table.from_columns([cells for _, _, cells in columns])
        return cls(
            table,
            tuple(Column(name, role) for name, role, _ in columns),
            stored_reasons=np.zeros(table.row_count, np.uint8),
            is_from_file=np.zeros(table.row_count, bool),
        )

    @classmethod
    def from_file_table(
        cls,
        table: Table,
        headings: Sequence[str],
        stored_reasons: ReasonArray,
        answers: Mapping[str, str],
        origin: Origin,
        notes: Sequence[str],
    ) -> "Dataset":
        """Build a dataset whose rows all come from the file `origin`, and whose columns have no roles yet."""
        return cls(
            table,
            tuple(Column(heading, heading=heading) for heading in headings),
            stored_reasons,
            is_from_file=np.ones(table.row_count, bool),
            answers=answers,
            origin=origin,
            notes=tuple(notes),
        )

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def is_non_data_row(self) -> BoolArray:
        """For each row, whether it is a title, header, comment or blank line of the file, which an import drops."""
        return (self.stored_reasons >= Reason.BLANK) & (self.stored_reasons <= Reason.HEADER_AGAIN)

    def get_column_title(self, column: int) -> str:
        """Return the name of `column` or, if that is empty, a numbered placeholder."""
        return self.columns[column].name or f"Column {column + 1}"

    def with_cells(self, cells: Mapping[CellIndex, str]) -> "Dataset":
        """Write `cells`, appending rows as needed. An edited row loses the reason `UNREADABLE`, so it is reparsed."""
        cells = {cell: normalize_cell(text) for cell, text in cells.items()}
        dataset = self
        missing_row_count = max(row for row, _ in cells) + 1 - self.table.row_count
        if missing_row_count > 0:
            dataset = self.insert_blank_rows(self.table.row_count, missing_row_count)
        corrections = dict(self.corrections)
        for (row, column), text in cells.items():
            if dataset.is_from_file[row]:
                original = corrections.setdefault((row, column), self.table.get_cell(row, column))
                if text == original:
                    del corrections[row, column]
        unreadable_rows = [row for row, _ in cells if dataset.stored_reasons[row] == Reason.UNREADABLE.value]
        if unreadable_rows:
            dataset = dataset.with_reason(np.array(unreadable_rows), Reason.KEPT)
        return replace(dataset, table=dataset.table.with_cells(cells), corrections=corrections)

    def insert_blank_rows(self, position: int, count: int = 1) -> "Dataset":
        """Insert `count` blank rows before the row whose index is `position`."""
        positions = np.full(count, position)
        corrections = {
            (row + count if row >= position else row, column): original
            for (row, column), original in self.corrections.items()
        }
        return replace(
            self,
            table=self.table.insert_blank_rows(position, count),
            stored_reasons=np.insert(self.stored_reasons, positions, Reason.KEPT),
            is_from_file=np.insert(self.is_from_file, positions, False),
            corrections=corrections,
        )

    def with_reason(self, rows: IndexArray, reason: Reason) -> "Dataset":
        """Store `reason` for the rows whose indices are `rows`."""
        stored_reasons = self.stored_reasons.copy()
        stored_reasons[rows] = reason
        return replace(self, stored_reasons=stored_reasons)

    def select_rows(self, row_mask: BoolArray) -> "Dataset":
        """Keep the rows where `row_mask`, of shape (row_count,), is true."""
        corrections = {}
        if self.corrections:
            new_indices = row_mask.cumsum() - 1
            for (row, column), original in self.corrections.items():
                if row_mask[row]:
                    corrections[int(new_indices[row]), column] = original
        return replace(
            self,
            table=self.table.select_rows(row_mask),
            stored_reasons=self.stored_reasons[row_mask],
            is_from_file=self.is_from_file[row_mask],
            corrections=corrections,
        )

    def delete_rows(self, rows: IndexArray) -> "Dataset":
        """Delete `rows`. Those from the file become blank placeholders, so that they stay deleted on reload."""
        columns = range(self.table.column_count)
        is_deleted = np.zeros(self.table.row_count, dtype=bool)
        is_deleted[rows] = True
        corrections = dict(self.corrections)
        file_rows = rows[self.is_from_file[rows]]
        for row in file_rows[: _MAX_RECORDED_CELLS // self.table.column_count].tolist():
            is_redacted = any(not isinstance(corrections.get((row, column), ""), str) for column in columns)
            for column, text in enumerate(self.table.get_row(row)):
                corrections.setdefault((row, column), None if is_redacted else text)
        cleared = replace(self, table=self.table.clear_cells(is_deleted, columns), corrections=corrections)
        return cleared.with_reason(rows, Reason.DELETED).select_rows(self.is_from_file | ~is_deleted)

    def clear_cells(self, rows: IndexArray, columns: Sequence[int]) -> "Dataset":
        """Blank `columns` in `rows`. A fully cleared column that is unused or very long stays blank on reload."""
        is_cleared = np.zeros(self.table.row_count, dtype=bool)
        is_cleared[rows] = True
        is_large = rows.size * len(columns) > _MAX_RECORDED_CELLS
        is_unused = all(self.columns[column].role == UNUSED for column in columns)
        if (is_large or is_unused) and (is_cleared | (self.stored_reasons == Reason.DELETED.value)).all():
            order = [
                replace(column, heading=None) if index in columns else index
                for index, column in enumerate(self.columns)
            ]
            return replace(self.arrange_columns(order), removed_columns=self.remove_columns(columns).removed_columns)
        if not is_large:
            return self.with_cells({(row, column): "" for row in rows.tolist() for column in columns})
        if len(columns) == self.table.column_count:
            return self.delete_rows(rows)
        file_rows = rows[self.is_from_file[rows]]
        corrections = dict.fromkeys(product(file_rows.tolist(), columns)) | dict(self.corrections)
        return replace(self, table=self.table.clear_cells(is_cleared, columns), corrections=corrections)

    def get_file_columns(self) -> dict[int, ColumnKey]:
        """Return the key of each column that came from the file, by column index."""
        headings = {index: column.heading for index, column in enumerate(self.columns) if column.heading is not None}
        return dict(zip(headings, compute_column_keys(headings.values(), self.removed_columns), strict=True))

    def remove_columns(self, columns: Collection[int]) -> "Dataset":
        """Remove `columns`, and record those from the file in `removed_columns`."""
        keys = {key for index, key in self.get_file_columns().items() if index in columns}
        remaining = self.arrange_columns([index for index in range(self.table.column_count) if index not in columns])
        return replace(remaining, removed_columns=self.removed_columns | keys)

    def find_texts(self, texts: set[str]) -> set[str]:
        """Return those of the case-folded `texts` that are a column's name or a cell."""
        matches = texts & {name.casefold() for name in self.column_names}
        for column in range(self.table.column_count):
            if matches != texts:
                matches |= self.find_cells(column, texts)
        return matches

    def find_cells(self, column: int, texts: set[str]) -> set[str]:
        """Return those of the case-folded `texts` that are a cell of `column`."""
        matches: set[str] = set()
        for _, chunk in self.table.iter_column_chunks(column):
            matches |= texts.intersection(chunk.casefold().split(CELL_SEPARATOR))
        return matches

    def with_column(self, index: int, **changes: Any) -> "Dataset":
        """Apply `changes` to the fields of the `Column` at `index`."""
        columns = list(self.columns)
        columns[index] = replace(columns[index], **changes)
        return replace(self, columns=tuple(columns))

    def arrange_columns(self, order: Sequence[int | Column]) -> "Dataset":
        """Keep the columns of `order`, where an index selects an existing column and a `Column` adds a blank one."""
        old_indices = [item if isinstance(item, int) else None for item in order]
        corrections = {
            (row, old_indices.index(column)): original
            for (row, column), original in self.corrections.items()
            if column in old_indices
        }
        return replace(
            self,
            table=self.table.select_columns(old_indices),
            columns=tuple(self.columns[item] if isinstance(item, int) else item for item in order),
            corrections=corrections,
        )

    def get_table(self, key: str) -> "Dataset":
        """Return the extra table `key`, or this dataset if `key` is empty."""
        return self.extra_tables[key] if key else self

    def is_equal(self, other: "Dataset") -> bool:
        """Return whether `other` has the same cells, columns, exclusions and answers, also in its extra tables."""
        return (
            (self.columns, self.answers, self.origin) == (other.columns, other.answers, other.origin)
            and self.table.is_equal(other.table)
            and np.array_equal(self.stored_reasons, other.stored_reasons)
            and self.extra_tables.keys() == other.extra_tables.keys()
            and all(table.is_equal(other.extra_tables[key]) for key, table in self.extra_tables.items())
        )

    def with_table(self, key: str, dataset: "Dataset") -> "Dataset":
        """Replace the table that `get_table` returns for `key`."""
        if key:
            return replace(self, extra_tables={**self.extra_tables, key: dataset})
        return replace(dataset, extra_tables=self.extra_tables)

    def with_answer(self, question: Question, option: str) -> "Dataset":
        """Record `option` as the answer to `question`."""
        if question.table_key:
            answered = self.get_table(question.table_key).with_answer(replace(question, table_key=""), option)
            return self.with_table(question.table_key, answered)
        key = question.key.rpartition(":")[2]
        answers = {other_key: answer for other_key, answer in self.answers.items() if other_key != key}
        if question.rows is not None and option in question.reason_by_option:
            # Stored with the rows, because an entry in `answers` would also apply to rows that are added later.
            return replace(self.with_reason(question.rows, question.reason_by_option[option]), answers=answers)
        return replace(self, answers={**answers, key: option})
