"""Crash recovery. A modified document is written to a recovery file as it changes, and restored at the next start.

Beside each recovery file are a ".lock" file, held by its window, and an ".origin" file, which has the path of the
study that it came from and that study's digest.
"""

import json
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QStandardPaths, QTimer, Signal

from engine.errors import StudyError
from engine.progress import Progress
from engine.storage import remove_stale_partial_files, write_atomically
from gui.document.document import Document
from gui.document.state import DocumentState
from gui.document.storage import read_document, write_document
from gui.workers.worker import Worker, describe_error

_DELAY_MILLISECONDS = 400
Callback = Callable[[], object]


@dataclass(frozen=True)
class _Snapshot:
    state: DocumentState
    study_path: Path | None = None
    study_digest: str | None = None


def _create_lock(recovery_path: Path) -> QLockFile:
    """The window that owns `recovery_path` holds the lock while it runs, so that no other window restores the file."""
    lock = QLockFile(str(recovery_path.with_suffix(".lock")))
    lock.setStaleLockTime(0)
    return lock


def _try_acquire_lock(recovery_path: Path) -> QLockFile | None:
    """Return the lock if the process that owned `recovery_path` has ended."""
    lock_path = recovery_path.with_suffix(".lock")
    with suppress(OSError):
        # A crash can leave a lock file without a process ID, which Qt would never treat as stale.
        first_line = lock_path.read_bytes().partition(b"\n")[0]
        if not first_line.strip().isdigit():
            lock_path.unlink()
    lock = _create_lock(recovery_path)
    return lock if lock.tryLock(0) else None


def _write_snapshot(recovery_path: Path, snapshot: _Snapshot, progress: Progress) -> None:
    origin = {"path": snapshot.study_path and str(snapshot.study_path), "sha256": snapshot.study_digest}
    write_atomically(recovery_path.with_suffix(".origin"), json.dumps(origin).encode())
    write_document(recovery_path, snapshot.state, progress)


def _read_snapshot(recovery_path: Path, _progress: Progress) -> _Snapshot:
    state, _ = read_document(recovery_path)
    with suppress(OSError, ValueError, TypeError, KeyError):
        origin = json.loads(recovery_path.with_suffix(".origin").read_bytes())
        if isinstance(origin, str):
            # Version 1.1.0 stored only the path.
            origin = {"path": origin, "sha256": ""}
        study_path = Path(origin["path"])
        remove_stale_partial_files(study_path.parent)
        return _Snapshot(state, study_path, str(origin["sha256"]))
    return _Snapshot(state)


def _delete_snapshot(recovery_path: Path, _progress: Progress | None = None) -> None:
    recovery_path.unlink(missing_ok=True)
    recovery_path.with_suffix(".origin").unlink(missing_ok=True)


class CrashRecovery(QObject):
    message_posted = Signal(str)

    def __init__(self, parent: QObject, document: Document, worker: Worker, digests: dict[Path, str]) -> None:
        """`digests` is `FileActions.digests`, to which the restored study's is added."""
        super().__init__(parent)
        self._document = document
        self._worker = worker
        self._digests = digests
        self._last_error_message = ""
        data_directory = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation))
        self._directory = data_directory / "recovery"
        self._path = self._directory / f"{uuid.uuid4().hex}.unseen"
        self._lock = _create_lock(self._path)
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MILLISECONDS)
        self._timer.timeout.connect(self._update_snapshot)
        document.changed.connect(self._schedule_update)

    def restore(self, on_finished: Callback) -> None:
        """Restore the newest readable recovery file that no running window owns, if there is one."""
        modified_times = {}
        with suppress(OSError):
            for path in self._directory.glob("*.unseen"):
                with suppress(OSError):
                    modified_times[path] = path.stat().st_mtime
        self._restore_newest(sorted(modified_times, key=modified_times.__getitem__), on_finished)

    def _restore_newest(self, paths: list[Path], on_finished: Callback) -> None:
        """`paths` are sorted from oldest to newest."""
        while paths:
            path = paths.pop()
            if lock := _try_acquire_lock(path):
                self._worker.submit(
                    "restore",
                    partial(_read_snapshot, path),
                    partial(self._on_snapshot_read, path, lock, on_finished),
                    partial(self._on_read_error, path, lock, paths, on_finished),
                )
                return
        on_finished()

    def _on_snapshot_read(self, path: Path, lock: QLockFile, on_finished: Callback, snapshot: _Snapshot) -> None:
        if self._document.is_modified:
            # The user has already made an edit, so the file is left for the next start.
            lock.unlock()
        else:
            self._path = path
            self._lock = lock
            if snapshot.study_path is not None:
                self._digests[snapshot.study_path] = snapshot.study_digest or ""
            self._document.reset(snapshot.state, snapshot.study_path, is_recovered=True)
            message = f"Your unsaved work from last time has been recovered. {self._last_error_message}"
            self.message_posted.emit(message.strip())
        on_finished()

    def _on_read_error(
        self, path: Path, lock: QLockFile, older_paths: list[Path], on_finished: Callback, error: Exception
    ) -> None:
        if isinstance(error, StudyError) and error.field != "format":
            # The file is kept for manual repair, under a name that is not tried at every start.
            with suppress(OSError):
                path = path.replace(path.with_suffix(".damaged"))
        lock.unlock()
        self._last_error_message = f"Unsaved work in {path} was not recovered. {describe_error(error)}"
        self.message_posted.emit(self._last_error_message)
        self._restore_newest(older_paths, on_finished)

    def _schedule_update(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _update_snapshot(self) -> None:
        document = self._document
        if document.is_modified:
            try:
                self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            except OSError as error:
                self._on_write_error(error)
                return
            self._lock.tryLock(0)
            digest = self._digests.get(document.path) if document.path else None
            job = partial(_write_snapshot, self._path, _Snapshot(document.state, document.path, digest))
        elif self._lock.isLocked():
            job = partial(_delete_snapshot, self._path)
        else:
            return
        self._worker.submit("recovery", job, lambda _: None, self._on_write_error, is_low_priority=True)

    def _on_write_error(self, error: Exception) -> None:
        self.message_posted.emit(f"No safety copy could be kept, so save often. {describe_error(error)}")

    def discard(self) -> None:
        """Delete this window's recovery file. Call it on a normal exit, after the worker has stopped."""
        self._timer.stop()
        if self._lock.isLocked():
            with suppress(OSError):
                _delete_snapshot(self._path)
            self._lock.unlock()
