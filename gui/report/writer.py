"""Writing a report without blocking the GUI thread."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QMainWindow

from engine.errors import StudyError, quote_value
from engine.progress import Progress
from engine.storage import write_atomically
from gui.document.style import PageSetup
from gui.figures.drawing import export
from gui.figures.drawing.recording import Recording
from gui.report.blocks import FigureBlock, Report
from gui.report.content import compose_report
from gui.widgets.common import show_message
from gui.workers.analysis_output import AnalysisOutput
from gui.workers.worker import WRITE_KEY_PREFIX, Worker, describe_error

REPORT_FORMATS = {"pdf": "PDF", "docx": "Word document", "html": "Web page"}
"""The name of each format, by extension."""
_RENDERER_MODULES = {".pdf": "gui.report.pdf", ".docx": "gui.report.word", ".html": "gui.report.web"}
# With a delay of zero, Qt runs the steps consecutively, before it processes the window's other events.
_STEP_DELAY_MS = 2


def check_extension(path: Path) -> None:
    if path.suffix.lower() not in _RENDERER_MODULES:
        raise StudyError("--report", f"{quote_value(path.name)} must end in .pdf, .docx or .html.")


def record_figure(block: FigureBlock) -> Recording:
    """Lay out `block`. This is the only step that must run on the GUI thread."""
    # The title of a single panel is in the caption instead.
    return export.record_figures(block.panels, PageSetup(17, 9, titled=len(block.panels) > 1), block.layout)


def write_report(report: Report, recordings: Mapping[FigureBlock, Recording], path: Path, progress: Progress) -> None:
    """Write `report` to `path`, in the format that its extension names."""
    renderer = import_module(_RENDERER_MODULES[path.suffix.lower()])
    write_atomically(path, renderer.render_report(report, recordings, progress), progress)


class ReportWriter(QObject):
    """Composes on the worker, records one figure per event on the GUI thread, and then writes on the worker."""

    def __init__(
        self,
        window: QMainWindow,
        worker: Worker,
        output: AnalysisOutput,
        path: Path,
        on_finished: Callable[[Path], object],
    ) -> None:
        super().__init__(window)
        self._window = window
        self._worker = worker
        self._output = output
        self._path = path
        self._on_finished = on_finished
        self._recordings: dict[FigureBlock, Recording] = {}
        self._is_cancelled = False

    def start(self) -> None:
        job = partial(compose_report, self._output)
        self._worker.submit(f"report {self._path}", job, self._record_next_figure, self._on_failed)

    def cancel(self) -> None:
        """Stop in favour of a newer report to the same path, whose jobs replace this one's on the worker."""
        self._is_cancelled = True
        self.deleteLater()

    def _record_next_figure(self, report: Report) -> None:
        if self._is_cancelled:
            return
        if len(self._recordings) < len(report.figure_blocks):
            block = report.figure_blocks[len(self._recordings)]
            self._recordings[block] = record_figure(block)
            QTimer.singleShot(_STEP_DELAY_MS, self, partial(self._record_next_figure, report))
        else:
            job = partial(write_report, report, self._recordings, self._path)
            self._worker.submit(f"{WRITE_KEY_PREFIX}{self._path}", job, self._on_written, self._on_failed)

    def _on_written(self, _: None) -> None:
        self._window.statusBar().showMessage(f"The report is in {self._path}.", 8000)
        self._finish()

    def _on_failed(self, error: Exception) -> None:
        show_message(self._window, "No report written", describe_error(error))
        self._finish()

    def _finish(self) -> None:
        if not self._is_cancelled:
            self._on_finished(self._path)
            self.deleteLater()
