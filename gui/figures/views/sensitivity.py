"""The Sensitivity view: N against the heterogeneity that the model does not allow for.

It needs only a result's `calibration`, its number seen and its model's headline, so it serves every capture design.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from engine.errors import StudyError
from engine.formatting import format_confidence, format_interval, format_number
from engine.numerics.arrays import FloatArray
from engine.results.calibrated import get_headline_summary
from engine.results.estimates import Headline, Row
from engine.results.hidden_heterogeneity import MAX_SD, compute_sizes
from gui.figures.description import Axis, Band, ColorRole, Dash, Figure, Item, Line, Points, Probe, Rule
from gui.figures.tables import EstimateTable
from gui.figures.views.common import SIZE_AXIS_LABEL, build_selection_ring, replace_infinite
from gui.figures.views.context import ViewContext

SD_FIELD_LABEL = "SD of logit p"

_SDS = np.linspace(0, MAX_SD, 41)
_TABLE_SDS = np.linspace(0, MAX_SD, 9).tolist()
_MAX_LINEAR_AXIS_RATIO = 8
_PROCEDURE = (
    "For the sensitivity analysis, logit capture probability was taken to be normal across individuals, with a given "
    "standard deviation beyond what the model allows for. Population size was then solved for on equal occasions, "
    "keeping the number seen and the rate of recapture or depletion that the model implies."
)


@dataclass(frozen=True)
class _SensitivityCurve:
    sizes: FloatArray
    """The estimate and its two limits at each of `_SDS`, shape (3, sds)."""

    def build_row(self, sd: float, label: str = "") -> Row:
        estimate, lower, upper = (
            float(np.interp(sd, _SDS, sizes)) if np.isfinite(sizes).all() else math.inf for sizes in self.sizes
        )
        return Row(f"{sd:g}", label or f"{sd:g}", estimate=estimate, lower=lower, upper=upper)

    def describe(self, sd: float) -> str:
        row = self.build_row(sd)
        assert row.estimate is not None and row.lower is not None and row.upper is not None
        return f"{format_number(row.estimate)} ({format_interval(row.lower, row.upper)})"


def add_sd_field(context: ViewContext, default: float) -> float:
    """Declare the field for the standard deviation of logit p, and return its value."""
    sd = context.add_number_field("sd", SD_FIELD_LABEL, default)
    if not 0 <= sd <= MAX_SD:
        raise StudyError(SD_FIELD_LABEL, f"Choose from 0 to {MAX_SD:g}.")
    return sd


def draw(context: ViewContext) -> Figure:
    result = context.result
    assert result.calibration is not None
    curve = _SensitivityCurve(compute_sizes(get_headline_summary(result), result.calibration.sampling, _SDS))
    estimates, lower, upper = curve.sizes
    lower_quartile, median, upper_quartile = result.calibration.typical_sds
    sd = add_sd_field(context, median)
    chosen_row = curve.build_row(sd, f"{sd:g} (chosen)")

    level = format_confidence(result.settings.confidence)
    items: list[Item] = [
        Band([lower_quartile, upper_quartile], -math.inf, math.inf, label="Real populations", color=ColorRole.GOLD),
        Band(_SDS, lower, upper, label=f"{level} interval at that SD", color=ColorRole.SKY),
        Line(_SDS, estimates, label="Estimate at that SD", width=2.5, is_pinnable=True),
        *build_limit_rules(result.headline, level),
        Points([sd], [chosen_row.estimate or 0], "diamond", 11, color=ColorRole.PURPLE),
    ]
    typical_row = curve.build_row(max(sd, upper_quartile))
    high = max(replace_infinite(limit or 0, estimates[0], 4) for limit in (typical_row.upper, result.headline.upper))
    high = max(high, typical_row.estimate or 0)
    low = min(lower[0], result.headline.lower)
    if context.add_toggle("log", "Log axis", high > _MAX_LINEAR_AXIS_RATIO * low):
        y_axis = Axis(SIZE_AXIS_LABEL, low / 1.2, high * 1.5, "integer", is_log=True)
    else:
        y_axis = Axis(SIZE_AXIS_LABEL, max(low - 0.1 * high, 0), 1.15 * high, "integer")
    if result.is_weighed:
        y_axis = replace(y_axis, label="Biomass", kind="number")

    rows = [chosen_row, *(curve.build_row(table_sd) for table_sd in _TABLE_SDS if table_sd != sd)]
    table_caption = "N at each standard deviation of logit p that the model does not allow for."
    table = EstimateTable(
        SD_FIELD_LABEL, rows, context.confidence, caption=table_caption, setting_key=context.point_setting_key
    )
    table_sds = [float(row.key) for row in rows]
    items += build_selection_ring(context, table.row_keys, table_sds, [row.estimate or 0 for row in rows])
    return Figure(
        f"Sensitivity to heterogeneity: {result.settings.description}",
        Axis("Heterogeneity that the model does not allow for (SD of logit p)", 0, MAX_SD),
        y_axis,
        items,
        f"With an SD of {sd:g}, N would be {curve.describe(sd)}. The shaded range, {lower_quartile:g} to "
        f"{upper_quartile:g}, is the middle half of real populations.",
        Probe(sd, lambda x: f"SD {x:.2f}: {curve.describe(x)}", context.get_setting_key("sd"), decimals=2),
        hint="Drag the vertical line to your own value.",
        can_zoom_y=True,
        tables=[table],
        procedure=_PROCEDURE,
    )


def build_limit_rules(headline: Headline, level: str) -> list[Item]:
    """Return a horizontal line at each limit of `headline`, whose confidence is `level`."""
    label = f"Reported {level} interval {format_interval(headline.lower, headline.upper)}"
    return [
        Rule(limit, is_vertical=False, label=text, color=ColorRole.ORANGE, dash=Dash.DASHED, width=1.5)
        for limit, text in ((headline.lower, label), (headline.upper, ""))
    ]
