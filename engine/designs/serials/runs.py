"""Runs of consecutive numbering, and their sufficient statistics as arrays.

A serial's *ordinal* is its index in the numbering sequence: without check digits, and counted in steps. The models see
only ordinals.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.designs.serials import messages
from engine.designs.serials.first_serial import infer_first_ordinals
from engine.designs.serials.schema import DateArray, FirstSerial, IntArray
from engine.numerics.arrays import BoolArray, FloatArray


@dataclass(frozen=True)
class SerialRun:
    """One run of numbering: a series as given, or one of its blocks or years. Its arrays have shape (records,)."""

    name: str
    series: str | None
    """The name of the study's series that it came from; None if the study has a single list."""
    printed: IntArray
    ordinals: IntArray
    dates: DateArray | None
    first: FirstSerial
    """As an ordinal."""
    check_digit_count: int = 0
    step: int = 1
    offset: int = 0
    """serial = ordinal × step - offset."""
    inferred_first: float | None = None
    """If `first` is "auto", the ordinal that was inferred from all the series together. NaN is unknown."""

    def to_serial(self, ordinal: float) -> float:
        """Return the serial, without check digits, at the nearest integer to `ordinal`."""
        return round(ordinal) * self.step - self.offset

    def to_ordinals(self, printed: int | IntArray) -> FloatArray:
        return np.asarray((printed // 10**self.check_digit_count + self.offset) / self.step)

    def list_printed(self, ordinals: IntArray) -> list[int]:
        """Return the distinct printed serials that have one of the `ordinals`, in order."""
        return list(np.unique(self.printed[np.isin(self.ordinals, ordinals)]).tolist())

    def list_years(self) -> DateArray:
        """Return the distinct years of the dated serials, in order."""
        dates = np.empty(0, "datetime64[D]") if self.dates is None else self.dates[~np.isnat(self.dates)]
        return np.unique(dates.astype("datetime64[Y]"))

    @property
    def has_dates(self) -> bool:
        return self.dates is not None and not np.isnat(self.dates).all()

    @cached_property
    def distinct(self) -> IntArray:
        """The distinct ordinals, sorted."""
        ordinals = np.sort(self.ordinals)
        is_repeat = ordinals[1:] == ordinals[:-1]
        return ordinals[np.append(True, ~is_repeat)] if np.count_nonzero(is_repeat) else ordinals


class RunStatistics:
    """The statistics of non-empty `runs`, each with shape (runs,), so that ten thousand runs take few array calls."""

    def __init__(self, runs: list[SerialRun]) -> None:
        self.runs = runs
        self.ordinals: IntArray = np.concatenate([run.distinct for run in runs])
        """The distinct, sorted ordinals of every run, concatenated."""
        self.sample_sizes: IntArray = np.array([run.distinct.size for run in runs])
        self.start_indices: IntArray = self.sample_sizes.cumsum() - self.sample_sizes
        """Where each run begins in `ordinals`."""
        self.minima: FloatArray = self.ordinals[self.start_indices].astype(float)
        self.maxima: FloatArray = self.ordinals[self.start_indices + self.sample_sizes - 1].astype(float)
        self.ranges: FloatArray = self.maxima - self.minima

        is_auto = np.array([run.first == "auto" for run in runs])
        self.firsts: FloatArray = self._resolve_firsts(is_auto)
        """The ordinal of the first serial issued; NaN where it is unknown."""
        self.has_first: BoolArray = ~np.isnan(self.firsts)
        self.is_first_inferred: BoolArray = self.has_first & is_auto
        self.unknown_end_counts: FloatArray = np.where(self.has_first, 1.0, 2.0)
        """The last serial issued is always unknown, and the first may be."""
        self.origins: FloatArray = np.where(self.has_first, self.firsts, self.minima)
        self.spans: FloatArray = self.maxima - self.origins + 1
        """How many numbers are certain to have been issued."""

    @property
    def repeat_count(self) -> int:
        return sum(run.ordinals.size for run in self.runs) - self.ordinals.size

    def _resolve_firsts(self, is_auto: BoolArray) -> FloatArray:
        if self.runs[0].inferred_first is not None:
            return np.array([run.inferred_first for run in self.runs])
        firsts = np.array([run.first if isinstance(run.first, int) else np.nan for run in self.runs], dtype=float)
        is_too_high = firsts > self.minima
        if is_too_high.any():
            index = is_too_high.argmax()
            run = self.runs[index]
            template = messages.FIRST_TOO_HIGH if run.series is None else messages.FIRST_TOO_HIGH_IN_SERIES
            raise template.build(first=run.to_serial(firsts[index]), serial=run.printed.min(), name=run.name)
        sample_sizes = self.sample_sizes[is_auto].astype(float)
        firsts[is_auto] = infer_first_ordinals(sample_sizes, self.minima[is_auto], self.maxima[is_auto])
        return firsts
