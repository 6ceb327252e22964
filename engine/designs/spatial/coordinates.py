"""Converting a study's coordinates to metres, and finding those that cannot be right."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from engine.designs.spatial import messages
from engine.designs.spatial.geojson import Polygon
from engine.designs.spatial.geometry import LocalProjection, compute_distances
from engine.designs.spatial.habitat import Habitat
from engine.designs.spatial.schema import CoordinateUnit, OutlineMeaning, Traps
from engine.designs.spatial.survey import Survey
from engine.notes import Note
from engine.numerics.arrays import BoolArray, FloatArray

ToMetres = Callable[[FloatArray], FloatArray]

_DEGREE_LIMITS = (180, 90)
# No study spaces its traps as closely as this many metres, and none as widely as this many degrees.
_MIN_SPACING = 0.5
_MAX_PROJECTED_DISTANCE = 1_000_000
# A distance is an outlier if it exceeds the upper quartile of its kind by this factor.
_OUTLIER_FACTOR = 10
_MIN_OUTLIER_SAMPLE = 5


def choose_conversion(unit: CoordinateUnit | None, trap_sets: Sequence[Traps]) -> ToMetres:
    """Return the function from the study's coordinates to metres. Without a `unit`, they must be plausible metres."""
    if unit is CoordinateUnit.KILOMETRES:
        return lambda coordinates: 1000 * coordinates
    if unit is CoordinateUnit.DEGREES:
        return _choose_projection(trap_sets).project
    if unit is None:
        coordinates = np.unique(max(trap_sets, key=lambda traps: len(traps.names)).coordinates, axis=0)
        if len(coordinates) > 1:
            spacing = np.median(np.partition(compute_distances(coordinates, coordinates), 1)[:, 1])
            if spacing < _MIN_SPACING:
                raise messages.UNIT_NOT_METRES.build(*messages.UNIT_FIXES, spacing=float(spacing))
    return np.asarray


def _choose_projection(trap_sets: Sequence[Traps]) -> LocalProjection:
    names = np.concatenate([traps.names for traps in trap_sets])
    degrees = np.concatenate([traps.coordinates for traps in trap_sets])
    is_invalid = (np.abs(degrees) > _DEGREE_LIMITS).any(axis=1)
    if is_invalid.any():
        is_swapped = (np.abs(degrees[is_invalid, ::-1]) <= _DEGREE_LIMITS).all()
        template = messages.SWAPPED_COORDINATES if is_swapped else messages.INVALID_DEGREES
        raise template.build(traps=messages.format_names("trap", names[is_invalid]))
    projection = LocalProjection.from_points(degrees)
    is_distant = np.hypot(*projection.project(degrees).T) > _MAX_PROJECTED_DISTANCE
    if is_distant.any():
        raise messages.TOO_DISTANT_TO_PROJECT.build(traps=messages.format_names("trap", names[is_distant]))
    return projection


def check_positions(survey: Survey, traps: Traps, to_metres: ToMetres) -> list[Note]:
    """Return warnings on remote traps and very long movements.

    Raises `StudyError` for a remote trap that is surely misplaced: exchanging its coordinates would put it among the
    others, or it is the end of an outlying movement, which would inflate sigma.
    """
    layout = survey.layout
    names = np.array(layout.names)
    center = np.median(layout.positions, axis=0)
    center_distances = np.hypot(*(layout.positions - center).T)
    is_remote = _find_outliers(layout.neighbor_distances) | _find_outliers(center_distances)
    if is_remote.any() and not is_remote.all():
        swapped_distances = np.hypot(*(to_metres(traps.coordinates[:, ::-1]) - center).T)
        is_swapped = is_remote & (swapped_distances <= 2 * center_distances[~is_remote].max())
        is_swapped &= _OUTLIER_FACTOR * swapped_distances < center_distances
        if is_swapped.any():
            raise messages.SWAPPED_COORDINATES.build(traps=messages.format_names("trap", names[is_swapped]))

    step_ends = np.flatnonzero(_find_outliers(survey.step_lengths))
    step_traps = np.concatenate([survey.traps[step_ends], survey.traps[step_ends - 1]])
    misplaced_traps = step_traps[is_remote[step_traps]]
    if misplaced_traps.size:
        raise messages.MISTYPED_COORDINATES.build(traps=messages.format_names("trap", names[misplaced_traps]))
    notes = []
    if is_remote.any():
        notes.append(messages.REMOTE_TRAPS.build(traps=messages.format_names("trap", names[is_remote])))
    if step_ends.size:
        individuals = [survey.individual_names[index] for index in survey.individuals[step_ends]]
        notes.append(
            messages.LONG_MOVEMENTS.build(
                individuals=messages.format_names("individual", individuals),
                distance=float(survey.step_lengths[step_ends].max()),
            )
        )
    return notes


def _find_outliers(distances: FloatArray) -> BoolArray:
    """Distances that are zero or not finite are ignored."""
    is_measured = np.isfinite(distances) & (distances > 0)
    if is_measured.sum() < _MIN_OUTLIER_SAMPLE:
        return np.zeros(distances.shape, dtype=bool)
    upper_quartile = np.sort(distances[is_measured])[(is_measured.sum() - 1) * 3 // 4]
    return np.asarray(is_measured & (distances > _OUTLIER_FACTOR * upper_quartile))


def build_habitat(
    polygons: Sequence[Polygon], meaning: OutlineMeaning | None, surveys: Sequence[Survey], to_metres: ToMetres
) -> tuple[Habitat, list[Note]]:
    """Return the habitat and the notes on it. Without a `meaning`, it is the side of the outline with most traps."""
    habitat = Habitat([list(map(to_metres, polygon)) for polygon in polygons])
    names = np.concatenate([survey.layout.names for survey in surveys])
    positions = np.concatenate([survey.layout.positions for survey in surveys])
    vertices = np.concatenate(habitat.rings)
    gaps = np.maximum(vertices.min(axis=0) - positions.max(axis=0), positions.min(axis=0) - vertices.max(axis=0))
    if gaps.max() > _OUTLIER_FACTOR * max(survey.layout.span for survey in surveys):
        raise messages.OUTLINE_FAR_FROM_TRAPS.build()

    is_enclosed = habitat.contains(positions)
    is_inside = bool(is_enclosed.mean() >= 0.5) if meaning is None else meaning is OutlineMeaning.HABITAT
    notes = [messages.HABITAT_INSIDE.build() if is_inside else messages.HABITAT_OUTSIDE.build()]
    if (is_enclosed != is_inside).any():
        traps = messages.format_names("trap", names[is_enclosed != is_inside])
        notes.append(messages.TRAPS_IN_NON_HABITAT.build(traps=traps))
    return replace(habitat, is_inside=is_inside), notes
