"""Writes survival-models.json: CJS models by group, time and covariate, with no code from the engine.

python -m tests.reference.plain_survival_models
"""

import json
from pathlib import Path

import numpy as np

from tests.reference.plain_open import EXAMPLE, Z, compute_log_likelihood, maximize

# For each formula: its number of coefficients, and the logit for group g, interval i and covariate x.
FORMULAS = {
    ".": (1, lambda b, g, i, x: b[0]),
    "g": (2, lambda b, g, i, x: b[0] + g * b[1]),
    "flood": (2, lambda b, g, i, x: b[0] + x * b[1]),
    "g+flood": (3, lambda b, g, i, x: b[0] + g * b[1] + x * b[2]),
    "g*flood": (4, lambda b, g, i, x: b[0] + g * b[1] + x * b[2] + g * x * b[3]),
    "g+t": (7, lambda b, g, i, x: b[i] + g * b[6]),
    "g*t": (12, lambda b, g, i, x: b[6 * g + i]),
}
MODELS = [(survival, ".") for survival in FORMULAS] + [("g+flood", "flood"), (".", "g+t"), ("flood", "g*flood")]


def fit_model(study, survival_formula, capture_formula):
    """Return the AIC, the coefficients of survival and their standard errors."""
    survival_size, survival_logit = FORMULAS[survival_formula]
    capture_size, capture_logit = FORMULAS[capture_formula]
    floods = list(enumerate(study["occasion_covariates"]["flood"]))

    def compute_total(params):
        total = 0
        for g, group in enumerate(study["groups"].values()):
            phi = [1 / (1 + np.exp(-survival_logit(params, g, i, x))) for i, x in floods]
            phi = [rate**interval for rate, interval in zip(phi, study["intervals"], strict=True)]
            p = [1 / (1 + np.exp(-capture_logit(params[survival_size:], g, i, x))) for i, x in floods]
            total = total + compute_log_likelihood(group, phi, [1, *p])
        return total

    params, log_likelihood, information = maximize(compute_total, np.zeros(survival_size + capture_size))
    return 2 * params.size - 2 * log_likelihood, params, np.sqrt(np.linalg.inv(information).diagonal())


def build_case():
    example = json.loads(EXAMPLE.with_name("2-sex-and-floods.unseen").read_bytes())
    study = {
        "design": "open",
        "groups": example["groups"],
        "intervals": [1, 1, 2, 1, 0.5, 1],
        "occasion_covariates": {"flood": [0, 10, 35, 0, 28, 5]},
        "compare": {"capture": ["group", "time", "flood"]},
    }
    study["groups"]["Males"]["lost"] = {"1100000": 2, "0010000": 3}
    fits = {f"phi({survival})p({capture})": fit_model(study, survival, capture) for survival, capture in MODELS}
    _, params, errors = fits["phi(g+flood)p(.)"]
    effects = {
        key: {"estimate": value, "se": se, "lower": value - Z * se, "upper": value + Z * se}
        for key, value, se in zip(("group-Males", "flood"), params[1:], errors[1:], strict=False)
    }
    rows = {key: {"aic": aic} for key, (aic, _, _) in fits.items()}
    return {"name": "two groups and a covariate", "study": study, "rows": rows, "additive_effects": effects}


if __name__ == "__main__":
    Path(__file__).with_name("survival-models.json").write_text(f"[\n{json.dumps(build_case())}\n]\n")
