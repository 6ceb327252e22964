"""Capture histories with individual covariates."""

import json
import math
import re
from collections import Counter

import numpy as np
import pytest

from engine import StudyError, estimate
from engine.designs import DESIGNS
from engine.designs.histories.covariate_models import CovariateModels
from engine.designs.histories.huggins import AnimalClasses, HugginsModel
from engine.designs.histories.mtbh import MtbhModel, fit_mtbh
from engine.designs.histories.mtbh_strata import build_likelihood
from engine.designs.histories.sufficient_statistics import SufficientStatistics
from engine.inference.finite_differences import approximate_derivatives
from engine.progress import NO_PROGRESS
from engine.reporting.methods_text import build_methods_paragraph
from engine.reporting.terminal import format_result
from engine.simulation.violations import AssumptionViolations
from gui.designs import list_views
from gui.figures import views
from gui.figures.views.context import ViewContext
from tests.benchmarks.covariate_coverage import Scenario
from tests.support.cases import check_case, load_published_cases, load_reference_cases
from tests.support.importing import derive_text, import_data

(CASE,) = load_reference_cases("covariates")[0].values
STUDY = {key: value for key, value in CASE["study"].items() if key != "model"}
ANIMALS = STUDY["animals"]
STAGE, WEIGHT = STUDY["covariates"].values()
PRESENT = np.array([list(map(int, history)) for history in ANIMALS], dtype=bool)
ROWS = list(zip(ANIMALS, STAGE, WEIGHT, strict=True))


def build_study(**covariates):
    return {**STUDY, "covariates": covariates}


def simulate_study(*arguments, **options):
    return Scenario("", *arguments, **options).draw_study(np.random.default_rng(2))[0]


def get_parameters(result, code):
    (note,) = (note for note in result.notes if note.code == code)
    return note.parameters


def count_animals(inputs):
    return Counter(zip(inputs["animals"], *inputs["covariates"].values(), strict=True))


@pytest.mark.parametrize("case", load_reference_cases("covariates") + load_published_cases("covariates"))
def test_matches_the_reference(case):
    check_case(case)


def test_a_chosen_model_gives_the_headline_and_the_sizes():
    result = estimate(CASE["study"])
    assert result.headline.estimate == result.rows["huggins-b"].estimate
    assert {name: result.quantities[f"size-stage-{name}"].estimate for name in "abc"} == pytest.approx(CASE["sizes"])
    assert "Huggins" in build_methods_paragraph(result) and "Mtbh" not in build_methods_paragraph(result)


def test_without_covariates_huggins_mtb_equals_mtb_and_the_headline_is_unchanged():
    result = estimate(build_study())
    unadjusted = estimate({"design": "histories", "histories": Counter(ANIMALS)})
    for field in ("estimate", "se", "aic", "delta_aic"):
        assert getattr(result.rows["huggins-tb"], field) == pytest.approx(
            getattr(unadjusted.rows["Mtb"], field), 1e-5, 1e-6
        )
    assert result.headline == unadjusted.headline


def test_a_covariate_corrects_the_bias_from_a_sex_with_low_capture_probability():
    study = simulate_study(lambda sex, *_: -3 + 2.2 * sex, 2000) | {"calibration": "none"}
    result = estimate(study)
    unadjusted = estimate({**study, "covariates": None})
    assert unadjusted.headline.upper < 2000 and result.headline.lower < 2000 < result.headline.upper
    sizes = [result.quantities[f"size-sex-{sex}"] for sex in "fm"]
    assert sum(row.estimate for row in sizes) == pytest.approx(result.headline.estimate)
    assert all(row.lower < 1000 < row.upper for row in sizes)


def test_a_covariate_without_an_effect_does_not_change_the_headline():
    result = estimate({**STUDY, "animals": ANIMALS * 2, "covariates": {"side": [0] * len(ROWS) + [1] * len(ROWS)}})
    assert result.headline == estimate({"design": "histories", "animals": ANIMALS * 2}).headline
    assert get_parameters(result, "covariates-not-in-headline")["p_value"] > 0.99
    assert result.quantities["size-side-0"].estimate == pytest.approx(result.headline.estimate / 2, rel=1e-3)


def test_strata_with_equal_covariates_are_one_population():
    strata = [SufficientStatistics.from_individuals(part) for part in (PRESENT[:30], PRESENT[30:])]
    (pooled,) = fit_mtbh([[SufficientStatistics.from_individuals(PRESENT)]], np.zeros((1, 0)), NO_PROGRESS)
    (stratified,) = fit_mtbh([strata], np.zeros((2, 1)), NO_PROGRESS)
    expected, _ = pooled.estimate_unseen(np.array([len(PRESENT)]), 0.95)
    assert stratified.estimate_unseen(np.array([30, len(PRESENT) - 30]), 0.95)[0] == pytest.approx(expected)


