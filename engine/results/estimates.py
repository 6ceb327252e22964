"""The numbers and notes of a result, without the models behind them.

In a `Row`, None means that the field does not apply, infinity that it is unbounded and NaN that it is undefined.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from engine.notes import Note
from engine.numerics.arrays import Numbers

_NUMERIC_FIELDS = (
    "estimate",
    "se",
    "lower",
    "upper",
    "coverage",
    "aic",
    "weight",
    "seen",
    "share",
    "delta_aic",
    "bic",
    "deviance",
    "df",
)


def to_integer(value: Numbers) -> float:
    """Return the scalar `value` as an int, so that JSON shows it as one. Infinity and NaN stay floats."""
    return int(value) if math.isfinite(value) else float(value)


@dataclass(frozen=True, slots=True)
class Row:
    """The estimate of one method, of one group, or of one quantity other than N."""

    key: str
    label: str
    explanation: str = ""
    estimate: float | None = None
    se: float | None = None
    lower: float | None = None
    upper: float | None = None
    coverage: float | None = None
    """The exact probability that the method's interval contains the assumed N."""
    aic: float | None = None
    weight: float | None = None
    """The model's weight in an average over models."""
    seen: int | None = None
    """Set for a group, and for a quantity that is the size of a part of the population, which is then calibrated."""
    share: float | None = None
    """For a group, `seen` over `estimate`."""
    quantities: tuple["Row", ...] = ()
    """For a group, its estimates other than N."""
    delta_aic: float | None = None
    bic: float | None = None
    deviance: float | None = None
    df: float | None = None
    pieces: tuple[tuple[float, float], ...] = ()
    """The (lower, upper) limits of each piece of an interval that has gaps."""
    estimate_key: str = ""
    """For an interval without an estimate, the key of the row that has its estimate."""
    series: tuple["Series", ...] = ()
    """What the method estimates for each occasion."""
    parameters: Mapping[str, float] = field(default_factory=dict)
    """Further plain numbers for the JSON, such as a model's fitted parameters."""

    def with_limits(self, lower: float, upper: float) -> "Row":
        """Return the row with these limits, extended if necessary to contain the estimate."""
        assert self.estimate is not None
        return replace(self, lower=min(lower, self.estimate), upper=max(upper, self.estimate))

    def as_dict(self) -> dict[str, Any]:
        """Return the fields that apply, for JSON, in which infinity and NaN become null."""
        fields: dict[str, Any] = {}
        for name in _NUMERIC_FIELDS:
            if (value := getattr(self, name)) is not None:
                fields[name] = value if math.isfinite(value) else None
        fields |= {name: value if math.isfinite(value) else None for name, value in self.parameters.items()}
        if self.pieces:
            fields["pieces"] = [list(piece) for piece in self.pieces]
        for series in self.series:
            fields[series.key] = [None if entry is None else entry.as_dict() for entry in series.entries]
        return fields


@dataclass(frozen=True)
class Series:
    """One quantity's estimates over time."""

    key: str
    label: str
    entries: tuple[Row | None, ...]
    """By occasion, or by the interval that follows each; None where the quantity is not estimable."""
    occasions: tuple[str, ...]
    times: tuple[float, ...]
    unit: str = ""
    """The unit of `times` in the plural, or empty if it is unknown."""
    is_probability: bool = False


def index_by_key(*rows: Row) -> dict[str, Row]:
    return {row.key: row for row in rows}


@dataclass(frozen=True)
class Headline:
    """The estimate and interval to report. `method` names its interval in a word or two."""

    estimate: float
    lower: float
    upper: float
    method: str
    is_calibrated: bool = False
    """Whether the limits are widened for field data."""

    @classmethod
    def from_rows(cls, estimate: Row, interval: Row, method: str) -> "Headline":
        assert estimate.estimate is not None and interval.lower is not None and interval.upper is not None
        # At a low confidence level an interval can exclude the estimate, so it is extended.
        value = estimate.estimate
        return cls(value, min(interval.lower, value), max(interval.upper, value), method)

    @classmethod
    def from_number_seen(cls, seen: int) -> "Headline":
        """Return the headline of data that give only a lower bound, `seen`."""
        return cls(math.inf, seen, math.inf, "the number seen")

    def to_row(self, key: str = "", label: str = "", explanation: str = "") -> Row:
        return Row(key, label, explanation, self.estimate, lower=self.lower, upper=self.upper)

    def as_dict(self) -> dict[str, float | None]:
        return self.to_row().as_dict()


NO_HEADLINE = Headline(math.nan, math.nan, math.nan, "")
"""For impossible data, and for groups that are not summed."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The part of a result that each group also has."""

    seen: int
    """The number of distinct individuals seen. If `is_weighed`, it is the weight of the catch, and a float."""
    headline: Headline
    rows: Mapping[str, Row] = field(default_factory=dict)
    """Each method's estimate of N."""
    quantities: Mapping[str, Row] = field(default_factory=dict)
    """Estimates of anything else, such as the capture probability."""
    notes: tuple[Note, ...] = ()
    is_weighed: bool = False
    is_count: bool = True
    """Whether the headline counts the individuals of which `seen` are a part."""
    other_headline: Headline | None = None
    """The model's own interval if `headline` is calibrated for field data, and otherwise the calibrated one."""
    derive_quantities: Callable[[Headline], Iterable[Row]] | None = field(default=None, compare=False)
    """Returns the quantities that follow from a headline's limits, so that they can follow the calibrated ones."""

    @property
    def model_headline(self) -> Headline:
        """The headline without calibration."""
        return self.other_headline if self.headline.is_calibrated and self.other_headline else self.headline

    def to_json_fields(self) -> dict[str, Any]:
        fields = {
            "seen": self.seen,
            "headline": self.headline.as_dict(),
            "rows": {key: row.as_dict() for key, row in self.rows.items()},
            "notes": [note.as_dict() for note in self.notes],
        }
        if self.other_headline is not None:
            fields["other_headline"] = self.other_headline.as_dict()
        if self.quantities:
            fields["quantities"] = {key: row.as_dict() for key, row in self.quantities.items()}
        return fields
