"""Applying the user's edits and zoom to a figure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from engine.numerics.arrays import FloatArray
from gui.document.style import AxisEdits, FigureEdits
from gui.figures.description import Axis, Curve, Figure, Item

Limits = tuple[tuple[float, float], tuple[float, float]]
"""The (low, high) of the x axis and of the y axis, in data units."""
_NUMBER_PATTERN = re.compile(r"[ :]*(?<!\w)[\d−][\d,.%×⁻⁰¹²³⁴⁵⁶⁷⁸⁹]*( to | or more)?")
_CURVE_SAMPLE_COUNT = 400


def apply_edits(figure: Figure, edits: FigureEdits) -> Figure:
    """Return `figure` with the edited title and axes, and with each item's `layer` and `is_hidden` set."""
    x_axis = _apply_axis_edits(figure.x, edits)
    y_axis = figure.y
    if (x_axis.low, x_axis.high) != (figure.x.low, figure.x.high):
        y_axis = _fit_y_axis_to_curves(figure, x_axis)
    items = [
        replace(item, layer=layer, is_hidden=layer in edits.hidden) for item, layer in _assign_layers(figure.items)
    ]
    title = figure.title if edits.title is None else edits.title
    return replace(figure, title=title, x=x_axis, y=_apply_axis_edits(y_axis, edits), items=items)


def apply_zoom(figure: Figure, limits: Limits | None) -> Figure:
    if limits is None:
        return figure
    (left, right), (bottom, top) = limits
    return replace(figure, x=replace(figure.x, low=left, high=right), y=replace(figure.y, low=bottom, high=top))


def add_zoom_to_edits(edits: FigureEdits, figure: Figure, limits: Limits | None) -> FigureEdits:
    """Return `edits` with `limits` stored for each axis of `figure` that can be zoomed."""
    if limits is None:
        return edits
    axes = (figure.x, figure.y) if figure.is_y_zoomable else (figure.x,)
    zoom_edits = {
        axis.label: structs.replace(edits.axes.get(axis.label, AxisEdits()), low=low, high=high)
        for axis, (low, high) in zip(axes, limits, strict=False)
    }
    return structs.replace(edits, axes=edits.axes | zoom_edits)


def list_layers(figure: Figure) -> dict[str, str]:
    """Return the first label of each layer of `figure`, by the layer's name."""
    labels: dict[str, str] = {}
    for item, layer in _assign_layers(figure.items):
        if layer and not item.is_highlight:
            labels.setdefault(layer, item.label or layer)
    return labels


def _assign_layers(items: Sequence[Item]) -> Iterator[tuple[Item, str]]:
    """Yield each item with the name of its layer.

    A layer is named by its label without the numbers, which change with the data. It includes the unlabelled items of
    the same colour that follow the labelled one.
    """
    layer = ""
    layer_color = None
    for item in items:
        if item.label:
            layer = item.layer or _NUMBER_PATTERN.sub("", item.label).strip() or item.label
            layer_color = item.color
        yield item, item.layer or (layer if item.color == layer_color else "")


def _apply_axis_edits(axis: Axis, edits: FigureEdits) -> Axis:
    """Apply the edited label, and the edited limits if they are valid for `axis`."""
    axis_edits = edits.axes.get(axis.label, AxisEdits())
    low = axis.low if axis_edits.low is None else axis_edits.low
    high = axis.high if axis_edits.high is None else axis_edits.high
    if low < high and not (axis.is_log and low <= 0) and not axis.categories:
        axis = replace(axis, low=low, high=high)
    return axis if axis_edits.label is None else replace(axis, label=axis_edits.label)


def _fit_y_axis_to_curves(figure: Figure, x_axis: Axis) -> Axis:
    """Fit the y axis to the curves within `x_axis`; otherwise a narrow range of a curve would look flat.

    Only the main curves set the lower limit, since a pin or an approximation may fall much farther.
    """
    curves = [item for item in figure.items if isinstance(item, Curve)]
    main_heights = _sample_heights([curve for curve in curves if curve.is_pinnable], x_axis)
    if not main_heights.size or main_heights.min() == main_heights.max():
        return figure.y
    low, high = main_heights.min(), _sample_heights(curves, x_axis).max()
    if figure.y.low == 0 and low < high / 2:
        low = 0
    return replace(figure.y, low=low, high=high + 0.1 * (high - low))


def _sample_heights(curves: Sequence[Curve], x_axis: Axis) -> FloatArray:
    """Return the finite values of `curves` at evenly spaced points of the range of `x_axis`."""
    heights = np.empty(0)
    for curve in curves:
        start, stop = max(x_axis.low, curve.start), min(x_axis.high, curve.stop)
        if start < stop:
            heights = np.append(heights, curve.function(np.linspace(start, stop, _CURVE_SAMPLE_COUNT)))
    return heights[np.isfinite(heights)]
