"""From the inputs of a serial-number study to its result."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from engine.cache import Cache
from engine.design import Analysis
from engine.designs.serials import messages
from engine.designs.serials.checks import UniformityChecks
from engine.designs.serials.decisions import Decisions, drop_stale_decisions
from engine.designs.serials.diagnostics import build_check_warning, build_name_warnings
from engine.designs.serials.numbering.interpretation import resolve_numbering
from engine.designs.serials.numbering.scheme import NumberingScheme
from engine.designs.serials.production import Production, ProductionCurve
from engine.designs.serials.replicates import Replicates
from engine.designs.serials.runs import RunStatistics, SerialRun
from engine.designs.serials.schema import SerialInputs, check_series_count
from engine.designs.serials.series import SeriesDetails, analyse_series
from engine.designs.serials.single import SerialDetails, analyse_single_run
from engine.designs.serials.uneven_sampling import find_uneven_runs
from engine.designs.serials.widening import widen_headline
from engine.errors import StudyError, SuggestedFix
from engine.notes import Note
from engine.progress import NO_PROGRESS, Progress
from engine.results.estimates import Headline, index_by_key
from engine.results.result import Result
from engine.settings import Settings

_MAX_AMBIGUITIES = 3
_MAX_WARNINGS = 4


@dataclass(frozen=True)
class KnownTruth:
    """The N from which simulated serials were drawn."""

    size: int
    is_secret: bool
    """Whether it is shown only on request, so that a class can estimate it first."""


@dataclass(frozen=True)
class SerialSample:
    inputs: SerialInputs
    runs: list[SerialRun]
    scheme: NumberingScheme
    is_grouped: bool
    cache: Cache = field(default_factory=Cache)

    def with_cache(self, cache: Cache) -> "SerialSample":
        """Return a sample that refits only the series that `cache` does not hold."""
        return replace(self, cache=cache)

    @property
    def _replicate_count(self) -> int:
        """How many samples are pooled in the one run; 0 if the study is not one of replicates."""
        series = self.inputs.serials or {}
        if not self.inputs.replicates or self.is_grouped or None in series:
            return 0
        return sum(serials.size > 0 for serials in series.values())

    def describe(self) -> str:
        serial_count = sum(run.distinct.size for run in self.runs)
        if self.is_grouped:
            return messages.describe_series_data(serial_count, len(self.runs))
        if self._replicate_count:
            return messages.describe_replicate_data(self._replicate_count, serial_count)
        return messages.describe_data(serial_count, self.runs[0].name, self.runs[0].printed.max())

    def fit(self, settings: Settings, progress: Progress) -> Result:
        """Return the result with all its rows: none is slow enough to leave to `compare_models`."""
        statistics = RunStatistics(self.runs)
        result, warnings = self._estimate(statistics, settings, progress)
        result = self._with_offers(self._with_ambiguities(result, progress))
        result = self._with_production(result, statistics)
        if len(warnings) > _MAX_WARNINGS:
            warnings[_MAX_WARNINGS:] = [messages.MORE_FAILED_CHECKS.build(count=len(warnings) - _MAX_WARNINGS)]
        notes = [*self.scheme.notes, *warnings, *result.notes]
        if statistics.repeat_count and not self.inputs.replicates:
            notes.append(messages.build_repeats_note(statistics.repeat_count))
        method = messages.with_numbering_scheme(result.method, self.scheme.clauses)
        result = replace(result, method=method, notes=tuple(notes))
        return self._with_truth(self._with_replicates(result))

    def _estimate(self, statistics: RunStatistics, settings: Settings, progress: Progress) -> tuple[Result, list[Note]]:
        """Return the result under the numbering scheme as it was applied, and the warnings on the serials."""
        checks = UniformityChecks(statistics)
        check_warnings = self._build_check_warnings(statistics, checks)
        uneven_runs = find_uneven_runs(checks) if settings.is_calibrated else {}
        if self.is_grouped:
            details = SeriesDetails(statistics, checks, check_warnings, uneven_runs)
            analyse_run = partial(self._analyse_run, statistics)
            result = analyse_series(details, self.inputs, analyse_run, settings, self.cache, progress)
        else:
            result = analyse_single_run(statistics, checks, uneven_runs.get(0), self.inputs, settings)
        return result, [*build_name_warnings(statistics, self.scheme.decisions), *check_warnings.values()]

    def _build_check_warnings(self, statistics: RunStatistics, checks: UniformityChecks) -> dict[int, Note]:
        """Return the warnings by run index, longest run first."""
        # An ambiguous gap also causes clustering, and has a warning of its own.
        ambiguous_names = {ambiguity.run_name for ambiguity in self.scheme.ambiguities}
        warnings = {}
        for failure in sorted(checks.list_failures(), key=lambda failure: -statistics.spans[failure.run_index]):
            run = self.runs[failure.run_index]
            if run.name not in ambiguous_names:
                warnings[failure.run_index] = build_check_warning(failure, run, self.scheme.decisions)
        return warnings

    def _with_ambiguities(self, result: Result, progress: Progress) -> Result:
        """Show each alternative reading of the numbering with its headline, and widen the interval to include it."""
        stated_headline = result.headline
        notes = []
        for ambiguity in self.scheme.ambiguities[:_MAX_AMBIGUITIES]:
            progress(0.5)
            alternative = self._estimate_alternative(ambiguity.accept, result.settings)
            if alternative is None:
                continue
            accept = messages.with_outcome(ambiguity.accept, alternative)
            reject = messages.with_outcome(ambiguity.reject, stated_headline)
            notes.append(messages.with_alternatives(ambiguity.note, accept, reject))
            if not result.has_headline:
                continue
            if "sequence" in accept.changes:
                # No single number is a compromise between a sum and one of its terms.
                raise StudyError("sequence", ambiguity.note.text, fix=accept, other_fixes=[reject])
            # The alternative may omit serials, but the headline reports them as seen.
            lower = max(alternative.lower, result.seen)
            result = widen_headline(result, lower, alternative.upper, messages.EITHER_READING)
        if len(self.scheme.ambiguities) > _MAX_AMBIGUITIES:
            notes.append(messages.build_more_ambiguities_note(len(self.scheme.ambiguities) - _MAX_AMBIGUITIES))
        return replace(result, notes=(*notes, *result.notes))

    def _with_offers(self, result: Result) -> Result:
        """Show each reading that the data also fit, with the headline that it would give."""
        notes = []
        for note in self.scheme.offers:
            assert note.fix is not None
            if (alternative := self._estimate_alternative(note.fix, result.settings)) is not None:
                notes.append(messages.with_alternative(note, messages.with_outcome(note.fix, alternative)))
            elif note.level == "warning":
                notes.append(note)
        return replace(result, notes=(*notes, *result.notes))

    def _estimate_alternative(self, fix: SuggestedFix, settings: Settings) -> Headline | None:
        """Return the headline of the study after `fix`, or None if the other inputs rule that reading out."""
        try:
            sample = build_sample(self.inputs.with_changes(fix.changes))
            result, _ = sample._estimate(RunStatistics(sample.runs), settings, NO_PROGRESS)
        except StudyError:
            return None
        return result.headline

    def _with_production(self, result: Result, statistics: RunStatistics) -> Result:
        if not any(run.has_dates for run in self.runs):
            return result
        confidence, z = result.settings.confidence, result.settings.z
        firsts = statistics.firsts.tolist()
        production = Production(
            [ProductionCurve(run, first, confidence, z) for run, first in zip(self.runs, firsts, strict=True)],
            self.inputs.by_year,
        )
        if self.scheme.has_multiyear_run and result.has_headline:
            result = replace(result, quantities=index_by_key(*production.build_year_rows()))
        return replace(result, capabilities=(*result.capabilities, production))

    def _with_replicates(self, result: Result) -> Result:
        pooled = result.find_capability(SerialDetails)
        if pooled is None or not self._replicate_count:
            return result
        replicates = Replicates.from_series(self.inputs.serials or {}, pooled)
        return replace(
            result,
            method=messages.with_pooling(result.method, len(replicates.samples)),
            notes=(messages.POOLED_REPLICATES.build(count=len(replicates.samples)), *result.notes),
            capabilities=(*result.capabilities, replicates),
        )

    def _with_truth(self, result: Result) -> Result:
        if self.inputs.truth is None:
            return result
        truth = KnownTruth(self.inputs.truth, is_secret=bool(self._replicate_count))
        note = messages.SIMULATED_REPLICATES.build() if truth.is_secret else messages.SIMULATED.build(size=truth.size)
        return replace(result, notes=(*result.notes, note), capabilities=(*result.capabilities, truth))

    def _analyse_run(self, statistics: RunStatistics, index: int, settings: Settings, progress: Progress) -> Result:
        """Analyse one run as a study of its own, with the first serial that was inferred from all the runs."""
        run = self.runs[index]
        if run.first == "auto":
            run = replace(run, inferred_first=float(statistics.firsts[index]))
        scheme = replace(self.scheme, notes=[], ambiguities=[], offers=[])
        sample = SerialSample(
            self.inputs.with_changes({"truth": None, "replicates": None}), [run], scheme, is_grouped=False
        )
        result = sample.fit(replace(settings, description=sample.describe()), progress)
        return replace(result, notes=tuple(self._with_series_fixes(note, run.series) for note in result.notes))

    def _with_series_fixes(self, note: Note, series: str | None) -> Note:
        """Return `note` with any fixes that state a first serial applied to `series` alone."""
        if series is None or note.fix is None or "first" not in note.fix.changes:
            return note
        firsts = self.inputs.first
        if not isinstance(firsts, Mapping):
            firsts = {} if firsts == "auto" else dict.fromkeys(self.inputs.serials or (), firsts)
        fixes = [replace(fix, changes={"first": {**firsts, series: fix.changes["first"]}}) for fix in note.fixes]
        return replace(note, fix=fixes[0], other_fixes=tuple(fixes[1:]))


def build_sample(inputs: SerialInputs) -> SerialSample:
    """Check that the `inputs` agree with one another, and interpret their numbering. Raises `StudyError`."""
    runs = _build_runs(inputs)
    scheme = NumberingScheme(Decisions.from_inputs(inputs))
    runs = resolve_numbering(runs, inputs, scheme)
    check_series_count(len(runs))
    if len({run.name for run in runs}) < len(runs):
        raise messages.DUPLICATE_SERIES_NAME.build()
    return SerialSample(inputs, runs, scheme, is_grouped=len(runs) > 1 or runs[0].series is not None)


def _build_runs(inputs: SerialInputs) -> list[SerialRun]:
    """Return one run for each series as it was given."""
    if not inputs.serials:
        raise messages.NO_SERIALS.build()
    if isinstance(inputs.first, Mapping) and (unknown_names := inputs.first.keys() - inputs.serials.keys()):
        raise messages.FIRST_OF_UNKNOWN_SERIES.build(messages.INFER_FIRST, name=min(map(str, unknown_names)))
    dates_by_series = inputs.dates or {}
    if not dates_by_series.keys() <= inputs.serials.keys():
        if None in inputs.serials:
            raise messages.DATE_COUNT_MISMATCH.build(count=inputs.serials[None].size)
        raise messages.DATE_SERIES_MISMATCH.build()
    runs = []
    for series, serials in inputs.serials.items():
        dates = dates_by_series.get(series)
        if dates is not None and len(dates) != serials.size:
            raise messages.locate_error(messages.DATE_COUNT_MISMATCH.build(count=serials.size), series)
        first = inputs.first.get(series, "auto") if isinstance(inputs.first, Mapping) else inputs.first
        runs.append(SerialRun(series or "", series, serials, serials, dates, first))
    return runs


# The allowance for field data is `uneven_sampling`, not that of the capture designs.
ANALYSIS = Analysis(build_sample, drop_stale_decisions=drop_stale_decisions, select_calibration=lambda _: None)
