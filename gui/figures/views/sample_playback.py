"""The population view's playback of simulated samples, which accumulate in a histogram with fixed bins."""

from dataclasses import dataclass, replace

import numpy as np

from engine.formatting import format_confidence, format_count, format_number, format_percent
from engine.progress import Progress
from engine.reporting.headline_text import find_model_name
from engine.results.calibrated import get_widening
from engine.results.result import Result
from engine.simulation.headlines import WidenLimits
from engine.simulation.violations import AssumptionViolations, Simulator
from engine.simulation.what_if import WhatIfResult, simulate
from gui.figures.description import Axis, Bars, ColorRole, Dash, Figure, FigureHeadline, Item, Points, Rule
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.common import build_size_axis, build_true_size_rule
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.figures.views.histogram import compute_bins

_MAX_SAMPLES = 1000
_INITIAL_MAX_COUNT = 8
_MAX_COUNT_GROWTH = 4


@dataclass
class _SimulationCache:
    """Keeps the latest simulation, because each frame shows a longer prefix of the same runs."""

    simulator: Simulator | None = None
    parameters: tuple[int, int] | None = None
    simulation: WhatIfResult | None = None

    def get_or_simulate(
        self, simulator: Simulator, widen: WidenLimits | None, true_size: int, seed: int, progress: Progress
    ) -> WhatIfResult:
        if self.simulation is None or self.simulator is not simulator or self.parameters != (true_size, seed):
            sample_count = get_sample_count(simulator)
            self.simulation = simulate(
                simulator, true_size, AssumptionViolations(), sample_count, seed, progress, widen=widen
            )
            self.simulator = simulator
            self.parameters = (true_size, seed)
        return self.simulation


_CACHE = _SimulationCache()


def get_sample_count(simulator: Simulator) -> int:
    return min(simulator.default_run_count, _MAX_SAMPLES)


def get_estimator_name(result: Result) -> str:
    return find_model_name(result) or result.headline.method


def _choose_max_count(current_count: int, final_count: int) -> int:
    """Return the top of the y axis. It rises in a few steps to `final_count`, so that the first samples are visible."""
    max_count = _INITIAL_MAX_COUNT
    while max_count < current_count:
        max_count *= _MAX_COUNT_GROWTH
    return min(max_count, final_count)


def draw(context: ViewContext, true_size: int, seed: int, played_count: int, *, shows_truth: bool) -> Figure:
    """Return the histogram of the first `played_count` estimates."""
    simulator = context.result.simulator
    if simulator is None:
        raise NothingToDrawError("There is no fitted model to simulate from.")
    simulation = _CACHE.get_or_simulate(simulator, get_widening(context.result), true_size, seed, context.progress)
    if not simulation.estimates.size:
        raise NothingToDrawError(f"None of {simulation.run_count:,} samples gave an estimate.")
    bins = compute_bins(simulation.estimates, simulation.true_size)
    played_count = min(played_count, simulation.estimates.size)
    is_played = np.arange(simulation.estimates.size) < played_count
    counts = bins.count(is_played)
    latest_estimate = simulation.estimates[played_count - 1]
    caption = f"{format_count(played_count, 'simulated sample')}. The diamond marks the latest."
    estimator_name = get_estimator_name(context.result)
    headline_detail = ""
    estimates = simulation.estimates[:played_count]
    mean = float(estimates.mean())
    columns = [
        TableColumn("Estimator", [estimator_name]),
        TableColumn("Samples", [played_count]),
        TableColumn("Mean", [mean]),
        TableColumn("SD", [float(estimates.std())]),
    ]

    items: list[Item]
    if shows_truth:
        is_covered = is_played & simulation.is_covered
        covered_counts = bins.count(is_covered)
        items = [
            Bars(bins.centers, covered_counts, bins.width, label="Interval covers the true N"),
            Bars(bins.centers, counts, bins.width, covered_counts, label="Interval misses it", color=ColorRole.ORANGE),
            build_true_size_rule(true_size),
        ]
        caption += f" The {format_confidence(context.confidence)} interval covered the true N in {is_covered.sum():,}."
        columns.append(TableColumn("Coverage", [is_covered.sum() / played_count], format_percent))
        verdict = "covers" if simulation.is_covered[played_count - 1] else "misses"
        headline_detail = f"Its interval {verdict} the true N of {true_size:,}."
    else:
        items = [Bars(bins.centers, counts, bins.width, label="Estimates")]
    items.append(Rule(mean, label=f"Mean {format_number(mean)}", color=ColorRole.TEXT, dash=Dash.DOTTED, width=1.5))
    latest_bin = bins.indices[played_count - 1]
    if latest_bin < bins.centers.size:
        items.append(Points([bins.centers[latest_bin]], [counts[latest_bin]], "diamond", 10, color=ColorRole.TEXT))
    if played_count > counts.sum():
        caption += f" {played_count - counts.sum():,} lie off the plot."
    if simulation.failure_count:
        caption += f" Not shown: {simulation.failure_count:,} of {simulation.run_count:,} that gave no estimate."

    low = min(bins.centers[0], true_size) - bins.width
    high = max(bins.centers[-1], true_size) + bins.width
    x_axis = replace(build_size_axis(low, high), label=f"Estimate of N: {estimator_name}")
    y_axis = Axis("Samples", 0, 1.1 * _choose_max_count(int(counts.max()), int(bins.count().max())), "integer")
    headline = FigureHeadline(
        format_number(latest_estimate), f"Simulated sample {played_count:,}: {estimator_name}", headline_detail
    )
    table = CellTable(columns, caption="The estimates of the simulated samples.", setting_key=None)
    title = f"Simulated samples: {context.result.settings.description}"
    return Figure(title, x_axis, y_axis, items, caption, headline=headline, tables=[table])
