"""The headline for histories and lists: the full Bayesian model, unless it fails or the study chooses another row."""

import math
from dataclasses import replace

from engine.inference.wald import compute_prediction_interval
from engine.loglinear import messages
from engine.loglinear.notes import get_model_name
from engine.loglinear.report import AVERAGE_KEY, ModelDetails
from engine.notes import Note
from engine.numerics.arrays import FloatArray
from engine.results.confidence_curve import ConfidenceCurve
from engine.results.estimates import Headline, Row
from engine.results.result import HeadlineChoices, Result

FULL_MODEL_KEY = "full"
CLOSED_POPULATION_ASSUMPTIONS = messages.CLOSED_POPULATION_ASSUMPTIONS
RCAPTURE_REFERENCE = messages.RCAPTURE_REFERENCE
_MIN_RECAPTURES = 7


def build_prediction_headline(
    seen: int, expected_unseen: FloatArray, dispersion: float, z: float, method: str
) -> Headline:
    """Return the headline for N, given the lower limit, median and upper limit of the expected number unseen.

    See `compute_prediction_interval` for `dispersion` and `z`. The limits are rounded outwards.
    """
    lower, upper = compute_prediction_interval(expected_unseen, dispersion, z)
    return Headline(seen + float(expected_unseen[1]), seen + math.floor(lower), seen + math.ceil(upper), method)


def build_few_recaptures_notes(headline: Headline, seen: int, capture_count: int) -> list[Note]:
    """Report few recaptures, unless so few are unseen that it does not matter."""
    recapture_count = capture_count - seen
    if recapture_count < _MIN_RECAPTURES < headline.estimate - seen:
        return [messages.FEW_SEEN_AGAIN.build()]
    return []


def apply_average_headline(result: Result, has_recaptures: bool) -> Result:
    """Make the model average the headline, with a warning, for data to which the full model could not be fitted."""
    average = result.rows[AVERAGE_KEY]
    if has_recaptures:
        template = messages.FULL_MODEL_FAILED
    elif math.isfinite(average.estimate or 0):
        template = messages.NO_RECAPTURES_WITH_ESTIMATE
    else:
        template = messages.NO_RECAPTURES_WITHOUT_ESTIMATE
    return replace(_apply_row_headline(result, average), notes=(template.build(), *result.notes))


def apply_chosen_headline(result: Result, key: str | None) -> Result:
    """Add `HeadlineChoices`, and make the row `key` the headline if it has an interval.

    Raises `StudyError` if there is no such row.
    """
    eligible_keys = frozenset(row.key for row in result.rows.values() if _can_be_headline(row))
    choices = HeadlineChoices(eligible_keys, key or FULL_MODEL_KEY, FULL_MODEL_KEY)
    result = replace(result, capabilities=(*result.capabilities, choices))
    if key is None or key == FULL_MODEL_KEY:
        return result
    fix = messages.USE_DEFAULT_HEADLINE
    if key not in result.rows:
        raise messages.UNKNOWN_MODEL.build(fix, key=key)
    row = result.rows[key]
    name = messages.AVERAGE_NAME if key == AVERAGE_KEY else f"“{get_model_name(row)}”"
    if key not in eligible_keys or row.lower is None:
        return replace(result, notes=(messages.CHOSEN_MODEL_HAS_NO_INTERVAL.build(fix, model=name), *result.notes))
    note = messages.CHOSEN_MODEL.build(fix, model=name, default=result.headline.method, estimate=result.estimate_text)
    return replace(_apply_row_headline(result, row), notes=(note, *result.notes))


def _can_be_headline(row: Row) -> bool:
    # A weighted row gets its interval once it is chosen.
    return math.isfinite(row.estimate or math.nan) and (row.weight is not None or row.lower is not None)


def _apply_row_headline(result: Result, row: Row) -> Result:
    references: tuple[str, ...]
    if row.key == AVERAGE_KEY:
        headline = Headline.from_rows(row, row, messages.AVERAGE_METHOD)
        procedure = messages.AVERAGE_PROCEDURE
        references = (messages.RCAPTURE_REFERENCE, messages.TAIL_AREA_REFERENCE)
    else:
        details = result.get_capability(ModelDetails)
        name = details.format_name(row.key) if row.key in details.model_indices else get_model_name(row)
        headline = Headline.from_rows(row, row, name)
        procedure = messages.describe_chosen_model(row)
        references = () if row.weight is None else (messages.RCAPTURE_REFERENCE,)
    method = replace(result.method, procedure=procedure, references=references)
    # The curve is that of the full model.
    capabilities = tuple(item for item in result.capabilities if not isinstance(item, ConfidenceCurve))
    return replace(result, headline=headline, method=method, capabilities=capabilities)
