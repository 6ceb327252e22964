"""The title, and a legend for the items that are not labelled inline. Both are above the plot, so they hide no data."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from gui.figures.description import Item
from gui.figures.drawing.legend_keys import LegendKey, paint_key
from gui.figures.drawing.options import RenderOptions
from gui.figures.drawing.text import TextBlock, layout_text

_KEY_WIDTH = 2.0
"""In line heights. It holds more than one period of every dash pattern."""
_KEY_GAP_PIXELS = 5


@dataclass(frozen=True)
class Legend:
    text_blocks: Sequence[TextBlock]
    key_boxes: Sequence[QRectF]
    """One for each item."""
    bottom: float


def layout_legend(title: str, items: Sequence[Item], area: QRectF, options: RenderOptions) -> Legend:
    """Lay out `title` at the top of `area`, and then an entry for each of `items`, in as many columns as fit."""
    typeface, theme = options.typeface, options.theme
    bold = typeface.derive(is_bold=True)
    title_lines = bold.wrap(title, area.width())
    title_block = layout_text(title_lines, bold, QColor(theme.text), area.left(), area.top(), x_anchor=0)
    line_height = typeface.line_height
    key_width = _KEY_WIDTH * line_height
    indent = key_width + _KEY_GAP_PIXELS
    labels = [typeface.wrap(item.label, area.width() - indent) for item in items]
    # Each entry is followed by a gap of one line height, which for the last column is outside `area`.
    entry_widths = [indent + typeface.measure_max_width(lines) + line_height for lines in labels]
    column_offsets = _choose_column_offsets(entry_widths, area.width() + line_height)

    text_blocks = [title_block]
    key_boxes = []
    top = bottom = title_block.box.bottom() + (3 if title_lines else 0)
    for index, (item, lines) in enumerate(zip(items, labels, strict=True)):
        column = index % len(column_offsets)
        if column == 0:
            top = bottom
        left = area.left() + column_offsets[column]
        color = QColor(theme.faint if item.is_hidden else theme.text)
        block = layout_text(lines, typeface, color, left + indent, top, x_anchor=0)
        block.layer = item.layer
        block.is_struck_out = item.is_hidden
        text_blocks.append(block)
        key_boxes.append(QRectF(left, top + 0.15 * line_height, key_width, 0.7 * line_height))
        bottom = max(bottom, block.box.bottom() + 1)
    return Legend(text_blocks, key_boxes, bottom)


def _choose_column_offsets(entry_widths: Sequence[float], max_width: float) -> list[float]:
    """Return the left edge of each column, for the most columns that fit when the entries fill them row by row."""
    for column_count in range(len(entry_widths), 1, -1):
        column_widths = [max(entry_widths[column::column_count]) for column in range(column_count)]
        if sum(column_widths) <= max_width:
            return [0.0, *accumulate(column_widths[:-1])]
    return [0.0]


class LegendKeysItem(pg.GraphicsWidget):  # type: ignore[misc]
    """Paints the keys of a legend."""

    _keys_and_boxes: Sequence[tuple[LegendKey, QRectF]] = ()

    def set_keys(self, keys: Sequence[LegendKey], legend: Legend, options: RenderOptions) -> None:
        self._keys_and_boxes = list(zip(keys, legend.key_boxes, strict=True))
        self._options = options

    def paint(self, painter: QPainter, *_: object) -> None:
        for key, box in self._keys_and_boxes:
            paint_key(painter, key, box, self._options)
