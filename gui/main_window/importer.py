"""Importing a file, the clipboard or a drop into a design's table, with a dialog if the user must decide anything."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMainWindow

from engine.designs import DESIGNS
from engine.formatting import format_count
from engine.progress import Cancelled, Progress
from engine.study.serialization import SUFFIXES
from engine.table.dataset import Dataset
from gui.document.document import Document
from gui.document.drafts import TableData
from gui.document.edits import TableEdit
from gui.document.state import is_example
from gui.main_window.files import FileActions
from gui.widgets.common import show_message, show_question
from gui.widgets.file_dialogs import DATA_FILE_FILTERS, prompt_open_path, prompt_open_paths
from gui.workers.worker import Worker, describe_error

if TYPE_CHECKING:
    from engine.table.merging import MergeResult
    from gui.workers.imports import OpenedSource
    from gui.workers.mapping import MappingOutput, MappingState

Paths = tuple[Path, ...]
PathsByKey = Mapping[str, Paths]
"""By the key of a table. The main table's key is ""."""

_JOB_KEY = "import"
_TABLE_CHANGED_MESSAGE = "The table was changed while the file was being read. Try again."


def _make_job(function_name: str, *arguments: object) -> Callable[[Progress], Any]:
    """The readers are imported on the worker, on first use, so that they do not block the window."""
    return lambda progress: getattr(import_module("gui.workers.imports"), function_name)(*arguments, progress)


