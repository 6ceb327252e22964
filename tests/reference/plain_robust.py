"""Writes robust.json: the robust design's estimates, computed directly and with no code from the engine.

    python -m tests.reference.plain_robust

Each likelihood is built history by history. A record is a history split into sessions, a count, and whether those
animals were not released.
"""

import json
from collections import Counter
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaln, loggamma
from scipy.stats import norm

from tests.benchmarks.robust_coverage import simulate
from tests.reference.plain_open import SURVIVAL_PRIORS, Z, compute_gradient, compute_log_likelihood, maximize

EXAMPLE = Path(__file__).parents[2] / "resources" / "examples" / "robust" / "0-woodrats.unseen"
NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(20)
# The weight, mean and sd of each component: for occasions, sessions, beta and sigma.
CLOSED_PRIORS = [
    [(0.4, 0, 0.15), (0.6, 0, 0.6)],
    [(0.4, 0, 0.2), (0.6, 0, 0.7)],
    [(0.45, 0, 0.1), (0.3, -0.9, 0.5), (0.25, 0.9, 0.6)],
    [(0.35, 0.15, 0.15), (0.45, 0.7, 0.25), (0.2, 1.4, 0.45)],
]
RECAPTURE_PRIORS = [(0.4, 0.1, 0.3, 0.2, 0), (0.3, -0.2, 1, 0.5, 0), (0.3, 0.5, 1.5, 0.6, 0)]


def inverse_logit(x):
    return 1 / (1 + np.exp(-x))


class Study:
    def __init__(self, study):
        self.lengths = study["session_lengths"]
        self.t = len(self.lengths)
        self.intervals = study.get("intervals", [1] * (self.t - 1))
        self.bounds = list(pairwise(np.cumsum([0, *self.lengths])))
        self.records = []
        for history, count in study["histories"].items():
            lost_count = study.get("lost", {}).get(history, 0)
            for digits, number, is_lost in (
                (history, count - lost_count, False),
                (history[: history.rfind("1") + 1], lost_count, True),
            ):
                if number:
                    self.records.append(([digits[start:stop] for start, stop in self.bounds], number, is_lost))
        # For each session, how many had each pattern. That of an animal not released ends with its last capture.
        self.patterns = [Counter() for _ in range(self.t)]
        self.removed = np.zeros(self.t)
        self.pooled = {"histories": Counter(), "lost": Counter()}
        for sessions, count, is_lost in self.records:
            pooled_history = "".join("1" if "1" in digits else "0" for digits in sessions)
            self.pooled["histories"][pooled_history] += count
            self.pooled["lost"][pooled_history] += count * is_lost
            self.removed[pooled_history.rfind("1")] += count * is_lost
            for patterns, digits in zip(self.patterns, sessions, strict=True):
                if "1" in digits:
                    patterns[digits] += count
        self.seen = np.array([patterns.total() for patterns in self.patterns])

    def split(self, values):
        return [values[start:stop] for start, stop in self.bounds]

    def sum_patterns(self, function):
        return np.array([sum(function(digits) * n for digits, n in each.items()) for each in self.patterns])


def compute_pattern_probability(digits, p):
    probability = 1
    for digit, chance in zip(digits, p, strict=False):
        probability = probability * (chance if digit == "1" else 1 - chance)
    return probability


def compute_tail(study, sessions, is_lost, start, phi, p, leaving=0, staying_away=0):
    """Return the probability of `sessions` from `start` on, for an animal that is present then."""
    present, away, dead = 1, 0, 0
    last = max((index for index, digits in enumerate(sessions) if "1" in digits), default=-1)
    for index in range(start, study.t):
        present = present * compute_pattern_probability(sessions[index], p[index])
        if "1" in sessions[index]:
            away = dead = 0
        if index == study.t - 1 or (is_lost and index == last):
            break
        dead = dead + (1 - phi[index]) * (present + away)
        present, away = (
            phi[index] * ((1 - leaving) * present + (1 - staying_away) * away),
            phi[index] * (leaving * present + staying_away * away),
        )
    return present + away + dead


def compute_p_star(p):
    return [1 - compute_pattern_probability("0" * len(each), each) for each in p]


def find_first(sessions):
    return next(index for index, digits in enumerate(sessions) if "1" in digits)


def build_size_fields(seen, unseen, se):
    factor = np.exp(Z * np.sqrt(np.log(1 + (se / (unseen + 0.5)) ** 2)))
    lower, upper = seen + max((unseen + 0.5) / factor - 0.5, 0), seen + (unseen + 0.5) * factor - 0.5
    return {"estimate": seen + unseen, "se": se, "lower": lower, "upper": upper}


