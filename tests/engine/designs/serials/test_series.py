"""Many series, the checks on the assumptions, and dates."""

import numpy as np
import pytest

from engine import StudyError, estimate
from engine.api import fit
from engine.cache import Cache
from engine.cli import load_study
from engine.designs.serials.dates import estimate_issue_rate
from engine.designs.serials.total import simulate_total
from engine.progress import NO_PROGRESS
from tests.benchmarks.total_coverage import SCENARIOS, measure_total_coverage
from tests.support.cases import PUBLISHED_DIRECTORY, ROOT
from tests.support.serials import TANKS, draw_serials, estimate_serials, list_warnings


def test_each_series_matches_its_separate_study_and_the_headline_is_their_sum():
    data = {"A": [31, 118, 77, 140], "B": [1019, 1040, 1042, 1060]}
    together = estimate_serials(data).as_dict()
    for name, serials in data.items():
        assert together["series"][name]["rows"] == estimate_serials(serials).as_dict()["rows"]
    assert together["headline"]["estimate"] == pytest.approx(174 + 67 + 1 / 3)
    assert together["seen"] == 8


def test_batched_series_match_separate_studies():
    generator = np.random.default_rng(0)
    data = {
        f"S{index}": (
            draw_serials(generator, 10 ** generator.integers(2, 12), 2 + index % 9) + index % 2 * 1234 * 10**10
        ).tolist()
        for index in range(80)
    }
    for name, summary in estimate_serials(data).as_dict()["series"].items():
        # Alone, a series has all the risk of a false alarm to itself.
        alone = estimate_serials(data[name], kept=data[name], blocks="none").as_dict()
        assert summary["headline"] == pytest.approx(alone["headline"], rel=1e-12)


def test_the_total_does_not_depend_on_the_order_of_the_series():
    data = {"A": [31, 118, 77, 140], "B": [212, 45, 390], "C": TANKS}
    assert estimate_serials(data).headline == estimate_serials(dict(reversed(data.items()))).headline


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_interval_of_the_total_covers_the_truth(name):
    assert measure_total_coverage(name, run_count=400, seed=1) >= 0.94


@pytest.mark.parametrize(("first", "confidence"), [("auto", 0.95), (1, 0.95), (1, 0.01)])
def test_every_interval_contains_its_estimate(first, confidence):
    serials = {"A": [*range(1, 150), *range(151, 301)]}
    result = estimate({"design": "serials", "serials": serials, "first": first, "confidence": confidence})
    for headline in (result.headline, result.groups.members[0].summary.headline):
        assert headline.lower <= headline.estimate <= headline.upper


def test_an_edit_refits_one_series_and_matches_an_uncached_fit():
    cache = Cache()
    before = {"design": "serials", "serials": {"A": [3, 40, 77], "B": [9, 21, 60], "C": [500]}}
    after = {**before, "serials": {**before["serials"], "B": [9, 21, 64]}}
    first, second = (fit(study, cache=cache).groups.members for study in (before, after))
    assert [old.summary is new.summary for old, new in zip(first, second, strict=True)] == [True, False, True]
    for study in (after, after | {"confidence": 0.8}, after | {"first": 1}, after | {"first": None}):
        assert fit(study, cache=cache).as_dict() == fit(study).as_dict()


def test_series_seen_in_full_give_a_narrow_interval():
    lower, upper = simulate_total(np.array([500.0, 300]), np.array([500.0, 300]), np.ones(2)).compute_limits(0.95)
    assert 800 <= lower <= upper <= 802


def test_a_series_without_an_estimate_is_reported_and_adds_its_one_serial():
    result = estimate_serials({"A": TANKS, "Lone": [5000]}, first=None)
    assert result.headline.estimate == pytest.approx(83 + 1 / 3 + 1)
    note = list_warnings(result)[0]
    assert (note.code, note.parameters["names"]) == ("series-not-estimable", ("Lone",))
    assert result.as_dict()["series"]["Lone"]["headline"] == {"estimate": None, "lower": 1, "upper": None}


def test_clustering_is_flagged():
    generator = np.random.default_rng(4)
    data = [*draw_serials(generator, 3000, 150).tolist(), *(draw_serials(generator, 7000, 70) + 3000).tolist()]
    (warning,) = list_warnings(estimate_serials(data))
    assert warning.code == "clustered-serials"
    assert not list_warnings(estimate_serials(data, **warning.fix.changes))


def test_a_first_serial_that_is_too_low_is_flagged():
    (warning,) = list_warnings(estimate_serials([serial + 5000 for serial in TANKS], first=1))
    assert (warning.code, warning.fix.changes) == ("late-start", {"first": None})


@pytest.mark.parametrize("size", [5, 40, 400])
def test_the_interval_of_the_issue_rate_covers_the_true_rate(size):
    generator = np.random.default_rng(5)
    is_covered = []
    for _ in range(600):
        days = np.repeat(np.arange(20_000, 20_700).astype("datetime64[D]"), generator.poisson(12, 700))
        seen = draw_serials(generator, days.size, size)
        rate = estimate_issue_rate(seen, days[seen - 1], 0.95)
        is_covered.append(rate.lower <= 12 <= rate.upper)
    assert np.mean(is_covered) >= 0.92


def test_numbering_that_restarts_is_split_by_year_with_its_repeats_kept():
    dates = ["2024-05-01"] * 10 + ["2025-05-01"] * 10 + [None]
    result = estimate_serials([*TANKS, *TANKS, 3], dates=dates, by_year=True)
    assert [(row.key, row.estimate) for row in result.groups.rows] == [("2024", 81.5), ("2025", 81.5)]
    note = list_warnings(result)[0]
    assert (note.code, note.parameters["count"]) == ("undated-serials", 1)


