"""The two tests of whether the strata can be pooled, and the table in which strata are merged."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from engine.designs.stratified.pooling import HomogeneityTest, MergedStrata
from engine.errors import SuggestedFix
from engine.formatting import format_confidence, format_number, format_p_value, format_percent
from engine.inference.proportions import compute_clopper_pearson_limits
from gui.designs.stratified.common import POOLED_ROW_KEYS
from gui.figures.description import Axis, ColorRole, Dash, Figure, Item, Points, Rule, Segments
from gui.figures.tables import CellTable, RowAction, TableColumn
from gui.figures.views.common import build_selection_ring
from gui.figures.views.context import ViewContext
from gui.figures.views.result_tables import build_method_table

_TESTS = {"mixing": "Complete mixing", "proportions": "Equal proportions"}
_PROCEDURE = (
    "Whether the strata could be pooled was tested by Pearson's chi-square, on the share recaptured from each release "
    "(complete mixing) and on the share marked in each catch (equal proportions)."
)


def draw(context: ViewContext) -> Figure:
    result = context.result
    merged = result.get_capability(MergedStrata)
    strata = merged.strata
    test_key = context.add_choice("test", "Test", _TESTS, as_buttons=True)
    if test_key == "mixing":
        test, names = merged.complete_mixing, strata.release_names
        successes, trials = strata.recaptured_by_release, strata.marked
        x_label, y_label, subject = "Release stratum", "Share recaptured", "every release is recaptured at one rate"
    else:
        test, names = merged.equal_proportions, strata.recovery_names
        successes, trials = strata.recaptured_by_recovery, strata.caught
        x_label, y_label, subject = "Recovery stratum", "Share marked", "every catch has the same share marked"

    x = np.flatnonzero(trials)
    shares = successes[x] / trials[x]
    lower, upper = compute_clopper_pearson_limits(successes[x], trials[x], context.confidence)
    pooled_share = successes.sum() / trials.sum()
    point_keys = [names[index] for index in x]

    def format_tooltip(index: int) -> str:
        return f"{names[x[index]]}: {successes[x[index]]:,.0f} of {trials[x[index]]:,.0f}"

    items: list[Item] = [
        Rule(
            pooled_share,
            False,
            label=f"Pooled {format_percent(pooled_share)}",
            color=ColorRole.ORANGE,
            dash=Dash.DASHED,
        ),
        Segments(x, lower, x, upper, label=f"{format_confidence(context.confidence)} interval", color=ColorRole.SKY),
        Points(x, shares, size=6, tooltip=format_tooltip, keys=point_keys),
        *build_selection_ring(context, point_keys, x, shares),
    ]
    if context.selected_key in POOLED_ROW_KEYS:
        items.append(Rule(pooled_share, False, color=ColorRole.GOLD, width=2.5, is_highlight=True))
    elif context.selected_key in result.rows:
        # The other methods give each stratum its own rate.
        items.append(Points(x, shares, size=9, color=ColorRole.GOLD, is_highlight=True))
    caption = f"The pooled estimate is safe if {subject}, or if the other test passes. {_describe_test(test)}"
    return Figure(
        f"{_TESTS[test_key]}: {result.settings.description}",
        Axis(x_label, -0.6, len(names) - 0.4, categories=names),
        Axis(y_label, 0, 1.08 * (min(upper.max(), 2 * shares.max()) or 1), "percent"),
        items,
        caption,
        can_zoom_y=True,
        tables=[
            _build_release_table(context, merged),
            _build_test_table(context, merged),
            build_method_table(result, context.pins),
        ],
        procedure=_PROCEDURE,
    )


def _describe_test(test: HomogeneityTest) -> str:
    if math.isnan(test.p_value):
        return "One stratum cannot be tested."
    statistic, p_value = format_number(test.statistic), format_p_value(test.p_value)
    return f"Chi-square is {statistic} on {test.degrees_of_freedom} df ({p_value})."


def _build_release_table(context: ViewContext, merged: MergedStrata) -> CellTable:
    strata = merged.strata
    shares = np.where(strata.marked > 0, strata.recaptured_by_release / np.maximum(strata.marked, 1), np.nan)
    columns = [
        TableColumn("Release stratum", strata.release_names),
        TableColumn("Marked", strata.marked),
        TableColumn("Recaptured", strata.recaptured_by_release),
        TableColumn("Share recaptured", shares, format_percent),
    ]
    return CellTable(
        columns,
        strata.release_names,
        name="Releases",
        caption="The release strata, as Darroch's estimate and the tests use them.",
        hint="Select two or more to merge them. The reported model needs no merging, and does not change.",
        setting_key=context.point_setting_key,
        actions=[
            RowAction("Merge", partial(_build_merge_fix, merged)),
            RowAction("Unmerge", partial(_build_unmerge_fix, merged)),
        ],
    )


def _build_merge_fix(merged: MergedStrata, row_indices: Sequence[int]) -> SuggestedFix | None:
    if len(row_indices) < 2:
        return None
    return SuggestedFix("Merge", {"merged_strata": merged.list_merges([row_indices])})


def _build_unmerge_fix(merged: MergedStrata, row_indices: Sequence[int]) -> SuggestedFix | None:
    merges = merged.list_merges()
    selected = [list(merged.members[index]) for index in row_indices]
    remaining = [names for names in merges if names not in selected]
    return None if remaining == merges else SuggestedFix("Unmerge", {"merged_strata": remaining or None})


def _build_test_table(context: ViewContext, merged: MergedStrata) -> CellTable:
    tests = merged.complete_mixing, merged.equal_proportions
    columns = [
        TableColumn("Test", list(_TESTS.values())),
        TableColumn("Chi-square", [test.statistic for test in tests]),
        TableColumn("df", [test.degrees_of_freedom for test in tests]),
        TableColumn(
            "p",
            [test.p_value for test in tests],
            lambda p_value: format_p_value(p_value).removeprefix("p ").removeprefix("= "),
        ),
    ]
    caption = "The tests of pooling. It is safe if either p is above 0.05."
    return CellTable(columns, list(_TESTS), name="Tests", caption=caption, setting_key=context.get_setting_key("test"))
