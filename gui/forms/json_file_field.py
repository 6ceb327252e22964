"""A field whose value is the content of a JSON file that the user chooses."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.errors import StudyError
from engine.study.serialization import read_json_file
from gui.widgets.common import create_button, create_hbox, show_message
from gui.widgets.file_dialogs import prompt_open_path


class JsonFileField(QWidget):
    edited = Signal(object)
    """The parsed content, or None if it is removed."""

    def __init__(self, title: str, file_filter: str) -> None:
        super().__init__()
        self._title = title
        self._file_filter = file_filter
        self._choose_button = create_button("Choose…", self._choose_file)
        self._remove_button = create_button("Remove", lambda: self.edited.emit(None))
        self.setLayout(create_hbox(self._choose_button, self._remove_button))
        self.setFocusProxy(self._choose_button)

    def show_value(self, value: object) -> None:
        self._choose_button.setText("Choose…" if value is None else "Replace…")
        self._remove_button.setVisible(value is not None)

    def _choose_file(self) -> None:
        if (path := prompt_open_path(self, self._title, self._file_filter)) is None:
            return
        try:
            self.edited.emit(read_json_file(path))
        except StudyError as error:
            show_message(self, "Not opened", error.reason)
