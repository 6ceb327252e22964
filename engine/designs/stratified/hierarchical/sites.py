"""Normal approximations to factors that each depend on one linear predictor, by expectation propagation (Minka 2001).

A site is the normal factor that stands in for a true one. The cavity is the predictor's posterior without its site.
The tilted distribution is the cavity times the true factor, and the site is updated to match its mean and variance.
Every array has one entry for each factor.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit

from engine.numerics.arrays import FloatArray, Numbers

# An outlier multiplies the odds of recapture by a lognormal factor. Most faults, such as marked individuals that die or
# marks that are overlooked, lower the odds.
OUTLIER_PROBABILITY = 0.03
OUTLIER_MEAN = -1.5
OUTLIER_VARIANCE = 2.25

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_MODE_ITERATIONS = 30
_MODE_TOLERANCE = 1e-3
_MIN_PRECISION = 1e-6
_MAX_LOG_BAYES_FACTOR = 100


class Moments(NamedTuple):
    mean: FloatArray
    variance: FloatArray


class Mixture(NamedTuple):
    regular: Moments
    outlying: Moments
    outlier_probability: FloatArray

    @classmethod
    def concatenate(cls, first: "Mixture", second: "Mixture") -> "Mixture":
        return cls(
            Moments(*np.hstack([first.regular, second.regular])),
            Moments(*np.hstack([first.outlying, second.outlying])),
            np.append(first.outlier_probability, second.outlier_probability),
        )

    @property
    def moments(self) -> Moments:
        regular, outlying, probability = self
        difference = outlying.mean - regular.mean
        within = regular.variance + probability * (outlying.variance - regular.variance)
        between = probability * (1 - probability) * difference**2
        return Moments(regular.mean + probability * difference, within + between)


@dataclass(frozen=True, eq=False)
class Sites:
    """The factors exp(shift η - precision η²/2)."""

    precision: FloatArray
    shift: FloatArray

    @classmethod
    def from_moments(cls, mean: FloatArray, variance: FloatArray) -> "Sites":
        return cls(1 / variance, mean / variance)

    def compute_cavity(self, posterior: Moments) -> Moments:
        precision = np.maximum(1 / posterior.variance - self.precision, _MIN_PRECISION)
        return Moments(posterior.mean + (self.precision * posterior.mean - self.shift) / precision, 1 / precision)

    def update(self, cavity: Moments, tilted: Moments, step: float, min_precision: float = 0.0) -> "Sites":
        """Return sites that are the fraction `step` of the way to matching `tilted`.

        A site whose precision would be below `min_precision` matches only the mean, so the posterior stays proper.
        """
        precision = np.maximum(1 / tilted.variance - 1 / cavity.variance, min_precision)
        shift = precision * tilted.mean + (tilted.mean - cavity.mean) / cavity.variance
        return Sites(self.precision + step * (precision - self.precision), self.shift + step * (shift - self.shift))


def tilt_binomial(
    successes: FloatArray, trials: FloatArray, cavity: Moments, error_mean: Numbers, error_variance: Numbers
) -> tuple[Moments, FloatArray]:
    """Return the tilted moments of η and the log normalizer, if `successes` is binomial with the logit η + e.

    The error e is normal. The integral over η + e is by Gauss–Hermite quadrature about the mode.
    """
    mean, variance = cavity.mean + error_mean, cavity.variance + error_variance
    failures = trials - successes
    start_precision = 1 / (1 / (successes + 0.5) + 1 / (failures + 0.5))
    start = np.log((successes + 0.5) / (failures + 0.5))
    mode = (start * start_precision + mean / variance) / (start_precision + 1 / variance)
    for _ in range(_MODE_ITERATIONS):
        probability = expit(mode)
        curvature = trials * probability * (1 - probability) + 1 / variance
        step = (successes - trials * probability - (mode - mean) / variance) / curvature
        mode = mode + step.clip(-2, 2)
        if np.all(step**2 * curvature < _MODE_TOLERANCE):
            break
    points = mode + _NODES[:, None] / np.sqrt(curvature)
    log_terms = successes * log_expit(points) + failures * log_expit(-points) - (points - mean) ** 2 / (2 * variance)
    log_terms += _NODES[:, None] ** 2 / 2
    maximum = log_terms.max(axis=0)
    terms = _WEIGHTS[:, None] * np.exp(log_terms - maximum)
    total = terms.sum(axis=0)
    sum_mean = (terms * points).sum(axis=0) / total
    sum_variance = (terms * (points - sum_mean) ** 2).sum(axis=0) / total
    slope = cavity.variance / variance
    tilted = Moments(cavity.mean + slope * (sum_mean - mean), slope * error_variance + slope**2 * sum_variance)
    return tilted, maximum + np.log(total / np.sqrt(curvature * variance))


def _compute_outlier_probability(prior_log_odds: FloatArray, log_bayes_factor: FloatArray) -> FloatArray:
    """Apply Bayes' rule with the Bayes factor less 1, so that a stratum is doubted only on evidence against it.

    Otherwise every stratum would keep its prior probability where there are too few others to compare it with.
    """
    bayes_factor = np.exp(np.minimum(log_bayes_factor, _MAX_LOG_BAYES_FACTOR))
    odds = np.exp(prior_log_odds) * np.maximum(bayes_factor - 1, 0)
    return np.asarray(odds / (1 + odds))


def tilt_recaptures(
    recaptured: FloatArray, marked: FloatArray, cavity: Moments, error_variance: FloatArray, prior_log_odds: FloatArray
) -> Mixture:
    """Return the tilted distribution of each release's logit recapture probability."""
    regular, regular_evidence = tilt_binomial(recaptured, marked, cavity, 0, error_variance)
    outlying, outlying_evidence = tilt_binomial(
        recaptured, marked, cavity, OUTLIER_MEAN, error_variance + OUTLIER_VARIANCE
    )
    probability = _compute_outlier_probability(prior_log_odds, outlying_evidence - regular_evidence)
    return Mixture(regular, outlying, probability)


