"""A spatial study, from its inputs to its result."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from engine.design import Analysis
from engine.designs.spatial import messages, rows
from engine.designs.spatial.anonymization import remove_ids, remove_locations
from engine.designs.spatial.decline import has_decline
from engine.designs.spatial.density import FIELD_LOWER_SD, FIELD_UPPER_SD, DensityEstimate
from engine.designs.spatial.fitting import choose_mask
from engine.designs.spatial.integration import MAX_DISTANCE_COUNT, MaskTooLargeError, SurveyIntegral
from engine.designs.spatial.sample import SpatialData, build_data
from engine.designs.spatial.schema import SpatialInputs
from engine.designs.spatial.selection import MIN_SPATIAL_RECAPTURES, ModelSet, fit_model_set, fit_pooled_density
from engine.formatting import format_percent
from engine.groups.trend import build_time_series, with_periods
from engine.notes import Note, render
from engine.progress import Progress, scale_progress
from engine.results.estimates import NO_HEADLINE, Headline, Summary, index_by_key
from engine.results.result import MethodDescription, Result
from engine.settings import Settings

_ROUGH_SPATIAL_RECAPTURES = 10
_MAX_BUFFER_BIAS = 0.02
# A square of this diagonal has the area of the circle that holds 95% of an animal's locations.
_MIN_SPAN_IN_LOCATION_SDS = 6


@dataclass(frozen=True, eq=False)
class SpatialSample:
    data: SpatialData

    def describe(self) -> str:
        return messages.describe_sample(self.data.seen, self.data.trap_count, len(self.data.surveys))

    def fit(self, settings: Settings, progress: Progress) -> Result:
        """Return the model average. With sessions, the models that have one density for all are left pending."""
        data = self.data
        result = Result(
            settings=settings,
            seen=data.seen,
            headline=NO_HEADLINE,
            notes=tuple(data.notes),
            method=MethodDescription(
                _describe_data(data), messages.PROCEDURE, messages.ASSUMPTIONS, messages.REFERENCES
            ),
            capabilities=(data,),
            is_count=False,
        )
        if data.spatial_recapture_count < MIN_SPATIAL_RECAPTURES:
            note = messages.TOO_FEW_SPATIAL_RECAPTURES.build(
                count=data.spatial_recapture_count, minimum=MIN_SPATIAL_RECAPTURES
            )
            return replace(result, notes=(note, *result.notes))
        if not has_decline(data.surveys):
            return replace(result, notes=(messages.NO_DECLINE.build(), *result.notes))
        try:
            models = fit_model_set(data.surveys, data.region, progress)
        except MaskTooLargeError:
            raise messages.MASK_TOO_LARGE.build(limit=MAX_DISTANCE_COUNT) from None
        if not models.supported:
            return replace(result, notes=(messages.NO_DECLINE.build(), *result.notes))
        return _apply_models(result, data, models)


def _apply_models(result: Result, data: SpatialData, models: ModelSet) -> Result:
    z, timeline = result.settings.z, data.timeline
    region_description, region_areas = _choose_region(data, models)
    summaries = [
        _summarize_session(estimate, region_description, area, result.settings)
        for estimate, area in zip(models.densities, region_areas, strict=True)
    ]
    model_rows = [rows.build_model_row(fit, models, timeline, z) for fit in models.fits]
    detection_rows = rows.build_detection_rows(models.supported[0].parts[-1], data.sex_labels, z)
    result = replace(
        result,
        headline=summaries[-1].headline,
        rows=index_by_key(rows.build_average_row(models, timeline, z), *model_rows),
        quantities={**index_by_key(*detection_rows), **summaries[-1].quantities},
        other_headline=summaries[-1].other_headline,
        notes=(*_iter_fit_notes(data, models), *result.notes),
        method=result.method.with_sentences(
            *_iter_procedure_sentences(data, models, result.settings), region_description
        ),
        capabilities=(data, models),
        headline_remark=render(messages.HEADLINE_REMARK, area=models.densities[-1].area),
    )
    if timeline is None:
        return result
    densities = [estimate.density or math.nan for estimate in models.densities]
    series = build_time_series(timeline, densities, [estimate.log_sd for estimate in models.densities])
    result = with_periods(result, timeline, summaries, {"density": series})
    return replace(result, pending_comparison=partial(_add_pooled_rows, data, models))


def _add_pooled_rows(data: SpatialData, models: ModelSet, result: Result, progress: Progress) -> Result:
    plain_fits = [fit for fit in models.fits if fit.is_converged and not fit.spec.has_effect]
    pooled_fits = []
    for index, fit in enumerate(plain_fits):
        step_progress = scale_progress(progress, index / len(plain_fits), (index + 1) / len(plain_fits))
        pooled_fits.append(fit_pooled_density(fit, step_progress))
    pooled_rows = [rows.build_model_row(fit, models, data.timeline, result.settings.z) for fit in pooled_fits]
    all_models = replace(models, fits=[*models.fits, *pooled_fits])
    return replace(result, rows={**result.rows, **index_by_key(*pooled_rows)}, capabilities=(data, all_models))


def _summarize_session(
    estimate: DensityEstimate, region_description: str, region_area: float, settings: Settings
) -> Summary:
    z = settings.z
    headline = Headline(estimate.density, *estimate.compute_limits(z), messages.AVERAGE_METHOD)
    other_headline = Headline(estimate.density, *estimate.compute_field_limits(z), headline.method, is_calibrated=True)
    if settings.is_calibrated:
        headline, other_headline = other_headline, headline
    quantities = index_by_key(
        rows.build_effective_area_row(estimate, z),
        *rows.build_region_rows(region_description, region_area, headline),
    )
    return Summary(
        seen=estimate.seen, headline=headline, other_headline=other_headline, quantities=quantities, is_count=False
    )


def _choose_region(data: SpatialData, models: ModelSet) -> tuple[str, list[float]]:
    """Return the description of the region whose number of individuals is given, and its hectares in each session."""
    habitat, session_count = data.region.habitat, len(data.surveys)
    if data.region_area is not None:
        return messages.GIVEN_REGION, [data.region_area] * session_count
    if habitat is not None and habitat.is_inside:
        return messages.OUTLINE_REGION, [habitat.polygon_area] * session_count
    mask = models.best_plain_fit.mask
    mask = replace(mask, buffer=float(f"{mask.buffer:.2g}"))
    areas = [mask.compute_area(survey.layout.positions) for survey in data.surveys]
    return render(messages.BUFFER_REGION, distance=messages.format_distance(mask.buffer)), areas


def _iter_fit_notes(data: SpatialData, models: ModelSet) -> Iterator[Note]:
    if data.spatial_recapture_count < _ROUGH_SPATIAL_RECAPTURES:
        yield messages.FEW_SPATIAL_RECAPTURES.build(count=data.spatial_recapture_count)
    detection = models.best_plain_fit.classes[0].detection
    span = max(survey.layout.span for survey in data.surveys)
    if span < _MIN_SPAN_IN_LOCATION_SDS * detection.sigma * detection.function.axis_sd:
        yield messages.SMALL_ARRAY.build()
    if (bias := _estimate_buffer_bias(data, models)) > _MAX_BUFFER_BIAS:
        yield messages.BUFFER_TOO_NARROW.build(messages.USE_AUTOMATIC_BUFFER, buffer=data.region.buffer, bias=bias)
    best_fit = models.supported[0].parts[-1]
    if best_fit.spec.has_response:
        fit_without_response = next(fit for fit in models.supported if not fit.spec.has_response)
        yield messages.RESPONSE.build(
            factor=best_fit.classes[0].detection.response,
            scope=messages.RESPONSE_SCOPES[best_fit.spec.response.value],
            density=fit_without_response.densities[-1].density,
        )


def _estimate_buffer_bias(data: SpatialData, models: ModelSet) -> float:
    """Return the proportion by which the effective area would grow without the user's buffer, in the last session."""
    fit, survey = models.best_plain_fit, data.surveys[-1]
    if fit.mask.buffer != data.region.buffer:
        return 0.0
    detection = fit.classes[0].detection
    mask = choose_mask(fit.surveys, replace(data.region, buffer=None), fit.classes)
    return float(SurveyIntegral(survey, mask, [detection]).compute_effective_area(detection) / fit.areas[-1] - 1)


