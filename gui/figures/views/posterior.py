"""The prior, the likelihood and the posterior on one plot, each scaled to sum to 1."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.formatting import format_confidence, format_interval, format_number, format_percent
from engine.inference.posterior import NoPosteriorError, Posterior, log_prior_normalizer
from engine.inference.priors import Prior
from engine.inference.sensitivity import compute_prior_sensitivity
from engine.numerics.search import EFFECTIVE_INFINITY
from engine.results.likelihood_rows import PosteriorSummary
from engine.results.result import Result
from gui.figures.description import (
    Axis,
    ColorRole,
    Curve,
    Dash,
    Figure,
    Item,
    Points,
    Probe,
    Span,
    Symbol,
    get_line_style,
)
from gui.figures.views.common import (
    build_reference_marks,
    build_selection_marks,
    build_size_axis,
    extend_range_to_marks,
    replace_infinite,
)
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.figures.views.result_tables import build_method_table

_INTERVAL_OPTIONS = {"credible": "Equal tails", "hpd": "Highest density"}
_SUMMARY_SYMBOLS: dict[str, Symbol] = {"mode": "dot", "median": "diamond", "mean": "ring"}
_PROCEDURE = (
    "The posterior probability of each whole number N is its prior weight (prior: {prior}) times its likelihood, "
    "divided by the sum of these products. The shaded area is the {interval}."
)
_MAX_HEIGHT_RATIO = 2.5
"""The y range includes the other curves only up to this multiple of the posterior's maximum."""


def draw(context: ViewContext) -> Figure:
    result = context.result
    posterior = get_posterior(result)
    row = result.rows[context.add_choice("interval", "Shade", _INTERVAL_OPTIONS)]
    assert row.lower is not None and row.upper is not None
    is_log = context.add_toggle("log", "Log axis")
    shows_other_priors = context.add_toggle("others", "Other priors")
    low, median, upper_decile, high = posterior.compute_quantiles(0.0005, 0.5, 0.9, 0.998)
    probe = _add_probe(context, posterior, default=int(min(upper_decile, 10**15)))
    if low >= EFFECTIVE_INFINITY / 1e6:
        raise NothingToDrawError(
            "Nearly all of this posterior lies beyond any size that can be drawn. Try a steeper prior."
        )
    high = replace_infinite(high, low)
    if not is_log:
        high = min(high, 6 * replace_infinite(median, low))
    high = max(high, low + 4)
    if row.pieces:
        high = max(high, min(1.2 * row.pieces[-1][1], EFFECTIVE_INFINITY))
    detail_range = (low, high)

    curve = replace(_build_curve(posterior, detail_range, "Posterior"), is_discrete=True, width=2.5, is_pinnable=True)
    items: list[Item] = [curve]
    for lower, upper in row.pieces or ((row.lower, row.upper),):
        label = f"{format_confidence(result.settings.confidence)} {row.label.lower()} {format_interval(lower, upper)}"
        items.append(Span(lower, upper, label=label))
        items.append(Curve(curve.function, lower, upper, (lower, upper), is_discrete=True, is_shaded=True))
    sensitivity = compute_prior_sensitivity(posterior, context.confidence)
    caption = sensitivity.description
    if shows_other_priors:
        other_curves = _build_other_prior_curves(sensitivity.alternatives, detail_range)
    else:
        items += _build_summary_points(result, curve)
        components = {
            "likelihood": _build_likelihood_curve(posterior, detail_range),
            "prior": _build_prior_curve(posterior.prior),
        }
        other_curves = [component for component in components.values() if component is not None]
        if improper_names := [name for name, component in components.items() if component is None]:
            caption += f" The {' and the '.join(improper_names)} cannot be scaled to sum to 1, and so cannot be drawn."
    reference_marks = build_reference_marks(result)

    max_probability = math.exp(posterior.log_probability(posterior.mode))
    sizes = np.linspace(low, high, 64)
    other_maxima = [other.function(sizes.clip(other.start, other.stop)).max() for other in other_curves]
    top = min(max([max_probability, *other_maxima]), _MAX_HEIGHT_RATIO * max_probability)
    return Figure(
        f"Posterior: {result.settings.description}",
        build_size_axis(*extend_range_to_marks(low, high, reference_marks), is_log),
        Axis("Probability of that N", 0, 1.15 * top),
        [*items, *other_curves, *reference_marks, *build_selection_marks(context, items)],
        caption,
        probe,
        hint="" if probe is None else "Drag the vertical line to read a probability.",
        procedure=_PROCEDURE.format(prior=posterior.prior.describe(), interval=row.label.lower()),
        tables=[build_method_table(result, context.pins, lambda row: "posterior" in row.estimate_key + row.key)],
    )


