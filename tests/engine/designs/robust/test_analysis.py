"""The robust design: its estimates, its inputs and its checks."""

import json
from itertools import pairwise

import numpy as np
import pytest

from engine import StudyError, estimate
from engine.api import fit
from engine.designs.robust.sample import RobustFit
from engine.designs.robust.sizes import SharedMtbhModel
from engine.inference.finite_differences import approximate_derivatives
from engine.progress import NO_PROGRESS
from engine.simulation.violations import AssumptionViolations
from engine.simulation.what_if import simulate as simulate_what_if
from tests.benchmarks.robust_coverage import simulate
from tests.support.cases import FITTED_TOLERANCES, load_published_cases, load_reference_cases


def simulate_study(**scenario):
    return simulate(np.random.default_rng(1), **scenario)[0]


SMALL = {"design": "robust", "session_lengths": [3, 2, 3]}
SMALL["histories"] = simulate_study(lengths=(3, 2, 3), p=0.4)["histories"]


def list_estimates(entries):
    return [entry and entry["estimate"] for entry in entries]


def list_warning_codes(result):
    return [note.code for note in result.notes if note.level == "warning"]


@pytest.mark.parametrize("case", load_published_cases("robust"))
def test_matches_the_published_cases(case):
    rows = estimate(case["study"]).as_dict()["rows"]
    for key, row in case["rows"].items():
        for field, expected in row.items():
            assert list_estimates(rows[key][field]) == pytest.approx(expected, rel=1e-4), (key, field)


@pytest.mark.parametrize("case", load_reference_cases("robust"))
def test_matches_likelihoods_built_history_by_history(case):
    # The reference uses the observed information and the engine mostly the expected, which changes standard errors by a
    # few percent. Through the weights of the priors, it also changes the headline's estimates slightly.
    rows = estimate(case["study"]).as_dict()["rows"]
    tolerances = FITTED_TOLERANCES | {"se": {"rel": 0.05}, "lower": {"rel": 0.01}, "upper": {"rel": 0.01}}
    for key, row in case["rows"].items():
        for field, expected in row.items():
            actual = list_estimates(rows[key][field]) if isinstance(expected, list) else rows[key][field]
            tolerance = tolerances.get(field, {"rel": 1e-3, "abs": 1e-4})
            if key == "Mtbh" and field != "se":
                tolerance = {"rel": 0.01}
            assert actual == pytest.approx(expected, **tolerance), (key, field)


def test_the_derivatives_allow_for_animals_not_released():
    data = fit(simulate_study(lengths=(4, 3, 4), removal_rate=0.3, p=0.4)).get_capability(RobustFit).sample.data
    model = SharedMtbhModel(data, NO_PROGRESS)
    params = model.compute_start_params() + np.random.default_rng(1).normal(0, 0.4, model.parameter_count)
    rows = np.zeros(1, dtype=int)
    expected = approximate_derivatives(model.compute_log_likelihood, params, rows)
    for actual_array, expected_array in zip(model.compute_derivatives(params, rows), expected, strict=True):
        assert actual_array == pytest.approx(expected_array, abs=1e-3)


def test_the_sessions_are_periods_and_the_headline_is_the_last():
    output = estimate(SMALL | {"names": ["2020", "2021", "2023"]}).as_dict()
    assert list(output["periods"]) == ["2020", "2021", "2023"]
    assert output["headline"] == output["periods"]["2023"]["headline"]
    assert output["seen"] == sum(SMALL["histories"].values()) > output["periods"]["2023"]["seen"]
    sizes = [period["headline"]["estimate"] for period in output["periods"].values()]
    assert sizes == list_estimates(output["rows"]["Mtbh"]["size"])


def test_the_headline_allows_for_heterogeneity_and_trap_response():
    study, truth = simulate(np.random.default_rng(1), size=3000, animal_sd=1, trap_response=-0.8, p=0.3)
    result = estimate(study)
    assert result.headline.lower < truth.sizes[-1] < result.headline.upper
    assert not result.rows["Mt"].lower < truth.sizes[-1] < result.rows["Mt"].upper
    assert result.quantities["heterogeneity"].estimate == pytest.approx(1, abs=0.15)
    assert result.quantities["trap-response"].estimate == pytest.approx(-0.8, abs=0.15)


