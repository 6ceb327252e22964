"""The model interface, checked on models whose estimates and posteriors have closed forms."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

from engine.inference.laplace import NormalPriors
from engine.inference.model import AnalyticModel, FitStatus, Model, fit_maximum_likelihood, fit_posterior

SAMPLES = np.array([[1.0, 2.5, 4.0, 3.5, 0.5], [10.0, 14.0, 9.0, 12.0, 20.0]])


@dataclass(frozen=True, eq=False)
class NormalModel(Model):
    samples: np.ndarray

    @property
    def parameter_sizes(self):
        return {"mean": 1, "unused": 0, "log_sd": 1}

    def compute_start_params(self):
        return np.zeros((len(self.samples), 2))

    def compute_log_likelihood(self, params, batch_indices):
        return stats.norm.logpdf(self.samples[batch_indices], params[:, :1], np.exp(params[:, 1:])).sum(axis=1)


@dataclass(frozen=True, eq=False)
class UnitVarianceModel(AnalyticModel):
    """One observation for each member. An `information_scale` other than 1 makes the information wrong."""

    observations: np.ndarray
    information_scale: float = 1.0

    @property
    def parameter_sizes(self):
        return {"mean": 1}

    def compute_start_params(self):
        return np.zeros((self.observations.size, 1))

    def compute_derivatives(self, params, batch_indices):
        residuals = self.observations[batch_indices, None] - params
        return -(residuals[:, 0] ** 2) / 2, residuals, np.full((len(params), 1, 1), self.information_scale)


@dataclass(frozen=True, eq=False)
class PoissonModel(Model):
    counts: np.ndarray

    @property
    def parameter_sizes(self):
        return {"log_mean": 1}

    def compute_start_params(self):
        return np.zeros((self.counts.size, 1))

    def compute_log_likelihood(self, params, batch_indices):
        return self.counts[batch_indices] * params[:, 0] - np.exp(params[:, 0])

    def detect_unbounded(self, fit):
        return fit.compute_standard_errors("log_mean")[:, 0] > 100


def test_a_model_without_derivatives_reaches_the_closed_form_estimates():
    fit = fit_maximum_likelihood(NormalModel(SAMPLES))
    means, sds = SAMPLES.mean(axis=1), SAMPLES.std(axis=1)
    assert fit.statuses == (FitStatus.CONVERGED, FitStatus.CONVERGED)
    assert fit.get_params("mean")[:, 0] == pytest.approx(means)
    assert fit.get_params("log_sd")[:, 0] == pytest.approx(np.log(sds))
    assert fit.get_params("unused").shape == (2, 0)
    assert fit.compute_standard_errors("mean")[:, 0] == pytest.approx(sds / np.sqrt(5), rel=1e-3)
    assert fit.log_likelihood == pytest.approx(stats.norm.logpdf(SAMPLES.T, means, sds).sum(axis=0))


def test_finite_differences_match_the_analytic_score_and_information():
    mean, sd = 1.0, 2.0
    residuals = (SAMPLES[0] - mean) / sd
    _, score, information = NormalModel(SAMPLES).compute_derivatives(np.array([[mean, np.log(sd)]]), np.array([0]))
    cross_term = 2 * residuals.sum() / sd
    assert score[0] == pytest.approx([residuals.sum() / sd, (residuals**2).sum() - 5])
    expected = np.array([[5 / sd**2, cross_term], [cross_term, 2 * (residuals**2).sum()]])
    assert information[0] == pytest.approx(expected, rel=1e-5)


def test_the_wald_interval_uses_the_delta_method():
    counts = np.array([4.0, 100.0])
    fit = fit_maximum_likelihood(PoissonModel(counts))
    means = np.exp(fit.params)
    lower, upper = fit.compute_wald_interval(means[:, 0], means, 2.0)
    assert lower == pytest.approx(counts - 2 * np.sqrt(counts), abs=1e-3)
    assert upper == pytest.approx(counts + 2 * np.sqrt(counts), abs=1e-3)
    two_gradients = np.stack([means, np.ones((2, 1))], axis=1)
    assert fit.compute_variance(two_gradients) == pytest.approx(np.column_stack([counts, 1 / counts]), rel=1e-3)


def test_each_member_of_a_batch_has_a_status():
    fit = fit_maximum_likelihood(PoissonModel(np.array([3.0, 0.0, np.nan])))
    assert fit.statuses == (FitStatus.CONVERGED, FitStatus.UNBOUNDED, FitStatus.NOT_CONVERGED)
    assert fit.converged.tolist() == [True, False, False]


def test_lbfgs_completes_a_fit_on_which_scoring_oscillates():
    model = UnitVarianceModel(np.array([0.7]), information_scale=0.5)
    assert fit_maximum_likelihood(model).statuses == (FitStatus.NOT_CONVERGED,)
    fit = fit_maximum_likelihood(model, retry_with_lbfgs=True)
    assert fit.statuses == (FitStatus.CONVERGED,)
    assert fit.params[0] == pytest.approx([0.7])
    assert fit.log_likelihood == pytest.approx([0])


def test_the_posterior_is_exact_for_a_normal_likelihood():
    observations = np.array([1.0, 2.5])
    weights, means, variances = np.array([0.7, 0.3]), np.array([0.0, 3.0]), np.array([1.0, 4.0])
    priors = NormalPriors(weights, means[:, None], variances[:, None, None])
    for observation, fit in zip(observations, fit_posterior(UnitVarianceModel(observations), priors), strict=True):
        evidence = weights * stats.norm.pdf(observation, means, np.sqrt(variances + 1))
        expected_means = (means + variances * observation) / (variances + 1)
        expected_sds = np.sqrt(variances / (variances + 1))
        assert fit.status is FitStatus.CONVERGED
        assert fit.weights == pytest.approx(evidence / evidence.sum())
        quantiles = fit.compute_quantiles(fit.params[:, 0], fit.compute_standard_errors("mean")[:, 0], 0.9)
        probabilities = stats.norm.cdf(quantiles[:, None], expected_means, expected_sds) @ fit.weights
        assert probabilities == pytest.approx([0.05, 0.5, 0.95], abs=1e-4)


def test_a_failed_posterior_does_not_affect_the_rest_of_the_batch():
    priors = NormalPriors(np.ones(1), np.zeros((1, 1)), np.ones((1, 1, 1)))
    fits = fit_posterior(UnitVarianceModel(np.array([np.nan, 1.0])), priors)
    assert [fit.status for fit in fits] == [FitStatus.NOT_CONVERGED, FitStatus.CONVERGED]
    assert fits[1].params[0] == pytest.approx([0.5])
