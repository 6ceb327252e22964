"""Figures of several panels: their layouts, alignment and shared legend, and the export dialog's controls."""

import json
from itertools import combinations
from xml.etree import ElementTree

import pytest
from msgspec import structs
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from gui.document.style import PAGE_PRESETS, PageSetup
from gui.figures.description import Axis, Figure, Line, Rule
from gui.figures.drawing import export, page_layout
from gui.figures.drawing.panels import list_layouts
from main import main
from resources import RESOURCE_DIRECTORY

EXAMPLE_DIRECTORY = RESOURCE_DIRECTORY / "examples" / "two-sample"
RANGES_EXAMPLE, INTERVALS_EXAMPLE = (
    EXAMPLE_DIRECTORY / f"{name}.unseen" for name in ("3-stadium-ranges", "4-stadium-intervals")
)


def build_figure(y_high=1.0, label="Line", x_label="x", items=()):
    return Figure("Title", Axis(x_label, 0, 10), Axis("y", 0, y_high), [Line([0, 10], [0, 1], label=label), *items])


def list_texts(svg):
    return [element.text.strip() for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def record_plot_boxes(monkeypatch, figures, page, layout):
    """Return the recording, and the rectangle of each panel's plot on the page."""
    scene = page_layout._get_offscreen_widget().scene()
    render = scene.render
    boxes = []

    def render_and_measure(painter, target, source):
        boxes.append(page_layout._get_offscreen_widget().figure_layout.frame.box.translated(target.topLeft()))
        render(painter, target, source)

    monkeypatch.setattr(scene, "render", render_and_measure)
    return export.record_figures(figures, page, layout), boxes[-len(figures) :]


@pytest.mark.parametrize(
    ("layout", "equal_edges"),
    [
        ("one-above-two", {"left": "ab", "right": "ac", "top": "bc", "bottom": "bc"}),
        ("two-above-one", {"left": "ac", "right": "bc", "top": "ab", "bottom": "ab"}),
        ("row", {"top": "abc", "bottom": "abc"}),
        ("column", {"left": "abc", "right": "abc"}),
        ("grid", {"left": "ac", "right": "ac", "top": "ab", "bottom": "ab"}),
    ],
)
def test_the_axes_of_panels_line_up(application, monkeypatch, layout, equal_edges):
    figures = [
        build_figure(),
        build_figure(50_000, x_label="A label that is long enough to wrap in a panel of half the page"),
        build_figure(0.002),
    ]
    recording, boxes = record_plot_boxes(monkeypatch, figures, PageSetup(), layout)
    assert not recording.has_overflow
    assert not any(first.intersects(second) for first, second in combinations(boxes, 2))
    for edge, letters in equal_edges.items():
        positions = [getattr(boxes["abc".index(letter)], edge)() for letter in letters]
        assert max(positions) - min(positions) < 0.5, edge


def test_wide_row_labels_narrow_only_their_own_column(application, monkeypatch):
    forest_plot = Figure("Title", Axis("x", 0, 10), Axis("", -1, 1, categories=["The name of a method"]), [])
    _, boxes = record_plot_boxes(monkeypatch, [forest_plot, *[build_figure()] * 3], PageSetup(), "grid")
    assert boxes[0].width() == boxes[2].width() < boxes[1].width() == boxes[3].width()


@pytest.mark.parametrize("panel_count", [2, 3, 4])
def test_every_layout_has_one_legend_and_one_title(application, panel_count):
    for layout in list_layouts(panel_count):
        recording = export.record_figures([build_figure()] * panel_count, PageSetup(), layout)
        texts = list_texts(export.render_bytes(recording, "svg"))
        assert (texts.count("Line"), texts.count("Title"), texts.count("y")) == (1, 1, panel_count), layout


def test_a_layout_that_does_not_suit_the_panel_count_acts_as_automatic(application):
    expected, actual = (
        export.render_image(export.record_figures([build_figure()] * 2, PageSetup(), layout), 50)
        for layout in ("automatic", "two-above-one")
    )
    assert actual == expected


def test_the_legend_names_the_panels_of_similar_keys_and_omits_what_is_out_of_view(application):
    figures = [build_figure(), build_figure(label="Other", items=[Rule(20, label="Far")]), build_figure()]
    texts = list_texts(export.render_bytes(export.record_figures(figures, PageSetup()), "svg"))
    assert {"Line (a, c)", "Other (b)"} <= set(texts)
    assert not any("Far" in text for text in texts)


@pytest.mark.parametrize("page", PAGE_PRESETS.values(), ids=PAGE_PRESETS)
@pytest.mark.parametrize(
    ("path", "expected_labels"),
    [
        (RANGES_EXAMPLE, ["Likelihood", "Maximum 6,250, log-likelihood −116.35"]),
        (
            INTERVALS_EXAMPLE,
            ["Quadratic approximation", "Likelihood interval 3,849 to 11,385", "Wald interval 2,869 to 9,631"],
        ),
    ],
    ids=["ranges", "intervals"],
)
def test_the_command_draws_the_stadium_figures(application, tmp_path, page, path, expected_labels):
    study = json.loads(path.read_bytes())
    study["window"]["style"]["page"] = structs.asdict(page)
    (tmp_path / "study.unseen").write_text(json.dumps(study), encoding="utf-8")
    assert main(["estimate", str(tmp_path / "study.unseen"), "--plot", f"panels={tmp_path / 'figure.svg'}"]) == 0
    texts = list_texts((tmp_path / "figure.svg").read_bytes())
    assert all(texts.count(text) == 1 for text in (*expected_labels, "(a)", "(b)", "(c)"))
    assert not any(text.startswith("95%") for text in texts)


def open_export_dialog(user, path):
    user.window.open_path(path)
    user.wait_until_idle()
    user.click_button("Export")
    return user.window.sharing.export_dialog


def test_the_layout_and_the_layers_are_chosen_in_the_dialog(user):
    dialog = open_export_dialog(user, RANGES_EXAMPLE)
    layout_field = dialog.findChild(QWidget, "layout")
    assert layout_field.isVisible() and layout_field.currentText() == "One above two"
    layout_field.setCurrentText("Column")
    layer_list = dialog.findChild(QWidget, "layers")
    (item,) = layer_list.findItems("Maximum", Qt.MatchFlag.MatchStartsWith)
    item.setCheckState(Qt.CheckState.Unchecked)
    style = user.window.document.design_state.style
    assert style.layout == "column"
    assert [panel.edits.hidden for panel in style.panels] == [("Maximum", "interval"), ("interval",), ("interval",)]


def test_every_control_of_the_dialog_has_an_accessible_name(user):
    dialog = open_export_dialog(user, RANGES_EXAMPLE)
    controls = [widget for widget in dialog.findChildren(QWidget) if widget.focusPolicy() & Qt.FocusPolicy.TabFocus]
    # The list of a combo box is part of it.
    names = [widget.accessibleName() for widget in controls if widget.window() is dialog and not widget.focusProxy()]
    assert all(names)
    assert {"X axis, from", "Y axis, label", "Layers"} <= set(names)
