import csv
import math

import numpy as np
import openpyxl
import pytest

from engine import StudyError, estimate
from engine.api import fit
from engine.cache import Cache
from engine.groups.draws import count_dominant_terms
from engine.progress import Cancelled
from engine.reporting import spreadsheet, tables
from engine.reporting.methods_text import build_methods_paragraph
from tests.benchmarks.group_coverage import SCENARIOS, simulate_totals

SITES = {"Weir": {"caught": [61, 24, 9]}, "Ford": {"caught": [133, 65, 24, 13]}, "Mill": {"caught": [48, 20, 7]}}


def estimate_removal(groups, **options):
    return estimate({"design": "removal", "groups": groups, **options})


def get_note_parameters(result, code):
    return next(note.parameters for note in result.notes if note.code == code)


def test_each_group_matches_its_separate_study_and_the_headline_is_their_sum():
    result = estimate_removal(SITES).as_dict()
    alone = {name: estimate({"design": "removal", **fields}).as_dict() for name, fields in SITES.items()}
    assert result["groups"] == alone
    assert result["headline"]["estimate"] == sum(study["headline"]["estimate"] for study in alone.values())


@pytest.mark.parametrize("scenario_index", [1, 10, 15])
def test_batched_groups_match_separate_studies(scenario_index):
    design = SCENARIOS[scenario_index].design
    generator = np.random.default_rng(scenario_index)
    groups = {}
    for index in range(60):
        caught = np.sort(generator.integers(0, 10 ** generator.integers(1, 5), generator.integers(2, 5)))[::-1] + 1
        recaptured = [0, *generator.integers(0, caught[1:] // 2 + 1).tolist()]
        groups[f"G{index}"] = {
            "removal": {"caught": caught.tolist()},
            "schnabel": {"caught": caught.tolist(), "recaptured": recaptured},
            "two-sample": {"marked": int(caught[0]), "caught": int(caught[1]), "recaptured": recaptured[1]},
        }[design]
    for name, summary in estimate({"design": design, "groups": groups}).as_dict()["groups"].items():
        alone = estimate({"design": design, **groups[name]}).as_dict()
        assert summary["headline"] == alone["headline"]
        for key, row in summary.get("quantities", {}).items():
            assert row == pytest.approx(alone["quantities"][key], rel=1e-3)


def test_the_total_does_not_depend_on_names_or_order():
    reordered = {f"{name}!": fields for name, fields in reversed(SITES.items())}
    assert estimate_removal(reordered).headline == estimate_removal(SITES).headline


def test_the_total_is_bounded_despite_small_unbounded_groups():
    result = estimate_removal(
        {**SITES, "Pool": {"caught": [1, 2, 3]}, "Rill": {"caught": [2, 2, 2]}}, calibration="none"
    )
    assert result.as_dict()["groups"]["Pool"]["headline"]["upper"] is None
    assert result.seen < result.headline.lower < result.headline.estimate < result.headline.upper < 1.25 * result.seen
    assert get_note_parameters(result, "unbounded-groups")["names"] == ("Pool", "Rill")


def test_the_total_is_unbounded_if_the_pooled_likelihood_is():
    result = estimate_removal({"A": {"caught": [10, 20, 30]}, "B": {"caught": [5, 9, 14]}})
    assert result.headline.lower >= 88 and math.isinf(result.headline.upper) and math.isinf(result.headline.estimate)


def test_a_group_without_an_estimate_is_reported_and_the_others_are_added():
    valid = {"A": {"marked": 100, "caught": 80, "recaptured": 20}, "B": {"marked": 60, "caught": 70, "recaptured": 15}}
    invalid_groups = {
        "Wrong": {"marked": 42, "caught": 17, "recaptured": 26},
        "Empty": {"marked": 0, "caught": 0, "recaptured": 0},
    }
    result, valid_result = (
        estimate({"design": "two-sample", "groups": groups}) for groups in (valid | invalid_groups, valid)
    )
    assert result.as_dict()["headline"] == valid_result.as_dict()["headline"]
    invalid = get_note_parameters(result, "invalid-groups")
    assert invalid["names"] == ("Wrong",) and invalid["reason"] == result.groups.by_name["Wrong"].error.reason
    assert get_note_parameters(result, "empty-groups")["names"] == ("Empty",)
    sparse = estimate({"design": "two-sample", "groups": valid | {"Thin": {"marked": 9, "caught": 0, "recaptured": 0}}})
    assert sparse.seen == valid_result.seen + 9 and sparse.headline.estimate > valid_result.headline.estimate + 9
    assert get_note_parameters(sparse, "sparse-groups")["names"] == ("Thin",)


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"groups": {}}, "each group's inputs"),
        ({"groups": {"A": [3, 1]}}, "object of inputs"),
        ({"groups": {"A": {"cought": [3, 1]}}}, "Did you mean “caught”"),
        ({"groups": {"A": {"caught": [3, -1]}}}, "No group can be estimated"),
        ({"groups": SITES, "caught": [3, 1]}, "not both"),
        ({"groups": SITES, "total": "no"}, "true or false"),
        ({"caught": [3, 1], "area": 0}, "more than zero"),
    ],
)
def test_invalid_input_is_rejected(study, message):
    with pytest.raises(StudyError, match=message):
        estimate({"design": "removal", **study})


