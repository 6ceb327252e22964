"""Overlapping lists, against published values and against reference fits of the full table."""

import math

import numpy as np
import pytest
from scipy.special import ndtr

from engine import StudyError, estimate
from engine.api import fit
from engine.designs.lists.analysis import ListsDetails
from engine.loglinear.report import ModelDetails
from engine.progress import Cancelled
from engine.simulation.violations import AssumptionViolations
from engine.simulation.what_if import simulate
from tests.reference.plain_fits import (
    Z,
    build_full_table,
    build_hierarchical_design,
    build_multinomial_profile,
    build_signed_root,
    build_study,
    compute_reference_row,
    find_crossing,
)
from tests.support.cases import check_case, load_published_cases
from tests.support.loglinear import check_invariants, load_example, solve_sparsity_by_linear_programming


def estimate_lists(histories):
    return estimate({"design": "lists", "histories": histories})


def list_codes(result, level):
    return [note.code for note in result.notes if note.level == level]


@pytest.mark.parametrize("case", load_published_cases("lists"))
def test_matches_the_published_cases(case):
    check_case(case)


@pytest.mark.parametrize(("list_count", "model_count"), [(2, 1), (3, 8), (4, 113), (5, 6893)])
def test_every_hierarchical_model_is_a_row(list_count, model_count):
    result = estimate(build_study("lists", np.random.default_rng(list_count).integers(5, 60, 2**list_count - 1)))
    assert sum(key[0].isdigit() for key in result.rows) == model_count
    assert all(key.split(",") == sorted(key.split(",")) for key in result.rows)
    check_invariants(result)


