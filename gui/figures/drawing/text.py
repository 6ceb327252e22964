"""Measuring, positioning and painting text. It is painted literally, and never interpreted as markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QTextLayout, QTextOption

from gui.widgets.theme import Theme

_BORDER_PADDING = 4.0
_MIN_PIXEL_SIZE = 5


class Typeface:
    """A font and its metrics. It has a concrete family and a size in pixels, the only form that survives export."""

    def __init__(self, family: str, pixel_size: int, is_bold: bool, is_hinted: bool) -> None:
        self._family = family
        self._is_hinted = is_hinted
        self.pixel_size = pixel_size
        self.font = QFont(family)
        self.font.setPixelSize(pixel_size)
        self.font.setBold(is_bold)
        if not is_hinted:
            self.font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        self._metrics = QFontMetricsF(self.font)
        self.line_height = self._metrics.height()
        self.ascent = self._metrics.ascent()
        self.measure_width = lru_cache(2000)(self._metrics.horizontalAdvance)

    def derive(self, scale: float = 1.0, *, is_bold: bool = False) -> "Typeface":
        """Return the same family at `scale` times this size."""
        pixel_size = max(round(self.pixel_size * scale), _MIN_PIXEL_SIZE)
        return get_typeface(self._family, pixel_size, is_bold=is_bold, is_hinted=self._is_hinted)

    def wrap(self, text: str, max_width: float) -> list[str]:
        """Collapse whitespace and break `text` into lines. Empty text has no lines."""
        text = " ".join(text.split())
        if self.measure_width(text) <= max_width:
            return [text] if text else []
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout = QTextLayout(text, self.font)
        layout.setTextOption(option)
        layout.beginLayout()
        # Qt's offsets count UTF-16 code units, of two bytes each.
        encoded_text = text.encode("utf-16-le", "surrogatepass")
        lines = []
        while (line := layout.createLine()).isValid():
            line.setLineWidth(max_width)
            encoded_line = encoded_text[2 * line.textStart() : 2 * (line.textStart() + line.textLength())]
            lines.append(encoded_line.decode("utf-16-le", "surrogatepass").strip())
        layout.endLayout()
        return lines

    def wrap_evenly(self, text: str, max_width: float) -> list[str]:
        """As `wrap`, with lines of more nearly equal width if that takes no extra line."""
        lines = self.wrap(text, max_width)
        if len(lines) < 2:
            return lines
        even_lines = self.wrap(text, min(1.2 * self.measure_width(text) / len(lines), max_width))
        return even_lines if len(even_lines) == len(lines) and " ".join(even_lines) == " ".join(lines) else lines

    def elide(self, text: str, max_width: float) -> str:
        return self._metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, max_width)

    def measure_max_width(self, lines: Sequence[str]) -> float:
        return max(map(self.measure_width, lines), default=0.0)


@cache
def get_typeface(family: str, pixel_size: int, *, is_bold: bool, is_hinted: bool) -> Typeface:
    return Typeface(family, pixel_size, is_bold, is_hinted)


@dataclass(slots=True)
class TextBlock:
    lines: Sequence[str]
    typeface: Typeface
    color: QColor
    box: QRectF
    alignment: float = 0.5
    """From 0 for left-aligned to 1 for right-aligned."""
    is_rotated: bool = False
    """Whether it reads upwards."""
    background_opacity: float = 0.0
    has_border: bool = False
    leader_target: QPointF | None = None
    """The labelled point, if it is so far away that a leader line is drawn to it."""
    layer: str = ""
    """The layer that a click on the text hides or shows."""
    is_struck_out: bool = False


def layout_text(
    lines: Sequence[str],
    typeface: Typeface,
    color: QColor,
    x: float,
    y: float,
    x_anchor: float = 0.5,
    y_anchor: float = 0.0,
) -> TextBlock:
    """Position `lines` with the fraction `x_anchor` of their width left of `x`, and `y_anchor` of their height above
    `y`."""
    width = typeface.measure_max_width(lines)
    height = typeface.line_height * len(lines)
    box = QRectF(x - x_anchor * width, y - y_anchor * height, width, height)
    return TextBlock(lines, typeface, color, box, alignment=x_anchor)


def layout_rotated_text(
    lines: Sequence[str], typeface: Typeface, color: QColor, left: float, y: float, y_anchor: float = 0.5
) -> TextBlock:
    """Position `lines` reading upwards, with the fraction `y_anchor` of their length above `y`."""
    length = typeface.measure_max_width(lines)
    box = QRectF(left, y - y_anchor * length, typeface.line_height * len(lines), length)
    return TextBlock(lines, typeface, color, box, is_rotated=True)


def paint_text(painter: QPainter, block: TextBlock) -> None:
    box = block.box
    typeface = block.typeface
    painter.setFont(typeface.font)
    painter.setPen(block.color)
    if block.is_rotated:
        painter.save()
        painter.translate(box.bottomLeft())
        painter.rotate(-90)
        box = QRectF(0, 0, box.height(), box.width())
    for index, line in enumerate(block.lines):
        left = box.left() + block.alignment * (box.width() - typeface.measure_width(line))
        painter.drawText(QPointF(left, box.top() + typeface.ascent + index * typeface.line_height), line)
    if block.is_struck_out:
        painter.drawLine(QLineF(box.left(), box.center().y(), box.right(), box.center().y()))
    if block.is_rotated:
        painter.restore()


class TextBlocksItem(pg.GraphicsWidget):  # type: ignore[misc]
    """Paints text blocks with their backgrounds and leader lines."""

    def __init__(self) -> None:
        super().__init__()
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.blocks: Sequence[TextBlock] = ()

    def set_blocks(self, blocks: Sequence[TextBlock], theme: Theme) -> None:
        self.blocks = blocks
        self._theme = theme

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for block in self.blocks:
            if block.leader_target is not None:
                self._paint_leader(painter, block.leader_target, block.box)
            if block.background_opacity:
                self._paint_background(painter, block)
            paint_text(painter, block)

    def _paint_leader(self, painter: QPainter, target: QPointF, box: QRectF) -> None:
        nearest_x = min(max(target.x(), box.left()), box.right())
        nearest_y = min(max(target.y(), box.top()), box.bottom())
        painter.setPen(QPen(QColor(self._theme.faint), 0.6))
        painter.drawLine(QLineF(target, QPointF(nearest_x, nearest_y)))

    def _paint_background(self, painter: QPainter, block: TextBlock) -> None:
        color = QColor(self._theme.base)
        color.setAlphaF(block.background_opacity)
        padding = _BORDER_PADDING if block.has_border else 0
        painter.setPen(QPen(QColor(self._theme.border), 1) if block.has_border else Qt.PenStyle.NoPen)
        painter.setBrush(color)
        painter.drawRoundedRect(block.box.adjusted(-padding, -padding / 2, padding, padding / 2), 3, 3)
