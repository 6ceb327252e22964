"""Writes open.json: an open population's estimates, computed directly and with no code from the engine.

    python -m tests.reference.plain_open

The likelihood is built history by history, by summing over when each animal could have arrived and left.
"""

import json
from itertools import product
from pathlib import Path

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, gammaln
from scipy.stats import norm

Z = norm.ppf(0.975)
EXAMPLE = Path(__file__).parents[2] / "resources" / "examples" / "open" / "0-warblers.unseen"
WITH_LOSSES = {
    "design": "open",
    "intervals": [1, 0.5, 2, 1],
    "histories": {
        **{"10000": 61, "11000": 17, "10100": 9, "11100": 11, "10010": 3, "11010": 2, "11110": 4, "10111": 2},
        **{"01000": 38, "01100": 21, "01010": 5, "01110": 6, "01011": 3, "01101": 2, "00100": 49, "00110": 12},
        **{"00101": 5, "00111": 6, "00010": 58, "00011": 24, "00001": 63},
    },
    "lost": {"10000": 6, "11000": 3, "01100": 4, "00110": 2, "00010": 5},
}


def compute_history_probability(history, start, phi, p, is_lost=False):
    """Return the probability of `history` from occasion `start` on, for an animal that is present then."""
    last_capture = history.rfind("1")
    total = 0
    still_present = 1
    for occasion in range(start, len(history)):
        still_present = still_present * (p[occasion] if history[occasion] == "1" else 1 - p[occasion])
        if occasion == last_capture and is_lost:
            return still_present
        survival = phi[occasion] if occasion < len(phi) else 0
        if occasion >= last_capture:
            total = total + still_present * (1 - survival)
        still_present = still_present * survival
    return total


def compute_never_caught(phi, p, arrivals):
    history = "0" * len(p)
    return sum(count * compute_history_probability(history, start, phi, p) for start, count in enumerate(arrivals))


def compute_log_likelihood(study, phi, p, arrivals=None):
    """POPAN or, without `arrivals`, CJS, which is conditional on first capture."""
    value = 0
    first_captures = np.zeros(len(p))
    for history, count in study["histories"].items():
        first = history.index("1")
        first_captures[first] += count
        lost_count = study.get("lost", {}).get(history, 0)
        for number, is_lost in ((count - lost_count, False), (lost_count, True)):
            if arrivals is None:
                value += number * np.log(compute_history_probability(history, first, phi, p, is_lost) / p[first])
            else:
                terms = (
                    arrivals[start] * compute_history_probability(history, start, phi, p, is_lost)
                    for start in range(first + 1)
                )
                value += number * np.log(sum(terms))
    if arrivals is None:
        return value
    return value - sum(arrivals) + compute_never_caught(phi, p, arrivals) - gammaln(first_captures + 1).sum()


def compute_gradient(function, params):
    """Complex-step differentiation. `function` takes a column of parameters for each direction."""
    return np.imag(function(params[:, None] + 1e-30j * np.eye(params.size))) * 1e30


def maximize(function, start_params):
    """Return the maximizing parameters, the maximum and the observed information."""
    solution = minimize(
        lambda x: -function(x), start_params, jac=lambda x: -compute_gradient(function, x), options={"gtol": 1e-8}
    )
    information = [
        (compute_gradient(function, solution.x - shift) - compute_gradient(function, solution.x + shift)) / 2e-5
        for shift in 1e-5 * np.eye(start_params.size)
    ]
    return solution.x, -solution.fun, np.array(information)


def to_natural_scale(params, intervals):
    """Return phi, p and the arrivals, from t - 1 logits of survival, t logits of p and t logs of arrivals."""
    t = len(intervals) + 1
    probabilities = 1 / (1 + np.exp(-params[: 2 * t - 1]))
    phi = [probabilities[index] ** interval for index, interval in enumerate(intervals)]
    return phi, probabilities[t - 1 :], np.exp(params[2 * t - 1 :])


