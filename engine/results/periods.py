"""The periods of a study that was repeated over time: years, seasons or sessions."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any

from engine.results.estimates import Summary

if TYPE_CHECKING:
    from engine.inference.trend import TimeSeries

DAYS_PER_YEAR = 365.25
EPOCH = date(1970, 1, 1)
_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?(e-\d\d)?", re.ASCII)
_ISO_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d)([T ].+)?)?)?", re.ASCII)
_SPLIT_YEAR = re.compile(r"(\d{4})[-–/](\d\d|\d{4})", re.ASCII)
_PLAUSIBLE_YEARS = 1800, 2200


@dataclass(frozen=True)
class Timeline:
    """The periods in order of time."""

    names: Sequence[str]
    times: Sequence[float]
    """In `unit`s. Dates are years since `EPOCH`, and labels are numbered from 1."""
    unit: str = "period"
    is_dated: bool = False
    is_numeric: bool = False

    @classmethod
    def from_names(cls, names: Sequence[str]) -> "Timeline":
        """Sort distinct `names` if all are numbers, ISO dates or split years. Other labels keep their order."""
        if all(map(_NUMBER.fullmatch, names)):
            names = sorted(names, key=float)
            times = list(map(float, names))
            is_years = _PLAUSIBLE_YEARS[0] <= times[0] <= times[-1] <= _PLAUSIBLE_YEARS[1]
            return cls(names, times, "year" if is_years else "period", is_numeric=True)
        for parse_time, is_dated in ((_parse_iso_date, True), (_parse_split_year, False)):
            with suppress(ValueError):
                names = sorted(names, key=parse_time)
                return cls(names, list(map(parse_time, names)), "year", is_dated=is_dated)
        return cls(names, range(1, len(names) + 1))

    @property
    def last_label(self) -> str:
        """The last period's name in a sentence. A session's number needs its noun."""
        return f"{self.unit} {self.names[-1]}" if self.is_numeric and self.unit == "session" else self.names[-1]


def _parse_iso_date(text: str) -> float:
    """Return the years from `EPOCH` to the start of a year, month, day or local time. Raises `ValueError`."""
    if not (match := _ISO_DATE.fullmatch(text)):
        raise ValueError(f"{text!r} is not an ISO date")
    year, month, day, time = match.groups()
    start = datetime.fromisoformat(f"{year}-{month or '01'}-{day or '01'}{time or ''}").replace(tzinfo=None)
    return (start - datetime.fromordinal(EPOCH.toordinal())) / timedelta(days=DAYS_PER_YEAR)


def _parse_split_year(text: str) -> float:
    """Return the first year of a season such as "2019/20". Raises `ValueError`."""
    match = _SPLIT_YEAR.fullmatch(text)
    if not match or not str(int(match[1]) + 1).endswith(match[2]):
        raise ValueError(f"{text!r} is not two consecutive years")
    return float(match[1])


@dataclass(frozen=True)
class Period:
    name: str
    summary: Summary


@dataclass(frozen=True, eq=False)
class Periods:
    members: Sequence[Period]
    timeline: Timeline
    series: "Mapping[str, TimeSeries]" = field(default_factory=dict)
    """What the trend is fitted to, by quantity: "size", "density" or both. The first is the headline's."""

    def map_summaries(self, function: Callable[[Summary], Summary]) -> "Periods":
        return replace(self, members=[replace(period, summary=function(period.summary)) for period in self.members])

    def as_dict(self) -> dict[str, Any]:
        return {period.name: period.summary.to_json_fields() for period in self.members}


def format_period(value: object) -> str | None:
    """Return the name of the period `value`, a finite number or non-empty text. None if it is neither."""
    if isinstance(value, str):
        return value.strip() or None
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e15:
        return None
    return str(int(value)) if value == math.floor(value) else str(value)
