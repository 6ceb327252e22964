"""The jackknife estimators of Burnham and Overton (1978), which assume no particular form of heterogeneity."""

import math
from fractions import Fraction
from functools import cache

from engine.designs.histories import messages
from engine.designs.histories.sufficient_statistics import SufficientStatistics
from engine.results.estimates import Row

_MAX_ORDER = 5


@cache
def compute_jackknife_coefficient(order: int, capture_count: int, occasion_count: int) -> Fraction:
    """Return the weight a_i of the frequency f_i, for r = `order`, i = `capture_count` and t = `occasion_count`:

    a_i = 1 - (1/r!) sum over j = i..r of (-1)^j C(r, j) (t - j)^r C(j, i) / C(t, i).
    """
    r, i, t = order, capture_count, occasion_count
    total = sum((-1) ** j * math.comb(r, j) * (t - j) ** r * math.comb(j, i) for j in range(i, r + 1))
    return 1 - Fraction(total, math.factorial(r) * math.comb(t, i))


def build_jackknife_rows(statistics: SufficientStatistics) -> list[Row]:
    return [_build_row(order, statistics) for order in range(1, min(_MAX_ORDER + 1, statistics.occasion_count))]


def _build_row(order: int, statistics: SufficientStatistics) -> Row:
    """The estimate is the sum of a_i f_i, and its variance is the sum of a_i^2 f_i minus the estimate."""
    key = f"jackknife-{order}"
    label = messages.JACKKNIFE_LABEL.format(order=order)
    # For i > r every a_i is 1.
    coefficients = [compute_jackknife_coefficient(order, i, statistics.occasion_count) for i in range(1, order + 1)]
    # The sums cancel, so they are formed in integers over a common denominator.
    denominator = math.lcm(*(a.denominator for a in coefficients))
    numerators = [a.numerator * denominator // a.denominator for a in coefficients]
    terms = list(zip(numerators, statistics.frequencies[:order], strict=True))
    unseen = sum((a - denominator) * f for a, f in terms) / denominator
    variance = sum(a * (a - denominator) * f for a, f in terms) / denominator**2
    if unseen < 0:
        return Row(key, label, messages.JACKKNIFE_BELOW_SEEN, math.nan)
    se = math.sqrt(variance) if variance >= 0 else None
    return Row(key, label, messages.JACKKNIFE_EXPLANATION, statistics.seen + unseen, se)
