"""What the current mapping gives: the next question or error, the resulting study, and the notes on it."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.formatting import format_count
from engine.table.dataset import Question
from engine.table.roles import UNUSED
from gui.forms.questions import create_narrow_menu
from gui.forms.suggestions import SuggestionList
from gui.import_dialog.bar_chart import BarChart
from gui.widgets import theme
from gui.widgets.common import create_button, create_label, create_vbox, escape_mnemonics, wrap_layout
from gui.widgets.flow_layout import FlowLayout
from gui.workers.mapping import MappingOutput

_MAX_ANSWER_BUTTONS = 5
_MAX_BUTTON_TEXT_LENGTH = 60


class _QuestionCard(QWidget):
    """The first of the open `questions`, with a button for each answer or, if there are many, a menu."""

    answered = Signal(object, str)

    def __init__(self, questions: list[Question]) -> None:
        super().__init__(autoFillBackground=True)
        self.questions = questions
        question, *later_questions = questions
        self.setObjectName("issue")
        self.setBackgroundRole(theme.WARNING_BACKGROUND)
        layout = create_vbox(create_label(question.text, theme.PaletteRole.WindowText), self._create_answers(question))
        if later_questions:
            layout.addWidget(
                create_label(f"{format_count(len(later_questions), 'more question')} after this.", theme.MUTED_TEXT)
            )
        layout.setContentsMargins(10, 8, 10, 8)
        self.setLayout(layout)

    def _create_answers(self, question: Question) -> QWidget:
        longest_length = max(map(len, question.options.values()), default=0)
        if len(question.options) > _MAX_ANSWER_BUTTONS or longest_length > _MAX_BUTTON_TEXT_LENGTH:
            menu = create_narrow_menu(question.key, question.options)
            menu.setAccessibleName(question.text)
            menu.setPlaceholderText("Choose…")
            menu.setCurrentIndex(-1)
            menu.edited.connect(partial(self.answered.emit, question))
            return menu
        layout = FlowLayout()
        answers = wrap_layout(layout)
        for option, label in question.options.items():
            button = create_button(escape_mnemonics(label), partial(self.answered.emit, question, option))
            button.setAccessibleDescription(question.text)
            layout.addWidget(button)
        similar_questions = [other for other in self.questions if other.options == question.options]
        if len(similar_questions) > 1 and UNUSED.key in question.roles_by_option and not question.filters_by_option:
            text = f"{question.options[UNUSED.key]}, for all {len(similar_questions)} such columns"
            tooltip_text = "\n".join(other.text for other in similar_questions)
            layout.addWidget(create_button(text, partial(self._ignore_columns, similar_questions), tooltip_text))
        return answers

    def _ignore_columns(self, questions: list[Question]) -> None:
        for question in questions:
            self.answered.emit(question, UNUSED.key)


class SummaryPanel(QWidget):
    answered = Signal(object, str)
    """The `Question`, and the key of the option."""

    def __init__(self) -> None:
        super().__init__()
        self._card: _QuestionCard | None = None
        self._error_label = create_label(role=theme.ERROR_TEXT)
        self._error_label.setObjectName("error")
        self._headline_label = create_label()
        self._headline_label.setObjectName("summary-headline")
        self._groups_label = create_label()
        self._groups_label.setObjectName("groups")
        self._chart = BarChart()
        self.suggestions = SuggestionList()
        self._notes_label = create_label(role=theme.MUTED_TEXT)
        self._notes_label.setObjectName("import-notes")
        self._layout = create_vbox(
            self._error_label,
            self._headline_label,
            self._groups_label,
            self._chart,
            self.suggestions,
            self._notes_label,
        )
        self._layout.setStretchFactor(self._chart, 100)
        self._layout.addStretch(1)
        self.setLayout(self._layout)

    def show_output(self, output: MappingOutput) -> None:
        derivation = output.proposal.derivation
        self._show_questions([question for question in derivation.questions if question.answer is None])
        summary = None if output.error else output.summary
        self.show_error(output.error or (summary.warning if summary else ""))
        self._chart.setVisible(summary is not None and any(any(bar.segments) for bar in summary.bars))
        if summary is not None:
            self._chart.show_summary(summary)
        texts = {
            self._headline_label: summary.headline if summary else "",
            self._groups_label: summary.group_description if summary else "",
            self._notes_label: "\n".join(derivation.notes),
        }
        for label, text in texts.items():
            label.setText(text)
            label.setVisible(bool(text))

    def show_error(self, message: str) -> None:
        self._error_label.setText(message)
        self._error_label.setVisible(bool(message))

    def _show_questions(self, questions: list[Question]) -> None:
        """Display only the first of `questions`, since its answer may settle the others."""
        card = self._card
        if card is not None:
            if card.questions == questions:
                return
            card.hide()
            card.deleteLater()
        self._card = _QuestionCard(questions) if questions else None
        if self._card is not None:
            self._card.answered.connect(self.answered)
            self._layout.insertWidget(0, self._card)
            self._card.show()
