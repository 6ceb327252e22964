"""Exact coverage and bias against simulation, and the class-based simulators against individual-based ones."""

from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from engine import estimate
from engine.inference.performance import SamplingDistribution, compute_coverage_curve, compute_outcome_distribution
from engine.inference.sensitivity import compute_prior_sensitivity
from engine.progress import NO_PROGRESS, Cancelled
from engine.results.calibrated import get_widening
from engine.results.likelihood_rows import PosteriorSummary
from engine.simulation.animals import simulate_recaptures, simulate_removals
from engine.simulation.sampling import draw_weighted
from engine.simulation.violations import AssumptionViolations
from engine.simulation.what_if import WhatIfResult, simulate
from tests.support.loglinear import load_example

TWO_SAMPLE = {"design": "two-sample", "marked": 300, "caught": 250, "recaptured": 12}
SERIALS = {"design": "serials", "serials": [6, 17, 49, 75, 46, 71, 26, 66, 28, 74], "first": 1, "assumed": 100}
SCHNABEL = {"design": "schnabel", "caught": [32, 41, 28, 36], "recaptured": [0, 5, 7, 12]}
REMOVAL = {"design": "removal", "caught": [180, 115, 74, 44]}


def simulate_study(study, run_count=20_000, seed=1, **violations) -> WhatIfResult:
    result = estimate(study)
    return simulate(result.simulator, result.assumed_size, AssumptionViolations(**violations), run_count, seed)


@pytest.mark.parametrize("weights", [np.array([1, 4, 2, 0.3]), np.array([2.0, 2, 5, 2])])
def test_weighted_draws_match_drawing_individuals(weights):
    generator = np.random.default_rng(0)
    class_sizes = np.array([30, 10, 0, 20])
    actual = draw_weighted(np.tile(class_sizes[:, None], 40_000), weights, 25, generator)
    classes = np.repeat(np.arange(4), class_sizes)
    waiting_times = generator.exponential(1 / weights[classes], (40_000, classes.size))
    drawn_classes = classes[np.argsort(waiting_times)[:, :25]]
    expected = np.array([(drawn_classes == class_index).sum(axis=1) for class_index in range(4)])
    assert (actual.sum(axis=0) == 25).all()
    assert actual.mean(axis=1) == pytest.approx(expected.mean(axis=1), abs=0.05)
    assert actual.std(axis=1) == pytest.approx(expected.std(axis=1), abs=0.04)


@pytest.mark.parametrize(
    "study",
    [
        TWO_SAMPLE,
        SERIALS,
        {**SERIALS, "first": None},
        {**TWO_SAMPLE, "marked": 10**12, "caught": 10**9, "recaptured": 10**7},
    ],
)
def test_simulated_coverage_without_violations_equals_the_exact_coverage(study):
    outcome = simulate_study(study)
    assert outcome.coverage == pytest.approx(estimate(study).rows["exact"].coverage, abs=4 * outcome.coverage_se)


def test_four_removal_passes_keep_their_coverage_under_heterogeneity():
    assert simulate_study(REMOVAL, run_count=2000).coverage > 0.95
    assert simulate(estimate(REMOVAL).simulator, 300, AssumptionViolations(heterogeneity=0.4), 2000, 1).coverage > 0.9


@pytest.mark.parametrize("study", [SCHNABEL, {"design": "removal", "caught": [120, 66, 36]}])
def test_likelihood_intervals_have_about_their_nominal_coverage(study):
    assert simulate_study(study, run_count=2000).coverage == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize(
    ("violation", "expected_bias"),
    [
        ({"marks_lost": 0.2}, 0.25),
        ({"trap_response": -0.5}, 1.0),
        ({"heterogeneity": 0.5}, -0.2),
        ({"immigration": 0.3}, 0.3),
    ],
)
def test_each_violation_gives_its_theoretical_bias_in_sparse_two_sample_data(violation, expected_bias):
    study = {**TWO_SAMPLE, "marked": 100_000, "caught": 100_000, "recaptured": 500}
    outcome = simulate_study(study, run_count=2000, **violation)
    assert outcome.relative_bias == pytest.approx(expected_bias, abs=0.015)
    assert outcome.coverage < 0.1


def test_oversampling_low_serials_lowers_the_estimate():
    assert simulate_study(SERIALS, age_bias=9).relative_bias < -0.08


def test_runs_without_an_estimate_are_counted():
    outcome = simulate_study({**TWO_SAMPLE, "marked": 40, "caught": 30, "recaptured": 1})
    assert outcome.failure_count / outcome.run_count == pytest.approx(0.357, abs=0.015)


def test_the_seed_determines_the_result():
    first, same_seed, other_seed = (simulate_study(TWO_SAMPLE, 500, seed, marks_lost=0.1) for seed in (7, 7, 8))
    assert np.array_equal(first.estimates, same_seed.estimates)
    assert not np.array_equal(first.estimates, other_seed.estimates)


def test_previews_are_the_first_runs_of_an_unchanged_result(monkeypatch):
    monkeypatch.setattr("engine.simulation.what_if.time", SimpleNamespace(monotonic=count().__next__))
    simulator = estimate(SCHNABEL).simulator
    violations = AssumptionViolations(trap_response=0.5)
    previews = []
    estimates = simulate(simulator, 200, violations, 3000, 1, preview=previews.append).estimates
    assert np.array_equal(estimates, simulate(simulator, 200, violations, 3000, 1).estimates)
    previewed = previews[0].estimates
    assert 0 < previewed.size < 3000
    assert np.array_equal(previewed, estimates[: previewed.size])


