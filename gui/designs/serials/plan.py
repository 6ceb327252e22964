"""The sample size that a target precision requires."""

import numpy as np

from engine.designs.serials.planning import SerialPlan
from engine.designs.serials.single import SerialDetails
from engine.formatting import format_confidence, format_count, format_percent
from gui.figures.description import Axis, ColorRole, Dash, Figure, Item, Line, Points, Rule
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.context import ViewContext
from gui.figures.views.plan import add_precision_fields

_CURVE_POINT_COUNT = 60


def draw(context: ViewContext) -> Figure:
    population_size, target_precision = add_precision_fields(context)
    result = context.optional_result
    details = None if result is None else result.find_capability(SerialDetails)
    current_size = 0 if details is None else details.sample_size
    is_first_known = context.add_toggle(
        "known", "First serial known", default=details is None or details.first is not None
    )
    plan = SerialPlan(population_size, context.confidence, is_first_known)

    required_size = plan.find_required_sample_size(target_precision)
    max_size = min(max(3 * required_size, 2.5 * current_size, 12), population_size)
    sample_sizes = np.unique(np.round(np.linspace(plan.min_sample_size, max_size, _CURVE_POINT_COUNT)))
    # The two marked points are computed in the same call as the curve.
    marked_sizes = [required_size, min(max(current_size, plan.min_sample_size), population_size)]
    precisions = plan.compute_precision(np.append(sample_sizes, marked_sizes))
    required_precision, current_precision = precisions[-2:]

    level = format_confidence(context.confidence)
    percent = f"{target_precision * 100:g}%"
    items: list[Item] = [
        Line(sample_sizes, precisions[:-2], label=f"Within this in {level} of studies", is_pinnable=True),
        Rule(target_precision, is_vertical=False, label="Target", color=ColorRole.MUTED, dash=Dash.DASHED, width=1.2),
        Points(
            [required_size],
            required_precision,
            "diamond",
            14,
            label=f"{required_size:,} needed",
            color=ColorRole.ORANGE,
        ),
    ]
    caption = f"It takes {format_count(required_size, 'serial')} to be within {percent} in {level} of studies."
    if plan.min_sample_size <= current_size <= population_size:
        label = f"You have {current_size:,}"
        items.append(Points([current_size], current_precision, "square", 10, label=label, color=ColorRole.TEXT))
        halving_size = plan.find_halving_sample_size(current_size)
        if halving_size is not None:
            caption += f" {label}; {halving_size - current_size:,} more would halve the interval."

    y_max = max(min(precisions.max(), 4 * target_precision), target_precision)
    if current_size:
        y_max = max(y_max, current_precision)
    x_axis = Axis("Serials seen", 0, max_size * 1.02, "integer")
    y_axis = Axis("Relative error", 0, y_max * 1.1, "percent")
    title = f"Plan: within {percent} of an N near {population_size:,}"
    table = CellTable(
        [TableColumn("Serials seen", sample_sizes), TableColumn("Relative error", precisions[:-2], format_percent)],
        caption=f"The error that {level} of studies stay within, if N is {population_size:,}.",
        setting_key=None,
    )
    return Figure(title, x_axis, y_axis, items, caption, can_zoom_y=True, tables=[table])
