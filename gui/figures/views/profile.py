"""The profile likelihood of N under one log-linear model."""

import math
from dataclasses import replace

from gui.figures.description import ColorRole, Curve, Dash, Figure, Item, Rule
from gui.figures.views.common import build_headline_span, build_size_axis, replace_infinite
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.figures.views.likelihood_marks import LikelihoodScale, choose_display_cutoff, truncate_right_tail
from gui.figures.views.models import build_model_tables, get_selected_model

_SCALE_OPTIONS = {"relative": "Relative likelihood", "log": "Log relative likelihood"}


def draw(context: ViewContext) -> Figure:
    result = context.result
    cutoff = result.settings.cutoff
    details, row = get_selected_model(context)
    scale_key = context.add_choice("scale", "Show", _SCALE_OPTIONS)
    is_log = context.add_toggle("log", "Log axis")
    profile = details.trace_profile(row.key, cutoff, context.progress)
    if profile is None:
        raise NothingToDrawError("This model's profile likelihood could not be followed. Choose another in the table.")
    interval = row.with_limits(*profile.compute_interval(cutoff))
    if profile.is_rounding_sensitive and result.rows[row.key].lower:
        # Rounding error could make this profile's limits differ from those in the table.
        interval = result.rows[row.key]
    assert interval.upper is not None

    display_cutoff = choose_display_cutoff(cutoff)
    low, high = profile.compute_interval(display_cutoff)
    high = truncate_right_tail(high, profile.mle, replace_infinite(interval.upper, profile.mle, 2), is_log)
    low = min(low, result.headline.lower)
    high = max(high, replace_infinite(result.headline.upper, 0))
    scale = LikelihoodScale(is_relative=scale_key == "relative")
    model_name = details.format_name(row.key)
    curve = Curve(
        lambda sizes: scale.to_y(profile.compute_log_relative(sizes)),
        start=result.seen,
        detail_range=(low, high),
        label=model_name,
        color=ColorRole.GREEN,
        is_pinnable=True,
    )
    items: list[Item] = [curve, scale.build_maximum_point(profile.mle), build_headline_span(result)]
    items += scale.build_cutoff_items(replace(interval, label="This model alone"), cutoff)
    comparison = ""
    if row.key != result.headline_row_key and math.isfinite(result.headline.estimate):
        label = f"Estimate {result.estimate_text} ({result.headline.method})"
        items.append(Rule(result.headline.estimate, label=label, color=ColorRole.BLUE, dash=Dash.DASHED, width=1.2))
        comparison = f" The reported estimate is from another model ({result.headline.method})."

    if math.isinf(interval.upper):
        remark = "The curve never falls to the cutoff, so this model sets no upper limit."
    else:
        remark = (
            "The model's own interval holds only if the model is right. "
            "Its peak is always a little below the estimate in the table."
        )
    return Figure(
        f"Profile likelihood under {model_name}: {result.settings.description}",
        build_size_axis(low, high, is_log),
        scale.build_axis(_SCALE_OPTIONS[scale_key], math.log(display_cutoff)),
        items,
        f"{row.label}. {remark}{comparison}",
        hint="Choose another model in the table.",
        tables=build_model_tables(context),
    )
