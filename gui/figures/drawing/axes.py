"""The axes: their margins, tick labels, titles and grid lines.

pyqtgraph's `AxisItem` is not used, because it resizes one frame late and interprets its labels as markup.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from gui.figures.drawing.options import RenderOptions
from gui.figures.drawing.scales import Scale
from gui.figures.drawing.text import TextBlock, Typeface, layout_rotated_text, layout_text
from gui.figures.drawing.ticks import Tick, compute_ticks
from gui.widgets.theme import Theme

_TICK_LENGTH = 4.0
_MIN_PLOT_PIXELS = 20
_PIXEL_TOLERANCE = 0.01
# The left margin changes in steps, so that the plot does not jitter as the tick labels change.
_LEFT_MARGIN_STEP = 8
_MAX_ROW_LABEL_FRACTION = 0.42
"""Of the figure's width."""
_MIN_LINE_SPACING = 0.98
"""In line heights. Closer lines of text touch."""


@dataclass
class PlotFrame:
    """The rectangle that holds the data, with the lines and text of its axes."""

    box: QRectF
    margins: QMarginsF
    """From `box` to the edges of the area that was divided."""
    x: Scale
    y: Scale
    text_blocks: list[TextBlock] = field(default_factory=list)
    grid_lines: list[QLineF] = field(default_factory=list)
    axis_lines: list[QLineF] = field(default_factory=list)
    missing_height: float = 0.0
    """The extra height, in pixels, that is needed to label every row in full."""

    def to_pixel(self, x_position: float, y_position: float) -> QPointF:
        x_fraction = (x_position - self.x.low) / self.x.extent
        y_fraction = (y_position - self.y.low) / self.y.extent
        if not self.y.axis.categories:
            y_fraction = 1 - y_fraction
        box = self.box
        return QPointF(box.left() + x_fraction * box.width(), box.top() + y_fraction * box.height())


@dataclass(frozen=True)
class _YLabels:
    labels: list[tuple[float, list[str]]]
    """The position and the lines of text of each tick label."""
    typeface: Typeface
    missing_height: float = 0.0


def layout_equal_scale_frame(
    x: Scale, y: Scale, area: QRectF, min_margins: QMarginsF, options: RenderOptions
) -> PlotFrame:
    """As `layout_frame`, with the range of `x` or `y` widened so that a unit is as long on one as on the other.

    It has no grid lines.
    """
    # Without this constant margin, the plot's width and hence its scale would change as the user pans.
    label_width = options.typeface.measure_max_width([x.format_value(round(end)) for end in (x.low, x.high)])
    margins = min_margins | QMarginsF(0, 0, label_width / 2, 0)
    frame = layout_frame(x, y, area, margins, options)
    # The new ranges have other tick labels, which may need larger margins.
    while True:
        width, height = frame.box.width(), frame.box.height()
        resolution = max(x.extent / width, y.extent / height)
        wide_x, wide_y = x.with_resolution(resolution, width), y.with_resolution(resolution, height)
        frame = layout_frame(wide_x, wide_y, area, frame.margins, options)
        if frame.box.width() > width - _PIXEL_TOLERANCE:
            return replace(frame, grid_lines=[])


