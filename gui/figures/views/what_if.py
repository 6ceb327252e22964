"""The simulated distribution of the estimate, and the coverage of its interval, when assumptions are violated."""

from dataclasses import asdict, replace
from typing import NamedTuple

from engine.formatting import format_confidence, format_number, format_percent
from engine.results.calibrated import get_widening
from engine.simulation.violations import AssumptionViolations
from engine.simulation.what_if import WhatIfResult, simulate
from gui.figures.description import Axis, Bars, ColorRole, Dash, Figure, Item, Points, Rule
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.common import add_true_size_field, build_size_axis, build_true_size_rule
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.figures.views.histogram import compute_bins


class _Slider(NamedTuple):
    setting_name: str
    """As used in study files and on the command line."""
    label: str
    percent_limits: tuple[int, int]


_SLIDERS = {
    "marks_lost": _Slider("marks_lost", "Mark loss", (0, 60)),
    "trap_response": _Slider("keenness", "Trap response", (-80, 200)),
    "heterogeneity": _Slider("unevenness", "Heterogeneity", (0, 150)),
    "immigration": _Slider("newcomers", "Immigration", (0, 100)),
    "age_bias": _Slider("older_likelier", "Oldest likelier by", (0, 900)),
    "transients": _Slider("transients", "Transients", (0, 80)),
}
"""By the name of the field of `AssumptionViolations`."""


def draw(context: ViewContext) -> Figure:
    simulator = context.result.simulator
    if simulator is None:
        raise NothingToDrawError("There is no fitted model to simulate from.")
    violations = AssumptionViolations(
        **{name: context.add_slider(*_SLIDERS[name]) / 100 for name in simulator.supported_violations}
    )
    run_count = context.add_count_field("runs", "Runs", simulator.default_run_count, minimum=10)
    seed = context.add_count_field("seed", "Seed", 1)
    true_size = add_true_size_field(context, minimum=1)

    def send_preview(partial_simulation: WhatIfResult) -> None:
        if context.preview is not None and partial_simulation.estimates.size:
            figure = _draw_simulation(context, violations, partial_simulation)
            context.preview(replace(figure, caption=f"Preliminary: {figure.caption}"))

    widen = get_widening(context.result)
    simulation = simulate(
        simulator, true_size, violations, run_count, seed, context.progress, send_preview, widen=widen
    )
    if not simulation.estimates.size:
        raise NothingToDrawError(f"None of the {run_count:,} runs gave an estimate.")
    return _draw_simulation(context, violations, simulation)


def _draw_simulation(context: ViewContext, violations: AssumptionViolations, simulation: WhatIfResult) -> Figure:
    true_size = simulation.true_size
    bins = compute_bins(simulation.estimates, true_size)
    fractions = bins.count() / simulation.run_count
    items: list[Item]
    if context.is_pin:
        # A second set of bars would hide the first.
        items = [Points(bins.centers, fractions, "diamond", 6, is_pinnable=True)]
    else:
        covered_fractions = bins.count(simulation.is_covered) / simulation.run_count
        rule_label = f"Typical estimate {format_number(simulation.geometric_mean)}"
        items = [
            Bars(bins.centers, covered_fractions, bins.width, label="Interval covers the true N"),
            Bars(
                bins.centers,
                fractions,
                bins.width,
                covered_fractions,
                label="Interval misses it",
                color=ColorRole.ORANGE,
            ),
            build_true_size_rule(true_size),
            Rule(simulation.geometric_mean, label=rule_label, color=ColorRole.TEXT, dash=Dash.DOTTED, width=1.5),
        ]
    low, high = min(bins.centers[0], true_size), max(bins.centers[-1], true_size)
    x_axis = replace(build_size_axis(low, high), label="Estimate")
    y_axis = Axis("Share of runs", 0, fractions.max() * 1.1, "percent")
    summaries = [f"{_SLIDERS[name].label.lower()} {value:.0%}" for name, value in asdict(violations).items() if value]
    conditions = ", ".join(summaries) or "no violations"
    title = f"Simulated with {conditions}: {context.result.settings.description}"
    procedure = (
        f"The study was simulated {simulation.run_count:,} times in a population of {true_size:,}, with "
        f"{conditions}, and each run was analysed as the data were. The typical estimate is the geometric mean."
    )
    caption = _build_caption(simulation, context)
    return Figure(title, x_axis, y_axis, items, caption, tables=[_build_table(simulation)], procedure=procedure)


def _build_table(simulation: WhatIfResult) -> CellTable:
    columns = [
        TableColumn("True N", [simulation.true_size]),
        TableColumn("Runs", [simulation.run_count]),
        TableColumn("No estimate", [simulation.failure_count]),
        TableColumn("Typical estimate", [simulation.geometric_mean]),
        TableColumn("Bias", [simulation.relative_bias], "{:+.1%}".format),
        TableColumn("Coverage", [simulation.coverage], format_percent),
    ]
    return CellTable(columns, caption="The summary of the simulated runs.", setting_key=None)


def _build_caption(simulation: WhatIfResult, context: ViewContext) -> str:
    interval = f"{format_confidence(context.confidence)} interval"
    if get_widening(context.result) is not None:
        interval += " for field data"
    direction = "high" if simulation.relative_bias > 0 else "low"
    return (
        f"The typical estimate is {abs(simulation.relative_bias):.1%} ± {simulation.relative_bias_se:.1%} "
        f"too {direction}, "
        f"and the {interval} covers the true N "
        f"{simulation.coverage:.1%} ± {simulation.coverage_se:.1%} of the time. "
        f"{simulation.failure_count:,} of {simulation.run_count:,} runs gave no estimate; ± is the simulation's "
        f"standard error."
    )
