"""The set of models, and the average of those that the data support.

Every detection function is fitted first. Each effect is then added to the best of them, and the effects that are
supported singly are also fitted together. An effect that was left out can favour the exponential's long tail, so
the best model is finally fitted with the other functions too.
With sessions, every model in the average has a density for each.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.designs.spatial.density import DensityEstimate
from engine.designs.spatial.detection import EXPONENTIAL, HALF_NORMAL, HAZARD_HALF_NORMAL
from engine.designs.spatial.fitting import (
    DetectionFit,
    Region,
    estimate_start_values,
    fit_on_mask,
    fit_with_refinement,
    refine_fit,
)
from engine.designs.spatial.integration import MaskTooLargeError
from engine.designs.spatial.likelihood import ModelSpec
from engine.designs.spatial.schema import Detector
from engine.designs.spatial.survey import Response, Survey
from engine.inference.akaike import compute_akaike_weights
from engine.inference.model import FitStatus
from engine.numerics.arrays import FloatArray
from engine.progress import Progress, scale_progress

MIN_SPATIAL_RECAPTURES = 3
"""For any estimate of sigma."""
# For a sigma of one sex or one session, beside one that they could share.
_MIN_SPATIAL_RECAPTURES_PER_CLASS = 8
# A response trades against the number never caught, so one that is fitted by chance moves the density far. It must
# lower the AIC by this much, which is a likelihood-ratio test at 1%. Any other effect need only lower it.
_MIN_RESPONSE_AIC_GAIN = 4.63
# A mask that was refined for one sigma also serves another within this distance on the log scale.
_MAX_LOG_SIGMA_CHANGE = 0.15


@dataclass(frozen=True, eq=False)
class ModelFit:
    spec: ModelSpec
    parts: Sequence[DetectionFit]
    """One for each session if `spec.has_session_detection`, and otherwise one for all."""
    mask_error: float = 0.0
    """The error in the log-likelihood that is due to a coarse mask, as measured for a simpler model."""

    @property
    def is_converged(self) -> bool:
        return all(part.status is FitStatus.CONVERGED for part in self.parts)

    @cached_property
    def aic(self) -> float:
        """The sex ratio is not counted, since a model that ignores sex estimates it too, from the recorded sexes."""
        aic = 2 * self.mask_error
        for part in self.parts:
            density_count = len(part.surveys) if self.spec.has_session_density else 1
            parameter_count = density_count + part.params.size - self.spec.parameter_sizes["logit_share"]
            aic += 2 * (parameter_count - float(part.maximum.log_likelihood[0]))
        return aic

    @cached_property
    def densities(self) -> list[DensityEstimate]:
        """For each session."""
        return [
            DensityEstimate(survey.seen, float(area), float(variance))
            for part in self.parts
            for survey, area, variance in zip(part.surveys, part.areas, part.log_area_variances, strict=True)
        ]

    @property
    def pooled_density(self) -> DensityEstimate:
        """For a model with one density."""
        (part,) = self.parts
        seen = sum(survey.seen for survey in part.surveys)
        return DensityEstimate(seen, float(part.areas.sum()), part.log_total_area_variance)

    def get_part(self, session: int) -> DetectionFit:
        return self.parts[session if self.spec.has_session_detection else 0]


@dataclass(frozen=True, eq=False)
class ModelSet:
    fits: Sequence[ModelFit]
    """Every model that was fitted, whether or not it converged."""
    supported: Sequence[ModelFit]
    """Those in the average, from the lowest AIC up. Empty if no detection function has a finite estimate."""

    @cached_property
    def weights(self) -> FloatArray:
        """The Akaike weight of each of `supported`."""
        return compute_akaike_weights(np.array([fit.aic for fit in self.supported]))

    @property
    def best_plain_fit(self) -> DetectionFit:
        """The best detection function without any effect."""
        return next(fit.parts[0] for fit in self.supported if not fit.spec.has_effect)

    @cached_property
    def densities(self) -> list[DensityEstimate]:
        """For each session, averaged over `supported`."""
        by_session = zip(*(fit.densities for fit in self.supported), strict=True)
        return [DensityEstimate.from_average(estimates, self.weights) for estimates in by_session]


def fit_model_set(surveys: Sequence[Survey], region: Region, progress: Progress) -> ModelSet:
    """`surveys` must have `MIN_SPATIAL_RECAPTURES`. Raises `MaskTooLargeError` if the half-normal's mask is."""
    fits = list(_fit_functions(surveys, region, scale_progress(progress, 0, 0.5)))
    plain_fits = sorted((fit for fit in fits if fit.is_converged), key=lambda fit: fit.aic)
    if not plain_fits:
        return ModelSet(fits, [])
    supported = list(plain_fits)

    def add_models(specs: Sequence[ModelSpec], start: float, stop: float) -> None:
        specs = [spec for spec in specs if _is_estimable(spec, surveys) and all(spec != fit.spec for fit in fits)]
        fractions = np.linspace(start, stop, len(specs) + 1).tolist()
        for index, spec in enumerate(specs):
            base = next(fit for fit in plain_fits if fit.spec.function == spec.function)
            fit, is_supported = _fit_effect(spec, base, region, scale_progress(progress, *fractions[index : index + 2]))
            fits.append(fit)
            if is_supported:
                supported.append(fit)
        supported.sort(key=lambda fit: fit.aic)

    add_models(list(_iter_single_effects(plain_fits[0].spec, surveys)), 0.5, 0.8)
    if supported[0].spec.has_effect:
        add_models([_combine_effects([fit.spec for fit in supported])], 0.8, 0.9)
        add_models([replace(supported[0].spec, function=fit.spec.function) for fit in plain_fits], 0.9, 1)
    return ModelSet(fits, supported)


