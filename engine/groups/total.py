"""The interface by which a design fits its groups and estimates their total."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from engine.cache import Cache
from engine.groups.members import SampleType
from engine.groups.messages import GroupWording
from engine.notes import Note
from engine.progress import Progress
from engine.results.estimates import Headline, Summary
from engine.results.result import Groups, MethodDescription, Result
from engine.settings import Settings


class TotalDistribution(ABC):
    """A posterior or confidence distribution of the total size. It is the same at every confidence level."""

    @abstractmethod
    def compute_quantile(self, probability: float) -> float:
        """Return the quantile at 0 < `probability` < 1. It never decreases with `probability`, so intervals nest."""

    def compute_limits(self, confidence: float) -> tuple[float, float]:
        """Return the equal-tailed interval at the level `confidence`."""
        tail_probability = (1 - confidence) / 2
        return self.compute_quantile(tail_probability), self.compute_quantile(1 - tail_probability)


@dataclass(frozen=True)
class Total:
    headline: Headline
    explanation: str
    """For the total's row in the table."""
    procedure: str
    """For the methods paragraph."""
    notes: Sequence[Note] = ()
    pooled: Result | None = None
    """The result for all the data as one population, if its rows can be compared with the total."""


@dataclass(frozen=True)
class MemberFits:
    """One summary and one method for each sample. A rule subclasses this to hold what its total needs."""

    summaries: Sequence[Summary]
    methods: Sequence[MethodDescription]


FitsType = TypeVar("FitsType", bound=MemberFits)


class TotalRule(ABC, Generic[SampleType, FitsType]):
    wording: GroupWording

    @abstractmethod
    def fit_members(
        self, samples: Sequence[SampleType], settings: Settings, cache: Cache, progress: Progress
    ) -> FitsType:
        """Fit each of `samples` that `cache` does not hold."""

    @abstractmethod
    def estimate_total(self, groups: Groups, fits: FitsType, settings: Settings) -> Total:
        """Return the total. `groups` also holds the members that have an error, which `fits` lacks."""
