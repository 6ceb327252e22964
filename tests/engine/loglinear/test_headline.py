"""The headline of lists, histories, removal and repeated samples, and the quantities reported with it."""

import json
import math

import numpy as np
import pytest

from engine import StudyError, estimate
from engine.cli import load_study
from engine.loglinear.report import ModelDetails
from engine.reporting.methods_text import build_methods_paragraph
from tests.benchmarks import known_truth
from tests.benchmarks.headline_coverage import count_histories, simulate_captures
from tests.reference.plain_fits import build_full_table, build_hierarchical_design, build_study, fit_poisson
from tests.support.cases import PUBLISHED_DIRECTORY, ROOT
from tests.support.loglinear import load_example

REGISTERS = load_example("lists", "0-registers")


def get_note(result, code):
    [note] = [note for note in result.notes if note.code == code]
    return note


def list_warnings(result):
    return [note for note in result.notes if note.level == "warning"]


@pytest.mark.skipif(not PUBLISHED_DIRECTORY.exists(), reason="the published data are not beside this checkout")
@pytest.mark.parametrize(
    ("design", "min_covered", "max_error", "max_score"), [("lists", 17, 0.53, 3.2), ("histories", 15, 0.13, 1.2)]
)
def test_accuracy_on_studies_of_known_size(design, min_covered, max_error, max_score):
    cases = [
        case
        for case in json.loads((PUBLISHED_DIRECTORY / "known-truth.json").read_bytes())
        if case["study"]["design"] == design
    ]
    headlines = [result.headline for result in known_truth.fit_models(cases)]
    is_covered, squared_errors, interval_scores, _ = known_truth.score_headlines(cases, headlines)
    assert is_covered.sum() >= min_covered
    assert squared_errors.mean() ** 0.5 <= max_error
    assert interval_scores.mean() <= max_score


def test_note_explains_an_interval_wider_than_the_best_models():
    parameters = get_note(estimate(REGISTERS), "wider-than-best-model").parameters
    assert parameters["model"] == "Hospital × Laboratory"
    assert parameters["limits"] == pytest.approx((1172, 1353), abs=0.5)


@pytest.mark.parametrize(
    ("study", "key"), [(REGISTERS, "12,23"), (REGISTERS, "average"), (load_example("histories", "0-voles"), "Mtb")]
)
def test_a_chosen_model_becomes_the_headline_and_the_methods(study, key):
    result = estimate(study | {"model": key})
    row = result.rows[key]
    headline = result.model_headline
    assert (headline.estimate, headline.lower, headline.upper) == (row.estimate, row.lower, row.upper)
    assert ("averaged" if key == "average" else row.label) in build_methods_paragraph(result)
    assert "Bayesian" not in build_methods_paragraph(result)
    assert result.notes[0].code == "chosen-model" and result.notes[0].fix.changes == {"model": None}


def test_a_model_outside_the_stepwise_search_can_be_chosen():
    study = build_study("lists", np.random.default_rng(0).poisson(900 * 0.4 ** build_full_table(6)[1:].sum(axis=1)) + 1)
    assert "123,456" not in estimate(study).rows
    result = estimate(study | {"model": "654,321"})
    assert result.model_headline.upper == result.rows["123,456"].upper


def test_a_chosen_model_without_an_interval_warns_and_an_unknown_one_raises():
    sparse = {"design": "lists", "histories": {"100": 40, "010": 30, "001": 20, "101": 6, "011": 4}}
    result = estimate(sparse | {"model": "13,23"})
    assert result.headline == estimate(sparse).headline
    assert get_note(result, "chosen-model-has-no-interval").level == "warning"
    with pytest.raises(StudyError, match="“Mt” is not among the models"):
        estimate(sparse | {"model": "Mt"})


def test_failed_fits_are_reported(monkeypatch):
    monkeypatch.setattr("engine.designs.lists.analysis.fit_bayesian_loglinear", lambda *_: [None])
    monkeypatch.setattr("engine.loglinear.profile._extrapolate_profile", lambda *_: None)
    result = estimate(REGISTERS)
    assert get_note(result, "full-model-failed").level == "warning" and result.headline.method == "model average"
    assert result.rows["12,3"].lower is None and "could not be followed" in result.rows["12,3"].explanation


def test_odds_ratios_and_completeness_follow_the_reported_model():
    counts = np.array([131, 94, 37, 158, 66, 103, 58.0])
    result = estimate(build_study("lists", counts) | {"model": "12,3", "calibration": "none"})
    design = build_hierarchical_design("12,3", 3)
    params, covariance, _ = fit_poisson(design[1:], counts)
    index = int(np.flatnonzero(design.sum(axis=0) == 2)[0])
    ratio = result.quantities["odds-ratio-12"]
    share = result.quantities["completeness-1"]
    headline = result.headline
    expected = np.exp(params[index] + np.array([0, -1.96, 1.96]) * covariance[index, index] ** 0.5)
    assert [ratio.estimate, ratio.lower, ratio.upper] == pytest.approx(expected, rel=1e-3)
    assert "odds-ratio-13" not in result.quantities
    assert [share.estimate, share.lower, share.upper] == [
        385 / headline.estimate,
        385 / headline.upper,
        385 / headline.lower,
    ]
    assert {"odds-ratio-12", "odds-ratio-13", "odds-ratio-23"} <= estimate(REGISTERS).quantities.keys()


