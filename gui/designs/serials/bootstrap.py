"""The distribution of a resample's largest serial."""

import numpy as np

from engine.designs.serials.bootstrap import Bootstrap
from engine.designs.serials.messages import BOOTSTRAP_PROCEDURE
from engine.designs.serials.single import SerialDetails
from engine.formatting import format_number, format_percent
from engine.reporting.tables import build_paired_rows
from gui.figures.description import Axis, ColorRole, Dash, Figure, Item, Points, Segments
from gui.figures.views.common import (
    build_interval_span,
    build_reference_marks,
    build_size_axis,
    extend_range_to_marks,
    replace_infinite,
)
from gui.figures.views.context import ViewContext
from gui.figures.views.result_tables import tabulate_methods

_MIN_VISIBLE_PROBABILITY = 1e-4
_ROW_KEYS = ("exact", "bootstrap-mle", "bootstrap-goodman")
_CAPTION = (
    "A resample can never hold a serial above the largest seen, yet the truth is never below it. So the "
    "bootstrap interval lies on the wrong side, and more resamples cannot fix that."
)


def draw(context: ViewContext) -> Figure:
    result = context.result.with_coverage(context.progress)
    bootstrap = result.get_capability(Bootstrap)
    is_visible = bootstrap.probabilities >= _MIN_VISIBLE_PROBABILITY
    maxima = result.get_capability(SerialDetails).positions[bootstrap.ranks[is_visible] - 1]
    probabilities = bootstrap.probabilities[is_visible]
    max_probability = float(np.max(probabilities))

    def format_tooltip(index: int) -> str:
        return f"{format_percent(probabilities[index])} of resamples end at {format_number(maxima[index])}"

    shown_row = result.rows["bootstrap-goodman" if context.selected_key == "bootstrap-goodman" else "bootstrap-mle"]
    reference_items = build_reference_marks(result)
    items: list[Item] = [
        Points(maxima, probabilities, label="Largest serial of a resample", tooltip=format_tooltip, is_pinnable=True),
        Segments(maxima, 0, maxima, probabilities, is_pinnable=True),
        build_interval_span(result.rows["exact"], max_probability, ColorRole.GREEN, Dash.DOTTED, is_pinnable=False),
        build_interval_span(shown_row, max_probability, ColorRole.ORANGE, Dash.DASHED, is_pinnable=False),
        *reference_items,
    ]
    x_axis = build_size_axis(
        *extend_range_to_marks(maxima[0], replace_infinite(result.headline.upper, maxima[-1]), reference_items)
    )
    y_axis = Axis("Proportion of resamples", 0, max_probability * 1.1, "percent")
    rows = [row for row in build_paired_rows(result) if row.key in _ROW_KEYS]
    table = tabulate_methods(result, rows, "The bootstrap intervals beside the exact one.")
    title = f"Bootstrap: {result.settings.description}"
    return Figure(title, x_axis, y_axis, items, _CAPTION, tables=[table], procedure=BOOTSTRAP_PROCEDURE)
