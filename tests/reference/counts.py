"""Writes counts.json: invented studies of removal with effort and of frequencies, computed by brute force.

    python -m tests.reference.counts

The definitions are the manual's. Nothing here uses the engine.
"""

import json
import math
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.optimize import brentq, minimize, minimize_scalar

Z = stats.norm.ppf(0.975)
CV_PRIOR = {0: 0.5, 0.3: 0.16, 0.5: 0.13, 0.7: 0.1, 1: 0.07, 1.4: 0.03, 2: 0.01}
JACKKNIFE_WEIGHTS = [1], [2, -1], [3, -3, 1], [4, -6, 4, -1], [5, -10, 10, -5, 1]


def compute_regression_rows(caught, effort):
    c, e = np.array(caught, float), np.array(effort, float)
    t = stats.t.ppf(0.975, c.size - 2)
    rows = {}
    for key, x, y in (("leslie", c.cumsum() - c, c / e), ("delury", e.cumsum() - e, np.log(c / e))):
        (slope, intercept), covariance = np.polyfit(x, y, 1, cov=True)
        size = -intercept / slope if key == "leslie" else -math.exp(intercept) / slope
        gradient = np.array([-size / slope, -1 / slope if key == "leslie" else size])
        se = math.sqrt(gradient @ covariance @ gradient)
        if key == "leslie":
            # Fieller's limits, at which the line's squared height is t^2 times its variance.
            squared_height = np.polymul([slope, intercept], [slope, intercept])
            lower, upper = sorted(np.roots(squared_height - t * t * covariance.ravel()[[0, 1, 3]] * [1, 2, 1]))
        else:
            lower, upper = size * math.exp(-t * se / size), size * math.exp(t * se / size)
        rows[key] = {"estimate": size, "se": se}
        if size >= c.sum() and slope**2 > t * t * covariance[0, 0]:
            rows[key] |= {"lower": max(lower, c.sum()), "upper": upper}
    return rows


def build_effort_case(caught, effort, max_size):
    c, e = np.array(caught), np.array(effort)

    def profile_log_likelihood(n):
        def compute_loss(log_q):
            return -stats.binom.logpmf(c, n - c.cumsum() + c, 1 - np.exp(-math.exp(log_q) * e)).sum()

        return -minimize_scalar(compute_loss, bounds=(-12, 1), options={"xatol": 1e-10}).fun

    sizes = np.arange(c.sum(), max_size + 1)
    log_likelihood = np.array([profile_log_likelihood(n) for n in sizes])
    interval = sizes[log_likelihood >= log_likelihood.max() - Z * Z / 2]
    posterior = np.exp(log_likelihood - log_likelihood.max())
    posterior /= posterior.sum()
    lower, median, upper = sizes[np.searchsorted(posterior.cumsum(), [0.025, 0.5, 0.975])]
    rows = {
        "mle": {"estimate": sizes[log_likelihood.argmax()]},
        "likelihood": {"lower": interval[0], "upper": interval[-1]},
        "posterior-median": {"estimate": median},
        "posterior-mean": {"estimate": posterior @ sizes},
        "credible": {"lower": lower, "upper": upper},
    }
    study = {"design": "removal", "caught": caught, "effort": effort, "prior": {"upper": max_size}}
    return {"study": study, "rows": rows | compute_regression_rows(caught, effort)}


def build_weight_case(caught, effort):
    study = {"design": "removal", "caught": caught, "effort": effort}
    return {"study": study, "rows": compute_regression_rows(caught, effort)}


# From here on, `f` holds the frequencies f_1, f_2, ...


def list_times_seen(f):
    return np.arange(1, f.size + 1)


def count_sightings(f):
    return f @ list_times_seen(f)


def estimate_chao(f):
    return f.sum() + f[0] ** 2 / (2 * f[1])


def estimate_zelterman(f):
    return f.sum() / (1 - math.exp(-2 * f[1] / f[0]))


def estimate_ace(f):
    rare = f[:10]
    j, sightings = list_times_seen(rare), count_sightings(rare)
    coverage = 1 - f[0] / sightings
    squared_cv = max(rare.sum() / coverage * (rare @ (j * (j - 1))) / (sightings * (sightings - 1)) - 1, 0)
    return f[10:].sum() + rare.sum() / coverage + f[0] / coverage * squared_cv


def estimate_jackknife(weights, f):
    return f.sum() + f[: len(weights)] @ weights


def estimate_geometric(f):
    return f.sum() * count_sightings(f) / (count_sightings(f) - f.sum())


def solve_poisson_rate(f):
    return brentq(lambda rate: rate / (1 - math.exp(-rate)) - count_sightings(f) / f.sum(), 1e-6, 50, xtol=1e-14)


def estimate_poisson(f):
    return f.sum() / (1 - math.exp(-solve_poisson_rate(f)))


def apply_delta_method(estimator, f):
    """Use central differences, and limits that are lognormal in the number unseen plus a half."""
    size, n = estimator(f), f.sum()
    gradient = np.array([(estimator(f + step) - estimator(f - step)) / 2e-3 for step in 1e-3 * np.eye(f.size)])
    se = math.sqrt(f @ gradient**2 - size)
    factor = math.exp(Z * math.sqrt(math.log(1 + (se / (size - n + 0.5)) ** 2)))
    return {
        "estimate": size,
        "se": se,
        "lower": n + (size - n + 0.5) / factor - 0.5,
        "upper": n + (size - n + 0.5) * factor - 0.5,
    }


