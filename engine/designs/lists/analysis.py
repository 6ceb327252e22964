"""A study of overlapping lists, from its inputs to its result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from engine.design import Analysis
from engine.designs.lists import messages, terms
from engine.designs.lists.dependence import LogLinearPosterior, fit_bayesian_loglinear, fit_hierarchical_model
from engine.designs.lists.fitting import compute_saturated_log_likelihood
from engine.designs.lists.overlaps import OverlapTable
from engine.designs.lists.recoding import apply_recoding
from engine.designs.lists.schema import ListsInputs
from engine.designs.lists.search import MAX_STEPS, SearchStatus, search_models
from engine.errors import quote_value
from engine.inference.calibration import MODELLED_HETEROGENEITY, TWO_LISTS, Calibration
from engine.loglinear.comparison import ModelComparison
from engine.loglinear.grouping import (
    apply_two_sample_headline,
    fit_full_model_in_batches,
    fit_groups,
    reduce_records_to_two_samples,
    reduce_to_two_samples,
)
from engine.loglinear.headline import (
    FULL_MODEL_KEY,
    apply_average_headline,
    apply_chosen_headline,
    build_few_recaptures_notes,
    build_prediction_headline,
)
from engine.loglinear.messages import CLOSED_POPULATION_ASSUMPTIONS, RCAPTURE_REFERENCE
from engine.loglinear.notes import build_comparison_notes, build_wider_interval_notes
from engine.loglinear.records import Records, build_records
from engine.loglinear.report import ModelDetails, build_comparison_rows
from engine.loglinear.schema import LIST_DIGITS
from engine.loglinear.simulation import RUNS_PER_BATCH, ModelSimulator, SimulatedCounts, StateTransitions
from engine.notes import Note
from engine.numerics.arrays import BoolArray
from engine.progress import Progress, scale_progress
from engine.results.calibrated import with_derived_quantities
from engine.results.confidence_curve import ConfidenceCurve
from engine.results.estimates import NO_HEADLINE, Headline, Row, index_by_key
from engine.results.result import MethodDescription, Result
from engine.settings import Settings

_MAX_PROFILES = 40
_MAX_PROFILED_CELLS = 2**14


@dataclass(frozen=True, eq=False)
class ListsDetails(ModelDetails):
    overlaps: OverlapTable


@dataclass(frozen=True)
class ListsSample:
    records: Records
    model: str | None
    """The key of the row to report as the headline, as the study spells it."""
    max_order: int
    recoding_note: Note | None
    """Present if lists were merged or left out."""

    @cached_property
    def overlaps(self) -> OverlapTable:
        return OverlapTable.from_records(self.records)

    @property
    def _list_count(self) -> int:
        return len(self.records.names)

    @property
    def _is_two_sample(self) -> bool:
        return reduce_to_two_samples(self.overlaps.list_sizes, self.overlaps.seen) is not None

    @cached_property
    def _chosen_model(self) -> BoolArray | None:
        """The terms of `model`, if it names a hierarchical model."""
        return terms.parse_model_key(self.model or "", self._list_count)

    @cached_property
    def _chosen_key(self) -> str | None:
        """`model` as its row spells it."""
        if self._chosen_model is None:
            return self.model
        [(key, _)] = terms.format_models(self._chosen_model[None], self.records.names)
        return key

    def describe(self) -> str:
        return self.overlaps.describe()

    def fit(self, settings: Settings, progress: Progress) -> Result:
        """Fit the full Bayesian model. The other models are left pending, unless the headline comes from them."""
        seen = self.overlaps.seen
        [posterior] = _fit_full_models([self], progress)
        result = Result(
            settings=settings,
            method=self._describe_method(),
            seen=seen,
            headline=NO_HEADLINE,
            notes=tuple(self._build_data_notes()),
            pending_comparison=partial(self.compare_models, posterior),
        )
        if posterior is None:
            return result.compare_models(progress)
        curve = ConfidenceCurve(partial(_build_full_headline, seen, posterior))
        headline = curve.build_headline(settings)
        row = headline.to_row(FULL_MODEL_KEY, messages.FULL_MODEL_LABEL, messages.FULL_MODEL_EXPLANATION)
        result = replace(
            result,
            headline=headline,
            rows=index_by_key(row),
            capabilities=(curve,),
            notes=(*result.notes, *build_few_recaptures_notes(headline, seen, sum(self.overlaps.list_sizes))),
        )
        result = with_derived_quantities(result, self.overlaps.estimate_completeness)
        return result if self.model is None else result.compare_models(progress)

    def compare_models(self, posterior: LogLinearPosterior | None, result: Result, progress: Progress) -> Result:
        """Add the hierarchical models to `result`, which `fit` made from the full model's `posterior`."""
        overlaps = self.overlaps
        settings = result.settings
        family, status = search_models(overlaps, self.max_order, self._chosen_model, scale_progress(progress, 0, 0.6))
        max_profile_count = min(_MAX_PROFILES, _MAX_PROFILED_CELLS // overlaps.counts.size)
        comparison = ModelComparison([family], overlaps.seen, overlaps.list_sizes, max_profile_count)
        details = ListsDetails(comparison, overlaps.counts, terms.build_name_formatter(overlaps.names), overlaps)

        progress = scale_progress(progress, 0.6, 1)
        chosen_index = details.model_indices.get(self._chosen_key or "")
        saturated_log_likelihood = compute_saturated_log_likelihood(overlaps.counts)
        rows = build_comparison_rows(comparison, saturated_log_likelihood, settings, progress, chosen_index)
        result = replace(
            result,
            rows={**result.rows, **rows},
            capabilities=(details, self.records, *result.capabilities),
            simulator=self._build_simulator(comparison, settings),
        )
        result = self._choose_headline(result, details, progress)

        if self._chosen_model is not None and chosen_index is not None:
            posterior = fit_hierarchical_model(overlaps.counts, self._chosen_model, progress)
        return replace(
            result,
            quantities=self._estimate_quantities(result.headline, posterior, settings.confidence),
            derive_quantities=overlaps.estimate_completeness,
            notes=(*result.notes, *self._build_search_notes(status, len(family.models))),
        )

    def _choose_headline(self, result: Result, details: ListsDetails, progress: Progress) -> Result:
        if self._is_two_sample:
            list_sizes = [size for size in self.overlaps.list_sizes if size]
            data = f"{result.method.data} {messages.describe_two_lists(list_sizes, self.overlaps.seen)}"
            result = apply_two_sample_headline(result, self.records, progress)
            result = replace(
                result, method=replace(result.method, data=data, assumptions=messages.TWO_LISTS_ASSUMPTIONS)
            )
        elif not result.has_headline:
            result = apply_average_headline(result, details.comparison.has_recaptures)
        else:
            notes = build_comparison_notes(details.comparison)
            if self.model is None:
                notes += build_wider_interval_notes(result, details, messages.WIDER_INTERVAL_REASON)
            result = replace(result, notes=(*result.notes, *notes))
        return apply_chosen_headline(result, self._chosen_key)

    def _estimate_quantities(
        self, headline: Headline, posterior: LogLinearPosterior | None, confidence: float
    ) -> dict[str, Row]:
        """Return the lists' completeness under `headline`, and the pairs' odds ratios under `posterior`."""
        rows = self.overlaps.estimate_completeness(headline) if math.isfinite(headline.estimate) else []
        if posterior is not None:
            for pair, quantiles in posterior.compute_odds_ratio_quantiles(confidence).items():
                lower, estimate, upper = quantiles.tolist()
                key = f"odds-ratio-{terms.format_set(pair)}"
                label = messages.ODDS_RATIO_LABEL.format(names=self.overlaps.format_names(pair))
                rows.append(Row(key, label, messages.ODDS_RATIO_EXPLANATION, estimate, lower=lower, upper=upper))
        return index_by_key(*rows)

    def _build_simulator(self, comparison: ModelComparison, settings: Settings) -> ModelSimulator | None:
        if not comparison.ranking.size:
            return None
        transitions = StateTransitions.from_list_count(self._list_count)
        run_count = 100 if self._list_count <= 8 else 20
        batch_size = RUNS_PER_BATCH if self._list_count <= 6 and self.model is None else 1
        return ModelSimulator(comparison, transitions, partial(self._analyse_runs, settings), run_count, batch_size)

    def _analyse_runs(self, settings: Settings, runs: list[SimulatedCounts], progress: Progress) -> list[Headline]:
        """Return the headline that `fit` gives each simulated run. The full model is fitted in batches."""
        names = self.records.names
        samples = [replace(self, records=Records.from_cell_counts(run.state_counts, names)) for run in runs]
        posteriors = _fit_full_models(samples, progress) if self.model is None else [None] * len(samples)
        headlines = []
        for sample, posterior in zip(samples, posteriors, strict=True):
            if posterior is None:
                headlines.append(sample.fit(settings, progress).headline)
            else:
                headlines.append(_build_full_headline(sample.overlaps.seen, posterior, settings))
        return headlines

    def _describe_method(self) -> MethodDescription:
        data = messages.describe_data(self.overlaps.seen, self._list_count)
        if self.recoding_note is not None:
            data += f" {self.recoding_note.text}"
        return MethodDescription(data, messages.PROCEDURE, CLOSED_POPULATION_ASSUMPTIONS, (RCAPTURE_REFERENCE,))

    def _build_data_notes(self) -> list[Note]:
        sizes = zip(self.overlaps.names, self.overlaps.list_sizes, strict=True)
        notes = [messages.EMPTY_LIST.build(name=name) for name, size in sizes if size == 0]
        if self._is_two_sample:
            notes.append(messages.TWO_LISTS.build())
        if self.recoding_note is not None:
            notes.append(self.recoding_note)
        return notes

    def _build_search_notes(self, status: SearchStatus, model_count: int) -> list[Note]:
        notes = []
        if self.max_order < self._list_count - 1:
            template = messages.ORDER_LIMITED_IN_TABLE_ONLY if self.model is None else messages.ORDER_LIMITED
            notes.append(template.build(max_order=self.max_order, noun="list" if self.max_order == 1 else "lists"))
        if status is SearchStatus.STEPWISE:
            notes.append(messages.STEPWISE_SEARCH.build(model_count=model_count))
        elif status is SearchStatus.TRUNCATED:
            notes.append(messages.STEPWISE_SEARCH_TRUNCATED.build(model_count=model_count, step_count=MAX_STEPS))
        return notes


def _fit_full_models(samples: Sequence[ListsSample], progress: Progress) -> list[LogLinearPosterior | None]:
    """A posterior is None if the full model does not apply to its sample, or did not converge."""

    def get_counts(sample: ListsSample) -> tuple[list[int], int]:
        return sample.overlaps.list_sizes, sample.overlaps.seen

    def fit_batch(batch: list[ListsSample]) -> list[LogLinearPosterior | None]:
        return fit_bayesian_loglinear([sample.overlaps.counts for sample in batch], progress)

    return fit_full_model_in_batches(samples, get_counts, fit_batch)


def _build_full_headline(seen: int, posterior: LogLinearPosterior, settings: Settings) -> Headline:
    expected_unseen = posterior.compute_unseen_quantiles(settings.confidence)
    # The intercept's variance already covers that of the number seen, so the number unseen has Poisson dispersion.
    return build_prediction_headline(seen, expected_unseen, 1, settings.z, messages.HEADLINE_METHOD)


def build_sample(inputs: ListsInputs) -> ListsSample:
    """Return the recoded sample. Raises `StudyError`."""
    given = build_records(inputs.histories, inputs.names, LIST_DIGITS)
    for index, name in enumerate(given.names):
        if name in given.names[:index]:
            raise messages.DUPLICATE_NAME.build(index=index, name=name)
    records = given if inputs.recode is None else apply_recoding(given, inputs.recode)
    recoding_note = None
    if records.names != given.names:
        quoted_names = [quote_value(name) for name in records.names]
        recoding_note = messages.LISTS_RECODED.build(given_count=len(given.names), quoted_names=quoted_names)
    return ListsSample(records, inputs.model, inputs.max_order, recoding_note)


def select_calibration(sample: ListsSample) -> Calibration:
    """With only two lists the headline is the two-sample one, which models no heterogeneity."""
    if reduce_records_to_two_samples(sample.records) is not None:
        return TWO_LISTS
    return MODELLED_HETEROGENEITY.with_sampling(len(sample.records.names))


ANALYSIS = Analysis(build_sample, fit_groups, select_calibration=select_calibration)
