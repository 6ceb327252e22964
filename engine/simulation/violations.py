"""Violations of a design's assumptions, and the interface through which a design simulates them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from engine.numerics.arrays import BoolArray, FloatArray
from engine.progress import Progress
from engine.simulation.headlines import RunHeadlines

RunOutcomes = tuple[FloatArray, BoolArray]
"""For each run: the headline's estimate, not finite if there is none, and whether its interval contains the true N.

Only a design that has no calibration may return this instead of `RunHeadlines`.
"""


@dataclass(frozen=True)
class AssumptionViolations:
    """The size of each violation. If all are zero, the assumptions hold."""

    marks_lost: float = 0.0
    """The probability that a mark is lost from one occasion to the next, so that the animal appears unmarked."""
    trap_response: float = 0.0
    """Once caught, an animal is 1 + trap_response times as catchable. Below zero it is trap-shy."""
    heterogeneity: float = 0.0
    """The coefficient of variation of catchability between animals."""
    immigration: float = 0.0
    """Unmarked immigrants between the first occasion and the last, as a proportion of N. The true size stays N."""
    age_bias: float = 0.0
    """The first serial is 1 + age_bias times as likely to be seen as the last."""
    transients: float = 0.0
    """The proportion of animals that are present for one occasion only."""


MARKING_VIOLATIONS = ("marks_lost", "trap_response", "heterogeneity", "immigration")
"""The violations that apply to a closed population that is marked and recaptured."""


class Simulator(Protocol):
    """Simulates and analyses replicates of one study."""

    @property
    def supported_violations(self) -> tuple[str, ...]:
        """The fields of `AssumptionViolations` that apply to this design."""

    @property
    def default_run_count(self) -> int:
        """As many runs as take a fraction of a second, or at least enough to show a trend."""

    @property
    def batch_size(self) -> int:
        """As many runs as take a few hundredths of a second. Progress is reported between batches."""

    def run(
        self,
        true_size: int,
        violations: AssumptionViolations,
        run_count: int,
        generator: np.random.Generator,
        progress: Progress,
    ) -> RunHeadlines | RunOutcomes:
        """Simulate the study `run_count` times in a population of `true_size`. Each array has shape (run_count,)."""
