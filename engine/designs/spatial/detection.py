"""Detection functions: the hazard of detection at a trap, per unit of usage, at a distance from the activity centre."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from engine.numerics.arrays import FloatArray

# The fraction of one trap's effective area that may lie beyond `Detection.compute_range`.
_AREA_TOLERANCE = 1e-3
_DISTANCES_IN_SIGMAS = np.linspace(0.025, 40, 800)
_MAX_PROBABILITY = 1 - 1e-12
# Below this probability g, the hazard -log(1 - g) equals g to machine precision.
_MIN_PROBABILITY = 1e-17


@dataclass(frozen=True)
class DetectionFunction:
    """intercept * exp(-(d / sigma)^power / power), which is the probability g(d) or, if `is_hazard`, the hazard."""

    key: str
    power: int
    is_hazard: bool = False

    @property
    def axis_sd(self) -> float:
        """The standard deviation of one coordinate of a location about the activity centre, in units of sigma."""
        return 1.0 if self.power == 2 else math.sqrt(3)

    def compute_intercept(self, linear_predictor: float) -> float:
        """Return lambda0 from its logarithm, or g0 from its logit."""
        return float(np.exp(linear_predictor) if self.is_hazard else expit(linear_predictor))

    def to_linear_predictor(self, intercept: float) -> float:
        return math.log(intercept) if self.is_hazard else float(logit(intercept))


HALF_NORMAL = DetectionFunction("half-normal", power=2)
EXPONENTIAL = DetectionFunction("exponential", power=1)
HAZARD_HALF_NORMAL = DetectionFunction("hazard-half-normal", power=2, is_hazard=True)


@dataclass(frozen=True)
class Detection:
    """A detection function with values for its parameters. Distances are in metres."""

    function: DetectionFunction
    intercept: float
    """g0, or lambda0 for a hazard function."""
    sigma: float
    response: float = 1.0
    """The factor on an individual's hazard after the occasion of a first capture."""

    @cached_property
    def g0(self) -> float:
        return -math.expm1(-self.intercept) if self.function.is_hazard else self.intercept

    def compute_log_decay(self, distances: FloatArray) -> FloatArray:
        power = self.function.power
        return np.asarray(-((distances / self.sigma) ** power) / power)

    def compute_log_hazard(self, distances: FloatArray) -> FloatArray:
        """Return log h(d), where h = -log(1 - g). It stays finite at distances where h underflows."""
        log_curve = np.log(self.intercept) + self.compute_log_decay(distances)
        if self.function.is_hazard:
            return np.asarray(log_curve)
        probabilities = np.exp(log_curve).clip(_MIN_PROBABILITY, _MAX_PROBABILITY)
        return np.asarray(log_curve + np.log(-np.log1p(-probabilities) / probabilities))

    def compute_hazard(self, distances: FloatArray) -> FloatArray:
        return np.exp(self.compute_log_hazard(distances))

    def compute_probability(self, distances: FloatArray) -> FloatArray:
        """Return g(d), the probability of detection at one trap on one occasion, before any first capture."""
        return -np.expm1(-self.compute_hazard(distances))

    def compute_recapture_probability(self, distances: FloatArray) -> FloatArray:
        return -np.expm1(-self.response * self.compute_hazard(distances))

    def compute_range(self, total_usage: float) -> float:
        """Return the radius that holds all but `_AREA_TOLERANCE` of the effective area of a trap with `total_usage`."""
        distances = _DISTANCES_IN_SIGMAS * self.sigma
        cumulative_areas = np.cumsum(-np.expm1(-total_usage * self.compute_hazard(distances)) * distances)
        return float(distances[np.searchsorted(cumulative_areas, (1 - _AREA_TOLERANCE) * cumulative_areas[-1])])
