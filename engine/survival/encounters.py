"""Capture histories together with the animals that were not released."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.loglinear.records import Records, build_records
from engine.loglinear.schema import OCCASION_DIGITS
from engine.simulation.sampling import Counts
from engine.survival import messages
from engine.survival.schema import SurvivalInputs


@dataclass(frozen=True, eq=False)
class Encounters:
    records: Records
    lost: Counts
    """For each history of `records`, the number not released after their last capture."""

    @classmethod
    def from_inputs(cls, inputs: SurvivalInputs, occasion_names: Sequence[str] | None) -> Self:
        """Raises `StudyError` if the names or the animals not released disagree with the histories."""
        records = build_records(inputs.histories.arrays, occasion_names, OCCASION_DIGITS)
        counts = inputs.histories.counts
        lost = {**(inputs.lost or {}), **inputs.histories.lost}
        for history, lost_count in lost.items():
            if lost_count > (count := counts.get(history, 0)):
                raise messages.TOO_MANY_LOST.build(history=history, count=count, lost_count=lost_count)
        return cls(records, np.array([lost.get(history, 0) for history, count in counts.items() if count], np.int64))

    @classmethod
    def pool(cls, parts: Sequence[Self]) -> Self:
        """Concatenate `parts`, which have the same occasions."""
        present = np.concatenate([part.records.present for part in parts])
        counts = np.concatenate([part.records.counts for part in parts])
        seen = sum(part.records.seen for part in parts)
        return cls(
            Records(present, counts, parts[0].records.names, seen), np.concatenate([part.lost for part in parts])
        )

    @property
    def lost_count(self) -> int:
        return int(sum(self.lost.tolist()))
