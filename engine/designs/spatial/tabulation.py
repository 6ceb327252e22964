"""A study's inputs, valid or not, as a table of captures and a table of traps."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from engine.design import RawInputs
from engine.designs.spatial import roles
from engine.designs.spatial.schema import is_list
from engine.table.columns import Columns, format_cells
from engine.table.roles import GROUP, INDIVIDUAL, OCCASION, PERIOD, Role

Record = dict[tuple[str, Role], object]
"""One row's values, by the heading and role of their columns."""

_SESSION = "Session", PERIOD
_CAPTURE_COLUMNS = ("Individual", INDIVIDUAL), ("Occasion", OCCASION), ("Trap", roles.TRAP)
_COORDINATE_COLUMNS = {
    "degrees": (("Longitude", roles.LONGITUDE), ("Latitude", roles.LATITUDE)),
    "kilometres": (("X (km)", roles.X), ("Y (km)", roles.Y)),
}
_METRE_COLUMNS = ("X", roles.X), ("Y", roles.Y)
_SETTING_COLUMNS = {"detector": ("Detector type", roles.DETECTOR), "buffer": ("Buffer", roles.BUFFER)}
_MAX_TABULATED_OCCASIONS = 10_000


def _get_mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _get_list(value: object) -> Sequence[Any]:
    return value if is_list(value) else ()


def _iter_sessions(inputs: RawInputs) -> Iterator[tuple[Record, RawInputs]]:
    """Yield the cell that names each session, if there are sessions, and its inputs with those that it inherits."""
    if not (sessions := _get_mapping(inputs.get("sessions"))):
        yield {}, inputs
    for name, session in sessions.items():
        yield {_SESSION: name}, {**inputs, **_get_mapping(session)}


def _to_columns(records: Sequence[Record], required_keys: Sequence[tuple[str, Role]]) -> Columns:
    keys = dict.fromkeys([*(key for record in records for key in record), *required_keys])
    return [(*key, format_cells([record.get(key) for record in records])) for key in keys]


def build_capture_columns(inputs: RawInputs) -> Columns:
    """A session without captures has one row, with only its name."""
    records: list[Record] = []
    for label, session in _iter_sessions(inputs):
        sexes = _get_mapping(session.get("sex"))
        captures = list(map(_get_list, _get_list(session.get("captures"))))
        if label and not captures:
            records.append(label)
        for capture in captures:
            records.append(label | dict(zip(_CAPTURE_COLUMNS, capture, strict=False)))
            if sexes and len(capture):
                records[-1]["Sex", roles.SEX] = sexes.get(str(capture[0]))
    return _to_columns(records, _CAPTURE_COLUMNS)


def build_trap_tables(study: RawInputs) -> dict[str, Columns]:
    """Each group and session has its own rows, unless they all have the same traps and usage."""
    coordinate_keys = _COORDINATE_COLUMNS.get(str(study.get("coordinates")), _METRE_COLUMNS)
    blocks = []
    for name, group in (_get_mapping(study.get("groups")) or {"": {}}).items():
        inputs = {**study, **_get_mapping(group)}
        for session_label, session in _iter_sessions(inputs):
            labels = _build_group_labels(name, inputs) | session_label
            # The study's own settings are in the form.
            settings: Record = {
                column: session[key] for key, column in _SETTING_COLUMNS.items() if session.get(key) != study.get(key)
            }
            blocks.append((labels, [record | settings for record in _iter_trap_records(session, coordinate_keys)]))
    if all(records == blocks[0][1] for _, records in blocks):
        blocks = [({}, blocks[0][1])]
    rows = [labels | record for labels, records in blocks for record in records]
    return {roles.TRAP_TABLE: _to_columns(rows, [("Trap", roles.TRAP), *coordinate_keys])}


def _build_group_labels(name: str, inputs: RawInputs) -> Record:
    labels = _get_mapping(inputs.get("labels")) or ({"Group": name} if name else {})
    return {(heading, GROUP): label for heading, label in labels.items()}


def _iter_trap_records(session: RawInputs, coordinate_keys: Sequence[tuple[str, Role]]) -> Iterator[Record]:
    """The usage also records the number of occasions, if the captures do not show it."""
    usage = _get_mapping(session.get("usage"))
    occasions = [capture[1] for capture in map(_get_list, _get_list(session.get("captures"))) if len(capture) > 1]
    occasion_count = session.get("occasion_count") or max(map(len, map(_list_efforts, usage.values())), default=0)
    is_count_valid = isinstance(occasion_count, int) and 0 < occasion_count <= _MAX_TABULATED_OCCASIONS
    has_usage = is_count_valid and (bool(usage) or occasion_count not in occasions)
    for name, position in _get_mapping(session.get("traps")).items():
        record: Record = {("Trap", roles.TRAP): name}
        record |= zip(coordinate_keys, map(_drop_zero_decimal, _get_list(position)), strict=False)
        if has_usage:
            efforts = _list_efforts(usage.get(name, "1" * occasion_count))
            record["Usage", roles.USAGE] = ("" if set(efforts) <= {"0", "1"} else "; ").join(efforts)
        yield record


def _drop_zero_decimal(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _list_efforts(usage: object) -> list[str]:
    return list(usage) if isinstance(usage, str) else [str(_drop_zero_decimal(item)) for item in _get_list(usage)]
