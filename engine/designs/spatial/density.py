"""A density and its interval, from the number seen and the effective area."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from engine.inference.calibration import LOWER_SD_RATIO
from engine.numerics.arrays import FloatArray

# Unequal home ranges make a density too low, by a factor that more data do not reduce. As for a count, the allowance is
# an independent error added in squares, but in log density, since no number is unseen. The scale is that with the best
# interval score over the unequal home ranges of `tests/benchmarks/spatial_coverage.py`.
FIELD_UPPER_SD = 0.25
FIELD_LOWER_SD = FIELD_UPPER_SD * LOWER_SD_RATIO


@dataclass(frozen=True)
class DensityEstimate:
    """D = n / a, in individuals per hectare, where n is Poisson and the effective area a is estimated."""

    seen: int
    area: float
    log_area_variance: float

    @classmethod
    def from_average(cls, estimates: Sequence["DensityEstimate"], weights: FloatArray) -> "DensityEstimate":
        """Average log a over models. Its variance includes that between them (Burnham and Anderson 2004, eq. 4)."""
        log_areas = np.log([estimate.area for estimate in estimates])
        variances = np.array([estimate.log_area_variance for estimate in estimates])
        mean = float(weights @ log_areas)
        return cls(estimates[0].seen, math.exp(mean), float(weights @ (variances + (log_areas - mean) ** 2)))

    @property
    def density(self) -> float:
        return self.seen / self.area

    @property
    def log_sd(self) -> float:
        """The standard error of log D, which is NaN if no individual was seen."""
        return math.sqrt(1 / self.seen + self.log_area_variance) if self.seen else math.nan

    @property
    def se(self) -> float:
        return self.density * math.sqrt(math.expm1(self.log_sd**2))

    def compute_limits(self, z: float) -> tuple[float, float]:
        """Return D exp(∓z sd). With none seen, the upper limit is the exact Poisson limit over the lower limit of a."""
        if not self.seen:
            return 0.0, float(-log_ndtr(-z)) / self.compute_area_limits(z)[0]
        return self.density * math.exp(-z * self.log_sd), self.density * math.exp(z * self.log_sd)

    def compute_field_limits(self, z: float) -> tuple[float, float]:
        """Return the limits with the allowance for field data."""
        if not self.seen:
            return 0.0, self.compute_limits(z)[1] * math.exp(z * FIELD_UPPER_SD)
        lower_sd, upper_sd = math.hypot(self.log_sd, FIELD_LOWER_SD), math.hypot(self.log_sd, FIELD_UPPER_SD)
        return self.density * math.exp(-z * lower_sd), self.density * math.exp(z * upper_sd)

    def compute_area_limits(self, z: float) -> tuple[float, float]:
        factor = math.exp(z * math.sqrt(self.log_area_variance))
        return self.area / factor, self.area * factor
