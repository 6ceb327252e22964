"""A paint device that records a figure in page coordinates, to be replayed at any size onto any format.

Rendered directly, pyqtgraph's cosmetic pens become hairlines at 600 dpi, and SVG collapses narrow ranges of large
numbers.
"""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QBrush,
    QFont,
    QPaintDevice,
    QPaintEngine,
    QPaintEngineState,
    QPainter,
    QPainterPath,
    QPen,
    QTextItem,
    QTransform,
)

from engine.formatting import remove_control_characters
from gui.document.style import PageSetup

_Metric = QPaintDevice.PaintDeviceMetric
_DPI = 96


@dataclass(frozen=True)
class _PathCommand:
    path: QPainterPath
    pen: QPen
    brush: QBrush
    clip: QRectF | None


@dataclass(frozen=True)
class _TextCommand:
    origin: QPointF
    text: str
    font: QFont
    pen: QPen
    transform: QTransform


class _RecordingEngine(QPaintEngine):
    def __init__(self) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self.commands: list[_PathCommand | _TextCommand] = []

    def begin(self, _device: QPaintDevice) -> bool:
        return True

    def end(self) -> bool:
        return True

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def updateState(self, _state: QPaintEngineState) -> None:
        """Do nothing: each command reads the state from the painter."""

    def drawPath(self, path: QPainterPath) -> None:
        self._record_path(path, self.painter().brush())

    def _record_path(self, path: QPainterPath, brush: QBrush) -> None:
        painter = self.painter()
        transform = painter.combinedTransform()
        pen = QPen(painter.pen())
        pen.setCosmetic(False)
        if pen.brush().style() == Qt.BrushStyle.NoBrush:
            # QSvgRenderer's pen for "no stroke", which the PDF and SVG engines would draw.
            pen.setStyle(Qt.PenStyle.NoPen)
        clip = transform.mapRect(painter.clipBoundingRect()) if painter.hasClipping() else None
        self.commands.append(_PathCommand(transform.map(path), pen, QBrush(brush), clip))

    def drawLines(self, lines: list, *_: object) -> None:  # type: ignore[override,type-arg]
        path = QPainterPath()
        for line in lines:
            path.moveTo(line.p1())
            path.lineTo(line.p2())
        self._record_path(path, QBrush())

    def drawTextItem(self, origin: QPointF, item: QTextItem) -> None:  # type: ignore[override]
        painter = self.painter()
        self.commands.append(
            _TextCommand(
                QPointF(origin),
                remove_control_characters(item.text()),
                QFont(painter.font()),
                QPen(painter.pen()),
                painter.combinedTransform(),
            )
        )


class Recording(QPaintDevice):
    def __init__(self, size: QSize, page: PageSetup) -> None:
        super().__init__()
        self.size = size
        self.page = page
        self.has_overflow = False
        """Whether the page is too small for all the figure's text."""
        self._engine = _RecordingEngine()

    def paintEngine(self) -> QPaintEngine:
        return self._engine

    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        values = {
            _Metric.PdmWidth: self.size.width(),
            _Metric.PdmHeight: self.size.height(),
            _Metric.PdmDepth: 32,
            _Metric.PdmDevicePixelRatio: 1,
            _Metric.PdmDevicePixelRatioScaled: int(self.devicePixelRatioFScale()),
        }
        return values.get(metric, _DPI)

    def replay(self, device: QPaintDevice, width: float, height: float) -> None:
        """Draw the recording to fill `width` by `height`, in the units of `device`."""
        with QPainter(device) as painter:
            self.paint(painter, QRectF(0, 0, width, height))

    def paint(self, painter: QPainter, target: QRectF) -> None:
        """Draw the recording scaled to fill `target`."""
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        painter.translate(target.topLeft())
        painter.scale(target.width() / self.size.width(), target.height() / self.size.height())
        page_transform = painter.transform()
        for command in self._engine.commands:
            painter.save()
            painter.setPen(command.pen)
            if isinstance(command, _TextCommand):
                painter.setTransform(command.transform * page_transform)
                painter.setFont(command.font)
                painter.drawText(command.origin, command.text)
            else:
                bounds = command.path.boundingRect().adjusted(-1, -1, 1, 1)
                if command.clip is not None and not command.clip.contains(bounds):
                    painter.setClipRect(command.clip)
                painter.setBrush(command.brush)
                painter.drawPath(command.path)
            painter.restore()
        painter.restore()
