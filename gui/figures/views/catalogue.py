"""The views that several designs share. `gui.designs` combines them with each design's own."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from engine.reporting.tables import find_series_row
from engine.results.confidence_curve import ConfidenceCurve
from engine.results.result import Result
from gui.figures.views import View

Predicate = Callable[[Result], bool]
_PACKAGE = "gui.figures.views"


@dataclass(frozen=True)
class DesignViews:
    """A design's own views, in the order of their tabs."""

    leading: tuple[View, ...] = ()
    """Before the shared views. The first that applies to a result opens by default."""
    trailing: tuple[View, ...] = ()
    """After Intervals."""
    plan: View | None = None
    """Last, and available even while the input is invalid."""


def has_capability(*types: type) -> Predicate:
    """Return a predicate for results that have a capability of any of `types`."""
    return lambda result: any(isinstance(capability, types) for capability in result.capabilities)


def has_likelihood(result: Result) -> bool:
    return result.likelihood is not None


def is_ungrouped(result: Result) -> bool:
    return result.groups is None


def _has_working(result: Result) -> bool:
    return is_ungrouped(result) and bool(result.rows)


def _has_group_kind(plural: str) -> Predicate:
    """Return a predicate for results whose groups are called `plural`."""
    return lambda result: result.groups is not None and result.groups.plural == plural


def _has_several_intervals(result: Result) -> bool:
    return sum(row.lower is not None for row in result.rows.values()) > 1


def _has_time_series(result: Result) -> bool:
    return result.periods is not None and bool(result.periods.series)


def _is_one_count(result: Result) -> bool:
    return is_ungrouped(result) and result.settings.measure.is_count


def _has_individuals(result: Result) -> bool:
    return _is_one_count(result) and not result.is_weighed


def _has_calibrated_estimate(result: Result) -> bool:
    return (
        result.calibration is not None and result.settings.measure.is_count and math.isfinite(result.headline.estimate)
    )


def build_catch_checks(is_applicable: Predicate) -> View:
    return View("checks", "Checks", f"{_PACKAGE}.catch_checks", is_applicable)


INTERVALS = View("intervals", "Intervals", f"{_PACKAGE}.intervals", _has_several_intervals, handles_pins=True)
CONFIDENCE_CURVE = View("estimate", "Estimate", f"{_PACKAGE}.confidence_curve", has_capability(ConfidenceCurve))
OVER_TIME = View("time", "Over time", f"{_PACKAGE}.over_time", lambda result: find_series_row(result) is not None)
GROUP_VIEWS = (
    View("trend", "Trend", f"{_PACKAGE}.trend", _has_time_series),
    View("groups", "Groups", f"{_PACKAGE}.groups", _has_group_kind("groups"), handles_pins=True),
    View("series", "Series", f"{_PACKAGE}.groups", _has_group_kind("series"), handles_pins=True),
)
ESTIMATE_VIEWS = (
    View("likelihood", "Likelihood", f"{_PACKAGE}.likelihood", has_likelihood),
    View("population", "Population", f"{_PACKAGE}.population", _has_individuals, handles_pins=True),
    View("posterior", "Posterior", f"{_PACKAGE}.posterior", has_likelihood),
    View("working", "Working", f"{_PACKAGE}.working", _has_working, handles_pins=True),
    INTERVALS,
)
SIMULATION_VIEWS = (
    View("sensitivity", "Sensitivity", f"{_PACKAGE}.sensitivity", _has_calibrated_estimate),
    View("coverage", "Coverage", f"{_PACKAGE}.coverage", lambda result: result.experiment is not None),
    View("what-if", "What if", f"{_PACKAGE}.what_if", _is_one_count),
)
