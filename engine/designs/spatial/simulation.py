"""Simulating a spatial survey.

Visits to each trap are a Poisson process whose rate is the hazard times the usage. A count detector records them all,
a proximity detector the first at each trap on each occasion, and a multi-catch trap the first anywhere on each.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from engine.designs.spatial.detection import Detection
from engine.designs.spatial.geometry import SQUARE_METRES_PER_HECTARE, compute_distances
from engine.designs.spatial.likelihood import DetectionClass
from engine.designs.spatial.mask import Mask
from engine.designs.spatial.schema import Detector
from engine.designs.spatial.survey import UNKNOWN_SEX, Response, Survey, TrapLayout
from engine.numerics.arrays import FloatArray, IndexArray
from engine.progress import NO_PROGRESS, Progress

_MAX_BLOCK_VALUES = 500_000


@dataclass(frozen=True, eq=False)
class _Animals:
    """The animals of some cells of a mask."""

    cells: FloatArray
    """Shape (cells, 2)."""
    cell_side: float
    counts: IndexArray
    """Shape (cells,): the number of animals in each."""
    centers: FloatArray
    """Shape (animals, 2), in the order of `cells`."""

    @classmethod
    def from_cells(cls, cells: FloatArray, cell_side: float, counts: IndexArray, generator: Generator) -> "_Animals":
        offsets = cell_side * generator.uniform(-0.5, 0.5, (counts.sum(), 2))
        return cls(cells, cell_side, counts, cells.repeat(counts, axis=0) + offsets)


@dataclass(frozen=True, eq=False)
class SurveySimulator:
    """Draws activity centres uniformly from the cells of a mask."""

    layout: TrapLayout
    cells: FloatArray
    cell_side: float
    classes: Sequence[DetectionClass]
    response: Response = Response.NONE

    @classmethod
    def from_mask(
        cls, layout: TrapLayout, mask: Mask, classes: Sequence[DetectionClass], response: Response = Response.NONE
    ) -> "SurveySimulator":
        cells = np.concatenate([tile.cells for tile in mask.iter_tiles(layout.positions)])
        return cls(layout, cells, mask.spacing, classes, response)

    @property
    def area(self) -> float:
        """In hectares."""
        return len(self.cells) * self.cell_side**2 / SQUARE_METRES_PER_HECTARE

    def simulate(self, density: float, generator: Generator) -> Survey:
        """Return a survey of a Poisson population with `density` individuals per hectare."""
        return next(self.iter_surveys(density, 1, generator))

    def iter_surveys(
        self, density: float, run_count: int, generator: Generator, progress: Progress = NO_PROGRESS
    ) -> Iterator[Survey]:
        """Yield `run_count` independent surveys, by dividing a population of that many times `density` at random."""
        detections, animal_count = self._draw_population(run_count * density, generator, progress)
        runs = generator.integers(run_count, size=animal_count)[detections[0]]
        run_ends = np.bincount(runs, minlength=run_count).cumsum()
        for indices in np.split(np.argsort(runs, kind="stable"), run_ends[:-1]):
            yield build_survey(self.layout, detections[:, indices])

    def _draw_population(self, density: float, generator: Generator, progress: Progress) -> tuple[IndexArray, int]:
        """Return the animal, occasion and trap of each detection, with shape (3, detections), and the animal count."""
        blocks = [np.empty((3, 0), np.intp)]
        animal_count = 0
        for class_index, item in enumerate(self.classes):
            counts = generator.poisson(item.share * density * self.area / len(self.cells), len(self.cells))
            occupied = np.flatnonzero(counts)
            block_size = self._choose_block_size(item.detection, counts.sum() / max(occupied.size, 1))
            for start in range(0, occupied.size, block_size):
                progress((class_index + start / occupied.size) / len(self.classes))
                indices = occupied[start : start + block_size]
                animals = _Animals.from_cells(self.cells[indices], self.cell_side, counts[indices], generator)
                blocks.append(self._draw_detections(item.detection, animals, generator))
                blocks[-1][0] += animal_count
                animal_count += len(animals.centers)
        return np.hstack(blocks), animal_count

    def _choose_block_size(self, detection: Detection, animals_per_cell: float) -> int:
        """Return a number of cells whose hazards and visits are at most about `_MAX_BLOCK_VALUES` together."""
        positions = self.layout.positions
        hazards = detection.compute_hazard(compute_distances(positions, positions))
        visits_per_animal = max(detection.response, 1) * float((hazards @ self.layout.total_usage).max())
        return math.ceil(_MAX_BLOCK_VALUES / (len(positions) + animals_per_cell * visits_per_animal))

    def _draw_detections(self, detection: Detection, animals: _Animals, generator: Generator) -> IndexArray:
        """A response is simulated by keeping one process up to the first capture, and a second process after it."""
        visits = _draw_visits(self.layout, animals, detection, 1, generator)
        if self.response is not Response.NONE:
            first_count = visits.shape[1]
            visits = np.hstack([visits, _draw_visits(self.layout, animals, detection, detection.response, generator)])
            keys, occasions, traps = visits
            if self.response is Response.LOCAL:
                keys = keys * len(self.layout.names) + traps
            unique_keys, key_indices = np.unique(keys, return_inverse=True)
            first_occasions = np.full(unique_keys.size, self.layout.occasion_count)
            np.minimum.at(first_occasions, key_indices[:first_count], occasions[:first_count])
            delays = occasions - first_occasions[key_indices]
            visits = visits[:, np.append(delays[:first_count] == 0, delays[first_count:] > 0)]
        return select_recorded_visits(self.layout, visits)


def _draw_visits(
    layout: TrapLayout, animals: _Animals, detection: Detection, hazard_factor: float, generator: Generator
) -> IndexArray:
    """Return the animal, occasion and trap of each visit, with shape (3, visits), in random order.

    Candidates are drawn for each cell and trap, at an upper bound of the hazard in the cell, and thinned to each
    animal's own hazard (Lewis and Shedler 1979). So the work grows with the cells and the visits, not the animals.
    """
    min_distances = compute_distances(animals.cells, layout.positions) - animals.cell_side / math.sqrt(2)
    max_hazards = detection.compute_hazard(np.maximum(min_distances, 0))
    counts = generator.poisson(max_hazards * np.outer(hazard_factor * animals.counts, layout.total_usage))
    cells, traps = np.nonzero(counts)
    order = generator.permutation(np.repeat(np.arange(cells.size), counts[cells, traps]))
    cells, traps = cells[order], traps[order]
    visitors = animals.counts.cumsum()[cells] - 1 - generator.integers(animals.counts[cells])
    hazards = detection.compute_hazard(np.hypot(*(animals.centers[visitors] - layout.positions[traps]).T))
    is_kept = generator.random(hazards.size) * max_hazards[cells, traps] < hazards
    visitors, traps = visitors[is_kept], traps[is_kept]
    # With the traps' usage laid end to end, a uniform point in one trap's stretch falls on an occasion by its effort.
    cumulative_usage = layout.usage.cumsum()
    trap_ends = cumulative_usage[layout.occasion_count - 1 :: layout.occasion_count]
    points = trap_ends[traps] - generator.random(traps.size) * layout.total_usage[traps]
    occasions = np.searchsorted(cumulative_usage, points) - traps * layout.occasion_count
    return np.array([visitors, occasions.clip(0), traps])


def select_recorded_visits(layout: TrapLayout, visits: IndexArray) -> IndexArray:
    """Return the columns of `visits`, which are in order of time within an occasion, that the detectors record."""
    if layout.detector is Detector.COUNT:
        return visits
    animals, occasions, traps = visits
    keys = animals * layout.occasion_count + occasions
    if layout.detector is Detector.PROXIMITY:
        keys = keys * len(layout.names) + traps
    return visits[:, np.unique(keys, return_index=True)[1]]


def build_survey(layout: TrapLayout, detections: IndexArray) -> Survey:
    """Return the survey whose `detections` are rows of animal, occasion and trap."""
    animals, occasions, traps = detections[:, np.lexsort(detections[::-1])]
    seen_animals, individuals = np.unique(animals, return_inverse=True)
    names = tuple(map(str, range(1, seen_animals.size + 1)))
    return Survey(layout, names, individuals, occasions, traps, np.full(seen_animals.size, UNKNOWN_SEX))
