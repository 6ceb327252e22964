"""The wording of the robust design."""

from collections.abc import Mapping, Sequence

from engine.errors import SuggestedFix
from engine.formatting import format_count, format_list
from engine.notes import ErrorTemplate, NoteTemplate
from engine.results.estimates import Row
from engine.survival.messages import LEBRETON_1992, format_estimate

# Invalid inputs.

LENGTHS_MISSING = ErrorTemplate(
    "session_lengths", "Give the number of occasions in each session. They must add up to {occasion_count}."
)
EMPTY_SESSION = ErrorTemplate("session_lengths", "A session needs at least one occasion.")
WRONG_LENGTH_TOTAL = ErrorTemplate(
    "session_lengths", "They add up to {total:,}, but the histories have {occasion_count} occasions."
)
ONE_SESSION = ErrorTemplate("session_lengths", "It takes at least two sessions. One is a closed population.")
ONE_OCCASION_EACH = ErrorTemplate(
    "session_lengths", "No session has more than one occasion, so this is an open population."
)
SWITCH_TO_HISTORIES = SuggestedFix("Use capture histories", {"design": "histories"})
SWITCH_TO_OPEN = SuggestedFix("Use an open population", {"design": "open"})
WRONG_INTERVAL_COUNT = ErrorTemplate(
    "intervals", "There are {session_count} sessions, so give {expected} intervals, not {actual:,}."
)
WRONG_OCCASION_INTERVAL_COUNT = ErrorTemplate(
    "intervals", "Intervals with zeros run from each occasion to the next, so give {expected} of them, not {actual:,}."
)
INTERVALS_CONTRADICT_LENGTHS = ErrorTemplate(
    "intervals", "Their zeros make sessions of {lengths:list} occasions, which are not the lengths given."
)
WRONG_NAME_COUNT = ErrorTemplate("names", "There are {expected} sessions, so give {expected} names, not {actual:,}.")
REPEATED_NAME = ErrorTemplate("names", "Two sessions are named {name:quoted}.")
TOO_FEW_SAMPLED_SESSIONS = "It takes catches in at least two sessions."

# Import.

SUGGESTION = (
    "These occasions fall into sessions. The robust design gives the size in each session, and survival between them."
)
SESSIONS_DATED = "The {count} sessions are named by their first dates, from {first} to {last}."
SESSIONS_START_TOGETHER = ErrorTemplate(
    "file", "Two sessions start on {name}. Correct their labels or dates, or do without one of those columns."
)

# Notes.

NO_RECAPTURES = NoteTemplate(
    "no-recaptures",
    "warning",
    "No animal was caught twice within a session, so there is no best estimate and no upper limit.",
)
FIT_FAILED = NoteTemplate(
    "sessions-failed", "warning", "The model could not be fitted to these counts, so there is no estimate of size."
)
NOT_CLOSED = NoteTemplate(
    "sessions-not-closed",
    "warning",
    "Animals seem to leave during the sessions ({p_value:p_value}). Sizes are then too high. Check that each session "
    "is short, or split the long ones.",
)
TRANSIENTS = NoteTemplate(
    "transients",
    "warning",
    "Newly marked animals are seen in later sessions too seldom ({p_value:p_value}): some may be passing through, be "
    "young or be harder to catch. Survival is then too low for the residents. The sizes are not affected.",
)
CAUGHT_AGAIN_SOONER = NoteTemplate(
    "trap-happy",
    "warning",
    "Animals caught in one session are more likely to be caught in the next ({p_value:p_value}): they may differ in "
    "catchability, be trap-happy or stay away for long. Survival is then somewhat too low.",
)
CAUGHT_AGAIN_LATER = NoteTemplate(
    "trap-shy",
    "warning",
    "Animals caught in one session are less likely to be caught in the next ({p_value:p_value}): they may be trap-shy "
    "or be present in alternate sessions. Survival may then be off.",
)
TEMPORARY_EMIGRATION = NoteTemplate(
    "temporary-emigration",
    "info",
    "About {fraction:.0%} of the living marked animals seem to be away in a session ({p_value:p_value}), or else are "
    "hard to catch. The sizes count those that are present.",
)
MARKOV_WEAKLY_IDENTIFIED = NoteTemplate(
    "markov-weakly-identified",
    "info",
    "Markov emigration is weakly identified: these data hardly tell staying away from dying. Do not quote that row.",
)
GROUPS_NOT_IN_SESSIONS = NoteTemplate(
    "groups-not-in-sessions",
    "warning",
    "Left out of the sessions' totals, for lack of a catch in two sessions: {names}.",
)
GROUP_HEADING = "Group"
CLOSURE_SUBJECT = "departures within sessions"
DEPENDENCE_SUBJECT = "trap response between sessions"

# Rows.

