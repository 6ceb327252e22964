"""The estimates that depend only on the sufficient statistics: the Mtbh headline and the table of other models."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from engine.designs.histories import messages
from engine.designs.histories.behaviour import BehaviourModels
from engine.designs.histories.catchability import CatchabilityModels
from engine.designs.histories.huggins_rows import build_mtb_row
from engine.designs.histories.jackknife import build_jackknife_rows
from engine.designs.histories.mtbh import MtbhFit, fit_mtbh
from engine.designs.histories.sufficient_statistics import SufficientStatistics
from engine.inference.model import FitStatus
from engine.inference.proportions import compute_clopper_pearson_limits
from engine.loglinear.comparison import ModelComparison
from engine.loglinear.grouping import fit_full_model_in_batches, reduce_to_two_samples
from engine.loglinear.headline import FULL_MODEL_KEY, build_prediction_headline
from engine.loglinear.report import AVERAGE_KEY, build_comparison_rows
from engine.loglinear.simulation import SimulatedCounts
from engine.progress import Progress, scale_progress
from engine.results.confidence_curve import BuildHeadline
from engine.results.estimates import NO_HEADLINE, Headline, Row
from engine.results.quantities import build_capture_probability_row
from engine.settings import Settings

_NO_COVARIATES = np.zeros((1, 0))


def fit_mtbh_headlines(studies: Sequence[SufficientStatistics], progress: Progress) -> list[BuildHeadline | None]:
    """Return the function that gives each study's headline, or None where Mtbh does not apply or converge."""

    def fit_batch(batch: list[SufficientStatistics]) -> list[MtbhFit | None]:
        fits = fit_mtbh([[statistics] for statistics in batch], _NO_COVARIATES, progress)
        return [fit if fit.status is FitStatus.CONVERGED else None for fit in fits]

    def build_headline(seen: int, fit: MtbhFit, settings: Settings) -> Headline:
        expected, dispersion = fit.estimate_unseen(np.array([float(seen)]), settings.confidence)
        return build_prediction_headline(seen, expected, dispersion, settings.z, messages.MTBH_METHOD)

    fits = fit_full_model_in_batches(studies, lambda statistics: (statistics.caught, statistics.seen), fit_batch)
    return [
        None if fit is None else partial(build_headline, statistics.seen, fit)
        for statistics, fit in zip(studies, fits, strict=True)
    ]


def fit_loglinear_models(statistics: SufficientStatistics, progress: Progress) -> ModelComparison:
    groups = (
        CatchabilityModels(statistics, scale_progress(progress, 0, 0.2), by_occasion=False),
        CatchabilityModels(statistics, scale_progress(progress, 0.2, 0.8), by_occasion=True),
        BehaviourModels(statistics, scale_progress(progress, 0.8, 1)),
    )
    return ModelComparison(groups, statistics.seen, statistics.caught)


def build_model_rows(
    comparison: ModelComparison,
    statistics: SufficientStatistics,
    saturated_log_likelihood: float,
    settings: Settings,
    progress: Progress,
) -> dict[str, Row]:
    """Return the rows of the log-linear models, their average, Mtb and the jackknife estimators."""
    other_rows = build_jackknife_rows(statistics)
    mtb_row = build_mtb_row(statistics, settings.z, scale_progress(progress, 0, 0))
    if mtb_row is not None:
        other_rows.insert(0, mtb_row)
    # Of these only Mtb has an AIC, and so needs a number of parameters.
    others = [(row, statistics.occasion_count + 2) for row in other_rows]
    return build_comparison_rows(comparison, saturated_log_likelihood, settings, progress, other_rows=others)


def estimate_capture_probability(statistics: SufficientStatistics, confidence: float, headline: Headline) -> list[Row]:
    """Return the row of captures / (t N), with Clopper-Pearson limits evaluated at the limits of N."""
    if math.isinf(headline.estimate):
        return []
    captures = float(statistics.capture_count)
    t = statistics.occasion_count
    lower = (
        compute_clopper_pearson_limits(captures, t * headline.upper, confidence)[0]
        if math.isfinite(headline.upper)
        else 0.0
    )
    upper = compute_clopper_pearson_limits(captures, t * headline.lower, confidence)[1]
    estimate = captures / (t * headline.estimate)
    return [
        build_capture_probability_row(messages.CAPTURE_PROBABILITY_EXPLANATION, estimate, float(lower), float(upper))
    ]


def fit_simulated_headlines(
    model_key: str | None, settings: Settings, outcomes: list[SimulatedCounts], progress: Progress
) -> list[Headline]:
    """Return the headline of each simulated outcome, under the user's choice of `model_key`."""
    studies = [
        SufficientStatistics.from_class_counts(
            outcome.state_counts[1:].reshape(len(outcome.caught), -1), outcome.caught
        )
        for outcome in outcomes
    ]
    if model_key not in (None, FULL_MODEL_KEY):
        return [_fit_other_headline(model_key, statistics, settings, progress) for statistics in studies]
    return [
        build_headline(settings) if build_headline else _fit_other_headline(model_key, statistics, settings, progress)
        for statistics, build_headline in zip(studies, fit_mtbh_headlines(studies, progress), strict=True)
    ]


def _fit_other_headline(
    model_key: str | None, statistics: SufficientStatistics, settings: Settings, progress: Progress
) -> Headline:
    """Return the two-sample headline if it applies, or else that of `model_key` or of the model average."""
    two_sample = reduce_to_two_samples(statistics.caught, statistics.seen)
    if two_sample is not None:
        return two_sample.fit(settings, progress).headline
    rows = build_model_rows(fit_loglinear_models(statistics, progress), statistics, 0, settings, progress)
    row = rows.get(model_key or AVERAGE_KEY, rows[AVERAGE_KEY])
    return NO_HEADLINE if row.lower is None else Headline.from_rows(row, row, "")
