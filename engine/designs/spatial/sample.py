"""From a study's inputs to its validated surveys, one for each session."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from engine.designs.spatial import messages, schema
from engine.designs.spatial.coordinates import ToMetres, build_habitat, check_positions, choose_conversion
from engine.designs.spatial.fitting import Region
from engine.designs.spatial.schema import Capture, CoordinateUnit, Detector, SessionInputs, SpatialInputs, Traps
from engine.designs.spatial.survey import UNKNOWN_SEX, Survey, TrapLayout
from engine.notes import Note
from engine.numerics.arrays import FloatArray
from engine.results.periods import Timeline

_SEX_ALIASES = {"m": "male", "♂": "male", "f": "female", "♀": "female"}
_UNKNOWN_SEX_LABELS = ("", "u", "unk", "unknown", "?", "na", "n/a", "nd", "-", ".")


@dataclass(frozen=True, eq=False)
class SpatialData:
    surveys: Sequence[Survey]
    timeline: Timeline | None
    """The session of each survey, or None if there is one survey."""
    region: Region
    region_area: float | None
    sex_labels: Sequence[str]
    is_projected: bool
    notes: Sequence[Note]

    @property
    def seen(self) -> int:
        """An individual that has the same name in several sessions counts once."""
        return len({name for survey in self.surveys for name in survey.individual_names})

    @property
    def trap_count(self) -> int:
        return len({name for survey in self.surveys for name in survey.layout.names})

    @property
    def spatial_recapture_count(self) -> int:
        return sum(int(survey.spatial_recaptures.sum()) for survey in self.surveys)


def build_data(inputs: SpatialInputs) -> SpatialData:
    """Raises `StudyError` if the inputs disagree with one another."""
    if inputs.sessions is not None and inputs.captures is not None:
        raise messages.CAPTURES_AND_SESSIONS.build()
    sessions = {
        name: _apply_study_defaults(session, inputs) for name, session in (inputs.sessions or {"": inputs}).items()
    }
    timeline = Timeline.from_names(list(sessions))
    if timeline.unit == "period":
        timeline = replace(timeline, unit="session")
    trap_sets = {}
    for name, session in sessions.items():
        with messages.locate_errors(name):
            if session.traps is None:
                raise messages.TRAPS_NOT_AN_OBJECT.build()
            trap_sets[name] = session.traps
    buffers = {session.buffer for session in sessions.values()}

    to_metres = choose_conversion(inputs.coordinates, list(trap_sets.values()))
    sex_labels, notes = _choose_sex_labels(list(sessions.values()))
    detector = _infer_detector(list(sessions.values()))
    if any(session.detector is None for session in sessions.values()):
        notes.append(messages.build_inferred_detector_note(detector.value))
    surveys = []
    for name in timeline.names:
        session, traps = sessions[name], trap_sets[name]
        with messages.locate_errors(name):
            layout = _build_layout(session, traps, session.detector or detector, to_metres)
            surveys.append(_build_survey(session, layout, sex_labels))
            notes += check_positions(surveys[-1], traps, to_metres)
    detection_count = sum(survey.individuals.size for survey in surveys)
    if repeat_count := sum(len(session.captures or ()) for session in sessions.values()) - detection_count:
        notes.append(messages.REPEATS_MERGED.build(count=repeat_count))

    if len(buffers) > 1:
        notes.append(messages.UNEQUAL_BUFFERS.build())
    if inputs.traps_from_captures:
        notes.append(messages.TRAPS_FROM_CAPTURES.build())

    habitat = None
    if inputs.habitat is not None:
        habitat, habitat_notes = build_habitat(inputs.habitat, inputs.outline_shows, surveys, to_metres)
        notes += habitat_notes
    return SpatialData(
        surveys,
        timeline if len(surveys) > 1 else None,
        Region(None if None in buffers else max(filter(None, buffers)), habitat),
        inputs.region_area,
        sex_labels,
        inputs.coordinates is CoordinateUnit.DEGREES,
        list(dict.fromkeys(notes)),
    )


def _apply_study_defaults(session: SessionInputs, study: SpatialInputs) -> SessionInputs:
    missing_fields = [field for field in SessionInputs.__struct_fields__ if getattr(session, field) is None]
    return msgspec.structs.replace(session, **{field: getattr(study, field) for field in missing_fields})


def _infer_detector(sessions: Sequence[SessionInputs]) -> Detector:
    """Counts are never inferred: a burst of photographs of one visit would pass for independent visits."""
    for session in sessions:
        captures = set(session.captures or ())
        if len({capture[:2] for capture in captures}) < len(captures):
            return Detector.PROXIMITY
    return Detector.MULTI


def normalize_sex(label: str) -> str:
    label = label.strip().casefold()
    return "" if label in _UNKNOWN_SEX_LABELS else _SEX_ALIASES.get(label, label)


def _choose_sex_labels(sessions: Sequence[SessionInputs]) -> tuple[list[str], list[Note]]:
    """Return the two commonest labels in alphabetical order, and a note if others are taken as unknown."""
    counts = Counter(normalize_sex(label) for session in sessions for label in (session.sex or {}).values())
    labels = [label for label, _ in counts.most_common() if label]
    notes = [messages.OTHER_SEXES.build(labels=messages.format_names("label", labels[2:]))] if labels[2:] else []
    return sorted(labels[:2]), notes


def _build_layout(session: SessionInputs, traps: Traps, detector: Detector, to_metres: ToMetres) -> TrapLayout:
    if session.captures is None:
        raise messages.CAPTURES_NOT_A_LIST.build()
    usage_by_trap = session.usage or {}
    occasion_count = (
        session.occasion_count
        or max(map(len, usage_by_trap.values()), default=0)
        or max((occasion for _, occasion, _ in session.captures), default=1)
    )
    schema.check_limit("occasion_count", occasion_count, schema.MAX_OCCASIONS, "occasions")
    usage = _build_usage(usage_by_trap, traps.names, occasion_count)
    return TrapLayout(detector, traps.names, to_metres(traps.coordinates), usage)


def _build_usage(usage_by_trap: Mapping[str, FloatArray], names: Sequence[str], occasion_count: int) -> FloatArray:
    """A trap without usage was working throughout."""
    if unknown_traps := usage_by_trap.keys() - set(names):
        raise messages.USAGE_AT_UNKNOWN_TRAPS.build(traps=messages.format_names("trap", sorted(unknown_traps)))
    usage = np.ones((len(names), occasion_count))
    for index, name in enumerate(names):
        if name in usage_by_trap:
            if (length := usage_by_trap[name].size) != occasion_count:
                raise messages.USAGE_LENGTH.build(trap=name, length=length, occasion_count=occasion_count)
            usage[index] = usage_by_trap[name]
    if not usage.any():
        raise messages.NO_USAGE.build()
    return usage


def _build_survey(session: SessionInputs, layout: TrapLayout, sex_labels: Sequence[str]) -> Survey:
    captures = session.captures or []
    trap_indices = {name: index for index, name in enumerate(layout.names)}
    if unknown_traps := [trap for _, _, trap in captures if trap not in trap_indices]:
        raise messages.CAPTURES_AT_UNKNOWN_TRAPS.build(traps=messages.format_names("trap", unknown_traps))
    if layout.detector is not Detector.COUNT:
        captures = list(dict.fromkeys(captures))
    _check_captures(captures, layout, trap_indices)

    names = tuple(dict.fromkeys(individual for individual, _, _ in captures))
    schema.check_limit("captures", len(names), schema.MAX_INDIVIDUALS, "individuals")
    individual_indices = {name: index for index, name in enumerate(names)}
    rows = sorted((individual_indices[name], occasion - 1, trap_indices[trap]) for name, occasion, trap in captures)
    individuals, occasions, traps = np.array(rows, np.intp).reshape(-1, 3).T.copy()
    sex_indices = {label: index for index, label in enumerate(sex_labels)}
    sexes = [sex_indices.get(normalize_sex((session.sex or {}).get(name, "")), UNKNOWN_SEX) for name in names]
    return Survey(layout, names, individuals, occasions, traps, np.array(sexes, np.intp))


def _check_captures(captures: Sequence[Capture], layout: TrapLayout, trap_indices: Mapping[str, int]) -> None:
    occasion_count, is_multi = layout.occasion_count, layout.detector is Detector.MULTI
    holding_traps: dict[tuple[str, int], str] = {}
    for individual, occasion, trap in captures:
        if occasion > occasion_count:
            raise messages.OCCASION_TOO_LATE.build(individual=individual, occasion=occasion, count=occasion_count)
        if not layout.usage[trap_indices[trap], occasion - 1]:
            raise messages.CAPTURE_AT_UNUSED_TRAP.build(individual=individual, occasion=occasion, trap=trap)
        if is_multi and (other_trap := holding_traps.setdefault((individual, occasion), trap)) != trap:
            raise messages.TWO_TRAPS_AT_ONCE.build(
                messages.USE_PROXIMITY, individual=individual, occasion=occasion, trap=other_trap, other_trap=trap
            )
