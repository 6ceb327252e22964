"""The inputs of a spatial capture-recapture study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Annotated, TypeGuard, TypeVar

import numpy as np

from engine.designs.spatial import messages
from engine.designs.spatial.geojson import Polygon, parse_polygons
from engine.errors import StudyError
from engine.numerics.arrays import FloatArray
from engine.schema import Inputs, decode_inputs
from engine.validation import parse_count, parse_flag, parse_real, reject_unknown_keys

MAX_TRAPS = 2000
MAX_INDIVIDUALS = 10_000
MAX_OCCASIONS = 1000
MAX_CAPTURES = 500_000
MAX_SESSIONS = 100
_MAX_COORDINATE = 1e8
_MIN_POSITIVE, _MAX_POSITIVE = 1e-6, 1e12
Choice = TypeVar("Choice", bound=Enum)


class Detector(Enum):
    MULTI = "multi"
    """Holds an animal until the occasion ends, so traps compete for it. It can hold several."""
    PROXIMITY = "proximity"
    """Records whether an animal came on each occasion, and leaves it free."""
    COUNT = "count"
    """Records each visit."""


class CoordinateUnit(Enum):
    METRES = "metres"
    KILOMETRES = "kilometres"
    DEGREES = "degrees"
    """Longitude and then latitude."""


class OutlineMeaning(Enum):
    HABITAT = "habitat"
    NON_HABITAT = "non-habitat"


@dataclass(frozen=True, eq=False)
class Traps:
    names: tuple[str, ...]
    coordinates: FloatArray
    """Shape (traps, 2), in the study's unit."""


Capture = tuple[str, int, str]
"""The individual, the occasion from 1, and the trap."""


def is_list(value: object) -> TypeGuard[Sequence[object]]:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _parse_choice(choices: type[Choice], value: object, field: str) -> Choice | None:
    keys = [choice.value for choice in choices]
    if not isinstance(value, str) or value not in ("auto", *keys):
        raise StudyError(field, messages.describe_invalid_choice(value, keys))
    return None if value == "auto" else choices(value)


def _parse_detector(value: object, field: str) -> Detector | None:
    """Single-catch traps have no tractable likelihood, and are fitted as `multi` (Efford et al. 2009)."""
    return Detector.MULTI if isinstance(value, str) and value == "single" else _parse_choice(Detector, value, field)


def _parse_positive(value: object, field: str) -> float:
    number = parse_real(value, field)
    if not _MIN_POSITIVE <= number <= _MAX_POSITIVE:
        raise StudyError(field, messages.describe_not_positive(value))
    return number


def _parse_occasion_count(value: object, field: str) -> int:
    count = parse_count(value, field, minimum=1)
    check_limit(field, count, MAX_OCCASIONS, "occasions")
    return count


def check_limit(field: str, count: int, limit: int, plural_noun: str) -> None:
    if count > limit:
        raise StudyError(field, messages.describe_excess(count, limit, plural_noun))


def parse_traps(value: object, field: str) -> Traps:
    if not isinstance(value, Mapping) or not value:
        raise messages.TRAPS_NOT_AN_OBJECT.build()
    check_limit(field, len(value), MAX_TRAPS, "traps")
    coordinates = np.empty((len(value), 2))
    for index, (name, position) in enumerate(value.items()):
        if not is_list(position) or len(position) != 2:
            raise messages.INVALID_POSITION.build(trap=name, reason=messages.POSITION_NOT_A_PAIR)
        try:
            coordinates[index] = parse_real(position[0], field), parse_real(position[1], field)
        except StudyError as error:
            raise messages.INVALID_POSITION.build(trap=name, reason=error.reason) from None
        if max(abs(coordinates[index])) > _MAX_COORDINATE:
            raise messages.INVALID_POSITION.build(trap=name, reason=messages.POSITION_TOO_LARGE)
    return Traps(tuple(map(str, value)), coordinates)


