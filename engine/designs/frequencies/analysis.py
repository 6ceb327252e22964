"""Capture frequencies, from the inputs to the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.cache import Cache
from engine.design import Analysis
from engine.designs.frequencies import messages, rows
from engine.designs.frequencies.discovery import AccumulationCurve
from engine.designs.frequencies.frequency_table import MAX_RARE_COUNT, FrequencyTable
from engine.designs.frequencies.gamma_poisson import CVS, MAX_MODERATE_CV, GammaPoissonModel
from engine.designs.frequencies.schema import FrequencyInputs
from engine.designs.frequencies.simulation import FrequencySimulator, estimate_sighting_rate
from engine.designs.frequencies.truncated import TruncatedFit, fit_truncated_models
from engine.errors import InsufficientDataError
from engine.groups.evidence import compute_headline_evidence
from engine.groups.fitting import BatchFit, GroupFits, fit_in_batches
from engine.inference.calibration import MODELLED_HETEROGENEITY
from engine.limits import MAX_COUNT
from engine.notes import Note
from engine.numerics.arrays import FloatArray
from engine.progress import Progress
from engine.results.calibrated import with_derived_quantities
from engine.results.confidence_curve import ConfidenceCurve
from engine.results.estimates import Headline, Row, Summary, index_by_key, to_integer
from engine.results.result import MethodDescription, Result
from engine.settings import Settings

# The posterior probabilities above which a note reports heterogeneity, and extreme heterogeneity.
_HETEROGENEITY_THRESHOLD = 0.9
_EXTREME_HETEROGENEITY_THRESHOLD = 0.5
_MIN_RELIABLE_REPEATS = 7
_COUNTS_PER_BATCH = 200 * MAX_RARE_COUNT
# The groups share one prior on heterogeneity, and therefore much of their error.
_ERROR_CORRELATION = 0.5
# Sightings in continuous time are the limit of many occasions.
_CALIBRATION = MODELLED_HETEROGENEITY.with_sampling(200)


@dataclass(frozen=True)
class FrequencyDetails:
    table: FrequencyTable
    fits: tuple[TruncatedFit, ...]
    """Empty if there are no repeats."""
    cv_probabilities: FloatArray
    """The headline model's posterior probability of each of `CVS`."""


@dataclass(frozen=True, eq=False)
class FrequencySample:
    table: FrequencyTable

    def describe(self) -> str:
        return messages.describe_sample(self.table.seen, self.table[1], self.table[2])

    def describe_method(self) -> MethodDescription:
        data = messages.describe_data(self.table.sighting_count, self.table.seen, self.table[1], self.table[2])
        return MethodDescription(data, messages.PROCEDURE, messages.ASSUMPTIONS, (messages.CHAO_REFERENCE,))

    def fit(self, settings: Settings, progress: Progress) -> Result:
        table = self.table
        model = _build_model([table])
        (summary,) = _summarize([table], model, settings)
        fits = fit_truncated_models(table) if table.has_repeats else ()
        result = Result(
            settings=settings,
            method=self.describe_method(),
            seen=summary.seen,
            headline=summary.headline,
            rows=summary.rows,
            quantities=summary.quantities,
            notes=summary.notes,
            capabilities=(FrequencyDetails(table, fits, model.cv_probabilities[0]),),
            pending_comparison=self.compare_models,
        )
        if not table.has_repeats:
            return result
        curve = AccumulationCurve(table, result.headline, settings.z)
        result = with_derived_quantities(result, lambda headline: [rows.build_completeness_row(table.seen, headline)])
        confidence_curve = ConfidenceCurve(lambda settings: _summarize([table], model, settings)[0].headline)
        return replace(
            result,
            # The forecast is not calibrated, because individuals that are almost never seen would not be found.
            quantities={**result.quantities, **index_by_key(rows.build_doubled_effort_row(curve))},
            simulator=FrequencySimulator(estimate_sighting_rate(table.seen, result.headline.estimate), settings),
            capabilities=(*result.capabilities, curve, confidence_curve),
        )

    def compare_models(self, result: Result, progress: Progress) -> Result:
        """Add the rows of the other nonparametric estimators and of the truncated distributions."""
        z = result.settings.z
        nonparametric_rows = rows.build_nonparametric_rows(self.table, z)
        truncated_rows = rows.build_truncated_rows(result.get_capability(FrequencyDetails).fits, z, progress)
        return replace(result, rows={**result.rows, **index_by_key(*nonparametric_rows, *truncated_rows)})


