"""The probability of capture in each stratum, beside the share of the marked that were recaptured there."""

import numpy as np

from engine.designs.stratified.run import OUTLIER_THRESHOLD, RunEstimate
from engine.formatting import format_percent
from gui.designs.stratified import common
from gui.figures.description import Axis, ColorRole, Figure, Points
from gui.figures.tables import TableColumn
from gui.figures.views.context import ViewContext

_OBSERVED = Points([], [], "ring", 8, label="Observed", color=ColorRole.TEXT)
_OUTLIER = Points([], [], "diamond", 12, label="Observed, probably faulty", color=ColorRole.ALERT)


def draw(context: ViewContext) -> Figure:
    run = context.result.get_capability(RunEstimate)
    lower, estimates, upper = efficiencies = np.where(run.strata.is_sampled, run.efficiencies, np.nan)
    has_marks = run.strata.is_sampled & (run.marked_passing >= 1)
    observed = np.where(has_marks, run.strata.recaptured_by_recovery / np.maximum(run.marked_passing, 1), np.nan)
    is_outlier = run.fault_probabilities > OUTLIER_THRESHOLD
    items = common.build_estimate_items(context, run, efficiencies, "Efficiency", format_percent)
    items += common.mark_strata(run, has_marks & ~is_outlier, observed, _OBSERVED)
    items += common.mark_strata(run, has_marks & is_outlier, observed, _OUTLIER)
    columns = [
        TableColumn(heading, values, format_percent)
        for heading, values in (("Observed", observed), ("Efficiency", estimates), ("Lower", lower), ("Upper", upper))
    ]
    caption = (
        "The probability that an individual which passes is caught. Observed is the share of the marked that were "
        "recaptured; the fewer they were, the more the estimate relies on the other strata."
    )
    return Figure(
        f"Efficiency: {context.result.settings.description}",
        common.build_stratum_axis(run),
        Axis("Efficiency", 0, 1.08 * min(np.nanmax([upper, observed]), 1), "percent"),
        items,
        caption + common.describe_bands(context),
        can_zoom_y=True,
        tables=[common.build_stratum_table(context, run, columns)],
    )
