"""Conversion between the values of an axis and positions along it."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

from engine.formatting import format_number, format_percent
from engine.numerics.arrays import FloatArray, Values
from gui.figures.description import Axis

_EPOCH = date(1970, 1, 1)
_MIN_DAY = (date.min - _EPOCH).days
_MAX_DAY = (date.max - _EPOCH).days


@dataclass(frozen=True)
class Scale:
    """An axis with its visible range. A position is a value, or its base-10 logarithm on a log axis."""

    axis: Axis
    low: float
    high: float
    """`low` and `high` are positions."""
    pixels: float
    """The length of the axis."""

    @classmethod
    def from_axis(cls, axis: Axis, pixels: float = 800) -> "Scale":
        """Return the scale for the default range of `axis`, widened if it is empty or too narrow to resolve."""
        low, high = cls(axis, 0, 1, pixels).to_positions([axis.low, axis.high])
        high = max(high, low + abs(low) * 1e-14 + 1e-300) if high > low else low + 1
        return cls(axis, low, high, pixels)

    @property
    def extent(self) -> float:
        return self.high - self.low

    def to_positions(self, values: Values) -> FloatArray:
        array = np.asarray(values, dtype=float)
        return np.log10(np.maximum(array, 1e-300)) if self.axis.is_log else array

    def to_values(self, positions: Values) -> FloatArray:
        return np.asarray(10.0 ** np.minimum(positions, 300) if self.axis.is_log else positions)

    def to_clamped_positions(self, values: Values, margin: float = 0.1) -> FloatArray:
        """Return positions clamped to the visible range, extended on each side by `margin` times its extent."""
        padding = self.extent * margin
        return np.minimum(np.maximum(self.to_positions(values), self.low - padding), self.high + padding)

    def to_fractions(self, positions: Values) -> FloatArray:
        """Map the visible range of positions to 0 to 1."""
        return np.asarray(np.subtract(positions, self.low) / self.extent)

    def with_resolution(self, units_per_pixel: float, pixels: float) -> "Scale":
        """Return the scale with the same centre that covers `pixels` at `units_per_pixel`."""
        center, half_extent = (self.low + self.high) / 2, units_per_pixel * pixels / 2
        return replace(self, low=center - half_extent, high=center + half_extent, pixels=pixels)

    def format_value(self, value: float) -> str:
        """Format one value for a tooltip or a spreadsheet cell."""
        categories = self.axis.categories
        if categories:
            return categories[min(max(round(value), 0), len(categories) - 1)]
        if self.axis.kind == "date":
            return to_date(value).isoformat()
        return format_percent(value) if self.axis.kind == "percent" else format_number(value)


def to_date(days: float) -> date:
    """Convert days since 1970 to the nearest representable date."""
    return _EPOCH + timedelta(days=min(max(round(days), _MIN_DAY), _MAX_DAY))