def tilt_errors(cavity: Moments, regular_variance: float, prior_log_odds: FloatArray) -> Mixture:
    """Return the tilted distribution of errors that are near 0 unless they are outliers."""
    components, log_evidence = [], []
    for mean, variance in ((0, regular_variance), (OUTLIER_MEAN, OUTLIER_VARIANCE)):
        total = cavity.variance + variance
        components.append(Moments(mean + (cavity.mean - mean) * variance / total, cavity.variance * variance / total))
        log_evidence.append(-((cavity.mean - mean) ** 2 / total + np.log(total)) / 2)
    probability = _compute_outlier_probability(prior_log_odds, log_evidence[1] - log_evidence[0])
    return Mixture(components[0], components[1], probability)


@dataclass(frozen=True, eq=False)
class OutlierCorrection:
    """Gives each of the n predictors that may be an outlier its tilted distribution, which can have two modes."""

    design: FloatArray
    """Shape (n, parameters). The predictors are `design` θ + `offset`."""
    offset: FloatArray
    normal: Moments
    """Of the predictors, under the normal approximation."""
    tilted: Mixture
    slopes: FloatArray
    """Shape (n, 2C): the regression of (y, x) on each predictor."""

    def apply(self, params: FloatArray, odds_factors: FloatArray, generator: np.random.Generator) -> FloatArray:
        """Return the corrected (y, x), of shape (factors, draws, 2C), for draws `params` from the normal approximation.

        Each of `odds_factors` multiplies the prior odds of an outlier.
        """
        predictors = params @ self.design.T + self.offset
        scores = (predictors - self.normal.mean) / np.sqrt(self.normal.variance)
        log_odds = logit(self.tilted.outlier_probability) + np.log(odds_factors)[:, None, None]
        is_outlier = generator.logistic(size=scores.shape) < log_odds
        regular, outlying = (part.mean + scores * np.sqrt(part.variance) for part in self.tilted[:2])
        changes = np.where(is_outlier, outlying, regular) - predictors
        return np.asarray(params[:, : self.slopes.shape[1]] + changes @ self.slopes)
