import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest

from engine import estimate
from engine.api import fit
from engine.cli import load_study
from engine.errors import StudyError
from engine.reporting.methods_text import build_methods_paragraph
from engine.reporting.terminal import format_result
from tests.reference import plain_totals
from tests.support.random_studies import COUNT_DESIGNS, generate_inputs

FAULT_PATHS = sorted((Path(__file__).parents[2] / "faults" / "totals").glob("*.json"))
LEVELS = 0.01, 0.5, 0.9, 0.95, 0.99, 0.999999
SITES = {"A": {"caught": [61, 24, 9]}, "B": {"caught": [48, 20, 7]}}


def assert_one_distribution(study):
    results = [fit({**study, "confidence": level}) for level in LEVELS]
    headlines = [result.headline for result in results]
    assert len({headline.estimate for headline in headlines}) == 1
    seen = results[0].headline_seen
    for narrower, wider in itertools.pairwise(headlines):
        assert seen <= wider.lower <= narrower.lower <= narrower.estimate <= narrower.upper <= wider.upper


@pytest.mark.parametrize("path", FAULT_PATHS, ids=lambda path: path.stem)
def test_regression_totals_are_one_distribution(path):
    assert_one_distribution(json.loads(path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("design", COUNT_DESIGNS)
def test_random_totals_are_one_distribution(design, seed):
    generator = np.random.default_rng(seed)
    groups = {name: generate_inputs(design, generator) for name in "ABCDE"[: 2 + seed]}
    if design == "serials":
        assert_one_distribution(
            {"design": design, "serials": {name: fields["serials"] for name, fields in groups.items()}}
        )
    else:
        assert_one_distribution({"design": design, "groups": groups})


def test_correlated_total_matches_plain_simulation():
    groups = {
        name: {"frequencies": {"1": 200 + 10 * index, "2": 110, "3": 45, "4": 14}} for index, name in enumerate("ABCD")
    }
    result = estimate({"design": "frequencies", "calibration": "none", "groups": groups})
    rows = [(row.seen, row.estimate, row.lower, row.upper) for row in result.groups.rows]
    unseen = np.array([result.headline.lower, result.headline.upper]) - result.seen
    assert unseen == pytest.approx(plain_totals.compute_correlated_limits(rows, 0.5), rel=0.03)
    assert unseen != pytest.approx(plain_totals.compute_correlated_limits(rows, 0), rel=0.03)


def test_hierarchical_total_matches_exact_convolution(monkeypatch):
    # With 4,000 draws, simulation error alone has an sd of 2 at the upper limit.
    monkeypatch.setattr("engine.groups.hierarchical_model.DRAW_COUNT", 200_000)
    catches = [[20, 9, 5], [15, 10, 4], [22, 8, 2], [12, 9, 7], [18, 11, 3], [25, 7, 4], [14, 8, 6], [19, 6, 5]]
    groups = {f"S{index}": {"caught": counts} for index, counts in enumerate(catches)}
    result = estimate({"design": "removal", "calibration": "none", "groups": groups})
    unseen = np.array([result.headline.lower, result.headline.upper]) - result.seen
    assert unseen == pytest.approx(plain_totals.compute_removal_limits(catches), abs=2)


@pytest.mark.parametrize(
    "inputs",
    [
        {"groups": {"2019": SITES["A"], "2020": SITES["B"]}},
        {"groups": {name: {**fields, "labels": {"TrapSession": name}} for name, fields in SITES.items()}},
        {"groups": SITES, "distinct_seen": 150},
    ],
)
def test_periods_and_overlapping_groups_are_added_only_on_request(inputs):
    study = {"design": "removal", "area": 20, **inputs}
    result = estimate(study)
    assert result.as_dict()["headline"]["estimate"] is None and not result.quantities
    assert "total" not in (format_result(result) + build_methods_paragraph(result)).lower()
    for group in result.groups.members:
        assert group.summary.quantities["density"].estimate == group.summary.headline.estimate / 20
    assert result.notes[0].code == (
        "groups-share-individuals" if "distinct_seen" in inputs else "groups-differ-in-time"
    )
    added = estimate({**study, **result.notes[0].fix.changes})
    assert added.headline == estimate({"design": "removal", "groups": SITES}).headline


def test_sites_of_one_year_and_year_classes_are_added():
    groups = {name: {**fields, "labels": {"Year": "2020", "Year class": name}} for name, fields in SITES.items()}
    assert math.isfinite(estimate({"design": "removal", "groups": groups}).headline.estimate)


def write_log(path, ids_by_grid):
    rows = [f"{grid},{tag},{night}" for grid, ids in ids_by_grid.items() for tag in ids for night in (1 + tag % 3, 4)]
    path.write_text("\n".join(["grid,tag,night", *rows]), encoding="utf-8")
    return path


def test_imported_groups_that_share_individuals_are_not_added(tmp_path):
    path = write_log(tmp_path / "log.csv", {"A": range(1, 21), "B": range(19, 41)})
    result = estimate(load_study(path, "histories", roles=["grid=group"]))
    assert result.seen == 40 and not result.has_headline


def test_tags_that_restart_on_each_grid_need_an_answer(tmp_path):
    path = write_log(tmp_path / "log.csv", {"A": range(1, 21), "B": range(1, 16)})
    with pytest.raises(StudyError, match="several groups"):
        load_study(path, "histories", roles=["grid=group"])
    result = estimate(load_study(path, "histories", roles=["grid=group"], answers=["shared=other"]))
    assert result.seen == 35 and result.has_headline


def test_methods_name_the_groups_to_which_a_choice_applies():
    groups = {**SITES, "C": {"caught": [50, 20, 9], "effort": [1, 2, 1]}}
    text = build_methods_paragraph(estimate({"design": "removal", "groups": groups}))
    assert text.count("Moran 1951") == 1 and "For “C”: A pass of effort e" in text
