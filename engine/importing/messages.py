"""The wording of the importer's questions, notes and errors. The key of a question is its name for `--answer`."""

from engine.errors import StudyError
from engine.formatting import format_count
from engine.importing.templates import QuestionTemplate
from engine.notes import ErrorTemplate, render


def _build_error(template: str) -> ErrorTemplate:
    return ErrorTemplate("file", template)


def _build_setting(key: str, label: str, options: dict[str, str] | None = None) -> QuestionTemplate:
    return QuestionTemplate(key, label, options or {}, is_setting=True)


# File formats
BINARY_FILE = _build_error("{name} is neither text nor a workbook. Save the data as CSV or xlsx.")
DUPLICATE_FILE = _build_error("The same file is given twice. Give each file once.")
EMPTY_FILE = _build_error("There are no rows of data in {name}.")
ONLY_COMMENTS = _build_error("There are no rows of data in {name}: lines that start with {mark} are comments.")
WRONG_ENCODING = _build_error("The text is not in the encoding {encoding}.")
OVERLONG_LINE = _build_error("A line runs on for megabytes, so this is not a table. Give each row a line.")
OVERLONG_CELL = _build_error(
    "A cell at line {line:,} is too long. Look above it for a quotation mark that is never closed."
)
UNCLOSED_QUOTE = _build_error("A quotation mark on {row} is never closed. Close it or take it out.")
TRUNCATED_PRINTOUT = _build_error("{row} says that this print-out shows only part of the data. Save all of it as CSV.")
PROGRAM_CODE = _build_error(
    "This is program code with a call to {call:quoted}, not a list. Run it, and paste its result."
)
SEVERAL_LABELS = _build_error(
    "{label:quoted} is one of several labels in this list. "
    "Give each serial its series as a prefix, as in A17, or import a table with a column of series."
)
TEXT_AFTER_SEMICOLON = _build_error("Line {line:,} has {text:quoted} after its semicolon. Give it a line.")
MISSING_SEMICOLON = _build_error("The history {history:quoted} before line {line:,} needs its semicolon.")
UNCLOSED_COMMENT = _build_error("The comment that starts on line {line:,} is never closed. End it with */.")
_STRAY_CELLS = "Delete any stray cells far from the data, or save the sheet as CSV."
WORKBOOK_ERRORS = {
    "span": _build_error(
        "A sheet of {name} reaches cell {detail}, past the limit of {max_cells:,} cells. " + _STRAY_CELLS
    ),
    "memory": _build_error("A sheet of {name} spans too many cells. " + _STRAY_CELLS),
    "size": _build_error("Unpacked, {name} is past the limit of {detail} MB. Save the sheet as CSV."),
    "password": _build_error("{name} is locked with a password. Save a copy without one."),
    "damaged": _build_error("{name} is damaged or is not a workbook. Save it as xlsx or CSV."),
}


def build_ambiguous_number_error(text: str) -> StudyError:
    parts = text.replace(",", " ").split()
    template = _build_error(
        "{text:quoted} could be one number or {count}. Write {separated:quoted} or {joined:quoted}."
    )
    return template.build(text=text, count=len(parts), separated=", ".join(parts), joined="".join(parts))


# File options
ENCODING = _build_setting("encoding", "Encoding")
SEPARATOR = _build_setting(
    "separator",
    "Separator",
    {
        "comma": "Commas",
        "semicolon": "Semicolons",
        "tab": "Tabs",
        "space": "Spaces",
        "aligned": "Lined-up columns",
        "bar": "Bars |",
        "colon": "Colons",
        "equals": "Equals signs",
        "none": "One value a line",
        "loose": "A list",
    },
)
TRANSPOSE = _build_setting("sideways", "Rows and columns", {"no": "As they are", "yes": "Swapped"})
HEADER = _build_setting("header", "Header")
BLOCKS = _build_setting("blocks", "Repeated headings", {"no": "Stay side by side", "yes": "Are stacked"})
FIRST_NAME_OR_HEADING = QuestionTemplate("header", "Is {value:quoted} a heading, or the first name in the list?", {})
HIDDEN_ROWS = QuestionTemplate(
    "hidden",
    "The sheet hides {rows}. Are hidden rows data?",
    {"use": "Yes", "leave": "No, leave them out"},
    "Show or delete them.",
)
UNCOMPUTED_FORMULAS = QuestionTemplate(
    "formulas",
    "The formula in {cells} has no stored value.",
    {"blank": "Take such cells as empty"},
    "Open the file in a spreadsheet and save it.",
)
AGGREGATE_FORMULAS = QuestionTemplate(
    "summaries",
    "A formula in {rows} sums up its own column. What is left out?",
    {"rows": "Leave such rows out", "cells": "Leave only those cells out", "data": "They are data"},
    "Move it to another sheet.",
)
EXTRA_CELLS = QuestionTemplate(
    "overflow",
    "{cell}, and so more cells than the header has names.",
    {"leave": "Leave such rows out", "keep": "Ignore the extra cells"},
    "Name every column, and put quotation marks round any value with a separator in it.",
)
EXTRA_HEADINGS = QuestionTemplate(
    "spare-names",
    "The header has more words than the rows have cells: nothing stands under {name}.",
    {"keep": "Each word is a heading"},
    "Put quotation marks round any heading with a space in it, or line the columns up.",
)
NUMERIC_HEADER = "Took {row} as the header, not as data."

