"""The key of a legend entry: a sample of how its item is drawn."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter

from gui.figures.description import (
    Band,
    Bars,
    Cells,
    ColorRole,
    Curve,
    Dash,
    Item,
    Points,
    Polygons,
    Rug,
    Segments,
    Span,
    Symbol,
)
from gui.figures.drawing import shapes
from gui.figures.drawing.graphics_items import create_brush, create_pen, paint_dots
from gui.figures.drawing.item_layout import SPAN_BAR_WIDTH, SPAN_END_WIDTH
from gui.figures.drawing.options import RenderOptions
from gui.figures.drawing.scales import Scale

_MIN_SYMBOL_SIZE = 5.0


@dataclass(frozen=True)
class LegendKey:
    """Widths and sizes are in pixels, and 0 omits the part."""

    color: ColorRole
    dash: Dash = Dash.SOLID
    line_width: float = 0.0
    tick_width: float = 0.0
    tick_fractions: tuple[float, ...] = ()
    """The positions of vertical strokes, from 0 at the left of the key to 1 at its right."""
    fill_opacity: float = 0.0
    outline_width: float = 0.0
    symbol: Symbol = "dot"
    symbol_size: float = 0.0

    @property
    def pattern(self) -> tuple[object, ...]:
        """What a reader can tell keys apart by, which excludes small differences of width and size."""
        parts = self.line_width, self.fill_opacity, self.symbol_size
        return self.color, self.dash, self.tick_fractions, self.symbol, *map(bool, parts)


def build_key(item: Item, x: Scale | None = None) -> LegendKey:
    """Return the key of `item`. A discrete curve has dots only if `x` is given and it is drawn as dots on `x`."""
    color = item.color
    match item:
        case Curve(is_shaded=True) | Band():
            return LegendKey(color, fill_opacity=shapes.SHADE_OPACITY)
        case Curve() if x is not None and shapes.is_drawn_as_dots(item, x):
            return LegendKey(color, line_width=shapes.CURVE_DOT_LINE_WIDTH, symbol_size=shapes.CURVE_DOT_SIZE)
        case Bars():
            return LegendKey(color, fill_opacity=item.opacity)
        case Polygons():
            return LegendKey(color, item.dash, fill_opacity=item.opacity, outline_width=item.width)
        case Points():
            return LegendKey(color, symbol=item.symbol, symbol_size=max(item.size, _MIN_SYMBOL_SIZE))
        case Cells():
            return LegendKey(color, symbol=item.symbol, symbol_size=max(10 * item.size, _MIN_SYMBOL_SIZE))
        case Rug():
            return LegendKey(color, tick_width=item.width, tick_fractions=(0.25, 0.45, 0.75))
        case Span():
            return LegendKey(color, item.dash, SPAN_BAR_WIDTH, tick_width=SPAN_END_WIDTH, tick_fractions=(0, 1))
        case Segments(dash=Dash.SOLID) if np.all(np.equal(item.x, item.x_end)):
            return LegendKey(color, item.dash, tick_width=item.width, tick_fractions=(0.5,))
    return LegendKey(color, item.dash, item.width)


def paint_key(painter: QPainter, key: LegendKey, box: QRectF, options: RenderOptions) -> None:
    theme, mark_scale = options.theme, options.mark_scale
    color = theme.get_color(key.color)
    center = box.center()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if key.fill_opacity:
        painter.fillRect(box, create_brush(color, key.fill_opacity))
    corners = [box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft()]
    tick_xs = [box.left() + fraction * box.width() for fraction in key.tick_fractions]
    for width, dash, lines in (
        (key.line_width, key.dash, [QLineF(box.left(), center.y(), box.right(), center.y())]),
        (key.tick_width, Dash.SOLID, [QLineF(x, box.top(), x, box.bottom()) for x in tick_xs]),
        (key.outline_width, key.dash, [QLineF(corners[index - 1], corners[index]) for index in range(4)]),
    ):
        if width:
            painter.setPen(create_pen(Item(color=key.color, dash=dash, width=width), theme, mark_scale))
            painter.drawLines(lines)
    if key.symbol_size:
        size = min(key.symbol_size * mark_scale, 1.3 * box.height())
        paint_dots(painter, [(center.x(), center.y())], key.symbol, size, color.name())
