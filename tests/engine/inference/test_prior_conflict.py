"""Posteriors against direct sums over every N, with priors that agree with the data and priors that do not."""

import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import gammaln, xlogy

from engine import estimate
from tests.benchmarks import studies
from tests.support.cases import check_case, load_reference_cases

MAX_SIZE = 60_000


def log_choose(n, k):
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def tabulate_serials_likelihood(study):
    serials = study["serials"]
    if study["first"]:
        sizes = np.arange(max(serials), MAX_SIZE + 1)
        return sizes, -log_choose(sizes, len(serials))
    spread = max(serials) - min(serials)
    sizes = np.arange(spread + 1, MAX_SIZE + 1)
    return sizes, np.log(sizes - spread) - log_choose(sizes, len(serials))


def tabulate_removal_likelihood(study):
    k, total = len(study["caught"]), sum(study["caught"])
    sizes = np.arange(total, MAX_SIZE + 1)
    trials = k * sizes - sum((k - i) * count for i, count in enumerate(study["caught"], 1))
    p = total / trials
    return sizes, log_choose(sizes, total) + total * np.log(p) + xlogy(trials - total, 1 - p)


def tabulate_recapture_likelihood(caught, recaptured):
    unmarked = np.subtract(caught, recaptured)
    marked_before = unmarked.cumsum() - unmarked
    sizes = np.arange(unmarked.sum(), MAX_SIZE + 1)
    occasions = zip(marked_before, unmarked, caught, strict=True)
    return sizes, sum(log_choose(sizes - m, u) - log_choose(sizes, c) for m, u, c in occasions)


def tabulate_likelihood(study):
    """Return every possible N up to `MAX_SIZE`, and log L at each."""
    if study["design"] == "serials":
        return tabulate_serials_likelihood(study)
    if study["design"] == "removal":
        return tabulate_removal_likelihood(study)
    if study["design"] == "two-sample":
        return tabulate_recapture_likelihood([study["marked"], study["caught"]], [0, study["recaptured"]])
    return tabulate_recapture_likelihood(study["caught"], study["recaptured"])


def tabulate_posterior(study):
    sizes, log_weights = tabulate_likelihood(study)
    prior = study["prior"]
    if prior["kind"] == "negative-binomial":
        mean, variance = prior["mean"], prior["sd"] ** 2
        log_weights += stats.nbinom.logpmf(sizes, mean**2 / (variance - mean), mean / variance)
    log_weights -= prior.get("exponent", 0) * np.log(sizes)
    weights = np.exp(log_weights - log_weights.max())
    return sizes, weights / weights.sum()


def check_against_direct_sums(study):
    result = estimate(study)
    rows = result.rows
    sizes, probabilities = tabulate_posterior(study)
    quantiles = rows["credible"].lower, rows["posterior-median"].estimate, rows["credible"].upper
    assert quantiles == pytest.approx(sizes[np.searchsorted(probabilities.cumsum(), [0.025, 0.5, 0.975])], abs=1)
    mode_index = int(rows["posterior-mode"].estimate - sizes[0])
    assert probabilities[mode_index] == pytest.approx(probabilities.max(), rel=1e-8)
    assert rows["posterior-mean"].estimate == pytest.approx(probabilities @ sizes, rel=1e-6)
    order = np.argsort(-probabilities, kind="stable")
    expected_set = set(sizes[order[: np.searchsorted(probabilities[order].cumsum(), 0.95) + 1]].tolist())
    intervals = rows["hpd"].pieces or [(rows["hpd"].lower, rows["hpd"].upper)]
    actual_set = {n for lower, upper in intervals for n in range(lower, upper + 1)}
    assert len(expected_set ^ actual_set) <= 2
    return result


@pytest.mark.parametrize("case", load_reference_cases("prior-conflict"))
def test_a_bimodal_posterior_has_the_higher_mode_and_a_conflict_warning(case):
    check_case(case)
    assert any(note.level == "warning" and note.code == "prior-conflict" for note in estimate(case["study"]).notes)


@pytest.mark.parametrize("design", ["two-sample", "schnabel", "removal", "serials"])
@pytest.mark.parametrize("seed", range(24))
def test_any_prior_matches_direct_sums(design, seed, monkeypatch):
    generator = np.random.default_rng(seed)
    monkeypatch.setattr(studies, "GENERATOR", generator)
    study = studies.simulate_study(design, "small")
    if design == "serials":
        study = study | {"first": None if seed % 2 else 1}
    mean = 10 ** generator.uniform(1, 4)
    sd = math.sqrt(mean) + mean * 10 ** generator.uniform(-2, 0.3)
    if seed % 6 == 0:
        prior = {"kind": "flat"}
    elif seed % 6 == 1:
        prior = {"kind": "power", "exponent": generator.uniform(0, 30)}
    else:
        prior = {"kind": "negative-binomial", "mean": mean, "sd": sd}
    check_against_direct_sums(study | {"prior": {**prior, "upper": MAX_SIZE}})


def test_a_highest_density_set_can_be_two_intervals():
    prior = {"kind": "negative-binomial", "mean": 500, "sd": 250}
    result = check_against_direct_sums({"design": "removal", "caught": [14, 3], "prior": prior})
    first, second = result.as_dict()["rows"]["hpd"]["pieces"]
    row = result.rows["hpd"]
    assert row.lower == first[0] <= first[1] < second[0] - 1 < second[1] == row.upper
    (note,) = (note for note in result.notes if note.code == "prior-conflict")
    assert note.parameters["pieces"] in note.text


def test_a_prior_that_agrees_gives_no_warning():
    prior = {"kind": "negative-binomial", "mean": 5000, "sd": 2000}
    assert not estimate({"design": "two-sample", "marked": 300, "caught": 250, "recaptured": 12, "prior": prior}).notes
