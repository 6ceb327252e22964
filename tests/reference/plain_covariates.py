"""Writes covariates.json: Huggins's models for a simulated study, by enumerating every history of each animal.

    python -m tests.reference.plain_covariates

This uses no engine code. Derivatives are finite differences, and the expected information is the variance of the score
over all histories.
"""

import itertools
import json
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, gammaln

OCCASION_COUNT = 4
Z = 1.959963984540054
HISTORIES = np.array(list(itertools.product((0, 1), repeat=OCCASION_COUNT)))
IS_MARKED = HISTORIES.cumsum(axis=1) - HISTORIES > 0


def compute_history_probabilities(theta, x, variant):
    """Return an array of shape (animals, histories). History 0 has no captures."""
    term_count = x.shape[1]
    alpha = theta[:OCCASION_COUNT] if "t" in variant else theta[0]
    beta = theta[-term_count - 1] if "b" in variant else 0
    p = expit(alpha + beta * IS_MARKED + (x @ theta[-term_count:])[:, None, None])
    return np.where(HISTORIES, p, 1 - p).prod(axis=2)


def differentiate(function, theta):
    steps = 1e-5 * np.eye(theta.size)
    return np.stack([(function(theta + step) - function(theta - step)) / 2e-5 for step in steps], -1)


def fit_huggins(history_indices, x, variant):
    """Return the model's row, its coefficients, their standard errors, and 1 / P for each animal."""
    seen = len(history_indices)

    def compute_log_conditionals(theta):
        probabilities = compute_history_probabilities(theta, x, variant)
        return np.log(probabilities[:, 1:] / (1 - probabilities[:, :1]))

    def compute_loss(theta):
        return -compute_log_conditionals(theta)[np.arange(seen), history_indices - 1].sum()

    def compute_size(theta):
        return (1 / (1 - compute_history_probabilities(theta, x, variant)[:, 0])).sum()

    parameter_count = (OCCASION_COUNT if "t" in variant else 1) + (1 if "b" in variant else 0) + x.shape[1]
    solution = minimize(compute_loss, np.zeros(parameter_count), jac="3-point", tol=1e-8)
    theta = solution.x
    scores = differentiate(compute_log_conditionals, theta)
    covariance = np.linalg.inv(np.einsum("ih,iha,ihb->ab", np.exp(compute_log_conditionals(theta)), scores, scores))
    detection = 1 - compute_history_probabilities(theta, x, variant)[:, 0]
    gradient = differentiate(compute_size, theta)
    unseen = compute_size(theta) - seen
    se = np.sqrt(((1 - detection) / detection**2).sum() + gradient @ covariance @ gradient)
    factor = np.exp(Z * np.sqrt(np.log(1 + (se / (unseen + 0.5)) ** 2)))
    poisson_constant = seen * np.log(seen) - seen - gammaln(np.bincount(history_indices) + 1).sum()
    row = {
        "estimate": seen + unseen,
        "se": se,
        "lower": seen + (unseen + 0.5) / factor - 0.5,
        "upper": seen + (unseen + 0.5) * factor - 0.5,
        "aic": 2 * (parameter_count + 1) + 2 * solution.fun - 2 * poisson_constant,
    }
    return row, theta, np.sqrt(covariance.diagonal()), 1 / detection


def main():
    generator = np.random.default_rng(5)
    stage = generator.integers(0, 3, 160)
    weight = generator.normal(20, 3, 160).round(1)
    x = np.column_stack([stage == 1, stage == 2, weight - 20])
    true_theta = np.array([-0.6, -0.2, -0.9, -0.4, -0.5, 0.8, -0.3, 0.15])
    probabilities = compute_history_probabilities(true_theta, x, "tb")
    history_indices = np.array([generator.choice(len(HISTORIES), p=row) for row in probabilities])
    is_seen = history_indices > 0
    history_indices, x, stage, weight = (array[is_seen] for array in (history_indices, x, stage, weight))
    fits = {variant: fit_huggins(history_indices, x, variant) for variant in ("0", "t", "b", "tb")}
    _, theta, standard_errors, inverse_detection = fits["b"]
    effects = zip(("stage-b", "stage-c", "weight"), theta[-3:], standard_errors[-3:], strict=True)
    study = {
        "design": "histories",
        "animals": ["".join(map(str, history)) for history in HISTORIES[history_indices]],
        "covariates": {"stage": ["abc"[index] for index in stage], "weight": weight.tolist()},
        "model": "huggins-b",
    }
    case = {
        "name": "stage and weight",
        "tolerance": "fitted",
        "study": study,
        "rows": {f"huggins-{variant}": row for variant, (row, *_) in fits.items()},
        "quantities": {
            f"effect-{name}": {"estimate": value, "se": se, "lower": value - Z * se, "upper": value + Z * se}
            for name, value, se in effects
        },
        "sizes": {name: inverse_detection[stage == index].sum() for index, name in enumerate("abc")},
    }
    Path(__file__).with_name("covariates.json").write_text(json.dumps([case]) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
