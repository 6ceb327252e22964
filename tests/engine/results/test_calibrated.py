"""The calibration for field data: its formula, and which numbers it may change."""

import itertools
import json
import math
from statistics import NormalDist

import numpy as np
import pytest
from scipy.stats import beta

from engine import StudyError, estimate
from engine.api import fit
from engine.reporting.methods_text import build_methods_paragraph
from tests.benchmarks import known_truth
from tests.support.cases import PUBLISHED_DIRECTORY, ROOT
from tests.support.loglinear import load_example
from tests.support.random_studies import generate_inputs

STADIUM = {"design": "two-sample", "marked": 300, "caught": 250, "recaptured": 12}
THREE_OCCASIONS = {"100": 40, "010": 34, "001": 28, "110": 17, "101": 12, "011": 14, "111": 9}
SITES = {"Weir": {"caught": [61, 24, 9]}, "Ford": {"caught": [133, 65, 24, 13]}, "Mill": {"caught": [48, 20, 7]}}
CAPTURE_DESIGNS = "two-sample", "schnabel", "removal", "histories", "lists", "frequencies", "open"
UNCALIBRATED = {"calibration": "none"}
SAVED_PATHS = sorted((ROOT / "tests" / "formats").glob("[12]/*.unseen"))


def compute_expected_limits(seen, headline, scale, confidence=0.95):
    """Apply the formula of `resources/help/trust.md` to the model's `headline`."""
    z = NormalDist().inv_cdf(0.5 + confidence / 2)
    lower, unseen, upper = (size - seen + 0.5 for size in (headline.lower, headline.estimate, headline.upper))
    lower_factor = math.exp(math.sqrt(math.log(unseen / lower) ** 2 + (z * scale * 0.5 / 3) ** 2))
    upper_factor = math.exp(math.sqrt(math.log(upper / unseen) ** 2 + (z * scale * 0.5) ** 2))
    excess = math.sqrt((unseen * upper_factor - unseen) ** 2 + (z * scale * 0.3 * seen) ** 2)
    return math.floor(max(seen, seen + unseen / lower_factor - 0.5)), math.ceil(headline.estimate + excess)


def get_limits(headline):
    return headline.lower, headline.upper


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.999])
@pytest.mark.parametrize(
    ("study", "scale"),
    [
        (STADIUM, 1),
        ({"design": "removal", "caught": [61, 24, 9]}, 1),
        ({"design": "schnabel", "caught": [40, 45, 38], "recaptured": [0, 9, 14]}, 1),
        ({"design": "histories", "histories": {"10": 150, "01": 70, "11": 30}}, 1),
        ({"design": "lists", "histories": {"10": 150, "01": 70, "11": 30}}, 3),
        ({"design": "histories", "histories": THREE_OCCASIONS}, 0.75),
        ({"design": "lists", "histories": THREE_OCCASIONS}, 0.75),
        ({"design": "frequencies", "frequencies": {"1": 200, "2": 90, "3": 35, "4": 9}}, 0.75),
    ],
)
def test_limits_match_the_formula_and_the_estimate_is_the_models(study, scale, confidence):
    field = fit(study | {"confidence": confidence})
    model = fit(study | {"confidence": confidence} | UNCALIBRATED)
    assert get_limits(field.headline) == compute_expected_limits(model.seen, model.headline, scale, confidence)
    assert field.headline.estimate == model.headline.estimate
    assert (field.other_headline, model.other_headline) == (model.headline, field.headline)


def test_a_complete_depletion_has_an_interval_of_positive_width():
    result = fit({"design": "removal", "caught": [44, 2, 0]})
    assert get_limits(result.model_headline) == (46, 46)
    assert get_limits(result.headline) == (46, 74)


def test_an_unbounded_interval_stays_unbounded():
    assert fit({"design": "removal", "caught": [12, 10, 9]}).headline.upper == math.inf
    without_recaptures = STADIUM | {"recaptured": 0}
    assert fit(without_recaptures).headline == fit(without_recaptures | UNCALIBRATED).headline


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("design", CAPTURE_DESIGNS)
def test_intervals_nest_and_contain_the_models(design, seed):
    study = {"design": design, **generate_inputs(design, np.random.default_rng(seed))}
    results = [fit(study | {"confidence": level}) for level in (0.01, 0.5, 0.8, 0.95, 0.999)]
    for narrower, wider in itertools.pairwise(result.headline for result in results):
        assert wider.lower <= narrower.lower <= narrower.estimate == wider.estimate <= narrower.upper <= wider.upper
    for result in results:
        model = result.model_headline
        assert result.headline.lower <= model.lower <= model.upper <= result.headline.upper


def test_a_calibrated_weight_does_not_depend_on_its_unit():
    kilograms, grams = (
        fit({"design": "removal", "weighed": True, "caught": [scale * weight for weight in (6.5, 2.5, 1.2, 0.4)]})
        for scale in (1, 1000)
    )
    assert kilograms.headline.upper > kilograms.model_headline.upper
    assert np.array(get_limits(grams.headline)) / 1000 == pytest.approx(get_limits(kilograms.headline))


def test_a_total_is_calibrated_once():
    study = {"design": "removal", "groups": SITES}
    field, model = fit(study), fit(study | UNCALIBRATED)
    assert field.model_headline == model.headline
    assert get_limits(field.headline) == compute_expected_limits(model.seen, model.headline, 1)
    for name, inputs in SITES.items():
        assert field.groups.by_name[name].summary.headline == fit({"design": "removal", **inputs}).headline


