"""A study without the names of its individuals and traps, and without its place on the globe."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from engine.design import RawInputs
from engine.designs.spatial.coordinates import choose_conversion
from engine.designs.spatial.geojson import parse_polygons
from engine.designs.spatial.schema import CoordinateUnit, Traps, parse_traps
from engine.numerics.arrays import FloatArray

# Coarser rounding moves the density by more than the error of summing in single precision.
_DECIMALS = 6
_PART_KEYS = ("groups", "sessions")

_Converters = Mapping[str, Callable[[Any], object]]
"""By the key of the input that each converts."""


class _Numbering(dict[str, str]):
    def __missing__(self, name: str) -> str:
        self[name] = number = str(len(self) + 1)
        return number

    def rename_keys(self, values: Mapping[str, object]) -> dict[str, object]:
        return {self[str(name)]: value for name, value in values.items()}


def remove_ids(study: RawInputs) -> dict[str, Any]:
    """Return `study` with its individuals and traps numbered."""
    individuals, traps = _Numbering(), _Numbering()

    def rename_captures(captures: list[list[object]]) -> list[list[object]]:
        return [[individuals[str(name)], occasion, traps[str(trap)]] for name, occasion, trap in captures]

    converters: _Converters = {
        "captures": rename_captures,
        "traps": traps.rename_keys,
        "usage": traps.rename_keys,
        "sex": individuals.rename_keys,
    }
    return _convert_inputs(study, converters)


def remove_locations(study: RawInputs) -> dict[str, Any]:
    """Return `study` with coordinates in metres from the first trap. Raises `StudyError` if some cannot be converted.

    Groups that share neither traps nor an outline each have their own origin, so they may be any distance apart.
    """
    unit = next((unit for unit in CoordinateUnit if unit.value == study.get("coordinates")), None)
    if study.get("groups") and all(study.get(key) is None for key in ("traps", "sessions", "habitat")):
        moved = {**study, "groups": {name: _move_to_origin(group, unit) for name, group in study["groups"].items()}}
    else:
        moved = _move_to_origin(study, unit)
    return moved | {"coordinates": CoordinateUnit.METRES.value}


def _move_to_origin(inputs: RawInputs, unit: CoordinateUnit | None) -> dict[str, Any]:
    if not (trap_sets := _collect_trap_sets(inputs)):
        return dict(inputs)
    to_metres = choose_conversion(unit, trap_sets)
    origin = to_metres(trap_sets[0].coordinates[:1])

    def move_points(coordinates: FloatArray) -> list[list[float]]:
        positions: list[list[float]] = np.round(to_metres(coordinates) - origin, _DECIMALS).tolist()
        return positions

    def move_traps(value: object) -> dict[str, list[float]]:
        traps = parse_traps(value, "traps")
        return dict(zip(traps.names, move_points(traps.coordinates), strict=True))

    def move_habitat(value: object) -> dict[str, object]:
        polygons = [list(map(move_points, rings)) for rings in parse_polygons(value, "habitat")]
        return {"type": "MultiPolygon", "coordinates": polygons}

    return _convert_inputs(inputs, {"traps": move_traps, "habitat": move_habitat})


def _collect_trap_sets(inputs: RawInputs) -> list[Traps]:
    trap_sets = [] if inputs.get("traps") is None else [parse_traps(inputs["traps"], "traps")]
    for key in _PART_KEYS:
        for part in (inputs.get(key) or {}).values():
            trap_sets += _collect_trap_sets(part)
    return trap_sets


def _convert_inputs(inputs: RawInputs, converters: _Converters) -> dict[str, Any]:
    """Apply `converters` to `inputs`, and to those of its groups and sessions."""
    converted = dict(inputs)
    for key, value in inputs.items():
        if value is None:
            continue
        if key in _PART_KEYS:
            converted[key] = {name: _convert_inputs(part, converters) for name, part in value.items()}
        elif key in converters:
            converted[key] = converters[key](value)
    return converted
