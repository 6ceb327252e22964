"""The headline, main rows and notes of counted catches, for one sample or a batch."""

import math
from typing import NamedTuple

import numpy as np

from engine.designs.removal import messages
from engine.designs.removal.heterogeneity import MIN_HETEROGENEITY_PASSES, fit_heterogeneity
from engine.designs.removal.likelihood import RemovalLikelihood
from engine.inference.wald import compute_lognormal_limits
from engine.numerics.arrays import Numbers
from engine.numerics.search import EFFECTIVE_INFINITY
from engine.results.estimates import Headline, Row, Summary, index_by_key, to_integer
from engine.results.goodness_of_fit import GoodnessOfFit, build_overdispersion_row
from engine.results.likelihood_rows import build_likelihood_row, build_mle_row
from engine.results.quantities import build_capture_probability_row
from engine.settings import Settings


class _LikelihoodFit(NamedTuple):
    """One sample under the removal model."""

    mle: float
    lower: float
    upper: float
    quasi_lower: float
    quasi_upper: float
    """The limits with every variance multiplied by `dispersion`."""
    dispersion: float
    p_value: float
    capture_probability: float
    capture_probability_lower: float
    capture_probability_upper: float


class _SampleHeterogeneity(NamedTuple):
    """One sample's entries in a `HeterogeneityFit`."""

    is_detected: bool
    median: float
    lower: float
    upper: float

    def build_row(self) -> Row:
        label, explanation = messages.HETEROGENEITY_LABEL, messages.HETEROGENEITY_EXPLANATION
        return Row("falling", label, explanation, self.median, lower=self.lower, upper=self.upper)

    def adjust_headline(self, headline: Headline) -> Headline:
        """Extend the interval to cover this one. The estimate changes only if heterogeneity is detected."""
        estimate = self.median if self.is_detected else headline.estimate
        lower, upper = min(headline.lower, self.lower), max(headline.upper, self.upper)
        method = messages.HETEROGENEITY_MODEL if self.is_detected else messages.EXTENDED_MODEL
        return Headline(estimate, lower, upper, method)


def summarize_counts(
    totals: list[int],
    likelihood: RemovalLikelihood,
    goodness_of_fit: GoodnessOfFit,
    settings: Settings,
    *,
    has_equal_effort: bool,
) -> list[Summary]:
    """Return a summary for each sample in `likelihood`. `totals` are their total catches, as exact integers."""
    fits = _fit_likelihood(likelihood, goodness_of_fit, settings)
    heterogeneity_fits: list[_SampleHeterogeneity | None] = [None] * len(totals)
    if likelihood.pass_count >= MIN_HETEROGENEITY_PASSES:
        batch = fit_heterogeneity(likelihood, settings)
        heterogeneity_fits = [
            _SampleHeterogeneity(bool(is_detected), *map(to_integer, sizes))
            for is_detected, *sizes in _split_by_sample(batch.is_detected, batch.median, batch.lower, batch.upper)
        ]
    extra_rows: list[list[Row]] = [[]] * len(totals)
    if has_equal_effort:
        extra_rows = [[row] for row in _build_carle_strub_rows(likelihood, settings.z)]
    return [
        _build_summary(total, fit, heterogeneity, rows, settings, has_equal_effort=has_equal_effort)
        for total, fit, heterogeneity, rows in zip(totals, fits, heterogeneity_fits, extra_rows, strict=True)
    ]


def _split_by_sample(*columns: Numbers) -> list[list[float]]:
    """Transpose `columns`, which each have a value for every sample."""
    rows: list[list[float]] = np.column_stack(columns).tolist()
    return rows


def _fit_likelihood(
    likelihood: RemovalLikelihood, goodness_of_fit: GoodnessOfFit, settings: Settings
) -> list[_LikelihoodFit]:
    limits = likelihood.compute_interval(settings.cutoff)
    quasi_limits = limits
    if (goodness_of_fit.dispersion > 1).any():
        quasi_limits = likelihood.compute_interval(settings.cutoff, goodness_of_fit.dispersion)
    samples = _split_by_sample(
        likelihood.mle,
        *limits,
        *quasi_limits,
        goodness_of_fit.dispersion,
        goodness_of_fit.p_value,
        likelihood.estimate_capture_probability(np.minimum(likelihood.mle, EFFECTIVE_INFINITY)),
        *likelihood.compute_capture_probability_limits(settings.cutoff),
    )
    return [_LikelihoodFit(*values) for values in samples]


def _build_carle_strub_rows(likelihood: RemovalLikelihood, z: float) -> list[Row]:
    total = likelihood.total_catch
    estimates = likelihood.estimate_carle_strub()
    finite_estimates = np.minimum(estimates, EFFECTIVE_INFINITY)
    standard_errors = likelihood.compute_zippin_se(finite_estimates)
    unseen_limits = compute_lognormal_limits(finite_estimates - total, standard_errors, z)
    samples = _split_by_sample(estimates, standard_errors, *np.round(total + np.array(unseen_limits)))
    return [_build_carle_strub_row(*values) for values in samples]


def _build_carle_strub_row(estimate: float, se: float, lower: float, upper: float) -> Row:
    wording = "carle-strub", messages.CARLE_STRUB_LABEL, messages.CARLE_STRUB_EXPLANATION
    if math.isnan(se):
        return Row(*wording, to_integer(estimate))
    return Row(*wording, to_integer(estimate), se, to_integer(lower), to_integer(upper))


def _build_summary(
    total: int,
    fit: _LikelihoodFit,
    heterogeneity: _SampleHeterogeneity | None,
    extra_rows: list[Row],
    settings: Settings,
    *,
    has_equal_effort: bool,
) -> Summary:
    mle_row = build_mle_row(fit.mle)
    if math.isinf(fit.mle):
        template = messages.NO_DECLINE if has_equal_effort else messages.NO_DECLINE_PER_EFFORT
        return Summary(
            seen=total,
            headline=Headline(math.inf, total, math.inf, messages.COUNT_CAUGHT_INTERVAL),
            rows=index_by_key(mle_row, *extra_rows),
            notes=(template.build(seen=total),),
        )

    interval_row = build_likelihood_row((fit.lower, fit.upper), settings)
    rows = [mle_row, interval_row]
    notes = []
    if fit.dispersion > 1:
        interval_row, note = build_overdispersion_row(
            messages.OVERDISPERSION_SUBJECT, (fit.quasi_lower, fit.quasi_upper), fit.p_value, fit.dispersion
        )
        rows.append(interval_row)
        notes.append(note)
    method = messages.OVERDISPERSED_MODEL if fit.dispersion > 1 else messages.CONSTANT_MODEL
    headline = Headline.from_rows(mle_row, interval_row, method)
    if heterogeneity is not None:
        rows.append(heterogeneity.build_row())
        headline = heterogeneity.adjust_headline(headline)
        if headline.estimate != fit.mle:
            notes.append(messages.DECLINING_CATCHABILITY.build(mle=fit.mle))
    if math.isinf(headline.upper):
        template = messages.DECLINE_TOO_SLOW if math.isinf(fit.upper) else messages.DECLINE_TOO_IRREGULAR
        notes.append(template.build())

    capture_probability_row = build_capture_probability_row(
        messages.describe_capture_probability(has_equal_effort=has_equal_effort),
        fit.capture_probability,
        fit.capture_probability_lower,
        fit.capture_probability_upper,
    )
    return Summary(
        seen=total,
        headline=headline,
        rows=index_by_key(*rows, *extra_rows),
        quantities=index_by_key(capture_probability_row),
        notes=tuple(notes),
    )
