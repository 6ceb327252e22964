"""The small stacked bar chart of a study's summary."""

import math

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.formatting import format_list
from gui.widgets import theme
from gui.widgets.theme import APPEARANCE
from gui.workers.study_summary import StudySummary

_HEIGHT_LINES = 7
_MAX_BAR_PITCH = 90
_BAR_WIDTH_RATIO = 0.8
_MAX_LABEL_WIDTH_DIGITS = 16
_MAX_DESCRIBED_BARS = 12
_GAP = 6


class BarChart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.summary = StudySummary("")
        self.setMinimumHeight(APPEARANCE.get_lines_height(_HEIGHT_LINES))
        self.setMaximumHeight(APPEARANCE.get_lines_height(2 * _HEIGHT_LINES))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_summary(self, summary: StudySummary) -> None:
        self.summary = summary
        descriptions = [f"{bar.label}: {sum(bar.segments):,.0f}" for bar in summary.bars]
        self.setAccessibleName(summary.chart_title)
        self.setAccessibleDescription(format_list(descriptions, _MAX_DESCRIBED_BARS))
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        max_total = max((sum(bar.segments) for bar in self.summary.bars), default=0)
        if max_total <= 0:
            return
        line_height = self.fontMetrics().height()
        max_label = f"{max_total:,.0f}"
        axis_width = self.fontMetrics().horizontalAdvance(max_label)
        plot_rect = QRectF(self.rect()).adjusted(axis_width + _GAP, 1.8 * line_height, 0, -line_height - 2)
        with QPainter(self) as painter:
            painter.setPen(self.palette().color(theme.PaletteRole.Mid))
            painter.drawLine(plot_rect.topLeft(), plot_rect.topRight())
            painter.drawLine(plot_rect.bottomLeft(), plot_rect.bottomRight())
            painter.setPen(self.palette().color(theme.MUTED_TEXT))
            for y, label in ((plot_rect.top(), max_label), (plot_rect.bottom(), "0")):
                label_rect = QRectF(0, y - line_height / 2, axis_width, line_height)
                painter.drawText(label_rect, Qt.AlignmentFlag.AlignRight, label)
            self._paint_title(painter)
            self._paint_bars(painter, plot_rect, max_total)

    def _paint_title(self, painter: QPainter) -> None:
        metrics = self.fontMetrics()
        painter.drawText(0, metrics.ascent(), self.summary.chart_title)
        x, swatch_size = self.width(), metrics.ascent() * 3 // 4
        for index, label in reversed(list(enumerate(self.summary.legend))):
            x -= metrics.horizontalAdvance(label)
            painter.drawText(x, metrics.ascent(), label)
            x -= swatch_size + _GAP // 2
            painter.fillRect(
                x, metrics.ascent() - swatch_size, swatch_size, swatch_size, APPEARANCE.theme.get_color(index)
            )
            x -= 2 * _GAP

    def _paint_bars(self, painter: QPainter, plot_rect: QRectF, max_total: float) -> None:
        metrics, bars = self.fontMetrics(), self.summary.bars
        pitch = min(plot_rect.width() / len(bars), _MAX_BAR_PITCH)
        max_label_width = APPEARANCE.get_digits_width(_MAX_LABEL_WIDTH_DIGITS)
        labels = [metrics.elidedText(bar.label, Qt.TextElideMode.ElideMiddle, max_label_width) for bar in bars]
        label_step = math.ceil((max(map(metrics.horizontalAdvance, labels)) + 2 * _GAP) / pitch)
        for index, bar in enumerate(bars):
            left, y = plot_rect.left() + index * pitch, plot_rect.bottom()
            width = pitch * _BAR_WIDTH_RATIO
            for segment_index, count in enumerate(bar.segments):
                height = plot_rect.height() * max(count, 0) / max_total
                y -= height
                painter.fillRect(QRectF(left, y, width, height), APPEARANCE.theme.get_color(segment_index))
            label_width = metrics.horizontalAdvance(labels[index])
            label_left = left + max(width - label_width, 0) / 2
            if index % label_step == 0 and label_left + label_width <= self.width():
                painter.drawText(round(label_left), round(plot_rect.bottom()) + metrics.height(), labels[index])
