"""Serial numbers in a table: one or more columns of them, with any series, dates and first serials beside them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from engine.designs.serials import FIRST, SERIAL
from engine.designs.serials.parsing.series import REPLICATE, REPLICATES, SERIES, parse_typed_serials, read_series
from engine.importing import header_aliases as aliases
from engine.importing import messages
from engine.importing.cell_parsers import CellType, has_digit, is_mostly, is_prose
from engine.importing.dates import DAY_AND_MONTH
from engine.importing.header_aliases import Aliases
from engine.importing.layout import ANY_NUMBER, Confidence, Field, ImportSchema, Layout, Match, Roles, RowUnit
from engine.importing.sample import ColumnSample, TableSample, has_dates, has_numbers, has_values
from engine.importing.validators import ValidationContext
from engine.table.dataset import Question
from engine.table.roles import DATE, GROUP

_NUMBERED_DRAW = Aliases(r"(tank|serial|draw|number|no) \d{1,2}", are_parts=True)
_PART = Aliases("sheet|file|block")


def _can_be_serials(column: ColumnSample) -> bool:
    """“Serial No.” is also what some people call the row number."""
    has_digits = not column.values or any(map(has_digit, column.values))
    return has_digits and column.type is not CellType.DATE and not (column.is_row_index and len(column.cells) > 2)


def _has_full_dates(column: ColumnSample) -> bool:
    """In 03/24, either number could be the year."""
    return has_dates(column) and not is_mostly(map(DAY_AND_MONTH.fullmatch, column.values))


def _resembles_serials(sample: TableSample, roles: Roles) -> bool:
    column = next(sample.columns[index] for index, role in roles.items() if role == SERIAL)
    is_distinct = len(column.distinct_values) > 0.8 * len(column.values) and column.type is not CellType.TEXT
    return is_distinct or column.matches(aliases.SERIAL)


def _find_serials(sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    """A column is certain if no other could hold serials."""
    columns = [column for column in columns if column.values]
    columns = [column for column in columns if not column.is_row_index] or columns
    if len(columns) == 1:
        return Match(columns, Confidence.CERTAIN)
    columns = [
        column
        for column in columns
        if column.type in (CellType.NUMBER, CellType.CODE)
        and not (column.is_descriptive or column.matches(aliases.PERIOD) or has_dates(column))
        and not is_mostly((is_prose(value) or re.search(r"[$€£%:]", value) for value in column.values), 0.5)
    ]
    is_side_by_side = all(column.has_hint(SERIES) and not column.has_repeats for column in columns)
    if len(columns) == 1 or is_side_by_side or (not sample.has_header and len(columns) > 3):
        is_other = any(aliases.is_recognized(column.heading) and not column.has_hint(SERIES) for column in columns)
        is_label = all(len(column.distinct_values) < 0.6 * len(column.values) for column in columns)
        return Match(columns, Confidence.TYPE if is_other or is_label else Confidence.CERTAIN)
    return Match()


def _find_dates(_sample: TableSample, columns: Sequence[ColumnSample], _roles: Roles) -> Match:
    dates = list(filter(_has_full_dates, columns))
    return Match(dates[:1], Confidence.CERTAIN if len(dates) == 1 else Confidence.HINT)


def _check_restarts(context: ValidationContext) -> Iterator[Question]:
    """Numbering that starts afresh shows as serials that recur under another label, or fall as the years rise."""
    sample, series = context.sample, context.mapping.find_columns(GROUP)
    serial, *other_serials = context.mapping.find_columns(SERIAL)
    for column in context.unused_columns:
        is_year = column.matches(aliases.YEAR)
        is_label = is_year or (column.type is CellType.TEXT and 2 * len(column.distinct_values) <= sample.row_count)
        if other_serials or not column.varies:
            continue
        count, divided_count = (
            len({row for row in zip(*(sample.columns[index].cells for index in indices), strict=True) if row[0]})
            for indices in ((serial, *series), (serial, *series, column.index))
        )
        recurs = is_label and divided_count > 1.1 * count + 1
        if recurs or column.matches(_PART) or (is_year and series and _falls_with_year(sample, serial, series, column)):
            yield context.build_question(messages.SPLIT_BY, column)


def _falls_with_year(sample: TableSample, serial: int, series: list[int], years: ColumnSample) -> bool:
    names = zip(*(sample.columns[index].cells for index in series), strict=True)
    rows = sorted(zip(names, sample.columns[serial].integers, years.cells, strict=True))
    return is_mostly((later[2] < earlier[2] for earlier, later in pairwise(rows) if earlier[0] == later[0]), 0.15)


def _check_replicates(context: ValidationContext) -> Iterator[Question]:
    """A class that samples one population would otherwise have its estimates added up."""
    data, populations = context.derivation.data, context.derivation.populations
    if "by_prefix" in data or "replicates" in data or len(populations) < 2:
        return
    # Imported here so that the serials box works without SciPy.
    from engine.designs.serials.numbering.same_population import has_replicate_pattern  # noqa: PLC0415
    from engine.designs.serials.runs import SerialRun  # noqa: PLC0415

    samples = {name: np.asarray(population.inputs["serials"]) for name, population in populations.items()}
    if has_replicate_pattern([SerialRun(name, name, own, own, None, "auto") for name, own in samples.items()]):
        yield REPLICATES.build(context.reader.answers)


IMPORT_SCHEMA = ImportSchema(
    (
        Layout(
            "serials",
            "Serials in one or more columns",
            RowUnit.POPULATION,
            (
                Field(
                    SERIAL,
                    _can_be_serials,
                    (aliases.SERIAL, _NUMBERED_DRAW),
                    max_columns=ANY_NUMBER,
                    find=_find_serials,
                ),
                Field(GROUP, has_values, (SERIES, REPLICATE), 0, ANY_NUMBER, label="Series"),
                Field(DATE, _has_full_dates, (aliases.DATE,), min_columns=0, find=_find_dates),
                Field(FIRST, has_numbers, (Aliases("first serial( of its series)?"),), min_columns=0),
            ),
            read_series,
            validators=(_check_restarts, _check_replicates),
            suits=_resembles_serials,
        ),
    ),
    parse_typed_list=parse_typed_serials,
)
