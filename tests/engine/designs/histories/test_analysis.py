"""Capture histories, against published values and against reference fits of the full table."""

import itertools
import math
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit, gammaln, logsumexp, xlogy

from engine import StudyError, estimate
from engine.designs.histories import DESIGN
from engine.designs.histories.closure import check_closure
from engine.loglinear.report import ModelDetails
from engine.loglinear.simulation import StateTransitions, simulate_counts
from engine.progress import NO_PROGRESS
from engine.simulation.violations import AssumptionViolations
from engine.simulation.what_if import simulate
from tests.benchmarks.headline_coverage import VARYING_PROBABILITIES, count_histories, simulate_captures
from tests.reference.plain_fits import (
    HETEROGENEITY_FORMS,
    Z,
    build_full_designs,
    build_full_table,
    build_multinomial_profile,
    build_signed_root,
    build_study,
    compute_reference_row,
    find_crossing,
    fit_poisson,
)
from tests.support.cases import PUBLISHED_DIRECTORY, check_case, load_published_cases
from tests.support.loglinear import check_invariants, load_example, solve_sparsity_by_linear_programming


def estimate_histories(counts):
    return estimate({"design": "histories", "histories": counts})


def simulate_heterogeneous_counts(t, seed):
    generator = np.random.default_rng(seed)
    probabilities = expit(generator.normal(size=(400, 1)) + np.linspace(-0.5, -1.6, t))
    caught = generator.random((400, t)) < probabilities
    return np.bincount(caught @ 2 ** np.arange(t)[::-1], minlength=2**t)[1:].astype(float)


def check_row(row, expected):
    assert row.estimate == pytest.approx(expected["estimate"], rel=1e-6), row.key
    assert row.se == pytest.approx(expected["se"], rel=1e-3), row.key
    assert row.aic == pytest.approx(expected["aic"], abs=1e-6), row.key


@pytest.mark.parametrize("case", load_published_cases("histories"))
def test_matches_published_values(case):
    check_case(case)


@pytest.mark.parametrize("t", [2, 3, 4, 6, 9])
def test_fits_and_profiles_match_the_full_table(t):
    counts = simulate_heterogeneous_counts(t, t)
    rows = estimate(build_study("histories", counts)).rows
    for key, design in build_full_designs(t).items():
        row = rows[key]
        check_row(row, compute_reference_row(design, counts))
        root = build_signed_root(build_multinomial_profile(design, counts), counts.sum(), row.estimate)
        limits = [find_crossing(root, level, counts.sum(), 2 * row.upper) for level in (-Z, Z)]
        assert [row.lower, row.upper] == pytest.approx(limits, rel=5e-4), key


@pytest.mark.parametrize(("t", "seed"), [(3, 0), (5, 1), (6, 2), (7, 3), (7, 4)])
def test_chao_is_the_best_fit_with_nonnegative_coefficients(t, seed):
    counts = simulate_heterogeneous_counts(t, seed)
    k = build_full_table(t).sum(axis=1)
    rows = estimate(build_study("histories", counts)).rows
    for key, base in (("Mh-chao", "M0"), ("Mth-chao", "Mt")):
        base_design = build_full_designs(t)[base]
        feasible_fits = []
        for knot_count in range(t - 1):
            for knots in itertools.combinations(range(3, t + 1), knot_count):
                design = np.column_stack([base_design, *(np.maximum(k - j + 1, 0) for j in knots)])
                theta, _, log_likelihood = fit_poisson(design[1:], counts)
                if (theta[base_design.shape[1] :] > 0).all():
                    feasible_fits.append((log_likelihood, design))
        _, best_design = max(feasible_fits, key=lambda fit: fit[0])
        check_row(rows[key], compute_reference_row(best_design, counts))


