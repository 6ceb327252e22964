"""The number that passed in each stratum, and the times by which 10%, 50% and 90% had passed."""

import math

import numpy as np

from engine.designs.stratified.diagnostics import describe_passage_times
from engine.designs.stratified.run import OUTLIER_THRESHOLD, RunEstimate
from engine.designs.stratified.timing import PASSAGE_FRACTIONS
from engine.formatting import format_number
from gui.designs.stratified import common
from gui.figures.description import Axis, ColorRole, Dash, Figure, Item, Points, Rule
from gui.figures.tables import CellTable, Table, TableColumn
from gui.figures.views.context import ViewContext
from gui.figures.views.result_tables import build_method_table

_OUTLIER = Points([], [], "diamond", 12, label="Efficiency from other strata", color=ColorRole.ALERT)
_FILLED_IN = Points([], [], "ring", 12, label="Not sampled: filled in", color=ColorRole.ORANGE)


def draw(context: ViewContext) -> Figure:
    result = context.result
    run = result.get_capability(RunEstimate)
    lower, sizes, upper = run.sizes.round()
    items = common.build_estimate_items(context, run, run.sizes.round(), "Run", format_number)
    items += common.mark_strata(run, run.fault_probabilities > OUTLIER_THRESHOLD, sizes, _OUTLIER)
    items += common.mark_strata(run, ~run.strata.is_counted, sizes, _FILLED_IN)
    items += _build_method_highlight(context, run)
    columns = [TableColumn("Run", sizes), TableColumn("Lower", lower), TableColumn("Upper", upper)]
    tables: list[Table] = [build_method_table(result, context.pins), common.build_stratum_table(context, run, columns)]
    if run.times.is_temporal:
        times = run.passage_times[:, 1]
        for fraction, time, x in zip(PASSAGE_FRACTIONS, times, common.to_axis_position(run, times), strict=True):
            label = f"{_format_share(fraction)}: {run.times.format_time(time)}"
            items.append(Rule(x, label=label, layer="Timing", color=ColorRole.MUTED, dash=Dash.DASHED, width=1))
            if context.settings.get(context.point_setting_key) == _format_share(fraction):
                items.append(Rule(x, color=ColorRole.GOLD, width=2.5, is_highlight=True))
        tables.append(_build_timing_table(context, run))

    if context.add_toggle("log", "Log axis"):
        y_axis = Axis(
            "Number that passed", max(lower.min(), 1) / 1.5, max(upper.max(), 1) * 1.5, "integer", is_log=True
        )
    else:
        # The range is capped, so that one very wide interval does not flatten the other estimates.
        y_axis = Axis("Number that passed", 0, 1.08 * max(min(upper.max(), 2.5 * sizes.max()), 1), "integer")
    caption = f"How many passed in each stratum, caught or not. {describe_passage_times(run)}".rstrip()
    title = f"Run: {result.settings.description}"
    caption += common.describe_bands(context)
    return Figure(title, common.build_stratum_axis(run), y_axis, items, caption, can_zoom_y=True, tables=tables)


def _build_method_highlight(context: ViewContext, run: RunEstimate) -> list[Item]:
    """Return the run by the selected method. Darroch's is by release stratum, and so has none on this axis."""
    key = context.selected_key
    if key == "hierarchical":
        sizes = run.sizes[1].round()
    elif key in common.POOLED_ROW_KEYS and (total := context.result.rows[key].estimate) and math.isfinite(total):
        # A pooled estimate has one efficiency, so it divides as the catch does.
        sizes = np.where(run.strata.is_counted, total * run.strata.caught / run.strata.caught.sum(), np.nan)
    else:
        return []
    return [Points(common.compute_midpoints(run), sizes, size=9, color=ColorRole.GOLD, is_highlight=True)]


def _format_share(fraction: float) -> str:
    return f"{fraction:.0%}"


def _build_timing_table(context: ViewContext, run: RunEstimate) -> CellTable:
    earliest, medians, latest = (list(map(run.times.format_time, times)) for times in run.passage_times.T)
    shares = list(map(_format_share, PASSAGE_FRACTIONS))
    columns = [
        TableColumn("Share of the run", shares),
        TableColumn("Had passed by", medians),
        TableColumn("Earliest", earliest),
        TableColumn("Latest", latest),
    ]
    caption = "When each share of the run had passed, with the limits of its interval."
    return CellTable(columns, shares, name="Timing", caption=caption, setting_key=context.point_setting_key)
