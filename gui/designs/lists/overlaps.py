"""The Overlaps view: an UpSet plot of the lists, or the estimate from each pair of lists."""

import math
from dataclasses import replace

import numpy as np

from engine.designs.lists.analysis import ListsDetails
from engine.designs.lists.overlaps import Cell, OverlapTable
from engine.designs.lists.terms import format_set
from engine.formatting import format_confidence, format_count, format_number
from gui.figures.description import Axis, Bars, ColorRole, Dash, Figure, Item, Marks, Points, Rule, Segments
from gui.figures.tables import CellTable, EstimateTable, TableColumn
from gui.figures.views.common import build_selection_ring, build_size_axis, replace_infinite
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.figures.views.intervals import build_forest_items

_PLOT_CHOICES = {"overlaps": "Overlaps", "pairs": "Each pair's estimate"}
_MAX_COLUMNS = 20
# The number of characters of the bars' labels that fit side by side.
_MAX_LABEL_CHARACTERS = 90
_BAR_BASELINE = -0.8
_BAR_WIDTH = 0.7
# By default, the bar of the unseen is hidden if it exceeds the largest cell by this factor.
_MAX_UNSEEN_RATIO = 4
# More rows than this leave no room for their labels.
_MAX_PAIRS = 12
_MAX_LINEAR_AXIS_RATIO = 8


def draw(context: ViewContext) -> Figure:
    overlaps = context.result.get_capability(ListsDetails).overlaps
    if context.add_choice("show", "Show", _PLOT_CHOICES, as_buttons=True) == "pairs":
        return _draw_pairs(context, overlaps)
    return _draw_upset(context, overlaps)


def _draw_upset(context: ViewContext, overlaps: OverlapTable) -> Figure:
    """The y axis increases downwards and has a row for each list. The bars rise from above its first row."""
    result = context.result
    list_count = len(overlaps.names)
    all_cells = overlaps.list_cells()
    cells = _select_cells(all_cells)
    sizes = [cell.size for cell in cells]
    tips = [f"{cell.label}: {cell.size:,}" for cell in cells]
    unseen = result.headline.estimate - result.seen
    shows_unseen = math.isfinite(unseen) and context.add_toggle(
        "unseen", "Unseen", unseen <= _MAX_UNSEEN_RATIO * sizes[0]
    )
    if shows_unseen:
        sizes.append(round(unseen))
        tips.append(f"On no list: about {format_number(float(sizes[-1]))}")

    values = np.array(sizes, dtype=float)
    max_bar_height = max(6, list_count * 0.8)
    bar_tops = _BAR_BASELINE - max_bar_height * values / values.max()

    def build_bars(columns: slice, label: str) -> Bars:
        x = np.arange(values.size)[columns]
        texts = [format_number(value) for value in values[columns]]
        return Bars(
            x, _BAR_BASELINE, _BAR_WIDTH, bar_tops[columns], label=label, tooltip=tips[columns].__getitem__, texts=texts
        )

    items = [build_bars(slice(len(cells)), "Seen"), *_build_membership_matrix(cells, list_count, tips)]
    if shows_unseen:
        items.append(replace(build_bars(slice(len(cells), None), "Unseen, estimated"), color=ColorRole.ORANGE))

    x_axis = Axis("On these lists and no others", -0.6, values.size - 0.4, categories=[""] * values.size)
    row_names = [f"{name} ({size:,})" for name, size in zip(overlaps.names, overlaps.list_sizes, strict=True)]
    # The margin above the tallest bar holds its label and the legend.
    top = _BAR_BASELINE - max_bar_height * (1.1 + 0.012 * values.size) - list_count * 0.13 - 0.5
    y_axis = Axis("", top, list_count - 0.4, categories=row_names)
    caption = "Each bar counts those on just the lists dotted beneath it. The less they overlap, the more are unseen."
    if omitted_sizes := [cell.size for cell in all_cells[len(cells) :] if cell.size]:
        caption += f" Not shown: {sum(omitted_sizes):,} in {format_count(len(omitted_sizes), 'smaller overlap')}."
    columns = [
        TableColumn("Lists", [cell.label for cell in all_cells]),
        TableColumn("Seen", [cell.size for cell in all_cells]),
    ]
    keys = [str(cell.list_indices) for cell in all_cells]
    items += build_selection_ring(context, [str(cell.list_indices) for cell in cells], np.arange(values.size), bar_tops)
    table_caption = "The number on each combination of lists."
    table = CellTable(columns, keys, caption=table_caption, setting_key=context.point_setting_key)
    return Figure(f"Overlaps: {result.settings.description}", x_axis, y_axis, items, caption, tables=[table])


