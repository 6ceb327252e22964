"""Loading one text file or sheet as a dataset without roles. Each choice on the way is a file option."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.cache import Cache
from engine.errors import StudyError
from engine.formatting import format_list
from engine.importing import header_aliases, messages, reshape
from engine.importing.cell_parsers import CellType, classify_column, has_digit, is_row_index
from engine.importing.formats import mark
from engine.importing.formats.header import NO_HEADER, is_numbered_header
from engine.importing.formats.row_classes import TOTAL_LABEL, classify_rows
from engine.importing.formats.separators import Separator
from engine.importing.formats.source import Source
from engine.importing.reader import TableReader
from engine.importing.sample import TableSample
from engine.importing.spec import FILE_OPTION_KEYS
from engine.importing.templates import QuestionTemplate, get_effective_answer
from engine.notes import render
from engine.progress import Progress
from engine.table.cells import CellIndex, Table
from engine.table.dataset import Dataset, Filter, Origin, Question
from engine.table.reasons import Reason, ReasonArray

if TYPE_CHECKING:
    from engine.importing.formats.workbook import Sheet

_LOADING_KEYS = (*FILE_OPTION_KEYS[1:], "hidden", "formulas", "summaries", "overflow", "spare-names")
_MAX_HEADER_OPTIONS = 50
_MAX_TRANSPOSED_ROWS = 1000


@dataclass(frozen=True, eq=False)
class LoadedTable:
    dataset: Dataset
    """Its titles and header are still among its rows. It has no columns if there is an `error`."""
    questions: tuple[Question, ...] = ()
    error: str = ""
    cache: Cache = field(default_factory=Cache)
    """For every reader of these cells."""

    def get_answer(self, key: str) -> str | None:
        return next((question.answer for question in self.questions if question.key == key), None)

    def get_sample(self, filters: Mapping[int, Filter]) -> TableSample:
        """Return a sample of the rows that pass `filters`."""
        dataset = self.dataset
        for column, row_filter in filters.items():
            dataset = dataset.with_column(column, filter=row_filter)
        return self.cache.get_value(
            "sample", dict(filters), lambda: TableSample(dataset, TableReader(dataset, cache=self.cache).is_included)
        )


def load_table(
    source: Source, part_name: str, answers: Mapping[str, str], accepts_value_list: bool, progress: Progress
) -> LoadedTable:
    """Load the file or sheet `part_name` of `source`, or its only text. The result is cached."""
    source = source.files.get(part_name, source)
    options = {key: answers[key] for key in _LOADING_KEYS if key in answers}

    step = f"{part_name} {accepts_value_list} {options.get('sideways')} {options.get('blocks')}"
    return source.cache.get_value(
        step, options, lambda: _Loader(source, options).load(part_name, accepts_value_list, progress)
    )


class _Loader:
    def __init__(self, source: Source, answers: Mapping[str, str]) -> None:
        self.questions: list[Question] = []
        self._source = source
        self._answers = answers
        self._notes: list[str] = []
        self._separator: Separator | None = None
        self._is_mark_format = False
        self._has_short_header = False
        self._aggregate_cells: Sequence[CellIndex] = ()

    def _ask(self, template: QuestionTemplate, **arguments: Any) -> str:
        self.questions.append(template.build(self._answers, **arguments))
        return get_effective_answer(self.questions[-1])

    def load(self, sheet_name: str, accepts_value_list: bool, progress: Progress) -> LoadedTable:
        try:
            return LoadedTable(self._load_dataset(sheet_name, accepts_value_list, progress), tuple(self.questions))
        except StudyError as error:
            return LoadedTable(Dataset.from_columns([]), tuple(self.questions), error.reason)

    def _load_dataset(self, sheet_name: str, accepts_value_list: bool, progress: Progress) -> Dataset:
        if (workbook := self._source.workbook) is not None:
            sheet_name = sheet_name if sheet_name in workbook.sheet_names else workbook.sheet_names[0]
            table = self._load_sheet(workbook.read_sheet(sheet_name, progress))
        else:
            table = self._load_text(accepts_value_list, progress)
        if table.find_blank_rows(range(table.column_count)).all():
            raise messages.EMPTY_FILE.build(name=self._source.name)
        if table.row_count <= _MAX_TRANSPOSED_ROWS and self._ask(messages.TRANSPOSE, default="no") == "yes":
            table, self._aggregate_cells = table.transpose(), ()
        header, names, reasons = self._classify_rows(table)
        table = self._exclude_aggregates(table, reasons)
        if not (reasons == Reason.KEPT).any():
            for row in np.flatnonzero(reasons == Reason.COMMENT)[:1].tolist():
                raise messages.ONLY_COMMENTS.build(name=self._source.name, mark=table.get_cell(row, 0)[0])
            raise messages.EMPTY_FILE.build(name=self._source.name)
        answers: dict[str, str] = {}
        if self._is_mark_format:
            names, answers = mark.parse_metadata(table)
        elif self._has_row_names(table, names, reasons):
            names = ["", *names[:-1]]
        dataset = Dataset.from_file_table(table, names, reasons, answers, Origin(self._source.name), self._notes)
        if blocks := reshape.find_blocks(names):
            titles = table.get_row(header - 1) if header > 0 and reasons[header - 1] == Reason.TITLE else []
            if self._ask(messages.BLOCKS, default="no") == "yes":
                return reshape.stack_blocks(dataset, blocks, titles)
            dataset = reshape.qualify_headings(dataset, blocks, titles)
        return self._check_row_widths(dataset)

    def _load_text(self, accepts_value_list: bool, progress: Progress) -> Table:
        source = self._source
        encodings = {encoding: encoding for encoding in source.encodings}
        default = self._answers["encoding"] if self._answers.get("encoding") in encodings else source.detected_encoding
        text_file = source.decode(self._ask(messages.ENCODING, options=encodings, default=default))
        self._is_mark_format = text_file.is_mark_format
        if not self._is_mark_format:
            chosen = self._answers.get("separator", "")
            is_chosen = chosen in messages.SEPARATOR.options
            default = chosen if is_chosen else text_file.detect_separator(accepts_value_list).name.lower()
            self._separator = Separator[self._ask(messages.SEPARATOR, default=default).upper()]
            self._has_short_header = text_file.has_short_header(self._separator)
        return text_file.read_table(self._separator or Separator.NONE, progress)

    def _load_sheet(self, sheet: "Sheet") -> Table:
        """What a workbook stores may differ from what its owner sees."""
        table = sheet.table
        cleared_cells: list[CellIndex] = []
        is_filled = ~table.find_blank_rows(range(table.column_count)) if sheet.hidden_rows else ()
        if hidden_rows := [row for row in sheet.hidden_rows if row <= table.row_count and is_filled[row - 1]]:
            is_excluded = self._ask(messages.HIDDEN_ROWS, rows=_format_rows(hidden_rows)) == "leave"
            self._notes.append(f"{'Left out' if is_excluded else 'Used'} the hidden {_format_rows(hidden_rows)}.")
            if is_excluded:
                cleared_cells += [(row - 1, column) for row in hidden_rows for column in range(table.column_count)]
        if sheet.uncomputed_formulas:
            from xlsxwriter.utility import xl_rowcol_to_cell  # noqa: PLC0415 - slow to load

            addresses = format_list(
                [xl_rowcol_to_cell(row - 1, column - 1) for row, column in sheet.uncomputed_formulas], 6
            )
            self._ask(messages.UNCOMPUTED_FORMULAS, cells=addresses)
            self._notes.append(f"{self.questions[-1].text} Such cells were taken as empty.")
            cleared_cells += sheet.locate_cells(sheet.uncomputed_formulas)
        self._aggregate_cells = sheet.locate_cells(sheet.aggregate_formulas)
        return table.with_cells(dict.fromkeys(cleared_cells, "")) if cleared_cells else table

    def _classify_rows(self, table: Table) -> tuple[int, list[str], ReasonArray]:
        first_rows = {
            row: cells for row in range(table.row_count)[:_MAX_HEADER_OPTIONS] if any(cells := table.get_row(row))
        }
        options = {"none": "None"}
        for row, cells in first_rows.items():
            options[str(row + 1)] = f"{table.describe_row(row).capitalize()}: {', '.join(filter(None, cells))[:24]}"
        chosen = self._answers.get("header", "none" if self._is_mark_format else "")
        header = None if chosen not in options else NO_HEADER if chosen == "none" else int(chosen) - 1
        columns = list(zip(*first_rows.values(), strict=True))
        if table.column_count == 1 and columns and classify_column(columns[0]) is CellType.TEXT:
            header = self._find_list_heading(table, next(iter(first_rows)), columns[0]) if header is None else header
        elif header is None and table.line_unit == "column" and not any(map(str.isdecimal, table.get_row(0))):
            # The labels that ran down the first column are the header.
            header = 0
        header, names, reasons = classify_rows(table, header, is_spaced=self._separator is Separator.SPACE)
        if header != NO_HEADER:
            options.setdefault(str(header + 1), table.describe_row(header).capitalize())
        if self.questions[-1:] and self.questions[-1].key != "header":
            self._ask(messages.HEADER, options=options, default="none" if header == NO_HEADER else str(header + 1))
        is_numeric = all(re.match(r"\d" if len(names) > 1 else r".*\d", name) for name in names if name)
        if any(names) and (is_numeric or is_numbered_header(names)):
            self._notes.append(render(messages.NUMERIC_HEADER, row=table.describe_row(header)))
        return header, names, reasons

    def _find_list_heading(self, table: Table, row: int, names: Sequence[str]) -> int:
        """In a single column of names, the first is a heading only if it is a known one that does not recur."""
        first = names[0].lower()
        recurs = len(table.find_rows(0, (first,), first.__eq__)) > 1
        if header_aliases.is_list_heading(names[0]) and not (recurs and " " in first):
            return row
        if not recurs:
            options = {"none": "The first name", str(row + 1): "A heading"}
            self._ask(messages.FIRST_NAME_OR_HEADING, options=options, value=names[0])
        return NO_HEADER

    def _exclude_aggregates(self, table: Table, reasons: ReasonArray) -> Table:
        """A formula that sums its own column may share its row with other sums, with a label, or with data."""
        cells = [cell for cell in self._aggregate_cells if reasons[cell[0]] == Reason.KEPT]
        if not (rows := sorted({row for row, _ in cells})):
            return table
        cleared = table.with_cells(dict.fromkeys(cells, ""))
        other_words = [" ".join(cleared.get_row(row)).lower().split() for row in rows]
        has_data = any(words and not any(map(TOTAL_LABEL.fullmatch, words)) for words in other_words)
        row_list = _format_rows([row + 1 for row in rows])
        answer = self._ask(messages.AGGREGATE_FORMULAS, rows=row_list, default=None if has_data else "rows")
        if answer == "rows":
            reasons[rows] = Reason.TOTAL
        return cleared if answer == "cells" else table

    def _has_row_names(self, table: Table, names: list[str], reasons: ReasonArray) -> bool:
        """R writes row numbers without a heading, so that its header is one cell short."""
        if self._separator is not Separator.SPACE and not self._has_short_header:
            return False
        rows = list(map(table.get_row, np.flatnonzero(reasons == Reason.KEPT)[:50].tolist()))
        if not (any(names) and not names[-1] and all(map(all, rows)) and is_row_index([row[0] for row in rows])):
            return False
        # Under “Pass”, 1, 2 and 3 may be the right column, and the last column the one without a heading.
        is_occasion = header_aliases.OCCASION.has_hint(names[0]) and not is_row_index([row[1] for row in rows])
        return self._separator is Separator.SPACE or not is_occasion

    def _check_row_widths(self, dataset: Dataset) -> Dataset:
        """An unquoted 1,204 shifts the rest of its row, and a heading with a space in it shifts the header."""
        table = dataset.table
        header_width = max((index + 1 for index, name in enumerate(dataset.column_names) if name), default=0)
        can_overflow = self._separator in (Separator.COMMA, Separator.SPACE) or self._has_short_header
        if (
            not can_overflow
            or not header_width
            or (header_width == table.column_count and self._separator is not Separator.SPACE)
        ):
            return dataset
        reader = TableReader(replace(dataset, answers=self._answers))
        is_overflowing = reader.is_included & ~table.find_blank_rows(range(header_width, table.column_count))
        # A remark with a comma, in the last column, shifts nothing.
        if any(has_digit(cell[:1]) for cell in table.get_row(int(is_overflowing.argmax()))[header_width:]):
            reader.ask_about_cells(messages.EXTRA_CELLS, is_overflowing, header_width)
        if header_width == table.column_count and table.find_blank_rows([header_width - 1])[reader.is_included].all():
            reader.ask(messages.EXTRA_HEADINGS, name=reader.quote_name(header_width - 1))
        self.questions += reader.questions.values()
        return replace(dataset, stored_reasons=reader.reasons)


def _format_rows(row_numbers: list[int]) -> str:
    return f"{'row' if len(row_numbers) == 1 else 'rows'} {format_list(list(map(str, row_numbers)), 6)}"
