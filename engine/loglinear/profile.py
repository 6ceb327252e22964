"""The multinomial profile likelihood of N, for several models at once (Cormack 1992).

With f = N - n unseen, log L(N) = log N! - log f! + the maximum of the sum of count × log(probability) over all cells,
the unseen one included. It is evaluated at knots about a standard error apart, outwards from the estimate, and
interpolated by cubics.

A position is log(f + 1/2), the scale on which profiles are nearly quadratic. A signed root is ±sqrt(2 × the drop in
log L from its maximum), negative below the estimate.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma

from engine.loglinear.newton import maximize_loglinear
from engine.loglinear.table import LogLinearTable
from engine.numerics.arrays import FloatArray, IndexArray, Numbers, Pair, stack_broadcast
from engine.numerics.factorials import compute_stirling_remainder
from engine.progress import Progress

ProfileLikelihood = Callable[[IndexArray, FloatArray], Pair]
"""Takes branch indices and a value of f for each. Returns log L, with x log x - x in place of each log x!, and its
derivative in f.

Branch 2i follows model i below its estimate, and branch 2i + 1 above. A branch that appears several times is further
from the estimate each time.
"""

MIN_POSITION = math.log(0.5)
"""Stands for f = 0."""
MAX_POSITION = 200.0
"""Stands for an infinite f."""
MIN_UNSEEN = 1e-4
"""Replaces f = 0, where some models attain their maximum only in the limit."""

_MAX_STEP = 0.7
_MAX_TAIL_STEP = 4.0
_FIRST_STEP_FROM_ZERO = 0.07
_MAX_ITERATIONS = 60
# A vectorized call costs about the same for a few knots as for one.
_STEPS_PER_ITERATION = 4
_SEARCH_LIMIT_FACTOR = 1e7
# For a larger n, rounding error spoils differences of log L, which are then integrated from its slope.
_MAX_SEEN_FOR_DIFFERENCES = 1e10
# For a larger n, a fit either converges at once or is kept from converging by rounding error.
_MAX_SEEN_FOR_LONG_FITS = 1e13
# A signed root this large at the model's own estimate shows that rounding error has spoilt the profile.
_MAX_ROOT_AT_ESTIMATE = 4.0
_INTERPOLATION_FRACTIONS = np.linspace(0, 1, 16, endpoint=False)


def to_position(unseen: Numbers) -> FloatArray:
    return np.asarray(np.log(unseen + 0.5))


def to_unseen(position: Numbers) -> FloatArray:
    unseen = np.where(position <= MIN_POSITION, 0, np.maximum(np.exp(position) - 0.5, 0))
    return np.where(position >= MAX_POSITION, np.inf, unseen)


def to_position_se(unseen: FloatArray, se: FloatArray) -> FloatArray:
    """Return the standard error `se` of `unseen` as that of its position. It is 1 at 0, as suits a Poisson count."""
    return np.asarray(np.hypot(se, 0.5) / (unseen + 0.5))


@dataclass(frozen=True, eq=False)
class Profile:
    """One model's signed root, at increasing positions from `MIN_POSITION` to `MAX_POSITION`."""

    seen: int
    positions: FloatArray
    signed_roots: FloatArray

    @property
    def is_rounding_sensitive(self) -> bool:
        """Whether rounding makes the result depend on the depth and on the other models traced with it."""
        return self.seen > _MAX_SEEN_FOR_DIFFERENCES

    @property
    def mle(self) -> float:
        return self.seen + float(to_unseen(self.positions[np.abs(self.signed_roots).argmin()]))

    def interpolate_signed_root(self, position: Numbers) -> FloatArray:
        return np.asarray(np.interp(position, self.positions, self.signed_roots))

    def compute_log_relative(self, size: Numbers) -> FloatArray:
        """Return the log of the relative likelihood at N = `size`."""
        position = to_position(np.maximum(size - float(self.seen), 0))
        return -(self.interpolate_signed_root(position) ** 2) / 2

    def compute_interval(self, cutoff: float) -> tuple[float, float]:
        """Return the range of N with a relative likelihood of at least `cutoff`. It can extend to n or to infinity."""
        depth = math.sqrt(-2 * math.log(cutoff))
        lower, upper = to_unseen(np.interp([-depth, depth], self.signed_roots, self.positions)).tolist()
        return self.seen + lower, self.seen + upper


