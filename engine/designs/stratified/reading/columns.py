"""The columns that several of the layouts have: the names of the strata, and the unmarked catch."""

import numpy as np

from engine.designs.stratified import messages
from engine.importing.cell_parsers import is_date
from engine.importing.dates import parse_date_ranges, read_dates
from engine.importing.header_aliases import Aliases
from engine.importing.reader import TableReader
from engine.importing.values import read_counts
from engine.numerics.arrays import FloatArray
from engine.table.roles import DATE, OCCASION

CATCH_TABLE = "catch"
"""The key of the extra table that has the unmarked catch for a table of tags."""
_WEEK_ENDING = Aliases(r"(week|wk) end(ing|ed)?( date)?")


def reject_catch_table(reader: TableReader) -> None:
    """Raise `StudyError` if there is such a table, since a layout that has its own catch would ignore it."""
    if reader.get_table(CATCH_TABLE) is not None:
        raise messages.UNUSED_CATCH_TABLE.build()


def read_optional_counts(reader: TableReader, column: int) -> FloatArray:
    """Return each row's count, or NaN where it is missing."""
    counts, is_absent = read_counts(reader, column)
    return np.where(is_absent, np.nan, counts)


def to_optional_counts(counts: FloatArray) -> list[int | None]:
    return [None if np.isnan(count) else int(count) for count in counts.tolist()]


def count_days_since_start(reader: TableReader, column: int) -> int:
    """Return the days from the start of a stratum to its date in `column`: 6 under "Week ending", and otherwise 0."""
    if not _WEEK_ENDING.matches(reader.headings[column]):
        return 0
    reader.add_note(messages.WEEKS_BY_FIRST_DAY, name=reader.quote_name(column))
    return 6


def read_names(reader: TableReader) -> list[str] | None:
    """Return the name of each row's stratum, with dates in ISO format. None if no included row has a name."""
    column = reader.find_column(OCCASION, DATE)
    if column is None or not (cells := reader.read_column(column)).codes.any():
        return None
    if reader.roles[column] == DATE or (
        all(map(is_date, cells.values[1:])) and not parse_date_ranges(cells.values[1:])
    ):
        dates = read_dates(reader, column)
        if dates.is_exact and not np.isnat(dates.days[1:]).any():
            starts = dates.days[1:] - np.timedelta64(count_days_since_start(reader, column), "D")
            cells = dates.cells._replace(values=["", *starts.astype(str).tolist()])
    reader.reject_cells(cells.codes == 0, column, *messages.MISSING_NAME)
    return [cells.values[code] for code in cells.codes.tolist()]