def test_continuous_numbering_stays_one_run_with_counts_by_year():
    study = load_study(ROOT / "tests" / "inputs" / "one-run-over-six-years.tsv", "serials")
    result = estimate(study | {"by_year": True})
    assert result.groups is None and result.headline == estimate(study).headline
    counts = result.as_dict()["quantities"]
    assert list(counts) == [f"issued-{year}" for year in range(1962, 1968)]
    assert np.ptp(study["serials"]) < sum(row["estimate"] for row in counts.values()) <= result.headline.estimate


def test_numbering_that_restarts_once_is_split_only_there():
    run = np.sort(draw_serials(np.random.default_rng(2), 3000, 45))
    years = np.concatenate([2020 + (run - 1) // 1000, 2023 + (run - 1) // 1000])
    result = estimate_serials(np.tile(run, 2), dates=[f"{year}-06-01" for year in years], by_year=True)
    assert [row.key for row in result.groups.rows] == ["2020–2022", "2023–2025"]
    assert result.headline.estimate == pytest.approx(2 * estimate_serials(run).headline.estimate)


def test_numbering_that_restarts_under_a_year_prefix_is_split():
    data = [prefix + 10 * serial + serial % 7 for prefix in (24_000, 25_000) for serial in TANKS]
    result = estimate_serials(data, dates=["2024-05-01"] * 10 + ["2025-05-01"] * 10, by_year=True)
    assert [row.key for row in result.groups.rows] == ["2024", "2025"]


def test_an_invalid_date_is_quoted_in_the_error():
    with pytest.raises(StudyError, match=r"dates: “1/2/2024”"):
        estimate_serials([1, 2], dates=["2024-01-01", "1/2/2024"])


def test_a_mistyped_prefix_is_flagged_and_can_be_excluded():
    data = {"SN": TANKS, "NS": [1200]}
    warning = list_warnings(estimate_serials(data))[0]
    assert (warning.code, warning.parameters["main_series"]) == ("mistyped-series-name", "SN")
    assert estimate_serials(data, **warning.fix.changes).headline.estimate == 81.5


def load_published_serials(name):
    if not PUBLISHED_DIRECTORY.exists():
        pytest.skip("the published data are not beside this checkout")
    return load_study(PUBLISHED_DIRECTORY / "files" / name, "serials")["serials"]


def test_goodmans_furniture():
    assert estimate_serials(
        load_published_serials("goodman1954_furniture.txt"), first=None
    ).headline.estimate == pytest.approx(2883.3, abs=0.05)


def test_the_game_boy_g_series_is_flagged():
    assert any(
        note.parameters.get("series") == "G"
        for note in list_warnings(estimate_serials(load_published_serials("gameboy_consoles.csv")))
    )


def test_subsamples_of_the_boston_bibs_find_the_last_bib():
    bibs = max(load_published_serials("boston2014_bibs.csv").values(), key=len)
    generator = np.random.default_rng(6)
    headlines = [estimate_serials(generator.choice(bibs, 25, replace=False), first=1).headline for _ in range(200)]
    assert np.mean([headline.lower <= 35_912 <= headline.upper for headline in headlines]) >= 0.9


def test_masked_digits_widen_a_series_as_in_its_separate_study():
    serials = {"A": list(range(50, 5000, 100)), "B": [150, 450, 750], "C": []}
    hidden, plain = (
        estimate({"design": "serials", "serials": serials, "first": 1, "step": 1} | options).groups.members
        for options in ({"masked": 2}, {})
    )
    assert hidden[0].summary.headline.upper == plain[0].summary.headline.upper + 50
    assert [group.summary.headline for group in hidden[:2]] == [
        group.analyse(NO_PROGRESS).headline for group in hidden[:2]
    ]


def test_a_stated_start_can_rule_out_one_sequence():
    drawn = np.random.default_rng(0).permutation(np.arange(1, 3000))[:60]
    serials = {"A": drawn[::2].tolist(), "B": drawn[1::2].tolist()}
    study = {"design": "serials", "serials": serials, "by_prefix": True}
    with pytest.raises(StudyError, match="one sequence"):
        estimate(study)
    later = max(serials, key=lambda name: min(serials[name]))
    study["first"] = {later: min(serials[later])}
    assert estimate(study).headline == estimate(study | {"sequence": "separate"}).headline


def test_an_empty_series_is_reported_and_series_named_for_years_are_added():
    result = estimate_serials({"2019": TANKS, "2020": TANKS, "2021": []})
    assert result.headline.estimate == 2 * 81.5
    (note,) = list_warnings(result)
    assert (note.code, note.parameters["names"]) == ("empty-series", ("2021",))


def test_a_null_first_serial_is_unknown_and_an_absent_one_is_inferred():
    assert estimate_serials(TANKS, first=None).notes[0].code == "unknown-first-serial"
    assert estimate_serials(TANKS).notes[0].code == "known-first-serial"
    assert estimate_serials(TANKS, first=0).notes[0].code == "known-first-serial"
    assert not estimate_serials(TANKS, first=1).notes


def test_series_of_different_periods_give_a_trend_and_are_never_added():
    groups = {
        f"Run {year}": {"serials": [factor * serial + 1 for serial in TANKS], "period": year}
        for year, factor in ((2022, 4), (2020, 1), (2021, 2))
    }
    result = estimate({"design": "serials", "groups": groups, "first": 1, "step": 1}).as_dict()
    estimates = {name: period["headline"]["estimate"] for name, period in result["periods"].items()}
    assert estimates == pytest.approx({"2020": 82.6, "2021": 165.1, "2022": 330.1})
    assert result["headline"]["estimate"] == pytest.approx(330.1)
    assert result["quantities"]["trend"]["estimate"] == pytest.approx(2, rel=0.01)