@pytest.mark.parametrize(("list_count", "order", "model_count"), [(4, 2, 64), (4, 1, 1), (5, 2, 1024)])
def test_the_order_of_interactions_can_be_capped(list_count, order, model_count):
    result = estimate(build_study("lists", np.arange(2**list_count - 1) + 5) | {"max_order": order})
    assert len(result.get_capability(ModelDetails).model_indices) == model_count


def test_lists_can_be_merged_or_left_out():
    counts = {"1000": 40, "0100": 30, "0010": 20, "0001": 25, "1100": 9, "1010": 8, "0011": 7, "1101": 6, "0111": 5}
    study = {"design": "lists", "histories": counts, "names": list("ABCD")}
    merged = {"100": 79, "010": 20, "001": 25, "110": 8, "011": 7, "101": 6, "111": 5}
    result = estimate(study | {"recode": {"B": "A"}})
    assert result.headline == estimate({"design": "lists", "histories": merged}).headline
    assert "“A or B”, “C” and “D”" in build_methods_paragraph(result)
    pair = estimate({"design": "two-sample", "marked": 63, "caught": 50, "recaptured": 15})
    assert estimate(study | {"recode": {"C": None, "D": None}}).model_headline == pair.model_headline
    for recoding in ({"E": None}, {"A": "B", "B": "A"}, dict.fromkeys("ABC"), ["A"]):
        with pytest.raises(StudyError, match="recode"):
            estimate(study | {"recode": recoding})


def test_twelve_lists_are_estimated():
    result = estimate(
        {"design": "lists", "histories": count_histories(simulate_captures(np.random.default_rng(0), 2000, [0.1] * 12))}
    )
    assert result.model_headline.lower < 2000 < result.model_headline.upper
    assert "odds-ratio-BC" in result.quantities and "1,2,3,4,5,6,7,8,9,A,B,C" in result.rows


def test_falling_catchability_raises_the_headline():
    caught = simulate_captures(np.random.default_rng(1), 1200, [0.15] * 8, spread=1)
    result = estimate({"design": "removal", "caught": np.bincount(caught.argmax(axis=1)[caught.any(axis=1)]).tolist()})
    assert result.rows["likelihood"].upper < 1200 < result.model_headline.upper
    assert result.headline.estimate == result.rows["falling"].estimate
    assert any("go first" in note.text for note in list_warnings(result))
    steady = estimate({"design": "removal", "caught": [200, 120, 72, 43]})
    assert steady.headline.estimate == steady.rows["mle"].estimate and not list_warnings(steady)


@pytest.mark.parametrize(
    "study",
    [
        {"design": "removal", "caught": [300, 60, 110]},
        {"design": "schnabel", "caught": [100] * 6, "recaptured": [0, 2, 40, 8, 55, 20]},
    ],
)
def test_overdispersed_catches_widen_the_interval(study):
    result = estimate(study | {"calibration": "none"})
    unadjusted = result.rows["likelihood"]
    widened = result.rows["widened"]
    assert (
        result.headline.lower
        == widened.lower
        < unadjusted.lower
        < unadjusted.upper
        < widened.upper
        == result.headline.upper
    )
    factor = float(widened.explanation.split("by ")[1].split(":")[0])
    expected = estimate(study | {"cutoff": math.exp(-(1.96**2) / 2 * factor)}).rows["likelihood"]
    assert [widened.lower, widened.upper] == pytest.approx([expected.lower, expected.upper], rel=0.01)


@pytest.mark.parametrize("seed", range(60))
def test_estimates_lie_within_their_limits_and_headlines_are_at_least_the_number_seen(seed):
    generator = np.random.default_rng(seed)
    caught = simulate_captures(
        generator, generator.choice([8, 40, 300]), generator.uniform(0.1, 0.9, generator.integers(2, 7))
    )
    catches = caught.sum(axis=0)
    new = np.bincount(caught.argmax(axis=1)[caught.any(axis=1)], minlength=caught.shape[1])
    visits = {"caught": catches.tolist(), "recaptured": (catches - new).tolist()}
    with_losses = {
        **visits,
        "released": np.where(np.arange(new.size) == new.size - 2, catches - new // 2, catches).tolist(),
    }
    checked_count = 0
    for design, inputs in (
        ("schnabel", visits),
        ("schnabel", with_losses),
        ("removal", {"caught": new.tolist()}),
        ("histories", {"histories": count_histories(caught)}),
        ("lists", {"histories": count_histories(caught[:, :4])}),
    ):
        try:
            result = estimate({"design": design, **inputs, "confidence": [0.95, 0.1, 0.5][seed % 3]})
        except StudyError:
            continue
        checked_count += 1
        assert result.seen <= result.headline.lower
        for row in (result.headline, *result.table_rows):
            assert None in (row.estimate, row.lower) or row.lower <= row.estimate <= row.upper, row
    assert checked_count > 1


@pytest.mark.parametrize("name", ["below-seen", "estimate-outside-limits"])
def test_schnabel_regression_cases_have_consistent_limits(name):
    result = estimate(load_study(ROOT / "tests" / "faults" / f"{name}.json", None))
    row = result.rows["schnabel"]
    assert result.seen <= result.headline.lower and row.lower <= row.estimate <= row.upper
