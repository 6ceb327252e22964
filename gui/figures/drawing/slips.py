"""Laying out and painting a grid of slips, with the lines along which a printed sheet is cut."""

import math
from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from gui.figures.description import Slip
from gui.figures.drawing.options import RenderOptions
from gui.figures.drawing.text import TextBlock, Typeface, layout_text

_MIN_SLIP_WIDTH = 13
"""In line heights."""
_PADDING = 0.7
"""In line heights."""
_SCREEN_FONT_SCALES = (1, 0.85, 0.7, 0.55, 0.4)


class SlipsItem(pg.GraphicsWidget):  # type: ignore[misc]
    """Paints the cutting lines. The caller paints `text_blocks`."""

    def __init__(self) -> None:
        super().__init__()
        self._cutting_lines: list[QLineF] = []
        self.text_blocks: list[TextBlock] = []

    def update_layout(self, slips: Sequence[Slip], area: QRectF, options: RenderOptions) -> float:
        """Fill `area` with `slips`, and return the extra height that they need. On screen, the font shrinks to fit."""
        self._theme = options.theme
        self._cutting_lines = []
        self.text_blocks = []
        if not slips:
            return 0
        for font_scale in (1,) if options.is_export else _SCREEN_FONT_SCALES:
            missing_height = self._layout_grid(slips, area, options.typeface.derive(font_scale))
            if not missing_height:
                break
        return missing_height

    def _layout_grid(self, slips: Sequence[Slip], area: QRectF, typeface: Typeface) -> float:
        padding = _PADDING * typeface.line_height
        column_count = max(int(area.width() // (_MIN_SLIP_WIDTH * typeface.line_height)), 1)
        row_count = math.ceil(len(slips) / column_count)
        width = area.width() / column_count
        text_width = width - 2 * padding
        wrapped_texts = [typeface.wrap(slip.text, text_width) for slip in slips]
        # The heading and the prompt take one line each.
        min_height = (max(map(len, wrapped_texts)) + 2) * typeface.line_height + 2 * padding
        height = max(area.height() / row_count, min_height)
        bold_typeface = typeface.derive(is_bold=True)
        color, faint_color = QColor(self._theme.text), QColor(self._theme.faint)
        self.text_blocks = []
        for index, (slip, text_lines) in enumerate(zip(slips, wrapped_texts, strict=True)):
            row, column = divmod(index, column_count)
            left, top = area.left() + column * width + padding, area.top() + row * height + padding
            heading, prompt = bold_typeface.elide(slip.heading, text_width), typeface.elide(slip.prompt, text_width)
            self.text_blocks += [
                layout_text([heading], bold_typeface, color, left, top, x_anchor=0),
                layout_text(text_lines, typeface, color, left, top + typeface.line_height, x_anchor=0),
                layout_text([prompt], typeface, faint_color, left, top + height - 2 * padding, x_anchor=0, y_anchor=1),
            ]
        xs = [area.left() + column * width for column in range(column_count + 1)]
        ys = [area.top() + row * height for row in range(row_count + 1)]
        self._cutting_lines = [QLineF(x, ys[0], x, ys[-1]) for x in xs] + [QLineF(xs[0], y, xs[-1], y) for y in ys]
        return max(row_count * min_height - area.height(), 0)

    def paint(self, painter: QPainter, *_: object) -> None:
        for line in self._cutting_lines:
            painter.setPen(QPen(QColor(self._theme.faint), 0.7, Qt.PenStyle.DashLine))
            painter.drawLine(line)
