"""Plane geometry in metres, and the projection of longitude and latitude onto a plane."""

from dataclasses import dataclass

import numpy as np

from engine.numerics.arrays import FloatArray

SQUARE_METRES_PER_HECTARE = 10_000
# The WGS 84 ellipsoid.
_EQUATORIAL_RADIUS = 6_378_137.0
_ECCENTRICITY_SQUARED = 6.69437999014e-3


def compute_distances(points: FloatArray, other_points: FloatArray) -> FloatArray:
    """Return the distances (a, b) between `points` (a, 2) and `other_points` (b, 2)."""
    x_offsets = points[:, :1] - other_points[:, 0]
    y_offsets = points[:, 1:] - other_points[:, 1]
    return np.sqrt(x_offsets * x_offsets + y_offsets * y_offsets)


@dataclass(frozen=True)
class LocalProjection:
    """Lambert's azimuthal equal-area projection about an origin, on the ellipsoid's osculating surface there.

    Within 300 km of the origin, distances are correct to 0.1%. Snyder (1987), Map Projections, section 24.
    """

    longitude: float
    latitude: float

    @classmethod
    def from_points(cls, degrees: FloatArray) -> "LocalProjection":
        """Return the projection about the median of `degrees` (a, 2), which may straddle the antimeridian."""
        longitudes = np.unwrap(degrees[:, 0], period=360)
        return cls(float(np.median(longitudes)), float(np.median(degrees[:, 1])))

    def project(self, degrees: FloatArray) -> FloatArray:
        """Convert rows of longitude and latitude to metres east and north of the origin."""
        longitude_offsets = np.radians(degrees[:, 0] - self.longitude)
        latitudes, origin_latitude = np.radians(degrees[:, 1]), np.radians(self.latitude)
        meridian_terms = np.cos(latitudes) * np.cos(longitude_offsets)
        east = np.cos(latitudes) * np.sin(longitude_offsets)
        north = np.cos(origin_latitude) * np.sin(latitudes) - np.sin(origin_latitude) * meridian_terms
        cos_angles = np.sin(origin_latitude) * np.sin(latitudes) + np.cos(origin_latitude) * meridian_terms
        scales = np.sqrt(2 / np.maximum(1 + cos_angles, 1e-12))

        curvature_term = 1 - _ECCENTRICITY_SQUARED * np.sin(origin_latitude) ** 2
        prime_vertical_radius = _EQUATORIAL_RADIUS / np.sqrt(curvature_term)
        meridian_radius = prime_vertical_radius * (1 - _ECCENTRICITY_SQUARED) / curvature_term
        return np.column_stack([prime_vertical_radius * scales * east, meridian_radius * scales * north])
