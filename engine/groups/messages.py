"""The wording of studies in groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from engine.errors import SuggestedFix, quote_value
from engine.formatting import format_count, format_list, format_number
from engine.notes import ErrorTemplate, Note, NoteTemplate, render
from engine.results.estimates import Row
from engine.results.result import Groups

_MAX_LISTED_NAMES = 8


class NameList(tuple[str, ...]):
    """Group names as a message parameter: a tuple that a template shows as a short, quoted list."""

    def __str__(self) -> str:
        return format_list([quote_value(name) for name in self], _MAX_LISTED_NAMES)


@dataclass(frozen=True)
class GroupWording:
    """The wording that depends on what a design's groups are. Each template takes the parameter `names`."""

    singular: str
    plural: str
    describe_data: Callable[[Groups, bool], str]
    """Returns the first sentence of the methods paragraph, given the groups and whether they are added."""
    empty: NoteTemplate
    empty_in_total: NoteTemplate
    has_warning: NoteTemplate | None
    """None if the design repeats the groups' warnings among the study's notes."""


# Errors in the input

GROUPS_NOT_AN_OBJECT = ErrorTemplate("groups", "Give an object with each group's inputs under its name.")
TOO_MANY_GROUPS = ErrorTemplate("groups", "{count:,} groups are past the limit of {limit:,}.")
NO_VALID_GROUP = ErrorTemplate("groups", "No group can be estimated. In {name:quoted}: {reason}")
GROUP_NOT_AN_OBJECT = ErrorTemplate("groups", "The group {name:quoted} must be an object of inputs.")
INVALID_LABELS = ErrorTemplate("groups", "The labels of {name:quoted} must be an object of texts by column.")

# Whether the groups are added

ADD_ANYWAY = SuggestedFix("Add them up anyway", {"total": True})
DIFFER_IN_TIME = NoteTemplate("groups-differ-in-time", "info", "The groups differ in time, so they are not added up.")
SHARE_INDIVIDUALS = NoteTemplate(
    "groups-share-individuals", "info", "Some individuals are in several groups, so the groups are not added up."
)

# Groups without an estimate, or with a warning

NOT_ESTIMATED = NoteTemplate("group-not-estimated", "warning", "{reason}")
INVALID_GROUPS = NoteTemplate(
    "invalid-groups", "warning", "Impossible, and so not estimated: {names}. In {names[0]:quoted}: {reason}"
)
INVALID_GROUPS_IN_TOTAL = NoteTemplate(
    "invalid-groups",
    "warning",
    "Impossible, and so not estimated or counted in the total: {names}. In {names[0]:quoted}: {reason}",
)
SPARSE_GROUPS = NoteTemplate("sparse-groups", "warning", "Too thin to estimate alone: {names}.")


def describe_occurrences(text: str, names: Sequence[str]) -> str:
    """Return the `text` of a warning, followed by the `names` of the groups that have it."""
    if len(names) == 1:
        return render("{text} That is in {name:quoted}.", text=text, name=names[0])
    template = "{text} That is in {name:quoted}, and likewise in {others}."
    return render(template, text=text, name=names[0], others=NameList(names[1:]))


# Rows and the methods paragraph

TOTAL_LABEL = "Total"
TOTAL_METHOD = "total of {groups}"
POOLED_LABEL = "Pooled, {label}"
METHOD_VARIANT = "For {names}: {text}"
TOO_MANY_VARIANTS = "Further choices were made for each group from its own data, and are stated in that group's report."

# The hierarchical total of the capture designs


def _describe_captures(groups: Groups, is_added: bool) -> str:
    if not is_added:
        return f"We analysed {groups.format_count()} separately."
    seen = sum(group.summary.seen for group in groups.members)
    is_weighed = groups.members[0].summary.is_weighed
    amount = f"a weight of {format_number(seen)}" if is_weighed else f"{seen:,} individuals"
    return f"We observed {amount} in {groups.format_count()}, and analysed each group separately."


