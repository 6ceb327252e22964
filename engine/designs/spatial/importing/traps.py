"""The traps of a study, the trap of each row of its log, and the traps that each group and session had."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial import KDTree

from engine.designs.spatial import roles
from engine.designs.spatial.importing import messages
from engine.designs.spatial.importing.positions import Positions, normalize_label, read_positions, read_trap_names
from engine.designs.spatial.importing.usage import Usage, read_usage
from engine.designs.spatial.schema import CoordinateUnit
from engine.importing import header_aliases
from engine.importing.encoding import EncodedColumn, combine_codes, count_distinct, rank_codes
from engine.importing.grouping import Factor
from engine.importing.reader import TableReader
from engine.importing.values import read_amounts, read_folded
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray
from engine.table.roles import GROUP, PERIOD

ANY_LABEL = -1
_UNMATCHED_LABEL = -2
# Two positions are of one trap if they are closer than this fraction of the median distance between neighbours.
_POSITION_TOLERANCE = 0.25
_MAX_POSITIONS_PER_ROW = 0.97
_MIN_ROWS_TO_JUDGE = 30


@dataclass(frozen=True, eq=False)
class TrapRecords:
    """A trap has several records if its position or usage differs between groups, sessions or deployments."""

    names: Sequence[str]
    coordinates: FloatArray
    """Shape (records, 2)."""
    unit: CoordinateUnit | None
    label_codes: IndexArray
    """Shape (records, factors): the label of each factor under which the record applies, or `ANY_LABEL`."""
    rows: IndexArray
    """In the table that the records come from."""
    usage: Usage | None = None
    settings: Mapping[str, Sequence[str | float | None]] = field(default_factory=dict)
    """The values of "detector" and "buffer" by record, if the table has those columns."""

    def select(self, label_codes: IndexArray) -> IndexArray:
        """Return the indices of the records that apply under `label_codes`, one for each factor."""
        return np.flatnonzero(((self.label_codes == label_codes) | (self.label_codes == ANY_LABEL)).all(axis=1))


def read_trap_table(reader: TableReader, factors: Sequence[Factor]) -> TrapRecords:
    names, positions = read_trap_names(reader, reader.find_columns(roles.TRAP)[0]), read_positions(reader)
    assert positions is not None
    usage, settings = read_usage(reader), _read_settings(reader)
    rows = np.flatnonzero(reader.is_included)
    if not rows.size:
        raise messages.NO_TRAP_TABLE.build()
    label_codes = np.full((rows.size, len(factors)), ANY_LABEL)
    for heading, labels in _read_labels(reader):
        # A column goes with the factor that has its heading, or else with the first that has any of its labels.
        for index in sorted(range(len(factors)), key=lambda index: factors[index].heading.lower() != heading.lower()):
            code_by_label = {normalize_label(label): code for code, label in enumerate(factors[index].labels) if label}
            codes = np.array([code_by_label.get(normalize_label(labels[row]), _UNMATCHED_LABEL) for row in rows])
            if (codes >= 0).any() and (label_codes[:, index] == ANY_LABEL).all():
                label_codes[:, index] = np.where([bool(labels[row]) for row in rows], codes, ANY_LABEL)
                break
    own_names = [names.values[code] for code in names.codes[rows]]
    own_settings = {key: [values[row] for row in rows.tolist()] for key, values in settings.items()}
    return TrapRecords(own_names, positions.coordinates[rows], positions.unit, label_codes, rows, usage, own_settings)


def _read_settings(reader: TableReader) -> dict[str, Sequence[str | float | None]]:
    settings: dict[str, Sequence[str | float | None]] = {}
    if (column := reader.find_column(roles.DETECTOR)) is not None:
        settings["detector"] = [cell or None for cell in reader.read_column(column).map(str.lower).tolist()]
    if (column := reader.find_column(roles.BUFFER)) is not None:
        settings["buffer"] = [None if np.isnan(value) else value for value in read_amounts(reader, column).tolist()]
    return settings


def _read_labels(reader: TableReader) -> list[tuple[str, list[str]]]:
    """Return the heading and each row's label, for the session and for each column of groups."""
    column_sets = [reader.find_columns(PERIOD), *([column] for column in reader.find_columns(GROUP))]
    labelled_columns = []
    for columns in filter(None, column_sets):
        parts = [read_folded(reader, column).map(str).tolist() for column in columns]
        labelled_columns.append(
            (reader.get_name(columns[0]), [" ".join(row).strip() for row in zip(*parts, strict=True)])
        )
    return labelled_columns


