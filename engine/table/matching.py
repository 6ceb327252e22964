"""Matching the rows of a newer file to those of a dataset."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from engine.numerics.arrays import BoolArray, IndexArray
from engine.table.cells import Table
from engine.table.checksums import compute_cell_checksum
from engine.table.dataset import Dataset
from engine.table.normalization import CELL_SEPARATOR
from engine.table.reasons import Reason
from engine.table.roles import UNUSED

Keys = NDArray[np.uint64]
"""A hash for each row."""
RedactionPattern = tuple[frozenset[int], int | None]
"""The columns in which a row's original text is unknown, and the one of them that has a checksum."""

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
"""2⁶⁴ divided by the golden ratio, as in Fibonacci hashing."""


def match_rows(old: Dataset, new: Table, shared_columns: Sequence[int], *, is_same_file: bool) -> IndexArray:
    """Return, for each row of `new`, the index of the same row in `old`, or -1.

    Rows equal in all `shared_columns` are matched first, then those that differ only in unused columns. Rows whose
    original text was redacted are matched last, and only if `is_same_file` or some other row has matched.
    """
    original = old.table.with_cells({cell: text for cell, text in old.corrections.items() if isinstance(text, str)})
    redacted = _group_redacted_rows(old, shared_columns)
    used_columns = [column for column in shared_columns if old.columns[column].role != UNUSED]
    column_sets = [columns for columns in dict.fromkeys([tuple(shared_columns), tuple(used_columns)]) if columns]
    matches = np.full(new.row_count, -1)
    is_complete = np.ones(original.row_count, dtype=bool)
    for rows in redacted.values():
        is_complete[rows] = False
    for columns in column_sets:
        old_rows = _select_unmatched(np.flatnonzero(is_complete), matches)
        new_rows = np.flatnonzero(matches < 0)
        if old_rows.size and new_rows.size:
            old_keys = _hash_rows(original, columns)[old_rows]
            new_keys = _hash_rows(new, columns)[new_rows]
            _pair_rows(matches, old_rows, old_keys, new_rows, new_keys)
    if redacted and (is_same_file or (matches >= 0).any()):
        _match_redacted_rows(old, original, new, redacted, column_sets, matches)
    return matches


def _group_redacted_rows(dataset: Dataset, shared_columns: Sequence[int]) -> dict[RedactionPattern, IndexArray]:
    """Return the indices of the rows whose original text is partly unknown, by pattern."""
    unknown_columns = defaultdict[int, set[int]](set)
    checksum_columns: dict[int, int] = {}
    deleted_rows = np.flatnonzero(dataset.stored_reasons == Reason.DELETED.value).tolist()
    for (row, column), original in dataset.corrections.items():
        if column in shared_columns and not isinstance(original, str):
            unknown_columns[row].add(column)
            if original is not None:
                checksum_columns[row] = column
    for row in deleted_rows:
        if not any(isinstance(dataset.corrections.get((row, column)), str) for column in shared_columns):
            unknown_columns[row].update(shared_columns)
    groups = defaultdict[RedactionPattern, list[int]](list)
    for row in sorted(unknown_columns):
        groups[frozenset(unknown_columns[row]), checksum_columns.get(row)].append(row)
    return {pattern: np.array(rows) for pattern, rows in groups.items()}


