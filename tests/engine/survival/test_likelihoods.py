"""The m-array totals, and the analytic derivatives of the CJS and POPAN likelihoods."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from engine.loglinear.records import Records
from engine.survival.cjs import CjsProcess
from engine.survival.m_array import MArrayTotals
from engine.survival.popan import PopanProcess

HISTORIES = {"1000": 30, "1100": 12, "1010": 5, "1111": 3, "0100": 25, "0101": 4, "0011": 13, "0001": 35}
LOST = {"1000": 2, "1100": 1}


@pytest.fixture
def totals():
    present = np.array([[digit == "1" for digit in history] for history in HISTORIES])
    records = Records(present, np.array(list(HISTORIES.values())), tuple("abcd"), sum(HISTORIES.values()))
    return MArrayTotals.from_records(records, np.array([LOST.get(history, 0) for history in HISTORIES]))


def test_totals_are_the_margins_of_the_m_array(totals):
    m_array = np.zeros((4, 4))
    for history, count in HISTORIES.items():
        captures = [index for index, digit in enumerate(history) if digit == "1"]
        m_array[captures[:-1], captures[1:]] += count
    assert totals.r.tolist() == m_array.sum(axis=1).tolist()
    assert totals.m.tolist() == m_array.sum(axis=0).tolist()
    assert totals.z.tolist() == [m_array[:index, index + 1 :].sum() for index in range(4)]
    assert (totals.n - totals.R).tolist() == [2, 1, 0, 0]


@pytest.mark.parametrize("process_type", [CjsProcess, PopanProcess])
def test_score_is_the_gradient_of_the_log_likelihood(totals, process_type):
    steps = np.array([1, 0.5, 2])
    params = np.random.default_rng(0).normal(size=4 * len(process_type.BLOCK_NAMES))

    def compute_derivatives(params):
        return process_type(params[None], steps).compute_derivatives(totals)

    expected = approx_fprime(params, lambda params: compute_derivatives(params)[0][0])
    assert compute_derivatives(params)[1][0] == pytest.approx(expected, abs=1e-4)
