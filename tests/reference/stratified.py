"""Writes stratified.json: invented stratified studies, computed with none of the engine's code.

    python -m tests.reference.stratified

Darroch's likelihood is maximized over all its parameters at once. The headline's posterior is sampled by Metropolis
within Gibbs, given which release is faulty.
"""

import json
import math
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.optimize import brentq, minimize
from scipy.special import expit, log_expit, logit

Z = stats.norm.ppf(0.975)
EXAMPLE = Path(__file__).parents[2] / "resources" / "examples" / "stratified" / "0-smolts.unseen"
# Each is the effect on logit p and on the log number missed, the kernel, and the prior median of the sd.
COMPONENTS = [(1, 0, 0, 0.3), (1, 0, 1, 0.3), (0, 1, 0, 0.3), (0, 1, 1, 0.7), (0, 1, 2, 2.0), (-1, 2, 0, 0.15)]
CHAIN_COUNT = 100


def compute_pooled_rows(marked, unmarked, recaptured):
    total_marked, k = int(marked.sum()), int(recaptured.sum())
    n = int(unmarked.sum()) + k
    bracket = total_marked + n - k, 4 * total_marked * n // k
    lower = brentq(lambda size: stats.hypergeom.cdf(k, int(size), total_marked, n) - 0.025, *bracket)
    upper = brentq(lambda size: stats.hypergeom.sf(k - 1, int(size), total_marked, n) - 0.025, *bracket)
    tables = [
        np.array([recaptured.sum(axis=1), marked - recaptured.sum(axis=1)]),
        np.array([recaptured.sum(axis=0), unmarked]),
    ]
    mixing, proportions = (
        stats.chi2_contingency(table[:, table.any(axis=0)], correction=False).pvalue for table in tables
    )
    chapman = (total_marked + 1) * (n + 1) / (k + 1) - 1
    se = math.sqrt((total_marked + 1) * (n + 1) * (total_marked - k) * (n - k) / ((k + 1) ** 2 * (k + 2)))
    return {
        "petersen": {
            "estimate": total_marked * n / k,
            "se": math.sqrt(total_marked * n * (total_marked - k) * (n - k) / k**3),
            "lower": lower,
            "upper": upper,
            "complete_mixing_p": mixing,
            "equal_proportions_p": proportions,
        },
        "chapman": {"estimate": chapman, "se": se, "lower": chapman - Z * se, "upper": chapman + Z * se},
    }


def compute_darroch_row(marked, unmarked, recaptured):
    rows, columns = marked > 0, unmarked > 0
    m, u, never_seen = recaptured[rows][:, columns], unmarked[columns], (marked - recaptured.sum(axis=1))[rows]

    def compute_loss(params):
        # Squares keep the parameters at or above 0, and let them reach it.
        odds, theta = params[: len(m)] ** 2, params[len(m) :].reshape(m.shape) ** 2
        expected = odds @ theta
        loss = theta.sum() - (m[m > 0] * np.log(theta[m > 0])).sum() + expected.sum() - u @ np.log(expected)
        residual = 1 - u / expected
        theta_gradient = 1 - m / np.where(m > 0, theta, 1) + np.outer(odds, residual)
        return loss, 2 * params * np.append(theta @ residual, theta_gradient)

    start = np.sqrt(np.append(np.full(len(m), u.sum() / m.sum()), m + 0.1))
    params = minimize(compute_loss, start, jac=True, method="BFGS", options={"gtol": 1e-9, "maxiter": 10**5}).x
    hessian = [
        (compute_loss(params + step)[1] - compute_loss(params - step)[1]) / 2e-5 for step in 1e-5 * np.eye(params.size)
    ]
    odds = params[: len(m)] ** 2
    gradient = np.append(2 * params[: len(m)] * never_seen, np.zeros(m.size))
    unseen, seen = never_seen @ odds, marked.sum() + unmarked.sum()
    se = math.sqrt(gradient @ np.linalg.solve(hessian, gradient) + never_seen @ (odds * (1 + odds)))
    factor = math.exp(Z * math.sqrt(math.log(1 + (se / unseen) ** 2)))
    return {"estimate": seen + unseen, "se": se, "lower": seen + unseen / factor, "upper": seen + unseen * factor}


