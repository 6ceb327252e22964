"""The totals through which every likelihood without covariates depends on the histories."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlogy

from engine.loglinear.records import Records
from engine.numerics.arrays import BoolArray, FloatArray
from engine.progress import Progress


@dataclass(frozen=True, eq=False)
class SufficientStatistics:
    """For t occasions. The tuples hold Python integers, because the existence of an estimate depends on exact
    equalities between them."""

    frequencies: tuple[int, ...]
    """f_k, the number of animals caught exactly k times, for k = 1..t."""
    caught: tuple[int, ...]
    """n_j, the number caught on occasion j."""
    first_caught: tuple[int, ...]
    """u_j, the number first caught on occasion j."""
    class_counts: FloatArray
    """Shape (t, t). Entry [j, k - 1] counts the animals that were first caught on occasion j and caught k times."""
    log_factorial_sum: float = 0.0
    """The sum of log(count!) over the histories. It is the same in every AIC, so no model weight depends on it."""

    @classmethod
    def from_class_counts(cls, class_counts: NDArray[np.int64], caught: Sequence[int]) -> "SufficientStatistics":
        return cls(
            frequencies=tuple(class_counts.sum(axis=0).tolist()),
            caught=tuple(caught),
            first_caught=tuple(class_counts.sum(axis=1).tolist()),
            class_counts=class_counts.astype(float),
        )

    @classmethod
    def from_individuals(cls, present: BoolArray) -> "SufficientStatistics":
        """`present` has shape (animals, t)."""
        t = present.shape[1]
        class_counts = np.bincount(present.argmax(axis=1) * t + present.sum(axis=1) - 1, minlength=t * t)
        return cls.from_class_counts(class_counts.reshape(t, t), present.sum(axis=0).tolist())

    @classmethod
    def from_records(cls, records: Records, progress: Progress) -> "SufficientStatistics":
        t = len(records.names)
        integer_type = np.int64 if records.seen < 2**63 else object
        frequencies, caught, first_caught = np.zeros((3, t), dtype=integer_type)
        class_counts = np.zeros((t, t))
        log_factorial_sum = 0.0
        for fraction_done, present, counts in records.iter_blocks():
            progress(fraction_done)
            exact_counts = counts.astype(integer_type)
            first_occasions = present.argmax(axis=1)
            recapture_counts = present.sum(axis=1) - 1
            np.add.at(frequencies, recapture_counts, exact_counts)
            np.add.at(first_caught, first_occasions, exact_counts)
            np.add.at(class_counts, (first_occasions, recapture_counts), counts)
            caught += exact_counts @ present
            log_factorial_sum += float(gammaln(counts + 1.0).sum())
        return cls(
            frequencies=tuple(frequencies.tolist()),
            caught=tuple(caught.tolist()),
            first_caught=tuple(first_caught.tolist()),
            class_counts=class_counts,
            log_factorial_sum=log_factorial_sum,
        )

    @property
    def occasion_count(self) -> int:
        return len(self.caught)

    @cached_property
    def seen(self) -> int:
        return sum(self.frequencies)

    @property
    def capture_count(self) -> int:
        return sum(self.caught)

    @property
    def recapture_count(self) -> int:
        return self.capture_count - self.seen

    def compute_poisson_constant(self, class_totals: FloatArray | float) -> float:
        """Return the term that makes a log-likelihood comparable with the Poisson log-likelihood of the histories.

        The histories are partitioned into classes with these `class_totals`. The term is to be added to the
        log-likelihood of the totals, relative to a saturated fit, and that of the histories given their classes.
        """
        return float(np.sum(xlogy(class_totals, class_totals) - class_totals)) - self.log_factorial_sum
