"""An immutable table of text cells, stored in blocks so that millions of rows take a few hundred objects.

An edit returns a new table that shares every unchanged block with the original, which makes undo cheap.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, compress

import numpy as np

from engine.errors import StudyError
from engine.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from engine.numerics.arrays import BoolArray, IndexArray
from engine.table.normalization import CELL_SEPARATOR

BLOCK_CELLS = 24_000
"""Small enough that no single call on a block holds the GIL long enough to stall the window."""
_MAX_BLOCK_ROWS = 4_000
"""Bounds the cost of an edit, after which the edited block is parsed again."""
_MAX_LINES = MAX_ROWS + 100
"""Title and header rows do not count against `MAX_ROWS`."""

CellIndex = tuple[int, int]
"""A zero-based row index and column index."""


def get_rows_per_block(column_count: int) -> int:
    row_count = BLOCK_CELLS // max(column_count, 1)
    return min(max(row_count, 1), _MAX_BLOCK_ROWS)


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive rows of a table, stored by column."""

    row_count: int
    columns: tuple[str, ...]
    """The cells of each column, joined by `CELL_SEPARATOR`. Trailing blank columns may be omitted."""

    @classmethod
    def from_columns(cls, columns: Sequence[Sequence[str]], row_count: int) -> "Block":
        return cls(row_count, tuple(map(CELL_SEPARATOR.join, columns)))

    def get_column_text(self, column: int | None) -> str:
        """Return the joined cells of `column`, which are blank if it is None or omitted."""
        if column is None or column >= len(self.columns):
            return CELL_SEPARATOR * (self.row_count - 1)
        return self.columns[column]