@pytest.mark.parametrize("list_count", [2, 3, 4, 5, 6])
def test_fits_and_profiles_match_the_full_table(list_count):
    counts = np.random.default_rng(list_count).poisson(150 * 0.45 ** build_full_table(list_count)[1:].sum(axis=1)) + 1.0
    rows = [row for row in estimate(build_study("lists", counts)).rows.values() if row.aic is not None]
    for row in rows[:: len(rows) // 100 + 1]:
        expected = compute_reference_row(build_hierarchical_design(row.key, list_count), counts)
        assert row.estimate == pytest.approx(expected["estimate"], rel=1e-5)
        assert row.se == pytest.approx(expected["se"], rel=2e-3)
        assert row.aic == pytest.approx(expected["aic"], abs=1e-5)
    for row in rows[:5]:
        root = build_signed_root(
            build_multinomial_profile(build_hierarchical_design(row.key, list_count), counts),
            counts.sum(),
            row.estimate,
        )
        limits = [find_crossing(root, level, counts.sum(), 2 * row.upper) for level in (-Z, Z)]
        assert [row.lower, row.upper] == pytest.approx(limits, rel=5e-4)


@pytest.mark.parametrize("counts", [[63, 50, 14, 70, 12, 31, 9], [63, 55, 18, 69, 17, 21, 40]])
def test_the_average_mixes_the_tail_areas(counts):
    counts = np.array(counts, dtype=float)
    result = estimate(build_study("lists", counts))
    seen = counts.sum()
    roots = [
        (
            row.weight,
            build_signed_root(
                build_multinomial_profile(build_hierarchical_design(row.key, 3), counts), seen, row.estimate
            ),
        )
        for row in result.rows.values()
        if row.weight is not None
    ]
    limits = [
        find_crossing(lambda n: sum(w * ndtr(root(n)) for w, root in roots), a, seen, 50_000) for a in (0.025, 0.975)
    ]
    assert [result.rows["average"].lower, result.rows["average"].upper] == pytest.approx(limits, rel=1e-3)


@pytest.mark.parametrize(("list_count", "seed"), [(list_count, seed) for list_count in (3, 4, 5) for seed in range(5)])
def test_sparse_tables_match_linear_programming(list_count, seed):
    generator = np.random.default_rng(seed)
    counts = generator.integers(1, 30, 2**list_count - 1).astype(float)
    counts[generator.random(counts.size) >= 0.35 + 0.1 * seed] = 0
    counts[0] = 7
    counts[-2] = 0
    result = estimate(build_study("lists", counts))
    check_invariants(result)
    for row in [row for row in result.rows.values() if row.key[0].isdigit()][:: len(result.rows) // 30 + 1]:
        design = build_hierarchical_design(row.key, list_count)
        is_kept, can_increase, can_decrease = solve_sparsity_by_linear_programming(design, counts)
        expected = compute_reference_row(design[np.append(True, is_kept)], counts[is_kept])
        assert row.aic == pytest.approx(expected["aic"], abs=1e-4)
        assert math.isinf(row.estimate) == can_increase
        if not can_increase and can_decrease:
            assert row.estimate == counts.sum() or math.isnan(row.estimate)
        elif not can_increase:
            assert row.estimate == pytest.approx(expected["estimate"], rel=1e-5)
            assert row.se == pytest.approx(expected["se"], rel=2e-3)


def test_a_model_can_have_an_estimate_despite_an_empty_overlap():
    result = estimate_lists({"100": 40, "010": 30, "001": 20, "101": 6, "011": 4})
    assert result.rows["12,3"].estimate == pytest.approx(100 + 70 * 20 / 10)
    assert math.isinf(result.rows["13,23"].estimate)
    check_invariants(result)


def test_a_zero_that_only_an_empty_overlap_causes_is_not_an_estimate():
    result = estimate_lists({"100": 40, "010": 30, "001": 20, "110": 5, "101": 6, "011": 4})
    assert math.isnan(result.rows["12,13,23"].estimate)


@pytest.mark.parametrize("counts", [(288, 238, 12), (10**15, 10**15, 10**15), (10**15, 10**15, 1), (1, 1, 10**15)])
def test_two_lists_give_the_petersen_estimate(counts):
    first, second, both = counts
    result = estimate_lists({"10": first, "01": second, "11": both})
    assert result.headline.estimate == pytest.approx((first + both) * (second + both) / both, rel=1e-9)
    assert result.rows["1,2"].estimate == pytest.approx(result.headline.estimate, rel=1e-9)
    assert result.headline.method == "exact"


def test_a_list_nested_in_another_gives_zero_unseen():
    headline = estimate_lists({"10": 30, "11": 12}).model_headline
    assert headline.estimate == headline.lower == 42 < headline.upper < 60


def test_lists_that_do_not_overlap_give_the_exact_lower_limit():
    result = estimate_lists({"100": 300, "010": 250, "001": 0})
    exact = estimate({"design": "two-sample", "marked": 300, "caught": 250, "recaptured": 0})
    assert result.headline.lower == pytest.approx(exact.headline.lower, abs=1)
    assert math.isinf(result.headline.upper)
    check_invariants(result)


@pytest.mark.parametrize("seed", range(40))
def test_invariants_hold_for_random_tables(seed):
    generator = np.random.default_rng(seed)
    cell_count = 2 ** generator.choice([2, 3, 3, 4, 4, 6]) - 1
    counts = 10 ** generator.uniform(0, generator.choice([1, 3, 15]), cell_count)
    counts[generator.random(cell_count) >= 0.6] = 0
    counts[generator.integers(cell_count)] = 3
    check_invariants(estimate(build_study("lists", counts)))


def test_a_stepwise_search_finds_the_dependence_among_eight_lists():
    table = build_full_table(8)[1:]
    means = 20_000 * np.exp(-table.sum(axis=1) + table[:, 0] * table[:, 1] - table[:, 4] * table[:, 7])
    result = estimate(build_study("lists", means.round()))
    assert result.get_capability(ModelDetails).resolve_key("") == "12,3,4,58,6,7"
    assert result.rows["average"].estimate == pytest.approx(means.sum() + 20_000, rel=2e-3)
    assert "stepwise-search" in list_codes(result, "info")


def test_disagreement_between_well_supported_models_gives_a_warning():
    agreeing = estimate_lists({"111": 300, "110": 300, "101": 300, "011": 300, "100": 300, "010": 300, "001": 300})
    disagreeing = estimate_lists({"111": 3, "110": 4, "101": 3, "011": 3, "100": 60, "010": 50, "001": 55})
    assert list_codes(agreeing, "warning") == []
    assert "models-disagree" in list_codes(disagreeing, "warning")


def test_labels_use_the_names_of_the_lists():
    result = estimate(load_example("lists", "0-registers"))
    assert result.rows["12,3"].label == "Hospital × Laboratory"
    assert result.rows["1,2,3"].label == "Independent lists"
    format_name = result.get_capability(ModelDetails).format_name
    assert format_name("12,13") == "Hospital × Laboratory, Hospital × Family doctor"
    assert format_name("12,13,23") == "Hospital × Laboratory, Hospital × Family doctor and 1 more term"


def test_each_pair_is_a_two_sample_study():
    result = estimate({"design": "lists", "histories": {"110": 12, "100": 280, "101": 8, "010": 238, "001": 9}})
    pair = result.get_capability(ListsDetails).overlaps.estimate_from_pairs(0.95)[0]
    assert (pair.estimate, pair.lower, pair.upper) == (6250, 3696, 11882)


@pytest.mark.parametrize(
    ("inputs", "field", "index", "message"),
    [
        ({"histories": {"1" * 13: 1}}, "histories", 0, "limit of 12"),
        ({"names": ["A", "A"]}, "names", 1, "own name"),
        ({"names": ["A"]}, "names", None, "give 2 names"),
        ({"names": "AB"}, "names", None, "list of names"),
        ({"names": ["A", None]}, "names", 1, "must be text"),
        ({"recode": ["A"]}, "recode", None, '{"Clinic": "Hospital"'),
        ({"max_order": 0}, "max_order", None, "1 or more"),
    ],
)
def test_invalid_input_names_its_field(inputs, field, index, message):
    with pytest.raises(StudyError, match=message) as raised:
        estimate({"design": "lists", "histories": {"11": 1}, **inputs})
    assert (raised.value.field, raised.value.index) == (field, index)


def test_model_comparison_reports_progress_and_can_be_cancelled():
    fractions = []

    def cancel_half_way(fraction):
        fractions.append(fraction)
        if fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        fit(load_example("lists", "2-sparse")).compare_models(cancel_half_way)
    assert len(fractions) > 50 and fractions == sorted(fractions)


def test_simulated_intervals_cover_unless_records_fail_to_match():
    study = load_example("lists", "0-registers")
    default = estimate(study).simulator
    chosen = estimate(study | {"model": "12,3"}).simulator
    assert simulate(default, 10**12, AssumptionViolations(), 5, 0).coverage == 1
    assert simulate(chosen, 10**12, AssumptionViolations(), 5, 0).estimates == pytest.approx([1e12] * 5, rel=1e-4)
    unmatched = simulate(chosen, 10**12, AssumptionViolations(marks_lost=0.2), 5, 0)
    assert (unmatched.estimates > 1.05e12).sum() == 5 and unmatched.coverage == 0
