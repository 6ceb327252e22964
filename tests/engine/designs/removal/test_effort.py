"""Removal with unequal effort, and catches by weight."""

import math

import numpy as np
import pytest

from engine import StudyError, estimate
from engine.designs import DESIGNS
from engine.designs.removal.likelihood import RemovalLikelihood
from engine.designs.removal.unequal_effort import UnequalEffortLikelihood
from engine.simulation.violations import AssumptionViolations
from engine.simulation.what_if import simulate
from gui.designs import list_views
from gui.figures import views
from gui.figures.views.context import ViewContext
from tests.support.cases import check_case, load_published_cases, load_reference_cases

UNEQUAL_EFFORT = {"caught": [88, 41, 63, 20, 27], "effort": [3, 2, 5, 2.5, 4]}
WEIGHED = {"caught": [12.5, 14.25, 6.1, 7.3, 3.05, 3.9], "effort": [3, 4.5, 2.5, 4, 2, 3.5]}


def estimate_removal(**inputs):
    return estimate({"design": "removal", **inputs})


@pytest.mark.parametrize("case", load_reference_cases("counts")[:3] + load_published_cases("effort"))
def test_matches_the_reference_and_published_values(case):
    check_case(case)


@pytest.mark.parametrize("scale", [1, 10**3, 10**7, 10**12])
@pytest.mark.parametrize("caught", [[90, 30, 12], [7, 0, 0], [20, 19, 18, 17], [5, 9]])
def test_the_general_likelihood_agrees_with_the_closed_forms(caught, scale):
    catches = np.array(caught, float) * scale
    closed_form = RemovalLikelihood(catches)
    general = UnequalEffortLikelihood(catches, np.ones(catches.size))
    assert general.mle == pytest.approx(closed_form.mle, rel=1e-11)
    # Without a maximum, no interval is reported.
    if np.isfinite(closed_form.mle):
        assert general.compute_interval(0.15) == pytest.approx(closed_form.compute_interval(0.15), rel=1e-9)


def test_only_effort_ratios_matter_and_a_pass_without_effort_is_ignored():
    caught, effort = UNEQUAL_EFFORT["caught"], UNEQUAL_EFFORT["effort"]
    expected = estimate_removal(caught=caught, effort=effort).headline
    assert estimate_removal(caught=caught, effort=[3600 * hours for hours in effort]).headline == expected
    assert estimate_removal(caught=[0, *caught], effort=[0, *effort]).headline == expected
    equal_effort_headline = estimate_removal(caught=caught).headline
    assert estimate_removal(caught=caught, effort=[7] * 5).headline == equal_effort_headline != expected


@pytest.mark.parametrize(
    ("inputs", "expected_message", "expected_index"),
    [
        ({"effort": [1, 2]}, "effort: Give one for each of the 3 passes", None),
        ({"effort": [1, 0, 2]}, "Pass 2 caught 30 with no effort", 1),
        ({"effort": [1, -1, 2]}, "effort: It must be 0, or from", 1),
        ({"effort": [1, "x", 2]}, "“x” is not a number", 1),
        ({"effort": 3}, "Give a list", None),
        ({"caught": [0, 30, 12], "effort": [0, 1e10, 1]}, "billionfold", 2),
        ({"caught": [9.5, 3]}, "not a whole number", 0),
    ],
)
def test_an_invalid_input_is_identified(inputs, expected_message, expected_index):
    with pytest.raises(StudyError, match=expected_message) as raised:
        estimate_removal(**{"caught": [90, 30, 12], **inputs})
    assert raised.value.index == expected_index


@pytest.mark.parametrize(
    ("caught", "expected_code"), [([90, 62, 31], "catch-rate-not-declining"), ([9.0, 6.0, 3.1], "weight-not-declining")]
)
def test_catches_that_decline_only_with_the_effort_give_no_estimate(caught, expected_code):
    result = estimate_removal(caught=caught, effort=[3, 2, 1])
    assert result.headline.estimate == math.inf
    assert result.notes[-1].code == expected_code


def test_declining_catchability_raises_the_estimate_and_is_noted():
    result = estimate_removal(caught=[500, 200, 110, 70, 50, 36])
    (note,) = (note for note in result.notes if note.code == "declining-catchability")
    assert note.parameters["mle"] == result.rows["mle"].estimate < result.headline.estimate


def test_a_weight_estimate_scales_with_its_unit():
    in_tonnes = estimate_removal(**WEIGHED)
    kilograms = [1000 * tonnes for tonnes in WEIGHED["caught"]]
    in_kilograms = estimate_removal(caught=kilograms, effort=WEIGHED["effort"], weighed=True)
    assert list(in_tonnes.rows) == list(in_kilograms.rows) == ["leslie", "delury"]
    assert in_tonnes.is_weighed and in_tonnes.seen == 47.1
    expected = {key: 1000 * tonnes for key, tonnes in in_tonnes.headline.as_dict().items()}
    assert in_kilograms.headline.as_dict() == pytest.approx(expected)


@pytest.mark.parametrize(
    "groups",
    [
        {"a": UNEQUAL_EFFORT, "b": {"caught": [90, 50, 31, 20, 9]}, "c": UNEQUAL_EFFORT | {"effort": [2, 1, 4, 2, 5]}},
        {"a": WEIGHED, "b": WEIGHED | {"effort": [3, 5, 3, 4, 2, 4]}},
    ],
)
def test_each_group_has_the_headline_of_its_separate_analysis(groups):
    total = estimate_removal(groups=groups)
    separate_headlines = [estimate_removal(**inputs).headline for inputs in groups.values()]
    assert [group.summary.headline for group in total.groups.members] == separate_headlines
    assert total.headline.lower < sum(headline.estimate for headline in separate_headlines) < total.headline.upper


def test_groups_cannot_mix_counts_and_weights():
    with pytest.raises(StudyError, match="weights and others' are counts"):
        estimate_removal(groups={"a": UNEQUAL_EFFORT, "b": WEIGHED})


@pytest.mark.parametrize("inputs", [UNEQUAL_EFFORT, WEIGHED])
def test_the_simulation_uses_the_efforts(inputs):
    simulator = estimate_removal(**inputs).simulator
    homogeneous = simulate(simulator, 300, AssumptionViolations(), 300, 1)
    heterogeneous = simulate(simulator, 300, AssumptionViolations(heterogeneity=1), 300, 1)
    assert homogeneous.coverage > 0.93 and abs(homogeneous.relative_bias) < 0.04
    assert heterogeneous.relative_bias < -0.1


@pytest.mark.parametrize("inputs", [UNEQUAL_EFFORT, WEIGHED])
def test_each_regression_is_plotted_and_every_row_has_steps(inputs):
    result = estimate_removal(**inputs)
    (checks_view,) = (view for view in list_views(DESIGNS["removal"], result) if view.key == "checks")
    catch_rates = np.divide(inputs["caught"], inputs["effort"])
    for key, expected_y in (("leslie", catch_rates), ("delury", np.log(catch_rates))):
        figure = views.draw(checks_view, ViewContext(result, 0.95, settings={"checks.show": key}))
        assert figure.items[0].y == pytest.approx(expected_y)
    assert all(DESIGNS["removal"].teaching.build_steps(result, row) for row in result.rows.values())