HUGGINS_FAMILY = "Huggins"
_JOLLY_SEBER = (
    "Maximum likelihood, with survival and recruits free in every interval, equally catchable animals and no temporary "
    "emigration. Compare its AIC with the other Jolly–Seber row."
)
_KENDALL = (
    "Survival is constant, and each session has one capture probability for all animals. Compare its AIC with the "
    "other Kendall rows."
)
ROWS = {
    "Mtbh": (
        "Mtbh, shared across sessions",
        "The size in the last session. Capture varies with the occasion, with the animal and after its first "
        "capture in a session, and the sessions share the last two effects.",
    ),
    "M0": ("Jolly–Seber M0", f"Each session has one capture probability. {_JOLLY_SEBER}"),
    "Mt": ("Jolly–Seber Mt", f"Each occasion has its own capture probability. {_JOLLY_SEBER}"),
    "emigration-none": ("Kendall, no emigration", f"Every living animal is present. {_KENDALL}"),
    "emigration-random": (
        "Kendall, random emigration",
        f"An animal is away from a session with one probability, wherever it was before. {_KENDALL}",
    ),
    "emigration-markov": (
        "Kendall, Markov emigration",
        f"Leaving and staying away have separate probabilities, which many studies cannot identify. {_KENDALL}",
    ),
    "heterogeneity": (
        "Heterogeneity, sd of logit p",
        "How much the animals differ in catchability. It is 0 if they are all alike, and above 1 is strong.",
    ),
    "trap-response": (
        "Trap response, log odds",
        "The change in the log odds of capture after the first in a session: above 0 is trap-happy, below it trap-shy.",
    ),
    "temporary-emigration": (
        "Temporary emigration",
        "The chance that a living animal is away during a session, under Kendall's model with random emigration. "
        "Animals that are hard to catch raise it too.",
    ),
}

# The headline and the methods paragraph.

HEADLINE_METHOD = "last session"
PROCEDURE = (
    "We used the robust design (Pollock 1982). The size in each session was estimated with a Bayesian closed model "
    "Mtbh, in which the logit of capture probability has an effect for each occasion, a response to first capture "
    "in the session and a normal effect for each individual, the last two being shared by all sessions. Priors from "
    "negligible to strong effects were fitted by Laplace's method and averaged, and posterior medians and equal-tailed "
    "intervals are given. Survival came from a Cormack–Jolly–Seber model of the sessions (Lebreton et al. 1992), with "
    "priors on capture taken from the closed model. It was corrected by half the bias that lasting heterogeneity would "
    "cause (Carothers 1973), and that half was added as an error. Recruits came from the sizes and survival. Temporary "
    "emigration was estimated as by Kendall et al. (1997)."
)
ASSUMPTIONS = (
    "The method assumes that marks are not lost or misread, that no animals arrive, leave or die within a session, and "
    "that all are equally likely to survive between sessions."
)
REFERENCES = (
    "Pollock, K. H. (1982). A capture-recapture design robust to unequal probability of capture. Journal of Wildlife "
    "Management 46, 752–757.",
    "Kendall, W. L., Nichols, J. D. and Hines, J. E. (1997). Estimating temporary emigration using capture-recapture "
    "data with Pollock's robust design. Ecology 78, 563–578.",
    LEBRETON_1992,
    "Carothers, A. D. (1973). The effects of unequal catchability on Jolly-Seber estimates. Biometrics 29, 79–100.",
)


def describe_sample(seen: int, session_count: int) -> str:
    return f"{format_count(seen, 'animal')}, {session_count} sessions"


def describe_data(seen: int, session_lengths: Sequence[int], has_unequal_intervals: bool, lost_count: int) -> str:
    shortest, longest = min(session_lengths), max(session_lengths)
    lengths = str(shortest) if shortest == longest else f"{shortest} to {longest}"
    text = f"We recorded {seen:,} distinct individuals in {len(session_lengths)} sessions of {lengths} occasions"
    if has_unequal_intervals:
        text += ", at unequal intervals"
    if lost_count:
        text += f"; {lost_count:,} were not released"
    return f"{text}."


def describe_groups(seen: int, group_count: int, session_count: int) -> str:
    return (
        f"We recorded {seen:,} individuals in {format_count(group_count, 'group')} over {session_count} sessions, "
        "analysed each group separately, and added the groups within each session."
    )


def describe_findings(quantities: Mapping[str, Row]) -> str:
    findings = [
        f"the sd of logit capture probability between individuals was {format_estimate(quantities['heterogeneity'])}",
        f"the trap response was {format_estimate(quantities['trap-response'])} on the logit scale",
    ]
    if survival := quantities.get("annual-survival") or quantities.get("survival"):
        findings.insert(0, f"apparent {survival.label.lower()} was {format_estimate(survival)}")
    return f"Over the study, {format_list(findings)}."
