"""The probability of each capture history, and the effective area, summed over a mask (Borchers and Efford 2008).

For an activity centre x, let h_k be the hazard at trap k, u_ks the trap's usage on occasion s, and b the response
factor where it applies and otherwise 1. With all three detectors, the history of individual i has

    log P_i(x) = -(the sum of b u_ks h_k over all traps and occasions)
                 + the sum over its detections of log(b u_ks h_k) + log((e^m - 1) / m).

The last term is for the further visits that a detection hides. For `multi` traps, m is the sum of b u_ks h_k over all
traps on that occasion; for `proximity` it is that trap's alone; and for `count` the term is absent. Terms that depend
on no parameter are left out. A local response would give each detection in `multi` traps its own m, and is
not supported.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.designs.spatial import messages
from engine.designs.spatial.detection import Detection
from engine.designs.spatial.geometry import compute_distances
from engine.designs.spatial.mask import Mask, MaskTile
from engine.designs.spatial.schema import Detector
from engine.designs.spatial.survey import Response, Survey
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray
from engine.progress import NO_PROGRESS, Progress

SingleArray = NDArray[np.float32]
"""The sums over the mask are in single precision, which is twice as fast, and far more precise than the mask."""
MAX_DISTANCE_COUNT = 30_000_000
"""The number of distances between a trap and a cell that a mask may need, at 8 bytes each."""
# Distances are rounded to this fraction of the mask's spacing, so that the hazard is evaluated once for each value.
_DISTANCE_STEPS_PER_CELL = 48
# An individual is left out of a tile in which its history is less probable, by this logarithm, than somewhere else.
_NEGLIGIBLE_LOG_RATIO = 10
# Terms this far below the largest, on the log scale, are raised to it, since underflow is several times slower.
_MIN_LOG_RATIO = -28
_MAX_SERIES_ARGUMENT = 0.5
# The largest total hazard is sought at the centroids of this many individuals, those with the most detections.
_HAZARD_SAMPLE_SIZE = 20


class MaskTooLargeError(Exception):
    """The mask needs more than `MAX_DISTANCE_COUNT` distances."""


@dataclass(frozen=True, eq=False)
class Tile:
    """A tile of the mask, with the individuals whose centres may lie in it and the traps that bear on them.

    An exposure is a distinct m of the module's formula, which several detections may share. The traps that detected
    the individuals come first, and a matrix with a column for each trap omits the last columns if they are all zero.
    """

    cells: FloatArray
    individuals: IndexArray
    traps: IndexArray
    distance_indices: IndexArray
    """Shape (traps, cells): indices into `SurveyIntegral.distances`."""
    total_usage: SingleArray
    """Shape (traps,)."""
    trap_counts: SingleArray
    """Shape (individuals, traps): the number of detections."""
    response_usage: SingleArray
    """Shape (individuals, traps): the usage to which the response factor applies."""
    exposure_counts: SingleArray
    """Shape (individuals, exposures): the number of detections with each exposure."""
    exposure_usage: SingleArray
    """Shape (exposures, traps): m is this matrix times the hazards, before any response factor."""
    is_recapture_exposure: BoolArray
    """Shape (exposures, 1): whether the response factor applies."""


class SurveyIntegral:
    """One survey on one mask. It holds for parameters near `detections`, which decide what is negligible in a tile."""

    def __init__(
        self,
        survey: Survey,
        mask: Mask,
        detections: Sequence[Detection],
        response: Response = Response.NONE,
        progress: Progress = NO_PROGRESS,
    ) -> None:
        self.survey = survey
        self.mask = mask
        self.distance_step = mask.spacing / _DISTANCE_STEPS_PER_CELL
        mask_tiles = list(mask.iter_tiles(survey.layout.positions, _choose_tile_side(survey)))
        if not mask_tiles:
            raise messages.NO_HABITAT_NEAR_TRAPS.build()
        is_included = np.any([_find_plausible_tiles(survey, mask_tiles, detection) for detection in detections], axis=0)
        detection_range = max(detection.compute_range(survey.layout.total_usage.max()) for detection in detections)
        self._first_occasions = survey.find_first_occasions(response)
        self._is_recapture = survey.occasions > self._first_occasions[survey.individuals, survey.traps]
        self._exposure_keys = 2 * _get_usage_keys(survey) + self._is_recapture
        self.tiles: list[Tile] = []
        distance_count = 0
        for index, mask_tile in enumerate(mask_tiles):
            progress(index / len(mask_tiles))
            self.tiles.append(self._build_tile(mask_tile, is_included[:, index], detection_range))
            distance_count += self.tiles[-1].distance_indices.size
            if distance_count > MAX_DISTANCE_COUNT:
                raise MaskTooLargeError
        max_index = max(tile.distance_indices.max(initial=0) for tile in self.tiles)
        self.distances = (np.arange(max_index + 1) + 0.5) * self.distance_step
        # Numerical derivatives with respect to one sex's parameters repeat the other sex's values.
        self._integrals: dict[Detection, tuple[FloatArray, float]] = {}

    def _build_tile(self, mask_tile: MaskTile, is_included: BoolArray, detection_range: float) -> Tile:
        survey, layout = self.survey, self.survey.layout
        individuals = np.flatnonzero(is_included)
        detections = np.flatnonzero(is_included[survey.individuals])
        detecting_traps = np.unique(survey.traps[detections])
        other_traps = np.setdiff1d(mask_tile.find_traps_within(detection_range), detecting_traps, assume_unique=True)
        traps = np.concatenate([detecting_traps, other_traps])
        distances = compute_distances(layout.positions[traps], mask_tile.cells)

        if layout.detector is Detector.COUNT:
            detections = detections[:0]
        exposure_keys = self._exposure_keys[detections]
        _, first_indices, exposures = np.unique(exposure_keys, return_index=True, return_inverse=True)
        exposure_counts = np.zeros((individuals.size, first_indices.size), np.float32)
        np.add.at(exposure_counts, (np.searchsorted(individuals, survey.individuals[detections]), exposures), 1)
        representatives = detections[first_indices]
        exposure_usage = layout.usage[traps, survey.occasions[representatives, None]]
        if layout.detector is Detector.PROXIMITY:
            exposure_usage = np.where(traps == survey.traps[representatives, None], exposure_usage, 0)
        return Tile(
            mask_tile.cells,
            individuals,
            traps,
            (distances / self.distance_step).astype(np.intp),
            layout.total_usage[traps].astype(np.float32),
            _compact(survey.trap_counts[np.ix_(individuals, detecting_traps)]),
            _compact(layout.later_usage[traps, self._first_occasions[np.ix_(individuals, traps)]]),
            exposure_counts,
            _compact(exposure_usage),
            self._is_recapture[representatives, None],
        )

    def compute_effective_area(self, detection: Detection) -> float:
        """Return the sum over cells of their area, in hectares, times the probability of at least one detection."""
        hazards = detection.compute_hazard(self.distances)
        total_usage = self.survey.layout.total_usage
        total_hazards = [total_usage[tile.traps] @ hazards.take(tile.distance_indices) for tile in self.tiles]
        return self._sum_effective_area(total_hazards)

    def _sum_effective_area(self, total_hazards: Sequence[FloatArray] | Sequence[SingleArray]) -> float:
        return -float(np.expm1(np.negative(np.concatenate(total_hazards))).sum(dtype=float)) * self.mask.cell_area

    def iter_log_probabilities(self, detection: Detection) -> Iterator[tuple[Tile, SingleArray, SingleArray]]:
        """Yield each tile, log P_i(x) of shape (individuals, cells), and the total hazard of an unmarked animal."""
        log_hazard_table = detection.compute_log_hazard(self.distances).astype(np.float32)
        hazard_table = np.exp(np.maximum(log_hazard_table, log_hazard_table[0] + _MIN_LOG_RATIO))
        for tile in self.tiles:
            hazards = hazard_table.take(tile.distance_indices)
            total_hazards = tile.total_usage @ hazards
            log_probabilities = tile.trap_counts @ log_hazard_table.take(
                tile.distance_indices[: tile.trap_counts.shape[1]]
            )
            log_probabilities -= total_hazards
            exposure_usage = tile.exposure_usage
            if detection.response != 1:
                log_probabilities -= ((detection.response - 1) * tile.response_usage) @ hazards[
                    : tile.response_usage.shape[1]
                ]
                exposure_usage = np.where(
                    tile.is_recapture_exposure, detection.response * exposure_usage, exposure_usage
                )
            if exposure_usage.size:
                exposures = exposure_usage @ hazards[: exposure_usage.shape[1]]
                # With one exposure this is an outer product, for which `@` does not use BLAS.
                log_probabilities += np.dot(tile.exposure_counts, compute_log_exprel(exposures))
            yield tile, log_probabilities, total_hazards

    def integrate(self, detection: Detection) -> tuple[FloatArray, float]:
        """Return the logarithm of each individual's sum of cell area times P_i(x), and the effective area."""
        if detection in self._integrals:
            return self._integrals[detection]
        survey = self.survey
        log_sums = np.full(survey.seen, -np.inf)
        total_hazards = []
        for tile, log_probabilities, tile_hazards in self.iter_log_probabilities(detection):
            total_hazards.append(tile_hazards)
            log_sums[tile.individuals] = np.logaddexp(log_sums[tile.individuals], _log_sum_exp(log_probabilities))
        recapture_counts = np.bincount(survey.individuals, self._is_recapture, survey.seen)
        log_sums += np.log(self.mask.cell_area) + recapture_counts * np.log(detection.response)
        return self._integrals.setdefault(detection, (log_sums, self._sum_effective_area(total_hazards)))


