import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QEnterEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QSlider

from engine import estimate
from gui.document.drafts import Draft, InputData
from gui.figures.description import Curve
from gui.figures.drawing.shapes import Dots, build_shapes

CTRL = Qt.KeyboardModifier.ControlModifier


def scroll_wheel(widget, position, clicks):
    event = QWheelEvent(
        position,
        widget.mapToGlobal(position),
        QPoint(),
        QPoint(0, 120 * clicks),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(widget, event)


def map_to_pixel(plot, x, y):
    return plot.view_box.mapViewToScene(QPointF(x, y))


def read_table(user):
    model = user.page.tables.current_table.model()
    return [
        [model.index(row, column).data() for column in range(model.columnCount())] for row in range(model.rowCount())
    ]


def test_it_opens_on_the_stadium_with_its_result_displayed(user):
    assert user.headline == "6,250"
    assert user.legend == ["Likelihood", "Maximum 6,250", "95% interval 3,696 to 11,882"]
    assert read_table(user)[0] == [
        "Maximum likelihood, exact interval",
        "6,250",
        "1,725",
        "3,696 to 11,882",
        "",
        "96.7%",
    ]
    user.select_option("likelihood.also", "Both")
    assert {"Likelihood interval 3,838 to 11,433", "Wald interval 2,869 to 9,631"} <= set(user.legend)


@pytest.mark.parametrize(
    ("text", "headline"), [("5000000000", "104,166,666,666"), ("1e6", "20,833,333"), ("1,200", "25,000")]
)
def test_typed_counts_are_parsed_without_truncation(user, text, headline):
    user.type_text("marked", text)
    assert user.headline == headline


def test_arrows_step_and_the_wheel_does_not(user):
    field = user.find_widget("recaptured")
    scroll_wheel(field, QPointF(5, 5), 3)
    user.qtbot.keyClick(field, Qt.Key.Key_Up)
    user.wait_until_idle()
    assert (field.text(), user.headline) == ("13", "5,769")


def test_dragging_a_slider_moves_the_result(user):
    slider = user.page.findChildren(QSlider)[2]
    slider.setSliderDown(True)
    slider.setValue(25)
    user.qtbot.waitUntil(lambda: user.headline == "3,000")
    assert user.find_widget("recaptured").text() == "25"


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [("260", "more than the 250"), ("12.5", "not a whole number"), ("", "Enter a whole number")],
)
def test_invalid_input_is_reported_inline_and_cannot_be_exported(user, text, expected_message):
    user.type_text("recaptured", text)
    user.find_widget("marked").setFocus()
    assert expected_message in user.error
    assert user.find_widget("recaptured").text() == text
    assert not user.find_widget("headline").isEnabled()
    assert not any(
        user.find_action(name).isEnabled() for name in ("Export plot", "Write a report", "Pin this", "Copy table")
    )
    user.type_text("recaptured", "15")
    assert (user.error, user.headline) == ("", "5,000")


