"""Separate samples of one population, on which the estimators of the classic lesson are compared.

The headline pools them. Given their number, the distinct serials of all the samples are a simple random sample, so
Goodman's estimate and the exact interval apply to them unchanged.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.designs.serials.models import KnownFirst, UnknownFirst
from engine.designs.serials.schema import IntArray, SerialLists
from engine.designs.serials.single import SerialDetails
from engine.numerics.arrays import FloatArray


@dataclass(frozen=True)
class EstimatorPerformance:
    """The estimates of one estimator over the samples."""

    estimates: FloatArray
    """Shape (samples,). NaN where a sample gives none."""

    @property
    def mean(self) -> float:
        return float(np.nanmean(self.estimates))

    @property
    def sd(self) -> float:
        """With the divisor k, for k samples, so that RMSE^2 = bias^2 + sd^2."""
        return float(np.nanstd(self.estimates))

    def compute_bias(self, true_size: int) -> float:
        return self.mean - true_size

    def compute_rmse(self, true_size: int) -> float:
        return float(np.hypot(self.compute_bias(true_size), self.sd))


@dataclass(frozen=True, eq=False)
class Replicates:
    samples: Mapping[str, IntArray]
    """The distinct printed serials of each sample that has any, in the order given."""
    pooled: SerialDetails

    @classmethod
    def from_series(cls, series: SerialLists, pooled: SerialDetails) -> "Replicates":
        """Keep the serials of `series` that are in the `pooled` run, which lacks any that were left out."""
        used = set(pooled.run.printed.tolist())
        samples = {
            name or "": [serial for serial in dict.fromkeys(serials.tolist()) if serial in used]
            for name, serials in series.items()
        }
        return cls({name: np.array(serials) for name, serials in samples.items() if serials}, pooled)

    @cached_property
    def performances(self) -> dict[str, EstimatorPerformance]:
        """By the keys of `messages.ESTIMATOR_LABELS`, without the estimators that no sample allows."""
        # Each sample's serials on the scale of N, counted from the pooled run's origin.
        positions = [self.pooled.run.to_ordinals(serials) - self.pooled.origin + 1 for serials in self.samples.values()]
        sizes, minima, maxima, means, medians = np.array(
            [(values.size, values.min(), values.max(), values.mean(), np.median(values)) for values in positions]
        ).T
        if self.pooled.first is None:
            goodman = UnknownFirst(np.where(sizes > 1, sizes, np.nan), maxima - minima).estimate_goodman()
        else:
            goodman = KnownFirst(sizes, maxima).estimate_goodman()
        estimates = {"maximum": maxima, "goodman": goodman, "mean": 2 * means - 1, "median": 2 * medians - 1}
        return {key: EstimatorPerformance(values) for key, values in estimates.items() if not np.isnan(values).all()}
