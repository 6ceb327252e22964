"""A test of whether animals left or arrived during the study, by `engine.loglinear.absence_trend`.

Occasions that are named by dates or years can show what the test cannot: no population stays closed for a year.
"""

from dataclasses import dataclass

import numpy as np

from engine.designs.histories import messages
from engine.importing.time_labels import count_years_spanned
from engine.loglinear.absence_trend import compute_absence_trend
from engine.loglinear.records import Records
from engine.notes import Note, render
from engine.progress import Progress, scale_progress

_SIGNIFICANCE_LEVEL = 0.01
_WEAK_EVIDENCE_LEVEL = 0.05
# First captures decline if the second half of the study has less than this fraction of those in the first half.
_MAX_DECLINE_RATIO = 0.8


@dataclass(frozen=True)
class ClosureTest:
    """The p-values are one-sided, and None if the data are too sparse for the test."""

    departure_p_value: float | None
    arrival_p_value: float | None
    duration_years: int
    """The span of the occasions' names, if there are three or more and they are dates or years; otherwise 0."""
    first_captures_decline: bool
    """They do in a closed population, unless the capture probability is very low."""

    @property
    def has_departures(self) -> bool:
        return self.departure_p_value is not None and self.departure_p_value < _SIGNIFICANCE_LEVEL

    @property
    def may_have_arrivals(self) -> bool:
        return self.arrival_p_value is not None and self.arrival_p_value < _SIGNIFICANCE_LEVEL

    @property
    def verdict(self) -> str:
        if self.has_departures:
            return render(messages.DEPARTURES_VERDICT, p_value=self.departure_p_value)
        if self.may_have_arrivals:
            return render(messages.ARRIVALS_VERDICT, p_value=self.arrival_p_value)
        if self.departure_p_value is None:
            return messages.UNTESTABLE_VERDICT
        if self.departure_p_value < _WEAK_EVIDENCE_LEVEL:
            return render(messages.WEAK_EVIDENCE_VERDICT, p_value=self.departure_p_value)
        return render(messages.NO_EVIDENCE_VERDICT, p_value=self.departure_p_value)

    def build_notes(self) -> list[Note]:
        fix = messages.SWITCH_TO_OPEN
        if self.has_departures:
            return [messages.DEPARTURES.build(fix, p_value=self.departure_p_value)]
        if years := self.duration_years:
            return [messages.LONG_STUDY.build(fix, years=years, noun=messages.get_year_noun(years))]
        if not self.may_have_arrivals:
            return []
        template = messages.ARRIVALS_OR_TRAP_RESPONSE if self.first_captures_decline else messages.ARRIVALS
        return [template.build(fix, p_value=self.arrival_p_value)]


def check_closure(records: Records, progress: Progress) -> ClosureTest:
    departures = compute_absence_trend(records, scale_progress(progress, 0, 0.5), reverse_time=False)
    arrivals = compute_absence_trend(records, scale_progress(progress, 0.5, 1), reverse_time=True)
    return ClosureTest(
        departure_p_value=departures.p_value,
        arrival_p_value=arrivals.p_value,
        duration_years=count_years_spanned(records.names) if len(records.names) > 2 else 0,
        first_captures_decline=_has_declining_first_captures(records),
    )


def _has_declining_first_captures(records: Records) -> bool:
    half = len(records.names) // 2
    first_caught = np.bincount(records.present.argmax(axis=1), records.counts, len(records.names))
    return bool(first_caught[-half:].sum() < _MAX_DECLINE_RATIO * first_caught[:half].sum())
