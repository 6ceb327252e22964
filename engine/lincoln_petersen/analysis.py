"""Fit the two-sample model to one sample or to many groups."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.cache import Cache
from engine.groups import evidence
from engine.groups.fitting import BatchFit, GroupFits, fit_in_batches
from engine.inference.intervals import ExactInterval, FormulaInterval, LikelihoodInterval
from engine.inference.proportions import compute_clopper_pearson_limits
from engine.lincoln_petersen import messages
from engine.lincoln_petersen.likelihood import TwoSampleLikelihood, compute_normal_limits, compute_wald_limits
from engine.lincoln_petersen.simulation import TwoSampleSimulator
from engine.progress import Progress
from engine.results import likelihood_rows
from engine.results.estimates import Headline, Row, Summary, index_by_key, to_integer
from engine.results.quantities import build_capture_probability_row
from engine.results.result import MethodDescription, Result
from engine.settings import Settings

_OCCASION_COUNT = 2


@dataclass(frozen=True)
class TwoSample:
    """The validated counts: K `marked`, n `caught` later, and k of those `recaptured`."""

    marked: int
    caught: int
    recaptured: int

    def describe(self) -> str:
        return f"{self.marked:,} / {self.caught:,} / {self.recaptured:,}"

    @property
    def seen(self) -> int:
        return self.marked + self.caught - self.recaptured

    @property
    def method(self) -> MethodDescription:
        return messages.describe_method(self.marked, self.caught, self.recaptured)

    def fit(self, settings: Settings, progress: Progress) -> Result:
        """Return every frequentist row. `Result.compare_models` adds the Bayesian ones."""
        likelihood = TwoSampleLikelihood(float(self.marked), float(self.caught), float(self.recaptured))
        exact_interval = ExactInterval.from_confidence(settings.confidence)
        (summary,) = _summarize_samples([self], likelihood, settings)
        other_rows = index_by_key(
            *_build_approximate_interval_rows(likelihood, settings), *_build_closed_form_rows(likelihood, settings.z)
        )
        return Result(
            settings=settings,
            method=self.method,
            seen=summary.seen,
            headline=summary.headline,
            rows={**summary.rows, **other_rows},
            quantities=summary.quantities,
            notes=summary.notes,
            likelihood=likelihood,
            experiment=likelihood,
            interval_methods={
                "exact": exact_interval,
                "likelihood": LikelihoodInterval(settings.cutoff),
                "wald": FormulaInterval(partial(compute_wald_limits, settings.z)),
                "normal": FormulaInterval(partial(compute_normal_limits, settings.z)),
            },
            estimators={
                "mle": lambda replicates: replicates.mle,
                "petersen": TwoSampleLikelihood.estimate_petersen,
                "chapman": lambda replicates: replicates.estimate_chapman()[0],
                "bailey": lambda replicates: replicates.estimate_bailey()[0],
            },
            simulator=TwoSampleSimulator(likelihood, exact_interval),
            capabilities=(self,),
            pending_comparison=likelihood_rows.with_posterior,
        )


def fit_groups(samples: Sequence[TwoSample], settings: Settings, cache: Cache, progress: Progress) -> GroupFits:
    """Return the main rows of each of `samples`, computed in vectorized batches, and the evidence for their total."""

    def fit_batch(batch: list[TwoSample]) -> BatchFit:
        counts = np.array([(sample.marked, sample.caught, sample.recaptured) for sample in batch], dtype=float)
        marked, caught, recaptured = counts.T
        seen = marked + caught - recaptured
        catch_sizes = counts[:, :_OCCASION_COUNT]
        missed = seen[:, None] - catch_sizes
        relative_catches = catch_sizes / catch_sizes.max(axis=1, keepdims=True)
        summaries = _summarize_samples(batch, TwoSampleLikelihood(marked, caught, recaptured), settings)
        return summaries, evidence.compute_capture_evidence(seen, marked + caught, missed, relative_catches)

    summaries, group_evidence = fit_in_batches(samples, lambda _: _OCCASION_COUNT, fit_batch, settings, cache, progress)
    return GroupFits(summaries, group_evidence, [sample.method for sample in samples])


def _summarize_samples(
    samples: Sequence[TwoSample], likelihood: TwoSampleLikelihood, settings: Settings
) -> list[Summary]:
    """Return the MLE and the exact interval of each sample. `likelihood` has their counts, as scalars or arrays."""
    limits = ExactInterval.from_confidence(settings.confidence).compute_limits(likelihood)
    probability_limits = compute_clopper_pearson_limits(likelihood.observed, likelihood.marked, settings.confidence)
    statistics = np.column_stack([*limits, likelihood.mle_se, *probability_limits]).tolist()
    summaries = []
    for sample, (lower, upper, se, probability_lower, probability_upper) in zip(samples, statistics, strict=True):
        # Integer arithmetic keeps every digit, which `likelihood.mle` does not above 2^53.
        mle = sample.marked * sample.caught // sample.recaptured if sample.recaptured else math.inf
        mle_row = likelihood_rows.build_mle_row(mle, None if math.isnan(se) else se)
        probability_row = build_capture_probability_row(
            messages.CAPTURE_PROBABILITY, sample.recaptured / sample.marked, probability_lower, probability_upper
        )
        summaries.append(
            Summary(
                seen=sample.seen,
                headline=Headline(mle, to_integer(lower), to_integer(upper), "exact"),
                rows=index_by_key(mle_row, likelihood_rows.build_exact_row((lower, upper), settings)),
                quantities=index_by_key(probability_row),
                notes=tuple(likelihood_rows.build_recapture_notes(sample.recaptured)),
            )
        )
    return summaries


def _build_approximate_interval_rows(likelihood: TwoSampleLikelihood, settings: Settings) -> list[Row]:
    """Return the likelihood-ratio and Wald intervals, where they exist."""
    rows = []
    if likelihood.observed:
        rows.append(likelihood_rows.build_likelihood_row(likelihood.compute_interval(settings.cutoff), settings))
    if not math.isnan(likelihood.mle_se):
        lower, upper = map(float, compute_wald_limits(settings.z, likelihood))
        rows.append(Row("wald", *messages.WALD, lower=lower, upper=upper, estimate_key="mle"))
    return rows


def _build_closed_form_rows(likelihood: TwoSampleLikelihood, z: float) -> list[Row]:
    rows = []
    if likelihood.observed:
        rows.append(Row("petersen", *messages.PETERSEN, float(likelihood.estimate_petersen())))

    estimate, se = map(float, likelihood.estimate_chapman())
    rows.append(Row("chapman", *messages.CHAPMAN, estimate, se))
    lower, upper = map(float, compute_normal_limits(z, likelihood))
    rows.append(Row("normal", *messages.NORMAL, lower=lower, upper=upper, estimate_key="chapman"))

    estimate, se = map(float, likelihood.estimate_bailey())
    is_raised = bool(likelihood.marked == likelihood.observed < likelihood.caught)
    rows.append(Row("bailey", *messages.describe_bailey(is_raised=is_raised), estimate, se))
    return rows