def sample_hierarchical_row(marked, unmarked, recaptured, is_counted, faulty_index):
    """The state of a chain is logit p, the log number missed, the faulty release's error, and the log sds."""
    count, generator = marked.size, np.random.default_rng(1)
    d = np.abs(np.subtract.outer(np.arange(count), np.arange(count))) / (count / 4)
    kernels = np.eye(count), np.exp(-d), (1 + d + d * d / 3) * np.exp(-d)
    covariances = np.array([np.kron(np.outer((y, x), (y, x)), kernels[kernel]) for y, x, kernel, _ in COMPONENTS])
    log_medians = np.log([component[-1] for component in COMPONENTS])
    pooled = logit(recaptured.sum() / marked.sum())
    prior_mean = np.repeat([pooled, np.log(unmarked[is_counted]).mean() - pooled], count)

    def compute_prior(log_sds):
        covariance = 25 * np.kron(np.eye(2), np.ones((count, count))) + np.tensordot(
            np.exp(2 * log_sds), covariances, 1
        )
        constant = np.linalg.slogdet(covariance)[1] + (((log_sds - log_medians) / 0.8) ** 2).sum(axis=1)
        return np.linalg.inv(covariance), constant

    def compute_log_density(state, precision, constant):
        y, x, error = state[:, :count], state[:, count:-1], state[:, -1]
        marked_logits = y + np.outer(error, np.arange(count) == faulty_index)
        deviation = state[:, :-1] - prior_mean
        prior = np.einsum("ci,cij,cj->c", deviation, precision, deviation) + constant + (error + 1.5) ** 2 / 2.25
        marks = log_expit(marked_logits) @ recaptured + log_expit(-marked_logits) @ (marked - recaptured)
        return marks + (unmarked * (x + y) - np.exp(x + y)) @ is_counted - prior / 2

    unit = np.eye(2 * count + 1)
    moves = [0.3 * (unit[j] - unit[count + j] - (j == faulty_index) * unit[-1]) for j in range(count)]
    moves += [2 * unit[count + j] / math.sqrt(unmarked[j] + 8) for j in range(count)] + [0.5 * unit[-1]]
    state = np.tile([*prior_mean[:count], *(np.log(unmarked + 100) - pooled), -1.5], (CHAIN_COUNT, 1))
    log_sds = np.tile(log_medians, (CHAIN_COUNT, 1))
    precision, constant = compute_prior(log_sds)
    density = compute_log_density(state, precision, constant)
    draws = []
    for _ in range(2500):
        for move in moves:
            proposal = state + generator.standard_normal((CHAIN_COUNT, 1)) * move
            new_density = compute_log_density(proposal, precision, constant)
            accept = np.log(generator.random(CHAIN_COUNT)) < new_density - density
            state[accept], density[accept] = proposal[accept], new_density[accept]
        proposal = log_sds + 0.3 * generator.standard_normal(log_sds.shape)
        new_precision, new_constant = compute_prior(proposal)
        new_density = compute_log_density(state, new_precision, new_constant)
        accept = np.log(generator.random(CHAIN_COUNT)) < new_density - density
        log_sds[accept], density[accept] = proposal[accept], new_density[accept]
        precision[accept], constant[accept] = new_precision[accept], new_constant[accept]
        draws.append(state.copy())
    draws = np.concatenate(draws[500::4])
    efficiencies, missed = expit(draws[:, :count]), np.exp(draws[:, count:-1])
    run = marked + unmarked + generator.poisson(np.where(is_counted, missed, missed / (1 - efficiencies)))
    lower, estimate, upper = np.quantile(run.sum(axis=1), [0.025, 0.5, 0.975])
    medians = {"run": np.median(run, axis=0).tolist(), "efficiency": np.median(efficiencies, axis=0).round(5).tolist()}
    return {"estimate": estimate, "lower": lower, "upper": upper, **medians}


def build_case(study, faulty_index=None):
    marked, unmarked, recaptured = (np.array(study[key], float) for key in ("marked", "unmarked", "recaptured"))
    is_counted, unmarked = ~np.isnan(unmarked), np.nan_to_num(unmarked)
    matrix = np.diag(recaptured) if recaptured.ndim == 1 else recaptured
    rows = compute_pooled_rows(marked, unmarked, matrix) | {"darroch": compute_darroch_row(marked, unmarked, matrix)}
    if faulty_index is not None:
        rows["hierarchical"] = sample_hierarchical_row(marked, unmarked, recaptured, is_counted, faulty_index)
    return {"study": {"design": "stratified", **study}, "tolerance": "fitted", "rows": rows}


def main():
    example = json.loads(EXAMPLE.read_text(encoding="utf-8"))
    weekly = {key: example[key] for key in ("marked", "unmarked", "recaptured")}
    rates = [
        recaptured / marked if marked else 1
        for marked, recaptured in zip(weekly["marked"], weekly["recaptured"], strict=True)
    ]
    cases = {
        "a faulty week and a week not sampled": build_case(weekly, int(np.argmin(rates))),
        "square matrix": build_case(
            {
                "marked": [500, 700, 400],
                "unmarked": [900, 2100, 1300],
                "recaptured": [[50, 20, 3], [4, 80, 25], [0, 6, 44]],
            }
        ),
        "more recovery than release strata": build_case(
            {"marked": [600, 800], "unmarked": [700, 1900, 1500, 260], "recaptured": [[45, 30, 6, 0], [0, 52, 61, 14]]}
        ),
        "a marking probability at 1": build_case(
            {
                "marked": [300, 500, 400],
                "unmarked": [1500, 700, 1600],
                "recaptured": [[30, 18, 2], [6, 60, 9], [1, 15, 40]],
            }
        ),
    }
    lines = (json.dumps({"name": name, **case}) for name, case in cases.items())
    Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")


if __name__ == "__main__":
    main()
