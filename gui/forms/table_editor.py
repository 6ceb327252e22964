"""The data editor for a table: the sheet, its buttons and menus, and the importer's questions about it."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QCheckBox, QMenu, QPushButton

from engine.design import Design
from engine.errors import StudyError
from engine.table.cells import CellIndex
from engine.table.dataset import Dataset, Question
from engine.table.roles import GROUP, NON_CAPTURE_ROLES, UNUSED
from gui.document.drafts import Draft, TableData
from gui.document.edits import TableEdit, ValueEdit
from gui.forms.data_editors import DataEditor
from gui.forms.questions import QuestionList
from gui.forms.sheet.sheet import Sheet
from gui.forms.sheet.view import get_table_title, list_table_roles
from gui.forms.suggestions import SuggestionList
from gui.widgets import theme
from gui.widgets.collapsible import CollapsiblePanel
from gui.widgets.common import create_button, create_hbox, create_label, escape_mnemonics, format_tooltip, wrap_layout
from gui.widgets.segmented_buttons import SegmentedButtons

if TYPE_CHECKING:
    from gui.workers.analysis_output import AnalysisOutput

_MAX_DIGIT_NAMES = 12
_MAX_GROUPING_LABEL_LENGTH = 19


class TableEditor(DataEditor):
    wide_mode_changed = Signal(bool)

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self._table_key = ""
        """The key of the table that the sheet displays."""
        self._blank_extra_tables = design.tabulate({}).extra_tables
        self._output: AnalysisOutput | None = None
        self.sheet = Sheet()
        self.sheet.roles = design.roles
        self.sheet.setAccessibleName(f"{design.title}: the data")
        self.sheet.edited.connect(self._commit_dataset)
        self.sheet.block_pasted.connect(self._commit_paste)
        self.sheet.table_pasted.connect(partial(self.request_import, "paste"))
        self.sheet.selectionModel().selectionChanged.connect(self._update_exclude_button)
        self._revealed_cell: CellIndex | None = None

        self._caption_label = create_label(role=theme.MUTED_TEXT)
        self._merge_summary_label = create_label()
        self._merge_summary_label.setObjectName("news")
        self._grouping_button = _create_menu_button("grouping", "Group by", self._populate_grouping_menu)
        self._total_check_box = QCheckBox("Total")
        self._total_check_box.setObjectName("total")
        self._total_check_box.setToolTip(
            format_tooltip("Add the groups up. Switch it off if they can hold the same individuals.")
        )
        self._total_check_box.clicked.connect(
            lambda checked: self.committed.emit(ValueEdit({"total": checked}), "total")
        )
        self.widen_button = create_button(
            "Widen",
            lambda: self.wide_mode_changed.emit(self.widen_button.isChecked()),
            "Open the table to the full width.",
        )
        self.widen_button.setCheckable(True)
        self._exclude_button = create_button(
            "Leave out", self.sheet.toggle_exclusion, "Leave the chosen rows out of the estimate, or put them back."
        )
        columns_button = create_button(
            "Columns…", partial(self.request_import, "columns"), "Change which columns and rows are used."
        )
        self._table_buttons = SegmentedButtons("Table")
        self._table_buttons.chosen.connect(self._select_table)
        self._extra_file_button = create_button("Import…", lambda: self.request_import("extra", self._table_key))
        self._suggestions = SuggestionList()
        self._suggestions.design_chosen.connect(partial(self.request_import, "switch"))
        self._open_questions = QuestionList()
        self._open_questions.answered.connect(self._commit_answer)
        self._answered_questions = QuestionList()
        self._answered_questions.answered.connect(self._commit_answer)
        self._answered_panel = CollapsiblePanel("How the table is read", self._answered_questions)

        self.add_spanning_row(self._grouping_button, self._total_check_box, None, self.widen_button)
        self._table_row = wrap_layout(create_hbox(self._table_buttons, None, self._extra_file_button))
        self.add_spanning_widget(self._table_row)
        self.add_spanning_widget(self._caption_label)
        self.add_spanning_widget(self.sheet, stretch=1)
        self.add_error_row("table", "groups", *design.data_keys, *design.other_keys)
        self.add_spanning_widget(self._open_questions)
        self.add_spanning_widget(self._merge_summary_label)
        self.add_spanning_row(
            columns_button,
            create_button("Add row", self.sheet.add_row),
            self._exclude_button,
            _create_menu_button("more", "More", self._populate_more_menu),
        )
        self.add_spanning_widget(self._suggestions)
        self.add_spanning_widget(self._answered_panel)
        self._answered_panel.hide()

    def show_draft(self, draft: Draft) -> None:
        super().show_draft(draft)
        keys = list(self._collect_tables())
        if self._table_key not in keys:
            self._set_table_key("")
        dataset = self._get_table(self._table_key)
        names = draft.options.get("names")
        if isinstance(names, list) and 1 < len(names) <= _MAX_DIGIT_NAMES:
            self.sheet.show_edited_dataset(dataset, list(map(str, names)))
        else:
            self.sheet.show_edited_dataset(dataset, ())
        self._grouping_button.setText(escape_mnemonics(_format_grouping_label(dataset)))
        self._grouping_button.setEnabled(not self._table_key)
        self._extra_file_button.setText(f"Import {self._table_key}…")
        self._extra_file_button.setVisible(bool(self._table_key))
        self._table_row.setVisible(len(keys) > 1)
        if len(keys) > 1:
            self._table_buttons.show_labels(list(map(get_table_title, keys)), keys.index(self._table_key))
        source = dataset.origin.name if dataset.origin else draft.source_name
        self._caption_label.setText(
            f"From {source[:60]}. Click a heading to change its role." if source else self.design.hint
        )
        merge_summary = draft.data.merge_summary if isinstance(draft.data, TableData) else ""
        self._merge_summary_label.setText(merge_summary)
        self._merge_summary_label.setVisible(bool(merge_summary))
        self._update_exclude_button()

    def _collect_tables(self) -> dict[str, Dataset]:
        """Return the tables by key. An extra table that the design needs and the draft lacks is blank."""
        dataset = self.draft.dataset
        assert dataset is not None
        return {"": dataset, **self._blank_extra_tables, **dataset.extra_tables}

    def _get_table(self, key: str) -> Dataset:
        return self._collect_tables()[key]

    def _set_table_key(self, key: str) -> None:
        self.sheet.setCurrentIndex(QModelIndex())
        self._table_key = key
        self.sheet.roles = list_table_roles(self.design, key)

    def _select_table(self, index: int) -> None:
        self._set_table_key(list(self._collect_tables())[index])
        self.show_draft(self.draft)
        if self._output is not None:
            self.show_output(self._output)

    def show_output(self, output: "AnalysisOutput") -> StudyError | None:
        self._output = output
        self._suggestions.show_suggestions({str(note.suggested_design): note.text for note in output.suggestions})
        if output.study_result is not None:
            self._total_check_box.setVisible(output.study_result.groups is not None and self.design.measure.is_count)
            self._total_check_box.setChecked(output.study_result.settings.adds_groups)

        cell_errors = _collect_cell_errors(output, self._table_key)
        self.sheet.show_derivation(output.derivation, cell_errors)
        blocking_cell = next(reversed(cell_errors), None) if output.error else None
        if blocking_cell is not None and blocking_cell != self._revealed_cell:
            self.sheet.scroll_to_cell(blocking_cell)
        self._revealed_cell = blocking_cell

        open_question = None
        answered_questions = []
        if output.derivation is not None:
            open_question = output.derivation.open_question
            answered_questions = [question for question in output.derivation.questions if question.answer is not None]
        self._open_questions.show_questions([open_question] if open_question else [])
        self._answered_questions.show_questions(answered_questions)
        self._answered_questions.setVisible(self._answered_panel.is_expanded)
        self._answered_panel.setVisible(bool(answered_questions))
        self._update_exclude_button()
        return None if open_question else output.error

    def _commit_dataset(self, dataset: Dataset, undo_name: str) -> None:
        self.committed.emit(TableEdit(self._get_table("").with_table(self._table_key, dataset)), undo_name)

    def _commit_paste(self, dataset: Dataset) -> None:
        self.committed.emit(
            TableEdit(self._get_table("").with_table(self._table_key, dataset), has_new_data=True), "paste"
        )

    def _commit_answer(self, question: Question, option: str) -> None:
        self.committed.emit(TableEdit(self._get_table("").with_answer(question, option)), "answer")

    def _update_exclude_button(self) -> None:
        self._exclude_button.setText("Put back" if self.sheet.is_selection_excluded else "Leave out")

    def _populate_grouping_menu(self, menu: QMenu) -> None:
        dataset = self.sheet.dataset
        for index, column in enumerate(dataset.columns):
            if column.role in NON_CAPTURE_ROLES:
                is_group = column.role == GROUP
                toggle_role = partial(self.sheet.set_column_role, index, UNUSED if is_group else GROUP)
                action = menu.addAction(escape_mnemonics(dataset.get_column_title(index)[:60]), toggle_role)
                action.setCheckable(True)
                action.setChecked(is_group)
        menu.addSeparator()
        menu.addAction("A new column", partial(self.sheet.add_column, GROUP))

    def _populate_more_menu(self, menu: QMenu) -> None:
        reload_action = menu.addAction("&Reload the file", partial(self.request_import, "reload"))
        reload_action.setEnabled(any(table.origin is not None for table in self._collect_tables().values()))
        # A table that is still blank has no columns for a file to match, and is filled by its Import button.
        has_table = not self._table_key or self._table_key in self._get_table("").extra_tables
        for text, command in (("Reload from a &newer file…", "replace"), ("&Append a file…", "append")):
            menu.addAction(text, partial(self.request_import, command, self._table_key)).setEnabled(has_table)
        menu.addSeparator()
        column_menu = menu.addMenu("Add a &column")
        for role in self.sheet.roles[1:]:
            column_menu.addAction(role.title, partial(self.sheet.add_column, role))
        menu.addAction("&Delete rows", self.sheet.delete_selected_rows)
        menu.addAction("C&lear", self.cleared.emit)


def _format_grouping_label(dataset: Dataset) -> str:
    titles = [dataset.get_column_title(index) for index, column in enumerate(dataset.columns) if column.role == GROUP]
    if titles == [GROUP.title]:
        return "Grouped"
    description = ", ".join(titles)
    if len(description) > _MAX_GROUPING_LABEL_LENGTH:
        description = f"{len(titles)} columns"
    return f"Group by {description}".strip()


def _collect_cell_errors(output: "AnalysisOutput", table_key: str) -> dict[CellIndex, str]:
    """Return a message for each invalid cell: first of the groups, then of the study, then of any open question."""
    derivation = output.derivation
    if derivation is None:
        return {}
    errors: list[tuple[StudyError, str | None]] = []
    if output.study_result is not None and output.study_result.groups is not None:
        errors += [(group.error, group.name) for group in output.study_result.groups.members if group.error]
    if output.error is not None:
        errors.append((output.error, None))
    cell_errors = {}
    for error, group_name in errors:
        if not table_key and (cell := derivation.locate_error(error, group_name)):
            cell_errors[cell] = error.reason
    question = derivation.open_question
    if question is not None and question.cell is not None and question.table_key == table_key:
        cell_errors[question.cell] = question.text
    return cell_errors


def _create_menu_button(object_name: str, text: str, populate: Callable[[QMenu], None]) -> QPushButton:
    """Return a button whose menu is rebuilt by `populate` each time that it opens."""
    menu_button = QPushButton(text, autoDefault=False)
    menu_button.setObjectName(object_name)
    menu = QMenu(menu_button)

    def rebuild_menu() -> None:
        menu.clear()
        populate(menu)

    menu.aboutToShow.connect(rebuild_menu)
    menu_button.setMenu(menu)
    return menu_button
