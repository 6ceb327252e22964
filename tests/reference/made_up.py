"""Write made-up.json: synthetic studies with a reference value for every row, by direct sums and full-table fits.

    python -m tests.reference.made_up

The definitions are those of the manual. Nothing here imports the engine, so an error there cannot be reproduced here.
"""

import itertools
import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.optimize import brentq, minimize_scalar
from scipy.special import gammaln, xlogy

from tests.reference import plain_headlines
from tests.reference.plain_fits import (
    Z,
    build_full_designs,
    build_full_table,
    build_hierarchical_design,
    build_multinomial_profile,
    build_signed_root,
    build_study,
    compute_reference_row,
    find_crossing,
    fit_poisson,
)

MAX_SIZE = 200_000
"""The upper limit of the flat prior on N."""


def log_choose(n, k):
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def compute_likelihood_rows(sizes, log_likelihoods):
    """Return the likelihood and posterior rows, under a flat prior on `sizes`."""
    relative_likelihoods = np.exp(log_likelihoods - log_likelihoods.max())
    interval_sizes = sizes[relative_likelihoods >= math.exp(-Z * Z / 2)]
    posterior = relative_likelihoods / relative_likelihoods.sum()
    lower, median, upper = sizes[np.searchsorted(posterior.cumsum(), [0.025, 0.5, 0.975])]
    order = np.argsort(-posterior)
    hpd_sizes = sizes[order[: np.searchsorted(posterior[order].cumsum(), 0.95) + 1]]
    return {
        "mle": {"estimate": sizes[log_likelihoods.argmax()]},
        "likelihood": {"lower": interval_sizes.min(), "upper": interval_sizes.max()},
        "posterior-mode": {"estimate": sizes[log_likelihoods.argmax()]},
        "posterior-median": {"estimate": median},
        "posterior-mean": {"estimate": posterior @ sizes},
        "credible": {"lower": lower, "upper": upper},
        "hpd": {"lower": hpd_sizes.min(), "upper": hpd_sizes.max()},
    }


def build_schnabel_case(caught, recaptured, released):
    """On each occasion, n are caught, m of them are recaptures, and M in the population are marked beforehand."""
    n, m = np.array(caught), np.array(recaptured)
    marked = np.append(0, np.cumsum(np.array(released) - m)[:-1])
    sizes = np.arange((marked + n - m).max(), MAX_SIZE + 1)
    log_likelihoods = sum(
        log_choose(sizes - M_i, n_i - m_i) - log_choose(sizes, n_i) for M_i, n_i, m_i in zip(marked, n, m, strict=True)
    )
    rows = compute_likelihood_rows(sizes, log_likelihoods)

    numerator = (n * marked).sum()
    recapture_count = m.sum()
    poisson_lower = stats.chi2.ppf(0.025, 2 * recapture_count) / 2
    poisson_upper = stats.chi2.ppf(0.975, 2 * recapture_count + 2) / 2
    rows["schnabel"] = {
        "estimate": numerator / (recapture_count + 1),
        "lower": numerator / (poisson_upper + 1),
        "upper": numerator / (poisson_lower + 1),
    }

    # Schumacher and Eschmeyer: b / a is the slope, 1 / N, of m / n on M through the origin, with weights n.
    a = (n * marked**2).sum()
    b = (m * marked).sum()
    margin = stats.t.ppf(0.975, n.size - 2) * math.sqrt(((m**2 / n).sum() - b * b / a) / (n.size - 2) / a)
    rows["schumacher"] = {"estimate": a / b, "lower": 1 / (b / a + margin), "upper": 1 / (b / a - margin)}

    binomial_test = stats.binomtest(int(recapture_count), int(marked.sum()))
    lower, upper = binomial_test.proportion_ci()
    quantities = {"capture-probability": {"estimate": binomial_test.statistic, "lower": lower, "upper": upper}}
    study = {"design": "schnabel", "caught": caught, "recaptured": recaptured, "released": released}
    return {"study": {**study, "prior": {"upper": MAX_SIZE}}, "rows": rows, "quantities": quantities}


def compute_carle_strub_row(k, total, x):
    """Return the Carle-Strub estimate under a uniform prior on p. See `build_removal_case` for the symbols."""

    def compute_likelihood_ratio(n):
        """Return L(n + 1) / L(n) exactly."""
        return Fraction(n + 1, n - total + 1) * math.prod(
            Fraction(k * n - x - total + 1 + k - i, k * n - x + 2 + k - i) for i in range(1, k + 1)
        )

    n = next(n for n in itertools.count(total) if compute_likelihood_ratio(n) < 1)
    p = total / (k * n - x)
    q = 1 - p
    se = math.sqrt(n * (1 - q**k) * q**k / ((1 - q**k) ** 2 - (p * k) ** 2 * q ** (k - 1)))
    unseen = n - total + 0.5
    factor = math.exp(Z * math.sqrt(math.log(1 + (se / unseen) ** 2)))
    return {"estimate": n, "se": se, "lower": total + int(unseen / factor), "upper": total + int(unseen * factor)}