@pytest.mark.parametrize("study", [TWO_SAMPLE, SERIALS, {**SERIALS, "first": None}])
@pytest.mark.parametrize("true_size", [300, 1000, 6250])
def test_the_containment_check_of_an_exact_interval_agrees_with_its_limits(study, true_size):
    result = estimate(study)
    method = result.interval_methods["exact"]
    outcomes = np.arange(251.0) if study is TWO_SAMPLE else np.arange(10.0, true_size + 50)
    experiments = result.experiment.with_outcome(outcomes)
    lower, upper = method.compute_limits(experiments)
    assert np.array_equal(method.contains(experiments, true_size), (lower <= true_size) & (true_size <= upper))


def simulate_inputs(study, result, violations, run_count, generator):
    """Repeat the draws of `result.simulator`, and return each run as the inputs of a study."""
    if study is REMOVAL:
        p = result.simulator.capture_probability
        catches = simulate_removals(result.assumed_size, 4, p, violations, run_count, generator)
        return [{"caught": caught} for caught in catches.tolist()]
    caught = study["caught"] if study is SCHNABEL else [study["marked"], study["caught"]]
    recaptures = simulate_recaptures(result.assumed_size, np.array(caught), violations, run_count, generator).tolist()
    return [study | {"recaptured": counts if study is SCHNABEL else counts[1]} for counts in recaptures]


@pytest.mark.parametrize("calibration", ["field", "none"])
@pytest.mark.parametrize("study", [TWO_SAMPLE, SCHNABEL, REMOVAL])
def test_each_run_is_judged_by_the_headline_that_its_data_would_get(study, calibration):
    result = estimate(study | {"calibration": calibration})
    violations = AssumptionViolations(heterogeneity=1.3)
    true_size = result.assumed_size
    runs = result.simulator.run(true_size, violations, 40, np.random.default_rng(0), NO_PROGRESS)
    headlines = [
        estimate({**study, "calibration": calibration, **inputs}).headline
        for inputs in simulate_inputs(study, result, violations, 40, np.random.default_rng(0))
    ]
    assert runs.estimates.tolist() == [headline.estimate for headline in headlines]
    for size in np.array([0.3, 0.5, 0.7, 1, 1.5]) * true_size:
        expected = [headline.lower <= size <= headline.upper for headline in headlines]
        assert runs.contains(size, get_widening(result)).tolist() == expected


@pytest.mark.parametrize(
    "study",
    [
        load_example("frequencies", "0-clinic"),
        load_example("removal", "4-by-weight"),
        load_example("histories", "0-voles") | {"model": "Mt"},
    ],
)
def test_the_calibration_changes_the_coverage_and_not_the_estimates(study):
    result = estimate(study | {"calibration": "field"})
    violations = AssumptionViolations(heterogeneity=1)
    model, field = (
        simulate(result.simulator, result.assumed_size, violations, 40, 1, widen=widen)
        for widen in (None, get_widening(result))
    )
    assert np.array_equal(model.estimates, field.estimates)
    assert field.is_covered[model.is_covered].all() and field.coverage > model.coverage


def test_progress_can_cancel():
    def cancel_after_start(fraction):
        if fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        simulate(estimate(TWO_SAMPLE).simulator, 6250, AssumptionViolations(), 100_000, 1, cancel_after_start)


@pytest.mark.parametrize("study", [TWO_SAMPLE, SERIALS])
def test_the_exact_error_rate_on_each_side_matches_simulation(study):
    result = estimate(study)
    true_sizes = np.array([0.6, 1, 1.7]) * result.assumed_size
    for key, method in result.interval_methods.items():
        error_rates = compute_coverage_curve(method, result.experiment, true_sizes)
        for true_size, too_high, too_low in zip(true_sizes, *error_rates, strict=True):
            lower, upper = method.simulate_limits(result.experiment, int(true_size), 3000, np.random.default_rng(3))
            simulated = np.mean((lower > true_size) | np.isnan(lower)), np.mean(upper < true_size)
            tolerance = 4 * np.sqrt(max(too_high, too_low, 0.002) / 3000)
            assert (too_high, too_low) == pytest.approx(simulated, abs=tolerance), key


@pytest.mark.parametrize("true_size", [100, 10**12])
def test_bias_and_rmse_match_their_formulas(true_size):
    result = estimate(SERIALS)
    outcomes = compute_outcome_distribution(result.experiment, true_size)
    goodman = SamplingDistribution.from_estimator(result.estimators["goodman"], result.experiment, true_size, outcomes)
    mle = SamplingDistribution.from_estimator(result.estimators["mle"], result.experiment, true_size, outcomes)
    assert goodman.bias == pytest.approx(0, abs=true_size * 1e-6)
    assert goodman.rmse == pytest.approx(np.sqrt((true_size - 10) * (true_size + 1) / 120), rel=1e-5)
    assert mle.bias == pytest.approx((10 - true_size) / 11, rel=1e-5)


@pytest.mark.parametrize(("recaptured", "expected_text"), [(150, "hardly matters"), (3, "matters a great deal")])
def test_the_prior_matters_only_with_few_recaptures(recaptured, expected_text):
    summary = estimate({**TWO_SAMPLE, "recaptured": recaptured}).get_capability(PosteriorSummary)
    assert expected_text in compute_prior_sensitivity(summary.posterior, 0.95).description
