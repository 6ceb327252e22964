"""Repeated samples and removal, against their textbook formulas on a grid of N."""

import math
from fractions import Fraction
from itertools import count

import numpy as np
import pytest
from scipy.special import gammaln, xlogy

from engine import estimate
from engine.simulation.animals import simulate_recaptures, simulate_removals
from engine.simulation.violations import AssumptionViolations

MAX_SIZE = 30_000
PRIOR = {"kind": "power", "exponent": 1, "upper": MAX_SIZE}
Z_95 = 1.959963984540054


def log_binomial(n, k):
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def assert_matches_grid(study, sizes, log_likelihood):
    rows = estimate({**study, "prior": PRIOR}).rows
    posterior = np.exp(log_likelihood - log_likelihood.max()) / sizes
    assert rows["posterior-median"].estimate == sizes[np.searchsorted(posterior.cumsum() / posterior.sum(), 0.5)]
    mle = sizes[log_likelihood >= log_likelihood.max() - 1e-10][-1]
    if mle > MAX_SIZE / 3:
        assert rows["mle"].estimate > MAX_SIZE / 4
        return
    interval_sizes = sizes[log_likelihood >= log_likelihood.max() - Z_95**2 / 2]
    assert (rows["mle"].estimate, rows["likelihood"].lower) == (mle, interval_sizes[0])
    assert min(rows["likelihood"].upper, MAX_SIZE) == interval_sizes[-1]


@pytest.mark.parametrize("seed", range(60))
def test_repeated_samples_match_the_grid(seed):
    generator = np.random.default_rng(seed)
    caught = generator.integers(1, 25, generator.integers(2, 8))
    true_size = int(generator.integers(25, 400))
    (recaptured,) = simulate_recaptures(true_size, caught, AssumptionViolations(), 1, generator)
    unmarked = caught - recaptured
    marked_at_large = unmarked.cumsum() - unmarked
    sizes = np.arange(unmarked.sum(), MAX_SIZE + 1)
    log_terms = log_binomial(sizes[:, None] - marked_at_large, unmarked) - log_binomial(sizes[:, None], caught)
    study = {"design": "schnabel", "caught": caught.tolist(), "recaptured": recaptured.tolist()}
    assert_matches_grid(study, sizes, log_terms.sum(axis=1))


@pytest.mark.parametrize("seed", range(150))
def test_removal_matches_the_grid(seed):
    """In Carle and Strub's notation: k passes, and x is the sum of (k - i) times the catch of pass i."""
    generator = np.random.default_rng(seed)
    k = int(generator.integers(2, 6))
    true_size = int(generator.integers(1, 12 if seed % 2 else 300))
    (caught,) = simulate_removals(true_size, k, generator.uniform(0.1, 0.9), AssumptionViolations(), 1, generator)
    if not caught.any():
        caught[0] = 1
    total = int(caught.sum())
    x = int(caught @ np.arange(k)[::-1])
    sizes = np.arange(total, MAX_SIZE + 1)
    p = total / (k * sizes - x)
    study = {"design": "removal", "caught": caught.tolist()}
    log_likelihood = log_binomial(sizes, total) + xlogy(total, p) + xlogy(k * sizes - x - total, 1 - p)
    assert_matches_grid(study, sizes, log_likelihood)

    def compute_likelihood_ratio(n):
        terms = (Fraction(k * n - x - total + 1 + k - i, k * n - x + 2 + k - i) for i in range(1, k + 1))
        return Fraction(n + 1, n - total + 1) * math.prod(terms)

    expected = next(n for n in count(total) if compute_likelihood_ratio(n) < 1)
    assert estimate(study).rows["carle-strub"].estimate == expected


def test_schnabel_sets_no_upper_limit_without_a_recapture():
    result = estimate({"design": "schnabel", "caught": [10, 12, 9], "recaptured": [0, 0, 0]})
    assert result.as_dict()["rows"]["schnabel"]["upper"] is None


@pytest.mark.parametrize("caught", [[26, 21, 3], [26, 23, 2], [52, 42, 6]])
def test_overdispersion_on_one_degree_of_freedom_keeps_an_upper_limit(caught):
    result = estimate({"design": "removal", "caught": caught})
    assert result.rows["likelihood"].upper < result.model_headline.upper < 2 * sum(caught)


def test_repeated_samples_cap_the_dispersion_on_one_degree_of_freedom():
    result = estimate({"design": "schnabel", "caught": [40, 40, 40], "recaptured": [0, 12, 2]})
    assert result.rows["likelihood"].upper < result.model_headline.upper < 1.5 * result.rows["likelihood"].upper
    (note,) = result.notes
    assert note.code == "overdispersion"
    assert note.parameters["dispersion"] > 1


def test_an_upper_limit_lost_to_overdispersion_is_not_attributed_to_a_slow_decline():
    result = estimate({"design": "removal", "caught": [100, 30, 90, 30]})
    assert result.rows["likelihood"].upper < result.headline.upper == math.inf
    assert "too unevenly" in result.notes[-1].text


@pytest.mark.parametrize("size", [10**6, 10**9, 10**13])
def test_a_slow_decline_in_huge_catches_has_an_estimate(size):
    caught = [round(size * 0.02 * 0.98**index) for index in range(3)]
    assert estimate({"design": "removal", "caught": caught}).headline.estimate == pytest.approx(size, rel=0.1)