# Several sheets or files
SHEET = _build_setting("sheet", "Sheet")
EXTRA_TABLE = _build_setting("table", "{title}", {"none": "None"})
WHICH_SHEET = "Which sheet holds the data?"
SIMILAR_SHEETS = "Several sheets have the same headings. Do they go together, or is one enough?"
LIST_ID = QuestionTemplate(
    "id", "Which column of {subject:quoted} identifies a person?{reason}", {"none": "It is not a list"}
)
WITHOUT_SHEET = QuestionTemplate(
    "without",
    "{subject:quoted} is not headed quite as {first:quoted} is. Is it to be left out?",
    {"yes": "Yes, go on without it"},
    "If not, head it the same.",
)
UNUSED_PART = QuestionTemplate(
    "without",
    "{subject:quoted} would not be used, since the data are read from {used_names}. Is it to be left out?",
    {"yes": "Yes, go on without it"},
    "If not, move its columns or rows into a table that is read.",
)
UNREAD_SHEETS = QuestionTemplate(
    "first-sheet",
    "Among several files, only a workbook's first sheet is read. Leave out {sheet_names} in {subject:quoted}?",
    {"yes": "Yes, read only its first sheet"},
    "If not, put all the tables in one workbook, or each in a file of its own.",
)
TOO_FEW_LISTS = _build_error("No two parts of {name} are lists of people.")
UNLIKE_NAMES = _build_error(
    "The names cannot be matched: {first}, but {second}. "
    "Write the names in the same columns in each, or give each person an ID."
)
SHEET_USED = "Read the sheet {name:quoted}, one of {count}."
PART_SKIPPED = "Passed over {name:quoted}."

# Mapping
NO_DATA = _build_error("Enter or import some data.")
NO_ROWS_LEFT = _build_error("Every row is left out.")
CONFLICTING_ROLES = _build_error("Cannot use both {first} and {second}. Set one to “Not used”.")
TOO_MANY_COLUMNS = _build_error("Too many columns are “{field}”. Set the others to “Not used”.")
EMPTY_COLUMN = _build_error("Nothing is written under {column}. Fill it in, or use another column.")
GUESSED_ROLES = "The headings do not settle what {names} {verb}."
NOT_USED_PREFIX = "Not used: "
UNKNOWN_COLUMNS = "Unseen does not know the {noun} {names}, and would not use {pronoun}."


def build_missing_field_error(title: str, min_columns: int) -> StudyError:
    columns = "a column" if min_columns == 1 else f"at least {min_columns} columns"
    return StudyError("file", f"Choose {columns} for “{title}”.")