def match_traps(reader: TableReader, traps: TrapRecords, has_trap: BoolArray) -> tuple[EncodedColumn, Positions | None]:
    """Return the name that `traps` has for the trap of each row of the log, and the log's comparable positions."""
    column = reader.find_column(roles.TRAP)
    with reader.skip_rows(~has_trap):
        if column is None:
            positions = read_positions(reader)
            if positions is None or positions.unit is not traps.unit:
                raise messages.NO_TRAP_NAMES.build()
            distances, records = map(np.asarray, KDTree(traps.coordinates).query(np.nan_to_num(positions.coordinates)))
            reader.reject_cells(distances > _compute_tolerance(traps), positions.columns[0], *messages.UNKNOWN_POSITION)
            return EncodedColumn(records, list(traps.names)).replace_values(traps.names), None
        own_names = read_trap_names(reader, column)
        # An exact match overrides a folded one, so that "1" and "01" can be two traps.
        known_names = {normalize_label(name): name for name in traps.names} | {name: name for name in traps.names}
        names = own_names.replace_values(
            [known_names.get(name) or known_names.get(normalize_label(name), "") for name in own_names.values]
        )
        reader.reject_cells(names.codes == 0, column, *messages.UNKNOWN_TRAP)
        coordinate_columns = reader.find_columns(roles.X, roles.Y, roles.LONGITUDE, roles.LATITUDE)
        with reader.skip_rows(reader.table.find_blank_rows(coordinate_columns)):
            positions = read_positions(reader)
    return names, positions if positions is not None and positions.unit is traps.unit else None


def collect_traps(reader: TableReader, factors: Sequence[Factor]) -> tuple[TrapRecords, EncodedColumn, Positions]:
    """Return the traps that a log with coordinates names, each row's trap, and its positions.

    The records are in order of decreasing number of rows, so that a trap's usual position comes first.
    """
    positions = read_positions(reader)
    if positions is None:
        raise messages.NO_TRAP_TABLE.build()
    position_codes = np.unique(np.nan_to_num(positions.coordinates) @ [1, 1j], return_inverse=True)[1]
    if (column := reader.find_column(roles.TRAP)) is None:
        own_codes = position_codes[reader.is_included]
        if count_distinct(own_codes) > _MAX_POSITIONS_PER_ROW * max(own_codes.size, _MIN_ROWS_TO_JUDGE):
            raise messages.POSITIONS_NOT_TRAPS.build()
        # A name must not give away the position, since names appear in reports.
        trap_numbers = np.zeros_like(position_codes)
        trap_numbers[reader.is_included] = rank_codes(own_codes) + 1
        names = EncodedColumn(trap_numbers, ["", *(f"T{number}" for number in range(1, trap_numbers.max() + 1))])
    else:
        names = read_trap_names(reader, column)
    rows = np.flatnonzero(reader.is_included)
    codes = combine_codes([names.codes[rows], position_codes[rows]], rows.size)
    _, first_entries, counts = np.unique(codes, return_index=True, return_counts=True)
    rows = rows[first_entries[np.argsort(-counts, kind="stable")]]
    own_names = [names.values[code] for code in names.codes[rows]]
    label_codes = np.full((rows.size, len(factors)), ANY_LABEL)
    return TrapRecords(own_names, positions.coordinates[rows], positions.unit, label_codes, rows), names, positions


def assign_separate_arrays(
    reader: TableReader, traps: TrapRecords, factors: Sequence[Factor], rows: IndexArray, coordinates: FloatArray
) -> TrapRecords:
    """Return `traps` with the labels of each factor under which no two labels share a trap, as with separate grids.

    `rows` are the log's captures, and `coordinates` their positions. A trap takes the label of the nearest capture.
    """
    label_codes = traps.label_codes.copy()
    position_codes = np.unique(coordinates @ [1, 1j], return_inverse=True)[1]
    for index, factor in enumerate(factors):
        codes = factor.codes[rows]
        is_separate = count_distinct(combine_codes([position_codes, codes], rows.size)) == count_distinct(
            position_codes
        )
        if is_separate and count_distinct(codes) > 1 and (label_codes[:, index] == ANY_LABEL).all():
            default = "own" if header_aliases.SITE.matches(factor.heading) else None
            name = f"“{factor.heading}”"
            if reader.ask(messages.OWN_TRAPS, subject=factor.heading, default=default, name=name) == "own":
                label_codes[:, index] = codes[KDTree(coordinates).query(traps.coordinates)[1]]
    return replace(traps, label_codes=label_codes)


def _compute_tolerance(traps: TrapRecords) -> float:
    coordinates = np.unique(traps.coordinates, axis=0)
    if len(coordinates) < 2:
        return 0.0
    return _POSITION_TOLERANCE * float(np.median(KDTree(coordinates).query(coordinates, [2])[0]))


def check_positions(
    reader: TableReader, traps: TrapRecords, names: EncodedColumn, positions: Positions, trap_coordinates: FloatArray
) -> None:
    """Ask about the rows of the log whose `positions` are not their traps'. NaN on either side is not compared."""
    first_records = list({name: index for index, name in reversed(list(enumerate(traps.names)))}.values())
    tolerance = _compute_tolerance(replace(traps, coordinates=traps.coordinates[first_records]))
    is_different = (np.abs(positions.coordinates - trap_coordinates) > tolerance) & reader.is_included[:, None]
    if is_different.any():
        row, axis = np.argwhere(is_different)[0]
        trap, rows = names.values[names.codes[row]], np.asarray(is_different.any(axis=1))
        reader.ask_about_cells(messages.DIFFERENT_POSITION, rows, positions.columns[axis], trap=trap)