def _build_model(tables: Sequence[FrequencyTable]) -> GammaPoissonModel:
    rare_frequencies = np.array([table.rare_frequencies for table in tables])
    return GammaPoissonModel(rare_frequencies, np.array([table.seen for table in tables], dtype=float))


def _summarize(tables: Sequence[FrequencyTable], model: GammaPoissonModel, settings: Settings) -> list[Summary]:
    summaries = []
    all_sizes = np.column_stack(model.estimate_sizes(settings.confidence, settings.z))
    for table, sizes, cv_probabilities in zip(tables, all_sizes, model.cv_probabilities, strict=True):
        estimate, lower, upper = map(to_integer, sizes)
        interval_name = messages.HETEROGENEITY_INTERVAL if table.has_repeats else messages.NO_REPEATS_INTERVAL
        headline = Headline(estimate, lower, upper, interval_name)
        chao_row = rows.build_chao_row(table, settings.z)
        summaries.append(
            Summary(
                seen=table.seen,
                headline=headline,
                rows=index_by_key(rows.build_gamma_poisson_row(headline), chao_row),
                quantities=index_by_key(rows.build_sample_coverage_row(table, settings.z)),
                notes=tuple(_build_notes(table, cv_probabilities, chao_row)),
            )
        )
    return summaries


def _build_notes(table: FrequencyTable, cv_probabilities: FloatArray, chao_row: Row) -> list[Note]:
    if not table.has_repeats:
        return [messages.NO_REPEATS.build()]
    notes = []
    has_singletons = table[1] > 0
    if has_singletons and table.seen - table[1] < _MIN_RELIABLE_REPEATS:
        notes.append(messages.FEW_REPEATS.build())
    if cv_probabilities[CVS > MAX_MODERATE_CV].sum() > _EXTREME_HETEROGENEITY_THRESHOLD:
        notes.append(messages.EXTREME_HETEROGENEITY.build())
    elif has_singletons and cv_probabilities[CVS > 0].sum() > _HETEROGENEITY_THRESHOLD:
        notes.append(messages.HETEROGENEITY.build(chao_estimate=chao_row.estimate))
    return notes


def fit_groups(samples: Sequence[FrequencySample], settings: Settings, cache: Cache, progress: Progress) -> GroupFits:
    def fit_batch(batch: list[FrequencySample]) -> BatchFit:
        tables = [sample.table for sample in batch]
        summaries = _summarize(tables, _build_model(tables), settings)
        return summaries, compute_headline_evidence(summaries, settings.z)

    summaries, evidence = fit_in_batches(
        samples, lambda _: MAX_RARE_COUNT, fit_batch, settings, cache, progress, _COUNTS_PER_BATCH
    )
    return GroupFits(summaries, evidence, [sample.describe_method() for sample in samples], _ERROR_CORRELATION)


def build_sample(inputs: FrequencyInputs) -> FrequencySample:
    """Return the sample, or raise `StudyError` if no individuals, or too many, were seen."""
    table = FrequencyTable(inputs.frequencies)
    if not table.seen:
        raise InsufficientDataError("frequencies", messages.NONE_SEEN)
    if table.seen > MAX_COUNT:
        raise messages.TOO_MANY_SEEN.build()
    return FrequencySample(table)


ANALYSIS = Analysis(build_sample, fit_groups, select_calibration=lambda _: _CALIBRATION)
