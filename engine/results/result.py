"""What an analysis returns: a summary, with the models that the views draw from and any groups that it sums."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from engine.errors import StudyError
from engine.formatting import format_count
from engine.inference.calibration import Calibration
from engine.progress import NO_PROGRESS, Progress
from engine.results import messages
from engine.results.estimates import NO_HEADLINE, Row, Summary
from engine.results.periods import Periods
from engine.settings import Settings

if TYPE_CHECKING:
    from engine.inference.intervals import IntervalMethod
    from engine.inference.likelihood import Experiment, Likelihood
    from engine.inference.performance import Estimator
    from engine.simulation.violations import Simulator

Capability = TypeVar("Capability")
# Beyond this many groups, the JSON for each has its main rows only.
_MAX_DETAILED_GROUPS = 50
# Each subtotal is a simulation of its own, so the JSON of a larger study leaves them out.
_MAX_GROUPS_WITH_SUBTOTALS = 200
# An interval has low coverage if its error rate exceeds the nominal rate by this factor.
_MAX_ERROR_RATE_RATIO = 1.5


class Sample(Protocol):
    """One population's validated data."""

    def describe(self) -> str:
        """Return the data in a few words."""

    def fit(self, settings: Settings, progress: Progress) -> "Result":
        """Return the headline. Slower rows may be left to the result's `pending_comparison`."""


@dataclass(frozen=True)
class MethodDescription:
    """The design's sentences for the methods paragraph of a paper."""

    data: str
    """What was observed, with the actual numbers."""
    procedure: str
    assumptions: str
    references: tuple[str, ...]

    def with_sentences(self, *sentences: str) -> "MethodDescription":
        """Return the description with the non-empty `sentences` appended to its procedure."""
        return replace(self, procedure=" ".join(filter(None, (self.procedure, *sentences))))


@dataclass(frozen=True)
class HeadlineChoices:
    """The rows that the study's `model` can make the headline."""

    keys: frozenset[str]
    current: str
    default: str


@dataclass(frozen=True)
class Group:
    """One group, or one series of serials, within a result."""

    name: str
    summary: Summary
    """The main rows, which are quick to compute for thousands of groups at once."""
    analyse: Callable[[Progress], "Result"] | None = None
    """Analyses the group as a separate study. None if its data give no result."""
    error: StudyError | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    """The group's value in each column that the data are grouped by."""
    period: str | None = None
    site: str = ""
    """For a group with a period, the name that it shares with the same site in other periods."""

    @property
    def warning(self) -> str:
        return " ".join(note.text for note in self.summary.notes if note.level == "warning")

    def to_row(self) -> Row:
        headline, seen = self.summary.headline, self.summary.seen
        warning = self.warning
        return Row(
            self.name,
            f"{self.name} ⚠" if warning else self.name,
            warning,
            headline.estimate,
            lower=headline.lower,
            upper=headline.upper,
            seen=seen,
            share=seen / headline.estimate if self.summary.is_count and 0 < headline.estimate < math.inf else None,
            quantities=tuple(self.summary.quantities.values()),
        )


@dataclass(frozen=True, eq=False)
class Groups:
    members: Sequence[Group]
    singular: str = "group"
    plural: str = "groups"
    """The plural noun, which is also the groups' key in JSON."""

    @cached_property
    def by_name(self) -> dict[str, Group]:
        return {group.name: group for group in self.members}

    @cached_property
    def rows(self) -> list[Row]:
        return [group.to_row() for group in self.members]

    def format_count(self, count: int | None = None) -> str:
        return format_count(len(self.members) if count is None else count, self.singular, self.plural)

    def as_dict(self, design_key: str) -> dict[str, Any]:
        is_detailed = len(self.members) <= _MAX_DETAILED_GROUPS
        fields_by_name = {}
        for group in self.members:
            if is_detailed and group.analyse is not None:
                fields_by_name[group.name] = group.analyse(NO_PROGRESS).with_coverage().as_dict()
            else:
                fields_by_name[group.name] = {"design": design_key, **group.summary.to_json_fields()}
        return fields_by_name


