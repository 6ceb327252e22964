"""The depletion regressions of Leslie and Davis (1939) and DeLury (1947), which need only catches and efforts.

Both are least-squares lines y = a - q x, where q is the catchability. `caught` has the shape (*batch, passes), and
`effort` broadcasts to it.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import stdtrit

from engine.designs.removal import messages
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray, Pair
from engine.numerics.search import EFFECTIVE_INFINITY
from engine.results.estimates import Row
from engine.results.goodness_of_fit import CatchLine, CatchLineLabels

# A decline smaller than this, relative to the mean of y, is rounding error.
_MIN_RELATIVE_DECLINE = 1e-12


class RegressionStatus(IntEnum):
    ESTIMATED = auto()
    NO_DECLINE = auto()
    """The line does not fall, so the estimate is infinite."""
    UNDEFINED = auto()
    """Catches of zero leave no line to fit, so the estimate is NaN."""


class RegressionEstimate(NamedTuple):
    """An estimate of N. Each field has the shape of the batch."""

    status: IndexArray
    """Values of `RegressionStatus`."""
    estimate: FloatArray
    se: FloatArray
    lower: FloatArray
    upper: FloatArray

    @property
    def is_estimated(self) -> BoolArray:
        return np.asarray(self.status == RegressionStatus.ESTIMATED)


@dataclass(frozen=True)
class Regression(ABC):
    caught: FloatArray
    effort: FloatArray
    key: ClassVar[str]
    label: ClassVar[str]
    explanation: ClassVar[str]
    line_labels: ClassVar[CatchLineLabels]

    @property
    @abstractmethod
    def points(self) -> Pair:
        """x and y."""

    @abstractmethod
    def _compute_size(self) -> Pair:
        """Return N, and its standard error by the delta method."""

    @abstractmethod
    def _compute_limits(self, t: float) -> Pair:
        """Return the limits of N for the quantile `t` of Student's distribution."""

    @cached_property
    def _mean_x(self) -> FloatArray:
        return np.asarray(self.points[0].mean(axis=-1))

    @cached_property
    def _mean_y(self) -> FloatArray:
        return np.asarray(self.points[1].mean(axis=-1))

    @cached_property
    def _sum_of_squares_x(self) -> FloatArray:
        x = self.points[0]
        return np.asarray(x.var(axis=-1) * x.shape[-1])

    @cached_property
    def q(self) -> FloatArray:
        x, y = self.points
        sum_of_products = np.vecdot(x - self._mean_x[..., None], y - self._mean_y[..., None])
        q = -sum_of_products / np.where(self._sum_of_squares_x > 0, self._sum_of_squares_x, np.nan)
        is_level = np.abs(q) * np.sqrt(self._sum_of_squares_x) < _MIN_RELATIVE_DECLINE * np.abs(self._mean_y)
        return np.where(is_level, 0.0, q)

    @cached_property
    def a(self) -> FloatArray:
        return np.asarray(self._mean_y + self.q * self._mean_x)

    @property
    def is_defined(self) -> BoolArray:
        """Whether there is a line."""
        return np.asarray(np.isfinite(self.q))

    @property
    def _residual_df(self) -> int:
        return int(self.caught.shape[-1]) - 2

    @cached_property
    def _variances(self) -> Pair:
        """Those of the mean of y and of q, which are independent. They are NaN for two passes."""
        x, y = self.points
        residuals = y - self.a[..., None] + self.q[..., None] * x
        residual_variance = np.vecdot(residuals, residuals) / (self._residual_df or math.nan)
        return residual_variance / self.caught.shape[-1], residual_variance / self._sum_of_squares_x

    def estimate_size(self, confidence: float) -> RegressionEstimate:
        """The limits are never below the total catch, and the upper one is infinite unless q is significant."""
        t = float(stdtrit(max(self._residual_df, 1), (1 + confidence) / 2))
        total = self.caught.sum(axis=-1)
        with np.errstate(all="ignore"):
            size, se = self._compute_size()
            lower, upper = self._compute_limits(t)
            is_significant = self.q > t * np.sqrt(self._variances[1])
        is_estimated = (self.q > 0) & (size < EFFECTIVE_INFINITY)
        failure = np.where(self.is_defined, RegressionStatus.NO_DECLINE, RegressionStatus.UNDEFINED)
        return RegressionEstimate(
            status=np.where(is_estimated, RegressionStatus.ESTIMATED, failure),
            estimate=np.where(is_estimated, size, np.where(self.is_defined, np.inf, np.nan)),
            se=np.where(is_estimated, se, np.nan),
            lower=np.fmax(lower, total),
            upper=np.where(is_significant & (upper < EFFECTIVE_INFINITY), np.maximum(upper, total), np.inf),
        )

    def build_row(self, confidence: float) -> Row:
        """For a single study."""
        status, estimate, se, lower, upper = (value.item() for value in self.estimate_size(confidence))
        if status == RegressionStatus.UNDEFINED:
            return Row(self.key, self.label, messages.REGRESSION_UNDEFINED_EXPLANATION, estimate)
        if status == RegressionStatus.NO_DECLINE:
            return Row(self.key, self.label, messages.REGRESSION_NO_DECLINE_EXPLANATION, estimate)
        row = Row(self.key, self.label, self.explanation, estimate, None if math.isnan(se) else se)
        if estimate < self.caught.sum():
            return replace(row, explanation=f"{self.explanation} {messages.BELOW_CATCH_REMARK}")
        return row if row.se is None else row.with_limits(lower, upper)

    def build_line(self, pass_numbers: IndexArray) -> CatchLine:
        """For a single study."""
        x, y = self.points
        estimate = float(self.estimate_size(confidence=0.5).estimate)
        return CatchLine(
            self.line_labels, pass_numbers, x, y, float(self.a), -float(self.q), regression_estimate=estimate
        )


