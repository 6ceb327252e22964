"""Which hierarchical models are compared: all of them or, for many lists, those that a stepwise search visits."""

from enum import Enum, auto
from itertools import islice

import numpy as np

from engine.designs.lists import terms
from engine.designs.lists.dependence import fit_hierarchical_model
from engine.designs.lists.fitting import HierarchicalModels, fit_models
from engine.designs.lists.overlaps import OverlapTable
from engine.loglinear.models import ModelFits
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray
from engine.progress import NO_PROGRESS, Progress, scale_progress

MAX_STEPS = 40
_MAX_LISTS_FOR_EXHAUSTIVE_SEARCH = 5
_CELLS_PER_STEP = 4096
_TYPICAL_STEPS = 8


class SearchStatus(Enum):
    EXHAUSTIVE = auto()
    STEPWISE = auto()
    TRUNCATED = auto()
    """The stepwise search was still improving after `MAX_STEPS`."""


def search_models(
    overlaps: OverlapTable, max_order: int, required_model: BoolArray | None, progress: Progress
) -> tuple[HierarchicalModels, SearchStatus]:
    """Fit candidate models whose terms have at most `max_order` lists, and `required_model` whatever its order."""
    counts = overlaps.counts
    if len(overlaps.names) > _MAX_LISTS_FOR_EXHAUSTIVE_SEARCH:
        models, fits, status = _search_stepwise(counts, max_order, progress)
    else:
        models = terms.enumerate_models(counts.size, max_order)
        fits = fit_models(models, counts, progress)
        status = SearchStatus.EXHAUSTIVE
    if required_model is not None and not (models == required_model).all(axis=1).any():
        models = np.vstack([models, required_model])
        fits = ModelFits.concatenate([fits, fit_models(required_model[None], counts, scale_progress(progress, 1, 1))])
    return HierarchicalModels(counts, overlaps.names, models, fits), status


def _search_stepwise(
    counts: FloatArray, max_order: int, progress: Progress
) -> tuple[BoolArray, ModelFits, SearchStatus]:
    """Start from the better of independence and all two-way terms. Add or drop the interaction that lowers the AIC
    most, until none does. Return every model that was fitted."""
    models = np.array([terms.build_complete_model(counts.size, order) for order in (1, 2) if order <= max_order])
    fits = fit_models(models, counts, scale_progress(progress, 0, 0))
    visited = {model.tobytes() for model in models}
    best_index = _find_best_index(fits)
    max_candidates = max(_CELLS_PER_STEP // counts.size, 2)
    for step in range(MAX_STEPS):
        best = models[best_index]
        neighbours = (best ^ (np.arange(counts.size) == term) for term in _rank_neighbours(best, counts, max_order))
        candidates = list(islice((model for model in neighbours if model.tobytes() not in visited), max_candidates))
        if candidates:
            visited.update(model.tobytes() for model in candidates)
            step_progress = scale_progress(progress, _estimate_progress(step), _estimate_progress(step + 1))
            models = np.vstack([models, candidates])
            fits = ModelFits.concatenate([fits, fit_models(np.array(candidates), counts, step_progress)])
        previous_index = best_index
        best_index = _find_best_index(fits)
        if best_index == previous_index:
            return models, fits, SearchStatus.STEPWISE
    return models, fits, SearchStatus.TRUNCATED


def _estimate_progress(step: int) -> float:
    return step / (step + _TYPICAL_STEPS)


def _find_best_index(fits: ModelFits) -> int:
    return int(np.where(fits.has_estimate, fits.aic, np.inf).argmin())


def _rank_neighbours(model: BoolArray, counts: FloatArray, max_order: int) -> IndexArray:
    """Return the terms that can be added or dropped, starting with the greatest predicted decrease in AIC.

    The prediction is Rao's score statistic minus 2 for an added term, and 2 minus Wald's statistic for a dropped one.
    """
    addable, droppable = terms.find_neighbour_terms(model, max_order)
    neighbour_terms = np.concatenate([addable, droppable])
    posterior = fit_hierarchical_model(counts, model, NO_PROGRESS)
    if posterior is None:
        return neighbour_terms
    params = posterior.fit.params[0]
    covariance = posterior.fit.covariance[0]

    cells = np.arange(1, counts.size)
    design = terms.build_design(cells, posterior.terms).astype(float)
    added_columns = terms.build_design(cells, addable).astype(float)
    means = np.exp(design @ params)
    cross_information = (design.T * means) @ added_columns
    efficient_information = means @ added_columns - (cross_information * (covariance @ cross_information)).sum(axis=0)
    score_statistics = ((counts[1:] - means) @ added_columns) ** 2 / np.maximum(efficient_information, 1e-9)

    indices = np.searchsorted(posterior.terms, droppable)
    wald_statistics = params[indices] ** 2 / covariance[indices, indices]
    aic_decreases = np.concatenate([score_statistics - 2, 2 - wald_statistics])
    return neighbour_terms[np.argsort(-aic_decreases, kind="stable")]
