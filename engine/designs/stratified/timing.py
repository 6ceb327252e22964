"""The recovery strata as spans of time, and the times by which given fractions of the run had passed."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import numpy as np

from engine.inference.quantiles import compute_interval_probabilities
from engine.numerics.arrays import FloatArray
from engine.results.periods import EPOCH

PASSAGE_FRACTIONS = (0.1, 0.5, 0.9)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_NUMBER = re.compile(r"\d{1,9}", re.ASCII)


@dataclass(frozen=True, eq=False)
class StratumTimes:
    """A stratum starts at the time that its name gives, and ends where the next one starts."""

    names: Sequence[str]
    edges: FloatArray
    """Shape (C + 1,). Dates are days since 1970. Labels are numbered from 1."""
    kind: Literal["date", "number", "label"]

    @classmethod
    def from_names(cls, names: Sequence[str]) -> "StratumTimes":
        """Names that are not increasing dates or whole numbers are labels."""
        starts: list[int] = []
        kind: Literal["date", "number"] = "number"
        if all(map(_NUMBER.fullmatch, names)):
            starts = list(map(int, names))
        elif all(map(_ISO_DATE.fullmatch, names)):
            with suppress(ValueError):
                starts, kind = [(date.fromisoformat(name) - EPOCH).days for name in names], "date"
        steps = np.diff(starts)
        if not steps.size or steps.min() <= 0:
            return cls(names, np.arange(1.0, len(names) + 2), "label")
        return cls(names, np.append(starts, starts[-1] + np.median(steps)), kind)

    @property
    def is_temporal(self) -> bool:
        """Whether the strata can be in order of time. Names without digits, such as "North", are taken as places."""
        return len(self.names) > 1 and all(re.search(r"\d", name) for name in self.names)

    def format_time(self, time: float) -> str:
        """Return the date, the number with its fraction, or the name of the stratum that contains `time`."""
        if self.kind == "date":
            return _to_date(time).isoformat()
        if self.kind == "number":
            return f"{time:.1f}"
        return self.names[min(int(time), len(self.names)) - 1]

    def to_reported_value(self, time: float) -> float:
        """Return `time` as a number: a date becomes its day of the year in which the first stratum starts."""
        if self.kind != "date":
            return time
        return time - (date(_to_date(self.edges[0]).year, 1, 1) - EPOCH).days + 1

    def compute_passage_times(self, run_draws: FloatArray, confidence: float) -> FloatArray:
        """Return the lower limit, median and upper limit of the time of each of `PASSAGE_FRACTIONS`, of shape (3, 3).

        `run_draws` has shape (draws, C). Individuals pass at a constant rate within a stratum.
        """
        ends = run_draws.cumsum(axis=1)
        targets = np.multiply.outer(PASSAGE_FRACTIONS, ends[:, -1:])
        elapsed_fractions = (1 + (targets - ends) / np.maximum(run_draws, 1e-9)).clip(0, 1)
        times = self.edges[0] + elapsed_fractions @ np.diff(self.edges)
        return np.quantile(times, compute_interval_probabilities(confidence), axis=1).T


def _to_date(days: float) -> date:
    return EPOCH + timedelta(days=min(math.floor(days), (date.max - EPOCH).days))
