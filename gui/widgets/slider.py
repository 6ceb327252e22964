"""A slider whose signal is throttled to the rate at which results arrive."""

from typing import ClassVar

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QSlider
from shiboken6 import isValid

_THROTTLE_TIMEOUT_MS = 250


class Slider(QSlider):
    """Mouse events arrive faster than results, and each new value would cancel the analysis of the previous one.

    During a drag, `moved` is therefore emitted again only after `release_throttle` or a timeout.
    """

    moved = Signal(int)
    _last_moved: ClassVar["Slider | None"] = None

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._has_pending_value = False
        self._throttle_timer = QTimer(self, singleShot=True)
        self._throttle_timer.timeout.connect(self._emit_pending_value)
        self.valueChanged.connect(self._on_value_changed)
        self.sliderReleased.connect(self._emit_pending_value)

    @staticmethod
    def release_throttle() -> None:
        """Let the slider that moved last emit again. Call this when a result has been displayed."""
        slider = Slider._last_moved
        Slider._last_moved = None
        if slider is not None and isValid(slider):
            slider._throttle_timer.start(0)

    def _on_value_changed(self) -> None:
        self._has_pending_value = True
        is_throttled = self.isSliderDown() and self._throttle_timer.isActive()
        if not is_throttled:
            self._emit_pending_value()

    def _emit_pending_value(self) -> None:
        if self._has_pending_value:
            self._has_pending_value = False
            Slider._last_moved = self
            self._throttle_timer.start(_THROTTLE_TIMEOUT_MS)
            self.moved.emit(self.value())

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
