"""Interval bars, their arrows, legend keys and ticks."""

import math

import numpy as np
import pytest

from gui.document.style import PageSetup
from gui.figures.description import Axis, Band, Bars, ColorRole, Curve, Dash, Figure, Line, Points, Segments, Span
from gui.figures.drawing import export, page_layout
from gui.figures.drawing.legend_keys import build_key
from gui.figures.drawing.scales import Scale
from gui.figures.drawing.shapes import Area, Dots, Stroke, build_shapes
from gui.figures.drawing.ticks import compute_ticks
from gui.figures.drawing.widget import FigureWidget

SCALE = Scale.from_axis(Axis("", 0, 10), pixels=500)


def list_arrow_tips(segments):
    areas = [shape for shape in build_shapes(segments, SCALE, SCALE) if isinstance(shape, Area)]
    return [tip for area in areas for tip in zip(area.x[::5], area.y[::5], strict=True)]


@pytest.mark.parametrize(
    ("lower", "upper", "expected_tips"),
    [(2, 8, []), (0, 10, []), (2, 12, [10]), (2, math.inf, [10]), (-5, 12, [0, 10]), (11, 12, []), (math.nan, 12, [])],
)
def test_a_bar_has_an_arrow_wherever_it_leaves_the_axis(lower, upper, expected_tips):
    assert list_arrow_tips(Segments([lower], 4, upper, 4)) == [(tip, 4) for tip in expected_tips]
    assert list_arrow_tips(Segments(4, [lower], 4, upper)) == [(4, tip) for tip in expected_tips]


def test_a_highlight_has_no_arrow():
    assert list_arrow_tips(Segments([-math.inf], 4, math.inf, 4, is_highlight=True)) == []


def record_layout(items):
    export.record_figures([Figure("", Axis("x", 0, 10), Axis("y", 0, 1), items)], PageSetup())
    return page_layout._get_offscreen_widget().figure_layout


def test_spans_lie_below_the_data_with_each_label_beside_its_own_bar(application):
    spans = [Span(1 + index, 9 - index, 1, label=f"Span {index}") for index in range(3)]
    layout = record_layout(spans)
    bars = [item for item in layout.items if item.label]
    assert all(layout.frame.y.low < bar.y < 0 for bar in bars)
    for bar in bars:
        (box,) = (block.box for block in layout.labels.blocks if block.lines == [bar.label])
        assert 0 <= layout.frame.to_pixel(0, bar.y).y() - box.center().y() < box.height()


@pytest.mark.parametrize(
    "item",
    [
        Span(2, 8, color=ColorRole.ORANGE, dash=Dash.DASHED),
        Line([0, 10], [0, 1], color=ColorRole.PURPLE, dash=Dash.DASH_DOT, width=1.5),
        Curve(np.cos, is_discrete=True, dash=Dash.DOTTED),
        Curve(np.cos, is_shaded=True),
        Bars([5], [1], opacity=0.3),
        Points([5], [0.5], "diamond", size=6),
    ],
    ids=lambda item: type(item).__name__,
)
def test_a_key_has_the_style_in_which_its_item_is_drawn(application, item):
    layout = record_layout([item])
    key = build_key(item, layout.frame.x)
    for shape in build_shapes(layout.items[0], layout.frame.x, layout.frame.y):
        assert shape.item.color == key.color
        match shape:
            case Stroke():
                assert (shape.item.width, shape.item.dash) == (key.line_width, key.dash)
            case Area():
                assert shape.opacity == key.fill_opacity
            case Dots():
                assert (shape.symbol, shape.size) == (key.symbol, key.symbol_size)


def test_a_short_axis_keeps_two_ticks():
    ticks = compute_ticks(Scale.from_axis(Axis("", 2500, 13_000), pixels=100), lambda _: 55)
    assert len(ticks) == 2


def test_a_peak_keeps_its_label_in_a_short_window(application, qtbot):
    widget = FigureWidget()
    qtbot.addWidget(widget)
    widget.resize(700, 170)
    items = [Curve(lambda x: np.exp(-((x - 5) ** 2) / 8)), Points([5], [1], label="Peak"), Span(3, 7, label="Span")]
    widget.show_figure(Figure("", Axis("x", 0, 10), Axis("y", 0, 1.05), items))
    layout = widget.figure_layout
    (box,) = (block.box for block in layout.labels.blocks if block.lines == ["Peak"])
    assert layout.frame.box.top() <= box.top() < box.bottom() < layout.frame.to_pixel(5, 1).y()


def test_a_band_has_an_outline_on_each_side_of_a_missing_value():
    (area,) = build_shapes(Band([1, 2, 3, 4, 5], [1, 1, np.nan, 2, 2], [3, 3, np.nan, 4, 4]), SCALE, SCALE)
    np.testing.assert_array_equal(area.x, [1, 2, 2, 1, np.nan, 4, 5, 5, 4, np.nan])
    np.testing.assert_array_equal(area.y, [1, 1, 3, 3, np.nan, 2, 2, 4, 4, np.nan])
