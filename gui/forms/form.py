"""A design's form, built from its declaration: a data editor, the options, and any error beside its field."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.design import Design
from engine.errors import StudyError, SuggestedFix
from engine.options import CONFIDENCE, DIVISOR_OPTIONS, TITLE, Option
from gui.document import drafts
from gui.document.drafts import Draft, Values
from gui.document.edits import ValueEdit, convert_fix, replace_data
from gui.forms.data_editors import CountsEditor, DataEditor, ListEditor
from gui.forms.section import FormSection
from gui.forms.table_editor import TableEditor
from gui.widgets import theme
from gui.widgets.collapsible import CollapsiblePanel
from gui.widgets.common import create_button, create_hbox, create_label, create_vbox, wrap_layout
from gui.widgets.fields import ConfidenceField
from gui.widgets.fix_buttons import FixButtons

if TYPE_CHECKING:
    from gui.workers.analysis_output import AnalysisOutput


class _ErrorMessage(QWidget):
    """A form's single error message, with a button for each suggested fix. It moves to the field in error."""

    def __init__(self, section: FormSection, apply_fix: Callable[[SuggestedFix], object]) -> None:
        super().__init__(section)
        self._section = section
        self._grid_row = -1
        self._label = create_label(role=theme.ERROR_TEXT)
        self._label.setObjectName("error")
        self._fix_buttons = FixButtons(is_vertical=True)
        self._fix_buttons.fix_chosen.connect(apply_fix)
        self.setLayout(create_vbox(self._label, create_hbox(self._fix_buttons, None), spacing=3))
        self.hide()

    def show_in_section(self, section: FormSection, key: str, text: str, fixes: Sequence[SuggestedFix]) -> None:
        """Show `text` and `fixes` in the error row that `section` has for `key`."""
        self._label.setText(text)
        self._fix_buttons.show_fixes(fixes)
        grid_row = section.error_rows[key]
        # Moving triggers a layout of the entire form, and an error often persists for many keystrokes.
        if section is not self._section or grid_row != self._grid_row:
            self._section.grid.removeWidget(self)
            section.grid.addWidget(self, grid_row, 0, 1, 2)
            self._section = section
            self._grid_row = grid_row
        self.show()


