"""The polygons of a GeoJSON object (RFC 7946)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from engine.designs.spatial import messages
from engine.numerics.arrays import FloatArray

Polygon = Sequence[FloatArray]
"""The exterior ring and then any holes, each of shape (vertices, 2), with its first vertex repeated at the end."""
MAX_VERTICES = 200_000
_MAX_COORDINATE = 1e8


def parse_polygons(value: object, field: str) -> list[Polygon]:
    """Return every polygon of a geometry, a feature or a collection. Points and lines are ignored."""
    try:
        polygons: list[Polygon] = [list(map(_parse_ring, rings)) for rings in _iter_polygons(value) if rings]
    except (KeyError, TypeError, ValueError, IndexError, OverflowError, RecursionError):
        raise messages.INVALID_GEOJSON.build() from None
    if not polygons:
        raise messages.NO_POLYGONS.build()
    vertex_count = sum(len(ring) for polygon in polygons for ring in polygon)
    if vertex_count > MAX_VERTICES:
        raise messages.TOO_MANY_VERTICES.build(count=vertex_count, limit=MAX_VERTICES)
    return polygons


def _iter_polygons(node: Any) -> Iterator[Sequence[Any]]:
    if not isinstance(node, Mapping):
        raise TypeError("A GeoJSON node must be an object.")
    match node["type"]:
        case "Polygon":
            yield node["coordinates"]
        case "MultiPolygon":
            yield from node["coordinates"]
        case "Feature" if node["geometry"] is not None:
            yield from _iter_polygons(node["geometry"])
        case "FeatureCollection" | "GeometryCollection":
            for child in node.get("features") or node.get("geometries") or ():
                yield from _iter_polygons(child)


def _parse_ring(positions: Sequence[Any]) -> FloatArray:
    """A position's third number, its elevation, is dropped."""
    ring = np.array([(position[0], position[1]) for position in positions], dtype=float)
    if ring.ndim != 2 or len(ring) < 3 or not (np.abs(ring) <= _MAX_COORDINATE).all():
        raise ValueError("A ring must have at least three finite positions.")
    return ring if (ring[0] == ring[-1]).all() else np.vstack([ring, ring[0]])
