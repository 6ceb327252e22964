"""The Detection view: each fitted detection function, over the detections observed at each distance."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.designs.spatial.diagnostics import get_center_posterior
from engine.designs.spatial.likelihood import ModelSpec
from engine.designs.spatial.rows import build_detection_rows, describe_model, get_model_key
from engine.designs.spatial.sample import SpatialData
from engine.designs.spatial.selection import ModelFit, ModelSet
from engine.formatting import format_number
from gui.designs.spatial.sessions import add_session_menu
from gui.figures.description import Axis, Bars, ColorRole, Curve, Figure, Item, get_line_style
from gui.figures.tables import EstimateTable
from gui.figures.views.context import ViewContext
from gui.figures.views.result_tables import build_method_table

_BIN_COUNT = 14
_RANGE_IN_LOCATION_SDS = 4


def draw(context: ViewContext) -> Figure:
    result = context.result
    data, models = result.get_capability(SpatialData), result.get_capability(ModelSet)
    session, subject = add_session_menu(context)
    posterior = get_center_posterior(models, session)
    detection = posterior.detection
    bin_width = _RANGE_IN_LOCATION_SDS * detection.sigma * detection.function.axis_sd / _BIN_COUNT
    observed, expected = posterior.count_detections_by_distance(bin_width, _BIN_COUNT)
    midpoints = (np.arange(_BIN_COUNT) + 0.5) * bin_width
    ratios = np.divide(observed, expected, out=np.zeros(_BIN_COUNT), where=expected > 0)
    # The mean distance within a ring lies beyond its midpoint.
    heights = -np.expm1(-ratios * detection.compute_hazard(midpoints + bin_width**2 / (12 * midpoints)))

    def format_tooltip(index: int) -> str:
        return (
            f"{format_number(index * bin_width)} to {format_number((index + 1) * bin_width)} m: "
            f"{observed[index]:,.1f} detections, {expected[index]:,.1f} expected"
        )

    fits = [fit for fit in models.fits if fit.is_converged and (fit.spec.has_session_density or data.timeline is None)]
    selected_fit = next((fit for fit in fits if get_model_key(fit.spec) == context.selected_key), models.supported[0])
    curves = list(_iter_curves(selected_fit, session, data))
    if len(curves) == 1:
        other_fits = [fit for fit in fits if fit is not selected_fit and not fit.spec.has_effect]
        curves += [curve for fit in other_fits for curve in _iter_curves(fit, session, data)]
    items: list[Item] = [
        Bars(
            midpoints,
            heights,
            0.94 * bin_width,
            opacity=0.3,
            label="Observed",
            color=ColorRole.MUTED,
            tooltip=format_tooltip,
        )
    ]
    for index, curve in enumerate(curves):
        color, dash = get_line_style(index)
        items.append(replace(curve, color=color, dash=dash, width=1.5 if index else 2.5, is_pinnable=index == 0))
    top = max(heights.max(), *(curve.function(np.zeros(1))[0] for curve in curves))
    function_name = _get_function_label(ModelSpec(detection.function)).lower()
    parameter_rows = build_detection_rows(models.supported[0].get_part(session), data.sex_labels, result.settings.z)
    parameter_table = EstimateTable(
        "Parameter",
        parameter_rows,
        context.confidence,
        keys_without_bar=[row.key for row in parameter_rows],
        name="Parameters",
        caption=f"Detection in the best model: {subject}.",
        setting_key=None,
    )
    return Figure(
        f"Detection: {subject}",
        Axis("Distance from the activity centre (m)", 0, _BIN_COUNT * bin_width),
        Axis("Chance at one trap on one occasion", 0, 1.08 * top),
        items,
        f"Model: {describe_model(selected_fit.spec)[0].lower()}. "
        f"The bars are the share of opportunities that gave a detection, with centres placed by the {function_name}.",
        hint="Click a model in the table to draw its curve.",
        tables=[build_method_table(result, context.pins), parameter_table],
    )


def _get_function_label(spec: ModelSpec) -> str:
    return describe_model(ModelSpec(spec.function))[0]


def _iter_curves(fit: ModelFit, session: int, data: SpatialData) -> Iterator[Curve]:
    """Yield a curve for each sex that the model tells apart, and another for each after a first capture."""
    spec = fit.spec
    for sex, item in enumerate(fit.get_part(session).classes):
        label = data.sex_labels[sex].capitalize() if spec.is_by_sex else _get_function_label(spec)
        yield Curve(item.detection.compute_probability, start=0, label=label)
        if spec.has_response:
            label = f"{label}, once caught" if spec.is_by_sex else "Once caught"
            yield Curve(item.detection.compute_recapture_probability, start=0, label=label)
