"""Quantiles of tabulated distributions and grid posteriors, against SciPy's closed forms."""

import numpy as np
import pytest
from scipy import stats

from engine.inference.grid_posterior import GridPosterior
from engine.inference.quantiles import compute_interval_probabilities, compute_quantiles, find_quantile_indices

PROBABILITIES = compute_interval_probabilities(0.95)


def test_discrete_quantiles_match_the_binomial_distribution():
    cdf = stats.binom.cdf(np.arange(41), 40, 0.3)
    assert find_quantile_indices(cdf, PROBABILITIES).tolist() == stats.binom.ppf(PROBABILITIES, 40, 0.3).tolist()


def test_a_probability_that_equals_a_step_selects_that_step_in_every_row():
    cdf, probabilities = np.array([0.25, 0.5, 0.5, 0.75]), np.array([0, 0.5, 1])
    assert find_quantile_indices(cdf, probabilities).tolist() == [0, 1, 3]
    assert find_quantile_indices(np.tile(cdf, (3, 1)), probabilities, np.arange(3)[:, None]).tolist() == [[0, 1, 3]] * 3


def test_quantiles_outside_the_table_are_its_ends():
    quantiles = compute_quantiles(np.array([10.0, 20]), np.array([0.25, 0.75]), PROBABILITIES)
    assert quantiles.tolist() == [10, 15, 20]


def test_probit_interpolation_is_exact_for_a_normal_distribution():
    values = np.array([-3.0, 1, 4])
    quantiles = compute_quantiles(values, stats.norm.cdf(values), PROBABILITIES, probit=True)
    assert quantiles == pytest.approx(stats.norm.ppf(PROBABILITIES), abs=1e-9)


def test_a_grid_posterior_matches_the_conjugate_beta_posterior():
    edges = np.linspace(0, 1, 2001)
    midpoints = (edges[1:] + edges[:-1]) / 2
    successes, trials = np.array([3, 12]), 20
    # An equal mixture of beta(1, 1) and beta(2, 1).
    prior = np.array([np.ones(midpoints.size), 2 * midpoints])
    log_likelihood = stats.binom.logpmf(successes[:, None], trials, np.tile(midpoints, 2))
    posterior = GridPosterior.from_log_likelihood(log_likelihood, prior, edges)

    evidence = stats.betabinom.pmf(successes[:, None], trials, [1, 2], 1)
    assert posterior.component_probabilities == pytest.approx(evidence / evidence.sum(axis=1, keepdims=True), abs=1e-6)
    conditional = posterior.compute_quantiles(PROBABILITIES, components=np.array([False, True]))
    expected = stats.beta.ppf(PROBABILITIES[:, None], successes + 2, trials - successes + 1)
    assert conditional == pytest.approx(expected, abs=1e-5)
    studies = np.array([1, 0, 1])
    paired = posterior.compute_quantiles(PROBABILITIES, studies)
    assert paired.tolist() == posterior.compute_quantiles(PROBABILITIES)[np.arange(3), studies].tolist()
