"""The wording of the serial-number design. That of the numbering scheme is in `numbering.messages`."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from engine.errors import StudyError, SuggestedFix
from engine.formatting import format_count, format_list
from engine.groups.messages import GroupWording
from engine.notes import ErrorTemplate, Note, NoteTemplate, render
from engine.results.estimates import Headline
from engine.results.result import Groups, MethodDescription

# Errors in the input

NO_SERIALS = ErrorTemplate("serials", "Enter at least one serial number.")
TOO_MANY_SERIES = ErrorTemplate("serials", "{count:,} series are past the limit of {limit:,}.")
TOO_MANY_SERIALS = ErrorTemplate("serials", "The series together are past the limit of {limit:,} serials.")
DUPLICATE_SERIES_NAME = ErrorTemplate("serials", "Splitting gives two series the same name. Rename one.")
INVALID_DATE = ErrorTemplate("dates", "{value:quoted} is not a date written like 2026-06-28.")
DATE_COUNT_MISMATCH = ErrorTemplate("dates", "Give one date for each of the {count:,} serials.")
DATE_SERIES_MISMATCH = ErrorTemplate("dates", "With several series, the dates are lists under the same names.")
FIRST_OF_UNKNOWN_SERIES = ErrorTemplate("first", "A start is given for {name:quoted}, which is not one of the series.")
INFER_FIRST = SuggestedFix("Leave them to the data", {"first": "auto"})
FIRST_TOO_HIGH = ErrorTemplate("first", "The numbering cannot start at {first:,}: serial {serial:,} was seen.")
FIRST_TOO_HIGH_IN_SERIES = ErrorTemplate(
    "first", "The numbering cannot start at {first:,}: serial {serial:,} was seen in series {name:quoted}."
)
ONE_SERIAL_UNKNOWN_FIRST = ErrorTemplate(
    "first", "With the first serial unknown, one serial says nothing. Add another, or give the first."
)
TOO_MANY_RESAMPLES = ErrorTemplate("resamples", "{count:,} is past the limit of {limit:,}.")
POPULATION_TOO_SMALL = ErrorTemplate("True N", "A population of {size:,} is too small for {count:,} serials.")
DRAW_EXCEEDS_POPULATION = ErrorTemplate("draw.size", "{count:,} cannot be drawn from {size:,}.")
DRAW_TOO_LARGE = ErrorTemplate("draw.size", "Draw at most {limit:,} serials in all.")


def locate_error(error: StudyError, series: str | None) -> StudyError:
    """Return `error` with the name of its `series`, unless that is None."""
    if series is None:
        return error
    template = ErrorTemplate(error.field, "In series {series:quoted}: {reason}")
    return template.build(index=error.index, series=series, reason=error.reason)


def describe_invalid_choice(value: object, choices: Collection[str]) -> str:
    return render("{value:quoted} is not one of {choices}.", value=value, choices=", ".join(choices))


def build_stale_decision_error(field: str) -> StudyError:
    template = ErrorTemplate(field, "The decisions name series that are not in these data.")
    return template.build(SuggestedFix("Drop them", {field: None}))


# Notes on any study

REPEATS = NoteTemplate("repeated-serials", "info", "{count:,} {noun} left out: a serial seen twice counts once.")
SIMULATED = NoteTemplate("simulated-serials", "info", "These serials are simulated, drawn from a true N of {size:,}.")
SIMULATED_REPLICATES = replace(SIMULATED, template="These samples are simulated. Replicates reveals the true N.")
MORE_FAILED_CHECKS = NoteTemplate("more-failed-checks", "warning", "{count:,} more series also failed a check.")
MORE_AMBIGUITIES = NoteTemplate(
    "more-ambiguities", "warning", "{count:,} more {noun} will follow once these are settled."
)
LATE_START = NoteTemplate(
    "late-start", "warning", "The lowest serial is {serial:,}, so the numbering probably starts later than stated."
)
USE_UNKNOWN_FIRST = SuggestedFix("Take the first as unknown", {"first": None})
CLUSTERING = NoteTemplate(
    "clustered-serials",
    "warning",
    "The serials are bunched, not evenly spread, with a change near {serial:,}. The estimate may be far out.",
)
SPLIT_LABEL = "Split them there"
MISTYPED_SERIES = NoteTemplate(
    "mistyped-series-name",
    "warning",
    "Series {series:quoted} has only the serial {serial:,}. Is it a slip for {main_series:quoted}?",
)
DECLARE_RANDOM = SuggestedFix("It is a random sample", {"calibration": "none"})
UNEVEN_RUN = NoteTemplate(
    "uneven-sampling",
    "info",
    "The serials are unevenly spread (see Checks), so the upper limit allows for sparse sampling at the ends. "
    "For a random sample it would be {even_upper:number}.",
)
UNEVEN_SERIES = NoteTemplate(
    "uneven-sampling",
    "info",
    "The serials are unevenly spread in {count:,} series, so the upper limit allows for sparse sampling at the ends.",
)


def build_repeats_note(count: int) -> Note:
    return REPEATS.build(count=count, noun="repeat" if count == 1 else "repeats")


def build_more_ambiguities_note(count: int) -> Note:
    return MORE_AMBIGUITIES.build(count=count, noun="doubt" if count == 1 else "doubts")


def get_exclusion_label(serial_count: int) -> str:
    return "Leave them out" if serial_count > 1 else "Leave it out"


def locate_note(note: Note, series: str) -> Note:
    """Return `note` with the name of its `series`, unless that is empty."""
    if not series:
        return note
    text = render("Series {series:quoted}: {text}", series=series, text=note.text)
    return replace(note, text=text, parameters={**note.parameters, "series": series})


def append_sentence(note: Note, template: str, **parameters: object) -> Note:
    text = f"{note.text} {render(template, **parameters)}"
    return replace(note, text=text, parameters={**note.parameters, **parameters})


def with_outcome(fix: SuggestedFix, headline: Headline) -> SuggestedFix:
    """Return `fix` with the `headline` that it leads to in its label."""
    if not math.isfinite(headline.estimate):
        return fix
    limits = headline.lower, headline.upper
    template = "{label}: {estimate:number} ({limits:interval})"
    return replace(fix, label=render(template, label=fix.label, estimate=headline.estimate, limits=limits))


def with_alternative(note: Note, accept: SuggestedFix) -> Note:
    """Return `note` followed by the label of `accept`, which states its outcome."""
    return append_sentence(note, "{accept}.", accept=accept.label)


def with_alternatives(note: Note, accept: SuggestedFix, reject: SuggestedFix) -> Note:
    """Return `note` followed by the labels of its two fixes, which state their outcomes."""
    return append_sentence(note, "{accept}. {reject}.", accept=accept.label, reject=reject.label)


def describe_data(serial_count: int, name: str, largest: int) -> str:
    description = f"{format_count(serial_count, 'serial')} up to {largest:,}"
    return f"{name}, {description}" if name else description


def describe_series_data(serial_count: int, series_count: int) -> str:
    return f"{format_count(serial_count, 'serial')} in {series_count:,} series"


# One series

KNOWN_FIRST = NoteTemplate(
    "known-first-serial",
    "info",
    "Numbering is taken to start at {first:number}, which puts the last serial at about {last:number}.",
)
_UNKNOWN_RANGE = (
    "is taken as unknown: they would run from about {first:number} to a last serial of about {last:number}."
)
UNKNOWN_FIRST = NoteTemplate("unknown-first-serial", "info", f"The first serial {_UNKNOWN_RANGE}")
INFERRED_UNKNOWN_FIRST = NoteTemplate(
    "unknown-first-serial",
    "info",
    f"The smallest serial is too high for numbering from 1, so the first {_UNKNOWN_RANGE}",
)
STATE_FIRST = "A known start would narrow the interval."
STATE_FIRST_LABEL = "It starts at {first:,}"
ONE_SERIAL = NoteTemplate(
    "one-serial", "warning", "One serial says very little: the estimate just doubles it. Quote the interval."
)
PRODUCTION_RATE = NoteTemplate(
    "production-rate",
    "info",
    "About {rate:number} were issued a {unit} on average ({confidence:confidence} interval {limits:interval}).",
)

# The steps that widen the headline


class Widening(NamedTuple):
    key: str
    label: str
    explanation: str
    method: str
    """The interval's name in the headline."""


