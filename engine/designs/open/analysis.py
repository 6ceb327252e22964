"""A study of an open population, from its inputs to its sample."""

from engine.design import Analysis
from engine.designs.open import messages
from engine.designs.open.grouping import extend_groups, fit_groups
from engine.designs.open.sample import MIN_SAMPLED_OCCASIONS, OpenSample
from engine.designs.open.schema import OpenInputs
from engine.errors import InsufficientDataError
from engine.survival.comparison import build_comparison_inputs
from engine.survival.encounters import Encounters
from engine.survival.timing import resolve_timing


def build_sample(inputs: OpenInputs) -> OpenSample:
    """Return the sample, or raise `StudyError` if the inputs disagree or too few occasions have a catch."""
    encounters = Encounters.from_inputs(inputs, inputs.names)
    timing = resolve_timing(inputs.intervals, encounters.records.names)
    sample = OpenSample(encounters, timing, build_comparison_inputs(inputs, timing.intervals.size))
    if sample.schedule.sampled_indices.size < MIN_SAMPLED_OCCASIONS:
        raise InsufficientDataError("histories", messages.TOO_FEW_OCCASIONS, encounters.records.seen)
    return sample


ANALYSIS = Analysis(build_sample, fit_groups, extend_groups=extend_groups)
