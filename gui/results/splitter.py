"""The splitter that divides the height between the plot and the table."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter

from gui.results.plot_panel import PlotPanel
from gui.results.table_panel import TablePanel
from gui.widgets.theme import APPEARANCE

_DEFAULT_TABLE_SHARE = 0.37
_TABLE_SHARE_WITH_FORMULAS = 0.5
# In a tall window, the table may have all the height that the plot panel has beyond this.
_AMPLE_PLOT_LINES = 31
_MIN_TABLE_LINES = 7


class ResultSplitter(QSplitter):
    """The table is as tall as its rows, up to a share of the height that the user can change by dragging."""

    def __init__(self, plot_panel: PlotPanel, table_panel: TablePanel) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self._plot_panel = plot_panel
        self._table_panel = table_panel
        self._dragged_table_share: float | None = None
        self.addWidget(plot_panel)
        self.addWidget(table_panel)
        self.splitterMoved.connect(self._store_table_share)
        table_panel.table_chosen.connect(self.fit_table)

    def fit_table(self) -> None:
        max_height = self._get_max_table_height()
        min_height = min(APPEARANCE.get_lines_height(_MIN_TABLE_LINES), max_height)
        table_height = max(self._table_panel.compute_fitting_height(max_height), min_height)
        if table_height != self._table_panel.height():
            self.setSizes([self.height() - self.handleWidth() - table_height, table_height])

    def _get_max_table_height(self) -> int:
        if self._dragged_table_share is not None:
            return round(self._dragged_table_share * self.height())
        spare_height = self.height() - APPEARANCE.get_lines_height(_AMPLE_PLOT_LINES)
        figure = self._plot_panel.displayed_figure
        is_part_of_working = figure is not None and figure.steps and figure.tables
        share = _TABLE_SHARE_WITH_FORMULAS if is_part_of_working else _DEFAULT_TABLE_SHARE
        return max(round(share * self.height()), spare_height)

    def _store_table_share(self) -> None:
        self._dragged_table_share = self._table_panel.height() / self.height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_table()
