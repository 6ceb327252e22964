"""The headlines of simulated runs, and whether each contains the true size as the user would see it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np

from engine.numerics.arrays import BoolArray, FloatArray

WidenLimits = Callable[[float, float, float, float], tuple[float, float]]
"""Maps the number seen, a finite estimate and the model's two limits to the limits that the headline shows."""


class SizeEstimate(Protocol):
    """What a run needs of an `engine.results.estimates.Headline`, which is in a higher layer."""

    @property
    def estimate(self) -> float: ...

    @property
    def lower(self) -> float: ...

    @property
    def upper(self) -> float: ...


@dataclass(frozen=True)
class RunHeadlines:
    """The model's own headline for each run, without calibration. Each array has shape (runs,)."""

    seen: FloatArray
    estimates: FloatArray
    """Not finite where a run has no estimate."""
    lower: FloatArray
    """NaN where a run has no interval, which counts as a miss."""
    upper: FloatArray

    @classmethod
    def from_headlines(cls, seen: Sequence[float], headlines: Sequence[SizeEstimate]) -> "RunHeadlines":
        """A run that cannot be analysed has `NO_HEADLINE`."""
        columns = np.array([(headline.estimate, headline.lower, headline.upper) for headline in headlines], dtype=float)
        return cls(np.array(seen, dtype=float), *columns.T)

    def contains(self, true_size: float, widen: WidenLimits | None) -> BoolArray:
        """Return whether each run's interval contains `true_size`, after `widen` if that is given."""
        is_covered = (self.lower <= true_size) & (true_size <= self.upper)
        if widen is None:
            return is_covered
        # Widening can only change a miss. Runs with few possible outcomes repeat, so each is widened once.
        widen = cache(widen)
        runs = np.column_stack([self.seen, self.estimates, self.lower, self.upper])
        for index, run in zip(np.flatnonzero(~is_covered).tolist(), runs[~is_covered].tolist(), strict=True):
            _, estimate, model_lower, _ = run
            if math.isfinite(estimate) and not math.isnan(model_lower):
                lower, upper = widen(*run)
                is_covered[index] = lower <= true_size <= upper
        return is_covered
