"""Starting the application."""

import gc
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSettings, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from gui.main_window.window import MainWindow
from gui.widgets import theme
from resources import RESOURCE_DIRECTORY

# The interval is short, because a collection stalls the window in proportion to the number of new objects.
_COLLECTION_INTERVAL_MILLISECONDS = 200
_START_UP_COLLECTION_COUNT = 5
_COLLECTIONS_PER_FULL_COLLECTION = 150


class _GarbageCollectionTimer(QTimer):
    """Collects garbage on the GUI thread. An automatic collection on the worker would destroy Qt objects there."""

    def __init__(self, application: QApplication) -> None:
        super().__init__(application, interval=_COLLECTION_INTERVAL_MILLISECONDS)
        self._collection_count = 0
        gc.disable()
        self.timeout.connect(self._collect)
        self.start()

    def _collect(self) -> None:
        self._collection_count += 1
        if self._collection_count == _START_UP_COLLECTION_COUNT:
            # Objects created during start-up are permanent, and need not be scanned again.
            gc.freeze()
        gc.collect(1 if self._collection_count % _COLLECTIONS_PER_FULL_COLLECTION else 2)


class _FileOpenFilter(QObject):
    """macOS passes a double-clicked file as an event, not as an argument."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._argument_paths = {Path(argument).resolve() for argument in (*sys.orig_argv, *sys.argv)}

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        # Command-line arguments, including the launcher's path, also arrive as these events.
        if isinstance(event, QFileOpenEvent) and Path(event.file()).resolve() not in self._argument_paths:
            self._window.open_path(Path(event.file()))
        return False


def prepare_application(application: QApplication) -> None:
    """Set the application's identity and theme, and configure the interpreter for the worker thread."""
    application.setOrganizationName("Unseen")
    application.setApplicationName("Unseen")
    application.setDesktopFileName("unseen")
    application.setWindowIcon(QIcon(str(RESOURCE_DIRECTORY / "icon.png")))
    saved_scale = str(QSettings().value("scale"))
    scale = next((scale for scale in theme.TEXT_SCALES if str(scale) == saved_scale), 1.0)
    theme.APPEARANCE.initialize(application, str(QSettings().value("theme", "system")), scale)
    # By default a Python loop on the worker holds the GIL for 5 ms at a time, many times in each frame.
    sys.setswitchinterval(0.00002)
    _GarbageCollectionTimer(application)


def run_application(path: Path | None) -> int:
    """Show the window, open `path` if it is given, and return the exit code."""
    existing = QApplication.instance()
    application = existing if isinstance(existing, QApplication) else QApplication(["unseen"])
    prepare_application(application)
    window = MainWindow()
    window.show()
    if sys.platform == "darwin":
        application.installEventFilter(_FileOpenFilter(window))
    window.recovery.restore(on_finished=lambda: window.open_path(path) if path else None)
    return application.exec()
