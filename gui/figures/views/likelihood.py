"""The likelihood of N, with the headline's interval and, optionally, the likelihood and Wald intervals."""

import math
from dataclasses import replace

import numpy as np

from engine.errors import StudyError
from engine.formatting import format_confidence, format_number
from engine.inference.likelihood import Likelihood
from engine.reporting.headline_text import find_model_name
from engine.results.estimates import Headline
from engine.results.result import Result
from gui.figures.description import ColorRole, Curve, Dash, Figure, Item, Points
from gui.figures.views.common import (
    build_headline_span,
    build_interval_span,
    build_reference_marks,
    build_selection_marks,
    build_size_axis,
    extend_range_to_marks,
    replace_infinite,
)
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.figures.views.likelihood_marks import LikelihoodScale, choose_display_cutoff, truncate_right_tail

_SCALE_OPTIONS = {
    "relative": "Relative likelihood",
    "log": "Log-likelihood",
    "log-relative": "Log, less its maximum",
    "log-bare": "Log, without its constant",
}
_RANGE_OPTIONS = {"fit": "Fit", "smallest": "From smallest N", "peak": "Peak"}
_INTERVAL_LABELS = {"likelihood": "Likelihood interval", "wald": "Wald interval"}
_PROCEDURES = {
    "likelihood": "The likelihood interval holds the sizes whose relative likelihood is at least {cutoff:.4g}.",
    "wald": "The Wald interval comes from the quadratic approximation to the log-likelihood at its maximum.",
}
_CAPTION = "The higher the curve, the better that size explains the data."
_PEAK_CUTOFF = 0.75
"""The Peak range shows the sizes whose relative likelihood exceeds this."""
_MAX_RANGE_EXTENSION = 2
"""The factor by which the x range may grow to include a calibrated interval. A longer one ends in an arrow."""
# With a larger additive constant, floating point has too few digits left for the shape of the curve.
_MAX_LOG_CONSTANT = 1e11


def draw(context: ViewContext) -> Figure:
    result = context.result
    likelihood = result.likelihood
    if likelihood is None:
        raise NothingToDrawError("This study has no single likelihood.")
    scale_key = context.add_choice("scale", "Show", _SCALE_OPTIONS)
    range_key = context.add_choice("range", "Range", _RANGE_OPTIONS, as_buttons=True)
    is_log = context.add_toggle("log", "Log axis")
    interval_keys = _choose_extra_intervals(context)
    scale = _build_scale(likelihood, scale_key)
    headline = result.headline
    model_headline = _get_model_headline(result)
    mle = float(likelihood.mle)
    min_size = float(likelihood.min_size)
    reference_marks = build_reference_marks(result)

    display_cutoff = _PEAK_CUTOFF if range_key == "peak" else choose_display_cutoff(result.settings.cutoff)
    low, high = map(float, likelihood.compute_interval(display_cutoff))
    high = truncate_right_tail(high, low, replace_infinite(model_headline.upper, mle), is_log)
    detail_range = (low, high)
    min_log_relative = math.log(display_cutoff)
    if range_key != "peak":
        if range_key == "smallest":
            low = min_size
        elif "wald" in interval_keys:
            low = min(low, headline.lower, result.rows["wald"].lower or low)
        else:
            low = min(low, headline.lower)
        high = max(high, low + 4, replace_infinite(model_headline.upper, 0))
        if is_log or headline.upper - low <= _MAX_RANGE_EXTENSION * (high - low):
            high = max(high, replace_infinite(headline.upper, 0))
        low, high = extend_range_to_marks(low, high, reference_marks)
        left_log_relative = float(likelihood.log_relative(max(low, min_size)))
        min_log_relative = max(min(min_log_relative, left_log_relative), 12 * min_log_relative)

    curve = Curve(
        lambda sizes: scale.to_y(likelihood.log_relative(sizes)),
        start=min_size,
        detail_range=detail_range,
        is_discrete=True,
        label=result.settings.description if context.pins else "Likelihood",
        is_pinnable=True,
    )
    items: list[Item] = [curve]
    if math.isfinite(mle):
        items.append(scale.build_maximum_point(mle))
    items += _build_estimate_marks(result, curve, mle)
    # Pins multiply the number of intervals, so the headline's is omitted in favour of those that the user chose.
    if not (interval_keys and context.pins):
        items += _build_headline_spans(result, curve)
    if "likelihood" in interval_keys:
        items += scale.build_cutoff_items(result.rows["likelihood"], result.settings.cutoff)
    if "wald" in interval_keys:
        items += _build_wald_items(result, scale)
    items += [*reference_marks, *build_selection_marks(context, items)]

    x_axis = build_size_axis(low, high, is_log)
    y_label = _SCALE_OPTIONS[scale_key].replace("Log, ", "Log-likelihood, ")
    y_axis = scale.build_axis(y_label, min_log_relative, starts_at_zero=range_key != "peak")
    caption = _build_caption(likelihood, scale_key, interval_keys, result)
    procedure = " ".join(_PROCEDURES[key].format(cutoff=result.settings.cutoff) for key in interval_keys)
    return Figure(f"Likelihood: {result.settings.description}", x_axis, y_axis, items, caption, procedure=procedure)


