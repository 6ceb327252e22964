"""A study of several series, analysed as groups."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from engine.cache import Cache
from engine.designs.serials import messages
from engine.designs.serials.checks import UniformityChecks
from engine.designs.serials.runs import RunStatistics
from engine.designs.serials.schema import SerialInputs
from engine.designs.serials.series_notes import build_first_serials_note, build_one_serial_notes
from engine.designs.serials.series_rule import SeriesRule
from engine.designs.serials.series_total import SeriesSample, SeriesStatistics
from engine.designs.serials.uneven_sampling import UnevenRun
from engine.errors import InsufficientDataError
from engine.groups.analysis import analyse_groups
from engine.groups.members import Member, parse_period
from engine.notes import Note
from engine.progress import Progress
from engine.results.result import Result
from engine.settings import Settings

AnalyseRun = Callable[[int, Settings, Progress], Result]
"""Analyses the run at an index as a study of its own."""


@dataclass(frozen=True)
class SeriesDetails:
    """What the views of several series need."""

    statistics: RunStatistics
    checks: UniformityChecks
    warnings: Mapping[int, Note]
    """Of failed checks, by run index."""
    uneven_runs: Mapping[int, UnevenRun]


def analyse_series(
    details: SeriesDetails,
    inputs: SerialInputs,
    analyse_run: AnalyseRun,
    settings: Settings,
    cache: Cache,
    progress: Progress,
) -> Result:
    """Return the result with one group for each run, followed by one for each series that has no serials."""
    periods: dict[str | None, str | None] = {name: parse_period(value, name) for name, value in inputs.periods.items()}
    members = _build_members(details, periods, analyse_run)
    for name, serials in (inputs.serials or {}).items():
        if name is not None and not serials.size:
            error = InsufficientDataError("serials", messages.EMPTY_SERIES_REASON)
            members.append(Member(name, error=error, period=periods.get(name)))
    # No item has two serials, so even series named for different years can be added, unless they state a period.
    result = analyse_groups(members, SeriesRule(inputs.masked_digit_count), settings, cache, progress, is_additive=True)
    statistics = details.statistics
    method = result.method
    if statistics.is_first_inferred.any():
        method = method.with_sentences(messages.ANY_START.explanation)
    notes = (*build_one_serial_notes(statistics, result), *result.notes)
    if any(run.first != 1 for run in statistics.runs):
        notes += (build_first_serials_note(statistics),)
    return replace(result, method=method, notes=notes, capabilities=(*result.capabilities, details))


def _build_members(
    details: SeriesDetails, periods: Mapping[str | None, str | None], analyse_run: AnalyseRun
) -> list[Member[SeriesSample]]:
    statistics = details.statistics
    columns = (
        statistics.sample_sizes,
        statistics.spans,
        statistics.ranges,
        statistics.has_first,
        statistics.is_first_inferred,
    )
    members = []
    for index, series in enumerate(map(SeriesStatistics, *(column.tolist() for column in columns))):
        sample = SeriesSample(series, details.warnings.get(index), details.uneven_runs.get(index))
        analyse = partial(analyse_run, index) if series.is_estimable else None
        run = statistics.runs[index]
        members.append(Member(run.name, sample, analyse=analyse, period=periods.get(run.series)))
    return members
