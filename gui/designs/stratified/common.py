"""The axis, the band and the table that the Run and Efficiency views share."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.designs.stratified.run import RunEstimate
from engine.formatting import format_confidence, format_percent
from engine.numerics.arrays import BoolArray, FloatArray
from gui.figures.description import Axis, Band, ColorRole, Item, Line, Points, Segments
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.common import build_selection_ring
from gui.figures.views.context import ViewContext

POOLED_ROW_KEYS = ("petersen", "chapman")
_MAX_SPARSE_STRATA = 60


def to_axis_position(run: RunEstimate, times: FloatArray) -> FloatArray:
    """A categorical axis has the middle of its first stratum at 0."""
    return times - 1.5 if run.times.kind == "label" else times


def compute_midpoints(run: RunEstimate) -> FloatArray:
    edges = to_axis_position(run, run.times.edges)
    return (edges[:-1] + edges[1:]) / 2


def build_stratum_axis(run: RunEstimate) -> Axis:
    low, high = to_axis_position(run, run.times.edges[[0, -1]]).tolist()
    match run.times.kind:
        case "date":
            return Axis("Date", low, high, "date")
        case "number":
            return Axis("Stratum", low, high, "integer")
    return Axis("Stratum", low, high, categories=run.times.names)


def build_estimate_items(
    context: ViewContext, run: RunEstimate, quantiles: FloatArray, label: str, format_value: Callable[[float], str]
) -> list[Item]:
    """Return the medians in `quantiles`, of shape (3, C), with their intervals. Places are not joined by a line."""
    x, names = compute_midpoints(run), run.strata.recovery_names
    lower, estimates, upper = quantiles

    def format_tooltip(index: int) -> str:
        interval = f"{format_value(lower[index])} to {format_value(upper[index])}"
        return f"{names[index]}: {format_value(estimates[index])} ({interval})"

    interval_label = f"{format_confidence(context.confidence)} interval"
    size = 6 if x.size <= _MAX_SPARSE_STRATA else 3
    if run.times.is_temporal:
        items: list[Item] = [
            Band(x, lower, upper, label=interval_label, color=ColorRole.SKY),
            Line(x, estimates, label=label, is_pinnable=True),
            Points(x, estimates, size=size, tooltip=format_tooltip, keys=names),
        ]
    else:
        items = [
            Segments(x, lower, x, upper, label=interval_label, color=ColorRole.SKY, width=4),
            Points(x, estimates, label=label, tooltip=format_tooltip, keys=names, is_pinnable=True),
        ]
    return items + build_selection_ring(context, names, x, estimates)


def mark_strata(run: RunEstimate, is_marked: BoolArray, y: FloatArray, style: Points) -> list[Item]:
    """Return `style` at the strata for which `is_marked` holds, or nothing if there are none."""
    return [replace(style, x=compute_midpoints(run)[is_marked], y=y[is_marked])] if is_marked.any() else []


def describe_bands(context: ViewContext) -> str:
    return (
        " The intervals are the model's own, not widened for field data."
        if context.result.headline.is_calibrated
        else ""
    )


def build_stratum_table(context: ViewContext, run: RunEstimate, estimate_columns: list[TableColumn]) -> CellTable:
    strata = run.strata
    columns = [
        TableColumn("Stratum", strata.recovery_names),
        TableColumn("Marked" if strata.is_diagonal else "Marked passing", run.marked_passing.round()),
        TableColumn("Recaptured", np.where(strata.is_sampled, strata.recaptured_by_recovery, np.nan)),
        TableColumn("Unmarked", np.where(strata.is_counted, strata.unmarked, np.nan)),
        *estimate_columns,
        TableColumn(
            "Faulty", np.where(run.fault_probabilities >= 0.005, run.fault_probabilities, np.nan), format_percent
        ),
    ]
    return CellTable(
        columns,
        strata.recovery_names,
        name="Strata",
        caption="The counts and the estimate for each stratum, and the probability that its recaptures are faulty.",
        setting_key=context.point_setting_key,
    )