# Validators
_NOT_USED = {"unused": "No"}
OPTIONAL_FIELD = QuestionTemplate("role", "{question}", {"yes": "Yes", **_NOT_USED})
POSSIBLY_RELEVANT = "The estimate could change if {names:list} were used."
STRAY_COUNTS = QuestionTemplate(
    "role", "The counts under {name} could change the answer. What are they?", {"unused": "Nothing to use"}
)
SPLIT_BY = QuestionTemplate(
    "role", "Are rows that differ under {name} separate populations?", {"group": "Yes", **_NOT_USED}
)
GROUPS_OF_ONE = QuestionTemplate(
    "role",
    "Splitting by {name} leaves one individual in each group. What does it hold?",
    {"individual": "What is counted", "group": "Separate populations", "unused": "Nothing to use"},
)
NOT_A_RECORD = QuestionTemplate(
    "role",
    "{count} {value:quoted} under {name}, and may not be real records. Are they to be left out?",
    {"exclude": "Yes, leave them out", "unused": "No, use them"},
)
MOSTLY_REPEATS = "Of {row_count:,} rows, {repeat_count:,} repeat the same {name} on the same occasion."
WRONG_INDIVIDUAL = QuestionTemplate(
    "role", MOSTLY_REPEATS + " Does it identify individuals?", {"individual": "Yes", "unused": "No"}
)
OCCASIONS_RESTART = QuestionTemplate(
    "role",
    "The same {occasion} recurs under different values of {name}. What does {name} hold?",
    {"occasion": "Part of the occasion", "period": "Periods, each with its own estimate", "unused": "Nothing to use"},
)
SESSIONS_UNUSED = QuestionTemplate(
    "role",
    "The dates are taken as the occasions, but {name} groups them. What does {name} hold?",
    {"occasion": "The occasions", "period": "Periods, each with its own estimate", "unused": "Nothing to use"},
)
UNEQUAL_INTERVALS = QuestionTemplate(
    "role",
    "The values of {occasion} would be taken as equally far apart, but {name} shows that they are not. "
    "Does {name} give the occasions?",
    {"times": "Yes", **_NOT_USED},
)
TOTAL_OVER_TIME = QuestionTemplate(
    "role",
    "Rows that differ in {name} would be added up. Are they the same population at different times?",
    {"period": "Yes, estimate each as a period", "add": "No, add them up"},
)
UNKNOWN_ORDER = QuestionTemplate(
    "order",
    "The rows are not sorted by {name}, so its order in time is not known. Is it {labels:list}?",
    {"yes": "Yes"},
    "If not, number its values or sort the rows by time.",
)
DATES_UNUSED = QuestionTemplate(
    "role",
    "The same {occasion} recurs at different times under {name}. Do the dates give the occasions?",
    {"date": "Yes", **_NOT_USED},
)
NAMESAKES = QuestionTemplate(
    "role",
    "Rows with the same name differ under {name}. Does it tell one person from another?",
    {"individual": "Yes", **_NOT_USED},
)
ANOTHER_OCCASION = QuestionTemplate("role", "Is {name} one more list or occasion?", {"presence": "Yes", **_NOT_USED})
TRAIT_OR_OCCASION = QuestionTemplate(
    "role",
    "Nobody is known from {name} alone. Is it a list or an occasion, or does it only describe them?",
    {"unused": "It describes them", "presence": "A list or an occasion", "group": "It splits them into groups"},
)
CAPTURES_OR_UNMARKED = QuestionTemplate(
    "role",
    "{total} is the sum of {name} and {recaptured}. Whom does {name} count?",
    {"unmarked": "Only the unmarked", "caught": "All that were caught"},
)
IMPOSSIBLE_GROUPS = QuestionTemplate(
    "impossible",
    "{row}, in {group:quoted}: {reason}{others}",
    {"skip": "Go on, and leave such groups out of the total"},
    "Correct the counts, or take those rows out.",
)

# Invalid cells. A pair is what is wrong with a cell, and how to correct it.
_LEAVE_OUT = {"leave": "Leave such rows out"}
INVALID_CELL = QuestionTemplate("line", "{cell}, {problem}.", {"leave": "Leave out {rows}"}, "{fix}")
CORRECT_OR_REMOVE = "Correct it or take it out."
NOT_A_COUNT = "which is not a count", "Write a whole number, 0 or more."
MISSING_COUNT = "where a count belongs", "Fill it in, with 0 if there were none."
NOT_A_FLAG = "where yes or no belongs", "Write 1 or 0."
NOT_AN_AMOUNT = "which cannot be read as an amount", "Write a number in the same unit as the others."
MISSING_ID = "so there is no telling who was seen", "Fill it in or take the row out."
COUNT_TOO_LARGE = "which is past the limit of 10¹⁵"
NOT_A_DATE = "which is not a date like the others"
NOT_A_HISTORY = "which is not a history of 0s and 1s"
HISTORY_LENGTH = "where the other histories have {count} {noun}s"
NOTHING_ABOVE = "and no row above it says"
NOT_POSITIVE = _build_error("The numbers under {column} must be above zero. Correct or clear the others.")
NOT_CONSTANT = _build_error(
    "{cell}, unlike an earlier row. Give one value for each population, or do not use the column."
)
DECIMAL_POINT = QuestionTemplate(
    "points",
    "{cell}. Does the point mark thousands or decimals?",
    {"thousands": "Thousands: {digits}", "decimals": "Decimals"},
    "If thousands, write {digits:quoted}.",
)
_AS_ABOVE = {"above": "The same as the row above", **_LEAVE_OUT}
BLANK_LABEL = QuestionTemplate("blank", "{cell}. What does that mean?", _AS_ABOVE, "Fill it in.")
BLANK_GROUP = QuestionTemplate("blank", BLANK_LABEL.text, {**_AS_ABOVE, "apart": "A group of their own"}, "Fill it in.")

