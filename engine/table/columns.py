"""The inputs of a study as columns of text, from which its table is built."""

from collections import Counter

import numpy as np

from engine.table.normalization import normalize_cell
from engine.table.roles import Role
from engine.validation import iter_chunks

Columns = list[tuple[str, Role, list[str]]]
"""Each column's heading, role and cells."""


def count_rows(columns: Columns) -> int:
    return max((len(cells) for _, _, cells in columns), default=0)


def stack_columns(blocks: list[Columns], min_block_rows: int) -> Columns:
    """Concatenate `blocks` vertically, padding with blank cells.

    Columns are matched by heading and role. Those that share both within a block are matched in order.
    """
    stacked_cells: dict[tuple[str, Role, int], list[str]] = {}
    row_count = 0
    for block in blocks:
        occurrences: Counter[tuple[str, Role]] = Counter()
        for heading, role, cells in block:
            occurrences[heading, role] += 1
            column = stacked_cells.setdefault((heading, role, occurrences[heading, role]), [])
            column += [""] * (row_count - len(column)) + cells
        row_count += max(count_rows(block), min_block_rows)
    return [
        (heading, role, cells + [""] * (row_count - len(cells))) for (heading, role, _), cells in stacked_cells.items()
    ]


def format_cells(values: object) -> list[str]:
    """Return the entries of a list or array as the text of cells. Any other value gives no cells."""
    if isinstance(values, np.ndarray):
        return [
            "" if value is None else str(value) for chunk in iter_chunks(values) for value in np.asarray(chunk).tolist()
        ]
    if isinstance(values, list | tuple):
        return [str(value) if type(value) is int else _format_cell(value) for value in values]
    return []


def _format_cell(value: object) -> str:
    return "" if value is None else normalize_cell(str(value))
