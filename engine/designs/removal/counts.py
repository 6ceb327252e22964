"""Catches that were counted: one sample's result, and the fits of many groups."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from engine.cache import Cache
from engine.designs.removal import messages
from engine.designs.removal.evidence import compute_count_evidence
from engine.designs.removal.heterogeneity import MIN_HETEROGENEITY_PASSES
from engine.designs.removal.likelihood import RemovalLikelihood
from engine.designs.removal.regressions import Regression, build_regressions
from engine.designs.removal.simulation import CountSimulator
from engine.designs.removal.summaries import summarize_counts
from engine.designs.removal.unequal_effort import build_likelihood
from engine.groups.fitting import BatchFit, GroupFits, fit_group, fit_in_batches
from engine.inference.priors import Prior
from engine.limits import MAX_OCCASIONS
from engine.numerics.arrays import FloatArray, IndexArray
from engine.numerics.search import EFFECTIVE_INFINITY
from engine.progress import Progress
from engine.results.confidence_curve import ConfidenceCurve
from engine.results.estimates import index_by_key
from engine.results.goodness_of_fit import QUASI_LIKELIHOOD_PROCEDURE, CatchLine, CatchLineLabels
from engine.results.likelihood_rows import with_posterior
from engine.results.result import MethodDescription, Result
from engine.settings import Settings

# Keeps the total of the pooled catches within a 64-bit integer.
_MAX_POOLED_CATCH = 2.0**60 / MAX_OCCASIONS


@dataclass(frozen=True, eq=False)
class CountSample:
    caught: NDArray[np.int64]
    effort: FloatArray | None
    pass_numbers: IndexArray
    """From 1, skipping any pass that had no effort."""

    @cached_property
    def total_catch(self) -> int:
        return int(self.caught.sum())

    @cached_property
    def has_equal_effort(self) -> bool:
        return self.effort is None or bool((self.effort == self.effort[0]).all())

    @cached_property
    def relative_effort(self) -> FloatArray:
        """With a mean of 1."""
        if self.effort is None or self.has_equal_effort:
            return np.ones(self.caught.size)
        return np.asarray(self.effort / self.effort.mean())

    def describe(self) -> str:
        return messages.describe_counts(self.caught.tolist(), has_equal_effort=self.has_equal_effort)

    def describe_method(self) -> MethodDescription:
        model = {
            "has_equal_effort": self.has_equal_effort,
            "allows_heterogeneity": self.caught.size >= MIN_HETEROGENEITY_PASSES,
        }
        return MethodDescription(
            messages.describe_count_data(self.total_catch, self.caught.size, has_equal_effort=self.has_equal_effort),
            messages.describe_count_procedure(**model),
            messages.describe_count_assumptions(**model),
            (messages.MORAN_REFERENCE,),
        )

    def fit(self, settings: Settings, progress: Progress) -> Result:
        likelihood = build_likelihood(self.caught.astype(float), self.relative_effort)
        goodness_of_fit = likelihood.compute_goodness_of_fit()
        summarize = partial(
            summarize_counts, [self.total_catch], likelihood, goodness_of_fit, has_equal_effort=self.has_equal_effort
        )
        (summary,) = summarize(settings)
        mle = float(likelihood.mle)
        p = float(likelihood.estimate_capture_probability(min(mle, EFFECTIVE_INFINITY)))
        regressions = () if self.effort is None else build_regressions(likelihood.caught, self.effort)
        regression_rows = index_by_key(*(regression.build_row(settings.confidence) for regression in regressions))
        method = self.describe_method()
        if "widened" in summary.rows:
            method = method.with_sentences(QUASI_LIKELIHOOD_PROCEDURE)
        curves = []
        if summary.headline.estimate != mle:
            method = method.with_sentences(messages.HETEROGENEITY_HEADLINE_PROCEDURE)
        if summary.headline.method in (messages.EXTENDED_MODEL, messages.HETEROGENEITY_MODEL):
            curves.append(ConfidenceCurve(lambda settings: summarize(settings)[0].headline))
        catch_line = self._build_catch_line(likelihood, p, float(goodness_of_fit.p_value), regressions)
        return Result(
            settings=settings,
            method=method,
            seen=summary.seen,
            headline=summary.headline,
            rows={**summary.rows, **regression_rows},
            quantities=summary.quantities,
            notes=summary.notes,
            likelihood=likelihood,
            simulator=CountSimulator(likelihood.effort, p, settings) if math.isfinite(mle) else None,
            capabilities=(catch_line, *regressions, *curves),
            pending_comparison=self.compare_models,
        )

    def compare_models(self, result: Result, progress: Progress) -> Result:
        """Add the Bayesian rows."""
        return with_posterior(result, progress)

    def _build_catch_line(
        self, likelihood: RemovalLikelihood, p: float, p_value: float, regressions: Sequence[Regression]
    ) -> CatchLine:
        """Under the model, a catch that is scaled to the average effort is `p` times the number remaining."""
        caught = likelihood.caught
        mle = float(likelihood.mle)
        y_label = messages.CATCH_AXIS if self.has_equal_effort else messages.SCALED_CATCH_AXIS
        return CatchLine(
            CatchLineLabels(
                messages.PASS, messages.PREVIOUS_CATCH_AXIS, y_label, "integer", messages.MODEL_LINE_CAPTION
            ),
            self.pass_numbers,
            x=caught.cumsum() - caught,
            y=caught * (p / likelihood.estimate_pass_probabilities(min(mle, EFFECTIVE_INFINITY))),
            intercept=p * mle if math.isfinite(mle) else float(caught.mean()),
            slope=-p if math.isfinite(mle) else 0.0,
            p_value=p_value,
            alternative_lines=tuple(fit.build_line(self.pass_numbers) for fit in regressions if fit.is_defined),
        )


def fit_count_groups(samples: Sequence[CountSample], settings: Settings, cache: Cache, progress: Progress) -> GroupFits:
    def fit_batch(batch: list[CountSample]) -> BatchFit:
        has_equal_effort = batch[0].has_equal_effort
        effort = np.ones(1) if has_equal_effort else np.array([sample.relative_effort for sample in batch])
        likelihood = build_likelihood(np.array([sample.caught for sample in batch], dtype=float), effort)
        goodness_of_fit = likelihood.compute_goodness_of_fit()
        totals = [sample.total_catch for sample in batch]
        return (
            summarize_counts(totals, likelihood, goodness_of_fit, settings, has_equal_effort=has_equal_effort),
            compute_count_evidence(likelihood.caught, likelihood.effort, goodness_of_fit.dispersion),
        )

    summaries, evidence = fit_in_batches(samples, _get_batch_key, fit_batch, settings, cache, progress)
    methods = [sample.describe_method() for sample in samples]
    pass_counts = {sample.caught.size for sample in samples}
    pooled = None
    # Heterogeneity that each group is too small to show can be clear in their sum.
    if settings.adds_groups and len(pass_counts) == 1 and min(pass_counts) >= MIN_HETEROGENEITY_PASSES:
        pooled = fit_group(_pool_samples(samples), replace(settings, prior=Prior()), progress)
    return GroupFits(summaries, evidence, methods, pooled=pooled)


def _get_batch_key(sample: CountSample) -> int:
    """Return the number of passes, offset for unequal effort, whose slower fits need small batches of their own."""
    return sample.caught.size if sample.has_equal_effort else sample.caught.size + MAX_OCCASIONS


def _pool_samples(samples: Sequence[CountSample]) -> CountSample:
    """Add the catches pass by pass. The efforts are averaged with each sample's total catch as its weight."""
    caught = np.array([sample.caught for sample in samples], dtype=float)
    effort = None
    if not all(sample.has_equal_effort for sample in samples):
        effort = caught.sum(axis=1) @ np.array([sample.relative_effort for sample in samples])
    pooled_catch = caught.sum(axis=0).clip(max=_MAX_POOLED_CATCH).astype(np.int64)
    return CountSample(pooled_catch, effort, samples[0].pass_numbers)
