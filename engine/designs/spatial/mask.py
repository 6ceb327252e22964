"""The mask: a square lattice of possible activity centres, over which the likelihood is summed.

It is cut into tiles, each with only the traps that are near it, so that work grows with the area and not its square.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.designs.spatial.geometry import SQUARE_METRES_PER_HECTARE, compute_distances
from engine.designs.spatial.habitat import Habitat
from engine.numerics.arrays import FloatArray, IndexArray

# The lattice is rotated against the axes. Otherwise every trap of a regular grid, and every point of a straight
# shore, could lie alike among the cells, and their integration errors would add up instead of cancelling.
_LATTICE_ANGLE = math.atan((math.sqrt(5) - 1) / 2)
_LATTICE_AXES = np.array(
    [[math.cos(_LATTICE_ANGLE), math.sin(_LATTICE_ANGLE)], [-math.sin(_LATTICE_ANGLE), math.cos(_LATTICE_ANGLE)]]
)


@dataclass(frozen=True, eq=False)
class MaskTile:
    cells: FloatArray
    """Shape (cells, 2): the centre of each cell."""
    trap_distances: FloatArray
    """Shape (K,): a lower bound on the distance from each trap to any of `cells`."""

    def find_traps_within(self, distance: float) -> IndexArray:
        return np.flatnonzero(self.trap_distances <= distance)


@dataclass(frozen=True)
class Mask:
    """The cells of side `spacing` whose centres are habitat and lie within `buffer` of a trap, both in metres."""

    buffer: float
    spacing: float
    habitat: Habitat | None = None

    @property
    def cell_area(self) -> float:
        """In hectares."""
        return self.spacing**2 / SQUARE_METRES_PER_HECTARE

    def iter_tiles(self, trap_positions: FloatArray, tile_side: int = 24) -> Iterator[MaskTile]:
        """Yield the tiles of `tile_side` by `tile_side` cells that have any. The cells do not depend on `tile_side`."""
        cell_offsets = np.indices((tile_side, tile_side)).reshape(2, -1).T + 0.5
        origin = trap_positions.min(axis=0) - self.buffer
        lattice_positions = (trap_positions - origin) @ _LATTICE_AXES.T / self.spacing
        radius = self.buffer / self.spacing
        first_corner = np.floor(lattice_positions.min(axis=0) - radius)
        lattice_positions -= first_corner
        for corner in _list_tile_corners(lattice_positions, radius, tile_side):
            gaps = np.maximum(np.abs(lattice_positions - corner - tile_side / 2) - (tile_side - 1) / 2, 0)
            trap_distances = np.hypot(*gaps.T) * self.spacing
            cells = origin + (first_corner + corner + cell_offsets) @ _LATTICE_AXES * self.spacing
            distances = compute_distances(trap_positions[trap_distances <= self.buffer], cells)
            cells = cells[(distances <= self.buffer).any(axis=0)]
            if cells.size and self.habitat is not None:
                cells = cells[self.habitat.contains(cells)]
            if cells.size:
                yield MaskTile(cells, trap_distances)

    def compute_area(self, trap_positions: FloatArray) -> float:
        """Return the area of the mask in hectares."""
        return self.cell_area * sum(len(tile.cells) for tile in self.iter_tiles(trap_positions))


def _list_tile_corners(lattice_positions: FloatArray, radius: float, tile_side: int) -> FloatArray:
    """Return the lowest corner of each tile that meets the square of half-side `radius` about any of the positions."""
    first_tiles = ((lattice_positions - radius) // tile_side).astype(int)
    last_tiles = ((lattice_positions + radius) // tile_side).astype(int)
    tiles = {
        (column, row)
        for left, bottom, right, top in set(map(tuple, np.hstack([first_tiles, last_tiles]).tolist()))
        for column in range(left, right + 1)
        for row in range(bottom, top + 1)
    }
    return np.asarray(np.array(sorted(tiles), dtype=float) * tile_side)
