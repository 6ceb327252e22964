"""Goodness of fit, by comparing a survey with surveys simulated from the best model.

Each check is a frequency distribution. Its discrepancy is the Freeman-Tukey statistic against the simulations' mean.
The simulations are not refitted, so the p-value is conservative.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.designs.spatial.selection import ModelSet
from engine.designs.spatial.simulation import SurveySimulator
from engine.designs.spatial.survey import Survey
from engine.numerics.arrays import FloatArray, IndexArray
from engine.progress import Progress

_MAX_RUN_COUNT, _MIN_RUN_COUNT = 199, 39
# Between those limits, the number of runs times the number of animals and of traps.
_HAZARD_BUDGET = 2e7
_MAX_BIN_COUNT = 12


def count_times_caught(survey: Survey) -> IndexArray:
    return survey.detection_counts


def list_movements(survey: Survey) -> FloatArray:
    return survey.step_lengths[np.isfinite(survey.step_lengths)]


def count_individuals_by_trap(survey: Survey) -> IndexArray:
    return np.asarray(np.count_nonzero(survey.trap_counts, axis=0)[survey.layout.total_usage > 0])


@dataclass(frozen=True, eq=False)
class FrequencyCheck:
    bin_starts: FloatArray
    """The last bin has no upper end."""
    bin_width: float
    observed: FloatArray
    simulated: FloatArray
    """Shape (runs, bins), each row scaled to the total of `observed`."""

    @cached_property
    def expected(self) -> FloatArray:
        return np.asarray(self.simulated.mean(axis=0))

    def compute_envelope(self, confidence: float) -> FloatArray:
        """Return the limits of the central share `confidence` of the simulations, with shape (2, bins)."""
        tail = (1 - confidence) / 2
        return np.asarray(np.quantile(self.simulated, [tail, 1 - tail], axis=0))

    @property
    def p_value(self) -> float:
        frequencies = np.vstack([self.observed, self.simulated])
        discrepancies = ((np.sqrt(frequencies) - np.sqrt(frequencies.mean(axis=0))) ** 2).sum(axis=1)
        return float(np.mean(discrepancies >= discrepancies[0]))


def run_check(
    models: ModelSet,
    session: int,
    survey: Survey,
    measure: Callable[[Survey], FloatArray | IndexArray],
    progress: Progress,
) -> FrequencyCheck:
    """Compare the distribution of the values that `measure` gives. It must give some for `survey`."""
    values = measure(survey)
    if values.dtype.kind == "f":
        start, width = 0.0, float(f"{max(values.max(), 1) / (_MAX_BIN_COUNT - 1):.2g}")
    else:
        start, width = float(min(values.min(), 1)), float(values.max() // _MAX_BIN_COUNT + 1)
    bin_count = int((values.max() - start) // width) + 2

    def count_frequencies(item: Survey) -> FloatArray:
        bins = ((measure(item) - start) // width).clip(0, bin_count - 1).astype(np.intp)
        counts = np.bincount(bins, minlength=bin_count)
        return np.asarray(counts * values.size / max(counts.sum(), 1))

    simulated = np.array(list(map(count_frequencies, _simulate_surveys(models, session, survey, progress))))
    return FrequencyCheck(start + width * np.arange(bin_count), width, count_frequencies(survey), simulated)


def _simulate_surveys(models: ModelSet, session: int, survey: Survey, progress: Progress) -> Iterator[Survey]:
    best = models.supported[0]
    part, density = best.get_part(session), best.densities[session].density
    simulator = SurveySimulator.from_mask(survey.layout, part.mask, part.classes, part.spec.response)
    hazard_count = density * simulator.area * len(survey.layout.names)
    run_count = int(np.clip(_HAZARD_BUDGET / hazard_count, _MIN_RUN_COUNT, _MAX_RUN_COUNT))
    return simulator.iter_surveys(density, run_count, np.random.default_rng(1), progress)
