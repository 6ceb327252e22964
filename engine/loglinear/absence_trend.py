"""The statistic that tests whether a population was closed.

Consider the animals that have been caught equally often before some occasion. In a closed population, the time since
an animal's last capture is independent of whether it is caught on that occasion, even with occasion effects,
heterogeneity or a behavioural response. If animals leave, those with a long absence are caught less often. The
covariances of all such strata are pooled as in a Mantel-Haenszel test for trend. With time reversed the same test
detects arrivals, but cannot distinguish them from trap-happy animals.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from engine.loglinear.records import Records
from engine.progress import Progress

# With a smaller variance the statistic is too discrete for its normal approximation.
_MIN_VARIANCE = 1.0
_VARIANCE_ERROR_PER_ANIMAL = 1e-13


class AbsenceTrend(NamedTuple):
    """Each field adds over independent samples."""

    score: float
    variance: float
    seen: int

    @property
    def z(self) -> float | None:
        """The standardized score, with a continuity correction. None if the data are too sparse."""
        if self.variance < _MIN_VARIANCE + _VARIANCE_ERROR_PER_ANIMAL * self.seen:
            return None
        return float((self.score - 0.5) / np.sqrt(self.variance))

    @property
    def p_value(self) -> float | None:
        """One-sided."""
        return None if self.z is None else float(ndtr(-self.z))


def compute_absence_trend(records: Records, progress: Progress, *, reverse_time: bool) -> AbsenceTrend:
    """A stratum is a number of earlier captures and an occasion. The trend is in the occasions since the last capture,
    called the absence."""
    t = len(records.names)
    occasions = np.arange(t - 1)
    # By stratum: the sums of 1, absence and absence^2 over all animals, then of 1 and absence over those caught.
    sums = np.zeros((5, t * t))
    for fraction_done, block, counts in records.iter_blocks():
        progress(fraction_done)
        present = block[:, ::-1] if reverse_time else block
        earlier = present[:, :-1]
        is_caught = present[:, 1:].ravel()
        strata = (earlier.cumsum(axis=1) * t + occasions).ravel()
        absence = (occasions - np.maximum.accumulate(earlier * occasions, axis=1)).ravel()
        weight = np.repeat(counts.astype(float), t - 1)
        weighted_absence = weight * absence
        terms = (weight, weighted_absence, weighted_absence * absence)
        sums[:3] += [np.bincount(strata, term, t * t) for term in terms]
        sums[3:] += [np.bincount(strata[is_caught], term[is_caught], t * t) for term in terms[:2]]
    # The first t strata hold the animals not yet caught.
    marked_sums = sums[:, t:]
    size, absence_sum, square_sum, caught, caught_absence_sum = marked_sums[:, marked_sums[0] > 1]
    score = (caught * absence_sum / size - caught_absence_sum).sum()
    variance = (caught * (size - caught) / (size * (size - 1)) * (square_sum - absence_sum**2 / size)).sum()
    return AbsenceTrend(float(score), float(variance), records.seen)
