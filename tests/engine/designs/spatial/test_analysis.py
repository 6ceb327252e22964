"""Spatial results against reference values, and under changes that must not move them."""

import json
import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from engine import StudyError, estimate
from engine.progress import Cancelled
from engine.reporting.methods_text import build_methods_paragraph
from engine.reporting.terminal import format_result
from tests.support.cases import load_published_cases, load_reference_cases
from tests.support.spatial import GRID, Scenario, build_grid

TOLERANCES = {"estimate": {"rel": 0.005}, "aic": {"abs": 0.3}, "delta_aic": {"abs": 0.3}}
SMALL = Scenario(build_grid(6, 6, 40), density=7)


def simulate(scenario=SMALL, seed=1, **changes):
    return replace(scenario, **changes).simulate(np.random.default_rng(seed))


def to_sessions(**studies):
    keys = ("traps", "occasion_count", "captures")
    sessions = {name: {key: study[key] for key in keys} for name, study in studies.items()}
    return {"design": "spatial", "calibration": "none", "detector": "multi", "sessions": sessions}


def list_codes(result):
    return [note.code for note in result.notes]


@pytest.mark.parametrize("case", load_reference_cases("spatial") + load_published_cases("spatial"))
def test_matches_the_reference(case):
    rows = estimate(case["study"]).as_dict()["rows"]
    for key, expected_row in case["rows"].items():
        for field, expected in expected_row.items():
            if field == "density":
                assert [entry["estimate"] for entry in rows[key][field]] == pytest.approx(expected, rel=0.005)
            else:
                tolerance = TOLERANCES.get(field, {"rel": 0.015})
                assert rows[key][field] == pytest.approx(expected, **tolerance), f"{key}.{field}"


@pytest.mark.parametrize(
    "case", [case for case in load_published_cases("spatial") if "wolves" in (case.id or "wolves")]
)
def test_automatic_mask_resolves_individuals_with_many_detections(case):
    result = estimate({**case["study"], "buffer": None})
    assert result.rows["half-normal"].estimate == pytest.approx(case["rows"]["half-normal"]["estimate"], rel=0.005)


def test_density_follows_the_scale_and_ignores_position_and_orientation():
    study = simulate()
    moved_traps = {name: [5e5 + 60 * x + 80 * y, 6e6 - 80 * x + 60 * y] for name, (x, y) in study["traps"].items()}
    moved = estimate({**study, "traps": moved_traps})
    assert moved.headline.estimate * 100**2 == pytest.approx(estimate(study).headline.estimate, rel=0.005)


def test_headline_is_worded_as_a_density():
    result = estimate(simulate())
    assert result.estimate_text.endswith(" per hectare") and result.as_dict()["unit"] == "per hectare"
    assert "unseen" not in result.seen_text and "per hectare" in build_methods_paragraph(result)
    assert result.quantities["effective-area"].estimate == pytest.approx(result.seen / result.headline.estimate)


def test_field_calibration_widens_mostly_upwards_and_keeps_the_estimate():
    study = simulate()
    own, field = estimate(study), estimate({**study, "calibration": "field"})
    assert field.headline.estimate == own.headline.estimate and field.other_headline == own.headline
    assert 1 < own.headline.lower / field.headline.lower < field.headline.upper / own.headline.upper


@pytest.mark.parametrize("calibration", ["field", "none"])
def test_the_estimate_is_constant_and_intervals_nest_across_confidence_levels(calibration):
    study = simulate() | {"calibration": calibration}
    headlines = [estimate(study | {"confidence": level}).headline for level in (0.01, 0.5, 0.95, 0.999999)]
    for inner, outer in pairwise(headlines):
        assert inner.estimate == outer.estimate
        assert 0 < outer.lower < inner.lower < inner.estimate < inner.upper < outer.upper


def test_number_in_a_region_is_the_headline_times_its_area():
    result = estimate({**simulate(), "region_area": 200, "calibration": "field"})
    row, headline = result.quantities["region-size"], result.headline
    assert (row.estimate, row.lower, row.upper) == (200 * headline.estimate, 200 * headline.lower, 200 * headline.upper)


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"g0": 0.08, "response": 5, "occasion_count": 10}, "half-normal-response"),
        ({"detector": "proximity", "g0": 0.1, "response": 6, "is_response_local": True}, "half-normal-local-response"),
        ({"male_sigma_factor": 2}, "half-normal-by-sex"),
        ({"is_exponential": True, "g0": 0.5, "sigma": 18, "detector": "proximity"}, "exponential"),
    ],
)
def test_true_model_leads_the_average(changes, key):
    result = estimate(simulate(Scenario(GRID, density=8), seed=2, **changes))
    assert result.rows[key].weight > 0.8
    assert result.headline.lower < 8 < result.headline.upper


def test_sessions_are_periods_with_a_trend():
    study = to_sessions(**{str(2020 + year): simulate(seed=year, density=16 * 0.6**year) for year in (2, 0, 1)})
    fields = estimate(study).as_dict()
    assert list(fields["periods"]) == ["2020", "2021", "2022"]
    assert fields["headline"] == fields["periods"]["2022"]["headline"]
    assert fields["quantities"]["trend"]["lower"] < 0.6 < fields["quantities"]["trend"]["upper"]


