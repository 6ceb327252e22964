"""The table rows that follow from a fit of Huggins's likelihood."""

import math
from dataclasses import replace

import numpy as np

from engine.designs.histories import messages
from engine.designs.histories.huggins import AnimalClasses, HugginsFit, fit_huggins
from engine.designs.histories.sufficient_statistics import SufficientStatistics
from engine.inference.model import FitStatus
from engine.inference.wald import compute_lognormal_limits
from engine.numerics.arrays import BoolArray
from engine.progress import Progress
from engine.results.estimates import Row

MIN_OCCASIONS_FOR_MTB = 3
"""With fewer occasions that have captures, a behavioural response is confounded with the occasion effects."""


def build_failure_row(key: str, label: str, status: FitStatus) -> Row:
    if status is FitStatus.UNBOUNDED:
        return Row(key, label, messages.UNBOUNDED_FIT, math.inf)
    return Row(key, label, messages.UNCONVERGED_FIT, math.nan)


def add_size_estimate(row: Row, fit: HugginsFit, seen: int, z: float, classes: BoolArray | slice = slice(None)) -> Row:
    """Return `row` with the estimated size of `classes`, of which `seen` were caught, and its lognormal interval."""
    unseen = float(fit.unseen[classes].sum())
    se = fit.compute_standard_error(classes)
    lower, upper = compute_lognormal_limits(unseen, se, z)
    return replace(row, estimate=seen + unseen, se=se).with_limits(seen + float(lower), seen + float(upper))


def build_mtb_row(statistics: SufficientStatistics, z: float, progress: Progress) -> Row | None:
    """Mtb is not log-linear: it is Huggins's model without covariates. Return None if there are too few occasions."""
    occasions = np.flatnonzero(statistics.caught)
    if occasions.size < MIN_OCCASIONS_FOR_MTB:
        return None
    first_caught = np.array(statistics.first_caught, dtype=float)[occasions]
    animals = AnimalClasses(
        first_occasions=np.arange(occasions.size),
        counts=first_caught,
        capture_counts=first_caught,
        covariates=np.zeros((occasions.size, 0)),
        caught=np.array(statistics.caught, dtype=float)[occasions],
    )
    fit = fit_huggins(animals, progress, by_occasion=True, has_response=True)
    if fit.status is not FitStatus.CONVERGED:
        return build_failure_row("Mtb", messages.MTB.label, fit.status)
    # A Poisson log-likelihood, as for the log-linear models.
    log_likelihood = fit.log_likelihood + statistics.compute_poisson_constant(float(statistics.seen))
    aic = 2 * (statistics.occasion_count + 2) - 2 * log_likelihood
    return add_size_estimate(Row("Mtb", messages.MTB.label, messages.MTB.explanation, aic=aic), fit, statistics.seen, z)