def layout_frame(
    x: Scale, y: Scale, area: QRectF, min_margins: QMarginsF, options: RenderOptions, strip_height: float = 0.0
) -> PlotFrame:
    """Divide `area` between the plot and its axes, which get at least `min_margins`.

    The range of `y` is extended downwards by `strip_height` pixels, in which there are no ticks.

    Row labels may shrink to `options.min_font_scale` of the font size. If they still do not fit, they are skipped or
    elided on screen, and replaced by row numbers in an export.
    """
    if x.axis.is_hidden:
        return PlotFrame(area, QMarginsF(), replace(x, pixels=area.width()), replace(y, pixels=area.height()))
    typeface, theme = options.typeface, options.theme
    line_height = typeface.line_height
    x_title = typeface.wrap_evenly(
        f"{x.axis.label} (log scale)" if x.axis.is_log else x.axis.label, area.width() * 0.85
    )
    y_title = typeface.wrap_evenly(y.axis.label, area.height())
    y_title_width = (len(y_title) * line_height + 6 if y_title else 0) + 2 * _TICK_LENGTH

    # The plot's height depends on whether the x labels are rotated, which is decided from an estimate of its width.
    categories = _list_visible_categories(x)
    category_spacing = (area.width() - y_title_width - 4 * line_height) / x.extent
    is_rotated = any(typeface.measure_width(label) > category_spacing - 3 for _, label in categories)
    if is_rotated:
        x_labels_height = typeface.measure_max_width([label for _, label in categories])
    elif x.axis.categories and not categories:
        x_labels_height = 0
    else:
        x_labels_height = line_height
    top_margin = max(line_height / 2, min_margins.top())
    x_axis_height = line_height / 2 + x_labels_height + 2 + len(x_title) * line_height
    bottom_margin = max(x_axis_height, min_margins.bottom())
    y = replace(y, pixels=max(area.height() - top_margin - bottom_margin - strip_height, _MIN_PLOT_PIXELS))

    max_label_width = area.width() * _MAX_ROW_LABEL_FRACTION
    y_labels = _choose_y_labels(y, typeface, options.min_font_scale, max_label_width, can_elide=not options.is_export)
    y = replace(y, low=y.low - strip_height * y.extent / y.pixels, pixels=y.pixels + strip_height)
    y_labels_width = max((y_labels.typeface.measure_max_width(lines) for _, lines in y_labels.labels), default=0)
    y_axis_width = math.ceil((y_title_width + y_labels_width) / _LEFT_MARGIN_STEP) * _LEFT_MARGIN_STEP
    left_margin = max(y_axis_width, min_margins.left())
    right_margin = max(line_height, min_margins.right())
    x = replace(x, pixels=max(area.width() - left_margin - right_margin, _MIN_PLOT_PIXELS))
    x_ticks = categories
    if not x.axis.categories:
        x_ticks = compute_ticks(x, lambda label: typeface.measure_width(label) + 0.7 * line_height)
        x = _reserve_width_for_last_label(x, x_ticks, right_margin, typeface)

    box = QRectF(area.left() + left_margin, area.top() + top_margin, x.pixels, y.pixels)
    margins = QMarginsF(left_margin, top_margin, area.right() - box.right(), bottom_margin)
    frame = PlotFrame(box, margins, x, y, missing_height=y_labels.missing_height)
    rotated_typeface = typeface.derive(min(1, category_spacing / line_height)) if is_rotated else None
    _add_x_ticks(frame, x_ticks, area, typeface, rotated_typeface, theme)
    _add_y_ticks(frame, y_labels, theme)
    _add_titles(frame, x_title, y_title, area.adjusted(0, 0, 0, x_axis_height - bottom_margin), typeface, theme)
    return frame


def _list_visible_categories(scale: Scale) -> list[Tick]:
    categories = scale.axis.categories
    indices = range(max(math.ceil(scale.low), 0), min(math.floor(scale.high) + 1, len(categories)))
    return [(index, categories[index]) for index in indices if categories[index]]


def _choose_y_labels(
    y: Scale, typeface: Typeface, min_font_scale: float, max_width: float, *, can_elide: bool
) -> _YLabels:
    min_tick_spacing = 2 * typeface.line_height
    if not y.axis.categories:
        ticks = compute_ticks(y, lambda _: min_tick_spacing)
        return _YLabels([(position, [label]) for position, label in ticks], typeface)

    row_height = y.pixels / y.extent
    smallest_typeface = typeface.derive(min_font_scale)
    categories = _list_visible_categories(y)
    if can_elide:
        stride = math.ceil(smallest_typeface.line_height * _MIN_LINE_SPACING / row_height)
        categories = categories[::stride]
    for candidate in dict.fromkeys((typeface, typeface.derive((1 + min_font_scale) / 2), smallest_typeface)):
        labels = [(position, candidate.wrap(label, max_width)) for position, label in categories]
        max_line_count = max((len(lines) for _, lines in labels), default=0)
        gap = 0.25 if max_line_count > 1 else 0
        required_height = (max_line_count * _MIN_LINE_SPACING + gap) * candidate.line_height
        if required_height <= row_height:
            return _YLabels(labels, candidate)
    if can_elide:
        if typeface.line_height * _MIN_LINE_SPACING > row_height:
            typeface = smallest_typeface
        return _YLabels([(position, [typeface.elide(label, max_width)]) for position, label in categories], typeface)

    # Rows are numbered from 1, and positioned from 0.
    row_numbers = replace(y, axis=replace(y.axis, categories=(), kind="integer"), low=y.low + 1, high=y.high + 1)
    labels = [
        (number - 1, [f"No. {label}"])
        for number, label in compute_ticks(row_numbers, lambda _: min_tick_spacing)
        if 1 <= number <= len(y.axis.categories)
    ]
    return _YLabels(labels, typeface, missing_height=(required_height - row_height) * y.extent)


