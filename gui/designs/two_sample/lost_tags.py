"""The estimate as a function of tag retention, with the retention that the data support."""

import math

import numpy as np

from engine.designs.two_sample.tag_loss.model import TagLossModel
from engine.designs.two_sample.tag_loss.sample import TagCounts, build_model
from engine.formatting import format_confidence, format_interval, format_number, format_percent
from gui.figures.description import Axis, ColorRole, Dash, Figure, Item, Line, Points, Segments
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.common import SIZE_AXIS_LABEL
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.figures.views.result_tables import build_method_table

_POINT_COUNT = 101
_TABLE_RATES = np.arange(100, 25, -5) / 100


def draw(context: ViewContext) -> Figure:
    result = context.result
    headline, retention = result.headline, result.quantities["retention"]
    assert retention.estimate is not None and retention.lower is not None and retention.upper is not None
    if math.isinf(headline.estimate):
        raise NothingToDrawError("With no recaptures there is no estimate at any retention rate.")
    tags = result.get_capability(TagCounts)
    model = build_model([tags])
    min_rate = max(min(2 * retention.lower - 1, 0.8), 0)
    rates = np.linspace(min_rate, 1, _POINT_COUNT)
    sizes = model.estimate_size(rates)
    level = format_confidence(context.confidence)
    rate_interval = f"{format_percent(retention.lower)} to {format_percent(retention.upper)}"
    size_interval = format_interval(headline.lower, headline.upper)
    items: list[Item] = [
        Line(rates, sizes, label="Estimate at each rate", color=ColorRole.MUTED, dash=Dash.DASHED, width=1.5),
        Segments(
            [retention.lower, retention.estimate],
            [headline.estimate, headline.lower],
            [retention.upper, retention.estimate],
            [headline.estimate, headline.upper],
            label=f"{level} intervals",
            tooltip=lambda index: (rate_interval, size_interval)[index],
            is_pinnable=True,
        ),
        Points(
            [retention.estimate],
            [headline.estimate],
            size=11,
            label=f"Estimate {result.estimate_text}",
            is_pinnable=True,
        ),
        Points(
            [1.0],
            sizes[-1:],
            "ring",
            11,
            label=f"If no tag were lost: {format_number(sizes[-1])}",
            color=ColorRole.ORANGE,
        ),
    ]
    margin = 0.04 * (1 - min_rate)
    x_axis = Axis("Tag retention", min_rate - margin, 1 + margin, "percent")
    y_axis = Axis(SIZE_AXIS_LABEL, 0, 1.08 * min(max(headline.upper, sizes[-1]), 4 * sizes[-1]), "integer")
    caption = (
        f"A tag stays on with probability {format_percent(retention.estimate)} ({rate_interval}). Those that lost "
        f"every tag look unmarked, so ignoring them would raise the estimate by "
        f"{format_percent(max(round(sizes[-1]) / headline.estimate - 1, 0))}."
    )
    tables = [build_method_table(result, context.pins), _build_retention_table(model)]
    title = f"Lost tags: {tags.counts.describe()}"
    return Figure(title, x_axis, y_axis, items, caption, can_zoom_y=True, tables=tables)


def _build_retention_table(model: TagLossModel) -> CellTable:
    tagged = model.marked * model.compute_recognition_probability(_TABLE_RATES)
    columns = [
        TableColumn("Retention", _TABLE_RATES, format_percent),
        TableColumn("Marked that still have a tag", tagged),
        TableColumn("Estimate", model.estimate_size(_TABLE_RATES)),
    ]
    return CellTable(columns, name="By retention", caption="The estimate at each retention rate.", setting_key=None)