def build_table_likelihood(
    table: LogLinearTable, models: IndexArray, start_params: FloatArray, progress: Progress
) -> ProfileLikelihood:
    """Return the profile likelihood of `models` in `table`. `start_params` has shape (len(models), parameters).

    Each later fit of a branch starts from its previous one.
    """
    branch_models = models.repeat(2)
    branch_params = start_params.repeat(2, axis=0)
    max_iterations = 30 if table.counts.sum() < _MAX_SEEN_FOR_LONG_FITS else 10

    def evaluate(branches: IndexArray, unseen: FloatArray) -> Pair:
        fit = maximize_loglinear(
            table,
            branch_models[branches],
            branch_params[branches],
            unseen=unseen,
            tolerance=0.02,
            max_iterations=max_iterations,
            progress=progress,
        )
        branch_params[branches] = fit.params
        return fit.log_likelihood, fit.unseen_log_ratio

    return evaluate


def trace_profiles(
    likelihood: ProfileLikelihood, seen: int, unseen: FloatArray, se: FloatArray, depth: float, min_unseen: FloatArray
) -> list[Profile | None]:
    """Follow each model's profile in both directions from its estimate, until the signed root passes ±`depth`.

    The estimates `unseen`, their standard errors `se` and the lower bounds `min_unseen` have shape (models,).
    A model's profile is None if rounding error defeats its fits, as it can with counts that differ by ten digits.
    """
    start = to_position(np.maximum(unseen, min_unseen))
    lower_bound = to_position(min_unseen)
    upper_bound = to_position(np.maximum(unseen, float(seen) ** 2) * _SEARCH_LIMIT_FACTOR)
    # The slope changes fastest near f = 0.
    step = np.where(start > lower_bound, np.minimum(to_position_se(unseen, se), _MAX_STEP), _FIRST_STEP_FROM_ZERO)
    knots = _trace_branches(likelihood, seen, depth, *np.repeat([start, step, lower_bound, upper_bound], 2, axis=1))
    knots_by_model = np.hstack([knots[:, :, ::2], knots[:, :, 1::2]]).transpose(2, 0, 1)
    profiles: list[Profile | None] = []
    for model, model_knots in enumerate(knots_by_model):
        profile = _interpolate_knots(seen, model_knots, upper_bound[model])
        is_spoilt = (
            profile is not None
            and profile.is_rounding_sensitive
            and abs(profile.interpolate_signed_root(start[model])) > _MAX_ROOT_AT_ESTIMATE
        )
        profiles.append(None if is_spoilt else profile)
    return profiles


