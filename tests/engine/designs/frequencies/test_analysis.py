"""The analysis of capture frequencies."""

import json
import math
import re

import numpy as np
import pytest

from engine import StudyError, estimate
from engine.designs import DESIGNS
from engine.designs.frequencies.discovery import AccumulationCurve
from engine.designs.frequencies.simulation import draw_frequencies
from engine.reporting.terminal import format_result
from engine.simulation.violations import AssumptionViolations
from tests.support.cases import check_case, load_published_cases, load_reference_cases


def estimate_frequencies(table):
    return estimate({"design": "frequencies", "frequencies": table})


@pytest.mark.parametrize("case", load_reference_cases("counts")[3:] + load_published_cases("frequencies"))
def test_matches_the_reference_and_published_values(case):
    check_case(case)


@pytest.mark.parametrize(
    "table",
    [
        {1: 1},
        {1: 40},
        {2: 9},
        {50: 3},
        {1: 5, 3: 2},
        {1: 3, 99: 4},
        {1: 10**14, 2: 1},
        {1: 1, 10**15: 10**14},
        {1: 10**14, 2: 10**14, 3: 10**13},
    ],
)
def test_extreme_tables_give_ordered_limits_and_finite_text(table):
    result = estimate_frequencies(table)
    for row in (result.headline, *result.rows.values()):
        assert row.lower is None or result.seen <= row.lower <= row.estimate <= row.upper
    steps = [step for row in result.rows.values() for step in DESIGNS["frequencies"].teaching.build_steps(result, row)]
    json.dumps(result.as_dict(), allow_nan=False)
    assert not re.search(r"\b(inf|nan)\b", format_result(result) + str(steps))


def test_without_repeats_there_is_only_a_lower_limit():
    result = estimate_frequencies({1: 40})
    assert [note.code for note in result.notes] == ["no-repeats"]
    assert result.headline.estimate == result.headline.upper == math.inf
    all_distinct_probability = math.prod(1 - index / result.headline.lower for index in range(40))
    assert all_distinct_probability == pytest.approx(0.025, abs=0.007)


def test_poisson_frequencies_give_the_true_size_without_notes():
    result = estimate_frequencies({1: 368, 2: 184, 3: 61, 4: 15, 5: 3})
    assert not result.notes
    assert result.headline.estimate == pytest.approx(1000, rel=0.02)


def test_extreme_heterogeneity_gives_a_warning():
    (note,) = estimate_frequencies({1: 900, 2: 200, 3: 90, 4: 50, 5: 35, 6: 25, 7: 20}).notes
    assert (note.level, note.code) == ("warning", "extreme-heterogeneity")


def test_the_accumulation_curve_of_poisson_frequencies_is_exponential():
    result = estimate_frequencies({1: 3679, 2: 1839, 3: 613, 4: 153, 5: 31, 6: 5})
    curve = result.get_capability(AccumulationCurve)
    assert curve.interpolate_seen(np.array([0, 0.5, 1])) == pytest.approx(
        [0, 10_000 * (1 - math.exp(-0.5)), 6320], rel=1e-3
    )
    assert result.quantities["new-if-doubled"].estimate == pytest.approx(
        10_000 * (math.exp(-1) - math.exp(-2)), rel=0.01
    )
    assert result.quantities["sample-coverage"].estimate == pytest.approx(1 - math.exp(-1), rel=1e-3)


@pytest.mark.parametrize(
    ("violations", "expected_fraction"),
    [
        (AssumptionViolations(), math.exp(-1)),
        (AssumptionViolations(heterogeneity=1), 1 / 4),
        (AssumptionViolations(trap_response=-0.5), 2 * (math.exp(-0.5) - math.exp(-1))),
        (AssumptionViolations(marks_lost=0.5), 2 * (math.exp(-0.5) - math.exp(-1)) + math.exp(-1) / 2),
        (AssumptionViolations(immigration=1), 1 - math.exp(-1)),
    ],
)
def test_each_violation_gives_the_theoretical_fraction_seen_once(violations, expected_fraction):
    (frequencies,) = draw_frequencies(10**10, 1, violations, 1, np.random.default_rng(0))
    assert frequencies[0] / 1e10 == pytest.approx(expected_fraction, rel=3e-3)


@pytest.mark.parametrize(
    ("table", "expected_message"),
    [
        ([3, 2], "such as"),
        ({"0": 4, "1": 2}, "0 times"),
        ({"x": 1}, "“x” is not"),
        ({"1": -2}, "0 or more"),
        ({"1": 0}, "Nobody"),
    ],
)
def test_an_invalid_input_is_identified(table, expected_message):
    with pytest.raises(StudyError, match=expected_message):
        estimate_frequencies(table)
