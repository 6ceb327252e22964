"""The window that displays the bundled manual."""

import re
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QPainter,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from gui.figures.description import Formula
from gui.figures.drawing.formula_steps import get_svg_renderer
from gui.widgets.common import create_button, create_hbox, create_vbox
from gui.widgets.theme import APPEARANCE, bind_to_appearance
from gui.workers.worker import Worker, describe_error
from resources import RESOURCE_DIRECTORY

_LATEX = re.compile(r"\$([^$]+)\$")
_PLACEHOLDER = "⧠"
"""Marks the position of a formula in the Markdown."""
_FORMULA_SCALE = 1.2
_MATH_AXIS_EM = 0.22
"""The height of a formula's axis above its baseline."""


def _load_page(name: str) -> tuple[str, list[Formula]]:
    """Return the Markdown of the page `name`, with a placeholder for each formula, and the typeset formulas."""
    from gui.figures.typesetting import typeset_formula  # noqa: PLC0415 - it is slow to load

    text = (RESOURCE_DIRECTORY / "help" / f"{name}.md").read_text(encoding="utf-8")
    formulas = [typeset_formula(" ".join(latex.split()), is_inline=True) for latex in _LATEX.findall(text)]
    return _LATEX.sub(_PLACEHOLDER, text), formulas


class HelpWindow(QDialog):
    def __init__(self, parent: QWidget, worker: Worker) -> None:
        super().__init__(parent)
        self.setWindowTitle("Unseen help")
        self.resize(QSize(820, 660).boundedTo(self.screen().availableSize() * 0.9))
        self._worker = worker
        self._page: tuple[str, list[Formula]] = ("", [])
        self.history: list[str] = []
        self.browser = QTextBrowser(openLinks=False)
        self.browser.setAccessibleName("Help page")
        self.browser.document().setDocumentMargin(18)
        self.browser.anchorClicked.connect(self._open_link)
        self._back_button = create_button("Back", self._show_previous_page)
        contents_button = create_button("Contents", lambda: self.show_page("index"))
        self.setLayout(
            create_vbox(
                create_hbox(self._back_button, contents_button, None, create_button("Close", self.close)), self.browser
            )
        )
        self.setContentsMargins(8, 8, 8, 8)
        bind_to_appearance(self, lambda: self._render_page(self._page))

    def show_page(self, name: str) -> None:
        self.history.append(name)
        self._back_button.setEnabled(len(self.history) > 1)
        self._worker.submit(
            "help",
            lambda _: _load_page(name),
            self._render_page,
            lambda error: self.browser.setPlainText(describe_error(error)),
        )
        self.show()
        self.raise_()
        self.browser.setFocus()

    def _open_link(self, url: QUrl) -> None:
        if url.isRelative():
            self.show_page(Path(url.path()).stem)
        else:
            QDesktopServices.openUrl(url)

    def _show_previous_page(self) -> None:
        self.history.pop()
        self.show_page(self.history.pop())

    def _render_page(self, page: tuple[str, list[Formula]]) -> None:
        self._page = page
        markdown, formulas = page
        document = self.browser.document()
        self.browser.setMarkdown(markdown)
        cursor = QTextCursor(document)
        for index, formula in enumerate(formulas):
            cursor = document.find(_PLACEHOLDER, cursor)
            cursor.insertImage(self._render_formula(formula, f"formula-{index}"))
        self._add_margins()

    def _render_formula(self, formula: Formula, name: str) -> QTextImageFormat:
        """Qt can only centre an image on the line, so the image is padded until the formula's axis is at its centre."""
        em = self.browser.fontInfo().pixelSize() * _FORMULA_SCALE
        pixel_ratio = self.devicePixelRatioF()
        half_height = max(formula.ascent - _MATH_AXIS_EM, formula.descent + _MATH_AXIS_EM) * em + 1
        image = QImage(
            QSize(round(formula.width * em) + 1, round(2 * half_height)) * pixel_ratio,
            QImage.Format.Format_ARGB32_Premultiplied,
        )
        image.setDevicePixelRatio(pixel_ratio)
        image.fill(Qt.GlobalColor.transparent)
        bounds = QRectF(
            0,
            half_height - (formula.ascent - _MATH_AXIS_EM) * em,
            formula.width * em,
            (formula.ascent + formula.descent) * em,
        )
        with QPainter(image) as painter:
            get_svg_renderer(formula.svg, APPEARANCE.theme.text).render(painter, bounds)
        self.browser.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
        image_format = QTextImageFormat()
        image_format.setName(name)
        image_format.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignMiddle)
        return image_format

    def _add_margins(self) -> None:
        """Qt lays out Markdown with no margins around headings and no padding in tables."""
        document = self.browser.document()
        block = document.begin()
        while block.isValid():
            block_format = block.blockFormat()
            if block_format.headingLevel():
                block_format.setTopMargin(16)
                block_format.setBottomMargin(6)
                QTextCursor(block).setBlockFormat(block_format)
            block = block.next()
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                table_format = frame.format()
                table_format.setCellPadding(5)
                table_format.setTopMargin(8)
                table_format.setBottomMargin(8)
                table_format.setBorderBrush(self.palette().mid())
                frame.setFormat(table_format)
