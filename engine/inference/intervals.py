"""Rules that map an outcome to an interval for N, and the exact probability that each misses the true size."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from engine.inference.likelihood import TIE_TOLERANCE, Experiment, compute_root_log_cutoff
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray, Numbers, Pair, stack_broadcast
from engine.numerics.normal import compute_normal_score
from engine.numerics.search import EFFECTIVE_INFINITY, find_first_positive

OUTCOME_RESOLUTION = 3e-8
"""Outcomes are resolved to this fraction of their standard deviation, which gives a coverage to eight decimals."""
_TINY = 1e-300
# In standard deviations from the mean outcome.
_COARSE_GRID = np.array([-np.inf, -2, 2, np.inf])
_FINE_GRID = np.array([-np.inf, *np.linspace(-3, 3, 49), np.inf])
_MAX_FORMULA_GRID_SIZE = 400


class IntervalMethod(ABC):
    @abstractmethod
    def compute_miss_probabilities(self, experiment: Experiment, true_size: Numbers) -> Pair:
        """Return the probabilities that the interval lies above and below N, each in the shape of `true_size`.

        An outcome that gives no interval is a miss, on the side that the outcome indicates.
        """

    @abstractmethod
    def simulate_limits(
        self, experiment: Experiment, true_size: int, run_count: int, generator: np.random.Generator
    ) -> Pair:
        """Return the lower and upper limits from `run_count` random repetitions of the study."""

    def get_batch_size(self, experiment: Experiment) -> int:
        """Return how many true sizes `compute_miss_probabilities` can take without a noticeable delay."""
        return 100


class _Transitions(NamedTuple):
    """The outcomes at which an interval starts or stops missing the true size, as the outcome increases.

    Side 0 is a miss above the true size, and side 1 a miss below it. All but the first field have one entry for each
    transition.
    """

    first_outcome_misses: BoolArray
    """Of shape (2 sides, true sizes)."""
    sides: IndexArray
    size_indices: IndexArray
    outcomes: FloatArray
    signs: FloatArray
    """1 if the outcome is the first of a run of misses, and -1 if it is the first after such a run."""


class OutcomeInterval(IntervalMethod):
    """An interval that depends on the data only through the experiment's statistic T."""

    @abstractmethod
    def compute_limits(self, experiment: Experiment) -> Pair:
        """Return the limits for each observed outcome; NaN where there is no interval."""

    @abstractmethod
    def compute_miss_scores(self, experiment: Experiment, true_size: Numbers) -> Pair:
        """Return two scores for each outcome: positive if the interval lies above `true_size`, and if it lies below."""

    def is_expensive(self, experiment: Experiment) -> bool:
        """Return whether each outcome's interval has to be computed separately."""
        return False

    def simulate_limits(
        self, experiment: Experiment, true_size: int, run_count: int, generator: np.random.Generator
    ) -> Pair:
        outcomes, indices = np.unique(experiment.draw_outcomes(true_size, run_count, generator), return_inverse=True)
        lower, upper = self.compute_limits(experiment.with_outcome(outcomes))
        return lower[indices], upper[indices]

    def contains(self, experiment: Experiment, true_size: int) -> BoolArray:
        """Return whether each observed outcome's interval contains `true_size`, without computing those intervals."""
        transitions = self._find_transitions(experiment, np.array([float(true_size)]))
        is_past_transition = np.asarray(experiment.observed)[..., None] >= transitions.outcomes
        miss_count = transitions.first_outcome_misses.sum() + is_past_transition @ transitions.signs
        first, last = experiment.compute_outcome_range(float(true_size))
        is_possible = (first <= experiment.observed) & (experiment.observed <= last)
        return np.asarray(is_possible & (miss_count == 0))

    def compute_miss_probabilities(self, experiment: Experiment, true_size: Numbers) -> Pair:
        """The outcomes that miss form runs, and a run from a to b - 1 has the probability P(T >= a) - P(T >= b)."""
        true_sizes = np.ravel(true_size).astype(float)
        transitions = self._find_transitions(experiment, true_sizes)
        probabilities = transitions.first_outcome_misses.astype(float)
        if transitions.outcomes.size:
            upper_tails = experiment.with_outcome(transitions.outcomes).compute_tails(
                true_sizes[transitions.size_indices]
            )[1]
            np.add.at(probabilities, (transitions.sides, transitions.size_indices), transitions.signs * upper_tails)
        too_high, too_low = probabilities.clip(0, 1).reshape(2, *np.shape(true_size))
        return too_high, too_low

    def _build_outcome_grid(self, experiment: Experiment, true_sizes: FloatArray) -> FloatArray:
        """Return outcomes from the first to the last, of shape (grid points, true sizes).

        An interval that is monotone in the outcome has one transition on each side, so the interior points affect only
        the speed.
        """
        first, last = experiment.compute_outcome_range(true_sizes)
        mean, sd = experiment.compute_moments(true_sizes)
        z = _COARSE_GRID if self.is_expensive(experiment) or true_sizes.size > 1 else _FINE_GRID
        return np.asarray(np.round(mean + (sd + 1e-9) * z[:, None]).clip(first, last))

    def _compute_exclusive_scores(self, experiment: Experiment, true_sizes: FloatArray) -> FloatArray:
        """Return the stacked miss scores. An empty interval misses on both sides, and counts only as too high."""
        too_high, too_low = self.compute_miss_scores(experiment, true_sizes)
        return stack_broadcast(too_high, np.where(too_high > 0, np.minimum(too_low, -too_high), too_low))

    def _find_transitions(self, experiment: Experiment, true_sizes: FloatArray) -> _Transitions:
        """Score a grid of the likely outcomes, and search between any two neighbours of which only one misses."""
        grid = self._build_outcome_grid(experiment, true_sizes)
        grid_scores = self._compute_exclusive_scores(experiment.with_outcome(grid), true_sizes)
        is_miss = grid_scores > 0
        sides, steps, size_indices = np.nonzero(is_miss[:, 1:] != is_miss[:, :-1])
        left, right = grid[steps, size_indices], grid[steps + 1, size_indices]
        starts_missing = is_miss[sides, steps + 1, size_indices]

        def score_transition(outcomes: FloatArray) -> FloatArray:
            """Positive from the transition onwards. A miss score of exactly 0 is not a miss."""
            too_high, too_low = self._compute_exclusive_scores(
                experiment.with_outcome(outcomes), true_sizes[size_indices]
            )
            score = np.where(sides, too_low, too_high)
            negated = np.where(score > 0, -score, np.fmax(-score, _TINY))
            return np.asarray(np.where(starts_missing, score, negated))

        if (right - left > 1).any():
            with np.errstate(all="ignore"):
                score_ratio = grid_scores[sides, steps + 1, size_indices] / grid_scores[sides, steps, size_indices]
                fraction = 1 / (1 - score_ratio)
            right = find_first_positive(
                score_transition,
                low=left + 1,
                high=right - 1,
                guess=left + (right - left) * np.where((fraction > 0) & (fraction < 1), fraction, 0.5),
                scale=(right - left) / 200,
                tolerance=experiment.compute_moments(true_sizes[size_indices])[1] * OUTCOME_RESOLUTION,
                is_expensive=self.is_expensive(experiment) or true_sizes.size > 1,
            )
        return _Transitions(is_miss[:, 0], sides, size_indices, right, np.where(starts_missing, 1.0, -1.0))


