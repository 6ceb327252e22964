"""Reading the names and coordinates of traps, from either table."""

import re
from typing import NamedTuple

import numpy as np

from engine.designs.spatial import roles
from engine.designs.spatial.importing import messages
from engine.designs.spatial.schema import CoordinateUnit
from engine.importing.cell_parsers import parse_real
from engine.importing.encoding import EncodedColumn
from engine.importing.header_aliases import normalize_heading
from engine.importing.reader import TableReader
from engine.importing.values import read_folded
from engine.numerics.arrays import FloatArray

_METRES_PER_FOOT = 0.3048
_DECIMAL_COMMA = re.compile(r"-?(\d+,(\d{1,2}|\d{4,})|(0|\d{4,}|\d{1,3}(\.\d{3})+),\d+)")
"""A number whose comma cannot separate thousands."""
_WITH_HEMISPHERE = re.compile(r"(\d{1,3}[.,]\d+) ?°? ?([NSEW])", re.IGNORECASE)


class Positions(NamedTuple):
    coordinates: FloatArray
    """Shape (rows, 2). NaN in excluded rows."""
    unit: CoordinateUnit | None
    """None unless the roles or the headings show that it is not metres."""
    columns: tuple[int, int]


def read_positions(reader: TableReader) -> Positions | None:
    """Return None if the table has no coordinates."""
    x_column, y_column = reader.find_column(roles.X, roles.LONGITUDE), reader.find_column(roles.Y, roles.LATITUDE)
    if x_column is None or y_column is None:
        return None
    unit = _get_unit(reader, x_column)
    if unit is not _get_unit(reader, y_column):
        raise messages.MIXED_COORDINATES.build(x=reader.quote_name(x_column), y=reader.quote_name(y_column))
    columns = x_column, y_column
    has_decimal_commas = unit is CoordinateUnit.DEGREES or _has_decimal_commas(reader, columns)
    coordinates = [_read_coordinates(reader, column, has_decimal_commas) for column in columns]
    return Positions(np.column_stack(coordinates), unit, columns)


def _get_unit(reader: TableReader, column: int) -> CoordinateUnit | None:
    if reader.roles[column] in (roles.LONGITUDE, roles.LATITUDE):
        return CoordinateUnit.DEGREES
    return CoordinateUnit.KILOMETRES if normalize_heading(reader.headings[column]).endswith(" km") else None


def _has_decimal_commas(reader: TableReader, columns: tuple[int, int]) -> bool:
    """Ask if every comma in both `columns` could separate either thousands or decimals, as in 125,500."""
    cells_by_column = {column: reader.read_column(column, _normalize_coordinate) for column in columns}
    values = [value for cells in cells_by_column.values() for value in cells.values]
    if any(map(_DECIMAL_COMMA.fullmatch, values)):
        return True
    if any("." in value or value.count(",") > 1 for value in values):
        return False
    for column, cells in cells_by_column.items():
        if answer := reader.ask_about_cells(messages.AMBIGUOUS_COMMA, cells.map(lambda cell: "," in cell), column):
            return answer == "decimals"
    return False


def _normalize_coordinate(cell: str) -> str:
    """Return "33.4° S" as "-33.4"."""
    text = cell.replace("−", "-")
    if match := _WITH_HEMISPHERE.fullmatch(text):
        return f"-{match[1]}" if match[2].upper() in "SW" else match[1]
    return text.removesuffix("°")


def _read_coordinates(reader: TableReader, column: int, has_decimal_commas: bool) -> FloatArray:
    cells = reader.read_column(column, _normalize_coordinate)
    if has_decimal_commas:
        # Beside a decimal comma, a point separates thousands.
        cells = cells.replace_values(
            [cell.replace(".", "").replace(",", ".") if "," in cell else cell for cell in cells.values]
        )
    coordinates = cells.map(parse_real)
    reader.reject_cells(~np.isfinite(coordinates), column, *messages.NOT_A_COORDINATE)
    is_in_feet = normalize_heading(reader.headings[column]).endswith((" ft", " feet"))
    return coordinates * _METRES_PER_FOOT if is_in_feet else coordinates


def read_trap_names(reader: TableReader, column: int) -> EncodedColumn:
    names = read_folded(reader, column)
    reader.reject_cells(names.codes == 0, column, *messages.MISSING_TRAP)
    return names


def normalize_label(label: str) -> str:
    """Return the form in which two tables' labels are compared: "A 01", "a1", "A-1" and "A1.0" are equal."""
    return re.sub(r"\s|(?<=[a-z])[-_](?=\d)|(?<![\d.])0+(?=\d)|\.0$", "", label.casefold())