def _match_redacted_rows(
    old: Dataset,
    original: Table,
    new: Table,
    redacted: dict[RedactionPattern, IndexArray],
    column_sets: Sequence[Sequence[int]],
    matches: IndexArray,
) -> None:
    """Update `matches` by remaining cells, checksum and position. A checksum alone would match 1 new row in 256."""
    is_reordered = bool((np.diff(matches[matches >= 0]) < 0).any())
    old_anchors = np.full(original.row_count, -1)
    old_anchors[matches[matches >= 0]] = matches[matches >= 0]
    *offsets, gaps = zip(_compute_position_keys(old_anchors), _compute_position_keys(matches), strict=True)
    if is_reordered:
        # Positions carry no information after a reordering.
        offsets = []
        gaps = np.zeros_like(gaps[0]), np.zeros_like(gaps[1])
    for positions in (*offsets, gaps):
        old_positions, new_positions = positions
        for columns in column_sets:
            for (unknown_columns, checksum_column), rows in redacted.items():
                known_columns = [column for column in columns if column not in unknown_columns]
                old_rows = _select_unmatched(rows, matches)
                new_rows = np.flatnonzero(matches < 0)
                if positions is gaps and not (is_reordered and checksum_column is not None):
                    old_rows = old_rows[~_select_rows(original, old_rows).find_blank_rows(known_columns)]
                if not (old_rows.size and new_rows.size):
                    continue
                candidates = _select_rows(new, new_rows)
                old_keys = _hash_rows(_select_rows(original, old_rows), known_columns)
                old_keys = _combine_hashes(old_keys, old_positions[old_rows])
                new_keys = _combine_hashes(_hash_rows(candidates, known_columns), new_positions[new_rows])
                if checksum_column is not None:
                    cells = (
                        cell
                        for _, text in candidates.iter_column_chunks(checksum_column)
                        for cell in text.split(CELL_SEPARATOR)
                    )
                    checksums = [old.corrections[row, checksum_column] for row in old_rows.tolist()]
                    old_keys = _combine_hashes(old_keys, np.array(checksums, np.uint64))
                    new_keys = _combine_hashes(new_keys, np.fromiter(map(compute_cell_checksum, cells), np.uint64))
                _pair_rows(matches, old_rows, old_keys, new_rows, new_keys)


def _compute_position_keys(anchors: IndexArray) -> tuple[Keys, Keys, Keys]:
    """Return each row's keys for: the previous anchor and its distance, the next and its distance, the previous alone.

    `anchors` holds the index in the old dataset of each matched row, and -1 for the others.
    """
    indices = np.arange(anchors.size)
    identifiers = np.append(anchors, -1).astype(np.uint64)
    previous = np.maximum.accumulate(np.where(anchors >= 0, indices, -1))
    following = np.minimum.accumulate(np.where(anchors >= 0, indices, anchors.size)[::-1])[::-1]
    return (
        _combine_hashes(identifiers[previous], (indices - previous).astype(np.uint64)),
        _combine_hashes(identifiers[following], (following - indices).astype(np.uint64)),
        identifiers[previous],
    )


def _select_unmatched(old_rows: IndexArray, matches: IndexArray) -> IndexArray:
    return old_rows[~np.isin(old_rows, matches)]


def _select_rows(table: Table, rows: IndexArray) -> Table:
    mask = np.zeros(table.row_count, dtype=bool)
    mask[rows] = True
    return table.select_rows(mask)


def _pair_rows(matches: IndexArray, old_rows: IndexArray, old_keys: Keys, new_rows: IndexArray, new_keys: Keys) -> None:
    """Record in `matches` the rows that have equal keys."""
    _, new_indices, old_indices = np.intersect1d(
        _make_keys_unique(new_keys), _make_keys_unique(old_keys), assume_unique=True, return_indices=True
    )
    matches[new_rows[new_indices]] = old_rows[old_indices]


def _hash_rows(table: Table, columns: Iterable[int]) -> Keys:
    keys = np.zeros(table.row_count, dtype=np.uint64)
    for column in columns:
        for rows, text in table.iter_column_chunks(column):
            cell_hashes = np.fromiter(map(hash, text.split(CELL_SEPARATOR)), np.int64).view(np.uint64)
            keys[rows] = _combine_hashes(keys[rows], cell_hashes)
    return keys


def _combine_hashes(first: Keys, second: Keys) -> Keys:
    return first * _HASH_MULTIPLIER + second


def _make_keys_unique(keys: Keys) -> Keys:
    """Combine each key with its occurrence number, so that the nth of several equal rows matches only an nth."""
    order = np.argsort(keys, kind="stable")
    is_first: BoolArray = np.append(True, keys[order][1:] != keys[order][:-1])
    ranks = np.arange(keys.size)
    occurrences = np.empty_like(keys)
    occurrences[order] = ranks - np.maximum.accumulate(np.where(is_first, ranks, 0))
    return _combine_hashes(keys, occurrences)
