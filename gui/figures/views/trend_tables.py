"""The tables of the Trend view."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from engine.results.estimates import Row, Summary
from engine.results.periods import Periods
from engine.results.result import Groups, Result
from gui.figures.tables import CellTable, EstimateTable, TableColumn

_TREND_KEYS = ("trend", "decline-probability", "change")


def build_trend_table(rows: Sequence[Row], subtotals: Mapping[str, Result], confidence: float) -> EstimateTable:
    """Return the study's `rows`, and then the trend of each of `subtotals`, by value."""
    subtotal_rows = [
        replace(row, key=f"{value}: {row.key}", label=f"{value}: {row.label}")
        for value, result in subtotals.items()
        for row in result.quantities.values()
        if row.key in _TREND_KEYS
    ]
    all_rows = [*rows, *subtotal_rows]
    return EstimateTable(
        "Quantity",
        all_rows,
        confidence,
        keys_without_bar={row.key for row in all_rows},
        name="Trend",
        caption="The rate of change and the change between periods, as factors: 1 is no change.",
        setting_key=None,
    )


def build_site_table(groups: Groups, periods: Periods, quantity_key: str | None, label: str) -> CellTable:
    """Return a row for each site and one for the total, with a column for each period and the overall change.

    `quantity_key` selects one of the groups' quantities in place of their size.
    """
    values_by_site = defaultdict[str, dict[str | None, float]](dict)
    for group in groups.members:
        values_by_site[group.site][group.period] = _get_estimate(group.summary, quantity_key)
    totals = {period.name: _get_estimate(period.summary, quantity_key) for period in periods.members}
    names = periods.timeline.names
    rows = [[values.get(name, math.nan) for name in names] for values in values_by_site.values()]
    rows.append([totals[name] for name in names])
    columns = [TableColumn(name, [row[index] for row in rows]) for index, name in enumerate(names)]
    changes = [row[-1] / row[0] if row[0] else math.nan for row in rows]
    return CellTable(
        [
            TableColumn(groups.singular.capitalize(), [*values_by_site, "Total"]),
            *columns,
            TableColumn(f"Change, {names[0]} to {names[-1]}", changes),
        ],
        name="By group",
        caption=f"{label} by group and period. The total is over the groups sampled, and the change is a factor.",
        setting_key=None,
    )


def _get_estimate(summary: Summary, quantity_key: str | None) -> float:
    """Return 0 where nothing was seen, and NaN where there is no estimate."""
    if not summary.seen and math.isinf(summary.headline.estimate):
        return 0
    row = summary.headline if quantity_key is None else summary.quantities.get(quantity_key)
    return row.estimate if row and row.estimate is not None and math.isfinite(row.estimate) else math.nan
