"""From a log of captures, and any table of traps, to the inputs of each group."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.designs.spatial import roles
from engine.designs.spatial.importing import messages
from engine.designs.spatial.importing.occasions import CaptureTimes, read_capture_times
from engine.designs.spatial.importing.traps import (
    TrapRecords,
    assign_separate_arrays,
    check_positions,
    collect_traps,
    match_traps,
    read_trap_table,
)
from engine.designs.spatial.importing.usage import TotalUsage
from engine.designs.spatial.messages import format_names
from engine.designs.spatial.sample import normalize_sex
from engine.designs.spatial.schema import MAX_CAPTURES, MAX_TRAPS, check_limit
from engine.importing import messages as shared_messages
from engine.importing.cell_parsers import is_missing
from engine.importing.encoding import EncodedColumn, combine_codes, group_indices
from engine.importing.grouping import Factor, Population, Populations, read_factors, read_groups
from engine.importing.identifiers import Individuals, read_individuals
from engine.importing.reader import TableReader
from engine.importing.values import read_required_counts
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray
from engine.table.roles import DATE, GROUP, INDIVIDUAL, OCCASION, PERIOD


@dataclass(frozen=True, eq=False)
class _Log:
    """The arrays and columns have an entry for each row of the table."""

    reader: TableReader
    individuals: Mapping[int, Sequence[str]]
    """By row: the individual's name, once for each detection."""
    sexes: EncodedColumn | None
    times: CaptureTimes
    trap_names: EncodedColumn
    trap_coordinates: FloatArray
    """Shape (rows, 2): where each row's trap is in its session."""
    traps: TrapRecords
    factors: Sequence[Factor]
    """The groups' and then the session's."""


def read_captures(reader: TableReader) -> Populations:
    check_limit("file", int(reader.is_included.sum()), MAX_CAPTURES, "captures")
    entries = read_individuals(reader, is_required=False)
    has_individual = reader.build_mask(entries.rows)
    if not has_individual.any():
        raise shared_messages.NO_SIGHTINGS.build()
    if anonymous_count := int((reader.is_included & ~has_individual).sum()):
        reader.add_note(messages.ROWS_WITHOUT_INDIVIDUAL, count=anonymous_count)
    is_unlabelled = ~has_individual & reader.table.find_blank_rows(reader.find_columns(PERIOD, GROUP))
    with reader.skip_rows(is_unlabelled):
        group_factors = read_factors(reader)
        times = read_capture_times(reader, has_individual)
        individuals = _list_individuals(reader, entries)
    log = _locate_captures(reader, individuals, times, [*group_factors, times.sessions], has_individual)
    if log.traps.unit is not None:
        reader.study_inputs["coordinates"] = log.traps.unit.value
    with reader.skip_rows(is_unlabelled):
        groups = read_groups(reader, group_factors)
    return {group.name: Population(_build_inputs(log, group.rows), group) for group in groups}


def _list_individuals(reader: TableReader, entries: Individuals) -> dict[int, list[str]]:
    """An individual is named as in its first row."""
    counts = np.ones(reader.table.row_count, np.int64)
    if (count_column := reader.find_column(roles.DETECTION_COUNT)) is not None:
        with reader.skip_rows(~reader.build_mask(entries.rows)):
            counts = read_required_counts(reader, count_column)
        check_limit("file", int(counts[entries.rows].sum(dtype=float)), MAX_CAPTURES, "captures")
    id_columns = [reader.encode_column(column) for column in reader.find_columns(INDIVIDUAL)]
    names: dict[int, str] = {}
    name_counts = Counter[str]()
    individuals = defaultdict[int, list[str]](list)
    for row, code in zip(entries.rows.tolist(), entries.codes.tolist(), strict=True):
        if code not in names:
            name = " ".join(column.values[column.codes[row]] for column in id_columns).strip()
            name_counts[name] += 1
            names[code] = name if name_counts[name] == 1 else f"{name} ({name_counts[name]})"
        individuals[row] += [names[code]] * counts[row]
    return individuals


