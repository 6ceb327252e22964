"""The sensitivity of N to heterogeneity, against the expected counts of populations whose size and spread are known."""

import numpy as np
import pytest
from scipy.special import expit

from engine.api import fit
from engine.results.hidden_heterogeneity import MAX_SD, compute_sizes

TRUE_SIZE = 10**9
SCORES, WEIGHTS = np.polynomial.hermite_e.hermegauss(80)


def build_expected_study(design, occasion_count, mean_logit, sd):
    p = expit(mean_logit + sd * SCORES)
    class_sizes = TRUE_SIZE * WEIGHTS / WEIGHTS.sum()
    new = [round(class_sizes @ (p * (1 - p) ** index)) for index in range(occasion_count)]
    caught = new[0]
    inputs = {
        "two-sample": {"marked": caught, "caught": caught, "recaptured": caught - new[1]},
        "schnabel": {"caught": [caught] * occasion_count, "recaptured": [caught - count for count in new]},
        "removal": {"caught": new},
    }
    return {"design": design, **inputs[design]}


def compute_study_sizes(study, sds):
    result = fit(study)
    return result, compute_sizes(result, result.calibration.sampling, np.array(sds, dtype=float))


@pytest.mark.parametrize("sd", [0.5, 1.1, 2])
@pytest.mark.parametrize("mean_logit", [-4, -1, 1.5])
@pytest.mark.parametrize(("design", "occasion_count"), [("two-sample", 2), ("schnabel", 8), ("removal", 3)])
def test_the_true_sd_gives_the_true_size(design, occasion_count, mean_logit, sd):
    result, sizes = compute_study_sizes(build_expected_study(design, occasion_count, mean_logit, sd), [sd])
    assert result.headline.estimate < TRUE_SIZE
    assert sizes[0, 0] - result.seen == pytest.approx(TRUE_SIZE - result.seen, rel=0.01)


@pytest.mark.parametrize(
    "study",
    [
        {"design": "two-sample", "marked": 10**14, "caught": 10**5, "recaptured": 10**5 // 3},
        {"design": "two-sample", "marked": 10**7, "caught": 10**7, "recaptured": 1},
        {"design": "removal", "caught": [44, 2, 0]},
        {"design": "removal", "caught": [12, 10, 9]},
        {"design": "removal", "weighed": True, "caught": [0.065, 0.025, 0.012, 0.004]},
        {"design": "frequencies", "frequencies": {"1": 2, "9": 500}},
    ],
)
def test_sizes_start_at_the_models_headline_and_never_fall(study):
    result, sizes = compute_study_sizes(study, np.linspace(0, MAX_SD, 21))
    model = result.model_headline
    assert sizes[:, 0] == pytest.approx([model.estimate, model.lower, model.upper], rel=1e-9)
    assert (sizes[:, 1:] >= sizes[:, :-1]).all()
    assert (sizes[1] <= sizes[0]).all() and (sizes[0] <= sizes[2]).all()
