"""The trend of a population: a random-effects regression of log size on time.

    log N_t = a + b t + u_t + d_t + e_t

The sampling error e_t and the demographic scatter d_t have known variances. The period-to-period scatter u_t has the
variance tau², estimated as by Paule and Mandel (1982). Intervals use Student's t on k - 2 degrees of freedom for k
periods (Knapp and Hartung 2003), which allows for the error in tau². With that estimate their variance factor is at
most 1, and it is taken as 1.

The u_t are independent, unless a `ScatterModel` gives them the correlation rho^|t - s|. The fit is then by generalized
least squares.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.special import stdtr, stdtrit

from engine.numerics.arrays import BoolArray, FloatArray

ASSUMED_SCATTER_SD = 0.2
"""Stands in for tau with two periods, where a line leaves no residual to estimate it from."""
_MAX_ITERATIONS = 100
_TOLERANCE = 1e-9
_MIN_VARIANCE = 1e-12


@dataclass(frozen=True)
class Ratio:
    """A ratio whose logarithm has a t distribution."""

    log_estimate: float
    log_se: float
    degrees_of_freedom: float

    def compute_limits(self, confidence: float) -> tuple[float, float, float]:
        """Return the estimate, the lower limit and the upper limit."""
        margin = float(stdtrit(self.degrees_of_freedom, (1 + confidence) / 2)) * self.log_se
        with np.errstate(over="ignore"):
            estimate, lower, upper = np.exp(self.log_estimate + np.array([0, -margin, margin])).tolist()
        return estimate, lower, upper

    @property
    def decline_probability(self) -> float:
        """The probability that the ratio is below 1, under a flat prior on its logarithm."""
        return float(stdtr(self.degrees_of_freedom, -self.log_estimate / self.log_se))


@dataclass(frozen=True)
class ScatterModel:
    """What a design knows about the scatter u_t without looking at the sizes' residuals."""

    correlation: float = 0.0
    """rho, between two periods one unit of time apart. It is below 1."""
    min_variance: float = 0.0
    """The lower bound of tau²."""


INDEPENDENT_SCATTER = ScatterModel()


@dataclass(frozen=True, eq=False)
class TimeSeries:
    """Estimates by period. Each array has shape (periods,), with NaN in `log_values` for a period without one."""

    times: FloatArray
    log_values: FloatArray
    log_variances: FloatArray
    """The sampling variance of each log value, from the model's own interval."""
    is_imputed: BoolArray
    """Whether the value includes sites that were not sampled in that period."""
    scatter_model: ScatterModel = INDEPENDENT_SCATTER
    demographic_variances: FloatArray | float = 0.0
    """The variance of d_t, which is 1/N_t for a Poisson number of individuals."""

    @cached_property
    def _known_variances(self) -> FloatArray:
        return self.log_variances + self.demographic_variances

    @cached_property
    def is_usable(self) -> BoolArray:
        return np.asarray(np.isfinite(self.log_values + self.log_variances))

    @cached_property
    def trend(self) -> "Trend | None":
        """None with fewer than two usable times."""
        usable = self.is_usable
        if np.unique(self.times[usable]).size < 2:
            return None
        return fit_trend(self.times[usable], self.log_values[usable], self._known_variances[usable], self.scatter_model)

    def compute_change(self, first: int, second: int, *, with_scatter: bool = True) -> Ratio:
        """Return the value of period `second` over that of period `first`. Both indices must be usable.

        Without scatter the interval is for the sizes in those two periods. With it, it is for the change in the level
        about which the sizes scatter.
        """
        assert self.trend is not None
        log_ratio = float(self.log_values[second] - self.log_values[first])
        variances = self._known_variances if with_scatter else self.log_variances
        variance = max(float(variances[first] + variances[second]), _MIN_VARIANCE)
        if not with_scatter:
            return Ratio(log_ratio, math.sqrt(variance), math.inf)
        correlation = self.trend.scatter_correlation
        if correlation:
            correlation **= abs(float(self.times[second] - self.times[first]))
        variance += 2 * (1 - correlation) * self.trend.scatter_sd**2
        return Ratio(log_ratio, math.sqrt(variance), self.trend.rate.degrees_of_freedom)


@dataclass(frozen=True)
class Trend:
    rate: Ratio
    """The factor by which the value changes in one unit of time, exp(b)."""
    scatter_sd: float
    mean_time: float
    """The weighted mean time, at which the line's height is uncorrelated with its slope."""
    mean_log_value: float
    scatter_correlation: float = 0.0

    def predict(self, time: float) -> float:
        """Return the fitted log value at `time`."""
        return self.mean_log_value + (time - self.mean_time) * self.rate.log_estimate


class _Regression(NamedTuple):
    """Observations with independent errors of variance `variances` + tau². Each array has shape (k,)."""

    intercepts: FloatArray
    times: FloatArray
    log_values: FloatArray
    variances: FloatArray

    def decorrelate(self, correlation: float) -> "_Regression":
        """Return the equivalent regression in the basis in which both covariance matrices are diagonal."""
        correlations = correlation ** np.abs(self.times[:, None] - self.times)
        variances, basis = eigh(np.diag(self.variances), correlations)
        return _Regression(self.intercepts @ basis, self.times @ basis, self.log_values @ basis, variances)


def fit_trend(
    times: FloatArray,
    log_values: FloatArray,
    log_variances: FloatArray,
    scatter_model: ScatterModel = INDEPENDENT_SCATTER,
) -> Trend:
    """Fit the model to finite arrays of shape (k,), with at least two distinct `times`."""
    degrees_of_freedom = times.size - 2
    regression = _Regression(np.ones(times.size), times, log_values, np.maximum(log_variances, _MIN_VARIANCE))
    if not degrees_of_freedom:
        return _fit_line(regression, ASSUMED_SCATTER_SD**2, math.inf)[0]
    if scatter_model.correlation:
        regression = regression.decorrelate(scatter_model.correlation)
    scatter_variance = scatter_model.min_variance
    for _ in range(_MAX_ITERATIONS):
        trend, residuals = _fit_line(regression, scatter_variance, degrees_of_freedom)
        weights = 1 / (regression.variances + scatter_variance)
        # Newton's method for the tau² at which the weighted sum of squares equals its degrees of freedom.
        excess = weights @ residuals**2 - degrees_of_freedom
        if excess < _TOLERANCE:
            break
        scatter_variance += float(excess / (weights**2 @ residuals**2))
    return replace(trend, scatter_correlation=scatter_model.correlation)


def _fit_line(regression: _Regression, scatter_variance: float, degrees_of_freedom: float) -> tuple[Trend, FloatArray]:
    """Return the weighted least-squares fit given tau², and its residuals."""
    intercepts, times, log_values, variances = regression
    weights = 1 / (variances + scatter_variance)
    mean_weights = weights * intercepts / (weights @ intercepts**2)
    mean_time, mean_log_value = float(mean_weights @ times), float(mean_weights @ log_values)
    centered_times, centered_values = times - mean_time * intercepts, log_values - mean_log_value * intercepts
    information = float(weights @ centered_times**2)
    slope = float(weights @ (centered_times * centered_values)) / information
    rate = Ratio(slope, 1 / math.sqrt(information), degrees_of_freedom)
    trend = Trend(rate, math.sqrt(scatter_variance), mean_time, mean_log_value)
    return trend, centered_values - slope * centered_times