CAPTURE_GROUPS = GroupWording(
    singular="group",
    plural="groups",
    describe_data=_describe_captures,
    empty=NoteTemplate("empty-groups", "info", "Nothing was seen in {names}."),
    empty_in_total=NoteTemplate("empty-groups", "info", "Nothing was seen in {names}, so none are counted there."),
    has_warning=NoteTemplate("group-warnings", "warning", "There is a warning on {names}, marked ⚠ in the table."),
)
SUM_EXPLANATION = "The sum of the groups' estimates, with an interval from draws of all their sizes together."
MEDIAN_EXPLANATION = (
    "The median of draws of all the groups' sizes together, with the interval that holds most of those draws."
)
HIERARCHICAL_PROCEDURE = (
    "For the total, the logit of capture probability was taken as normal across groups, its mean and standard "
    "deviation were integrated out, and the interval was read from draws of all the groups' sizes."
)
UNBOUNDED_TOTAL = NoteTemplate(
    "unbounded-total", "warning", "Even together the groups set no upper limit, so there is no estimate of the total."
)
UNBOUNDED_GROUPS = NoteTemplate(
    "unbounded-groups",
    "warning",
    "No upper limit alone: {names}. In the total, such a group is taken to be about as easy to catch as the others.",
)
TOTAL_DIFFERS_FROM_SUM = NoteTemplate(
    "total-differs-from-sum",
    "info",
    "The groups' own estimates add up to {sum:number}. The total differs because it allows for their biases, which add "
    "up too.",
)

# Periods

INVALID_PERIOD = ErrorTemplate("groups", "The period of {name:quoted} must be a number, an ISO date or a label.")
PERIOD_MISSING = ErrorTemplate("groups", "The group {name:quoted} has no period. Give every group one, or none.")
TOO_MANY_PERIODS = ErrorTemplate("groups", "{count:,} periods are past the limit of {limit:,}.")
SITES_MISSING = NoteTemplate(
    "sites-missing",
    "warning",
    "Some groups were not sampled in {names}. The table adds only those sampled; the trend fills in the others.",
)
SITES_ANONYMOUS = NoteTemplate(
    "sites-anonymous",
    "warning",
    "No site's name recurs in another period, so the trend takes every period's groups to cover the same population.",
)
PERIODS_NOT_IN_TREND = NoteTemplate(
    "periods-not-in-trend",
    "warning",
    "Left out of the trend, for lack of an upper limit or of a site shared with the other periods: {names}.",
)
SCATTER_ASSUMED = NoteTemplate(
    "scatter-assumed",
    "info",
    "Two periods cannot show how much the size scatters, so the trend assumes an sd of {sd:g} on the log scale.",
)
PERIOD_NOTE_CODES = (DIFFER_IN_TIME.code, UNBOUNDED_TOTAL.code, UNBOUNDED_GROUPS.code)
"""The notes on one period's total that the study repeats."""

TREND_LABEL = "Trend, factor per {unit}"
TREND_EXPLANATION = (
    "The factor by which the population changes in one unit of time: 0.9 is a fall of 10%. The interval allows for "
    "sampling error and for the scatter of the periods about the trend."
)
DECLINE_LABEL = "Probability of a decline"
DECLINE_EXPLANATION = "The probability that the trend's factor is below 1."
CHANGE_ROWS = {
    "change": (
        "Change, {first} to {second}",
        "The later size over the earlier. The interval allows for sampling error and for scatter between periods.",
    ),
    "realized-change": (
        "Change, {first} to {second}, sampling error only",
        "Whether those two periods differed, without asking whether the difference is more than a good or a bad year.",
    ),
}
KNAPP_HARTUNG_2003 = (
    "Knapp, G. and Hartung, J. (2003). Improved tests for a random effects meta-regression with a single covariate. "
    "Statistics in Medicine 22, 2693–2710."
)


def locate_in_period(note: Note, period: str) -> Note:
    text = render("In {period:period}: {text}", period=period, text=note.text)
    return replace(note, text=text, parameters={**note.parameters, "period": period})


def describe_periods(groups: Groups, period_names: Sequence[str], has_totals: bool) -> str:
    periods = format_count(len(period_names), "period")
    if len(groups.members) == len(period_names):
        return f"We analysed {periods} separately, from {period_names[0]} to {period_names[-1]}."
    text = f"We analysed {groups.format_count()} separately, in {periods} from {period_names[0]} to {period_names[-1]}"
    return f"{text}, and added them within each period." if has_totals else f"{text}."


def describe_trend(quantity: str, unit: str, rows: Sequence[Row], scatter_sd: float, correlation: float) -> str:
    """`rows` are the rate of change, the probability of a decline and the overall change."""
    rate, decline, _ = rows
    persistence = f", correlation {correlation:.2g} over one {unit}" if correlation else ""
    return render(
        "The logarithm of {quantity} was regressed on time, with each period's sampling variance and a random effect "
        "of period (sd {scatter_sd:.2g}{persistence}; Knapp and Hartung 2003). It changed by a factor of {rate:number} "
        "per {unit} ({limits:interval}), and the probability of a decline was {probability:percent}.",
        quantity=quantity,
        scatter_sd=scatter_sd,
        persistence=persistence,
        rate=rate.estimate,
        unit=unit,
        limits=(rate.lower, rate.upper),
        probability=decline.estimate,
    )