class Form(QWidget):
    edited = Signal(object, str)
    """An `Edit`, and the name of its undo step. An empty name means typing."""
    draft_replaced = Signal(object, str)
    """A complete new draft, and the name of its undo step."""
    cleared = Signal()
    import_requested = Signal(str, str)
    """See `DataEditor.import_requested`."""
    wide_mode_changed = Signal(bool)
    """Whether the table is to take the full width of the tab."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        self.draft = Draft()
        self._error: StudyError | None = None
        self._editors: dict[type[DataEditor], DataEditor] = {}
        self._editor: DataEditor | None = None
        self._collapsible_panels: dict[FormSection, CollapsiblePanel] = {}
        self._editor_layout = create_vbox()
        self._options_layout = create_vbox(spacing=8)
        self._options_widget = wrap_layout(self._options_layout)
        self._layout = create_vbox(self._editor_layout, self._options_widget, None, spacing=8)
        self.setLayout(self._layout)

        options = _list_options(design)
        self._main_section = self._add_section("", options)
        self._main_section.add_field(CONFIDENCE, ConfidenceField())
        titles = dict.fromkeys(option.section for option in options if option.section)
        sections = [self._add_section(title, options) for title in titles]
        if design.sample_generator is not None:
            draw_button = create_button(
                "Draw", self._draw_sample, "Replace the data with a simulated sample. Each click draws another."
            )
            draw_button.setObjectName("draw")
            sections[-1].add_spanning_row(None, draw_button)
        self._error_message = _ErrorMessage(self._main_section, lambda fix: self.edited.emit(convert_fix(fix), "fix"))

    def show_draft(self, draft: Draft) -> None:
        if draft is self.draft:
            return
        self.draft = draft
        editor_type = _select_editor_type(self.design, draft)
        if type(self._editor) is not editor_type:
            self._switch_editor(editor_type)
        for section in self._sections:
            section.show_draft(draft)

    def show_output(self, output: "AnalysisOutput") -> None:
        assert self._editor is not None
        for section in self._collapsible_panels:
            section.show_inputs(output.study)
        derived_values = _collect_derived_values(self.design, output.derivation.data) if output.derivation else {}
        for section in (self._main_section, *self._collapsible_panels):
            section.set_derived_values(derived_values)
        self._show_error(self._editor.show_output(output))

    def exit_wide_mode(self) -> None:
        if isinstance(self._editor, TableEditor) and self._editor.widen_button.isChecked():
            self._editor.widen_button.click()

    def expand_nonempty_sections(self) -> None:
        """Expand only the sections that have a value, so that no hidden option affects the result."""
        for section, panel in self._collapsible_panels.items():
            keys = (key for key in section.error_rows if key != TITLE.key)
            panel.toggle_button.setChecked(any(self.draft.field_values.get(key) is not None for key in keys))

    @property
    def _sections(self) -> list[FormSection]:
        sections = [self._main_section, *self._collapsible_panels]
        if self._editor is not None:
            sections.append(self._editor)
        return sections

    def _add_section(self, title: str, options: Sequence[Option]) -> FormSection:
        """Add those of `options` whose section is `title`. A section with a title is collapsible."""
        section = FormSection([option for option in options if option.section == title])
        section.edited.connect(self._on_field_edited)
        if title:
            section.grid.setContentsMargins(8, 0, 0, 0)
            panel = CollapsiblePanel(title, section)
            panel.toggle_button.clicked.connect(self._position_error)
            self._collapsible_panels[section] = panel
            self._options_layout.addWidget(panel)
        else:
            self._options_layout.addWidget(section)
        return section

    def _switch_editor(self, editor_type: type[DataEditor]) -> None:
        if self._editor is not None:
            self._editor.hide()
            self.exit_wide_mode()
        if editor_type not in self._editors:
            self._editors[editor_type] = self._create_editor(editor_type)
        self._editor = self._editors[editor_type]
        self._editor.show()
        # Spare height goes to a table, and otherwise to the stretch below the options.
        is_table = editor_type is TableEditor
        self._layout.setStretch(0, 1 if is_table else 0)
        self._layout.setStretch(2, 0 if is_table else 1)
        # A table has columns for these counts.
        for section in self._collapsible_panels:
            for option in self.design.count_options:
                section.set_field_visible(option.key, is_visible=not is_table)

    def _create_editor(self, editor_type: type[DataEditor]) -> DataEditor:
        editor = editor_type(self.design)
        editor.edited.connect(self._on_field_edited)
        editor.committed.connect(self.edited)
        editor.cleared.connect(self.cleared)
        editor.import_requested.connect(self.import_requested)
        if isinstance(editor, TableEditor):
            editor.wide_mode_changed.connect(self._set_wide_mode)
        self._editor_layout.addWidget(editor)
        return editor

    def _on_field_edited(self, changes: Values) -> None:
        self.edited.emit(ValueEdit(changes), "")

    def _draw_sample(self) -> None:
        assert self.design.sample_generator is not None
        try:
            sample = drafts.from_values(self.design, self.design.sample_generator.draw(self.draft.field_values))
        except StudyError as error:
            self._show_error(error)
        else:
            self.draft_replaced.emit(replace_data(self.draft, sample), "draw")

    def _set_wide_mode(self, is_wide: bool) -> None:
        self._options_widget.setVisible(not is_wide)
        self.wide_mode_changed.emit(is_wide)

    def _show_error(self, error: StudyError | None) -> None:
        self._error = error
        for section, panel in self._collapsible_panels.items():
            if error is not None and error.field in section.error_rows:
                panel.expand()
        self._position_error()

    def _position_error(self) -> None:
        """Show the error under its field or, if that field is collapsed or absent, under the main section."""
        error = self._error
        if error is None:
            self._error_message.hide()
            return
        for section in self._sections:
            panel = self._collapsible_panels.get(section)
            if error.field in section.error_rows and (panel is None or panel.is_expanded):
                self._error_message.show_in_section(section, error.field, error.reason, error.fixes)
                return
        self._error_message.show_in_section(self._main_section, CONFIDENCE.key, str(error), error.fixes)


def _list_options(design: Design) -> list[Option]:
    options = [*(option for option in design.count_options if option.section), *design.options, TITLE]
    if design.measure.is_count and not design.has_series:
        options += DIVISOR_OPTIONS
    if design.sample_generator is not None:
        options += design.sample_generator.options
    return options


def _collect_derived_values(design: Design, inputs: Values) -> Values:
    """Return the options that the derived `inputs` or all their groups set. One that differs by group is None."""
    groups = list(inputs.get("groups", {}).values()) or [inputs]
    values = {}
    for key in (option.key for option in _list_options(design)):
        if key in inputs:
            values[key] = inputs[key]
        elif all(key in group for group in groups):
            values[key] = groups[0][key] if all(group[key] == groups[0][key] for group in groups) else None
    return values


def _select_editor_type(design: Design, draft: Draft) -> type[DataEditor]:
    if draft.dataset is not None:
        return TableEditor
    return CountsEditor if design.count_options else ListEditor
