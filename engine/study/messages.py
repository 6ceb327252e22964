"""The wording of the errors about study files."""

from engine.notes import ErrorTemplate

INVALID_JSON = ErrorTemplate(
    "file", "{name} is damaged or is not a study file: {reason} (line {line}, column {column})."
)
UNREADABLE_JSON = ErrorTemplate("file", "{name} is not a study file: it is not readable as JSON.")
NESTED_TOO_DEEPLY = ErrorTemplate("file", "{name} is nested too deeply to be a study file.")
DUPLICATE_KEY = ErrorTemplate("file", "“{key:.40}” is given twice in this study. Keep one.")
FILE_TOO_LARGE = ErrorTemplate("file", "The file would pass the limit of {max_megabytes} MB. Remove some pins.")