@dataclass(frozen=True, eq=False)
class Subtotals:
    """The totals over the groups that share a value in one grouping column. They are computed on request."""

    headings: Sequence[str]
    compute: Callable[[str, Progress], Mapping[str, "Result"]]
    _computed: dict[str, Mapping[str, "Result"]] = field(default_factory=dict)

    def get_results(self, heading: str, progress: Progress = NO_PROGRESS) -> Mapping[str, "Result"]:
        """Return a result for each value under `heading`, with its own periods and trend if the study has periods."""
        if heading not in self._computed:
            self._computed[heading] = self.compute(heading, progress)
        return self._computed[heading]

    def as_dict(self) -> dict[str, Any]:
        return {
            heading: {value: result.to_json_fields() for value, result in self.get_results(heading).items()}
            for heading in self.headings
        }


@dataclass(frozen=True, kw_only=True)
class Result(Summary):
    """The analysis of one study."""

    settings: Settings
    method: MethodDescription
    likelihood: "Likelihood | None" = None
    experiment: "Experiment | None" = None
    """The distribution of the design's statistic, where it has one."""
    interval_methods: "Mapping[str, IntervalMethod]" = field(default_factory=dict)
    """The method of each interval row by key, for coverage and simulation."""
    estimators: "Mapping[str, Estimator]" = field(default_factory=dict)
    """The estimator of each estimate row by key, for its sampling distribution."""
    simulator: "Simulator | None" = None
    groups: Groups | None = None
    subtotals: Subtotals | None = None
    periods: Periods | None = None
    """If set, `headline` is the last period's, while `seen` covers them all."""
    calibration: Calibration | None = None
    """The allowance for field data that suits this sample, whether or not the headline includes it."""
    capabilities: tuple[object, ...] = ()
    """Other objects that views draw from. A view requests one by type, with `find_capability` or `get_capability`."""
    pending_comparison: "Callable[[Result, Progress], Result] | None" = None
    """Adds the other models and methods to this result. None once `compare_models` has run, or if there are none."""
    headline_remark: str = ""
    """A sentence without which the headline would be misread."""

    def find_capability(self, capability_type: type[Capability]) -> Capability | None:
        """Return the first instance of `capability_type` in `capabilities`, or None."""
        return next((capability for capability in self.capabilities if isinstance(capability, capability_type)), None)

    def get_capability(self, capability_type: type[Capability]) -> Capability:
        """As `find_capability`, but raises `LookupError` if there is none."""
        capability = self.find_capability(capability_type)
        if capability is None:
            raise LookupError(f"This result has no {capability_type.__name__}.")
        return capability

    @property
    def has_headline(self) -> bool:
        return self.headline is not NO_HEADLINE

    @property
    def headline_seen(self) -> int:
        """The number seen of those that the headline estimates: with periods, in the last one."""
        return self.seen if self.periods is None else self.periods.members[-1].summary.seen

    @property
    def assumed_size(self) -> int | None:
        """The true N at which coverage is computed."""
        if self.settings.assumed_size is not None:
            return self.settings.assumed_size
        return round(self.headline.estimate) if math.isfinite(self.headline.estimate) else None

    @property
    def table_rows(self) -> list[Row]:
        return [*self.rows.values(), *self.quantities.values()]

    @property
    def estimate_text(self) -> str:
        if not self.has_headline:
            return "No estimate" if self.groups is None else self.groups.format_count()
        estimate = messages.describe_estimate(self.headline.estimate, self.headline.lower)
        return f"{estimate} {self.settings.measure.unit}".rstrip()

    @property
    def interval_text(self) -> str:
        headline, confidence = self.headline, self.settings.confidence
        if not self.has_headline:
            return "" if self.groups is None else messages.describe_group_intervals(confidence)
        method = (
            messages.CALIBRATED_METHOD.format(method=headline.method) if headline.is_calibrated else headline.method
        )
        return messages.describe_interval(headline.lower, headline.upper, confidence, method)

    @property
    def other_reading_text(self) -> str:
        """The interval under the other choice of calibration, or empty if there is none."""
        other = self.other_headline
        if other is None:
            return ""
        return messages.describe_other_reading(other.lower, other.upper, is_calibrated=other.is_calibrated)

    @property
    def seen_text(self) -> str:
        if self.periods is not None:
            last = self.periods.members[-1]
            last_result = replace(self, periods=None, groups=None, seen=last.summary.seen)
            return messages.describe_period(self.periods.timeline.last_label, last_result.seen_text)
        if self.groups is not None and not self.has_headline:
            seen_counts = [group.summary.seen for group in self.groups.members]
            return messages.describe_seen_by_group(seen_counts, self.groups.singular)
        if not self.settings.measure.is_count:
            return messages.describe_seen(self.seen, self.headline_remark)
        if self.is_weighed:
            return messages.describe_weight_caught(self.seen, self.headline.estimate)
        if not self.has_headline:
            return messages.describe_seen_without_headline(self.seen)
        return messages.describe_seen_and_unseen(
            self.seen, self.headline.estimate, self.headline_remark, is_total=self.groups is not None
        )

    @property
    def headline_row_key(self) -> str:
        """The key of the row that is the headline, where the user may choose one."""
        choices = self.find_capability(HeadlineChoices)
        return "" if choices is None else choices.current

    def compare_models(self, progress: Progress = NO_PROGRESS) -> "Result":
        """Return the result with all its rows. The headline is unchanged."""
        if self.pending_comparison is None:
            return self
        return self.pending_comparison(replace(self, pending_comparison=None), progress)

    @property
    def has_coverage(self) -> bool:
        return any(row.coverage is not None for row in self.rows.values())

    def with_coverage(self, progress: Progress = NO_PROGRESS) -> "Result":
        """Return the result with all its rows, and each interval's exact probability of containing `assumed_size`."""
        if self.pending_comparison is not None:
            return self.compare_models(progress).with_coverage(progress)
        assumed_size = self.assumed_size
        if self.experiment is None or assumed_size is None or self.has_coverage:
            return self
        if assumed_size < self.experiment.min_sampleable_size:
            note = messages.ASSUMED_SIZE_TOO_SMALL.build(assumed_size=assumed_size)
            return self if note in self.notes else replace(self, notes=(*self.notes, note))
        rows = dict(self.rows)
        for index, (key, method) in enumerate(self.interval_methods.items()):
            progress(index / len(self.interval_methods))
            if key in rows:
                too_high, too_low = method.compute_miss_probabilities(self.experiment, assumed_size)
                coverage = 1 - float(too_high + too_low)
                rows[key] = replace(rows[key], coverage=min(max(coverage, 0.0), 1.0))
        return replace(self, rows=rows)

    def has_low_coverage(self, row: Row) -> bool:
        return row.coverage is not None and 1 - row.coverage > _MAX_ERROR_RATE_RATIO * (1 - self.settings.confidence)

    def to_json_fields(self) -> dict[str, Any]:
        fields = super().to_json_fields()
        if self.periods is not None:
            fields["periods"] = self.periods.as_dict()
        return fields

    def as_dict(self) -> dict[str, Any]:
        """Return the JSON object that `unseen estimate --json` prints."""
        fields = {"design": self.settings.design, **self.to_json_fields()}
        if self.settings.measure.unit:
            fields["unit"] = self.settings.measure.unit
        if self.groups is not None:
            fields[self.groups.plural] = self.groups.as_dict(self.settings.design)
            if self.subtotals is not None and len(self.groups.members) <= _MAX_GROUPS_WITH_SUBTOTALS:
                fields["subtotals"] = self.subtotals.as_dict()
        return fields
