"""The inputs of a study of capture histories."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np

from engine.designs.histories import messages
from engine.errors import InsufficientDataError, StudyError
from engine.loglinear.messages import ALL_ZERO_HISTORY
from engine.loglinear.schema import OCCASION_DIGITS, OccasionNames, OptionalOccasionHistories, parse_history_strings
from engine.numerics.arrays import BoolArray
from engine.schema import Flag, Inputs, OptionalText
from engine.validation import parse_text

CovariateLists = Mapping[str, list[Any]]
"""The values of each covariate, by name. `build_individuals` checks them against the animals."""


def _convert_to_list(value: object) -> list[Any] | None:
    """Return None if `value` is neither a sequence nor an array."""
    if isinstance(value, np.ndarray) and value.ndim:
        return list(value.tolist())
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return list(value)
    return None


def _parse_animals(value: object, field: str) -> BoolArray:
    histories = _convert_to_list(value)
    if histories is None:
        raise messages.ANIMALS_NOT_A_LIST.build()
    if not histories:
        raise InsufficientDataError(field, messages.NO_ANIMALS)
    present = parse_history_strings(histories, field, kind=OCCASION_DIGITS)
    all_zero_indices = np.flatnonzero(~present.any(axis=1))
    if all_zero_indices.size:
        raise StudyError(field, ALL_ZERO_HISTORY, index=int(all_zero_indices[0]))
    return present


def _parse_covariates(value: object, field: str) -> CovariateLists:
    if not isinstance(value, Mapping):
        raise messages.COVARIATES_NOT_AN_OBJECT.build()
    # Anything but a list counts as empty, so that the check of its length reports how many values are expected.
    return {parse_text(name, field): _convert_to_list(values) or [] for name, values in value.items()}


class HistoriesInputs(Inputs, frozen=True):
    """A study gives either `histories`, or `animals` with optional `covariates`."""

    model: OptionalText = None
    """The key of the row to use as the headline."""
    histories: OptionalOccasionHistories = None
    animals: Annotated[BoolArray | None, _parse_animals] = None
    """Shape (animals, occasions)."""
    covariates: Annotated[CovariateLists | None, _parse_covariates] = None
    fill_missing: Flag = False
    """Whether a missing covariate value is replaced by the mean."""
    names: OccasionNames = None