@pytest.mark.parametrize(("t", "key"), [(2, "Mb"), (3, "Mbh"), (6, "Mb"), (6, "Mbh")])
def test_behaviour_models_match_the_full_table(t, key):
    counts = simulate_heterogeneous_counts(t, 1)
    table = build_full_table(t)[1:]
    design = np.c_[np.ones(len(table)), table.argmax(axis=1), table.sum(axis=1) - 1]
    if key == "Mbh":
        design = np.c_[design, 1 - table[:, 0]]
    theta, covariance, log_likelihood = fit_poisson(design, counts)

    def compute_size(theta):
        a, b, c, e = np.exp([*theta, 0][:4])
        return a * (1 + c) ** (t - 1) * (1 + e * b / (1 + c - b))

    steps = 1e-6 * np.eye(len(theta))
    gradient = np.array([compute_size(theta + step) - compute_size(theta - step) for step in steps]) / 2e-6
    se = math.sqrt(gradient @ covariance @ gradient - compute_size(theta))
    row = estimate(build_study("histories", counts)).rows[key]
    check_row(row, {"estimate": compute_size(theta), "se": se, "aic": 2 * len(theta) - 2 * log_likelihood})

    first_caught = np.bincount(table.argmax(axis=1), counts)

    def compute_profile(size):
        uncaught = size - np.cumsum(first_caught)

        def compute_loss(p):
            probabilities = np.append(first_caught[0] / size if key == "Mbh" else p, np.full(t - 1, p))
            return -(xlogy(first_caught, probabilities) + xlogy(uncaught, 1 - probabilities)).sum()

        min_loss = minimize_scalar(compute_loss, bounds=(0, 1), options={"xatol": 1e-10}).fun
        return gammaln(size + 1) - gammaln(uncaught[-1] + 1) - min_loss

    root = build_signed_root(compute_profile, counts.sum(), row.estimate)
    assert root(row.lower) == pytest.approx(-Z, abs=2e-3)
    if math.isinf(row.upper):
        assert root(1e5) < Z
    else:
        assert root(row.upper) == pytest.approx(Z, abs=2e-3)


@pytest.mark.parametrize("seed", range(25))
def test_sparse_histories_have_an_estimate_only_where_the_full_table_does(seed):
    generator = np.random.default_rng(seed)
    t = 3 + seed % 3
    counts = np.zeros(2**t - 1)
    counts[generator.choice(2**t - 1, 2 + seed % 4, replace=False)] = generator.integers(1, 9, 2 + seed % 4)
    result = estimate(build_study("histories", counts))
    check_invariants(result)
    for key, design in build_full_designs(t).items():
        kept, can_rise, can_fall = solve_sparsity_by_linear_programming(design, counts)
        row = result.rows[key]
        if can_rise:
            assert row.weight is None, key
        elif can_fall:
            assert row.estimate == counts.sum() or ("h" in key and row.weight is None), key
        else:
            expected = compute_reference_row(design[np.append(True, kept)], counts[kept])
            unseen = expected["estimate"] - counts.sum()
            is_extrapolation = unseen > 0.1 * counts.sum() and expected["se"] ** 2 > unseen + unseen**2
            if "h" in key and not result.get_capability(ModelDetails).observed[1] and is_extrapolation:
                assert row.weight is None, key
            else:
                check_row(row, expected)


@pytest.mark.parametrize("t", [14, 18, 30, 80])
@pytest.mark.parametrize(("spread", "response"), [(0.8, 0), (0, -0.7)])
def test_mh_poisson_reaches_its_maximum_with_many_occasions(t, spread, response):
    """2^k spans many orders of magnitude, so the reference optimizes each coefficient in turn, on a log scale."""
    caught = simulate_captures(np.random.default_rng(t), 500, [2.5 / t] * t, spread=spread, response=response)
    k = np.arange(1.0, t + 1)
    counts = np.bincount(caught.sum(axis=1), minlength=t + 1)[1:]

    def minimize_loss(tau):
        def compute_loss(beta):
            log_weights = beta * k + tau * (2**k - 1) - gammaln(k + 1) - gammaln(t - k + 1)
            return -counts[counts > 0] @ (log_weights - logsumexp(log_weights))[counts > 0]

        return minimize_scalar(compute_loss, bounds=(-9, 3), options={"xatol": 1e-9}).fun

    min_loss = minimize_loss(0)
    for sign in (-1, 1):
        powers = np.arange(-t - 2.0, 1)
        best_power = min(powers, key=lambda power, sign=sign: minimize_loss(sign * 2**power))
        solution = minimize_scalar(
            lambda power, sign=sign: minimize_loss(sign * 2**power), bounds=(best_power - 1, best_power + 1)
        )
        min_loss = min(min_loss, solution.fun)
    rows = estimate_histories(count_histories(caught)).rows
    assert rows["M0"].aic - rows["Mh-poisson"].aic + 2 == pytest.approx(2 * (minimize_loss(0) - min_loss), abs=1e-4)


def test_near_certain_capture_gives_almost_no_unseen():
    result = estimate_histories({"1111111": 108, "0111111": 1, "1101110": 1, "1111001": 1})
    assert math.isnan(result.rows["Mh-gamma"].estimate)
    assert result.headline.estimate == pytest.approx(111, abs=1)


def test_two_occasions_have_three_models():
    rows = estimate_histories({"10": 30, "01": 10, "11": 8}).rows
    assert {key for key in rows if key[0] in "Mj"} == {"M0", "Mt", "Mb", "jackknife-1"}


def test_an_occasion_with_every_animal_gives_zero_unseen():
    row = estimate_histories({"111": 9, "110": 14, "101": 6, "100": 20}).rows["Mt"]
    assert row.estimate == row.lower == 49 < row.upper < 52