def test_a_session_in_which_every_animal_is_removed_has_a_size():
    study = simulate_study(size=400, p=0.35)
    histories = {}
    for history, count in study["histories"].items():
        first = history.find("1", 15)
        truncated = history if first < 0 else history[: first + 1].ljust(20, "0")
        histories[truncated] = histories.get(truncated, 0) + count
    lost = {history: count for history, count in histories.items() if "1" in history[15:]}
    removed, released = (fit(study | inputs).headline for inputs in ({"histories": histories, "lost": lost}, {}))
    assert removed.estimate == pytest.approx(released.estimate, rel=0.1)


def test_the_trend_is_per_year_for_dates_and_otherwise_per_unit_of_the_intervals():
    def get_trend(**inputs):
        return fit(SMALL | inputs).quantities["trend"].estimate

    per_session = get_trend()
    assert get_trend(intervals=[2, 2]) == pytest.approx(per_session**0.5)
    assert get_trend(names=["2020-01-01", "2020-07-02", "2021-01-01"]) == pytest.approx(per_session**2, rel=1e-3)


@pytest.mark.parametrize(
    "inputs",
    [
        {"intervals": [0, 0, 1, 0, 2, 0, 0], "session_lengths": None},
        {"intervals": [0, 0, 1, 0, 2, 0, 0]},
        {"intervals": ["1", "2"], "session_lengths": ["3", "2", "3"]},
        {"names": ["2020", "2021", "2023"]},
        {"names": ["2020", "a", "b", "2021", "c", "2023", "d", "e"]},
    ],
)
def test_equivalent_inputs_give_one_result(inputs):
    assert fit(SMALL | inputs).quantities["survival"].estimate == pytest.approx(
        fit(SMALL | {"intervals": [1, 2]}).quantities["survival"].estimate
    )


def test_an_empty_session_only_lengthens_its_interval():
    histories = {f"{history[:5]}00{history[5:]}": count for history, count in SMALL["histories"].items()}
    result = estimate(SMALL | {"histories": histories, "session_lengths": [3, 2, 2, 3]})
    expected = estimate(SMALL | {"intervals": [1, 2]})
    assert result.quantities["survival"].estimate == pytest.approx(expected.quantities["survival"].estimate)
    assert list(result.as_dict()["periods"]) == ["Session 1", "Session 2", "Session 4"]
    assert "empty-occasions" in [note.code for note in result.notes]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"session_lengths": None}, "add up to 8"),
        ({"session_lengths": [3, 3]}, "add up to 6"),
        ({"session_lengths": [3, 0, 5]}, "at least one occasion"),
        ({"session_lengths": [3, "x"]}, "not a whole number"),
        ({"session_lengths": 4}, "a list"),
        ({"session_lengths": [8]}, "at least two sessions"),
        ({"session_lengths": [1] * 8}, "an open population"),
        ({"intervals": [1]}, "give 2 intervals"),
        ({"intervals": [0, 1]}, "give 7"),
        ({"intervals": [1, -1]}, "above zero"),
        ({"intervals": [0, 1, 0, 1, 0, 1, 0]}, "sessions of 2, 2, 2 and 2"),
        ({"names": ["a", "b"]}, "give 3 names"),
        ({"names": ["a", "b", "a"]}, "Two sessions are named"),
        ({"occasion_covariates": {"rain": [1] * 7}}, "needs 2 values"),
        ({"histories": {"11000000": 5}}, "at least two sessions"),
    ],
)
def test_invalid_input_raises(inputs, message):
    with pytest.raises(StudyError, match=message):
        estimate(SMALL | inputs)


