"""Converting the items whose geometry depends on the plot's size in pixels into simple items and text."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor

from engine.numerics.arrays import stack_broadcast
from gui.figures.description import Bars, Cells, ColorRole, Item, Points, ScaleBar, Segments, Span
from gui.figures.drawing.axes import PlotFrame
from gui.figures.drawing.options import RenderOptions
from gui.figures.drawing.text import TextBlock, Typeface, layout_rotated_text, layout_text
from gui.figures.drawing.ticks import round_up_step
from gui.widgets.theme import Theme

SPAN_BAR_WIDTH = 4.0
SPAN_END_WIDTH = 1.0
_MAX_SPAN_STRIP_FRACTION = 0.35
"""Of the plot's height."""
_MIN_FONT_SCALE = 0.7
_MAX_GRID_COLUMNS = 1000
_MIN_SCALE_BAR_FRACTION = 0.125
"""Of the plot's width. Rounding makes the bar up to 2.5 times as long."""


def stack_spans(has_inline_labels: Sequence[bool], plot_height: float, typeface: Typeface) -> list[float]:
    """Return the height of each span above the x axis, and lastly the height of the strip that holds them, in pixels.

    `has_inline_labels` has an element for each span, from the lowest up.
    """
    if not has_inline_labels:
        return [0.0]
    heights = np.cumsum([0.55, *(1.7 if has_label else 0.7 for has_label in has_inline_labels)]) * typeface.line_height
    return list(heights * min(_MAX_SPAN_STRIP_FRACTION * max(plot_height, 0) / heights[-1], 1))


def layout_items(
    items: Sequence[Item], span_heights: Sequence[float], frame: PlotFrame, options: RenderOptions
) -> tuple[list[Item], list[TextBlock]]:
    """Return `items` with each `Span`, `Cells` and `ScaleBar` replaced by simple items, and the text on them."""
    typeface, theme = options.typeface, options.theme
    simple_items: list[Item] = []
    text_blocks: list[TextBlock] = []
    span_count = 0
    for item in items:
        if isinstance(item, Span):
            simple_items += _layout_span(item, frame, span_heights[span_count])
            span_count += 1
        elif isinstance(item, Cells):
            marks, cell_texts = _layout_cells(item, frame, typeface, theme, options.mark_scale)
            simple_items.append(marks)
            text_blocks += cell_texts
        elif isinstance(item, ScaleBar):
            bar, length_text = _layout_scale_bar(item, frame, typeface, theme)
            simple_items.append(bar)
            text_blocks.append(length_text)
        else:
            simple_items.append(item)
            if isinstance(item, Bars) and item.texts:
                text_blocks += _layout_bar_texts(item, frame, typeface, theme)
    return simple_items, text_blocks


def _copy_style(item: Item, **overrides: object) -> dict[str, Any]:
    """Return the fields that `item` inherits from `Item`, as keyword arguments."""
    return {field.name: getattr(item, field.name) for field in fields(Item)} | overrides


def _layout_span(span: Span, frame: PlotFrame, height_pixels: float) -> Iterator[Item]:
    """Yield the horizontal bar, `height_pixels` above the x axis, and the vertical lines at its ends."""
    y_scale = frame.y
    bar_position = y_scale.low + y_scale.extent * height_pixels / y_scale.pixels
    bottom, y, top = y_scale.to_values([y_scale.low, bar_position, y_scale.high]).tolist()
    bar_style = _copy_style(span, width=SPAN_BAR_WIDTH)
    yield Segments([span.lower], y, span.upper, y, tooltip=lambda _: span.label, **bar_style)
    ends = [span.lower, span.upper]
    end_style = _copy_style(span, width=SPAN_END_WIDTH, label="")
    yield Segments(ends, np.clip(span.end_heights, y, top), ends, bottom, **end_style)


def _layout_scale_bar(bar: ScaleBar, frame: PlotFrame, typeface: Typeface, theme: Theme) -> tuple[Item, TextBlock]:
    """Return a bar of a round length in the lower left corner of the plot, and the text that states the length."""
    meters = round_up_step(frame.x.extent * _MIN_SCALE_BAR_FRACTION)
    inset = 0.8 * typeface.line_height
    left = frame.x.low + inset * frame.x.extent / frame.x.pixels
    y = frame.y.low + inset * frame.y.extent / frame.y.pixels
    text = f"{meters / 1000:,g} km" if meters >= 1000 else f"{meters:g} m"
    center = frame.to_pixel(left + meters / 2, y)
    block = layout_text([text], typeface, QColor(theme.text), center.x(), center.y() - 3, y_anchor=1)
    block.box.moveLeft(max(block.box.left(), frame.box.left()))
    block.background_opacity = 0.75
    return Segments([left], y, left + meters, y, **_copy_style(bar, color=ColorRole.TEXT, width=3)), block