def _select_cells(cells: list[Cell]) -> list[Cell]:
    """Return all `cells` if they fit, or else the largest non-empty ones. They are ordered by decreasing size."""
    max_count = min(_MAX_COLUMNS, _MAX_LABEL_CHARACTERS // len(f"{cells[0].size:,} "))
    if len(cells) <= max_count:
        return cells
    return [cell for cell in cells[:max_count] if cell.size]


def _build_membership_matrix(cells: list[Cell], list_count: int, tips: list[str]) -> list[Item]:
    """Return a grid of rings with a column for each of `tips`, and joined dots on the lists of each cell."""
    grid_x = np.repeat(np.arange(len(tips)), list_count)
    grid_y = np.tile(np.arange(list_count), len(tips))
    dot_x, dot_y = np.array([(column, row) for column, cell in enumerate(cells) for row in cell.list_indices]).T
    first_rows, last_rows = np.array([(cell.list_indices[0], cell.list_indices[-1]) for cell in cells]).T
    columns = np.arange(len(cells))
    return [
        Points(grid_x, grid_y, symbol="ring", color=ColorRole.MUTED, size=6, tooltip=lambda index: tips[grid_x[index]]),
        Segments(columns, first_rows, columns, last_rows, color=ColorRole.TEXT),
        Points(dot_x, dot_y, color=ColorRole.TEXT, size=10, tooltip=lambda index: tips[dot_x[index]]),
    ]


def _draw_pairs(context: ViewContext, overlaps: OverlapTable) -> Figure:
    result = context.result
    rows = overlaps.estimate_from_pairs(context.confidence)
    if not rows:
        raise NothingToDrawError("It takes two lists with somebody on each to make a pair.")
    if len(rows) > _MAX_PAIRS:
        choices = {
            format_set(1 << index): name for index, name in enumerate(overlaps.names) if overlaps.list_sizes[index]
        }
        list_digit = context.add_choice("list", "Pairs with", choices)
        rows = [row for row in rows if list_digit in row.key]

    estimate = result.headline.estimate
    sizes = np.array([(row.estimate, row.lower, row.upper, estimate) for row in rows], dtype=float)
    low = float(sizes.min())
    high = replace_infinite(float(sizes[:, 2].max()), float(sizes[np.isfinite(sizes)].max()), 1.5)
    high = max(high, replace_infinite(estimate, 0))
    x_axis = build_size_axis(low, high, context.add_toggle("log", "Log axis", high > _MAX_LINEAR_AXIS_RATIO * low))
    y_axis = Axis("", -0.7, len(rows) - 0.3, categories=[row.label for row in rows])

    items = build_forest_items(
        rows, {row.key: float(index) for index, row in enumerate(rows)}, ColorRole.BLUE, Dash.SOLID, "", ""
    )
    # A pair is not a method, so a click on it selects nothing.
    items = [replace(item, keys=()) if isinstance(item, Marks) else item for item in items]
    if math.isfinite(estimate):
        label = f"All lists {result.estimate_text}"
        items.insert(0, Rule(estimate, label=label, color=ColorRole.ORANGE, dash=Dash.DASHED, width=1.5))
    title = f"Each pair alone, with exact {format_confidence(context.confidence)} intervals: {overlaps.describe()}"
    caption = (
        "Two lists that tend to find the same people give too low an estimate; two that avoid each other, too high."
    )
    table_caption = "The estimate from each pair of lists, if the two are independent."
    table = EstimateTable("Pair", rows, context.confidence, caption=table_caption, setting_key=None)
    return Figure(title, x_axis, y_axis, items, caption, tables=[table])
