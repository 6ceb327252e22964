"""The Plan view of two samples: how many to mark and to catch for a target precision."""

import numpy as np

from engine.designs.two_sample.heterogeneity_plan import HeterogeneityPlan
from engine.designs.two_sample.planning import SampleSizes, TwoSamplePlan
from engine.errors import StudyError
from engine.formatting import format_confidence, format_number, format_percent
from engine.inference.calibration import EQUAL_CATCHABILITY
from engine.lincoln_petersen.analysis import TwoSample
from engine.numerics.arrays import FloatArray
from gui.figures.description import Axis, ColorRole, Dash, Figure, Item, Line, Points
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.context import ViewContext
from gui.figures.views.plan import add_precision_fields
from gui.figures.views.sensitivity import add_sd_field

_APPROXIMATION_POINT_COUNT = 120
_PROCEDURE = "The catch needed was found from the hypergeometric distribution of the number recaptured."
_HETEROGENEITY_PROCEDURE = (
    "To allow for heterogeneity, logit capture probability was taken to be normal across individuals, and the number "
    "recaptured to be normal about its expectation."
)


def draw(context: ViewContext) -> Figure:
    population_size, precision = add_precision_fields(context)
    marked = context.add_count_field("marked", "If you mark", _get_default_marked(context, population_size), minimum=1)
    mark_cost = _add_cost_field(context, "mark_cost", "Cost to mark")
    catch_cost = _add_cost_field(context, "catch_cost", "Cost to catch")
    is_field_data = context.optional_result is None or context.optional_result.settings.is_calibrated
    sd = add_sd_field(context, EQUAL_CATCHABILITY.typical_sds[1] if is_field_data else 0)
    if marked > population_size:
        raise StudyError("If you mark", f"{marked:,} is more than the guess at N.")

    plan = TwoSamplePlan(population_size, precision, context.confidence)
    marked_counts, caught_counts = plan.compute_trade_off(mark_cost / catch_cost, marked)
    costs = mark_cost * marked_counts + catch_cost * caught_counts
    cheapest = plan.evaluate_sample_sizes(marked_counts[costs.argmin()], caught_counts[costs.argmin()])
    chosen_index = np.searchsorted(marked_counts, marked)
    chosen = plan.evaluate_sample_sizes(marked_counts[chosen_index], caught_counts[chosen_index])

    title = f"Plan: within {precision * 100:g}% of an N near {population_size:,}"
    x_axis = Axis("Marked at first", marked_counts[0] / 1.1, marked_counts[-1] * 1.1, "integer", is_log=True)
    items = [*_build_curves(plan, marked_counts, caught_counts, costs), *_build_markers(chosen, cheapest)]
    columns = [
        TableColumn("Marked", marked_counts),
        TableColumn("Catch needed", caught_counts),
        TableColumn("Cost", costs),
    ]
    caption = _build_caption(plan, chosen, costs.min())
    procedure = _PROCEDURE
    max_catch = caught_counts.max()
    if sd > 0:
        heterogeneity_plan = HeterogeneityPlan(plan, sd)
        # The normal approximation can ask for less than the exact distribution does without heterogeneity.
        field_counts = np.maximum(heterogeneity_plan.compute_required_catch(marked_counts), caught_counts)
        label = f"Catch needed with an SD of {sd:g}"
        items.append(Line(marked_counts, field_counts, label=label, color=ColorRole.GREEN, dash=Dash.DASH_DOT))
        columns.append(TableColumn(label, field_counts))
        advice = _describe_heterogeneity(heterogeneity_plan, chosen, field_counts[chosen_index])
        caption = f"{advice} Without heterogeneity: {caption[0].lower()}{caption[1:]}"
        procedure += f" {_HETEROGENEITY_PROCEDURE}"
        max_catch = field_counts.max()
    y_axis = Axis("Caught later", caught_counts.min() / 1.2, max_catch * 1.2, "integer", is_log=True)
    table = CellTable(columns, caption="The catch needed for each number marked.", setting_key=None)
    return Figure(title, x_axis, y_axis, items, caption, can_zoom_y=True, tables=[table], procedure=procedure)


def _get_default_marked(context: ViewContext, population_size: int) -> int:
    """Return the number marked in the study or, if it has no data yet, a tenth of `population_size`."""
    result = context.optional_result
    sample = None if result is None else result.find_capability(TwoSample)
    if sample is None:
        return max(population_size // 10, 1)
    return min(sample.marked, population_size)


def _add_cost_field(context: ViewContext, key: str, label: str) -> float:
    cost = context.add_number_field(key, label, 1)
    if not 1e-9 < cost < 1e9:
        raise StudyError(label, "A cost must be more than zero and less than a billion.")
    return cost


def _build_curves(
    plan: TwoSamplePlan, marked_counts: FloatArray, caught_counts: FloatArray, costs: FloatArray
) -> list[Item]:
    def format_tooltip(index: int) -> str:
        cost = format_number(costs[index])
        return f"Mark {marked_counts[index]:,.0f}, catch {caught_counts[index]:,.0f}: cost {cost}"

    marked_grid = np.geomspace(marked_counts[0], marked_counts[-1], _APPROXIMATION_POINT_COUNT)
    return [
        Line(marked_counts, caught_counts, label="Catch needed, exact", is_pinnable=True),
        Points(marked_counts, caught_counts, size=4, tooltip=format_tooltip),
        Line(
            marked_grid,
            plan.compute_robson_regier_catch(marked_grid),
            label="Robson and Regier's rule",
            color=ColorRole.MUTED,
            dash=Dash.DASHED,
            width=1.5,
        ),
    ]


def _build_markers(chosen: SampleSizes, cheapest: SampleSizes) -> list[Item]:
    chosen_label = f"Mark {chosen.marked:,}, catch {chosen.caught:,}"
    cheapest_label = f"Cheapest: mark {cheapest.marked:,}, catch {cheapest.caught:,}"
    return [
        Points([chosen.marked], chosen.caught, "square", 10, label=chosen_label, color=ColorRole.TEXT),
        Points([cheapest.marked], cheapest.caught, "diamond", 14, label=cheapest_label, color=ColorRole.ORANGE),
    ]


def _build_caption(plan: TwoSamplePlan, chosen: SampleSizes, min_cost: float) -> str:
    approximate_catch = float(plan.compute_robson_regier_catch(chosen.marked))
    return (
        f"With {chosen.marked:,} marked, catch {chosen.caught:,} to be within "
        f"{plan.precision * 100:g}% in {format_confidence(plan.confidence)} of studies "
        f"(Robson and Regier: {approximate_catch:,.0f}). The probability of no recaptures is then "
        f"{format_percent(chosen.no_recapture_probability)}. The cheapest plan costs {format_number(min_cost)}."
    )


def _describe_heterogeneity(plan: HeterogeneityPlan, chosen: SampleSizes, required_catch: float) -> str:
    bias = -plan.compute_relative_bias(chosen.marked, chosen.caught)
    text = (
        f"With heterogeneity (SD {plan.sd:g}), marking {chosen.marked:,} and catching {chosen.caught:,} gives an "
        f"estimate about {abs(bias):.0%} too low"
    )
    if bias < plan.target.precision:
        return f"{text}, so catch {required_catch:,.0f}."
    return (
        f"{text}. More sampling will not help short of catching {required_catch / plan.target.population_size:.0%} of "
        "the population. Capture histories over five or more occasions would, since they can estimate heterogeneity."
    )
