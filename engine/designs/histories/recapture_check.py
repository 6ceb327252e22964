"""Observed against fitted recaptures, by a covariate.

Unlike first captures, recaptures do not decide whether an animal is in the data, so each is a Bernoulli trial.
"""

from typing import NamedTuple

import numpy as np

from engine.designs.histories.covariate_models import CovariateModel
from engine.designs.histories.individuals import Covariate
from engine.formatting import format_interval
from engine.numerics.arrays import BoolArray, FloatArray

_BIN_COUNT = 6


class RecaptureCheck(NamedTuple):
    """Each array has shape (bins,)."""

    bin_names: list[str]
    observed: FloatArray
    fitted: FloatArray
    sd: FloatArray


def check_recaptures(model: CovariateModel, covariate: Covariate) -> RecaptureCheck:
    present = model.individuals.present
    names, masks = _group_into_bins(covariate)

    def sum_by_bin(by_animal: FloatArray) -> FloatArray:
        return np.array([by_animal[mask].sum() for mask in masks])

    is_marked = np.arange(present.shape[1]) > present.argmax(axis=1)[:, None]
    p = np.where(is_marked, model.compute_capture_probabilities(is_marked=True), 0)
    return RecaptureCheck(names, sum_by_bin(present.sum(axis=1) - 1), sum_by_bin(p), np.sqrt(sum_by_bin(p * (1 - p))))


def _group_into_bins(covariate: Covariate) -> tuple[list[str], list[BoolArray]]:
    """Return the name and the animals of each category, or of each non-empty quantile bin of a measurement."""
    if covariate.is_categorical:
        category_masks = covariate.build_category_masks()
        return list(category_masks), list(category_masks.values())
    values = covariate.values
    bin_indices = np.searchsorted(np.quantile(covariate.known_values, np.arange(1, _BIN_COUNT) / _BIN_COUNT), values)
    masks = [(bin_indices == index) & ~np.isnan(values) for index in range(_BIN_COUNT)]
    masks = [mask for mask in masks if mask.any()]
    return [format_interval(values[mask].min(), values[mask].max()) for mask in masks], masks
