"""The trend under serially correlated scatter, against generalized least squares with dense matrices."""

import numpy as np
import pytest

from engine.inference.trend import ScatterModel, fit_trend

TIMES = np.array([0, 1, 1.5, 3, 4, 7.0])
LOG_VARIANCES = np.array([0.01, 0.002, 0.02, 0.004, 0.01, 0.003])


def fit_generalized_least_squares(log_values, scatter_variance, correlation):
    """Return the slope, its standard error and the generalized sum of squares."""
    design = np.column_stack([np.ones(TIMES.size), TIMES])
    precision = np.linalg.inv(np.diag(LOG_VARIANCES) + scatter_variance * correlation ** abs(TIMES[:, None] - TIMES))
    covariance = np.linalg.inv(design.T @ precision @ design)
    coefficients = covariance @ design.T @ precision @ log_values
    residuals = log_values - design @ coefficients
    return coefficients[1], np.sqrt(covariance[1, 1]), residuals @ precision @ residuals


@pytest.mark.parametrize("correlation", [0, 0.5, 0.999])
def test_the_scatter_variance_matches_the_sum_of_squares_to_its_degrees_of_freedom(correlation):
    log_values = np.array([5.0, 5.4, 5.5, 4.9, 4.6, 4.8])
    trend = fit_trend(TIMES, log_values, LOG_VARIANCES, ScatterModel(correlation))
    expected = fit_generalized_least_squares(log_values, trend.scatter_sd**2, correlation)
    assert (trend.rate.log_estimate, trend.rate.log_se, TIMES.size - 2) == pytest.approx(expected)


def test_sizes_on_a_line_keep_the_minimum_scatter_variance():
    trend = fit_trend(TIMES, 5 - 0.1 * TIMES, LOG_VARIANCES, ScatterModel(0.8, min_variance=0.01))
    assert (trend.rate.log_estimate, trend.scatter_sd, trend.predict(2)) == pytest.approx((-0.1, 0.1, 4.8))
