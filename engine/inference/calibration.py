"""The allowance for differences in catchability that a study's own data cannot show.

A model's interval is right if all individuals are as catchable as the model assumes. In real populations they are not,
and the interval misses, nearly always by being too low. The calibration adds two independent errors to the model's:

- a normal error in the logarithm of the number unseen, with standard deviation s above the estimate and s/3 below it;
- individuals that are almost never caught: none up to the median, and above it half-normal with scale h times the
  number seen.

The errors are added in quadrature at each normal score z (the MOVER method of Zou and Donner 2008), which defines the
quantile function of the calibrated distribution. Its median is the model's estimate, and its intervals nest.
`docs/coverage.md` describes how the scales were chosen.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

LOG_UNSEEN_SD = 0.5
HIDDEN_FRACTION_SD = 0.3
LOWER_SD_RATIO = 1 / 3
_WEIGHT_OFFSET_FRACTION = 0.005


class Sampling(NamedTuple):
    """How a study samples its population, for `engine.results.hidden_heterogeneity`. It changes no interval."""

    occasion_count: int
    is_removal: bool


_TWO_SAMPLES = Sampling(2, is_removal=False)


def get_offset(seen: float, *, is_weighed: bool) -> float:
    """Return what is added to the number unseen so that zero has a logarithm. A weight's follows its unit."""
    return _WEIGHT_OFFSET_FRACTION * seen if is_weighed else 0.5


@dataclass(frozen=True, order=True)
class Calibration:
    scale: float
    """The factor on both standard deviations. It is larger where the design can model less of the heterogeneity."""
    typical_sds: tuple[float, float, float]
    """The quartiles, in real populations, of the standard deviation of logit p that the model does not allow for."""
    sampling: Sampling = _TWO_SAMPLES

    def with_sampling(self, occasion_count: int, *, is_removal: bool = False) -> "Calibration":
        return replace(self, sampling=Sampling(occasion_count, is_removal))

    @property
    def log_unseen_sd(self) -> float:
        return self.scale * LOG_UNSEEN_SD

    @property
    def hidden_fraction_sd(self) -> float:
        return self.scale * HIDDEN_FRACTION_SD

    def compute_log_distances(self, lower: float, unseen: float, upper: float, z: float) -> tuple[float, float]:
        """Return the distances from log `unseen` down and up to its calibrated limits, given the model's limits."""
        return (
            math.hypot(math.log(unseen / lower), z * self.log_unseen_sd * LOWER_SD_RATIO),
            math.hypot(math.log(upper / unseen), z * self.log_unseen_sd),
        )

    def widen(
        self, seen: float, estimate: float, limits: tuple[float, float], z: float, offset: float
    ) -> tuple[float, float]:
        """Return the calibrated limits of N, given the model's finite `estimate` and its `limits` at the score `z`.

        `offset` comes from `get_offset`. The upper limit may be infinite.
        """
        lower, unseen, upper = (max(size - seen, 0) + offset for size in (limits[0], estimate, limits[1]))
        lower_distance, upper_distance = self.compute_log_distances(lower, unseen, upper, z)
        lower_size = seen + max(unseen * math.exp(-lower_distance) - offset, 0)
        excess_unseen = unseen * math.expm1(upper_distance)
        upper_size = estimate + math.hypot(excess_unseen, z * self.hidden_fraction_sd * seen)
        return min(lower_size, limits[0]), max(upper_size, limits[1])


EQUAL_CATCHABILITY = Calibration(1.0, (0.8, 1.1, 1.6))
"""For a model that assumes all individuals to be equally catchable."""
MODELLED_HETEROGENEITY = Calibration(0.75, (0.0, 0.4, 0.8))
"""For a model that estimates heterogeneity or dependence from the data."""
TWO_LISTS = Calibration(3.0, (0.8, 1.1, 1.6))
"""For two lists of people, whose dependence is stronger than that of two samples of animals and cannot be estimated."""
