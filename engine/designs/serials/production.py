"""How many serials had been issued by each date.

Serials are issued in order. So if i of the dated serials were issued by some day, the count on that day lay between the
i-th smallest serial and the next, however production varied. Where dates are inexact, as dates of sale are, i is itself
uncertain, and the band extends by as many ranks as the disorder in the data implies.

Days are floats, counted from 1970-01-01.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.designs.serials import messages
from engine.designs.serials.runs import SerialRun
from engine.numerics.arrays import FloatArray, IndexArray, Numbers, Pair, stack_broadcast
from engine.results.estimates import Row

_MIN_RANK_CORRELATION = 0.5
_MIN_DATES_FOR_CORRELATION = 4
_MIN_SMOOTHING_RADIUS = 7


@dataclass(frozen=True, eq=False)
class ProductionCurve:
    """The last ordinal issued in one run, as a function of the day."""

    run: SerialRun
    first: float
    """NaN if it is unknown."""
    confidence: float
    z: float

    @cached_property
    def dated_points(self) -> Pair:
        """The days and the ordinals of the distinct dated serials, sorted by ordinal."""
        dates = self.run.dates
        if dates is None:
            return np.empty(0), np.empty(0)
        dated_indices = np.flatnonzero(~np.isnat(dates))
        ordinals, unique_indices = np.unique(self.run.ordinals[dated_indices], return_index=True)
        return dates[dated_indices[unique_indices]].view(np.int64).astype(float), ordinals.astype(float)

    @cached_property
    def is_usable(self) -> bool:
        """Whether the run has dates, and they rise with its serials by Spearman's correlation."""
        ranks = self._date_ranks
        if ranks.size < _MIN_DATES_FOR_CORRELATION:
            return ranks.size > 0
        return bool(np.corrcoef(ranks, np.arange(ranks.size))[0, 1] > _MIN_RANK_CORRELATION)

    @cached_property
    def baseline(self) -> FloatArray:
        """The ordinal before the first, with shape (3,): its estimate, its upper limit and its lower limit."""
        if not math.isnan(self.first):
            return np.full(3, self.first - 1)
        expected_gap, max_gap = self._end_gap
        upper = float(self.run.distinct[0]) - 1
        return np.maximum([upper - expected_gap, upper, upper - max_gap], 0)

    def estimate_last_ordinal(self, days: Numbers) -> FloatArray:
        """Return the last ordinal issued by the end of each day, with shape (3, days): estimate, lower, upper."""
        dated_days, ordinals = self.dated_points
        sorted_days = np.sort(dated_days)
        ranks = np.searchsorted(sorted_days, days, side="right")
        margins = self._rank_margins[ranks]
        _, max_gap = self._end_gap
        bounds = np.array([self.baseline[2], *ordinals, float(self.run.distinct[-1]) + max_gap + 1])
        lower = bounds[np.maximum(ranks - margins, 0)]
        upper = bounds[np.minimum(ranks + 1 + margins, ordinals.size + 1)] - 1
        estimate = self._interpolate(days, sorted_days, ordinals)
        return stack_broadcast(estimate, np.minimum(lower, estimate), np.maximum(upper, estimate))

    def estimate_issue_day(self, ordinal: float) -> FloatArray:
        """Return the day on which `ordinal` was issued: estimate, lower, upper. Past the data a limit is infinite."""
        dated_days, ordinals = self.dated_points
        sorted_days = np.sort(dated_days)
        inclusive_rank = int(np.count_nonzero(ordinals <= ordinal))
        exclusive_rank = int(np.count_nonzero(ordinals < ordinal))
        margin = self._rank_margins[inclusive_rank]
        bounds = np.array([-np.inf, *sorted_days, np.inf])
        lower = bounds[max(inclusive_rank - margin, 0)]
        upper = bounds[min(exclusive_rank + 1 + margin, sorted_days.size + 1)]
        return np.array([np.round(np.interp(ordinal, ordinals, sorted_days)), lower, upper])

    def _interpolate(self, days: Numbers, sorted_days: FloatArray, ordinals: FloatArray) -> FloatArray:
        """Interpolate linearly between the dated serials, reaching each end of the run one mean interval past them."""
        expected_gap, _ = self._end_gap
        last_ordinal = float(self.run.distinct[-1]) + expected_gap
        is_last_of_day = np.append(sorted_days[1:] > sorted_days[:-1], True)
        follows_same_day = np.append(False, ~is_last_of_day[:-1])
        # On a day with several serials, production continues past the last of them, toward the next serial seen.
        midpoints = (ordinals + np.append(ordinals[1:], last_ordinal)) / 2
        day_end_ordinals = np.where(follows_same_day, midpoints, ordinals)[is_last_of_day]
        mean_interval = np.ptp(sorted_days) / max(sorted_days.size - 1, 1) + 1
        knots = np.array(
            [sorted_days[0] - mean_interval, *sorted_days[is_last_of_day], sorted_days[-1] + mean_interval]
        )
        return np.asarray(np.interp(days, knots, [self.baseline[0], *day_end_ordinals, last_ordinal]))

    @cached_property
    def _date_ranks(self) -> IndexArray:
        """The rank of each date in `dated_points`, with ties in order of serial."""
        days, _ = self.dated_points
        return np.argsort(np.argsort(days, kind="stable"))

    @cached_property
    def _rank_margins(self) -> IndexArray:
        """The margin of error in the rank i, for i = 0 to the number of dates.

        As many records cross rank i upward as downward, between serial order and date order. The error in the count is
        the difference of two such Poisson variables, whose mean is estimated by a moving average of the crossings.
        """
        ranks = self._date_ranks
        is_late = ranks > np.arange(ranks.size)
        crossings = np.append(0, is_late).cumsum()
        crossings -= np.append(0, np.bincount(ranks[is_late], minlength=ranks.size)).cumsum()
        radius = max(_MIN_SMOOTHING_RADIUS, ranks.size // 10)
        sums = np.pad(crossings, radius, mode="reflect" if ranks.size > radius else "edge").cumsum()
        means = np.maximum((sums[2 * radius :] - sums[: -2 * radius]) / (2 * radius), crossings.mean() / 2)
        margins = np.where(means > 0, self.z * np.sqrt(2 * means) + 0.4, 0)
        return np.round(margins).astype(np.intp)

    @cached_property
    def _end_gap(self) -> tuple[float, float]:
        """How far the numbering extends past an end of the sample: the expectation, and an upper confidence limit."""
        ordinals = self.run.distinct
        if math.isnan(self.first):
            gap_count, origin = ordinals.size - 1, float(ordinals[0])
        else:
            gap_count, origin = ordinals.size, self.first - 1
        unseen = float(ordinals[-1]) - origin - gap_count
        gap_count = max(gap_count, 1)
        return unseen / gap_count, (unseen + 1) * math.expm1(-math.log((1 - self.confidence) / 2) / gap_count)


@dataclass(frozen=True, eq=False)
class Production:
    """The production of all the runs together. Counts have shape (3, ...): estimate, lower limit, upper limit."""

    curves: Sequence[ProductionCurve]
    is_by_year: bool = False
    """Whether the study asks for the count in each year."""

    @cached_property
    def usable_curves(self) -> list[ProductionCurve]:
        return [curve for curve in self.curves if curve.is_usable]

    @property
    def day_range(self) -> tuple[float, float]:
        days = [curve.dated_points[0] for curve in self.usable_curves]
        return min(map(np.min, days)), max(map(np.max, days))

    def count_issued_by(self, days: Numbers) -> FloatArray:
        """Return the cumulative count at the end of each of `days`. It never decreases."""
        days = np.atleast_1d(days)
        counts = (curve.estimate_last_ordinal(days) - curve.baseline[:, None] for curve in self.usable_curves)
        return np.asarray(sum(np.maximum(count, 0) for count in counts))

    def count_issued_between(self, edges: FloatArray) -> FloatArray:
        """Return the count after each day in `edges` and up to the next. The baseline cancels, as does its error."""
        counts = np.zeros((3, edges.size - 1))
        for curve in self.usable_curves:
            ordinals = curve.estimate_last_ordinal(edges)
            # The lower limit of a difference subtracts the upper limit, and conversely.
            counts += np.maximum(ordinals[:, 1:] - ordinals[[0, 2, 1], :-1], 0)
        return counts

    def find_curve(self, serial: int) -> ProductionCurve | None:
        """Return the curve whose run contains or is nearest to the printed `serial`, or None if that is ambiguous."""
        if len({curve.run.series for curve in self.curves}) > 1 or not self.usable_curves:
            return None
        distances = [
            max(curve.run.printed.min() - serial, serial - curve.run.printed.max(), 0) for curve in self.usable_curves
        ]
        return None if distances.count(0) > 1 else self.usable_curves[int(np.argmin(distances))]

    def build_year_rows(self) -> list[Row]:
        """Return the count issued in each calendar year, or no rows unless every curve is usable."""
        if len(self.usable_curves) < len(self.curves):
            return []
        first_year, last_year = np.array(self.day_range).astype("datetime64[D]").astype("datetime64[Y]")
        years = np.arange(first_year, last_year + np.timedelta64(2, "Y"))
        counts = self.count_issued_between(years.astype("datetime64[D]").astype(float) - 1)
        return [
            Row(
                f"issued-{year}",
                messages.YEAR_LABEL.format(year=year),
                messages.YEAR_EXPLANATION,
                estimate,
                lower=math.floor(lower),
                upper=math.ceil(upper),
            )
            for year, (estimate, lower, upper) in zip(years[:-1], counts.T.tolist(), strict=True)
        ]