class Importer(QObject):
    def __init__(self, window: QMainWindow, document: Document, worker: Worker, files: FileActions) -> None:
        super().__init__(window)
        self._window = window
        self._document = document
        self._worker = worker
        self._files = files
        self._close_dialog: Callable[[], object] | None = None

    @property
    def table(self) -> Dataset | None:
        return self._document.design_state.draft.dataset

    @property
    def _has_example(self) -> bool:
        return is_example(self._document.design, self._document.design_state.draft)

    def _select_user_table(self) -> Dataset | None:
        """Return the open table or, in place of an example's, a blank one, so that no file is joined to an example."""
        if self.table is not None and self._has_example:
            return DESIGNS[self._document.design].tabulate({})
        return self.table

    def handle_request(self, command: str, text: str) -> None:
        """Run a form's `command`. `text` is the pasted text, the key of an extra table, or the key of a design."""
        handlers: dict[str, Callable[[], None]] = {
            "paste": partial(self.import_text, text),
            "preview": partial(self.import_text, text, force_dialog=True),
            "columns": self._edit_mapping,
            "extra": partial(self._choose_extra_file, text),
            "switch": partial(self._files.switch_design, {"design": text}),
            "reload": self.reload,
            "replace": partial(self.reload_from, table_key=text),
            "append": partial(self.append, table_key=text),
        }
        handlers[command]()

    def choose_file(self) -> None:
        if paths := prompt_open_paths(
            self._window, "Import data: one file, or several that go together", DATA_FILE_FILTERS
        ):
            self.import_file(*paths)

    def _edit_mapping(self) -> None:
        job = _make_job("map_open_table", DESIGNS[self._document.design], self.table)
        self._worker.submit(_JOB_KEY, job, partial(self._handle_output, False, (), self.table), self._on_error)

    def _choose_extra_file(self, table_key: str) -> None:
        if path := prompt_open_path(self._window, f"Import the {table_key}", DATA_FILE_FILTERS):
            self._document.imported_paths.add(path.absolute())
            job = _make_job(
                "map_extra_file", path, table_key, DESIGNS[self._document.design], self._select_user_table()
            )
            self._worker.submit(_JOB_KEY, job, partial(self._handle_output, False, (), self.table), self._on_error)

    def paste(self) -> None:
        self.import_mime_data(QGuiApplication.clipboard().mimeData() or QMimeData())

    def import_mime_data(self, mime_data: QMimeData) -> None:
        """Import the files in `mime_data` or, if it has none, its text."""
        paths = [Path(url.toLocalFile()) for url in mime_data.urls() if url.isLocalFile()]
        if paths:
            self.import_file(*paths)
        else:
            self.import_text(mime_data.text())

    def import_file(self, *paths: Path) -> None:
        """Import data files, or open a study file."""
        if not any(path.suffix.lower() in SUFFIXES for path in paths):
            self._start_import(paths)
        elif len(paths) == 1:
            self._files.open(paths[0])
        else:
            self._window.statusBar().showMessage("Open one study at a time.")

    def import_text(self, text: str, *, force_dialog: bool = False) -> None:
        if text and not text.isspace():
            self._start_import(text, force_dialog)
        else:
            self._window.statusBar().showMessage("There is no text to import. Copy some cells or a file first.")

    def reload(self) -> None:
        """Reload the main table, and each extra table that came from another file."""
        table, data = self.table, self._document.design_state.draft.data
        if table is None:
            return
        extra_paths = data.extra_paths if isinstance(data, TableData) else {}
        paths_by_key = {
            key: self._find_source_paths(extra, extra_paths.get(key, ()))
            for key, extra in table.extra_tables.items()
            if extra.origin is not None and (table.origin is None or extra.origin.name != table.origin.name)
        }
        if table.origin is not None or not paths_by_key:
            paths = (
                self._find_source_paths(table, self._document.design_state.draft.paths) or self._prompt_newer_paths()
            )
            if not paths:
                return
            paths_by_key[""] = paths
        self._reload_tables(table, paths_by_key)

    def _find_source_paths(self, table: Dataset, imported_paths: Paths) -> Paths:
        """Return `imported_paths` if they still exist, or else the files of the same names beside the study."""
        if imported_paths and all(map(os.path.isfile, imported_paths)):
            return imported_paths
        if self._document.path and table.origin:
            # The origin of several files is their names, joined by commas.
            for names in ([table.origin.name], table.origin.name.split(", ")):
                sibling_paths = tuple(self._document.path.parent / Path(name).name for name in names)
                # Path.is_file would raise for an inaccessible directory.
                if all(map(os.path.isfile, sibling_paths)):
                    return sibling_paths
        return ()

    def _prompt_newer_paths(self) -> Paths:
        return prompt_open_paths(self._window, "Reload from a newer file", DATA_FILE_FILTERS)

    def reload_from(self, paths: Paths = (), table_key: str = "") -> None:
        """Reload the table `table_key` from `paths` or, if there are none, from files that the user chooses."""
        if (table := self.table) is not None and (paths := paths or self._prompt_newer_paths()):
            self._reload_tables(table, {table_key: paths})

    def _reload_tables(self, table: Dataset, paths_by_key: PathsByKey) -> None:
        paths = [path for _, own_paths in sorted(paths_by_key.items()) for path in own_paths]
        self._document.imported_paths.update(paths)
        job = _make_job("reload_tables", paths_by_key, DESIGNS[self._document.design], table)
        source_name = ", ".join(path.name for path in paths) or "nothing"
        on_result = partial(self._apply_update, "reload", table, paths_by_key, source_name)
        self._worker.submit(_JOB_KEY, job, on_result, self._on_error)

    def append(self, *, table_key: str = "") -> None:
        table = self.table
        if table is not None and (path := prompt_open_path(self._window, "Append a file", DATA_FILE_FILTERS)):
            self._document.imported_paths.add(path)
            job = _make_job("append_file", path, table_key, DESIGNS[self._document.design], table)
            self._worker.submit(_JOB_KEY, job, partial(self._confirm_append, table, path.name), self._on_error)

    def _confirm_append(self, table: Dataset, source_name: str, updates: "tuple[MergeResult, MergeResult]") -> None:
        append_new, append_all = (
            partial(self._apply_update, "append", table, {}, source_name, update) for update in updates
        )
        if duplicate_count := updates[0].matched_row_count:
            question = (
                f"{source_name} has {format_count(duplicate_count, 'row')} just like some that are here already. "
                "Are they the same records?"
            )
            show_question(
                self._window, "Append", question, {"Add only the new rows": append_new, "Add them all": append_all}
            )
        else:
            append_new()

    def _apply_update(
        self, action: str, base_table: Dataset, paths_by_key: PathsByKey, source_name: str, update: "MergeResult"
    ) -> None:
        if self.table is not base_table:
            self._show_error(_TABLE_CHANGED_MESSAGE)
            return
        summary = f"{action.capitalize()}ed {source_name}: {update.summary}"
        # For a table that was typed or is an example, the file is a new source of data.
        has_new_data = base_table.origin is None and update.dataset.table is not base_table.table
        extra_paths = {key: paths for key, paths in paths_by_key.items() if key and paths}
        edit = TableEdit(update.dataset, paths_by_key.get("", ()), summary, has_new_data, extra_paths)
        self._document.edit(edit, action)

    def _start_import(self, paths_or_text: Paths | str, force_dialog: bool = False) -> None:
        if self._close_dialog is not None:
            self._close_dialog()
        paths = () if isinstance(paths_or_text, str) else tuple(map(Path.absolute, paths_or_text))
        self._document.imported_paths.update(paths)
        job = _make_job("open_source", paths_or_text, DESIGNS[self._document.design], self._select_user_table())
        on_result = partial(self._confirm_reload, force_dialog, paths, self.table)
        self._worker.submit(_JOB_KEY, job, on_result, self._on_error)

    def _confirm_reload(self, force_dialog: bool, paths: Paths, table: Dataset | None, opened: "OpenedSource") -> None:
        """If the source is a newer version of `table`, ask whether to reload it or to import it as new data."""
        import_as_new = partial(self._handle_output, force_dialog, paths, table, opened.output)
        if table is None or opened.update is None:
            import_as_new()
            return
        reload = partial(self._apply_update, "reload", table, {"": paths}, opened.name, opened.update)
        question = (
            "This looks like a newer version of the data that are open. Keep your roles, corrections and left-out rows?"
        )
        show_question(self._window, "Import", question, {"Keep my decisions": reload, "Start afresh": import_as_new})

    def _handle_output(self, force_dialog: bool, paths: Paths, table: Dataset | None, output: "MappingOutput") -> None:
        """Accept `output` at once if there is nothing to decide. `table` was open when its job was submitted."""
        state, proposal = output.state, output.proposal
        is_design_guessed = proposal.design.key != self._document.design
        needs_dialog = force_dialog or is_design_guessed or state.alternative is not None or not state.is_import
        if output.is_unreadable:
            self._show_error(proposal.derivation.error)
        elif proposal.is_clean and output.can_import and not needs_dialog:
            self._accept_output(paths, table, output)
        else:
            from gui.import_dialog.dialog import ImportDialog  # noqa: PLC0415 - not needed at start-up

            dialog = ImportDialog(self._window, output, self._worker, _JOB_KEY, is_design_guessed=is_design_guessed)
            dialog.confirmed.connect(partial(self._accept_output, paths, table))
            dialog.file_opened.connect(self._document.imported_paths.add)
            dialog.finished.connect(self._on_dialog_closed)
            self._close_dialog = dialog.reject
            dialog.open()

    def _on_dialog_closed(self) -> None:
        self._close_dialog = None

    def _accept_output(self, paths: Paths, base_table: Dataset | None, output: "MappingOutput") -> None:
        on_result = partial(self._store_table, paths, base_table, output.state)
        self._worker.submit(_JOB_KEY, _make_job("build_table", output), on_result, self._on_error)

    def _store_table(self, paths: Paths, base_table: Dataset | None, state: "MappingState", table: Dataset) -> None:
        """Replace the study's data with `table` or, if `state` builds on `base_table`, edit them."""
        design, document = state.design.key, self._document
        is_same_design = design == document.design
        main_paths = paths if state.is_import else ()
        if state.is_import:
            is_replacement = not (is_same_design and state.has_open_table)
        else:
            # An extra table that was imported over an example has a blank main table.
            is_replacement = self._has_example and not table.table.row_count
        if is_replacement:
            data = TableData(table, main_paths, extra_paths=state.extra_paths)
            self._files.confirm_discard(partial(document.import_data, design, data), design)
        elif base_table is None or self.table is not base_table:
            self._show_error(_TABLE_CHANGED_MESSAGE)
        elif not is_same_design:
            self._files.confirm_discard(partial(document.switch_design, {"design": design}, table), design)
        elif not table.is_equal(base_table):
            edit = TableEdit(table, main_paths, has_new_data=state.is_import, extra_paths=state.extra_paths)
            document.edit(edit, "import" if state.is_import else "change of columns")

    def _on_error(self, error: Exception) -> None:
        if not isinstance(error, Cancelled):
            self._show_error(describe_error(error))

    def _show_error(self, reason: str) -> None:
        show_message(self._window, "Not imported", f"{reason}\n\nYour open work is as it was.")
