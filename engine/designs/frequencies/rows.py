"""The table rows of the frequency estimators and of the quantities other than N."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.designs.frequencies import estimators, messages, truncated
from engine.designs.frequencies.discovery import AccumulationCurve, estimate_sample_coverage
from engine.designs.frequencies.estimators import EstimateStatus, UnseenEstimate
from engine.designs.frequencies.frequency_table import FrequencyTable
from engine.designs.frequencies.truncated import TruncatedFit, TruncatedFitStatus
from engine.inference.wald import compute_lognormal_limits, compute_prediction_interval
from engine.progress import Progress
from engine.results.estimates import Headline, Row

_MAX_JACKKNIFE_ORDER = 5


def _build_row(
    key: str, estimate: float, lower: float | None = None, upper: float | None = None, se: float | None = None
) -> Row:
    label, explanation = messages.describe_row(key)
    return Row(key, label, explanation, estimate, se, lower, upper)


def _build_lognormal_row(key: str, seen: int, estimate: UnseenEstimate, z: float) -> Row:
    """The interval is lognormal in the number unseen. There is none without a positive variance."""
    if estimate.status is EstimateStatus.NEGATIVE:
        return replace(_build_row(key, math.nan), explanation=messages.BELOW_SEEN_EXPLANATION)
    if estimate.status is EstimateStatus.TOO_FEW_REPEATS:
        return replace(_build_row(key, math.inf), explanation=messages.TOO_FEW_REPEATS_EXPLANATION)
    if not estimate.variance > 0:
        return _build_row(key, seen + estimate.unseen)
    se = math.sqrt(estimate.variance)
    lower, upper = map(float, compute_lognormal_limits(estimate.unseen, se, z))
    return _build_row(key, seen + estimate.unseen, seen + lower, seen + upper, se)


def build_gamma_poisson_row(headline: Headline) -> Row:
    return _build_row("uneven", headline.estimate, headline.lower, headline.upper)


def build_chao_row(table: FrequencyTable, z: float) -> Row:
    return _build_lognormal_row("chao", table.seen, estimators.estimate_chao(table), z)


def build_nonparametric_rows(table: FrequencyTable, z: float) -> list[Row]:
    """Return the rows of the nonparametric estimators other than Chao's."""
    estimates = {"zelterman": estimators.estimate_zelterman(table), "ace": estimators.estimate_ace(table)}
    for order in range(1, _MAX_JACKKNIFE_ORDER + 1):
        estimates[f"jackknife-{order}"] = estimators.estimate_jackknife(table, order)
    return [_build_lognormal_row(key, table.seen, estimate, z) for key, estimate in estimates.items()]


def build_truncated_rows(fits: Sequence[TruncatedFit], z: float, progress: Progress) -> list[Row]:
    min_aic = min((fit.aic for fit in fits), default=0)
    return [replace(_build_truncated_row(fit, z, progress), aic=fit.aic, delta_aic=fit.aic - min_aic) for fit in fits]


def _build_truncated_row(fit: TruncatedFit, z: float, progress: Progress) -> Row:
    seen, unseen = fit.table.seen, fit.unseen
    if fit.key == "poisson":
        return _build_lognormal_row(fit.key, seen, UnseenEstimate(unseen, truncated.compute_poisson_variance(fit)), z)
    if fit.key == "geometric":
        variance = truncated.compute_geometric_variance(fit.table)
        return _build_lognormal_row(fit.key, seen, UnseenEstimate(unseen, variance), z)
    expected_lower, expected_upper = truncated.compute_profile_limits(fit, z, progress)
    if fit.status is TruncatedFitStatus.DIVERGED:
        row = _build_row(fit.key, math.inf, seen + expected_lower, math.inf)
        return replace(row, explanation=messages.DIVERGENT_EXPLANATION)
    expected = np.array([expected_lower, unseen, expected_upper])
    lower, upper = map(float, compute_prediction_interval(expected, 1 + unseen / seen, z))
    return _build_row(fit.key, seen + unseen, seen + lower, seen + upper)


def build_sample_coverage_row(table: FrequencyTable, z: float) -> Row:
    estimate, lower, upper = estimate_sample_coverage(table, z)
    return _build_row("sample-coverage", estimate).with_limits(lower, upper)


def build_completeness_row(seen: int, headline: Headline) -> Row:
    return _build_row("completeness", seen / headline.estimate, seen / headline.upper, seen / headline.lower)


def build_doubled_effort_row(curve: AccumulationCurve) -> Row:
    # Rounded first, so that rounding error cannot move a limit to the next integer.
    expected, lower, upper = (round(values.item(), 6) for values in curve.predict_new(np.ones(1)))
    return _build_row("new-if-doubled", expected, math.floor(lower), math.ceil(upper))
