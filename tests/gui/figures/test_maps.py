"""Figures of equal scale, with polygons and a scale bar."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from gui.document.style import PAGE_PRESETS
from gui.figures.description import Axis, Figure, Line, Points, Polygons, ScaleBar, Segments
from gui.figures.drawing import export, page_layout
from gui.figures.drawing.widget import FigureWidget

EASTING, NORTHING = -2_674_500, 5_982_570


@pytest.fixture
def map_figure():
    """A square of side 300 m with a square hole of side 100 m."""
    x_ring, y_ring = np.array([[-1, 1, 1, -1, -1, np.nan], [-1, -1, 1, 1, -1, np.nan]])
    items = [
        Polygons(EASTING + np.r_[150 * x_ring, 50 * x_ring], NORTHING + np.r_[150 * y_ring, 50 * y_ring], label="Area"),
        Line([EASTING - 100, EASTING + 100], [NORTHING + 100] * 2, label="Moves"),
        Points([EASTING + 100], [NORTHING - 100], label="Trap"),
        ScaleBar(),
    ]
    x_axis, y_axis = Axis("x", EASTING - 160, EASTING + 160), Axis("y", NORTHING - 160, NORTHING + 160)
    return Figure("Map", x_axis, y_axis, items, is_equal_scale=True)


@pytest.fixture
def plot(application, qtbot, map_figure):
    widget = FigureWidget()
    qtbot.addWidget(widget)
    widget.resize(700, 400)
    widget.show()
    widget.show_figure(map_figure)
    return widget


def measure_resolution(widget):
    """Return the metres per pixel, having checked that both axes agree."""
    x, y = widget.get_scales()
    assert x.extent / x.pixels == pytest.approx(y.extent / y.pixels, rel=1e-4)
    return x.extent / x.pixels


def test_the_scales_stay_equal_through_resizing_zooming_and_panning(plot, qtbot):
    resolution = measure_resolution(plot)
    for size in ((350, 700), (700, 400)):
        plot.resize(*size)
        plot.grab()
        assert all(scale.extent >= 320 - 1e-6 for scale in plot.get_scales())
        measure_resolution(plot)
    assert measure_resolution(plot) == pytest.approx(resolution)
    for key in (Qt.Key.Key_Plus, *[Qt.Key.Key_Right, Qt.Key.Key_Up] * 10):
        qtbot.keyClick(plot, key)
    assert measure_resolution(plot) == pytest.approx(0.8 * resolution, rel=0.01)


@pytest.mark.parametrize("page", PAGE_PRESETS.values(), ids=PAGE_PRESETS)
def test_an_exported_square_is_square_and_its_hole_is_empty(application, map_figure, page):
    recording = export.record_figures([map_figure], page)
    image = export.render_image(recording, 150)
    widget = page_layout._get_offscreen_widget()
    measure_resolution(widget)

    def get_color(x_offset, y_offset):
        point = widget.figure_layout.frame.to_pixel(EASTING + x_offset, NORTHING + y_offset)
        return image.pixelColor((point * image.width() / recording.size.width()).toPoint()).name()

    assert get_color(10, 10) == "#ffffff"
    assert get_color(100, 10) != "#ffffff"


def test_the_scale_bar_states_its_length_and_follows_the_zoom(plot, qtbot):
    for expected_meters, expected_text in ((100, "100 m"), (1000, "1 km")):
        (bar,) = (item for item in plot.figure_layout.items if isinstance(item, Segments))
        assert bar.x_end - bar.x[0] == pytest.approx(expected_meters)
        assert [expected_text] in [block.lines for block in plot.figure_layout.labels.blocks]
        for _ in range(10):
            qtbot.keyClick(plot, Qt.Key.Key_Minus)


def test_labels_are_in_the_legend_and_only_marks_have_tooltips(plot):
    frame = plot.figure_layout.frame
    labels = [block for block in plot.figure_layout.labels.blocks if block.lines in (["Area"], ["Moves"], ["Trap"])]
    assert [block.box.bottom() < frame.box.top() for block in labels] == [True] * 3
    assert plot.find_hit(frame.to_pixel(EASTING + 100, NORTHING + 100)) is None
    assert plot.find_hit(frame.to_pixel(EASTING + 100, NORTHING - 100)).text.startswith("Trap")