def test_the_headline_can_be_selected_with_the_mouse(user):
    label = user.find_widget("interval")
    QApplication.sendEvent(user.page.headline, QEnterEvent(QPointF(), QPointF(), QPointF()))
    user.qtbot.mouseDClick(label, Qt.MouseButton.LeftButton, pos=QPoint(50, label.height() // 2))
    assert label.selectedText() in label.text().split()


def test_no_recaptures_reads_at_least(user):
    user.type_text("recaptured", "0")
    assert user.headline.startswith("at least")
    assert read_table(user)[0][3].endswith("or more")


def test_a_pin_stays_on_the_plot_and_in_the_table(user):
    user.trigger_action("Stadium: 300")
    user.click_button("Pin")
    user.trigger_action("Stadium: 500")
    user.select_option("likelihood.also", "Likelihood interval")
    assert "Pinned: Example, 300 / 250 / 12" in user.legend
    rows = read_table(user)
    row_index = [row[0] for row in rows].index("Maximum likelihood, likelihood interval")
    assert [row[3] for row in rows[row_index : row_index + 2]] == ["4,290 to 9,770", "3,849 to 11,385"]
    assert "Pinned likelihood interval 3,849 to 11,385" in user.legend
    user.trigger_action("Remove all pins")
    assert "Pinned: Example, 300 / 250 / 12" not in user.legend


def test_the_range_buttons_and_the_log_box_change_the_axis(user):
    fitted = user.figure.x
    user.click_button("From smallest N")
    assert user.figure.x.low <= 538 < fitted.low
    user.click_button("Peak")
    assert fitted.low < user.figure.x.low < 6250 < user.figure.x.high < 9000
    user.qtbot.keyClick(user.find_widget("likelihood.log"), Qt.Key.Key_Space)
    user.wait_until_idle()
    assert user.page.panel.plot.view_box.viewRange()[0][1] == pytest.approx(np.log10(user.figure.x.high))


def test_zooming_resamples_the_curve_down_to_integers(user):
    plot = user.page.panel.plot
    curve = next(item for item in user.figure.items if isinstance(item, Curve))
    scroll_wheel(plot.viewport(), map_to_pixel(plot, 6250, 0.5), -10)
    x, y = plot.get_scales()
    (stroke,) = build_shapes(curve, x, y)
    assert stroke.x[-1] == pytest.approx(x.high) and x.high > 50_000
    plot.reset_zoom()
    for _ in range(2):
        scroll_wheel(plot.viewport(), map_to_pixel(plot, 6250, 0.5), 12)
    (dots,) = (shape for shape in build_shapes(curve, *plot.get_scales()) if isinstance(shape, Dots))
    assert set(np.diff(dots.x)) == {1}
    user.click_button("Reset")
    assert plot.zoom_ranges is None


def test_hovering_reads_the_curve(user):
    plot = user.page.panel.plot
    assert plot.find_hit(map_to_pixel(plot, 6250, 1)).text == "Maximum 6,250 at 6,250: 1"
    assert plot.find_hit(map_to_pixel(plot, 9000, 0.45)).text.startswith("Likelihood at 9,000: 0.4")


def test_the_posterior_follows_the_prior_and_shows_a_tail_probability(user):
    user.select_view("Posterior")
    user.click_button("Prior")
    user.type_text("prior.upper", "9000")
    assert "Median 6,486" in user.legend
    assert user.figure.probe is None
    user.qtbot.keyClick(user.find_widget("posterior.chance"), Qt.Key.Key_Space)
    user.wait_until_idle()
    user.type_text("posterior.above", "6486")
    assert user.figure.probe.format_readout(user.figure.probe.value) == "P(N > 6,486) = 50.0%"
    user.select_option("prior.kind", "Best guess ± sd")
    assert user.error == "Enter a number."


def test_the_table_and_the_intervals_view_share_the_selection(user):
    user.select_view("Intervals")
    plot = user.page.panel.plot
    position = map_to_pixel(
        plot, 10_000, user.figure.y.categories.index("Posterior median, credible interval")
    ).toPoint()
    user.qtbot.mouseMove(plot.viewport(), position)
    user.qtbot.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=position)
    user.wait_until_idle()
    assert (
        user.page.tables.methods_table.currentIndex().siblingAtColumn(0).data() == "Posterior median, credible interval"
    )
    assert "a confidence interval instead" in user.find_widget("explanation").text()
    user.qtbot.keyClick(user.page.tables.methods_table, Qt.Key.Key_C, CTRL)
    assert (
        QApplication.clipboard()
        .text()
        .splitlines()[1]
        .startswith("Posterior median, credible interval\t6996\t4174\t13334\t0.91")
    )


def test_planning_works_with_no_data(user):
    user.type_text("marked", "")
    user.select_view("Plan")
    user.type_text("plan.size", "1000")
    assert "(Robson and Regier: 387)" in user.find_widget("caption").text()
    assert user.find_action("Export plot").isEnabled()


def test_the_caption_stays_below_a_plot_at_its_minimum_height(user):
    user.select_view("Posterior")
    user.page.splitter.moveSplitter(0, 1)
    user.wait_until_idle()
    plot, caption = user.page.panel.plot, user.find_widget("caption")
    assert plot.height() > 100
    assert (
        plot.mapTo(user.window, plot.rect().bottomLeft()).y() < caption.mapTo(user.window, caption.rect().topLeft()).y()
    )


def test_dots_are_painted_whatever_was_shown_before(user):
    plot = user.page.panel.plot
    for view in ("Intervals", "Plan", "Intervals"):
        user.select_view(view)
        dots = [
            shape
            for item in user.figure.items
            for shape in build_shapes(item, *plot.get_scales())
            if isinstance(shape, Dots)
        ]
        image = plot.grab().toImage()
        solid = [point for shape in dots if shape.symbol == "dot" for point in zip(shape.x, shape.y, strict=True)]
        pixels = [plot.figure_layout.frame.to_pixel(*point).toPoint() for point in solid]
        assert max(image.pixelColor(pixel).lightness() for pixel in pixels) < 190


def test_each_study_keeps_its_inputs(user):
    user.type_text("recaptured", "15")
    user.select_option("design", "Removal passes")
    assert user.headline != "5,000"
    user.select_option("design", "Two samples")
    assert user.headline == "5,000"


def test_the_grid_takes_a_pasted_block_and_marks_a_bad_cell(user):
    user.select_option("design", "Repeated samples")
    user.trigger_more_action("Clear")
    grid = user.find_widget("sheet")
    QApplication.clipboard().setText("300\t\n250\t12\n")
    user.qtbot.keyClick(grid, Qt.Key.Key_V, CTRL)
    user.wait_until_idle()
    assert user.headline == "6,250"
    grid.setFocus()
    grid.setCurrentIndex(grid.model().index(1, 1))
    user.qtbot.keyClick(grid, Qt.Key.Key_2)
    user.qtbot.keyClicks(grid.indexWidget(grid.currentIndex()), "60")
    user.wait_until_idle()
    assert "Visit 2 has 260 recaptures" in user.error
    assert grid.model().index(1, 1).data() == "⚠ 260"
    user.trigger_action("Undo")
    assert user.headline == "6,250"


def test_grid_rows_are_added_and_deleted(user):
    user.select_option("design", "Removal passes")
    grid, before = user.find_widget("sheet"), user.headline
    grid.setCurrentIndex(grid.model().index(0, 0))
    user.click_button("Add row")
    assert grid.model().index(1, 0).data() == "⚠ "
    user.trigger_more_action("Delete rows")
    assert (user.error, user.headline) == ("", before)


def test_tab_then_enter_fills_the_grid_row_by_row(user):
    user.select_option("design", "Repeated samples")
    user.trigger_more_action("Clear")
    grid = user.find_widget("sheet")
    grid.setFocus()
    grid.setCurrentIndex(grid.model().index(0, 0))
    for key in [*"300", Qt.Key.Key_Tab, "0", Qt.Key.Key_Return, *"250", Qt.Key.Key_Right, *"12"]:
        user.qtbot.keyClick(QApplication.focusWidget(), key)
        user.wait_until_idle()
    assert user.headline == "6,250"


def test_the_tab_key_goes_from_the_study_to_its_inputs(user):
    for design, first in (("Two samples", "marked"), ("Removal passes", "grouping")):
        user.select_option("design", design)
        user.find_widget("design").setFocus()
        user.qtbot.keyClick(user.find_widget("design"), Qt.Key.Key_Tab)
        assert QApplication.focusWidget() is user.find_widget(first)


def test_a_stale_plot_is_dimmed(user):
    def get_min_lightness():
        image = user.page.panel.plot.grab().toImage()
        return min(image.pixelColor(x, image.height() // 2).lightness() for x in range(image.width()))

    assert get_min_lightness() < 130
    user.type_text("recaptured", "x")
    assert get_min_lightness() > 185


def test_changed_data_lose_an_examples_title(user):
    user.trigger_action("Stadium: 300")
    user.type_text("marked", "500")
    assert user.page.output.result.settings.title == ""


def test_the_probe_cannot_be_dragged_off_the_plot(user):
    user.select_view("Posterior")
    user.window.document.set_settings({"posterior.chance": True})
    user.wait_until_idle()
    plot, start = user.page.panel.plot, user.figure.probe.value
    position = plot.figure_layout.frame.to_pixel(start, user.figure.y.high / 2).toPoint()
    user.qtbot.mouseMove(plot.viewport(), position)
    user.qtbot.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=position)
    for x in (position.x() - 50, 100, 2):
        # pyqtgraph ignores mouse moves in rapid succession.
        user.qtbot.wait(30)
        user.qtbot.mouseMove(plot.viewport(), QPoint(x, position.y()))
    user.qtbot.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(2, position.y()))
    user.wait_until_idle()
    assert user.figure.x.low < user.figure.probe.value < user.figure.x.low * 1.1 < start


def test_the_chosen_row_is_selected_alone_while_ctrl_is_held(user, qtbot):
    table = user.page.tables.methods_table
    table.selectRow(0)
    user.wait_until_idle()
    qtbot.keyPress(user.window.windowHandle(), Qt.Key.Key_Control, Qt.KeyboardModifier.ControlModifier)
    user.window.document.set_settings({"selected": "wald"})
    user.wait_until_idle()
    qtbot.keyRelease(user.window.windowHandle(), Qt.Key.Key_Control)
    assert [index.row() for index in table.selectionModel().selectedRows()] == [table.currentIndex().row()] != [0]


def test_years_are_added_only_when_total_is_ticked(user):
    groups = {"2019": {"caught": [61, 24, 9]}, "2020": {"caught": [48, 20, 7]}}
    user.window.document.set_draft("removal", Draft(InputData({"groups": groups})), "import")
    user.wait_until_idle()
    assert user.headline == "2 groups" and not user.find_widget("total").isChecked()
    user.find_widget("total").click()
    user.wait_until_idle()
    assert user.headline == estimate({"design": "removal", "groups": groups, "total": True}).estimate_text
    assert user.find_widget("total").isChecked()
