"""Laying out and painting formula steps and, in an export, the first rows of their table."""

from collections.abc import Sequence
from functools import lru_cache

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter
from PySide6.QtSvg import QSvgRenderer

from engine.formatting import format_count
from gui.figures.description import Formula, FormulaStep
from gui.figures.drawing.text import TextBlock, Typeface, layout_text
from gui.figures.tables import Table
from gui.widgets.theme import Theme

_FORMULA_SCALE = 1.35
"""The font size of a formula, relative to the text."""
_MAX_TABLE_ROWS = 8
_GAPS_BY_PREFIX = {"= ": 0.2, r"\b": 0.0, r"\d": 0.2}
"""The space before a fragment, in ems, by the first two characters of its LaTeX."""
_DEFAULT_GAP = 0.7


@lru_cache(maxsize=200)
def get_svg_renderer(svg: str, color: str) -> QSvgRenderer:
    return QSvgRenderer(svg.replace("<svg ", f'<svg fill="{color}" ', 1).encode())


class FormulaStepsItem(pg.GraphicsWidget):  # type: ignore[misc]
    """Paints the formulas. The caller paints `text_blocks`."""

    def __init__(self) -> None:
        super().__init__()
        self._formula_boxes: list[tuple[Formula, QRectF]] = []
        self.text_blocks: list[TextBlock] = []

    def update_layout(
        self,
        steps: Sequence[FormulaStep],
        table: Table | None,
        area: QRectF,
        typeface: Typeface,
        min_font_scale: float,
        theme: Theme,
    ) -> float:
        """Use the largest font that fits `area`. Returns the extra height that is needed even at `min_font_scale`."""
        self._theme = theme
        for font_scale in (1, (1 + min_font_scale) / 2, min_font_scale):
            scaled_typeface = typeface.derive(font_scale)
            self._formula_boxes = []
            self.text_blocks = []
            bottom = area.top()
            for step in steps:
                bottom = self._add_step(step, area, bottom, scaled_typeface)
            if table is not None:
                bottom = self._add_table(table, area, bottom, scaled_typeface)
            if bottom <= area.bottom():
                break
        return max(bottom - area.bottom(), 0)

    def _add_step(self, step: FormulaStep, area: QRectF, top: float, typeface: Typeface) -> float:
        """Lay out `step` from `top` down. Returns the top of the next step."""
        text_lines = typeface.wrap(step.text, area.width())
        block = layout_text(text_lines, typeface, QColor(self._theme.faint), area.left(), top, x_anchor=0)
        self.text_blocks.append(block)
        bottom = block.box.bottom()
        indent = typeface.line_height
        # The size of an em in pixels, reduced if the widest fragment would not fit.
        em = typeface.pixel_size * _FORMULA_SCALE
        for formula in step.formulas:
            em = min(em, (area.width() - indent) / formula.width)
        for line in _wrap_formulas(step.formulas, em, area.left() + indent, area.right()):
            baseline = bottom + em * (0.25 + max(formula.ascent for formula, _ in line))
            for formula, left in line:
                height = (formula.ascent + formula.descent) * em
                box = QRectF(left, baseline - formula.ascent * em, formula.width * em, height)
                self._formula_boxes.append((formula, box))
                bottom = max(bottom, box.bottom())
        return bottom + typeface.line_height * 0.6

    def _add_table(self, table: Table, area: QRectF, top: float, typeface: Typeface) -> float:
        """Lay out the first rows of `table` from `top` down. Returns the y of the bottom edge."""
        row_count = table.row_count
        bottom = self._add_table_row(table.headings, area, top, typeface.derive(is_bold=True))
        for row in range(min(row_count, _MAX_TABLE_ROWS)):
            bottom = self._add_table_row(table.format_row(row), area, bottom, typeface)
        if row_count > _MAX_TABLE_ROWS:
            footer = [f"and {format_count(row_count - _MAX_TABLE_ROWS, 'more row')}"]
            color = QColor(self._theme.faint)
            self.text_blocks.append(layout_text(footer, typeface, color, area.right(), bottom, x_anchor=1))
        return self.text_blocks[-1].box.bottom()

    def _add_table_row(self, texts: Sequence[str], area: QRectF, top: float, typeface: Typeface) -> float:
        column_width = area.width() / len(texts)
        color = QColor(self._theme.text)
        blocks = []
        for column, text in enumerate(texts):
            right = area.left() + column_width * (column + 1)
            blocks.append(layout_text(typeface.wrap(text, column_width - 4), typeface, color, right, top, x_anchor=1))
        self.text_blocks += blocks
        return max(block.box.bottom() for block in blocks)

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for formula, box in self._formula_boxes:
            get_svg_renderer(formula.svg, self._theme.text).render(painter, box)


def _wrap_formulas(
    formulas: Sequence[Formula], em: float, line_start: float, line_end: float
) -> list[list[tuple[Formula, float]]]:
    """Break `formulas` into lines. Each formula is returned with the x of its left edge."""
    lines: list[list[tuple[Formula, float]]] = []
    right = line_end
    for formula in formulas:
        left = right + _GAPS_BY_PREFIX.get(formula.latex[:2], _DEFAULT_GAP) * em
        if not lines or left + formula.width * em > line_end:
            left = line_start
            lines.append([])
        lines[-1].append((formula, left))
        right = left + formula.width * em
    return lines
