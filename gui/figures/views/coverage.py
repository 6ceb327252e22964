"""The coverage of each interval: exactly, as a function of the true N, or in a hundred simulated repeats."""

from collections.abc import Mapping

import numpy as np

from engine.formatting import format_confidence, format_interval, format_percent, format_upper_limit
from engine.inference.likelihood import Experiment
from engine.inference.performance import compute_coverage_curve
from engine.numerics.arrays import FloatArray
from engine.progress import scale_progress
from gui.figures.description import Axis, Band, ColorRole, Dash, Figure, Item, Line, Rule, Segments, get_line_style
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views import estimators
from gui.figures.views.common import add_true_size_field, build_size_axis, build_true_size_rule
from gui.figures.views.context import ViewContext

_MODE_OPTIONS = {"curve": "Against true N", "repeats": "100 repeats", "estimates": "Estimates"}
_CURVE_POINT_COUNT = 200
_REPEAT_COUNT = 100
_TOO_HIGH_LABEL = "Interval too high"
_TOO_LOW_LABEL = "Interval too low"
_EXACT_PROCEDURE = (
    "Coverage at a true N is the total probability, under the study's sampling model and sample sizes, of the "
    "outcomes whose interval contains that N. It was computed exactly, without simulation."
)
_REPEATS_PROCEDURE = (
    "The study was simulated {count} times from a population of {true_size:,}, with the same sample sizes "
    "(random seed {seed}), and the interval was computed for each repeat."
)


