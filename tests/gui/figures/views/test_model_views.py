"""The model views of capture histories and overlapping lists."""

import math
import re

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from engine import estimate
from engine.designs import DESIGNS
from engine.loglinear.report import ModelDetails
from gui.designs import list_views
from gui.document import drafts
from gui.document.state import load_examples
from gui.document.style import PageSetup
from gui.figures import views
from gui.figures.description import Bars, Curve, Points, Span
from gui.figures.drawing import export
from gui.figures.views.context import NothingToDrawError, PinnedResult, ViewContext
from tests.reference.plain_fits import build_full_table, build_study
from tests.support.cases import ROOT
from tests.support.loglinear import load_example
from tests.support.registers import write_files

VOLES = load_example("histories", "0-voles")
REGISTERS = load_example("lists", "0-registers")
EDGE_CASES = {
    "two occasions": {"design": "histories", "histories": {"10": 9, "01": 7, "11": 1}},
    "one animal": {"design": "histories", "histories": {"111": 1}},
    "no recaptures": {"design": "histories", "histories": {"100": 20, "010": 6, "001": 1}},
    "huge": {"design": "histories", "histories": {"100": 10**15, "011": 10**15, "110": 10**14, "111": 10**13}},
    "open": load_example("histories", "3-open"),
    "nested lists": {"design": "lists", "histories": {"10": 30, "11": 12}},
    "an empty list": {"design": "lists", "histories": {"100": 30, "010": 20, "110": 4}},
    "eight lists": build_study("lists", (400 * 0.25 ** build_full_table(8)[1:].sum(axis=1)).round()),
}


def draw_figure(result, key, selected="", pins=(), **settings):
    design = result.settings.design
    view = next(view for view in list_views(DESIGNS[design], result) if view.key == key)
    settings = {f"{key}.{name}": value for name, value in settings.items()}
    return views.draw(
        view, ViewContext(result, result.settings.confidence, "", {**settings, "selected": selected}, pins)
    )


def filter_items(figure, item_type):
    return [item for item in figure.items if isinstance(item, item_type)]


@pytest.mark.parametrize("study", [VOLES, REGISTERS])
def test_every_model_is_a_point_that_can_be_clicked(study):
    result = estimate(study)
    points_by_key = {
        key: (x, y)
        for points in filter_items(draw_figure(result, "models"), Points)
        for key, x, y in zip(points.keys, points.x, points.y, strict=True)
    }
    assert points_by_key == {
        key: (row.estimate, pytest.approx(row.weight, abs=1e-6))
        for key, row in result.rows.items()
        if row.weight is not None
    }


@pytest.mark.parametrize("cutoff", [None, 0.5, 1e-6])
def test_the_profile_meets_the_cutoff_at_the_interval(cutoff):
    result = estimate(VOLES | {"cutoff": cutoff})
    figure = draw_figure(result, "likelihood", "Mb")
    row = result.rows["Mb"]
    (curve,) = filter_items(figure, Curve)
    assert "Mb" in figure.title
    assert curve.function(np.array([row.upper])) == pytest.approx(result.settings.cutoff, rel=0.01)
    assert (filter_items(figure, Span)[-1].lower, filter_items(figure, Span)[-1].upper) == (row.lower, row.upper)
    assert np.isfinite(curve.function(np.array([result.seen, 1e9, 1e300]))).all()


@pytest.mark.parametrize(
    "study",
    [
        REGISTERS | {"confidence": 0.01},
        build_study("lists", [10**12 * count for count in (9, 7, 3, 8, 2, 5, 1, 6, 4, 2, 1, 3, 1, 2, 1)]),
        build_study("lists", [938 * 10**12, 238 * 10**12, 28 * 10**11, 383 * 10**6, 117 * 10**8, 486 * 10**12, 57_037]),
    ],
)
def test_the_profile_states_the_interval_of_the_table(study):
    result = estimate(study)
    rows = [result.rows[key] for key in list(result.get_capability(ModelDetails).model_indices)[:8]]
    for row in (row for row in rows if row.lower is not None):
        span = filter_items(draw_figure(result, "likelihood", row.key), Span)[-1]
        assert (span.lower, span.upper) == pytest.approx((row.lower, row.upper), rel=0, abs=1e-6)


def test_a_profile_that_rounding_moved_away_from_the_estimate_gives_no_interval():
    histories = {"001": 383214939, "010": 238306316576260, "011": 485974954937665, "100": 938063058139094}
    histories |= {"101": 11734817362, "110": 2828287065031, "111": 57037}
    row = estimate({"design": "lists", "histories": histories}).rows["13,23"]
    assert row.lower is None or row.lower > 0.99 * row.estimate


def test_a_model_with_no_interval_in_the_table_is_profiled_on_demand():
    result = estimate(load_example("lists", "1-four-sources"))
    row = next(row for row in result.rows.values() if row.lower is None)
    span = filter_items(draw_figure(result, "likelihood", row.key), Span)[-1]
    assert span.lower < row.estimate < span.upper
    assert span.upper - span.lower == pytest.approx(3.92 * row.se, rel=0.1)


def test_selecting_a_row_that_is_not_a_model_shows_the_best_model():
    result = estimate(VOLES)
    assert draw_figure(result, "likelihood", "jackknife-1").title == draw_figure(result, "likelihood", "Mt").title


def test_overlaps_show_every_count_and_the_unseen():
    result = estimate(REGISTERS)
    figure = draw_figure(result, "overlaps")
    counts = [*sorted(REGISTERS["histories"].values(), reverse=True), round(result.headline.estimate - result.seen)]
    assert [text for bars in filter_items(figure, Bars) for text in bars.texts] == [f"{count:,}" for count in counts]
    assert filter_items(figure, Bars)[0].tooltip(0) == f"Hospital and Laboratory only: {REGISTERS['histories']['110']}"
    assert [name.split(" (")[0] for name in figure.y.categories] == REGISTERS["names"]


