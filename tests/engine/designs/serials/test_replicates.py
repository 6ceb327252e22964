"""Series that are samples of one population, or of one sequence."""

import numpy as np
import pytest

from engine import StudyError
from engine.designs.serials.replicates import Replicates
from engine.designs.serials.sample_generator import draw_inputs
from tests.support.serials import draw_serials, estimate_serials, list_warnings

SAMPLES = {"Ann": [10, 40, 100], "Bo": [40, 7, 61, 22], "Cy": [88]}


def draw_class(generator, population_sizes):
    return {f"S{index}": draw_serials(generator, size, 5).tolist() for index, size in enumerate(population_sizes)}


def get_estimates(result):
    performances = result.get_capability(Replicates).performances
    return {key: performance.estimates.tolist() for key, performance in performances.items()}


def test_the_headline_pools_the_distinct_serials():
    result = estimate_serials(SAMPLES, replicates=True, first=1)
    assert result.groups is None and result.seen == 7
    assert result.headline == estimate_serials([10, 40, 100, 7, 61, 22, 88], first=1).headline


def test_each_sample_has_the_four_estimates():
    result = estimate_serials(SAMPLES, replicates=True, first=1)
    assert get_estimates(result) == {
        "maximum": [100, 61, 88],
        "goodman": pytest.approx([100 * 4 / 3 - 1, 61 * 5 / 4 - 1, 175]),
        "mean": [99, 64, 175],
        "median": [79, 61, 175],
    }
    maximum = result.get_capability(Replicates).performances["maximum"]
    assert maximum.compute_bias(110) == pytest.approx(-27)
    assert maximum.compute_rmse(110) == pytest.approx(((10**2 + 49**2 + 22**2) / 3) ** 0.5)


def test_estimates_follow_the_numbering_and_omit_excluded_serials():
    printed = {name: [1000 + 10 * serial for serial in serials] for name, serials in SAMPLES.items()}
    printed |= {"Di": [9990], "Ed": []}
    result = estimate_serials(printed, replicates=True, first=1010, step=10, excluded={"Di": [9990]})
    assert get_estimates(result) == get_estimates(estimate_serials(SAMPLES, replicates=True, first=1))


def test_with_an_unknown_first_goodman_uses_the_range():
    estimates = get_estimates(estimate_serials(SAMPLES, replicates=True, first=None))["goodman"]
    assert estimates == pytest.approx([90 * 4 / 2 - 1, 54 * 5 / 3 - 1, np.nan], nan_ok=True)


def test_the_pooled_interval_covers_the_truth():
    generator = np.random.default_rng(1)
    headlines = [
        estimate_serials(draw_class(generator, [120] * 10), replicates=True, first=1, calibration="none").headline
        for _ in range(200)
    ]
    assert np.mean([headline.lower <= 120 <= headline.upper for headline in headlines]) >= 0.94


@pytest.mark.parametrize("typo", [None, 3004])
def test_a_class_given_as_series_has_a_warning_and_is_pooled_in_one_step(typo):
    samples = draw_class(np.random.default_rng(2), [342] * 25)
    samples["S3"][0] = typo or samples["S3"][0]
    result = estimate_serials(samples)
    note = list_warnings(result)[0]
    assert note.code == "likely-replicates"
    pooled, added = (estimate_serials(samples, **fix.changes) for fix in note.fixes)
    assert pooled.headline.lower <= 342 <= pooled.headline.upper < 400 and pooled.estimate_text in note.text
    assert added.headline == result.headline and added.headline.estimate > 8000


def test_equal_samples_of_unequal_factories_have_no_warning():
    generator = np.random.default_rng(3)
    for _ in range(20):
        result = estimate_serials(draw_class(generator, generator.integers(200, 2000, 25)))
        assert "likely-replicates" not in [note.code for note in result.notes]


def test_a_few_overlapping_samples_are_added_with_an_offer_to_pool_them():
    result = estimate_serials(SAMPLES)
    assert result.has_headline and result.notes[0].fix.changes == {"replicates": True}


@pytest.mark.parametrize("by_prefix", [True, False])
def test_two_prefixes_from_one_run_are_offered_the_shared_reading(by_prefix):
    generator = np.random.default_rng(4)
    for _ in range(40):
        serials = draw_serials(generator, 20_000, 80)
        try:
            result = estimate_serials({"A": serials[:35], "B": serials[35:]}, by_prefix=by_prefix)
            fixes = [fix for note in result.notes for fix in note.fixes]
        except StudyError as error:
            fixes = error.fixes
        assert {"sequence": "shared"} in [fix.changes for fix in fixes]


def test_dealt_samples_follow_the_seed_and_keep_the_truth_out_of_the_notes():
    form = {"draw.count": 12, "draw.size": 4, "draw.truth": 777, "draw.seed": 5}
    study = draw_inputs(form)
    assert study == draw_inputs(form) != draw_inputs(form | {"draw.seed": 6})
    assert [len(set(serials)) for serials in study["serials"].values()] == [4] * 12
    assert not [note for note in estimate_serials(**study).notes if "777" in note.text]


@pytest.mark.parametrize("form", [{"draw.truth": 4}, {"draw.count": 5000}, {"draw.count": 0}])
def test_an_impossible_deal_is_rejected(form):
    with pytest.raises(StudyError, match="draw"):
        draw_inputs(form)
