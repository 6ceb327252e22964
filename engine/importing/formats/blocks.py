"""Building a `Table` from rows, block by block."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from engine.numerics.arrays import IndexArray
from engine.table.cells import Block, Table, check_size_limits, get_rows_per_block
from engine.table.normalization import CELL_SEPARATOR, normalize_column

NumberedBlock = tuple[IndexArray, tuple[str, ...]]
"""The line number of each row, from 1, and the joined cells of each column."""


def build_table(numbered_blocks: Iterable[NumberedBlock], line_unit: str = "line") -> Table:
    blocks = []
    line_numbers = [np.zeros(0, np.intp)]
    row_count = cell_count = 0
    for block_lines, columns in numbered_blocks:
        blocks.append(Block(block_lines.size, columns))
        line_numbers.append(block_lines)
        row_count += block_lines.size
        cell_count += block_lines.size * len(columns)
        check_size_limits(row_count, len(columns), cell_count)
    return Table(blocks, 0, np.concatenate(line_numbers), line_unit)


def iter_blocks(
    rows: Iterable[Sequence[str]], on_block: Callable[[], object] = bool, *, has_multiline_cells: bool = False
) -> Iterator[NumberedBlock]:
    """Yield `rows` in blocks. With `has_multiline_cells`, a line break in a cell advances the line number."""
    rows = iter(rows)
    line_number = 1
    block_size = 8
    while True:
        # Extending one list and freeing each row at once is twice as fast as keeping the rows.
        cells: list[str] = []
        row_ends = np.fromiter(map(len, map(cells.__iadd__, islice(rows, block_size))), np.intp)
        if not row_ends.size:
            return
        columns = _split_columns(cells, row_ends)
        texts = [CELL_SEPARATOR.join(column) for column in columns]
        line_numbers = np.arange(line_number, line_number + row_ends.size + 1)
        if has_multiline_cells and any("\n" in text for text in texts):
            line_numbers[1:] += np.cumsum([0, *(cell.count("\n") for cell in cells)])[row_ends]
        yield line_numbers[:-1], tuple(map(normalize_column, texts, columns))
        line_number = int(line_numbers[-1])
        block_size = min(get_rows_per_block(len(columns)), 8 * block_size)
        on_block()


def _split_columns(cells: list[str], row_ends: IndexArray) -> list[list[str]]:
    """Return the columns of the rows that end at the indices `row_ends` of `cells`. Short rows are padded."""
    widths = np.diff(row_ends, prepend=0)
    width = int(widths.max())
    check_size_limits(0, width, 0)
    if widths.min() == width:
        return [cells[column::width] for column in range(width)]
    padded = np.array([*cells, ""], dtype=object)
    return [padded[np.where(column < widths, row_ends - widths + column, -1)].tolist() for column in range(width)]
