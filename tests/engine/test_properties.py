"""Seeded properties that hold for any input."""

import json
import math

import numpy as np
import pytest

from engine import estimate

SEEDS = range(60)
INTERVAL_KEYS = ("exact", "likelihood", "wald", "normal", "shortest", "credible", "hpd")


def draw_count(generator, maximum):
    return int(min(maximum, math.exp(generator.uniform(0, math.log(maximum + 1)))))


def draw_prior(generator, scale):
    mean = min(scale * generator.uniform(0.5, 3) + 1, 1e15)
    return [
        {},
        {"upper": min(int(scale * generator.uniform(1, 4)) + 1, 10**15)},
        {"kind": "power", "exponent": generator.choice([0.5, 1, 2])},
        {"kind": "negative-binomial", "mean": mean, "sd": min(mean * generator.uniform(0.1, 2) + mean**0.5, 1e15)},
    ][generator.integers(4)]


def generate_two_sample(seed):
    generator = np.random.default_rng(seed)
    maximum = [30, 10**4, 10**9, 10**15][seed % 4]
    marked, caught = draw_count(generator, maximum), draw_count(generator, maximum)
    offset = draw_count(generator, min(marked, caught) + 1) - 1
    recaptured = offset if seed % 3 else min(marked, caught) - offset
    prior = draw_prior(generator, marked * caught / (recaptured + 1))
    return {"design": "two-sample", "marked": marked, "caught": caught, "recaptured": recaptured, "prior": prior}


def generate_serials(seed):
    generator = np.random.default_rng(seed)
    population = draw_count(generator, [30, 10**4, 10**9, 10**14][seed % 4]) + 1
    size = max(draw_count(generator, min(population, 2000)), 2)
    serials = (generator.choice(population, size, replace=False) + 1).tolist()
    prior = draw_prior(generator, population)
    return {"design": "serials", "serials": serials, "first": 1 if seed % 3 else None, "prior": prior}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("generate_study", [generate_two_sample, generate_serials])
def test_intervals_nest_as_confidence_rises(generate_study, seed):
    narrow, wide = (estimate({**generate_study(seed), "confidence": level}) for level in (0.8, 0.99))
    json.dumps(wide.as_dict(), allow_nan=False)
    for key in set(INTERVAL_KEYS) & set(narrow.rows):
        inner, outer = narrow.rows[key], wide.rows[key]
        assert narrow.seen * (1 - 1e-15) <= outer.lower <= inner.lower <= inner.upper <= outer.upper, key


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("generate_study", [generate_two_sample, generate_serials])
def test_the_exact_interval_has_at_least_its_nominal_coverage(generate_study, seed):
    result = estimate(generate_study(seed))
    assert result.assumed_size is None or result.rows["exact"].coverage >= 0.95 - 1e-6


@pytest.mark.parametrize("seed", SEEDS)
def test_swapping_marked_and_caught_leaves_the_rows_unchanged(seed):
    study = generate_two_sample(seed)
    swapped = {**study, "marked": study["caught"], "caught": study["marked"]}
    rows, swapped_rows = (estimate(fields).as_dict()["rows"] for fields in (study, swapped))
    for key in set(rows) - {"bailey"}:
        for field, value in rows[key].items():
            assert swapped_rows[key][field] == (value and pytest.approx(value, rel=1e-6)), (key, field)


@pytest.mark.parametrize("seed", SEEDS)
def test_shifting_serials_with_their_first_changes_nothing(seed):
    # The allowance for uneven sampling ends at serial 0, so it depends on the shift if the first serial is unknown.
    study = {**generate_serials(seed), "calibration": "none"}
    shift = 7_654_321
    shifted = {**study, "serials": [serial + shift for serial in study["serials"]]}
    if study["first"] is not None:
        shifted["first"] = study["first"] + shift
    assert estimate(study).as_dict()["rows"] == estimate(shifted).as_dict()["rows"]


@pytest.mark.parametrize("marked", range(1, 8))
@pytest.mark.parametrize("caught", range(1, 8))
def test_no_estimate_is_below_the_number_seen(marked, caught):
    for recaptured in range(min(marked, caught) + 1):
        result = estimate({"design": "two-sample", "marked": marked, "caught": caught, "recaptured": recaptured})
        assert min(row.estimate for row in result.rows.values() if row.estimate is not None) >= result.seen
        is_raised = marked * (caught + 1) < result.seen * (recaptured + 1)
        assert ("raised" in result.rows["bailey"].explanation) == is_raised


def test_a_population_too_small_for_a_coverage_gives_one_warning():
    result = estimate({"design": "two-sample", "marked": 300, "caught": 250, "recaptured": 12, "assumed": 100})
    assert [note.code for note in result.with_coverage().notes] == ["assumed-size-too-small"]
