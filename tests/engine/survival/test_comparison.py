"""The comparison of survival and capture by group, time and covariate."""

import json
import re
from collections import Counter

import numpy as np
import pytest

from engine import StudyError, estimate
from engine.progress import NO_PROGRESS
from engine.reporting.methods_text import build_methods_paragraph
from engine.survival.comparison import SurvivalComparison
from engine.survival.comparison_rows import iter_effects
from resources import RESOURCE_DIRECTORY
from tests.benchmarks.open_populations import simulate
from tests.support.cases import PUBLISHED_DIRECTORY, load_reference_cases

EXAMPLE = json.loads((RESOURCE_DIRECTORY / "examples" / "open" / "2-sex-and-floods.unseen").read_bytes())
FEMALES = {"design": "open", **EXAMPLE["groups"]["Females"]}
DIPPER_PATH = PUBLISHED_DIRECTORY / "files" / "dipper.inp"


def list_model_keys(study):
    return [key for key in estimate(study).rows if key.startswith("phi(")]


@pytest.mark.skipif(not DIPPER_PATH.exists(), reason="the published data are not beside this checkout")
def test_matches_the_published_dipper_models():
    males, females = Counter(), Counter()
    for history, male_count, female_count in re.findall(r"([01]{7})\s+(\d+)\s+(\d+)", DIPPER_PATH.read_text()):
        males[history] += int(male_count)
        females[history] += int(female_count)
    groups = {"Males": {"histories": +males}, "Females": {"histories": +females}}
    study = {"design": "open", "groups": groups, "occasion_covariates": {"flood": [0, 1, 1, 0, 0, 0]}}
    rows = estimate(study).as_dict()["rows"]
    aics = [rows[f"phi({formula})p(.)"]["aic"] for formula in (".", "g", "flood")]
    assert aics == pytest.approx([670.84, 672.68, 666.10], abs=0.005)
    survival = [entry["estimate"] for entry in rows["phi(flood)p(.)"]["survival"][:2]]
    assert survival == pytest.approx([0.6071, 0.4688], abs=5e-5)
    assert {"survival-Males", "survival-Females"} <= rows["phi(g)p(.)"].keys()


@pytest.mark.parametrize("case", load_reference_cases("survival-models"))
def test_matches_a_likelihood_built_history_by_history(case):
    result = estimate(case["study"])
    for key, row in case["rows"].items():
        assert result.rows[key].aic == pytest.approx(row["aic"], abs=0.01), key
    comparison = result.get_capability(SurvivalComparison)
    models = {model.formula.key: model for model in comparison.rank_models(comparison.study_terms, NO_PROGRESS)}
    effects = {row.key: row for *_, row in iter_effects(models["phi(g+flood)p(.)"], result.settings.z)}
    for name, expected in case["additive_effects"].items():
        effect = effects[f"effect-survival-{name}"]
        assert effect.estimate == pytest.approx(expected["estimate"], rel=1e-3)
        # The reference uses the observed information and the engine the expected.
        assert effect.se == pytest.approx(expected["se"], rel=0.05)


def test_the_result_states_the_effects_and_what_they_show():
    result = estimate(EXAMPLE)
    assert result.quantities["effect-survival-flood"].upper < 0
    assert sum(row.weight or 0 for row in result.rows.values()) == pytest.approx(1)
    paragraph = build_methods_paragraph(result)
    assert "There was evidence that survival depended on flood" in paragraph
    assert "no evidence that survival depended on time" in paragraph


def test_the_group_order_changes_no_aic_when_one_survival_is_at_the_boundary():
    groups = {
        "All survive": {"histories": {"1111": 4, "1011": 3, "1101": 3, "1001": 2, "0101": 3, "0111": 2, "0011": 3}},
        "Some die": {"histories": {"1000": 14, "1100": 8, "1010": 4, "1111": 2, "0100": 9, "0110": 5, "0101": 3}},
    }
    forward, backward = (
        estimate({"design": "open", "groups": dict(order(groups.items()))}) for order in (iter, reversed)
    )
    assert forward.as_dict()["rows"]["phi(g)p(.)"]["survival-All survive"][0]["estimate"] == pytest.approx(1, abs=1e-4)
    for key, row in forward.rows.items():
        assert backward.rows[key].aic == pytest.approx(row.aic, abs=0.01), key


def test_the_study_chooses_the_terms():
    compare = {"survival": ["group", "flood"], "capture": [], "interactions": False}
    expected = {f"phi({formula})p(.)" for formula in (".", "g", "flood", "g+flood")}
    assert set(list_model_keys(EXAMPLE | {"compare": compare})) == expected
    assert set(list_model_keys(EXAMPLE | {"compare": compare, "total": False})) == expected