def _describe_data(data: SpatialData) -> str:
    layouts = [survey.layout for survey in data.surveys]
    return messages.describe_data(
        data.seen,
        sum(survey.individuals.size for survey in data.surveys),
        f"{data.trap_count:,} {messages.DETECTOR_NAMES[layouts[-1].detector.value]}",
        [layout.occasion_count for layout in layouts],
        data.spatial_recapture_count,
    )


def _iter_procedure_sentences(data: SpatialData, models: ModelSet, settings: Settings) -> Iterator[str]:
    if data.is_projected:
        yield messages.PROJECTION
    names = {fit: rows.describe_model(fit.spec)[0].lower() for fit in models.fits}
    weighted_names = [
        f"{names[fit]} ({format_percent(weight)})" for fit, weight in zip(models.supported, models.weights, strict=True)
    ]
    yield render(messages.AVERAGING, models="; ".join(weighted_names))
    if other_names := [name for fit, name in names.items() if fit not in models.supported]:
        yield render(messages.UNSUPPORTED, models="; ".join(other_names))
    mask = models.supported[0].parts[-1].mask
    yield render(
        messages.MASK,
        spacing=messages.format_distance(mask.spacing),
        buffer=messages.format_distance(mask.buffer),
        habitat="" if mask.habitat is None else messages.MASK_HABITAT,
    )
    if settings.is_calibrated:
        yield render(messages.CALIBRATION, upper_sd=FIELD_UPPER_SD, lower_sd=FIELD_LOWER_SD)


def build_sample(inputs: SpatialInputs) -> SpatialSample:
    return SpatialSample(build_data(inputs))


ANALYSIS = Analysis(
    build_sample, select_calibration=lambda _: None, remove_ids=remove_ids, remove_locations=remove_locations
)
