"""The units of areas and of stream lengths, for densities."""

from dataclasses import dataclass

from engine.errors import StudyError, quote_value
from engine.validation import RawFields


@dataclass(frozen=True)
class _Unit:
    label: str
    size: float
    """In square metres, or in metres for a length."""
    is_length: bool = False


_UNITS = {
    "m2": _Unit("m²", 1),
    "100m2": _Unit("100 m²", 100),
    "ha": _Unit("hectare", 1e4),
    "km2": _Unit("km²", 1e6),
    "m": _Unit("m of stream", 1, is_length=True),
    "km": _Unit("km of stream", 1e3, is_length=True),
}
UNIT_LABELS = {key: unit.label for key, unit in _UNITS.items()}
UNIT_KEYS = ("area_unit", "density_unit")


@dataclass(frozen=True)
class DensityUnit:
    label: str = ""
    """What the density is per, or empty if the unit of the areas is not stated."""
    factor: float = 1.0
    """How many units of the given areas are in one of this unit."""

    @classmethod
    def from_fields(cls, fields: RawFields) -> "DensityUnit":
        area_unit, density_unit = (_parse_unit(fields.get(key), key) for key in UNIT_KEYS)
        if area_unit is None:
            if density_unit is not None:
                raise StudyError("area_unit", "Give the unit of the areas, so that the density can be converted.")
            return cls()
        density_unit = density_unit or area_unit
        if density_unit.is_length != area_unit.is_length:
            raise StudyError("density_unit", f"{area_unit.label} cannot be converted to {density_unit.label}.")
        return cls(density_unit.label, density_unit.size / area_unit.size)


def _parse_unit(value: object, field: str) -> _Unit | None:
    if value in (None, ""):
        return None
    if not isinstance(value, str) or value not in _UNITS:
        raise StudyError(field, f"{quote_value(value)} is not a unit. Choose from {', '.join(_UNITS)}.")
    return _UNITS[value]
