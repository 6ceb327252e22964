"""The headline models as the manual defines them, by general optimizers and finite differences, with no engine code."""

import itertools
import math

import numpy as np
from scipy import stats
from scipy.optimize import brentq, minimize
from scipy.special import expit, gammaln, logit, xlogy

from tests.reference.plain_fits import Z, build_full_table


def differentiate(function, theta, step=1e-3):
    return np.array([function(theta + h) - function(theta - h) for h in step * np.eye(theta.size)]) / (2 * step)


def maximize(function, start):
    """Return the maximizer of `function`, and the inverse of minus its Hessian there."""
    theta = minimize(lambda x: -function(x), start, jac=lambda x: -differentiate(function, x, 1e-5), tol=1e-7).x
    return theta, np.linalg.inv(-differentiate(lambda x: differentiate(function, x), theta))


def compute_laplace_quantiles(log_likelihood, priors, compute_start, compute_log_quantity):
    """Return the 2.5%, 50% and 97.5% posterior quantiles of a quantity.

    `priors` are pairs of a weight and a normal distribution. `compute_log_quantity(theta)` returns the log of the
    quantity and an additional variance for it.
    """
    components = []
    for weight, prior in priors:
        start = compute_start(prior.mean)
        theta, covariance = maximize(lambda x, prior=prior: log_likelihood(x) + prior.logpdf(x), start)
        log_evidence = log_likelihood(theta) + prior.logpdf(theta) + np.linalg.slogdet(covariance)[1] / 2
        gradient = differentiate(lambda x: compute_log_quantity(x)[0], theta)
        mean, extra_variance = compute_log_quantity(theta)
        components.append((math.log(weight) + log_evidence, mean, gradient @ covariance @ gradient + extra_variance))
    log_weights, means, variances = np.array(components).T
    weights = np.exp(log_weights - log_weights.max())

    def compute_cdf_error(x, probability):
        return weights @ stats.norm.cdf(x, means, np.sqrt(variances)) / weights.sum() - probability

    return np.exp([brentq(compute_cdf_error, -50, 50, probability) for probability in (0.025, 0.5, 0.975)])


def build_headline(seen, expected_unseen, dispersion):
    lower, median, upper = expected_unseen
    below = math.sqrt((median - lower) ** 2 + Z * Z * dispersion * lower)
    above = math.sqrt((upper - median) ** 2 + Z * Z * dispersion * median)
    return {"estimate": seen + median, "lower": int(seen + median - below), "upper": math.ceil(seen + median + above)}


def fit_bayesian_loglinear(counts, t):
    """Return the headline for `t` lists."""
    terms = [term for order in range(4) for term in itertools.combinations(range(t), order)]
    design = np.array([[all(row[j] for j in term) for term in terms] for row in build_full_table(t)[1:]], dtype=float)
    orders = np.array(list(map(len, terms)))
    is_pair = orders == 2

    def log_likelihood(theta):
        return counts @ design @ theta - np.exp(design @ theta).sum() + np.log(expit(-theta[orders == 1])).sum()

    priors = []
    for pair_sd in (0.15, 0.4, 1):
        sds = np.array([50, 50, pair_sd, 0.35 * (0.5 + pair_sd)])[orders]
        covariance = np.diag(sds**2) + 0.4**2 * np.outer(is_pair, is_pair)
        priors.append((1, stats.multivariate_normal(np.where(is_pair, 0.35, 0), covariance)))
    expected_unseen = compute_laplace_quantiles(
        log_likelihood, priors, lambda mean: mean + np.where(orders == 0, 4.0, 0), lambda theta: (theta[0], 0.3**2)
    )
    return build_headline(counts.sum(), expected_unseen, 1)


def compute_history_probabilities(t, alphas, beta, sigma):
    """Return the probability of each history under Mtbh. History 0 has no captures."""
    table = build_full_table(t)
    z, weights = np.polynomial.hermite_e.hermegauss(40)
    p = expit(alphas + beta * (table.cumsum(axis=1) - table > 0) + sigma * z[:, None, None])
    return weights @ np.where(table, p, 1 - p).prod(axis=2) / weights.sum()


def compute_conditional_log_likelihood(counts, probabilities):
    return counts @ np.log(probabilities[1:] / (1 - probabilities[0]))


