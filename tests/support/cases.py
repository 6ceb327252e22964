"""Loading reference cases, and comparing the engine's results with them."""

import json
from pathlib import Path

import pytest

from engine import estimate

ROOT = Path(__file__).parents[2]
PUBLISHED_DIRECTORY = ROOT.parent / "shared" / "data"
FITTED_TOLERANCES = {
    "estimate": {"rel": 1e-4},
    "se": {"rel": 1e-2},
    "lower": {"rel": 2e-3},
    "upper": {"rel": 2e-3},
    "retention": {"rel": 1e-4},
    **{field: {"abs": 0.01} for field in ("aic", "delta_aic", "bic", "deviance", "df")},
}


def load_reference_cases(name):
    """Return the cases of `tests/reference/NAME.json`, which were computed independently of the engine."""
    cases = json.loads((ROOT / "tests" / "reference" / f"{name}.json").read_text(encoding="utf-8"))
    return [pytest.param(case, id=case["name"]) for case in cases]


def load_published_cases(name, label="name"):
    """Return third-party cases from outside the repository, or one skipped case if they are absent.

    `label` is the field of a case that gives its test ID.
    """
    path = PUBLISHED_DIRECTORY / f"{name}.json"
    if not path.exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason="the published data are not beside this checkout"))]
    return [pytest.param(case, id=case[label]) for case in json.loads(path.read_text(encoding="utf-8"))]


def check_case(case):
    """Assert that the result for `case["study"]` has the expected rows and quantities."""
    result = estimate(case["study"]).as_dict()
    rows = result["rows"]
    for key, expected in case.get("quantities", {}).items():
        assert result["quantities"][key] == pytest.approx(expected, rel=1e-4), key
    for key, expected_row in case["rows"].items():
        for field, expected in expected_row.items():
            assert rows[key][field] == _apply_tolerance(case, field, expected), f"{key}.{field}"


def _apply_tolerance(case, field, expected):
    if expected is None:
        return None
    if case.get("tolerance") == "fitted":
        return pytest.approx(expected, **FITTED_TOLERANCES[field])
    if isinstance(expected, int) and expected < 10**9:
        return pytest.approx(expected, abs=1 if case.get("ties") else 0, rel=0)
    return pytest.approx(expected, rel=1e-6)
