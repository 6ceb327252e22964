"""What serials add to the shared views: marks on plots of N, and a population in serial order.

Importing this module registers them.
"""

import numpy as np

from engine.designs.serials.analysis import KnownTruth
from engine.designs.serials.single import SerialDetails
from engine.designs.serials.teaching import NumberedSample
from engine.numerics.arrays import BoolArray
from engine.reporting.teaching import SampleSimulator
from engine.results.result import Result
from gui.figures.description import Cells, ColorRole, Item, Rug
from gui.figures.views.common import build_capability_marks, build_true_size_rule
from gui.figures.views.context import ViewContext
from gui.figures.views.population_grid import (
    UNSEEN_SYMBOL_SIZE,
    PopulationGrid,
    choose_individuals_per_cell,
    create_grid,
)

_SEEN_SYMBOL_SIZE = 0.95


@build_capability_marks.register
def _build_serials_rug(details: SerialDetails) -> list[Item]:
    return [Rug(details.positions, label="Serials seen", color=ColorRole.TEXT, width=1.5)]


@build_capability_marks.register
def _build_known_size_rule(truth: KnownTruth) -> list[Item]:
    return [] if truth.is_secret else [build_true_size_rule(truth.size)]


@create_grid.register
def _create_serial_grid(sample: NumberedSample, result: Result) -> PopulationGrid:
    return _SerialGrid(sample, result)


class _SerialGrid:
    """Individuals in the order of their serial numbers. An offset counts from 0 at the first individual."""

    def __init__(self, sample: NumberedSample, result: Result) -> None:
        self._sample = sample
        self.min_size = int(sample.seen_indices[-1]) + 1
        truth = result.find_capability(KnownTruth)
        self.known_size = None if truth is None else truth.size
        self.is_size_secret = truth is not None and truth.is_secret

    def position_sample(self, size: int) -> SampleSimulator:
        return self._sample.with_population_size(size)

    def build_items(
        self, context: ViewContext, sample: SampleSimulator, size: int, unseen_label: str | None, seed: int
    ) -> tuple[list[Item], int]:
        """If `unseen_label` is None, the grid covers only the individuals that are known to exist."""
        assert isinstance(sample, NumberedSample)
        offsets = sample.seen_indices
        first_known = 0 if sample.is_first_known else int(offsets[0])
        last_known = int(offsets[-1])
        known_count = last_known - first_known + 1
        start, stop = (first_known, last_known + 1) if unseen_label is None else (0, size)
        per_cell = choose_individuals_per_cell(stop - start)
        cell_count = (stop - start + per_cell - 1) // per_cell
        cell_indices = np.arange(cell_count)
        is_seen = np.zeros(cell_count, dtype=bool)
        is_seen[(offsets - start) // per_cell] = True
        first_known_cell = (first_known - start) // per_cell
        last_known_cell = (last_known - start) // per_cell
        is_known = (cell_indices >= first_known_cell) & (cell_indices <= last_known_cell)

        def format_serial(cell_index: int) -> str:
            return f"{sample.get_serial(start + cell_index * per_cell):.0f}"

        def build_cells(mask: BoolArray, name: str, count: int, color: ColorRole, symbol_size: float) -> Item:
            indices = cell_indices[mask]
            tooltip_prefix = f"{name}: from " if per_cell > 1 else f"{name}: "
            return Cells(
                indices,
                cell_count,
                size=symbol_size,
                format_index=format_serial if per_cell == 1 else None,
                label=f"{name}: {count:,}",
                color=color,
                tooltip=lambda index: tooltip_prefix + format_serial(int(indices[index])),
            )

        gap_count = known_count - offsets.size
        items = [
            build_cells(is_seen, "Seen", offsets.size, ColorRole.ORANGE, _SEEN_SYMBOL_SIZE),
            build_cells(is_known & ~is_seen, "In the gaps", gap_count, ColorRole.SKY, UNSEEN_SYMBOL_SIZE),
        ]
        if unseen_label is not None:
            name = unseen_label.replace("Unseen", "Beyond those seen")
            items.append(build_cells(~is_known, name, size - known_count, ColorRole.PALE, UNSEEN_SYMBOL_SIZE))
        return items, per_cell
