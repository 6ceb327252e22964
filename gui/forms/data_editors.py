"""The base class of a form's data editor, and the editors for a few counts and for a typed list."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QSignalBlocker, Signal
from PySide6.QtWidgets import QPlainTextEdit

from engine.design import Design
from engine.errors import StudyError
from gui.document import drafts
from gui.document.drafts import Draft
from gui.document.edits import TableEdit, TextEdit
from gui.forms.section import FormSection
from gui.widgets import theme
from gui.widgets.common import create_button, create_label
from gui.widgets.fields import MAX_PASTE_LENGTH, CountSlider, forward_window_shortcuts

if TYPE_CHECKING:
    from gui.workers.analysis_output import AnalysisOutput


class DataEditor(FormSection):
    committed = Signal(object, str)
    """An `Edit`, and the name of its undo step. An empty name means typing."""
    cleared = Signal()
    import_requested = Signal(str, str)
    """A command for the importer, and its argument. `Importer.handle_request` lists them."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        self.draft = Draft()

    def show_draft(self, draft: Draft) -> None:
        self.draft = draft
        super().show_draft(draft)

    def show_output(self, output: "AnalysisOutput") -> StudyError | None:
        """Return the error of `output` for the form to display, unless this editor displays it."""
        return output.error

    def request_import(self, command: str, text: str = "") -> None:
        self.import_requested.emit(command, text)


class CountsEditor(DataEditor):
    """A field and a slider for each of the design's counts. The form shows those that have a `section`."""

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        for option in design.count_options:
            if option.section:
                continue
            self.add_option(option)
            slider = CountSlider()
            slider.setAccessibleName(f"{option.label} slider")
            self.add_spanning_widget(slider)
            self.bind_field(option.key, slider)
        groups_button = create_button(
            "Several groups",
            self._convert_to_table,
            "Make these counts the first row of a table, with a row for each population.",
        )
        self.add_spanning_row(groups_button, None)

    def _convert_to_table(self) -> None:
        dataset = self.design.tabulate({"groups": {"A": self.draft.field_values}})
        self.committed.emit(TableEdit(dataset), "make a table")


class _ListTextEdit(QPlainTextEdit):
    table_pasted = Signal(str)
    """Pasted text that is tabular or too long to insert."""

    def insertFromMimeData(self, source: QMimeData) -> None:
        text = source.text()
        if len(text) > MAX_PASTE_LENGTH or ("\t" in text and "\n" in text.strip()):
            self.table_pasted.emit(text)
        else:
            self.insertPlainText(text)


class ListEditor(DataEditor):
    """A text box for a list of values, such as serial numbers."""

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        assert design.typed_list is not None
        text_edit = _ListTextEdit(tabChangesFocus=True, undoRedoEnabled=False)
        text_edit.setObjectName(design.data_keys[0])
        text_edit.setAccessibleName(design.typed_list.label)
        text_edit.setAcceptDrops(False)
        text_edit.viewport().setAcceptDrops(False)
        text_edit.setPlaceholderText(design.typed_list.placeholder)
        theme.bind_to_appearance(text_edit, lambda: text_edit.setFixedHeight(theme.APPEARANCE.get_lines_height(8)))
        forward_window_shortcuts(text_edit)
        text_edit.textChanged.connect(lambda: self.committed.emit(TextEdit(text_edit.toPlainText()), ""))
        text_edit.table_pasted.connect(partial(self.request_import, "paste"))
        self._text_edit = text_edit

        self.add_spanning_widget(create_label(design.typed_list.label))
        self.add_spanning_widget(text_edit)
        self.add_error_row(*design.data_keys, *design.other_keys)
        parts_button = create_button(
            "Parts…",
            lambda: self.request_import("preview", text_edit.toPlainText()),
            "Make this list a table, and say which part of each entry counts, or read them as hexadecimal.",
        )
        self.add_spanning_row(create_button("Clear", self.cleared.emit), parts_button, None)

    def show_draft(self, draft: Draft) -> None:
        has_new_data = draft.data is not self.draft.data
        super().show_draft(draft)
        if not has_new_data:
            return
        text = drafts.format_typed_list(self.design, draft)
        if text != self._text_edit.toPlainText():
            with QSignalBlocker(self._text_edit):
                self._text_edit.setPlainText(text)
