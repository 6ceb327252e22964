"""The reasons for which a row is excluded from the analysis."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Reason(IntEnum):
    """Study files store these by name. The order matters: those above `BLANK` are displayed as excluded."""

    KEPT = 0
    CONFIRMED = 1
    """Included because the user confirmed that it is data, even if it resembles a total row."""
    BLANK = 2
    HEADER = 3
    TITLE = 4
    UNITS = 5
    COMMENT = 6
    HEADER_AGAIN = 7
    TOTAL = 8
    FOOTNOTE = 9
    NO_DATA = 10
    NEVER_SEEN = 11
    UNREADABLE = 12
    BY_REQUEST = 13
    FILTERED = 14
    DELETED = 15
    """A blank, hidden placeholder for a row of the file, which keeps that row out on reload."""


REASON_LABELS = {
    Reason.BLANK: ("an empty row", "empty rows"),
    Reason.HEADER: ("the header", "headers"),
    Reason.TITLE: ("a title above the data", "rows above the data"),
    Reason.UNITS: ("a second header row", "further header rows"),
    Reason.COMMENT: ("a comment", "comments"),
    Reason.HEADER_AGAIN: ("a repeat of the header", "repeats of the header"),
    Reason.TOTAL: ("a total row", "total rows"),
    Reason.FOOTNOTE: ("a note below the data", "notes below the data"),
    Reason.NO_DATA: ("a row with no number", "rows with no number"),
    Reason.NEVER_SEEN: ("a row with no sighting", "rows with no sighting"),
    Reason.UNREADABLE: ("a row that cannot be read", "rows that cannot be read"),
    Reason.BY_REQUEST: ("at your request", "rows at your request"),
    Reason.FILTERED: ("by a filter", "rows by a filter"),
    Reason.DELETED: ("a deleted row", "deleted rows"),
}
"""The singular and plural label of each reason for exclusion."""

ReasonArray = NDArray[np.uint8]
"""The value of a `Reason` for each row."""
