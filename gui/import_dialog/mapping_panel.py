"""The choices of an import: the design, the layout, and the mapping of each table."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from engine.design import Design
from engine.designs import DESIGNS
from engine.importing.formats.source import Source
from engine.importing.layout import Field
from engine.table.dataset import Filter, Question
from gui.forms.design_field import create_design_field
from gui.forms.questions import QuestionList, create_narrow_menu
from gui.forms.sheet.view import get_table_title
from gui.import_dialog.mapping_form import FieldLabel, MappingForm
from gui.widgets.collapsible import CollapsiblePanel
from gui.widgets.common import create_button, create_hbox, create_vbox, wrap_layout
from gui.widgets.segmented_buttons import SegmentedButtons
from gui.workers.mapping import MappingOutput, MappingState, is_file_option, is_part_option

StateEdit = Callable[[MappingState], MappingState]

_MAX_ANSWERED_QUESTIONS = 12


def _create_row(label: FieldLabel, editor: QWidget) -> QWidget:
    layout = create_hbox(create_vbox(label, None), editor)
    layout.setStretch(1, 1)
    return wrap_layout(layout)


class MappingPanel(QWidget):
    edited = Signal(object)
    """A `StateEdit`."""
    answered = Signal(object, str)
    """The `Question`, and the key of the option."""
    table_selected = Signal()
    file_requested = Signal()
    """The user wants to choose a file for the selected extra table."""

    def __init__(self, output: MappingOutput, is_design_guessed: bool) -> None:
        super().__init__()
        # A file that was given for an extra table is what the user has to check.
        extra_keys = [key for key, source in output.state.sources.items() if key and isinstance(source, Source)]
        self.table_key = extra_keys[0] if extra_keys else ""
        self._output = output
        self._form: MappingForm | None = None
        self._design_label = FieldLabel("Study")
        self._design_label.guess_label.setVisible(is_design_guessed)
        self._design_field = create_design_field(DESIGNS)
        self._design_field.edited.connect(self._select_design)
        self._table_buttons = SegmentedButtons("Table")
        self._table_buttons.chosen.connect(self._select_table)
        self._table_row = _create_row(FieldLabel("Table"), wrap_layout(create_hbox(self._table_buttons, None)))
        self._layout_field = create_narrow_menu("layout", {})
        self._layout_field.setAccessibleName("The table has")
        self._layout_field.edited.connect(self._select_layout)
        self._layout_row = _create_row(FieldLabel("The table has"), self._layout_field)
        self._file_button = create_button("Choose a file…", self.file_requested.emit)
        self._file_row = _create_row(FieldLabel("From another file"), wrap_layout(create_hbox(self._file_button, None)))
        self._part_questions = QuestionList()
        self._part_questions.answered.connect(self.answered)
        self._answered_questions = QuestionList()
        self._answered_questions.answered.connect(self.answered)
        self._waived_questions = QuestionList()
        self._waived_questions.answered.connect(self.answered)
        self._waived_panel = CollapsiblePanel(
            "Other columns that may matter", wrap_layout(create_vbox(self._waived_questions))
        )
        self._form_layout = create_vbox()
        rows = (
            _create_row(self._design_label, self._design_field),
            self._table_row,
            self._layout_row,
            self._part_questions,
        )
        self.setLayout(
            create_vbox(*rows, self._file_row, self._form_layout, self._answered_questions, self._waived_panel, None)
        )

    @property
    def _design(self) -> Design:
        return self._output.state.design

    def _list_table_keys(self) -> list[str]:
        return ["", *(layout.key for layout in self._design.import_schema.extra_tables)]

    def show_output(self, output: MappingOutput) -> None:
        self._output = output
        keys = self._list_table_keys()
        if self.table_key not in keys:
            self.table_key = ""
        self._design_field.show_value(self._design.key)
        self._table_buttons.show_labels(list(map(get_table_title, keys)), keys.index(self.table_key))
        self._table_row.setVisible(len(keys) > 1)
        self._file_row.setVisible(bool(self.table_key))
        self._show_layouts()
        self._show_form()
        self._show_questions()

    def _show_layouts(self) -> None:
        layouts = self._design.import_schema.layouts
        with QSignalBlocker(self._layout_field):
            self._layout_field.clear()
            for layout in layouts:
                self._layout_field.addItem(layout.title, layout.key)
        self._layout_field.show_value(self._output.proposal.tables[""].mapping.layout.key)
        self._layout_row.setVisible(len(layouts) > 1 and not self.table_key)

    def _show_form(self) -> None:
        proposal = self._output.proposal
        table = proposal.tables.get(self.table_key)
        if self._form is not None and (table is None or not self._form.can_show(self._design, table)):
            self._form.hide()
            self._form.deleteLater()
            self._form = None
        if table is None or not table.sample.columns:
            return
        if self._form is None:
            self._form = MappingForm(self._design, table)
            self._form.columns_chosen.connect(self._set_columns)
            self._form.filter_chosen.connect(self._set_filter)
            self._form_layout.addWidget(self._form)
        self._form.show_mapping(table, proposal.derivation.dataset.get_table(self.table_key))
        self._form.show()
        self._form.setEnabled(self.has_settled_columns)

    @property
    def has_settled_columns(self) -> bool:
        """Whether no open question can change which columns the selected table has."""
        return not any(question.answer is None and is_file_option(question) for question in self.list_questions())

    def list_questions(self) -> list[Question]:
        """Return the questions and settings of the selected table."""
        questions = self._output.proposal.derivation.questions
        return [item for item in questions if item.table_key == self.table_key and not is_part_option(item)]

    def _show_questions(self) -> None:
        answered = [item for item in self.list_questions() if item.answer is not None and not is_file_option(item)]
        waived = [question for question in answered if question.roles_by_option]
        others = [question for question in answered if not question.roles_by_option]
        self._answered_questions.show_questions(others[-_MAX_ANSWERED_QUESTIONS:])
        self._waived_questions.show_questions(waived[:_MAX_ANSWERED_QUESTIONS])
        self._waived_panel.setVisible(bool(waived))
        part_questions = [
            question
            for question in self._output.proposal.derivation.questions
            if is_part_option(question) and question.key.partition("-")[2] == self.table_key
        ]
        self._part_questions.show_questions([] if self.table_key in self._output.state.sources else part_questions)

    def _select_design(self, key: str) -> None:
        self._design_label.guess_label.hide()
        self.edited.emit(lambda state: state.with_design(DESIGNS[key]))

    def _select_layout(self, key: str) -> None:
        layout = next(layout for layout in self._design.import_schema.layouts if layout.key == key)
        self.edited.emit(lambda state: state.with_layout(layout))

    def _select_table(self, index: int) -> None:
        self.table_key = self._list_table_keys()[index]
        self.table_selected.emit()

    def _set_columns(self, target: Field, columns: list[int]) -> None:
        self.edited.emit(partial(self._output.with_columns, key=self.table_key, target=target, columns=columns))

    def _set_filter(self, column: int, row_filter: Filter | None) -> None:
        self.edited.emit(partial(self._output.with_filter, key=self.table_key, column=column, row_filter=row_filter))
