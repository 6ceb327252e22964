"""Where each individual's activity centre lies, and how often animals were detected at each distance from theirs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from engine.designs.spatial.detection import Detection
from engine.designs.spatial.integration import SurveyIntegral, Tile
from engine.designs.spatial.schema import Detector
from engine.designs.spatial.selection import ModelSet
from engine.numerics.arrays import FloatArray


@dataclass(frozen=True, eq=False)
class CenterPosterior:
    """The distribution of each individual's centre given its history: P_i(x), scaled to a sum of 1 over the mask."""

    integral: SurveyIntegral
    detection: Detection

    def _iter_probabilities(self) -> Iterator[tuple[Tile, FloatArray]]:
        """Yield each tile, and the probabilities of shape (individuals, cells)."""
        log_sums, _ = self.integral.integrate(self.detection)
        for tile, log_probabilities, _ in self.integral.iter_log_probabilities(self.detection):
            yield tile, self.integral.mask.cell_area * np.exp(log_probabilities - log_sums[tile.individuals, None])

    @cached_property
    def moments(self) -> tuple[FloatArray, FloatArray]:
        """The means (n, 2) and the covariance matrices (n, 2, 2), in metres."""
        survey = self.integral.survey
        origin = survey.layout.positions[0]
        means, products = np.zeros((survey.seen, 2)), np.zeros((survey.seen, 2, 2))
        for tile, probabilities in self._iter_probabilities():
            offsets = tile.cells - origin
            means[tile.individuals] += probabilities @ offsets
            products[tile.individuals] += np.tensordot(probabilities, offsets[:, :, None] * offsets[:, None], 1)
        within_cell_covariance = np.eye(2) * self.integral.mask.spacing**2 / 12
        return means + origin, products - means[:, :, None] * means[:, None] + within_cell_covariance

    def count_detections_by_distance(self, bin_width: float, bin_count: int) -> tuple[FloatArray, FloatArray]:
        """Return the observed and the expected number of detections in each bin of distance from the centre.

        Each detection is spread over the bins by its individual's posterior. The expectation covers the animals that
        were never detected too. A multi-catch trap's share of the occasion's hazard uses the mean usage.
        """
        integral, layout = self.integral, self.integral.survey.layout
        bin_table = np.minimum(integral.distances // bin_width, bin_count).astype(np.intp)
        hazard_table = self.detection.compute_hazard(integral.distances)
        observed, expected = np.zeros((2, bin_count + 1))
        for tile, probabilities in self._iter_probabilities():
            bins = bin_table[tile.distance_indices]
            detections = tile.trap_counts.T @ probabilities
            observed += np.bincount(bins[: len(detections)].ravel(), detections.ravel(), bin_count + 1)
            visits = tile.total_usage[:, None] * hazard_table[tile.distance_indices]
            if layout.detector is Detector.MULTI:
                visits *= _compute_recorded_fraction(visits.sum(axis=0) / layout.occasion_count)
            elif layout.detector is Detector.PROXIMITY:
                working_counts = np.count_nonzero(layout.usage[tile.traps], axis=1).clip(1)
                visits *= _compute_recorded_fraction(visits / working_counts[:, None])
            expected += np.bincount(bins.ravel(), visits.ravel(), bin_count + 1)
        density = integral.survey.seen / integral.integrate(self.detection)[1]
        return observed[:-1], expected[:-1] * density * integral.mask.cell_area


def _compute_recorded_fraction(hazards: FloatArray) -> FloatArray:
    """Return (1 - e^-h) / h, the share of visits that are an occasion's first."""
    hazards = np.maximum(hazards, 1e-12)
    return np.asarray(-np.expm1(-hazards) / hazards)


@lru_cache(maxsize=2)
def get_center_posterior(models: ModelSet, session: int) -> CenterPosterior:
    """Use the best model that treats all individuals alike. Cached, because the map is drawn again at each click."""
    fit = next(fit for fit in models.supported if not (fit.spec.has_response or fit.spec.is_by_sex)).get_part(session)
    survey, detection = models.best_plain_fit.surveys[session], fit.classes[0].detection
    return CenterPosterior(SurveyIntegral(survey, fit.mask, [detection]), detection)
