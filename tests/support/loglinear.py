"""Helpers that the tests of histories and lists share."""

import itertools
import json
import math

import numpy as np
import pytest
from scipy.optimize import linprog

from tests.support.cases import ROOT


def check_invariants(result):
    """Assert what must hold for any histories or lists."""
    json_rows = json.loads(json.dumps(result.as_dict(), allow_nan=False))["rows"]
    # Two lists or occasions also have the rows of two samples, which are tested separately.
    model_rows = [row for row in result.rows.values() if row.key[0] in "Mj123456789"]
    weighted_rows = [row for row in model_rows if row.weight is not None]
    headline = result.headline
    min_size = result.seen * (1 - 1e-15)
    assert min_size <= headline.lower <= headline.estimate <= headline.upper
    assert math.isfinite(headline.lower)
    for row in model_rows:
        assert row.label and row.explanation
        if math.isfinite(row.estimate):
            assert row.estimate >= min_size
        else:
            assert row.weight is None and json_rows[row.key]["estimate"] is None
    for row in weighted_rows:
        assert math.isfinite(row.aic) and math.isfinite(row.se)
        assert row.lower is None or min_size <= row.lower <= row.estimate <= row.upper
    if weighted_rows:
        assert model_rows[: len(weighted_rows)] == weighted_rows
        assert all(first.aic <= second.aic + 1e-4 for first, second in itertools.pairwise(weighted_rows))
        assert sum(row.weight for row in weighted_rows) == pytest.approx(1)
        average = sum(row.weight * row.estimate for row in weighted_rows)
        assert result.rows["average"].estimate == pytest.approx(average)
        assert headline.estimate == next(iter(result.rows.values())).estimate
    elif "full" not in result.rows:
        assert math.isinf(headline.estimate) and any(note.level == "warning" for note in result.notes)


def load_example(design, name):
    return json.loads((ROOT / "resources" / "examples" / design / f"{name}.unseen").read_text(encoding="utf-8"))


def solve_sparsity_by_linear_programming(design, counts):
    """Return the observed cells that do not vanish, and whether the unseen cell can increase, and decrease, at no cost.

    Row 0 of `design` is the unseen cell.
    """
    positive_rows = design[1:][counts > 0]
    empty_rows = design[1:][counts == 0]
    parameter_count = design.shape[1]
    empty_count = len(empty_rows)
    # Maximize the number of empty cells that a direction decreases, with a slack variable in [0, 1] for each.
    solution = linprog(
        c=np.append(np.zeros(parameter_count), -np.ones(empty_count)),
        A_ub=np.hstack([empty_rows, np.eye(empty_count)]),
        b_ub=np.zeros(empty_count),
        A_eq=np.hstack([positive_rows, np.zeros((len(positive_rows), empty_count))]),
        b_eq=np.zeros(len(positive_rows)),
        bounds=[(None, None)] * parameter_count + [(0, 1)] * empty_count,
    )
    is_kept = np.ones(len(counts), dtype=bool)
    is_kept[counts == 0] = solution.x[parameter_count:] < 0.5

    def can_decrease(objective):
        zeros = np.zeros(empty_count), np.zeros(len(positive_rows))
        return linprog(objective, empty_rows, zeros[0], positive_rows, zeros[1], (-1, 1)).fun < -1e-6

    return is_kept, can_decrease(-design[0]), can_decrease(design[0])