def test_covariates_enter_one_at_a_time_and_all_together():
    covariates = {"rain": [1, 5, 2, 8, 3, 4], "ice": [0, 1, 1, 0, 0, 0], "heat": [3, 1, 4, 1, 5, 9]}
    keys = list_model_keys(FEMALES | {"occasion_covariates": covariates, "compare": {"capture": []}})
    assert set(keys) == {f"phi({name})p(.)" for name in (".", "t", *covariates, "rain+ice+heat")}


def test_the_unit_of_a_covariate_changes_only_its_effect():
    values = np.array([1, 5, 2, 8, 3, 4])
    small, large = (estimate(FEMALES | {"occasion_covariates": {"x": each}}) for each in (values, 1e9 + 1e6 * values))
    assert large.rows["phi(x)p(.)"].aic == pytest.approx(small.rows["phi(x)p(.)"].aic)
    key = "effect-survival-x"
    assert large.quantities[key].estimate * 1e6 == pytest.approx(small.quantities[key].estimate)


def test_a_constant_covariate_adds_no_parameter():
    rows = estimate(FEMALES | {"occasion_covariates": {"x": [3] * 6}}).rows
    assert rows["phi(x)p(.)"].aic == pytest.approx(rows["phi(.)p(.)"].aic)


def test_a_covariate_is_averaged_across_an_unsampled_occasion():
    padded = {f"0{key[:3]}0{key[3:]}": count for key, count in FEMALES["histories"].items()}
    with_gap = {"design": "open", "histories": padded, "occasion_covariates": {"x": [9, 1, 5, 2, 6, 8, 3, 4]}}
    merged = FEMALES | {"intervals": [1, 1, 2, 1, 1, 1], "occasion_covariates": {"x": [1, 5, 4, 8, 3, 4]}}
    assert estimate(with_gap).rows["phi(x)p(.)"].aic == pytest.approx(estimate(merged).rows["phi(x)p(.)"].aic)


def test_groups_with_different_occasions_share_time_effects_by_name():
    names = EXAMPLE["names"]
    later = Counter()
    for history, count in EXAMPLE["groups"]["Males"]["histories"].items():
        later[history[2:]] += count * ("1" in history[2:])
    groups = {"A": EXAMPLE["groups"]["Females"] | {"names": names}, "B": {"histories": +later, "names": names[2:]}}
    result = estimate({"design": "open", "groups": groups})
    row = result.as_dict()["rows"]["phi(t)p(.)"]
    assert row["survival-A"][2:] == row["survival-B"]
    separate = [group.analyse(NO_PROGRESS).rows["phi(t)p(t)"].aic for group in result.groups.members]
    assert result.rows["phi(g*t)p(g*t)"].aic == pytest.approx(sum(separate), abs=0.01)


def test_too_many_groups_to_compare_give_a_warning():
    histories = simulate(np.random.default_rng(1), total=100, t=4)[0]["histories"]
    groups = {str(index): {"histories": histories} for index in range(51)}
    result = estimate({"design": "open", "groups": groups, "compare": {"survival": ["group"]}})
    assert "too-many-groups-to-compare" in [note.code for note in result.notes]
    assert "phi(g)p(.)" not in result.rows


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"occasion_covariates": {"flood": [0, 1]}}, "needs 6 values"),
        ({"occasion_covariates": {"flood": [0, 1, None, 0, 0, 0]}}, "Enter a number"),
        ({"occasion_covariates": {"flood": list("abcdef")}}, "not a number"),
        ({"occasion_covariates": {"flood": [0] * 500}}, "limit of 199"),
        ({"occasion_covariates": {"time": [0] * 6}}, "cannot name a covariate"),
        ({"occasion_covariates": {"a+b": [0] * 6}}, "cannot name a covariate"),
        ({"occasion_covariates": {"flood": 1}}, "a value for each interval"),
        ({"occasion_covariates": "0 1 1"}, "a name"),
        ({"occasion_covariates": {f"x{index}": [0] * 6 for index in range(9)}}, "limit of 8"),
        ({"compare": ["time"]}, "terms for each parameter"),
        ({"compare": {"survival": "time"}}, "terms for each parameter"),
        ({"compare": {"survivl": []}}, "Did you mean “survival”"),
        ({"compare": {"survival": ["sex"]}}, "Choose from group and time"),
    ],
)
def test_invalid_input_raises(inputs, message):
    with pytest.raises(StudyError, match=message):
        estimate(FEMALES | inputs)
