"""The highest-density set of a distribution on the integers with one or several modes.

The probability decreases along two branches from each mode. Values enter the set in order of probability, so each
branch enters from its mode outwards, and the task is to find how far. On a grid along every branch, the grid points
that have entered bound the set's mass from below and their outer neighbours bound it from above, which narrows all the
limits at once.

Positions are held as cuts: the cut at x separates x from x + 1, so the mass between two cuts is a difference of the
cumulative distribution function. A branch is an array of cuts, of which the first is known to be reached. The branches
alternate, upward and then downward, for each mode in turn.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from engine.numerics.arrays import FloatArray, IndexArray
from engine.numerics.search import EFFECTIVE_INFINITY

_GRID = np.linspace(0, 1, 72)


def find_highest_density_set(
    log_weight: Callable[[FloatArray], FloatArray],
    cdf: Callable[[FloatArray], FloatArray],
    components: Sequence[tuple[float, FloatArray]],
    mass: float,
) -> list[tuple[float, float]]:
    """Return the most probable integers that together have the probability `mass`, as disjoint closed intervals.

    `log_weight` is the log-probability up to a constant. `components` holds, in increasing order, each local mode and
    increasing integers that span the unimodal part of the distribution around it.
    """
    branches = []
    for mode, points in components:
        branches.append(np.append([mode - 1, mode], points[points > mode]))
        branches.append(np.append(mode, points[points < mode][::-1]) - 1)
    directions = np.tile([1, -1], len(components))
    while True:
        cuts = np.concatenate(branches)
        reached, following = _sort_entries(log_weight, branches, directions)
        # The set ends before the next grid point on each branch.
        outer_cuts = np.where(following > reached, cuts[following] - directions, cuts[reached])
        cumulative = cdf(cuts)
        min_masses = cumulative[reached] @ directions
        max_masses = cumulative[np.where(outer_cuts == cuts[reached], reached, following)] @ directions
        sufficient_step = _find_first_step(min_masses, mass)
        insufficient_step = min(max(_find_first_step(max_masses, mass) - 1, 0), sufficient_step)
        limits = cuts[reached[sufficient_step]]
        inner_limits = cuts[reached[insufficient_step]]
        if min_masses[-1] < mass and cuts.max() >= EFFECTIVE_INFINITY:
            return _merge_intervals(np.where(cuts[reached[-1]] >= EFFECTIVE_INFINITY, np.inf, inner_limits))
        refined = [
            _build_grid(start, stop) for start, stop in zip(inner_limits, outer_cuts[sufficient_step], strict=True)
        ]
        tolerance = max(1, limits.max() * 2.0**-49, np.ptp(limits) * 1e-10)
        if np.abs(limits - inner_limits).sum() <= tolerance or all(map(np.array_equal, refined, branches)):
            return _merge_intervals(limits)
        branches = refined


def _sort_entries(
    log_weight: Callable[[FloatArray], FloatArray], branches: list[FloatArray], directions: IndexArray
) -> tuple[IndexArray, IndexArray]:
    """Let the grid points enter the set one per step, in order of decreasing probability.

    Return the cut that each branch has reached and the one that follows it, as indices into the concatenated branches.
    Both have the shape (steps + 1, branches).
    """
    lengths = np.array([branch.size for branch in branches])
    starts = lengths.cumsum() - lengths
    # The value that enters with a cut lies on the side of it that faces the mode.
    candidates = [branch[1:] + 1 if sign < 0 else branch[1:] for branch, sign in zip(branches, directions, strict=True)]
    log_weights = np.split(log_weight(np.concatenate(candidates)), (lengths - 1).cumsum()[:-1])
    # The running minimum keeps each branch in order despite rounding error.
    monotone_log_weights = np.concatenate([np.minimum.accumulate(values) for values in log_weights])
    branch_indices = np.repeat(np.arange(lengths.size), lengths - 1)
    entering_branches = branch_indices[np.argsort(-monotone_log_weights, kind="stable")]
    entry_counts = (entering_branches[:, None] == np.arange(lengths.size)).cumsum(axis=0)
    reached = starts + np.vstack([np.zeros(lengths.size, int), entry_counts])
    return reached, np.minimum(reached + 1, starts + lengths - 1)


def _find_first_step(masses: FloatArray, target: float) -> int:
    """Return the first index at which `masses` reaches `target`, or the last. Rounding error can leave it unsorted."""
    return int(np.append(masses[:-1] >= target, True).argmax())


def _merge_intervals(cuts: FloatArray) -> list[tuple[float, float]]:
    """Convert one cut per branch to closed intervals, merging those that touch and dropping those that are empty."""
    intervals: list[tuple[float, float]] = []
    for upper_cut, lower_cut in cuts.reshape(-1, 2).tolist():
        is_beyond_integer_precision = upper_cut + 1 == upper_cut
        if intervals and lower_cut <= intervals[-1][1]:
            intervals[-1] = intervals[-1][0], upper_cut
        elif upper_cut > lower_cut or is_beyond_integer_precision:
            intervals.append((lower_cut + 1, upper_cut))
    return intervals


def _build_grid(start: float, stop: float) -> FloatArray:
    """Return integers from `start` to `stop` in either direction: all of them, or evenly spaced ones if too many."""
    if abs(stop - start) < _GRID.size:
        return start + math.copysign(1, stop - start) * np.arange(abs(stop - start) + 1)
    return np.round(start + (stop - start) * _GRID)
