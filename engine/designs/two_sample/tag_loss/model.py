"""The two-sample estimate when each tag is retained independently with probability r (Seber and Felton 1981).

K individuals are marked, a fraction g of them with two tags. An individual is recognized if it retains any tag, which
has the probability

    θ(r) = (1 - g) r + g (1 - (1 - r)²) = r (1 + g (1 - r)).

Of n caught later, k are recognized: b with both tags, o with one of two, and the rest with their single tag. The
multinomial likelihood of Hyun, Reynolds and Galbreath (2012) is the product of two factors. In the first, k is binomial
with probability K θ/N, so the estimate is K θ n/k. The second is conditional on k and depends on r alone:

    log L(r) = b log r + o log(1 - r) - k log(1 + g (1 - r)).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from engine.inference.intervals import ExactInterval
from engine.lincoln_petersen.likelihood import TwoSampleLikelihood
from engine.numerics.arrays import FloatArray, Numbers, Pair, stack_broadcast
from engine.numerics.search import find_first_positive
from engine.settings import Settings

# The search for the limits of r is over integers, so it counts r in this unit.
_RETENTION_UNIT = 2.0**-30


@dataclass(frozen=True, eq=False)
class TagLossModel:
    """A batch of samples. Every field and result has the shape (samples,), unless stated otherwise."""

    marked: FloatArray
    caught: FloatArray
    recaptured: FloatArray
    double_marked: FloatArray
    recaptured_both_tags: FloatArray
    recaptured_one_tag: FloatArray
    known_retention: FloatArray
    """An estimate of r from elsewhere, or NaN if there is none."""
    known_retention_se: FloatArray

    @property
    def double_fraction(self) -> FloatArray:
        return self.double_marked / self.marked

    @cached_property
    def _exponents(self) -> Pair:
        """The exponents of r and 1 - r in L(r).

        An estimate from elsewhere counts as the binomial trial that has its mean and standard error.
        """
        has_trial = self.known_retention_se > 0
        rate = np.where(has_trial, self.known_retention, 0)
        trial_size = rate * (1 - rate) / np.where(has_trial, self.known_retention_se, 1) ** 2
        return self.recaptured_both_tags + trial_size * rate, self.recaptured_one_tag + trial_size * (1 - rate)

    def _replace_exactly_known(self, retention: FloatArray) -> FloatArray:
        return np.where(self.known_retention_se == 0, self.known_retention, retention)

    def compute_log_likelihood(self, retention: FloatArray) -> FloatArray:
        """Return log L(r). `retention` broadcasts against the batch."""
        retained, lost = self._exponents
        normalizer = np.log1p(self.double_fraction * (1 - retention))
        return np.asarray(xlogy(retained, retention) + xlogy(lost, 1 - retention) - self.recaptured * normalizer)

    @cached_property
    def retention(self) -> FloatArray:
        """The r that maximizes L(r): the root at which the score's numerator, A r² + B r + C, decreases."""
        retained, lost = self._exponents
        g, k = self.double_fraction, self.recaptured
        a = g * (retained + lost - k)
        b = k * g - retained * (1 + 2 * g) - lost * (1 + g)
        c = retained * (1 + g)
        root = np.sqrt(np.maximum(b * b - 4 * a * c, 0))
        with np.errstate(all="ignore"):
            retention = np.where(b < 0, 2 * c / (root - b), (b + root) / (-2 * a))
        return self._replace_exactly_known(np.where(lost > 0, retention.clip(0, 1), 1))

    def compute_retention_limits(self, z: float) -> FloatArray:
        """Return the likelihood-ratio interval of r, of shape (2, samples)."""
        cutoff = self.compute_log_likelihood(self.retention) - z * z / 2
        signs = np.array([[1], [-1]])
        estimate = np.floor(self.retention / _RETENTION_UNIT)

        def score_limits(units: FloatArray) -> FloatArray:
            with np.errstate(invalid="ignore"):
                return np.asarray(signs * (self.compute_log_likelihood(units * _RETENTION_UNIT) - cutoff))

        low, high = stack_broadcast(0, estimate + 1), stack_broadcast(estimate, 1 / _RETENTION_UNIT)
        limits = find_first_positive(score_limits, np.minimum(low, high), high, estimate, 0.1 / _RETENTION_UNIT)
        lower, upper = limits * _RETENTION_UNIT
        return self._replace_exactly_known(np.stack([np.minimum(lower, self.retention), np.minimum(upper, 1)]))

    def compute_recognition_probability(self, retention: Numbers) -> FloatArray:
        """Return θ(r), which is at least k/K since k individuals were recognized. `retention` broadcasts."""
        probability = retention * (1 + self.double_fraction * (1 - retention))
        return np.asarray(np.maximum(probability, np.maximum(self.recaptured, 1) / self.marked))

    @property
    def min_size(self) -> FloatArray:
        """Any individual that was caught without a tag may have had one, so the larger sample is the only bound."""
        return np.asarray(np.maximum(self.marked, self.caught))

    def estimate_size(self, retention: Numbers) -> FloatArray:
        """Return K θ(r) n/k, which is infinite where k = 0. `retention` broadcasts."""
        tagged = self.marked * self.compute_recognition_probability(retention)
        with np.errstate(divide="ignore"):
            return np.asarray(np.maximum(tagged * self.caught / self.recaptured, self.min_size))

    def estimate_seen(self, lower_limit: FloatArray) -> FloatArray:
        """Return K + n - k/θ, since some were caught twice without being recognized, but at most `lower_limit` of N."""
        in_both_samples = self.recaptured / self.compute_recognition_probability(self.retention)
        return np.asarray(np.round(self.marked + self.caught - in_both_samples).clip(self.min_size, lower_limit))

    def compute_standard_error(self) -> FloatArray:
        """Return the standard error of N = K/p, whose variance is K (1 - p)/p² + (K/p²)² var(p). It needs k > 0.

        Since p = k/(n θ), var(log p) = 1/k - 1/n + (θ'/θ)² var(r). An r at 0 or 1 is taken as known.
        """
        r, g, k = self.retention, self.double_fraction, self.recaptured
        retained, lost = self._exponents
        is_estimated = (r > 0) & (r < 1) & (self.known_retention_se != 0)
        with np.errstate(all="ignore"):
            information = retained / r**2 + lost / (1 - r) ** 2 - k * (g / (1 + g * (1 - r))) ** 2
            retention_variance = np.where(is_estimated, 1 / information, 0)
        log_slope = (1 + g - 2 * g * r) / self.compute_recognition_probability(r)
        log_variance = 1 / k - 1 / self.caught + log_slope**2 * retention_variance
        size = self.estimate_size(r)
        return np.asarray(np.sqrt(size * (size / self.marked - 1) + size**2 * log_variance))

    def compute_size_limits(self, retention_limits: FloatArray, settings: Settings) -> Pair:
        """Return the limits of N, given those of r, of shape (2, samples).

        Given the number that still have a tag, k is hypergeometric and N has an exact interval. That number is
        uncertain, both through r and because it is binomial given r. The three errors are added in squares on the log
        scale (Zou and Donner 2008), so that with no loss of tags the result is the exact interval.
        """
        recognition = self.compute_recognition_probability(self.retention)
        tagged = self.marked * recognition
        rounded = np.round(tagged)
        exact_limits = ExactInterval.from_confidence(settings.confidence).compute_limits(
            TwoSampleLikelihood(rounded, self.caught, self.recaptured)
        )
        limits = np.array(exact_limits) * (tagged / rounded)
        # With no recaptures there is no estimate, and the lower limit is widened from itself.
        center = np.where(self.recaptured > 0, tagged * self.caught / np.maximum(self.recaptured, 1), limits[0])
        retention_errors = np.log(self.compute_recognition_probability(retention_limits) / recognition)
        binomial_error = settings.z * np.sqrt((1 - recognition) / tagged)
        below, above = np.sqrt(np.log(limits / center) ** 2 + retention_errors**2 + binomial_error**2)
        lower, upper = np.maximum([center * np.exp(-below), center * np.exp(above)], self.min_size).round()
        return lower, upper
