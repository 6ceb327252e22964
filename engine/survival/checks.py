"""Goodness-of-fit tests for transients (3.SR) and for trap response (2.CT).

Each occasion gives a 2 × 2 table. The tables are pooled by the method of Mantel and Haenszel (1959), which is
directional and, unlike a sum of chi-square statistics, keeps its level when the counts are small.
"""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

import numpy as np
from scipy.special import ndtr

from engine.notes import Note, NoteTemplate, render
from engine.numerics.arrays import FloatArray
from engine.survival import messages
from engine.survival.m_array import MArrayTotals

_CLEAR_LEVEL = 0.01
_WEAK_LEVEL = 0.05
# With a smaller variance, the statistic takes too few values for its normal approximation.
_MIN_VARIANCE = 1.0


class Evidence(Enum):
    """The strength of the evidence against an assumption."""

    UNTESTABLE = auto()
    NONE = auto()
    WEAK = auto()
    CLEAR = auto()


_VERDICTS = {
    Evidence.UNTESTABLE: messages.UNTESTABLE,
    Evidence.NONE: messages.NO_EVIDENCE,
    Evidence.WEAK: messages.WEAK_EVIDENCE,
    Evidence.CLEAR: messages.CLEAR_EVIDENCE,
}


@dataclass(frozen=True, eq=False)
class MantelHaenszelTest:
    subject: str
    occasion_z: FloatArray
    """The standardized excess in the first cell of each occasion's table; NaN where a margin is empty."""
    z: float
    """The same for the sum of those cells; NaN if its variance is too small."""
    is_two_sided: bool

    @classmethod
    def from_tables(cls, subject: str, tables: FloatArray, *, is_two_sided: bool) -> Self:
        """`tables` has shape (2, 2, occasions). Given the margins, each first cell is hypergeometric."""
        row_totals = tables.sum(axis=1)
        column_totals = tables.sum(axis=0)
        total = np.maximum(tables.sum(axis=(0, 1)), 2)
        variance = row_totals.prod(axis=0) * column_totals.prod(axis=0) / (total**2 * (total - 1))
        excess = np.where(variance > 0, tables[0, 0] - row_totals[0] * column_totals[0] / total, 0)
        occasion_z = excess / np.sqrt(np.where(variance > 0, variance, np.nan))
        z = excess.sum() / math.sqrt(variance.sum()) if variance.sum() >= _MIN_VARIANCE else math.nan
        return cls(subject, occasion_z, float(z), is_two_sided)

    @property
    def p_value(self) -> float:
        return float(2 * ndtr(-abs(self.z)) if self.is_two_sided else ndtr(-self.z))

    @property
    def evidence(self) -> Evidence:
        if math.isnan(self.z):
            return Evidence.UNTESTABLE
        if self.p_value < _CLEAR_LEVEL:
            return Evidence.CLEAR
        return Evidence.WEAK if self.p_value < _WEAK_LEVEL else Evidence.NONE

    @property
    def verdict(self) -> str:
        sides = "" if self.is_two_sided else messages.ONE_SIDED
        return render(_VERDICTS[self.evidence], subject=self.subject, z=self.z, sides=sides, p_value=self.p_value)

    def build_notes(self, warning: NoteTemplate) -> list[Note]:
        """Return `warning` for clear evidence, and the same note at level "info" for weak evidence."""
        if self.evidence is Evidence.CLEAR:
            return [warning.build(p_value=self.p_value)]
        if self.evidence is Evidence.WEAK:
            return [replace(warning, level="info").build(p_value=self.p_value)]
        return []


@dataclass(frozen=True, eq=False)
class AssumptionTests:
    transients: MantelHaenszelTest
    """Whether newly marked animals are caught again less often than those already marked."""
    trap_response: MantelHaenszelTest
    """Whether being caught on one occasion changes the probability of being caught on the next."""
    occasion_names: tuple[str, ...]
    closure: MantelHaenszelTest | None = None
    """Whether animals left during a session. Only a design with sessions has it."""

    @property
    def by_key(self) -> dict[str, MantelHaenszelTest]:
        tests = {"transients": self.transients, "trap-response": self.trap_response}
        return tests if self.closure is None else {"closure": self.closure, **tests}

    @classmethod
    def from_totals(cls, totals: MArrayTotals, occasion_names: tuple[str, ...]) -> Self:
        # Among those released: already marked or new, by caught again or not.
        old_released = totals.R - totals.R_new
        old_recaptured = totals.r - totals.r_new
        by_mark_age = [[old_recaptured, old_released - old_recaptured], [totals.r_new, totals.R_new - totals.r_new]]
        # Among those marked by now and caught later: caught now or not, by caught on the next occasion or not.
        by_capture = [[totals.r_next, totals.r - totals.r_next], [totals.z_next, totals.z - totals.z_next]]
        return cls(
            MantelHaenszelTest.from_tables(messages.TRANSIENTS_SUBJECT, np.array(by_mark_age), is_two_sided=False),
            MantelHaenszelTest.from_tables(messages.TRAP_RESPONSE_SUBJECT, np.array(by_capture), is_two_sided=True),
            occasion_names,
        )

    def build_notes(self) -> list[Note]:
        trap_warning = messages.TRAP_HAPPY if self.trap_response.z > 0 else messages.TRAP_SHY
        return [*self.transients.build_notes(messages.TRANSIENTS), *self.trap_response.build_notes(trap_warning)]