class Table:
    def __init__(
        self,
        blocks: Iterable[Block] = (),
        column_count: int = 0,
        line_numbers: IndexArray | None = None,
        line_unit: str = "row",
    ) -> None:
        """`line_numbers` holds each row's position in the source file, and `line_unit` is the word for a position.

        Without `line_numbers`, the rows are numbered from 1.
        """
        self.blocks = [block for block in blocks if block.row_count]
        self.column_count = max([column_count, *(len(block.columns) for block in self.blocks)])
        self.line_unit = line_unit
        self._line_numbers = line_numbers
        self._block_starts = list(accumulate((block.row_count for block in self.blocks), initial=0))
        self.row_count = self._block_starts[-1]

    @classmethod
    def from_columns(cls, columns: Sequence[Sequence[str]]) -> "Table":
        row_count = len(columns[0]) if columns else 0
        block_size = get_rows_per_block(len(columns))
        blocks = []
        for start in range(0, row_count, block_size):
            block_columns = [cells[start : start + block_size] for cells in columns]
            blocks.append(Block.from_columns(block_columns, min(block_size, row_count - start)))
        return cls(blocks, len(columns))

    def iter_column_chunks(self, column: int) -> Iterator[tuple[slice, str]]:
        """Yield, for each block, the slice of its rows and the joined cells of `column`."""
        for rows, block in self._iter_blocks():
            yield rows, block.get_column_text(column)

    def get_row(self, row: int) -> list[str]:
        block_index, offset = self._locate_row(row)
        cells = [column[offset] for column in _get_cached_cells(self.blocks[block_index])]
        return cells + [""] * (self.column_count - len(cells))

    def get_cell(self, row: int, column: int) -> str:
        block_index, offset = self._locate_row(row)
        columns = _get_cached_cells(self.blocks[block_index])
        return columns[column][offset] if column < len(columns) else ""

    def get_line_number(self, row: int) -> int:
        """Return the one-based position of `row` in the source file or, without one, in the table."""
        return row + 1 if self._line_numbers is None else int(self._line_numbers[row])

    def describe_row(self, row: int) -> str:
        """Return the position of `row` for use in a message, such as "line 1,204"."""
        return f"{self.line_unit} {self.get_line_number(row):,}"

    def find_blank_rows(self, columns: Iterable[int]) -> BoolArray:
        """Return a mask, of shape (row_count,), of the rows that are blank in all of `columns`."""
        is_blank = np.ones(self.row_count, dtype=bool)
        for column in columns:
            for rows, text in self.iter_column_chunks(column):
                if is_blank[rows].any():
                    encoded = np.frombuffer(
                        f"{CELL_SEPARATOR}{text}{CELL_SEPARATOR}".encode(errors="replace"), dtype=np.uint8
                    )
                    separator_offsets = np.flatnonzero(encoded == ord(CELL_SEPARATOR))
                    is_blank[rows] &= np.diff(separator_offsets) == 1
        return is_blank

    def find_rows(self, column: int, substrings: Sequence[str], predicate: Callable[[str], object]) -> list[int]:
        """Return the indices of the rows whose lower-cased cell in `column` satisfies `predicate`.

        Blocks that contain none of the lower-case `substrings` are skipped.
        """
        matches: list[int] = []
        for rows, text in self.iter_column_chunks(column):
            lowered = text.lower()
            # A search for one character is far faster than a search for a word.
            if any(substring[0] in lowered and substring in lowered for substring in substrings):
                matches += [
                    row for row, cell in enumerate(lowered.split(CELL_SEPARATOR), rows.start) if predicate(cell)
                ]
        return matches

    def transpose(self, header_column: int = 0) -> "Table":
        """Return the transpose, with `header_column` as its first row. Blank rows are dropped."""
        check_size_limits(self.column_count, self.row_count, 0)
        order = sorted(range(self.column_count), key=lambda column: column != header_column)
        columns = [[row[column] for column in order] for row in map(self.get_row, range(self.row_count)) if any(row)]
        blocks = [Block.from_columns(columns, self.column_count)] if columns else []
        return Table(blocks, line_numbers=np.array(order) + 1, line_unit="column")

    def with_cells(self, cells: Mapping[CellIndex, str]) -> "Table":
        """Return a copy in which each of `cells` has its new text."""
        edited_blocks: dict[int, list[list[str]]] = {}
        for (row, column), text in cells.items():
            block_index, offset = self._locate_row(row)
            if block_index not in edited_blocks:
                edited_blocks[block_index] = self._split_block(self.blocks[block_index])
            edited_blocks[block_index][column][offset] = text
        blocks = list(self.blocks)
        for block_index, columns in edited_blocks.items():
            blocks[block_index] = Block.from_columns(columns, blocks[block_index].row_count)
        return Table(blocks, self.column_count)

    def clear_cells(self, row_mask: BoolArray, columns: Collection[int]) -> "Table":
        """Return a copy in which `columns` are blank wherever `row_mask`, of shape (row_count,), is true."""
        blocks = list(self.blocks)
        for block_index, (rows, block) in enumerate(self._iter_blocks()):
            is_cleared = row_mask[rows]
            if is_cleared.any():
                texts = [block.get_column_text(column) for column in range(self.column_count)]
                for column in columns:
                    cells = np.array(texts[column].split(CELL_SEPARATOR), dtype=object)
                    cells[is_cleared] = ""
                    texts[column] = CELL_SEPARATOR.join(cells)
                blocks[block_index] = Block(block.row_count, tuple(texts))
        return Table(blocks, self.column_count)

    def is_equal(self, other: "Table") -> bool:
        """Return whether both tables have the same cells in the same blocks."""
        if self.column_count != other.column_count or self._block_starts != other._block_starts:
            return False
        return all(
            first is second
            or all(
                first.get_column_text(column) == second.get_column_text(column) for column in range(self.column_count)
            )
            for first, second in zip(self.blocks, other.blocks, strict=True)
        )

    def insert_blank_rows(self, row: int, count: int) -> "Table":
        """Return a copy with `count` blank rows before `row`, or at the end if `row` is the row count."""
        last_block_has_space = bool(self.blocks) and self.blocks[-1].row_count < get_rows_per_block(self.column_count)
        if row >= self.row_count and not last_block_has_space:
            return Table([*self.blocks, Block(count, ())], self.column_count)
        block_index, _ = self._locate_row(min(row, self.row_count - 1))
        offset = row - self._block_starts[block_index]
        blocks = list(self.blocks)
        columns = self._split_block(blocks[block_index])
        for cells in columns:
            cells[offset:offset] = [""] * count
        blocks[block_index] = Block.from_columns(columns, blocks[block_index].row_count + count)
        return Table(blocks, self.column_count)

    def select_columns(self, columns: Sequence[int | None]) -> "Table":
        """Return a table of `columns`, in that order. None adds a blank column."""
        return Table(
            (Block(block.row_count, tuple(map(block.get_column_text, columns))) for block in self.blocks), len(columns)
        )

    def select_rows(self, row_mask: BoolArray) -> "Table":
        """Return a table of the rows where `row_mask`, of shape (row_count,), is true."""
        blocks = []
        for rows, block in self._iter_blocks():
            is_selected = row_mask[rows]
            if is_selected.all():
                blocks.append(block)
            elif is_selected.any():
                selectors = is_selected.tolist()
                columns = [list(compress(cells, selectors)) for cells in _get_cached_cells(block)]
                blocks.append(Block.from_columns(columns, sum(selectors)))
        return Table(blocks, self.column_count)

    def drop_last_row(self) -> "Table":
        """Unlike `select_rows`, this keeps the line numbers."""
        blocks = self.select_rows(np.arange(self.row_count) < self.row_count - 1).blocks
        return Table(blocks, self.column_count, self._line_numbers, self.line_unit)

    def concatenate(self, other: "Table") -> "Table":
        row_count = self.row_count + other.row_count
        check_size_limits(row_count, self.column_count, row_count * self.column_count)
        return Table([*self.blocks, *other.blocks], self.column_count)

    def _iter_blocks(self) -> Iterator[tuple[slice, Block]]:
        for start, block in zip(self._block_starts, self.blocks, strict=False):
            yield slice(start, start + block.row_count), block

    def _split_block(self, block: Block) -> list[list[str]]:
        """Return a mutable list of cells for every column, including the omitted ones."""
        return [block.get_column_text(column).split(CELL_SEPARATOR) for column in range(self.column_count)]

    def _locate_row(self, row: int) -> tuple[int, int]:
        """Return the index of the block that contains `row`, and the row's offset in that block."""
        block_index = bisect_right(self._block_starts, row) - 1
        return block_index, row - self._block_starts[block_index]


@lru_cache(maxsize=6)
def _get_cached_cells(block: Block) -> list[list[str]]:
    return [text.split(CELL_SEPARATOR) for text in block.columns]


def check_size_limits(row_count: int, column_count: int, cell_count: int) -> None:
    """Raise `StudyError` if any count exceeds its limit."""
    for count, maximum, limit in (
        (row_count, _MAX_LINES, f"{MAX_ROWS:,} rows"),
        (column_count, MAX_COLUMNS, f"{MAX_COLUMNS:,} columns"),
        (cell_count, MAX_CELLS, f"{MAX_CELLS:,} cells"),
    ):
        if count > maximum:
            raise StudyError("file", f"The data are past the limit of {limit}. Keep only the part that is needed.")
