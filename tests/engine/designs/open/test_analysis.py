"""Open populations: the estimates, the goodness-of-fit tests, and the suggestion to switch from a closed study."""

import json

import numpy as np
import pytest

from engine import StudyError, estimate
from engine.api import fit
from engine.designs import DESIGNS
from engine.importing.derivation import derive
from engine.reporting import tables
from engine.reporting.terminal import format_result
from engine.simulation.violations import AssumptionViolations
from engine.simulation.what_if import simulate as simulate_what_if
from engine.survival.checks import AssumptionTests
from resources import RESOURCE_DIRECTORY
from tests.benchmarks.open_populations import simulate
from tests.support.cases import FITTED_TOLERANCES, load_published_cases, load_reference_cases

SMALL = {"1000": 30, "1100": 12, "1010": 5, "1110": 6, "1111": 3, "0100": 25, "0110": 9, "0101": 4, "0010": 28}
SMALL |= {"0011": 13, "0001": 35}


def estimate_open(histories=SMALL, **inputs):
    return estimate({"design": "open", "histories": histories, **inputs})


def simulate_study(**scenario):
    return simulate(np.random.default_rng(1), **scenario)[0]


def list_estimates(entries):
    return [entry and entry["estimate"] for entry in entries]


def to_approx(expected, **tolerance):
    if isinstance(expected, list):
        return [value and to_approx(value, **tolerance) for value in expected]
    return pytest.approx(expected, **tolerance)


@pytest.mark.parametrize("case", load_published_cases("open"))
def test_matches_the_published_cases(case):
    rows = estimate(case["study"]).as_dict()["rows"]
    for key, row in case["rows"].items():
        for field, expected in row.items():
            assert list_estimates(rows[key][field]) == to_approx(expected, rel=1e-4), (key, field)


@pytest.mark.parametrize("case", load_reference_cases("open"))
def test_matches_a_likelihood_built_history_by_history(case):
    # The reference uses the observed information and the engine the expected. That changes standard errors
    # slightly and, through the models' weights, everything in the average.
    rows = estimate(case["study"]).as_dict()["rows"]
    for key, row in case["rows"].items():
        for field, expected in row.items():
            actual = list_estimates(rows[key][field]) if isinstance(expected, list) else rows[key][field]
            tolerance = {"rel": 0.02} if field == "se" else FITTED_TOLERANCES.get(field, {"rel": 1e-4})
            if key == "popan":
                tolerance = {"rel": {"se": 0.05, "estimate": 0.002}.get(field, 0.015)}
            assert actual == to_approx(expected, **tolerance), (key, field)


def test_the_unit_of_time_changes_only_the_rate():
    years, months = (estimate_open(intervals=[unit, 2 * unit, unit / 2]) for unit in (1, 12))
    assert months.headline.estimate == pytest.approx(years.headline.estimate) != estimate_open().headline.estimate
    yearly, monthly = (result.as_dict()["rows"]["phi(.)p(.)"] for result in (years, months))
    rate = yearly["survival_rate"][0]["estimate"]
    assert (
        list_estimates(yearly["survival"])
        == pytest.approx([rate, rate**2, rate**0.5])
        == list_estimates(monthly["survival"])
    )
    assert monthly["survival_rate"][1]["estimate"] ** 12 == pytest.approx(rate)


@pytest.mark.parametrize(
    "names",
    [
        ["2011", "2012", "2014", "2015"],
        ["y_2011", "y_2012", "y_2014", "y_2015"],
        ["2011/12", "2012/13", "2014/15", "2015/16"],
        ["2020-11", "2020-12", "2021-02", "2021-03"],
        ["Nov", "Dec", "Feb", "Mar"],
        ["14/03/2024", "21/03/2024", "04/04/2024", "11/04/2024"],
        ["Week 1", "Week 2", "Week 4", "Week 5"],
    ],
)
def test_names_that_are_times_set_the_intervals(names):
    assert estimate_open(names=names).headline == estimate_open(intervals=[1, 2, 1]).headline


