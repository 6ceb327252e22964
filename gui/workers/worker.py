"""The single background thread. Each job has a key, and a new job supersedes the unfinished one with the same key."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.errors import StudyError
from engine.progress import Cancelled, Progress

ANALYSIS_KEY = "analysis"
WRITE_KEY_PREFIX = "write "
"""The key of a job that writes a file is this prefix followed by the path."""
_PROGRESS_INTERVAL_SECONDS = 0.05
_BUSY_DELAY_MILLISECONDS = 200
_MAX_LOW_PRIORITY_DELAY_SECONDS = 1.0
_STOP_TIMEOUT_SECONDS = 10.0

Publish = Callable[[Any], None]
"""Sends an intermediate result to the job's `on_result`."""


class _JobEvent(Enum):
    PROGRESS = auto()
    INTERMEDIATE_RESULT = auto()
    FINISHED = auto()
    FAILED = auto()


@dataclass(eq=False)
class _Job:
    key: str
    function: Callable[[Progress, Publish], Any]
    on_result: Callable[[Any], object]
    on_error: Callable[[Exception], object]
    is_low_priority: bool = False
    is_active: bool = True
    """False once it has ended or been superseded. Its callbacks are then no longer called."""
    is_cancel_requested: bool = False
    """For a write, which stays active: only the worker knows whether it stopped before the file was replaced."""

    @property
    def is_write(self) -> bool:
        return self.key.startswith(WRITE_KEY_PREFIX)


def describe_error(error: Exception) -> str:
    """Return the message that the user sees for `error`."""
    if isinstance(error, StudyError):
        return error.reason
    if isinstance(error, Cancelled):
        return "Cancelled."
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'} cannot be used: {error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Your inputs are safe."
    return f"Unseen could not work this out ({type(error).__name__}: {error}). Your inputs are safe."


