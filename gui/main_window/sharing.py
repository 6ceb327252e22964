"""The actions on the displayed result: pinning, copying, exporting and writing a report."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QInputDialog, QMainWindow

from engine.reporting import spreadsheet
from gui.document.document import Document
from gui.document.state import Pin, has_example_data
from gui.figures.drawing.coordinates import iter_coordinate_rows
from gui.figures.editing import apply_zoom
from gui.main_window.files import validate_output_path
from gui.main_window.page import AnalysisPage
from gui.widgets.common import show_message
from gui.widgets.file_dialogs import prompt_save_path
from gui.workers.analysis_output import AnalysisOutput, label_as_example
from gui.workers.output_tables import iter_spreadsheet_rows
from gui.workers.worker import WRITE_KEY_PREFIX, Worker, describe_error

if TYPE_CHECKING:
    from gui.main_window.export_dialog import ExportDialog
    from gui.report.writer import ReportWriter

# The exporters are loaded on first use, to shorten start-up.
# ruff: noqa: PLC0415

_MESSAGE_MILLISECONDS = 4000
_CLIPBOARD_DPI = 300


class SharingActions(QObject):
    def __init__(
        self, window: QMainWindow, get_page: Callable[[], AnalysisPage], document: Document, worker: Worker
    ) -> None:
        super().__init__(window)
        self._window = window
        self._get_page = get_page
        self._document = document
        self._worker = worker
        self.export_dialog: ExportDialog | None = None
        self._report_writers: dict[Path, ReportWriter] = {}

    @property
    def is_writing(self) -> bool:
        return bool(self._report_writers) or self._worker.is_writing

    @property
    def has_result(self) -> bool:
        output = self._get_page().output
        return output is not None and output.result is not None

    @property
    def has_figure(self) -> bool:
        return self._get_page().panel.figure is not None

    def _show_status(self, message: str) -> None:
        self._window.statusBar().showMessage(message, _MESSAGE_MILLISECONDS)

    def add_pin(self) -> None:
        output = self._get_page().output
        state = self._document.design_state
        if output is None or output.study_result is None or any(pin.draft is state.draft for pin in state.pins):
            return
        description = output.study_result.settings.description
        if output.is_example:
            description = f"Example, {description}"
        used_labels = {pin.label for pin in state.pins}
        labels = chain([description], (f"{description} ({number})" for number in count(2)))
        label = next(label for label in labels if label not in used_labels)
        self._document.set_pins((*state.pins, Pin(label, output.design, state.draft)), "pin")
        self._show_status("Pinned. Change the inputs to compare.")

    def remove_pin(self, pin: Pin) -> None:
        self._document.set_pins(tuple(other for other in self._document.design_state.pins if other is not pin), "unpin")

    def remove_all_pins(self) -> None:
        self._document.set_pins((), "unpin")

    def rename_pin(self, pin: Pin) -> None:
        def set_label(name: str) -> None:
            renamed = replace(pin, label=name.strip() or pin.label)
            pins = tuple(renamed if other is pin else other for other in self._document.design_state.pins)
            self._document.set_pins(pins, "rename")

        dialog = QInputDialog(self._window)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Rename a pin")
        dialog.setLabelText("Its name in the plot, the table and the report:")
        dialog.setTextValue(pin.label)
        dialog.textValueSelected.connect(set_label)
        dialog.open()

    def copy_plot(self) -> None:
        from gui.figures.drawing import export

        panel = self._get_page().panel
        state = self._document.design_state
        if panel.figure is not None:
            figures = [apply_zoom(panel.figure, panel.plot.zoom_limits)]
            if has_example_data(self._document.design, state.draft):
                figures = label_as_example(figures, state.style.page)
            recording = export.record_figures(figures, state.style.page)
            QGuiApplication.clipboard().setImage(export.render_image(recording, _CLIPBOARD_DPI))
            self._show_status("The plot is on the clipboard.")

    def copy_table(self) -> None:
        if self.has_result:
            self._get_page().tables.current_table.copy_rows(all_rows=True)
            self._show_status("The table is on the clipboard.")

    def export_plot(self, *, to_edit: bool = False) -> None:
        from gui.main_window.export_dialog import ExportDialog

        page = self._get_page()
        if page.output is not None and (figure := page.panel.unedited_figure) is not None:
            self.export_dialog = self.export_dialog or ExportDialog(self._window, self._document, self._worker)
            self.export_dialog.open_figure(page.output, figure, page.panel.plot.zoom_limits, to_edit=to_edit)

    def edit_plot(self) -> None:
        self.export_plot(to_edit=True)

    def write_report(self) -> None:
        from gui.main_window.report_dialog import ReportDialog

        if (output := self._get_page().output) is not None and output.result is not None:
            ReportDialog(self._window, output, partial(self._write_report, output)).open()

    def _write_report(self, output: AnalysisOutput, sections: dict[str, bool]) -> None:
        from gui.report.writer import REPORT_FORMATS, ReportWriter

        stem = self._document.path.stem if self._document.path else "report"
        path = prompt_save_path(self._window, "Write a report", stem, REPORT_FORMATS)
        if path and validate_output_path(self._window, self._document, path):
            style = structs.replace(self._document.design_state.style, sections=sections)
            self._document.set_style(style)
            output = replace(output, design_state=replace(output.design_state, style=style))
            if path in self._report_writers:
                self._report_writers[path].cancel()
            self._report_writers[path] = ReportWriter(
                self._window, self._worker, output, path, self._report_writers.pop
            )
            self._report_writers[path].start()

    def save_points(self) -> None:
        panel = self._get_page().panel
        if (figure := panel.figure) is not None:
            scales = panel.plot.get_scales()
            self._save_cells("points", {"csv": "CSV"}, lambda: iter_coordinate_rows(figure, *scales))

    def save_table(self) -> None:
        output = self._get_page().output
        if output is not None and output.result is not None:
            self._save_cells("table", spreadsheet.FILE_TYPES, lambda: iter_spreadsheet_rows(output, output.figure))

    def _save_cells(
        self, stem: str, file_types: Mapping[str, str], build_cells: Callable[[], Iterable[Iterable[object]]]
    ) -> None:
        path = prompt_save_path(self._window, f"Save {stem}", stem, file_types)
        if path and validate_output_path(self._window, self._document, path):
            self._worker.submit(
                f"{WRITE_KEY_PREFIX}{path}",
                lambda progress: spreadsheet.write_cells(path, build_cells(), progress),
                lambda _: self._show_status(f"Saved {path.name}."),
                lambda error: show_message(self._window, "Not saved", describe_error(error)),
            )
