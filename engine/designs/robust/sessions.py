"""How the occasions fall into sessions, and the totals to which the models are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from engine.loglinear.records import Records
from engine.numerics.arrays import FloatArray, IndexArray
from engine.results.periods import Timeline
from engine.survival.encounters import Encounters
from engine.survival.m_array import MArrayTotals
from engine.survival.timing import Schedule


@dataclass(frozen=True, eq=False)
class SessionData:
    """The encounters on the occasions of the sampled sessions."""

    encounters: Encounters
    lengths: IndexArray
    """Shape (T,): the number of occasions in each session."""

    @classmethod
    def select(cls, encounters: Encounters, lengths: IndexArray, sampled_indices: IndexArray) -> Self:
        """`lengths` are those of all the sessions of `encounters`."""
        is_kept = np.isin(np.arange(lengths.size), sampled_indices).repeat(lengths)
        records = encounters.records
        kept_records = Records(records.present[:, is_kept], records.counts, ("",) * int(is_kept.sum()), records.seen)
        return cls(Encounters(kept_records, encounters.lost), lengths[sampled_indices])

    @cached_property
    def first_occasions(self) -> IndexArray:
        """Shape (T,)."""
        return np.asarray(self.lengths.cumsum() - self.lengths)

    @cached_property
    def session_indices(self) -> IndexArray:
        """Shape (K,): the session of each occasion."""
        return np.arange(self.lengths.size).repeat(self.lengths)

    @cached_property
    def pooled_records(self) -> Records:
        """The histories with one digit for each session."""
        records = self.encounters.records
        present = np.logical_or.reduceat(records.present, self.first_occasions, axis=1)
        return Records(present, records.counts, ("",) * self.lengths.size, records.seen)

    @cached_property
    def totals(self) -> MArrayTotals:
        """Those of `pooled_records`."""
        return MArrayTotals.from_records(self.pooled_records, self.encounters.lost)

    @cached_property
    def m_array(self) -> FloatArray:
        """Shape (T, T): the number released after session i and next caught in session j."""
        session_count = self.lengths.size
        rows, sessions = np.nonzero(self.pooled_records.present)
        is_pair = rows[1:] == rows[:-1]
        cells = (sessions[:-1] * session_count + sessions[1:])[is_pair]
        counts = np.bincount(cells, self.pooled_records.counts[rows[1:][is_pair]], session_count**2)
        return np.asarray(counts, dtype=float).reshape(session_count, session_count)

    @cached_property
    def last_captures(self) -> IndexArray:
        """For each history, the last occasion on which it was caught."""
        present = self.encounters.records.present
        return np.asarray(present.shape[1] - 1 - present[:, ::-1].argmax(axis=1))

    @cached_property
    def caught(self) -> FloatArray:
        """Shape (K,): the catch on each occasion."""
        blocks = self.encounters.records.iter_blocks()
        return np.asarray(sum(counts.astype(float) @ is_caught for _, is_caught, counts in blocks))

    @cached_property
    def lost_by_occasion(self) -> FloatArray:
        """Shape (K,)."""
        return np.asarray(np.bincount(self.last_captures, self.encounters.lost, self.session_indices.size), dtype=float)

    @cached_property
    def exposed(self) -> FloatArray:
        """Shape (K,): the animals of the occasion's session, less those that were removed earlier in that session."""
        lost_earlier = self.lost_by_occasion.cumsum() - self.lost_by_occasion
        lost_in_session = lost_earlier - lost_earlier[self.first_occasions][self.session_indices]
        return np.asarray(self.totals.n[self.session_indices] - lost_in_session)

    @property
    def recapture_count(self) -> float:
        """The number of captures of an animal that had already been caught in the same session."""
        return float(self.caught.sum() - self.totals.n.sum())

    def sum_by_session(self, values: FloatArray) -> FloatArray:
        """Sum the last axis of `values` from K occasions to T sessions."""
        return np.add.reduceat(values, self.first_occasions, axis=-1)

    def get_occasions(self, session_index: int) -> slice:
        start = int(self.first_occasions[session_index])
        return slice(start, start + int(self.lengths[session_index]))

    def count_lost_in(self, session_index: int) -> FloatArray:
        """Return, for each history, the number that were not released after a capture in that session."""
        return np.where(self.session_indices[self.last_captures] == session_index, self.encounters.lost, 0.0)


def build_timeline(schedule: Schedule) -> Timeline:
    """Return the sampled sessions in years if their names are dates or years, and otherwise in the intervals' unit."""
    names: Sequence[str] = schedule.sampled_names
    named = Timeline.from_names(names)
    if named.unit == "year" and tuple(named.names) == names:
        return named
    timing = schedule.timing
    times = timing.times[schedule.sampled_indices]
    if (timing.intervals == 1).all() and not timing.has_calendar_unit:
        return Timeline(names, (times + 1).tolist(), "session")
    return Timeline(names, times.tolist(), timing.unit)
