"""One population's validated data under the robust design, and its result."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy.special import logit

from engine.designs.robust import messages, rows
from engine.designs.robust.checks import build_test_notes, run_tests
from engine.designs.robust.emigration import fit_emigration_models
from engine.designs.robust.likelihoods import HugginsLikelihood, JollySeberLikelihood
from engine.designs.robust.sessions import SessionData, build_timeline
from engine.designs.robust.sizes import SessionSizes, fit_sizes
from engine.designs.robust.turnover import Turnover, build_scatter_model, fit_turnover
from engine.groups.trend import build_time_series, with_periods
from engine.loglinear.records import Records
from engine.numerics.arrays import FloatArray, IndexArray
from engine.progress import NO_PROGRESS, Progress, scale_progress
from engine.results.estimates import NO_HEADLINE, Headline, Summary, index_by_key
from engine.results.likelihood_rows import build_recapture_notes
from engine.results.result import MethodDescription, Result
from engine.settings import Settings
from engine.simulation.sampling import Counts
from engine.survival.comparison import ComparisonInputs, SurvivalComparison
from engine.survival.comparison_rows import add_comparison
from engine.survival.design_matrices import Stratum
from engine.survival.encounters import Encounters
from engine.survival.linear_models import LinearFit, fit_linear_models
from engine.survival.simulation import PopulationParameters, SurvivalSimulator
from engine.survival.timing import Schedule, Timing

MIN_SAMPLED_SESSIONS = 2
_START_PRESENCE = 0.85


@dataclass(frozen=True, eq=False)
class RobustFit:
    """The capability that the Working and Population views draw from. It depends on no setting."""

    sample: "RobustSample"
    sizes: SessionSizes | None
    """None without recaptures within a session, or if the fit did not converge."""
    turnover: Turnover | None

    def summarize_session(self, session_index: int, settings: Settings) -> Summary:
        """`session_index` counts the sampled sessions."""
        seen = int(self.sample.data.totals.n[session_index])
        if self.sizes is None:
            return Summary(seen=seen, headline=Headline.from_number_seen(seen))
        return Summary(seen=seen, headline=self.sizes.compute_headline(session_index, settings))

    def estimate_survival_rate(self) -> float:
        """Return the geometric mean of survival for one unit of the sessions' timeline, or 0 if it has no estimate."""
        if self.turnover is None:
            return 0.0
        log_survival = self.turnover.steps @ np.log(self.turnover.estimate_survival()[0])
        return float(np.exp(log_survival / np.ptp(build_timeline(self.sample.schedule).times)))


