"""The importer's questions and settings, each with a menu of answers."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QBoxLayout, QWidget

from engine.table.dataset import Question
from gui.widgets import theme
from gui.widgets.common import create_label, create_vbox
from gui.widgets.fields import ChoiceField


def create_narrow_menu(object_name: str, options: Mapping[str, str]) -> ChoiceField:
    """Return a menu whose width does not depend on the length of its entries."""
    menu = ChoiceField(options)
    menu.setObjectName(object_name)
    menu.setSizeAdjustPolicy(ChoiceField.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    menu.setMinimumContentsLength(10)
    return menu


class _QuestionField(QWidget):
    answered = Signal(object, str)

    def __init__(self, question: Question) -> None:
        super().__init__(autoFillBackground=True)
        self._question = question
        self._label = create_label()
        self._menu = create_narrow_menu(question.key, {})
        self._menu.setPlaceholderText("Choose…")
        self._menu.edited.connect(lambda option: self.answered.emit(self._question, option))
        self._layout = create_vbox(self._label, self._menu, spacing=2)
        self.setLayout(self._layout)

    def show_question(self, question: Question) -> None:
        # Most edits leave the question unchanged, and populating the menu triggers a layout of the entire form.
        is_changed = not self._menu.count() or question != self._question
        self._question = question
        with QSignalBlocker(self._menu):
            if is_changed:
                self._populate(question)
            self._menu.setCurrentIndex(self._menu.findData(question.answer))

    def _populate(self, question: Question) -> None:
        is_open = question.answer is None
        self._label.setText(question.text)
        self._menu.setAccessibleName(question.text)
        self.setBackgroundRole(theme.WARNING_BACKGROUND if is_open else theme.PaletteRole.Window)
        self._layout.setContentsMargins(*((6, 4, 4, 4) if is_open else (0, 2, 0, 2)))
        self._label.setForegroundRole(theme.PaletteRole.WindowText)
        self._menu.clear()
        for key, label in question.options.items():
            self._menu.addItem(label, key)


class QuestionList(QWidget):
    answered = Signal(object, str)
    """The `Question`, and the key of the option."""

    def __init__(self, *, is_horizontal: bool = False) -> None:
        super().__init__()
        self._fields: dict[str, _QuestionField] = {}
        self._layout = create_vbox(spacing=10 if is_horizontal else 2)
        if is_horizontal:
            self._layout.setDirection(QBoxLayout.Direction.LeftToRight)
        self.setLayout(self._layout)
        self.hide()

    def show_questions(self, questions: Sequence[Question]) -> None:
        if not questions and not self._fields:
            return
        for key in self._fields.keys() - {question.key for question in questions}:
            self._fields[key].hide()
            self._fields.pop(key).deleteLater()
        for index, question in enumerate(questions):
            if question.key not in self._fields:
                self._fields[question.key] = _QuestionField(question)
                self._fields[question.key].answered.connect(self.answered)
                self._layout.insertWidget(index, self._fields[question.key])
            self._fields[question.key].show_question(question)
        self.setVisible(bool(questions))
