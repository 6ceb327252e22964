"""One open population's validated data, and its result."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy.special import logit

from engine.designs.open import messages, rows
from engine.designs.open.average import FULL_PRIORS, PopanAverage, fit_averages
from engine.designs.open.likelihoods import CjsLikelihood, PopanLikelihood, fit_popan_models
from engine.loglinear.records import Records
from engine.notes import Note, render
from engine.numerics.arrays import FloatArray
from engine.progress import NO_PROGRESS, Progress, scale_progress
from engine.results.estimates import NO_HEADLINE, Headline, Summary, index_by_key
from engine.results.likelihood_rows import build_recapture_notes
from engine.results.result import MethodDescription, Result
from engine.settings import Settings
from engine.simulation.sampling import Counts
from engine.survival.checks import AssumptionTests
from engine.survival.comparison import ComparisonInputs, SurvivalComparison
from engine.survival.comparison_rows import add_comparison
from engine.survival.design_matrices import Stratum
from engine.survival.encounters import Encounters
from engine.survival.m_array import MArrayTotals
from engine.survival.simulation import PopulationParameters, SurvivalSimulator
from engine.survival.timing import Schedule, Timing

MIN_SAMPLED_OCCASIONS = 3


@dataclass(frozen=True, eq=False)
class OpenDetails:
    """The capability that the Working and Population views draw from."""

    sample: "OpenSample"
    totals: MArrayTotals
    """Those of the sampled occasions."""
    average: PopanAverage | None
    """None without recaptures, or if the fit did not converge."""


@dataclass(frozen=True, eq=False)
class OpenSample:
    encounters: Encounters
    timing: Timing
    comparison_inputs: ComparisonInputs = field(default_factory=ComparisonInputs)

    @classmethod
    def pool(cls, samples: Sequence[Self]) -> Self:
        return replace(samples[0], encounters=Encounters.pool([sample.encounters for sample in samples]))

    @cached_property
    def schedule(self) -> Schedule:
        """The sampled occasions are those with a catch."""
        records = self.encounters.records
        return Schedule(records.names, self.timing, np.flatnonzero(records.present.any(axis=0)))

    @property
    def occasions_key(self) -> Hashable:
        return self.encounters.records.names, self.timing.intervals.tobytes()

    def describe(self) -> str:
        return messages.describe_sample(self.encounters.records.seen, len(self.schedule.names))

    def count_totals(self, schedule: Schedule, progress: Progress = NO_PROGRESS) -> MArrayTotals:
        records = self.encounters.records
        present = records.present[:, schedule.sampled_indices]
        sampled_records = Records(present, records.counts, schedule.sampled_names, records.seen)
        return MArrayTotals.from_records(sampled_records, self.encounters.lost, progress)

    def build_stratum(self, name: str, schedule: Schedule) -> Stratum:
        totals = self.count_totals(schedule)
        rates = np.clip(totals.estimate_pooled_rates(), 0.02, 0.95)
        return self._build_stratum(
            name, schedule, totals, [np.full(totals.occasion_count, logit(rate)) for rate in rates]
        )

    def fit(self, settings: Settings, progress: Progress) -> Result:
        """Fit the POPAN average and Jolly-Seber. If the average has an estimate, the other models are left pending."""
        details = self.fit_details(progress)
        totals, average, schedule = details.totals, details.average, self.schedule
        tests = AssumptionTests.from_totals(totals, schedule.sampled_names)
        if average is None:
            summary = summarize_without_average(self, totals, tests)
        else:
            [summary] = summarize_averages([self], average, [tests], settings)
        result = Result(
            settings=settings,
            seen=summary.seen,
            headline=summary.headline,
            rows=index_by_key(rows.build_jolly_seber_row(totals, schedule, settings.z)),
            quantities=summary.quantities,
            method=self._describe_method(),
            notes=summary.notes,
            capabilities=(details, tests),
        )
        return result if average is None else self._add_average(result, average)

    def fit_details(self, progress: Progress) -> OpenDetails:
        totals = self.count_totals(self.schedule, scale_progress(progress, 0, 0.2))
        if not totals.m.any():
            return OpenDetails(self, totals, None)
        batch = MArrayTotals.stack([totals])
        _, average = fit_averages(batch, self.schedule.steps, FULL_PRIORS, scale_progress(progress, 0.2, 1))
        return OpenDetails(self, totals, average)

    def _add_average(self, result: Result, average: PopanAverage) -> Result:
        """Return `result` with the first row, findings and simulator of `average`, whose mean starts the other fits."""
        totals = result.get_capability(OpenDetails).totals
        tests = result.get_capability(AssumptionTests)
        size = result.quantities[rows.AVERAGE_SIZE_KEY]
        findings = messages.describe_findings(size, result.quantities["survival"])
        assumptions = " ".join([findings, messages.ASSUMPTIONS, tests.transients.verdict, tests.trap_response.verdict])
        start_params = np.split(average.compute_mean(average.modes.params)[0], 3)
        stratum = self._build_stratum("", self.schedule, totals, start_params[:2])
        comparison = SurvivalComparison(messages.CJS_FAMILY, self.comparison_inputs, [stratum])
        row = rows.build_average_row(average, result.headline, self.schedule, result.settings.z)
        return replace(
            result,
            rows=index_by_key(row, *result.rows.values()),
            headline_remark=render(messages.HEADLINE_REMARK, size=round(size.estimate or 0)),
            method=replace(result.method, assumptions=assumptions),
            simulator=self._build_simulator(average, totals, result.settings),
            capabilities=(*result.capabilities, comparison),
            pending_comparison=partial(
                self._compare_models, PopanLikelihood(totals, self.schedule.steps, start_params)
            ),
        )

    def _compare_models(self, likelihood: PopanLikelihood, result: Result, progress: Progress) -> Result:
        fits = fit_popan_models(likelihood, self.schedule, scale_progress(progress, 0, 0.6))
        popan_rows = rows.build_popan_rows(fits, likelihood.totals, self.schedule, result.settings.z)
        result = replace(result, rows={**result.rows, **index_by_key(*popan_rows)})
        return add_comparison(result.get_capability(SurvivalComparison), result, scale_progress(progress, 0.6, 1))

    def _build_stratum(
        self, name: str, schedule: Schedule, totals: MArrayTotals, start_params: Sequence[FloatArray]
    ) -> Stratum:
        capture_occasions = np.append(-1, np.arange(1, totals.occasion_count))
        likelihood = CjsLikelihood(totals, schedule.steps, start_params)
        return Stratum(name, likelihood, schedule, self.comparison_inputs.covariates, capture_occasions)

    def _describe_method(self) -> MethodDescription:
        has_unequal_intervals = bool(np.ptp(self.timing.intervals))
        data = messages.describe_data(
            self.encounters.records.seen, len(self.schedule.names), has_unequal_intervals, self.encounters.lost_count
        )
        return MethodDescription(data, messages.PROCEDURE, messages.ASSUMPTIONS, messages.REFERENCES)

    def _build_simulator(self, average: PopanAverage, totals: MArrayTotals, settings: Settings) -> SurvivalSimulator:
        [arrivals] = average.compute_mean(average.process.B)
        parameters = PopulationParameters(
            entry=arrivals / arrivals.sum(),
            phi=average.compute_mean(average.process.phi)[0],
            p=average.compute_mean(average.process.p)[0].clip(max=1),
            loss=1 - totals.R / totals.n,
        )
        analyse_run = partial(_analyse_run, Timing(self.schedule.sampled_intervals), settings)
        return SurvivalSimulator(parameters, analyse_run, 100 if totals.occasion_count <= 20 else 20)


def summarize_averages(
    samples: Sequence[OpenSample], average: PopanAverage, tests: Sequence[AssumptionTests], settings: Settings
) -> list[Summary]:
    """Return the summary of each study of `average`. The `samples` have the same sampled intervals and unit of time."""
    seen_counts = [sample.encounters.records.seen for sample in samples]
    headlines = average.compute_headlines(seen_counts, settings)
    quantities = rows.build_time_averages(average, samples[0].schedule, settings.z)
    recapture_counts = average.totals.m.sum(axis=1).tolist()
    return [
        Summary(
            seen=seen_counts[index],
            headline=headlines[index],
            quantities=quantities[index],
            notes=_build_notes(sample, tests[index], int(recapture_counts[index])),
        )
        for index, sample in enumerate(samples)
    ]


def summarize_without_average(sample: OpenSample, totals: MArrayTotals, tests: AssumptionTests) -> Summary:
    seen = sample.encounters.records.seen
    notes = _build_notes(sample, tests, int(totals.m.sum()))
    if totals.m.any():
        notes = (messages.POPAN_FAILED.build(), *notes)
    return Summary(seen=seen, headline=Headline.from_number_seen(seen), notes=notes)


def _build_notes(sample: OpenSample, tests: AssumptionTests, recapture_count: int) -> tuple[Note, ...]:
    return (*tests.build_notes(), *sample.schedule.build_notes(), *build_recapture_notes(recapture_count))


def _analyse_run(timing: Timing, settings: Settings, records: Records, lost: Counts) -> tuple[int, Headline]:
    sample = OpenSample(Encounters(records, lost), timing)
    if sample.schedule.sampled_indices.size < MIN_SAMPLED_OCCASIONS:
        return records.seen, NO_HEADLINE
    average = sample.fit_details(NO_PROGRESS).average
    return records.seen, NO_HEADLINE if average is None else average.compute_headlines([records.seen], settings)[0]