def fit_model(study, intervals, phi_varies, p_varies, has_arrivals):
    """Return the row of one maximum-likelihood model, with None for each value that is not identifiable."""
    t = len(intervals) + 1
    seen = sum(study["histories"].values())
    phi_labels = range(t - 1) if phi_varies else [0] * (t - 1)
    p_labels = range(t - 1, 2 * t - 1) if p_varies else [t - 1] * t
    _, indices = np.unique([*phi_labels, *p_labels, *range(2 * t - 1, 3 * t - 1)], return_inverse=True)

    def unpack(params):
        phi, p, arrivals = to_natural_scale(params[indices], intervals)
        return (phi, p, arrivals) if has_arrivals else (phi, p)

    start_params = np.append(np.zeros(indices.max() + 1 - t), np.full(t, np.log(seen / t)))
    params, log_likelihood, information = maximize(lambda x: compute_log_likelihood(study, *unpack(x)), start_params)
    fitted = unpack(params)
    phi, p = (list(map(float, values)) for values in fitted[:2])
    parameter_count = (t - 1 if phi_varies else 1) + (t - 1 if p_varies else 1) + (t if has_arrivals else 0)
    if p_varies or not has_arrivals:
        p[0] = None
    # Only the product of the last phi and the last p is identifiable if both vary.
    if phi_varies and p_varies:
        phi[-1] = p[-1] = None
        parameter_count -= 1
    row = {"aic": 2 * parameter_count - 2 * log_likelihood, "survival": phi, "capture": p}
    if not has_arrivals:
        return row

    row["arrivals"] = list(map(float, fitted[2][1:]))
    row["size"] = compute_sizes(study, *fitted)
    if p_varies:
        row["size"][0] = row["arrivals"][0] = None
        if phi_varies:
            row["size"][-1] = row["arrivals"][-1] = None
        return row

    unseen = compute_never_caught(*fitted)
    gradient = compute_gradient(lambda x: compute_never_caught(*unpack(x)), params)
    se = np.sqrt(gradient @ np.linalg.solve(information, gradient) + unseen)
    factor = np.exp(Z * np.sqrt(np.log(1 + (se / (unseen + 0.5)) ** 2)))
    limits = {"lower": seen + (unseen + 0.5) / factor - 0.5, "upper": seen + (unseen + 0.5) * factor - 0.5}
    return row | {"estimate": seen + unseen, "se": se, **limits}


def count_occasion_totals(study, occasion):
    """Return n, m, R, r and z."""

    def count_matching(predicate, key="histories"):
        return sum(
            count
            for history, count in study.get(key, {}).items()
            if predicate("1" in history[:occasion], history[occasion] == "1", "1" in history[occasion + 1 :])
        )

    n = count_matching(lambda before, now, after: now)
    return (
        n,
        count_matching(lambda before, now, after: before and now),
        n - count_matching(lambda before, now, after: now and not after, "lost"),
        count_matching(lambda before, now, after: now and after),
        count_matching(lambda before, now, after: before and not now and after),
    )


def compute_sizes(study, phi, p, arrivals):
    sizes = []
    survivors = 0
    for occasion, survival in enumerate([*phi, 0]):
        n, _, released, _, _ = count_occasion_totals(study, occasion)
        missed = (survivors + arrivals[occasion]) * (1 - p[occasion])
        sizes.append(float(n + missed))
        survivors = (missed + released) * survival
    return sizes


def estimate_jolly_seber(study, t):
    n, m, released, r, z = np.array([count_occasion_totals(study, occasion) for occasion in range(t - 1)]).T
    marked = m + (released + 1) * z / (r + 1)
    return {
        "size": [None, *np.maximum((n + 1) * marked / (m + 1), n)[1:], None],
        "survival": [*(marked[1:] / (marked - m + released)[:-1]), None],
        "capture": [None, *(m[1:] / marked[1:]), None],
    }


# The priors of resources/help/open.md: weight, the level's mean and sd, the sd between occasions and the trend's sd.
SURVIVAL_PRIORS = [(0.45, 1, 1.75, 0.8, 0.5), (0.45, 1, 1.75, 0.25, 0), (0.04, 8, 1, 0.15, 0)]
CAPTURE_PRIORS = [(0.25, -0.5, 2, 1, 1), (0.35, -0.5, 2, 0.55, 1), (0.3, -0.5, 2, 0.25, 1), (0.1, -0.5, 2, 0.05, 0.2)]
ARRIVALS_PRIORS = [(0.6, -1.5, 2.5, 1.2, 0), (0.3, -1.5, 2.5, 0.3, 0), (0.1, -9, 1, 0.3, 0)]


