"""Apply a calibration to the headline of a result, a group or a period."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

from engine.inference.calibration import LOWER_SD_RATIO, Calibration, get_offset
from engine.results import messages
from engine.results.estimates import Headline, Row, Summary, index_by_key
from engine.results.quantities import AnySummary
from engine.results.result import MethodDescription, Result
from engine.settings import Settings
from engine.simulation.headlines import WidenLimits


def build_widening(calibration: Calibration, z: float, *, is_weighed: bool) -> WidenLimits:
    """Return the function that calibrates a headline's limits. Those of a count are rounded outwards."""

    def widen(seen: float, estimate: float, lower: float, upper: float) -> tuple[float, float]:
        lower, upper = calibration.widen(seen, estimate, (lower, upper), z, get_offset(seen, is_weighed=is_weighed))
        if is_weighed:
            return lower, upper
        return math.floor(lower), math.ceil(upper) if math.isfinite(upper) else upper

    return widen


def get_widening(result: Result) -> WidenLimits | None:
    """Return what a simulation of `result` must apply to each run, or None if its headline is the model's own."""
    if result.calibration is None or not result.settings.is_calibrated:
        return None
    return build_widening(result.calibration, result.settings.z, is_weighed=result.is_weighed)


def get_headline_summary(result: Result) -> Summary:
    """Return the summary whose number seen goes with the headline: the last period's, if there are periods."""
    return result if result.periods is None else result.periods.members[-1].summary


def calibrate_headline(summary: Summary, calibration: Calibration, z: float) -> Headline:
    """Return the headline of `summary`, which is the model's own and has a finite estimate, for field data."""
    headline = summary.headline
    widen = build_widening(calibration, z, is_weighed=summary.is_weighed)
    lower, upper = widen(summary.seen, headline.estimate, headline.lower, headline.upper)
    return Headline(headline.estimate, lower, upper, headline.method, is_calibrated=True)


def with_derived_quantities(summary: AnySummary, derive: Callable[[Headline], Iterable[Row]]) -> AnySummary:
    """Add the quantities that `derive` computes from a headline. The calibration computes them again from its own."""
    quantities = {**summary.quantities, **index_by_key(*derive(summary.headline))}
    return replace(summary, quantities=quantities, derive_quantities=derive)


def calibrate_summary(summary: AnySummary, calibration: Calibration | None, settings: Settings) -> AnySummary:
    """Return `summary` with the headline that `settings` asks for, and with the other reading as `other_headline`."""
    if calibration is None or not math.isfinite(summary.headline.estimate):
        return summary
    headline = calibrate_headline(summary, calibration, settings.z)
    if not settings.is_calibrated:
        return replace(summary, other_headline=headline)
    widen = build_widening(calibration, settings.z, is_weighed=summary.is_weighed)
    quantities = {key: _calibrate_part(row, widen) for key, row in summary.quantities.items()}
    if summary.derive_quantities is not None:
        quantities |= index_by_key(*summary.derive_quantities(headline))
    return replace(summary, headline=headline, other_headline=summary.headline, quantities=quantities)


def _calibrate_part(row: Row, widen: WidenLimits) -> Row:
    """A quantity that has a number `seen` is the size of a part of the population, which shares the whole's bias."""
    if row.seen is None or row.lower is None or row.upper is None:
        return row
    if row.estimate is None or not math.isfinite(row.estimate):
        return row
    return row.with_limits(*widen(row.seen, row.estimate, row.lower, row.upper))


def calibrate_result(result: Result, calibration: Calibration | None) -> Result:
    """Calibrate the headline of `result` and of each of its periods. The trend is a ratio, and is left as it is."""
    if calibration is None:
        return result
    settings = result.settings
    if result.periods is None:
        result = calibrate_summary(result, calibration, settings)
    else:
        periods = result.periods.map_summaries(lambda summary: calibrate_summary(summary, calibration, settings))
        last = periods.members[-1].summary
        result = replace(result, periods=periods, headline=last.headline, other_headline=last.other_headline)
    result = replace(result, calibration=calibration)
    if not settings.is_calibrated or result.other_headline is None:
        return result
    return replace(result, method=add_calibration_text(result.method, calibration, is_weighed=result.is_weighed))


def add_calibration_text(method: MethodDescription, calibration: Calibration, *, is_weighed: bool) -> MethodDescription:
    """Return `method` with the procedure and the reference of `calibration` appended."""
    upper_sd = calibration.log_unseen_sd
    procedure = messages.describe_calibration(
        upper_sd, upper_sd * LOWER_SD_RATIO, calibration.hidden_fraction_sd, is_weighed=is_weighed
    )
    return replace(method.with_sentences(procedure), references=(*method.references, messages.ZOU_DONNER_2008))