def fit_jolly_seber(study, by_occasion):
    t = study.t
    capture_indices = np.arange(sum(study.lengths)) if by_occasion else np.repeat(np.arange(t), study.lengths)

    def unpack(params):
        p = study.split(inverse_logit(params[2 * t - 1 :])[capture_indices])
        return inverse_logit(params[: t - 1]), p, np.exp(params[t - 1 : 2 * t - 1])

    def compute_value(params):
        phi, p, recruits = unpack(params)
        never = ["0" * length for length in study.lengths]
        value = -sum(recruits[start] * (1 - compute_tail(study, never, False, start, phi, p)) for start in range(t))
        for sessions, count, is_lost in study.records:
            starts = range(find_first(sessions) + 1)
            mean = sum(recruits[start] * compute_tail(study, sessions, is_lost, start, phi, p) for start in starts)
            value = value + count * np.log(mean)
        return value

    def compute_sizes(params):
        phi, _, recruits = unpack(params)
        sizes = [recruits[0]]
        for index in range(t - 1):
            sizes.append(phi[index] * (sizes[-1] - study.removed[index]) + recruits[index + 1])
        return sizes

    start_params = np.concatenate([np.zeros(t - 1), np.log(study.seen / 2), np.zeros(capture_indices.max() + 1)])
    params, value, information = maximize(compute_value, start_params)
    phi, p, recruits = unpack(params)
    sizes = compute_sizes(params)
    gradient = compute_gradient(lambda x: compute_sizes(x)[-1] * (1 - compute_p_star(unpack(x)[1])[-1]), params)
    unseen = sizes[-1] - study.seen[-1]
    first_captures = np.bincount([find_first(each) for each, _, _ in study.records], [n for _, n, _ in study.records])
    return {
        **build_size_fields(
            study.seen[-1], unseen, np.sqrt(gradient @ np.linalg.solve(information, gradient) + unseen)
        ),
        "aic": 2 * params.size - 2 * (value - gammaln(first_captures + 1).sum()),
        "size": sizes,
        "survival": list(phi),
        "capture": [each.mean() for each in p],
        "recruits": list(recruits[1:]),
    }


def fit_kendall(study, gamma_count):
    t = study.t
    captures = study.sum_patterns(lambda digits: digits.count("1"))
    exposures = study.sum_patterns(len)

    def unpack(params):
        gammas = inverse_logit(params[2 * t + 1 :])[[0, -1]] if gamma_count else (0, 0)
        phi = [inverse_logit(params[0]) ** interval for interval in study.intervals]
        return phi, inverse_logit(params[1 : t + 1]), np.exp(params[t + 1 : 2 * t + 1]), gammas

    def compute_value(params):
        phi, p, unseen, gammas = unpack(params)
        value = 0
        for n, y, e, k, chance, f in zip(study.seen, captures, exposures, study.lengths, p, unseen, strict=True):
            value = value + loggamma(n + f + 1) - loggamma(f + 1) + y * np.log(chance)
            value = value + (e + k * f - y) * np.log(1 - chance)
        p_star = [[1 - (1 - chance) ** k] for chance, k in zip(p, study.lengths, strict=True)]
        for sessions, count, is_lost in study.records:
            pooled = ["1" if "1" in digits else "0" for digits in sessions]
            first = find_first(pooled)
            tail = compute_tail(study, pooled, is_lost, first, phi, p_star, *gammas)
            value = value + count * np.log(tail / p_star[first][0])
        return value

    start_params = np.concatenate([np.zeros(t + 1), np.log(study.seen / 4), np.full(gamma_count, -1)])
    params, value, information = maximize(compute_value, start_params)
    phi, p, unseen, gammas = unpack(params)
    se = unseen[-1] * np.sqrt(np.linalg.inv(information)[2 * t, 2 * t])
    row = build_size_fields(study.seen[-1], unseen[-1], se)
    row |= {"aic": 2 * params.size - 2 * value, "size": list(study.seen + unseen), "survival": phi, "capture": list(p)}
    if gamma_count:
        row |= {"emigration": [gammas[0]] * (t - 1), "staying_away": [gammas[1]] * (t - 1)}
    return row


def fit_huggins(study, phi_varies, p_varies):
    t = study.t
    phi_count = t - 1 if phi_varies else 1

    def unpack(params):
        rates = inverse_logit(params)
        phi = [rates[index * phi_varies] ** interval for index, interval in enumerate(study.intervals)]
        return phi, [[rates[phi_count + index * p_varies]] * k for index, k in enumerate(study.lengths)], rates[-1]

    def compute_value(params):
        phi, p, gamma = unpack(params)
        p_star = compute_p_star(p)
        value = 0
        for sessions, count, is_lost in study.records:
            first = find_first(sessions)
            tail = compute_tail(study, sessions, is_lost, first, phi, p, gamma, gamma)
            value = value + count * np.log(tail / p_star[first])
        return value

    params, value, _ = maximize(compute_value, np.zeros(phi_count + (t if p_varies else 1) + 1))
    phi, p, _ = unpack(params)
    return {"aic": 2 * params.size - 2 * value, "survival": phi, "capture": [each[0] for each in p]}


