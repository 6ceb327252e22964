"""Reloading or appending a file into a dataset. Edits and exclusions follow their rows, wherever those have moved."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.errors import StudyError, quote_value
from engine.formatting import format_count, format_list
from engine.numerics.arrays import BoolArray
from engine.table.checksums import compute_column_keys, compute_heading_checksum, normalize_heading
from engine.table.dataset import Column, Dataset
from engine.table.matching import match_rows
from engine.table.reasons import Reason
from engine.table.roles import UNUSED


@dataclass(frozen=True)
class MergeResult:
    dataset: Dataset
    summary: str
    """A description of the changes, for the user."""
    matched_row_count: int
    """The number of the file's rows that the dataset already had."""


def build_heading_keys(headings: Iterable[str]) -> list[tuple[str, int]]:
    """Return, for each of `headings`, its normalized text and the number of earlier headings with the same text."""
    normalized = list(map(normalize_heading, headings))
    return [(heading, normalized[:index].count(heading)) for index, heading in enumerate(normalized)]


def match_columns(old: Dataset, headings: Sequence[str]) -> list[int | None]:
    """Return, for each column of `old`, the index of the same column in a file's `headings`, or None."""
    retained = _list_retained_columns(old, headings)
    file_index_by_key = dict(zip(build_heading_keys(headings[index] for index in retained), retained, strict=True))
    heading_by_checksum = {compute_heading_checksum(heading): heading for heading in headings}
    old_headings: dict[int, str] = {}
    # Among equal headings, columns from the file take precedence over added ones.
    for index, column in sorted(enumerate(old.columns), key=lambda item: item[1].heading is None):
        if column.heading is None:
            old_headings[index] = column.name
        elif isinstance(column.heading, int):
            old_headings[index] = heading_by_checksum.get(column.heading, column.name)
        else:
            old_headings[index] = column.heading
    old_keys = dict(zip(old_headings, build_heading_keys(old_headings.values()), strict=True))
    return [file_index_by_key.get(old_keys[index]) for index in range(len(old_keys))]


def reload_rows(old: Dataset, new: Dataset) -> MergeResult:
    """Replace the rows of `old` that came from its file with the rows of `new`, and reapply edits and exclusions.

    Rows that were typed or appended are kept at the end, unless `new` contains them.
    """
    old, new, shared_columns = _align_columns(old, new)
    old_indices = match_rows(old, new.table, shared_columns, is_same_file=True)
    is_matched = old_indices >= 0
    new_indices = np.full(old.table.row_count, -1)
    new_indices[old_indices[is_matched]] = np.flatnonzero(is_matched)
    is_in_new_file = new_indices >= 0

    merged = replace(new, answers={**new.answers, **old.answers}, removed_columns=old.removed_columns)
    keeps_edits = is_in_new_file & (old.stored_reasons != Reason.DELETED.value)
    edited_cells = {
        (int(new_indices[row]), column): old.table.get_cell(row, column)
        for row, column in old.corrections
        if keeps_edits[row]
    }
    if edited_cells:
        merged = merged.with_cells(edited_cells)
    stored_reasons = new.stored_reasons.astype(np.uint8)
    stored_reasons[is_matched] = old.stored_reasons[old_indices[is_matched]]
    merged = replace(merged, stored_reasons=stored_reasons)
    merged = merged.delete_rows(np.flatnonzero(stored_reasons == Reason.DELETED.value))
    merged = _concatenate(merged, old.select_rows(~is_in_new_file & ~old.is_from_file))

    sentences = _describe_reload(old, is_in_new_file, is_matched) + _describe_new_columns(old, shared_columns)
    return MergeResult(merged, " ".join(sentences), int(is_matched.sum()))