def test_sessions_with_different_ranges_are_fitted_separately():
    first, last = simulate(sigma=18, density=12, g0=0.4), simulate(sigma=40, density=4)
    result = estimate(to_sessions(spring=first, autumn=last))
    assert result.headline.estimate == pytest.approx(estimate(last).headline.estimate, rel=0.03)


def test_every_session_has_the_same_region_although_their_ranges_differ():
    result = estimate(to_sessions(early=simulate(sigma=15, density=12), late=simulate(sigma=40)))
    summaries = [period.summary for period in result.periods.members]
    first, last = (item.quantities["region-size"].estimate / item.headline.estimate for item in summaries)
    assert first == pytest.approx(last)


def test_session_without_captures_has_a_density_of_zero():
    study = simulate()
    result = estimate(to_sessions(before=study, after={**study, "captures": []}))
    assert result.headline.estimate == result.headline.lower == 0 < result.headline.upper < 1
    assert "nan" not in format_result(result)


def test_groups_with_their_own_detector_buffer_and_period_give_a_trend():
    studies = {year: simulate(seed=year, detector="count") | {"buffer": 90 + year} for year in (1, 2, 3)}
    keys = ("detector", "buffer", "traps", "captures")
    groups = {f"G{year}": {"period": year, **{key: study[key] for key in keys}} for year, study in studies.items()}
    result = estimate({"design": "spatial", "calibration": "none", "groups": groups})
    assert result.headline == estimate(studies[3]).headline
    assert len(result.periods.members) == 3 and "trend" in result.quantities
    for group in groups.values():
        group["traps"] = {name: [100 * x, 100 * y] for name, (x, y) in group["traps"].items()}
        group["buffer"] *= 100
    trend, scaled_trend = (
        item.quantities["trend"] for item in (result, estimate({"design": "spatial", "groups": groups}))
    )
    assert (scaled_trend.estimate, scaled_trend.upper) == pytest.approx((trend.estimate, trend.upper), rel=0.01)


def test_groups_are_never_added():
    inputs = {key: value for key, value in simulate().items() if key in ("traps", "captures")}
    study = {"design": "spatial", "groups": {"A": inputs, "B": inputs, "C": {**inputs, "captures": [["1", 1, "T1"]]}}}
    result = estimate(study)
    assert not result.has_headline
    assert [math.isfinite(row.estimate) for row in result.groups.rows] == [True, True, False]
    with pytest.raises(StudyError, match="total"):
        estimate({**study, "total": True})


@pytest.mark.parametrize("captures", [[], [[name, occasion, "T7"] for name in "abc" for occasion in (1, 2, 3)]])
def test_no_movement_gives_a_message_and_no_number(captures):
    result = estimate({**simulate(), "captures": captures})
    assert list_codes(result) == ["too-few-spatial-recaptures"] and result.estimate_text == "No estimate"
    assert json.loads(json.dumps(result.as_dict()))["headline"] == dict.fromkeys(("estimate", "lower", "upper"))


def test_traps_within_one_home_range_give_no_number():
    corners = [["T0", "T35"], ["T5", "T30"]]
    captures = [[name, occasion + 1, corners[name % 2][occasion % 2]] for name in range(12) for occasion in range(4)]
    result = estimate({**simulate(), "captures": captures})
    assert not result.has_headline and "no-decline-with-distance" in list_codes(result)


def test_chance_short_movements_within_one_home_range_seldom_give_a_number():
    scenario = Scenario(build_grid(4, 2, 4), 15, "proximity", 2)
    results = [estimate(simulate(scenario, seed)) for seed in range(30)]
    assert sum(result.has_headline for result in results) <= 3


def test_traps_that_cover_less_than_a_home_range_are_flagged():
    assert "small-array" in list_codes(estimate(simulate(Scenario(build_grid(4, 4, 20), 40, occasion_count=10))))
    assert "small-array" not in list_codes(estimate(simulate()))


def test_sessions_with_different_buffers_use_the_widest():
    study = to_sessions(first=simulate(), second=simulate(seed=2))
    expected = estimate(study | {"buffer": 90}).headline
    study["sessions"]["first"]["buffer"], study["sessions"]["second"]["buffer"] = 90, 40
    assert estimate(study).headline == expected


def test_narrow_buffer_is_flagged_with_its_bias():
    study = simulate()
    narrow, automatic = estimate({**study, "buffer": 25}), estimate(study)
    assert "buffer-too-narrow" in list_codes(narrow) and narrow.headline.estimate > automatic.headline.estimate
    assert estimate({**study, "buffer": 1e7}).headline == automatic.headline


def test_fit_reports_progress_and_can_be_cancelled():
    fractions = []
    estimate(simulate(), fractions.append)
    assert fractions == sorted(fractions) and len(set(fractions)) > 3 and 0 <= fractions[0] <= fractions[-1] <= 1

    def cancel(_fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        estimate(simulate(), cancel)
