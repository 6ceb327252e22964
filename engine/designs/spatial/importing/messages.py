"""The wording of the questions, notes and errors on a spatial study's tables."""

from engine.importing.templates import QuestionTemplate
from engine.notes import ErrorTemplate

SUGGESTION = (
    "This table has coordinates. Dividing a count by the traps' area overstates density, since animals come from "
    "beyond them: spatial capture-recapture estimates it from the locations."
)

# Coordinates and traps
NO_TRAP_TABLE = ErrorTemplate(
    "file",
    "The traps' positions are missing. Give a second file or sheet with each trap's name, x and y, "
    "or columns of coordinates in this table.",
)
MIXED_COORDINATES = ErrorTemplate("file", "{x} and {y} are not in the same unit. Choose a pair of coordinates.")
NO_TRAP_NAMES = ErrorTemplate(
    "file", "The captures and the traps have different kinds of coordinates. Choose the column that names each trap."
)
POSITIONS_NOT_TRAPS = ErrorTemplate(
    "file",
    "Nearly every capture has a position of its own, but this method needs fixed traps. "
    "Add a column that names each trap, or the table of traps.",
)
NO_TRAPS_FOR_LABELS = ErrorTemplate("file", "The table of traps has none for {labels:quoted}.")
TWO_POSITIONS = ErrorTemplate(
    "file", "The table of traps has two positions for trap {trap:quoted}. Give each trap its own name."
)
MIXED_SETTINGS = ErrorTemplate("file", "The traps of one session must all have the same {key}.")
NOT_A_COORDINATE = "which is not a coordinate", "Write a number, in decimal degrees for a longitude or a latitude."
AMBIGUOUS_COMMA = QuestionTemplate(
    "commas",
    "{cell}. Does the comma mark decimals or thousands?",
    {"decimals": "Decimals", "thousands": "Thousands"},
    "Write decimals with a point, and thousands without a separator.",
)
MISSING_TRAP = "where a trap's name belongs", "Fill it in or take the row out."
UNKNOWN_TRAP = "which the table of traps lacks", "Correct it, or add that trap."
UNKNOWN_POSITION = "where the table of traps has none", "Correct it, or add that trap."
DIFFERENT_POSITION = QuestionTemplate(
    "position",
    "{cell}, which is not where trap {trap:quoted} is elsewhere. The coordinates may be mistyped or swapped.",
    {"trap": "Go by the trap's name", "leave": "Leave out {rows}"},
    "Correct them.",
)
OWN_TRAPS = QuestionTemplate(
    "traps-by",
    "No trap has captures under two values of {name}. Which traps were set for each?",
    {"own": "Those around its own captures", "all": "All of them"},
)
ROWS_WITHOUT_INDIVIDUAL = "Rows without an individual are not captures, and only name a trap or a session: {count:,}."
CONFLICTING_SEX = "The sex of {individuals} differs between rows, so the commonest is used."

# Occasions and usage
SESSIONS_FROM_DATES = QuestionTemplate(
    "sessions",
    "The dates fall into {count} runs, {gap} days or more apart. Sessions:",
    {"runs": "One for each run", "one": "One for all"},
)
LONG_SESSION = (
    "A session lasts {days:,} days. If animals arrived, died or moved home in that time, the density is too high: "
    "add a column of sessions."
)
NOT_AN_OCCASION = "which is not an occasion's number", "Write a whole number."
NOT_IN_USAGE = "which is outside the occasions of the traps' usage", "Correct it or the usage."
NOT_A_USAGE = "which is not a usage", "Write 1 for each occasion on which the trap was working, and 0 for any other."
USAGE_LENGTH = ErrorTemplate(
    "file",
    "The traps' usage has {length:,} occasions, but the captures have {count:,}. Number the captures' occasions from "
    "1, or head each column of usage with its date.",
)
USAGE_NEEDS_DATES = ErrorTemplate(
    "file", "The traps have the dates on which they were set and removed, so choose the captures' column of dates."
)
INCOMPLETE_DEPLOYMENT = ErrorTemplate("file", "Choose both the date set and the date removed, or neither.")
INCOMPLETE_FAULTS = ErrorTemplate("file", "Choose a last day not working for each first day not working.")
REMOVED_BEFORE_SET = "which is before the trap was set"
TOTAL_USAGE = "Each trap's usage is taken as its total, spread evenly over the occasions."
