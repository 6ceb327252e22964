"""The dialog in which the user confirms or changes how a table is mapped to a study."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QProgressBar, QSplitter, QWidget

from engine.formatting import format_count
from engine.importing.formats.source import Source
from engine.progress import Cancelled
from engine.table.dataset import Dataset, Question
from engine.table.reasons import Reason
from engine.table.roles import UNUSED, Role
from gui.forms.questions import QuestionList
from gui.forms.sheet.view import SheetView, list_table_roles
from gui.import_dialog.mapping_panel import MappingPanel, StateEdit
from gui.import_dialog.summary_panel import SummaryPanel
from gui.widgets.collapsible import CollapsiblePanel
from gui.widgets.common import create_hbox, create_label, create_scroll_area, create_vbox, wrap_layout
from gui.widgets.file_dialogs import DATA_FILE_FILTERS, prompt_open_path
from gui.widgets.tab_order import move_focus
from gui.widgets.theme import APPEARANCE
from gui.workers.mapping import (
    MappingOutput,
    MappingState,
    Suggestion,
    apply_file,
    apply_mapping,
    is_file_option,
    list_suggestions,
)
from gui.workers.worker import Worker, describe_error

_SIZE = QSize(1140, 690)
_SCREEN_MARGIN = QSize(20, 60)
_TABLE_HEIGHT_SHARE = 0.34


class ImportDialog(QDialog):
    confirmed = Signal(object)
    """The `MappingOutput` to import."""
    file_opened = Signal(object)
    """The path of a file that the user has chosen for an extra table."""

    def __init__(
        self, parent: QWidget, output: MappingOutput, worker: Worker, job_key: str, *, is_design_guessed: bool
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.output = output
        self._state = output.state
        """Ahead of `output.state` while a job is running."""
        self._worker = worker
        self._job_key = job_key
        self._is_updating = False
        self._suggested_states: dict[str, MappingState] = {}
        self._used_columns: set[int] = set()

        self._mapping_panel = MappingPanel(output, is_design_guessed)
        self._summary_panel = SummaryPanel()
        self._table_view = SheetView()
        self._table_view.setObjectName("preview")
        self._table_view.setAccessibleName("The rows of the table")
        self._file_options = QuestionList(is_horizontal=True)
        self._file_options_panel = CollapsiblePanel("File format", wrap_layout(create_vbox(self._file_options)))
        self._excluded_only_check_box = QCheckBox()
        self._status_label = create_label()
        self._status_label.setObjectName("status")
        self._progress_bar = QProgressBar(textVisible=False)
        self._progress_bar.setAccessibleName("Progress")
        self._progress_bar.setFixedSize(160, 12)
        self._progress_bar.hide()
        self._button_box = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self._button_box.button(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)
        source = output.state.sources[""]
        title, accept_text = (
            (f"Import {source.name}", "&Import") if isinstance(source, Source) else ("Columns", "&Apply")
        )
        # In a title, "[*]" is a placeholder unless it is doubled.
        self.setWindowTitle(title.replace("[*]", "[*][*]"))
        self._accept_button = self._button_box.addButton(accept_text, QDialogButtonBox.ButtonRole.AcceptRole)
        self._build_layout()
        self._accept_button.setDefault(True)
        self._connect_signals()
        self._show_output(output)
        self._accept_button.setFocus()

    def _build_layout(self) -> None:
        panels = create_hbox(spacing=10)
        for panel, min_digit_count in ((self._mapping_panel, 58), (self._summary_panel, 30)):
            panel.setContentsMargins(0, 0, 8, 6)
            scroll_area = create_scroll_area(create_vbox(panel))
            scroll_area.setMinimumWidth(APPEARANCE.get_digits_width(min_digit_count))
            panels.addWidget(scroll_area, 1)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        splitter.addWidget(wrap_layout(panels))
        splitter.addWidget(self._table_view)
        footer = create_hbox(
            self._status_label, self._progress_bar, self._excluded_only_check_box, self._button_box, spacing=14
        )
        footer.setStretch(0, 1)
        layout = create_vbox(splitter, self._file_options_panel, footer, spacing=4)
        layout.setStretch(0, 1)
        layout.setContentsMargins(14, 12, 14, 12)
        self.setLayout(layout)
        self.resize((_SIZE * APPEARANCE.scale).boundedTo(self.screen().availableSize() - _SCREEN_MARGIN))
        table_height = round(self.height() * _TABLE_HEIGHT_SHARE)
        splitter.setSizes([self.height() - table_height, table_height])

    def _connect_signals(self) -> None:
        self._mapping_panel.edited.connect(self._edit_state)
        self._mapping_panel.table_selected.connect(self._show_selected_table)
        self._mapping_panel.file_requested.connect(self._choose_extra_file)
        for source in (self._mapping_panel, self._summary_panel, self._file_options):
            source.answered.connect(self._apply_answer)
        self._summary_panel.suggestions.design_chosen.connect(self._accept_suggestion)
        self._table_view.role_chosen.connect(self._set_role)
        self._excluded_only_check_box.toggled.connect(self._show_rows)
        self._worker.progressed.connect(self._show_progress)
        self._button_box.accepted.connect(self.accept)
        self._button_box.rejected.connect(self.reject)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return move_focus(self, forwards=forwards)

    def accept(self) -> None:
        if not self._is_updating:
            super().accept()

    def done(self, result: int) -> None:
        super().done(result)
        self._worker.cancel(self._job_key)
        if result == QDialog.DialogCode.Accepted:
            self.confirmed.emit(self.output)

    def _apply_answer(self, question: Question, option: str) -> None:
        self._edit_state(partial(self.output.with_answer, question=question, option=option))
        if is_file_option(question):
            # Until the new table arrives, these would refer to the columns of the old one.
            self._mapping_panel.setEnabled(False)
            self._table_view.setEnabled(False)

    def _show_suggestions(self, suggestions: list[Suggestion]) -> None:
        self._suggested_states = {item.state.design.key: item.state for item in suggestions}
        self._summary_panel.suggestions.show_suggestions({item.state.design.key: item.text for item in suggestions})

    def _accept_suggestion(self, design_key: str) -> None:
        self._edit_state(lambda _state: self._suggested_states[design_key])

    def _set_role(self, column: int, role: Role) -> None:
        self._edit_state(partial(self.output.with_role, key=self._mapping_panel.table_key, column=column, role=role))

    def _edit_state(self, edit: StateEdit) -> None:
        self._state = edit(self._state)
        self._is_updating = True
        self._worker.submit(self._job_key, partial(apply_mapping, self._state), self._show_output, self._show_failure)

    def _choose_extra_file(self) -> None:
        key = self._mapping_panel.table_key
        if path := prompt_open_path(self, f"Import the {key}", DATA_FILE_FILTERS):
            self.file_opened.emit(path.absolute())
            self._is_updating = True
            job = partial(apply_file, self._state, key, path)
            self._worker.submit(self._job_key, job, self._show_output, self._show_failure)

    def _show_progress(self, fraction: float) -> None:
        if self._is_updating:
            self._accept_button.setEnabled(False)
            self._progress_bar.setValue(round(100 * fraction))
            self._progress_bar.show()

    def _show_failure(self, error: Exception) -> None:
        """Return to the last mapping that could be applied."""
        if not self.isVisible():
            return
        self._show_output(self.output)
        if not isinstance(error, Cancelled):
            self._summary_panel.show_error(describe_error(error))

    def _show_output(self, output: MappingOutput) -> None:
        self.output, self._state, self._is_updating = output, output.state, False
        self._progress_bar.hide()
        self._mapping_panel.setEnabled(True)
        self._summary_panel.show_output(output)
        self._status_label.setText(_describe_status(output))
        self._accept_button.setEnabled(output.can_import)
        self._show_selected_table()
        job = partial(list_suggestions, output)
        self._worker.submit(self._job_key, job, self._show_suggestions, lambda _error: self._show_suggestions([]))

    def _show_selected_table(self) -> None:
        """Update whatever depends on which table is selected."""
        self._mapping_panel.show_output(self.output)
        questions = self._mapping_panel.list_questions()
        file_options = [question for question in questions if is_file_option(question) and question.answer is not None]
        self._file_options.show_questions(file_options)
        self._file_options_panel.setVisible(bool(file_options))
        if not self.output.proposal.tables[""].sample.columns:
            self._file_options_panel.expand()
        self._table_view.sheet_model.cell_errors = {
            question.cell: question.text for question in questions if question.cell and question.answer is None
        }
        self._table_view.setEnabled(self._mapping_panel.has_settled_columns)
        self._show_rows()
        self._scroll_to_new_column()

    def _show_rows(self) -> None:
        key, proposal = self._mapping_panel.table_key, self.output.proposal
        if key in proposal.tables:
            dataset, reasons = proposal.derivation.dataset.get_table(key), proposal.derivation.reasons[key]
            self._table_view.roles = list_table_roles(proposal.design, key)
        else:
            dataset = Dataset.from_columns([])
            reasons = dataset.stored_reasons
        excluded_rows = np.flatnonzero(reasons > Reason.HEADER)
        check_box = self._excluded_only_check_box
        check_box.setText(f"Show &only the {format_count(excluded_rows.size, 'row')} left out")
        check_box.setVisible(excluded_rows.size > 0)
        is_filtered = check_box.isChecked() and excluded_rows.size > 0
        self._table_view.show_dataset(dataset, reasons, excluded_rows if is_filtered else None)

    def _scroll_to_new_column(self) -> None:
        model = self._table_view.sheet_model
        used_columns = {index for index, column in enumerate(model.dataset.columns) if column.role != UNUSED}
        if (new_columns := used_columns - self._used_columns) and self.isVisible():
            self._table_view.scrollTo(model.index(max(self._table_view.rowAt(0), 0), min(new_columns)))
        self._used_columns = used_columns


def _describe_status(output: MappingOutput) -> str:
    if output.proposal.derivation.open_question is not None:
        return "Answer the question above to go on."
    if not output.proposal.derivation.dataset.columns:
        return "Change the file format to go on, or cancel."
    if output.has_only_extra_tables:
        return "Apply this, and then import the captures."
    if output.error:
        return "Change the choices above to go on."
    if output.proposal.confirmation:
        return "Check that each menu names the right column, and that the counts are what you expect."
    return "" if output.summary and output.summary.warning else "No problems found."
