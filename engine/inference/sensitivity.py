"""The sensitivity of a posterior to the choice of prior."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from engine.inference import messages
from engine.inference.posterior import NoPosteriorError, Posterior
from engine.inference.priors import NegativeBinomialPrior, PowerPrior, Prior
from engine.inference.quantiles import compute_interval_probabilities
from engine.limits import MAX_COUNT

# The largest shift in the median or in a limit, as a fraction of the interval's width.
_MAX_LOW_SHIFT = 0.1
_MAX_MODERATE_SHIFT = 0.25


@dataclass(frozen=True)
class Sensitivity:
    alternatives: tuple[Posterior, ...]
    """The posteriors under those alternative priors that give one."""
    description: str


def compute_prior_sensitivity(posterior: Posterior, confidence: float) -> Sensitivity:
    """Compare the median and the credible limits of `posterior` with those under the other kinds of prior."""
    probabilities = compute_interval_probabilities(confidence)
    baseline = posterior.compute_quantiles(*probabilities)
    lower, median, upper = baseline
    priors = _list_alternative_priors(posterior.prior, median)
    alternatives = []
    for prior in priors:
        with suppress(NoPosteriorError):
            alternatives.append(Posterior(posterior.likelihood, prior))
    table = np.array([baseline, *(alternative.compute_quantiles(*probabilities) for alternative in alternatives)])
    if len(alternatives) < len(priors) or not np.isfinite(table).all():
        return Sensitivity(tuple(alternatives), messages.UNBOUNDED_SENSITIVITY)
    rating = _classify_shift(np.abs(table - baseline).max() / (upper - lower + 1))
    _, medians, upper_limits = table.T.tolist()
    return Sensitivity(tuple(alternatives), messages.describe_sensitivity(rating, medians, upper_limits))


def _list_alternative_priors(chosen: Prior, median: float) -> list[Prior]:
    """Return flat, 1/N and a broad prior around `median`, with the upper limit of `chosen`, which is left out."""
    priors = [Prior(chosen.upper), PowerPrior(chosen.upper, 1)]
    if not isinstance(chosen, NegativeBinomialPrior):
        rounded_median = max(float(f"{min(median, MAX_COUNT):.2g}"), 2)
        priors.append(NegativeBinomialPrior(chosen.upper, mean=rounded_median, sd=rounded_median))
    return [prior for prior in priors if prior.describe() != chosen.describe()]


def _classify_shift(shift: float) -> str:
    if shift < _MAX_LOW_SHIFT:
        return messages.LOW_SENSITIVITY
    if shift < _MAX_MODERATE_SHIFT:
        return messages.MODERATE_SENSITIVITY
    return messages.HIGH_SENSITIVITY
