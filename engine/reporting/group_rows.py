"""The rows of a result's totals, trend and subtotals."""

from dataclasses import replace

from engine.results.estimates import Row, Summary
from engine.results.result import Group, Result

TREND_KEYS = ("trend", "decline-probability", "change")
# Each subtotal of each period is a simulation of its own, of about 10 ms.
_MAX_SUBTOTALS_PER_HEADING = 200


def build_summary_row(name: str, summary: Summary) -> Row:
    """Return the headline, the number seen and the quantities of `summary`, labelled `name`."""
    return replace(Group(name, summary).to_row(), label=name, explanation="")


def list_trend_rows(result: Result) -> list[Row]:
    return [result.quantities[key] for key in TREND_KEYS if key in result.quantities]


def list_subtotal_headings(result: Result) -> list[str]:
    """Return the grouping columns that label every group, and have few enough subtotals to compute at once."""
    if result.subtotals is None or result.groups is None:
        return []
    groups = result.groups.members
    return [
        heading
        for heading in result.subtotals.headings
        if all(heading in group.labels for group in groups)
        and len({(group.labels[heading], group.period) for group in groups}) <= _MAX_SUBTOTALS_PER_HEADING
    ]


def list_subtotal_rows(result: Result, heading: str) -> list[tuple[str, Row]]:
    """Return the period (or "") and the row of each total over the groups that share a value under `heading`."""
    assert result.subtotals is not None
    rows = []
    for value, subtotal in result.subtotals.get_results(heading).items():
        if subtotal.periods is None:
            rows.append(("", build_summary_row(value, subtotal)))
        else:
            rows += [(period.name, build_summary_row(value, period.summary)) for period in subtotal.periods.members]
    return rows


def list_subtotal_trend_rows(result: Result, heading: str) -> list[Row]:
    """Return a row for each value under `heading` that has a trend, with the rate and the probability of a decline."""
    assert result.subtotals is not None
    return [
        Row(value, value, quantities=tuple(trend_rows[:2]))
        for value, subtotal in result.subtotals.get_results(heading).items()
        if (trend_rows := list_trend_rows(subtotal))
    ]
