"""The simulator behind Checks and Plan, against the likelihood and an independent simulation."""

import numpy as np
import pytest

from engine import estimate
from engine.designs.spatial import checks
from engine.designs.spatial.detection import HALF_NORMAL, Detection
from engine.designs.spatial.diagnostics import get_center_posterior
from engine.designs.spatial.integration import SurveyIntegral
from engine.designs.spatial.likelihood import DetectionClass
from engine.designs.spatial.mask import Mask
from engine.designs.spatial.planning import GridPlan, predict_outcome
from engine.designs.spatial.sample import SpatialData
from engine.designs.spatial.schema import Detector
from engine.designs.spatial.selection import ModelSet
from engine.designs.spatial.simulation import SurveySimulator
from engine.designs.spatial.survey import Response
from engine.progress import NO_PROGRESS
from tests.support.spatial import GRID, SIGMA, Scenario


@pytest.mark.parametrize(
    ("detector", "response"), [("multi", Response.GLOBAL), ("proximity", Response.LOCAL), ("count", Response.NONE)]
)
def test_simulator_agrees_with_an_independent_one(detector, response):
    generator = np.random.default_rng(1)
    factor = 1 if response is Response.NONE else 3
    scenario = Scenario(GRID, 300, detector, response=factor, is_response_local=response is Response.LOCAL)
    captures = scenario.simulate(generator)["captures"]
    layout = GridPlan(Detector(detector), 64, 40, 5).build_layout()
    classes = [DetectionClass(1, Detection(HALF_NORMAL, 0.2, SIGMA, factor))]
    survey = SurveySimulator.from_mask(layout, Mask(110, 10), classes, response).simulate(300, generator)
    seen = len({capture[0] for capture in captures})
    assert survey.seen == pytest.approx(seen, rel=0.07)
    assert survey.detection_counts.mean() == pytest.approx(len(captures) / seen, rel=0.06)


def test_surveys_of_one_batch_have_poisson_counts_with_the_mean_of_the_effective_area():
    layout = GridPlan(Detector.MULTI, 16, 40, 5).build_layout()
    detection, mask = Detection(HALF_NORMAL, 0.2, SIGMA), Mask(110, 20)
    simulator = SurveySimulator.from_mask(layout, mask, [DetectionClass(1, detection)])
    surveys = list(simulator.iter_surveys(5, 1000, np.random.default_rng(1)))
    expected = 5 * SurveyIntegral(surveys[0], mask, [detection]).compute_effective_area(detection)
    seen = [survey.seen for survey in surveys]
    assert len(seen) == 1000 and np.mean(seen) == pytest.approx(expected, rel=0.02)
    assert np.var(seen) == pytest.approx(expected, rel=0.15)


def test_plan_predicts_the_standard_error_of_real_fits():
    generator = np.random.default_rng(1)
    rows = [estimate(Scenario(GRID, 10).simulate(generator)).rows["half-normal"] for _ in range(4)]
    outcome = predict_outcome(GridPlan(Detector.MULTI, 64, 40, 5), Detection(HALF_NORMAL, 0.2, SIGMA), 10)
    assert outcome.relative_se == pytest.approx(np.mean([row.se / row.estimate for row in rows]), rel=0.08)


@pytest.mark.parametrize(
    ("changes", "measure", "is_misfit"),
    [
        ({}, checks.count_times_caught, False),
        ({}, checks.list_movements, False),
        ({}, checks.count_individuals_by_trap, False),
        ({"log_rate_sd": 1.0}, checks.count_times_caught, True),
        ({"cluster_size": 15}, checks.count_individuals_by_trap, True),
    ],
)
def test_check_finds_a_misfit_only_where_there_is_one(changes, measure, is_misfit):
    result = estimate(Scenario(GRID, 15, "proximity", **changes).simulate(np.random.default_rng(1)))
    (survey,) = result.get_capability(SpatialData).surveys
    check = checks.run_check(result.get_capability(ModelSet), 0, survey, measure, NO_PROGRESS)
    assert (check.p_value < 0.05) == is_misfit


def test_centres_and_distances_follow_the_detections():
    result = estimate(Scenario(GRID, 15, "proximity", occasion_count=20).simulate(np.random.default_rng(1)))
    (survey,) = result.get_capability(SpatialData).surveys
    posterior = get_center_posterior(result.get_capability(ModelSet), 0)
    is_interior = ((survey.centroids > 70) & (survey.centroids < 210)).all(axis=1)
    assert posterior.moments[0][is_interior] == pytest.approx(survey.centroids[is_interior], abs=5)
    observed, expected = posterior.count_detections_by_distance(25, 6)
    assert observed.sum() == pytest.approx(survey.traps.size, rel=1e-3)
    assert observed[:3] == pytest.approx(expected[:3], rel=0.1)