def check_derivatives(model):
    params = model.compute_start_params() + np.random.default_rng(0).normal(0, 0.2, model.parameter_count)
    _, score, information = model.compute_derivatives(params, np.array([0]))
    _, expected_score, expected_information = approximate_derivatives(
        model.compute_log_likelihood, params, np.array([0])
    )
    assert score == pytest.approx(expected_score, abs=1e-5)
    assert information == pytest.approx(expected_information, abs=1e-3)


@pytest.mark.parametrize("by_occasion", [False, True])
@pytest.mark.parametrize("has_response", [False, True])
def test_huggins_derivatives_match_finite_differences(by_occasion, has_response):
    covariates = (np.array(WEIGHT)[:, None] - 20) / 6
    animals = AnimalClasses(
        PRESENT.argmax(axis=1), np.ones(len(PRESENT)), PRESENT.sum(axis=1), covariates, PRESENT.sum(axis=0)
    )
    check_derivatives(HugginsModel(animals, by_occasion, has_response))


def test_mtbh_derivatives_match_finite_differences():
    strata = [SufficientStatistics.from_individuals(part) for part in (PRESENT[:30], PRESENT[30:])]
    check_derivatives(MtbhModel(build_likelihood([strata]), np.array([[-0.7], [0.3]]), 0.0, NO_PROGRESS))


def test_units_change_only_the_effect():
    original = estimate(STUDY)
    scaled = estimate(build_study(stage=STAGE, weight=[1e9 + 1000 * weight for weight in WEIGHT]))
    assert scaled.headline.as_dict() == pytest.approx(original.headline.as_dict())
    assert 1000 * scaled.quantities["effect-weight"].se == pytest.approx(original.quantities["effect-weight"].se)


def test_an_outlier_gives_a_warning_and_has_little_effect_on_the_headline():
    study = simulate_study()
    with_outlier = estimate(
        {**study, "covariates": {**study["covariates"], "size": [-99, *study["covariates"]["size"][1:]]}}
    )
    assert with_outlier.headline.estimate == pytest.approx(estimate(study).headline.estimate, rel=0.08)
    assert get_parameters(with_outlier, "covariate-outlier") == {"name": "size", "value": -99}


def test_unused_and_incomplete_covariates_are_noted():
    study = build_study(weight=WEIGHT, copy=WEIGHT, constant=[1] * len(ROWS), stage=[None, None, *STAGE[2:]])
    result = estimate({**study, "fill_missing": True})
    assert get_parameters(result, "covariate-collinear")["name"] == "copy"
    assert get_parameters(result, "covariate-constant")["name"] == "constant"
    assert get_parameters(result, "covariate-missing-categories")["count"] == 2


def test_two_occasions_use_significant_covariates():
    result = estimate(simulate_study(lambda sex, size, _: -1 + 1.5 * sex + 0.6 * size, 2000, 2))
    assert result.headline.estimate == result.rows["huggins-t"].estimate > 1.1 * result.rows["Mt"].estimate


@pytest.mark.parametrize(
    ("animals", "covariates"),
    [
        (["101"], {"w": [3]}),
        (["100", "010", "001"], {"w": [3, 4, 6], "s": list("aab")}),
        (["111"] * 4, {"w": [3, 4, 6, 7]}),
        (["100", "100", "100"], {"s": list("aab")}),
        (["1100", "1010", "0110", "1110"] * 4 + ["1000", "0010"] * 6, {"s": ["a"] * 16 + ["b"] * 12}),
        (["11", "10", "01"] * 5 + ["10", "01"] * 9, {"s": ["a"] * 15 + ["b"] * 18}),
        (ANIMALS, {"w": WEIGHT, "again": WEIGHT, "same": [1] * len(ROWS), "none": [None] * len(ROWS)}),
    ],
)
def test_sparse_or_collinear_data_give_a_consistent_result(animals, covariates):
    result = estimate({"design": "histories", "animals": animals, "covariates": covariates, "fill_missing": True})
    assert len(animals) <= result.headline.lower <= result.headline.estimate <= result.headline.upper
    assert json.dumps(result.as_dict(), allow_nan=False)
    assert not re.search(r"\b(inf|nan)\b", format_result(result) + build_methods_paragraph(result))


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (build_study(weight=WEIGHT[1:]), "one for each animal"),
        (build_study(weight=[None, *WEIGHT[1:]]), "“weight” is missing for 1 animal"),
        (build_study(weight=["heavy", *WEIGHT[1:]]), "“heavy”"),
        (build_study(weight=[math.nan, *WEIGHT[1:]]), "only numbers"),
        (build_study(name=list(map(str, range(len(ROWS))))), "categories"),
        ({**STUDY, "histories": {"10": 1}}, "in place of"),
        ({**STUDY, "animals": ["0000", *ANIMALS[1:]]}, "all zeros"),
        ({**STUDY, "animals": "1010"}, "Give a list"),
    ],
)
def test_invalid_input_names_its_cause(study, message):
    with pytest.raises(StudyError, match=message):
        estimate(study)


