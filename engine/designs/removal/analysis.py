"""Removal: the checks on the inputs, and the choice between the analyses of `counts` and `weights`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.cache import Cache
from engine.design import Analysis
from engine.designs.removal import messages
from engine.designs.removal.counts import CountSample, fit_count_groups
from engine.designs.removal.schema import RemovalInputs, parse_amounts
from engine.designs.removal.weights import WeightSample, fit_weight_groups
from engine.errors import InsufficientDataError
from engine.groups.fitting import GroupFits
from engine.inference.calibration import EQUAL_CATCHABILITY, Calibration
from engine.numerics.arrays import FloatArray
from engine.progress import Progress
from engine.settings import Settings
from engine.validation import ValueList, parse_occasion_counts

_MAX_EFFORT_RATIO = 1e9


def build_sample(inputs: RemovalInputs) -> CountSample | WeightSample:
    """Return the passes that had some effort. Raises `StudyError` if they are impossible or give no estimate."""
    is_weighed = _is_weighed(inputs)
    caught = _parse_catches(inputs.caught, is_weighed=is_weighed)
    effort = inputs.effort
    pass_numbers = np.arange(1, caught.size + 1)
    if effort is not None:
        _check_effort(effort, caught)
        has_effort = effort > 0
        caught, effort, pass_numbers = caught[has_effort], effort[has_effort], pass_numbers[has_effort]
    if caught.size < 2:
        raise InsufficientDataError("caught", messages.TOO_FEW_PASSES, caught.sum().item())
    if not caught.any():
        raise InsufficientDataError("caught", messages.NOTHING_CAUGHT)
    if is_weighed:
        return WeightSample(caught, np.ones(caught.size) if effort is None else effort, pass_numbers)
    return CountSample(caught, effort, pass_numbers)


def _is_weighed(inputs: RemovalInputs) -> bool:
    if inputs.weighed is not None:
        return inputs.weighed
    return inputs.effort is not None and bool((parse_amounts(inputs.caught, "caught") % 1).any())


def _parse_catches(values: ValueList, *, is_weighed: bool) -> NDArray[Any]:
    if is_weighed:
        return parse_amounts(values, "caught")
    return parse_occasion_counts(values, "caught", "passes")


def _check_effort(effort: FloatArray, caught: NDArray[Any]) -> None:
    if effort.size != caught.size:
        raise messages.WRONG_EFFORT_COUNT.build(expected=caught.size, actual=effort.size)
    is_impossible = (effort == 0) & (caught > 0)
    if is_impossible.any():
        index = int(is_impossible.argmax())
        raise messages.CATCH_WITHOUT_EFFORT.build(index=index, pass_number=index + 1, catch=caught[index])
    if effort.any():
        min_index = int(np.where(effort > 0, effort, np.inf).argmin())
        if effort.max() > _MAX_EFFORT_RATIO * effort[min_index]:
            raise messages.EFFORT_RATIO_TOO_LARGE.build(index=min_index)


def fit_groups(
    samples: Sequence[CountSample | WeightSample], settings: Settings, cache: Cache, progress: Progress
) -> GroupFits:
    counted = [sample for sample in samples if isinstance(sample, CountSample)]
    weighed = [sample for sample in samples if isinstance(sample, WeightSample)]
    if counted and weighed:
        raise messages.MIXED_COUNTS_AND_WEIGHTS.build()
    if weighed:
        return fit_weight_groups(weighed, settings, cache, progress)
    return fit_count_groups(counted, settings, cache, progress)


def select_calibration(sample: CountSample | WeightSample) -> Calibration:
    return EQUAL_CATCHABILITY.with_sampling(sample.caught.size, is_removal=True)


ANALYSIS = Analysis(build_sample, fit_groups, select_calibration=select_calibration)
