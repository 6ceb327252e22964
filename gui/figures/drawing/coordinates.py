"""The coordinates of a figure's items, as rows for a spreadsheet."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from engine.numerics.arrays import FloatArray, Values, stack_broadcast
from gui.figures.description import (
    Band,
    Bars,
    Cells,
    Curve,
    Figure,
    Item,
    Line,
    Points,
    Polygons,
    Rug,
    Rule,
    Segments,
    Span,
)
from gui.figures.drawing.scales import Scale
from gui.figures.drawing.shapes import choose_sample_values

# Converting a long array to a list in one call would hold the GIL throughout.
_ROWS_PER_CHUNK = 5000


def iter_coordinate_rows(figure: Figure, x: Scale, y: Scale) -> Iterator[Sequence[object]]:
    """Yield a header and a row for each point, or the table of a figure with no items. Curves are sampled over `x`."""
    if figure.tables and not figure.items:
        yield from figure.tables[0].iter_spreadsheet_rows()
        return
    x_heading = figure.x.label or "Name"
    y_heading = figure.y.label or "Name"
    yield ["Item", x_heading, y_heading, f"{x_heading} (end)", f"{y_heading} (end)"]
    label = figure.title
    for item in figure.items:
        label = item.label or label
        points = _get_coordinates(item, x).T
        for start in range(0, len(points), _ROWS_PER_CHUNK):
            for point in points[start : start + _ROWS_PER_CHUNK].tolist():
                if not all(math.isnan(x_value) for x_value in point[::2]):
                    yield [label, *map(_to_cell, (x, y, x, y), point)]


def _get_coordinates(item: Item, x: Scale) -> FloatArray:
    """Return up to four rows, for x, y, x_end and y_end, with a column for each point of `item`."""
    coordinates: tuple[Values, ...] = ([],)
    match item:
        case Curve():
            values, _ = choose_sample_values(item, x)
            if item.is_discrete:
                values = np.unique(np.round(values))
            coordinates = values, item.function(values)
        case Line() | Points() | Bars() | Polygons():
            coordinates = item.x, item.y
        case Band():
            coordinates = item.x, item.low, item.x, item.high
        case Segments():
            coordinates = item.x, item.y, item.x_end, item.y_end
        case Span():
            coordinates = [item.lower], math.nan, item.upper
        case Rule() if item.is_vertical:
            coordinates = ([item.value],)
        case Rule():
            coordinates = [x.axis.low], item.value, x.axis.high, item.value
        case Rug():
            coordinates = (item.x,)
        case Cells():
            coordinates = (item.indices + 1.0,)
    return stack_broadcast(*coordinates).reshape(len(coordinates), -1)


def _to_cell(scale: Scale, value: float) -> object:
    if not math.isfinite(value):
        return "no upper limit" if value == math.inf else ""
    if scale.axis.categories or scale.axis.kind == "date":
        return scale.format_value(value)
    return int(value) if value.is_integer() else value