@pytest.mark.parametrize("scale", [10**4, 10**12])
def test_huge_groups_keep_their_own_precision(scale):
    groups = {name: {"caught": [scale * count for count in fields["caught"]]} for name, fields in SITES.items()}
    result = estimate_removal(groups, calibration="none")
    expected_width = math.hypot(*(row.upper - row.lower for row in result.groups.rows))
    assert result.headline.estimate == pytest.approx(
        sum(row.estimate for row in result.groups.rows), abs=expected_width / 10
    )
    assert result.headline.upper - result.headline.lower == pytest.approx(expected_width, rel=0.15)


def test_density_and_prevalence_follow_from_the_headline():
    result = estimate_removal(
        {name: {**fields, "area": 200} for name, fields in SITES.items()}, denominator=5000
    ).as_dict()
    weir = result["groups"]["Weir"]
    assert weir["quantities"]["density"] == {key: value / 200 for key, value in weir["headline"].items()}
    assert result["quantities"]["density"] == {key: value / 600 for key, value in result["headline"].items()}
    assert result["quantities"]["prevalence"] == {key: value / 5000 for key, value in result["headline"].items()}


def test_two_occasions_or_two_lists_are_two_samples():
    two_sample = estimate({"design": "two-sample", "marked": 160, "caught": 80, "recaptured": 10})
    for design in ("histories", "lists"):
        result = estimate({"design": design, "histories": {"10": 150, "01": 70, "11": 10}})
        assert result.model_headline == two_sample.model_headline


def test_the_methods_paragraph_is_about_the_groups():
    text = build_methods_paragraph(estimate_removal(SITES))
    assert "404 individuals in 3 groups" in text and "The estimated total was" in text
    assert "total" not in build_methods_paragraph(estimate_removal(SITES, total=False))


def test_one_table_has_every_group_its_labels_and_the_total(tmp_path):
    groups = {
        "=1+1": {"caught": [61, 24, 9], "labels": {"site": "=1+1"}},
        "B": {"caught": [1, 2, 3]},
        "C": SITES["Ford"],
    }
    result = estimate_removal(groups)
    for name in ("t.csv", "t.xlsx"):
        spreadsheet.write_cells(tmp_path / name, tables.build_result_cells(result))
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    header, first, second, _, total = (dict(zip(next(sheet.values), row, strict=True)) for row in sheet.values)
    assert {"Capture probability, Lower", "Carle–Strub, SE", "Share seen"} <= header.keys()
    assert (first["site"], sheet["A2"].data_type) == ("=1+1", "s")
    assert (first["Estimate"], second["Upper"]) == (result.groups.rows[0].estimate, "no upper limit")
    assert "did not fall" in second["Warning"]
    assert (total["Group"], total["Upper"]) == ("Total", result.headline.upper)
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["Group", "'=1+1", "B", "C", "Total"]


@pytest.mark.parametrize("scenario_index", [0, 8, 14])
def test_the_interval_of_the_total_covers_the_truth(scenario_index):
    """A guard against gross error. `tests.benchmarks.group_coverage` measures the coverage precisely."""
    truth, _, lower, upper = simulate_totals(SCENARIOS[scenario_index], 120, np.random.default_rng(scenario_index))
    assert np.mean((lower <= truth) & (truth <= upper)) >= 0.9
    assert np.median(upper / lower) < 1.7


