"""The sorted serials against the line that uniform sampling predicts, or every series' distance from its line."""

import numpy as np

from engine.designs.serials.checks import MIN_SAMPLE_SIZE
from engine.designs.serials.series import SeriesDetails
from engine.designs.serials.single import SerialDetails
from engine.designs.serials.uneven_sampling import find_uneven_runs
from engine.formatting import format_confidence, format_p_value
from engine.numerics.arrays import BoolArray, FloatArray
from gui.figures.description import Axis, Band, ColorRole, Dash, Figure, Item, Line, Points, Rule
from gui.figures.tables import CellTable, TableColumn, format_significant
from gui.figures.views.common import select_spaced_indices
from gui.figures.views.context import NothingToDrawError, ViewContext

_BAND_POINT_COUNT = 200
_MAX_LARGE_MARKERS = 150


def draw(context: ViewContext) -> Figure:
    series_details = context.result.find_capability(SeriesDetails)
    if series_details is not None:
        return _draw_all_series(context, series_details)
    return _draw_single_run(context, context.result.get_capability(SerialDetails))


def _draw_single_run(context: ViewContext, details: SerialDetails) -> Figure:
    if details.sample_size < MIN_SAMPLE_SIZE:
        raise NothingToDrawError("It takes at least three serials to check how they are spread.")
    run = details.run
    serials = run.distinct * run.step - run.offset
    # The line starts at the smallest serial seen or, if the first is known, at the number before it.
    if details.first is None:
        start_rank, start = 1, float(serials[0])
    else:
        start_rank, start = 0, float(run.to_serial(details.first - 1))
    end = float(serials[-1])
    ranks = np.linspace(start_rank, serials.size, _BAND_POINT_COUNT)
    expected = np.linspace(start, end, _BAND_POINT_COUNT)
    critical_distance = float(details.checks.compute_critical_distances(context.confidence)[0])
    margin = critical_distance * (end - start)
    shown_indices = select_spaced_indices(serials.size)
    marker_size = 8 if shown_indices.size < _MAX_LARGE_MARKERS else 4

    def format_tooltip(index: int) -> str:
        return f"Serial {serials[shown_indices[index]]:,}, rank {shown_indices[index] + 1:,}"

    items: list[Item] = [
        Points(
            shown_indices + 1,
            serials[shown_indices],
            label="Serials seen",
            tooltip=format_tooltip,
            size=marker_size,
            is_pinnable=True,
        ),
        Line(
            ranks[[0, -1]], expected[[0, -1]], label="Even sampling", color=ColorRole.MUTED, dash=Dash.DASHED, width=1.5
        ),
        Band(
            ranks,
            np.maximum(expected - margin, start),
            np.minimum(expected + margin, end),
            label=f"{format_confidence(context.confidence)} band for a random sample",
            color=ColorRole.MUTED,
        ),
    ]
    for failure in details.failures:
        indices = np.searchsorted(run.distinct, failure.ordinals)
        items.append(Points(indices + 1, serials[indices], "ring", 16, label="Failed a check", color=ColorRole.ALERT))
    is_uneven = details.failures or find_uneven_runs(details.checks)
    verdict = "These do not look like an even sample" if is_uneven else "Nothing here rules out even sampling"
    caption = f"{verdict} (Kolmogorov–Smirnov {format_p_value(details.checks.ks_p_values[0])})."
    table = CellTable(
        [
            TableColumn("Test", ["Kolmogorov–Smirnov"]),
            TableColumn("Distance", details.checks.ks_distances[:1], format_significant),
            TableColumn("Critical distance", [critical_distance], format_significant),
            TableColumn("p", details.checks.ks_p_values[:1], format_significant),
        ],
        caption="The largest distance of the serials from even sampling, as a fraction of their range.",
        setting_key=None,
    )
    x_axis = Axis("Rank", start_rank - 0.02 * serials.size, serials.size * 1.03, "integer")
    y_axis = Axis("Serial number", start - 0.04 * (end - start), end + 0.06 * (end - start), "integer")
    return Figure(_format_title(context), x_axis, y_axis, items, caption, can_zoom_y=True, tables=[table])


def _draw_all_series(context: ViewContext, details: SeriesDetails) -> Figure:
    sample_sizes = details.statistics.sample_sizes
    scores = details.checks.ks_distances / details.checks.compute_critical_distances(context.confidence)
    has_failed = np.isin(np.arange(sample_sizes.size), list(details.warnings))
    has_passed = ~has_failed & (sample_sizes >= MIN_SAMPLE_SIZE)
    items: list[Item] = []
    if has_passed.any():
        items.append(_build_series_points(details, scores, has_passed, "Series", ColorRole.BLUE))
    if has_failed.any():
        items.append(_build_series_points(details, scores, has_failed, "Failed a check", ColorRole.ALERT))
    if not items:
        raise NothingToDrawError("It takes at least three serials in a series to check how they are spread.")
    label = f"{format_confidence(context.confidence)} of random samples fall below"
    items.append(Rule(1, is_vertical=False, label=label, color=ColorRole.MUTED, dash=Dash.DASHED, width=1.5))
    x_axis = Axis("Serials seen", 2, sample_sizes.max() * 1.3, "integer", is_log=True)
    y_axis = Axis("KS distance ÷ critical value", 0, max(scores.max(), 1) * 1.12)
    caption = "Each point is a series. The Kolmogorov–Smirnov (KS) distance measures how unevenly it was sampled."
    return Figure(_format_title(context), x_axis, y_axis, items, caption, can_zoom_y=True)


def _build_series_points(
    details: SeriesDetails, scores: FloatArray, mask: BoolArray, label: str, color: ColorRole
) -> Points:
    names = [details.statistics.runs[index].name for index in np.flatnonzero(mask)]
    sample_sizes = details.statistics.sample_sizes[mask]

    def format_tooltip(index: int) -> str:
        return f"{names[index]}: {sample_sizes[index]:,} seen"

    return Points(
        sample_sizes,
        scores[mask],
        "diamond" if color is ColorRole.ALERT else "dot",
        9,
        label=label,
        color=color,
        tooltip=format_tooltip,
        keys=names,
    )


def _format_title(context: ViewContext) -> str:
    return f"Checks: {context.result.settings.description}"
