"""The Sensitivity view of lists: the shared one, or N against the interaction of all the lists."""

import math

import numpy as np

from engine.formatting import format_confidence
from engine.results.estimates import Row
from gui.figures.description import Axis, Band, ColorRole, Dash, Figure, Item, Line, Rule
from gui.figures.tables import EstimateTable
from gui.figures.views import sensitivity
from gui.figures.views.common import SIZE_AXIS_LABEL, replace_infinite
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.figures.views.models import build_model_tables, get_selected_model

_MODES = {"heterogeneity": "Heterogeneity", "dependence": "Dependence"}
_FACTORS = np.geomspace(1 / 8, 8, 97)
_TABLE_FACTORS = (0.25, 0.5, 1, 2, 4, 8)


def draw(context: ViewContext) -> Figure:
    if context.add_choice("show", "Show", _MODES, as_buttons=True) == "dependence":
        return _draw_dependence(context)
    if not math.isfinite(context.result.headline.estimate):
        raise NothingToDrawError("These data give no finite estimate.")
    return sensitivity.draw(context)


def _draw_dependence(context: ViewContext) -> Figure:
    """That interaction changes no observed count. It multiplies the number unseen by a factor, which is the x axis."""
    result = context.result
    headline = result.headline
    seen = result.seen
    details, model_row = get_selected_model(context)
    # The result's own row has the interval.
    row = result.rows[model_row.key]
    unseen = (row.estimate or seen) - seen
    model_name = details.format_name(row.key)
    level = format_confidence(context.confidence)

    items: list[Item] = []
    if row.lower is not None and row.upper is not None:
        lower, upper = (seen + (limit - seen) * _FACTORS for limit in (row.lower, row.upper))
        items.append(Band(_FACTORS, lower, upper, label=f"Its {level} interval", color=ColorRole.SKY))
    items += [
        Line(_FACTORS, seen + unseen * _FACTORS, label=f"Under {model_name}", width=2.5, is_pinnable=True),
        *sensitivity.build_limit_rules(headline, level),
        Rule(1, color=ColorRole.MUTED, dash=Dash.DOTTED, width=1.2),
    ]

    x_axis = Axis("Unseen, as a multiple of what the overlaps predict", _FACTORS[0], _FACTORS[-1], is_log=True)
    y_axis = Axis(
        SIZE_AXIS_LABEL, 0, 1.1 * max(seen + 4 * unseen, replace_infinite(headline.upper, headline.lower, 3)), "integer"
    )
    caption = (
        "Every point on the line fits the data equally well. Above 1, people who are missed by one list are missed by "
        "the others more often than the overlaps suggest."
    )
    if unseen > 0 and math.isfinite(headline.upper):
        factor = (headline.upper - seen) / unseen
        caption += f" It takes a multiple of {factor:.2g} to reach the reported upper limit."
    table = EstimateTable(
        "Multiple",
        [_scale_unseen(row, seen, factor) for factor in _TABLE_FACTORS],
        context.confidence,
        name="Multiples",
        caption=f"N under {model_name} if the number unseen is this multiple of what it predicts.",
        setting_key=None,
    )
    title = f"Sensitivity to hidden dependence: {result.settings.description}"
    return Figure(title, x_axis, y_axis, items, caption, tables=[table, *build_model_tables(context)])


def _scale_unseen(row: Row, seen: int, factor: float) -> Row:
    estimate, lower, upper = (
        None if size is None else seen + (size - seen) * factor for size in (row.estimate, row.lower, row.upper)
    )
    return Row(f"{factor:g}", f"{factor:g}", estimate=estimate, lower=lower, upper=upper)
