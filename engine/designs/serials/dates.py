"""Serials with dates: the dates that contradict their serials, and the average rate of issue."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from engine.designs.serials import messages
from engine.designs.serials.schema import DateArray, IntArray
from engine.notes import Note
from engine.numerics.arrays import BoolArray

DAYS_PER_UNIT = {"day": 1.0, "month": 365.2425 / 12, "year": 365.2425}
_MAX_SEGMENTS = 12
_MIN_DATES_FOR_OUTLIERS = 6
_MIN_OUTLIER_DAYS = 60
_MAX_OUTLIER_FRACTION = 0.1


def find_date_outliers(ordinals: IntArray, dates: DateArray | None) -> BoolArray:
    """Return which records are dated far outside the dates of their neighbours in serial order.

    All arrays have shape (records,). A date is compared with the median of the three before it and of the three after
    it, and the threshold grows with the other records' deviations.
    """
    is_outlier = np.zeros(ordinals.size, dtype=bool)
    if dates is None:
        return is_outlier
    indices = np.flatnonzero(~np.isnat(dates))
    if indices.size < _MIN_DATES_FOR_OUTLIERS:
        return is_outlier
    indices = indices[np.argsort(ordinals[indices], kind="stable")]
    days = dates[indices].view(np.int64).astype(float)
    padded = np.pad(days, 3, constant_values=(-np.inf, np.inf))
    left, middle, right = padded[:-2], padded[1:-1], padded[2:]
    running_medians = np.maximum(np.minimum(left, middle), np.minimum(np.maximum(left, middle), right))
    medians_before, medians_after = running_medians[: days.size], running_medians[4:]
    deviations = np.maximum(np.maximum(medians_before - days, days - medians_after), 0)
    threshold = max(_MIN_OUTLIER_DAYS, np.quantile(deviations, 0.75) * (4 + 3 * math.log(days.size)))
    is_outlier[indices] = deviations > threshold
    if is_outlier.sum() > max(days.size * _MAX_OUTLIER_FRACTION, 1):
        # So many are not recording errors: the numbering is not in order of date.
        return np.zeros_like(is_outlier)
    return is_outlier


@dataclass(frozen=True)
class IssueRate:
    """In serials per day."""

    estimate: float
    lower: float
    upper: float
    confidence: float

    def to_note(self, unit: str) -> Note:
        """`unit` is a key of `DAYS_PER_UNIT`."""
        days = DAYS_PER_UNIT[unit]
        limits = self.lower * days, self.upper * days
        return messages.PRODUCTION_RATE.build(
            rate=self.estimate * days, unit=unit, confidence=self.confidence, limits=limits
        )


def estimate_issue_rate(ordinals: IntArray, dates: DateArray | None, confidence: float) -> IssueRate | None:
    """Return the increase in ordinal per day, or None if the dates are too few or the serials do not rise with them.

    `ordinals` and `dates` have shape (records,). The records are cut into segments by date, and the Student's t
    interval comes from the increments between the segments' medians, with variance proportional to elapsed time.
    Serials are a running total, so a busy week raises every later point. A least-squares line would treat those points
    as independent and give far too narrow an interval, whereas the increments are nearly independent.
    """
    if dates is None or np.isnat(dates).all():
        return None
    indices = np.flatnonzero(~np.isnat(dates))
    indices = indices[np.argsort(dates[indices].view(np.int64), kind="stable")]
    days = dates[indices].view(np.int64)
    segment_days = days[np.linspace(0, days.size, _MAX_SEGMENTS, endpoint=False).astype(int)]
    split_indices = np.unique(np.searchsorted(days, segment_days))[1:]
    if split_indices.size < 2:
        return None
    durations = np.diff([np.median(segment) for segment in np.split(days, split_indices)])
    increments = np.diff([np.median(segment) for segment in np.split(ordinals[indices], split_indices)])
    rate = float(increments.sum() / durations.sum())
    if rate <= 0:
        return None
    degrees_of_freedom = durations.size - 1
    variance = ((increments - rate * durations) ** 2 / durations).sum() / degrees_of_freedom / durations.sum()
    margin = float(stdtrit(degrees_of_freedom, (1 + confidence) / 2)) * math.sqrt(variance)
    return IssueRate(rate, max(rate - margin, 0), rate + margin, confidence)
