"""A sample of a table's rows, by which its columns are recognized, and the usual predicates on a column."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.importing import cell_parsers, header_aliases
from engine.importing.cell_parsers import CellType, is_missing, is_mostly
from engine.importing.dates import is_date_in_digits
from engine.importing.formats.mark import DOTS_KEY
from engine.numerics.arrays import BoolArray, IndexArray
from engine.table.dataset import Dataset
from engine.table.roles import Role

# Runs of consecutive rows show how a column is ordered, and several of them how it varies in a sorted file.
_RUN_COUNT = 6
_RUN_LENGTH = 200


@dataclass(frozen=True, eq=False)
class ColumnSample:
    index: int
    heading: str
    cells: tuple[str, ...]

    @cached_property
    def type(self) -> CellType:
        return cell_parsers.classify_column(self.cells)

    @cached_property
    def folded_cells(self) -> list[str]:
        return list(map(str.casefold, self.cells))

    @cached_property
    def values(self) -> list[str]:
        """The cells that are not missing."""
        return [cell for cell in self.cells if not is_missing(cell)]

    @cached_property
    def distinct_values(self) -> list[str]:
        return list(dict.fromkeys(self.values))

    @cached_property
    def integers(self) -> list[int]:
        """Each cell as an integer, or 0."""
        return [cell_parsers.parse_integer(cell) or 0 for cell in self.cells]

    @cached_property
    def is_row_index(self) -> bool:
        return cell_parsers.is_row_index(self.cells)

    @cached_property
    def numeric_share(self) -> float:
        """The share of `values` that are numbers, with or without a unit."""
        values = self.values[:_RUN_LENGTH]
        return sum(not math.isnan(cell_parsers.parse_amount(cell)[0]) for cell in values) / max(len(values), 1)

    @property
    def varies(self) -> bool:
        return len(self.distinct_values) > 1

    @property
    def has_repeats(self) -> bool:
        return len(self.distinct_values) < len(self.values)

    @property
    def is_descriptive(self) -> bool:
        return header_aliases.is_descriptive(self.heading)

    def matches(self, *aliases: header_aliases.Aliases) -> bool:
        return any(item.matches(self.heading) for item in aliases)

    def has_hint(self, *aliases: header_aliases.Aliases) -> bool:
        return any(item.has_hint(self.heading) for item in aliases)


def select_sample_rows(is_included: BoolArray) -> IndexArray:
    rows = np.flatnonzero(is_included)
    if rows.size <= _RUN_COUNT * _RUN_LENGTH:
        return rows
    starts = np.linspace(0, rows.size - _RUN_LENGTH, _RUN_COUNT).astype(int)
    return np.asarray(rows[(starts[:, None] + np.arange(_RUN_LENGTH)).ravel()])


class TableSample:
    def __init__(self, dataset: Dataset, is_included: BoolArray) -> None:
        rows = select_sample_rows(is_included)
        self.total_row_count = int(np.count_nonzero(is_included))
        self.row_count = rows.size
        cells = list(zip(*map(dataset.table.get_row, rows.tolist()), strict=True)) or [()] * len(dataset.columns)
        self.columns = [ColumnSample(index, column.name, cells[index]) for index, column in enumerate(dataset.columns)]
        self.has_header = any(dataset.column_names)
        self.answers = dataset.answers
        self.is_mark_format = DOTS_KEY in dataset.answers

    @property
    def is_complete(self) -> bool:
        """Whether the sample has every row."""
        return self.row_count == self.total_row_count

    def find_columns(self, roles: Mapping[int, Role], *target_roles: Role) -> list[ColumnSample]:
        """Return the columns that have one of `target_roles` in `roles`."""
        return [self.columns[index] for index, role in roles.items() if role in target_roles]

    def count_distinct(self, *columns: int) -> int:
        """Return the number of distinct combinations of the cells of `columns`, ignoring case."""
        return len(set(zip(*(self.columns[column].folded_cells for column in columns), strict=True))) or 1

    def is_unique(self, *columns: int) -> bool:
        return self.count_distinct(*columns) == self.row_count

    def are_equivalent(self, column: int, other_column: int) -> bool:
        """Return whether the values of the two columns correspond one to one."""
        return not self.is_dividing(column, other_column) and not self.is_dividing(other_column, column)

    def is_dividing(self, column: int, *other_columns: int) -> bool:
        """Return whether `column` distinguishes any rows that `other_columns` do not."""
        return self.count_distinct(*other_columns, column) > self.count_distinct(*other_columns)


def has_values(column: ColumnSample) -> bool:
    return bool(column.values)


def has_numbers(column: ColumnSample) -> bool:
    """A few invalid cells do not disqualify a column, since reading then reports them."""
    return column.numeric_share >= 0.5 and column.type is not CellType.DATE


def has_numbers_or_is_blank(column: ColumnSample) -> bool:
    return has_numbers(column) or not column.values


def has_integers(column: ColumnSample, min_share: float = 0.8) -> bool:
    return is_mostly((cell_parsers.parse_integer(value) is not None for value in column.values), min_share)


def has_flags(column: ColumnSample) -> bool:
    return column.type is CellType.FLAG


def has_dates(column: ColumnSample) -> bool:
    """Digits such as 45356, 20240305 or 31/05 are dates only under a heading that says so."""
    if column.type is CellType.DATE:
        return True
    return column.has_hint(header_aliases.DATE) and is_mostly(map(is_date_in_digits, column.values))
