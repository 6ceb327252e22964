"""Merging strata, and the tests of whether all of them can be pooled (Arnason et al. 1996)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from engine.designs.stratified import messages
from engine.designs.stratified.strata import Strata
from engine.lincoln_petersen.likelihood import TwoSampleLikelihood
from engine.numerics.arrays import FloatArray

Merges = Sequence[Sequence[str]]
"""Sets of names of release strata."""


def pool_strata(strata: Strata) -> TwoSampleLikelihood:
    """Return the two samples that all the strata add up to, without the catches whose unmarked were not counted."""
    recaptured = strata.recaptured_by_recovery[strata.is_counted].sum()
    return TwoSampleLikelihood(float(strata.marked.sum()), float(strata.caught.sum()), float(recaptured))


@dataclass(frozen=True)
class HomogeneityTest:
    """Pearson's test that a binomial probability is the same in every stratum."""

    statistic: float
    degrees_of_freedom: int

    @classmethod
    def from_counts(cls, successes: FloatArray, trials: FloatArray) -> "HomogeneityTest":
        successes, trials = successes[trials > 0], trials[trials > 0]
        probability = successes.sum() / trials.sum()
        if not 0 < probability < 1:
            return cls(0.0, trials.size - 1)
        variances = trials * probability * (1 - probability)
        return cls(float(((successes - trials * probability) ** 2 / variances).sum()), trials.size - 1)

    @property
    def p_value(self) -> float:
        return float(chdtrc(self.degrees_of_freedom, self.statistic)) if self.degrees_of_freedom else math.nan


@dataclass(frozen=True, eq=False)
class MergedStrata:
    strata: Strata
    members: Sequence[tuple[str, ...]]
    """For each release stratum, the names of the original strata in it."""

    @classmethod
    def from_merges(cls, original: Strata, merges: Merges) -> "MergedStrata":
        """Overlapping `merges` are united, and names that `original` lacks are ignored.

        If every recapture was in the stratum of its release, the recovery strata are merged likewise.
        """
        names = np.array(original.release_names, dtype=object)
        # Each stratum is labelled with the index of the first stratum of its set.
        labels = np.arange(names.size)
        for merge in merges:
            is_member = np.isin(labels, labels[[name in merge for name in names]])
            labels[is_member] = labels[is_member].min(initial=names.size)
        membership = labels == np.unique(labels)[:, None]
        members = [tuple(names[is_member]) for is_member in membership]
        merged_names = tuple(
            messages.format_merged_name(member_names, is_contiguous=np.ptp(np.flatnonzero(is_member)) < is_member.sum())
            for member_names, is_member in zip(members, membership, strict=True)
        )
        # Recaptures in a catch whose unmarked were not counted cannot be compared with anything.
        recaptured = membership @ np.where(original.is_counted, original.recaptured, 0)
        if original.is_diagonal:
            columns = recaptured @ membership.T, membership @ original.unmarked, membership @ original.is_counted
            return cls(Strata(membership @ original.marked, *columns, merged_names, merged_names), members)
        columns = recaptured, original.unmarked, original.is_counted
        return cls(Strata(membership @ original.marked, *columns, merged_names, original.recovery_names), members)

    @property
    def complete_mixing(self) -> HomogeneityTest:
        """Whether every release had the same probability of recapture."""
        return HomogeneityTest.from_counts(self.strata.recaptured_by_release, self.strata.marked)

    @property
    def equal_proportions(self) -> HomogeneityTest:
        """Whether every catch had the same proportion marked."""
        return HomogeneityTest.from_counts(self.strata.recaptured_by_recovery, self.strata.caught)

    def list_merges(self, row_sets: Sequence[Sequence[int]] = ()) -> list[list[str]]:
        """Return the study's merges after each of `row_sets`, which are disjoint sets of indices, is merged too."""
        combined = [[name for row in sorted(rows) for name in self.members[row]] for rows in row_sets]
        used_rows = {row for rows in row_sets for row in rows}
        others = [list(names) for row, names in enumerate(self.members) if row not in used_rows]
        return [names for names in (*others, *combined) if len(names) > 1]
