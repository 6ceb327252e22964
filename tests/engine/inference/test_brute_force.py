"""Posteriors and exact coverage against direct enumeration."""

import math

import numpy as np
import pytest
from scipy import stats

from engine import estimate
from engine.api import fit

PRIORS = [
    {"upper": 60_000},
    {"kind": "power", "exponent": 2, "upper": 200_000},
    {"kind": "negative-binomial", "mean": 900, "sd": 700, "upper": 100_000},
]


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("seed", range(12))
def test_posterior_against_a_grid(seed, prior):
    generator = np.random.default_rng(seed)
    marked, caught = map(int, generator.integers(1, 400, 2))
    recaptured = int(generator.integers(0, min(marked, caught) + 1)) // (1 + seed % 3 * 10)
    study = {"design": "two-sample", "marked": marked, "caught": caught, "recaptured": recaptured, "prior": prior}
    rows = estimate(study).rows

    sizes = np.arange(marked + caught - recaptured, prior["upper"] + 1)
    log_weights = stats.hypergeom.logpmf(recaptured, sizes, marked, caught) - prior.get("exponent", 0) * np.log(sizes)
    if "mean" in prior:
        log_weights += stats.nbinom.logpmf(sizes, 900**2 / (700**2 - 900), 900 / 700**2)
    probabilities = np.exp(log_weights - log_weights.max())
    probabilities /= probabilities.sum()
    order = np.argsort(-probabilities)
    highest_density_set = sizes[order[: np.searchsorted(probabilities[order].cumsum(), 0.95) + 1]]
    actual = [rows["credible"].lower, rows["posterior-median"].estimate, rows["credible"].upper]
    assert actual == sizes[np.searchsorted(probabilities.cumsum(), [0.025, 0.5, 0.975])].tolist()
    assert (rows["hpd"].lower, rows["hpd"].upper) == (highest_density_set.min(), highest_density_set.max())
    assert rows["posterior-mean"].estimate == pytest.approx(probabilities @ sizes, rel=1e-8)


def enumerate_coverage(outcomes, true_size):
    coverage = {}
    for study, probability in outcomes:
        for key, row in fit(study).rows.items():
            if row.lower is not None:
                coverage[key] = coverage.get(key, 0) + probability * (row.lower <= true_size <= row.upper)
    return coverage


@pytest.mark.parametrize("prior", [{}, *PRIORS])
@pytest.mark.parametrize(("marked", "caught", "true_size"), [(40, 30, 500), (12, 9, 20), (900, 700, 2500)])
def test_two_sample_coverage_against_every_outcome(marked, caught, true_size, prior):
    study = {"design": "two-sample", "marked": marked, "caught": caught, "prior": prior}
    probabilities = stats.hypergeom.pmf(np.arange(caught + 1), true_size, marked, caught)
    outcomes = [
        ({**study, "recaptured": k}, probability) for k, probability in enumerate(probabilities) if probability > 1e-10
    ]
    rows = estimate({**study, "recaptured": marked * caught // true_size, "assumed": true_size}).rows
    for key, expected in enumerate_coverage(outcomes, true_size).items():
        assert rows[key].coverage == pytest.approx(expected, abs=1e-8), key


@pytest.mark.parametrize("prior", [{}, {"upper": 170}, PRIORS[1]])
@pytest.mark.parametrize(("sample_size", "first"), [(2, 1), (5, 1), (3, None), (6, None)])
def test_serial_coverage_against_every_outcome(sample_size, first, prior):
    true_size, study = 150, {"design": "serials", "first": first, "prior": prior}
    outcomes = []
    for maximum in range(sample_size, true_size + 1):
        sample_count = (
            math.comb(maximum - 1, sample_size - 1)
            if first
            else (true_size - maximum + 1) * math.comb(maximum - 2, sample_size - 2)
        )
        outcomes.append(
            ({**study, "serials": [*range(1, sample_size), maximum]}, sample_count / math.comb(true_size, sample_size))
        )
    rows = estimate({**outcomes[100][0], "assumed": true_size}).rows
    for key, expected in enumerate_coverage(outcomes, true_size).items():
        # The last two widen the headline for these bunched serials. They depend on more than the extremes.
        if not key.startswith(("bootstrap", "either-reading", "uneven-sampling")):
            assert rows[key].coverage == pytest.approx(expected, abs=1e-8), key


def test_bootstrap_coverage_against_simulation():
    result = estimate({"design": "serials", "serials": [6, 17, 49, 75, 46, 71, 26, 66, 28, 74], "assumed": 100})
    samples = np.sort(np.random.default_rng(1).random((100_000, 100)).argsort()[:, :10] + 1.0)
    for key in ("bootstrap-mle", "bootstrap-goodman"):
        lower, upper = result.interval_methods[key].compute_limits(samples)
        assert result.rows[key].coverage == pytest.approx(np.mean((lower <= 100) & (upper >= 100)), abs=0.006)