def compute_prediction_limits(n, lower, estimate, upper, dispersion):
    """Return limits on N, from the limits and the estimate of the expected number unseen."""
    return (
        n + estimate - math.sqrt((estimate - lower) ** 2 + Z * Z * dispersion * lower),
        n + estimate + math.sqrt((upper - estimate) ** 2 + Z * Z * dispersion * estimate),
    )


def compute_gamma_poisson_row(f, chao_row):
    """Sum over a fine grid of the first ratio r, with the prior transformed from the fraction seen."""
    r = np.geomspace(0.002, 20, 40_000)
    rare = f[:10]
    odds, log_weights = [], []
    for v, prior in CV_PRIOR.items():
        relative_probabilities = np.cumprod([r * (1 + j * v * v) / (j + 1) for j in range(10)], axis=0)
        total = relative_probabilities.sum(axis=0)
        # Jeffreys's prior is uniform in this angle.
        angle = -np.arctan(total**-0.5)
        odds.append(1 / total)
        log_weights.append(rare @ np.log(relative_probabilities / total) + np.log(prior * np.gradient(angle)))
    odds = np.array(odds)
    weights = np.exp(log_weights - np.max(log_weights))
    is_moderate = np.array(list(CV_PRIOR)) <= 1
    median_odds = np.quantile(odds[is_moderate], 0.5, weights=weights[is_moderate], method="inverted_cdf")
    expected = rare.sum() * np.quantile(odds, [0.025, 0.5, 0.975], weights=weights, method="inverted_cdf")
    lower, upper = compute_prediction_limits(f.sum(), *expected, 1 + expected[1] / rare.sum())
    return {
        "estimate": round(f.sum() + rare.sum() * median_odds),
        "lower": math.floor(min(lower, chao_row["lower"])),
        "upper": math.ceil(max(upper, chao_row["upper"])),
    }


def compute_negative_binomial_row(f):
    def compute_loss(log_shape, p0):
        shape = math.exp(log_shape)
        return -f @ (stats.nbinom.logpmf(list_times_seen(f), shape, p0 ** (1 / shape)) - math.log(1 - p0))

    options = {"xatol": 1e-9, "fatol": 1e-12}
    optimum = minimize(lambda x: compute_loss(*x), [0.5, 0.3], method="Nelder-Mead", options=options)
    best_p0 = optimum.x[1]

    def score_limit(p0):
        return minimize_scalar(compute_loss, bounds=(-4, 10), args=(p0,)).fun - optimum.fun - Z * Z / 2

    p0 = np.array([brentq(score_limit, 0.01, best_p0), best_p0, brentq(score_limit, best_p0, 0.95)])
    unseen = f.sum() * p0 / (1 - p0)
    lower, upper = compute_prediction_limits(f.sum(), *unseen, 1 / (1 - best_p0))
    return {"estimate": f.sum() + unseen[1], "lower": lower, "upper": upper, "aic": 2 * optimum.fun + 4}


def compute_one_parameter_row(estimator, probabilities, f):
    """The model's variance is the delta method's at the fitted frequencies."""
    aic = 2 - 2 * f @ np.log(probabilities[: f.size])
    return apply_delta_method(estimator, f.sum() * probabilities) | {"aic": aic}


def compute_truncated_rows(f):
    j = np.arange(1, 120)
    rate = solve_poisson_rate(f)
    rows = {
        "geometric": compute_one_parameter_row(estimate_geometric, stats.geom.pmf(j, f.sum() / count_sightings(f)), f),
        "poisson": compute_one_parameter_row(estimate_poisson, stats.poisson.pmf(j, rate) / (1 - math.exp(-rate)), f),
        "negative-binomial": compute_negative_binomial_row(f),
    }
    min_aic = min(row["aic"] for row in rows.values())
    return {key: row | {"delta_aic": row["aic"] - min_aic} for key, row in rows.items()}


def build_frequency_case(counts):
    f = np.array(counts, float)
    estimators = {"chao": estimate_chao, "zelterman": estimate_zelterman, "ace": estimate_ace}
    for weights in JACKKNIFE_WEIGHTS:
        estimators[f"jackknife-{len(weights)}"] = partial(estimate_jackknife, weights)
    rows = {key: apply_delta_method(estimator, f) for key, estimator in estimators.items()}
    rows |= compute_truncated_rows(f)
    rows["uneven"] = compute_gamma_poisson_row(f, rows["chao"])
    study = {"design": "frequencies", "frequencies": {str(times): count for times, count in enumerate(counts, 1)}}
    return {"study": study, "tolerance": "fitted", "rows": rows}


def main():
    cases = {
        "unequal effort": build_effort_case([88, 41, 63, 20, 27], [3, 2, 5, 2.5, 4], 900),
        "few left, unequal effort": build_effort_case([31, 3, 4, 1], [6, 1, 5, 4], 120),
        "by weight": build_weight_case([12.5, 14.25, 6.1, 7.3, 3.05, 3.9], [3, 4.5, 2.5, 4, 2, 3.5]),
        "frequencies": build_frequency_case([212, 131, 70, 36, 17, 9, 3, 2, 1, 0, 0, 1]),
    }
    lines = (json.dumps({"name": name, **case}, default=lambda value: value.item()) for name, case in cases.items())
    Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")


if __name__ == "__main__":
    main()