def _layout_bar_texts(bars: Bars, frame: PlotFrame, typeface: Typeface, theme: Theme) -> Iterator[TextBlock]:
    spacing = frame.x.pixels / frame.x.extent
    color = QColor(theme.text)
    font_scale = min((spacing - 3) / typeface.measure_max_width(bars.texts), 1)
    typeface = typeface.derive(max(font_scale, _MIN_FONT_SCALE))
    if spacing <= typeface.line_height * 0.8:
        return
    is_rotated = typeface.measure_max_width(bars.texts) > spacing - 2
    for x, y, base, text in zip(*stack_broadcast(bars.x, bars.y, bars.base), bars.texts, strict=True):
        if not frame.x.low <= x <= frame.x.high:
            continue
        top = min(frame.to_pixel(x, y), frame.to_pixel(x, base), key=QPointF.y)
        if is_rotated:
            left = top.x() - typeface.line_height / 2
            yield layout_rotated_text([text], typeface, color, left, top.y() - 3, y_anchor=1)
        else:
            yield layout_text([text], typeface, color, top.x(), top.y() - 1, y_anchor=1)


def _layout_cells(
    cells: Cells, frame: PlotFrame, typeface: Typeface, theme: Theme, mark_scale: float
) -> tuple[Item, list[TextBlock]]:
    """Return numbered tiles and their text if the numbers would be legible, and otherwise dots without text."""
    width, height = frame.x.pixels, frame.y.pixels
    longest_text = cells.format_index(cells.cell_count - 1) if cells.format_index else ""
    # Numbered cells are easier to count in rows of a multiple of ten.
    column_multiple = 10 if longest_text else 1
    tile_height = typeface.line_height + 6
    aspect_ratio = max((typeface.measure_width(longest_text) + 8) / tile_height, 1)
    column_count, side = _choose_grid(
        cells.cell_count, width / aspect_ratio, height, 2.4 * typeface.line_height, column_multiple
    )
    font_scale = min(side / tile_height, 1) if longest_text else 0
    is_legible = font_scale >= _MIN_FONT_SCALE
    if not is_legible:
        aspect_ratio = 1
        column_count, side = _choose_grid(cells.cell_count, width, height, 1.6 * typeface.line_height, column_multiple)

    # The grid is centred, and both axes run from 0 to 1.
    rows, columns = np.divmod(cells.indices, column_count)
    left_margin = (width - column_count * side * aspect_ratio) / 2
    top_margin = (height - math.ceil(cells.cell_count / column_count) * side) / 2
    x = (left_margin + (columns + 0.5) * side * aspect_ratio) / width
    y = 1 - (top_margin + (rows + 0.5) * side) / height
    style = _copy_style(cells)
    if cells.format_index is None or not is_legible:
        size = max(round(side * cells.size / mark_scale), 2)
        return Points(x, y, cells.symbol, size, tooltip=cells.tooltip, **style), []

    typeface = typeface.derive(font_scale)
    color = QColor(theme.text if cells.size > 0.6 else theme.faint)
    text_blocks = []
    for index, cell_x, cell_y in zip(cells.indices.tolist(), x.tolist(), y.tolist(), strict=True):
        center = frame.to_pixel(cell_x, cell_y)
        lines = [cells.format_index(index)]
        text_blocks.append(layout_text(lines, typeface, color, center.x(), center.y(), y_anchor=0.5))
    half_height = (side - 2) / 2 / height
    tile_width = (side * aspect_ratio - 2) / width
    opacity = 0.7 * cells.size**2
    tiles = Bars(x, y + half_height, tile_width, y - half_height, opacity, tooltip=cells.tooltip, **style)
    return tiles, text_blocks


def _choose_grid(
    cell_count: int, width: float, height: float, max_side: float, column_multiple: int
) -> tuple[int, float]:
    """Return the number of columns that gives the largest square cells, and the side of a cell in pixels."""
    column_counts = np.arange(column_multiple, min(cell_count, _MAX_GRID_COLUMNS) + column_multiple, column_multiple)
    sides = np.minimum(np.minimum(width / column_counts, height / np.ceil(cell_count / column_counts)), max_side)
    # Ties go to the grid whose aspect ratio is closest to the plot's.
    aspect_errors = abs(column_counts**2 / cell_count - width / height)
    best_index = int(np.argmin(np.where(sides == sides.max(), aspect_errors, np.inf)))
    return int(min(column_counts[best_index], cell_count)), float(sides[best_index])
