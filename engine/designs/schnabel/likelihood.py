"""The likelihood of repeated samples, in which each visit's recaptures are hypergeometric (Seber 2002, chapter 4).

At a visit, M marked animals are at large, c animals are caught, and r of those are marked.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.inference.likelihood import Likelihood
from engine.numerics import hypergeometric
from engine.numerics.arrays import FloatArray, Numbers, Pair
from engine.results.goodness_of_fit import GoodnessOfFit


@dataclass(frozen=True)
class SchnabelLikelihood(Likelihood):
    """L(N) is the product over visits of C(M, r) C(N - M, c - r) / C(N, c).

    The fields broadcast to shape (..., visits). Any leading axes index independent samples.
    """

    marked_at_large: FloatArray
    """M, as each visit begins."""
    caught: FloatArray
    recaptured: FloatArray

    @property
    def max_known_alive(self) -> FloatArray:
        """The maximum over visits of M + c - r, the number known to be present at one time."""
        return np.asarray((self.marked_at_large + self.caught - self.recaptured).max(axis=-1))

    @cached_property
    def min_size(self) -> FloatArray:
        """The number caught unmarked, which exceeds `max_known_alive` if some were not released."""
        return np.asarray(np.maximum(self.max_known_alive, (self.caught - self.recaptured).sum(axis=-1)))

    @property
    def recapture_count(self) -> FloatArray:
        """R, the sum of r."""
        return np.asarray(self.recaptured.sum(axis=-1))

    @property
    def tail_power(self) -> FloatArray:
        return self.recapture_count

    @property
    def sum_of_products(self) -> FloatArray:
        """The sum of cM, which is the numerator of Schnabel's estimate."""
        return np.asarray((self.caught * self.marked_at_large).sum(axis=-1))

    @cached_property
    def initial_estimate(self) -> Pair:
        estimate = np.maximum(self.sum_of_products / (self.recapture_count + 1), self.min_size)
        return estimate, (estimate - self.min_size + 1) / np.sqrt(self.recapture_count + 1) + 1

    @cached_property
    def _seen_cells(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The cells of each visit's two-by-two table that do not depend on N: r, M - r and c - r."""
        return self.recaptured, self.marked_at_large - self.recaptured, self.caught - self.recaptured

    def _build_tables(self, size: Numbers) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        """Return all four cells when N = `size`. The last is the number that were unmarked and not caught."""
        recaptured, marked_missed, unmarked_caught = self._seen_cells
        unmarked_missed = np.asarray(size)[..., None] - (self.marked_at_large + unmarked_caught)
        return recaptured, marked_missed, unmarked_caught, unmarked_missed

    @cached_property
    def _log_terms_without_size(self) -> FloatArray:
        return np.asarray(hypergeometric.log_constant_terms(*self._seen_cells).sum(axis=-1))

    def log_likelihood(self, n: Numbers) -> FloatArray:
        log_kernel = hypergeometric.log_kernel(*self._build_tables(n)).sum(axis=-1)
        return np.asarray(self._log_terms_without_size + log_kernel)

    @property
    def log_constant(self) -> float:
        return float(hypergeometric.log_constant_factorials(*self._seen_cells).sum())

    def log_step(self, n: Numbers) -> FloatArray:
        return np.asarray(hypergeometric.log_step(*self._build_tables(n)).sum(axis=-1))

    @cached_property
    def goodness_of_fit(self) -> GoodnessOfFit:
        """Pearson's test of r against its hypergeometric mean and variance at the MLE."""
        size = np.asarray(self.mle)[..., None]
        marked_fraction = self.marked_at_large / size
        expected = self.caught * marked_fraction
        finite_population_correction = 1 - (self.caught - 1) / np.maximum(size - 1, 1)
        variance = expected * (1 - marked_fraction) * finite_population_correction
        return GoodnessOfFit.from_pearson(self.recaptured, expected, variance, parameter_count=1)