def draw(context: ViewContext) -> Figure:
    result = context.result
    experiment = result.experiment
    assert experiment is not None
    mode = context.add_choice("mode", "Show", _MODE_OPTIONS, as_buttons=True)
    if mode == "estimates":
        return estimators.draw(context, experiment)
    method_labels = {key: row.label for key, row in result.rows.items() if key in result.interval_methods}
    options = {**method_labels, "all": "All together"} if mode == "curve" else method_labels
    method_key = context.add_choice("method", "Method", options)
    true_size = add_true_size_field(context, experiment.min_sampleable_size)
    if mode == "repeats":
        return _draw_repeats(context, experiment, method_key, true_size)

    min_size = max(experiment.min_sampleable_size, true_size // 4)
    max_size = max(5 * true_size // 2, min_size + 20)
    sizes = np.unique(np.round(np.append(np.linspace(min_size, max_size, _CURVE_POINT_COUNT - 1), true_size)))
    if method_key == "all":
        items, min_coverage = _build_all_curves(context, experiment, method_labels, sizes)
        caption = "These are exact. They are jagged because counts are whole numbers, so one point can mislead."
    else:
        items, min_coverage, caption = _build_method_curve(context, experiment, method_key, sizes, true_size)
    nominal_rule = Rule(
        context.confidence,
        is_vertical=False,
        label=f"Nominal {format_confidence(context.confidence)}",
        color=ColorRole.TEXT,
        dash=Dash.DASHED,
        width=1.2,
    )
    items += [nominal_rule, build_true_size_rule(true_size, "Assumed N")]
    x_axis = Axis("True population size N", sizes[0], sizes[-1], "integer")
    y_axis = Axis("Coverage", max(min(min_coverage, 2 * context.confidence - 1) - 0.01, 0), 1.0, "percent")
    title = f"Coverage: {result.settings.description}"
    table = _build_coverage_table(context, experiment, method_labels, true_size)
    return Figure(title, x_axis, y_axis, items, caption, can_zoom_y=True, tables=[table], procedure=_EXACT_PROCEDURE)


def _build_coverage_table(
    context: ViewContext, experiment: Experiment, method_labels: Mapping[str, str], true_size: int
) -> CellTable:
    miss_probabilities = []
    for index, key in enumerate(method_labels):
        context.progress(index / len(method_labels))
        miss_probabilities.append(
            context.result.interval_methods[key].compute_miss_probabilities(experiment, true_size)
        )
    too_high, too_low = np.array(miss_probabilities, dtype=float).T
    columns = [
        TableColumn("Method", list(method_labels.values())),
        TableColumn("Coverage", 1 - too_high - too_low, _format_probability),
        TableColumn(_TOO_HIGH_LABEL, too_high, _format_probability),
        TableColumn(_TOO_LOW_LABEL, too_low, _format_probability),
    ]
    return CellTable(
        columns,
        list(method_labels),
        caption=f"The exact coverage of each {format_confidence(context.confidence)} interval if N is {true_size:,}.",
        hint="Select a method to draw it.",
        setting_key=context.get_setting_key("method"),
    )


def _build_method_curve(
    context: ViewContext, experiment: Experiment, method_key: str, sizes: FloatArray, true_size: int
) -> tuple[list[Item], float, str]:
    """Return one method's curve with a band for each direction of miss, its minimum coverage, and the caption."""
    method = context.result.interval_methods[method_key]
    too_high, too_low = compute_coverage_curve(method, experiment, sizes, context.progress)
    coverage = 1 - too_high - too_low
    items: list[Item] = [
        Line(sizes, coverage, label=context.result.rows[method_key].label, width=1.5, is_pinnable=True),
        Band(sizes, 1 - too_high, 1.0, label=f"{_TOO_HIGH_LABEL} (upper band)", color=ColorRole.ORANGE),
        Band(sizes, coverage, 1 - too_high, label=f"{_TOO_LOW_LABEL} (lower band)", color=ColorRole.BLUE),
    ]
    index = np.searchsorted(sizes, true_size)
    caption = (
        f"At the assumed N its coverage is {_format_probability(coverage[index])}: it is too high "
        f"{_format_probability(too_high[index])} of the time and too low {_format_probability(too_low[index])}. "
        f"Across this range it runs from {_format_probability(coverage.min())} "
        f"to {_format_probability(coverage.max())}."
    )
    return items, float(coverage.min()), caption


def _format_probability(probability: float) -> str:
    """Rounding error can make `probability` slightly negative."""
    return format_percent(max(probability, 0))


def _build_all_curves(
    context: ViewContext, experiment: Experiment, method_labels: Mapping[str, str], sizes: FloatArray
) -> tuple[list[Item], float]:
    """Return a curve for each method, and the minimum coverage of any."""
    items: list[Item] = []
    min_coverage = 1.0
    for index, (key, label) in enumerate(method_labels.items()):
        progress = scale_progress(context.progress, index / len(method_labels), (index + 1) / len(method_labels))
        too_high, too_low = compute_coverage_curve(context.result.interval_methods[key], experiment, sizes, progress)
        coverage = 1 - (too_high + too_low)
        color, dash = get_line_style(index)
        items.append(Line(sizes, coverage, label=label, color=color, dash=dash, width=1))
        min_coverage = min(min_coverage, float(coverage.min()))
    return items, min_coverage


def _draw_repeats(context: ViewContext, experiment: Experiment, method_key: str, true_size: int) -> Figure:
    result = context.result
    seed = context.add_count_field("seed", "Seed", 1)
    generator = np.random.default_rng(seed)
    lower, upper = result.interval_methods[method_key].simulate_limits(experiment, true_size, _REPEAT_COUNT, generator)

    def format_tooltip(index: int) -> str:
        return f"Repeat {index + 1}: {format_interval(lower[index], upper[index])}"

    outcomes = (
        ((lower <= true_size) & (true_size <= upper), "Contains the true N", ColorRole.BLUE, 1.0),
        (lower > true_size, _TOO_HIGH_LABEL, ColorRole.ORANGE, 2.5),
        (upper < true_size, _TOO_LOW_LABEL, ColorRole.PURPLE, 2.5),
    )
    items: list[Item] = []
    for mask, name, color, width in outcomes:
        y = np.where(mask, np.arange(1.0, _REPEAT_COUNT + 1), np.nan)
        label = f"{name}: {np.count_nonzero(mask)}"
        items.append(Segments(lower, y, upper, y, label=label, color=color, width=width, tooltip=format_tooltip))
    items.append(build_true_size_rule(true_size))

    limits = np.concatenate([lower, upper, [true_size]])
    limits = limits[np.isfinite(limits)]
    high = min(float(limits.max()), 1.5 * float(np.quantile(limits, 0.95)))
    x_axis = build_size_axis(float(limits.min()), max(high, true_size))
    y_axis = Axis("Repeat", 0, _REPEAT_COUNT + 1, "integer")
    caption = f"The same study, simulated {_REPEAT_COUNT} times. N is fixed, and the interval varies."
    if failure_count := np.count_nonzero(np.isnan(lower)):
        caption += f" {failure_count} gave no interval, which counts as a miss."
    title = f"{result.rows[method_key].label}, {_REPEAT_COUNT} simulated repeats: {result.settings.description}"
    columns = [
        TableColumn("Repeat", np.arange(1.0, _REPEAT_COUNT + 1)),
        TableColumn("Lower", lower),
        TableColumn("Upper", upper, format_upper_limit),
        TableColumn("Contains the true N", ["Yes" if is_covered else "No" for is_covered in outcomes[0][0]]),
    ]
    table = CellTable(columns, caption=f"The interval of each repeat, simulated with N = {true_size:,}.")
    procedure = _REPEATS_PROCEDURE.format(count=_REPEAT_COUNT, true_size=true_size, seed=seed)
    return Figure(title, x_axis, y_axis, items, caption, can_zoom_y=True, tables=[table], procedure=procedure)
