"""The Estimate view: the interval of the headline's own model at every confidence level."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import erf

from engine.formatting import format_confidence
from engine.numerics.arrays import FloatArray
from engine.results.confidence_curve import ConfidenceCurve
from engine.results.estimates import Row
from engine.results.result import Result
from gui.figures.description import Axis, ColorRole, Dash, Figure, Item, Line, Points, Rule
from gui.figures.views.common import build_headline_span, build_interval_span, build_size_axis
from gui.figures.views.context import ViewContext

# The levels are evenly spaced in the normal score, from 10% to 99%.
_LEVELS = erf(np.linspace(0.125, 2.576, 14) / np.sqrt(2))
_MAX_LINEAR_AXIS_RATIO = 8
_PROCEDURE = "The confidence curve joins the limits of the interval at each level, plotted against 1 minus that level."


def draw(context: ViewContext) -> Figure:
    result = context.result
    headline = result.headline
    error_rate = 1 - result.settings.confidence
    levels = np.union1d(_LEVELS, [result.settings.confidence])
    limits = result.get_capability(ConfidenceCurve).compute_limits(result, levels, context.progress)

    name = headline.method[0].upper() + headline.method[1:]
    items: list[Item] = []
    if headline.is_calibrated:
        items += [
            _build_line(headline.estimate, limits[2:], levels, f"{name}, widened for field data"),
            _build_line(headline.estimate, limits[:2], levels, f"{name} alone", is_secondary=True),
        ]
    else:
        items.append(_build_line(headline.estimate, limits[:2], levels, name))
    items += [
        Points([float(headline.estimate)], [1], label=f"Estimate {result.estimate_text}", color=ColorRole.TEXT),
        Rule(error_rate, is_vertical=False, color=ColorRole.MUTED, dash=Dash.DOTTED, width=1.2),
        build_headline_span(result, error_rate),
    ]
    sizes: list[float | None] = [headline.estimate, *limits[:, -1]]
    if (row := _find_selected_row(result, context.selected_key)) is not None and not context.is_pin:
        items.append(replace(build_interval_span(row, 0, ColorRole.ORANGE, is_pinnable=False), is_highlight=True))
        sizes += [row.lower, row.upper]

    finite_sizes = [float(size) for size in sizes if size is not None and math.isfinite(size)]
    low, high = min(finite_sizes), max(finite_sizes)
    if math.isinf(headline.upper):
        high = max(high, 4 * headline.estimate)
    x_axis = build_size_axis(low, high, context.add_toggle("log", "Log axis", high > _MAX_LINEAR_AXIS_RATIO * low))
    y_axis = Axis("Tail probability, both sides", 0, 1.12, "percent")
    caption = (
        f"The higher the curve, the more plausible that size. The {format_confidence(result.settings.confidence)} "
        f"interval holds the sizes at which it is above {format_confidence(error_rate)}."
    )
    title = f"Confidence curve ({headline.method}): {result.settings.description}"
    return Figure(
        title, x_axis, y_axis, items, caption, hint="Select a row to compare its interval.", procedure=_PROCEDURE
    )


def _build_line(
    estimate: float, limits: FloatArray, levels: FloatArray, label: str, *, is_secondary: bool = False
) -> Line:
    """Join the lower limits, the estimate and the upper limits. `limits` has shape (2, levels)."""
    x = np.concatenate([limits[0, ::-1], [float(estimate)], limits[1]])
    y = 1 - np.concatenate([levels[::-1], [0], levels])
    is_finite = np.isfinite(x)
    if is_secondary:
        return Line(x[is_finite], y[is_finite], label=label, color=ColorRole.MUTED, dash=Dash.DASHED, width=1.5)
    return Line(x[is_finite], y[is_finite], label=label, is_pinnable=True)


def _find_selected_row(result: Result, key: str) -> Row | None:
    """Return the selected method, under its name alone, if it has an interval."""
    row = result.rows.get(key)
    if row is None or row.lower is None:
        return None
    return replace(row, label=row.label.partition(": ")[0])
