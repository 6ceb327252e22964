import math

import numpy as np
import pytest
from scipy import optimize, stats

from engine import StudyError, estimate
from engine.api import fit
from engine.cache import Cache
from engine.reporting.methods_text import build_methods_paragraph
from engine.results.periods import Timeline
from tests.benchmarks.trend_coverage import Scenario, measure_coverage

SITE_SIZES = {"Weir": 800, "Ford": 200, "Mill": 100}


def build_catches(size):
    return [round(size * share) for share in (0.6, 0.24, 0.096)]


def build_study(factors_by_year, missing=(), **options):
    groups = {
        f"{site} {year}": {"caught": build_catches(size * factor), "period": year, "labels": {"site": site}}
        for year, factor in factors_by_year.items()
        for site, size in SITE_SIZES.items()
        if (site, year) not in missing
    }
    return {"design": "removal", "groups": groups, **options}


def test_sites_are_added_within_each_period_and_periods_are_sorted():
    study = build_study({2021: 0.5, 2019: 1, 2020: 2}, total=True)
    result = estimate(study).as_dict()
    assert list(result["periods"]) == ["2019", "2020", "2021"]
    for year, period in result["periods"].items():
        groups = {name: {"caught": group["caught"]} for name, group in study["groups"].items() if year in name}
        alone = estimate({"design": "removal", "groups": groups}).as_dict()
        assert (period["seen"], period["headline"]) == (alone["seen"], alone["headline"])
    assert result["headline"] == result["periods"]["2021"]["headline"]


def test_the_trend_matches_a_plain_random_effects_regression():
    result = estimate(build_study({2015: 1, 2016: 1.3, 2017: 0.7, 2019: 0.8, 2022: 0.4}, calibration="none"))
    headlines = [period.summary.headline for period in result.periods.members]
    y = np.log([headline.estimate for headline in headlines])
    variances = np.array([math.log(h.upper / h.lower) / (2 * stats.norm.ppf(0.975)) for h in headlines]) ** 2
    variances += np.exp(-y)
    design = np.column_stack([np.ones(5), [0, 1, 2, 4, 7]])

    def fit_line(scatter_variance):
        weights = np.diag(1 / (variances + scatter_variance))
        covariance = np.linalg.inv(design.T @ weights @ design)
        coefficients = covariance @ design.T @ weights @ y
        residuals = y - design @ coefficients
        return residuals @ weights @ residuals, coefficients[1], math.sqrt(covariance[1, 1])

    _, slope, se = fit_line(optimize.brentq(lambda variance: fit_line(variance)[0] - 3, 0, 10))
    trend = result.quantities["trend"]
    expected = np.exp(slope + se * stats.t.ppf([0.5, 0.025, 0.975], 3))
    assert [trend.estimate, trend.lower, trend.upper] == pytest.approx(expected, rel=1e-6)
    assert result.quantities["decline-probability"].estimate == pytest.approx(stats.t.cdf(-slope / se, 3), rel=1e-6)
    assert "per year" in build_methods_paragraph(result)


def test_complete_counts_scatter_as_poisson_counts():
    sizes = np.array([320, 160, 80, 40])
    groups = {
        str(year): {"marked": size, "caught": size, "recaptured": size, "period": year}
        for year, size in enumerate(sizes.tolist())
    }
    series = estimate({"design": "two-sample", "groups": groups}).periods.series["size"]
    # The information on the slope of a Poisson regression.
    information = sizes.sum() * np.cov(np.arange(4), fweights=sizes, bias=True)
    assert series.trend.rate.log_se == pytest.approx(information**-0.5, rel=0.01)
    assert series.compute_change(0, 3, with_scatter=False).log_se < 0.01


def test_the_trend_depends_on_neither_the_calibration_nor_the_level():
    study = build_study({1: 1, 2: 0.8, 3: 0.7, 4: 0.5})
    trend = estimate(study).quantities["trend"]
    assert estimate({**study, "calibration": "none"}).quantities["trend"] == trend
    narrower = estimate({**study, "confidence": 0.8}).quantities["trend"]
    assert trend.lower < narrower.lower < narrower.estimate == trend.estimate < narrower.upper < trend.upper < 1


@pytest.mark.parametrize("has_labels", [True, False])
def test_a_site_that_is_no_longer_sampled_is_not_a_decline(has_labels):
    study = build_study(dict.fromkeys(range(2018, 2023), 1), missing=[("Weir", 2021), ("Weir", 2022)])
    if not has_labels:
        for group in study["groups"].values():
            del group["labels"]
    result = estimate(study)
    assert result.quantities["trend"].estimate == pytest.approx(1, abs=0.01)
    assert [note.parameters["names"] for note in result.notes if note.code == "sites-missing"] == [("2021", "2022")]


@pytest.mark.parametrize("name_template", ["{site}{index}", "Survey {index}: {site}", "{site} in 2{index:03}"])
def test_sites_are_matched_when_names_spell_the_period_differently(name_template):
    groups = {
        name_template.format(site=site, index=index): {"caught": build_catches(size), "period": f"2{index:03}-06-01"}
        for index in range(5)
        for site, size in {"Upper weir": 800, "Ford": 200, "Mill": 100}.items()
        if site != "Upper weir" or index < 3
    }
    result = estimate({"design": "removal", "groups": groups})
    assert result.quantities["trend"].estimate == pytest.approx(1, abs=0.01)
    assert [note.code for note in result.notes] == ["sites-missing"]


