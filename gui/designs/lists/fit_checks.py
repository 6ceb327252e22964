"""Observed against fitted counts for each overlap of the lists."""

from functools import partial

from engine.designs.lists.analysis import ListsDetails
from engine.designs.lists.terms import format_set
from engine.numerics.arrays import BoolArray
from gui.figures.description import Axis, Figure
from gui.figures.views.context import ViewContext
from gui.figures.views.fit_checks import CellLayout, draw_fit_checks

_MAX_LABELLED_CELLS = 31
_MAX_UNFILTERED_CELLS = 15
"""A table with at most this many cells is shown in full, including the empty cells."""


def draw(context: ViewContext) -> Figure:
    details = context.result.get_capability(ListsDetails)
    return draw_fit_checks(context, partial(_layout_cells, details))


def _layout_cells(details: ListsDetails, is_relevant: BoolArray) -> CellLayout:
    cells = details.overlaps.list_cells()
    if len(cells) > _MAX_UNFILTERED_CELLS:
        cells = [cell for cell in cells if is_relevant[cell.state]]
    if len(cells) > _MAX_LABELLED_CELLS:
        axis_label = "Overlaps, from the fullest to the emptiest"
        categories = [""] * len(cells)
    else:
        list_labels = (f"{format_set(1 << index)} {name}" for index, name in enumerate(details.overlaps.names))
        axis_label = f"On these lists only: {', '.join(list_labels)}"
        categories = [cell.key for cell in cells]
    return CellLayout(
        states=[cell.state for cell in cells],
        x=list(range(len(cells))),
        labels=[cell.label for cell in cells],
        x_axis=Axis(axis_label, -0.6, len(cells) - 0.4, categories=categories),
        # The cells are sorted by count, so those of another result would be in another order.
        is_pinnable=False,
    )
