"""Observed against fitted counts under one log-linear model. Each design chooses the cells in its own `fit_checks`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.formatting import format_number
from engine.numerics.arrays import BoolArray
from gui.figures.description import Axis, Bars, ColorRole, Dash, Figure, Item, Points, Rule
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.common import build_selection_ring
from gui.figures.views.context import ViewContext
from gui.figures.views.models import build_model_tables, get_selected_model

_MODE_OPTIONS = {"counts": "Counts", "residuals": "Residuals"}
_RESIDUAL_LIMIT = 2
_MIN_EXPECTED_COUNT = 0.2


@dataclass(frozen=True)
class CellLayout:
    """The cells to show. The three lists have one entry for each."""

    states: list[int]
    """Indices into `ModelDetails.observed`."""
    x: list[int]
    labels: list[str]
    x_axis: Axis
    is_pinnable: bool
    """Whether each x means the same cell for every result, so that another result's counts can be overlaid."""


def draw_fit_checks(context: ViewContext, layout_cells: Callable[[BoolArray], CellLayout]) -> Figure:
    """`layout_cells` receives, for each state, whether its observed or expected count is large enough to show."""
    details, row = get_selected_model(context)
    mode = context.add_choice("show", "Show", _MODE_OPTIONS, as_buttons=True)
    model_name = details.format_name(row.key)
    expected = details.compute_expected_counts(row.key)
    cells = layout_cells((details.observed > 0) | (expected > _MIN_EXPECTED_COUNT))
    observed = details.observed[cells.states]
    fitted = expected[cells.states]
    residuals = details.compute_residuals(expected)[cells.states]

    def format_tooltip(index: int) -> str:
        return f"{cells.labels[index]}: {observed[index]:,.0f} seen, {format_number(round(fitted[index], 2))} fitted"

    items: list[Item]
    if mode == "counts":
        items = [
            Bars(cells.x, observed, label="Observed", tooltip=format_tooltip),
            Points(
                cells.x,
                fitted,
                "diamond",
                size=10 if len(cells.states) < 40 else 5,
                label=f"Fitted by {model_name}",
                color=ColorRole.ORANGE,
                tooltip=format_tooltip,
                is_pinnable=cells.is_pinnable,
            ),
        ]
        y_axis = Axis("Number seen", 0, 1.1 * max(observed.max(), fitted.max()), "integer")
    else:
        items = [Bars(cells.x, residuals, label=f"Observed less fitted by {model_name}", tooltip=format_tooltip)]
        for limit, label in ((_RESIDUAL_LIMIT, "Two standard deviations"), (-_RESIDUAL_LIMIT, "")):
            items.append(
                Rule(limit, is_vertical=False, label=label, color=ColorRole.MUTED, dash=Dash.DASHED, width=1.2)
            )
        y_limit = 1.1 * max(np.abs(residuals).max(), _RESIDUAL_LIMIT + 0.5)
        y_axis = Axis("Deviance residual", -y_limit, y_limit)
    keys = list(map(str, cells.states))
    items += build_selection_ring(context, keys, cells.x, observed if mode == "counts" else residuals)
    outlier_count = int(np.count_nonzero(np.abs(residuals) > _RESIDUAL_LIMIT))
    verb = "is" if outlier_count < 2 else "are"
    caption = (
        f"Under {model_name}, {outlier_count or 'none'} of {len(cells.states)} counts {verb} "
        "over two standard deviations out."
    )
    columns = [
        TableColumn("Cell", cells.labels),
        TableColumn("Observed", observed),
        TableColumn("Fitted", fitted, "{:,.1f}".format),
        TableColumn("Deviance residual", residuals, "{:z.2f}".format),
    ]
    table_caption = f"The counts that {model_name} expects."
    table = CellTable(columns, keys, name="Counts", caption=table_caption, setting_key=context.point_setting_key)
    title = f"Observed and fitted: {context.result.settings.description}"
    return Figure(title, cells.x_axis, y_axis, items, caption, tables=[table, *build_model_tables(context)])