def test_certain_capture_gives_the_number_seen():
    headline = estimate_histories({"11111": 40}).model_headline
    assert headline.lower == round(headline.estimate) == 40
    assert headline.upper <= 41


def test_no_recaptures_give_no_upper_limit():
    rising = estimate_histories({"100": 5, "010": 8, "001": 9})
    falling = estimate_histories({"100": 40, "010": 15, "001": 4})
    assert math.isinf(rising.headline.estimate) and rising.headline.lower > 22
    assert {key for key, row in falling.rows.items() if row.weight} == {"Mb", "Mbh"}
    assert math.isinf(falling.headline.upper)
    assert all(result.notes[0].level == "warning" for result in (rising, falling))


def test_rising_first_captures_give_no_behavioural_estimate():
    rows = estimate_histories({"100": 5, "010": 9, "001": 20, "110": 2, "011": 6, "111": 1}).rows
    assert math.isinf(rows["Mb"].estimate) and rows["Mb"].weight is None
    assert list(rows)[-2:] in (["Mb", "Mbh"], ["Mbh", "Mb"])


@pytest.mark.parametrize("scale", [10**6, 10**10, 10**13])
def test_huge_counts_keep_their_precision(scale):
    counts = simulate_heterogeneous_counts(5, 0)
    small, large = (estimate(build_study("histories", counts * factor)) for factor in (1, scale))
    for key in (*build_full_designs(5), "Mb", "Mbh"):
        row = large.rows[key]
        assert row.estimate == pytest.approx(small.rows[key].estimate * scale, rel=1e-7), key
        assert row.se == pytest.approx(small.rows[key].se * scale**0.5, rel=1e-3), key
        assert (row.upper - row.lower) / row.se == pytest.approx(2 * Z, rel=5e-3), key


@pytest.mark.parametrize(
    ("t", "probability", "spread"), [(40, 0.03, 1), (100, 0.3, 0.5), (200, 0.004, 0), (200, 0.5, 2)]
)
def test_every_model_fits_with_many_occasions(t, probability, spread):
    result = estimate_histories(
        count_histories(simulate_captures(np.random.default_rng(t), 1500, [probability] * t, spread=spread))
    )
    check_invariants(result)
    rows = result.rows
    assert all(
        row.weight is not None for key, row in rows.items() if key.partition("-")[0] in ("M0", "Mt", "Mh", "Mth")
    )
    # One more coefficient cannot make the fit worse.
    assert all(rows[f"Mh-{name}"].aic <= rows["M0"].aic + 2.001 for name in HETEROGENEITY_FORMS)
    assert all(rows[f"Mth-{name}"].aic <= rows["Mt"].aic + 2.001 for name in HETEROGENEITY_FORMS)
    assert result.headline.lower * 0.97 < 1500 < result.headline.upper * 1.03


@pytest.mark.parametrize("seed", range(60))
def test_random_histories_give_a_consistent_result(seed):
    generator = np.random.default_rng(seed)
    t = generator.choice([2, 3, 4, 7, 15, 40])
    row_count = generator.integers(1, 12)
    caught = generator.random((row_count, t)) < generator.choice([0, 0.1, 0.5, 0.9, 1], t if seed % 2 else 1)
    caught[np.arange(row_count), generator.integers(t, size=row_count)] = True
    max_exponent = generator.choice([1, 3, 15])
    check_invariants(
        estimate_histories({key: int(10 ** generator.uniform(0, max_exponent)) for key in count_histories(caught)})
    )


def test_confidence_and_cutoff_are_honoured():
    study = load_example("histories", "0-voles")
    default = estimate(study)
    high_confidence = estimate(study | {"confidence": 0.999999})
    high_cutoff = estimate(study | {"cutoff": 0.5})
    assert (
        high_confidence.headline.lower
        < default.headline.lower
        < default.headline.upper
        < high_confidence.headline.upper
        < math.inf
    )
    assert (
        default.rows["Mt"].lower
        < high_cutoff.rows["Mt"].lower
        < high_cutoff.rows["Mt"].upper
        < default.rows["Mt"].upper
    )
    assert high_cutoff.headline == default.headline


@pytest.mark.parametrize(
    ("counts", "index", "message"),
    [
        (None, None, "Give each history"),
        ({}, None, "at least one"),
        ({"101": 1, "01": 2}, 1, "length of 2"),
        ({"101": 1, "1o1": 2}, 1, "not a history"),
        ({"101": 1, "1é1": 2}, 1, "not a history"),
        ({101: 1}, 0, "as text"),
        ({"101": 1, "110": 1, "000": 2}, 2, "all zeros"),
        ({"101": 1, "110": -2}, 1, "0 or more"),
        ({"101": 1.5}, 0, "whole number"),
        ({"101": True}, 0, "whole number"),
        ({"101": 10**15 + 1}, 0, "limit"),
        ({"101": 0}, 0, "Every count is zero"),
        ({"1": 5}, 0, "at least two"),
        ({"1" * 201: 5}, 0, "limit of 200"),
    ],
)
def test_invalid_histories_raise_an_error_with_their_index(counts, index, message):
    with pytest.raises(StudyError, match=message) as error:
        estimate_histories(counts)
    assert (error.value.field, error.value.index) == ("histories", index)


