"""Sites that were not sampled in some periods, which would otherwise look like a decline.

The model is that of TRIM (Pannekoek and van Strien 2005): the expected size at site i in period t is a_i b_t, fitted to
the sampled site-periods by Poisson quasi-likelihood. The total of period t is then the sum over its sampled sites,
divided by their share of the sum of all a_i.
"""

from dataclasses import dataclass

import numpy as np

from engine.numerics.arrays import BoolArray, FloatArray

_MAX_ITERATIONS = 1000
_TOLERANCE = 1e-10
# The coefficient of variation of a site about a_i b_t, if the data leave no residual to estimate it from.
_DEFAULT_SITE_CV = 0.3
_MIN_POSITIVE = 1e-300


@dataclass(frozen=True)
class SampledShares:
    """Each array has shape (periods,)."""

    shares: FloatArray
    """The expected share of all sites' total that is in the sampled ones. NaN if no site links it to other periods."""
    log_variances: FloatArray
    """What the imputation adds to the variance of the log total."""


def estimate_sampled_shares(sizes: FloatArray) -> SampledShares:
    """`sizes` has shape (sites, periods), with NaN where a site was not sampled."""
    is_sampled = np.isfinite(sizes)
    is_linked = _find_linked_periods(is_sampled)
    is_sampled &= is_linked
    observed = np.where(is_sampled, sizes, 0)
    site_effects, period_effects = _fit_effects(observed, is_sampled)
    weights = site_effects / max(site_effects.sum(), _MIN_POSITIVE)
    missing_shares = weights @ ~is_sampled
    shares = np.where(is_linked & (weights @ is_sampled > 0), 1 - missing_shares, np.nan)
    # Each site strays from the model independently: the missing ones, and the sampled ones that stand in for them.
    squared_cv = _estimate_squared_cv(observed, np.outer(site_effects, period_effects), is_sampled)
    sampled_term = (missing_shares / shares) ** 2 * (weights**2 @ is_sampled)
    return SampledShares(shares, squared_cv * (weights**2 @ ~is_sampled + sampled_term))


def _find_linked_periods(is_sampled: BoolArray) -> BoolArray:
    """Return the periods that a chain of shared sites links to the period whose sites are sampled most often."""
    is_linked = np.zeros(is_sampled.shape[1], dtype=bool)
    is_linked[(is_sampled.sum(axis=1) @ is_sampled).argmax()] = True
    while True:
        is_reached = np.asarray(is_sampled[is_sampled[:, is_linked].any(axis=1)].any(axis=0))
        if (is_reached == is_linked).all():
            return is_linked
        is_linked = is_reached


def _fit_effects(observed: FloatArray, is_sampled: BoolArray) -> tuple[FloatArray, FloatArray]:
    """Return a and b, by iterative proportional fitting of the row and column sums."""
    indicator, site_sums, period_sums = is_sampled.astype(float), observed.sum(axis=1), observed.sum(axis=0)
    period_effects = np.ones(observed.shape[1])
    for _ in range(_MAX_ITERATIONS):
        site_effects = site_sums / np.maximum(indicator @ period_effects, _MIN_POSITIVE)
        previous = period_effects
        period_effects = period_sums / np.maximum(site_effects @ indicator, _MIN_POSITIVE)
        if np.allclose(period_effects, previous, rtol=_TOLERANCE, atol=0):
            break
    return site_effects, period_effects


def _estimate_squared_cv(observed: FloatArray, fitted: FloatArray, is_sampled: BoolArray) -> float:
    parameter_count = is_sampled.any(axis=1).sum() + is_sampled.any(axis=0).sum() - 1
    degrees_of_freedom = is_sampled.sum() - parameter_count
    fitted_squares = (fitted**2)[is_sampled].sum()
    if degrees_of_freedom <= 0 or not fitted_squares:
        return _DEFAULT_SITE_CV**2
    residual_squares = ((observed - fitted) ** 2)[is_sampled].sum()
    return float(residual_squares / fitted_squares * is_sampled.sum() / degrees_of_freedom)
