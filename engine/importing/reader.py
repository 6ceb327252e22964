"""Access to a table's included rows, with a record of what is excluded, assumed or asked while reading them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.cache import Cache
from engine.errors import quote_value
from engine.formatting import format_count
from engine.importing import messages
from engine.importing.cell_parsers import is_blank_label, parse_real
from engine.importing.encoding import CodeBook, Codes, EncodedColumn, rank_by_appearance
from engine.importing.templates import QuestionTemplate, build_key, get_effective_answer
from engine.notes import render
from engine.numerics.arrays import BoolArray
from engine.progress import NO_PROGRESS, Progress
from engine.table.cells import Table
from engine.table.dataset import Dataset, Filter, Question
from engine.table.normalization import CELL_SEPARATOR
from engine.table.reasons import REASON_LABELS, Reason
from engine.table.roles import DATE, GROUP, LIST, OCCASION, PERIOD, Role

if TYPE_CHECKING:
    from engine.importing.layout import Layout


class TableReader:
    def __init__(self, dataset: Dataset, progress: Progress = NO_PROGRESS, cache: Cache | None = None) -> None:
        """Excludes blank and filtered rows. With an earlier reader's `cache`, only changed blocks are parsed."""
        self.dataset = dataset
        self.table = dataset.table
        self.answers = dataset.answers
        self.headings = dataset.column_names
        self.roles = [column.role for column in dataset.columns]
        self.layout: Layout | None = None
        self.is_confirmed: BoolArray = dataset.stored_reasons == Reason.CONFIRMED.value
        """The rows that the user has confirmed to be data."""
        self.reasons = np.where(self.is_confirmed, Reason.KEPT, dataset.stored_reasons).astype(np.uint8)
        self.questions: dict[str, Question] = {}
        self.notes: list[str] = []
        self.study_inputs: dict[str, object] = {}
        """Inputs of the whole study, as opposed to those of each population."""
        self.cache = cache or Cache()
        self._progress = progress
        self._cells_read = 0
        self._exclude_blank_and_filtered_rows()
        self.extra_tables = {
            key: TableReader(extra, cache=self.cache.get_child(key)) for key, extra in dataset.extra_tables.items()
        }

    def _exclude_blank_and_filtered_rows(self) -> None:
        is_blank = self.table.find_blank_rows(range(self.table.column_count))
        if self.table.column_count == 1:
            # In a single column, a blank above other rows is a missing value.
            is_blank = np.logical_and.accumulate(is_blank[::-1])[::-1]
        self.exclude_rows(is_blank, Reason.BLANK)
        for index, column in enumerate(self.dataset.columns):
            if column.filter is not None:
                self.exclude_rows(~_apply_filter(self._fill_down(index), column.filter), Reason.FILTERED)

    @property
    def is_included(self) -> BoolArray:
        return np.asarray(self.reasons == Reason.KEPT.value)

    def get_table(self, key: str) -> "TableReader | None":
        """Return the reader of the extra table `key`, or None if that table is absent or has no rows."""
        reader = self.extra_tables.get(key)
        return reader if reader is not None and reader.is_included.any() else None

    def find_columns(self, *roles: Role) -> list[int]:
        columns = [index for index, role in enumerate(self.roles) if role in roles]
        return sorted(columns, key=lambda index: self.dataset.columns[index].rank)

    def find_column(self, *roles: Role) -> int | None:
        """Return the first column with one of `roles`. The layout has checked that there are not too many."""
        return next(iter(self.find_columns(*roles)), None)

    def get_name(self, column: int) -> str:
        """Return the name of `column` for a menu or a group."""
        return self.dataset.get_column_title(column)

    def get_subject(self, column: int) -> str:
        """Return the name of `column` within the key of a question."""
        return self.headings[column] or str(column + 1)

    def quote_name(self, column: int) -> str:
        """Return the name of `column` for use in a sentence."""
        return quote_value(self.headings[column]) if self.headings[column] else f"column {column + 1}"

    def describe_cell(self, rows: BoolArray, column: int) -> str:
        """Describe the first of `rows`, as in: Line 4 has “x” under “Serial”."""
        row = int(rows.argmax())
        cell = self.table.get_cell(row, column)
        suffix = f" under {self.quote_name(column)}" if self.table.column_count > 1 else ""
        return f"{self.table.describe_row(row).capitalize()} has {quote_value(cell) if cell else 'nothing'}{suffix}"

    def build_mask(self, rows: Sequence[int] | Codes) -> BoolArray:
        mask = np.zeros(self.table.row_count, dtype=bool)
        mask[rows] = True
        return mask

    def iter_chunks(self, column: int) -> Iterator[tuple[slice, str]]:
        """As `Table.iter_column_chunks`, with progress."""
        for rows, text in self.table.iter_column_chunks(column):
            self._advance(rows.stop - rows.start)
            yield rows, text

    def _advance(self, cell_count: int) -> None:
        self._cells_read += cell_count
        self._progress(min(self._cells_read / (self.table.row_count * self.table.column_count), 1.0))

    def encode_column(self, column: int) -> EncodedColumn:
        """Return the cells of `column`, in included and excluded rows, with blanks for `Dataset.is_non_data_row`.

        The cache is keyed by the other rows' cells, so that it remains valid after an import has dropped those.
        """

        def encode_blocks(texts: list[str]) -> Iterator[tuple[Codes, str]]:
            for text in texts:
                self._advance(self.table.row_count // len(self.table.blocks))
                code_book = CodeBook()
                codes = code_book.encode(text.split(CELL_SEPARATOR))
                # Narrow codes and joined values keep the cache small for millions of rows.
                yield codes.astype(np.min_scalar_type(len(code_book))), CELL_SEPARATOR.join(code_book)

        def merge_blocks(_: object) -> Iterator[EncodedColumn]:
            code_book = CodeBook({"": 0})
            chunks = [np.zeros(0, np.int32)]
            for codes, values in self.cache.get_or_compute(f"blocks {column}", None, texts, encode_blocks, key=str):
                self._advance(0)
                chunks.append(code_book.encode(values.split(CELL_SEPARATOR)).take(codes))  # type: ignore[arg-type]
            yield EncodedColumn(np.concatenate(chunks), list(code_book))

        is_body, body = self._body
        texts = tuple(block.get_column_text(column) for block in body.blocks)
        (encoded,) = self.cache.get_or_compute(f"column {column}", None, [texts], merge_blocks, key=tuple)
        if body.row_count == self.table.row_count:
            return encoded
        codes = np.zeros(self.table.row_count, encoded.codes.dtype)
        codes[is_body] = encoded.codes
        return encoded._replace(codes=codes)

    @cached_property
    def _body(self) -> tuple[BoolArray, Table]:
        """The mask of the rows that may be data, and a table of those rows."""
        is_body = ~self.dataset.is_non_data_row
        (body,) = self.cache.get_or_compute(
            "body", is_body.tobytes(), [self.table], lambda _: [self.table.select_rows(is_body)]
        )
        return is_body, body

    def _fill_down(self, column: int) -> EncodedColumn:
        """If the user has said that a blank label means "as above", it takes that label, even from an excluded row."""
        cells = self.encode_column(column)
        key = build_key(messages.BLANK_LABEL.key, self.get_subject(column))
        if self.answers.get(key) != "above" or self.roles[column] not in (GROUP, PERIOD, OCCASION, DATE, LIST):
            return cells
        reasons = self.dataset.stored_reasons
        has_label = ~cells.map(is_blank_label) & ((reasons < Reason.BLANK) | (reasons > Reason.FOOTNOTE))
        source_rows = np.maximum.accumulate(np.where(has_label, np.arange(has_label.size), -1))
        return cells._replace(codes=np.where(source_rows < 0, 0, cells.codes[source_rows]))

    def read_column(self, column: int, transform: Callable[[str], str] | None = None) -> EncodedColumn:
        """Return `column` with excluded rows as blanks, and its values in order of appearance after `transform`."""
        encoded = self._fill_down(column)
        if self.reasons.any():
            codes = np.insert(np.where(self.is_included, encoded.codes, 0), 0, 0)
            ranks, first_indices = rank_by_appearance(codes)
            encoded = EncodedColumn(ranks[1:], [encoded.values[code] for code in codes[first_indices].tolist()])
        return encoded if transform is None else encoded.replace_values(list(map(transform, encoded.values)))

    def exclude_rows(self, rows: BoolArray, reason: Reason) -> None:
        self.reasons[rows & self.is_included] = reason

    @contextmanager
    def skip_rows(self, rows: BoolArray) -> Iterator[None]:
        """Exclude `rows` temporarily, because they are read separately."""
        rows = rows & self.is_included
        self.reasons[rows] = Reason.NO_DATA
        try:
            yield
        finally:
            self.reasons[rows] = Reason.KEPT

    def ask(self, template: QuestionTemplate, **arguments: Any) -> str:
        """Record a question, and return its answer or, until it has one, its first option."""
        question = template.build(self.answers, **arguments)
        return get_effective_answer(self.questions.setdefault(question.key, question))

    def ask_about_cells(self, template: QuestionTemplate, rows: BoolArray, column: int, **arguments: Any) -> str:
        """As `ask`, about those of `rows` that are included. Return "" if there are none.

        The template can use {cell}, {row}, {value} and {rows}. The answers "leave" and "total" exclude the rows.
        """
        rows = rows & self.is_included
        if "data" in template.options:
            rows &= ~self.is_confirmed
        if not rows.any():
            return ""
        row = int(rows.argmax())
        question = template.build(
            self.answers,
            cell=self.describe_cell(rows, column),
            row=self.table.describe_row(row).capitalize(),
            value=self.table.get_cell(row, column),
            rows=format_count(int(rows.sum()), "row"),
            **arguments,
        )
        question = replace(question, cell=(row, column), rows=np.flatnonzero(rows))
        self.questions.setdefault(question.key, question)
        answer = get_effective_answer(question)
        if answer in ("leave", "total"):
            self.exclude_rows(rows, question.reason_by_option[answer])
        return answer

    def reject_cells(self, rows: BoolArray, column: int, problem: str, fix: str = messages.CORRECT_OR_REMOVE) -> None:
        """Ask to exclude `rows`, whose cells in `column` are invalid. `problem` continues the sentence about one."""
        if (rows := rows & self.is_included).any():
            template = replace(messages.INVALID_CELL, key=self.table.line_unit)
            line_number = str(self.table.get_line_number(int(rows.argmax())))
            self.ask_about_cells(template, rows, column, subject=line_number, problem=problem, fix=fix)

    def add_note(self, template: str, **parameters: object) -> None:
        if (text := render(template, **parameters)) not in self.notes:
            self.notes.append(text)

    def describe_exclusions(self) -> list[str]:
        counts = np.bincount(self.reasons[~self.is_included], minlength=len(Reason))
        sentences = []
        for reason, (singular, plural) in REASON_LABELS.items():
            if counts[reason] and reason > Reason.HEADER:
                first_row = self.table.describe_row(int((self.reasons == reason.value).argmax()))
                if counts[reason] == 1:
                    sentences.append(f"Left out {first_row}, {singular}.")
                else:
                    sentences.append(f"Left out {counts[reason]:,} {plural}, from {first_row}.")
        return sentences


def _apply_filter(column: EncodedColumn, row_filter: Filter) -> BoolArray:
    listed_values = {value.casefold() for value in row_filter.values}
    passes = column.map(lambda value: (value.casefold() in listed_values) == row_filter.is_allow_list)
    if row_filter.minimum is not None:
        passes &= column.map(parse_real) >= row_filter.minimum
    if row_filter.maximum is not None:
        passes &= column.map(parse_real) <= row_filter.maximum
    return passes