@pytest.mark.parametrize(
    "histories",
    [
        {"11111111": 20},
        {"11000000": 1, "00000001": 1},
        {"11000110": 3, "00010000": 2},
        {history: count * 10**11 for history, count in SMALL["histories"].items()},
    ],
)
def test_extreme_data_give_valid_numbers(histories):
    result = estimate(SMALL | {"histories": histories})
    output = json.loads(json.dumps(result.as_dict(), allow_nan=False))
    assert result.headline_seen <= result.headline.lower <= result.headline.estimate <= result.headline.upper < np.inf
    entries = [entry for row in output["rows"].values() for entry in (*row["survival"], *row["capture"]) if entry]
    assert entries and all(0 <= entry["lower"] <= entry["estimate"] <= entry["upper"] <= 1 for entry in entries)


def test_no_recaptures_within_a_session_give_no_estimate():
    result = estimate(SMALL | {"histories": {"10010000": 9, "01000100": 8, "00000001": 7}})
    assert result.estimate_text == "at least 15" and list_warning_codes(result)[0] == "no-recaptures"


@pytest.mark.parametrize(
    ("violation", "expected_codes"),
    [
        ({"trap_response": 1, "leaving": 0.3}, []),
        ({"nightly_departure": 0.1}, ["sessions-not-closed"]),
        ({"transient_fraction": 0.4}, ["transients"]),
        ({"leaving": 0.2, "staying_away": 0.8}, ["trap-happy"]),
    ],
)
def test_each_violation_fails_only_its_own_test(violation, expected_codes):
    assert list_warning_codes(fit(simulate_study(size=3000, p=0.35, **violation))) == expected_codes


def test_temporary_emigration_is_estimated_and_reported():
    with_emigration, without = (estimate(simulate_study(size=2000, leaving=leaving)) for leaving in (0.3, 0))
    assert with_emigration.quantities["temporary-emigration"].estimate == pytest.approx(0.3, abs=0.05)
    assert [note.code for note in with_emigration.notes] == ["temporary-emigration"]
    assert [note.code for note in without.notes] == ["markov-weakly-identified"]


def test_simulated_estimates_are_of_the_size_in_the_last_session():
    simulator = fit(simulate_study(size=1000, growth=0.8, p=0.4)).simulator
    intact, with_loss = (
        simulate_what_if(simulator, 500, AssumptionViolations(marks_lost=share), 10, 1) for share in (0, 0.2)
    )
    assert abs(intact.relative_bias) < 0.02 and with_loss.relative_bias > 0.2


def test_estimates_do_not_depend_on_the_confidence_level_and_intervals_nest():
    study, _ = simulate(np.random.default_rng(4), animal_sd=0.7)
    study |= {"calibration": "field", "names": ["2020-03-01", "2020-08-01", "2021-02-01", "2021-07-01"]}
    del study["intervals"]
    results = [estimate(study | {"confidence": confidence}) for confidence in (0.5, 0.9, 0.99)]
    assert results[0].quantities["annual-survival"].estimate == pytest.approx(
        results[0].quantities["survival"].estimate ** 12
    )
    rows_by_level = [
        [
            *result.rows.values(),
            *result.quantities.values(),
            *(entry for series in result.rows["Mtbh"].series for entry in series.entries),
        ]
        for result in results
    ]
    for narrow_rows, wide_rows in pairwise(rows_by_level):
        for narrow, wide in zip(narrow_rows, wide_rows, strict=True):
            assert narrow.estimate == pytest.approx(wide.estimate)
            if narrow.lower is not None:
                assert wide.lower <= narrow.lower <= narrow.upper <= wide.upper


@pytest.mark.parametrize("is_effect_lasting", [True, False])
def test_survival_holds_the_truth_whether_or_not_heterogeneity_lasts(is_effect_lasting):
    study = simulate_study(size=20_000, animal_sd=1.2, is_effect_lasting=is_effect_lasting)
    for entry in estimate(study).as_dict()["rows"]["Mtbh"]["survival"][:-1]:
        assert 0.68 < entry["lower"] < 0.75 < entry["upper"] < 0.82
