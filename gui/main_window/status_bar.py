"""The status bar, with the progress bar and the Cancel button of a long job."""

from PySide6.QtWidgets import QProgressBar, QStatusBar

from gui.widgets.common import create_button, create_hbox, wrap_layout
from gui.widgets.theme import APPEARANCE, bind_to_appearance
from gui.workers.worker import Worker


class StatusBar(QStatusBar):
    def __init__(self, worker: Worker) -> None:
        super().__init__(sizeGripEnabled=False)
        self._progress_bar = QProgressBar(maximum=0, textVisible=False)
        self._progress_bar.setAccessibleName("Progress")
        self._progress_bar.setFixedSize(160, 6)
        cancel_button = create_button("Cancel", worker.cancel)
        cancel_button.setObjectName("cancel")
        cancel_button.setShortcut("Esc")
        cancel_button.setFlat(True)
        self._busy_indicator = wrap_layout(create_hbox(None, self._progress_bar, cancel_button))
        self._busy_indicator.setContentsMargins(0, 0, 8, 0)
        self.addPermanentWidget(self._busy_indicator)
        bind_to_appearance(self, lambda: self.setFixedHeight(APPEARANCE.get_lines_height(1.1) + 13))
        self._busy_indicator.hide()
        worker.busy_changed.connect(self._set_busy)
        worker.progressed.connect(self._show_progress)

    def _set_busy(self, is_busy: bool) -> None:
        self._busy_indicator.setVisible(is_busy)
        if not is_busy:
            self._progress_bar.setMaximum(0)

    def _show_progress(self, fraction: float) -> None:
        self._progress_bar.setMaximum(100)
        self._progress_bar.setValue(round(fraction * 100))
