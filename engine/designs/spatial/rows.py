"""The rows and quantities of a spatial result."""

import math
from collections.abc import Sequence
from dataclasses import replace

from engine.designs.spatial import messages
from engine.designs.spatial.density import DensityEstimate
from engine.designs.spatial.fitting import DetectionFit
from engine.designs.spatial.likelihood import ModelSpec
from engine.designs.spatial.selection import ModelFit, ModelSet
from engine.inference.wald import compute_wald_limits
from engine.numerics.arrays import stack_broadcast
from engine.results.estimates import Headline, Row, Series
from engine.results.periods import Timeline

AVERAGE_KEY = "average"


def _list_effect_keys(spec: ModelSpec) -> list[str]:
    keys = [spec.response.value] if spec.has_response else []
    if spec.is_by_sex:
        keys.append("by-sex")
    if spec.has_session_detection:
        keys.append("separate-sessions")
    elif spec.has_session_density:
        keys.append("by-session")
    return keys


def get_model_key(spec: ModelSpec) -> str:
    return "-".join([spec.function.key, *_list_effect_keys(spec)])


def describe_model(spec: ModelSpec, *, is_pooled: bool = False) -> tuple[str, str]:
    """Return the label and the explanation. `is_pooled` is for one density across several sessions."""
    parts = [messages.FUNCTION_ROWS[spec.function.key], *(messages.EFFECT_ROWS[key] for key in _list_effect_keys(spec))]
    if is_pooled:
        parts.append(messages.POOLED_ROW)
    labels, explanations = zip(*parts, strict=True)
    if spec.has_effect and spec.has_session_density and not spec.has_session_detection:
        # Every model with an effect has a density by session, so its label need not say so.
        labels = labels[:-1]
    return ", ".join(labels), " ".join(explanations)


def build_density_row(key: str, label: str, explanation: str, estimate: DensityEstimate, z: float) -> Row:
    lower, upper = estimate.compute_limits(z)
    return Row(key, label, explanation, estimate.density, estimate.se, lower, upper)


def _build_series(estimates: Sequence[DensityEstimate], timeline: Timeline | None, z: float) -> tuple[Series, ...]:
    if timeline is None:
        return ()
    entries = tuple(build_density_row("", "", "", estimate, z) for estimate in estimates)
    return (Series("density", messages.DENSITY_LABEL, entries, tuple(timeline.names), tuple(timeline.times)),)


def build_average_row(models: ModelSet, timeline: Timeline | None, z: float) -> Row:
    row = build_density_row(AVERAGE_KEY, messages.AVERAGE_LABEL, messages.AVERAGE_EXPLANATION, models.densities[-1], z)
    return replace(row, series=_build_series(models.densities, timeline, z))


def build_model_row(fit: ModelFit, models: ModelSet, timeline: Timeline | None, z: float) -> Row:
    spec = fit.spec
    is_pooled = timeline is not None and not spec.has_session_density
    label, explanation = describe_model(spec, is_pooled=is_pooled)
    if not fit.is_converged:
        return Row(get_model_key(spec), label, f"{explanation} {messages.FAILED_EXPLANATION}", math.nan)
    weight = None
    if fit in models.supported:
        weight = float(models.weights[models.supported.index(fit)])
    elif spec.has_effect:
        explanation += f" {messages.UNSUPPORTED_EXPLANATION}"
    estimate = fit.pooled_density if is_pooled else fit.densities[-1]
    quantities: tuple[Row, ...] = ()
    if not spec.is_by_sex:
        detection = fit.parts[-1].classes[0].detection
        quantities = (
            Row("g0", messages.G0_LABEL, estimate=detection.g0),
            Row("sigma", messages.SIGMA_LABEL, estimate=detection.sigma),
        )
    return replace(
        build_density_row(get_model_key(spec), label, explanation, estimate, z),
        aic=fit.aic,
        delta_aic=fit.aic - models.supported[0].aic,
        weight=weight,
        quantities=quantities,
        parameters={quantity.key: quantity.estimate or 0.0 for quantity in quantities},
        series=() if is_pooled else _build_series(fit.densities, timeline, z),
    )


def build_detection_rows(fit: DetectionFit, sex_labels: Sequence[str], z: float) -> list[Row]:
    """Return g0 and sigma, for each sex if they differ, and any response. Limits are Wald's on the link scale."""
    standard_errors = fit.maximum.covariance[0].diagonal() ** 0.5
    param_sets = stack_broadcast(fit.params, *compute_wald_limits(fit.params, standard_errors, z))
    class_sets = [fit.spec.build_classes(params) for params in param_sets]
    rows = []

    def append_row(key: str, label: str, explanation: str, values: Sequence[float]) -> None:
        rows.append(Row(key, label, explanation, values[0], lower=values[1], upper=values[2]))

    for sex in range(len(fit.classes)):
        detections = [classes[sex].detection for classes in class_sets]
        key_suffix, label_suffix = (f"-{sex_labels[sex]}", f", {sex_labels[sex]}") if fit.spec.is_by_sex else ("", "")
        g0_values, sigmas = [item.g0 for item in detections], [item.sigma for item in detections]
        append_row(f"g0{key_suffix}", messages.G0_LABEL + label_suffix, messages.G0_EXPLANATION, g0_values)
        append_row(f"sigma{key_suffix}", messages.SIGMA_LABEL + label_suffix, messages.SIGMA_EXPLANATION, sigmas)
    if fit.spec.has_response:
        append_row("response", *messages.RESPONSE_ROW, [classes[0].detection.response for classes in class_sets])
    return rows


def build_effective_area_row(estimate: DensityEstimate, z: float) -> Row:
    lower, upper = estimate.compute_area_limits(z)
    return Row("effective-area", *messages.EFFECTIVE_AREA_ROW, estimate.area, lower=lower, upper=upper)


def build_region_rows(description: str, area: float, headline: Headline) -> tuple[Row, Row]:
    """Return the region's `area` in hectares, and the number in it. The labels suit every group's region."""
    size, lower, upper = (density * area for density in (headline.estimate, headline.lower, headline.upper))
    return (
        Row("region-area", messages.REGION_AREA_LABEL, description, area),
        Row("region-size", *messages.REGION_SIZE_ROW, size, lower=lower, upper=upper),
    )