class LeslieRegression(Regression):
    """Catch per unit of effort against the cumulative catch before each pass, so that N = a/q."""

    key = "leslie"
    label = messages.LESLIE_LABEL
    explanation = messages.LESLIE_EXPLANATION
    line_labels = CatchLineLabels(
        messages.PASS,
        messages.PREVIOUS_CATCH_AXIS,
        messages.CATCH_RATE_AXIS,
        "number",
        messages.LESLIE_LINE_CAPTION,
        "Leslie",
    )

    @cached_property
    def points(self) -> Pair:
        return self.caught.cumsum(axis=-1) - self.caught, self.caught / self.effort

    def _compute_size(self) -> Pair:
        size = self.a / self.q
        mean_variance, q_variance = self._variances
        return size, np.sqrt(mean_variance + (size - self._mean_x) ** 2 * q_variance) / self.q

    def _compute_limits(self, t: float) -> Pair:
        """Fieller's interval: every N at which the line is within `t` standard errors of zero.

        With d = N - mean x, the limits are the roots of (mean y - q d)^2 = t^2 (var(mean y) + d^2 var(q)).
        """
        mean_variance, q_variance = self._variances
        constant = self._mean_y**2 - t * t * mean_variance
        half_linear = self.q * self._mean_y
        root_discriminant = t * np.sqrt(q_variance * constant + self.q**2 * mean_variance)
        lower = self._mean_x + np.where(constant > 0, constant / (half_linear + root_discriminant), 0)
        return lower, self._mean_x + constant / (half_linear - root_discriminant)


class DeLuryRegression(Regression):
    """Log catch per unit of effort against the cumulative effort before each pass, so that N = exp(a)/q."""

    key = "delury"
    label = messages.DELURY_LABEL
    explanation = messages.DELURY_EXPLANATION
    line_labels = CatchLineLabels(
        messages.PASS,
        messages.PREVIOUS_EFFORT_AXIS,
        messages.LOG_CATCH_RATE_AXIS,
        "number",
        messages.DELURY_LINE_CAPTION,
        "DeLury",
        has_zero_baseline=False,
    )

    @cached_property
    def points(self) -> Pair:
        positive_catch = np.where(self.caught > 0, self.caught, np.nan)
        return self.effort.cumsum(axis=-1) - self.effort, np.log(positive_catch / self.effort)

    def _compute_size(self) -> Pair:
        size = np.exp(self.a) / self.q
        mean_variance, q_variance = self._variances
        return size, size * np.sqrt(mean_variance + (self._mean_x - 1 / self.q) ** 2 * q_variance)

    def _compute_limits(self, t: float) -> Pair:
        """Symmetric in log N."""
        size, se = self._compute_size()
        return size * np.exp(-t * se / size), size * np.exp(t * se / size)


def build_regressions(caught: FloatArray, effort: FloatArray) -> tuple[LeslieRegression, DeLuryRegression]:
    return LeslieRegression(caught, effort), DeLuryRegression(caught, effort)


def combine_regressions(caught: FloatArray, effort: FloatArray, confidence: float) -> RegressionEstimate:
    """Return Leslie's estimate, raised to the total catch if below it, with an interval that also covers DeLury's.

    The residual variance may be constant on the scale of either regression. Without an estimate, the interval runs
    from the total catch to infinity.
    """
    leslie, delury = (regression.estimate_size(confidence) for regression in build_regressions(caught, effort))
    total = caught.sum(axis=-1)
    estimate = np.where(leslie.is_estimated, np.maximum(leslie.estimate, total), np.inf)
    lower = np.where(delury.is_estimated, np.minimum(leslie.lower, delury.lower), leslie.lower)
    upper = np.where(delury.is_estimated, np.maximum(leslie.upper, delury.upper), leslie.upper)
    return RegressionEstimate(
        status=np.where(leslie.is_estimated, RegressionStatus.ESTIMATED, RegressionStatus.NO_DECLINE),
        estimate=estimate,
        se=leslie.se,
        lower=np.where(leslie.is_estimated, np.minimum(lower, estimate), total),
        upper=np.maximum(upper, estimate),
    )
