"""The conditions under which the table of models gets a note."""

import math

import numpy as np

from engine.loglinear import messages
from engine.loglinear.comparison import ModelComparison
from engine.loglinear.report import ModelDetails
from engine.notes import Note
from engine.results.estimates import Row
from engine.results.result import Result

_MAX_ESTIMATE_RATIO = 1.5
_MAX_WIDTH_RATIO = 1.1


def get_model_name(row: Row) -> str:
    """Return the row's label without the description that may follow a colon."""
    return row.label.partition(": ")[0]


def build_comparison_notes(comparison: ModelComparison) -> list[Note]:
    """Report well-supported models that disagree, and a best-fitting model that has no estimate."""
    if not (comparison.ranking.size and comparison.has_recaptures):
        return []
    notes = []
    estimates = comparison.fits.unseen[comparison.well_supported_models] + float(comparison.seen)
    if estimates.max() > _MAX_ESTIMATE_RATIO * estimates.min():
        notes.append(messages.MODELS_DISAGREE.build(limits=(round(estimates.min()), round(estimates.max()))))
    aic = np.nan_to_num(comparison.fits.aic, nan=np.inf)
    if aic.min() < aic[comparison.ranking[0]] - 1e-4:
        notes.append(messages.BEST_MODEL_HAS_NO_ESTIMATE.build(model=get_model_name(comparison.rows[aic.argmin()])))
    return notes


def build_wider_interval_notes(result: Result, details: ModelDetails, reason: str) -> list[Note]:
    """Give the sentence `reason` if the headline's interval is noticeably wider than the best model's."""
    headline = result.headline
    best = result.rows.get(details.resolve_key("") or "")
    if best is None or best.lower is None or best.upper is None or not math.isfinite(headline.upper):
        return []
    if headline.upper - headline.lower <= _MAX_WIDTH_RATIO * (best.upper - best.lower) + 1:
        return []
    limits = best.lower, best.upper
    return [messages.WIDER_THAN_BEST_MODEL.build(model=details.format_name(best.key), limits=limits, reason=reason)]
