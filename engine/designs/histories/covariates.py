"""Validation of the input `covariates` against the input `animals`."""

from typing import Any

import numpy as np

from engine.designs.histories import messages
from engine.designs.histories.individuals import Covariate, Individuals
from engine.designs.histories.schema import CovariateLists
from engine.numerics.arrays import BoolArray

MAX_CELLS = 10_000_000
"""The limit on animals times occasions."""
MAX_TERMS = 30
_MAX_MAGNITUDE = 1e100


def build_individuals(present: BoolArray, covariate_lists: CovariateLists, *, fill_missing: bool) -> Individuals:
    """`present` has shape (animals, occasions). Raises `StudyError`."""
    if covariate_lists:
        check_cell_limit(*present.shape)
    covariates = []
    for name, values in covariate_lists.items():
        if len(values) != len(present):
            raise messages.WRONG_COVARIATE_LENGTH.build(name=name, animal_count=len(present))
        covariates.append(_parse_covariate(name, values, fill_missing=fill_missing))
    _check_term_count(covariates)
    return Individuals(present, tuple(covariates))


def check_cell_limit(animal_count: int, occasion_count: int) -> None:
    """Raise `StudyError` if a study of this size is too large for the models with covariates."""
    if animal_count * occasion_count > MAX_CELLS:
        limit = MAX_CELLS // occasion_count
        raise messages.TOO_MANY_ANIMALS.build(count=animal_count, limit=limit, occasion_count=occasion_count)


def _check_term_count(covariates: list[Covariate]) -> None:
    term_count = sum(max(len(covariate.levels) - 1, 1) for covariate in covariates)
    if term_count <= MAX_TERMS:
        return
    largest = max(covariates, key=lambda covariate: len(covariate.levels))
    if len(largest.levels) > 2:
        raise messages.TOO_MANY_LEVELS.build(
            count=term_count, limit=MAX_TERMS, name=largest.name, level_count=len(largest.levels)
        )
    raise messages.TOO_MANY_TERMS.build(count=term_count, limit=MAX_TERMS)


def _parse_covariate(name: str, values: list[Any], *, fill_missing: bool) -> Covariate:
    values = [(value.strip() or None) if isinstance(value, str) else value for value in values]
    if None in values and not fill_missing:
        count = values.count(None)
        raise messages.MISSING_VALUES_NOT_ALLOWED.build(
            messages.FILL_MISSING_VALUES,
            index=values.index(None),
            name=name,
            count=count,
            noun=messages.get_animal_noun(count),
        )
    if all(value is None or isinstance(value, str | bool) for value in values):
        return _build_categorical(name, [None if value is None else str(value) for value in values])
    # The bulk check is much faster than converting each value.
    are_floats = set(map(type, values)) <= {float, type(None)}
    if not (are_floats and all(-_MAX_MAGNITUDE < value < _MAX_MAGNITUDE for value in values if value)):
        values = [None if value is None else _parse_number(name, value, index) for index, value in enumerate(values)]
    if len(set(values) - {None}) == 2:
        # Two distinct numbers give the same fit as two categories, and usually encode them.
        return _build_categorical(name, values)
    return Covariate(name, np.array(values, dtype=float))


def _parse_number(name: str, value: Any, index: int) -> float:
    is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
    if not (is_number and -_MAX_MAGNITUDE < value < _MAX_MAGNITUDE):
        raise messages.INVALID_COVARIATE_VALUE.build(index=index, name=name, value=value)
    return float(value)


def _build_categorical(name: str, values: list[Any]) -> Covariate:
    level_indices = {level: index for index, level in enumerate(sorted(set(values) - {None}))}
    levels = tuple(level if isinstance(level, str) else f"{level:.15g}" for level in level_indices)
    return Covariate(name, np.array([level_indices.get(value) for value in values], dtype=float), levels)
