"""A table as data. A view lists its own in `Figure.tables`. Nothing here imports Qt.

The window, Copy table, Save the table, `--table` and the report all show the same tables.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.errors import SuggestedFix
from engine.formatting import format_number, format_scientific
from engine.numerics.arrays import FloatArray
from engine.reporting import tables
from engine.results.estimates import Row

Cell = str | float | None
"""None and NaN are shown as an empty cell."""


@dataclass(frozen=True)
class RowAction:
    """A button under a table that changes the study, as a note's suggested fix does."""

    label: str
    build_fix: Callable[[Sequence[int]], SuggestedFix | None]
    """Takes the indices of the selected rows in ascending order, on the GUI thread. None hides the button."""

    def build_labelled_fix(self, row_indices: Sequence[int]) -> SuggestedFix | None:
        fix = self.build_fix(row_indices)
        return None if fix is None else replace(fix, label=self.label)


@dataclass(frozen=True, kw_only=True, eq=False)
class Table(ABC):
    name: str = ""
    """A word or two, for the button that shows this table if the view has several."""
    caption: str = ""
    """What the table holds. It is shown under the table while no row is selected, and above it in the report."""
    hint: str = ""
    """What selecting a row does. It follows the caption in the window only."""
    setting_key: str | None = "selected"
    """The view setting that receives the key of a row which is selected in the table or clicked in the plot.

    "selected" is read as `ViewContext.selected_key`, and "group" opens that group. With None, nothing is stored.
    """
    is_in_report: bool = True
    """False for a table that would disclose where each individual lives."""
    actions: Sequence[RowAction] = ()

    @property
    @abstractmethod
    def headings(self) -> Sequence[str]: ...

    @property
    @abstractmethod
    def row_count(self) -> int: ...

    @property
    @abstractmethod
    def row_keys(self) -> Sequence[str]:
        """Empty if the rows have no keys."""

    @abstractmethod
    def format_row(self, row_index: int) -> list[str]:
        """Return the cells of a row as they are displayed."""

    @abstractmethod
    def list_values(self, column_index: int) -> Sequence[Cell]:
        """Return the unformatted values by which a column is sorted."""

    @abstractmethod
    def is_text_column(self, column_index: int) -> bool: ...

    @abstractmethod
    def iter_spreadsheet_rows(self, row_indices: Sequence[int] | None = None) -> Iterator[Sequence[object]]:
        """Yield the headings, and then the rows at `row_indices` (by default all) with unrounded numbers."""

    def find_row(self, key: str) -> int | None:
        """Return the index of the row that the setting value `key` selects."""
        return self.row_keys.index(key) if key and key in self.row_keys else None

    def describe_row(self, _row_index: int) -> str:
        """Return the text that replaces the caption while the row is selected, or "" to keep the caption."""
        return ""


@dataclass(frozen=True, eq=False)
class EstimateTable(Table):
    """`Row`s, with a column for each field and quantity that any of them has. The window draws a bar for each row."""

    label_heading: str
    rows: Sequence[Row]
    confidence: float
    keys_without_bar: Collection[str] = ()
    """The rows that are on another scale than the rest, such as a probability among population sizes."""
    low_coverage_keys: Collection[str] = ()
    unit: str = ""
    """The unit of the estimates, if they are not counts."""

    @cached_property
    def columns(self) -> list[tables.Column]:
        """The columns after that of the labels."""
        return tables.select_display_columns(self.rows, self.confidence, self.unit)

    @property
    def headings(self) -> list[str]:
        return [self.label_heading, *(column.heading for column in self.columns)]

    @property
    def row_count(self) -> int:
        return len(self.rows)

    @cached_property
    def row_keys(self) -> list[str]:
        return [row.key for row in self.rows]

    def format_row(self, row_index: int) -> list[str]:
        row = self.rows[row_index]
        texts = [row.label]
        for column in self.columns:
            is_flagged = column.field == "coverage" and row.key in self.low_coverage_keys
            texts.append(f"⚠ {column.format_cell(row)}" if is_flagged else column.format_cell(row))
        return texts

    def list_values(self, column_index: int) -> Sequence[Cell]:
        if column_index == 0:
            return [row.label for row in self.rows]
        return list(map(self.columns[column_index - 1].get_value, self.rows))

    def is_text_column(self, column_index: int) -> bool:
        return column_index == 0

    def iter_spreadsheet_rows(self, row_indices: Sequence[int] | None = None) -> Iterator[Sequence[object]]:
        rows = self.rows if row_indices is None else [self.rows[index] for index in row_indices]
        yield from tables.build_spreadsheet_cells(rows, self.label_heading, self.unit)

    def find_row(self, key: str) -> int | None:
        """An interval's row is also selected by the key of the estimate that it is paired with."""
        return next((index for index, row in enumerate(self.rows) if key and key in (row.key, row.estimate_key)), None)

    def describe_row(self, row_index: int) -> str:
        row = self.rows[row_index]
        return f"{row.label}. {row.explanation}" if row.explanation else ""


def format_significant(value: float) -> str:
    """Format `value` to four significant digits, for a column of probabilities or weights of any magnitude."""
    if 1e3 <= value < 1e15:
        return f"{value:,.0f}"
    if 0 < value < 1e-4:
        return format_scientific(value, 3)
    return f"{value:.4g}"


@dataclass(frozen=True, eq=False)
class TableColumn:
    heading: str
    values: Sequence[Cell] | FloatArray
    """All text or all numbers, apart from empty cells. Give years and serials as text, to omit the separators."""
    formatter: Callable[[float], str] = format_number

    def format_cell(self, row_index: int) -> str:
        value = self.values[row_index]
        if isinstance(value, str):
            return value
        return "" if value is None or math.isnan(value) else self.formatter(float(value))

    def get_spreadsheet_value(self, row_index: int) -> str | float:
        value = self.values[row_index]
        if value is None or isinstance(value, str) or not math.isfinite(value):
            return self.format_cell(row_index)
        return int(value) if float(value).is_integer() else float(value)


@dataclass(frozen=True, eq=False)
class CellTable(Table):
    """Headed columns of equal length."""

    columns: Sequence[TableColumn]
    keys: Sequence[str] = ()
    """The key of each row, if selecting one should change the view."""

    @property
    def headings(self) -> list[str]:
        return [column.heading for column in self.columns]

    @property
    def row_count(self) -> int:
        return len(self.columns[0].values)

    @property
    def row_keys(self) -> Sequence[str]:
        return self.keys

    def format_row(self, row_index: int) -> list[str]:
        return [column.format_cell(row_index) for column in self.columns]

    def list_values(self, column_index: int) -> Sequence[Cell]:
        return list(self.columns[column_index].values)

    def is_text_column(self, column_index: int) -> bool:
        values = self.columns[column_index].values
        if isinstance(values, np.ndarray):
            return False
        return isinstance(next((value for value in values if value is not None), None), str)

    def iter_spreadsheet_rows(self, row_indices: Sequence[int] | None = None) -> Iterator[Sequence[object]]:
        yield self.headings
        for row_index in range(self.row_count) if row_indices is None else row_indices:
            yield [column.get_spreadsheet_value(row_index) for column in self.columns]
