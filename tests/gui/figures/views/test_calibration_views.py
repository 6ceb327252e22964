"""The views that explain the headline and its calibration: Estimate, Sensitivity, Working and Plan."""

import re

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from engine import StudyError, estimate
from engine.designs import DESIGNS
from engine.formatting import format_number
from gui.designs import list_views
from gui.figures import views
from gui.figures.description import Band, Line, Points, Rule
from gui.figures.views.context import ViewContext
from tests.support.cases import ROOT
from tests.support.loglinear import load_example

STADIUM = {"design": "two-sample", "marked": 300, "caught": 250, "recaptured": 12}
BIRDS = load_example("histories", "3-open")
HETEROGENEOUS_REMOVAL = {"design": "removal", "caught": [400, 170, 100, 70, 52, 41]}
HUGE_FREQUENCIES = {"design": "frequencies", "frequencies": {"1": 10**14, "2": 1}}
PERIODS = {
    "design": "removal",
    "groups": {str(year): {"caught": [year - 1900, 40, 17], "period": year} for year in (2020, 2021, 2022)},
}
EXAMPLES = {
    path.stem: load_example(design, path.stem)
    for design in ("frequencies", "histories", "lists", "removal", "schnabel")
    for path in sorted((ROOT / "resources" / "examples" / design).glob("*.unseen"))
}


def list_view_keys(result):
    return [view.key for view in list_views(DESIGNS[result.settings.design], result)]


def draw_figure(result, key, **settings):
    view = next(view for view in list_views(DESIGNS[result.settings.design], result) if view.key == key)
    settings = {f"{key}.{name}": value for name, value in settings.items()}
    return views.draw(view, ViewContext(result, result.settings.confidence, settings=settings))


def filter_items(figure, item_type):
    return [item for item in figure.items if isinstance(item, item_type)]


@pytest.mark.parametrize("options", [{}, {"calibration": "none", "confidence": 0.999}])
@pytest.mark.parametrize(
    "study",
    [
        BIRDS,
        HETEROGENEOUS_REMOVAL,
        HUGE_FREQUENCIES,
        *(EXAMPLES[name] for name in ("4-sex-and-weight", "2-sparse", "1-dies", "1-stream", "3-uneven-effort")),
    ],
)
def test_the_first_plot_peaks_at_the_estimate_and_crosses_the_level_at_the_limits(study, options):
    result = estimate(study | options)
    headline = result.headline
    assert list_view_keys(result)[0] == "estimate"
    curve = filter_items(draw_figure(result, "estimate"), Line)[0]
    assert curve.label.lower().startswith(headline.method.lower())
    assert curve.x[curve.y.argmax()] == headline.estimate
    assert curve.x[curve.y == 1 - result.settings.confidence].tolist() == [headline.lower, headline.upper]
    assert (np.diff(curve.x) >= 0).all()


def test_a_chosen_model_is_named_and_has_no_curve_of_the_default_model():
    result = estimate(BIRDS | {"model": "Mt"})
    assert result.headline.method == "Mt" and "estimate" not in list_view_keys(result)
    assert "another model" not in draw_figure(result, "likelihood").caption


def test_the_profile_of_another_model_marks_the_reported_estimate():
    result = estimate(BIRDS)
    figure = draw_figure(result, "likelihood")
    assert "Estimate 2,104 (Mtbh)" in [rule.label for rule in filter_items(figure, Rule)]
    assert "another model (Mtbh)" in figure.caption


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_contains_the_size_in_its_title(name):
    study = EXAMPLES[name]
    result = estimate(study)
    if decline := re.search(r"falling (\d+)%", study["title"]):
        trend = result.quantities["trend"]
        assert trend.lower <= 1 - int(decline[1]) / 100 <= trend.upper < 1
    elif size := re.search(r"\d[\d,]*", study["title"]):
        assert result.headline.lower <= int(size[0].replace(",", "")) <= result.headline.upper
    else:
        assert result.notes[0].code == "closure-departures"


