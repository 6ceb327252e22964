"""The log-linear forms of heterogeneity (Baillargeon and Rivest 2007), and when each has a finite estimate.

A form adds terms in k, the number of captures, to the log mean of a history.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.designs.histories.sufficient_statistics import SufficientStatistics
from engine.numerics.arrays import FloatArray


@dataclass(frozen=True)
class HeterogeneityForm:
    name: str
    build_columns: Callable[[FloatArray], FloatArray]
    """From k = 0..t, of shape (t + 1, 1), to the form's columns of the design matrix."""


HOMOGENEOUS = HeterogeneityForm("", lambda k: k[:, :0])
CHAO = HeterogeneityForm("chao", lambda k: np.maximum(k - np.arange(3, len(k)) + 1, 0))
POISSON = HeterogeneityForm("poisson", lambda k: 2**k - 1)
DARROCH = HeterogeneityForm("darroch", lambda k: k**2 / 2)
GAMMA = HeterogeneityForm("gamma", lambda k: math.log(3.5) - np.log(3.5 + k))


def build_design_matrices(forms: Sequence[HeterogeneityForm], frequencies: FloatArray) -> FloatArray:
    """Return an array of shape (forms, t + 1, coefficients), given `frequencies` f_1..f_t.

    The rows are k = 0..t. The columns are the intercept, k and the form's columns, padded with zeros. A linear function
    of k is subtracted from the form's columns so that they are 0 in the two largest cells. That changes no fit, and
    preserves the precision of cells with a few animals beside cells with trillions.
    """
    k = np.arange(frequencies.size + 1.0)[:, None]
    largest_k, second_largest_k = np.argsort(-frequencies, kind="stable")[:2] + 1
    observed_k = np.flatnonzero(frequencies) + 1
    blocks = [form.build_columns(k) for form in forms]
    designs = np.zeros((len(forms), len(k), 2 + max(block.shape[1] for block in blocks)))
    designs[:, :, :1] = 1
    designs[:, :, 1:2] = k - largest_k
    for design, form, block in zip(designs, forms, blocks, strict=True):
        columns = block
        if form is CHAO:
            # The coefficient of a knot outside the observed range of k would be at its bound of 0.
            columns = block[:, max(observed_k[0] - 1, 0) : max(observed_k[-1] - 2, 0)]
        rise = columns[second_largest_k] - columns[largest_k]
        linear_part = columns[largest_k] + (k - largest_k) / (second_largest_k - largest_k) * rise
        design[:, 2 : 2 + columns.shape[1]] = columns - linear_part
    return designs[:, :, designs.any(axis=(0, 1))]


def has_estimate(form: HeterogeneityForm, statistics: SufficientStatistics, *, by_occasion: bool) -> bool:
    """Return whether the likelihood identifies the number unseen, which depends on whether `statistics` lie on the
    boundary of their possible range."""
    observed_k = [k for k, frequency in enumerate(statistics.frequencies, start=1) if frequency]
    recaptured_k = [k for k in observed_k if k > 1]
    if not recaptured_k:
        return False
    if form is HOMOGENEOUS:
        return True
    nested_levels = _find_nested_levels(statistics) if by_occasion else {statistics.occasion_count}
    if form is CHAO:
        # With such a level the fitted f_2 can tend to 0, so that f_1^2 / f_2 is unbounded.
        return not any(3 <= level <= recaptured_k[0] for level in nested_levels)
    # The form's coefficient is minus infinity if k has its minimum variance, and plus infinity if it has its maximum.
    # The number unseen then tends to 0 or to infinity whatever the counts are.
    return observed_k[-1] - observed_k[0] > 1 and not nested_levels.issuperset(recaptured_k)


def _find_nested_levels(statistics: SufficientStatistics) -> set[int]:
    """Return each c for which every history is a superset or a subset of the c occasions with the largest catches."""
    levels = set()
    # Captures on those c occasions, and their upper bound: the sum over animals of min(k, c).
    capture_count = max_capture_count = 0
    caught_at_least_c_times = statistics.seen
    descending_catches = sorted(statistics.caught, reverse=True)
    for c, (catch, frequency) in enumerate(zip(descending_catches, statistics.frequencies, strict=True), start=1):
        capture_count += catch
        max_capture_count += caught_at_least_c_times
        caught_at_least_c_times -= frequency
        if capture_count == max_capture_count:
            levels.add(c)
    return levels
