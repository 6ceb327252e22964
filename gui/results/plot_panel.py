"""The view tabs, the current view's controls, the plot and its caption."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QStackedWidget, QTabBar, QToolButton, QWidget

from gui.document.style import FigureEdits
from gui.figures.description import Figure
from gui.figures.drawing.widget import FigureWidget
from gui.figures.editing import apply_edits
from gui.figures.views.context import Control
from gui.results.controls import ControlBar
from gui.widgets import theme
from gui.widgets.common import create_hbox, create_label, create_vbox, wrap_layout
from gui.workers.analysis_output import AnalysisOutput, ViewOutput

_MIN_PLOT_HEIGHT = 190
_RANGE_SUFFIX = ".range"


class PlotPanel(QWidget):
    setting_changed = Signal(object)
    """The changed view settings, by key."""
    edits_changed = Signal(object)
    """The user's new edits to the current view's figure."""

    def __init__(self) -> None:
        super().__init__()
        self.edits = FigureEdits()
        self.is_current = False
        """Whether the displayed figure corresponds to the current inputs."""
        self._view_output: ViewOutput | None = None
        self._view_identity: object = None
        """The design, view and group of `_view_output`."""
        self._is_presentation_button: dict[QToolButton, bool] = {}
        self._labelled_buttons: list[QToolButton] = []

        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setElideMode(Qt.TextElideMode.ElideRight)
        # Otherwise the tabs and the buttons beside them would keep the window too wide for the buttons to move.
        self.tabs.setMinimumWidth(1)
        self.tabs.setObjectName("views")
        self.tabs.setAccessibleName("Views")
        self.tabs.currentChanged.connect(lambda index: self.setting_changed.emit({"view": self.tabs.tabData(index)}))
        self._control_bar = ControlBar()
        self._control_bar.setting_changed.connect(self._on_control_changed)
        self.plot = FigureWidget()
        self.plot.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.plot.zoom_changed.connect(self._update_controls)
        self.plot.probe_released.connect(lambda setting, value: self.setting_changed.emit({setting: value}))
        self.plot.layer_clicked.connect(lambda layer: self.edits_changed.emit(self.edits.toggle_layer(layer)))
        self._message_label = create_label(role=theme.MUTED_TEXT)
        self._message_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._message_label.setMargin(30)
        self._stack = QStackedWidget()
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._stack.addWidget(self._message_label)
        self._plot_area = QScrollArea(widgetResizable=True)
        self._plot_area.setFrameShape(QScrollArea.Shape.NoFrame)
        self._plot_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._plot_area.setWidget(self.plot)
        self._stack.addWidget(self._plot_area)
        self._caption_label = create_label(role=theme.MUTED_TEXT)
        self._caption_label.setObjectName("caption")
        self._button_layout = create_hbox(spacing=0)
        self._button_bar = wrap_layout(self._button_layout)
        self._tab_row = create_hbox(self.tabs, None, self._button_bar)
        self._caption_row = create_hbox(self._caption_label)
        self._caption_row.setStretch(0, 1)
        layout = create_vbox(self._tab_row, self._control_bar, self._stack, self._caption_row, spacing=4)
        layout.setStretch(2, 1)
        self.setLayout(layout)

    def minimumSizeHint(self) -> QSize:
        """A splitter ignores height-for-width, so wrapped lines must be able to take their height from the plot."""
        return super().minimumSizeHint() + QSize(0, _MIN_PLOT_HEIGHT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._position_button_bar()

    def _position_button_bar(self) -> None:
        """The buttons are beside the tabs, without their text if need be. Only in a narrow panel do they move down."""
        available_width = self.width() - self.tabs.sizeHint().width() - self._tab_row.spacing()
        for style in (Qt.ToolButtonStyle.ToolButtonTextBesideIcon, Qt.ToolButtonStyle.ToolButtonIconOnly):
            for button in self._labelled_buttons:
                button.setToolButtonStyle(style)
            if self._button_layout.sizeHint().width() <= available_width:
                break
        self._button_bar.updateGeometry()
        row = self._tab_row if self._button_layout.sizeHint().width() <= available_width else self._caption_row
        if row.indexOf(self._button_bar) < 0:
            for old_row in (self._tab_row, self._caption_row):
                old_row.removeWidget(self._button_bar)
            row.addWidget(self._button_bar)

    @property
    def displayed_figure(self) -> Figure | None:
        """The figure on screen, which may be provisional or out of date, without the user's edits."""
        return None if self._view_output is None else self._view_output.figure

    @property
    def unedited_figure(self) -> Figure | None:
        """The final figure for the current inputs, if there is one, without the user's edits."""
        if self._view_output is None or not self.is_current or self._view_output.is_preview:
            return None
        return self._view_output.figure

    @property
    def figure(self) -> Figure | None:
        """The final figure for the current inputs, if there is one, with the user's edits."""
        return None if self.unedited_figure is None else self.plot.figure

    @property
    def has_custom_axes(self) -> bool:
        return self.plot.zoom_ranges is not None or self.edits != self.edits.clear_limits()

    def add_buttons(self, buttons: Sequence[QToolButton], *, is_for_presentation: bool = False) -> None:
        """Add buttons that are visible only in presentation mode, or only outside it."""
        for button in buttons:
            self._button_layout.addWidget(button)
            self._is_presentation_button[button] = is_for_presentation
            if button.toolButtonStyle() == Qt.ToolButtonStyle.ToolButtonTextBesideIcon:
                self._labelled_buttons.append(button)

    def set_presenting(self, is_presenting: bool) -> None:
        for button, is_for_presentation in self._is_presentation_button.items():
            button.setVisible(is_for_presentation == is_presenting)
        self._position_button_bar()

    def show_output(self, output: AnalysisOutput) -> None:
        self._update_tabs(output)
        view_output = output.view_output
        view_identity = output.design, output.view.key, output.group
        is_same_view = view_identity == self._view_identity
        self.is_current = view_output is not None and not view_output.is_pending
        # The previous figure of the same view stays displayed until there is a new one.
        if self.is_current or not is_same_view or self.displayed_figure is None:
            if view_output is None:
                view_output = ViewOutput(None, message="There is nothing to draw until the input is corrected.")
            self._show_view_output(view_output, output.design_state.style.get_edits(output.view.key), is_same_view)
            self._view_identity = view_identity
        self._update_caption(len(output.design_state.style.panels))
        if self.is_current:
            self.set_dimmed(False)

    def show_stopped(self) -> None:
        """Mark a preview as outdated, because the user has stopped the job that would have completed it."""
        if self._view_output is not None and self._view_output.is_preview:
            self.is_current = False
            self._message_label.setText("Stopped.")

    def set_dimmed(self, is_dimmed: bool) -> None:
        self.plot.set_dimmed(is_dimmed)
        self._caption_label.setEnabled(not is_dimmed)

    def reset_axes(self) -> None:
        self.plot.reset_zoom()
        self.edits_changed.emit(self.edits.clear_limits())

    def _update_tabs(self, output: AnalysisOutput) -> None:
        keys = [view.key for view in output.views]
        with QSignalBlocker(self.tabs):
            if keys != [self.tabs.tabData(index) for index in range(self.tabs.count())]:
                while self.tabs.count():
                    self.tabs.removeTab(0)
                for view in output.views:
                    self.tabs.setTabData(self.tabs.addTab(view.title), view.key)
                self._position_button_bar()
            self.tabs.setCurrentIndex(keys.index(output.view.key))

    def _show_view_output(self, view_output: ViewOutput, edits: FigureEdits, is_same_view: bool) -> None:
        if view_output is self._view_output and edits == self.edits:
            return
        has_same_axis_edits = edits.axes == self.edits.axes
        self._view_output = view_output
        self.edits = edits
        self._message_label.setText(view_output.message)
        if view_output.figure is None:
            self._control_bar.show_controls(view_output.controls)
            self._stack.setCurrentWidget(self._message_label)
            return
        figure = apply_edits(view_output.figure, edits)
        keeps_zoom = is_same_view and has_same_axis_edits and _has_same_axes(self.plot.figure, figure)
        self._stack.setCurrentWidget(self._plot_area)
        self.plot.title = edits.title or ""
        self.plot.show_figure(figure, self.plot.zoom_ranges if keeps_zoom else None)

    def _update_caption(self, panel_count: int) -> None:
        figure = self.displayed_figure
        sentences = [] if figure is None else [figure.caption, figure.hint]
        if figure is not None and panel_count > 1:
            sentences.append(f"Press Export to see the figure of {panel_count} panels.")
        self._caption_label.setText(" ".join(filter(None, sentences)))

    def _update_controls(self) -> None:
        """Called for each new figure and each zoom. No preset range is checked while the user's own is displayed."""
        controls = () if self._view_output is None else self._view_output.controls
        if self.has_custom_axes:
            controls = [replace(control, value=None) if _is_range_choice(control) else control for control in controls]
        self._control_bar.show_controls(controls)

    def _on_control_changed(self, changes: Mapping[str, object]) -> None:
        # A newly chosen range replaces any zoom.
        if any(key.endswith(_RANGE_SUFFIX) for key in changes):
            self.reset_axes()
        self.setting_changed.emit(changes)


def _is_range_choice(control: Control) -> bool:
    return control.kind == "buttons" and control.setting_key.endswith(_RANGE_SUFFIX)


def _has_same_axes(old: Figure | None, new: Figure) -> bool:
    return (
        old is not None and old.x.label == new.x.label and old.x.is_log == new.x.is_log and old.y.label == new.y.label
    )