def test_the_order_of_a_groups_labels_does_not_change_its_site():
    study = build_study({1: 1, 2: 0.8, 3: 0.5})
    expected = estimate(study).quantities["trend"]
    for group in study["groups"].values():
        group["labels"] = {"river": "Dee", **group["labels"]} if group["period"] == 2 else group["labels"]
        group["labels"]["river"] = "Dee"
    assert estimate(study).quantities["trend"] == expected


def test_totals_are_compared_when_no_name_recurs_and_the_group_counts_are_equal():
    study = build_study({2001: 1, 2002: 0.8, 2003: 0.5})
    groups = {
        f"group {index}": {"caught": group["caught"], "period": group["period"]}
        for index, group in enumerate(study["groups"].values())
    }
    result = estimate({"design": "removal", "groups": groups})
    assert result.quantities["trend"].estimate == pytest.approx(estimate(study).quantities["trend"].estimate)
    assert [note.code for note in result.notes] == ["sites-anonymous"]
    del groups["group 0"]
    assert "trend" not in estimate({"design": "removal", "groups": groups}).quantities


def test_periods_without_a_shared_site_give_no_trend():
    result = estimate(build_study({1: 1, 2: 1}, missing=[("Weir", 2), ("Ford", 1), ("Mill", 1)]))
    assert "trend" not in result.quantities and "periods-not-in-trend" in [note.code for note in result.notes]


def test_a_period_in_which_nothing_was_seen_counts_as_a_fall():
    assert estimate(build_study({1: 1, 2: 1, 3: 0})).quantities["change"].estimate < 0.01


def test_subtotals_follow_each_column_and_stages_share_their_area():
    groups = {
        f"{site} {stage} {year}": {
            "caught": build_catches(size * factor),
            "period": year,
            "area": 250,
            "labels": {"site": site, "life stage": stage, "year": str(year)},
        }
        for year in (2020, 2021, 2022)
        for site, size in SITE_SIZES.items()
        for stage, factor in (("fry", 0.5 ** (year - 2020)), ("parr", 1))
    }
    result = estimate({"design": "removal", "groups": groups, "area_unit": "m2", "density_unit": "100m2"})
    assert result.quantities["density"].estimate == pytest.approx(result.headline.estimate / 7.5)
    assert result.quantities["density"].label == "Density per 100 m²"
    subtotals = result.as_dict()["subtotals"]
    assert list(subtotals) == ["site", "life stage"]
    trends = [subtotal["quantities"]["trend"]["estimate"] for subtotal in subtotals["life stage"].values()]
    assert trends == pytest.approx([0.5, 1], abs=0.02)


def test_a_cached_fit_equals_a_fresh_one():
    cache = Cache()
    for study in (build_study({1: 1, 2: 2}), build_study({1: 1, 2: 3}), build_study({1: 1, 2: 3}, confidence=0.9)):
        assert fit(study, cache=cache).as_dict() == fit(study).as_dict()


@pytest.mark.parametrize(
    ("names", "expected_names", "expected_span", "unit"),
    [
        (["10", "9"], ["9", "10"], 1, "period"),
        (["2022-07-02", "2020-07"], ["2020-07", "2022-07-02"], 2, "year"),
        (["2022-07-02T08:30:00Z", "2020-07-01 21:00"], ["2020-07-01 21:00", "2022-07-02T08:30:00Z"], 2, "year"),
        (["2022", "2020-07-02"], ["2020-07-02", "2022"], 1.5, "year"),
        (["2012-13", "1999/00", "2010/2011"], ["1999/00", "2010/2011", "2012-13"], 13, "year"),
        (["2012/19", "2010/11"], ["2012/19", "2010/11"], 1, "period"),
        (["1", "1e-05"], ["1e-05", "1"], 1, "period"),
        (["Spring", "Autumn", "2020"], ["Spring", "Autumn", "2020"], 2, "period"),
    ],
)
def test_numbers_and_dates_are_sorted_and_labels_keep_their_order(names, expected_names, expected_span, unit):
    timeline = Timeline.from_names(names)
    assert (timeline.names, timeline.unit) == (expected_names, unit)
    assert timeline.times[-1] - timeline.times[0] == pytest.approx(expected_span, abs=0.01)


@pytest.mark.parametrize(
    ("changes", "expected_text"),
    [
        ({"groups": {"A": {"caught": [9, 3], "period": 1}, "B": {"caught": [9, 3]}}}, "has no period"),
        ({"groups": {"A": {"caught": [9, 3], "period": [1]}}}, "must be a number, an ISO date or a label"),
        ({"area_unit": "acre"}, "is not a unit"),
        ({"area_unit": "km", "density_unit": "ha"}, "cannot be converted"),
    ],
)
def test_invalid_periods_and_units_are_rejected(changes, expected_text):
    with pytest.raises(StudyError, match=expected_text):
        estimate({**build_study({1: 1}), **changes})


def test_the_interval_of_the_trend_covers_the_truth():
    coverage, _ = measure_coverage(Scenario(period_count=5, site_count=1, scatter_sd=0.3), 80, seed=1)
    assert coverage >= 0.88
