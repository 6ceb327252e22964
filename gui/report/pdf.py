"""Rendering a report on numbered A4 pages.

The layout is done here because Qt's text layout splits table rows across pages, and must run on the GUI thread.
Lengths are in layout units of 1/96 inch.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF
from PySide6.QtGui import QColor, QFontInfo, QGuiApplication, QPageLayout, QPageSize, QPainter, QPdfWriter

from engine.progress import Progress
from gui.figures.drawing.recording import Recording
from gui.figures.drawing.text import TextBlock, Typeface, layout_text, paint_text
from gui.report.blocks import (
    ACCENT_COLOR,
    BORDER_COLOR,
    MUTED_COLOR,
    TEXT_COLOR,
    WARNING_COLOR,
    Block,
    FigureBlock,
    Paragraph,
    ParagraphStyle,
    Report,
    TableBlock,
)

_PDF_DPI = 1200
_UNITS_PER_INCH = 96
_MARGINS_MM = QMarginsF(20, 18, 20, 12)
_CONTENT_WIDTH = 642
_CONTENT_HEIGHT = 975
_FOOTER_TOP = 992
_COLUMN_GAP = 12
_CELL_PADDING = 3
_MAX_CELL_LINES = 50
_ALIGN_LEFT = 0
_ALIGN_RIGHT = 1


class _TextFormat(NamedTuple):
    font_size: int
    is_bold: bool
    color: str
    space_above: float


_TEXT_FORMATS: dict[ParagraphStyle, _TextFormat] = {
    "title": _TextFormat(20, True, TEXT_COLOR, 0),
    "subject": _TextFormat(12, True, TEXT_COLOR, 12),
    "answer": _TextFormat(16, True, ACCENT_COLOR, 2),
    "heading": _TextFormat(14, True, TEXT_COLOR, 18),
    "body": _TextFormat(12, False, TEXT_COLOR, 6),
    "faint": _TextFormat(11, False, MUTED_COLOR, 5),
    "warning": _TextFormat(12, False, TEXT_COLOR, 9),
}

_Fonts = Mapping[ParagraphStyle, Typeface]


@dataclass
class _Box:
    """A full-width element that is never split across pages: a line, a table row, a figure or a space."""

    height: float
    texts: Sequence[TextBlock] = ()
    fills: Sequence[tuple[QRectF, str]] = ()
    recording: Recording | None = None
    keep_with_next: bool = False
    header: "_Box | None" = None
    """The table header to repeat above this box if it starts a page."""


def render_report(report: Report, recordings: Mapping[FigureBlock, Recording], progress: Progress) -> bytes:
    family = QFontInfo(QGuiApplication.font()).family()
    fonts = {
        style: Typeface(family, text_format.font_size, text_format.is_bold, False)
        for style, text_format in _TEXT_FORMATS.items()
    }
    pages = _split_into_pages([box for block in report.blocks for box in _layout_block(block, recordings, fonts)])
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(buffer)
    pdf.setResolution(_PDF_DPI)
    pdf.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    pdf.setPageMargins(_MARGINS_MM, QPageLayout.Unit.Millimeter)
    pdf.setTitle(report.title)
    pdf.setCreator("Unseen")
    with QPainter(pdf) as painter:
        painter.scale(_PDF_DPI / _UNITS_PER_INCH, _PDF_DPI / _UNITS_PER_INCH)
        for page_number, page in enumerate(pages, 1):
            progress(page_number / len(pages))
            if page_number > 1:
                pdf.newPage()
            _paint_page(painter, page)
            _paint_footer(painter, fonts["faint"], report.footer, f"Page {page_number} of {len(pages)}")
    return bytes(buffer.data().data())


def _paint_page(painter: QPainter, page: Sequence[_Box]) -> None:
    painter.save()
    for box in page:
        for rect, color in box.fills:
            painter.fillRect(rect, QColor(color))
        for text in box.texts:
            paint_text(painter, text)
        if box.recording is not None:
            box.recording.paint(painter, QRectF(0, 0, _CONTENT_WIDTH, box.height))
        painter.translate(0, box.height)
    painter.restore()


def _paint_footer(painter: QPainter, font: Typeface, left_text: str, right_text: str) -> None:
    color = QColor(MUTED_COLOR)
    paint_text(painter, layout_text([left_text], font, color, 0, _FOOTER_TOP, _ALIGN_LEFT))
    paint_text(painter, layout_text([right_text], font, color, _CONTENT_WIDTH, _FOOTER_TOP, _ALIGN_RIGHT))


def _split_into_pages(boxes: Sequence[_Box]) -> list[list[_Box]]:
    pages: list[list[_Box]] = [[]]
    group: list[_Box] = []
    for box in boxes:
        group.append(box)
        if box.keep_with_next and box is not boxes[-1]:
            continue
        if pages[-1] and sum(item.height for item in (*pages[-1], *group)) > _CONTENT_HEIGHT:
            header = group[0].header
            pages.append([] if header is None else [header])
        pages[-1] += group
        group = []
    return pages


def _layout_block(block: Block, recordings: Mapping[FigureBlock, Recording], fonts: _Fonts) -> Iterator[_Box]:
    if isinstance(block, Paragraph):
        yield from _layout_paragraph(block, fonts, keep_with_next=block.style == "heading")
        return
    caption = Paragraph(block.caption, "faint")
    yield _Box(10, keep_with_next=True)
    if isinstance(block, TableBlock):
        yield from _layout_paragraph(caption, fonts, keep_with_next=True)
        yield from _layout_table(block, fonts["faint"])
    else:
        size = recordings[block].size
        yield _Box(_CONTENT_WIDTH * size.height() / size.width(), recording=recordings[block], keep_with_next=True)
        yield from _layout_paragraph(caption, fonts, keep_with_next=False)
    yield _Box(6)


def _layout_paragraph(paragraph: Paragraph, fonts: _Fonts, *, keep_with_next: bool) -> Iterator[_Box]:
    font, text_format = fonts[paragraph.style], _TEXT_FORMATS[paragraph.style]
    is_warning = paragraph.style == "warning"
    inset = 6 if is_warning else 0
    line_height = font.line_height * 1.15
    yield _Box(text_format.space_above, keep_with_next=True)
    lines = font.wrap(paragraph.text, _CONTENT_WIDTH - 2 * inset)
    for index, line in enumerate(lines):
        fills = []
        if is_warning:
            fills.append((QRectF(0, -3 if index == 0 else 0, _CONTENT_WIDTH, line_height + 4), WARNING_COLOR))
        # No page break after any of the first three lines (orphans), or before the last line (a widow).
        prevents_break = index < len(lines) - 1 and (index < 3 or index == len(lines) - 2)
        text = layout_text([line], font, QColor(text_format.color), inset, 0, _ALIGN_LEFT)
        yield _Box(line_height, [text], fills, keep_with_next=keep_with_next or prevents_break)


def _layout_table(table: TableBlock, base_font: Typeface) -> Iterator[_Box]:
    # The font shrinks by one unit for every two columns beyond five, and by at most three.
    font_size = base_font.pixel_size - min(max(len(table.cells[0]) - 5, 0) // 2, 3)
    body_font = Typeface(base_font.font.family(), font_size, False, False)
    header_font = Typeface(base_font.font.family(), font_size, True, False)
    widths = _compute_column_widths(table, body_font, header_font)
    header = _layout_row(table.cells[0], widths, header_font, MUTED_COLOR, table.number_columns)
    header.keep_with_next = True
    yield header
    rows = [_layout_row(cells, widths, body_font, BORDER_COLOR, table.number_columns) for cells in table.cells[1:]]
    # A few rows of wrapped text can be taller than a page.
    is_unsplit = table.is_short and sum(row.height for row in rows) < 0.75 * _CONTENT_HEIGHT
    for row in rows:
        row.header = header
        row.keep_with_next = is_unsplit and row is not rows[-1]
        yield row


def _layout_row(
    cells: Sequence[str], widths: Sequence[float], font: Typeface, border_color: str, number_columns: Collection[int]
) -> _Box:
    texts = []
    left = 0.0
    for index, (cell, width) in enumerate(zip(cells, widths, strict=True)):
        lines = font.wrap(cell, width - _COLUMN_GAP + 1)[:_MAX_CELL_LINES]
        if index in number_columns:
            right = left + width if index == len(cells) - 1 else left + width - _COLUMN_GAP
            texts.append(layout_text(lines, font, QColor(TEXT_COLOR), right, _CELL_PADDING, _ALIGN_RIGHT))
        else:
            texts.append(layout_text(lines, font, QColor(TEXT_COLOR), left, _CELL_PADDING, _ALIGN_LEFT))
        left += width
    height = max(text.box.bottom() for text in texts) + _CELL_PADDING
    return _Box(height, texts, [(QRectF(0, height, _CONTENT_WIDTH, 0.6), border_color)])


def _compute_column_widths(table: TableBlock, body_font: Typeface, header_font: Typeface) -> list[float]:
    """Return widths that fill the page in proportion to the content. If that is too wide, the widest columns wrap."""
    content_widths = [
        max(header_font.measure_width(heading), body_font.measure_max_width(cells)) + _COLUMN_GAP
        for heading, *cells in zip(*table.cells, strict=True)
    ]
    max_width = max(
        limit for limit in range(1, _CONTENT_WIDTH + 1) if np.minimum(content_widths, limit).sum() <= _CONTENT_WIDTH
    )
    widths = [min(width, max_width) for width in content_widths]
    return [width * _CONTENT_WIDTH / sum(widths) for width in widths]
