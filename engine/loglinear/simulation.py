"""Simulated repeats of a study, drawn from a fitted model with assumption violations added.

Counts of individuals move between states by binomial draws, so memory does not grow with N.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.limits import MAX_COUNT
from engine.loglinear import messages
from engine.loglinear.comparison import ModelComparison
from engine.numerics.arrays import FloatArray, IndexArray
from engine.progress import Progress, scale_progress
from engine.results.estimates import NO_HEADLINE, Headline
from engine.simulation.animals import compute_arrival_counts, compute_catchability_classes
from engine.simulation.headlines import RunHeadlines
from engine.simulation.violations import MARKING_VIOLATIONS, AssumptionViolations

RUNS_PER_BATCH = 20
"""For the default headline of a small study, which is fitted to many runs at once."""
_CATCHABILITY_CLASS_COUNT = 12


class SimulatedCounts(NamedTuple):
    state_counts: NDArray[np.int64]
    """The number of records that end in each state; 0 in state 0."""
    caught: list[int]
    """The number seen on each occasion or list."""


@dataclass(frozen=True)
class StateTransitions:
    """The states of a simulation. Each sequence has an array for each occasion or list, which is indexed by the states
    that are reachable before it. State 0 holds those never seen."""

    next_states: Sequence[IndexArray]
    """The state that follows being seen."""
    model_states: Sequence[IndexArray]
    """The fitted model's state, which determines the probability of being seen."""
    state_count: int

    @classmethod
    def from_list_count(cls, list_count: int) -> "StateTransitions":
        """A state is the bit set of the lists so far."""
        reachable = [np.arange(1 << index) for index in range(list_count)]
        return cls([states + states.size for states in reachable], reachable, 1 << list_count)

    @classmethod
    def from_occasion_count(cls, occasion_count: int) -> "StateTransitions":
        """An animal first caught on occasion f, counted from 0, and caught k times is in state f occasion_count + k."""
        next_states = []
        model_states = []
        for occasion in range(occasion_count):
            states = np.arange(max(occasion * occasion_count, 1))
            next_states.append(np.where(states > 0, states + 1, occasion * occasion_count + 1))
            model_states.append(np.minimum(states % occasion_count, occasion))
        return cls(next_states, model_states, occasion_count**2 + 1)


@dataclass(frozen=True, eq=False)
class ModelSimulator:
    """A `Simulator` that draws from the log-linear model with the least AIC."""

    comparison: ModelComparison
    transitions: StateTransitions
    compute_headlines: Callable[[list[SimulatedCounts], Progress], Sequence[Headline]]
    """Analyses each run as the study itself was analysed."""
    default_run_count: int
    batch_size: int = 1
    supported_violations: tuple[str, ...] = MARKING_VIOLATIONS

    @cached_property
    def _capture_probabilities(self) -> list[FloatArray]:
        family, model = self.comparison.locate(int(self.comparison.ranking[0]))
        return family.compute_capture_probabilities(model)

    def run(
        self,
        true_size: int,
        violations: AssumptionViolations,
        run_count: int,
        generator: np.random.Generator,
        progress: Progress,
    ) -> RunHeadlines:
        if true_size > MAX_COUNT:
            raise messages.TOO_LARGE_TO_SIMULATE.build()
        runs = [
            simulate_counts(self._capture_probabilities, self.transitions, true_size, violations, generator)
            for _ in range(run_count)
        ]
        seen = [float(counts.state_counts.sum()) for counts in runs]
        headlines = iter(self.compute_headlines(list(compress(runs, seen)), scale_progress(progress, 0, 0)))
        return RunHeadlines.from_headlines(seen, [next(headlines) if count else NO_HEADLINE for count in seen])


def simulate_counts(
    capture_probabilities: Sequence[FloatArray],
    transitions: StateTransitions,
    true_size: int,
    violations: AssumptionViolations,
    generator: np.random.Generator,
) -> SimulatedCounts:
    """Simulate one study. `capture_probabilities` is as `ModelFamily.compute_capture_probabilities` returns it.

    An individual that loses its mark returns to state 0, and its record stays in the data.
    """
    catchability, class_shares = compute_catchability_classes(violations.heterogeneity, _CATCHABILITY_CLASS_COUNT)
    population = np.zeros((transitions.state_count, catchability.size), dtype=np.int64)
    population[0] = generator.multinomial(true_size, class_shares)
    arrivals = compute_arrival_counts(true_size, violations, len(transitions.next_states))
    orphaned_records = np.zeros(transitions.state_count, dtype=np.int64)
    caught = []
    for occasion, next_states in enumerate(transitions.next_states):
        reachable = population[: next_states.size]
        if violations.marks_lost:
            unmarked = generator.binomial(reachable[1:], violations.marks_lost)
            reachable[1:] -= unmarked
            reachable[0] += unmarked.sum(axis=0)
            orphaned_records[1 : next_states.size] += unmarked.sum(axis=1)
        if occasion and arrivals[occasion]:
            reachable[0] += generator.multinomial(arrivals[occasion], class_shares)
        probability = capture_probabilities[occasion][transitions.model_states[occasion]]
        probability[1:] *= 1 + violations.trap_response
        captured = generator.binomial(reachable, np.clip(np.outer(probability, catchability), 0, 1))
        reachable -= captured
        population[next_states] += captured
        caught.append(int(captured.sum()))
    state_counts = population.sum(axis=1) + orphaned_records
    state_counts[0] = 0
    return SimulatedCounts(state_counts, caught)


def compute_conditional_probabilities(
    log_weights: FloatArray, increments: Sequence[int], effects: FloatArray
) -> list[FloatArray]:
    """Return, for each occasion, the probability of being seen from each preceding state, by backward recursion.

    Being seen on occasion j adds `increments[j]` to the state. A history's probability is proportional to
    exp(log_weights[its final state] + the sum of `effects[j]` over the occasions on which it was seen).
    """
    probabilities = []
    for increment, effect in zip(increments[::-1], effects[::-1], strict=True):
        log_weights_if_seen = log_weights[increment:] + effect
        log_weights = np.logaddexp(log_weights[:-increment], log_weights_if_seen)
        probabilities.append(np.exp(log_weights_if_seen - np.where(np.isfinite(log_weights), log_weights, 0)))
    return probabilities[::-1]
