"""The dialog for editing a figure, composing panels and setting up the page. Each change goes into the document."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs
from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLabel, QLayout, QPushButton, QTabBar, QTabWidget, QWidget

from engine.errors import StudyError
from gui.document.document import Document
from gui.document.style import PANEL_LETTERS, Panel, PanelLayout, Style
from gui.figures.description import Figure
from gui.figures.drawing import export
from gui.figures.drawing.page_layout import CM_PER_INCH
from gui.figures.drawing.panels import list_layouts
from gui.figures.drawing.recording import Recording
from gui.figures.editing import Limits, add_zoom_to_edits, apply_edits
from gui.main_window.export_fields import FigureFields, PageFields
from gui.main_window.files import validate_output_path
from gui.widgets import theme
from gui.widgets.common import create_button, create_hbox, create_label, create_vbox, set_width_in_digits, wrap_layout
from gui.widgets.fields import ChoiceField
from gui.widgets.file_dialogs import prompt_save_path
from gui.workers.analysis_output import AnalysisOutput, label_as_example
from gui.workers.figures import draw_panels
from gui.workers.worker import WRITE_KEY_PREFIX, Worker, describe_error

_MAX_PREVIEW_SIZE = QSize(680, 460)
_SIDEBAR_WIDTH_DIGITS = 38
_LAYOUT_LABELS = {
    "automatic": "Automatic",
    "one-above-two": "One above two",
    "two-above-one": "Two above one",
    "row": "Row",
    "column": "Column",
    "grid": "Grid",
}
_CURRENT_VIEW = -1
"""The panel index that stands for the view in the main window."""


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, document: Document, worker: Worker) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export plot")
        self._document = document
        self._worker = worker
        self._panel_figures: list[Figure] = []
        """Without their edits. Empty until the worker has drawn them."""
        self._recording: Recording | None = None
        self._title = ""
        self.setLayout(create_hbox(self._build_sidebar(), self._build_preview(), spacing=16))
        self.setContentsMargins(10, 8, 14, 12)
        for button in self.findChildren(QPushButton):
            button.setAccessibleName(button.text().replace("&", ""))

    def _build_sidebar(self) -> QWidget:
        self._page_fields = PageFields()
        self._figure_fields = FigureFields()
        self._field_tabs = QTabWidget()
        self._field_tabs.addTab(self._page_fields, "Page")
        self._field_tabs.addTab(self._figure_fields, "Plot")
        self._field_tabs.setAccessibleName("Settings")
        self._field_tabs.tabBar().setAccessibleName("Settings")
        self._page_fields.edited.connect(self._apply_fields)
        self._figure_fields.edited.connect(self._apply_fields)
        self._status_label = create_label()
        self._status_label.setObjectName("export-status")
        sidebar = wrap_layout(create_vbox(self._field_tabs, self._status_label))
        set_width_in_digits(sidebar, _SIDEBAR_WIDTH_DIGITS)
        return sidebar

    def _build_preview(self) -> QLayout:
        self._panel_tabs = QTabBar(expanding=False)
        self._panel_tabs.setAccessibleName("What to export")
        self._panel_tabs.addTab("This view")
        self._panel_tabs.currentChanged.connect(self._show_selected_panel)
        self._add_button = create_button(
            "Add as a panel", self._add_panel, "Up to four views or ranges make one lettered figure."
        )
        self._remove_button = create_button("Remove panel", self._remove_panel)
        self._layout_field = ChoiceField({})
        self._layout_field.setObjectName("layout")
        self._layout_field.setAccessibleName("Layout of the panels")
        self._layout_field.setSizeAdjustPolicy(ChoiceField.SizeAdjustPolicy.AdjustToContents)
        self._layout_field.edited.connect(self._set_layout)
        self._layout_row = wrap_layout(create_hbox(create_label("Layout", wrap=False), self._layout_field))
        self._preview = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self._preview.setAccessibleName("Preview")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self._save_button = buttons.addButton("Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self._choose_file)
        buttons.rejected.connect(self.reject)
        footer = create_hbox(self._add_button, self._remove_button, self._layout_row, None, buttons)
        return create_vbox(self._panel_tabs, self._preview, footer)

    @property
    def _style(self) -> Style:
        return self._document.design_state.style

    @property
    def _panel_index(self) -> int:
        """The index of the selected panel, or `_CURRENT_VIEW`."""
        return self._panel_tabs.currentIndex() - 1

    def open_figure(self, output: AnalysisOutput, figure: Figure, zoom: Limits | None, *, to_edit: bool) -> None:
        """Open the dialog for the unedited `figure`: on the figure's fields if `to_edit`, otherwise on the page's."""
        self._output = output
        self._view_figure = figure
        self._view_edits = add_zoom_to_edits(self._style.get_edits(output.view.key), figure, zoom)
        margins = QSize(
            theme.APPEARANCE.get_digits_width(_SIDEBAR_WIDTH_DIGITS) + 70, theme.APPEARANCE.get_lines_height(4) + 110
        )
        self._preview.setFixedSize(_MAX_PREVIEW_SIZE.boundedTo(self.screen().availableSize() - margins))
        self._page_fields.show_page(self._style.page)
        if figure.slips:
            self._page_fields.choose_printable_page()
        self._field_tabs.setCurrentWidget(self._figure_fields if to_edit else self._page_fields)
        self._rebuild_panel_tabs(_CURRENT_VIEW if to_edit or zoom else self._find_view_among_panels())
        self.open()

    def _build_view_panel(self) -> Panel:
        """Return the view in the main window as a panel."""
        view_key = self._output.view.key
        settings = {
            name: value
            for name, value in self._output.design_state.settings.items()
            if name.partition(".")[0] in (view_key, "group", "selected")
        }
        return Panel(view_key, settings, self._view_edits, has_pins=bool(self._output.pins))

    def _find_view_among_panels(self) -> int:
        """Return the index of the first panel that differs from the view only in its edits, or `_CURRENT_VIEW`."""
        view_panel = self._build_view_panel()
        for index, panel in enumerate(self._style.panels):
            if structs.replace(panel, edits=view_panel.edits) == view_panel:
                return index
        return _CURRENT_VIEW

    def _rebuild_panel_tabs(self, selected_index: int) -> None:
        self._panel_figures = []
        view_titles = {view.key: view.title for view in self._output.views}
        with QSignalBlocker(self._panel_tabs):
            while self._panel_tabs.count() > 1:
                self._panel_tabs.removeTab(1)
            for letter, panel in zip(PANEL_LETTERS, self._style.panels, strict=False):
                self._panel_tabs.addTab(f"({letter}) {view_titles.get(panel.view, panel.view.capitalize())}")
            self._panel_tabs.setCurrentIndex(selected_index + 1)
        self._show_layouts()
        self._show_selected_panel()

    def _show_layouts(self) -> None:
        """Offer the layouts that suit the number of panels."""
        layouts = ["automatic", *list_layouts(max(len(self._style.panels), 1))]
        with QSignalBlocker(self._layout_field):
            self._layout_field.clear()
            for layout in layouts:
                self._layout_field.addItem(_LAYOUT_LABELS[layout], layout)
        self._layout_field.show_value(self._style.layout if self._style.layout in layouts else None)

    def _set_layout(self, layout: PanelLayout) -> None:
        self._document.set_style(structs.replace(self._style, layout=layout))
        self._apply_fields()

    def _show_selected_panel(self) -> None:
        index = self._panel_index
        self._add_button.setEnabled(len(self._style.panels) < len(PANEL_LETTERS))
        self._remove_button.setEnabled(index != _CURRENT_VIEW)
        self._layout_row.setVisible(index != _CURRENT_VIEW and len(self._style.panels) > 1)
        self._figure_fields.setEnabled(index == _CURRENT_VIEW or bool(self._panel_figures))
        if index == _CURRENT_VIEW:
            self._figure_fields.show_figure(self._view_figure, self._view_edits)
        elif self._panel_figures:
            self._figure_fields.show_figure(self._panel_figures[index], self._style.panels[index].edits)
        else:
            self._set_status("Drawing the panels…", can_save=False)
            output = replace(self._output, design_state=self._document.design_state)
            job = partial(draw_panels, output, with_edits=False)
            self._worker.submit("panels", job, partial(self._on_panels_drawn, self._style.panels), self._show_error)
            return
        self._apply_fields()

    def _on_panels_drawn(self, submitted_panels: tuple[Panel, ...], figures: list[Figure]) -> None:
        if submitted_panels == self._style.panels and self.isVisible():
            self._panel_figures = figures
            self._show_selected_panel()

    def _add_panel(self) -> None:
        self._document.set_style(structs.replace(self._style, panels=(*self._style.panels, self._build_view_panel())))
        self._field_tabs.setCurrentWidget(self._figure_fields)
        self._rebuild_panel_tabs(len(self._style.panels) - 1)

    def _remove_panel(self) -> None:
        panels = tuple(panel for index, panel in enumerate(self._style.panels) if index != self._panel_index)
        self._document.set_style(structs.replace(self._style, panels=panels))
        self._rebuild_panel_tabs(min(self._panel_index, len(panels) - 1))

    def _apply_fields(self) -> None:
        """Store the values of the fields in the document's style, and update the preview."""
        if not self._figure_fields.isEnabled():
            return
        try:
            style = structs.replace(self._style, page=self._page_fields.parse_page())
            edits = self._figure_fields.parse_edits()
            if self._panel_index == _CURRENT_VIEW:
                # A zoom alone does not modify the document.
                if edits != self._view_edits:
                    style = style.with_edits(self._output.view.key, edits)
                    self._view_edits = edits
                figures = [apply_edits(self._view_figure, edits)]
            else:
                panels = list(style.panels)
                panels[self._panel_index] = structs.replace(panels[self._panel_index], edits=edits)
                style = structs.replace(style, panels=tuple(panels))
                figures = [
                    apply_edits(figure, panel.edits) for figure, panel in zip(self._panel_figures, panels, strict=True)
                ]
            self._document.set_style(style)
            self._page_fields.show_matching_preset(style.page)
            self._update_preview(figures)
        except StudyError as error:
            self._show_error(error)

    def _update_preview(self, figures: list[Figure]) -> None:
        if self._output.is_example:
            figures = label_as_example(figures, self._style.page)
        self._recording = recording = export.record_figures(figures, self._style.page, self._style.layout)
        self._title = figures[0].title
        self._set_status(self._describe_recording(recording), is_error=recording.has_overflow)
        pixel_ratio = self.devicePixelRatioF()
        page = recording.page
        pixels_per_cm = min(self._preview.width() / page.width, self._preview.height() / page.height)
        image = export.render_image(recording, int(pixels_per_cm * CM_PER_INCH * pixel_ratio))
        image.setDevicePixelRatio(pixel_ratio)
        self._preview.setPixmap(QPixmap.fromImage(image))

    def _describe_recording(self, recording: Recording) -> str:
        page = recording.page
        if self._page_fields.is_png:
            width, height = export.compute_pixel_size(page)
            sentences = [f"{width:,} by {height:,} pixels."]
        else:
            sentences = ["Sharp at any size."]
        if page.height != self._style.page.height:
            sentences.append(f"Made {page.height:g} cm tall, to suit its contents.")
        if page.points != self._style.page.points:
            sentences.append(f"Set in {page.points:g} points, for the panels to fit.")
        if recording.has_overflow:
            sentences.append("Its text does not all fit: choose a larger page or a smaller font.")
        return " ".join(sentences)

    def _show_error(self, error: Exception) -> None:
        names_a_field = isinstance(error, StudyError) and error.field != "panels"
        self._set_status(str(error) if names_a_field else describe_error(error), is_error=True, can_save=False)

    def _set_status(self, text: str, *, is_error: bool = False, can_save: bool = True) -> None:
        self._status_label.setText(text)
        self._status_label.setForegroundRole(theme.ERROR_TEXT if is_error else theme.MUTED_TEXT)
        self._save_button.setEnabled(can_save)

    def _choose_file(self) -> None:
        format_field = self._page_fields.format_field
        file_types = {format_field.currentData(): format_field.currentText()}
        if path := prompt_save_path(self, "Save the plot", "figure", file_types):
            self.save_to(path)

    def save_to(self, path: Path) -> None:
        assert self._recording is not None
        if not validate_output_path(self, self._document, path):
            return
        self._set_status("Saving…")
        job = partial(export.save_recording, self._recording, path, self._title)
        self._worker.submit(f"{WRITE_KEY_PREFIX}{path}", job, lambda _: self.accept(), self._on_save_error)

    def _on_save_error(self, error: Exception) -> None:
        self._set_status(describe_error(error), is_error=True)
        self.open()
