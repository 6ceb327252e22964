"""A view converts a result into a `Figure`. Views run on the worker thread and do not import Qt.

A view is a module with a function `draw(context: ViewContext) -> Figure`, and a `View` that declares it: in `catalogue`
if several designs share it, and otherwise in the design's package under `gui.designs`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module

import numpy as np

from engine.errors import StudyError
from engine.progress import Progress, scale_progress
from engine.results.result import Result
from gui.figures.description import Axis, ColorRole, Curve, Dash, Figure, Item, Line, Span
from gui.figures.views.context import NothingToDrawError, ViewContext

_PIN_COLORS = (ColorRole.PURPLE, ColorRole.GOLD, ColorRole.VIOLET, ColorRole.BROWN, ColorRole.SKY, ColorRole.GREEN)
_PIN_DASHES = (Dash.DASH_DOT, Dash.DASHED, Dash.DOTTED)


@dataclass(frozen=True)
class View:
    key: str
    title: str
    module: str
    """The name of the module whose `draw` builds the figure. With a leading dot it is in the design's own package."""
    is_applicable: Callable[[Result], bool]
    needs_data: bool = True
    handles_pins: bool = False
    """Whether the module draws or ignores the pinned results itself, so that `draw` does not overlay them."""


def get_pin_style(index: int) -> tuple[ColorRole, Dash]:
    return _PIN_COLORS[index % len(_PIN_COLORS)], _PIN_DASHES[index % len(_PIN_DASHES)]


def draw(view: View, context: ViewContext) -> Figure:
    """Return the figure of `view`, overlaid with the pinnable items of the same view of each pinned result."""
    # Imported by name, so that no view, and therefore no SciPy, is loaded before the window shows.
    draw_result: Callable[[ViewContext], Figure] = import_module(view.module).draw
    context.view_key = view.key
    if view.handles_pins or not context.pins:
        return draw_result(context)
    figure = draw_result(replace(context, progress=_split_progress(context, 0)))
    for index, pin in enumerate(context.pins):
        if not view.is_applicable(pin.result):
            continue
        pin_context = replace(
            context,
            optional_result=pin.result,
            confidence=pin.result.settings.confidence,
            is_pin=True,
            progress=_split_progress(context, index + 1),
            controls=[],
            preview=None,
        )
        try:
            pin_figure = draw_result(pin_context)
        except (NothingToDrawError, StudyError):
            continue
        y_offset = 0.0
        if figure.y.anchor is not None and pin_figure.y.anchor is not None:
            y_offset = figure.y.anchor - pin_figure.y.anchor
        if overlay := _build_pin_overlay(pin_figure, pin.label, index, y_offset):
            x_axis = _merge_ranges(figure.x, pin_figure.x)
            y_axis = _merge_ranges(figure.y, pin_figure.y) if figure.y.anchor is None else figure.y
            figure = replace(figure, x=x_axis, y=y_axis, items=[*overlay, *figure.items])
    return figure


def _split_progress(context: ViewContext, step: int) -> Progress:
    """Return the progress callback of one step: 0 for the result, and from 1 for the pins."""
    step_count = len(context.pins) + 1
    return scale_progress(context.progress, step / step_count, (step + 1) / step_count)


def _build_pin_overlay(figure: Figure, pin_label: str, pin_index: int, y_offset: float) -> list[Item]:
    """Return the pinnable items of `figure` in the pin's style, raised by `y_offset`. The first has `pin_label`."""
    if round(y_offset, 2):
        pin_label += ", shifted by " + f"{y_offset:+,.2f}".replace("-", "−")
    color, dash = get_pin_style(pin_index)
    overlay: list[Item] = []
    items = [item for item in figure.items if item.is_pinnable]
    has_line_per_group = sum(isinstance(item, Line) for item in items) > 1
    for item in items:
        if has_line_per_group and item.label:
            label = f"Pinned: {pin_label}, {item.label}"
        elif not overlay:
            label = f"Pinned: {pin_label}"
        elif item.label:
            label = f"Pinned {item.label[0].lower()}{item.label[1:]}"
        else:
            label = ""
        styled_item = replace(
            item, color=color, dash=dash, label=label, layer=f"Pin {pin_index + 1}", is_pinnable=False
        )
        overlay.append(_shift_item(styled_item, y_offset) if y_offset else styled_item)
    return overlay


def _shift_item(item: Item, y_offset: float) -> Item:
    """Raise a curve or a span, which are the pinnable items of a log-likelihood, by `y_offset`."""
    if isinstance(item, Curve):
        function = item.function
        return replace(item, function=lambda values: function(values) + y_offset)
    assert isinstance(item, Span)
    return replace(item, end_heights=np.add(item.end_heights, y_offset))


def _merge_ranges(axis: Axis, other: Axis) -> Axis:
    """Widen `axis` to include the range of `other`, if that shows the same quantity and can be drawn on `axis`."""
    if other.label != axis.label or (axis.is_log and other.low <= 0):
        return axis
    return replace(axis, low=min(axis.low, other.low), high=max(axis.high, other.high))
