"""Two samples in strata: the rows, the headline, the notes and the errors."""

import json
from itertools import pairwise

import numpy as np
import pytest

from engine import estimate
from engine.errors import StudyError
from engine.reporting.methods_text import build_methods_paragraph
from tests.support.cases import ROOT, check_case, load_published_cases, load_reference_cases

SMOLTS = json.loads((ROOT / "resources" / "examples" / "stratified" / "0-smolts.unseen").read_text(encoding="utf-8"))
SMOLTS |= {"calibration": "none"}
FAULTY_WEEK = "2024-04-29"
ROWS = {"design": "stratified", "marked": [100, 200, 150], "recaptured": [10, 25, 12], "unmarked": [520, 900, 700]}


def get_notes(result):
    return {note.code: note for note in result.notes}


@pytest.mark.parametrize("case", load_published_cases("stratified"))
def test_matches_the_published_cases(case):
    check_case(case)
    if "headline_within" in case:
        lower, upper = case["headline_within"]
        assert lower <= estimate(case["study"]).headline.estimate <= upper


@pytest.mark.parametrize("case", load_reference_cases("stratified"))
def test_pooled_and_darroch_rows_match_the_direct_computation(case):
    rows = estimate(case["study"]).as_dict()["rows"]
    for key in ("petersen", "chapman", "darroch"):
        for field, expected in case["rows"][key].items():
            assert rows[key][field] == pytest.approx(expected, rel=1e-2 if field == "se" else 1e-3), (key, field)


def test_headline_matches_markov_chain_monte_carlo():
    (case,) = load_reference_cases("stratified")[0].values
    row = estimate(case["study"]).as_dict()["rows"]["hierarchical"]
    expected = case["rows"]["hierarchical"]
    assert row["estimate"] == pytest.approx(expected["estimate"], rel=0.01)
    assert (row["lower"], row["upper"]) == pytest.approx((expected["lower"], expected["upper"]), rel=0.03)
    for field in ("run", "efficiency"):
        assert [entry["estimate"] for entry in row[field]] == pytest.approx(expected[field], rel=0.05)


def test_faulty_week_is_named_and_does_not_carry_the_total_unless_trusted():
    result = estimate(SMOLTS)
    note = get_notes(result)["outlying-stratum"]
    assert FAULTY_WEEK in note.text and FAULTY_WEEK in build_methods_paragraph(result)
    assert result.headline.lower < 100_482 < result.headline.upper < result.rows["darroch"].estimate
    trusted = estimate(SMOLTS | note.fix.changes)
    assert "outlying-stratum" not in get_notes(trusted)
    assert trusted.headline.estimate > result.headline.upper


def test_stratum_that_was_not_sampled_is_filled_in():
    result = estimate(SMOLTS)
    assert "2024-05-27" in get_notes(result)["strata-not-sampled"].text
    run = [entry["estimate"] for entry in result.as_dict()["rows"]["hierarchical"]["run"]]
    assert run[11] < run[10] < run[9]


def test_zero_between_large_catches_is_filled_in_unless_trusted():
    study = SMOLTS | {"unmarked": [count or 0 for count in SMOLTS["unmarked"]]}
    result = estimate(study)
    assert result.headline == estimate(SMOLTS).headline
    trusted = estimate(study | get_notes(result)["empty-strata"].fix.changes)
    assert trusted.as_dict()["rows"]["hierarchical"]["run"][10]["estimate"] < 100
    for unmarked in ([0, 900, 700], [5, 0, 700]):
        assert "empty-strata" not in get_notes(estimate(ROWS | {"unmarked": unmarked, "recaptured": [0, 0, 12]}))


def test_estimate_is_the_same_at_every_confidence_and_the_intervals_nest():
    for calibration in ("none", "field"):
        headlines = [
            estimate(SMOLTS | {"confidence": confidence, "calibration": calibration}).headline
            for confidence in (0.01, 0.5, 0.8, 0.95, 0.99, 0.9999)
        ]
        for inner, outer in pairwise(headlines):
            assert outer.lower <= inner.lower <= inner.estimate == outer.estimate <= inner.upper <= outer.upper