def compute_mtbh_probabilities(patterns, alphas, beta, sigma):
    """Return the probability of each of one session's `patterns`, averaged over the animals."""
    effects = np.multiply.outer(NODES, sigma)
    by_marked = [[inverse_logit(alpha + response + effects) for response in (0, beta)] for alpha in alphas]
    return [
        NODE_WEIGHTS
        @ compute_pattern_probability(digits, [p["1" in digits[:index]] for index, p in enumerate(by_marked)])
        / NODE_WEIGHTS.sum()
        for digits in patterns
    ]


def fit_posterior_component(compute_value, mean, covariance):
    """Return the log evidence, the mode and the covariance under one normal prior."""
    precision = np.linalg.inv(covariance)

    def compute_log_posterior(params):
        deviation = (params.T - mean).T
        return compute_value(params) - (deviation * (precision @ deviation)).sum(axis=0) / 2

    params, value, information = maximize(compute_log_posterior, mean)
    return value - np.linalg.slogdet(information @ covariance)[1] / 2, params, np.linalg.inv(information)


def normalize(log_weights):
    weights = np.exp(np.array(log_weights) - max(log_weights))
    return weights / weights.sum()


def fit_closed_model(study):
    """Return the weight of each component, and its mean and covariance of the sessions' log odds of being missed."""

    def compute_log_odds(params):
        missed = [compute_mtbh_probabilities(["0" * len(each)], each, *params[-2:])[0] for each in study.split(params)]
        return np.array([np.log(chance / (1 - chance)) for chance in missed])

    def compute_value(params):
        value = study.seen @ np.log(1 + np.exp(compute_log_odds(params)))
        for patterns, alphas in zip(study.patterns, study.split(params), strict=True):
            probabilities = compute_mtbh_probabilities(patterns, alphas, *params[-2:])
            value = value + np.array(list(patterns.values())) @ np.log(probabilities)
        return value

    sessions = np.repeat(np.arange(study.t), study.lengths)
    # The engine centres the level on its own starting values, which this is close to.
    level = np.log(1 / (1.3 * study.sum_patterns(len).sum() / study.sum_patterns(lambda x: x.count("1")).sum() - 1))
    fits = []
    for occasion, session, beta, sigma in product(*CLOSED_PRIORS):
        covariance = np.diag([*np.full(sessions.size, occasion[2] ** 2), beta[2] ** 2, sigma[2] ** 2])
        covariance[:-2, :-2] += 1.5**2 + session[2] ** 2 * (sessions[:, None] == sessions)
        mean = np.array([*np.full(sessions.size, level), beta[1], sigma[1]])
        log_evidence, params, covariance = fit_posterior_component(compute_value, mean, covariance)
        gradient = compute_gradient(compute_log_odds, params)
        log_weight = log_evidence + np.log(occasion[0] * session[0] * beta[0] * sigma[0])
        fits.append((log_weight, compute_log_odds(params), 1.1**2 * gradient @ covariance @ gradient.T, params))
    log_weights, means, covariances, params = map(np.array, zip(*fits, strict=True))
    params[:, -1] = np.abs(params[:, -1])
    return normalize(log_weights), means, covariances, normalize(log_weights) @ params


def correct_survival(study, survival, params):
    """Remove half the bias of the Jolly-Seber estimate from the expected count of every history of sessions."""
    t = study.t
    p_star = compute_p_star(study.split(inverse_logit(params[:-2, None] + params[-1] * NODES)))
    entries = [1, *(1 - survival)]
    n, m, r, z = np.zeros((4, t))
    for history in product("01", repeat=t):
        if "1" in history:
            starts = range(find_first(history) + 1)
            tails = (
                entries[i] * compute_tail(study, history, False, i, survival, np.array(p_star)[:, None]) for i in starts
            )
            count = sum(tails) @ NODE_WEIGHTS
            for index, digit in enumerate(history):
                is_marked, is_seen_later = "1" in history[:index], "1" in history[index + 1 :]
                if digit == "1":
                    n[index] += count
                    m[index] += count * is_marked
                    r[index] += count * is_seen_later
                else:
                    z[index] += count * is_marked * is_seen_later
    marked = m[:-1] + n[:-1] * z[:-1] / r[:-1]
    ratios = marked[1:] / (marked - m[:-1] + n[:-1])[:-1] / survival[:-1]
    factor = ratios.prod() ** (-0.5 / sum(study.intervals[:-1]))
    rates = survival ** (1 / np.array(study.intervals))
    return np.minimum(rates * factor, (1 + rates) / 2) ** study.intervals


