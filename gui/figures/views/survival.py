"""Does survival differ? The models of the ticked terms by AIC, and one model's curve for each group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.formatting import format_confidence, format_percent
from engine.numerics.arrays import FloatArray
from engine.reporting.tables import build_occasion_rows
from engine.results.estimates import Row, Series
from engine.survival import messages
from engine.survival.comparison import FittedModel, SurvivalComparison
from engine.survival.comparison_rows import (
    build_model_rows,
    build_series_by_stratum,
    describe_findings,
    iter_effects,
    list_best_effects,
)
from engine.survival.formulas import PARAMETERS, ComparedTerms
from gui.figures.description import Axis, Figure, Item, Line, Points, Segments, get_line_style
from gui.figures.tables import EstimateTable, Table
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.figures.views.time_axis import (
    MAX_SPARSE_OCCASIONS,
    build_time_axis,
    find_series,
    get_axis_label,
    get_noun,
    locate_entries,
)

_MAX_CURVES = 8
_MAX_EFFECT_COLUMNS = 3
_MAX_MENU_MODELS = 60
_MIN_AXIS_SPAN = 0.01
# The groups' points are spread over this fraction of the shortest interval, so that their bars do not overlap.
_DODGE_FRACTION = 0.08


def draw(context: ViewContext) -> Figure:
    result = context.result
    z = result.settings.z
    comparison = result.get_capability(SurvivalComparison)
    terms = _choose_terms(context, comparison)
    parameter = context.add_choice("show", "Show", {name: name.capitalize() for name in PARAMETERS}, as_buttons=True)
    models = comparison.rank_models(terms, context.progress)
    model, is_best_with_groups = _choose_model(context, models, parameter)

    series_by_stratum = build_series_by_stratum(model, z)
    curves = {name: series for name, each in series_by_stratum.items() if (series := find_series(each, parameter))}
    if not curves:
        raise NothingToDrawError(f"{model.formula.label} cannot estimate {parameter} from these data.")
    reference = max(curves.values(), key=lambda series: len(series.occasions))
    x_axis, occasion_x = build_time_axis(reference.occasions, reference.times, reference.unit, get_noun(result))
    items: list[Item] = []
    curve_count = min(len(curves), _MAX_CURVES)
    for index, (name, series) in enumerate(list(curves.items())[:curve_count]):
        offset = (index - (curve_count - 1) / 2) * _DODGE_FRACTION * np.diff(occasion_x).min()
        x = _locate_occasions(series, reference, occasion_x) + offset
        items += _build_curve_items(series, x, name or model.formula.label, index)

    sentences = [f"Bars are {format_confidence(context.confidence)} intervals."]
    if is_best_with_groups:
        sentences.append(f"This is the best model in which {parameter} differs between groups.")
    if len(curves) > curve_count:
        sentences.append(f"The first {curve_count} of {len(curves)} groups are drawn.")
    sentences += describe_findings(comparison, terms, models, z)
    return Figure(
        f"{parameter.capitalize()} under {model.formula.label}: {result.settings.description}",
        x_axis,
        _build_probability_axis(reference, list(curves.values())[:curve_count]),
        items,
        " ".join(sentences),
        hint="Tick what survival and capture may depend on.",
        can_zoom_y=True,
        tables=_build_tables(context, comparison, models, model, series_by_stratum),
        procedure=_describe_procedure(comparison, terms, models),
    )


def _build_probability_axis(reference: Series, curves: Sequence[Series]) -> Axis:
    """The axis ends at 1. It starts above 0 if every interval is near 1, as those of a daily or monthly rate are."""
    min_lower = min(entry.lower or 0 for series in curves for entry in series.entries if entry)
    low = max(1 - 2 * max(1 - min_lower, _MIN_AXIS_SPAN), 0)
    return Axis(get_axis_label(reference), low, 1 + 0.04 * (1 - low), "percent")


def _choose_terms(context: ViewContext, comparison: SurvivalComparison) -> ComparedTerms:
    """Declare a box for each parameter and term. Those of the study's own comparison start ticked."""
    defaults = comparison.study_terms
    survival, capture = (
        frozenset(
            term
            for term in comparison.available_terms
            if context.add_toggle(f"{parameter}_{term}", f"{parameter.capitalize()} by {term}", term in (ticked or ()))
        )
        for parameter, ticked in zip(PARAMETERS, (defaults.survival, defaults.capture), strict=True)
    )
    interactions = comparison.allows_interactions and context.add_toggle(
        "interactions", "Interactions with group", bool(defaults.interactions)
    )
    return ComparedTerms(survival, capture, interactions)