def _parse_captures(value: object, field: str) -> list[Capture]:
    if not is_list(value):
        raise messages.CAPTURES_NOT_A_LIST.build()
    check_limit(field, len(value), MAX_CAPTURES, "captures")
    captures = []
    for index, capture in enumerate(value):
        if not is_list(capture) or len(capture) != 3 or not (_is_name(capture[0]) and _is_name(capture[2])):
            raise messages.INVALID_CAPTURE.build(index=index, number=index + 1)
        individual, occasion, trap = capture
        if type(occasion) is not int or occasion < 1:
            occasion = parse_count(occasion, field, minimum=1, index=index)
        captures.append((str(individual), occasion, str(trap)))
    return captures


def _is_name(value: object) -> bool:
    return bool(value) if isinstance(value, str) else isinstance(value, int | np.integer) and abs(int(value)) < 10**30


def _parse_usage(value: object, field: str) -> Mapping[str, FloatArray]:
    """A trap's usage is a list with a number for each occasion, or text with a digit for each."""
    if not isinstance(value, Mapping):
        raise messages.USAGE_NOT_AN_OBJECT.build()
    check_limit(field, len(value), MAX_TRAPS, "traps")
    usage = {}
    for trap, entries in value.items():
        try:
            efforts = np.array(list(entries), dtype=float)
        except (TypeError, ValueError, OverflowError):
            raise messages.INVALID_USAGE.build(trap=trap) from None
        if efforts.ndim != 1 or not ((efforts == 0) | ((efforts >= _MIN_POSITIVE) & (efforts <= _MAX_POSITIVE))).all():
            raise messages.INVALID_USAGE.build(trap=trap)
        usage[str(trap)] = efforts
    return usage


def _parse_sex(value: object, field: str) -> Mapping[str, str]:
    if not isinstance(value, Mapping) or not all(label is None or isinstance(label, str) for label in value.values()):
        raise messages.SEX_NOT_AN_OBJECT.build()
    return {str(individual): label or "" for individual, label in value.items()}


class SessionInputs(Inputs, frozen=True):
    """A session inherits from the study each field that it lacks."""

    detector: Annotated[Detector | None, _parse_detector] = None
    traps: Annotated[Traps | None, parse_traps] = None
    occasion_count: Annotated[int | None, _parse_occasion_count] = None
    captures: Annotated[list[Capture] | None, _parse_captures] = None
    usage: Annotated[Mapping[str, FloatArray] | None, _parse_usage] = None
    sex: Annotated[Mapping[str, str] | None, _parse_sex] = None
    buffer: Annotated[float | None, _parse_positive] = None


def _parse_sessions(value: object, field: str) -> Mapping[str, SessionInputs]:
    if not isinstance(value, Mapping) or not value or not all(isinstance(item, Mapping) for item in value.values()):
        raise messages.SESSIONS_NOT_AN_OBJECT.build()
    check_limit(field, len(value), MAX_SESSIONS, "sessions")
    sessions = {}
    for name, fields in value.items():
        reject_unknown_keys(fields, SessionInputs.__struct_fields__, f"{field}.{str(name)[:40]}.")
        with messages.locate_errors(str(name)):
            sessions[str(name)] = decode_inputs(SessionInputs, fields)
    return sessions


class SpatialInputs(SessionInputs, frozen=True):
    sessions: Annotated[Mapping[str, SessionInputs] | None, _parse_sessions] = None
    coordinates: Annotated[CoordinateUnit | None, partial(_parse_choice, CoordinateUnit)] = None
    habitat: Annotated[Sequence[Polygon] | None, parse_polygons] = None
    outline_shows: Annotated[OutlineMeaning | None, partial(_parse_choice, OutlineMeaning)] = None
    region_area: Annotated[float | None, _parse_positive] = None
    """In hectares."""
    traps_from_captures: Annotated[bool, parse_flag] = False
    """Whether `traps` has only those that caught something."""
