"""The marginal totals of the m-array, which are sufficient for every model with time-dependent parameters.

Entry (i, j) of the m-array counts the animals released on occasion i and next caught on occasion j. Its row totals are
r and its column totals m (Burnham et al. 1987). The symbols are those of Jolly (1965) and Seber (1965).
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from engine.loglinear.records import Records
from engine.numerics.arrays import FloatArray, IndexArray, Pair
from engine.progress import NO_PROGRESS, Progress
from engine.simulation.sampling import Counts


@dataclass(frozen=True, eq=False)
class MArrayTotals:
    """Each array has shape (t,) for t occasions or, for a batch of studies, (studies, t)."""

    u: FloatArray
    """The number caught for the first time."""
    m: FloatArray
    """The number caught with a mark."""
    R: FloatArray
    """The number released."""
    r: FloatArray
    """The number of `R` that were caught again."""
    z: FloatArray
    """The number caught before and after the occasion, but not on it."""
    R_new: FloatArray
    """The part of `R` that was caught for the first time."""
    r_new: FloatArray
    """The part of `r` that was caught for the first time."""
    r_next: FloatArray
    """The part of `r` that was caught on the next occasion."""
    z_next: FloatArray
    """The part of `z` that was caught on the next occasion."""

    @property
    def n(self) -> FloatArray:
        """The number caught."""
        return self.u + self.m

    @property
    def occasion_count(self) -> int:
        return int(self.u.shape[-1])

    def select(self, indices: IndexArray | int) -> Self:
        """Return the studies of a batch at `indices`."""
        return type(self)(*(getattr(self, field.name)[indices] for field in fields(self)))

    def estimate_pooled_rates(self) -> Pair:
        """Return rough values of survival and of p for each study: Jolly-Seber's, with the occasions pooled."""
        lambda_ = (self.r.sum(axis=-1) + 1) / (self.R[..., :-1].sum(axis=-1) + 2)
        recaptured = self.m[..., :-1].sum(axis=-1)
        p = (recaptured + 0.5) / (recaptured + self.z.sum(axis=-1) / lambda_ + 1)
        return lambda_ / (p + (1 - p) * lambda_), p

    @classmethod
    def stack(cls, studies: Sequence[Self]) -> Self:
        """Return the batch of `studies`, which have the same number of occasions."""
        return cls(*(np.array([getattr(study, field.name) for study in studies]) for field in fields(cls)))

    @classmethod
    def from_records(cls, records: Records, lost: Counts, progress: Progress = NO_PROGRESS) -> Self:
        """`lost` has, for each history of `records`, the number not released after their last capture."""
        occasion_count = len(records.names)
        occasions = np.arange(occasion_count)
        sums = defaultdict[str, FloatArray](lambda: np.zeros(occasion_count))
        start = 0
        for fraction, is_caught, counts in records.iter_blocks():
            progress(fraction)
            first = is_caught.argmax(axis=1)
            last = occasion_count - 1 - is_caught[:, ::-1].argmax(axis=1)
            is_first = occasions == first[:, None]
            is_caught_later = occasions < last[:, None]
            is_caught_next = np.roll(is_caught, -1, axis=1)
            is_in_r = is_caught & is_caught_later
            is_in_z = ~is_caught & is_caught_later & (occasions > first[:, None])

            weights = counts.astype(float)
            sums["u"] += weights @ is_first
            sums["n"] += weights @ is_caught
            sums["r"] += weights @ is_in_r
            sums["z"] += weights @ is_in_z
            sums["r_new"] += weights @ (is_first & is_caught_later)
            sums["r_next"] += weights @ (is_in_r & is_caught_next)
            sums["z_next"] += weights @ (is_in_z & is_caught_next)

            block_lost = lost[start : start + counts.size].astype(float)
            sums["lost"] += np.bincount(last, block_lost, occasion_count)
            sums["lost_new"] += np.bincount(last, np.where(first == last, block_lost, 0), occasion_count)
            start += counts.size
        return cls(
            u=sums["u"],
            m=sums["n"] - sums["u"],
            R=sums["n"] - sums["lost"],
            r=sums["r"],
            z=sums["z"],
            R_new=sums["u"] - sums["lost_new"],
            r_new=sums["r_new"],
            r_next=sums["r_next"],
            z_next=sums["z_next"],
        )
