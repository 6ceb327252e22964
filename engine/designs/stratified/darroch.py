"""Darroch's (1961) estimate by maximum likelihood, in the form of Plante, Rivest and Tremblay (1998).

The counts are independent and Poisson. The recaptures M_ij have mean θ_ij, the marked that are never seen again have
mean ψ_i, and the unmarked catch u_j has mean sum_i θ_ij v_i. Here v_i >= 0 is the odds against being marked in release
stratum i, and N is the number seen plus sum_i ψ_i v_i.

The maximum over ψ is at the observed counts. Given v, the maximum over θ is at θ_ij = M_ij/(1 + v_i t_j), where the
Lagrange multiplier t_j minimizes

    f(v, t) = - sum_ij M_ij log(1 + v_i t_j) - sum_j u_j log(1 - t_j).

That minimum is the profile log-likelihood of v, up to a constant.

Unless the model fits exactly, the profile often has several local maxima, which differ in the releases that explain an
excess of unmarked individuals. Empty cells also give it ridges, where two strata share the largest v. So it is first
smoothed, by adding a pseudocount to every count, and maximized from several starting values. The best of those maxima
is followed as the pseudocount decreases to a negligible value. This search cannot prove that a maximum is global.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.designs.stratified.strata import Strata
from engine.inference.model import AnalyticModel, MaximumLikelihoodFit, fit_maximum_likelihood
from engine.inference.newton import Derivatives
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray, Pair
from engine.progress import Progress, scale_progress

# Added to every count, so that the mean of an empty cell can be positive and each t_j has an interior minimum.
_PSEUDOCOUNTS = np.logspace(-2, -7, 6)
# On a narrow, nearly level ridge, Newton's method can stall. The fit with the previous pseudocount is then reported, if
# that is below this value.
_MAX_REPORTED_PSEUDOCOUNT = 2e-4
# With more recaptures than this, the pseudocounts increase in proportion, up to the maximum factor.
_MAX_UNSCALED_RECAPTURES = 1e5
_MAX_PSEUDOCOUNT_FACTOR = 1e3
# The tolerances of the log-likelihood, in pseudocounts: for comparing starting values, and for following a maximum.
_SEARCH_TOLERANCE = 10
_PATH_TOLERANCE = 0.1
# Each further starting value multiplies the odds of one release by this factor.
_START_ODDS_FACTOR = 4
# Limits the number of further starting values times the size of the matrix of recaptures.
_MAX_SEARCH_CELLS = 2500
_MAX_NEWTON_STEP = 0.25
# The score is 0 at s = 0 even where that is a minimum, so no fit starts closer to it than this.
_MIN_START_PARAM = 0.01
_MIN_RELATIVE_ODDS = 1e-12
_MAX_MULTIPLIER_ITERATIONS = 60
_MULTIPLIER_TOLERANCE = 1e-13
_RANK_TOLERANCE = 1e-9
# Odds below this fraction of the pooled odds are at their limit of 0.
_BOUNDARY_FRACTION = 1e-4


@dataclass(frozen=True)
class DarrochEstimate:
    estimate: float
    se: float
    unseen_by_release: FloatArray
    """ψ v for each release stratum."""
    is_at_boundary: bool
    """Whether some marking probability is 1."""


@dataclass(frozen=True, eq=False)
class _ProfileModel(AnalyticModel):
    """A batch of n starting values for the same counts.

    The parameters are s, with v = `pooled_odds` sinh(s)^2. This is logarithmic for large v, and it makes a maximum at
    v = 0 an interior one, to which Newton's method converges quickly.
    """

    recaptured: FloatArray
    """Shape (R, C), with the pseudocount."""
    unmarked: FloatArray
    """Shape (C,), with the pseudocount."""
    pooled_odds: float
    start_params: FloatArray
    """Shape (n, R)."""

    @property
    def parameter_sizes(self) -> Mapping[str, int]:
        return {"odds": len(self.recaptured)}

    def compute_start_params(self) -> FloatArray:
        return np.maximum(np.abs(self.start_params), _MIN_START_PARAM)

    def compute_odds(self, params: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return v, and the first and second derivatives of log v with respect to s, each in the shape of `params`."""
        relative_odds = np.sinh(params) ** 2 + _MIN_RELATIVE_ODDS
        slopes = np.sinh(2 * params) / relative_odds
        return self.pooled_odds * relative_odds, slopes, 2 * np.cosh(2 * params) / relative_odds - slopes**2

    def _solve_multipliers(self, odds: FloatArray) -> Pair:
        """Return 1 + v t, of shape (n, R, C), and 1 - t, of shape (n, 1, C). `odds` has shape (n, R, 1).

        With h(t) = 1/sum_i M_ij/(1/v_i + t), the minimum of f is at the root of u h(t) + t - 1. That is concave and
        increasing, so Newton's method converges monotonically from below. The unknown is t + 1/max(v), the distance
        from the nearest pole, which can be far smaller than the rounding error of t.
        """
        min_inverse = 1 / odds.max(axis=1, keepdims=True)
        pole_gaps = 1 / odds - min_inverse
        # Each term of the sum, taken alone, gives a root below that of the whole sum.
        numerators = self.recaptured * (1 + min_inverse) - self.unmarked * pole_gaps
        distances = (numerators / (self.recaptured + self.unmarked)).max(axis=1, keepdims=True)
        for _ in range(_MAX_MULTIPLIER_ITERATIONS):
            denominators = pole_gaps + distances
            terms = self.recaptured / denominators
            sums = terms.sum(axis=1, keepdims=True)
            complements = self.unmarked / sums
            slopes = 1 + complements * (terms / denominators).sum(axis=1, keepdims=True) / sums
            steps = (1 + min_inverse - distances - complements) / slopes
            if not (steps > _MULTIPLIER_TOLERANCE * distances).any():
                break
            distances += steps
        return odds * denominators, complements

    def compute_derivatives(self, params: FloatArray, batch_indices: IndexArray) -> Derivatives:
        odds, slopes, curvatures = self.compute_odds(params[..., None])
        factors, complements = self._solve_multipliers(odds)
        multipliers = 1 - complements
        value = -(self.recaptured * np.log(factors)).sum(axis=(1, 2)) - np.log(complements[:, 0]) @ self.unmarked
        # With w = log v, the profile's score is f_w and its information is -f_ww + f_wt f_tt^-1 f_tw.
        score = -(self.recaptured * odds / factors) @ multipliers.mT
        mixed = self.recaptured * odds / factors**2
        multiplier_curvatures = odds.mT @ mixed + self.unmarked / complements**2
        # The chain rule converts them from w to s.
        diagonal = slopes**2 * (mixed @ multipliers.mT) - curvatures * score
        mixed *= slopes
        information = diagonal * np.eye(params.shape[1]) + mixed / multiplier_curvatures @ mixed.mT
        return value, (slopes * score)[..., 0], information


