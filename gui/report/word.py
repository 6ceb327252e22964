"""Rendering a report as a Word document with editable tables."""

import io
import re
from collections.abc import Mapping
from datetime import UTC, datetime

import docx
import numpy as np
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

from engine.progress import Progress
from gui.figures.drawing import export
from gui.figures.drawing.recording import Recording
from gui.report.blocks import (
    ACCENT_COLOR,
    BORDER_COLOR,
    MUTED_COLOR,
    TEXT_COLOR,
    FigureBlock,
    Paragraph,
    Report,
    TableBlock,
)

_WORD_STYLES = {"title": "Title", "heading": "Heading 1"}
_COLOR_BY_STYLE = {"answer": ACCENT_COLOR, "faint": MUTED_COLOR}
_FONT_BY_WORD_STYLE = {
    "Normal": (10, TEXT_COLOR),
    "Title": (18, TEXT_COLOR),
    "Heading 1": (13, TEXT_COLOR),
    "Caption": (9, MUTED_COLOR),
    "Footer": (8, MUTED_COLOR),
}
"""The size in points, and the colour."""
_CELL_STYLE = "TableText"
_BRACKETED = re.compile(r"\(.*\)")
_TEXT_WIDTH_CM = 17
_TABLE_FONT_SIZES = (9, 8, 7, 6)
_CELL_MARGIN_PT = 3
_MIN_TEXT_CHARACTERS = 18
_MAX_COLUMN_CHARACTERS = 45
# The width of a digit in the widest font that is commonly substituted for Calibri.
_CHARACTER_EMS = 0.64
_BOLD_WIDTH_RATIO = 1.15


def render_report(report: Report, recordings: Mapping[FigureBlock, Recording], progress: Progress) -> bytes:
    document = _create_document(report)
    for index, block in enumerate(report.blocks):
        progress(index / len(report.blocks))
        if isinstance(block, Paragraph):
            _add_paragraph(document, block)
        elif isinstance(block, TableBlock):
            _add_table(document, block)
        else:
            _add_figure(document, block, recordings[block])
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def _create_document(report: Report) -> Document:
    """Return an empty A4 document with the properties and the footer of `report`."""
    document = docx.Document()
    _define_styles(document)
    properties = document.core_properties
    properties.title = report.title[:255]
    properties.author = ""
    properties.comments = report.footer
    properties.created = properties.modified = datetime.now(UTC)
    section = document.sections[0]
    section.page_width, section.page_height = Cm(21), Cm(29.7)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Cm(2)
    footer = section.footer.paragraphs[0]
    footer.text = f"{report.footer} Page "
    footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    return document


def _define_styles(document: Document) -> None:
    """Match the sizes and colours of the PDF."""
    document.styles["Normal"].font.name = "Calibri"
    document.styles["Normal"].paragraph_format.space_after = Pt(6)
    for name, (size, color) in _FONT_BY_WORD_STYLE.items():
        font = document.styles[name].font
        font.size = Pt(size)
        font.color.rgb = _to_rgb(color)
    document.styles["Caption"].font.bold = False
    document.styles["Heading 1"].paragraph_format.space_before = Pt(12)
    document.styles["Heading 1"].paragraph_format.space_after = Pt(4)
    cell_style = document.styles.add_style(_CELL_STYLE, WD_STYLE_TYPE.PARAGRAPH)
    cell_style.base_style = document.styles["Normal"]
    cell_style.font.size = Pt(_TABLE_FONT_SIZES[0])
    cell_format = cell_style.paragraph_format
    cell_format.space_before = cell_format.space_after = Pt(1.5)
    cell_format.line_spacing = 1


def _add_paragraph(document: Document, block: Paragraph) -> None:
    paragraph = document.add_paragraph(style=_WORD_STYLES.get(block.style))
    font = paragraph.add_run(block.text).font
    if block.style == "subject":
        font.bold = True
        paragraph.paragraph_format.space_after = 0
    if block.style == "answer":
        font.size = Pt(15)
        font.bold = True
    if block.style in _COLOR_BY_STYLE:
        font.color.rgb = _to_rgb(_COLOR_BY_STYLE[block.style])


def _to_rgb(color: str) -> RGBColor:
    return RGBColor.from_string(color.removeprefix("#").upper())


