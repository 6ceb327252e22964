"""Designs that read the same data share one table, so that what is deleted in one is deleted in all.

Their datasets refer to the same cells. Each has its own roles, filters, answers and extra tables, and the row
exclusions that it had before it shared them.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.design import Design
from engine.designs import DESIGNS
from engine.table.cells import Table
from engine.table.dataset import Column, Dataset
from engine.table.roles import UNUSED
from gui.document.drafts import TableData
from gui.document.edits import TableEdit, clear_data
from gui.document.state import DesignState, DocumentState, is_example


def find_shared_tables(state: DocumentState) -> tuple[list[Table], dict[str, int]]:
    """Return the tables whose cells several designs derive their inputs from, and each such design's index in them."""
    designs_by_table: dict[Table, list[str]] = {}
    for design, design_state in state.design_states.items():
        if isinstance(data := design_state.draft.data, TableData):
            table = next(filter(data.dataset.table.is_equal, designs_by_table), data.dataset.table)
            designs_by_table.setdefault(table, []).append(design)
    tables = [table for table, designs in designs_by_table.items() if len(designs) > 1]
    return tables, {design: index for index, table in enumerate(tables) for design in designs_by_table[table]}


def propagate_edit(state: DocumentState, design: str, edit: TableEdit) -> dict[str, DesignState]:
    """Return the other designs' states that change when `edit` is applied to `design`."""
    previous = state.design_states[design].draft.dataset
    if previous is None or (_has_same_cells(previous, edit.dataset) and _has_same_reasons(previous, edit.dataset)):
        return {}
    changed_states = {}
    for key, design_state, dataset in _iter_other_datasets(state, design):
        updated = _update_dataset(DESIGNS[key], dataset, previous, edit)
        if updated is not dataset:
            draft = replace(edit, dataset=updated, merge_summary="").apply(DESIGNS[key], design_state.draft)
            changed_states[key] = replace(design_state, draft=draft)
    return changed_states


def propagate_clear(state: DocumentState, design: str) -> dict[str, DesignState]:
    """Return the other designs' states that change when the data of `design` are cleared."""
    previous = state.design_states[design].draft.dataset
    return {
        key: replace(design_state, draft=clear_data(DESIGNS[key], design_state.draft))
        for key, design_state, dataset in _iter_other_datasets(state, design)
        if previous is not None and _has_same_cells(previous, dataset)
    }


def _iter_other_datasets(state: DocumentState, design: str) -> Iterator[tuple[str, DesignState, Dataset]]:
    """Yield the key, state and dataset of every design but `design` that has a table and is not an example."""
    for key, design_state in state.design_states.items():
        draft = design_state.draft
        if key != design and draft.dataset is not None and not is_example(key, draft):
            yield key, design_state, draft.dataset


def _has_same_cells(first: Dataset, second: Dataset) -> bool:
    return first.column_names == second.column_names and first.table.is_equal(second.table)


def _has_same_reasons(first: Dataset, second: Dataset) -> bool:
    return np.array_equal(first.stored_reasons, second.stored_reasons)


def _update_dataset(design: Design, dataset: Dataset, previous: Dataset, edit: TableEdit) -> Dataset:
    """Return the `dataset` of `design` after `edit` is applied to another design's dataset, `previous`."""
    edited = edit.dataset
    if _has_same_cells(previous, dataset):
        updated = replace(
            edited,
            columns=_map_columns(design, dataset, previous, edited),
            answers=dataset.answers,
            extra_tables=dataset.extra_tables,
        )
        if _has_same_reasons(previous, dataset):
            return updated
        # Its own exclusions are by row index, so it can take only an edit that moves no row.
        if edited.table.row_count == previous.table.row_count and not edit.merge_summary:
            is_changed = edited.stored_reasons != previous.stored_reasons
            return replace(updated, stored_reasons=np.where(is_changed, edited.stored_reasons, dataset.stored_reasons))
    return _remove_same_columns(dataset, previous, edited)


def _map_columns(design: Design, dataset: Dataset, previous: Dataset, edited: Dataset) -> tuple[Column, ...]:
    """Return the columns of `edited`, with the roles and filters that they have in `dataset`."""
    counterparts = dict(zip(map(id, previous.columns), dataset.columns, strict=True))
    has_same_width = edited.table.column_count == dataset.table.column_count
    columns = []
    for index, column in enumerate(edited.columns):
        counterpart = dataset.columns[index] if has_same_width else counterparts.get(id(column))
        if counterpart is None:
            columns.append(column if column.role in design.roles else replace(column, role=UNUSED))
        else:
            columns.append(replace(column, role=counterpart.role, filter=counterpart.filter, rank=counterpart.rank))
    return tuple(columns)


def _remove_same_columns(dataset: Dataset, previous: Dataset, edited: Dataset) -> Dataset:
    """If `dataset` is another import of the same file, remove the columns that `edited` has lost since `previous`."""
    if dataset.origin is None or edited.origin is None or dataset.origin.name != edited.origin.name:
        return dataset
    removed_keys = edited.removed_columns - previous.removed_columns
    removed_indices = [index for index, key in dataset.get_file_columns().items() if key in removed_keys]
    if 0 < len(removed_indices) < dataset.table.column_count:
        return dataset.remove_columns(removed_indices)
    return dataset