def _list_start_odds(recaptured: FloatArray, unmarked: FloatArray, pooled_odds: float, extra_count: int) -> FloatArray:
    """Return starting values of v, of shape (n, R), with n at most `extra_count` + 1.

    The first shares out each unmarked catch among the releases, in proportion to their recaptures in it. Each of the
    others raises one release above the pooled odds, beginning with the largest in the first.
    """
    odds = recaptured @ (unmarked / recaptured.sum(axis=0)) / recaptured.sum(axis=1)
    is_raised = np.argsort(-odds)[:extra_count, None] == np.arange(odds.size)
    return np.vstack([odds, pooled_odds * np.where(is_raised, _START_ODDS_FACTOR, 1)])


def _maximize_profile(
    recaptured: FloatArray, unmarked: FloatArray, progress: Progress, *, is_diagonal: bool
) -> tuple[_ProfileModel, MaximumLikelihoodFit | None]:
    """Return the model with the smallest pseudocount, and a fit with one member, or None if it does not converge."""
    pseudocounts = _PSEUDOCOUNTS * np.clip(recaptured.sum() / _MAX_UNSCALED_RECAPTURES, 1, _MAX_PSEUDOCOUNT_FACTOR)
    pooled_odds = float(max(unmarked.sum(), 1) / recaptured.sum())
    extra_count = _MAX_SEARCH_CELLS // recaptured.size
    if is_diagonal:
        # The first starting value is the maximum.
        pseudocounts, extra_count = pseudocounts[-1:], 0
    start_odds = _list_start_odds(recaptured + pseudocounts[-1], unmarked, pooled_odds, extra_count)
    params = np.arcsinh(np.sqrt(start_odds / pooled_odds))
    final_model = _ProfileModel(recaptured + pseudocounts[-1], unmarked + pseudocounts[-1], pooled_odds, params)
    final_fit = None
    for index, pseudocount in enumerate(pseudocounts):
        fit = fit_maximum_likelihood(
            _ProfileModel(recaptured + pseudocount, unmarked + pseudocount, pooled_odds, params),
            scale_progress(progress, index / pseudocounts.size, (index + 1) / pseudocounts.size),
            tolerance=pseudocount * (_SEARCH_TOLERANCE if len(params) > 1 else _PATH_TOLERANCE),
            max_step=_MAX_NEWTON_STEP,
        )
        params = fit.params
        if len(params) > 1:
            params = params[[np.argmax(final_model.compute_log_likelihood(params, np.arange(len(params))))]]
        elif fit.converged[0] and pseudocount < _MAX_REPORTED_PSEUDOCOUNT:
            final_fit = fit
        elif final_fit is not None:
            break
    return final_model, final_fit