def get_posterior(result: Result) -> Posterior:
    """Return the posterior of `result`. Raises NothingToDrawError if it is improper."""
    assert result.likelihood is not None
    try:
        summary = result.find_capability(PosteriorSummary)
        return summary.posterior if summary else Posterior(result.likelihood, result.settings.prior)
    except NoPosteriorError as error:
        raise NothingToDrawError(f"{error} Open “Prior”, on the left, and set its “Upper limit”.") from error


def _add_probe(context: ViewContext, posterior: Posterior, default: int) -> Probe | None:
    """Declare the controls for reading a tail probability, and return the probe if it is switched on."""
    setting_key = context.get_setting_key("above")
    if not context.add_toggle("chance", "Probability of more than…", default=setting_key in context.settings):
        return None

    def format_readout(x: float) -> str:
        size = round(x)
        return f"P(N > {format_number(size)}) = {format_percent(1 - float(posterior.compute_cdf(size)))}"

    return Probe(context.add_count_field("above", "N =", default), format_readout, setting_key)


def _build_curve(posterior: Posterior, detail_range: tuple[float, float], label: str) -> Curve:
    return Curve(
        lambda sizes: np.exp(posterior.log_probability(sizes)),
        start=posterior.min_size,
        stop=posterior.prior.upper,
        detail_range=detail_range,
        label=label,
    )


def _build_other_prior_curves(posteriors: Sequence[Posterior], detail_range: tuple[float, float]) -> list[Curve]:
    curves = []
    for index, posterior in enumerate(posteriors, 1):
        color, dash = get_line_style(index)
        curve = _build_curve(posterior, detail_range, f"With prior {posterior.prior.describe()}")
        curves.append(replace(curve, color=color, dash=dash))
    return curves


def _build_likelihood_curve(posterior: Posterior, detail_range: tuple[float, float]) -> Curve | None:
    """Return the normalized likelihood, which is the posterior under a flat prior, or None if its sum is infinite."""
    if not posterior.prior.is_flat:
        try:
            posterior = Posterior(posterior.likelihood, Prior(posterior.prior.upper))
        except NoPosteriorError:
            return None
    curve = _build_curve(posterior, detail_range, "Likelihood, scaled to sum to 1")
    return replace(curve, color=ColorRole.ORANGE, dash=Dash.DASHED, width=1.5)


def _build_prior_curve(prior: Prior) -> Curve | None:
    """Return the normalized prior, or None if its sum is infinite."""
    log_total = log_prior_normalizer(prior)
    if log_total is None:
        return None
    return Curve(
        lambda sizes: np.exp(prior.log_weight(sizes) - log_total),
        start=1,
        stop=prior.upper,
        label=f"Prior: {prior.describe()}",
        color=ColorRole.MUTED,
        dash=Dash.DASH_DOT,
    )


def _build_summary_points(result: Result, curve: Curve) -> list[Item]:
    """Return a point on `curve` for each of the mode, median and mean that is finite."""
    items: list[Item] = []
    for name, symbol in _SUMMARY_SYMBOLS.items():
        size = result.rows[f"posterior-{name}"].estimate
        if size is not None and math.isfinite(size):
            x = np.array([size], dtype=float)
            label = f"{name.capitalize()} {format_number(size)}"
            items.append(Points(x, curve.function(x), symbol, label=label, color=ColorRole.TEXT))
    return items