def _locate_captures(
    reader: TableReader,
    individuals: Mapping[int, Sequence[str]],
    times: CaptureTimes,
    factors: Sequence[Factor],
    has_individual: BoolArray,
) -> _Log:
    if (trap_reader := reader.get_table(roles.TRAP_TABLE)) is None:
        traps, names, positions = collect_traps(reader, factors)
        coordinates = _find_usual_positions(reader, names, positions.coordinates, factors)
        check_positions(reader, traps, names, positions, coordinates)
        if has_individual[reader.is_included].all():
            reader.study_inputs["traps_from_captures"] = True
    else:
        traps = read_trap_table(trap_reader, factors)
        names, own_positions = match_traps(reader, traps, has_individual)
        coordinates = _find_trap_positions(reader, traps, names, factors, has_individual)
        if own_positions is not None:
            check_positions(reader, traps, names, own_positions, coordinates)
    rows = np.flatnonzero(reader.is_included & has_individual)
    if not rows.size:
        raise shared_messages.NO_ROWS_LEFT.build()
    traps = assign_separate_arrays(reader, traps, factors, rows, coordinates[rows])
    sex_column = reader.find_column(roles.SEX)
    sexes = None if sex_column is None else reader.read_column(sex_column, _clear_unknown_sex)
    return _Log(reader, individuals, sexes, times, names, coordinates, traps, factors)


def _clear_unknown_sex(cell: str) -> str:
    """An animal that was sexed on any capture has that sex, however often it was recorded as unknown."""
    return cell if normalize_sex(cell) and not is_missing(cell) else ""


def _split_rows(rows: IndexArray, columns: Sequence[Factor | EncodedColumn]) -> list[IndexArray]:
    """Return `rows` by their combination of codes in `columns`."""
    codes = combine_codes([column.codes[rows] for column in columns], rows.size)
    return [rows[entries] for entries in group_indices(codes)]


def _get_label_codes(factors: Sequence[Factor], row: int) -> IndexArray:
    return np.array([factor.codes[row] for factor in factors], dtype=np.intp)


def _find_usual_positions(
    reader: TableReader, names: EncodedColumn, coordinates: FloatArray, factors: Sequence[Factor]
) -> FloatArray:
    """Return for each row the commonest position of its trap within its group and session."""
    usual_coordinates = np.full(coordinates.shape, np.nan)
    for rows in _split_rows(
        np.flatnonzero(reader.is_included), [names, *(factor._replace(codes=factor.codes + 1) for factor in factors)]
    ):
        usual_coordinates[rows] = Counter(map(tuple, coordinates[rows].tolist())).most_common(1)[0][0]
    return usual_coordinates


def _find_trap_positions(
    reader: TableReader, traps: TrapRecords, names: EncodedColumn, factors: Sequence[Factor], has_trap: BoolArray
) -> FloatArray:
    """Return the position that `traps` has for each row's trap, under that row's labels."""
    coordinates = np.full((reader.table.row_count, 2), np.nan)
    for rows in _split_rows(np.flatnonzero(reader.is_included & has_trap), factors):
        position_by_name: dict[str, list[float]] = {}
        for record in _select_records(traps, factors, _get_label_codes(factors, rows[0])):
            position = traps.coordinates[record].tolist()
            if position_by_name.setdefault(traps.names[record], position) != position:
                raise messages.TWO_POSITIONS.build(trap=traps.names[record])
        coordinates[rows] = [position_by_name.get(names.values[code], [np.nan] * 2) for code in names.codes[rows]]
    for column in reader.find_columns(roles.TRAP, roles.X, roles.LONGITUDE)[:1]:
        reader.reject_cells(has_trap & np.isnan(coordinates[:, 0]), column, *messages.UNKNOWN_TRAP)
    return coordinates


def _select_records(traps: TrapRecords, factors: Sequence[Factor], label_codes: IndexArray) -> IndexArray:
    if not (records := traps.select(label_codes)).size:
        labels = " ".join(factor.labels[code] for factor, code in zip(factors, label_codes, strict=True))
        raise messages.NO_TRAPS_FOR_LABELS.build(labels=labels.strip())
    return records


