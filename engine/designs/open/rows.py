"""Each method's estimates as rows of the results table. `z` is the standard normal quantile of the confidence level."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.designs.open import messages
from engine.designs.open.average import PopanAverage
from engine.designs.open.jolly_seber import estimate_jolly_seber
from engine.inference.model import FitStatus
from engine.numerics.arrays import FloatArray, Pair
from engine.results.estimates import Headline, Row, index_by_key
from engine.survival import messages as survival_messages
from engine.survival.comparison import get_rank_key
from engine.survival.confidence_limits import (
    add_count_limits,
    add_poisson_variance,
    add_probability_limits,
    rescale_survival,
    to_row,
)
from engine.survival.formulas import ModelFormula
from engine.survival.linear_models import LinearFit
from engine.survival.m_array import MArrayTotals
from engine.survival.series import build_series
from engine.survival.timing import Schedule

AVERAGE_KEY = "popan"
AVERAGE_SIZE_KEY = "average-size"
JOLLY_SEBER_KEY = "jolly-seber"
POPAN_KEY_PREFIX = "popan-"


def build_average_row(average: PopanAverage, headline: Headline, schedule: Schedule, z: float) -> Row:
    """`average` has one study."""
    estimates = {}
    for key, (value, gradient) in average.occasion_values.items():
        [mean], [sd] = average.estimate(value, gradient)
        estimates[key] = mean, sd
    series = build_series(_add_limits(estimates, average.totals.select(0), z), schedule, shares_survival=True)
    _, se = add_poisson_variance(*average.estimate(*average.process.compute_never_caught()))
    row = headline.to_row(AVERAGE_KEY, messages.AVERAGE_LABEL, messages.AVERAGE_EXPLANATION)
    return replace(row, se=se.item(), series=series)


def build_time_averages(average: PopanAverage, schedule: Schedule, z: float) -> list[dict[str, Row]]:
    """Return each study's size, survival per unit of time and capture probability, averaged over its occasions."""

    def estimate_mean(key: str, weights: FloatArray | None = None) -> Pair:
        value, gradient = (
            np.average(array, axis=1, weights=weights, keepdims=True) for array in average.occasion_values[key]
        )
        mean, sd = average.estimate(value, gradient)
        return mean[:, 0], sd[:, 0]

    mean_catches = average.totals.n.mean(axis=1)
    sizes = add_count_limits(mean_catches, *add_poisson_variance(*estimate_mean("missed")), z)
    step_survivals = add_probability_limits(*estimate_mean("survival", schedule.steps), z)
    survivals = rescale_survival(step_survivals, 1 / schedule.time_step)
    captures = add_probability_limits(*estimate_mean("capture"), z)
    survival_label = survival_messages.format_survival_label(schedule.timing.unit)
    return [
        index_by_key(
            # With its number seen, the size is calibrated as the headline is.
            replace(
                to_row(size, AVERAGE_SIZE_KEY, messages.AVERAGE_SIZE_LABEL, messages.AVERAGE_SIZE_EXPLANATION),
                seen=int(mean_catch),
            ),
            to_row(survival, "survival", survival_label, survival_messages.SURVIVAL_EXPLANATION),
            to_row(capture, "capture-probability", survival_messages.CAPTURE_LABEL, messages.CAPTURE_EXPLANATION),
        )
        for mean_catch, size, survival, capture in zip(mean_catches, sizes.T, survivals.T, captures.T, strict=True)
    ]


def build_jolly_seber_row(totals: MArrayTotals, schedule: Schedule, z: float) -> Row:
    estimates = estimate_jolly_seber(totals)
    size, size_se = estimates["size"]
    with_limits = {
        "size": add_count_limits(totals.n, size - totals.n, size_se, z),
        "survival": rescale_survival(add_probability_limits(*estimates["survival"], z), 1 / schedule.steps),
        "capture": add_probability_limits(*estimates["capture"], z),
    }
    series = build_series(with_limits, schedule, shares_survival=False)
    return Row(JOLLY_SEBER_KEY, messages.JOLLY_SEBER_LABEL, messages.JOLLY_SEBER_EXPLANATION, series=series)


def build_popan_rows(
    fits: Mapping[ModelFormula, LinearFit], totals: MArrayTotals, schedule: Schedule, z: float
) -> list[Row]:
    """Return a row for each maximum-likelihood POPAN model, by increasing AIC."""
    formulas = sorted(fits, key=lambda formula: get_rank_key(fits[formula]))
    rows = []
    for formula in formulas:
        fit = fits[formula]
        [estimates] = fit.estimates
        row = _build_popan_row(
            formula, add_count_limits(totals.u.sum(), *add_poisson_variance(*estimates["never-caught"]), z)
        )
        if fit.status is FitStatus.CONVERGED:
            row = replace(row, aic=fit.aic, delta_aic=max(fit.aic - fits[formulas[0]].aic, 0))
        else:
            row = replace(row, explanation=survival_messages.NOT_CONVERGED_EXPLANATION)
        shares_survival = not formula.survival.by_time
        rows.append(
            replace(
                row, series=build_series(_add_limits(estimates, totals, z), schedule, shares_survival=shares_survival)
            )
        )
    return rows


def _build_popan_row(formula: ModelFormula, total_estimate: FloatArray) -> Row:
    explanation = f"{survival_messages.describe_formula(formula)} {messages.POPAN_EXPLANATION}"
    if formula.capture.by_time:
        explanation += f" {messages.TOTAL_NOT_IDENTIFIABLE}"
    description = POPAN_KEY_PREFIX + formula.key, f"POPAN {formula.label}", explanation
    return to_row(total_estimate, *description) if np.isfinite(total_estimate).all() else Row(*description)


def _add_limits(estimates: Mapping[str, Pair], totals: MArrayTotals, z: float) -> dict[str, FloatArray]:
    """Turn the estimates and standard errors of `compute_occasion_values` into the input of `build_series`."""
    with_limits = {key: add_probability_limits(*estimates[key], z) for key in ("survival", "capture")}
    if "missed" in estimates:
        with_limits["size"] = add_count_limits(totals.n, *add_poisson_variance(*estimates["missed"]), z)
        with_limits["arrivals"] = add_count_limits(0, *estimates["arrivals"], z)
    return with_limits
