"""The posterior distribution of N, for any exact likelihood and prior."""

import math
from itertools import compress

import numpy as np

from engine.inference import messages
from engine.inference.highest_density import find_highest_density_set
from engine.inference.likelihood import TIE_TOLERANCE, Likelihood
from engine.inference.priors import Prior
from engine.inference.quantiles import compute_interval_probabilities, compute_quantiles, find_quantile_indices
from engine.notes import render
from engine.numerics.arrays import FloatArray, Numbers, Pair
from engine.numerics.search import EFFECTIVE_INFINITY, find_first_positive
from engine.numerics.summation import UnimodalDistribution

CDF_TOLERANCE = TIE_TOLERANCE / 100
"""A cumulative probability that is this close to its target counts as reaching it."""
_SCAN_POINTS_PER_DOUBLING = 4
_MIN_COMPONENT_MASS = 1e-40


class NoPosteriorError(ValueError):
    """Prior times likelihood cannot be normalized. The message says how to change the prior."""


class Posterior:
    """Prior times likelihood, normalized over the integers. An unbounded tail is summed, never truncated.

    The support is split at the local minima into unimodal components. Raises `NoPosteriorError`.
    """

    mode: float
    mean: float
    local_modes: FloatArray
    """One for each component whose mass is not negligible."""

    def __init__(self, likelihood: Likelihood, prior: Prior) -> None:
        self.likelihood = likelihood
        self.prior = prior
        self.min_size = float(likelihood.min_size)
        tail_power = float(likelihood.tail_power) + prior.tail_power
        if prior.upper < self.min_size:
            raise NoPosteriorError(render(messages.PRIOR_EXCLUDES_DATA, upper=prior.upper, min_size=self.min_size))
        if math.isinf(prior.upper) and tail_power <= 1:
            raise NoPosteriorError(messages.IMPROPER_POSTERIOR)

        modes, minima = self._find_turning_points()
        self.mode = float(modes[0])
        if minima.size:
            # Reversed, so that the larger N wins a tie.
            self.mode = float(modes[::-1][self._log_weight(modes[::-1]).argmax()])
        lows, highs = [self.min_size, *minima + 1], [*minima, prior.upper]
        components = [
            UnimodalDistribution(self._log_weight, low, high, mode, tail_power)
            for low, high, mode in zip(lows, highs, modes.tolist(), strict=True)
        ]
        log_totals = np.array([component.log_total for component in components])
        self._log_total = float(np.logaddexp.reduce(log_totals))
        masses = np.exp(log_totals - log_totals.max())
        masses /= masses.sum()

        is_kept = (masses > _MIN_COMPONENT_MASS) | (modes == self.mode)
        self.local_modes = modes[is_kept]
        self._masses = masses[is_kept]
        self._components = list(compress(components, is_kept))
        self.mean = float(self._masses @ [component.mean for component in self._components])

    def _find_turning_points(self) -> Pair:
        """Return the local modes and the minima between them. A prior that conflicts with the data can add a mode."""
        likelihood, prior = self.likelihood, self.prior
        max_size = min(prior.upper, EFFECTIVE_INFINITY)
        if prior.is_flat or max_size == self.min_size:
            return np.array([min(likelihood.mle, prior.upper)], dtype=float), np.empty(0)

        def compute_log_decrease(n: FloatArray) -> FloatArray:
            """From n - 1 to n. The last term keeps rounding error from turning a tie into a decrease."""
            prior_step = prior.log_step(n)
            return -likelihood.log_step(n) - prior_step - 1e-15 * np.abs(prior_step)

        # Beyond the modes of both the prior and the likelihood, their product can only decrease.
        span = min(max(float(likelihood.mle), prior.mode) + 1, max_size) - self.min_size
        offsets = np.geomspace(1, span, int(_SCAN_POINTS_PER_DOUBLING * math.log2(span)) + 2)
        interior = np.unique(np.minimum(self.min_size + np.round(offsets), max_size))
        # The posterior increases into its support and decreases out of it.
        points = np.array([self.min_size, *interior, interior[-1] + 1])
        is_decreasing = np.array([False, *(compute_log_decrease(interior) > 0), True])
        turns = np.flatnonzero(np.diff(is_decreasing))
        low, high = points[turns] + 1, np.minimum(points[turns + 1], max_size)
        signs = np.where(is_decreasing[turns], -1, 1)
        after_turns = find_first_positive(
            lambda n: signs * compute_log_decrease(n), np.minimum(low, high), high, (low + high) / 2, (high - low) / 2
        )
        turning_points = np.clip(after_turns - 1, points[turns], high)
        return turning_points[::2], turning_points[1::2]

    def _log_weight(self, n: Numbers) -> FloatArray:
        if self.prior.is_flat:
            return self.likelihood.log_likelihood(n)
        return self.likelihood.log_likelihood(n) + self.prior.log_weight(n)

    def log_probability(self, n: Numbers) -> FloatArray:
        """Return log P(N = n), for `n` from `min_size` to the prior's upper limit."""
        return self._log_weight(n) - self._log_total

    def compute_cdf(self, n: Numbers) -> FloatArray:
        """Return P(N <= n), in the shape of `n`."""
        weighted = zip(self._masses, self._components, strict=True)
        return np.asarray(sum(mass * component.compute_cdf(n) for mass, component in weighted))

    def compute_quantiles(self, *probabilities: float) -> FloatArray:
        """Return, for each of `probabilities`, the smallest N whose cumulative probability reaches it."""
        targets = np.array(probabilities) - CDF_TOLERANCE
        # The support is too large to tabulate in full, so a coarse table gives the start of an exact search.
        points, cdf = self._components[self._masses.argmax()].tabulate_cdf()
        indices = find_quantile_indices(cdf, targets)
        spacing = points[indices] - points[np.maximum(indices - 1, 0)]
        guess = compute_quantiles(points, cdf, targets)
        start, stop = self._components[0].start, self._components[-1].stop
        sizes = find_first_positive(lambda n: self.compute_cdf(n) - targets, start, stop, guess, spacing / 30)
        return sizes if stop == EFFECTIVE_INFINITY else np.minimum(sizes, stop)

    def compute_credible_interval(self, confidence: float) -> tuple[float, float]:
        """Return the equal-tailed interval."""
        lower, upper = self.compute_quantiles(*compute_interval_probabilities(confidence)[::2])
        return lower, upper

    def find_highest_density_set(self, confidence: float) -> list[tuple[float, float]]:
        """Return the most probable sizes with total probability `confidence`: at most one interval per local mode."""
        support_points = [component.support_points for component in self._components]
        components = list(zip(self.local_modes.tolist(), support_points, strict=True))
        return find_highest_density_set(self._log_weight, self.compute_cdf, components, confidence - CDF_TOLERANCE)

    @property
    def conflict_statistic(self) -> float:
        """The likelihood-ratio statistic, on one degree of freedom, against the prior and the data agreeing on N."""
        return -2 * (float(self.likelihood.log_relative(self.mode)) + self.prior.log_relative_density(self.mode))


def log_prior_normalizer(prior: Prior) -> float | None:
    """Return the log of the prior's normalizing constant over N >= 1, or None if the prior is improper."""
    if math.isinf(prior.upper) and prior.tail_power <= 1:
        return None
    mode = min(max(prior.mode, 1), prior.upper)
    return UnimodalDistribution(prior.log_weight, 1, prior.upper, mode, prior.tail_power).log_total