@dataclass(frozen=True, eq=False)
class RobustSample:
    encounters: Encounters
    session_lengths: IndexArray
    session_names: tuple[str, ...]
    timing: Timing
    comparison_inputs: ComparisonInputs = field(default_factory=ComparisonInputs)
    _fits: list[RobustFit] = field(default_factory=list, init=False)

    @classmethod
    def pool(cls, samples: Sequence[Self]) -> Self:
        return replace(samples[0], encounters=Encounters.pool([sample.encounters for sample in samples]))

    @cached_property
    def schedule(self) -> Schedule:
        """The sampled sessions are those with a catch."""
        first_occasions = self.session_lengths.cumsum() - self.session_lengths
        has_catch = np.logical_or.reduceat(self.encounters.records.present.any(axis=0), first_occasions)
        return Schedule(self.session_names, self.timing, np.flatnonzero(has_catch), noun="session")

    @cached_property
    def data(self) -> SessionData:
        return SessionData.select(self.encounters, self.session_lengths, self.schedule.sampled_indices)

    @property
    def occasions_key(self) -> Hashable:
        return self.session_names, self.session_lengths.tobytes(), self.timing.intervals.tobytes()

    def describe(self) -> str:
        return messages.describe_sample(self.encounters.records.seen, self.session_lengths.size)

    def build_stratum(self, name: str, schedule: Schedule) -> Stratum:
        data = SessionData.select(self.encounters, self.session_lengths, schedule.sampled_indices)
        phi, _ = data.totals.estimate_pooled_rates()
        p = (data.recapture_count + 0.5) / (data.exposed.sum() - data.totals.n.sum() + 1)
        rates = np.clip([phi, p, _START_PRESENCE], 0.02, 0.95)
        sizes = data.lengths.size, data.caught.size, data.lengths.size
        likelihood = HugginsLikelihood(data, schedule.steps, list(map(np.full, sizes, logit(rates))))
        return Stratum(name, likelihood, schedule, self.comparison_inputs.covariates, data.session_indices)

    def get_fit(self, progress: Progress) -> RobustFit:
        """Return the headline's fit. It is kept, since a study in groups asks for it once for each session."""
        if not self._fits:
            sizes = fit_sizes(self.data, scale_progress(progress, 0, 0.8))
            turnover = None
            if sizes is not None:
                turnover = fit_turnover(self.data.totals, self.schedule.steps, sizes, scale_progress(progress, 0.8, 1))
            self._fits.append(RobustFit(self, sizes, turnover))
        return self._fits[0]

    def fit(self, settings: Settings, progress: Progress) -> Result:
        """Fit the headline. If it has an estimate, the maximum-likelihood models are left pending."""
        data, schedule = self.data, self.schedule
        fit = self.get_fit(progress)
        tests = run_tests(data, schedule.sampled_names)
        summaries = [fit.summarize_session(index, settings) for index in range(data.lengths.size)]
        data_text = messages.describe_data(
            self.encounters.records.seen,
            self.session_lengths.tolist(),
            bool(np.ptp(self.timing.intervals)),
            self.encounters.lost_count,
        )
        result = Result(
            settings=settings,
            seen=self.encounters.records.seen,
            headline=summaries[-1].headline,
            rows=index_by_key(summaries[-1].headline.to_row(rows.HEADLINE_KEY, *messages.ROWS[rows.HEADLINE_KEY])),
            method=MethodDescription(data_text, messages.PROCEDURE, messages.ASSUMPTIONS, messages.REFERENCES),
            notes=(*build_test_notes(tests), *schedule.build_notes()),
            capabilities=(fit, tests),
        )
        timeline = build_timeline(schedule)
        if fit.sizes is None:
            note = messages.FIT_FAILED.build() if data.recapture_count else messages.NO_RECAPTURES.build()
            return with_periods(replace(result, notes=(note, *result.notes)), timeline, summaries, {})

        headlines = [summary.headline for summary in summaries]
        sizes = np.array([headline.estimate for headline in headlines])
        quantities = index_by_key(*rows.build_quantities(fit.sizes, fit.turnover, schedule, settings))
        findings = messages.describe_findings(quantities)
        verdicts = [test.verdict for test in tests.by_key.values()]
        comparison = SurvivalComparison(
            messages.HUGGINS_FAMILY, self.comparison_inputs, [self.build_stratum("", schedule)]
        )
        result = replace(
            result,
            rows=index_by_key(rows.build_headline_row(data, fit.sizes, headlines, fit.turnover, schedule, settings.z)),
            quantities=quantities,
            notes=(*result.notes, *build_recapture_notes(int(data.recapture_count))),
            method=replace(result.method, assumptions=" ".join([findings, messages.ASSUMPTIONS, *verdicts])),
            simulator=self._build_simulator(sizes, fit.turnover, settings),
            capabilities=(*result.capabilities, comparison),
            pending_comparison=partial(self._compare_models, sizes),
        )
        series = build_time_series(timeline, sizes, fit.sizes.compute_contrast_sds())
        series = replace(series, scatter_model=build_scatter_model(fit.estimate_survival_rate(), sizes))
        return with_periods(result, timeline, summaries, {"size": series})

    def _compare_models(self, sizes: FloatArray, result: Result, progress: Progress) -> Result:
        """Add the maximum-likelihood models to `result`. They start from the headline's `sizes`."""
        data, schedule, z = self.data, self.schedule, result.settings.z
        start_survival = float(np.clip(data.totals.estimate_pooled_rates()[0], 0.05, 0.9))
        jolly_seber = self._fit_jolly_seber(start_survival, sizes, scale_progress(progress, 0, 0.3))
        emigration = fit_emigration_models(
            data, schedule.steps, start_survival, sizes, scale_progress(progress, 0.3, 0.7)
        )
        emigration_by_key = {rows.EMIGRATION_KEY_PREFIX + kind: fit for kind, fit in emigration.items()}
        new_rows = [
            *rows.build_model_rows(jolly_seber, data.totals.n, schedule, z),
            *rows.build_model_rows(emigration_by_key, data.totals.n, schedule, z),
        ]
        emigration_row = rows.build_emigration_row(emigration["random"], z)
        result = replace(
            result,
            rows={**result.rows, **index_by_key(*new_rows)},
            quantities={**result.quantities, **index_by_key(*filter(None, [emigration_row]))},
            notes=(*result.notes, *rows.build_emigration_notes(emigration)),
        )
        return add_comparison(result.get_capability(SurvivalComparison), result, scale_progress(progress, 0.7, 1))

    def _fit_jolly_seber(self, start_survival: float, sizes: FloatArray, progress: Progress) -> dict[str, LinearFit]:
        """Return "M0", with a capture probability for each session, and "Mt", with one for each occasion."""
        data = self.data
        recruits = np.maximum(sizes - start_survival * np.append(0, sizes[:-1]), 0.1 * sizes)
        p = (data.caught + 0.5) / (sizes[data.session_indices] + 1)
        start_params = [np.full(sizes.size, logit(start_survival)), logit(p), np.log(recruits)]
        likelihood = JollySeberLikelihood(data, self.schedule.steps, start_params)
        identity = np.eye(sizes.size)
        designs = [
            [identity[:, :-1], capture, identity] for capture in (identity[data.session_indices], np.eye(p.size))
        ]
        return dict(zip(("M0", "Mt"), fit_linear_models([likelihood], designs, progress), strict=True))

    def _build_simulator(
        self, sizes: FloatArray, turnover: Turnover | None, settings: Settings
    ) -> SurvivalSimulator | None:
        """Simulate equally catchable animals that give the observed catches from `sizes`."""
        if turnover is None:
            return None
        data, steps = self.data, self.schedule.steps
        recruits, _ = turnover.estimate_recruits(sizes, np.zeros((sizes.size, sizes.size)))
        entry = np.zeros(data.caught.size)
        entry[data.first_occasions] = np.append(sizes[0], recruits.clip(0))
        phi = np.ones(data.caught.size)
        phi[data.first_occasions[1:] - 1] = turnover.estimate_survival()[0] ** steps
        at_risk = data.exposed + (sizes - data.totals.n)[data.session_indices]
        parameters = PopulationParameters(
            entry=entry / entry.sum(),
            phi=phi,
            p=data.caught / at_risk.clip(1),
            loss=data.lost_by_occasion / data.caught.clip(1),
            census_occasion=int(data.first_occasions[-1]),
        )
        return SurvivalSimulator(parameters, partial(_analyse_run, data.lengths, settings), default_run_count=40)


def _analyse_run(lengths: IndexArray, settings: Settings, records: Records, lost: Counts) -> tuple[int, Headline]:
    """Return the number seen in the last session, and its headline."""
    sample = RobustSample(Encounters(records, lost), lengths, ("",) * lengths.size, Timing(np.ones(lengths.size - 1)))
    if lengths.size - 1 not in sample.schedule.sampled_indices:
        return 0, NO_HEADLINE
    summary = RobustFit(sample, fit_sizes(sample.data, NO_PROGRESS), None).summarize_session(-1, settings)
    return summary.seen, summary.headline
