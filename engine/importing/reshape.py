"""Stacking sheets, files or side-by-side blocks into one table, whose first column says where each row came from."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.importing import header_aliases
from engine.importing.reader import TableReader
from engine.table.cells import Block, Table, check_size_limits
from engine.table.dataset import Column, Dataset, Origin
from engine.table.merging import build_heading_keys
from engine.table.normalization import CELL_SEPARATOR, normalize_cell
from engine.table.reasons import Reason

HeadingKey = tuple[str, int]
_NAME_PARTS = {"first name": header_aliases.FIRST_NAME, "surname": header_aliases.SURNAME}


def build_column_keys(headings: Sequence[str]) -> list[HeadingKey]:
    """Return the keys by which columns are matched between tables. “Last name” in one is “Surname” in another."""
    spellings = {**_NAME_PARTS, "name": header_aliases.FULL_NAME, "birth": header_aliases.BIRTH}
    names = [
        next((name for name, aliases in spellings.items() if aliases.matches(heading)), heading) for heading in headings
    ]
    # Beside one half of a name, “Name” is the other half.
    if len(absent_parts := _NAME_PARTS.keys() - names) == 1:
        names = [min(absent_parts) if name == "name" else name for name in names]
    return build_heading_keys(names)


def have_similar_headings(first: Dataset, second: Dataset) -> bool:
    """One sheet may have a further column, for remarks or another pass."""
    keys, other_keys = ({*build_heading_keys(filter(None, dataset.column_names))} for dataset in (first, second))
    return 2 * len(keys & other_keys) >= len(keys | other_keys) > 0


def stack_columns(
    parts: Mapping[str, Dataset], columns: Sequence[Sequence[int | None]], headings: Sequence[str], source_name: str
) -> Dataset:
    """Return the data rows of `parts`, each with its part's name and then that part's entry in `columns`."""
    blocks: list[Block] = []
    line_numbers: list[int] = []
    notes = []
    for (name, dataset), own_columns in zip(parts.items(), columns, strict=True):
        reader = TableReader(dataset)
        is_used = reader.is_included & ~dataset.table.find_blank_rows(
            index for index in own_columns if index is not None
        )
        for block in dataset.table.select_columns(own_columns).select_rows(is_used).blocks:
            blocks.append(
                Block(block.row_count, (CELL_SEPARATOR.join([normalize_cell(name)] * block.row_count), *block.columns))
            )
        line_numbers += map(dataset.table.get_line_number, np.flatnonzero(is_used).tolist())
        notes += [f"{name}: {note}" for note in (*dataset.notes, *reader.describe_exclusions())]
    check_size_limits(len(line_numbers), len(headings), len(line_numbers) * len(headings))
    table = Table(blocks, len(headings), np.array(line_numbers), next(iter(parts.values())).table.line_unit)
    return Dataset.from_file_table(table, headings, np.zeros(table.row_count, np.uint8), {}, Origin(source_name), notes)


def stack_tables(parts: Mapping[str, Dataset], default_heading: str, source_name: str) -> Dataset:
    """Stack `parts`, matching their columns by heading."""
    keys_by_part = [build_column_keys(dataset.column_names) for dataset in parts.values()]
    heading_by_key: dict[HeadingKey, str] = {}
    for keys, dataset in zip(keys_by_part, parts.values(), strict=True):
        heading_by_key = {**heading_by_key, **dict(zip(keys, dataset.column_names, strict=True)), **heading_by_key}
    columns = [[keys.index(key) if key in keys else None for key in heading_by_key] for keys in keys_by_part]
    # Parts named “Night 1” and “Night 2” are nights.
    first_words = {name.rstrip("0123456789").split(" ")[0] for name in parts}
    heading = (first_words.pop() if len(first_words) == 1 else "") or default_heading
    return stack_columns(parts, columns, [heading, *heading_by_key.values()], source_name)


def find_blocks(headings: Sequence[str]) -> list[list[int]]:
    """Return the columns of each run of headings that recurs across the table."""
    counts = Counter(filter(None, headings))
    stems = {re.sub(r"\d+", "", heading) for heading, count in counts.items() if count > 1}
    blocks: list[dict[str, int]] = []
    for index, heading in enumerate(headings):
        if heading and re.sub(r"\d+", "", heading) in stems:
            if not blocks or heading in blocks[-1]:
                blocks.append({})
            blocks[-1][heading] = index
    return [list(block.values()) for block in blocks]


def _find_block_titles(blocks: list[list[int]], title_row: Sequence[str]) -> list[str]:
    """Return the one cell above each block, as merged cells leave it. Empty unless every block has its own."""
    cells = [list(filter(None, title_row[block[0] : block[-1] + 1])) for block in blocks]
    titles = [own[0] for own in cells if len(own) == 1]
    return titles if len(set(titles)) == len(blocks) else []


def qualify_headings(dataset: Dataset, blocks: list[list[int]], title_row: Sequence[str]) -> Dataset:
    """Prefix the headings of each block with its title, if the blocks have titles."""
    if not (titles := _find_block_titles(blocks, title_row)):
        return dataset
    columns = list(dataset.columns)
    for title, block in zip(titles, blocks, strict=True):
        for index in block:
            heading = f"{title} {columns[index].name}"
            columns[index] = Column(heading, heading=heading)
    title_row_index = np.flatnonzero(dataset.stored_reasons == Reason.TITLE)[-1:]
    return replace(dataset, columns=tuple(columns)).with_reason(title_row_index, Reason.UNITS)


def stack_blocks(dataset: Dataset, blocks: list[list[int]], title_row: Sequence[str]) -> Dataset:
    """Stack `blocks`. The named columns outside them are repeated beside each."""
    titles = _find_block_titles(blocks, title_row) or [f"Block {number}" for number in range(1, len(blocks) + 1)]
    block_columns = {index for block in blocks for index in block}
    shared_columns = [index for index, name in enumerate(dataset.column_names) if name and index not in block_columns]
    parts = {}
    for title, block in zip(titles, blocks, strict=True):
        is_used = (dataset.stored_reasons == Reason.KEPT) & ~dataset.table.find_blank_rows(block)
        parts[title] = replace(dataset, notes=()).arrange_columns([*shared_columns, *block]).select_rows(is_used)
    stacked = stack_tables(parts, "Block", dataset.origin.name if dataset.origin else "")
    return replace(stacked, notes=(*dataset.notes, *TableReader(dataset).describe_exclusions()))
