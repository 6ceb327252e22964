"""Writes tag-loss.json: invented double-tagging studies, fitted by numerical maximization of the whole multinomial.

    python -m tests.reference.tag_loss

Nothing here uses the engine.
"""

import json
import math
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit

Z = stats.norm.ppf(0.975)
KEYS = ("marked", "caught", "recaptured", "double_marked", "recaptured_both_tags", "recaptured_one_tag")


def build_case(counts, retention=None, retention_se=None):
    marked, caught, recaptured, double_marked, both_tags, one_tag = counts
    single_fraction = 1 - double_marked / marked
    observed = [recaptured - both_tags - one_tag, both_tags, one_tag, caught - recaptured]

    def compute_loss(logits):
        p, r = expit(logits)
        cells = [p * single_fraction * r, p * (1 - single_fraction) * r**2, 2 * p * (1 - single_fraction) * r * (1 - r)]
        loss = -sum(
            count * math.log(cell) for count, cell in zip(observed, [*cells, 1 - sum(cells)], strict=True) if count
        )
        if retention is not None:
            trial_size = retention * (1 - retention) / retention_se**2
            loss -= trial_size * (retention * math.log(r) + (1 - retention) * math.log(1 - r))
        return loss

    logits = minimize(compute_loss, [-2, 1], method="Nelder-Mead", options={"xatol": 1e-9, "fatol": 1e-12}).x
    steps = 1e-3 * np.eye(2)
    hessian = [
        [sum(s * t * compute_loss(logits + s * u + t * v) for s in (-1, 1) for t in (-1, 1)) / 4e-6 for v in steps]
        for u in steps
    ]
    p, r = expit(logits)
    p_variance = np.linalg.inv(hessian)[0, 0] * (p * (1 - p)) ** 2
    size = marked / p
    se = math.sqrt(marked * (1 - p) / p**2 + (marked / p**2) ** 2 * p_variance)
    factor = math.exp(Z * se / size)
    study = {"design": "two-sample", **dict(zip(KEYS, counts, strict=True))}
    if retention is not None:
        study |= {"retention": retention, "retention_se": retention_se}
    row = {"estimate": size, "se": se, "lower": size / factor, "upper": size * factor, "retention": r}
    return {"study": study, "tolerance": "fitted", "rows": {"tag-loss": row}}


def main():
    cases = {
        "some double tags": build_case((900, 1400, 112, 400, 33, 24)),
        "all double tags": build_case((350, 500, 61, 350, 47, 14)),
        "no pair retained": build_case((600, 800, 40, 400, 0, 9)),
        "known retention": build_case((300, 250, 31, 0, 0, 0), 0.8, 0.05),
        "double tags and known retention": build_case((900, 1400, 112, 400, 33, 24), 0.85, 0.04),
    }
    lines = (json.dumps({"name": name, **case}) for name, case in cases.items())
    Path(__file__).with_name("tag-loss.json").write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")


if __name__ == "__main__":
    main()