@pytest.mark.skipif(not PUBLISHED_DIRECTORY.exists(), reason="the published data are not beside this checkout")
@pytest.mark.parametrize(
    "name", ["dipper.inp", "capsid.inp", "chase.inp", "CutthroatALf.csv", "edwardsandeberhardt.inp"]
)
def test_open_populations_give_a_closure_warning(name):
    text = re.sub(
        r"/\*.*?\*/", "", (PUBLISHED_DIRECTORY / "files" / name).read_text(encoding="latin-1"), flags=re.DOTALL
    )
    counts = Counter()
    for history, groups in re.findall(r"^\s*([01]{7,})[ ,\t]([-\d \t]+)", text, flags=re.MULTILINE):
        counts[history] += sum(abs(int(count)) for count in groups.split())
    has_warning = any(
        note.level == "warning" and note.code.startswith("closure-") for note in estimate_histories(counts).notes
    )
    assert has_warning == (name != "edwardsandeberhardt.inp")


@pytest.mark.parametrize(
    "effects", [{}, {"spread": 1.2}, {"response": -1.2}, {"response": 1.2}, {"spread": 0.7, "response": -0.8}], ids=str
)
def test_the_closure_test_rarely_rejects_a_closed_population(effects):
    generator = np.random.default_rng(0)
    probabilities = [0.15, 0.4, 0.2, 0.35, 0.1, 0.3, 0.25]
    samples = (
        DESIGN.parse({"histories": count_histories(simulate_captures(generator, 400, probabilities, **effects))})
        for _ in range(200)
    )
    assert sum(check_closure(sample.records, NO_PROGRESS).has_departures for sample in samples) <= 8


@pytest.mark.parametrize("key", ["M0", "Mt", "Mth-darroch", "Mh-chao", "Mb", "Mbh"])
def test_simulated_animals_follow_the_fitted_model(key):
    result = estimate(build_study("histories", simulate_heterogeneous_counts(5, 0)))
    details = result.get_capability(ModelDetails)
    group, model = details.comparison.locate(details.model_indices[key])
    outcome = simulate_counts(
        group.compute_capture_probabilities(model),
        StateTransitions.from_occasion_count(5),
        10**14,
        AssumptionViolations(),
        np.random.default_rng(0),
    )
    expected = details.compute_expected_counts(key)
    assert expected[1:].sum() == pytest.approx(result.seen)
    assert outcome.state_counts[1:].reshape(5, 5).sum(axis=0) / 1e14 == pytest.approx(
        expected[1:] / result.rows[key].estimate, rel=1e-4
    )


@pytest.mark.parametrize(
    ("violations", "lower", "upper"),
    [
        (AssumptionViolations(), 0.999, 1.001),
        (AssumptionViolations(marks_lost=0.2), 1.1, 9),
        (AssumptionViolations(immigration=0.5), 1.1, 9),
    ],
)
def test_assumption_violations_bias_the_simulated_estimate(violations, lower, upper):
    simulator = estimate(load_example("histories", "0-voles") | {"model": "average"}).simulator
    estimates = simulate(simulator, 10**9, violations, 3, 0).estimates / 1e9
    assert estimates.size == 3
    assert ((lower < estimates) & (estimates < upper)).all()


def test_trap_shy_animals_on_unequal_occasions_do_not_inflate_the_headline():
    caught = simulate_captures(np.random.default_rng(0), 3000, VARYING_PROBABILITIES, response=-1.0)
    result = estimate({"design": "histories", "histories": count_histories(caught)})
    assert result.model_headline.lower <= 3000 <= result.model_headline.upper < result.rows["Mt"].lower
    assert [result.headline.estimate, result.rows["Mtb"].estimate] == pytest.approx([3000, 3000], rel=0.15)


@pytest.mark.parametrize("true_size", [4, 12, 300, 10**9])
@pytest.mark.parametrize("name", [("histories", "0-voles"), ("lists", "0-registers")])
def test_batched_runs_match_single_runs(name, true_size):
    simulator = estimate(load_example(*name)).simulator
    batched = simulate(simulator, true_size, AssumptionViolations(), 25, 1)
    single = simulate(replace(simulator, batch_size=1), true_size, AssumptionViolations(), 25, 1)
    assert batched.estimates == pytest.approx(single.estimates)
    assert batched.is_covered.tolist() == single.is_covered.tolist()