@pytest.mark.parametrize(
    ("names", "code"),
    [
        (["1/1/2020", "1/2/2020", "1/4/2020", "1/7/2020"], "ambiguous-occasion-dates"),
        (["1", "2", "4", "7"], "uneven-occasion-numbers"),
    ],
)
def test_names_that_may_be_times_give_a_warning_with_a_fix(names, code):
    result = estimate_open(names=names)
    assert result.headline == estimate_open().headline
    assert (result.notes[0].code, result.notes[0].level) == (code, "warning")
    assert result.notes[0].fix.changes == {"intervals": [1, 2, 3]}


def test_an_empty_occasion_only_lengthens_its_interval():
    result = estimate_open({f"0{key[:2]}0{key[2:]}": count for key, count in SMALL.items()})
    assert result.headline == estimate_open(intervals=[1, 2, 1]).headline
    rows = result.as_dict()["rows"]
    assert [bool(entry) for entry in rows["popan"]["size"]] == [False, True, True, False, True, True]
    assert [bool(entry) for entry in rows["phi(t)p(.)"]["survival"]] == [False, True, False, False, True]


def test_a_negative_count_was_not_released():
    result = estimate_open(SMALL | {"1000": -30})
    assert result.headline == estimate_open(lost={"1000": 30}).headline
    assert result.quantities["survival"].estimate > estimate_open().quantities["survival"].estimate


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"intervals": [1, 1]}, "give 3 intervals"),
        ({"intervals": [1, 0, 1]}, "above zero"),
        ({"intervals": ["1", "soon", "1"]}, "not a number"),
        ({"intervals": 1}, "a list"),
        ({"intervals": []}, "give 3 intervals"),
        ({"intervals": [1] * 200}, "limit of 199"),
        ({"lost": {"1100": 13}}, "12 had the history"),
        ({"lost": {"1001": 1}}, "0 had the history"),
        ({"lost": [1]}, "not released"),
        ({"histories": {"110": 4, "100": 9}}, "three occasions"),
    ],
)
def test_invalid_input_raises(inputs, message):
    with pytest.raises(StudyError, match=message):
        estimate_open(**inputs)


@pytest.mark.parametrize(
    "histories",
    [{"111": 20}, {"110": 1, "001": 1}, {"101": 3, "010": 2}, {key: n * 10**11 for key, n in SMALL.items()}],
)
def test_probabilities_stay_within_0_and_1_on_the_boundary(histories):
    output = json.loads(json.dumps(estimate_open(histories).as_dict(), allow_nan=False))
    assert output["seen"] <= output["headline"]["estimate"] <= output["headline"]["upper"]
    rows = [row for key, row in output["rows"].items() if key != "jolly-seber"]
    entries = [entry for row in rows for entry in (*row["survival"], *row["capture"]) if entry]
    assert entries and all(0 <= entry["lower"] <= entry["estimate"] <= entry["upper"] <= 1 for entry in entries)


def test_the_jolly_seber_size_is_at_least_the_catch_and_is_uncertain_when_z_is_zero():
    histories = {"1100": 3, "1110": 2, "0110": 2, "0100": 20, "0011": 4, "0010": 15, "1000": 10, "0001": 9, "0111": 1}
    row = estimate_open(histories).as_dict()["rows"]["jolly-seber"]
    size = row["size"][1]
    assert size["estimate"] == size["lower"] == 28 < size["upper"]
    # Jolly's variance for n = R = 28, m = r = 5 and z = 1.
    marked = 5 + 29 / 6
    expected_size = 29 * marked / 6
    relative_variance = (marked + 23) / marked * (1 / 5 - 1 / 28) + (expected_size - marked) / (expected_size * 5)
    assert size["se"] ** 2 == pytest.approx(expected_size * (expected_size - 28) * relative_variance)
    assert row["capture"][1]["lower"] < 1


