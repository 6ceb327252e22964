"""The steps that widen a headline beyond the exact interval. Each leaves the estimate, and a row with its limits."""

import math
from collections.abc import Sequence
from dataclasses import replace

from engine.designs.serials import messages
from engine.designs.serials.messages import Widening
from engine.designs.serials.uneven_sampling import UnevenRun
from engine.numerics.arrays import Numbers
from engine.results.estimates import NO_HEADLINE, Headline, to_integer
from engine.results.likelihood_rows import build_interval_row
from engine.results.quantities import AnySummary


def widen_headline(summary: AnySummary, lower: float, upper: float, widening: Widening) -> AnySummary:
    """Return `summary` with a headline that includes `lower` to `upper`, and a row that equals that headline."""
    current = summary.headline
    limits = min(current.lower, lower), max(current.upper, upper)
    headline = Headline(current.estimate, *limits, widening.method)
    if "total" in summary.rows:
        row = replace(summary.rows["total"], lower=headline.lower, upper=headline.upper)
    else:
        row = build_interval_row(widening.key, widening.label, widening.explanation, limits, "goodman")
    return replace(summary, headline=headline, rows={**summary.rows, row.key: row})


def adjust_for_any_start(summary: AnySummary, range_limits: Sequence[Numbers] | None) -> AnySummary:
    """Include `range_limits`, the interval for an unknown first serial.

    With one serial there is no such interval, and that serial may be the only one issued.
    """
    lower, upper = map(to_integer, range_limits or (1, 1))
    return widen_headline(summary, lower, upper, messages.ANY_START)


def adjust_for_uneven_sampling(summary: AnySummary, uneven_run: UnevenRun | None, confidence: float) -> AnySummary:
    if uneven_run is None:
        return summary
    upper = math.ceil(uneven_run.compute_upper_limit((1 - confidence) / 2))
    if upper <= summary.headline.upper:
        return summary
    return widen_headline(summary, summary.headline.lower, upper, messages.UNEVEN_SAMPLING)


def compute_masking_margin(masked_digit_count: int, end_count: int) -> int:
    """Each of the `end_count` extreme serials may be off by half the range of its hidden digits."""
    return int(end_count * 10**masked_digit_count // 2) if masked_digit_count else 0


def adjust_for_masked_digits(summary: AnySummary, masked_digit_count: int, end_count: int) -> AnySummary:
    headline = summary.headline
    if not masked_digit_count or headline is NO_HEADLINE:
        return summary
    margin = compute_masking_margin(masked_digit_count, end_count)
    lower = max(headline.lower - margin, summary.seen)
    return widen_headline(summary, lower, headline.upper + margin, messages.MASKED_DIGITS)
