"""The groups of a study before they are fitted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, TypeVar

from engine.errors import InsufficientDataError, StudyError
from engine.groups import messages
from engine.groups.labels import drop_time_labels
from engine.inference.calibration import Calibration
from engine.progress import Progress
from engine.results.calibrated import calibrate_result, calibrate_summary
from engine.results.estimates import NO_HEADLINE, Headline, Summary
from engine.results.periods import format_period
from engine.results.quantities import Divisors
from engine.results.result import Group, Result
from engine.settings import Settings

SampleType = TypeVar("SampleType")
AnalyseMember = Callable[[Settings, Progress], Result]

NO_DIVISORS = Divisors({})


@dataclass(frozen=True)
class Member(Generic[SampleType]):
    """One group, with either a `sample` for the design's `TotalRule` to fit or the `error` that its inputs raised."""

    name: str
    sample: SampleType | None = None
    error: StudyError | None = None
    analyse: AnalyseMember | None = None
    """Returns the group's result as a study of its own, with all its rows. None if it has no such result."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The group's value in each grouping column."""
    divisors: Divisors = NO_DIVISORS
    calibration: Calibration | None = None
    period: str | None = None
    period_headings: frozenset[str] = frozenset()
    """The keys of `labels` that only repeat the period."""
    site: str = ""
    """What the group has in common with the same site in other periods. `assign_sites` sets it."""

    @property
    def site_labels(self) -> Mapping[str, str]:
        """The labels that stay the same from one period to the next."""
        labels = self.labels if self.period is None else drop_time_labels(self.labels)
        return {heading: value for heading, value in labels.items() if heading not in self.period_headings}

    @property
    def is_counted(self) -> bool:
        """Whether the group is part of the total. Insufficient data are counted, and impossible data are not."""
        return self.error is None or isinstance(self.error, InsufficientDataError)

    def with_default_divisors(self, defaults: Divisors) -> "Member[SampleType]":
        if not defaults.values:
            return self
        return replace(self, divisors=Divisors({**defaults.values, **self.divisors.values}))

    def to_fitted_group(self, summary: Summary, settings: Settings) -> Group:
        analyse = None if self.analyse is None else partial(self._analyse_with_divisors, self.analyse, settings)
        summary = self.divisors.apply(calibrate_summary(summary, self.calibration, settings), settings.density_unit)
        return Group(self.name, summary, analyse, None, self.labels, self.period, self.site)

    def to_failed_group(self, is_weighed: bool, is_count: bool = True) -> Group:
        assert self.error is not None
        seen, headline = 0, NO_HEADLINE
        if isinstance(self.error, InsufficientDataError):
            seen = self.error.seen
            headline = Headline.from_number_seen(seen) if is_count else NO_HEADLINE
        note = messages.NOT_ESTIMATED.build(reason=self.error.reason)
        summary = Summary(seen=seen, headline=headline, notes=(note,), is_weighed=is_weighed)
        return Group(self.name, summary, None, self.error, self.labels, self.period, self.site)

    def _analyse_with_divisors(self, analyse: AnalyseMember, settings: Settings, progress: Progress) -> Result:
        result = calibrate_result(analyse(settings, progress), self.calibration)
        return self.divisors.apply_to_result(result)


AnyMember = Member[Any]


def parse_period(value: object, group_name: str) -> str | None:
    """Return the name of the period that a group's `period` input gives, or None if `value` is None."""
    if value is None:
        return None
    if (name := format_period(value)) is None:
        raise messages.INVALID_PERIOD.build(name=group_name)
    return name
