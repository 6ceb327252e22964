"""Finding the mark or curve under the pointer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.numerics.arrays import FloatArray, stack_broadcast
from gui.figures.description import Bars, Curve, Item, Line, Marks, Points, Segments
from gui.figures.drawing.scales import Scale

_HIT_RADIUS_PIXELS = 14
_MAX_SEARCHED_POINTS = 50_000


@dataclass(frozen=True)
class Hit:
    x: float
    y: float
    """`x` and `y` are positions on the axes."""
    text: str
    key: str
    """The key of the row that a click selects, or an empty string."""
    distance: float
    """From the pointer, in pixels. It is reduced for marks, so that they take precedence over curves."""


def find_nearest_hit(items: Sequence[Item], x: Scale, y: Scale, x_position: float, y_position: float) -> Hit | None:
    """Return the mark under the pointer or, if there is none, the nearest curve above or below it."""
    hits = (_find_item_hit(item, x, y, x_position, y_position) for item in items)
    return min((hit for hit in hits if hit is not None), key=lambda hit: hit.distance, default=None)


def _find_item_hit(item: Item, x: Scale, y: Scale, x_position: float, y_position: float) -> Hit | None:
    points = _find_nearest_points(item, x, float(x.to_values(x_position)), float(y.to_values(y_position)))
    if points is None or not points[0].size:
        return None
    stride = points.shape[1] // _MAX_SEARCHED_POINTS + 1
    x_values, y_values = points[:, ::stride]
    x_positions = x.to_clamped_positions(x_values)
    y_positions = y.to_clamped_positions(y_values)
    x_offsets = (x_positions - x_position) / x.extent * x.pixels
    y_offsets = (y_positions - y_position) / y.extent * y.pixels
    distances = np.nan_to_num(np.hypot(x_offsets, y_offsets), nan=math.inf)
    index = int(distances.argmin())
    distance = float(distances[index])
    if math.isinf(distance) or (isinstance(item, Marks) and distance > _HIT_RADIUS_PIXELS):
        return None
    text = f"{item.label or y.axis.label} at {x.format_value(x_values[index])}: {y.format_value(y_values[index])}"
    key = ""
    if isinstance(item, Marks):
        if item.tooltip:
            text = item.tooltip(index * stride)
        if item.keys:
            key = item.keys[index * stride]
        distance -= _HIT_RADIUS_PIXELS / 2
    return Hit(float(x_positions[index]), float(y_positions[index]), text, key, distance)


def _find_nearest_points(item: Item, x: Scale, x_value: float, y_value: float) -> FloatArray | None:
    """Return the point of each mark of `item` that is nearest to (`x_value`, `y_value`), with shape (2, mark_count)."""
    match item:
        case Curve(is_shaded=False):
            argument = np.array([round(x_value) if x.axis.kind == "integer" else x_value], dtype=float)
            return (
                stack_broadcast(argument, item.function(argument)) if item.start <= argument[0] <= item.stop else None
            )
        case Line() | Points():
            return stack_broadcast(item.x, item.y).reshape(2, -1)
        case Segments() if item.tooltip:
            ends = stack_broadcast(item.x, item.x_end, item.y, item.y_end).reshape(4, -1)
            return stack_broadcast(
                np.clip(x_value, *np.sort(ends[:2], axis=0)), np.clip(y_value, *np.sort(ends[2:], axis=0))
            )
        case Bars():
            center, half_width, base, top = stack_broadcast(item.x, np.divide(item.bar_width, 2), item.base, item.y)
            if item.tooltip is None:
                return stack_broadcast(center, top)
            return stack_broadcast(
                np.clip(x_value, center - half_width, center + half_width), np.clip(y_value, base, top)
            )
    return None
