"""The wording of the stratified design. This module loads at start-up, so it imports no SciPy."""

from collections.abc import Sequence
from dataclasses import replace

from engine.errors import StudyError, SuggestedFix
from engine.formatting import format_count, format_list
from engine.notes import ErrorTemplate, NoteTemplate, render
from engine.results.messages import SEBER_2002
from engine.results.result import MethodDescription

_MAX_LISTED_NAMES = 8

# Errors

NOT_A_LIST = "Give a list, with an entry for each stratum."
NO_STRATA = "Enter at least one stratum."
TOO_MANY_STRATA = "{count:,} strata are past the limit of {limit}. Use longer strata, such as weeks."
INVALID_NAME = "The name of a stratum must be text or a whole number, not {name:quoted}."
REPEATED_NAME = "Two strata are called {name:quoted}."
INVALID_MERGES = 'Give lists of the names of strata, such as [["1", "2"], ["7", "8"]].'
RAGGED_MATRIX = ErrorTemplate("recaptured", "Row {row} has {count} entries, but row 1 has {expected}.")
WRONG_COLUMN_COUNT = ErrorTemplate(
    "recaptured", "Each row has {count} entries, but “unmarked” has {expected}: one for each recovery stratum."
)
MISSING_RECAPTURES = ErrorTemplate(
    "recaptured", "Enter the number recaptured, or 0. If the stratum was not sampled, leave the unmarked empty too."
)
MISSING_RECOVERY_NAMES = ErrorTemplate(
    "recovery_strata", "Name the recovery strata too, since their number differs from that of “strata”."
)
TOO_MANY_RECAPTURES = ErrorTemplate(
    "recaptured", "In stratum {name}, {recaptured:number} recaptured is more than the {marked:number} that were marked."
)


def build_length_error(field: str, count: int, other_field: str, expected: int) -> StudyError:
    return StudyError(field, f"It has {format_count(count, 'entry', 'entries')}, but “{other_field}” has {expected}.")


def describe_empty_sample(field: str, seen: int) -> str:
    text = f"With none {'marked' if field == 'marked' else 'caught'} there is nothing to compare."
    return f"{text} All that can be said is that there are at least {seen:,}." if seen else text


# Importing. A pair is what is wrong with a cell, and how to correct it.

SUGGESTION = (
    "Each row has its own marked and recaptured. If the rows are parts of one run, as the weeks at a trap are, "
    "estimate the total from strata."
)
MISSING_NAME = "where the name of a stratum belongs", "Name every stratum, or none."
CATCH_BELOW_RECAPTURES = "which is fewer than were recaptured", "If it counts only the unmarked, give it that role."
MISSING_DATES = "and no date of recapture either", "Fill in a date, or take the row out."
UNMARKED_TWICE = "but the unmarked are counted in the table of the catch", "Fill in the date, or take the row out."
REPEATED_TAG = "as an earlier row of the same release has", "Keep one row for each tag, with its first recapture."
RECAPTURED_BEFORE_RELEASE = "which is before its release"
TOO_LONG_A_SEASON = "The dates span {count:,} strata, past the limit of {limit}. Check the earliest and the latest."
LAST_ROW_IS_UNMARKED = "The last row was taken to count the unmarked."
STRATA_FROM_CATCH = "Each date of the unmarked catch was taken to start a stratum of {length} days."
WEEKS_BY_FIRST_DAY = "Each week is named by its first day, 6 days before its date under {name}."
INCOMPARABLE_TIMES = ErrorTemplate(
    "file",
    "The times under {name} cannot be compared with those of the releases. Give both as dates with a year, or both "
    "as numbers of strata.",
)
NUMBERS_RESTART = ErrorTemplate(
    "file", "The numbers of the strata start again at the new year. Give dates, or number the weeks on as 53, 54, 55."
)
NO_UNMARKED_ROW = ErrorTemplate(
    "file", "Give the unmarked catch of each recovery stratum: in one row labelled “Unmarked”, or in a column."
)
UNUSED_CATCH_TABLE = ErrorTemplate(
    "file",
    "A second table goes only with a row for each tagged individual. For several runs, give one table with a column "
    "such as Year.",
)
NO_UNMARKED_CATCH = ErrorTemplate(
    "file",
    "The unmarked catch is missing. Add rows with a date of recapture, a count and no date of release, or import a "
    "second file or sheet with the columns Date and Unmarked.",
)
CATCH_ROW_TOO_SMALL = ErrorTemplate(
    "file",
    "In recovery stratum number {number}, fewer were caught than were recaptured. If the catch counts only the "
    "unmarked, call it “Unmarked”.",
)
NOT_SQUARE = ErrorTemplate(
    "file",
    "The matrix has {row_count} rows but {column_count} columns of recaptures, so a column of unmarked does not fit "
    "it. Give the unmarked in a last row labelled “Unmarked”.",
)
RECAPTURED_AFTER_END = ErrorTemplate(
    "file", "Some were recaptured after the last stratum. Add a row, with its unmarked catch, for each later stratum."
)

