"""The `TotalRule` of the capture designs: the headline and notes that follow from the posterior of the total."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from scipy.special import ndtr

from engine.cache import Cache
from engine.groups import messages
from engine.groups.caching import NON_REFERENCE_LEVEL
from engine.groups.fitting import GroupFits
from engine.groups.group_notes import list_names, select_sparse_groups
from engine.groups.hierarchical_model import PosteriorTotal, simulate_total
from engine.groups.total import MemberFits, Total, TotalRule
from engine.notes import Note
from engine.progress import Progress, scale_progress
from engine.results.estimates import NO_HEADLINE, Headline
from engine.results.result import Groups, Result, Sample
from engine.settings import Settings

# In repeated studies the posterior's tails miss up to a quarter more often than their nominal probability. Scaling the
# normal score by this leaves 2% in each tail of a 95% interval.
_SCORE_SCALE = 1.0478


@dataclass(frozen=True)
class HierarchicalFits(MemberFits):
    reference: GroupFits
    """The fits from which the total is drawn. Their confidence level is fixed, so the draws ignore the study's."""
    pooled: Result | None


class HierarchicalRule(TotalRule[Sample, HierarchicalFits]):
    wording = messages.CAPTURE_GROUPS

    def __init__(self, fit_groups: Callable[[Sequence[Sample], Settings, Cache, Progress], GroupFits]) -> None:
        self._fit_groups = fit_groups

    def fit_members(
        self, samples: Sequence[Sample], settings: Settings, cache: Cache, progress: Progress
    ) -> HierarchicalFits:
        reference_settings = settings.to_reference_level()
        if settings == reference_settings or not settings.adds_groups:
            fits = reference = self._fit_groups(samples, settings, cache, progress)
        else:
            fits = self._fit_groups(
                samples, settings, cache.get_child(NON_REFERENCE_LEVEL), scale_progress(progress, 0, 0.5)
            )
            reference = self._fit_groups(samples, reference_settings, cache, scale_progress(progress, 0.5, 1))
        return HierarchicalFits(fits.summaries, fits.methods, reference, fits.pooled)

    def estimate_total(self, groups: Groups, fits: HierarchicalFits, settings: Settings) -> Total:
        sparse_summaries = [group.summary for group in select_sparse_groups(groups)]
        counted_count = sum(group.summary.headline is not NO_HEADLINE for group in groups.members)
        method = messages.TOTAL_METHOD.format(groups=groups.format_count(counted_count))
        if len(fits.summaries) == 1 and not sparse_summaries:
            total = _build_total(replace(fits.summaries[0].headline, method=method), messages.SUM_EXPLANATION, [])
        else:
            posterior = simulate_total(fits.reference, sparse_summaries, settings.to_reference_level().z)
            summaries = [*fits.reference.summaries, *sparse_summaries]
            estimate_sum = math.fsum(summary.headline.estimate for summary in summaries)
            total = _summarize_posterior(posterior, estimate_sum, groups, settings, method)
        # The pooled fit omits the sparse groups, so with any of those it does not estimate the total.
        return total if sparse_summaries else replace(total, pooled=fits.pooled)


def _summarize_posterior(
    posterior: PosteriorTotal, estimate_sum: float, groups: Groups, settings: Settings, method: str
) -> Total:
    """The estimate is `estimate_sum` if that lies between the quartiles, so that the table adds up, else the median."""
    median = posterior.compute_quantile(0.5)
    lower, upper = posterior.compute_limits(confidence=1 - 2 * ndtr(-_SCORE_SCALE * settings.z))
    if not groups.members[0].summary.is_weighed:
        median, lower, upper = round(median), math.floor(lower), math.ceil(upper)
    if not posterior.is_bounded:
        headline = Headline(math.inf, lower, math.inf, method)
        return _build_total(headline, messages.MEDIAN_EXPLANATION, [messages.UNBOUNDED_TOTAL.build()])

    notes = []
    unbounded = [group for group in groups.members if group.summary.seen and math.isinf(group.summary.headline.upper)]
    if unbounded:
        notes.append(messages.UNBOUNDED_GROUPS.build(names=list_names(unbounded)))
    first_quartile, third_quartile = posterior.compute_limits(confidence=0.5)
    if first_quartile <= estimate_sum <= third_quartile:
        headline = Headline(estimate_sum, min(lower, estimate_sum), max(upper, estimate_sum), method)
        return _build_total(headline, messages.SUM_EXPLANATION, notes)
    if math.isfinite(estimate_sum):
        notes.append(messages.TOTAL_DIFFERS_FROM_SUM.build(sum=estimate_sum))
    return _build_total(Headline(median, lower, upper, method), messages.MEDIAN_EXPLANATION, notes)


def _build_total(headline: Headline, explanation: str, notes: list[Note]) -> Total:
    return Total(headline, explanation, messages.HIERARCHICAL_PROCEDURE, notes)
