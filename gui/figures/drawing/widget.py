"""The widget that draws figures, on screen and for export, and handles zooming, hovering and clicking."""

import math
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QFontInfo,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QGraphicsScene, QGraphicsView, QWidget

from gui.figures.description import Axis, ColorRole, Figure, Marks
from gui.figures.drawing.figure_layout import FigureLayout, layout_probe_tooltip, layout_tooltip
from gui.figures.drawing.graphics_items import create_brush
from gui.figures.drawing.hit_testing import Hit, find_nearest_hit
from gui.figures.drawing.options import RenderOptions
from gui.figures.drawing.scales import Scale
from gui.figures.drawing.text import get_typeface
from gui.figures.editing import Limits
from gui.widgets import theme as themes
from gui.widgets.common import paint_focus_frame

Ranges = tuple[tuple[float, float], tuple[float, float]]
"""The (low, high) of the x axis and of the y axis, as positions."""
_MIN_FONT_SCALE = 0.7
_PAN_DIRECTIONS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}
_ZOOM_FACTORS = {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}


class FigureWidget(pg.GraphicsView):  # type: ignore[misc]
    mark_clicked = Signal(str)
    """Carries the key of the mark."""
    probe_released = Signal(str, object)
    """Carries the probe's setting key and its new value."""
    zoom_changed = Signal(bool)
    """Carries whether the range now differs from the figure's default."""
    layer_clicked = Signal(str)

    def __init__(self, parent: QWidget | None = None) -> None:
        self.figure: Figure | None = None
        super().__init__(parent)
        self.title = ""
        self.export_options: RenderOptions | None = None
        self._is_zoomed = False
        self._requested_ranges: Ranges = ((0, 1), (0, 1))
        """The figure's default ranges or the user's zoom. A figure of equal scale shows more along one axis."""
        self._is_dimmed = False
        self._needs_layout = False
        self._hovered_hit: Hit | None = None
        self.setAccessibleName("Plot")
        # The scene reports its changes late, so automatic updates would paint many frames twice.
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.NoViewportUpdate)
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.view_box = pg.ViewBox(enableMenu=False, defaultPadding=0)
        self.view_box.disableAutoRange()
        self.figure_layout = FigureLayout(self.scene(), self.view_box)
        self._probe_line = pg.InfiniteLine(movable=True)
        self._probe_line.setZValue(5000)
        self._probe_line.setCursor(Qt.CursorShape.SizeHorCursor)
        self._probe_line.hide()
        self.view_box.addItem(self._probe_line, ignoreBounds=True)
        self._probe_line.sigDragged.connect(self._on_probe_dragged)
        self._probe_line.sigPositionChangeFinished.connect(self._on_probe_released)
        self.view_box.sigRangeChangedManually.connect(self._on_range_changed_by_user)
        self.scene().sigMouseClicked.connect(self._on_clicked)
        themes.bind_to_appearance(self, self.redraw)

    @property
    def render_options(self) -> RenderOptions:
        if self.export_options is not None:
            return self.export_options
        font = QFontInfo(QApplication.font())
        return RenderOptions(
            themes.APPEARANCE.theme,
            get_typeface(font.family(), font.pixelSize(), is_bold=False, is_hinted=True),
            _MIN_FONT_SCALE,
            is_export=False,
            mark_scale=themes.APPEARANCE.scale,
            pixel_ratio=self.devicePixelRatioF(),
        )

    @property
    def zoom_ranges(self) -> Ranges | None:
        """The requested ranges as positions, or None if the user has not zoomed or panned."""
        return self._requested_ranges if self._is_zoomed else None

    @property
    def zoom_limits(self) -> Limits | None:
        """The requested ranges as values, or None if the user has not zoomed or panned."""
        if not self._is_zoomed:
            return None
        x, y = self.get_scales()
        x_range, y_range = self._requested_ranges
        left, right = x.to_values(list(x_range)).tolist()
        bottom, top = y.to_values(list(y_range)).tolist()
        return (left, right), (bottom, top)

    def show_figure(self, figure: Figure, zoom_ranges: Ranges | None = None) -> None:
        self.figure = figure
        self.setMinimumHeight(1)
        self._hovered_hit = None
        x, y = Scale.from_axis(figure.x), Scale.from_axis(figure.y)
        x_range, y_range = zoom_ranges or ((x.low, x.high), (y.low, y.high))
        if not figure.is_y_zoomable:
            y_range = (y.low, y.high)
        self._requested_ranges = x_range, y_range
        self.view_box.invertY(bool(figure.y.categories))
        self.view_box.setMouseEnabled(x=not figure.x.is_hidden, y=figure.is_y_zoomable)
        self._set_zoom_bounds(figure.x, *x_range)
        self._probe_line.setVisible(figure.probe is not None)
        if figure.probe is not None:
            self._probe_line.setValue(float(x.to_positions(figure.probe.value)))
        self.redraw()
        self._set_zoomed(zoom_ranges is not None)
        self.setAccessibleDescription(f"{figure.title}. {figure.caption}")

    def set_dimmed(self, is_dimmed: bool) -> None:
        if is_dimmed != self._is_dimmed:
            self._is_dimmed = is_dimmed
            self.viewport().update()

    def reset_zoom(self) -> None:
        if self.figure is not None:
            self.show_figure(self.figure)

    def get_scales(self) -> tuple[Scale, Scale]:
        assert self.figure is not None
        (left, right), (bottom, top) = self.view_box.viewRange()
        x = Scale(self.figure.x, left, right, self.view_box.width())
        y = Scale(self.figure.y, bottom, top, self.view_box.height())
        return x, y

    def redraw(self) -> None:
        self._update_layout()
        self.viewport().update()

    def find_hit(self, pixel: QPointF) -> Hit | None:
        if self.figure is None or not self.view_box.geometry().contains(pixel):
            return None
        position = self.view_box.mapSceneToView(pixel)
        items = self.figure_layout.items
        if self.figure.is_equal_scale:
            # On a map, y is not a function of x.
            items = [item for item in items if isinstance(item, Marks)]
        return find_nearest_hit(items, *self.get_scales(), position.x(), position.y())

    def _find_layer(self, pixel: QPointF) -> str:
        """Return the layer whose label is under `pixel`, or an empty string."""
        for block in self.figure_layout.labels.blocks:
            if block.layer and block.box.contains(pixel):
                return block.layer
        return ""

    def _set_zoom_bounds(self, axis: Axis, left: float, right: float) -> None:
        """Stop zooming before floating point loses resolution or overflows, and at a range of two integers or days."""
        min_extent = max(abs(left), abs(right), 1e-6) * 1e-13
        if axis.kind in ("integer", "date") and not axis.is_log:
            min_extent = max(min_extent, 2)
        max_position = 40 if axis.is_log else 1e40
        min_position = min(left, 0) if axis.kind == "integer" and not axis.is_log else -max_position
        self.view_box.setLimits(xMin=min_position, xMax=max_position, minXRange=min(min_extent, right - left))

    def _set_zoomed(self, is_zoomed: bool) -> None:
        self._is_zoomed = is_zoomed
        self.zoom_changed.emit(is_zoomed)

    def _update_layout(self) -> None:
        self._needs_layout = False
        if self.figure is None:
            return
        options = self.render_options
        self.setBackgroundBrush(QColor(options.theme.base))
        x_range, y_range = self._requested_ranges
        x, y = Scale(self.figure.x, *x_range, self.width()), Scale(self.figure.y, *y_range, self.height())
        self.figure_layout.update_scene(self.figure, self.title, x, y, QRectF(self.rect()), options)
        if self.figure.steps and self.figure_layout.missing_height and not options.is_export:
            # The enclosing scroll area then gives access to the last steps.
            self.setMinimumHeight(self.height() + math.ceil(self.figure_layout.missing_height))
        if self.figure.probe is not None:
            width_scale = options.mark_scale * options.pixel_ratio
            self._probe_line.setPen(options.theme.get_color(ColorRole.PURPLE), width=2.5 * width_scale)
            self._probe_line.setHoverPen(options.theme.accent, width=4 * width_scale)
        self._layout_tooltips()

    def _layout_tooltips(self) -> None:
        frame = self.figure_layout.frame
        if self.figure is None or frame is None:
            return
        options = self.render_options
        tooltips = []
        if self.figure.probe is not None and frame.x.low <= self._probe_line.value() <= frame.x.high:
            value = float(frame.x.to_values(self._probe_line.value()))
            tooltips.append(layout_probe_tooltip(self.figure.probe, value, frame, options))
        if (hit := self._hovered_hit) is not None:
            point = frame.to_pixel(hit.x, hit.y)
            tooltip = layout_tooltip(hit.text, point.x(), point.y() - options.typeface.line_height, frame, options)
            tooltip.leader_target = point
            tooltips.append(tooltip)
        self.figure_layout.tooltips.set_blocks(tooltips, options.theme)

    def _redraw_tooltips(self) -> None:
        self._layout_tooltips()
        self.viewport().update()

    def _set_hovered_hit(self, hit: Hit | None) -> None:
        if hit != self._hovered_hit:
            self._hovered_hit = hit
            self._redraw_tooltips()

    def _on_range_changed_by_user(self) -> None:
        self._hovered_hit = None
        (left, right), (bottom, top) = self.view_box.viewRange()
        # The visible range of a y axis that cannot be zoomed may include the strip of spans.
        is_y_zoomable = self.figure is not None and self.figure.is_y_zoomable
        self._requested_ranges = (left, right), ((bottom, top) if is_y_zoomable else self._requested_ranges[1])
        self._set_zoomed(True)
        self.redraw()

    def _on_probe_dragged(self) -> None:
        left, right = self.view_box.viewRange()[0]
        margin = (right - left) / 200
        self._probe_line.setValue(min(max(self._probe_line.value(), left + margin), right - margin))
        self._redraw_tooltips()

    def _on_probe_released(self) -> None:
        if self.figure is not None and self.figure.probe is not None:
            x, _ = self.get_scales()
            value = round(float(x.to_values(self._probe_line.value())), self.figure.probe.decimals)
            self.probe_released.emit(self.figure.probe.setting_key, max(value, 0))

    def _on_clicked(self, event: Any) -> None:
        hit = self.find_hit(event.scenePos())
        if layer := self._find_layer(event.scenePos()):
            self.layer_clicked.emit(layer)
        elif event.double():
            self.reset_zoom()
        elif hit is not None and hit.key:
            self.mark_clicked.emit(hit.key)

    def drawForeground(self, painter: QPainter, _area: QRectF) -> None:
        if self._is_dimmed:
            painter.fillRect(self.rect(), create_brush(QColor(themes.APPEARANCE.theme.base), 0.75))
        paint_focus_frame(painter, self, QRectF(self.rect()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        was_on_probe = self._probe_line.mouseHovering
        super().mouseMoveEvent(event)
        if self._probe_line.mouseHovering != was_on_probe:
            self.viewport().update()
        is_on_label = bool(self._find_layer(event.position()))
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_on_label else Qt.CursorShape.ArrowCursor)
        is_hovering = event.buttons() == Qt.MouseButton.NoButton and not is_on_label
        self._set_hovered_hit(self.find_hit(event.position()) if is_hovering else None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.figure is not None and self.figure.steps:
            event.ignore()
        else:
            super().wheelEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._set_hovered_hit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        is_handled = key in _PAN_DIRECTIONS or key in _ZOOM_FACTORS or key == Qt.Key.Key_Home
        if self.figure is None or self.figure.x.is_hidden or not is_handled:
            event.ignore()
            return
        if key == Qt.Key.Key_Home:
            self.reset_zoom()
            return
        x, y = self.get_scales()
        x_direction, y_direction = _PAN_DIRECTIONS.get(key, (0, 0))
        x_factor = y_factor = _ZOOM_FACTORS.get(key, 1)
        if not self.figure.is_y_zoomable:
            y_direction = 0
            y_factor = 1
        elif y.axis.categories:
            y_direction = -y_direction
        self.view_box.translateBy(x=x_direction * x.extent / 10, y=y_direction * y.extent / 10)
        self.view_box.scaleBy(x=x_factor, y=y_factor)
        self._on_range_changed_by_user()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        """Defer the layout to `paintEvent`, since switching views resizes the widget several times before a paint."""
        super().resizeEvent(event)
        self._needs_layout = True

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._needs_layout:
            self._update_layout()
        super().paintEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.viewport().update()
