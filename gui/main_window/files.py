"""New, Open and Save. Unsaved changes are never discarded without confirmation, and a failure changes nothing."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Qt
from PySide6.QtWidgets import QMainWindow, QMessageBox, QWidget

from engine.errors import StudyError
from engine.progress import Progress
from engine.storage import check_output_path, write_atomically
from engine.study.serialization import encode_study
from gui.document import serialization
from gui.document.document import Document
from gui.document.drafts import Draft, Values
from gui.document.state import DesignStates, DocumentState, find_figure_example
from gui.document.storage import ChangedOnDiskError, read_document, write_document
from gui.widgets.common import show_message, show_question
from gui.widgets.file_dialogs import prompt_open_path, prompt_save_path
from gui.workers.worker import WRITE_KEY_PREFIX, Worker, describe_error

_MAX_RECENT_FILES = 8
_STUDY_FILE_TYPES = {"unseen": "Unseen study"}
Button = QMessageBox.StandardButton
Callback = Callable[[], object]


def validate_output_path(parent: QWidget, document: Document, path: Path, *, may_replace_study: bool = False) -> bool:
    """Return whether `path` is neither a data file nor the open study. If it is one, show an error."""
    input_paths = document.list_data_paths(path.parent)
    if document.path is not None and not may_replace_study:
        input_paths.append(document.path)
    try:
        check_output_path(path, input_paths)
    except StudyError as error:
        show_message(parent, "Not saved", error.reason)
        return False
    return True


def list_recent_paths() -> list[Path]:
    return [Path(name) for name in str(QSettings().value("recent", "")).splitlines()]


def _add_recent_path(path: Path) -> None:
    paths = list(dict.fromkeys([path.absolute(), *list_recent_paths()]))
    QSettings().setValue("recent", "\n".join(map(str, paths[:_MAX_RECENT_FILES])))


class FileActions(QObject):
    def __init__(self, window: QMainWindow, document: Document, worker: Worker) -> None:
        super().__init__(window)
        self._window = window
        self._document = document
        self._worker = worker
        self.digests: dict[Path, str] = {}
        """The SHA-256 digest of each file when this window last read or wrote it."""
        document.changed.connect(self._update_title)
        self._update_title()

    def _update_title(self) -> None:
        path = self._document.path
        # Qt replaces [*] with its mark for unsaved changes, and a doubled one with a literal [*].
        name = path.name.replace("[*]", "[*][*]") if path else "Untitled"
        self._window.setWindowTitle(f"{name}[*] – Unseen")
        # Qt would rebuild the title even for an unchanged value, and this runs at every keystroke.
        if (is_modified := self._document.is_modified) != self._window.isWindowModified():
            self._window.setWindowModified(is_modified)

    def confirm_discard(self, on_confirmed: Callback, design: str | None = None) -> None:
        """Call `on_confirmed` once unsaved changes are saved or discarded: all of them, or the inputs of `design`."""
        if design is None:
            has_unsaved_changes = self._document.is_modified
            consequence = "Otherwise they will be lost."
        else:
            has_unsaved_changes = self._document.has_unsaved_inputs(design)
            consequence = "The inputs that you entered are about to be replaced."
        if not has_unsaved_changes:
            on_confirmed()
            return
        box = QMessageBox(QMessageBox.Icon.Question, "Unsaved work", "Save your changes first?", parent=self._window)
        box.setInformativeText(consequence)
        box.setStandardButtons(Button.Save | Button.Discard | Button.Cancel)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.finished.connect(partial(self._on_confirmation_finished, on_confirmed))
        box.open()

    def _on_confirmation_finished(self, on_confirmed: Callback, clicked_button: int) -> None:
        if clicked_button == Button.Save:
            self.save(on_confirmed)
        elif clicked_button == Button.Discard:
            on_confirmed()

    def create_document(self) -> None:
        self.confirm_discard(
            lambda: self._document.reset(DocumentState(self._document.design, DesignStates(is_new=True)))
        )

    def load_example(self, design: str, draft: Draft) -> None:
        replaces_style = find_figure_example(design, draft) is not None and self._document.has_unsaved_style(design)
        self.confirm_discard(
            partial(self._document.set_draft, design, draft, "example"), None if replaces_style else design
        )

    def switch_design(self, changes: Values) -> None:
        self.confirm_discard(partial(self._document.switch_design, changes), changes["design"])

    def choose_and_open(self) -> None:
        if path := prompt_open_path(self._window, "Open a study", "Studies (*.unseen *.json);;All files (*)"):
            self.open(path)

    def open(self, path: Path) -> None:
        self._worker.submit(
            "open",
            lambda _progress: read_document(path),
            lambda result: self._on_document_read(path.absolute(), *result),
            partial(self._show_error, "Not opened"),
        )

    def _on_document_read(self, path: Path, state: DocumentState, digest: str) -> None:
        was_modified = self._document.is_modified

        def replace_document() -> None:
            if self._document.path == path and was_modified and not self._document.is_modified:
                # The user has just saved to `path`, so `state` is stale.
                return
            self.digests[path] = digest
            self._document.reset(state, path)
            _add_recent_path(path)

        self.confirm_discard(replace_document)

    @property
    def _default_stem(self) -> str:
        return self._document.path.stem if self._document.path else "study"

    def save(self, on_saved: Callback | None = None) -> None:
        if self._document.path is None:
            self.save_as(on_saved)
        else:
            self.save_to(self._document.path, on_saved)

    def save_as(self, on_saved: Callback | None = None) -> None:
        if path := prompt_save_path(self._window, "Save the study", self._default_stem, _STUDY_FILE_TYPES):
            self.save_to(path, on_saved, overwrite=path.absolute() != self._document.path)

    def save_copy_for_sharing(self) -> None:
        state = self._document.state
        stem = f"{self._default_stem}-shared"
        path = prompt_save_path(self._window, "Save a copy for sharing", stem, _STUDY_FILE_TYPES)
        if path and validate_output_path(self._window, self._document, path):
            message = f"Saved {path.name}, with the inputs of this estimate and no IDs, unused columns or pins."

            def write_copy(progress: Progress) -> None:
                write_atomically(path, encode_study(serialization.build_shared_study(state)), progress)

            self._worker.submit(
                f"{WRITE_KEY_PREFIX}{path}",
                write_copy,
                lambda _: self._window.statusBar().showMessage(message),
                partial(self._show_error, "Not saved"),
            )

    def save_to(self, path: Path, on_saved: Callback | None = None, *, overwrite: bool = False) -> None:
        """Unless `overwrite` is set, ask before replacing a file that has changed since it was read or written."""
        if not validate_output_path(self._window, self._document, path, may_replace_study=True):
            return
        path = path.absolute()
        state = self._document.state
        generation = self._document.generation

        def write_file(progress: Progress) -> None:
            # The digest is stored on the worker, so that a save which is already queued expects the new one.
            expected_digest = None if overwrite else self.digests.get(path)
            self.digests[path] = write_document(path, state, progress, expected_digest)

        def on_written(_: None) -> None:
            _add_recent_path(path)
            if generation == self._document.generation:
                self._document.mark_saved(state, path)
            if on_saved is not None:
                self.confirm_discard(on_saved)

        def on_error(error: Exception) -> None:
            if isinstance(error, ChangedOnDiskError):
                choices = {
                    "Save as…": partial(self.save_as, on_saved),
                    "Replace it": partial(self.save_to, path, on_saved, overwrite=True),
                }
                show_question(self._window, "Changed on disk", error.reason, choices)
            else:
                self._show_error("Not saved", error)

        self._worker.submit(f"{WRITE_KEY_PREFIX}{path}", write_file, on_written, on_error)

    def _show_error(self, title: str, error: Exception) -> None:
        show_message(self._window, title, f"{describe_error(error)}\n\nYour open work is as it was.")
