"""A result as the methods paragraph of a paper, with the study's numbers."""

import math

from engine.formatting import format_confidence
from engine.notes import render
from engine.reporting import messages
from engine.results.likelihood_rows import PosteriorSummary
from engine.results.result import Result
from engine.version import VERSION


def build_methods_paragraph(result: Result) -> str:
    """Return the data, procedure, estimate, posterior (if any), assumptions and software version as one paragraph."""
    sentences = [
        result.method.data,
        result.method.procedure,
        _describe_headline(result),
        _describe_model_interval(result),
        _describe_posterior(result),
        result.method.assumptions,
        render(messages.SOFTWARE, version=VERSION),
    ]
    return " ".join(filter(None, sentences))


def _describe_headline(result: Result) -> str:
    headline, settings = result.headline, result.settings
    if not result.has_headline:
        return ""
    if not math.isfinite(headline.estimate):
        return render(messages.NO_FINITE_ESTIMATE, estimate=result.estimate_text)
    likelihood_limits = [(row.lower, row.upper) for key, row in result.rows.items() if key in ("likelihood", "widened")]
    if settings.chosen_cutoff and (headline.lower, headline.upper) in likelihood_limits:
        level = render(messages.CUTOFF_LEVEL, cutoff=settings.cutoff)
    else:
        level = format_confidence(settings.confidence)
    template = messages.ESTIMATE if result.groups is None or not settings.measure.is_count else messages.TOTAL_ESTIMATE
    period = "" if result.periods is None else render(messages.FOR_PERIOD, period=result.periods.timeline.last_label)
    limits = headline.lower, headline.upper
    return render(template, period=period, estimate=result.estimate_text, level=level, limits=limits)


def _describe_model_interval(result: Result) -> str:
    if not result.headline.is_calibrated:
        return ""
    model = result.model_headline
    return render(messages.MODEL_INTERVAL, limits=(model.lower, model.upper))


def _describe_posterior(result: Result) -> str:
    summary = result.find_capability(PosteriorSummary)
    if summary is None:
        return ""
    prior = result.settings.prior.describe()
    return render(messages.POSTERIOR, prior=prior, median=summary.median, limits=summary.credible)