def _add_table(document: Document, block: TableBlock) -> None:
    document.add_paragraph(block.caption, "Caption").paragraph_format.keep_with_next = True
    table = document.add_table(0, len(block.cells[0]))
    table.autofit = False
    borders = OxmlElement("w:tblBorders")
    for side, color in (("w:top", MUTED_COLOR), ("w:bottom", MUTED_COLOR), ("w:insideH", BORDER_COLOR)):
        borders.append(OxmlElement(side, {qn("w:val"): "single", qn("w:sz"): "4", qn("w:color"): str(_to_rgb(color))}))
    table._tbl.tblPr.insert_element_before(borders, "w:tblLayout")
    margins = OxmlElement("w:tblCellMar")
    for side in ("w:left", "w:right"):
        margins.append(OxmlElement(side, {qn("w:w"): str(Pt(_CELL_MARGIN_PT).twips), qn("w:type"): "dxa"}))
    table._tbl.tblPr.insert_element_before(margins, "w:tblLook")
    font_size, widths = _fit_columns(block)
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Pt(width)
    for row_index, texts in enumerate(block.cells):
        is_header = row_index == 0
        row = table.add_row()
        row_properties = row._tr.get_or_add_trPr()
        row_properties.append(OxmlElement("w:cantSplit"))
        if is_header:
            row_properties.append(OxmlElement("w:tblHeader"))
        for column_index, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            paragraph = cell.paragraphs[0]
            # The public setter searches the document's styles for every cell.
            paragraph._p.style = _CELL_STYLE
            is_number = column_index in block.number_columns and not is_header
            font = paragraph.add_run(_BRACKETED.sub(_join_words, text) if is_number else text).font
            font.size = Pt(font_size)
            font.bold = is_header
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if column_index in block.number_columns else None
            if is_header or (block.is_short and row_index < len(block.cells) - 1):
                paragraph.paragraph_format.keep_with_next = True
    document.add_paragraph(style=_CELL_STYLE)


def _join_words(match: re.Match[str]) -> str:
    return match[0].replace(" ", "\N{NO-BREAK SPACE}")


def _fit_columns(block: TableBlock) -> tuple[float, list[float]]:
    """Return the font size and the column widths, in points, at which no number wraps.

    Headings wrap between words, and an estimate before its bracketed interval.
    Text columns get the remaining width, in proportion to their content.
    """
    min_lengths, full_lengths = [], []
    for index, (heading, *cells) in enumerate(zip(*block.cells, strict=True)):
        heading_length = _BOLD_WIDTH_RATIO * max(map(len, heading.split()), default=1)
        cell_length = min(max(map(len, cells), default=0), _MAX_COLUMN_CHARACTERS)
        min_cell_length = min(cell_length, _MIN_TEXT_CHARACTERS)
        if index in block.number_columns:
            parts = (part for cell in cells for part in re.split(r" (?=\()", cell))
            min_cell_length = min(max(map(len, parts), default=0), cell_length)
        min_lengths.append(max(heading_length, min_cell_length))
        full_lengths.append(max(heading_length, len(heading), cell_length))
    available_width = Cm(_TEXT_WIDTH_CM).pt - 2 * _CELL_MARGIN_PT * len(min_lengths)
    fitting_size = available_width / (_CHARACTER_EMS * sum(min_lengths))
    font_size = next((size for size in _TABLE_FONT_SIZES if size <= fitting_size), _TABLE_FONT_SIZES[-1])
    spare_length = max(available_width / (_CHARACTER_EMS * font_size) - sum(min_lengths), 0)
    extra_lengths = np.subtract(full_lengths, min_lengths)
    lengths = min_lengths + extra_lengths * min(spare_length / max(extra_lengths.sum(), 1), 1)
    return font_size, (lengths * available_width / lengths.sum() + 2 * _CELL_MARGIN_PT).tolist()


def _add_figure(document: Document, block: FigureBlock, recording: Recording) -> None:
    document.add_picture(io.BytesIO(export.render_bytes(recording, "png")), width=Cm(recording.page.width))
    document.paragraphs[-1].paragraph_format.keep_with_next = True
    document.add_paragraph(block.caption, "Caption")