@pytest.mark.parametrize(
    ("design", "inputs", "changed"),
    [
        ("removal", {"caught": [60, 25, 9]}, {"caught": [60, 25, 19]}),
        ("removal", {"caught": [6.5, 2.5, 0.9], "weighed": True}, {"caught": [6.5, 2.5, 1.9], "weighed": True}),
        ("frequencies", {"frequencies": {"1": 40, "2": 12}}, {"frequencies": {"1": 40, "2": 19}}),
        ("lists", {"histories": {"11": 9, "01": 7, "10": 20}}, {"histories": {"11": 8, "01": 7, "10": 20}}),
        ("histories", {"histories": {"110": 9, "011": 7, "100": 20}}, {"histories": {"110": 9, "001": 7, "100": 20}}),
    ],
)
def test_an_edit_refits_one_group_and_matches_an_uncached_fit(design, inputs, changed):
    cache = Cache()
    before = {"design": design, "groups": dict.fromkeys("ABC", inputs)}
    after = {**before, "title": "With one more", "groups": {**before["groups"], "B": changed, "D": changed}}
    first, second = (fit(study, cache=cache).groups.members for study in (before, after))
    is_reused = [
        old.summary.model_headline is new.summary.model_headline for old, new in zip(first, second[:3], strict=True)
    ]
    assert is_reused == [True, False, True]
    for study in (after, after | {"confidence": 0.8}):
        assert fit(study, cache=cache).as_dict() == fit(study).as_dict()


def test_groups_fitted_before_a_cancellation_are_not_fitted_again():
    cache = Cache()
    squared = []

    def compute_squares(numbers):
        for number in numbers:
            if number == 3 and len(squared) == 2:
                squared.append(None)
                raise Cancelled
            squared.append(number)
            yield number**2

    with pytest.raises(Cancelled):
        cache.get_or_compute("squares", None, [1, 2, 3], compute_squares, key=int)
    assert cache.get_or_compute("squares", None, [1, 2, 3], compute_squares, key=int) == [1, 4, 9]
    assert squared == [1, 2, None, 3]


def test_a_small_group_with_equal_weights_does_not_inflate_the_total():
    groups = {"a": {"caught": [50, 25.5, 12]}, "b": {"caught": [60, 28.5, 15]}, "c": {"caught": [2, 2, 2]}}
    headline = estimate({"design": "removal", "weighed": True, "groups": groups}).headline
    assert 197 < headline.lower < headline.estimate < 260 and headline.upper < 1000


def test_a_total_weight_over_many_small_groups_covers_the_truth():
    generator = np.random.default_rng(1)
    covered_count = 0
    for _ in range(40):
        weights = 1.3 * generator.multinomial(generator.poisson(9, 30), [0.5, 0.25, 0.125, 0.125])
        groups = {str(index): {"caught": row[:3].tolist()} for index, row in enumerate(weights)}
        headline = estimate({"design": "removal", "weighed": True, "groups": groups}).model_headline
        covered_count += headline.lower <= weights.sum() <= headline.upper
    assert covered_count >= 36


@pytest.mark.parametrize("sites", [3, 60])
@pytest.mark.parametrize("unit", [1e-6, 1e3])
def test_a_total_weight_does_not_depend_on_its_unit(sites, unit):
    generator = np.random.default_rng(sites)
    catches = generator.uniform(20, 300, (sites, 1)) * 0.6 ** np.arange(4) * generator.lognormal(0, 0.1, (sites, 4))

    def estimate_total(scale):
        groups = {
            str(index): {"caught": (row * scale).tolist()} for index, row in enumerate([*catches, catches[0, :1]])
        }
        headline = estimate({"design": "removal", "weighed": True, "groups": groups}).headline
        return np.array([headline.estimate, headline.lower, headline.upper]) / scale

    assert estimate_total(unit) == pytest.approx(estimate_total(1), rel=1e-6)


@pytest.mark.parametrize(
    ("variances", "expected"), [([1] * 10, 10), ([1] * 40, 24), ([1] * 1000, 0), ([500, 30, *[1] * 1000], 2)]
)
def test_only_dominant_terms_are_drawn_individually(variances, expected):
    assert count_dominant_terms(np.array(variances, dtype=float)) == expected
