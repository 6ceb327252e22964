"""The fit of the truncated distributions to a frequency table, as a ratio plot or as observed and fitted counts."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.designs.frequencies.analysis import FrequencyDetails
from engine.designs.frequencies.messages import DISTRIBUTION_NAMES
from engine.designs.frequencies.truncated import TruncatedFit
from engine.formatting import format_count, format_number, format_p_value
from engine.inference.proportions import compute_clopper_pearson_limits
from engine.numerics.arrays import FloatArray
from gui.figures.description import Axis, Bars, ColorRole, Figure, Item, Line, Points, Segments, get_line_style
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.common import build_selection_ring
from gui.figures.views.context import ViewContext

_PLOT_CHOICES = {"ratios": "Ratios", "counts": "Counts"}
_MAX_RATIOS = 10
_MIN_BARS = 3
_MAX_BARS = 25
_MIN_RELIABLE_FREQUENCY = 5
_SIGNIFICANCE_LEVEL = 0.01


def draw(context: ViewContext) -> Figure:
    details = context.result.get_capability(FrequencyDetails)
    frequencies = np.array([details.table[j] for j in range(1, _MAX_BARS + 1)], dtype=float)
    # The ratio at j needs both f_j and f_(j+1) to be positive.
    j = 1 + np.flatnonzero(frequencies[:_MAX_RATIOS] * frequencies[1 : _MAX_RATIOS + 1])
    shown = frequencies[: int(min(max(details.table.j[-1] + 1, _MIN_BARS), _MAX_BARS))]
    times_seen = np.arange(1.0, shown.size + 1)
    fitted = [details.table.seen * np.exp(fit.log_probabilities(times_seen)) for fit in details.fits]
    if j.size and context.add_choice("show", "Show", _PLOT_CHOICES, as_buttons=True) == "ratios":
        figure = _draw_ratios(context, details.fits, j.astype(float), frequencies[j - 1], frequencies[j])
    else:
        figure = _draw_counts(context, details, shown, fitted)
    columns = [TableColumn("Times seen", times_seen), TableColumn("Observed", shown)]
    for fit, counts in zip(details.fits, fitted, strict=True):
        columns.append(TableColumn(DISTRIBUTION_NAMES[fit.key].capitalize(), counts, "{:,.1f}".format))
    caption = "The frequencies, and those that each truncated distribution expects."
    return replace(
        figure,
        tables=[CellTable(columns, _format_keys(times_seen), caption=caption, setting_key=context.point_setting_key)],
    )


def _format_keys(times_seen: FloatArray) -> list[str]:
    return [f"{count:.0f}" for count in times_seen]


def _draw_ratios(
    context: ViewContext,
    fits: Sequence[TruncatedFit],
    j: FloatArray,
    frequencies: FloatArray,
    next_frequencies: FloatArray,
) -> Figure:
    ratios = (j + 1) * next_frequencies / frequencies
    # Among the individuals seen j or j + 1 times, the number seen j + 1 times is binomial.
    probability_limits = compute_clopper_pearson_limits(
        next_frequencies, frequencies + next_frequencies, context.confidence
    )
    lower, upper = ((j + 1) * p / np.maximum(1 - p, 1e-16) for p in probability_limits)

    def format_tooltip(index: int) -> str:
        quotient = f"{j[index] + 1:.0f} × {next_frequencies[index]:,.0f} ÷ {frequencies[index]:,.0f}"
        return f"{quotient} = {format_number(ratios[index])}"

    line_x = np.array([0, j[-1] + 0.4])
    items = [
        Segments(j, lower, j, upper, color=ColorRole.MUTED, width=1.2),
        Points(j, ratios, label="Observed", tooltip=format_tooltip, size=9, keys=_format_keys(j), is_pinnable=True),
        *_build_fitted_lines(fits, line_x, [fit.compute_ratios(line_x) for fit in fits]),
        *build_selection_ring(context, _format_keys(j), j, ratios),
    ]
    # An extreme ratio of small counts must not set the scale.
    is_reliable = frequencies >= min(_MIN_RELIABLE_FREQUENCY, frequencies.max())
    max_observed = min(upper[is_reliable].max(), 1.6 * ratios[is_reliable].max())
    max_fitted = float(_select_best_fit(fits).compute_ratios(line_x).max())
    x_axis = Axis("Times seen, j", -0.1, line_x[1] + 0.1, "integer")
    y_axis = Axis("Ratio (j + 1) f(j + 1) ÷ f(j)", 0, 1.1 * max(max_observed, max_fitted))
    caption = "Level points mean that all are equally easy to see, and rising points that they differ. "
    caption += _describe_best_fit(fits)
    title = f"Ratio plot: {context.result.settings.description}"
    return Figure(title, x_axis, y_axis, items, caption, can_zoom_y=True)


def _draw_counts(
    context: ViewContext, details: FrequencyDetails, frequencies: FloatArray, fitted: list[FloatArray]
) -> Figure:
    j = np.arange(1.0, frequencies.size + 1)
    seen = details.table.seen

    def format_tooltip(index: int) -> str:
        return f"Seen {format_count(index + 1, 'time')}: {frequencies[index]:,.0f}"

    items = [
        Bars(j, frequencies, label="Observed", tooltip=format_tooltip),
        *_build_fitted_lines(details.fits, j, fitted),
        *build_selection_ring(context, _format_keys(j), j, frequencies),
    ]
    x_axis = Axis("Times seen", 0.4, frequencies.size + 0.6, "integer")
    y_axis = Axis("Number of individuals", 0, 1.1 * np.max([frequencies, *fitted], initial=1), "integer")
    caption = _describe_best_fit(details.fits)
    omitted_count = seen - round(frequencies.sum())
    if omitted_count > 0:
        caption += f" Not shown: {omitted_count:,} seen over {frequencies.size} times."
    return Figure(f"Observed and fitted: {context.result.settings.description}", x_axis, y_axis, items, caption)


def _build_fitted_lines(fits: Sequence[TruncatedFit], x: FloatArray, y_by_fit: list[FloatArray]) -> list[Item]:
    lines: list[Item] = []
    for index, (fit, y) in enumerate(zip(fits, y_by_fit, strict=True), 1):
        color, dash = get_line_style(index)
        lines.append(Line(x, y, label=DISTRIBUTION_NAMES[fit.key].capitalize(), color=color, dash=dash))
    return lines


def _select_best_fit(fits: Sequence[TruncatedFit]) -> TruncatedFit:
    return min(fits, key=lambda fit: fit.aic)


def _describe_best_fit(fits: Sequence[TruncatedFit]) -> str:
    if not fits:
        return "Nobody was seen twice, so nothing can be fitted."
    best = _select_best_fit(fits)
    text = f"The {DISTRIBUTION_NAMES[best.key]} fits best by AIC"
    if math.isnan(best.p_value):
        return f"{text}, but there is too little here to test it."
    if best.p_value < _SIGNIFICANCE_LEVEL:
        return f"{text}, but even it strays by more than chance allows ({format_p_value(best.p_value)})."
    return f"{text}, and its misfit is within what chance allows ({format_p_value(best.p_value)})."
