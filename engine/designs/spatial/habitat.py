"""The outline of the habitat, in which alone activity centres can lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.designs.spatial.geojson import Polygon
from engine.designs.spatial.geometry import SQUARE_METRES_PER_HECTARE
from engine.numerics.arrays import BoolArray, FloatArray

_MAX_BLOCK_VALUES = 1_000_000


@dataclass(frozen=True, eq=False)
class Habitat:
    polygons: Sequence[Polygon]
    """In metres."""
    is_inside: bool = True
    """Whether the habitat is the inside of `polygons`. Otherwise they are the non-habitat, such as lakes."""

    @cached_property
    def rings(self) -> list[FloatArray]:
        """Every ring, with exteriors anticlockwise and holes clockwise, which GeoJSON files do not all follow."""
        return [
            ring if (_compute_signed_area(ring) > 0) == (index == 0) else ring[::-1]
            for polygon in self.polygons
            for index, ring in enumerate(polygon)
        ]

    @cached_property
    def polygon_area(self) -> float:
        """In hectares. Where polygons overlap, each counts."""
        return sum(map(_compute_signed_area, self.rings)) / SQUARE_METRES_PER_HECTARE

    @cached_property
    def _edges(self) -> FloatArray:
        """Shape (4, edges): x and y at the start, and x and y at the end."""
        return np.concatenate([np.hstack([ring[:-1], ring[1:]]) for ring in self.rings]).T.copy()

    def contains(self, points: FloatArray) -> BoolArray:
        """Return whether each of `points` (a, 2) is habitat, by the winding number of the rings about it."""
        x, y = points[:, :1], points[:, 1:]
        edge_heights = self._edges[1::2]
        edges = self._edges[:, (edge_heights.max(axis=0) >= y.min()) & (edge_heights.min(axis=0) <= y.max())]
        winding_numbers = np.zeros(len(points), np.intp)
        block_size = _MAX_BLOCK_VALUES // len(points)
        for start in range(0, edges.shape[1], block_size):
            x_start, y_start, x_end, y_end = edges[:, start : start + block_size]
            is_left = (x_end - x_start) * (y - y_start) > (y_end - y_start) * (x - x_start)
            winding_numbers += ((y_start <= y) & (y < y_end) & is_left).sum(axis=1)
            winding_numbers -= ((y_end <= y) & (y < y_start) & ~is_left).sum(axis=1)
        return np.asarray((winding_numbers > 0) == self.is_inside)


def _compute_signed_area(ring: FloatArray) -> float:
    """Return the area by the shoelace formula: positive if `ring` runs anticlockwise."""
    x, y = (ring - ring[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2
