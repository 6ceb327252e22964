"""Editing and composing figures, and the layout of their text at every preset."""

import json
from itertools import combinations

import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QInputDialog, QMenu, QWidget

from engine import estimate
from engine.designs import DESIGNS
from engine.study.migrations import migrate_study
from gui.designs import list_views
from gui.document import drafts, serialization
from gui.document.state import load_examples
from gui.document.style import PAGE_PRESETS, AxisEdits, FigureEdits, PageSetup
from gui.figures import views
from gui.figures.description import Text
from gui.figures.drawing import export, page_layout
from gui.figures.editing import apply_edits
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.workers.figures import draw_panels
from main import main
from tests.support.cases import ROOT


def draw_example_figures(design, keys=None, **settings):
    result = estimate(drafts.to_study(design, load_examples(design.key)[0]))
    for view in list_views(design, result):
        if keys is not None and view.key not in keys:
            continue
        try:
            figure = views.draw(view, ViewContext(result, 0.95, settings={"what-if.runs": 10, **settings}))
        except NothingToDrawError:
            continue
        yield apply_edits(figure, FigureEdits())


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_no_label_is_dropped_clipped_or_overlapped_at_any_preset(application, design):
    for figure in draw_example_figures(design):
        for page in PAGE_PRESETS.values():
            assert not export.record_figures([figure], page).has_overflow, figure.title
            widget = page_layout._get_offscreen_widget()
            blocks = [block for block in widget.figure_layout.labels.blocks if block.lines]
            drawn_text = "".join("".join(block.lines) for block in blocks).replace(" ", "")
            expected_labels = [
                item.text if isinstance(item, Text) else item.label for item in figure.items if not item.is_highlight
            ]
            for label in (*expected_labels, *figure.y.categories, figure.x.label, figure.y.label):
                assert label.replace(" ", "") in drawn_text, figure.title
            assert all(QRectF(widget.rect()).contains(block.box) for block in blocks), figure.title
            for first, second in combinations(blocks, 2):
                assert not first.box.adjusted(1, 1.5, -1, -1.5).intersects(second.box), (first.lines, second.lines)


@pytest.mark.parametrize(("design", "row_key"), [("two-sample", "wald"), ("histories", "Mb")])
def test_the_selection_highlight_is_not_exported(application, design, row_key):
    plain_figures = list(draw_example_figures(DESIGNS[design], ("intervals", "models")))
    selected_figures = list(draw_example_figures(DESIGNS[design], ("intervals", "models"), selected=row_key))
    assert selected_figures and all(any(item.is_highlight for item in figure.items) for figure in selected_figures)
    for pair in zip(plain_figures, selected_figures, strict=True):
        expected, actual = (export.render_image(export.record_figures([figure], PageSetup()), 96) for figure in pair)
        assert actual == expected


def click_label(user, prefix):
    plot = user.page.panel.plot
    blocks = plot.figure_layout.labels.blocks
    block = next(block for block in blocks if block.layer and block.lines[0].startswith(prefix))
    user.qtbot.mouseMove(plot.viewport(), block.box.center().toPoint())
    user.qtbot.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=block.box.center().toPoint())
    user.wait_until_idle()


def list_hidden_labels(user):
    return [item.label for item in user.figure.items if item.is_hidden]


def test_clicking_a_label_toggles_its_layer_across_data_changes(user):
    click_label(user, "Maximum")
    user.type_text("recaptured", "15")
    assert list_hidden_labels(user) == ["Maximum 5,000"]
    click_label(user, "Maximum")
    assert list_hidden_labels(user) == []


def fill_export_fields(user, **fields):
    for name, text in fields.items():
        user.window.sharing.export_dialog.findChild(QWidget, name.replace("_", "-")).setText(text)
    user.wait_until_idle()


def test_edited_text_and_limits_are_applied_and_invalid_limits_are_rejected(user):
    user.trigger_action("Edit plot")
    fill_export_fields(user, plot_title="<b>Fans</b>", x_label="Spectators", x_from="5,000", x_to="8000")
    assert (user.figure.title, user.figure.x.label, user.figure.x.low, user.figure.x.high) == (
        "<b>Fans</b>",
        "Spectators",
        5000,
        8000,
    )
    fill_export_fields(user, x_to="10")
    assert "from a lower number" in user.window.sharing.export_dialog.findChild(QWidget, "export-status").text()
    assert user.figure.x.high == 8000
    user.click_button("Close")
    user.trigger_action("Reset zoom")
    assert (user.figure.x.label, user.figure.x.high > 15_000) == ("Spectators", True)


def test_three_panels_are_saved_and_drawn_by_the_command(user, tmp_path):
    ranges = [(538, 20_000), (5000, 8000), (6240, 6260)]
    user.click_button("Export")
    for low, high in ranges:
        user.click_button("Add as a panel")
        fill_export_fields(user, x_from=str(low), x_to=str(high))
    user.click_button("Close")
    assert [(panel.x.low, panel.x.high) for panel in draw_panels(user.page.output, lambda _: None)] == ranges
    document = user.window.document
    path = tmp_path / "study.unseen"
    assert document.is_modified
    path.write_text(serialization.to_json(serialization.encode_document(document.state)), encoding="utf-8")
    assert (
        main(["estimate", str(path), "--plot", f"panels={tmp_path / 'a.svg'}", "--report", str(tmp_path / "r.html")])
        == 0
    )
    svg = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert all(text in svg for text in ("(a)", "(b)", "(c)", "6,260"))
    assert "(a, b, c) Likelihood" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_pin_is_numbered_only_if_its_name_is_taken(user):
    for recaptured in ("12", "1", "12"):
        user.type_text("recaptured", recaptured)
        user.click_button("Pin")
    labels = [pin.label for pin in user.window.document.design_state.pins]
    assert labels == ["Example, 300 / 250 / 12", "300 / 250 / 1", "Example, 300 / 250 / 12 (2)"]


def test_a_pin_can_be_renamed(user):
    user.click_button("Pin")
    menu = next(menu for menu in user.window.findChildren(QMenu) if menu.title() == "Re&name a pin")
    menu.aboutToShow.emit()
    menu.actions()[0].trigger()
    dialog = user.window.findChild(QInputDialog)
    dialog.setTextValue("First day")
    dialog.accept()
    user.wait_until_idle()
    assert "Pinned: First day" in user.legend


def test_a_saved_style_round_trips_and_its_limits_are_reset_by_an_import(user):
    path = ROOT / "tests" / "formats" / "2" / "figures.unseen"
    user.window.open_path(path)
    user.wait_until_idle()
    document = user.window.document
    assert json.loads(serialization.to_json(serialization.encode_document(document.state))) == migrate_study(
        json.loads(path.read_bytes())
    )
    assert (user.figure.x.label, list_hidden_labels(user)) == ("Fans", ["Maximum 6,250"])
    user.page.set_edits(FigureEdits("Old", {"Population size N": AxisEdits("Fans", 5000, 6000)}))
    dataset = DESIGNS["two-sample"].tabulate({"marked": 30, "caught": 25, "recaptured": 5})
    document.import_data("two-sample", drafts.TableData(dataset))
    user.wait_until_idle()
    assert document.design_state.style.get_edits("likelihood") == FigureEdits(
        axes={"Population size N": AxisEdits("Fans")}
    )