def test_simulated_samples_match_the_study_and_respond_to_mark_loss():
    result = estimate(STUDY)
    generator = np.random.default_rng(1)
    true_size = round(100 * result.rows[result.simulator.model.key].estimate)
    without_loss = result.simulator.draw_sample(true_size, AssumptionViolations(), generator)
    with_loss = result.simulator.draw_sample(true_size, AssumptionViolations(marks_lost=0.4), generator)
    assert len(without_loss.present) == pytest.approx(100 * len(ROWS), rel=0.02)
    assert without_loss.all_covariates[1].values.mean() == pytest.approx(np.mean(WEIGHT), abs=0.1)
    assert len(with_loss.present) > 1.1 * len(without_loss.present)


def test_the_view_draws_each_plot_from_the_model():
    result = estimate(STUDY)
    (view,) = (view for view in list_views(DESIGNS["histories"], result) if view.key == "covariates")

    def draw_items(name, show):
        settings = {"covariates.covariate": name, "covariates.show": show, "selected": "huggins-b"}
        return views.draw(view, ViewContext(result, 0.95, settings=settings)).items

    line = draw_items("weight", "capture")[2]
    slope = np.diff(np.log(line.y / (1 - line.y))) / np.diff(line.x)
    assert slope == pytest.approx(CASE["quantities"]["effect-weight"]["estimate"], rel=1e-4)
    observed, _, fitted = draw_items("weight", "check")
    assert fitted.y.sum() == pytest.approx(observed.y.sum()) == "".join(ANIMALS).count("1") - len(ROWS)
    assert draw_items("stage", "sizes")[0].y.tolist() == [STAGE.count(stage) for stage in "abc"]


def format_capture_log(rows):
    lines = [
        f"m{tag},{night + 1},{stage if night == history.index('1') else ''},{weight + night - history.index('1'):.1f}"
        for night in (3, 2, 1, 0)
        for tag, (history, stage, weight) in enumerate(rows)
        if history[night] == "1"
    ]
    return "\n".join(["tag,night,stage,weight", *lines])


@pytest.mark.parametrize(
    "text",
    [
        "ch,stage,weight\n" + "\n".join(f"{h},{s},{w}" for h, s, w in ROWS),
        "Stage;T1;T2;T3;T4;Mass\n" + "\n".join(f"{s};{';'.join(h)};{w} g".replace(".", ",") for h, s, w in ROWS),
        format_capture_log(ROWS),
    ],
    ids=["histories", "columns", "log"],
)
def test_traits_beside_the_captures_are_read_as_covariates(text):
    assert count_animals(import_data(text, "histories")) == Counter(ROWS)


def test_a_mark_file_gives_separate_animals_for_each_group():
    text = "\n".join(f"{h} {int(s == 'a')} {int(s != 'a')} {w};" for h, s, w in ROWS)
    inputs = import_data(text, "histories")
    first, second = inputs["groups"].values()
    assert count_animals(first) == Counter((h, w) for h, s, w in ROWS if s == "a")
    total = estimate({"design": "histories", **inputs, "model": "huggins-0"})
    assert total.seen == len(ROWS)
    assert total.groups.members[1].analyse(NO_PROGRESS).get_capability(
        CovariateModels
    ).individuals.design_matrix.shape == (
        len(second["animals"]),
        1,
    )


def test_any_column_can_be_given_the_role_and_counts_repeat_their_row():
    inputs = import_data("ch,freq,tail\n110,2,5\n011,1,7.5\n001,3,6", "histories", roles={2: "covariate"})
    assert count_animals(inputs) == {("110", 5): 2, ("011", 7.5): 1, ("001", 6): 3}


def test_the_importer_asks_about_missing_values():
    text = "ch,weight\n" + "\n".join(f"{h},{'NA' if index == 2 else w}" for index, (h, _, w) in enumerate(ROWS))
    assert "Line 4 has “NA” under “weight”" in derive_text(text, "histories").blocking_message
    assert import_data(text, "histories", answers={"missing-weight": "unused"}) == {"histories": Counter(ANIMALS)}
    result = estimate({"design": "histories", **import_data(text, "histories", answers={"missing-weight": "average"})})
    mean = np.mean(np.delete(WEIGHT, 2))
    filled = estimate(build_study(weight=[*WEIGHT[:2], mean, *WEIGHT[3:]]))
    assert result.rows["huggins-0"].estimate == pytest.approx(filled.rows["huggins-0"].estimate)
