"""The rows and notes that every design with a likelihood in N shares."""

import math
from dataclasses import dataclass, replace

from engine.inference.credible import CredibleInterval, HighestDensityInterval, PosteriorCache
from engine.inference.intervals import IntervalMethod
from engine.inference.posterior import NoPosteriorError, Posterior
from engine.inference.priors import Prior
from engine.notes import Note
from engine.numerics.arrays import Numbers
from engine.progress import Progress
from engine.results import messages
from engine.results.estimates import Row, index_by_key, to_integer
from engine.results.messages import describe_row
from engine.results.result import Result
from engine.settings import Settings

# With fewer recaptures than this, a note says that the estimate is imprecise.
_MIN_RECAPTURES = 7
# The posterior probability that a prior's upper limit may remove without a warning.
_MAX_TRUNCATED_MASS = 0.01
# The 95% quantile of chi-square on one degree of freedom, which one correct prior in twenty exceeds.
_MIN_CONFLICT_STATISTIC = 3.84


def build_recapture_notes(recapture_count: int) -> list[Note]:
    """Return a note if `recapture_count` is zero or small."""
    if recapture_count == 0:
        return [messages.NO_RECAPTURES.build()]
    if recapture_count < _MIN_RECAPTURES:
        return [messages.FEW_RECAPTURES.build(recapture_count=recapture_count)]
    return []


def build_mle_row(mle: Numbers, se: float | None = None) -> Row:
    """Return the row of the scalar maximum-likelihood estimate `mle`, which may be infinite."""
    return Row("mle", *describe_row("mle"), estimate=to_integer(mle), se=se)


def build_interval_row(
    key: str, label: str, explanation: str, limits: tuple[Numbers, Numbers], estimate_key: str = "mle"
) -> Row:
    """Return a row with scalar integer `limits` and no estimate. It is displayed beside the row `estimate_key`."""
    lower, upper = limits
    return Row(key, label, explanation, lower=to_integer(lower), upper=to_integer(upper), estimate_key=estimate_key)


def build_exact_row(limits: tuple[Numbers, Numbers], settings: Settings, estimate_key: str = "mle") -> Row:
    """Return the row of an interval from inverting exact tail probabilities."""
    return build_interval_row("exact", *describe_row("exact", confidence=settings.confidence), limits, estimate_key)


def build_likelihood_row(limits: tuple[Numbers, Numbers], settings: Settings) -> Row:
    """Return the row of the likelihood-ratio interval at `settings.cutoff`."""
    return build_interval_row("likelihood", *describe_row("likelihood", cutoff=settings.cutoff), limits)


@dataclass(frozen=True)
class PosteriorSummary:
    """A posterior of N, with its median and its intervals at the study's confidence level."""

    posterior: Posterior
    median: float
    credible: tuple[float, float]
    """The equal-tailed interval."""
    highest_density: list[tuple[float, float]]
    """One interval, or several if the posterior is multimodal."""


def with_posterior(result: Result, _progress: Progress) -> Result:
    """Add the Bayesian rows to `result`, which must have a likelihood. If no posterior exists, add only a note."""
    assert result.likelihood is not None
    prior, confidence = result.settings.prior, result.settings.confidence
    try:
        posterior = Posterior(result.likelihood, prior)
    except NoPosteriorError as error:
        return replace(result, notes=(*result.notes, *_build_no_posterior_notes(error, prior)))
    lower, median, upper = posterior.compute_quantiles((1 - confidence) / 2, 0.5, (1 + confidence) / 2)
    summary = PosteriorSummary(posterior, median, (lower, upper), posterior.find_highest_density_set(confidence))
    posteriors = PosteriorCache(prior)
    interval_methods: dict[str, IntervalMethod] = {
        "credible": CredibleInterval(posteriors, confidence),
        "hpd": HighestDensityInterval(posteriors, confidence),
    }
    estimators = {
        "posterior-mode": posteriors.build_estimator(lambda distribution: distribution.mode),
        "posterior-median": posteriors.build_estimator(
            lambda distribution: float(distribution.compute_quantiles(0.5)[0])
        ),
        "posterior-mean": posteriors.build_estimator(lambda distribution: distribution.mean),
    }
    return replace(
        result,
        rows={**result.rows, **_build_posterior_rows(summary, confidence)},
        notes=(*result.notes, *_build_prior_conflict_notes(summary), *_build_upper_tail_notes(posterior)),
        interval_methods={**result.interval_methods, **interval_methods},
        estimators={**result.estimators, **estimators},
        capabilities=(*result.capabilities, summary),
    )


