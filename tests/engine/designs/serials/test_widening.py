"""The allowances that widen a headline: for uneven sampling, an inferred first serial and hidden digits."""

import math
from itertools import pairwise

import numpy as np
import pytest

from engine.progress import NO_PROGRESS
from engine.reporting.methods_text import build_methods_paragraph
from tests.benchmarks.uneven_serials import compute_limits, simulate_cases
from tests.support.serials import TANKS, draw_serials, estimate_serials, get_fix_changes

# The gaps grow steadily.
DRIFTING = [7 * rank**2 + rank % 3 for rank in range(1, 60)]
MIRRORED = [90_000 - serial for serial in DRIFTING]
STUDIES = {
    "uneven": {"serials": DRIFTING},
    "uneven, first unknown": {"serials": MIRRORED},
    "masked": {"serials": list(range(50, 5000, 100)), "masked": 2},
    "ambiguous": {"serials": [130, 480, 910, 670, 250]},
    "total, inferred": {"serials": {"A": TANKS, "B": [212, 45, 390], "C": [9]}},
    "total, uneven": {"serials": {"A": TANKS, "B": DRIFTING, "C": MIRRORED}},
    "total, masked": {"serials": {"A": list(range(50, 5000, 100)), "B": [150, 450, 750]}, "masked": 2},
    "total, ambiguous": {"serials": {"A": [130, 480, 910, 670, 250], "B": [20]}},
}


def test_the_upper_limit_comes_from_the_three_largest_serials():
    result = estimate_serials(DRIFTING, first=1)
    extent = DRIFTING[-1] - DRIFTING[-4]
    assert result.headline.upper == math.ceil(DRIFTING[-1] + extent * (40 ** (1 / 3) - 1))
    assert "Kolmogorov" in build_methods_paragraph(result)


def test_an_unknown_first_adds_the_bottom_end_in_squares():
    average_extent = 3 * (max(MIRRORED) - min(MIRRORED) + 1) / 58
    outside = math.hypot(average_extent, DRIFTING[-1] - DRIFTING[-4]) * (40 ** (1 / 3) - 1)
    assert estimate_serials(MIRRORED).headline.upper == math.ceil(max(MIRRORED) - min(MIRRORED) + 1 + outside)


@pytest.mark.parametrize("serials", [DRIFTING, {"A": TANKS, "B": DRIFTING}])
def test_a_random_sample_or_an_old_format_gets_no_allowance(serials):
    field = estimate_serials(serials, first=1)
    random = estimate_serials(serials, first=1, **get_fix_changes(field, "uneven-sampling"))
    assert random.headline.upper < field.headline.upper
    assert (random.headline.estimate, random.headline.lower) == (field.headline.estimate, field.headline.lower)
    assert all(field.rows[key] == row for key, row in random.rows.items() if key != "total")
    assert [estimate_serials(serials, first=1, format=version).headline for version in (1, 2)] == [random.headline] * 2


@pytest.mark.parametrize("name", STUDIES)
def test_intervals_nest_around_one_estimate_and_each_is_a_row(name):
    results = [estimate_serials(**STUDIES[name], confidence=level) for level in (0.2, 0.8, 0.95, 0.99, 0.9999)]
    for inner, outer in pairwise(result.headline for result in results):
        assert outer.lower <= inner.lower <= inner.estimate == outer.estimate <= inner.upper <= outer.upper
    for result in results[1:]:
        assert (result.headline.lower, result.headline.upper) in [
            (row.lower, row.upper) for row in result.rows.values()
        ]


def test_an_uneven_series_is_widened_as_in_its_separate_study():
    for group in estimate_serials({"B": DRIFTING, "C": MIRRORED}).groups.members:
        assert group.summary.headline == group.analyse(NO_PROGRESS).headline
        assert "uneven-sampling" in group.summary.rows


def test_chance_unevenness_among_many_series_does_not_widen_the_total():
    generator = np.random.default_rng(1)
    serials = {f"S{index}": draw_serials(generator, 1000 + 90 * index, 12) for index in range(100)}
    field, random = (estimate_serials(serials, first=1, calibration=choice) for choice in ("field", "none"))
    assert any("uneven-sampling" in group.summary.rows for group in field.groups.members)
    assert field.headline == random.headline


def test_the_allowance_raises_coverage_under_drift():
    cases = simulate_cases("first 7 times as likely as last", 60, 100, np.random.default_rng(2))
    random, field = (np.mean(compute_limits(cases, choice)[1] >= 1) for choice in ("none", "field"))
    assert field >= random + 0.1
