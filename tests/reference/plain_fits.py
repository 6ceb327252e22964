"""Reference fits of log-linear models to the full table of histories. They use no engine code."""

import itertools
import math

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import gammaln, xlogy

Z = 1.959963984540054


def build_full_table(t):
    """The full table, with the unseen in row 0."""
    return np.array(list(itertools.product((0, 1), repeat=t)))


def build_study(design, counts):
    """Return a study with `counts` for the rows of `build_full_table`, without row 0."""
    t = len(counts).bit_length()
    return {"design": design, "histories": {f"{i:0{t}b}": int(count) for i, count in enumerate(counts, start=1)}}


def fit_poisson(design, counts):
    """Coefficients, their covariance and the log-likelihood, by iteratively reweighted least squares."""
    means = counts + 0.5
    predictor = np.log(means)
    for _ in range(200):
        root_weights = np.sqrt(means)
        working_response = predictor + counts / means - 1
        theta = np.linalg.lstsq(design * root_weights[:, None], root_weights * working_response, rcond=1e-11)[0]
        previous_predictor = predictor
        predictor = design @ theta
        means = np.maximum(np.exp(predictor), 1e-200)
        if np.abs(predictor - previous_predictor).max() < 1e-10:
            break
    covariance = np.linalg.pinv(design.T * means @ design, rcond=1e-13)
    return theta, covariance, (xlogy(counts, means) - means - gammaln(counts + 1)).sum()


def compute_reference_row(design, counts):
    """Return the expected fields of a row. Column 0 of `design` is the intercept, and row 0 is the unseen cell."""
    theta, covariance, log_likelihood = fit_poisson(design[1:], counts)
    unseen = math.exp(theta[0])
    se = math.sqrt(unseen + unseen**2 * covariance[0, 0])
    return {"estimate": counts.sum() + unseen, "se": se, "aic": 2 * design.shape[1] - 2 * log_likelihood}


def build_multinomial_profile(design, counts):
    """Return the multinomial profile log-likelihood, as a function of N."""

    def log_likelihood(size):
        all_counts = np.append(size - counts.sum(), counts)
        means = np.exp(design @ fit_poisson(design, all_counts)[0])
        return gammaln(size + 1) - gammaln(all_counts[0] + 1) + xlogy(all_counts, means / size).sum()

    return log_likelihood


def build_signed_root(log_likelihood, seen, approximate_mle):
    """Return the signed root of the likelihood-ratio statistic, as a function of N."""
    bounds = (seen, approximate_mle + 5)
    mle = minimize_scalar(lambda size: -log_likelihood(size), bounds=bounds, options={"xatol": 1e-7})
    return lambda size: math.copysign(math.sqrt(2 * max(-mle.fun - log_likelihood(size), 0)), size - mle.x)


def find_crossing(function, level, seen, max_size):
    """Return the smallest N, from `seen` to `max_size`, at which the increasing `function` reaches `level`."""
    if function(seen + 1e-9) >= level:
        return seen
    return brentq(lambda size: function(size) - level, seen + 1e-9, max_size)


def build_hierarchical_design(key, t):
    """Return the design matrix of the hierarchical model `key`, such as "12,3", for `t` lists."""
    terms = {term for part in key.split(",") for n in range(t) for term in itertools.combinations(part, n)}
    table = build_full_table(t)
    return np.array([table[:, [int(j) - 1 for j in term]].prod(axis=1) for term in sorted(terms)], dtype=float).T


HETEROGENEITY_FORMS = {
    "poisson": lambda k: 2.0**k - 1,
    "darroch": lambda k: k**2 / 2,
    "gamma": lambda k: math.log(3.5) - np.log(3.5 + k),
}


def build_full_designs(t):
    table = build_full_table(t)
    k = table.sum(axis=1)
    intercept = np.ones(2**t)
    designs = {"M0": np.c_[intercept, k], "Mt": np.c_[intercept, table]}
    if t > 2:
        for name, form in HETEROGENEITY_FORMS.items():
            designs[f"Mh-{name}"] = np.c_[intercept, k, form(k)]
            designs[f"Mth-{name}"] = np.c_[intercept, table, form(k)]
    return designs
