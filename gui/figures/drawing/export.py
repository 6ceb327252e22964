"""Export to PNG, SVG and PDF. A figure is laid out once at its printed size, then replayed onto the format's device."""

import re
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRect, QSize, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from engine.errors import StudyError, quote_value
from engine.formatting import remove_control_characters
from engine.progress import NO_PROGRESS, Progress
from engine.storage import write_atomically
from gui.document.style import PageSetup
from gui.figures.drawing.page_layout import CM_PER_INCH, record_figures
from gui.figures.drawing.recording import Recording
from gui.widgets import theme as themes

__all__ = [
    "FORMATS",
    "compute_pixel_size",
    "get_file_format",
    "record_figures",
    "render_bytes",
    "render_image",
    "save_recording",
]

FORMATS = ("png", "svg", "pdf")
_SVG_DPI = 254
_MAX_PIXELS = 60_000_000


def compute_pixel_size(page: PageSetup) -> tuple[int, int]:
    """Return the width and height of `page` at its dpi. Raises StudyError if the image would be too large."""
    width, height = (round(length / CM_PER_INCH * page.dpi) for length in (page.width, page.height))
    if width * height > _MAX_PIXELS:
        raise StudyError("dpi", f"{width:,} by {height:,} pixels is too large. Lower the dpi, or use SVG or PDF.")
    return width, height


def render_image(recording: Recording, dpi: int | None = None) -> QImage:
    page = replace(recording.page, dpi=dpi or recording.page.dpi)
    width, height = compute_pixel_size(page)
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.fill(themes.load_theme(page.theme).base)
    recording.replay(image, width, height)
    dots_per_meter = round(page.dpi * 100 / CM_PER_INCH)
    image.setDotsPerMeterX(dots_per_meter)
    image.setDotsPerMeterY(dots_per_meter)
    return image


def render_bytes(recording: Recording, file_format: str, title: str = "") -> bytes:
    """Return the content of a file in `file_format`, which is one of `FORMATS`."""
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    if file_format == "png":
        render_image(recording).save(buffer, "PNG", 70)  # type: ignore[call-overload]
    elif file_format == "svg":
        _write_svg(recording, buffer, title)
    else:
        _write_pdf(recording, buffer, title)
    content = bytes(buffer.data().data())
    if file_format == "svg":
        # The name of the system font may be private to this system, so a generic family follows it.
        return re.sub(rb'font-family="([^"]*)"', rb'''font-family="'\1', sans-serif"''', content)
    return content


def _write_svg(recording: Recording, buffer: QBuffer, title: str) -> None:
    size = recording.size
    # Qt writes clip paths only for SVG 1.1.
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
    generator.setOutputDevice(buffer)
    generator.setResolution(_SVG_DPI)
    generator.setSize(QSize(*compute_pixel_size(replace(recording.page, dpi=_SVG_DPI))))
    generator.setViewBox(QRect(0, 0, size.width(), size.height()))
    generator.setTitle(remove_control_characters(title))
    recording.replay(generator, size.width(), size.height())


def _write_pdf(recording: Recording, buffer: QBuffer, title: str) -> None:
    size_mm = QSizeF(recording.page.width, recording.page.height) * 10
    writer = QPdfWriter(buffer)
    writer.setPageSize(QPageSize(size_mm, QPageSize.Unit.Millimeter, "", QPageSize.SizeMatchPolicy.ExactMatch))
    writer.setPageMargins(QMarginsF())
    writer.setTitle(title)
    writer.setCreator("Unseen")
    recording.replay(writer, writer.width(), writer.height())


def get_file_format(path: Path) -> str:
    """Return the member of `FORMATS` that the suffix of `path` names. Raises StudyError for any other suffix."""
    file_format = path.suffix.lower().removeprefix(".")
    if file_format not in FORMATS:
        raise StudyError("file", f"{quote_value(path.name)} must end in .png, .svg or .pdf.")
    return file_format


def save_recording(recording: Recording, path: Path, title: str, progress: Progress = NO_PROGRESS) -> None:
    """Write `recording` to `path`. Unlike `record_figures`, this may run on the worker thread."""
    write_atomically(path, render_bytes(recording, get_file_format(path), title), progress)
