"""One tab of the main window: a form on the left and its analysis on the right."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget

from engine.designs import DESIGNS
from engine.errors import SuggestedFix
from engine.progress import Cancelled
from gui.document.document import Document
from gui.document.edits import Edit, convert_fix
from gui.document.state import DesignState
from gui.document.style import FigureEdits
from gui.forms.design_field import create_design_field
from gui.forms.form import Form
from gui.main_window.design_chooser import DesignChooser
from gui.results.headline import HeadlinePanel
from gui.results.notes import NotesPanel
from gui.results.plot_panel import PlotPanel
from gui.results.splitter import ResultSplitter
from gui.results.table_panel import TablePanel
from gui.widgets import theme
from gui.widgets.common import create_button, create_hbox, create_label, create_scroll_area, create_vbox, wrap_layout
from gui.widgets.slider import Slider
from gui.widgets.theme import APPEARANCE
from gui.workers.analysis_job import AnalysisCache, run_analysis
from gui.workers.analysis_output import AnalysisOutput
from gui.workers.worker import Worker, describe_error

PANE_ICONS = {"Inputs": "panel-left", "Plot": "chart-spline", "Table": "panel-bottom"}
"""By the name of each pane that can be collapsed."""
_FORM_WIDTH_DIGITS = 47
_MIN_FORM_WIDTH_DIGITS = 43


class AnalysisPage(QSplitter):
    output_changed = Signal()
    """There is a new output, or the displayed one has become stale."""
    import_requested = Signal(str, str)
    """The arguments of `Importer.handle_request`."""
    design_switch_requested = Signal(object)
    """The changes of a suggested fix that names another design."""

    def __init__(self, designs: Sequence[str], document: Document, worker: Worker) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self.designs = designs
        self.design = designs[0]
        self.output: AnalysisOutput | None = None
        """The output for the current inputs, once there is one."""
        self.form_width = 0.0
        """In pixels at the usual text size, or 0 for the default."""
        self._document = document
        self._worker = worker
        self._cache = AnalysisCache()
        self._forms: dict[str, Form] = {}
        self._collapsed_panes: set[str] = set()
        self._is_presenting = False
        self._result_design = ""
        """The design of the last result, which stays displayed while the inputs of that design are invalid."""
        self._has_cleared_result = False
        self._submitted_state: DesignState | None = None
        self._input_pane = self._build_input_pane()
        self.addWidget(self._input_pane)
        self.form.show_draft(document.state.design_states[self.design].draft)
        self._result_pane = self._build_result_pane()
        self.addWidget(self._result_pane)
        self.setStretchFactor(1, 1)
        theme.bind_to_appearance(self, self._resize_panes)
        self.splitterMoved.connect(self.store_form_width)
        worker.busy_changed.connect(self._on_busy_changed)

    def _build_input_pane(self) -> QWidget:
        self._design_field = create_design_field(self.designs)
        self._design_field.edited.connect(self._document.show_design)
        self._form_layout = create_vbox(spacing=10)
        self._form_layout.setContentsMargins(14, 12, 12, 8)
        if len(self.designs) > 1:
            chooser_button = create_button(
                "What do you have?", self._open_design_chooser, "Choose a study from pictures of its data."
            )
            chooser_button.setFlat(True)
            heading = create_hbox(create_label("Study", theme.MUTED_TEXT), None, chooser_button)
            self._form_layout.addLayout(create_vbox(heading, self._design_field, spacing=2))
        return create_scroll_area(self._form_layout)

    def _open_design_chooser(self) -> None:
        DesignChooser(self, self._document.show_design).open()

    def _build_result_pane(self) -> QWidget:
        pane = QWidget(autoFillBackground=True)
        pane.setBackgroundRole(theme.PANEL_BACKGROUND)
        self.headline = HeadlinePanel()
        self.notes = NotesPanel(pane)
        self.panel = PlotPanel()
        self.tables = TablePanel()
        self.panel.edits_changed.connect(self.set_edits)
        self.panel.plot.mark_clicked.connect(self.tables.select_key)
        self.headline.total_requested.connect(lambda: self._document.set_settings({"group": None}))
        self.notes.fix_chosen.connect(self._apply_fix)
        self.tables.fix_chosen.connect(self._apply_fix)
        self.panel.setting_changed.connect(self._document.set_settings)
        self.tables.setting_changed.connect(self._document.set_settings)
        self._error_label = create_label()
        error_row = create_hbox(self._error_label, create_button("Try again", partial(self.refresh, force=True)))
        error_row.setStretch(0, 1)
        self._error_bar = wrap_layout(error_row)
        self._error_bar.hide()
        self.splitter = ResultSplitter(self.panel, self.tables)
        self.panel.setContentsMargins(0, 0, 0, 6)
        layout = create_vbox(self.headline, self._error_bar, self.notes, self.splitter, spacing=4)
        layout.setContentsMargins(16, 8, 14, 4)
        layout.setStretch(3, 1)
        pane.setLayout(layout)
        return pane

    def _resize_panes(self) -> None:
        self._input_pane.setMinimumWidth(APPEARANCE.get_digits_width(_MIN_FORM_WIDTH_DIGITS))
        form_width = round(self.form_width * APPEARANCE.scale)
        if not form_width:
            screen_width = self.screen().availableSize().width()
            form_width = min(APPEARANCE.get_digits_width(_FORM_WIDTH_DIGITS), screen_width * 3 // 10)
        self.setSizes([form_width, max(self.width() - self.handleWidth() - form_width, 1)])
        self.splitter.fit_table()

    def store_form_width(self) -> None:
        if self._input_pane.isVisible() and self._result_pane.isVisible():
            self.form_width = self._input_pane.width() / APPEARANCE.scale

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._resize_panes()

    def set_pane_visible(self, name: str, is_visible: bool) -> None:
        if name == "Inputs":
            self.form.exit_wide_mode()
        if is_visible:
            self._collapsed_panes.discard(name)
        else:
            self._collapsed_panes.add(name)
        self._update_pane_visibility()

    def set_presenting(self, is_presenting: bool) -> None:
        """Keep only the controls and notes that an audience needs."""
        self._is_presenting = is_presenting
        self.panel.set_presenting(is_presenting)
        self._update_pane_visibility()

    def _update_pane_visibility(self) -> None:
        self.notes.setHidden(self._is_presenting and not self.notes.warning_count)
        hidden_panes = set(self._collapsed_panes)
        figure = self.panel.displayed_figure
        if figure is not None and figure.steps and figure.tables:
            # A table that goes with formula steps is part of the working, and is never collapsed.
            hidden_panes.discard("Table")
        if self._has_cleared_result:
            hidden_panes.add("Table")
        for name, pane in zip(PANE_ICONS, (self._input_pane, self.panel, self.tables), strict=True):
            if pane.isHidden() != (name in hidden_panes):
                pane.setHidden(name in hidden_panes)

    def set_edits(self, edits: FigureEdits) -> None:
        if self.output is not None:
            self._document.set_style(self._document.design_state.style.with_edits(self.output.view.key, edits))

    @property
    def form(self) -> Form:
        """The form of `design`, which is built on first use."""
        if self.design not in self._forms:
            form = self._forms[self.design] = Form(DESIGNS[self.design])
            form.show_draft(self._document.state.design_states[self.design].draft)
            form.edited.connect(partial(self._edit_draft, self.design))
            form.draft_replaced.connect(partial(self._document.set_draft, self.design))
            form.cleared.connect(partial(self._document.clear_data, self.design))
            form.import_requested.connect(self.import_requested)
            form.wide_mode_changed.connect(lambda is_wide: self._result_pane.setVisible(not is_wide))
            self._form_layout.addWidget(form, 1)
        return self._forms[self.design]

    def _edit_draft(self, design: str, edit: Edit, action: str) -> None:
        self._document.show_design(design)
        self._document.edit(edit, action)

    def _apply_fix(self, fix: SuggestedFix) -> None:
        if "design" in fix.changes:
            self.design_switch_requested.emit(fix.changes)
        elif self.output is not None:
            self._document.edit(convert_fix(fix, self.output.derivation), "fix")

    def refresh(self, *, force: bool = False) -> None:
        """Synchronize the form with the document, and submit an analysis if the state needs one or `force` is set."""
        if self._document.design != self.design:
            self._show_form(self._document.design)
        state = self._document.design_state
        previous_state = self._submitted_state
        self._submitted_state = state
        if force or previous_state is None or not state.has_same_analysis(previous_state):
            self.output = None
            self.panel.is_current = False
            # The form is filled first, because that is many times slower while the worker competes for the GIL.
            self.form.show_draft(state.draft)
            job = partial(run_analysis, self.design, state, self._cache)
            self._worker.submit_analysis(job, self._show_output, self._show_error)
        elif state.style != previous_state.style and self.output is not None:
            self._show_output(self.output)

    def _show_form(self, design: str) -> None:
        self.form.exit_wide_mode()
        self.form.hide()
        self.design = design
        self.form.show()
        self._design_field.show_value(design)

    def _show_output(self, output: AnalysisOutput) -> None:
        # The style may have changed since the analysis was submitted.
        output = replace(output, design_state=self._submitted_state or output.design_state)
        self.panel.show_output(output)
        if output.result is not None:
            figure = self.panel.displayed_figure
            override = None if figure is None else figure.headline
            self.headline.show_result(output.result, output.group, override, is_example=output.is_example)
        self.output = output
        self.form.show_output(output)
        self._error_bar.hide()
        self._update_result_enabled()
        self._has_cleared_result = output.result is None and output.design != self._result_design
        if output.result is not None:
            self._result_design = output.design
            self.notes.show_notes(output.result.notes)
            self.tables.show_output(output)
            self._update_pane_visibility()
            self.splitter.fit_table()
        elif self._has_cleared_result:
            self._result_design = ""
            self.headline.clear()
            self.headline.show_error("There is no estimate yet: see the message beside the input.")
            self.notes.show_notes(())
            self._update_pane_visibility()
        else:
            self.headline.show_error("This is out of date: see the message beside the input.")
        if output.result is None:
            self.panel.set_dimmed(not self.panel.is_current)
        self.output_changed.emit()
        if self.panel.is_current or output.view_output is None:
            Slider.release_throttle()

    def _show_error(self, error: Exception) -> None:
        is_cancelled = isinstance(error, Cancelled)
        self._error_label.setText(
            "Cancelled: what is dimmed is out of date." if is_cancelled else describe_error(error)
        )
        self._error_bar.show()
        self.panel.show_stopped()
        self._disable_stale_widgets()

    def _on_busy_changed(self, is_busy: bool) -> None:
        if is_busy and self.isVisible():
            self._disable_stale_widgets()

    def _disable_stale_widgets(self) -> None:
        self._update_result_enabled()
        self.panel.set_dimmed(not self.panel.is_current)
        self.output_changed.emit()

    def _update_result_enabled(self) -> None:
        result = None if self.output is None else self.output.result
        self.headline.setEnabled(result is not None)
        # The notes and the table are incomplete until the models have been compared.
        is_complete = result is not None and result.pending_comparison is None
        self.notes.setEnabled(is_complete)
        self.tables.setEnabled(is_complete)
