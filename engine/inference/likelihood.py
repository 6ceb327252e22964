"""The interface of an exact likelihood in the integer N, and the maximum and the likelihood interval that follow."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from statistics import NormalDist
from typing import ClassVar, Self

import numpy as np

from engine.numerics.arrays import FloatArray, Numbers, Pair, stack_broadcast, to_leading_axis
from engine.numerics.search import EFFECTIVE_INFINITY, find_first_positive

TIE_TOLERANCE = 1e-12
"""Two quantities this close are taken as equal in exact arithmetic, so that the definitions decide the tie."""

LIMIT_SIGNS = np.array([-1.0, 1.0])
"""The directions of the lower and the upper limit, for searching for both at once."""


def compute_root_log_cutoff(cutoff: float) -> float:
    """Return sqrt(-log `cutoff`), the square root of the drop in log L at which a likelihood interval ends.

    Searches use the square root because it is nearly linear in N.
    """
    return math.sqrt(TIE_TOLERANCE - math.log(cutoff))


class Likelihood(ABC):
    """A unimodal likelihood L in the population size N.

    An instance may hold a batch of samples. Its properties then have the batch's shape, and `n` broadcasts against it.
    """

    @property
    @abstractmethod
    def min_size(self) -> Numbers:
        """The smallest N that is consistent with the data."""

    @property
    @abstractmethod
    def tail_power(self) -> Numbers:
        """p, where L decays as N^-p for large N."""

    @property
    @abstractmethod
    def initial_estimate(self) -> Pair:
        """A finite approximation to N and its likely error, from which searches start. No result depends on them."""

    @abstractmethod
    def log_likelihood(self, n: Numbers) -> FloatArray:
        """Return log L(n), for real n >= `min_size`."""

    @property
    @abstractmethod
    def log_constant(self) -> float:
        """The log of every factor of L in which N does not appear, once its binomials are written as factorials."""

    @abstractmethod
    def log_step(self, n: Numbers) -> FloatArray:
        """Return log L(n) - log L(n - 1), without cancellation, for n > `min_size`."""

    @cached_property
    def mle(self) -> Numbers:
        """The N that maximizes L, the larger on a tie; infinite if L never decreases."""
        return (
            find_first_positive(
                lambda n: -self.log_step(n), self.min_size + 1, EFFECTIVE_INFINITY, *self.initial_estimate
            )
            - 1
        )

    @cached_property
    def max_log_likelihood(self) -> FloatArray:
        """The maximum of log L, or its supremum if `mle` is infinite."""
        return self.log_likelihood(np.minimum(self.mle, EFFECTIVE_INFINITY))

    def log_relative(self, n: Numbers) -> FloatArray:
        """Return log(L(n)/max L)."""
        return np.minimum(self.log_likelihood(n) - self.max_log_likelihood, 0)

    def approximate_limits(self, z: Numbers) -> Pair:
        """Return lognormal limits at `z` standard errors and their likely errors, each of shape (2, *batch)."""
        size, error = self.initial_estimate
        log_half_width = np.minimum(z * np.minimum(error / size, 1), 50)
        limits = size * np.exp(to_leading_axis(LIMIT_SIGNS, np.ndim(size)) * log_half_width)
        return limits, np.maximum(error * limits / size, 1)

    def compute_interval(self, cutoff: float, dispersion: Numbers = 1.0) -> Pair:
        """Return the first and last N at which (L/max L)^(1/`dispersion`) is at least `cutoff`."""
        threshold = compute_root_log_cutoff(cutoff) * np.sqrt(dispersion)
        mle = np.minimum(self.mle, EFFECTIVE_INFINITY)
        signs = to_leading_axis(LIMIT_SIGNS, np.ndim(mle))
        lower, past_upper = find_first_positive(
            lambda n: signs * (np.sqrt(-self.log_relative(n)) - threshold),
            stack_broadcast(self.min_size, mle),
            stack_broadcast(mle, EFFECTIVE_INFINITY),
            *self.approximate_limits(threshold * 2**0.5),
        )
        return lower, past_upper - 1


class Experiment(Likelihood):
    """A likelihood that is the distribution of one integer statistic T, so that L(N) = P(T = `observed` | N).

    `observed` may be an array, which makes this a batch of outcomes of the same design.
    """

    direction: ClassVar[int]
    """1 if a larger T indicates a larger N, and -1 if it indicates a smaller N."""
    observed: Numbers

    @property
    @abstractmethod
    def min_sampleable_size(self) -> int:
        """The smallest N from which samples of this size can be drawn, whatever the outcome."""

    def approximate_exact_limits(self, alpha_above: float, alpha_below: float) -> Pair:
        """Return starting values for the limits of an `ExactInterval`, in the form of `approximate_limits`."""
        return self.approximate_limits(-NormalDist().inv_cdf(alpha_below))

    def draw_outcomes(self, n: int, run_count: int, generator: np.random.Generator) -> FloatArray:
        """Return `run_count` random values of T when N = `n`, by inverse transform sampling."""
        size = float(n)
        uniforms = generator.random(run_count)
        mean, sd = self.compute_moments(size)
        first, last = self.compute_outcome_range(size)
        draws = find_first_positive(
            lambda t: self.with_outcome(t).compute_tails(size)[0] - uniforms,
            first,
            last,
            np.full(run_count, mean),
            sd + 1,
        )
        return np.asarray(np.minimum(draws, last))

    @abstractmethod
    def with_outcome(self, outcome: Numbers) -> Self:
        """Return the same design with `outcome` as the observed value."""

    @abstractmethod
    def compute_tails(self, n: Numbers) -> Pair:
        """Return P(T <= observed) and P(T >= observed) when N = `n`."""

    @abstractmethod
    def compute_outcome_range(self, n: Numbers) -> Pair:
        """Return the first and last of the possible outcomes that hold all but 10^-12 of the probability at `n`."""

    @abstractmethod
    def compute_moments(self, n: Numbers) -> Pair:
        """Return the mean and standard deviation of T when N = `n`."""

    @abstractmethod
    def compute_flat_survival(self, n: Numbers) -> FloatArray:
        """Return P(N >= n) under the unbounded flat prior, in closed form; undefined where `tail_power` <= 1."""