def _select_required_rows(strata: Strata) -> BoolArray:
    """Return which release strata need odds: those with marked individuals or, if none move, with a catch."""
    if strata.is_diagonal:
        return (strata.marked > 0) | (strata.unmarked > 0)
    return strata.marked > 0


def find_singular_rows(strata: Strata) -> list[list[int]]:
    """Return sets of adjacent release strata whose merging gives the recaptures full row rank, if they lack it.

    A row that depends on the earlier ones is added to the next, or to the previous one at the end. `strata` must have
    a recapture.
    """
    row_sets = [[row] for row in np.flatnonzero(_select_required_rows(strata)).tolist()]
    basis = np.zeros((0, len(strata.recovery_names)))
    while len(basis) < len(row_sets):
        index = len(basis)
        counts = strata.recaptured[row_sets[index]].sum(axis=0)
        residual = counts - basis @ counts @ basis
        if np.linalg.norm(residual) > _RANK_TOLERANCE * np.linalg.norm(counts):
            basis = np.vstack([basis, residual / np.linalg.norm(residual)])
        else:
            index = min(index, len(row_sets) - 2)
            row_sets[index] += row_sets.pop(index + 1)
            basis = basis[:index]
    return [rows for rows in row_sets if len(rows) > 1]


def fit_darroch(strata: Strata, progress: Progress) -> DarrochEstimate | None:
    """Return None if the fit does not converge. `strata` must have no singular rows.

    The variance is ψ' cov(v) ψ + sum ψ v (1 + v).
    """
    is_required = _select_required_rows(strata)
    recaptured = strata.recaptured[is_required][:, strata.caught > 0]
    unmarked = strata.unmarked[strata.caught > 0]
    model, fit = _maximize_profile(recaptured, unmarked, progress, is_diagonal=strata.is_diagonal)
    if fit is None:
        return None
    odds, slopes, _ = model.compute_odds(fit.params[0])
    unseen = (strata.marked - strata.recaptured_by_release)[is_required] * odds
    variance = fit.compute_variance((unseen * slopes)[None])[0] + unseen @ (1 + odds)
    unseen_by_release = np.zeros(is_required.size)
    unseen_by_release[is_required] = unseen
    is_at_boundary = odds.min() < _BOUNDARY_FRACTION * strata.unmarked.sum() / recaptured.sum()
    return DarrochEstimate(strata.seen + float(unseen.sum()), math.sqrt(variance), unseen_by_release, is_at_boundary)