def fit_mtbh(counts, t):
    """Return the Mtbh headline for `t` occasions."""
    table = build_full_table(t)[1:]
    seen = counts.sum()
    caught = counts @ table
    k = table.sum(axis=1)
    approximate_size = seen * (caught.sum() + 1) / (counts @ np.where(k > 1, k, 0) + 1) + 1
    level = logit((caught + caught.mean() / 5) / 1.2 / approximate_size).mean()
    priors = []
    for (alpha_weight, alpha_sd), (beta_weight, beta, beta_sd), (sigma_weight, sigma, sigma_sd) in itertools.product(
        [(0.4, 0.15), (0.6, 0.6)],
        [(0.4, 0, 0.1), (0.42, -1.1, 0.3), (0.18, 0.9, 0.6)],
        [(0.45, 0.15, 0.15), (0.4, 0.7, 0.25), (0.15, 1.4, 0.45)],
    ):
        covariance = np.diag([alpha_sd**2] * t + [beta_sd**2, sigma_sd**2])
        covariance[:t, :t] += 1.5**2
        prior = stats.multivariate_normal([level] * t + [beta, sigma], covariance)
        priors.append((alpha_weight * beta_weight * sigma_weight, prior))

    def compute_probabilities(theta):
        return compute_history_probabilities(t, theta[:t], *theta[t:])

    def log_likelihood(theta):
        return compute_conditional_log_likelihood(counts, compute_probabilities(theta))

    def compute_log_odds(theta):
        return logit(compute_probabilities(theta)[0]), 0.2**2 + (0.35 * theta[-1]) ** 2

    odds = compute_laplace_quantiles(log_likelihood, priors, np.array, compute_log_odds)
    return build_headline(seen, seen * odds, 1 + odds[1])


def fit_mtb(counts, t):
    """Return the row of Mtb for `t` occasions."""
    seen = counts.sum()

    def compute_probabilities(theta):
        return compute_history_probabilities(t, theta[:t], theta[t], 0)

    def log_likelihood(theta):
        return compute_conditional_log_likelihood(counts, compute_probabilities(theta))

    theta, covariance = maximize(log_likelihood, np.full(t + 1, -0.5))
    never_caught = compute_probabilities(theta)[0]
    gradient = differentiate(lambda x: seen / (1 - compute_probabilities(x)[0]), theta)
    unseen = seen * never_caught / (1 - never_caught)
    se = math.sqrt(seen * never_caught / (1 - never_caught) ** 2 + gradient @ covariance @ gradient)
    factor = math.exp(Z * math.sqrt(math.log(1 + (se / (unseen + 0.5)) ** 2)))
    means = seen * compute_probabilities(theta)[1:] / (1 - never_caught)
    return {
        "estimate": seen + unseen,
        "se": se,
        "lower": seen + (unseen + 0.5) / factor - 0.5,
        "upper": seen + (unseen + 0.5) * factor - 0.5,
        "aic": 2 * (t + 2) - 2 * (xlogy(counts, means) - means - gammaln(counts + 1)).sum(),
    }


def fit_declining_catchability(caught):
    """Return the removal headline, in which catchability may decline, for the catch on each pass."""
    pass_count = len(caught)
    total = sum(caught)
    p = np.linspace(0, 1, 20_001)[1:-1]
    escape = (1 - p[:, None]) ** pass_count
    effort_fraction = np.arange(pass_count + 1) / pass_count
    posterior = np.zeros(p.size)
    for cv, weight in ((0, 0.5), (0.3, 0.17), (0.5, 0.15), (0.7, 0.11), (1, 0.07)):
        remaining = (
            (1 + (escape ** -(cv * cv) - 1) * effort_fraction) ** (-1 / cv**2) if cv else escape**effort_fraction
        )
        posterior += weight * np.exp(np.log(-np.diff(remaining) / (1 - escape)) @ caught + total * math.log(pass_count))
    p_quantiles = p[np.searchsorted(posterior.cumsum() / posterior.sum(), [0.975, 0.5, 0.025])]
    never_caught = (1 - p_quantiles) ** pass_count
    odds = never_caught / (1 - never_caught)
    headline = build_headline(total, total * odds, 1 + odds[1])
    return {**headline, "estimate": round(headline["estimate"])}
