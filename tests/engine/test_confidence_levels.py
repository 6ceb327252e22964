"""The headline of every design that estimates a count, without groups, across confidence levels."""

from itertools import pairwise

import numpy as np
import pytest

from engine.api import fit
from tests.support.random_studies import COUNT_DESIGNS, generate_inputs

CONFIDENCE_LEVELS = (0.01, 0.5, 0.9, 0.95, 0.99, 0.999, 0.999999)


def assert_consistent_across_levels(study):
    results = [fit({**study, "confidence": level}) for level in CONFIDENCE_LEVELS]
    for inner, outer in pairwise(result.headline for result in results):
        assert inner.estimate == outer.estimate
        assert results[0].headline_seen <= outer.lower <= inner.lower <= inner.estimate <= inner.upper <= outer.upper


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("design", COUNT_DESIGNS)
def test_the_estimate_is_constant_and_intervals_nest_above_the_number_seen(design, seed):
    assert_consistent_across_levels({"design": design, **generate_inputs(design, np.random.default_rng(seed))})


@pytest.mark.parametrize("seed", range(15))
def test_a_total_over_serial_series_is_consistent(seed):
    generator = np.random.default_rng(seed)
    series = {name: generate_inputs("serials", generator)["serials"] for name in "ABCDEFGH"[: 2 + seed % 7]}
    series["A"] = series["A"][: 1 + seed]
    assert_consistent_across_levels({"design": "serials", "serials": series, "first": ["auto", None][seed % 2]})


def test_an_interpretation_that_omits_a_serial_does_not_lower_the_limit_below_the_number_seen():
    study = {"design": "serials", "serials": [1, 2, 3, 4, 5, 6, 30]}
    assert fit(study).headline.method == "either reading"
    assert_consistent_across_levels(study)


def test_serials_that_differ_only_in_the_last_digit_do_not_suggest_a_check_digit():
    assert fit({"design": "serials", "serials": [10, 16, 2, 14, 17, 12, 11, 1]}).headline.lower == 17
