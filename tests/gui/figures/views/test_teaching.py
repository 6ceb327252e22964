"""The teaching views, and the layout of the window around them."""

import math
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QApplication, QLabel, QToolButton
from scipy.stats import hypergeom

from engine.designs import DESIGNS
from gui.document.edits import ValueEdit
from gui.document.state import load_examples
from gui.document.style import PageSetup
from gui.figures.description import Bars, Curve
from gui.figures.drawing import export
from gui.figures.drawing.formula_steps import get_svg_renderer
from gui.figures.typesetting import typeset_formula, typeset_fragments
from gui.widgets.theme import load_theme


def get_curve_functions(user):
    return {item.label: item.function for item in user.figure.items if isinstance(item, Curve)}


@pytest.mark.parametrize(
    ("scale", "expected_maximum"),
    [
        ("Log-likelihood", hypergeom.logpmf(12, 6250, 300, 250)),
        ("Log, less its maximum", 0),
        ("Log, without its constant", -116.35),
    ],
)
def test_each_log_likelihood_scale_has_the_expected_maximum(user, scale, expected_maximum):
    user.select_option("likelihood.scale", scale)
    assert get_curve_functions(user)["Likelihood"](np.array([6250.0])) == pytest.approx(expected_maximum, abs=0.005)


def test_a_flat_prior_is_normalized_and_the_scaled_likelihood_equals_the_posterior(user):
    user.select_tab("German tank")
    user.window.document.edit(ValueEdit({"prior.upper": 400}))
    user.select_view("Posterior")
    functions = get_curve_functions(user)
    sizes = np.arange(75.0, 401)
    (prior,) = (function for label, function in functions.items() if label.startswith("Prior"))
    assert prior(sizes) == pytest.approx(0.0025)
    assert functions["Likelihood, scaled to sum to 1"](sizes) == pytest.approx(functions["Posterior"](sizes))


def test_the_working_table_is_bayess_rule_and_can_be_copied(user):
    user.select_tab("German tank")
    user.window.document.edit(ValueEdit({"prior.upper": 400}))
    user.select_view("Working")
    user.click_button("Copy table")
    headings, *rows = (line.split("\t") for line in QApplication.clipboard().text().splitlines())
    size, prior, likelihood, product, posterior = np.array(rows, dtype=float).T
    assert headings == ["N (example data)", "Prior", "Likelihood", "Product", "Posterior"]
    assert list(size) == list(range(75, 401))
    assert likelihood == pytest.approx([math.comb(74, 9) / math.comb(int(n), 10) for n in size])
    assert product == pytest.approx(prior * likelihood) and posterior == pytest.approx(product / product.sum())
    assert any("75" in fragment.latex for step in user.figure.steps for fragment in step.formulas)


def test_the_population_view_shows_the_sample_and_scales_to_any_size(user):
    user.select_view("Population")
    assert user.legend == ["Marked only: 288", "Marked and caught: 12", "Caught only: 238", "Unseen, estimated: 5,712"]
    user.click_button("Draw one more")
    assert sum(int(label.rpartition(" ")[2]) for label in user.legend[1:3]) == 251
    user.click_button("Back to my data")
    user.type_text("marked", "5e12")
    assert "Each dot stands for" in user.figure.caption and user.figure.items[0].cell_count < 7000


def test_samples_play_into_a_histogram_on_fixed_axes(user):
    def count_played_samples():
        return sum(np.sum(item.y) - np.sum(item.base) for item in user.figure.items if isinstance(item, Bars))

    user.select_view("Population")
    user.click_button("Play many")
    axes = user.figure.x, user.figure.y
    user.qtbot.waitUntil(lambda: user.window.document.design_state.settings["population.samples"] > 2)
    user.click_button("Play many")
    assert (user.figure.x, user.figure.y) == axes and count_played_samples() >= 2


def test_a_note_does_not_move_the_plot(user):
    initial_geometry = user.page.splitter.geometry()
    user.type_text("recaptured", "1")
    assert user.page.notes.notes
    user.page.notes.expand_button.click()
    user.wait_until_idle()
    assert user.find_widget("notes").height() > 20 and user.page.splitter.geometry() == initial_geometry


def test_a_design_is_chosen_by_its_card(user):
    user.click_button("What do you have?")
    cards = QApplication.activeModalWidget().findChildren(QToolButton, "card")
    assert len(cards) == len(DESIGNS) and not any(card.icon().pixmap(32).isNull() for card in cards)
    next(card for card in cards if DESIGNS["serials"].title in card.text()).click()
    user.wait_until_idle()
    assert user.headline == "81.5"