def _trace_branches(
    likelihood: ProfileLikelihood,
    seen: int,
    depth: float,
    start: FloatArray,
    step: FloatArray,
    lower_bound: FloatArray,
    upper_bound: FloatArray,
) -> FloatArray:
    """Return the position, log L and slope at each knot, in shape (3, knots, branches), with NaN past a branch's end.

    The array arguments have shape (branches,) and are on the scale of positions.
    """
    direction = np.tile([-1.0, 1.0], start.size // 2)
    knots = np.empty((3, 0, start.size))
    is_active = np.ones(start.size, dtype=bool)
    position = start
    for iteration in range(_MAX_ITERATIONS):
        # Only the first iteration evaluates its starting position.
        multiples = np.arange(1 if iteration else 0, _STEPS_PER_ITERATION + 1)[:, None]
        positions = np.maximum(position + direction * step * multiples, lower_bound)
        is_needed = np.broadcast_to(is_active, positions.shape)
        new_knots = stack_broadcast(positions, np.nan, np.nan)
        new_knots[1:, is_needed] = _evaluate_profile(likelihood, is_needed.nonzero()[1], positions[is_needed], seen)
        knots = np.hstack([knots, new_knots])
        all_positions, values, slopes = knots
        if seen > _MAX_SEEN_FOR_DIFFERENCES:
            trapezoids = np.diff(all_positions, axis=0) * (slopes[1:] + slopes[:-1]) / 2
            values[:] = np.vstack([np.zeros(start.size), trapezoids.cumsum(axis=0)])

        position, value, slope = knots[:, -1]
        drop = np.fmax.reduce(values) - value
        is_active = (drop < depth**2 / 2) & np.where(direction < 0, position > lower_bound, position < upper_bound)
        if not is_active.any():
            break
        # Each step should add about 1 to the signed root. Long steps are safe only in a tail that is nearly linear.
        is_linear = (position > start + 2) & (slope <= 0) & (slope >= 1.1 * slopes[-2] - 1e-9)
        max_step = np.fmin(2 * step, np.where(is_linear, _MAX_TAIL_STEP, _MAX_STEP))
        step = np.fmin(max_step, np.sqrt(2 * drop + 1) / (np.abs(slope) + 1e-9))
    return knots


def _evaluate_profile(likelihood: ProfileLikelihood, branches: IndexArray, positions: FloatArray, seen: int) -> Pair:
    """Return log L, with the Stirling remainders of log N! - log f! restored, and its derivative in the position."""
    unseen = np.exp(positions) - 0.5
    value, slope = likelihood(branches, unseen)
    counts = stack_broadcast(seen + unseen, unseen)
    remainder = compute_stirling_remainder(counts)
    remainder_slope = np.where(counts < 1e6, digamma(counts + 1) - np.log(counts), 0.5 / counts)
    return value + remainder[0] - remainder[1], (slope + remainder_slope[0] - remainder_slope[1]) * (unseen + 0.5)


def _interpolate_knots(seen: int, knots: FloatArray, upper_bound: float) -> Profile | None:
    """Join one model's `knots`, of shape (3, knots), by cubic Hermite interpolation. None for fewer than two knots."""
    knots = knots[:, ~np.isnan(knots.sum(axis=0))]
    _, distinct = np.unique(knots[0], return_index=True)
    if distinct.size < 2:
        return None
    position, value, slope = knots[:, distinct, None]
    width = position[1:] - position[:-1]
    rise = value[1:] - value[:-1]
    # Near f = 0 the slope can be almost infinite, and a cubic that matched it would overshoot.
    max_slope = np.where(slope[:-1] * slope[1:] < 0, np.inf, 3 * np.abs(rise))
    left, right = (stack_broadcast(slope[:-1], slope[1:]) * width).clip(-max_slope, max_slope)
    u = _INTERPOLATION_FRACTIONS
    cubics = value[:-1] + u * rise + u * (1 - u) * ((1 - u) * (left - rise) - u * (right - rise))
    positions = np.append(position[:-1] + u * width, position[-1])
    return _extrapolate_profile(seen, positions, np.append(cubics, value[-1]), upper_bound)


def _extrapolate_profile(seen: int, positions: FloatArray, values: FloatArray, upper_bound: float) -> Profile:
    """Extend the signed root linearly past both ends, or as a constant if it was traced to `upper_bound`."""
    maximum_index = values.argmax()
    roots = np.sqrt(2 * (values[maximum_index] - values))
    roots[:maximum_index] *= -1
    roots = np.maximum.accumulate(roots)

    first_root = 0.0
    if maximum_index > 0:
        left_slope = (roots[1] - roots[0]) / max(positions[1] - positions[0], 1e-15)
        first_root = min(roots[0] - left_slope * (positions[0] - MIN_POSITION), roots[0])
    last_root = roots[-1]
    if positions[-1] < upper_bound:
        right_slope = (roots[-1] - roots[-2]) / max(positions[-1] - positions[-2], 1e-15)
        last_root += right_slope * (MAX_POSITION - positions[-1])
    positions = np.concatenate([[MIN_POSITION], positions, [MAX_POSITION]])
    return Profile(seen, positions, np.concatenate([[first_root], roots, [last_root]]))
