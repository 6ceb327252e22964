"""A table of capture frequencies: f_j individuals were seen exactly j times."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.numerics.arrays import FloatArray

MAX_RARE_COUNT = 10
"""Individuals seen more often than this are taken to carry no information about the unseen."""


@dataclass(frozen=True)
class FrequencyTable:
    """`table[j]` is f_j."""

    frequencies: Mapping[int, int]
    """The non-zero f_j, by increasing j."""

    @cached_property
    def j(self) -> FloatArray:
        return np.array(list(self.frequencies), dtype=float)

    @cached_property
    def f(self) -> FloatArray:
        return np.array(list(self.frequencies.values()), dtype=float)

    @cached_property
    def seen(self) -> int:
        """n, the sum of f_j."""
        return sum(self.frequencies.values())

    @cached_property
    def sighting_count(self) -> int:
        """S, the sum of j f_j."""
        return sum(j * f for j, f in self.frequencies.items())

    @property
    def has_repeats(self) -> bool:
        return self.sighting_count > self.seen

    @cached_property
    def rare_frequencies(self) -> FloatArray:
        """f_1 to f_10."""
        return np.array([self[j] for j in range(1, MAX_RARE_COUNT + 1)], dtype=float)

    def __getitem__(self, j: int) -> int:
        return self.frequencies.get(j, 0)
