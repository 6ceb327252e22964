"""The Estimates mode of the coverage view: the sampling distribution, bias and RMSE of each estimator."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.formatting import format_number, format_percent
from engine.inference.likelihood import Experiment
from engine.inference.performance import SamplingDistribution, compute_outcome_distribution
from gui.figures.description import Axis, Bars, ColorRole, Dash, Figure, Item, Points, Rule, Segments
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.common import add_true_size_field, build_size_axis, build_true_size_rule
from gui.figures.views.context import NothingToDrawError, ViewContext

_MAX_STEMS = 90
_MAX_BINS = 60
_PROCEDURE = (
    "Each estimator was evaluated over the possible outcomes of the study at the assumed N, weighted by their "
    "probabilities. The mean, the bias and the RMSE are conditional on there being an estimate."
)


def draw(context: ViewContext, experiment: Experiment) -> Figure:
    result = context.result
    labels = {key: result.rows[key].label for key in result.estimators if key in result.rows}
    chosen_key = context.add_choice("estimator", "Method", {"all": "All: bias and error", **labels})
    true_size = add_true_size_field(context, experiment.min_sampleable_size)
    outcomes = compute_outcome_distribution(experiment, true_size)
    distributions = {}
    for index, key in enumerate(labels):
        context.progress(index / len(labels))
        distribution = SamplingDistribution.from_estimator(result.estimators[key], experiment, true_size, outcomes)
        if distribution.probabilities.sum() > 0:
            distributions[key] = distribution
    if not distributions or chosen_key not in ("all", *distributions):
        raise NothingToDrawError("At this N the method never gives an estimate.")
    title = f"Estimates if N is {true_size:,}: {result.settings.description}"
    if chosen_key == "all":
        figure = _draw_comparison(title, labels, distributions, true_size)
    else:
        figure = _draw_distribution(title, labels[chosen_key], distributions[chosen_key])
    return replace(figure, tables=[_build_table(context, labels, distributions, true_size)], procedure=_PROCEDURE)


def _build_table(
    context: ViewContext, labels: Mapping[str, str], distributions: Mapping[str, SamplingDistribution], true_size: int
) -> CellTable:
    biases = np.array([_round_bias(distribution) for distribution in distributions.values()])
    undefined_probabilities = [distribution.undefined_probability for distribution in distributions.values()]
    columns = [
        TableColumn("Method", [labels[key] for key in distributions]),
        TableColumn("Mean", true_size + biases),
        TableColumn("Bias", biases),
        TableColumn("RMSE", [distribution.rmse for distribution in distributions.values()]),
        TableColumn("No estimate", np.maximum(undefined_probabilities, 0), format_percent),
    ]
    return CellTable(
        columns,
        list(distributions),
        caption=f"The sampling distribution of each estimator if N is {true_size:,}.",
        hint="Select a method to draw it.",
        setting_key=context.get_setting_key("estimator"),
    )


def _round_bias(distribution: SamplingDistribution) -> float:
    """A bias below a thousandth of the RMSE is negligible, and is shown as 0."""
    return distribution.bias if abs(distribution.bias) > distribution.rmse / 1000 else 0


def _describe_error(distribution: SamplingDistribution) -> str:
    bias = _round_bias(distribution)
    text = f"bias {'+' if bias > 0 else ''}{format_number(bias)}, RMSE {format_number(distribution.rmse)}"
    if distribution.undefined_probability >= 0.0005:
        text += f", none {format_percent(distribution.undefined_probability)} of the time"
    return text


def _draw_comparison(
    title: str, labels: Mapping[str, str], distributions_by_key: Mapping[str, SamplingDistribution], true_size: int
) -> Figure:
    keys, distributions = list(distributions_by_key), distributions_by_key.values()
    row_labels = [f"{labels[key]}: {_describe_error(distributions_by_key[key])}" for key in keys]
    means = np.array([true_size + distribution.bias for distribution in distributions])
    lower, upper = np.array([distribution.compute_central_range(0.9) for distribution in distributions]).T
    y = np.arange(len(row_labels))
    items: list[Item] = [
        Points(means, y, label="Mean estimate", tooltip=row_labels.__getitem__, keys=keys, is_pinnable=True),
        Segments(lower, y, upper, y, label="Middle 90% of estimates", tooltip=row_labels.__getitem__, keys=keys),
        build_true_size_rule(true_size),
    ]
    x_axis = build_size_axis(min(lower.min(), true_size), max(upper.max(), means.max(), true_size))
    y_axis = Axis("", -0.7, len(row_labels) - 0.3, categories=row_labels)
    caption = (
        "Bias is how far the mean estimate is from the true N; RMSE, the root-mean-square error, is the typical miss."
    )
    return Figure(title, x_axis, y_axis, items, caption)


def _draw_distribution(title: str, label: str, distribution: SamplingDistribution) -> Figure:
    low, high = distribution.compute_central_range(0.998)
    values, value_indices = np.unique(distribution.values, return_inverse=True)
    probabilities = np.bincount(value_indices, distribution.probabilities).astype(float)
    central_indices = np.flatnonzero((values >= low) & (values <= high))

    def format_tooltip(index: int) -> str:
        return f"{format_number(values[index])}: {format_percent(probabilities[index])}"

    items: list[Item]
    if central_indices.size <= _MAX_STEMS:
        heights = probabilities
        items = [
            Points(values, heights, size=6, label=label, tooltip=format_tooltip, is_pinnable=True),
            Segments(values, 0, values, heights, width=1.2, is_pinnable=True),
        ]
    else:
        # Each bin holds the same number of consecutive values, so that no bar is taller only for holding one more.
        bin_starts = central_indices[:: central_indices.size // _MAX_BINS + 1]
        widths = np.diff(values[bin_starts])
        heights = np.add.reduceat(probabilities, bin_starts)[:-1] * np.median(widths) / widths
        items = [Bars(values[bin_starts[:-1]] + widths / 2, heights, widths, label=label, is_pinnable=True)]
    true_size = distribution.true_size
    mean = true_size + distribution.bias
    items += [
        build_true_size_rule(true_size),
        Rule(mean, label=f"Mean {format_number(mean)}", color=ColorRole.TEXT, dash=Dash.DOTTED, width=1.5),
    ]
    x_axis = replace(build_size_axis(min(low, true_size), max(high, true_size)), label="Estimate")
    y_axis = Axis("Probability", 0, float(heights.max()) * 1.1, "percent")
    return Figure(title, x_axis, y_axis, items, f"{label}: {_describe_error(distribution)}.")