def _build_posterior_rows(summary: PosteriorSummary, confidence: float) -> dict[str, Row]:
    posterior = summary.posterior
    return index_by_key(
        Row("posterior-mode", *describe_row("posterior-mode"), to_integer(posterior.mode)),
        Row("posterior-median", *describe_row("posterior-median"), to_integer(summary.median)),
        Row("posterior-mean", *describe_row("posterior-mean"), posterior.mean),
        build_interval_row(
            "credible", *describe_row("credible", confidence=confidence), summary.credible, "posterior-median"
        ),
        _build_highest_density_row(summary, confidence),
    )


def _build_highest_density_row(summary: PosteriorSummary, confidence: float) -> Row:
    pieces = tuple((to_integer(lower), to_integer(upper)) for lower, upper in summary.highest_density)
    outer_limits = pieces[0][0], pieces[-1][1]
    row = build_interval_row("hpd", *describe_row("hpd", confidence=confidence), outer_limits, "posterior-mode")
    if len(pieces) == 1:
        return row
    return replace(row, explanation=f"{row.explanation} {messages.describe_pieces(pieces)}", pieces=pieces)


def _build_no_posterior_notes(error: NoPosteriorError, prior: Prior) -> list[Note]:
    if prior == Prior():
        # A user who set no prior did not ask for a posterior.
        return []
    if math.isfinite(prior.upper):
        return [messages.PRIOR_LIMIT_BELOW_DATA.build(messages.REMOVE_PRIOR_LIMIT, reason=str(error))]
    return [messages.IMPROPER_POSTERIOR.build(messages.USE_INVERSE_SQUARE_PRIOR, reason=str(error))]


def _build_prior_conflict_notes(summary: PosteriorSummary) -> list[Note]:
    posterior, prior = summary.posterior, summary.posterior.prior
    is_multimodal = len(summary.highest_density) > 1
    # An upper limit that truncates the likelihood gets a separate note, from `_build_upper_tail_notes`.
    is_testable = not prior.is_flat and posterior.mode != prior.upper
    if not is_multimodal and (not is_testable or posterior.conflict_statistic < _MIN_CONFLICT_STATISTIC):
        return []
    mle = float(posterior.likelihood.mle)
    template = messages.select_prior_conflict_template(has_finite_mle=math.isfinite(mle), is_multimodal=is_multimodal)
    return [template.build(prior=prior.describe(), mle=mle, pieces=messages.format_pieces(summary.highest_density))]


def _build_upper_tail_notes(posterior: Posterior) -> list[Note]:
    """Return a note if the posterior has no mean, or depends on the prior's upper limit."""
    prior = posterior.prior
    if math.isinf(posterior.mean) and prior != Prior():
        return [messages.NO_POSTERIOR_MEAN.build()]
    if math.isinf(prior.upper):
        return []
    try:
        untruncated = Posterior(posterior.likelihood, replace(prior, upper=math.inf))
    except NoPosteriorError:
        return [messages.PRIOR_LIMIT_BOUNDS_POSTERIOR.build(upper=prior.upper)]
    truncated_mass = 1 - float(untruncated.compute_cdf(prior.upper))
    if truncated_mass <= _MAX_TRUNCATED_MASS:
        return []
    return [messages.PRIOR_LIMIT_TRUNCATES_POSTERIOR.build(upper=prior.upper, truncated_mass=truncated_mass)]
