"""The graphics items that paint shapes. They are pooled, because destroying them at run time can crash Qt."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols, renderSymbol
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPainterPath, QPen, QPixmap, QTransform
from PySide6.QtWidgets import QGraphicsPathItem

from gui.figures.description import Dash, Item
from gui.figures.drawing.shapes import Area, Dots, Shape, Stroke
from gui.widgets.theme import Theme

_PYQTGRAPH_SYMBOLS = {"dot": "o", "ring": "o", "square": "s", "diamond": "d", "cross": "x", "arrow": "t2"}
_DASH_PATTERNS = {Dash.DASHED: [6.0, 4.0], Dash.DOTTED: [2.0, 3.0], Dash.DASH_DOT: [9.0, 3.0, 2.0, 3.0]}
# An export has a fixed cost for each path that it records, and Qt is slow to fill a long path.
_DOTS_PER_PATH = 50
_BASE_Z_VALUES: dict[type, int] = {Area: 0, Stroke: 1000, Dots: 2000}


def create_pen(item: Item, theme: Theme, width_scale: float = 1.0) -> QPen:
    color = theme.get_color(item.color)
    pen = QPen(color, item.width * width_scale, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.BevelJoin)
    if item.dash in _DASH_PATTERNS:
        pen.setDashPattern([length / item.width**0.6 for length in _DASH_PATTERNS[item.dash]])
    return pen


def create_brush(color: QColor, opacity: float) -> QBrush:
    translucent_color = QColor(color)
    translucent_color.setAlphaF(opacity)
    return QBrush(translucent_color)


@cache
def _get_symbol_style(symbol: str, color: str) -> tuple[QPen, QBrush]:
    if symbol == "ring":
        return pg.mkPen(color, width=1.5), pg.mkBrush(None)
    return pg.mkPen(None), pg.mkBrush(color)


def paint_dots(painter: QPainter, centers: Sequence[Sequence[float]], symbol: str, size: float, color: str) -> None:
    """Paint `symbol` as a vector path at each (x, y) of `centers`."""
    outline = QTransform.fromScale(size, size).map(Symbols[_PYQTGRAPH_SYMBOLS[symbol]])
    pen, brush = _get_symbol_style(symbol, color)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(pen)
    painter.setBrush(brush)
    for start in range(0, len(centers), _DOTS_PER_PATH):
        path = QPainterPath()
        path.setFillRule(Qt.FillRule.WindingFill)
        for x, y in centers[start : start + _DOTS_PER_PATH]:
            path.addPath(outline.translated(x, y))
        painter.drawPath(path)


@lru_cache(200)
def _render_sprite(symbol: str, size: float, color: str, pixel_ratio: float) -> QImage:
    image: QImage = renderSymbol(_PYQTGRAPH_SYMBOLS[symbol], size, *_get_symbol_style(symbol, color), dpr=pixel_ratio)
    return image


class _ViewBoundsMixin:
    """Reports the visible range as the item's bounds.

    pyqtgraph would compute the exact bounds several times per frame, although the entire plot is repainted anyway.
    """

    view_bounds = QRectF()

    def boundingRect(self) -> QRectF:
        return self.view_bounds

    def viewTransformChanged(self) -> None:
        """Do nothing: `GraphicsItemPool.show_shapes` is called after every change of the visible range."""


class _StrokeItem(_ViewBoundsMixin, pg.PlotCurveItem):  # type: ignore[misc]
    pass


class _DotsItem(_ViewBoundsMixin, pg.GraphicsObject):  # type: ignore[misc]
    """Dots that share one style. `ScatterPlotItem` looks up a style for each dot, which takes most of a frame."""

    def __init__(self) -> None:
        super().__init__()
        self._fragments = PrimitiveArray(QPainter.PixmapFragment, 10)

    def set_dots(self, dots: Dots, size: float, color: str, *, as_vectors: bool) -> None:
        positions = np.array([dots.x, dots.y])
        self._positions = positions[:, np.isfinite(positions).all(axis=0)]
        self._as_vectors = as_vectors
        self._style = dots.symbol, size, color

    def paint(self, painter: QPainter, *_: object) -> None:
        centers = pg.transformCoordinates(painter.transform(), self._positions).T
        painter.resetTransform()
        if self._as_vectors:
            paint_dots(painter, centers.tolist(), *self._style)
            return
        pixel_ratio = painter.device().devicePixelRatioF()
        sprite = _render_sprite(*self._style, pixel_ratio)
        self._fragments.resize(len(centers))
        fragments = self._fragments.ndarray()
        # The fields of a PixmapFragment: centre, source rectangle, x and y scale, rotation, opacity.
        fragments[:, :2] = centers
        fragments[:, 2:] = (0, 0, *sprite.size().toTuple(), 1 / pixel_ratio, 1 / pixel_ratio, 0, 1)
        painter.drawPixmapFragments(*self._fragments.drawargs(), QPixmap.fromImage(sprite))  # type: ignore[call-arg]


_ITEM_FACTORIES: dict[type, Callable[[], Any]] = {Stroke: _StrokeItem, Area: QGraphicsPathItem, Dots: _DotsItem}


class GraphicsItemPool:
    def __init__(self, view_box: Any) -> None:
        self._view_box = view_box
        self._items_by_type: dict[type, list[Any]] = {shape_type: [] for shape_type in _ITEM_FACTORIES}

    def show_shapes(
        self, shapes: Sequence[Shape], theme: Theme, mark_scale: float, pixel_ratio: float, *, as_vectors: bool
    ) -> None:
        """Assign a graphics item to each of `shapes`, and hide the unused items."""
        used_counts = Counter[type]()
        view_bounds = self._view_box.viewRect()
        for index, shape in enumerate(shape for shape in shapes if shape.x.size):
            shape_type = type(shape)
            graphic = self._get_or_create_item(shape_type, used_counts[shape_type])
            used_counts[shape_type] += 1
            if not isinstance(shape, Area):
                graphic.prepareGeometryChange()
                graphic.view_bounds = view_bounds
            graphic.setZValue(_BASE_Z_VALUES[shape_type] + index)
            graphic.show()
            color = theme.get_color(shape.item.color)
            if isinstance(shape, Stroke):
                # The width of a cosmetic pen is in device pixels.
                pen = create_pen(shape.item, theme, mark_scale * pixel_ratio)
                pen.setCosmetic(True)
                # Qt is very slow to stroke a wide jagged path, and fast with separate segments.
                graphic.setSegmentedLineMode("on" if not as_vectors and _is_jagged(shape) else "off")
                connect = "pairs" if shape.is_paired else "finite"
                graphic.setData(shape.x, shape.y, pen=pen, antialias=True, connect=connect)
            elif isinstance(shape, Area):
                graphic.setPen(QPen(Qt.PenStyle.NoPen))
                graphic.setBrush(create_brush(color, shape.opacity))
                graphic.setPath(pg.arrayToQPath(shape.x, shape.y, connect="finite"))
            else:
                graphic.set_dots(shape, shape.size * mark_scale, color.name(), as_vectors=as_vectors)
        for pooled_type, graphics in self._items_by_type.items():
            for graphic in graphics[used_counts[pooled_type] :]:
                graphic.hide()

    def _get_or_create_item(self, shape_type: type, index: int) -> Any:
        graphics = self._items_by_type[shape_type]
        if index == len(graphics):
            graphics.append(_ITEM_FACTORIES[shape_type]())
            self._view_box.addItem(graphics[index], ignoreBounds=True)
        return graphics[index]


def _is_jagged(stroke: Stroke) -> bool:
    """Return whether `stroke` is a long solid line that is disconnected or often changes direction."""
    if stroke.item.dash is not Dash.SOLID or stroke.x.size < 40:
        return False
    return stroke.is_paired or int(np.count_nonzero(np.diff(np.sign(np.diff(stroke.y))))) > 20
