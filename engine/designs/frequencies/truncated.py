"""Zero-truncated Poisson, geometric and negative binomial distributions, fitted by maximum likelihood.

All three belong to one family. The sighting rates are gamma distributed with a squared coefficient of variation a,
which is 0 for the Poisson and 1 for the geometric. With t = -log P(0),

    P(j) = C(j + 1/a - 1, j) (1 - exp(-a t))^j exp(-t),

and the likelihood is the product of P(j)/(1 - P(0)) over the n individuals seen, who have S sightings in all.
"""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import betaln, gammaln

from engine.designs.frequencies.frequency_table import MAX_RARE_COUNT, FrequencyTable
from engine.numerics.arrays import FloatArray
from engine.progress import Progress
from engine.results.goodness_of_fit import GoodnessOfFit

# Beyond these, a is effectively 0 or infinite.
_MIN_LOG_A = -11.0
_MAX_LOG_A = 14.0
_MIN_LOG_T = -60.0
_MAX_EXPONENT = 600
# Below this, the first term of a Taylor series replaces a difference that would cancel.
_MAX_SERIES_ARGUMENT = 1e-6


class TruncatedFitStatus(Enum):
    CONVERGED = auto()
    DIVERGED = auto()
    """The likelihood increases as a and N go to infinity. The parameters are those at the bound of a."""


@dataclass(frozen=True)
class TruncatedFit:
    key: str
    """That of its row: "poisson", "geometric" or "negative-binomial"."""
    table: FrequencyTable
    a: float
    t: float
    status: TruncatedFitStatus = TruncatedFitStatus.CONVERGED

    @property
    def parameter_count(self) -> int:
        return 2 if self.key == "negative-binomial" else 1

    @property
    def unseen(self) -> float:
        """n P(0)/(1 - P(0))."""
        return self.table.seen * math.exp(-self.t) / -math.expm1(-self.t)

    def log_probabilities(self, j: FloatArray) -> FloatArray:
        """Return log(P(j)/(1 - P(0))) for counts `j` >= 1."""
        a, t = self.a, self.t
        if a:
            log_base = math.log1p(-math.exp(-a * t)) if a * t > 1 else math.log(-math.expm1(-a * t))
            log_relative_to_zero = j * log_base - np.log(j) - betaln(j, 1 / a)
        else:
            log_relative_to_zero = j * math.log(t) - gammaln(j + 1)
        return np.asarray(log_relative_to_zero - t - math.log(-math.expm1(-t)))

    def compute_ratios(self, j: FloatArray) -> FloatArray:
        """Return (j + 1) P(j + 1)/P(j), which is linear in `j`."""
        intercept = -math.expm1(-self.a * self.t) / self.a if self.a else self.t
        return (1 + self.a * j) * intercept

    @property
    def log_likelihood(self) -> float:
        return float(self.table.f @ self.log_probabilities(self.table.j))

    @property
    def aic(self) -> float:
        return 2 * (self.parameter_count - self.log_likelihood)

    @property
    def p_value(self) -> float:
        """Of Pearson's test, with the counts above ten as one class. NaN if no degrees of freedom remain."""
        n, frequencies = self.table.seen, self.table.rare_frequencies
        observed = np.append(frequencies, n - frequencies.sum())
        expected = n * np.exp(self.log_probabilities(np.arange(1.0, MAX_RARE_COUNT + 1)))
        expected = np.append(expected, n - expected.sum())
        # A class with a tiny expected count still counts against the fit if several individuals are in it.
        variance = np.where(observed > 2, np.maximum(expected, 1), expected)
        return float(GoodnessOfFit.from_pearson(observed, expected, variance, self.parameter_count + 1).p_value)


def fit_truncated_models(table: FrequencyTable) -> tuple[TruncatedFit, TruncatedFit, TruncatedFit]:
    """Return the Poisson, geometric and negative binomial fits. `table` must have repeats."""
    poisson = _fit_with_fixed_a("poisson", table, 0)
    return poisson, _fit_with_fixed_a("geometric", table, 1), _fit_negative_binomial(poisson)