ANY_START = Widening(
    "any-start",
    "Whatever the start",
    "The interval also takes in that for an unknown first serial, so that it holds whatever the start.",
    "whatever the start",
)
UNEVEN_SAMPLING = Widening(
    "uneven-sampling",
    "Widened for uneven sampling",
    "The upper limit from the spacing of the three outermost serials, which needs even sampling only near the end.",
    "widened for uneven sampling",
)
UNEVEN_SAMPLING_PROCEDURE = (
    "Where the Kolmogorov–Smirnov test rejected even sampling at the 5% level, the upper limit was raised to that "
    "given by the three outermost serials at each unknown end, with their spacing taken as at least the average."
)
MASKED_DIGITS = Widening(
    "masked-digits",
    "Widened for hidden digits",
    "Each extreme serial may be off by half the range of its hidden digits, which is added to both limits.",
    "widened for hidden digits",
)
EITHER_READING = Widening(
    "either-reading",
    "Either reading",
    "The interval also takes in that for each other reading of the numbering that the notes offer.",
    "either reading",
)
WIDENINGS = {widening.key: widening for widening in (ANY_START, UNEVEN_SAMPLING, MASKED_DIGITS, EITHER_READING)}

# Rows. A `_ROW` is a key, a label and an explanation.

GOODMAN_LABEL = "Goodman"
EXACT_LABEL = "Exact interval"
MLE_LABEL = "Maximum likelihood"
GOODMAN_ROW = (
    "goodman",
    GOODMAN_LABEL,
    "Adds the average gap between serials to what was seen; right on average, with the least scatter.",
)
SHORTEST_ROW = (
    "shortest",
    "Shortest interval",
    "An exact interval that starts at the largest serial and puts all its risk at the top.",
)
BOOTSTRAP_MLE_ROW = (
    "bootstrap-mle",
    "Bootstrap of the largest",
    "Do not quote it: no resample can pass the largest serial seen, so it holds the truth only if the very last item "
    "was seen, which happens n/N of the time.",
)
BOOTSTRAP_GOODMAN_ROW = (
    "bootstrap-goodman",
    "Bootstrap of Goodman",
    "Do not quote it: it ends at Goodman's estimate, so it misses whenever that is too low.",
)
BOOTSTRAP_PROCEDURE = (
    "For comparison only, percentile bootstrap intervals were computed for the largest serial and for Goodman's "
    "estimator, by resampling the serials with replacement."
)
PRODUCTION_PROCEDURE = (
    "The number issued by each date was interpolated between the dated serials, and bounded by the serials on either "
    "side, with a margin for dates that are out of order. The count in a period is the rise over that period."
)
YEAR_LABEL = "Issued in {year}"
YEAR_EXPLANATION = "The rise in serial over the year. The dates may cover only part of the first and last years."

