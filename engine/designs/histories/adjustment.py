"""What individual covariates add to the analysis of the histories.

Covariates enter the headline only if a test shows that they have an effect. Otherwise they would only add variance,
since the headline model already allows for heterogeneity.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from engine.designs.histories import messages
from engine.designs.histories.covariate_models import (
    HUGGINS_MT,
    CovariateModel,
    CovariateModels,
    CovariateTest,
    list_categories,
    run_covariate_test,
)
from engine.designs.histories.huggins_rows import add_size_estimate
from engine.designs.histories.individuals import Individuals
from engine.designs.histories.strata import StratifiedMtbh, fit_stratified_mtbh
from engine.inference.model import FitStatus
from engine.loglinear.headline import FULL_MODEL_KEY
from engine.notes import render
from engine.progress import Progress, scale_progress
from engine.results.estimates import Headline, Row, index_by_key
from engine.results.result import Result
from engine.settings import Settings


@dataclass(frozen=True, eq=False)
class CovariateAdjustment:
    test: CovariateTest
    headline: Headline | None = None
    """None if the covariates do not enter the headline."""
    stratified: StratifiedMtbh | None = None
    """The fit behind `headline`, unless there are only two occasions."""

    def annotate(self, result: Result, *, has_default_headline: bool) -> Result:
        """Return `result` with the notes and the methods text about the covariates."""
        individuals = self.test.model.individuals
        notes = [*result.notes, *individuals.iter_notes()]
        if not individuals.covariates:
            return replace(result, notes=tuple(notes))
        names = self.test.covariate_names
        verdict = self.test.verdict
        method = result.method
        sentences = [render(messages.METHODS_HUGGINS, names=names, verdict=verdict)]
        if has_default_headline:
            template = messages.COVARIATES_IN_HEADLINE if self.headline else messages.COVARIATES_NOT_IN_HEADLINE
            notes.append(template.build(verdict=verdict, names=names, p_value=self.test.p_value))
            if self.stratified is not None:
                sentences.append(messages.METHODS_STRATIFIED_MTBH)
            elif self.headline is not None:
                method = replace(method, procedure="", references=())
                sentences.append(messages.METHODS_TWO_OCCASIONS)
        method = replace(method.with_sentences(*sentences), references=(*method.references, messages.HUGGINS_REFERENCE))
        return replace(result, notes=tuple(notes), method=method)

    def build_quantities(
        self, models: CovariateModels, chosen_key: str | None, result: Result, progress: Progress
    ) -> dict[str, Row]:
        """Return the size of each category and the effect of each covariate.

        `chosen_key` is the model that the user chose, if it gives the headline of `result`.
        """
        # With two occasions, Huggins's Mt has the assumptions of the default headline.
        default_key = HUGGINS_MT if self.test.model.occasion_count == 2 else None
        model = models.select_model(chosen_key or default_key)
        size_rows = self._build_size_rows(model, chosen_key, result, progress)
        if model is None:
            return index_by_key(*size_rows)
        return index_by_key(*size_rows, *model.iter_effect_rows(result.settings.z))

    def _build_size_rows(
        self, model: CovariateModel | None, chosen_key: str | None, result: Result, progress: Progress
    ) -> list[Row]:
        """The sizes come from Mtbh, unless the user chose `model` or Mtbh cannot be fitted."""
        individuals = self.test.model.individuals
        categories = [category for covariate in individuals.covariates for category in list_categories(covariate)]
        if not categories or not math.isfinite(result.headline.upper):
            return []
        if model is None or model.key != chosen_key:
            stratified = self.stratified or _try_fit_stratified(self.test.model, progress)
            if stratified is not None:
                return list(stratified.iter_size_rows(categories, result.headline, result.settings))
        if model is None or not individuals.has_recaptures:
            return []
        explanation = messages.HUGGINS_CATEGORY_SIZE.format(model=model.name)
        return [
            add_size_estimate(
                replace(row, explanation=explanation), model.fit, int(mask.sum()), result.settings.z, mask
            )
            for row, mask in categories
        ]


def fit_covariate_adjustment(individuals: Individuals, settings: Settings, progress: Progress) -> CovariateAdjustment:
    test = run_covariate_test(individuals, scale_progress(progress, 0, 0.3))
    if not test.is_significant:
        return CovariateAdjustment(test)
    if test.model.occasion_count == 2 and test.model.has_estimate:
        row = test.model.build_row(0, settings.z)
        headline = Headline.from_rows(row, row, messages.HUGGINS_METHOD)
        rounded = replace(headline, lower=math.floor(headline.lower), upper=math.ceil(headline.upper))
        return CovariateAdjustment(test, rounded)
    stratified = _try_fit_stratified(test.model, scale_progress(progress, 0.3, 1))
    if stratified is None:
        return CovariateAdjustment(test)
    return CovariateAdjustment(test, stratified.build_headline(settings), stratified)


def _try_fit_stratified(pilot: CovariateModel, progress: Progress) -> StratifiedMtbh | None:
    """Return None unless there are three occasions with captures, there is a recapture, and the fit converges."""
    if pilot.occasion_count < 3 or not pilot.individuals.has_recaptures:
        return None
    stratified = fit_stratified_mtbh(pilot, progress)
    return stratified if stratified.fit.status is FitStatus.CONVERGED else None


def insert_huggins_rows(rows: Mapping[str, Row], huggins_rows: Sequence[Row]) -> dict[str, Row]:
    """Insert `huggins_rows` after the headline's row, and recompute ΔAIC from the best model with an estimate."""
    headline_rows = [rows[FULL_MODEL_KEY]] if FULL_MODEL_KEY in rows else []
    merged = index_by_key(*headline_rows, *huggins_rows) | dict(rows)
    aics = [row.aic for row in merged.values() if row.aic and math.isfinite(row.estimate or math.nan)]
    best_aic = min(aics, default=0)
    return {key: row if row.aic is None else replace(row, delta_aic=row.aic - best_aic) for key, row in merged.items()}