def test_passage_times_of_an_even_run_are_its_fractions():
    study = {"design": "stratified", "marked": [1000] * 10, "recaptured": [200] * 10, "unmarked": [5000] * 10}
    quantities = estimate(study).quantities
    times = [quantities[f"passed-{percent}"].estimate for percent in (10, 50, 90)]
    assert times == pytest.approx([2, 6, 10], abs=0.03)
    assert "passed-50" not in estimate(ROWS | {"strata": ["North", "Middle", "South"]}).quantities


def test_list_of_recaptures_is_the_diagonal_of_a_matrix():
    matrix = estimate(ROWS | {"recaptured": np.diag(ROWS["recaptured"]).tolist()})
    assert matrix.as_dict()["rows"] == estimate(ROWS).as_dict()["rows"]
    assert matrix.rows["darroch"].estimate == pytest.approx(100 * 530 / 10 + 200 * 925 / 25 + 150 * 712 / 12)


def test_singular_matrix_proposes_a_merge_that_leaves_the_headline_unchanged():
    study = ROWS | {"recaptured": [[10, 5, 0], [20, 10, 0], [0, 4, 12]]}
    result = estimate(study)
    fix = get_notes(result)["singular-matrix"].fix
    assert "darroch" not in result.rows and fix.changes == {"merged_strata": [["2", "3"]]}
    merged = estimate(study | fix.changes)
    assert merged.headline == result.headline and merged.rows["darroch"].lower > merged.seen


def test_merging_every_stratum_makes_darroch_the_pooled_estimate():
    rows = estimate(ROWS | {"merged_strata": [["1", "2"], ["2", "3"]]}).rows
    assert rows["darroch"].estimate == pytest.approx(rows["petersen"].estimate)


@pytest.mark.parametrize(
    ("marked", "recaptured", "unmarked", "expected"),
    [
        ([6, 217, 22], [[1, 0, 0, 0], [4, 0, 4, 4], [2, 0, 1, 0]], [9, 14, 46, 2807], 17501.0),
        ([49, 26], [[3, 2, 0, 3], [2, 0, 3, 0]], [0, 26, 17, 0], 298.6),
        ([937, 937, 1079], [[100, 43, 91], [33, 14, 31], [33, 14, 30]], [1692, 709, 1338], 55347.557),
    ],
    ids=["sparse", "empty catches", "nearly collinear"],
)
@pytest.mark.parametrize("scale", [1, 10**7])
def test_darroch_is_the_highest_of_several_local_maxima(marked, recaptured, unmarked, expected, scale):
    """`expected` is from the best of 40 random starts of the EM algorithm, with 150,000 iterations each."""
    counts = {"marked": marked, "recaptured": recaptured, "unmarked": unmarked}
    study = ROWS | {key: (scale * np.array(values)).tolist() for key, values in counts.items()}
    assert estimate(study).rows["darroch"].estimate == pytest.approx(scale * expected, rel=1e-5)


def test_no_recaptures_give_only_a_lower_limit():
    result = estimate(ROWS | {"recaptured": [0, 0, 0]})
    assert result.headline.lower > result.seen and result.as_dict()["headline"]["upper"] is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"recaptured": [10, 201, 12]}, "In stratum 2, 201 recaptured is more than the 200"),
        ({"recaptured": [10, None, 12]}, "Enter the number recaptured"),
        ({"recaptured": [[1, 2, 3], [1, 2], [1, 2, 3]]}, "Row 2 has 2 entries"),
        ({"recaptured": [[1, 2]] * 3}, "Each row has 2 entries"),
        ({"unmarked": [5, 6]}, "It has 2 entries"),
        ({"marked": 5}, "Give a list"),
        ({"marked": [1] * 367}, "past the limit of 366"),
        ({"marked": [0, 0, 0], "recaptured": [0, 0, 0]}, "at least 2,120"),
        ({"strata": ["A", "B", "A"]}, "Two strata are called"),
        ({"merged_strata": ["1", "2"]}, "Give lists"),
    ],
)
def test_invalid_input_names_its_cause(changes, message):
    with pytest.raises(StudyError, match=message):
        estimate(ROWS | changes)