# The methods paragraph

_ASSUMPTIONS = "The method assumes consecutive numbering and that every item was equally likely to be seen."
_REFERENCES = (
    "Goodman, L. A. (1954). Some practical techniques in serial number analysis. "
    "Journal of the American Statistical Association 49, 97–112.",
)


def describe_method(serial_count: int, smallest: int, largest: int, first: float | None) -> MethodDescription:
    start = "unknown" if first is None else f"{first:,}"
    statistic = "range" if first is None else "maximum"
    return MethodDescription(
        f"We observed {format_count(serial_count, 'distinct serial number')}, from {smallest:,} to {largest:,}, "
        f"and took the first number issued as {start}.",
        "The count of numbers issued was estimated by Goodman's (1954) unbiased estimator, "
        f"with an exact interval from inverting the distribution of the sample {statistic}.",
        _ASSUMPTIONS,
        _REFERENCES,
    )


def with_numbering_scheme(method: MethodDescription, clauses: list[str]) -> MethodDescription:
    if not clauses:
        return method
    return replace(method, data=f"{method.data} We took it that {'; '.join(clauses)}.")


# Replicates

STUDENT_NAME = "Student {}"
ESTIMATOR_LABELS = {"maximum": "Maximum", "goodman": "Goodman", "mean": "2 × mean − 1", "median": "2 × median − 1"}
POOLED_REPLICATES = NoteTemplate(
    "pooled-replicates", "info", "The {count:,} samples are pooled, and a serial that is in several counts once."
)
REPLICATES_PROCEDURE = (
    "Four estimators were applied to each sample: its maximum, Goodman's estimator, twice its mean less one, and twice "
    "its median less one. Their means and standard deviations are over the samples, with the count as the divisor."
)
_POOLED_DATA = "The serials are those of {count:,} independent samples of one population, pooled."