def _choose_tile_side(survey: Survey) -> int:
    """Smaller tiles skip more of the pairs of an individual and a distant cell, but each tile has a fixed cost."""
    return int(np.clip(100 / max(survey.seen, 1) ** 0.3, 10, 32))


def _compact(matrix: FloatArray) -> SingleArray:
    """Return `matrix` in single precision, without its trailing columns of zeros."""
    return matrix[:, : np.flatnonzero(matrix.any(axis=0)).max(initial=-1) + 1].astype(np.float32)


def _get_usage_keys(survey: Survey) -> IndexArray:
    """Return an integer for each detection, equal for those that have the same m apart from the response factor."""
    layout = survey.layout
    if layout.detector is Detector.MULTI:
        return layout.first_equal_occasions[survey.occasions]
    _, usage_levels = np.unique(layout.usage[survey.traps, survey.occasions], return_inverse=True)
    return usage_levels * len(layout.names) + survey.traps


def _find_plausible_tiles(survey: Survey, tiles: Sequence[MaskTile], detection: Detection) -> BoolArray:
    """Return whether each tile can hold a non-negligible part of each individual's sum, with shape (n, tiles).

    log P_i(x) is the sum of the log decays to its traps, plus a term that varies by no more than the total hazard.
    """
    layout = survey.layout
    trap_distances = np.column_stack([tile.trap_distances for tile in tiles])
    upper_bounds = survey.trap_counts @ detection.compute_log_decay(trap_distances)
    at_centroids = np.bincount(survey.individuals, detection.compute_log_decay(survey.centroid_distances), survey.seen)
    sample_centroids = survey.centroids[np.argsort(survey.detection_counts)[-_HAZARD_SAMPLE_SIZE:]]
    hazards = detection.compute_hazard(compute_distances(sample_centroids, layout.positions))
    max_total_hazard = max(detection.response, 1) * (hazards @ layout.total_usage).max(initial=0)
    thresholds = np.minimum(at_centroids, upper_bounds.max(axis=1)) - max_total_hazard - _NEGLIGIBLE_LOG_RATIO
    return np.asarray(upper_bounds >= thresholds[:, None])


def compute_log_exprel(m: SingleArray) -> SingleArray:
    """Return log((e^m - 1) / m) for m >= 0. For small m its Taylor series is accurate to 1e-7, and much faster."""
    squares = m * m
    values = m * 0.5 + squares * (1 / 24 - squares * (1 / 2880))
    is_large = m > _MAX_SERIES_ARGUMENT
    large = m[is_large]
    values[is_large] = large + np.log(-np.expm1(-large) / large)
    return np.asarray(values)


def _log_sum_exp(values: SingleArray) -> FloatArray:
    """Return the log-sum-exp of each row, overwriting `values`."""
    maxima = values.max(axis=1)
    values -= maxima[:, None]
    np.exp(np.maximum(values, _MIN_LOG_RATIO, out=values), out=values)
    return np.asarray(maxima + np.log(values.sum(axis=1), dtype=float))