# Notes

OUTLIER = NoteTemplate(
    "outlying-stratum",
    "warning",
    "Stratum {name} is an outlier: {observed:number} {subject}, where the other strata predict about "
    "{expected:number}. The model treats those recaptures as faulty. If the efficiency really was that "
    "{direction}, the total is {effect}.",
)
POSSIBLE_OUTLIER = NoteTemplate(
    "possible-outlier",
    "info",
    "Stratum {name} may be an outlier: {observed:number} {subject}, where about {expected:number} would be usual. "
    "The interval allows for both a fault and an efficiency that really was {direction}.",
)
RELEASE_SUBJECT = "of its {marked:number} marked were recaptured"
RECOVERY_SUBJECT = "marked were found in its catch"
TRUSTED = NoteTemplate("trusted-strata", "info", "The counts of {strata} are taken at face value.")
STOP_TRUSTING = SuggestedFix("Test them for faults", {"trusted_strata": None})
NOT_SAMPLED = NoteTemplate(
    "strata-not-sampled",
    "info",
    "Nothing was counted in {strata}. The model fills in about {size:number} from the strata on either side. "
    "The pooled and Darroch rows leave those out.",
)
OUTAGE = NoteTemplate(
    "empty-strata",
    "warning",
    "The catch is 0 in {strata}, between large catches, so the model assumes that no sampling was done then.",
)
NO_RELEASE = NoteTemplate(
    "strata-without-marks",
    "info",
    "No marked individuals passed in {strata}, so the efficiency there is from the other strata.",
)
NOT_CONVERGED = NoteTemplate(
    "not-converged", "warning", "The reported fit did not settle, so compare it with the other rows."
)
POOLING_REJECTED = NoteTemplate(
    "pooling-rejected",
    "info",
    "Both tests of pooling fail (complete mixing {mixing:p_value}, equal proportions {proportions:p_value}), so the "
    "pooled rows may be biased. The reported model does not pool.",
)
SINGULAR_MATRIX = NoteTemplate(
    "singular-matrix",
    "info",
    "Darroch's estimate does not exist, since the recaptures cannot tell every release stratum apart. "
    "The reported model needs no merging.",
)
DARROCH_NOT_CONVERGED = NoteTemplate(
    "darroch-not-converged", "info", "Darroch's estimate did not converge. Merge strata that have few recaptures."
)
MERGED = NoteTemplate("merged-strata", "info", "For Darroch's estimate and the tests of pooling, {merges} are merged.")
UNMERGE = SuggestedFix("Unmerge", {"merged_strata": None})
UNKNOWN_STRATA = NoteTemplate("unknown-strata", "warning", "“{field}” names {strata}, which these data do not have.")


def format_strata(names: Sequence[str]) -> str:
    return f"{'stratum' if len(names) == 1 else 'strata'} {format_list(list(names), _MAX_LISTED_NAMES)}"


def format_merged_name(names: Sequence[str], *, is_contiguous: bool) -> str:
    return f"{names[0]} to {names[-1]}" if is_contiguous and len(names) > 2 else " + ".join(names)


def format_merges(names: Sequence[str]) -> str:
    return format_list(list(names), 3)


def build_trust_fix(name: str, trusted_names: Sequence[str]) -> SuggestedFix:
    return SuggestedFix(f"Trust stratum {name}", {"trusted_strata": [*trusted_names, name]})


# Rows: the label and the explanation of each

HEADLINE_METHOD = "strata sharing information"
HIERARCHICAL = (
    "Strata sharing information",
    "Each stratum has its own efficiency, drawn toward those of the others. A stratum whose recaptures are far out of "
    "line is treated as faulty, and one that was not sampled is filled in.",
)
PETERSEN = (
    "Pooled Lincoln–Petersen",
    "Adds up the strata as if they were two samples, with the exact interval. It is safe if either test of pooling "
    "passes.",
)
CHAPMAN = "Pooled Chapman", "Pooled Lincoln–Petersen without its small-sample bias, with the normal interval."
_DARROCH = (
    "Maximum likelihood with a separate marking probability for each release stratum. It takes every stratum at face "
    "value."
)
_DARROCH_BOUNDARY = "One probability is at its limit of 1, so merging that stratum with a neighbour is advisable."
RUN_LABEL = "Run"
EFFICIENCY_LABEL = "Efficiency"


