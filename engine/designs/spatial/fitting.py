"""Fitting one model, on masks that are widened and refined until the estimates no longer depend on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.designs.spatial.detection import Detection, DetectionFunction
from engine.designs.spatial.geometry import compute_distances
from engine.designs.spatial.habitat import Habitat
from engine.designs.spatial.integration import SurveyIntegral
from engine.designs.spatial.likelihood import DetectionClass, ModelSpec, SpatialModel
from engine.designs.spatial.mask import Mask
from engine.designs.spatial.survey import Survey
from engine.inference.model import FitStatus, MaximumLikelihoodFit, fit_maximum_likelihood
from engine.numerics.arrays import FloatArray
from engine.progress import Progress, scale_progress

_MAX_REFINEMENTS = 8
_REFINEMENT_FACTOR = math.sqrt(2)
"""Divides the spacing, and so doubles the number of cells."""
# Fits that still differ at this fraction of the first spacing lie on a flat ridge, which a finer mask does not help.
_MAX_OVERSAMPLING = 4
# If log sigma has moved further than this on a mask, the next mask is chosen afresh instead of refined.
_MAX_LOG_SIGMA_CHANGE = 0.3
# Refinement ends when it moves log density and log sigma by less than these, or by a small part of a standard error.
_DENSITY_TOLERANCE = 0.005
_SIGMA_TOLERANCE = 0.01
_TOLERANCE_IN_STANDARD_ERRORS = 0.02
# The first spacing, in sigmas and in standard deviations of an individual's mean location.
_SPACING_IN_SIGMAS = 0.9
_SPACING_IN_CENTROID_SDS = 2.8
# The information grows with the detections, so this ends Newton's method at a step of about 0.03 in any parameter.
_LOG_LIKELIHOOD_TOLERANCE_PER_DETECTION = 3e-4
_MAX_NEWTON_STEP = 1.2
_GRADIENT_STEP = 1e-5
# Starting values: the edge of the traps truncates the observed movements, and first captures add to the recaptures.
_TRUNCATION_FACTOR = 1.15
_START_RATE_FACTOR = 1.8
_MAX_START_RATE = 5.0
# Beyond these, the data show no decline of detection with distance, or no limit to the effective area.
_MAX_LOCATION_SD_IN_SPANS = 1.0
_MAX_LOG_AREA_SE = 1.5


@dataclass(frozen=True, eq=False)
class Region:
    """Where activity centres can lie."""

    buffer: float | None = None
    """The user's limit on their distance from a trap, in metres."""
    habitat: Habitat | None = None


@dataclass(frozen=True, eq=False)
class DetectionFit:
    """One set of detection parameters, fitted to one or more sessions."""

    spec: ModelSpec
    surveys: Sequence[Survey]
    mask: Mask
    maximum: MaximumLikelihoodFit
    areas: FloatArray
    """Each session's effective area, in hectares."""
    area_gradients: FloatArray
    """Shape (sessions, k): the derivatives of `areas` with respect to the parameters."""
    status: FitStatus
    log_sigma_change: float
    """The largest absolute change in a log sigma from its starting value."""
    coarser_fit: "DetectionFit | None" = None
    """The fit on the previous mask, with which this one agreed."""

    @property
    def params(self) -> FloatArray:
        return np.asarray(self.maximum.params[0])

    @cached_property
    def classes(self) -> list[DetectionClass]:
        return self.spec.build_classes(self.params)

    @cached_property
    def log_area_variances(self) -> FloatArray:
        """For each session, by the delta method."""
        return np.asarray(self.maximum.compute_variance((self.area_gradients / self.areas[:, None])[None])[0])

    @cached_property
    def log_total_area_variance(self) -> float:
        return float(self.maximum.compute_variance(self.area_gradients.sum(axis=0)[None] / self.areas.sum())[0])


def fit_with_refinement(
    spec: ModelSpec, surveys: Sequence[Survey], region: Region, start_params: FloatArray, progress: Progress
) -> DetectionFit:
    mask = choose_mask(surveys, region, spec.build_classes(start_params))
    fit = fit_on_mask(spec, surveys, mask, start_params, scale_progress(progress, 0, 0.4))
    return refine_fit(fit, region, scale_progress(progress, 0.4, 1))


def refine_fit(fit: DetectionFit, region: Region, progress: Progress) -> DetectionFit:
    """Refit on a finer mask, with the buffer that the current estimates need, until two fits agree. Return the finer.

    Raises `MaskTooLargeError` if they do not agree before the mask exceeds its limit.
    """
    for index in range(_MAX_REFINEMENTS):
        if fit.status is not FitStatus.CONVERGED:
            return fit
        mask = choose_mask(fit.surveys, region, fit.classes)
        spacing = mask.spacing
        if fit.log_sigma_change < _MAX_LOG_SIGMA_CHANGE:
            spacing = min(max(fit.mask.spacing / _REFINEMENT_FACTOR, spacing / _MAX_OVERSAMPLING), spacing)
        step_progress = scale_progress(progress, 1 - 0.5**index, 1 - 0.5 ** (index + 1))
        coarser_fit, fit = (
            fit,
            fit_on_mask(fit.spec, fit.surveys, replace(mask, spacing=spacing), fit.params, step_progress),
        )
        if fit.status is FitStatus.CONVERGED and _are_consistent(coarser_fit, fit):
            return replace(fit, coarser_fit=coarser_fit)
    return replace(fit, status=FitStatus.NOT_CONVERGED)