def _get_model_headline(result: Result) -> Headline:
    """Return the headline before any calibration."""
    if result.settings.is_calibrated and result.other_headline is not None:
        return result.other_headline
    return result.headline


def _build_estimate_marks(result: Result, curve: Curve, mle: float) -> list[Item]:
    """Return a point on `curve` at the headline's estimate, unless that is the maximum `mle`."""
    estimate = result.headline.estimate
    if not curve.start <= estimate < math.inf or format_number(estimate) == format_number(mle):
        return []
    label = f"{find_model_name(result) or 'Estimate'} {format_number(estimate)}"
    height = curve.function(np.array([estimate], dtype=float))
    return [Points([estimate], height, "diamond", 11, label=label, layer="Estimate")]


def _build_headline_spans(result: Result, curve: Curve) -> list[Item]:
    """Return the headline's interval and, if that is calibrated, the model's. Only the model's is joined to `curve`."""
    model_headline = _get_model_headline(result)
    if model_headline is result.headline:
        return [build_headline_span(result, curve)]
    name = f"{format_confidence(result.settings.confidence)} interval"
    field_span = build_interval_span(result.headline.to_row(label=f"{name} for field data"), -math.inf, ColorRole.BLUE)
    model_row = model_headline.to_row(label=f"{name} of the model")
    # The layer has the same name under either calibration.
    return [
        replace(field_span, layer="interval"),
        build_interval_span(model_row, curve, ColorRole.MUTED, is_pinnable=False),
    ]


def _choose_extra_intervals(context: ViewContext) -> list[str]:
    """Declare the menu of additional intervals, if the result has any, and return the row keys of those chosen."""
    labels = {key: label for key, label in _INTERVAL_LABELS.items() if key in context.result.rows}
    if not labels:
        return []
    options = {"none": "Nothing", **labels}
    if len(labels) == 2:
        options["both"] = "Both"
    choice = context.add_choice("also", "Also", options)
    return [key for key in labels if choice in (key, "both")]


def _build_scale(likelihood: Likelihood, scale_key: str) -> LikelihoodScale:
    if scale_key == "log":
        return LikelihoodScale(is_relative=False, max_log_likelihood=float(likelihood.max_log_likelihood))
    if scale_key != "log-bare":
        return LikelihoodScale(is_relative=scale_key == "relative")
    if abs(likelihood.log_constant) > _MAX_LOG_CONSTANT:
        raise StudyError("Show", "With counts this large the constant swamps the curve. Take away its maximum instead.")
    return LikelihoodScale(
        is_relative=False, max_log_likelihood=float(likelihood.max_log_likelihood) - likelihood.log_constant
    )


def _build_wald_items(result: Result, scale: LikelihoodScale) -> list[Item]:
    """Return the quadratic approximation to the log-likelihood, and the Wald interval that it implies."""
    mle = result.rows["mle"].estimate or 0
    standard_error = result.rows["mle"].se or 1
    parabola = Curve(
        lambda sizes: scale.to_y(-np.square((sizes - mle) / standard_error) / 2),
        detail_range=(mle - 5 * standard_error, mle + 5 * standard_error),
        label="Quadratic approximation",
        color=ColorRole.ORANGE,
        dash=Dash.DASHED,
        width=1.5,
    )
    span = build_interval_span(result.rows["wald"], parabola, ColorRole.ORANGE, Dash.DASHED, is_pinnable=False)
    return [parabola, span]


def _build_caption(likelihood: Likelihood, scale_key: str, interval_keys: list[str], result: Result) -> str:
    if math.isinf(likelihood.mle):
        return "The curve never turns down: ever larger populations explain these data ever better."
    if scale_key == "log-bare":
        return f"{_CAPTION} Every factor in which N does not appear is left out, which only moves the curve up or down."
    if "wald" in interval_keys:
        return f"{_CAPTION} The Wald interval ignores the curve's lean to the right."
    if _get_model_headline(result) is not result.headline:
        return f"{_CAPTION} The wider interval allows for errors in the model."
    if result.headline.lower < likelihood.min_size:
        return f"{_CAPTION} The interval assumes less than the curve does, and so reaches below its start."
    return f"{_CAPTION} Sizes below {format_number(float(likelihood.min_size))} are impossible."
