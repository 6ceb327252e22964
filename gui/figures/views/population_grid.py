"""How the population view arranges individuals. A design may register its own arrangement with `create_grid`."""

from collections.abc import Iterator
from functools import singledispatch
from itertools import cycle
from typing import Protocol

import numpy as np

from engine.numerics.arrays import IndexArray
from engine.reporting.teaching import SampleSimulator
from engine.results.result import Result
from gui.figures.description import Cells, ColorRole, Item
from gui.figures.views.context import ViewContext

UNSEEN_SYMBOL_SIZE = 0.55
_SEEN_SYMBOL_SIZE = 0.9
_MAX_CELLS = 6500
_CATEGORY_COLORS = (ColorRole.BLUE, ColorRole.ORANGE, ColorRole.GREEN, ColorRole.PURPLE, ColorRole.GOLD)


class PopulationGrid(Protocol):
    min_size: int
    """The smallest N that can contain the observed sample."""
    known_size: int | None
    """The true N, if the data were simulated from one."""
    is_size_secret: bool
    """Whether `known_size` is hidden until the user asks for it."""

    def position_sample(self, size: int) -> SampleSimulator:
        """Return the observed sample, as part of a population of `size`."""

    def build_items(
        self, context: ViewContext, sample: SampleSimulator, size: int, unseen_label: str | None, seed: int
    ) -> tuple[list[Item], int]:
        """Return the cells, and the number of individuals in each. If `unseen_label` is None the unseen are hidden."""


@singledispatch
def create_grid(sample: SampleSimulator, result: Result) -> PopulationGrid:
    """Return the arrangement that is registered for the type of `sample`, which is the observed sample of `result`."""
    return _ShuffledGrid(sample, result)


def choose_individuals_per_cell(size: int) -> int:
    """Return the smallest round number of individuals per cell at which the dots do not touch."""
    candidates: Iterator[int] = (mantissa * 10**exponent for exponent in range(30) for mantissa in (1, 2, 5))
    return next(candidate for candidate in candidates if candidate * _MAX_CELLS >= size)


class _ShuffledGrid:
    """Individuals in random order, or sorted, and coloured by what happened to them."""

    def __init__(self, sample: SampleSimulator, result: Result) -> None:
        self._sample = sample
        self.min_size = result.headline_seen
        self.known_size: int | None = None
        self.is_size_secret = False

    def position_sample(self, size: int) -> SampleSimulator:
        return self._sample

    def build_items(
        self, context: ViewContext, sample: SampleSimulator, size: int, unseen_label: str | None, seed: int
    ) -> tuple[list[Item], int]:
        is_sorted = context.add_toggle("sorted", "Sort")
        seen_counts = sample.counts_by_category
        unseen_count = size - sum(seen_counts.values())
        individuals_per_cell = choose_individuals_per_cell(size)
        # Every non-empty category gets at least one cell.
        cell_counts = [
            max(round(count / individuals_per_cell), 1) if count > 0 else 0
            for count in (*seen_counts.values(), unseen_count)
        ]
        cell_count = sum(cell_counts)
        order = np.arange(cell_count) if is_sorted else np.random.default_rng(seed).permutation(cell_count)
        *seen_indices, unseen_indices = np.split(order, np.cumsum(cell_counts)[:-1])

        def build_cells(name: str, count: int, indices: IndexArray, color: ColorRole, symbol_size: float) -> Item:
            label = f"{name}: {count:,}"
            return Cells(
                indices, cell_count, size=symbol_size, label=label, layer=name, color=color, tooltip=lambda _: label
            )

        items = [
            build_cells(name, count, indices, color, _SEEN_SYMBOL_SIZE)
            for (name, count), indices, color in zip(
                seen_counts.items(), seen_indices, cycle(_CATEGORY_COLORS), strict=False
            )
        ]
        if unseen_label is not None:
            items.append(build_cells(unseen_label, unseen_count, unseen_indices, ColorRole.PALE, UNSEEN_SYMBOL_SIZE))
        return items, individuals_per_cell
