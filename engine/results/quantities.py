"""Quantities reported beside N: the capture probability, and N as a density or a prevalence."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from engine.errors import StudyError
from engine.results import messages
from engine.results.estimates import NO_HEADLINE, Row, Summary
from engine.results.result import Result
from engine.units import DensityUnit
from engine.validation import RawFields, parse_real

AnySummary = TypeVar("AnySummary", bound=Summary)

_QUANTITY_BY_DIVISOR = {"area": "density", "denominator": "prevalence"}
DIVISOR_KEYS = tuple(_QUANTITY_BY_DIVISOR)
# Dividing by a smaller positive number could overflow.
_MIN_DIVISOR = float(np.finfo(np.float32).tiny)


def build_capture_probability_row(explanation: str, estimate: float, lower: float, upper: float) -> Row:
    label = messages.CAPTURE_PROBABILITY_LABEL
    return Row("capture-probability", label, explanation, estimate, lower=lower, upper=upper)


@dataclass(frozen=True)
class Divisors:
    """The area and the denominator by key, where they are given."""

    values: Mapping[str, float]

    @classmethod
    def from_fields(cls, fields: RawFields) -> "Divisors":
        values = {name: parse_real(fields[name], name) for name in DIVISOR_KEYS if fields.get(name) is not None}
        for name, value in values.items():
            if value < _MIN_DIVISOR:
                raise StudyError(name, messages.DIVISOR_NOT_POSITIVE.format(name=name))
        return cls(values)

    def apply_to_result(self, result: Result) -> Result:
        """As `apply`, for `result` and each of its periods. An area also gives the periods a series of density."""
        unit = result.settings.density_unit
        if result.periods is None or not self.values:
            return self.apply(result, unit)
        periods = result.periods.map_summaries(lambda summary: self.apply(summary, unit))
        if "area" in self.values and (sizes := periods.series.get("size")):
            densities = replace(sizes, log_values=sizes.log_values - np.log(self.values["area"] / unit.factor))
            periods = replace(periods, series={**periods.series, "density": densities})
        return self.apply(replace(result, periods=periods), unit)

    def apply(self, summary: AnySummary, density_unit: DensityUnit) -> AnySummary:
        """Return `summary` with one more quantity for each divisor: the headline and its limits, divided by it."""
        headline = summary.headline
        if not self.values or headline is NO_HEADLINE:
            return summary
        quantities = dict(summary.quantities)
        for name, divisor in self.values.items():
            key = _QUANTITY_BY_DIVISOR[name]
            label, explanation = messages.describe_row(key)
            scale = divisor
            if key == "density" and density_unit.label:
                label = messages.DENSITY_LABEL.format(unit=density_unit.label)
                scale = divisor / density_unit.factor
            lower, upper = headline.lower / scale, headline.upper / scale
            quantities[key] = Row(key, label, explanation, headline.estimate / scale, lower=lower, upper=upper)
        return replace(summary, quantities=quantities)
