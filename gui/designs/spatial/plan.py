"""The Plan view of a spatial study: precision against trap spacing, for three lengths of survey."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.designs.spatial.detection import HALF_NORMAL, Detection
from engine.designs.spatial.messages import DETECTOR_NAMES, format_distance
from engine.designs.spatial.planning import ExpectedOutcome, GridPlan, predict_outcome
from engine.designs.spatial.schema import Detector
from engine.designs.spatial.selection import ModelSet
from engine.errors import StudyError
from engine.formatting import format_count, format_number, format_percent
from gui.figures.description import Axis, Figure, Item, Line, Points, get_line_style
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.context import NothingToDrawError, ViewContext

_SPACINGS_IN_SIGMAS = (0.5, 1, 1.5, 2, 2.5, 3, 4)
_MAX_TRAPS = 500
_MAX_OCCASIONS = 400
# The y axis reaches this multiple of the shortest survey's best precision.
_Y_RANGE_FACTOR = 2.5
_PROCEDURE = "Expected precision is from the information in one large simulated survey of each grid."

Outcomes = dict[GridPlan, ExpectedOutcome]


def draw(context: ViewContext) -> Figure:
    plan, detection, density = _add_fields(context)
    occasion_counts = dict.fromkeys([plan.occasion_count, math.ceil(plan.occasion_count / 2), 2 * plan.occasion_count])
    outcomes: Outcomes = {}
    for occasion_count in occasion_counts:
        for spacing in _SPACINGS_IN_SIGMAS:
            context.progress(len(outcomes) / len(occasion_counts) / len(_SPACINGS_IN_SIGMAS))
            variant = replace(plan, spacing=spacing * detection.sigma, occasion_count=occasion_count)
            outcomes[variant] = predict_outcome(variant, detection, density)
        if context.preview is not None and _list_usable_plans(outcomes):
            context.preview(_draw_outcomes(outcomes, plan, density))
    if not _list_usable_plans(outcomes):
        raise NothingToDrawError("No spacing gives enough recaptures at a new trap. Try more traps or occasions.")
    return _draw_outcomes(outcomes, plan, density)


def _add_fields(context: ViewContext) -> tuple[GridPlan, Detection, float]:
    """Declare the fields, whose defaults are the study's half-normal fit, or a small-mammal grid without one."""
    density, g0, sigma, trap_count, occasion_count, detector = 5.0, 0.2, 25.0, 64, 5, Detector.MULTI
    models = context.optional_result and context.optional_result.find_capability(ModelSet)
    if models and models.fits[0].is_converged:
        (fit,) = models.fits[0].parts
        layout, detection = fit.surveys[-1].layout, fit.classes[0].detection
        estimates = (models.fits[0].pooled_density.density, min(detection.g0, 0.99), detection.sigma)
        density, g0, sigma = (float(f"{value:.2g}") for value in estimates)
        trap_count, detector = min(max(len(layout.names), 4), _MAX_TRAPS), layout.detector
        occasion_count = min(math.ceil(layout.total_usage.mean()), _MAX_OCCASIONS)

    density = _check_range("Density", context.add_number_field("density", "Density", density, "per ha"), 1e-9, 1e9)
    g0 = _check_range("g0", context.add_number_field("g0", "g0", g0), 1e-6, 0.99)
    sigma = _check_range("σ", context.add_number_field("sigma", "σ", sigma, "m"), 0.01, 1e6)
    trap_count = context.add_count_field("traps", "Traps", trap_count)
    occasion_count = context.add_count_field("occasions", "Nights", occasion_count)
    _check_range("Traps", trap_count, 4, _MAX_TRAPS)
    _check_range("Nights", occasion_count, 1, _MAX_OCCASIONS)
    options = {item.value: DETECTOR_NAMES[item.value].capitalize() for item in (detector, *Detector)}
    detector = Detector(context.add_choice("detector", "With", options))
    return GridPlan(detector, trap_count, sigma, occasion_count), Detection(HALF_NORMAL, g0, sigma), density


def _check_range(label: str, value: float, minimum: float, maximum: float) -> float:
    if not minimum <= value <= maximum:
        raise StudyError(label, f"Choose from {format_number(minimum)} to {format_number(maximum)}.")
    return value


def _list_usable_plans(outcomes: Outcomes) -> list[GridPlan]:
    return [plan for plan, outcome in outcomes.items() if math.isfinite(outcome.relative_se)]


def _draw_outcomes(outcomes: Outcomes, chosen: GridPlan, density: float) -> Figure:
    usable_plans = _list_usable_plans(outcomes)
    items: list[Item] = []
    best_plans = []
    for index, occasion_count in enumerate(dict.fromkeys(plan.occasion_count for plan in usable_plans)):
        plans = [plan for plan in usable_plans if plan.occasion_count == occasion_count]
        items += _build_curve(plans, outcomes, index)
        best_plans.append(min(plans, key=lambda plan: outcomes[plan].relative_se))
    best, outcome = best_plans[0], outcomes[best_plans[0]]
    caption = (
        f"Over {format_count(best.occasion_count, 'night')}, a spacing near {format_distance(best.spacing)} is best: "
        f"about {outcome.seen:,.0f} individuals, {outcome.spatial_recaptures:,.0f} recaptures at a new trap, and a "
        f"standard error of {outcome.relative_se:.0%}. Spacings with too few such recaptures are left out."
    )
    max_error = max(outcomes[plan].relative_se for plan in usable_plans)
    top = min(1.1 * max_error, _Y_RANGE_FACTOR * max(outcomes[plan].relative_se for plan in best_plans))
    return Figure(
        f"Plan: a grid of {chosen.trap_count:,} traps, at {format_number(density)} per hectare",
        Axis("Trap spacing (m)", 0, 1.05 * max(plan.spacing for plan in outcomes)),
        Axis("Relative standard error of density", 0, top, "percent"),
        items,
        caption,
        tables=[_tabulate_outcomes(outcomes)],
        procedure=_PROCEDURE,
    )


def _build_curve(plans: Sequence[GridPlan], outcomes: Outcomes, index: int) -> list[Item]:
    x, y = np.array([(plan.spacing, outcomes[plan].relative_se) for plan in plans]).T
    label = format_count(plans[0].occasion_count, "night")
    color, dash = get_line_style(index)

    def format_tooltip(point: int) -> str:
        return f"{label}, {format_distance(x[point])} apart: {format_percent(y[point])}"

    return [Line(x, y, label=label, color=color, dash=dash), Points(x, y, size=5, color=color, tooltip=format_tooltip)]


def _tabulate_outcomes(outcomes: Outcomes) -> CellTable:
    columns = [
        TableColumn("Nights", [plan.occasion_count for plan in outcomes]),
        TableColumn("Spacing (m)", [plan.spacing for plan in outcomes]),
        TableColumn("Individuals", [outcome.seen for outcome in outcomes.values()]),
        TableColumn("Recaptures at a new trap", [outcome.spatial_recaptures for outcome in outcomes.values()]),
        TableColumn("Relative SE", [outcome.relative_se for outcome in outcomes.values()], format_percent),
    ]
    return CellTable(columns, caption="What each survey is expected to give.", setting_key=None)