def build_removal_case(caught):
    """There are k passes with capture probability p, and x is the sum over passes i of (k - i) times the catch."""
    k = len(caught)
    total = sum(caught)
    x = sum((k - i) * catch for i, catch in enumerate(caught, 1))
    sizes = np.arange(total, MAX_SIZE + 1)

    def log_likelihood(p):
        return log_choose(sizes, total) + total * np.log(p) + xlogy(k * sizes - x - total, 1 - p)

    profile = log_likelihood(total / (k * sizes - x))
    rows = compute_likelihood_rows(sizes, profile)
    rows["carle-strub"] = compute_carle_strub_row(k, total, x)
    if k > 3:
        rows["falling"] = plain_headlines.fit_declining_catchability(caught)
    p_estimate = total / (k * rows["mle"]["estimate"] - x)
    lower, upper = (
        brentq(lambda p: log_likelihood(p).max() - profile.max() + Z * Z / 2, p_estimate, bracket_end)
        for bracket_end in (0.01, 0.999)
    )
    return {
        "study": {"design": "removal", "caught": caught, "prior": {"upper": MAX_SIZE}},
        "rows": rows,
        "quantities": {"capture-probability": {"estimate": p_estimate, "lower": lower, "upper": upper}},
    }


def compute_profile_interval(profile, seen, estimate):
    """Return the 95% interval of the log-likelihood `profile`, and its signed root for `compare_models`."""
    root = build_signed_root(profile, seen, estimate)
    lower, upper = (find_crossing(root, level, seen, 30 * estimate) for level in (-Z, Z))
    return {"lower": lower, "upper": upper, "root": root}


def fit_loglinear_model(design, counts):
    row = compute_reference_row(design, counts) | {"parameters": design.shape[1]}
    return row | compute_profile_interval(build_multinomial_profile(design, counts), counts.sum(), row["estimate"])


def fit_behavioral_model(counts, t, *, has_heterogeneity):
    """Fit Mb for t occasions or, with `has_heterogeneity`, Mbh, whose first occasion has a separate probability."""
    table = build_full_table(t)[1:]
    first_occasions = table.argmax(axis=1)
    columns = [np.ones(len(table)), first_occasions, table.sum(axis=1) - 1]
    if has_heterogeneity:
        columns.append(1 - table[:, 0])
    theta, covariance, log_likelihood = fit_poisson(np.column_stack(columns), counts)

    def compute_size(theta):
        a, b, c = np.exp(theta[:3])
        e = np.exp(theta[3]) if has_heterogeneity else 1
        return a * (1 + c) ** (t - 1) * (1 + e * b / (1 + c - b))

    def profile(n):
        first_captures = np.bincount(first_occasions, counts)
        uncaught = n - np.cumsum(first_captures)

        def compute_negative_log_likelihood(p):
            probabilities = np.append(first_captures[0] / n if has_heterogeneity else p, np.full(t - 1, p))
            return -(xlogy(first_captures, probabilities) + xlogy(uncaught, 1 - probabilities)).sum()

        optimum = minimize_scalar(compute_negative_log_likelihood, bounds=(0, 1), options={"xatol": 1e-10})
        return gammaln(n + 1) - gammaln(uncaught[-1] + 1) - optimum.fun

    size = compute_size(theta)
    steps = 1e-6 * np.eye(len(theta))
    gradient = np.array([compute_size(theta + step) - compute_size(theta - step) for step in steps]) / 2e-6
    return {
        "estimate": size,
        "se": math.sqrt(gradient @ covariance @ gradient - size),
        "aic": 2 * len(theta) - 2 * log_likelihood,
        **compute_profile_interval(profile, counts.sum(), size),
        "parameters": len(theta),
    }


def compare_models(rows, counts):
    """Return `rows` with their fit statistics, and the model average of those that have a signed root.

    This removes the working keys "root" and "parameters" from each row.
    """
    seen = counts.sum()
    min_aic = min(row["aic"] for row in rows.values())
    saturated_log_likelihood = stats.poisson.logpmf(counts, counts).sum()
    components = []
    for row in rows.values():
        if "root" in row:
            components.append((math.exp((min_aic - row["aic"]) / 2), row["estimate"], row.pop("root")))
        parameter_count = row.pop("parameters")
        minus_twice_log_likelihood = row["aic"] - 2 * parameter_count
        row["delta_aic"] = row["aic"] - min_aic
        row["bic"] = minus_twice_log_likelihood + parameter_count * math.log(seen)
        row["deviance"] = minus_twice_log_likelihood + 2 * saturated_log_likelihood
        row["df"] = counts.size - parameter_count
    total_weight = sum(weight for weight, _, _ in components)

    def compute_tail_area(n):
        return sum(weight * stats.norm.cdf(root(n)) for weight, _, root in components if weight > 1e-9) / total_weight

    estimate = sum(weight * size for weight, size, _ in components) / total_weight
    lower, upper = (find_crossing(compute_tail_area, level, seen, 10 * estimate) for level in (0.025, 0.975))
    return rows | {"average": {"estimate": estimate, "lower": lower, "upper": upper}}


