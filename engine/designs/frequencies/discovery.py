"""The sample coverage, and the accumulation of distinct individuals with less or more sampling."""

import math
from dataclasses import dataclass

import numpy as np

from engine.designs.frequencies.frequency_table import FrequencyTable
from engine.inference.wald import compute_prediction_interval
from engine.numerics.arrays import FloatArray
from engine.numerics.search import EFFECTIVE_INFINITY
from engine.results.estimates import Headline

_MIN_UNSEEN = 1e-9


def estimate_sample_coverage(table: FrequencyTable, z: float) -> tuple[float, float, float]:
    """Return Good's (1953) estimate 1 - f_1/S and its limits, from the variance of Esty (1983).

    The limits have the form of a score interval, so that they exist when f_1 is 0.
    """
    f1, sightings = table[1], table.sighting_count
    variance = f1 + 2 * table[2] - f1**2 / sightings
    centre = f1 + z * z / 2
    half_width = z * math.sqrt(variance + z * z / 4)
    lower = 1 - (centre + half_width) / sightings
    upper = 1 - (centre - half_width) / sightings
    return 1 - f1 / sightings, min(max(lower, 0), 1), min(max(upper, 0), 1)


@dataclass(frozen=True)
class AccumulationCurve:
    """The number of distinct individuals against the sampling effort, where the actual effort is 1."""

    table: FrequencyTable
    headline: Headline
    z: float

    def interpolate_seen(self, efforts: FloatArray) -> FloatArray:
        """Return n - sum of f_j (1 - e)^j, the expected number seen, for each e in the vector `efforts` in [0, 1]."""
        return np.array([self.table.seen - self.table.f @ (1 - effort) ** self.table.j for effort in efforts])

    def predict_new(self, extra_efforts: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the expected number of new individuals and its prediction limits, for the vector `extra_efforts`.

        For an extra effort e the expectation is f_0 (1 - exp(-e f_1/f_0)), after Shen, Chao and Lin (2003).
        """
        f1 = self.table[1]
        sizes = np.array([self.headline.lower, self.headline.estimate, self.headline.upper], float)
        unseen = np.clip(sizes - self.table.seen, _MIN_UNSEEN, EFFECTIVE_INFINITY)[:, None]
        expected = -unseen * np.expm1(-extra_efforts * f1 / unseen)
        # The number's own Poisson variance is increased by that which it inherits from f_1, by the delta method.
        variance_from_f1 = f1 * (extra_efforts * np.exp(-extra_efforts * f1 / unseen[1])) ** 2
        dispersion = 1 + variance_from_f1 / np.maximum(expected[1], _MIN_UNSEEN)
        lower, upper = compute_prediction_interval(expected, dispersion, self.z)
        return expected[1], lower, np.minimum(upper, unseen[2])