def test_pairs_show_their_own_estimates():
    result = estimate(REGISTERS)
    figure = draw_figure(result, "overlaps", show="pairs")
    assert figure.y.categories[0] == "Hospital and Laboratory"
    assert list(filter_items(figure, Points)[0].x) == [
        row.estimate for row in result.get_capability(ModelDetails).overlaps.estimate_from_pairs(0.95)
    ]


def test_checks_show_fitted_and_observed_counts_and_the_closure_test():
    result = estimate(VOLES)
    figure = draw_figure(result, "checks")
    assert filter_items(figure, Bars)[0].y.sum() == result.seen
    assert filter_items(figure, Points)[0].y.sum() == pytest.approx(result.seen)
    assert "no sign" in figure.caption
    assert "come and go" in draw_figure(estimate(EDGE_CASES["open"]), "checks").caption


def test_residuals_are_large_only_for_a_model_that_fits_poorly():
    result = estimate(REGISTERS)
    max_residuals = {
        key: np.abs(filter_items(draw_figure(result, "checks", key, show="residuals"), Bars)[0].y).max()
        for key in ("1,2,3", "12,13,23")
    }
    assert max_residuals["1,2,3"] > 3 and max_residuals["12,13,23"] < 1e-4


@pytest.mark.parametrize("key", ["models", "likelihood", "checks"])
def test_a_pinned_result_is_overlaid(key):
    pins = [PinnedResult("before", estimate(load_example("histories", "1-trap-shy")))]
    assert "Pinned: before" in [item.label for item in draw_figure(estimate(VOLES), key, pins=pins).items]


def test_without_an_estimate_model_views_raise_but_overlaps_are_drawn():
    result = estimate({"design": "lists", "histories": {"100": 30, "010": 12, "001": 5}})
    for key in ("models", "likelihood", "checks", "sensitivity"):
        with pytest.raises(NothingToDrawError, match="No model"):
            draw_figure(result, key, show="dependence")
    with pytest.raises(NothingToDrawError, match="no finite estimate"):
        draw_figure(result, "sensitivity")
    assert filter_items(draw_figure(result, "overlaps"), Bars)[0].texts[:3] == ["30", "12", "5"]
    assert math.isfinite(draw_figure(result, "overlaps", show="pairs").x.high)


@pytest.mark.parametrize("name", EDGE_CASES)
def test_edge_cases_have_finite_axes_and_export_without_nan(name, application, tmp_path):
    result = estimate(EDGE_CASES[name])
    cases = [("models", {}), ("models", {"log": True, "log_weight": True}), ("likelihood", {"scale": "log"})]
    cases += [("likelihood", {}), ("checks", {}), ("checks", {"show": "residuals"})]
    if result.settings.design == "lists":
        cases += [("overlaps", {}), ("overlaps", {"show": "pairs"})]
    for key, settings in cases:
        figure = draw_figure(result, key, **settings)
        assert -math.inf < figure.x.low < figure.x.high < math.inf
        assert -math.inf < figure.y.low < figure.y.high < math.inf
        export.save_recording(export.record_figures([figure], PageSetup()), tmp_path / "figure.svg", name)
        assert "nan" not in (tmp_path / "figure.svg").read_text(encoding="utf-8")


def test_a_model_can_be_made_the_headline_and_reverted(user):
    user.select_option("design", "Overlapping lists")
    default_headline = user.headline
    user.page.tables.methods_table.row_selected.emit("12,23")
    user.wait_until_idle()
    user.click_button("Report this model")
    assert user.headline == "1,207" != default_headline
    user.select_view("Sensitivity")
    user.click_button("Dependence")
    assert "Under Hospital × Laboratory, Laboratory × Family doctor" in user.legend
    user.click_button("Use the default model")
    assert user.headline == default_headline


def test_a_list_can_be_merged_or_excluded(user):
    user.select_option("design", "Overlapping lists")
    user.click_button("Lists and models")
    user.select_option("recode.Laboratory", "Merge into Hospital")
    assert user.page.output.result.settings.description == "885 on 2 lists"
    user.select_option("recode.Hospital", "Leave out")
    assert "cannot join" in user.error
    user.click_button("Use every list")
    assert user.find_widget("recode.Laboratory").currentText() == "Use" and not user.error


def test_registers_in_several_files_are_matched_and_reloaded(user, tmp_path):
    paths = write_files(tmp_path)
    user.window.importer.import_file(*paths)
    user.wait_until_idle()
    user.click_button("Import", QApplication.activeModalWidget())
    assert user.page.output.result.seen == 67
    paths[2].write_text(paths[2].read_text() + "\nP500")
    user.trigger_action("Reload data")
    assert user.page.output.result.seen == 68


def test_every_view_module_applies_to_some_example():
    studies = [drafts.to_study(design, draft) for design in DESIGNS.values() for draft in load_examples(design.key)]
    offered_modules = {
        view.module for study in studies for view in list_views(DESIGNS[study["design"]], estimate(study))
    }
    paths = [*(ROOT / "gui" / "designs").rglob("*.py"), *(ROOT / "gui" / "figures" / "views").glob("*.py")]
    view_paths = [path for path in paths if re.search(r"^def draw\(\w+: \w+\)", path.read_text("utf-8"), re.M)]
    assert offered_modules == {".".join(path.relative_to(ROOT).with_suffix("").parts) for path in view_paths}