def compute_jackknife_row(frequencies, t, order):
    """Apply the definition: average the number seen over every way to omit j of t occasions, and extrapolate in j."""

    def compute_seen_fractions(j):
        """Return, for each capture count from 1 to t, the probability of being seen with j occasions omitted."""
        return np.array([1 - math.comb(j, count) / math.comb(t, count) for count in range(1, t + 1)])

    terms = ((-1) ** j * math.comb(order, j) * (t - j) ** order * compute_seen_fractions(j) for j in range(order + 1))
    coefficients = sum(terms) / math.factorial(order)
    estimate = coefficients @ frequencies
    return {"estimate": estimate, "se": math.sqrt(coefficients**2 @ frequencies - estimate)}


def select_chao_design(base_design, counts, t):
    """Return the best-fitting design of Chao's lower bound whose heterogeneity coefficients are all positive."""
    capture_counts = build_full_table(t).sum(axis=1)
    candidates = []
    for knot_count in range(t - 1):
        for knots in itertools.combinations(range(3, t + 1), knot_count):
            design = np.column_stack([base_design, *(np.maximum(capture_counts - knot + 1, 0) for knot in knots)])
            theta, _, log_likelihood = fit_poisson(design[1:], counts)
            if (theta[base_design.shape[1] :] > 0).all():
                candidates.append((log_likelihood, design))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def build_histories_case(t, seed):
    """Simulate 500 individuals on t occasions, with individual and time effects on the logit of capture."""
    generator = np.random.default_rng(seed)
    uniforms = generator.random((500, t))
    logits = generator.normal(size=(500, 1)) + np.linspace(-0.6, -1.1, t)
    caught = uniforms < 1 / (1 + np.exp(-logits))
    counts = np.bincount(caught @ 2 ** np.arange(t)[::-1], minlength=2**t)[1:].astype(float)

    designs = build_full_designs(t)
    designs["Mh-chao"] = select_chao_design(designs["M0"], counts, t)
    designs["Mth-chao"] = select_chao_design(designs["Mt"], counts, t)
    rows = {key: fit_loglinear_model(design, counts) for key, design in designs.items()}
    rows["Mb"] = fit_behavioral_model(counts, t, has_heterogeneity=False)
    rows["Mbh"] = fit_behavioral_model(counts, t, has_heterogeneity=True)
    rows["Mtb"] = plain_headlines.fit_mtb(counts, t) | {"parameters": t + 2}
    rows = compare_models(rows, counts)
    rows["full"] = plain_headlines.fit_mtbh(counts, t)
    frequencies = np.bincount(build_full_table(t)[1:].sum(axis=1), counts)[1:]
    for order in range(1, min(t, 6)):
        rows[f"jackknife-{order}"] = compute_jackknife_row(frequencies, t, order)
    return {"study": build_study("histories", counts), "rows": rows, "tolerance": "fitted"}


def build_three_list_case(counts):
    keys = ("1,2,3", "12,3", "13,2", "1,23", "12,13", "12,23", "13,23", "12,13,23")
    counts = np.array(counts, dtype=float)
    rows = compare_models({key: fit_loglinear_model(build_hierarchical_design(key, 3), counts) for key in keys}, counts)
    rows["full"] = plain_headlines.fit_bayesian_loglinear(counts, 3)
    return {"study": build_study("lists", counts), "rows": rows, "tolerance": "fitted"}


def build_cases():
    return {
        "five visits": build_schnabel_case([34, 47, 29, 52, 41], [0, 4, 8, 13, 19], [34, 47, 29, 52, 41]),
        "visits with losses": build_schnabel_case([120, 95, 143, 88], [0, 11, 31, 22], [112, 90, 131, 88]),
        "three passes": build_removal_case([77, 41, 26]),
        "five passes": build_removal_case([212, 149, 131, 80, 61]) | {"ties": True},
        "six occasions": build_histories_case(6, seed=5),
        "three lists": build_three_list_case([131, 94, 37, 158, 66, 103, 58]),
    }


if __name__ == "__main__":
    cases = build_cases()
    lines = (json.dumps({"name": name, **case}, default=lambda value: value.item()) for name, case in cases.items())
    Path(__file__).with_name("made-up.json").write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")
