"""A study of capture histories, from its inputs to its result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.cache import Cache
from engine.design import Analysis
from engine.designs.histories import messages
from engine.designs.histories.adjustment import CovariateAdjustment, fit_covariate_adjustment, insert_huggins_rows
from engine.designs.histories.closure import ClosureTest, check_closure
from engine.designs.histories.covariate_models import HUGGINS_VARIANTS, CovariateModels, fit_covariate_models
from engine.designs.histories.covariates import build_individuals
from engine.designs.histories.estimators import (
    build_model_rows,
    estimate_capture_probability,
    fit_loglinear_models,
    fit_mtbh_headlines,
    fit_simulated_headlines,
)
from engine.designs.histories.individuals import Individuals
from engine.designs.histories.schema import HistoriesInputs
from engine.designs.histories.simulation import CovariateSimulator
from engine.designs.histories.sufficient_statistics import SufficientStatistics
from engine.groups.fitting import GroupFits
from engine.inference.calibration import EQUAL_CATCHABILITY, MODELLED_HETEROGENEITY, Calibration
from engine.loglinear import grouping
from engine.loglinear.grouping import reduce_records_to_two_samples
from engine.loglinear.headline import (
    CLOSED_POPULATION_ASSUMPTIONS,
    FULL_MODEL_KEY,
    RCAPTURE_REFERENCE,
    apply_average_headline,
    apply_chosen_headline,
    build_few_recaptures_notes,
)
from engine.loglinear.notes import build_comparison_notes, build_wider_interval_notes
from engine.loglinear.records import Records, build_records
from engine.loglinear.report import ModelDetails
from engine.loglinear.schema import OCCASION_DIGITS, complete_names
from engine.loglinear.simulation import RUNS_PER_BATCH, ModelSimulator, StateTransitions
from engine.numerics.factorials import compute_stirling_remainder
from engine.progress import Progress, scale_progress
from engine.results.calibrated import with_derived_quantities
from engine.results.confidence_curve import BuildHeadline, ConfidenceCurve
from engine.results.estimates import NO_HEADLINE, Headline, index_by_key
from engine.results.result import MethodDescription, Result
from engine.settings import Settings

# With more occasions, simulated studies are slow to fit, so they are fewer and not batched.
_MAX_OCCASIONS_FOR_BATCHING = 20
_DEFAULT_RUN_COUNT = 100
_REDUCED_RUN_COUNT = 20


@dataclass(frozen=True, eq=False)
class HistoriesDetails(ModelDetails):
    closure: ClosureTest


@dataclass(frozen=True, eq=False)
class HeadlineFit:
    """What `Histories.fit` passes to `Histories.compare_models`."""

    result: Result
    """With the default headline, if it could be fitted, and without the text about covariates."""
    statistics: SufficientStatistics
    closure: ClosureTest
    adjustment: CovariateAdjustment | None


@dataclass(frozen=True)
class Histories:
    records: Records
    model: str | None = None
    """The key of the row that the user chose as the headline."""
    individuals: Individuals | None = None
    """None unless the study lists each animal."""

    def describe(self) -> str:
        return messages.describe_sample(self.records.seen, len(self.records.names))

    def fit(self, settings: Settings, progress: Progress) -> Result:
        """Return the Mtbh headline with the other models pending, or the complete result if the headline needs them."""
        headline_fit = self._fit_default_headline(settings, progress)
        result = headline_fit.result
        if self.model is not None or FULL_MODEL_KEY not in result.rows:
            return self.compare_models(headline_fit, progress)
        if headline_fit.adjustment is not None:
            result = headline_fit.adjustment.annotate(result, has_default_headline=True)
        return replace(result, pending_comparison=lambda _, progress: self.compare_models(headline_fit, progress))

    def compare_models(self, headline_fit: HeadlineFit, progress: Progress) -> Result:
        """Return the complete result: every other model, the simulator, and the headline that the user chose."""
        result, statistics, adjustment = headline_fit.result, headline_fit.statistics, headline_fit.adjustment
        if adjustment is not None:
            covariate_models = fit_covariate_models(adjustment.test, scale_progress(progress, 0, 0.3))
            result = replace(result, capabilities=(*result.capabilities, covariate_models))
        result = self._add_loglinear_models(result, headline_fit, scale_progress(progress, 0.3, 0.9))
        result = self._add_simulator(result)
        # If covariates enter the headline, notes on the models without them are irrelevant.
        if adjustment is None or adjustment.headline is None:
            result = self._finalize_default_headline(result, statistics, scale_progress(progress, 0.9, 0.9))
        if adjustment is None:
            result = apply_chosen_headline(result, self.model)
        else:
            result = self._add_covariate_results(result, statistics, adjustment, scale_progress(progress, 0.9, 1))
        if result.likelihood is not None:
            # The two-sample analysis has supplied the capture probability.
            return result
        return _with_capture_probability(result, statistics)

    def _fit_default_headline(self, settings: Settings, progress: Progress) -> HeadlineFit:
        statistics = SufficientStatistics.from_records(self.records, scale_progress(progress, 0, 0.05))
        closure = check_closure(self.records, scale_progress(progress, 0.05, 0.25))
        adjustment = headline = None
        build_headline: BuildHeadline | None = None
        if self.individuals is not None:
            adjustment = fit_covariate_adjustment(self.individuals, settings, scale_progress(progress, 0.25, 0.8))
            headline = adjustment.headline
            if adjustment.stratified is not None:
                build_headline = adjustment.stratified.build_headline
        if headline is None:
            (build_headline,) = fit_mtbh_headlines([statistics], scale_progress(progress, 0.8, 1))
            headline = None if build_headline is None else build_headline(settings)

        data = messages.METHODS_DATA.format(seen=statistics.seen, occasion_count=statistics.occasion_count)
        result = Result(
            settings=settings,
            method=MethodDescription(
                data, messages.METHODS_PROCEDURE, CLOSED_POPULATION_ASSUMPTIONS, (RCAPTURE_REFERENCE,)
            ),
            seen=statistics.seen,
            headline=NO_HEADLINE,
            notes=tuple(closure.build_notes()),
            capabilities=(self.records,) if build_headline is None else (self.records, ConfidenceCurve(build_headline)),
        )
        if headline is not None:
            result = replace(
                result,
                headline=headline,
                notes=(*result.notes, *build_few_recaptures_notes(headline, statistics.seen, statistics.capture_count)),
            )
            result = _with_capture_probability(result, statistics)
            # With two occasions, the headline comes from Huggins's Mt and not from Mtbh.
            if grouping.reduce_to_two_samples(statistics.caught, statistics.seen) is None:
                result = replace(result, rows=index_by_key(headline.to_row(FULL_MODEL_KEY, *messages.MTBH)))
        return HeadlineFit(result, statistics, closure, adjustment)

    def _add_loglinear_models(self, result: Result, headline_fit: HeadlineFit, progress: Progress) -> Result:
        statistics = headline_fit.statistics
        comparison = fit_loglinear_models(statistics, scale_progress(progress, 0, 0.5))
        details = HistoriesDetails(comparison, np.array([0, *statistics.frequencies], float), str, headline_fit.closure)
        saturated_log_likelihood = float(-compute_stirling_remainder(self.records.counts.astype(float)).sum())
        rows = build_model_rows(
            comparison, statistics, saturated_log_likelihood, result.settings, scale_progress(progress, 0.5, 1)
        )
        return replace(result, rows={**result.rows, **rows}, capabilities=(details, *result.capabilities))

    def _add_simulator(self, result: Result) -> Result:
        """Simulate from one of Huggins's models if there are covariates, or else from the best log-linear model."""
        covariate_models = result.find_capability(CovariateModels)
        if covariate_models is not None and covariate_models.individuals.covariates:
            model = covariate_models.select_model(self.model)
            if model is not None:
                fit_headline = partial(self._fit_simulated_individuals, result.settings)
                return replace(result, simulator=CovariateSimulator(model, fit_headline))
        details = result.get_capability(HistoriesDetails)
        if not details.model_indices:
            return result
        t = len(self.records.names)
        is_short = t <= _MAX_OCCASIONS_FOR_BATCHING
        run_count = _DEFAULT_RUN_COUNT if is_short else _REDUCED_RUN_COUNT
        batch_size = RUNS_PER_BATCH if is_short and self.model is None else 1
        fit_headlines = partial(fit_simulated_headlines, self.model, result.settings)
        simulator = ModelSimulator(
            details.comparison, StateTransitions.from_occasion_count(t), fit_headlines, run_count, batch_size
        )
        return replace(result, simulator=simulator)

    def _finalize_default_headline(
        self, result: Result, statistics: SufficientStatistics, progress: Progress
    ) -> Result:
        """Supply a headline where Mtbh gave none, or else add the notes that compare it with the other models."""
        if grouping.reduce_to_two_samples(statistics.caught, statistics.seen) is not None:
            two_sample_result = grouping.apply_two_sample_headline(result, self.records, progress)
            if isinstance(result.simulator, CovariateSimulator):
                return replace(two_sample_result, simulator=result.simulator)
            return two_sample_result
        details = result.get_capability(HistoriesDetails)
        if not result.has_headline:
            return apply_average_headline(result, details.comparison.has_recaptures)
        notes = [*result.notes, *build_comparison_notes(details.comparison)]
        if self.model is None:
            notes += build_wider_interval_notes(result, details, messages.WIDER_INTERVAL_REASON)
        return replace(result, notes=tuple(notes))

    def _add_covariate_results(
        self, result: Result, statistics: SufficientStatistics, adjustment: CovariateAdjustment, progress: Progress
    ) -> Result:
        """Add the rows of Huggins's models, apply the user's choice of headline, and add what depends on it."""
        models = result.get_capability(CovariateModels)
        default_headline = result.headline
        poisson_constant = statistics.compute_poisson_constant(float(statistics.seen))
        rows = insert_huggins_rows(result.rows, list(models.iter_rows(poisson_constant, result.settings.z)))
        result = apply_chosen_headline(replace(result, rows=rows), self.model)
        has_default_headline = result.headline is default_headline
        quantities = adjustment.build_quantities(models, None if has_default_headline else self.model, result, progress)
        result = replace(result, quantities={**result.quantities, **quantities})
        return adjustment.annotate(result, has_default_headline=has_default_headline)

    def _fit_simulated_individuals(self, settings: Settings, individuals: Individuals, progress: Progress) -> Headline:
        sample = Histories(Records.from_individuals(individuals.present, self.records.names), self.model, individuals)
        return sample.fit(settings, progress).headline


