"""Validated capture histories, or list memberships, with their counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.errors import StudyError
from engine.loglinear import messages
from engine.loglinear.schema import (
    DigitKind,
    HistoryCounts,
    complete_names,
)
from engine.numerics.arrays import BoolArray

_CELLS_PER_BLOCK = 250_000


@dataclass(frozen=True, eq=False)
class Records:
    """Histories with positive counts. They are distinct, unless a caller has concatenated or simulated them."""

    present: BoolArray
    """Shape (histories, occasions or lists)."""
    counts: NDArray[np.int64]
    """Shape (histories,)."""
    names: tuple[str, ...]
    seen: int
    """The sum of `counts`, which can overflow an int64."""

    @classmethod
    def from_individuals(cls, present: BoolArray, names: tuple[str, ...]) -> "Records":
        """`present` has a row for each individual."""
        _, first_rows, counts = np.unique(_pack_rows(present), return_index=True, return_counts=True)
        return cls(present[first_rows], counts, names, len(present))

    @classmethod
    def from_cell_counts(cls, counts: NDArray[np.int64], names: tuple[str, ...]) -> "Records":
        """`counts` is indexed by the history as a binary number, in which the first digit is the lowest bit."""
        cells = np.flatnonzero(counts)
        present = (cells[:, None] >> np.arange(len(names))) & 1 == 1
        return cls(present, counts[cells], names, sum(counts.tolist()))

    @classmethod
    def pool(cls, parts: Sequence["Records"]) -> "Records":
        """Add up records that have the same names."""
        present = np.concatenate([part.present for part in parts])
        seen = sum(part.seen for part in parts)
        _, first_rows, inverse = np.unique(_pack_rows(present), return_index=True, return_inverse=True)
        counts = np.zeros(first_rows.size, dtype=np.int64 if seen < 2**63 else object)
        np.add.at(counts, inverse, np.concatenate([part.counts for part in parts]))
        return cls(present[first_rows], counts, parts[0].names, seen)

    def iter_blocks(self) -> Iterator[tuple[float, BoolArray, NDArray[np.int64]]]:
        """Yield the fraction done and a block of `present` and `counts`, so that a caller can report progress."""
        block_size = _CELLS_PER_BLOCK // len(self.names)
        for start in range(0, len(self.counts), block_size):
            block = slice(start, start + block_size)
            yield start / len(self.counts), self.present[block], self.counts[block]


def _pack_rows(present: BoolArray) -> NDArray[np.void]:
    """Return one sortable scalar for each row."""
    packed = np.ascontiguousarray(np.packbits(present, axis=1))
    return packed.view(f"V{packed.shape[1]}").ravel()


def build_records(histories: HistoryCounts | None, names: Sequence[str] | None, kind: DigitKind) -> Records:
    """Combine the decoded inputs `histories` and `names`. Raises `StudyError` if they disagree or there are none."""
    if histories is None:
        raise StudyError("histories", messages.HISTORIES_NOT_AN_OBJECT)
    present, counts = histories.present, histories.counts
    return Records(present, counts, complete_names(names, present.shape[1], kind), sum(counts.tolist()))