def append_rows(old: Dataset, new: Dataset, *, include_duplicates: bool) -> MergeResult:
    """Add the rows of `new` below those of `old`. Rows already in `old` are skipped unless `include_duplicates`."""
    old, new, shared_columns = _align_columns(old, new)
    is_matched = match_rows(old, new.table, shared_columns, is_same_file=False) >= 0
    matched_count = int(is_matched.sum())
    added = new if include_duplicates else new.select_rows(~is_matched)
    merged = _concatenate(old, replace(added, is_from_file=np.zeros(added.table.row_count, bool)))
    sentences = [f"{format_count(added.table.row_count, 'row')} added."]
    if matched_count and not include_duplicates:
        sentences.append(f"Passed over {matched_count:,} that the table already had.")
    sentences += _describe_new_columns(old, shared_columns)
    return MergeResult(merged, " ".join(sentences), matched_count)


def _list_retained_columns(old: Dataset, headings: Sequence[str]) -> list[int]:
    """Return the indices of the file's columns that have not been removed from `old`."""
    return [index for index, key in enumerate(compute_column_keys(headings)) if key not in old.removed_columns]


def _align_columns(old: Dataset, new: Dataset) -> tuple[Dataset, Dataset, list[int]]:
    """Return both datasets with the same columns, those of `old` first, and the indices of the columns that both had.

    Raises `StudyError` if `new` lacks a column that is in use, unless the user added that column to a file's table.
    """
    file_indices = match_columns(old, new.column_names)
    for index, column in enumerate(old.columns):
        is_in_use = column.role != UNUSED or column.filter is not None
        is_added_by_user = column.heading is None and old.origin is not None
        if file_indices[index] is None and is_in_use and not is_added_by_user:
            heading = column.heading if isinstance(column.heading, str) else None
            fix = "Put it back in the file, or import the file afresh."
            raise StudyError(
                "file", f"The file has no column {quote_value(heading or old.get_column_title(index))}. {fix}"
            )
    extra_columns = [index for index in _list_retained_columns(old, new.column_names) if index not in file_indices]
    shared_columns = [index for index, file_index in enumerate(file_indices) if file_index is not None]
    old = old.arrange_columns([*range(old.table.column_count), *(new.columns[index] for index in extra_columns)])
    new = new.arrange_columns([*(Column("") if index is None else index for index in file_indices), *extra_columns])
    return old, replace(new, columns=old.columns), shared_columns


def _concatenate(first: Dataset, second: Dataset) -> Dataset:
    return replace(
        first,
        table=first.table.concatenate(second.table),
        stored_reasons=np.concatenate([first.stored_reasons, second.stored_reasons]),
        is_from_file=np.concatenate([first.is_from_file, second.is_from_file]),
    )


def _describe_reload(old: Dataset, is_in_new_file: BoolArray, is_matched: BoolArray) -> list[str]:
    """`is_in_new_file` has an element for each row of `old`, and `is_matched` one for each row of the new file."""
    is_dropped = ~is_in_new_file & old.is_from_file
    has_decision = old.stored_reasons >= Reason.UNREADABLE
    has_decision[[row for row, _ in old.corrections]] = True
    counts = [
        f"{format_count(int((~is_matched).sum()), 'row')} new",
        f"{int(is_dropped.sum()):,} gone or changed",
        f"{int(is_matched.sum()):,} the same",
    ]
    sentences = [f"{format_list(counts)}."]
    if kept_count := int((has_decision & is_in_new_file).sum()):
        sentences.append(f"Your decisions on {format_count(kept_count, 'row')} still stand.")
    if dropped_count := int((has_decision & is_dropped).sum()):
        sentences.append(f"Those on {format_count(dropped_count, 'row')} that the file no longer has were dropped.")
    return sentences


def _describe_new_columns(aligned: Dataset, shared_columns: list[int]) -> list[str]:
    """Name the columns that `_align_columns` added to the old dataset, which are blank there."""
    names = [
        quote_value(aligned.get_column_title(index))
        for index in range(max(shared_columns, default=0) + 1, aligned.table.column_count)
        if aligned.columns[index].heading and aligned.table.find_blank_rows([index]).all()
    ]
    return [f"New columns: {format_list(names, max_items=6)}."] if names else []