# Totals
_IS_TOTAL = {"total": "Yes, leave it out", "data": "No, it is data"}
_REMOVE_TOTAL = "If so, take it out."
SUBTOTAL = QuestionTemplate(
    "subtotal",
    "{row} is the sum of the rows that differ from it only under {name}. Is it a subtotal?",
    _IS_TOTAL,
    _REMOVE_TOTAL,
)
LAST_ROW_TOTAL = QuestionTemplate(
    "total", "{row} is the sum of the rows above it. Is it a total?", _IS_TOTAL, _REMOVE_TOTAL
)
ADJACENT_SUBTOTAL = QuestionTemplate(
    "neighbours", "{row} is the sum of the rows next to it. Is it a subtotal?", _IS_TOTAL, _REMOVE_TOTAL
)
SUMMARY_ROW = QuestionTemplate("result", "{row} is labelled {value:quoted}. Is it a summary?", _IS_TOTAL, _REMOVE_TOTAL)
IRREGULAR_OCCASION = QuestionTemplate(
    "summary", "{cell}, unlike the others. Is it a summary?", _IS_TOTAL, _REMOVE_TOTAL
)

# Dates and occasions
_USE_ISO_DATES = "Write the dates as in 2026-07-31."
DATE_ORDER = QuestionTemplate("date-order", "{cell}. Does the {parts} come first?", {}, _USE_ISO_DATES)
DAY_OR_YEAR = QuestionTemplate(
    "day-or-year", "{cell}. Is its last number the day or the year?", {"day": "Day", "year": "Year"}, _USE_ISO_DATES
)
SWAPPED_DATES = QuestionTemplate(
    "swapped",
    "{cell}, among dates written like {example:quoted}. Has a spreadsheet swapped its day and month?",
    {"yes": "Yes, swap such dates back", "no": "No"},
    _USE_ISO_DATES,
)
POOLING = QuestionTemplate(
    "pool",
    "Captures are pooled into one occasion for each:",
    {
        "day": "Day",
        "week": "Week, from Monday",
        "month": "Month",
        "year": "Year",
        "session": "Run of dates between gaps",
    },
)
MISSPELLING = QuestionTemplate(
    "slip",
    "{cell}, which no other row has. Is it {match:quoted}?",
    {"same": "Yes, it is the same", "other": "No, it is another"},
    "If so, spell it the same.",
)
DUPLICATE_ROW = QuestionTemplate(
    "duplicate",
    "{row} is the same as an earlier row in every column. Was it entered twice?",
    {"leave": "Yes, leave out {rows}", "data": "No, count both"},
    "If so, take it out.",
    implied_answer="data",
)
REPEATED_OCCASION = QuestionTemplate(
    "repeats",
    "{cell}, as an earlier row has.",
    {"add": "Add up the rows of each {noun}", "apart": "Each row is a {noun} of its own"},
    "Keep one row for each {noun}, or split the rows by a column.",
)
SEASON_GAP = QuestionTemplate(
    "pause",
    "{cell}, {days:,} days after the date before it. Does another study start there?",
    {"apart": "Yes, each run of dates is a group", "one": "No, nobody came or went in between"},
    "If so, add a column for the season.",
)
TOO_MANY_OCCASIONS = _build_error("{count:,} {noun}s are past the limit of {limit}. Pool them into fewer.")
WEEK_WITHOUT_YEAR = _build_error("Without a year, the dates do not say where a week starts. Add the year to them.")
YEARLESS_DATES = "The dates have no year, and were taken to run from {first:quoted} to {last:quoted}, within a year."
DATES_POOLED = "The {date_count:,} dates were pooled into {occasion_count:,} occasions, one for each {unit}."
COLUMNS_SORTED = "The occasions were put in order, from {first} to {last}."
ROWS_SORTED = "The rows were put in order of {column}."
ORDER_OF_APPEARANCE = "The occasions are in the order in which they first appear, from {first:quoted} to {last:quoted}."
EMPTY_OCCASIONS = "No row has occasion {numbers:list}: counted as an occasion on which nothing was caught."

