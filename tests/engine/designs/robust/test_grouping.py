"""A robust design in groups."""

import json
from collections import Counter

import pytest

from engine import estimate
from engine.api import fit
from resources import RESOURCE_DIRECTORY

EXAMPLE = json.loads((RESOURCE_DIRECTORY / "examples" / "robust" / "1-two-plots.unseen").read_bytes())


def test_the_groups_are_added_within_each_session():
    output = estimate(EXAMPLE).as_dict()
    assert list(output["periods"]) == EXAMPLE["names"]
    for name, period in output["periods"].items():
        parts = [group["periods"][name] for group in output["groups"].values()]
        assert period["seen"] == sum(part["seen"] for part in parts)
        assert period["headline"]["estimate"] == pytest.approx(sum(part["headline"]["estimate"] for part in parts))
    assert output["headline"] == period["headline"]
    assert output["seen"] == sum(group["seen"] for group in output["groups"].values())
    for name, subtotal in output["subtotals"]["Group"].items():
        group = output["groups"][name]
        assert subtotal["seen"] == group["seen"]
        assert subtotal["quantities"]["trend"] == pytest.approx(group["quantities"]["trend"])


def test_survival_is_compared_between_the_groups():
    result = estimate(EXAMPLE | {"occasion_covariates": {"rain": [3, 1, 2]}})
    assert result.rows["phi(g)p(.)"].delta_aic == 0 < result.rows["phi(rain)p(.)"].delta_aic
    assert result.quantities["effect-survival-group-Fenced"].lower > 0


def test_the_total_trend_follows_the_intervals():
    equal, doubled = (fit(EXAMPLE | {"names": None, "intervals": [gap] * 3}).quantities["trend"] for gap in (1, 2))
    assert doubled.estimate == pytest.approx(equal.estimate**0.5)


def test_a_session_that_one_group_lacks_does_not_look_like_a_fall():
    shortened = Counter()
    for history, count in EXAMPLE["groups"]["Fenced"]["histories"].items():
        shortened[history[:15].ljust(20, "0")] += count * ("1" in history[:15])
    result = fit(EXAMPLE | {"groups": EXAMPLE["groups"] | {"Fenced": {"histories": +shortened}}})
    assert "sites-missing" in [note.code for note in result.notes]
    assert result.quantities["change"].estimate > 0.5
    assert result.headline.estimate == result.groups.by_name["Grazed"].summary.headline.estimate