def fit_survival(study, log_odds, log_odds_covariance):
    """Return the posterior mean of survival across each interval. The median interval must be 1."""
    t = study.t
    times = np.append(0, np.cumsum(study.intervals))[:-1] / sum(study.intervals) - 0.5

    def compute_value(params):
        phi = [inverse_logit(params[index]) ** interval for index, interval in enumerate(study.intervals)]
        return compute_log_likelihood(study.pooled, phi, inverse_logit(params[t - 1 :]))

    fits = []
    for survival, capture in product(SURVIVAL_PRIORS, RECAPTURE_PRIORS):
        mean = np.repeat([float(survival[1]), capture[1]], [t - 1, t])
        covariance = np.zeros((2 * t - 1, 2 * t - 1))
        covariance[: t - 1, : t - 1] = survival[2] ** 2 + survival[3] ** 2 * np.eye(t - 1)
        covariance[: t - 1, : t - 1] += survival[4] ** 2 * np.outer(times, times)
        covariance[t - 1 :, t - 1 :] = capture[2] ** 2 + capture[3] ** 2 * np.eye(t)
        if capture is not RECAPTURE_PRIORS[-1]:
            mean[t - 1 :] -= log_odds
            covariance[t - 1 :, t - 1 :] += log_odds_covariance
        log_evidence, params, _ = fit_posterior_component(compute_value, mean, covariance)
        fits.append((log_evidence + np.log(survival[0] * capture[0]), inverse_logit(params[: t - 1])))
    log_weights, rates = zip(*fits, strict=True)
    return (normalize(log_weights) @ np.array(rates)) ** study.intervals


def fit_headline(study):
    weights, means, covariances, params = fit_closed_model(study)
    mean = weights @ means
    covariance = np.tensordot(weights, covariances, 1) + (weights * (means - mean).T) @ (means - mean)

    def find_unseen(index, probability):
        sds = np.sqrt(covariances[:, index, index])
        log_odds = brentq(lambda x: weights @ norm.cdf((x - means[:, index]) / sds) - probability, -30, 30)
        return study.seen[index] * np.exp(log_odds)

    unseen = np.array([find_unseen(index, 0.5) for index in range(study.t)])
    sizes = study.seen + unseen
    seen, median = study.seen[-1], unseen[-1]
    lower, upper = find_unseen(-1, 0.025), find_unseen(-1, 0.975)
    scatter = Z * Z * (1 + median / seen)
    missed_fraction = inverse_logit(mean[-1])
    survival = correct_survival(study, fit_survival(study, mean, covariance), params)
    return {
        "estimate": sizes[-1],
        "se": sizes[-1] * np.sqrt(missed_fraction**2 * covariance[-1, -1] + missed_fraction / seen),
        "lower": sizes[-1] - np.sqrt((median - lower) ** 2 + scatter * lower),
        "upper": sizes[-1] + np.sqrt((upper - median) ** 2 + scatter * median),
        "size": list(sizes),
        "survival": list(survival),
        "capture": list(
            study.sum_patterns(lambda x: x.count("1")) / (study.sum_patterns(len) + study.lengths * unseen)
        ),
        "recruits": list(np.maximum(sizes[1:] - survival * (sizes - study.removed)[:-1], 0)),
    }


def build_case(name, fields):
    study = Study(fields)
    rows = {"Mtbh": fit_headline(study)}
    for family in (
        {key: fit_jolly_seber(study, key == "Mt") for key in ("M0", "Mt")},
        {f"emigration-{kind}": fit_kendall(study, count) for count, kind in enumerate(("none", "random", "markov"))},
        {f"phi({phi})p({p})": fit_huggins(study, phi == "t", p == "t") for phi, p in product(".t", repeat=2)},
    ):
        min_aic = min(row["aic"] for row in family.values())
        rows |= {key: row | {"delta_aic": row["aic"] - min_aic} for key, row in family.items()}
    return {"name": name, "study": fields, "rows": rows}


if __name__ == "__main__":
    example = json.loads(EXAMPLE.read_bytes())
    example = {key: example[key] for key in ("design", "session_lengths", "histories")}
    scenario = {"lengths": (3, 4, 2, 3, 3), "intervals": (1, 2, 0.5, 1), "removal_rate": 0.1, "leaving": 0.25}
    with_losses, _ = simulate(np.random.default_rng(1), size=300, p=0.35, staying_away=0.5, **scenario)
    cases = [build_case("the example", example), build_case("losses and unequal intervals", with_losses)]
    lines = (json.dumps(case, default=float) for case in cases)
    Path(__file__).with_name("robust.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
