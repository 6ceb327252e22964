"""Axes, items and controls that several views share."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch

import numpy as np
from numpy.typing import ArrayLike

from engine.formatting import format_confidence, format_interval, format_number
from engine.limits import MAX_COUNT
from engine.measure import Measure
from engine.numerics.arrays import IndexArray
from engine.numerics.search import EFFECTIVE_INFINITY
from engine.reporting.tables import build_paired_rows
from engine.results.estimates import Row
from engine.results.result import Result
from gui.figures.description import Axis, ColorRole, Curve, Dash, Item, Points, Rug, Rule, Span
from gui.figures.views.context import ViewContext

SIZE_AXIS_LABEL = "Population size N"


def build_size_axis(low: float, high: float, is_log: bool = False) -> Axis:
    """Return an axis of N that shows `low` to `high` with a margin."""
    if is_log:
        factor = max(high / low, 1.05) ** 0.03
        return Axis(SIZE_AXIS_LABEL, low / factor, high * factor, "integer", is_log=True)
    margin = max((high - low) * 0.03, 1)
    return Axis(SIZE_AXIS_LABEL, max(low - margin, 0), high + margin, "integer")


def build_measure_axis(measure: Measure, low: float, high: float, is_log: bool = False) -> Axis:
    """Return an axis of what a study estimates. Unlike N, a measure that is not a count may be far below 1."""
    if measure.is_count:
        return build_size_axis(max(low, 1), high, is_log)
    if is_log:
        return replace(build_size_axis(low, high, is_log), label=measure.axis_label, kind="number")
    margin = 0.03 * (high - low or high)
    return Axis(measure.axis_label, max(low - margin, 0), high + margin)


def replace_infinite(upper: float, reference: float, factor: float = 12) -> float:
    """Return `upper` if it is finite, and otherwise `factor` times `reference`."""
    return upper if math.isfinite(upper) else reference * factor


def select_spaced_indices(count: int, max_count: int = 20_000) -> IndexArray:
    """Return at most `max_count` evenly spaced indices below `count`, including the first and the last."""
    return np.linspace(0, count - 1, min(count, max_count)).round().astype(np.intp)


def build_true_size_rule(true_size: int, name: str = "True N") -> Rule:
    return Rule(true_size, label=f"{name} {format_number(true_size)}", color=ColorRole.GREEN, dash=Dash.DASH_DOT)


def add_true_size_field(context: ViewContext, minimum: int) -> int:
    """Declare the field for the N at which the study is repeated, and return its value."""
    return context.add_count_field("truth", "True N", max(get_plausible_size(context.result), minimum), minimum=minimum)


def get_plausible_size(result: Result) -> int:
    """Return the N that `result` assumes or, if it has no estimate, twice its lower limit."""
    return min(result.assumed_size or round(2 * result.headline.lower), MAX_COUNT)


@singledispatch
def build_capability_marks(capability: object) -> list[Item]:
    """Return the items that `capability` adds to plots of N. A design registers a function for its own types."""
    return []


def build_reference_marks(result: Result) -> list[Item]:
    """Return the items that the design adds to plots of N, such as a rug of the observations or the true N."""
    return [item for capability in result.capabilities for item in build_capability_marks(capability)]


def extend_range_to_marks(low: float, high: float, marks: list[Item]) -> tuple[float, float]:
    """Widen `low` to `high` to include each rule of `marks`, and each rug unless that would triple the range."""
    for mark in marks:
        if isinstance(mark, Rule):
            low, high = min(low, mark.value), max(high, mark.value)
        elif isinstance(mark, Rug) and low - mark.x[0] < 2 * (high - low):
            low = min(low, mark.x[0])
    return low, high


def build_interval_span(
    row: Row, top: Curve | float, color: ColorRole, dash: Dash = Dash.SOLID, *, is_pinnable: bool = True
) -> Span:
    """Return the interval of `row`, with end lines that extend up to `top`: a curve or a y value."""
    assert row.lower is not None and row.upper is not None
    label = f"{row.label} {format_interval(row.lower, row.upper)}"
    span = Span(row.lower, row.upper, label=label, color=color, dash=dash, is_pinnable=is_pinnable)
    if not isinstance(top, Curve):
        return replace(span, end_heights=top)
    limits = np.array([row.lower, row.upper], dtype=float)
    return replace(
        span,
        end_heights=np.where(limits < top.start, -np.inf, top.function(limits.clip(top.start, EFFECTIVE_INFINITY))),
    )


def build_selection_marks(context: ViewContext, items: Sequence[Item]) -> list[Item]:
    """Return the estimate and interval of the row that is selected in the table, unless `items` have it."""
    result, key = context.result, context.selected_key
    if not key:
        return []
    row = next((row for row in build_paired_rows(result) if key in (row.key, row.estimate_key)), None)
    if row is None or any(
        isinstance(item, Span) and (item.lower, item.upper) == (row.lower, row.upper) for item in items
    ):
        return []
    marks: list[Item] = []
    if row.lower is not None and row.upper is not None:
        marks.append(build_interval_span(row, -math.inf, ColorRole.GOLD, is_pinnable=False))
    if row.estimate is not None and math.isfinite(row.estimate):
        label = "" if marks else f"{row.label} {format_number(row.estimate)}"
        marks.append(Rule(row.estimate, label=label, color=ColorRole.GOLD, dash=Dash.DASHED, width=1.5))
    return [replace(mark, is_highlight=True) for mark in marks]


def build_selection_ring(context: ViewContext, keys: Sequence[str], x: ArrayLike, y: ArrayLike) -> list[Item]:
    """Return a ring around the point, if any, whose entry in `keys` is stored under `context.point_setting_key`."""
    key = context.settings.get(context.point_setting_key)
    if key not in keys:
        return []
    indices = [keys.index(key)]
    return [Points(np.take(x, indices), np.take(y, indices), "ring", 20, color=ColorRole.TEXT, is_highlight=True)]


def build_headline_span(result: Result, top: Curve | float = -math.inf) -> Span:
    label = f"{format_confidence(result.settings.confidence)} interval"
    if result.headline.is_calibrated:
        label += " for field data"
    return build_interval_span(result.headline.to_row(label=label), top, ColorRole.BLUE)
