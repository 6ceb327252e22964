"""The class activity, and the tables of the serial views."""

import numpy as np
import pytest

from engine.designs import DESIGNS
from gui.designs import list_views
from gui.document.style import PageSetup
from gui.figures import views
from gui.figures.description import Bars, Points, Rule, Span
from gui.figures.drawing.export import record_figures
from gui.figures.views.context import ViewContext
from tests.support.serials import TANKS, estimate_serials

CLASS = {"serials": {"Ann": [10, 40, 100], "Bo": [40, 7, 61, 22]}, "replicates": True, "first": 1}


def draw_view(view_key, study, **settings):
    """Return the figure and the labels of its controls."""
    result = estimate_serials(**study)
    view = next(view for view in list_views(DESIGNS["serials"], result) if view.key == view_key)
    stored = {name if name == "selected" else f"{view_key}.{name}": value for name, value in settings.items()}
    context = ViewContext(result, 0.95, settings=stored)
    return views.draw(view, context), [control.label for control in context.controls]


def list_items(figure, item_type):
    return [item for item in figure.items if isinstance(item, item_type)]


def test_the_dots_and_the_table_are_each_samples_estimates():
    figure, _ = draw_view("replicates", CLASS)
    assert [dots.x.tolist() for dots in list_items(figure, Points)][::2] == [[61, 100], [64, 99]]
    assert list(figure.tables[1].iter_spreadsheet_rows())[2] == ["Bo", "40, 7, 61, 22", 61, 75.25, 64, 61]


@pytest.mark.parametrize(("options", "settings"), [({"truth": 110}, {}), ({}, {"truth": 110})])
def test_revealing_the_truth_adds_bias_and_error(options, settings):
    figure, _ = draw_view("replicates", CLASS | options, reveal=True, **settings)
    headings, maximum, *_ = figure.tables[0].iter_spreadsheet_rows()
    assert headings[3:] == ["Bias", "RMSE"] and maximum[3:] == pytest.approx([-29.5, np.hypot(29.5, 19.5)])
    assert 110 in [rule.value for rule in list_items(figure, Rule)]


@pytest.mark.parametrize("view_key", ["replicates", "likelihood", "population", "bootstrap"])
def test_no_view_shows_a_classs_truth_until_it_is_revealed(view_key):
    figure, _ = draw_view(view_key, CLASS | {"truth": 777})
    assert "777" not in " ".join([figure.caption, *(item.label for item in figure.items)])


def test_the_handout_has_every_sample_once_over_its_pages():
    samples = {f"S{index}": [index + 1, 2 * index + 50] for index in range(40)}
    pages = [draw_view("replicates", CLASS | {"serials": samples}, show="handout", page=page)[0] for page in (1, 2)]
    slips = [f"{slip.heading}: {slip.text}" for page in pages for slip in page.slips]
    assert slips == [f"{name}: {first}, {second}" for name, (first, second) in samples.items()]
    assert pages[0].headline.estimate == "40 samples"


@pytest.mark.parametrize(("sample_size", "first"), [(5, 1), (20, 1), (20, 10**11)])
def test_a_full_page_of_the_handout_fits_the_default_page(application, sample_size, first):
    samples = {f"S{index}": list(range(first + index, first + 40 * sample_size, 40)) for index in range(40)}
    figure, _ = draw_view("replicates", CLASS | {"serials": samples, "first": first}, show="handout")
    recording = record_figures([figure], PageSetup())
    assert not recording.has_overflow and recording.page.height > 15


def test_the_likelihood_marks_goodmans_estimate_beside_the_maximum():
    figure, _ = draw_view("likelihood", {"serials": TANKS, "first": 1})
    assert [points.label for points in list_items(figure, Points)] == ["Maximum 75", "Goodman 81.5"]


def test_selecting_a_bootstrap_row_draws_it():
    figure, _ = draw_view("bootstrap", {"serials": TANKS, "first": 1}, selected="bootstrap-goodman")
    assert figure.tables[0].row_keys == ["exact", "bootstrap-mle", "bootstrap-goodman"]
    assert list_items(figure, Span)[-1].upper == 81.5


def test_each_years_bar_is_over_its_label_and_in_the_table():
    dates = [f"{2021 + rank // 4}-{1 + rank % 4 * 3:02}-15" for rank in range(10)]
    study = {"serials": sorted(TANKS), "dates": dates, "first": 1, "by_year": True}
    figure, _ = draw_view("dates", study, show="counts")
    (bars,) = list_items(figure, Bars)
    assert [figure.x.categories[int(x)] for x in bars.x] == figure.tables[0].row_keys == ["2021", "2022", "2023"]
    assert [row.estimate for row in figure.tables[0].rows] == bars.y.tolist()


def test_playback_leads_with_the_latest_estimate_and_marks_the_mean():
    study = {"serials": TANKS, "first": 1, "truth": 90}
    (first, _), (second, control_labels) = (draw_view("population", study, samples=count) for count in (1, 2))
    estimates = [float(figure.headline.estimate) for figure in (first, second)]
    assert [rule.value for rule in list_items(second, Rule)] == pytest.approx([90, np.mean(estimates)], abs=0.1)
    assert "Goodman" in second.x.label and "True N" not in control_labels


def test_dealing_again_hides_the_new_truth(user):
    user.trigger_action("A class compares")
    user.click_button("Show the truth")
    assert "Bias" in user.page.tables.current_table.table.headings
    user.click_button("Deal samples")
    user.click_button("Draw")
    assert user.message_box is None and "Bias" not in user.page.tables.current_table.table.headings


@pytest.mark.parametrize(
    ("unit", "key", "day_count"), [("day", "2024-02-10", 1), ("month", "2024-02", 29), ("year", "2024", 366)]
)
def test_the_highlight_spans_the_selected_period(unit, key, day_count):
    dates = (np.datetime64("2024-01-05") + np.arange(len(TANKS)) * np.timedelta64(20, "D")).astype(str).tolist()
    figure, _ = draw_view("dates", {"serials": sorted(TANKS), "dates": dates, "first": 1}, unit=unit, selected=key)
    (highlight,) = (item for item in figure.items if item.is_highlight)
    assert np.ptp(highlight.x) == day_count
