"""The hypergeometric distribution against mpmath and SciPy."""

import mpmath
import pytest
from scipy import stats

from engine.numerics import hypergeometric


@pytest.mark.parametrize(
    "table", [(3, 40, 7, 900), (5000, 7000, 9000, 12300), (4 * 10**13, 10**14, 10**14, 25 * 10**13 + 10**7)]
)
def test_log_probability_keeps_its_precision(table):
    a, b, c, d = table
    with mpmath.workdps(50):
        margins = sum(mpmath.loggamma(x + 1) for x in (a + b, c + d, a + c, b + d))
        expected = margins - sum(mpmath.loggamma(x + 1) for x in (*table, sum(table)))
    assert hypergeometric.log_probability(*map(float, table)) == pytest.approx(float(expected), abs=1e-8)


@pytest.mark.parametrize(
    "table", [(0, 5, 9, 3), (12, 288, 238, 3000), (5000, 7000, 9000, 12000), (5000, 7000, 9000, 13400)]
)
def test_tails_match_scipy(table):
    a, b, c, _ = table
    distribution = stats.hypergeom(sum(table), a + b, a + c)
    assert hypergeometric.compute_tails(*table) == pytest.approx(
        (distribution.cdf(a), distribution.sf(a - 1)), abs=1e-11
    )
