"""A class's samples: a dot plot of each estimator over them, or the samples themselves as a sheet to hand out."""

import numpy as np

from engine.designs.serials.analysis import KnownTruth
from engine.designs.serials.messages import ESTIMATOR_LABELS, REPLICATES_PROCEDURE
from engine.designs.serials.replicates import EstimatorPerformance, Replicates
from engine.formatting import format_count, format_number
from engine.numerics.arrays import FloatArray
from gui.designs.serials import handout
from gui.figures.description import Axis, ColorRole, Dash, Figure, Item, Points, Rule, Segments
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.common import build_true_size_rule
from gui.figures.views.context import ViewContext

_MODES = {"estimates": "Dot plots", "handout": "Handout"}
_COLORS = (ColorRole.ORANGE, ColorRole.BLUE, ColorRole.PURPLE, ColorRole.GOLD)
_BIN_COUNT = 70
# In rows of the plot: the distance between stacked dots, and the height of the tallest stack.
_DOT_SPACING = 0.11
_MAX_STACK_HEIGHT = 0.7
_MAX_LARGE_MARKERS = 60


def draw(context: ViewContext) -> Figure:
    result = context.result
    replicates = result.get_capability(Replicates)
    if context.add_choice("show", "Show", _MODES, as_buttons=True) == "handout":
        return handout.draw(context, replicates)
    true_size = _add_truth_controls(context)
    performances = replicates.performances
    pooled_estimate = result.headline.estimate
    all_values = np.concatenate([performance.estimates for performance in performances.values()])
    all_values = np.append(all_values, [pooled_estimate, true_size or pooled_estimate])
    low, high = np.nanmin(all_values), np.nanmax(all_values)
    bin_width = max(high - low, 1) / _BIN_COUNT

    items: list[Item] = [
        _build_dots(list(replicates.samples), performance.estimates, row_index, bin_width)
        for row_index, performance in enumerate(performances.values())
    ]
    means = np.array([performance.mean for performance in performances.values()])
    rows = np.arange(means.size)
    items += [
        Segments(means, rows - 0.4, means, rows + 0.4, label="Mean", color=ColorRole.TEXT, width=2.5),
        Rule(
            pooled_estimate,
            label=f"Pooled estimate {format_number(pooled_estimate)}",
            color=ColorRole.MUTED,
            dash=Dash.DASHED,
            width=1.5,
        ),
    ]
    if context.selected_key in replicates.samples:
        sample_index = list(replicates.samples).index(context.selected_key)
        selected = [float(performance.estimates[sample_index]) for performance in performances.values()]
        items.append(Points(selected, rows, "ring", 18, color=ColorRole.TEXT, is_highlight=True))
    elif context.selected_key in performances:
        row_index = list(performances).index(context.selected_key)
        items.append(Points([means[row_index]], [row_index], "ring", 18, color=ColorRole.TEXT, is_highlight=True))
    caption = "Each dot is one sample's estimate."
    if true_size is not None:
        items.append(build_true_size_rule(true_size))
        best_key = min(performances, key=lambda key: performances[key].compute_rmse(true_size))
        caption += (
            " Bias is the mean estimate less the true N, and RMSE the root-mean-square error."
            f" In these samples, {ESTIMATOR_LABELS[best_key]} has the smallest RMSE."
        )
    if replicates.pooled.first is None:
        caption += " The first serial is unknown, so all but Goodman count from the smallest that anyone saw."
    labels = [_describe_row(key, performance, true_size) for key, performance in performances.items()]
    x_axis = Axis("Estimate of N", max(low - 3 * bin_width, 0), high + 3 * bin_width, "integer")
    y_axis = Axis("", -0.7, len(labels) - 0.4, categories=labels)
    hint = "Tick Show the truth for each estimator's bias and error." if true_size is None else ""
    title = f"Estimators compared: {result.settings.description}"
    tables = [_build_estimator_table(replicates, true_size), _build_sample_table(replicates)]
    return Figure(title, x_axis, y_axis, items, caption, hint=hint, tables=tables, procedure=REPLICATES_PROCEDURE)


def _build_estimator_table(replicates: Replicates, true_size: int | None) -> CellTable:
    performances = replicates.performances.values()
    columns = [
        TableColumn("Estimator", [ESTIMATOR_LABELS[key] for key in replicates.performances]),
        TableColumn("Mean", [performance.mean for performance in performances]),
        TableColumn("SD", [performance.sd for performance in performances]),
    ]
    caption = f"Each estimator over {format_count(len(replicates.samples), 'sample')}."
    if true_size is not None:
        biases = [performance.compute_bias(true_size) for performance in performances]
        columns.append(TableColumn("Bias", biases, _format_signed))
        columns.append(TableColumn("RMSE", [performance.compute_rmse(true_size) for performance in performances]))
        caption += f" The true N is {true_size:,}."
    return CellTable(columns, list(replicates.performances), name="Estimators", caption=caption)


def _build_sample_table(replicates: Replicates) -> CellTable:
    columns = handout.build_sample_columns(replicates)
    for key, performance in replicates.performances.items():
        columns.append(TableColumn(ESTIMATOR_LABELS[key], performance.estimates))
    hint = "Select a sample to mark its estimates."
    return CellTable(columns, list(replicates.samples), name="Samples", caption="Each sample's estimates.", hint=hint)


def _add_truth_controls(context: ViewContext) -> int | None:
    """Return the true N, or None until it is revealed. It is typed unless the study has one."""
    if not context.add_toggle("reveal", "Show the truth"):
        return None
    truth = context.result.find_capability(KnownTruth)
    if truth is not None:
        return truth.size
    context.add_count_field("truth", "True N", round(context.result.headline.estimate), minimum=1)
    return context.get_stored_count("truth") or None


def _build_dots(names: list[str], estimates: FloatArray, row_index: int, bin_width: float) -> Points:
    """Return a dot at each estimate. Those in one bin of `bin_width` are stacked about the row's centre line."""
    indices = np.flatnonzero(~np.isnan(estimates))
    indices = indices[np.argsort(estimates[indices], kind="stable")]
    values = estimates[indices]
    _, stack_starts, stack_sizes = np.unique(values // bin_width, return_index=True, return_counts=True)
    levels = np.arange(values.size) - np.repeat(stack_starts + (stack_sizes - 1) / 2, stack_sizes)
    spacing = min(_DOT_SPACING, _MAX_STACK_HEIGHT / stack_sizes.max())
    return Points(
        values,
        row_index + levels * spacing,
        size=8 if values.size <= _MAX_LARGE_MARKERS else 5,
        color=_COLORS[row_index],
        tooltip=lambda index: f"{names[indices[index]]}: {format_number(values[index])}",
        keys=[names[index] for index in indices.tolist()],
    )


def _describe_row(key: str, performance: EstimatorPerformance, true_size: int | None) -> str:
    if true_size is None:
        return f"{ESTIMATOR_LABELS[key]}: mean {format_number(performance.mean)}, SD {format_number(performance.sd)}"
    bias, rmse = performance.compute_bias(true_size), performance.compute_rmse(true_size)
    return f"{ESTIMATOR_LABELS[key]}: bias {_format_signed(bias)}, RMSE {format_number(rmse)}"


def _format_signed(value: float) -> str:
    sign = "−" if value < 0 else "+"
    return f"{sign}{format_number(abs(value))}"