def _choose_model(context: ViewContext, models: Sequence[FittedModel], parameter: str) -> tuple[FittedModel, bool]:
    """Return the selected model, or else the best one that has a curve for each group.

    The flag is whether that default passed over a better model.
    """
    model = next((model for model in models if model.formula.key == context.selected_key), None)
    is_passed_over = False
    if model is None:
        model = next((model for model in models if getattr(model.formula, parameter).by_group), models[0])
        is_passed_over = model is not models[0]
    options = {each.formula.key: each.formula.label for each in (*models[:_MAX_MENU_MODELS], model)}
    context.add_row_menu("Model", options, model.formula.key)
    return model, is_passed_over


def _locate_occasions(series: Series, reference: Series, reference_x: FloatArray) -> FloatArray:
    """Return the x of each occasion of `series`: that of the same name in `reference`, or else in the same order."""
    x_by_name = dict(zip(reference.occasions, reference_x.tolist(), strict=True))
    if series.occasions != reference.occasions and x_by_name.keys() >= set(series.occasions):
        return np.array([x_by_name[name] for name in series.occasions])
    return reference_x[: len(series.occasions)]


def _build_curve_items(series: Series, occasion_x: FloatArray, label: str, index: int) -> list[Item]:
    x, entry_labels, (estimates, lower, upper) = locate_entries(series, occasion_x)
    color, dash = get_line_style(index)
    is_sparse = x.size <= MAX_SPARSE_OCCASIONS

    def format_tooltip(point: int) -> str:
        interval = f"{format_percent(lower[point])} to {format_percent(upper[point])}"
        return f"{label}, {entry_labels[point]}: {format_percent(estimates[point])} ({interval})"

    return [
        Segments(x, lower, x, upper, color=color, width=1.5 if is_sparse else 0.5, layer=label),
        Line(x, estimates, label=label, color=color, dash=dash, layer=label, is_pinnable=True),
        Points(x, estimates, size=8 if is_sparse else 4, color=color, layer=label, tooltip=format_tooltip),
    ]


def _build_tables(
    context: ViewContext,
    comparison: SurvivalComparison,
    models: Sequence[FittedModel],
    drawn_model: FittedModel,
    series_by_stratum: Mapping[str, Sequence[Series]],
) -> list[Table]:
    z, confidence = context.result.settings.z, context.confidence
    effects = list_best_effects(models, z)
    effect_keys = [row.key for row in effects if row.key.startswith("effect-survival")][:_MAX_EFFECT_COLUMNS]
    model_rows = []
    for model, row in zip(models, build_model_rows(comparison, models), strict=True):
        own_effects = {effect.key: effect for *_, effect in iter_effects(model, z)}
        parameter_count = Row("parameters", "Parameters", estimate=model.fit.parameter_count if row.aic else None)
        quantities = (parameter_count, *(own_effects[key] for key in effect_keys if key in own_effects))
        model_rows.append(replace(row, label=model.formula.label, quantities=quantities))
    caption = (
        f"{comparison.model_family} models by AIC, where lower is better. φ is survival and p is capture; (.) is "
        "constant, g is group and t is time."
    )
    if effect_keys:
        caption += " An effect is a log odds ratio."
    tables: list[Table] = [
        EstimateTable(
            "Model", model_rows, confidence, name="Models", caption=caption, hint="Select a model to draw it."
        )
    ]
    if effects:
        drawn_effects = {row.key: row for *_, row in iter_effects(drawn_model, z)}
        rows = list(({row.key: row for row in effects} | drawn_effects).values())
        caption = f"Log odds ratios, under {drawn_model.formula.label} or else the best model that has the effect."
        keys = [row.key for row in rows]
        tables.append(
            EstimateTable("Effect", rows, confidence, keys, name="Effects", caption=caption, setting_key=None)
        )
    occasion_rows = [
        replace(row, key=f"{name} {row.key}", label=f"{name}, {row.label}") if len(series_by_stratum) > 1 else row
        for name, series in series_by_stratum.items()
        for row in build_occasion_rows(Row("", "", series=tuple(series)))
    ]
    noun = get_noun(context.result)
    caption = f"The estimates of {drawn_model.formula.label}, with {format_confidence(confidence)} intervals."
    return [
        *tables,
        EstimateTable(
            noun.capitalize(), occasion_rows, confidence, name=f"By {noun}", caption=caption, setting_key=None
        ),
    ]


def _describe_procedure(comparison: SurvivalComparison, terms: ComparedTerms, models: Sequence[FittedModel]) -> str:
    """Empty if the result's own methods describe the same models."""
    if comparison.is_reported and terms == comparison.study_terms:
        return ""
    return messages.describe_comparison(comparison.model_family, len(models))
