"""The headline: what is estimated and by which model, the estimate, its interval and the number seen."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QEnterEvent, QPalette
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from engine.reporting.headline_text import describe_subject, find_model_name
from engine.results.result import Result
from gui.figures.description import FigureHeadline
from gui.widgets import theme
from gui.widgets.common import create_button, create_hbox, create_label, create_vbox, format_tooltip


class HeadlinePanel(QWidget):
    total_requested = Signal()
    """The user wants to return from one group to the total."""

    def __init__(self) -> None:
        super().__init__()
        self._labels = {
            "headline": create_label("…", wrap=False),
            "subject": create_label(),
            "interval": create_label(),
            "headline-detail": create_label(role=theme.MUTED_TEXT),
        }
        for name, label in self._labels.items():
            label.setObjectName(name)
        estimate_label, subject_label, interval_label, detail_label = self._labels.values()
        self._back_button = create_button("Back to all groups", self.total_requested.emit)
        self._example_badge = _create_example_badge()
        upper_layout = create_hbox(
            create_vbox(subject_label, interval_label, spacing=0), self._example_badge, self._back_button, spacing=10
        )
        upper_layout.setStretch(0, 1)
        layout = create_hbox(estimate_label, create_vbox(None, upper_layout, detail_label, None, spacing=0), spacing=18)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._back_button.hide()
        self._example_badge.hide()

    def show_result(
        self, result: Result, group_name: str | None, override: FigureHeadline | None, *, is_example: bool
    ) -> None:
        """Display the headline of `result`, or `override` if the displayed figure has one."""
        self._set_selectable(self.underMouse())
        if override is None:
            subject = " · ".join(filter(None, (describe_subject(result, group_name), find_model_name(result))))
            detail = f"{result.other_reading_text} {result.seen_text}".strip()
            texts = result.estimate_text, subject, result.interval_text, detail
        else:
            texts = override.estimate, override.label, override.detail, ""
        for label, text in zip(self._labels.values(), texts, strict=True):
            label.setText(text)
        self._labels["headline-detail"].setForegroundRole(theme.MUTED_TEXT)
        self._example_badge.setVisible(is_example)
        self._back_button.setVisible(group_name is not None)

    def clear(self) -> None:
        for label in self._labels.values():
            label.clear()
        self._labels["headline"].setText("…")
        self._example_badge.hide()
        self._back_button.hide()

    def show_error(self, message: str) -> None:
        self._labels["headline-detail"].setText(message)
        self._labels["headline-detail"].setForegroundRole(theme.ERROR_TEXT)

    def enterEvent(self, _event: QEnterEvent) -> None:
        self._set_selectable(True)

    def _set_selectable(self, is_selectable: bool) -> None:
        """A selectable label lays out a text document for each new text, which is slow, so it is enabled on hover."""
        flags = Qt.TextInteractionFlag
        for label in self._labels.values():
            label.setTextInteractionFlags(flags.TextSelectableByMouse if is_selectable else flags.NoTextInteraction)


def _create_example_badge() -> QLabel:
    badge = create_label("Example data", wrap=False)
    badge.setObjectName("example")
    badge.setAutoFillBackground(True)
    badge.setBackgroundRole(theme.WARNING_BACKGROUND)
    badge.setForegroundRole(QPalette.ColorRole.WindowText)
    badge.setMargin(6)
    badge.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    badge.setToolTip(format_tooltip("These data come with Unseen. Type over them or import your own."))
    return badge