def _fit_functions(surveys: Sequence[Survey], region: Region, progress: Progress) -> Iterator[ModelFit]:
    functions = [HALF_NORMAL, EXPONENTIAL]
    if any(survey.layout.detector is Detector.COUNT for survey in surveys):
        functions.append(HAZARD_HALF_NORMAL)
    for index, function in enumerate(functions):
        spec = ModelSpec(function, has_session_density=len(surveys) > 1)
        start_params = spec.build_start_params(*estimate_start_values(function, surveys))
        step_progress = scale_progress(progress, index / len(functions), (index + 1) / len(functions))
        try:
            yield ModelFit(spec, [fit_with_refinement(spec, surveys, region, start_params, step_progress)])
        except MaskTooLargeError:
            if function is HALF_NORMAL:
                raise


def _iter_single_effects(spec: ModelSpec, surveys: Sequence[Survey]) -> Iterator[ModelSpec]:
    if any(survey.layout.occasion_count > 1 for survey in surveys):
        yield replace(spec, response=Response.GLOBAL)
        if all(survey.layout.detector is not Detector.MULTI for survey in surveys):
            yield replace(spec, response=Response.LOCAL)
    yield replace(spec, is_by_sex=True)
    if len(surveys) > 1:
        yield replace(spec, has_session_detection=True)


def _combine_effects(specs: Sequence[ModelSpec]) -> ModelSpec:
    """Return the first of `specs` with the effects of all. Of two kinds of response, the earlier is taken."""
    return replace(
        specs[0],
        response=next((spec.response for spec in specs if spec.has_response), Response.NONE),
        is_by_sex=any(spec.is_by_sex for spec in specs),
        has_session_detection=any(spec.has_session_detection for spec in specs),
    )


def _is_estimable(spec: ModelSpec, surveys: Sequence[Survey]) -> bool:
    """Return whether each sex and session that has a sigma of its own has enough spatial recaptures."""
    if not (spec.is_by_sex or spec.has_session_detection):
        return True
    counts = np.zeros((len(surveys), 2 if spec.is_by_sex else 1))
    for session, survey in enumerate(surveys):
        recaptures = survey.spatial_recaptures
        counts[session] = (
            [recaptures[survey.sexes == sex].sum() for sex in (0, 1)] if spec.is_by_sex else recaptures.sum()
        )
    min_count = counts.min() if spec.has_session_detection else counts.sum(axis=0).min()
    return bool(min_count >= _MIN_SPATIAL_RECAPTURES_PER_CLASS)


def _fit_effect(spec: ModelSpec, base: ModelFit, region: Region, progress: Progress) -> tuple[ModelFit, bool]:
    """Return the fit of `spec`, and whether it is supported against `base`, which lacks its effects.

    It is fitted on the coarser of the two masks on which `base` agreed, which is refined if the model is
    supported and needs another for its sigma.
    """
    (base_part,) = base.parts
    surveys = base_part.surveys
    survey_sets = [[survey] for survey in surveys] if spec.has_session_detection else [surveys]
    # The edge of a habitat makes the error of a coarse mask depend on the model.
    coarser_fit = base_part.coarser_fit if region.habitat is None else base_part
    assert coarser_fit is not None
    mask_error = float(coarser_fit.maximum.log_likelihood[0] - base_part.maximum.log_likelihood[0])
    start_params = spec.build_start_params(*base_part.params)
    max_aic = base.aic - (_MIN_RESPONSE_AIC_GAIN if spec.has_response else 0)
    fit_progress = scale_progress(progress, 0, 0.5)
    parts = [fit_on_mask(spec, items, coarser_fit.mask, start_params, fit_progress) for items in survey_sets]
    fit = ModelFit(spec, parts, mask_error)
    if not (fit.is_converged and fit.aic < max_aic):
        return fit, False
    if all(part.log_sigma_change < _MAX_LOG_SIGMA_CHANGE for part in fit.parts):
        return fit, True
    try:
        fit = ModelFit(spec, [refine_fit(part, region, scale_progress(progress, 0.5, 1)) for part in fit.parts])
    except MaskTooLargeError:
        return fit, False
    return fit, fit.is_converged


def fit_pooled_density(fit: ModelFit, progress: Progress) -> ModelFit:
    """Return the model of `fit`, which has no effects, with one density for all sessions, on the same mask."""
    (part,) = fit.parts
    spec = replace(fit.spec, has_session_density=False)
    return ModelFit(spec, [fit_on_mask(spec, part.surveys, part.mask, part.params, progress)])
