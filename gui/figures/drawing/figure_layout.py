"""Laying out a complete figure in a graphics scene, in the same way for the screen and for export."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QMarginsF, QRectF
from PySide6.QtGui import QColor

from gui.figures.description import Figure, Item, Points, Probe, Span, Text
from gui.figures.drawing.axes import AxesItem, PlotFrame, layout_equal_scale_frame, layout_frame
from gui.figures.drawing.formula_steps import FormulaStepsItem
from gui.figures.drawing.graphics_items import GraphicsItemPool
from gui.figures.drawing.item_layout import layout_items, stack_spans
from gui.figures.drawing.label_placement import LabelPlacer, can_label_inline, get_label_priority
from gui.figures.drawing.legend import LegendKeysItem, layout_legend
from gui.figures.drawing.legend_keys import build_key
from gui.figures.drawing.options import RenderOptions
from gui.figures.drawing.scales import Scale
from gui.figures.drawing.shapes import Shape, build_shapes
from gui.figures.drawing.slips import SlipsItem
from gui.figures.drawing.text import TextBlock, TextBlocksItem, layout_text

MARGINS = QMarginsF(6, 6, 6, 6)
_MIN_PLOT_HEIGHT = 9
"""In line heights."""
_POINT_LABEL_HEIGHT = 1.9
"""In line heights, including the gap to the point."""
_MIN_SCROLLED_FONT_SCALE = 0.85
"""On screen, formula steps that do not fit at this scale are scrolled."""


@dataclass(frozen=True)
class _InlineLabels:
    labelled_items: Sequence[Item] = ()
    text_blocks: Sequence[TextBlock] = ()
    has_all_annotations: bool = True


class FigureLayout:
    """Owns the graphics items of one scene, and updates them to show a figure."""

    def __init__(self, scene: Any, view_box: Any) -> None:
        self._view_box = view_box
        self._pool = GraphicsItemPool(view_box)
        self._axes = AxesItem()
        self._legend_keys = LegendKeysItem()
        self._formula_steps = FormulaStepsItem()
        self._slips = SlipsItem()
        self.labels = TextBlocksItem()
        self.tooltips = TextBlocksItem()
        self._overlays = (self._legend_keys, self._formula_steps, self._slips, self.labels, self.tooltips)
        for z_value, graphic in enumerate((self._axes, view_box, *self._overlays)):
            graphic.setZValue(z_value)
            scene.addItem(graphic)
        self.frame: PlotFrame | None = None
        self.plot_margins = QMarginsF()
        """From the plot to the edges of the figure."""
        self.items: list[Item] = []
        """The visible items, as returned by `layout_items`."""
        self.missing_height = 0.0
        """The extra height, in pixels, that the figure needs for all its text to fit."""

    def update_scene(
        self, figure: Figure, title: str, x: Scale, y: Scale, bounds: QRectF, options: RenderOptions
    ) -> None:
        """Lay `figure` out in `bounds`, showing the ranges of `x` and `y`."""
        theme = options.theme
        typeface = options.typeface
        area = bounds.marginsRemoved(MARGINS)
        items = list_drawn_items(figure, options)
        visible_items = [item for item in items if not item.is_hidden]
        annotations = [item for item in visible_items if isinstance(item, Text)]
        labelled_items = [] if options.is_panel else [item for item in items if item.label]
        inline_items: Sequence[Item] = []
        if not figure.is_equal_scale:
            inline_items = [item for item in labelled_items if not item.is_hidden and can_label_inline(item)]

        # A label with no free position moves to the legend. That shrinks the plot, so the layout is then repeated.
        while True:
            inline_ids = {id(item) for item in inline_items}
            legend_items = [item for item in labelled_items if id(item) not in inline_ids]
            legend = layout_legend(title, legend_items, area, options)
            body = area.adjusted(0, legend.bottom - area.top(), 0, 0)
            min_margins = options.min_plot_margins - _measure_margins(body, bounds)
            has_inline_labels = [id(item) in inline_ids for item in visible_items if isinstance(item, Span)]
            *span_heights, strip_height = stack_spans(has_inline_labels, body.height(), typeface)
            if figure.is_equal_scale:
                frame = layout_equal_scale_frame(x, y, body, min_margins, options)
            else:
                frame = layout_frame(x, y, body, min_margins, options, 0 if figure.is_y_zoomable else strip_height)
            if not (options.is_export or figure.is_y_zoomable) and (
                raised_y := _add_headroom(y, inline_items, frame.y.pixels - strip_height, typeface.line_height)
            ):
                frame = layout_frame(x, raised_y, body, min_margins, options, strip_height)
            self.items, item_texts = layout_items(visible_items, span_heights, frame, options)
            shapes = [
                shape
                for item in self.items
                for shape in build_shapes(item, frame.x, frame.y, is_export=options.is_export)
            ]
            labels = _layout_inline_labels(inline_items, annotations, figure.probe, frame, shapes, options)
            if len(labels.labelled_items) == len(inline_items):
                break
            inline_items = labels.labelled_items
        self.plot_margins = _measure_margins(frame.box, bounds)
        self._legend_keys.set_keys([build_key(item, frame.x) for item in legend_items], legend, options)
        self.frame = frame

        table = figure.tables[0] if options.is_export and figure.steps and figure.tables else None
        min_font_scale = options.min_font_scale if options.is_export else _MIN_SCROLLED_FONT_SCALE
        shortfall = self._formula_steps.update_layout(figure.steps, table, body, typeface, min_font_scale, theme)
        shortfall += self._slips.update_layout(figure.slips, body, options)
        if not figure.x.is_hidden:
            annotation_height = 0 if labels.has_all_annotations else 2 * typeface.line_height
            shortfall = max(_MIN_PLOT_HEIGHT * typeface.line_height - frame.box.height(), annotation_height)
        self.missing_height = max(frame.missing_height, shortfall)

        for graphic in (self._axes, *self._overlays):
            graphic.setGeometry(bounds)
        self._view_box.setGeometry(frame.box)
        self._view_box.setRange(xRange=(frame.x.low, frame.x.high), yRange=(frame.y.low, frame.y.high), padding=0)
        self._axes.set_frame(frame, theme)
        self._pool.show_shapes(shapes, theme, options.mark_scale, options.pixel_ratio, as_vectors=options.is_export)
        outer_texts = [*legend.text_blocks, *frame.text_blocks, *self._formula_steps.text_blocks]
        self.labels.set_blocks([*outer_texts, *self._slips.text_blocks, *item_texts, *labels.text_blocks], theme)


def list_drawn_items(figure: Figure, options: RenderOptions) -> list[Item]:
    """An export omits the highlights, and the hidden items, which on screen stay in the legend."""
    return [item for item in figure.items if not (options.is_export and (item.is_hidden or item.is_highlight))]


def _add_headroom(y: Scale, inline_items: Sequence[Item], pixels: float, line_height: float) -> Scale | None:
    """Return `y` extended so that a label fits above the highest labelled point, or None if that needs no extension.

    A window cannot grow as a page can. `pixels` is the length of `y`.
    """
    positions = [float(np.max(y.to_positions(item.y))) for item in inline_items if isinstance(item, Points)]
    top = max((position for position in positions if position <= y.high), default=y.low)
    fraction = _POINT_LABEL_HEIGHT * line_height / pixels
    if y.axis.categories or fraction > 1 / 3 or y.to_fractions(top) <= 1 - fraction:
        return None
    return replace(y, high=y.low + (top - y.low) / (1 - fraction))


def _measure_margins(inner: QRectF, outer: QRectF) -> QMarginsF:
    return QMarginsF(
        inner.left() - outer.left(),
        inner.top() - outer.top(),
        outer.right() - inner.right(),
        outer.bottom() - inner.bottom(),
    )


def _layout_inline_labels(
    items: Sequence[Item],
    annotations: Sequence[Text],
    probe: Probe | None,
    frame: PlotFrame,
    shapes: Sequence[Shape],
    options: RenderOptions,
) -> _InlineLabels:
    """Label as many of `items` as fit and, if all do, add `annotations`."""
    if not (items or annotations):
        return _InlineLabels()
    placer = LabelPlacer(frame, shapes, options.typeface, options.theme)
    if probe is not None:
        placer.reserve_box(layout_probe_tooltip(probe, probe.value, frame, options).box.adjusted(-2, -2, 2, 2))
    labelled_items = [item for item in sorted(items, key=get_label_priority) if placer.add_label(item)]
    if len(labelled_items) < len(items):
        return _InlineLabels(labelled_items)
    added_annotations = [text for text in annotations if placer.add_annotation(text)]
    return _InlineLabels(labelled_items, placer.text_blocks, len(added_annotations) == len(annotations))


def layout_probe_tooltip(probe: Probe, value: float, frame: PlotFrame, options: RenderOptions) -> TextBlock:
    """Return the readout of `probe` for x = `value`, at the top of the plot."""
    x = frame.to_pixel(float(frame.x.to_positions(value)), frame.y.high).x()
    return layout_tooltip(probe.format_readout(value), x, frame.box.top(), frame, options)


def layout_tooltip(text: str, x: float, bottom: float, frame: PlotFrame, options: RenderOptions) -> TextBlock:
    """Return `text` in a border above the pixel (`x`, `bottom`), shifted to stay inside the plot."""
    area = frame.box.adjusted(6, 4, -6, -4)
    lines = options.typeface.wrap(text, area.width())
    block = layout_text(lines, options.typeface, QColor(options.theme.text), x, bottom, y_anchor=1)
    block.box.moveLeft(max(min(block.box.left(), area.right() - block.box.width()), area.left()))
    block.box.moveTop(max(block.box.top(), area.top()))
    return replace(block, background_opacity=0.95, has_border=True)