def describe_replicate_data(sample_count: int, serial_count: int) -> str:
    return f"{format_count(sample_count, 'sample')} with {format_count(serial_count, 'distinct serial')}"


def with_pooling(method: MethodDescription, sample_count: int) -> MethodDescription:
    return replace(method, data=f"{method.data} {_POOLED_DATA.format(count=sample_count)}")


# Several series


def _describe_series(groups: Groups, _is_added: bool) -> str:
    serial_count = sum(group.summary.seen for group in groups.members)
    return f"We observed {serial_count:,} distinct serial numbers in {groups.format_count()}."


_EMPTY_SERIES = NoteTemplate("empty-series", "warning", "Series {names}: no serials, so none are counted.")
SERIES = GroupWording(
    singular="series",
    plural="series",
    describe_data=_describe_series,
    empty=_EMPTY_SERIES,
    empty_in_total=_EMPTY_SERIES,
    has_warning=None,
)
SERIES_METHOD = MethodDescription(
    "",
    "The count of numbers issued in each was estimated by Goodman's (1954) unbiased estimator.",
    _ASSUMPTIONS,
    _REFERENCES,
)
TOTAL_METHOD = "total of {count:,} series"
TOTAL_EXPLANATION = (
    "The sum of the series' Goodman estimates, with an interval simulated from their own lopsided errors."
)
TOTAL_PROCEDURE = (
    "The estimates were added, and the interval for the total was simulated from the series' own sampling and "
    "confidence distributions."
)
EMPTY_SERIES_REASON = "It has no serials."
NOT_ESTIMABLE = NoteTemplate("not-estimable", "warning", "One serial, with the first unknown, cannot give an estimate.")
SERIES_NOT_ESTIMABLE = NoteTemplate(
    "series-not-estimable", "warning", "Series {names}: one serial with the first unknown is too thin to estimate."
)
TOTAL_IS_TOO_LOW = (
    "The total and its interval count only that one item, so they are too low by however many more there are."
)
SERIES_WITH_ONE_SERIAL = NoteTemplate(
    "series-with-one-serial", "warning", "Series {names}: with one serial the estimate merely doubles it."
)
FRACTION_OF_TOTAL = "That is {fraction:percent} of the total."
USE_UNKNOWN_FIRSTS = SuggestedFix("Take every first as unknown", {"first": None})
SERIES_FIRSTS = NoteTemplate("series-first-serials", "info", "Numbering is taken {counts}.")
CONFIRM_FIRSTS = "Known starts would narrow the interval."
CONFIRM_LABEL = "Confirm"


class FirstSerialCounts(dict[int | None, int]):
    """A message parameter: how many series have each first serial, with None for unknown."""

    def __str__(self) -> str:
        return format_list(
            [
                f"to have an unknown start in {count:,} series"
                if first is None
                else f"to start at {first:,} in {count:,} series"
                for first, count in self.items()
            ]
        )
