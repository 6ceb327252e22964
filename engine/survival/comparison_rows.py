"""A ranked set of models as rows, effects and sentences. `z` is the normal quantile of the confidence level."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.inference.akaike import compute_akaike_weights
from engine.inference.wald import compute_wald_limits
from engine.progress import Progress
from engine.results.estimates import Row, Series, index_by_key
from engine.results.result import Result
from engine.survival import messages
from engine.survival.comparison import FittedModel, SurvivalComparison
from engine.survival.confidence_limits import add_probability_limits
from engine.survival.formulas import GROUP, PARAMETERS, ComparedTerms
from engine.survival.series import build_series

# An effect with a greater standard error than this, over its covariate's range on the logit scale, is diverging.
_MAX_EFFECT_SE = 20


def add_comparison(comparison: SurvivalComparison, result: Result, progress: Progress) -> Result:
    """Return `result` with a row for each model of the study's terms, their effects, and what they show."""
    z = result.settings.z
    models = comparison.rank_models(comparison.study_terms, progress)
    model_rows = zip(models, build_model_rows(comparison, models), strict=True)
    rows = {row.key: replace(row, series=_list_series(model, z)) for model, row in model_rows}
    # A pooled row of the same name is the same model.
    other_rows = {key: row for key, row in result.rows.items() if key not in rows}
    result = replace(result, rows=other_rows | rows)
    findings = describe_findings(comparison, comparison.study_terms, models, z)
    if not comparison.is_reported or not findings:
        return result
    method = result.method
    procedure = messages.describe_comparison(comparison.model_family, len(models))
    return replace(
        result,
        quantities={**result.quantities, **index_by_key(*list_best_effects(models, z))},
        method=replace(
            method,
            assumptions=" ".join([method.assumptions, procedure, *findings]),
            references=tuple(dict.fromkeys((*method.references, messages.LEBRETON_1992))),
        ),
    )


def build_model_rows(comparison: SurvivalComparison, models: Sequence[FittedModel]) -> list[Row]:
    """Return a row with the AIC of each of the ranked `models`."""
    aics = np.array([model.fit.aic for model in models])
    deltas = aics - np.fmin.reduce(aics)
    weights = compute_akaike_weights(aics)
    rows = []
    for model, delta, weight in zip(models, deltas.tolist(), weights.tolist(), strict=True):
        formula = model.formula
        row = Row(formula.key, f"{comparison.model_family} {formula.label}", messages.NOT_CONVERGED_EXPLANATION)
        if not math.isnan(delta):
            explanation = messages.describe_model(comparison.model_family, formula)
            row = replace(row, explanation=explanation, aic=model.fit.aic, delta_aic=delta, weight=weight)
        rows.append(row)
    return rows


def _list_series(model: FittedModel, z: float) -> tuple[Series, ...]:
    """With several strata, each series' key ends in a stratum's name."""
    series_by_stratum = build_series_by_stratum(model, z)
    if len(model.strata) == 1:
        return series_by_stratum[model.strata[0].name]
    return tuple(
        replace(series, key=f"{series.key}-{name}", label=f"{series.label}, {name}")
        for name, stratum_series in series_by_stratum.items()
        for series in stratum_series
    )


def build_series_by_stratum(model: FittedModel, z: float) -> dict[str, tuple[Series, ...]]:
    """Return the survival and capture of each stratum, by its name."""
    series_by_name = {}
    for stratum, estimates in zip(model.strata, model.fit.estimates, strict=True):
        with_limits = {key: add_probability_limits(*estimates[key], z) for key in PARAMETERS}
        shares_survival = not (model.formula.survival.by_time or model.formula.survival.covariates)
        series_by_name[stratum.name] = build_series(with_limits, stratum.schedule, shares_survival=shares_survival)
    return series_by_name


def iter_effects(model: FittedModel, z: float) -> Iterator[tuple[str, str, Row]]:
    """Yield the parameter, term and row of each effect of a group or a covariate, as a log odds ratio."""
    for block_index, (parameter, design) in enumerate(zip(PARAMETERS, model.designs, strict=True)):
        for weights, term, group_name, scale in design.effects:
            key = "-".join(filter(None, ("effect", parameter, term, group_name)))
            label = messages.format_effect_label(parameter, term, group_name, model.strata[0].name)
            row = Row(key, label, messages.EFFECT_NOT_ESTIMABLE.format(model=model.formula.label), math.nan)
            contrast, contrast_se = model.fit.estimate_contrast(block_index, weights)
            if contrast_se < _MAX_EFFECT_SE:
                estimate, se = contrast / scale, contrast_se / scale
                lower, upper = map(float, compute_wald_limits(estimate, se, z))
                explanation = messages.EFFECT_EXPLANATION.format(model=model.formula.label)
                row = Row(key, label, explanation, estimate, se, lower, upper)
            yield parameter, term, row


def list_best_effects(models: Sequence[FittedModel], z: float) -> list[Row]:
    """Return each additive effect, from the first of the ranked `models` that has it."""
    rows: dict[str, Row] = {}
    for model in models:
        for parameter, _, row in iter_effects(model, z):
            if not getattr(model.formula, parameter).has_interaction:
                rows.setdefault(row.key, row)
    return sorted(rows.values(), key=lambda row: not row.key.startswith("effect-survival"))


def describe_findings(
    comparison: SurvivalComparison, terms: ComparedTerms, models: Sequence[FittedModel], z: float
) -> list[str]:
    """Name the best of the ranked `models`, and compare the best with and without each of the `terms` for survival."""
    converged = [model for model in models if not math.isnan(model.fit.aic)]
    if len(converged) < 2:
        return []
    sentences = [messages.BEST_MODEL.format(model=converged[0].formula.label)]
    for term in comparison.available_terms:
        with_term = [model for model in converged if model.formula.survival.has_term(term)]
        without_term = [model for model in converged if not model.formula.survival.has_term(term)]
        if term in (terms.survival or ()) and with_term and without_term:
            effects = [row for *source, row in iter_effects(with_term[0], z) if source == ["survival", term]]
            single_effect = effects[0] if len(effects) == 1 and effects[0].se is not None else None
            group_names = [stratum.name for stratum in with_term[0].strata] if term == GROUP else []
            aic_gain = without_term[0].fit.aic - with_term[0].fit.aic
            sentences.append(messages.describe_support(term, aic_gain, single_effect, group_names))
    return sentences
