"""An open population, simulated animal by animal."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from engine.loglinear.records import Records
from engine.numerics.arrays import FloatArray, IndexArray
from engine.progress import NO_PROGRESS, Progress, scale_progress
from engine.results.estimates import Headline
from engine.simulation.headlines import RunHeadlines
from engine.simulation.sampling import Counts
from engine.simulation.violations import AssumptionViolations
from engine.survival import messages

_MAX_CELLS = 20_000_000


@dataclass(frozen=True, eq=False)
class PopulationParameters:
    """Each array has an entry for each occasion."""

    entry: FloatArray
    """The probability of arriving just before the occasion. It sums to 1."""
    phi: FloatArray
    """The probability of staying until the next occasion."""
    p: FloatArray
    """The capture probability."""
    loss: FloatArray
    """The probability that an animal which is caught is not released."""
    census_occasion: int | None = None
    """The occasion whose size is the true N. If None, N is the number that are ever present."""

    def compute_presence_probability(self, occasion: int) -> float:
        """Return the probability that an animal which is ever present is present on `occasion`."""
        staying = (self.phi * (1 - self.p * self.loss))[:occasion]
        return float(self.entry[: occasion + 1] @ np.append(staying[::-1].cumprod()[::-1], 1))


def simulate_histories(
    parameters: PopulationParameters,
    true_size: int,
    violations: AssumptionViolations,
    generator: Generator,
    progress: Progress = NO_PROGRESS,
) -> tuple[Records, Counts]:
    """Simulate a population of `true_size`. Return a history for each mark, and 1 for each that was not released.

    Raises `StudyError` if the study is too large.
    """
    if parameters.census_occasion is None:
        caught_marks, removed_marks, _ = _simulate_animals(parameters, true_size, violations, generator, progress)
        return _build_records(caught_marks, removed_marks)
    # The animals are independent, so more than enough are drawn, and those after the last one needed are dropped.
    probability = max(parameters.compute_presence_probability(parameters.census_occasion), 1 / _MAX_CELLS)
    animal_count = math.ceil((true_size + 3 * math.sqrt(true_size)) / probability)
    while True:
        caught_marks, removed_marks, census = _simulate_animals(
            parameters, animal_count, violations, generator, progress
        )
        if census.size >= true_size:
            kept_marks = [marks[marks % animal_count <= census[true_size - 1]] for marks in caught_marks]
            return _build_records(kept_marks, removed_marks)
        animal_count *= 2


def _simulate_animals(
    parameters: PopulationParameters,
    animal_count: int,
    violations: AssumptionViolations,
    generator: Generator,
    progress: Progress,
) -> tuple[list[IndexArray], IndexArray, IndexArray]:
    """Return the marks caught on each occasion, those not released, and the animals present on the census occasion.

    A mark is its animal's index, plus `animal_count` for each mark that the animal has lost.
    """
    occasion_count = parameters.p.size
    if animal_count * occasion_count > _MAX_CELLS:
        raise messages.TOO_LARGE_TO_SIMULATE.build(occasion_count=occasion_count, max_size=_MAX_CELLS // occasion_count)
    arrival_occasions = generator.choice(occasion_count, animal_count, p=parameters.entry)
    variance = violations.heterogeneity**2
    catchability = generator.gamma(1 / variance, variance, animal_count) if variance else np.ones(animal_count)
    is_resident = generator.random(animal_count) >= violations.transients
    is_present = np.zeros(animal_count, dtype=bool)
    was_caught = np.zeros(animal_count, dtype=bool)
    marks = np.arange(animal_count)
    census = marks[:0]
    caught_marks = []
    removed_marks = []
    for occasion in range(occasion_count):
        progress(occasion / occasion_count)
        is_present |= arrival_occasions == occasion
        present = np.flatnonzero(is_present)
        if occasion == parameters.census_occasion:
            census = present
        exposure = catchability[present] * np.where(was_caught[present], 1 + violations.trap_response, 1)
        caught = present[generator.random(present.size) >= (1 - parameters.p[occasion]) ** exposure]
        removed = caught[generator.random(caught.size) < parameters.loss[occasion]]
        caught_marks.append(marks[caught])
        removed_marks.append(marks[removed])
        was_caught[caught] = True

        is_present[present] = is_resident[present] & (generator.random(present.size) < parameters.phi[occasion])
        is_present[removed] = False
        marks[present[generator.random(present.size) < violations.marks_lost]] += animal_count
    return caught_marks, np.concatenate(removed_marks), census


def _build_records(caught_marks: list[IndexArray], removed_marks: IndexArray) -> tuple[Records, Counts]:
    """`caught_marks` has the marks caught on each occasion."""
    occasion_count = len(caught_marks)
    marks, rows = np.unique(np.concatenate(caught_marks), return_inverse=True)
    columns = np.repeat(np.arange(occasion_count), list(map(len, caught_marks)))
    present = np.zeros((marks.size, occasion_count), dtype=bool)
    present[rows, columns] = True
    records = Records(present, np.ones(marks.size, np.int64), ("",) * occasion_count, marks.size)
    return records, np.isin(marks, removed_marks).astype(np.int64)


@dataclass(frozen=True, eq=False)
class SurvivalSimulator:
    """A `Simulator` that draws from `parameters`."""

    parameters: PopulationParameters
    compute_headline: Callable[[Records, Counts], tuple[int, Headline]]
    """Analyses the output of `simulate_histories` as the study itself was analysed. Returns the number seen too."""
    default_run_count: int
    supported_violations: ClassVar = ("marks_lost", "trap_response", "heterogeneity", "transients")
    batch_size: ClassVar = 5

    def run(
        self, true_size: int, violations: AssumptionViolations, run_count: int, generator: Generator, progress: Progress
    ) -> RunHeadlines:
        runs = []
        for index in range(run_count):
            run_progress = scale_progress(progress, index / run_count, (index + 1) / run_count)
            records, lost = simulate_histories(self.parameters, true_size, violations, generator, run_progress)
            runs.append(self.compute_headline(records, lost))
        return RunHeadlines.from_headlines(*zip(*runs, strict=True))
