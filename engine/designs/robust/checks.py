"""The tests of a robust design: closure within the sessions, and transients and lasting effects between them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.designs.robust import messages
from engine.designs.robust.sessions import SessionData
from engine.loglinear.absence_trend import AbsenceTrend, compute_absence_trend
from engine.loglinear.records import Records
from engine.notes import Note
from engine.progress import NO_PROGRESS
from engine.survival.checks import AssumptionTests, MantelHaenszelTest


def run_tests(data: SessionData, session_names: Sequence[str]) -> AssumptionTests:
    tests = AssumptionTests.from_totals(data.totals, tuple(session_names))
    trends = [_compute_session_trend(data, index) for index in range(data.lengths.size)]
    pooled = AbsenceTrend(*map(sum, zip(*trends, strict=True)))
    *session_z, z = (math.nan if trend.z is None else trend.z for trend in (*trends, pooled))
    return replace(
        tests,
        trap_response=replace(tests.trap_response, subject=messages.DEPENDENCE_SUBJECT),
        closure=MantelHaenszelTest(messages.CLOSURE_SUBJECT, np.array(session_z), z, is_two_sided=False),
    )


def _compute_session_trend(data: SessionData, session_index: int) -> AbsenceTrend:
    """Animals that were not released are left out, since they would look as if they had left."""
    records = data.encounters.records
    is_seen = data.pooled_records.present[:, session_index]
    present = records.present[is_seen, data.get_occasions(session_index)]
    counts = (records.counts - data.count_lost_in(session_index).astype(np.int64))[is_seen]
    if present.shape[1] < 3:
        return AbsenceTrend(0, 0, 0)
    released = Records(present, counts, ("",) * present.shape[1], sum(counts.tolist()))
    return compute_absence_trend(released, NO_PROGRESS, reverse_time=False)


def build_test_notes(tests: AssumptionTests) -> list[Note]:
    assert tests.closure is not None
    dependence = messages.CAUGHT_AGAIN_SOONER if tests.trap_response.z > 0 else messages.CAUGHT_AGAIN_LATER
    return [
        *tests.closure.build_notes(messages.NOT_CLOSED),
        *tests.transients.build_notes(messages.TRANSIENTS),
        *tests.trap_response.build_notes(dependence),
    ]