# Groups
DUPLICATE_LABELS = _build_setting(
    "repeats", "Rows with the same labels", {"apart": "Stay apart", "add": "Are added together"}
)
SHARED_IDS = QuestionTemplate(
    "shared", "Some IDs are in several groups. Are they the same individuals?", {"same": "Yes", "other": "No"}
)
TOO_MANY_GROUPS = _build_error(
    "The data fall into more than the limit of {limit:,} series or groups. "
    "Check which columns, or which part of a serial, name them."
)

# Individuals and histories
PLACEHOLDER_ID = QuestionTemplate(
    "tag",
    "{cell}, which is unlike the other tags. Is {value:quoted} an animal?",
    {"leave": "No, leave out {rows}", "animal": "Yes, it is one animal"},
    "If not, take those rows out.",
)
LOOKALIKE_IDS = QuestionTemplate(
    "lookalikes",
    "{cell}, which is probably {match:quoted} written another way. Are such tags the same individual?",
    {"same": "Yes, the same", "other": "No, another"},
    "If so, correct it.",
)
SEVERAL_IDS = QuestionTemplate(
    "several-ids", "{cell}. Does such a cell name several individuals?", {"split": "Yes, split it", "one": "No"}
)
DUPLICATE_INDIVIDUAL = QuestionTemplate(
    "twice",
    "{cell}, as an earlier row has.",
    {"apart": "Each row is a different individual"},
    "Keep one row for each individual.",
)
SEVERAL_LISTS = QuestionTemplate(
    "several", "Is {name:quoted} several lists?", {"several": "Yes", "one": "No, it is one"}
)
STATES = QuestionTemplate("entries", "{cell}, where 1 or 0 belongs. Which values mean seen?", _LEAVE_OUT)
ANY_STATE = "Any letter, or any count above 0"
UNSEEN_STATE = "All but “{state}”"
SEEN_STATE = "Only “{state}”"
UNKNOWN_STATE = QuestionTemplate(
    "unknown", "{cell}, where seen or not seen belongs.", {"no": "It means not seen", **_LEAVE_OUT}, "Write 1 or 0."
)
LEADING_ZEROS = QuestionTemplate(
    "zeros",
    "{cell}, shorter than {length} digits, as when a spreadsheet drops leading zeros.",
    {"pad": "Put the zeros back"},
    "Write every history in full, in a column formatted as text.",
)
MISSING_FREQUENCY = QuestionTemplate(
    "no-count", "{cell}, where a count belongs.", {"one": "Such a row is one individual", **_LEAVE_OUT}, "Fill it in."
)
COUNT_COLUMNS = QuestionTemplate(
    "count-columns", "The columns of counts:", {"groups": "Each is a group", "add": "Add them together"}
)
ROUNDED_IDS = _build_error(
    "{cell}: a spreadsheet has rounded the tags. "
    "Go back to the original, and format the column as text before the tags go in."
)
NO_SIGHTINGS = _build_error("No row holds a sighting.")
EVERY_LIST_DIFFERS = _build_error(
    "Every row differs under {column}, so that names no lists. "
    "If each row counts a combination of lists, give a column of 0 and 1 for each list, beside the count."
)
IDS_NORMALIZED = "Entries under {column} that differ only in capitals or leading zeros are one individual."
TAGS_JOINED = "Joined {count:,} replaced tags to their replacements."
ZEROS_RESTORED = "Put back the leading zeros of the histories shorter than {length} digits."
NEGATIVE_COUNTS = "Negative counts stand for animals not released ({count:,} in all). They count as caught."
UNSAMPLED_OCCASIONS = "An occasion that was not sampled is left out of the histories."
REPEATS_DROPPED = "Left out {repeats}: an individual counts once on each occasion."
LISTS_MATCHED = "Matching found {count:,} on more than one list. {sizes:list}."


def describe_list_size(name: str, size: int, repeat_count: int) -> str:
    suffix = f" ({format_count(repeat_count, 'repeat')} left out)" if repeat_count else ""
    return render("{name:quoted} has {size:,}", name=name, size=size) + suffix


# Visits
RELEASED_OR_NEW = QuestionTemplate(
    "released",
    "The numbers under {name} never exceed the unmarked catch. Whom do they count?",
    {"new": "Only the newly marked", "all": "All released with a mark, old or new"},
)
MARKED_BEFORE_START = _build_error(
    "{count:,} were already marked before the first visit. Add a first row for the visit on which they were marked."
)
NEW_MARKS_ONLY = "The numbers under {name} were taken as new marks only."
ROWS_ARE_ANIMALS = "Each row was taken as one animal caught."
