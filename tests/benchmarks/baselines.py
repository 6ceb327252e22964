"""Textbook implementations, which are timed in the same run as the engine for comparison."""

from itertools import combinations, product

import numpy as np
from scipy import stats


def evaluate_likelihood_grid(study):
    """Return a likelihood interval and posterior quantiles, from SciPy's hypergeometric at every plausible N."""
    marked, caught, recaptured = study["marked"], study["caught"], study["recaptured"]
    sizes = np.arange(marked + caught - recaptured, marked * caught / recaptured * (1 + 10 / recaptured**0.5))
    likelihood = np.exp(stats.hypergeom.logpmf(recaptured, sizes, marked, caught))
    interval_sizes = sizes[likelihood >= 0.1465 * likelihood.max()]
    return interval_sizes[[0, -1]], sizes[np.searchsorted(likelihood.cumsum() / likelihood.sum(), [0.025, 0.5, 0.975])]


def _fit_poisson_regression(columns, counts):
    """Return the intercept, fitted by iteratively reweighted least squares."""
    design = np.column_stack([np.ones(counts.size), columns])
    fitted = counts + 0.1
    for _ in range(25):
        sqrt_weights = np.sqrt(fitted)
        coefficients = np.linalg.lstsq(
            design * sqrt_weights[:, None], (np.log(fitted) + counts / fitted - 1) * sqrt_weights
        )[0]
        previous = fitted
        fitted = np.exp(np.clip(design @ coefficients, -200, 200))
        if np.allclose(previous, fitted, rtol=1e-6, atol=1e-6):
            break
    return coefficients[0]


def _build_full_table(study):
    """Return all 2^t - 1 observable histories, of shape (2^t - 1, t), and the count of each."""
    occasion_count = len(next(iter(study["histories"])))
    table = np.array(list(product((0, 1), repeat=occasion_count))[1:])
    return table, np.array([study["histories"].get("".join(map(str, row)), 0) for row in table], dtype=float)


def fit_history_models(study):
    """Fit the twelve closed-population models on the full table, without Chao's constraints or any interval."""
    table, counts = _build_full_table(study)
    k = table.sum(axis=1, keepdims=True)  # The number of captures.
    first_capture = table.argmax(axis=1)[:, None]
    heterogeneity_terms = [
        k[:, :0],
        2.0**k - 1,
        k**2 / 2,
        -np.log(3.5 + k),
        np.maximum(k - np.arange(2, table.shape[1]), 0),
    ]
    models = [np.hstack([time_term, term]) for time_term in (k, table) for term in heterogeneity_terms]
    behavioral_models = [np.hstack([first_capture, k]), np.hstack([table[:, :1], first_capture, k])]
    return [_fit_poisson_regression(columns, counts) for columns in (*models, *behavioral_models)]


def fit_list_models(study):
    """Fit every hierarchical log-linear model on the full table, one at a time and without intervals."""
    table, counts = _build_full_table(study)
    lists = range(table.shape[1])
    models = [[(index,) for index in lists]]
    for term in (term for order in lists[2:] for term in combinations(lists, order)):
        models += [
            [*model, term] for model in models if all(part in model for part in combinations(term, len(term) - 1))
        ]
    return [
        _fit_poisson_regression(np.column_stack([table[:, term].prod(axis=1) for term in model]), counts)
        for model in models
    ]