def test_no_recaptures_give_no_estimate():
    result = estimate_open({"100": 9, "010": 8, "001": 7})
    assert result.estimate_text == "at least 24" and "no recaptures" in result.notes[0].text


@pytest.mark.parametrize(
    ("violation", "expected_codes"),
    [
        ({}, []),
        ({"transient_fraction": 0.4}, ["transients"]),
        ({"trap_response": 1}, ["trap-happy"]),
        ({"trap_response": -1}, ["trap-shy"]),
    ],
)
def test_each_violation_fails_only_its_own_test(violation, expected_codes):
    result = fit(simulate_study(total=4000, **violation))
    assert [note.code for note in result.notes if note.level == "warning"] == expected_codes


def test_transients_statistic_matches_a_two_by_two_table():
    # On the second occasion 30 of 40 old animals are seen again, and 20 of 60 new ones.
    test = (
        estimate_open({"111": 30, "110": 10, "011": 20, "010": 40, "001": 5}).get_capability(AssumptionTests).transients
    )
    assert test.z == pytest.approx((30 - 20) / (40 * 60 * 50 * 50 / (100**2 * 99)) ** 0.5)


def test_simulated_estimates_are_unbiased_unless_marks_are_lost():
    simulator = fit(simulate_study(total=1500)).simulator
    intact, with_loss = (
        simulate_what_if(simulator, 1500, AssumptionViolations(marks_lost=share), 10, 1) for share in (0, 0.3)
    )
    assert abs(intact.relative_bias) < 0.04 and with_loss.relative_bias > 0.2


def test_the_tables_have_a_line_for_each_occasion():
    result = estimate_open(names=["=A1", "b", "c", "d"])
    cells = tables.build_result_cells(result)
    heading, first = cells[cells.index([]) + 1 :][:2]
    assert first[0] == "=A1"
    assert first[heading.index("Size")] == result.as_dict()["rows"]["popan"]["size"][0]["estimate"]
    assert "Arrivals by the next" in format_result(result)


def test_losses_round_trip_through_a_table():
    inputs = {"histories": SMALL, "lost": {"1100": 12, "0100": 3}}
    actual = derive(DESIGNS["open"], DESIGNS["open"].tabulate(inputs)).get_inputs()
    assert {key: actual[key] for key in inputs} == inputs


def is_open_design_suggested(study):
    notes = estimate({**study, "design": "histories"}).notes
    return bool(notes) and notes[0].level == "warning" and notes[0].suggested_design == "open"


def test_a_closed_study_suggests_the_open_design_if_its_data_or_dates_indicate_it():
    leaving = {"histories": simulate_study(t=5, total=900, phi=0.6)["histories"]}
    closed = {"histories": simulate_study(t=5, total=200, phi=1, start=1)["histories"]}
    assert is_open_design_suggested(leaving) and is_open_design_suggested({"groups": {"A": closed, "B": leaving}})
    assert is_open_design_suggested(closed | {"names": ["2001", "2002", "2003", "2004", "2013"]})
    assert is_open_design_suggested(
        closed | {"names": ["Fall 2019", "Spring 2020", "Fall 2020", "Spring 2021", "Fall 2021"]}
    )
    assert is_open_design_suggested({"histories": simulate_study(total=3000, phi=1, start=0.3, p=0.2)["histories"]})
    assert not is_open_design_suggested(closed)
    assert not is_open_design_suggested(
        closed | {"names": ["2019-12-29", "2019-12-30", "2019-12-31", "2020-01-01", "2020-01-02"]}
    )


def test_the_stopover_example_has_transients():
    study = json.loads((RESOURCE_DIRECTORY / "examples" / "open" / "1-transients.unseen").read_bytes())
    assert [note.code for note in fit(study).notes if note.level == "warning"] == ["transients"]


def test_the_size_at_one_time_follows_the_calibration():
    field, model = (estimate_open(calibration=kind).quantities["average-size"] for kind in ("field", "none"))
    assert field.estimate == model.estimate
    assert field.lower < model.lower and field.upper > model.upper
