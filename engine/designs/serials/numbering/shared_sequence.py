"""Whether several series are samples of one sequence, as when a prefix gives only the colour."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import pdtr

from engine.designs.serials.numbering import messages, transforms
from engine.designs.serials.numbering.same_population import compute_log_common_size_ratio, has_replicate_pattern
from engine.designs.serials.numbering.scheme import CONCLUSIVE_P_VALUE, SUGGESTIVE_P_VALUE, Ambiguity, NumberingScheme
from engine.designs.serials.runs import SerialRun
from engine.designs.serials.schema import IntArray, SerialInputs

_MAX_COMPARED_RUNS = 300
_MIN_AMBIGUOUS_RATIO = 6
_MAX_COLLISION_FRACTION = 0.1
_RANGE_ALPHA = 0.005


@dataclass(frozen=True)
class _SequenceEvidence:
    has_collisions: bool
    """Whether too many serials occur in two series for one sequence, even with recording errors."""
    collision_p_value: float
    """The probability that so few serials occur in two series, if each is numbered separately."""
    maxima_likelihood_ratio: float
    """Of the series' maxima, for one sequence against separate ones. 0 if their ranges rule one out."""

    @property
    def fits_one_range(self) -> bool:
        return self.maxima_likelihood_ratio > 0

    @property
    def favors_one_sequence(self) -> bool:
        return self.maxima_likelihood_ratio > self.collision_p_value

    @property
    def is_suggestive(self) -> bool:
        if self.collision_p_value < SUGGESTIVE_P_VALUE:
            return True
        return self.maxima_likelihood_ratio > _MIN_AMBIGUOUS_RATIO * self.collision_p_value


def merge_shared_sequence(runs: list[SerialRun], inputs: SerialInputs, scheme: NumberingScheme) -> list[SerialRun]:
    """Return one merged run if `inputs.sequence` or the evidence says that `runs` share a sequence, else `runs`."""
    if inputs.sequence == "separate" or len(runs) < 2:
        return runs
    names = messages.SeriesList(run.name for run in runs)
    if inputs.sequence == "shared":
        scheme.add_reading(messages.SHARED_SEQUENCE.build(names=names))
        return [transforms.merge_runs(runs)]
    if len(runs) > _MAX_COMPARED_RUNS or inputs.periods:
        return runs
    evidence = _compute_evidence([run.distinct for run in runs])
    if evidence.collision_p_value < CONCLUSIVE_P_VALUE:
        scheme.add_reading(messages.SHARED_SEQUENCE.build(messages.REJECT_SHARED_SEQUENCE, names=names))
        return [transforms.merge_runs(runs)]
    if inputs.replicates is None and not inputs.total and not inputs.by_prefix and has_replicate_pattern(runs):
        fixes = messages.ACCEPT_REPLICATES, messages.REJECT_REPLICATES
        scheme.offers.append(messages.LIKELY_REPLICATES.build(*fixes, count=len(runs)))
    else:
        _report_evidence(evidence, names, inputs, scheme)
    return runs


def _report_evidence(
    evidence: _SequenceEvidence, names: messages.SeriesList, inputs: SerialInputs, scheme: NumberingScheme
) -> None:
    """Offer the reading that inconclusive `evidence` fits, if any.

    A user who names series means them to be separate, whereas a prefix could mean anything.
    """
    fixes = messages.ACCEPT_SHARED_SEQUENCE, messages.REJECT_SHARED_SEQUENCE
    if evidence.has_collisions:
        if evidence.fits_one_range and inputs.replicates is None and not inputs.by_prefix:
            scheme.offers.append(messages.FITS_REPLICATES.build(messages.ACCEPT_REPLICATES, names=names))
    elif inputs.by_prefix and evidence.is_suggestive:
        scheme.ambiguities.append(Ambiguity(messages.POSSIBLE_SHARED_SEQUENCE.build(*fixes, names=names)))
    elif inputs.by_prefix and evidence.favors_one_sequence:
        scheme.offers.append(messages.FAVORS_SHARED_SEQUENCE.build(*fixes, names=names))
    elif evidence.fits_one_range:
        scheme.offers.append(messages.FITS_SHARED_SEQUENCE.build(*fixes, names=names))


def _compute_evidence(series: list[IntArray]) -> _SequenceEvidence:
    """Each of `series` holds distinct, sorted ordinals. Under separate numbering, collisions are Poisson."""
    sample_sizes, minima, maxima = np.array([(values.size, values[0], values[-1]) for values in series], dtype=float).T
    densities = (sample_sizes - 1) / np.maximum(maxima - minima, 1)
    overlaps = np.maximum(np.minimum.outer(maxima, maxima) - np.maximum.outer(minima, minima), 0)
    expected_collisions = float(densities @ np.triu(overlaps, 1) @ densities)
    collision_count = np.count_nonzero(np.diff(np.sort(np.concatenate(series))) == 0)
    has_collisions = bool(collision_count > _MAX_COLLISION_FRACTION * expected_collisions)
    collision_p_value = 1.0 if has_collisions else float(pdtr(collision_count, expected_collisions))

    # Under one sequence: the log probability that a series' maximum is so low, and that its minimum is so high.
    span = maxima.max() - minima.min() + 1
    log_p_maxima = sample_sizes * np.log((maxima - minima.min() + 1) / span)
    log_p_minima = sample_sizes * np.log((maxima.max() - minima + 1) / span)
    if min(log_p_maxima.min(), log_p_minima.min()) < math.log(_RANGE_ALPHA / len(series)):
        return _SequenceEvidence(has_collisions, collision_p_value, 0.0)
    log_ratio = compute_log_common_size_ratio(sample_sizes, log_p_maxima)
    return _SequenceEvidence(has_collisions, collision_p_value, math.exp(min(log_ratio, 100)))
