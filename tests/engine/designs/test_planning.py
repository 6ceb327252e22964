"""Sample-size plans for two samples and for serials, against published values, brute force and simulation."""

import numpy as np
import pytest
from scipy import stats

from engine.designs.serials.planning import SerialPlan
from engine.designs.two_sample.planning import TwoSamplePlan


@pytest.mark.parametrize(("precision", "expected_catch"), [(0.5, 180), (0.25, 387), (0.1, 780)])
def test_robson_and_regiers_published_sizes(precision, expected_catch):
    assert TwoSamplePlan(1000, precision, 0.95).compute_robson_regier_catch(100) == expected_catch


@pytest.mark.parametrize("precision", [0.1, 0.25, 0.5, 0.8])
@pytest.mark.parametrize(
    ("size", "marked"), [(1000, 100), (1000, 7), (1000, 600), (60, 20), (6250, 300), (20_000, 2500)]
)
def test_the_required_catch_follows_the_largest_insufficient_catch(size, marked, precision):
    caught = np.arange(1, size + 1)
    distribution = stats.hypergeom(size, marked, caught)
    mean = marked * caught / size
    min_acceptable = np.ceil(mean / (1 + precision) - 1e-9)
    max_acceptable = np.floor(mean / (1 - precision) + 1e-9)
    probability = distribution.cdf(max_acceptable) - distribution.cdf(min_acceptable - 1)
    expected_catch = caught[probability < 0.95].max() + 1
    assert TwoSamplePlan(size, precision, 0.95).compute_required_catch(np.array([float(marked)])) == expected_catch


def test_a_two_sample_plan_matches_simulation():
    sample_sizes = TwoSamplePlan(1000, 0.5, 0.95).evaluate_sample_sizes(30.0, 60.0)
    recaptured = np.random.default_rng(0).hypergeometric(30, 970, 60, 200_000)
    is_within_precision = (1500 * recaptured >= 1800) & (500 * recaptured <= 1800)
    assert sample_sizes.no_recapture_probability == pytest.approx(np.mean(recaptured == 0), abs=0.004)
    assert sample_sizes.precision_probability == pytest.approx(np.mean(is_within_precision), abs=0.004)


def test_a_higher_marking_cost_makes_the_cheapest_plan_mark_fewer():
    plan = TwoSamplePlan(50_000, 0.25, 0.95)
    cheapest_marked = []
    for cost_ratio in (1, 9):
        marked, caught = plan.compute_trade_off(cost_ratio, 1000)
        cheapest_marked.append(marked[np.argmin(cost_ratio * marked + caught)])
    assert cheapest_marked[0] / cheapest_marked[1] == pytest.approx(3, rel=0.25)


@pytest.mark.parametrize("is_first_known", [True, False])
def test_a_serial_plan_matches_simulation(is_first_known):
    plan = SerialPlan(500, 0.95, is_first_known)
    required_size = plan.find_required_sample_size(0.1)
    permutations = np.random.default_rng(1).random((20_000, 500)).argsort() + 1
    for size in (required_size - 3, required_size):
        samples = permutations[:, :size]
        if is_first_known:
            estimates = samples.max(axis=1) * (size + 1) / size - 1
        else:
            estimates = np.ptp(samples, axis=1) * (size + 1) / (size - 1) - 1
        errors = np.abs(estimates - 500) / 500
        assert plan.compute_probability_within(size, 0.1) == pytest.approx(np.mean(errors <= 0.1), abs=0.007)
        assert plan.compute_precision(np.array([float(size)])) == pytest.approx(np.quantile(errors, 0.95), abs=0.005)
    assert (
        plan.compute_probability_within(required_size - 1, 0.1)
        < 0.95
        <= plan.compute_probability_within(required_size, 0.1)
    )


def test_halving_the_interval_takes_somewhat_under_twice_the_sightings():
    # The width is about N n/(n + 1) (40^(1/n) - 1): 0.403 N at 10, 0.214 N at 18 and 0.202 N at 19.
    assert SerialPlan(10**9, 0.95, True).find_halving_sample_size(10) in (19, 20)
