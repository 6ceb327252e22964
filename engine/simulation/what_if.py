"""The bias of the estimate and the coverage of its interval, by simulation, when assumptions are violated."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.numerics.arrays import BoolArray, FloatArray
from engine.progress import NO_PROGRESS, Progress, scale_progress
from engine.simulation import messages
from engine.simulation.headlines import RunHeadlines, WidenLimits
from engine.simulation.violations import AssumptionViolations, Simulator

_MAX_RUNS = 1_000_000
_MIN_REMAINING_SECONDS_FOR_PREVIEW = 0.015
_MIN_SECONDS_BETWEEN_PREVIEWS = 0.15
# Previews become less frequent, because each has more runs to draw.
_PREVIEW_BACKOFF = 1.3


@dataclass(frozen=True)
class WhatIfResult:
    """The outcomes of a simulation's runs."""

    true_size: int
    run_count: int
    estimates: FloatArray
    """The finite estimates."""
    is_covered: BoolArray
    """For each of `estimates`, whether its interval contains the true size."""
    coverage: float
    """The proportion of all runs whose interval contains the true size. A run without an interval counts as a miss."""

    @classmethod
    def from_runs(cls, true_size: int, estimates: FloatArray, is_covered: BoolArray) -> "WhatIfResult":
        """Both arrays have shape (runs,). An estimate that is not finite marks a failed run."""
        is_finite = np.isfinite(estimates)
        return cls(true_size, estimates.size, estimates[is_finite], is_covered[is_finite], float(is_covered.mean()))

    @property
    def failure_count(self) -> int:
        return self.run_count - self.estimates.size

    @property
    def coverage_se(self) -> float:
        """The Monte Carlo standard error. One added hit and one added miss keep it positive when all runs agree."""
        proportion = (self.coverage * self.run_count + 1) / (self.run_count + 2)
        return math.sqrt(proportion * (1 - proportion) / self.run_count)

    @property
    def geometric_mean(self) -> float:
        """The geometric mean. A few huge estimates dominate the arithmetic mean, and the median moves in jumps."""
        return math.exp(np.log(self.estimates).mean())

    @property
    def relative_bias(self) -> float:
        """The error of the geometric mean, as a proportion of the true size."""
        return self.geometric_mean / self.true_size - 1

    @property
    def relative_bias_se(self) -> float:
        """The Monte Carlo standard error of the relative bias, by the delta method."""
        return (1 + self.relative_bias) * float(np.log(self.estimates).std()) / math.sqrt(self.estimates.size)


def simulate(
    simulator: Simulator,
    true_size: int,
    violations: AssumptionViolations,
    run_count: int,
    seed: int,
    progress: Progress = NO_PROGRESS,
    preview: Callable[[WhatIfResult], None] | None = None,
    *,
    widen: WidenLimits | None = None,
) -> WhatIfResult:
    """Run `simulator` `run_count` times, in batches, on a population of `true_size`.

    `preview` receives the runs so far whenever the rest will take noticeably long. It has no effect on the result.
    Without `widen`, which comes from `engine.results.calibrated.get_widening`, the model's own interval is judged.
    """
    if run_count > _MAX_RUNS:
        raise messages.TOO_MANY_RUNS.build(max_runs=_MAX_RUNS)
    generator = np.random.default_rng(seed)
    estimates = np.empty(run_count)
    is_covered = np.empty(run_count, dtype=bool)
    # The first batch is small, so that the first preview comes early.
    batch_size = math.ceil(simulator.batch_size / 10)
    start_time = time.monotonic()
    next_preview_seconds = 0.0
    start = 0
    while start < run_count:
        elapsed_seconds = time.monotonic() - start_time
        if preview is not None and start > 0 and elapsed_seconds >= next_preview_seconds:
            remaining_seconds = elapsed_seconds * (run_count - start) / start
            if remaining_seconds > _MIN_REMAINING_SECONDS_FOR_PREVIEW:
                preview(WhatIfResult.from_runs(true_size, estimates[:start], is_covered[:start]))
                next_preview_seconds = _PREVIEW_BACKOFF * elapsed_seconds + _MIN_SECONDS_BETWEEN_PREVIEWS
        stop = min(start + batch_size, run_count)
        batch_progress = scale_progress(progress, start / run_count, stop / run_count)
        batch_progress(0)
        runs = simulator.run(true_size, violations, stop - start, generator, batch_progress)
        if isinstance(runs, RunHeadlines):
            runs = runs.estimates, runs.contains(true_size, widen)
        estimates[start:stop], is_covered[start:stop] = runs
        start = stop
        batch_size = simulator.batch_size
    return WhatIfResult.from_runs(true_size, estimates, is_covered)
