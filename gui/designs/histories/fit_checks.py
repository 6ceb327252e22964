"""Observed against fitted counts by the number of times caught, with the result of the closure test."""

from dataclasses import replace

import numpy as np

from engine.designs.histories.analysis import HistoriesDetails
from engine.formatting import format_count
from engine.numerics.arrays import BoolArray
from gui.figures.description import Axis, Figure
from gui.figures.views.context import ViewContext
from gui.figures.views.fit_checks import CellLayout, draw_fit_checks


def draw(context: ViewContext) -> Figure:
    details = context.result.get_capability(HistoriesDetails)
    figure = draw_fit_checks(context, _layout_cells)
    return replace(figure, caption=f"{figure.caption} {details.closure.verdict}")


def _layout_cells(is_relevant: BoolArray) -> CellLayout:
    """Show the range of relevant capture counts, and one more on each side. State k is "caught k times"."""
    relevant_counts = np.flatnonzero(is_relevant[1:]) + 1
    capture_counts = list(range(max(relevant_counts[0] - 1, 1), min(relevant_counts[-1] + 2, len(is_relevant))))
    return CellLayout(
        states=capture_counts,
        x=capture_counts,
        labels=[f"Caught {format_count(count, 'time')}" for count in capture_counts],
        x_axis=Axis("Times caught", capture_counts[0] - 0.6, capture_counts[-1] + 0.6, "integer"),
        is_pinnable=True,
    )
