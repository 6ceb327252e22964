"""Each method's estimates as rows of the results table. A row's own estimate is the size in the last session."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from engine.designs.robust import messages
from engine.designs.robust.sessions import SessionData
from engine.designs.robust.sizes import SessionSizes
from engine.designs.robust.turnover import Turnover
from engine.importing.time_labels import DAYS_PER_UNIT
from engine.inference.model import FitStatus
from engine.inference.wald import compute_wald_limits
from engine.notes import Note
from engine.numerics.arrays import FloatArray
from engine.results.estimates import Headline, Row
from engine.settings import Settings
from engine.survival import messages as survival_messages
from engine.survival.confidence_limits import (
    add_count_limits,
    add_poisson_variance,
    add_probability_limits,
    rescale_survival,
    to_row,
)
from engine.survival.linear_models import LinearFit
from engine.survival.series import build_series
from engine.survival.timing import Schedule, Timing

HEADLINE_KEY = "Mtbh"
EMIGRATION_KEY_PREFIX = "emigration-"
_EMIGRATION_LEVEL = 0.01
# Markov emigration is weakly identified if the interval for staying away is wider than this, or survival higher.
_MAX_GAMMA_INTERVAL_WIDTH = 0.7
_MAX_MARKOV_SURVIVAL = 0.999


def build_headline_row(
    data: SessionData,
    sizes: SessionSizes,
    headlines: Sequence[Headline],
    turnover: Turnover | None,
    schedule: Schedule,
    z: float,
) -> Row:
    """`headlines` has the size of each sampled session."""
    size, lower, upper = np.array([(each.estimate, each.lower, each.upper) for each in headlines], dtype=float).T
    log_sd = np.sqrt(sizes.log_size_covariance.diagonal())
    # The mean capture probability is the captures over the exposures of all that were present.
    captures, exposures = data.sum_by_session(np.array([data.caught, data.exposed]))
    p = captures / (exposures + data.lengths * (size - sizes.seen))
    estimates = {
        "size": np.array([size, size * log_sd, lower, upper]),
        "capture": add_probability_limits(p, p * np.sqrt(log_sd**2 + (1 - p) / captures), z),
        "survival": np.full((4, size.size - 1), np.nan),
    }
    if turnover is not None:
        recruits, se = turnover.estimate_recruits(size, sizes.log_size_covariance)
        recruits = np.maximum(recruits, 0)
        estimates["survival"] = add_probability_limits(*turnover.estimate_survival(), z)
        estimates["recruits"] = np.array([recruits, se, *compute_wald_limits(recruits, se, z)]).clip(0)
    row = headlines[-1].to_row(HEADLINE_KEY, *messages.ROWS[HEADLINE_KEY])
    return replace(row, se=float(size[-1] * log_sd[-1]), series=build_series(estimates, schedule, shares_survival=True))


def build_quantities(
    sizes: SessionSizes, turnover: Turnover | None, schedule: Schedule, settings: Settings
) -> list[Row]:
    """Return the mean survival per unit of time, and the heterogeneity and trap response that the sessions share."""
    rows = []
    if turnover is not None:
        step_survival = add_probability_limits(*turnover.estimate_mean_survival(), settings.z)
        for key, unit, duration in _list_survival_periods(schedule.timing):
            survival = rescale_survival(step_survival, duration / schedule.time_step)
            label = survival_messages.format_survival_label(unit)
            rows.append(to_row(survival, key, label, survival_messages.SURVIVAL_EXPLANATION))
    for key, name, minimum in (("heterogeneity", "sigma", 0), ("trap-response", "beta", -math.inf)):
        lower, median, upper = sizes.estimate_parameter(name, settings.confidence).clip(minimum).tolist()
        rows.append(Row(key, *messages.ROWS[key], median, lower=lower, upper=upper))
    return rows


def _list_survival_periods(timing: Timing) -> list[tuple[str, str, float]]:
    """Return each row's key, its unit, and that unit's length in those of `timing`. A long study adds the year."""
    periods = [("survival", timing.unit, 1.0)]
    if timing.has_calendar_unit and timing.unit != "year":
        year_length = DAYS_PER_UNIT["year"] / DAYS_PER_UNIT[timing.unit]
        if timing.times[-1] >= year_length:
            periods.append(("annual-survival", "year", year_length))
    return periods


def build_model_rows(fits: Mapping[str, LinearFit], seen: FloatArray, schedule: Schedule, z: float) -> list[Row]:
    """Return a row for each of `fits`, by key, whose AICs are comparable. `seen` is by session."""
    min_aic = np.fmin.reduce([fit.aic for fit in fits.values()])
    rows = []
    for key, fit in fits.items():
        [estimates] = fit.estimates
        is_kendall = key.startswith(EMIGRATION_KEY_PREFIX)
        # In Kendall's model the number missed is a parameter, and in the others it is the mean of a Poisson count.
        missed = estimates["missed"] if is_kendall else add_poisson_variance(*estimates["missed"])
        with_limits = {
            "size": add_count_limits(seen, *missed, z),
            "survival": add_probability_limits(*estimates["survival"], z),
            "capture": add_probability_limits(*estimates["capture"], z),
        }
        if "recruits" in estimates:
            with_limits["recruits"] = add_count_limits(0, *estimates["recruits"], z)
        for name in ("emigration", "staying_away"):
            if name in estimates:
                with_limits[name] = add_probability_limits(*estimates[name], z).repeat(seen.size - 1, axis=1)
        label, explanation = messages.ROWS[key]
        last_size = with_limits["size"][:, -1]
        row = (
            to_row(last_size, key, label, explanation) if np.isfinite(last_size).all() else Row(key, label, explanation)
        )
        if fit.status is FitStatus.CONVERGED:
            row = replace(row, aic=fit.aic, delta_aic=float(fit.aic - min_aic))
        else:
            row = replace(row, explanation=survival_messages.NOT_CONVERGED_EXPLANATION)
        rows.append(replace(row, series=build_series(with_limits, schedule, shares_survival=is_kendall)))
    return rows


def build_emigration_row(random: LinearFit, z: float) -> Row | None:
    """Return the probability of being away under random emigration, or None if it is not estimable."""
    gamma = add_probability_limits(*random.estimates[0]["emigration"], z)
    key = "temporary-emigration"
    return to_row(gamma, key, *messages.ROWS[key]) if np.isfinite(gamma).all() else None


def build_emigration_notes(fits: Mapping[str, LinearFit]) -> list[Note]:
    """`fits` has "none", "random" and "markov".

    No emigration is on the boundary, so the likelihood ratio's tail probability is half that of chi-square.
    """
    notes = []
    [gamma], _ = fits["random"].estimates[0]["emigration"]
    if np.isfinite(gamma + fits["none"].aic):
        p_value = chdtrc(1, max(2 * (fits["random"].log_likelihood - fits["none"].log_likelihood), 0)) / 2
        if p_value < _EMIGRATION_LEVEL:
            notes.append(messages.TEMPORARY_EMIGRATION.build(fraction=gamma, p_value=p_value))
    [markov] = fits["markov"].estimates
    _, _, [lower], [upper] = add_probability_limits(*markov["staying_away"], 2)
    if not (upper - lower < _MAX_GAMMA_INTERVAL_WIDTH and markov["survival"][0][0] < _MAX_MARKOV_SURVIVAL):
        notes.append(messages.MARKOV_WEAKLY_IDENTIFIED.build())
    return notes
