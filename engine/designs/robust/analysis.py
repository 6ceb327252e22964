"""A robust design, from its inputs to its sample."""

from collections import Counter

import numpy as np

from engine.design import Analysis
from engine.designs.robust import messages
from engine.designs.robust.grouping import extend_groups, fit_groups
from engine.designs.robust.sample import MIN_SAMPLED_SESSIONS, RobustSample
from engine.designs.robust.schema import SESSION_DIGITS, RobustInputs
from engine.errors import InsufficientDataError
from engine.inference.calibration import MODELLED_HETEROGENEITY, Calibration
from engine.loglinear.schema import complete_names
from engine.numerics.arrays import FloatArray, IndexArray
from engine.survival.comparison import build_comparison_inputs
from engine.survival.encounters import Encounters
from engine.survival.timing import resolve_timing


def build_sample(inputs: RobustInputs) -> RobustSample:
    """Return the sample, or raise `StudyError` if the inputs disagree or too few sessions have a catch."""
    encounters = Encounters.from_inputs(inputs, None)
    lengths, intervals = _resolve_sessions(inputs, len(encounters.records.names))
    names = _resolve_names(inputs.names, lengths)
    comparison_inputs = build_comparison_inputs(inputs, lengths.size - 1)
    sample = RobustSample(encounters, lengths, names, resolve_timing(intervals, names), comparison_inputs)
    if sample.schedule.sampled_indices.size < MIN_SAMPLED_SESSIONS:
        raise InsufficientDataError("histories", messages.TOO_FEW_SAMPLED_SESSIONS, encounters.records.seen)
    return sample


def _resolve_sessions(inputs: RobustInputs, occasion_count: int) -> tuple[IndexArray, FloatArray | None]:
    """Return the number of occasions in each session, and any intervals between the sessions."""
    lengths, intervals = inputs.session_lengths, inputs.intervals
    if intervals is not None and not intervals.all():
        if intervals.size != occasion_count - 1:
            raise messages.WRONG_OCCASION_INTERVAL_COUNT.build(expected=occasion_count - 1, actual=intervals.size)
        implied_lengths = np.diff([0, *(np.flatnonzero(intervals) + 1), occasion_count])
        if lengths is not None and not np.array_equal(lengths, implied_lengths):
            raise messages.INTERVALS_CONTRADICT_LENGTHS.build(lengths=list(map(str, implied_lengths)))
        lengths, intervals = implied_lengths, intervals[intervals > 0]
    if lengths is None:
        raise messages.LENGTHS_MISSING.build(occasion_count=occasion_count)
    if (total := sum(lengths.tolist())) != occasion_count:
        raise messages.WRONG_LENGTH_TOTAL.build(total=total, occasion_count=occasion_count)
    if lengths.size < MIN_SAMPLED_SESSIONS:
        raise messages.ONE_SESSION.build(messages.SWITCH_TO_HISTORIES)
    if lengths.size == occasion_count:
        raise messages.ONE_OCCASION_EACH.build(messages.SWITCH_TO_OPEN)
    if intervals is not None and intervals.size != lengths.size - 1:
        raise messages.WRONG_INTERVAL_COUNT.build(
            session_count=lengths.size, expected=lengths.size - 1, actual=intervals.size
        )
    return lengths, intervals


def _resolve_names(names: tuple[str, ...] | None, lengths: IndexArray) -> tuple[str, ...]:
    if names is not None and len(names) == lengths.sum():
        names = tuple(names[index] for index in lengths.cumsum() - lengths)
    if names is not None and len(names) != lengths.size:
        raise messages.WRONG_NAME_COUNT.build(expected=lengths.size, actual=len(names))
    names = complete_names(names, lengths.size, SESSION_DIGITS)
    [(name, count)] = Counter(names).most_common(1)
    if count > 1:
        raise messages.REPEATED_NAME.build(name=name)
    return names


def _select_calibration(sample: RobustSample) -> Calibration:
    last_length = int(sample.session_lengths[sample.schedule.sampled_indices[-1]])
    return MODELLED_HETEROGENEITY.with_sampling(max(last_length, 2))


ANALYSIS = Analysis(build_sample, fit_groups, select_calibration=_select_calibration, extend_groups=extend_groups)