@dataclass(frozen=True)
class ExactInterval(OutcomeInterval):
    """Every N that neither of two one-sided exact tests rejects."""

    alpha_above: float
    """The maximum probability that the interval lies above the true size."""
    alpha_below: float

    @classmethod
    def from_confidence(cls, confidence: float) -> "ExactInterval":
        return cls((1 - confidence) / 2, (1 - confidence) / 2)

    def compute_miss_scores(self, experiment: Experiment, true_size: Numbers) -> Pair:
        p_value_if_smaller, p_value_if_larger = experiment.compute_tails(true_size)[:: experiment.direction]
        return (
            _score_rejection(p_value_if_larger, self.alpha_above),
            _score_rejection(p_value_if_smaller, self.alpha_below),
        )

    def compute_limits(self, experiment: Experiment) -> Pair:
        def score_limits(n: FloatArray) -> FloatArray:
            """Axis 1 of `n` holds the candidates for the lower and the upper limit."""
            too_high, too_low = self.compute_miss_scores(experiment, n)
            return np.stack([-too_high[:, 0], too_low[:, 1]], axis=1)

        guess, scale = experiment.approximate_exact_limits(self.alpha_above, self.alpha_below)
        lower, past_upper = find_first_positive(score_limits, experiment.min_size, EFFECTIVE_INFINITY, guess, scale)
        return lower, past_upper - 1


def _score_rejection(p_value: FloatArray, alpha: float) -> FloatArray:
    """Return a score that is positive where `p_value` <= `alpha`. Being nearly linear in N, it speeds up searches."""
    if alpha == 0:
        return np.full(np.shape(p_value), -1.0)
    return np.asarray(ndtri(alpha * (1 + TIE_TOLERANCE / 10)) - compute_normal_score(p_value))


@dataclass(frozen=True)
class LikelihoodInterval(OutcomeInterval):
    """Every N whose relative likelihood is at least `cutoff`. There is no interval without a finite maximum."""

    cutoff: float

    def compute_limits(self, experiment: Experiment) -> Pair:
        lower, upper = np.where(np.isfinite(experiment.mle), experiment.compute_interval(self.cutoff), np.nan)
        return lower, upper

    def compute_miss_scores(self, experiment: Experiment, true_size: Numbers) -> Pair:
        threshold = compute_root_log_cutoff(self.cutoff)
        signed_root = np.sign(experiment.mle - true_size) * np.sqrt(-experiment.log_relative(true_size))
        signed_root = np.where(np.isfinite(experiment.mle), signed_root, np.inf)
        return signed_root - threshold, -signed_root - threshold


@dataclass(frozen=True)
class FormulaInterval(OutcomeInterval):
    """An interval whose limits have a closed form."""

    formula: Callable[[Any], Pair]
    """From an experiment to its limits."""

    def _build_outcome_grid(self, experiment: Experiment, true_sizes: FloatArray) -> FloatArray:
        """With few outcomes a limit need not be monotone, as Wald's lower one is not, so every outcome is scored."""
        first, last, _ = stack_broadcast(*experiment.compute_outcome_range(true_sizes), true_sizes)
        return np.linspace(first, last, int(min((last - first).max() + 1, _MAX_FORMULA_GRID_SIZE))).round()

    def compute_limits(self, experiment: Experiment) -> Pair:
        return self.formula(experiment)

    def compute_miss_scores(self, experiment: Experiment, true_size: Numbers) -> Pair:
        lower, upper = self.formula(experiment)
        is_undefined = np.isnan(lower)
        undefined_score = np.where(experiment.mle > true_size, np.inf, -np.inf)
        return (
            np.where(is_undefined, undefined_score, lower - true_size),
            np.where(is_undefined, -undefined_score, true_size - upper),
        )