def _fit_with_fixed_a(key: str, table: FrequencyTable, a: float) -> TruncatedFit:
    """The score equation in t sets the truncated mean, (exp(a t) - 1)/(a (1 - exp(-t))), equal to S/n."""
    mean_minus_one = (table.sighting_count - table.seen) / table.seen

    def compute_mean_error(log_t: float) -> float:
        t = math.exp(log_t)
        if (1 + a) * t < _MAX_SERIES_ARGUMENT:
            return (1 + a) * t / 2 - mean_minus_one
        untruncated_mean = math.expm1(min(a * t, _MAX_EXPONENT)) / a if a else t
        return untruncated_mean / -math.expm1(-t) - 1 - mean_minus_one

    log_t = brentq(compute_mean_error, _MIN_LOG_T, math.log(2 + 2 * mean_minus_one), xtol=1e-13)
    return TruncatedFit(key, table, a, math.exp(log_t))


def _fit_negative_binomial(poisson: TruncatedFit) -> TruncatedFit:
    """Maximize over a. A boundary is preferred unless an interior point is better by more than numerical error."""
    key = "negative-binomial"

    def fit_with_log_a(log_a: float) -> TruncatedFit:
        return _fit_with_fixed_a(key, poisson.table, math.exp(log_a))

    optimum = minimize_scalar(
        lambda log_a: -fit_with_log_a(log_a).log_likelihood, bounds=(_MIN_LOG_A, _MAX_LOG_A), options={"xatol": 1e-7}
    )
    interior = fit_with_log_a(optimum.x)
    boundaries = replace(poisson, key=key), replace(fit_with_log_a(_MAX_LOG_A), status=TruncatedFitStatus.DIVERGED)
    boundary = max(boundaries, key=lambda fit: fit.log_likelihood)
    tolerance = 1e-5 + 1e-12 * abs(boundary.log_likelihood)
    return interior if interior.log_likelihood > boundary.log_likelihood + tolerance else boundary


def compute_poisson_variance(fit: TruncatedFit) -> float:
    """Return the asymptotic variance of the Poisson estimate of N: N/(exp(t) - 1 - t)."""
    t = min(fit.t, _MAX_EXPONENT)
    denominator = math.expm1(t) - t if t > _MAX_SERIES_ARGUMENT else t * t / 2
    return (fit.table.seen + fit.unseen) / denominator


def compute_geometric_variance(table: FrequencyTable) -> float:
    """Return the asymptotic variance of the geometric estimate N = nS/(S - n): (nS)^2/(S - n)^3."""
    return (table.sighting_count * table.seen) ** 2 / (table.sighting_count - table.seen) ** 3


def compute_profile_limits(fit: TruncatedFit, z: float, progress: Progress) -> tuple[float, float]:
    """Return limits on the expected number unseen, from the likelihood of t profiled over a."""
    table = fit.table
    max_log_likelihood = fit.log_likelihood
    best_log_t = math.log(fit.t)

    @cache
    def score_limit(log_t: float) -> float:
        """The root of the deviance, minus z. It is nearly linear in log t, so few steps find its zero."""
        progress(0.5)
        t = math.exp(log_t)
        optimum = minimize_scalar(
            lambda log_a: -TruncatedFit(fit.key, table, math.exp(log_a), t).log_likelihood,
            bounds=(_MIN_LOG_A, max(math.log(80) - log_t, 0)),
        )
        profile = max(-float(optimum.fun), replace(fit, t=t).log_likelihood)
        return math.sqrt(2 * max(max_log_likelihood - profile, 0)) - z

    def find_limit(bound_log_t: float) -> float:
        if score_limit(bound_log_t) <= 0:
            return math.inf if bound_log_t < best_log_t else 0.0
        # With very large counts, rounding error can put even the estimate outside the interval.
        if score_limit(best_log_t) >= 0:
            return fit.unseen
        log_t = brentq(score_limit, best_log_t, bound_log_t, xtol=1e-6)
        return replace(fit, t=math.exp(log_t)).unseen

    # The number unseen decreases with t.
    return find_limit(math.log(2 * table.sighting_count / table.seen + 30)), find_limit(best_log_t - 15)