def _with_capture_probability(result: Result, statistics: SufficientStatistics) -> Result:
    return with_derived_quantities(
        result, partial(estimate_capture_probability, statistics, result.settings.confidence)
    )


def build_sample(inputs: HistoriesInputs) -> Histories:
    """Raises `StudyError` if the fields of `inputs` are inconsistent."""
    if inputs.animals is None and inputs.covariates is None:
        return Histories(build_records(inputs.histories, inputs.names, OCCASION_DIGITS), inputs.model)
    if inputs.animals is None:
        template = messages.ANIMALS_NOT_A_LIST if inputs.histories is None else messages.HISTORIES_WITH_COVARIATES
        raise template.build()
    if inputs.histories is not None:
        raise messages.HISTORIES_WITH_ANIMALS.build()
    individuals = build_individuals(inputs.animals, inputs.covariates or {}, fill_missing=inputs.fill_missing)
    names = complete_names(inputs.names, inputs.animals.shape[1], OCCASION_DIGITS)
    return Histories(Records.from_individuals(inputs.animals, names), inputs.model, individuals)


def fit_groups(samples: Sequence[Histories], settings: Settings, cache: Cache, progress: Progress) -> GroupFits:
    """Each group has separate covariate effects. The pooled records, which can only widen the interval of the total,
    are fitted without covariates."""
    if all(sample.individuals is None for sample in samples):
        return grouping.fit_groups(samples, settings, cache, progress)
    pooled_model = None if samples[0].model in HUGGINS_VARIANTS else samples[0].model
    return grouping.fit_and_pool(samples, Histories(samples[0].records, pooled_model), settings, cache, progress)


def select_calibration(sample: Histories) -> Calibration:
    """With only two occasions the headline is the two-sample one, which models no heterogeneity."""
    if reduce_records_to_two_samples(sample.records) is not None:
        return EQUAL_CATCHABILITY
    return MODELLED_HETEROGENEITY.with_sampling(len(sample.records.names))


ANALYSIS = Analysis(build_sample, fit_groups, select_calibration=select_calibration)