def _build_inputs(log: _Log, rows: IndexArray) -> dict[str, object]:
    """A group has each session in which it has rows, or in which its traps caught only other species."""
    sessions, group_codes = log.times.sessions, _get_label_codes(log.factors, rows[0])[:-1]
    inputs_by_name = {}
    for session, name in enumerate(sessions.labels):
        session_rows, label_codes = rows[sessions.codes[rows] == session], np.append(group_codes, session)
        if session_rows.size or _were_traps_set(log, label_codes):
            inputs_by_name[name] = _build_session_inputs(log, session_rows, label_codes)
    return {"sessions": inputs_by_name} if len(sessions.labels) > 1 else next(iter(inputs_by_name.values()))


def _were_traps_set(log: _Log, label_codes: IndexArray) -> bool:
    """Return whether any group has a capture, in the session of `label_codes`, at one of the traps that they select."""
    is_in_session = log.times.is_capture & (log.times.sessions.codes == label_codes[-1])
    positions = log.traps.coordinates[log.traps.select(label_codes)]
    return bool(np.isin(log.trap_coordinates[is_in_session] @ [1, 1j], positions @ [1, 1j]).any())


def _build_session_inputs(log: _Log, rows: IndexArray, label_codes: IndexArray) -> dict[str, object]:
    traps, session = log.traps, int(label_codes[-1])
    records = _select_records(traps, log.factors, label_codes)
    rows = rows[log.times.is_capture[rows]]
    trap_names = [log.trap_names.values[code] for code in log.trap_names.codes[rows].tolist()]
    positions: dict[str, list[float]] = {}
    for record in records:
        positions.setdefault(traps.names[record], traps.coordinates[record].tolist())
    positions |= zip(trap_names, log.trap_coordinates[rows].tolist(), strict=True)
    check_limit("file", len(positions), MAX_TRAPS, "traps")

    occasion_times, usage = _build_usage(log, records, session)
    is_in_usage = np.isin(log.times.times[rows], occasion_times)
    time_column = log.reader.find_columns(OCCASION, DATE)[0]
    log.reader.reject_cells(log.reader.build_mask(rows[~is_in_usage]), time_column, *messages.NOT_IN_USAGE)
    occasions = (np.searchsorted(occasion_times, log.times.times[rows]) + 1).tolist()
    captures = [
        [name, occasion, trap]
        for row, occasion, trap, is_kept in zip(rows.tolist(), occasions, trap_names, is_in_usage, strict=True)
        for name in log.individuals[row]
        if is_kept
    ]
    inputs: dict[str, object] = {"traps": positions, "occasion_count": occasion_times.size, "captures": captures}
    for key, values in traps.settings.items():
        distinct_values = {values[record] for record in records} - {None}
        if len(distinct_values) > 1:
            raise messages.MIXED_SETTINGS.build(key=key)
        if distinct_values:
            inputs[key] = distinct_values.pop()
    if usage:
        inputs["usage"] = usage
    if sexes := _collect_sexes(log, rows):
        inputs["sex"] = sexes
    return inputs


def _build_usage(log: _Log, records: IndexArray, session: int) -> tuple[IndexArray, dict[str, list[float]]]:
    """Return the time of each occasion, and the usage by trap unless it is 1 throughout."""
    traps = log.traps
    if traps.usage is None:
        return log.times.list_occasions(session), {}
    occasion_times, efforts = traps.usage.build_schedule(traps.rows[records], log.times, session)
    if isinstance(traps.usage, TotalUsage) and occasion_times.size > 1:
        log.reader.add_note(messages.TOTAL_USAGE)
    usage: dict[str, FloatArray] = {}
    for record, own_efforts in zip(records, efforts, strict=True):
        usage[traps.names[record]] = np.maximum(own_efforts, usage.get(traps.names[record], 0))
    return occasion_times, {} if (efforts == 1).all() else {name: own.tolist() for name, own in usage.items()}


def _collect_sexes(log: _Log, rows: IndexArray) -> dict[str, str]:
    if log.sexes is None:
        return {}
    labels = defaultdict[str, Counter[str]](Counter)
    for row in rows[log.sexes.codes[rows] > 0].tolist():
        for name in log.individuals[row][:1]:
            labels[name][log.sexes.values[log.sexes.codes[row]]] += 1
    if conflicting := [name for name, counts in labels.items() if len({label[0].lower() for label in counts}) > 1]:
        log.reader.add_note(messages.CONFLICTING_SEX, individuals=format_names("individual", conflicting))
    return {name: counts.most_common(1)[0][0] for name, counts in labels.items()}