def fit_prior_component(study, intervals, priors):
    """Return the log evidence, the number never caught and the sd of its log, then size, survival, p and arrivals."""
    t = len(intervals) + 1
    seen = sum(study["histories"].values())
    times = np.append(0, np.cumsum(intervals)) / sum(intervals) - 0.5
    normals = []
    for (_, level, level_sd, occasion_sd, trend_sd), x in zip(priors, (times[:-1], times, times[1:]), strict=True):
        covariance = level_sd**2 + occasion_sd**2 * np.eye(x.size) + trend_sd**2 * np.outer(x, x)
        normals.append((level, np.linalg.inv(covariance)))

    def compute_log_posterior(params):
        log_initial_size = params[2 * t - 1]
        log_arrival_rates = (params[2 * t :].T - np.log(intervals)).T - log_initial_size
        value = compute_log_likelihood(study, *to_natural_scale(params, intervals))
        value = value - (log_initial_size - np.log(seen)) ** 2 / 200
        blocks = params[: t - 1], params[t - 1 : 2 * t - 1], log_arrival_rates
        for x, (level, precision) in zip(blocks, normals, strict=True):
            value += (np.linalg.slogdet(precision)[1] - ((x - level) * (precision @ (x - level))).sum(axis=0)) / 2
        return value

    start_params = np.append(np.zeros(2 * t - 1), np.full(t, np.log(seen / t)))
    params, log_posterior, information = maximize(compute_log_posterior, start_params)
    phi, p, arrivals = to_natural_scale(params, intervals)
    log_evidence = np.log([prior[0] for prior in priors]).sum() + log_posterior - np.linalg.slogdet(information)[1] / 2
    gradient = compute_gradient(lambda x: np.log(compute_never_caught(*to_natural_scale(x, intervals))), params)
    log_sd = np.sqrt(gradient @ np.linalg.solve(information, gradient))
    series = compute_sizes(study, phi, p, arrivals), expit(params[: t - 1]), p, arrivals[1:]
    return log_evidence, compute_never_caught(phi, p, arrivals), log_sd, *series


def fit_average(study, intervals):
    seen = sum(study["histories"].values())
    combinations = product(SURVIVAL_PRIORS, CAPTURE_PRIORS, ARRIVALS_PRIORS)
    fits = [fit_prior_component(study, intervals, priors) for priors in combinations]
    log_evidence, unseen, log_sd, *series = map(np.array, zip(*fits, strict=True))
    weights = np.exp(log_evidence - log_evidence.max())
    weights /= weights.sum()

    def find_quantile(probability):
        return brentq(lambda x: weights @ norm.cdf(np.log(x / unseen) / (1.1 * log_sd)) - probability, 1e-3, 1e7)

    lower, median, upper = map(find_quantile, (0.025, 0.5, 0.975))
    mean = weights @ unseen
    size, survival_rate, p, arrivals = (weights @ values for values in series)
    return {
        "estimate": seen + median,
        "se": np.sqrt(weights @ ((unseen * log_sd) ** 2 + (unseen - mean) ** 2) + mean),
        "lower": seen + median - np.sqrt((median - lower) ** 2 + Z * Z * lower),
        "upper": seen + median + np.sqrt((upper - median) ** 2 + Z * Z * median),
        "size": list(size),
        "survival": list(survival_rate**intervals),
        "capture": list(p),
        "arrivals": list(arrivals),
    }


def build_case(name, study):
    t = len(next(iter(study["histories"])))
    intervals = study.get("intervals", [1] * (t - 1))
    rows = {"popan": fit_average(study, intervals), "jolly-seber": estimate_jolly_seber(study, t)}
    for prefix, has_arrivals in (("", False), ("popan-", True)):
        family = {
            f"{prefix}phi({phi})p({p})": fit_model(study, intervals, phi == "t", p == "t", has_arrivals)
            for phi, p in product(".t", repeat=2)
        }
        min_aic = min(row["aic"] for row in family.values())
        rows |= {key: row | {"delta_aic": row["aic"] - min_aic} for key, row in family.items()}
    return {"name": name, "study": study, "rows": rows}


if __name__ == "__main__":
    example = {"design": "open", "histories": json.loads(EXAMPLE.read_bytes())["histories"]}
    cases = [build_case("the example", example), build_case("losses and unequal intervals", WITH_LOSSES)]
    Path(__file__).with_name("open.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")
