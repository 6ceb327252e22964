"""Converting a figure's items into strokes, areas and dots for the visible range. Shapes hold positions, not values."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.numerics.arrays import FloatArray, IndexArray, stack_broadcast
from gui.figures.description import Band, Bars, Curve, Dash, Item, Line, Points, Polygons, Rug, Rule, Segments
from gui.figures.drawing.scales import Scale

SHADE_OPACITY = 0.22
CURVE_DOT_SIZE = 5.5
CURVE_DOT_LINE_WIDTH = 0.6
_PIXELS_PER_SAMPLE = 3
_EXPORT_PIXELS_PER_SAMPLE = 0.75
_MIN_PIXELS_PER_DOT = 7
_DETAIL_SAMPLE_COUNT = 120
_MAX_UNMERGED_DOTS = 200
_MAX_MARKS = 8000
_RUG_HEIGHT_PIXELS = 9
# Vertices are clamped only far outside the plot, so that the visible part of a line keeps its slope.
_LINE_CLAMP_MARGIN = 1e4


@dataclass(frozen=True)
class Stroke:
    item: Item
    x: FloatArray
    y: FloatArray
    is_paired: bool = False
    """Whether each pair of vertices is a separate segment."""


@dataclass(frozen=True)
class Area:
    """Closed outlines, separated by NaN."""

    item: Item
    x: FloatArray
    y: FloatArray
    opacity: float


@dataclass(frozen=True)
class Dots:
    item: Item
    x: FloatArray
    y: FloatArray
    symbol: str
    size: float


Shape = Stroke | Area | Dots


def build_shapes(item: Item, x: Scale, y: Scale, *, is_export: bool = False) -> Iterator[Shape]:
    """Yield the shapes of `item`. A `Span`, `Cells` or `ScaleBar` has none until `layout_items` converts it."""
    match item:
        case Curve():
            yield from _build_curve_shapes(item, x, y, _EXPORT_PIXELS_PER_SAMPLE if is_export else _PIXELS_PER_SAMPLE)
        case Line():
            x_positions = x.to_clamped_positions(item.x, _LINE_CLAMP_MARGIN)
            yield Stroke(item, x_positions, y.to_clamped_positions(item.y, _LINE_CLAMP_MARGIN))
        case Band():
            yield _build_band_area(item, x, y)
        case Polygons():
            outline = (
                x.to_clamped_positions(item.x, _LINE_CLAMP_MARGIN),
                y.to_clamped_positions(item.y, _LINE_CLAMP_MARGIN),
            )
            yield Area(item, *outline, item.opacity)
            yield Stroke(item, *outline)
        case Points():
            yield _build_dots(item, x, y)
        case Segments():
            yield from _build_segment_shapes(item, x, y)
        case Bars():
            yield _build_bars_area(item, x, y)
        case Rule():
            constant, unbounded = [item.value, item.value], [-math.inf, math.inf]
            x_values, y_values = (constant, unbounded) if item.is_vertical else (unbounded, constant)
            yield Stroke(item, x.to_clamped_positions(x_values), y.to_clamped_positions(y_values))
        case Rug():
            yield _build_rug_stroke(item, x, y)


def is_drawn_as_dots(curve: Curve, x: Scale) -> bool:
    """Return whether `curve` is discrete, and the visible integers are far enough apart to have a dot each."""
    left, right = x.to_values(np.array([x.low, x.high])).tolist()
    return curve.is_discrete and bool((right - left) * _MIN_PIXELS_PER_DOT <= x.pixels)


def choose_sample_values(
    curve: Curve, x: Scale, pixels_per_sample: float = _PIXELS_PER_SAMPLE
) -> tuple[FloatArray, bool]:
    """Return the values at which to evaluate `curve`, and whether they are all the visible integers, for dots."""
    left, right = x.to_values(np.array([x.low, x.high])).tolist()
    start, stop = max(left, curve.start), min(right, curve.stop)
    if start > stop:
        return np.empty(0), False
    if is_drawn_as_dots(curve, x):
        return np.arange(math.ceil(start), math.floor(stop) + 1, dtype=float), True
    start_position, stop_position = x.to_positions([start, stop])
    sample_count = int((stop_position - start_position) / x.extent * x.pixels / pixels_per_sample) + 2
    values = x.to_values(np.linspace(start_position, stop_position, sample_count))
    if curve.detail_range is not None and np.diff(x.to_positions(curve.detail_range))[0] < x.extent / 3:
        values = np.sort(np.append(values, np.linspace(*curve.detail_range, _DETAIL_SAMPLE_COUNT)))
    return np.minimum(np.maximum(values, start), stop), False


def _build_curve_shapes(curve: Curve, x: Scale, y: Scale, pixels_per_sample: float) -> Iterator[Shape]:
    values, as_dots = choose_sample_values(curve, x, pixels_per_sample)
    if not values.size:
        return
    x_positions = x.to_positions(values)
    y_positions = y.to_clamped_positions(curve.function(values), margin=2)
    if as_dots and curve.is_shaded:
        yield replace(_build_bars_area(Bars(values, y.to_values(y_positions)), x, y), item=curve, opacity=SHADE_OPACITY)
    elif as_dots:
        yield Stroke(replace(curve, width=CURVE_DOT_LINE_WIDTH, dash=Dash.SOLID), x_positions, y_positions)
        yield Dots(curve, x_positions, y_positions, "dot", size=CURVE_DOT_SIZE)
    elif curve.is_shaded:
        baseline = y.to_clamped_positions(0.0)
        x_outline = np.append(x_positions, x_positions[[-1, 0]])
        yield Area(curve, x_outline, np.append(y_positions, [baseline, baseline]), opacity=SHADE_OPACITY)
    else:
        yield Stroke(curve, x_positions, y_positions)


def _build_band_area(band: Band, x: Scale, y: Scale) -> Area:
    """Each run of points without NaN has its own outline."""
    points = stack_broadcast(band.x, band.low, band.high)
    outlines = [np.empty((2, 0))]
    run_edges = np.flatnonzero(np.diff(np.isnan(points).any(axis=0), prepend=True, append=True))
    for start, stop in run_edges.reshape(-1, 2):
        x_values, low, high = points[:, start:stop]
        outlines.append(np.array([np.r_[x_values, x_values[::-1], np.nan], np.r_[low, high[::-1], np.nan]]))
    x_outline, y_outline = np.hstack(outlines)
    positions = (
        x.to_clamped_positions(x_outline, _LINE_CLAMP_MARGIN),
        y.to_clamped_positions(y_outline, _LINE_CLAMP_MARGIN),
    )
    return Area(band, *positions, opacity=SHADE_OPACITY)


def _build_dots(points: Points, x: Scale, y: Scale) -> Dots:
    x_positions, y_positions = stack_broadcast(x.to_positions(points.x), y.to_positions(points.y))
    is_visible = (x_positions >= x.low) & (x_positions <= x.high) & (y_positions >= y.low) & (y_positions <= y.high)
    indices = np.flatnonzero(is_visible)
    if indices.size > _MAX_UNMERGED_DOTS:
        # Keep one dot in each cell of a grid whose cells are a third of a dot wide.
        columns = np.round(x.to_fractions(x_positions[indices]) * x.pixels * 3 / points.size)
        rows = np.round(y.to_fractions(y_positions[indices]) * y.pixels * 3 / points.size)
        _, first_in_cell = np.unique(columns * 1e5 + rows, return_index=True)
        indices = _downsample(indices[first_in_cell])
    return Dots(points, x_positions[indices], y_positions[indices], points.symbol, points.size)


def _build_segment_shapes(segments: Segments, x: Scale, y: Scale) -> Iterator[Shape]:
    ends = stack_broadcast(
        x.to_clamped_positions(segments.x),
        x.to_clamped_positions(segments.x_end),
        y.to_clamped_positions(segments.y),
        y.to_clamped_positions(segments.y_end),
    ).reshape(4, -1)
    is_outside = (ends[2:].max(axis=0) < y.low) | (ends[2:].min(axis=0) > y.high)
    is_missing = np.isnan(ends).any(axis=0)
    ends = ends[:, _downsample(np.flatnonzero(~is_missing & ~is_outside))]
    if not segments.is_highlight:
        ends[:2], horizontal_arrows = _add_arrows(ends[:2], ends[2:], x, y, segments.width)
        ends[2:], vertical_arrows = _add_arrows(ends[2:], ends[:2], y, x, segments.width)
        arrows = np.hstack([horizontal_arrows, vertical_arrows[::-1]])
        if arrows.size:
            yield Area(segments, arrows[0], arrows[1], opacity=1)
    yield Stroke(segments, ends[:2].T.ravel(), ends[2:].T.ravel(), is_paired=True)


def _add_arrows(
    ends: FloatArray, cross_ends: FloatArray, scale: Scale, cross_scale: Scale, line_width: float
) -> tuple[FloatArray, FloatArray]:
    """Put an arrowhead wherever a segment parallel to the axis of `scale` leaves its visible range.

    `ends` and `cross_ends` are positions on `scale` and `cross_scale`, with shape (2, segment_count). Returns `ends`
    shortened to the bases of the arrowheads, and the arrowheads' outlines with a row for each of the two scales.
    """
    pixel = scale.extent / scale.pixels
    length = (6 + line_width) * pixel
    half_width = (2.5 + 0.75 * line_width) * cross_scale.extent / cross_scale.pixels
    is_parallel = cross_ends[0] == cross_ends[1]
    is_visible = (ends.max(axis=0) > scale.low) & (ends.min(axis=0) < scale.high)
    outlines = []
    for tip, direction in ((scale.low, -1), (scale.high, 1)):
        is_cut = is_parallel & is_visible & (direction * (ends - tip) > pixel / 2)
        base = tip - direction * length
        # The overlap of one pixel leaves no seam between the line and its arrowhead.
        ends = np.where(is_cut, base + direction * pixel, ends)
        centers = cross_ends[is_cut][:, None]
        along = np.tile([tip, base, base, tip, np.nan], centers.size)
        outlines.append([along, (centers + half_width * np.array([0, -1, 1, 0, np.nan])).ravel()])
    return ends, np.hstack(outlines)


def _build_bars_area(bars: Bars, x: Scale, y: Scale) -> Area:
    center, half_width, base, top = stack_broadcast(bars.x, np.divide(bars.bar_width, 2), bars.base, bars.y)
    left, right = center - half_width, center + half_width
    x_outlines = stack_broadcast(left, left, right, right, left, np.nan).T.ravel()
    y_outlines = stack_broadcast(base, top, top, base, base, np.nan).T.ravel()
    return Area(bars, x.to_clamped_positions(x_outlines), y.to_clamped_positions(y_outlines), bars.opacity)


def _build_rug_stroke(rug: Rug, x: Scale, y: Scale) -> Stroke:
    """Return one tick for each pixel that contains a value, however many values there are."""
    pixel_edges = x.to_values(np.linspace(x.low, x.high, int(x.pixels) + 2))
    first_indices = np.searchsorted(rug.x, pixel_edges)
    x_positions = x.to_positions(rug.x[first_indices[:-1][np.diff(first_indices) > 0]])
    y_ends = [y.low, y.low + y.extent * _RUG_HEIGHT_PIXELS / max(y.pixels, 1)]
    if y.axis.categories:
        # A categorical axis runs downwards.
        y_ends = [y.low + y.high - end for end in y_ends]
    return Stroke(rug, x_positions.repeat(2), np.tile(y_ends, x_positions.size), is_paired=True)


def _downsample(indices: IndexArray) -> IndexArray:
    """Return at most `_MAX_MARKS` evenly spaced `indices`. More marks than that cannot be told apart."""
    if indices.size <= _MAX_MARKS:
        return indices
    return indices.take(np.linspace(0, indices.size - 1, _MAX_MARKS).astype(int))
