"""The small bars that display each row's interval on a scale shared by the table."""

import math
from collections.abc import Callable, Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from engine.results.estimates import Row
from gui.widgets.theme import APPEARANCE

Scale = Callable[[float], float]
"""Maps a population size to a position, which is from 0 to 1 within the range of the scale."""

_MAX_LINEAR_RATIO = 20
_MAX_MEASURED_ROWS = 500
_MARGIN = 12


def _get_drawable_bounds(row: Row) -> tuple[float, ...]:
    """Return the bounds of `row`, or an empty tuple unless they form an interval for a size or a density."""
    if row.lower is None or row.upper is None or not 0 <= row.lower < math.inf or math.isnan(row.upper):
        return ()
    return row.lower, row.upper


def build_scale(rows: Sequence[Row]) -> Scale | None:
    """Return a scale that spans the finite bounds of `rows`, or None if they span nothing.

    It is logarithmic if the largest bound exceeds `_MAX_LINEAR_RATIO` times the smallest estimate.
    """
    measured_rows = rows[:: len(rows) // _MAX_MEASURED_ROWS + 1]
    bounds = [bound for row in measured_rows for bound in _get_drawable_bounds(row) if 0 < bound < math.inf]
    minimum, maximum = min(bounds, default=0), max(bounds, default=0)
    if minimum == maximum:
        return None
    min_estimate = min((row.estimate for row in measured_rows if row.estimate), default=minimum)
    transform = math.log if maximum > _MAX_LINEAR_RATIO * min_estimate else float

    def map_to_position(size: float) -> float:
        return (transform(max(size, minimum / 2)) - transform(minimum)) / (transform(maximum) - transform(minimum))

    return map_to_position


def paint_bar(painter: QPainter, cell: QRectF, row: Row, scale: Scale, *, is_dimmed: bool) -> None:
    """Paint the interval of `row` as a line, with a dot for its estimate and an arrowhead if it exceeds `scale`."""
    bounds = _get_drawable_bounds(row)
    if not bounds:
        return

    def map_to_point(size: float) -> QPointF:
        position = min(max(scale(size), 0), 1)
        return QPointF(cell.left() + _MARGIN + position * (cell.width() - 2 * _MARGIN), cell.center().y())

    lower, upper = bounds
    end = map_to_point(upper)
    color = QColor(APPEARANCE.theme.disabled if is_dimmed else APPEARANCE.theme.accent)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(color, 1.5 * APPEARANCE.scale, c=Qt.PenCapStyle.RoundCap))
    painter.drawLine(map_to_point(lower), end)
    if scale(upper) > 1:
        painter.drawLines([QLineF(end, end + QPointF(-4, y_offset)) for y_offset in (-3, 3)])
    if row.estimate is not None and 0 <= scale(row.estimate) <= 1:
        radius = 2.2 * APPEARANCE.scale
        painter.setBrush(color)
        painter.drawEllipse(map_to_point(row.estimate), radius, radius)