def describe_darroch(*, is_at_boundary: bool) -> tuple[str, str]:
    return "Darroch", f"{_DARROCH} {_DARROCH_BOUNDARY}" if is_at_boundary else _DARROCH


def describe_passage(fraction: float, time: str, kind: str) -> tuple[str, str]:
    """`kind` is that of `timing.StratumTimes`."""
    label, unit = {
        "date": (f"by {time} (day of the year)", "as a day of the year"),
        "number": ("by stratum", "where 12.5 is halfway through stratum 12"),
        "label": (f"by {time} (stratum number)", "where 2.5 is halfway through the second stratum"),
    }[kind]
    return f"{fraction:.0%} had passed {label}", f"When {fraction:.0%} of the run had passed, {unit}."


# The methods paragraph

_DATA = (
    "We marked {marked:number} individuals in {releases} and caught {caught:number} in {recoveries}, of which "
    "{recaptured:number} were marked."
)
_HIERARCHICAL_PROCEDURE = (
    "Population size was estimated with a hierarchical model like that of Bonner and Schwarz (2011), in which the "
    "logit capture probability and the log number missed vary across strata as Gaussian processes with independent "
    "errors, and each stratum's recaptures have a prior probability of {probability:.0%} of being faulty. The "
    "posterior was approximated by expectation propagation (Minka 2001). The estimate is its median, and the interval "
    "allows the prior odds of a fault to be from a quarter to 25 times as large."
)
POOLED_COMPARISON = "The pooled Lincoln–Petersen and Chapman estimates (Seber 2002) are given for comparison."
_DARROCH_PROCEDURE = "Darroch's (1961) estimate was found by maximum likelihood, with probabilities within 0 and 1."
TRAVEL_PROCEDURE = "Each release had its own distribution over the recovery strata, drawn toward a common one."
OUTLIER_PROCEDURE = "The recaptures of {strata} were most probably faulty."
FILLED_PROCEDURE = "The run in {strata} was interpolated."
TRUSTED_PROCEDURE = "The counts of {strata} were assumed not to be faulty."
PASSAGE = "Of the run, {fractions:list} had passed by {times:list}."
_POOLED_PROCEDURE = "With no recaptures, a lower limit was taken from the pooled hypergeometric model (Seber 2002)."
_ASSUMPTIONS = (
    "The method assumes that marks are not lost, that every marked individual passes a recovery stratum, and that "
    "within a stratum the marked and the unmarked are equally catchable."
)
_REFERENCES = (
    "Bonner, S. J. and Schwarz, C. J. (2011). Smoothing population size estimates for time-stratified mark–recapture "
    "experiments using Bayesian P-splines. Biometrics 67, 1498–1507.",
    "Minka, T. P. (2001). Expectation propagation for approximate Bayesian inference. Proceedings of the 17th "
    "Conference on Uncertainty in Artificial Intelligence, 362–369.",
)
_DARROCH_1961 = (
    "Darroch, J. N. (1961). The two-sample capture-recapture census when tagging and sampling are stratified. "
    "Biometrika 48, 241–260."
)


def describe_pooled_method(
    shape: tuple[int, ...], marked: float, caught: float, recaptured: float
) -> MethodDescription:
    """`shape` is that of the matrix of recaptures."""
    data = render(
        _DATA,
        marked=marked,
        caught=caught,
        recaptured=recaptured,
        releases=format_count(shape[0], "release stratum", "release strata"),
        recoveries=format_count(shape[1], "recovery stratum", "recovery strata"),
    )
    return MethodDescription(data, _POOLED_PROCEDURE, _ASSUMPTIONS, (SEBER_2002,))


def describe_hierarchical_method(pooled: MethodDescription, outlier_probability: float) -> MethodDescription:
    procedure = render(_HIERARCHICAL_PROCEDURE, probability=outlier_probability)
    return replace(pooled, procedure=procedure, references=(*_REFERENCES, SEBER_2002))


def with_darroch_method(method: MethodDescription) -> MethodDescription:
    return replace(method.with_sentences(_DARROCH_PROCEDURE), references=(*method.references, _DARROCH_1961))