def test_the_arrow_keys_skip_the_headings_of_the_study_menu(user):
    field = user.find_widget("design")
    visited_designs = [user.window.document.design]
    for _ in range(field.count()):
        user.qtbot.keyClick(field, Qt.Key.Key_Down)
        visited_designs.append(user.window.document.design)
    assert field.itemText(0) == "Counts of marked and caught" and set(visited_designs) == set(DESIGNS) - {"serials"}
    user.wait_until_idle()


def test_a_short_window_keeps_the_plot_usable(user):
    user.window.resize(960, 500)
    user.wait_until_idle()
    assert user.window.width() == 960 and user.page.panel.plot.height() > 200
    user.trigger_action("Table")
    assert user.page.tables.isVisible()


def test_the_text_scales_and_the_theme_follows_the_system(user):
    width = user.find_widget("marked").width()
    user.trigger_action("Larger text")
    assert user.find_widget("marked").width() > width
    user.trigger_action("Usual text")
    user.trigger_action("Match the system")
    for scheme, name in ((Qt.ColorScheme.Dark, "dark"), (Qt.ColorScheme.Light, "light")):
        QApplication.styleHints().colorSchemeChanged.emit(scheme)
        assert user.page.panel.plot.grab().toImage().pixelColor(4, 4).name() == load_theme(name).base


def test_the_tab_order_matches_the_visual_order(user):
    user.find_widget("design").setFocus()
    stops = []
    while QApplication.focusWidget() is not user.page.tables.methods_table:
        stops.append(QApplication.focusWidget())
        assert len(stops) < 40
        user.qtbot.keyClick(stops[-1], Qt.Key.Key_Tab)
    panel = user.page.panel
    expected_stops = [
        user.find_widget("recaptured"),
        panel.tabs,
        user.find_widget("likelihood.scale"),
        panel.plot,
    ]
    assert [stop for stop in stops if stop in expected_stops] == expected_stops


def test_the_working_view_handles_counts_over_1000_and_keeps_its_table_in_a_short_window(user):
    user.window.resize(960, 500)
    user.type_text("caught", "2500")
    for view in ("Working", "Likelihood"):
        user.window.document.set_settings({"view": view.lower()})
        user.wait_until_idle()
        assert user.figure is not None and user.page.tables.isVisible() == (view == "Working")


@pytest.mark.parametrize("latex", [r"\frac{3{,}754}{N-%s}", r"\left({N-%s \atop k}\right)", r"x^{%s}_{90}"])
def test_a_cached_formula_layout_shows_the_new_digits(qapp, latex):
    def render_pixels(formula):
        image = QImage(400, 200, QImage.Format.Format_Grayscale8)
        image.fill(0)
        with QPainter(image) as painter:
            get_svg_renderer(formula.svg, "white").render(
                painter,
                QRectF(0, 120 - 80 * formula.ascent, 80 * formula.width, 80 * (formula.ascent + formula.descent)),
            )
        return np.frombuffer(image.constBits(), np.uint8).astype(int)

    numbers = ("168", "186", "768")
    for number in numbers:
        (fragment,) = typeset_fragments(latex % number)
        assert (
            min(
                numbers,
                key=lambda other: np.abs(render_pixels(fragment) - render_pixels(typeset_formula(latex % other))).sum(),
            )
            == number
        )


def test_the_message_for_an_improper_posterior_names_the_field_that_gives_one(user):
    user.window.files.load_example("removal", load_examples("removal")[0])
    user.wait_until_idle()
    user.select_view("Posterior")
    assert user.figure is None
    assert any("set its “Upper limit”" in label.text() for label in user.page.panel.findChildren(QLabel))
    user.click_button("Prior")
    user.type_text("prior.upper", "1000")
    assert user.figure.title.startswith("Posterior")


def test_exported_formulas_are_filled_and_have_no_outline(user):
    user.select_view("Working")
    svg = ElementTree.fromstring(export.render_bytes(export.record_figures([user.figure], PageSetup()), "svg"))
    filled_groups = [group for group in svg.iterfind(".//{*}g[{*}path]") if group.get("fill") != "none"]
    assert {group.get("stroke") for group in filled_groups} == {"none"}