class Worker(QObject):
    """Callbacks run on the GUI thread, and never for a job that has been superseded."""

    busy_changed = Signal(bool)
    """Whether a job has run for long enough to need a progress bar."""
    progressed = Signal(float)
    _event_sent = Signal(object, object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._active_jobs: dict[str, _Job] = {}
        """Queued or running. Only the GUI thread uses it."""
        self._queued_jobs: dict[str, _Job] = {}
        """Guarded by `_queue_condition`."""
        self._queue_condition = threading.Condition()
        self._is_stopping = False
        self._busy_timer = QTimer(self, singleShot=True, interval=_BUSY_DELAY_MILLISECONDS)
        self._busy_timer.timeout.connect(self._emit_busy)
        self._event_sent.connect(self._dispatch_event, Qt.ConnectionType.QueuedConnection)
        # A daemon, not a QThread: a call that cannot be interrupted must not block or abort the exit.
        self._thread = threading.Thread(target=self._run_loop, name="engine", daemon=True)
        self._thread.start()

    @property
    def is_idle(self) -> bool:
        return not self._active_jobs

    @property
    def is_writing(self) -> bool:
        return any(job.is_write for job in self._active_jobs.values())

    def submit(
        self,
        key: str,
        function: Callable[[Progress], Any],
        on_result: Callable[[Any], object],
        on_error: Callable[[Exception], object],
        *,
        is_low_priority: bool = False,
    ) -> None:
        """Run `function(progress)`. A low-priority job shows no progress bar, and `cancel` does not affect it."""
        self._enqueue(_Job(key, lambda progress, _publish: function(progress), on_result, on_error, is_low_priority))

    def submit_analysis(
        self,
        function: Callable[[Progress, Publish], Any],
        on_result: Callable[[Any], object],
        on_error: Callable[[Exception], object],
    ) -> None:
        """Run `function(progress, publish)`. `on_result` receives each published value, and then the return value.

        Other jobs may run inside its calls to `progress`.
        """
        self._enqueue(_Job(ANALYSIS_KEY, function, on_result, on_error))

    def _enqueue(self, job: _Job) -> None:
        if job.key in self._active_jobs:
            self._active_jobs[job.key].is_active = False
        self._active_jobs[job.key] = job
        if not job.is_low_priority:
            self._busy_timer.start()
        with self._queue_condition:
            self._queued_jobs[job.key] = job
            self._queue_condition.notify()

    def cancel(self, key: str | None = None) -> None:
        """Cancel the job with `key`, or all jobs. A cancelled job's `on_error` receives `Cancelled`."""
        for job in list(self._active_jobs.values()):
            if key not in (None, job.key):
                continue
            if job.is_write:
                job.is_cancel_requested = True
            elif not job.is_low_priority:
                self._dispatch_event(job, _JobEvent.FAILED, Cancelled())

    def stop(self) -> None:
        """Abandon all jobs except writes, and wait for the thread to end."""
        for job in self._active_jobs.values():
            job.is_active = job.is_write
        self._active_jobs.clear()
        self._busy_timer.stop()
        with self._queue_condition:
            self._is_stopping = True
            self._queue_condition.notify()
        self._thread.join(_STOP_TIMEOUT_SECONDS)

    def _emit_busy(self) -> None:
        self.busy_changed.emit(True)

    def _dispatch_event(self, job: _Job, event: _JobEvent, value: Any) -> None:
        if not job.is_active or self._is_stopping:
            return
        if event in (_JobEvent.FINISHED, _JobEvent.FAILED):
            self._remove_job(job)
        if event is _JobEvent.PROGRESS:
            self.progressed.emit(value)
        elif event is _JobEvent.FAILED:
            job.on_error(value)
        else:
            job.on_result(value)

    def _remove_job(self, job: _Job) -> None:
        job.is_active = False
        del self._active_jobs[job.key]
        if all(other.is_low_priority for other in self._active_jobs.values()):
            self._busy_timer.stop()
            self.busy_changed.emit(False)

    # The remaining methods run on the worker thread.

    def _run_loop(self) -> None:
        while True:
            with self._queue_condition:
                self._queue_condition.wait_for(lambda: self._queued_jobs or self._is_stopping)
                if not self._queued_jobs:
                    return
                job = self._queued_jobs.pop(next(iter(self._queued_jobs)))
            self._run_job(job)

    def _run_job(self, job: _Job) -> None:
        progress = self._make_progress(job)
        try:
            progress(0)
            result = job.function(progress, partial(self._send_event, job, _JobEvent.INTERMEDIATE_RESULT))
        except Exception as error:
            if not isinstance(error, StudyError | Cancelled):
                logging.getLogger(__name__).exception("The job %r failed", job.key)
            self._send_event(job, _JobEvent.FAILED, error)
        else:
            self._send_event(job, _JobEvent.FINISHED, result)

    def _make_progress(self, job: _Job) -> Progress:
        start_time = last_report_time = time.monotonic()

        def report_progress(fraction: float) -> None:
            nonlocal last_report_time
            if job.is_cancel_requested or not job.is_active:
                raise Cancelled
            now = time.monotonic()
            if now - last_report_time > _PROGRESS_INTERVAL_SECONDS:
                last_report_time = now
                self._send_event(job, _JobEvent.PROGRESS, float(fraction))
                if job.key == ANALYSIS_KEY:
                    self._run_pending_jobs(include_low_priority=now - start_time > _MAX_LOW_PRIORITY_DELAY_SECONDS)

        return report_progress

    def _run_pending_jobs(self, *, include_low_priority: bool) -> None:
        """Run the other queued jobs from within an analysis, so that a long simulation does not block a save."""
        with self._queue_condition:
            jobs = [
                job
                for job in self._queued_jobs.values()
                if job.key != ANALYSIS_KEY and (include_low_priority or not job.is_low_priority)
            ]
            for job in jobs:
                del self._queued_jobs[job.key]
        for job in jobs:
            self._run_job(job)

    def _send_event(self, job: _Job, event: _JobEvent, value: object) -> None:
        if job.is_active:
            self._event_sent.emit(job, event, value)
