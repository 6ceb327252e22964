"""One session's traps and detections, as arrays.

In array shapes, K is the number of traps, S of occasions, n of individuals and C of detections.
"""

import math
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from engine.designs.spatial.geometry import compute_distances
from engine.designs.spatial.schema import Detector
from engine.numerics.arrays import FloatArray, IndexArray

UNKNOWN_SEX = -1


class Response(Enum):
    """Where an individual's hazard changes after the occasion of a first capture."""

    NONE = ""
    GLOBAL = "response"
    """At every trap."""
    LOCAL = "local-response"
    """At each trap that has caught it."""


@dataclass(frozen=True, eq=False)
class TrapLayout:
    detector: Detector
    names: tuple[str, ...]
    positions: FloatArray
    """Shape (K, 2), in metres."""
    usage: FloatArray
    """Shape (K, S): the effort of each trap on each occasion, 1 as a rule and 0 while it was not working."""

    @property
    def occasion_count(self) -> int:
        return int(self.usage.shape[1])

    @cached_property
    def total_usage(self) -> FloatArray:
        """Shape (K,)."""
        return np.asarray(self.usage.sum(axis=1))

    @cached_property
    def later_usage(self) -> FloatArray:
        """Shape (K, S): the usage after each occasion."""
        return np.asarray(self.total_usage[:, None] - self.usage.cumsum(axis=1))

    @cached_property
    def first_equal_occasions(self) -> IndexArray:
        """Shape (S,): for each occasion, the first one on which every trap has the same usage."""
        first_by_usage: dict[bytes, int] = {}
        return np.array([first_by_usage.setdefault(usage.tobytes(), index) for index, usage in enumerate(self.usage.T)])

    @cached_property
    def span(self) -> float:
        """The diagonal of the traps' bounding box, in metres."""
        return math.hypot(*np.ptp(self.positions, axis=0))

    @cached_property
    def neighbor_distances(self) -> FloatArray:
        """Shape (K,): from each trap to the nearest at another position, or infinity if there is none."""
        distances = compute_distances(self.positions, self.positions)
        return np.asarray(distances.min(axis=1, where=distances > 0, initial=np.inf))


@dataclass(frozen=True, eq=False)
class Survey:
    """The three index arrays have shape (C,), and are sorted by individual and then by occasion."""

    layout: TrapLayout
    individual_names: tuple[str, ...]
    individuals: IndexArray
    occasions: IndexArray
    traps: IndexArray
    sexes: IndexArray
    """Shape (n,): 0, 1 or `UNKNOWN_SEX`."""

    @property
    def seen(self) -> int:
        return len(self.individual_names)

    @cached_property
    def detection_counts(self) -> IndexArray:
        """Shape (n,)."""
        return np.bincount(self.individuals, minlength=self.seen)

    def find_first_occasions(self, response: Response) -> IndexArray:
        """Return the occasion after which `response` applies, by individual and trap: the last one if it never does."""
        column_count = len(self.layout.names) if response is Response.LOCAL else 1
        first_occasions = np.full((self.seen, column_count), self.layout.occasion_count - 1, np.int16)
        if response is not Response.NONE:
            np.minimum.at(first_occasions, (self.individuals, self.traps % column_count), self.occasions)
        return np.broadcast_to(first_occasions, (self.seen, len(self.layout.names)))

    @cached_property
    def trap_counts(self) -> FloatArray:
        """Shape (n, K): the number of detections of each individual at each trap."""
        counts = np.zeros((self.seen, len(self.layout.names)))
        np.add.at(counts, (self.individuals, self.traps), 1)
        return counts

    @cached_property
    def locations(self) -> FloatArray:
        """Shape (C, 2)."""
        return self.layout.positions[self.traps]

    @cached_property
    def centroids(self) -> FloatArray:
        """Shape (n, 2): the mean location of each individual's detections."""
        sums = [np.bincount(self.individuals, coordinates, self.seen) for coordinates in self.locations.T]
        return np.column_stack(sums) / self.detection_counts[:, None]

    @cached_property
    def centroid_distances(self) -> FloatArray:
        """Shape (C,): from each detection to its individual's centroid."""
        return np.asarray(np.hypot(*(self.locations - self.centroids[self.individuals]).T))

    @cached_property
    def step_lengths(self) -> FloatArray:
        """Shape (C,): the distance from the individual's previous detection, and NaN for its first."""
        lengths = np.hypot(*np.diff(self.locations, axis=0, prepend=np.nan).T)
        return np.where(np.diff(self.individuals, prepend=-1) == 0, lengths, np.nan)

    @cached_property
    def spatial_recaptures(self) -> IndexArray:
        """Shape (n,): the number of distinct positions at which each individual was detected, less one."""
        positions = self.layout.positions
        _, position_indices = np.unique(positions[:, 0] + 1j * positions[:, 1], return_inverse=True)
        pairs = np.unique(self.individuals * len(positions) + position_indices[self.traps])
        return np.bincount(pairs // len(positions), minlength=self.seen) - 1