def _reserve_width_for_last_label(x: Scale, ticks: Sequence[Tick], right_margin: float, typeface: Typeface) -> Scale:
    """Return `x`, shortened if its last tick label would extend past `right_margin`."""
    if not ticks:
        return x
    position, label = ticks[-1]
    clearance = (1 - x.to_fractions(position)) * x.pixels + right_margin - typeface.measure_width(label) / 2
    return replace(x, pixels=max(x.pixels + min(float(clearance), 0), _MIN_PLOT_PIXELS))


def _add_x_ticks(
    frame: PlotFrame,
    ticks: Sequence[Tick],
    area: QRectF,
    typeface: Typeface,
    rotated_typeface: Typeface | None,
    theme: Theme,
) -> None:
    """Add the axis line, the ticks and their labels, which are horizontal if `rotated_typeface` is None."""
    box = frame.box
    color = QColor(theme.faint)
    top = box.bottom() + typeface.line_height / 2
    frame.axis_lines.append(QLineF(box.bottomLeft(), box.bottomRight()))
    for position, label in ticks:
        x = frame.to_pixel(position, frame.y.low).x()
        frame.axis_lines.append(QLineF(x, box.bottom(), x, box.bottom() + _TICK_LENGTH))
        if frame.y.axis.categories and not frame.x.axis.categories:
            frame.grid_lines.append(QLineF(x, box.top(), x, box.bottom()))
        if rotated_typeface is None:
            block = layout_text([label], typeface, color, x, top)
            block.box.moveLeft(max(block.box.left(), area.left()))
        else:
            left = x - rotated_typeface.line_height / 2
            block = layout_rotated_text([label], rotated_typeface, color, left, top, y_anchor=0)
        frame.text_blocks.append(block)


def _add_y_ticks(frame: PlotFrame, y_labels: _YLabels, theme: Theme) -> None:
    color = QColor(theme.text if frame.y.axis.categories else theme.faint)
    right = frame.box.left() - 2 * _TICK_LENGTH
    for position, lines in y_labels.labels:
        y = frame.to_pixel(frame.x.low, position).y()
        frame.grid_lines.append(QLineF(frame.box.left(), y, frame.box.right(), y))
        frame.text_blocks.append(layout_text(lines, y_labels.typeface, color, right, y, x_anchor=1, y_anchor=0.5))


def _add_titles(
    frame: PlotFrame, x_title: list[str], y_title: list[str], area: QRectF, typeface: Typeface, theme: Theme
) -> None:
    color = QColor(theme.text)
    center = frame.box.center()
    x_block = layout_text(x_title, typeface, color, center.x(), area.bottom(), y_anchor=1)
    x_block.box.moveRight(min(x_block.box.right(), area.right()))
    y_block = layout_rotated_text(y_title, typeface, color, area.left(), center.y())
    y_block.box.moveTop(max(y_block.box.top(), area.top()))
    frame.text_blocks += [x_block, y_block]


class AxesItem(pg.GraphicsWidget):  # type: ignore[misc]
    """Paints the grid lines and the axis lines, behind the data."""

    frame: PlotFrame | None = None

    def set_frame(self, frame: PlotFrame, theme: Theme) -> None:
        self.frame = frame
        self._theme = theme

    def paint(self, painter: QPainter, *_: object) -> None:
        if self.frame is None:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(QColor(self._theme.grid), 1))
        painter.drawLines(self.frame.grid_lines)
        painter.setPen(QPen(QColor(self._theme.faint), 1))
        painter.drawLines(self.frame.axis_lines)