def test_periods_are_calibrated_once_and_their_trend_is_not():
    groups = {
        f"{name} {2020 + index}": {"caught": [count * factor for count in inputs["caught"]], "period": 2020 + index}
        for index, factor in enumerate((5, 4, 2, 1))
        for name, inputs in SITES.items()
    }
    study = {"design": "removal", "groups": groups}
    field, model = estimate(study), estimate(study | UNCALIBRATED)
    for key in ("trend", "change", "decline-probability"):
        assert field.quantities[key] == model.quantities[key]
    for field_period, model_period in zip(field.periods.members, model.periods.members, strict=True):
        summary = model_period.summary
        assert get_limits(field_period.summary.headline) == compute_expected_limits(summary.seen, summary.headline, 1)


@pytest.mark.parametrize("design", CAPTURE_DESIGNS)
def test_rows_and_their_coverage_do_not_depend_on_the_calibration(design):
    study = {"design": design, **generate_inputs(design, np.random.default_rng(2))}
    assert estimate(study).as_dict()["rows"] == estimate(study | UNCALIBRATED).as_dict()["rows"]


def test_the_course_exercise_keeps_its_exact_coverage():
    rows = estimate(STADIUM).as_dict()["rows"]
    assert 0.95 <= rows["exact"]["coverage"] < 0.98
    assert [round(rows["wald"][limit]) for limit in ("lower", "upper")] == [2869, 9631]


@pytest.mark.parametrize("study_format", [1, 2])
@pytest.mark.parametrize("design", CAPTURE_DESIGNS)
def test_earlier_formats_keep_the_models_interval(design, study_format):
    study = {"design": design, **generate_inputs(design, np.random.default_rng(2))}
    assert fit(study | {"format": study_format}).headline == fit(study | UNCALIBRATED).headline
    assert fit(study | {"format": 3}).headline.is_calibrated


@pytest.mark.parametrize("path", SAVED_PATHS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_saved_studies_of_earlier_formats_are_not_calibrated(path):
    assert not fit(json.loads(path.read_bytes())).headline.is_calibrated


def test_the_methods_paragraph_states_the_calibration_only_where_it_applies():
    text = build_methods_paragraph(estimate(STADIUM))
    assert "sd 0.5 upward and 0.167 downward" in text and "0.3 times the number seen" in text
    assert "Before widening, the interval was 3,696 to 11,882." in text
    assert "Zou and Donner" not in build_methods_paragraph(estimate(STADIUM | UNCALIBRATED))


@pytest.mark.parametrize("periods", [({}, {}), ({"period": 2020}, {"period": 2021})])
@pytest.mark.parametrize("total", [True, False])
def test_the_methods_paragraph_of_groups_states_the_calibration_once(total, periods):
    groups = {"A": {"caught": [50, 20, 9]} | periods[0], "B": {"caught": [70, 31, 12]} | periods[1]}
    study = {"design": "removal", "groups": groups, "total": total}
    assert build_methods_paragraph(estimate(study)).count("Zou and Donner") == 1
    assert "Zou and Donner" not in build_methods_paragraph(estimate(study | UNCALIBRATED))


def test_the_methods_paragraph_of_two_lists_describes_lists():
    text = build_methods_paragraph(estimate({"design": "lists", "histories": {"11": 46, "10": 100, "01": 70}}))
    assert "One list held 146 and another 116, with 46 on both." in text and "sd 1.5 upward" in text
    assert "marked" not in text


@pytest.mark.skipif(not PUBLISHED_DIRECTORY.exists(), reason="the published data are not beside this checkout")
def test_accuracy_on_studies_of_known_size():
    cases = known_truth.load_cases(PUBLISHED_DIRECTORY / "known-truth-all-designs.json")
    headlines = [fit(case["study"]).headline for case in cases]
    is_covered, _, interval_scores, limit_ratios = known_truth.score_headlines(cases, headlines)
    assert is_covered.sum() >= 124 and interval_scores.mean() <= 1.7 and np.median(limit_ratios) <= 1.9


def test_an_unknown_calibration_is_rejected():
    with pytest.raises(StudyError, match="“field” or “none”"):
        fit(STADIUM | {"calibration": "off"})


@pytest.mark.parametrize(
    "study",
    [
        {"design": "lists", "histories": THREE_OCCASIONS},
        {"design": "lists", "histories": THREE_OCCASIONS, "model": "12,3"},
        {"design": "lists", "histories": {"10": 150, "01": 70, "11": 30}},
        {"design": "frequencies", "frequencies": {"1": 200, "2": 90, "3": 35, "4": 9}},
    ],
)
def test_completeness_follows_the_calibrated_limits(study):
    for result in (fit(study), estimate(study)):
        headline = result.headline
        assert headline.is_calibrated
        expected = result.seen / headline.upper, result.seen / headline.lower
        assert get_limits(result.quantities["completeness"]) == expected


def test_the_capture_probability_of_histories_follows_the_calibrated_limits():
    study = {"design": "histories", "histories": THREE_OCCASIONS}
    grouped = fit({"design": "histories", "groups": {name: {"histories": THREE_OCCASIONS} for name in "AB"}})
    capture_count = sum(history.count("1") * count for history, count in THREE_OCCASIONS.items())
    for summary in (fit(study), estimate(study), grouped.groups.members[0].summary):
        expected = beta.ppf(0.025, capture_count, 3 * summary.headline.upper - capture_count + 1)
        assert summary.quantities["capture-probability"].lower == pytest.approx(expected)


def test_category_sizes_are_calibrated_and_effects_are_not():
    study = load_example("histories", "4-sex-and-weight")
    field, model = (estimate(study | options).quantities for options in ({}, UNCALIBRATED))
    size_keys = [key for key in model if key.startswith("size-")]
    assert len(size_keys) == 2
    for key in size_keys:
        assert get_limits(field[key]) == compute_expected_limits(model[key].seen, model[key], 0.75)
    assert field["effect-Weight (g)"] == model["effect-Weight (g)"]
