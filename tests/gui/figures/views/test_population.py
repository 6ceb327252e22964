"""The population view and the reference marks of a design that registers its own."""

import re

import pytest

from engine import estimate
from engine.designs import DESIGNS
from gui.designs import list_views
from gui.figures import views
from gui.figures.views.context import ViewContext


def list_labels(view_key, settings):
    result = estimate({"design": "serials", "serials": [12, 19, 31, 60], "truth": 90})
    view = next(view for view in list_views(DESIGNS["serials"], result) if view.key == view_key)
    return [item.label for item in views.draw(view, ViewContext(result, 0.95, settings=settings)).items]


@pytest.mark.parametrize(
    ("is_revealed", "expected_labels"),
    [(True, ["Seen: 4", "In the gaps: 56", "Beyond those seen: 30"]), (False, ["Seen: 4", "In the gaps: 56"])],
)
def test_serials_are_arranged_by_number_in_a_population_of_the_known_size(is_revealed, expected_labels):
    assert list_labels("population", {"population.reveal": is_revealed}) == expected_labels


@pytest.mark.parametrize("view_key", ["likelihood", "posterior", "intervals"])
def test_plots_of_size_show_the_serials_and_the_known_size(view_key):
    assert list_labels(view_key, {})[-2:] == ["Serials seen", "True N 90"]


@pytest.mark.parametrize("calibration", ["field", "none"])
def test_simulated_samples_have_the_calibration_of_the_study(calibration):
    study = {"design": "two-sample", "marked": 300, "caught": 250, "recaptured": 12, "calibration": calibration}
    result = estimate(study)
    view = next(view for view in list_views(DESIGNS["two-sample"], result) if view.key == "population")

    def draw_figure(settings):
        return views.draw(view, ViewContext(result, 0.95, settings=settings))

    assert ("field data" in draw_figure({"population.seed": 1}).headline.detail) == (calibration == "field")
    covered_count = int(re.search(r" in (\d+)\.", draw_figure({"population.samples": 1000}).caption)[1])
    assert (covered_count > 985) == (calibration == "field")
