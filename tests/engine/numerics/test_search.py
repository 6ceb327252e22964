"""Root finding over the integers."""

import math

import numpy as np
import pytest

from engine.numerics.search import find_first_positive


@pytest.mark.parametrize("root", [0, 1, 17, 10**6, 10**14 + 3])
def test_a_step_is_found_from_a_poor_guess(root):
    def evaluate_step(x):
        return np.where(x >= root, 1.0, -1.0)

    assert find_first_positive(evaluate_step, 0, math.inf, 500, 3) == root
    assert find_first_positive(evaluate_step, 0, 10**15, 500, 3, is_expensive=True) == root