def choose_mask(surveys: Sequence[Survey], region: Region, classes: Sequence[DetectionClass]) -> Mask:
    """Return the first mask to try. An individual with m detections has its centre located to about sd / sqrt(m)."""
    detections = [item.detection for item in classes]
    total_usage = max(survey.layout.total_usage.max() for survey in surveys)
    buffer = min(max(detection.compute_range(total_usage) for detection in detections), region.buffer or math.inf)
    location_sd = min(detection.sigma * detection.function.axis_sd for detection in detections)
    counts = np.concatenate([survey.detection_counts for survey in surveys])
    centroid_sd = location_sd / math.sqrt(np.average(counts, weights=counts))
    sigma = min(detection.sigma for detection in detections)
    spacing = min(_SPACING_IN_SIGMAS * sigma, _SPACING_IN_CENTROID_SDS * centroid_sd, buffer / 3)
    return Mask(buffer, spacing, region.habitat)


def fit_on_mask(
    spec: ModelSpec, surveys: Sequence[Survey], mask: Mask, start_params: FloatArray, progress: Progress
) -> DetectionFit:
    detections = [item.detection for item in spec.build_classes(start_params)]
    build_progress = scale_progress(progress, 0, 0)
    integrals = [SurveyIntegral(survey, mask, detections, spec.response, build_progress) for survey in surveys]
    model = SpatialModel(spec, integrals, start_params, progress)
    tolerance = _LOG_LIKELIHOOD_TOLERANCE_PER_DETECTION * sum(survey.individuals.size for survey in surveys)
    maximum = fit_maximum_likelihood(model, tolerance=tolerance, max_step=_MAX_NEWTON_STEP)
    params = maximum.params[0]
    log_sigma_change = float(np.abs(params - start_params)[model.parameter_slices["log_sigma"]].max())
    with np.errstate(all="ignore"):
        maximum = replace(maximum, log_likelihood=model.compute_log_likelihood(maximum.params, np.zeros(1, np.intp)))
        areas = model.compute_effective_areas(params)
        shifted_areas = [model.compute_effective_areas(params + step) for step in _GRADIENT_STEP * np.eye(params.size)]
        gradients = (np.column_stack(shifted_areas) - areas[:, None]) / _GRADIENT_STEP
        fit = DetectionFit(spec, surveys, mask, maximum, areas, gradients, maximum.statuses[0], log_sigma_change)
        return fit if _is_bounded(fit) else replace(fit, status=FitStatus.UNBOUNDED)


def _is_bounded(fit: DetectionFit) -> bool:
    span = max(survey.layout.span for survey in fit.surveys)
    max_sigma = _MAX_LOCATION_SD_IN_SPANS * span / fit.spec.function.axis_sd
    has_decline = all(item.detection.sigma < max_sigma for item in fit.classes)
    return has_decline and fit.log_total_area_variance < _MAX_LOG_AREA_SE**2


def _are_consistent(coarser: DetectionFit, finer: DetectionFit) -> bool:
    density_change = abs(math.log(finer.areas.sum() / coarser.areas.sum()))
    density_se = math.sqrt(finer.log_total_area_variance)
    sigma_changes = np.abs(finer.maximum.get_params("log_sigma") - coarser.maximum.get_params("log_sigma"))
    sigma_ses = finer.maximum.compute_standard_errors("log_sigma")
    return bool(
        density_change < max(_DENSITY_TOLERANCE, _TOLERANCE_IN_STANDARD_ERRORS * density_se)
        and (sigma_changes < np.maximum(_SIGMA_TOLERANCE, _TOLERANCE_IN_STANDARD_ERRORS * sigma_ses)).all()
    )


def estimate_start_values(function: DetectionFunction, surveys: Sequence[Survey]) -> tuple[float, float]:
    """Return moment estimates of the intercept's linear predictor and of log sigma. There must be some movement."""
    seen = sum(survey.seen for survey in surveys)
    recapture_count = sum(survey.individuals.size for survey in surveys) - seen
    squared_distances = sum(float(survey.centroid_distances @ survey.centroid_distances) for survey in surveys)
    location_sd = _TRUNCATION_FACTOR * math.sqrt(squared_distances / (2 * recapture_count))
    detection = Detection(function, 1.0, location_sd / function.axis_sd)
    exposure = 0.0
    for survey in surveys:
        # A centroid is about one standard deviation from the activity centre.
        distances = np.hypot(compute_distances(survey.centroids, survey.layout.positions), location_sd)
        exposure += float(np.exp(detection.compute_log_decay(distances)).sum(axis=0) @ survey.layout.total_usage)
    return math.log(min(_START_RATE_FACTOR * recapture_count / exposure, _MAX_START_RATE)), math.log(detection.sigma)
