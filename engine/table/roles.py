"""The column roles that designs share. A design may declare additional roles."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Role:
    key: str
    """The role's name on the command line and in study files."""
    title: str


UNUSED = Role("unused", "Not used")
GROUP = Role("group", "Group")
PERIOD = Role("period", "Period, as year or season")
AREA = Role("area", "Area, for density")
DENOMINATOR = Role("denominator", "Denominator, for prevalence")

OCCASION = Role("occasion", "Occasion")
DATE = Role("date", "Date")

MARKED = Role("marked", "Marked before")
CAUGHT = Role("caught", "Caught")
RECAPTURED = Role("recaptured", "Recaptured")
UNMARKED = Role("unmarked", "Caught unmarked")
NEWLY_MARKED = Role("newly-marked", "Newly marked")
RELEASED = Role("released", "Released with a mark")
LOST = Role("lost", "Died or removed")

HISTORY = Role("history", "History, as 0110")
PRESENCE = Role("presence", "Seen or not")
FREQUENCY = Role("frequency", "How many")
INDIVIDUAL = Role("individual", "Individual")
PREVIOUS_TAG = Role("previous-tag", "Previous tag")
COVARIATE = Role("covariate", "Covariate, as sex or weight")
LIST = Role("list", "Name of the list")
MEMBERS = Role("members", "Members of one list")

INDIVIDUAL_ROLES = (PRESENCE, HISTORY, FREQUENCY, INDIVIDUAL, PREVIOUS_TAG)
DIVISOR_ROLES = (AREA, DENOMINATOR)
COMMON_ROLES = (UNUSED, GROUP, PERIOD, *DIVISOR_ROLES)
"""The roles that a column can have in any layout."""
NON_CAPTURE_ROLES = (*COMMON_ROLES, COVARIATE)
"""The roles of columns that contain no capture data."""
