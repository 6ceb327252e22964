"""Each group's likelihood for p, the capture probability on a pass of average effort, for the total over groups."""

from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from engine.groups.evidence import LOGITS, Evidence
from engine.numerics.arrays import FloatArray

# -log(1 - p).
_RATES = np.logaddexp(0, LOGITS)
# However well they fit, no group's weights count for more than this many animals.
_MAX_EFFECTIVE_SAMPLE_SIZE = 1000


def compute_count_evidence(caught: FloatArray, effort: FloatArray, dispersion: FloatArray) -> Evidence:
    """Return the multinomial likelihood of the catches given their total, to the power 1/`dispersion`.

    `caught` has the shape (groups, passes), `effort` broadcasts to it with a mean of 1 over the passes, and
    `dispersion` has the shape (groups,).
    """
    group_count, pass_count = caught.shape
    previous_effort = effort.cumsum(axis=-1) - effort
    log_likelihood = -_RATES * np.vecdot(caught, previous_effort)[:, None]
    for pass_catch, pass_effort in zip(caught.T, np.atleast_2d(effort).T, strict=True):
        log_likelihood += pass_catch[:, None] * np.log(-np.expm1(-_RATES * pass_effort[:, None]))
    ever_caught = -np.expm1(-pass_count * _RATES)
    log_likelihood -= caught.sum(axis=1, keepdims=True) * np.log(ever_caught)
    unseen_odds = np.broadcast_to(np.exp(-pass_count * _RATES) / ever_caught, log_likelihood.shape)
    return Evidence(log_likelihood / dispersion[:, None], unseen_odds, np.ones(group_count, bool))


def compute_weight_evidence(caught: FloatArray, effort: FloatArray) -> Evidence:
    """Return one group's log quasi-likelihood for a dispersion of 1, which is minus half its deviance.

    `caught` and `effort` have the shape (passes,).
    """
    as_counts = compute_count_evidence(caught[None], effort / effort.mean(), np.ones(1))
    saturated_log_likelihood = xlogy(caught, caught / caught.sum()).sum()
    log_likelihood = np.minimum(as_counts.log_likelihood - saturated_log_likelihood, 0)
    return Evidence(log_likelihood, as_counts.unseen_odds, np.zeros(1, bool))


def integrate_out_dispersion(evidence: Evidence, totals: FloatArray, pass_counts: FloatArray) -> Evidence:
    """Integrate each group's dispersion out of `evidence`, which leaves (deviance + d)^(-(k - 1)/2) for k passes.

    Here d is the pooled dispersion of all the groups. Without it, a few catches that happen to fit some p exactly
    would outweigh every other group. `totals` and `pass_counts` have the shape (groups,).
    """
    deviance = -2 * evidence.log_likelihood
    has_residual_df = pass_counts > 2
    residual_df = (pass_counts[has_residual_df] - 2).sum()
    pooled_dispersion = deviance.min(axis=1)[has_residual_df].sum() / max(residual_df, 1)
    d = np.maximum(pooled_dispersion, totals / _MAX_EFFECTIVE_SAMPLE_SIZE)
    exponent = np.where(has_residual_df, -(pass_counts - 1) / 2, 0)
    return replace(evidence, log_likelihood=exponent[:, None] * np.log1p(deviance / d[:, None]))