@pytest.mark.parametrize(("name", "effect"), [("1-trap-shy", "trap response"), ("2-uneven", "heterogeneity")])
def test_the_best_model_of_an_example_has_the_effect_in_its_title(name, effect):
    best = max(estimate(EXAMPLES[name]).rows.values(), key=lambda row: row.weight or 0)
    assert best.label.endswith(f": {effect}")


@pytest.mark.parametrize(
    "study",
    [STADIUM, PERIODS, load_example("open", "0-warblers"), {"design": "removal", "caught": [12, 10, 9]}]
    + [EXAMPLES[name] for name in ("0-clinic", "0-voles", "0-registers", "2-river-survey", "4-by-weight", "1-pond")],
)
def test_sensitivity_starts_at_the_models_headline_and_shades_real_populations(study):
    result = estimate(study)
    figure = draw_figure(result, "sensitivity", sd=0.63)
    (line,) = filter_items(figure, Line)
    real_range, band = filter_items(figure, Band)
    model = result.model_headline
    assert (line.y[0], band.low[0], band.high[0]) == pytest.approx((model.estimate, model.lower, model.upper))
    assert list(real_range.x) == list(result.calibration.typical_sds[::2])
    assert [rule.value for rule in filter_items(figure, Rule)] == [result.headline.lower, result.headline.upper]
    chosen = figure.tables[0].rows[0]
    assert filter_items(figure, Points)[0].y == [chosen.estimate] == [np.interp(0.63, line.x, line.y)]
    assert f"N would be {format_number(chosen.estimate)} (" in figure.caption
    assert figure.y.low < chosen.estimate < figure.y.high < np.inf


@pytest.mark.parametrize("study", [STADIUM | {"recaptured": 0}, {"design": "serials", "serials": [3, 9, 27]}])
def test_sensitivity_needs_a_finite_estimate_from_captures(study):
    assert "sensitivity" not in list_view_keys(estimate(study))


def test_an_sd_outside_the_range_is_rejected():
    with pytest.raises(StudyError, match="from 0 to 2"):
        draw_figure(estimate(STADIUM), "sensitivity", sd=3)


def test_lists_also_show_the_dependence_that_no_data_can_measure():
    result = estimate(EXAMPLES["0-registers"])
    rows = {row.key: row for row in draw_figure(result, "sensitivity", show="dependence").tables[0].rows}
    assert rows["2"].estimate == pytest.approx(2 * result.rows["12,3"].estimate - result.seen)


def test_dragging_the_line_sets_the_sd(user):
    user.select_view("Sensitivity")
    line = next(item for item in user.page.panel.plot.view_box.allChildren() if getattr(item, "movable", False))
    line.setPos(QPointF(0.456, 0))
    line.sigPositionChangeFinished.emit(line)
    user.wait_until_idle()
    assert user.figure.caption.startswith("With an SD of 0.46,")


@pytest.mark.parametrize("study", [STADIUM, BIRDS, HETEROGENEOUS_REMOVAL, EXAMPLES["4-by-weight"]])
def test_working_derives_the_models_interval_and_then_the_calibrated_one(study):
    field = estimate(study)
    steps = draw_figure(field, "working").steps
    model_steps = draw_figure(estimate(study | {"calibration": "none"}), "working").steps
    assert steps[1 : len(model_steps) - 1] == model_steps[1:-1] and len(steps) == len(model_steps) + 3
    for step, limit in zip(steps[-2:], (field.headline.lower, field.headline.upper), strict=True):
        assert step.formulas[-1].latex.replace("{,}", ",").endswith(f"approx {format_number(limit)}")


def test_the_plan_allows_for_heterogeneity_in_field_data_only():
    random_caption = draw_figure(estimate(STADIUM | {"calibration": "none"}), "plan").caption
    field = estimate(STADIUM)
    caption = draw_figure(field, "plan").caption
    assert "heterogeneity" not in random_caption and caption.endswith(random_caption[1:])
    assert "More sampling will not help" in caption and "Capture histories" in caption
    assert "so catch" in draw_figure(field, "plan", sd=0.3).caption
