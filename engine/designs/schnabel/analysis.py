"""Validate the counts of repeated samples, and fit one sample or many groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.cache import Cache
from engine.design import Analysis
from engine.designs.schnabel import messages
from engine.designs.schnabel.estimators import estimate_schnabel, estimate_schumacher
from engine.designs.schnabel.likelihood import SchnabelLikelihood
from engine.designs.schnabel.schema import SchnabelInputs
from engine.designs.schnabel.simulation import SchnabelSimulator
from engine.errors import InsufficientDataError
from engine.groups import evidence
from engine.groups.fitting import BatchFit, GroupFits, fit_in_batches
from engine.inference.calibration import EQUAL_CATCHABILITY, Calibration
from engine.inference.proportions import compute_clopper_pearson_limits
from engine.numerics.arrays import FloatArray
from engine.progress import Progress
from engine.results import likelihood_rows
from engine.results.estimates import Headline, Summary, index_by_key
from engine.results.goodness_of_fit import QUASI_LIKELIHOOD_PROCEDURE, CatchLine, build_overdispersion_row
from engine.results.quantities import build_capture_probability_row
from engine.results.result import MethodDescription, Result
from engine.settings import Settings


@dataclass(frozen=True, eq=False)
class RepeatedSamples:
    """The counts of one population. Each array has shape (visits,)."""

    caught: NDArray[np.int64]
    recaptured: NDArray[np.int64]
    released: NDArray[np.int64]

    @property
    def marked_at_large(self) -> NDArray[np.int64]:
        """The number of marked animals in the population as each visit begins."""
        return np.append(0, (self.released - self.recaptured).cumsum()[:-1])

    @property
    def seen(self) -> int:
        return int((self.caught - self.recaptured).sum())

    @property
    def recapture_count(self) -> int:
        return int(self.recaptured.sum())

    @property
    def has_losses_on_capture(self) -> bool:
        """Whether any animal was not released with a mark. The last visit's releases have no effect."""
        return bool((self.released < self.caught)[:-1].any())

    @property
    def likelihood_counts(self) -> FloatArray:
        """The three fields of `SchnabelLikelihood`, shape (3, visits)."""
        return np.array([self.marked_at_large, self.caught, self.recaptured], dtype=float)

    @property
    def method(self) -> MethodDescription:
        return messages.describe_method(self.caught.size, int(self.caught.sum()), self.recapture_count)

    def describe(self) -> str:
        return messages.describe_sample(self.caught.size, self.recapture_count)

    def fit(self, settings: Settings, progress: Progress) -> Result:
        """Return every frequentist row. `Result.compare_models` adds the Bayesian ones."""
        likelihood = SchnabelLikelihood(*self.likelihood_counts)
        (summary,) = _summarize_samples([self], likelihood, settings)
        closed_form_rows = index_by_key(
            estimate_schnabel(likelihood, settings.confidence), estimate_schumacher(likelihood, settings.confidence)
        )
        return Result(
            settings=settings,
            method=self.method.with_sentences(QUASI_LIKELIHOOD_PROCEDURE) if "widened" in summary.rows else self.method,
            seen=summary.seen,
            headline=summary.headline,
            rows={**summary.rows, **closed_form_rows},
            quantities=summary.quantities,
            notes=summary.notes,
            likelihood=likelihood,
            simulator=SchnabelSimulator(self.caught, settings.cutoff),
            capabilities=(self, _build_catch_line(likelihood)),
            pending_comparison=likelihood_rows.with_posterior,
        )


def build_sample(inputs: SchnabelInputs) -> RepeatedSamples:
    """Return the sample, or raise `StudyError` if the counts are impossible or give no estimate."""
    released = inputs.caught if inputs.released is None else inputs.released
    for field, counts in (("recaptured", inputs.recaptured), ("released", released)):
        if counts.size != inputs.caught.size:
            raise messages.build_length_error(field, counts.size, inputs.caught.size)
    sample = RepeatedSamples(inputs.caught, inputs.recaptured, released)
    _validate_visits(sample)
    if not ((sample.caught > 0) & (sample.marked_at_large > 0)).any():
        raise InsufficientDataError("caught", messages.NO_INFORMATIVE_VISIT, sample.seen)
    return sample


def fit_groups(samples: Sequence[RepeatedSamples], settings: Settings, cache: Cache, progress: Progress) -> GroupFits:
    """Return the main rows of each of `samples`, computed in vectorized batches, and the evidence for their total."""

    def fit_batch(batch: list[RepeatedSamples]) -> BatchFit:
        likelihood = SchnabelLikelihood(*np.stack([sample.likelihood_counts for sample in batch], axis=1))
        seen, caught = likelihood.min_size, likelihood.caught
        # As in the likelihood, the population on every visit is the marked animals at large plus the unmarked.
        missed = seen[:, None] - caught
        relative_catches = caught / caught.max(axis=1, keepdims=True)
        batch_evidence = evidence.compute_capture_evidence(
            seen, caught.sum(axis=1), missed, relative_catches, likelihood.goodness_of_fit.dispersion
        )
        return _summarize_samples(batch, likelihood, settings), batch_evidence

    summaries, group_evidence = fit_in_batches(
        samples, lambda sample: sample.caught.size, fit_batch, settings, cache, progress
    )
    return GroupFits(summaries, group_evidence, [sample.method for sample in samples])


def _validate_visits(sample: RepeatedSamples) -> None:
    visits = zip(sample.caught, sample.recaptured, sample.released, sample.marked_at_large, strict=True)
    for index, (caught, recaptured, released, marked) in enumerate(visits):
        if recaptured > caught:
            error = messages.RECAPTURES_EXCEED_CATCH
        elif recaptured > marked:
            error = messages.RECAPTURES_EXCEED_MARKS if marked else messages.RECAPTURES_WITHOUT_MARKS
        elif released > caught:
            error = messages.RELEASES_EXCEED_CATCH
        else:
            continue
        recaptures = messages.format_recaptures(recaptured)
        raise error.build(
            index=index, visit=index + 1, caught=caught, recaptures=recaptures, released=released, marked=marked
        )


def _summarize_samples(
    samples: Sequence[RepeatedSamples], likelihood: SchnabelLikelihood, settings: Settings
) -> list[Summary]:
    """Return the MLE and the likelihood interval of each sample, whose counts `likelihood` holds."""
    fit_test = likelihood.goodness_of_fit
    limits = likelihood.compute_interval(settings.cutoff)
    widened_limits = limits
    if (fit_test.dispersion > 1).any():
        widened_limits = likelihood.compute_interval(settings.cutoff, fit_test.dispersion)
    # Each marked animal at large on a visit is one binomial trial.
    trial_count = likelihood.marked_at_large.sum(axis=-1)
    probability = likelihood.recapture_count / trial_count
    probability_limits = compute_clopper_pearson_limits(likelihood.recapture_count, trial_count, settings.confidence)

    estimates = np.column_stack([likelihood.mle, *limits]).tolist()
    overdispersions = np.column_stack([*widened_limits, fit_test.p_value, fit_test.dispersion]).tolist()
    probabilities = np.column_stack([probability, *probability_limits]).tolist()
    summaries = []
    for index, sample in enumerate(samples):
        mle, lower, upper = estimates[index]
        mle_row = likelihood_rows.build_mle_row(mle)
        interval_row = likelihood_rows.build_likelihood_row((lower, upper), settings)
        rows = [mle_row, interval_row]
        notes = likelihood_rows.build_recapture_notes(sample.recapture_count)
        widened_lower, widened_upper, p_value, dispersion = overdispersions[index]
        if dispersion > 1:
            interval_row, note = build_overdispersion_row(
                messages.OVERDISPERSED_QUANTITY, (widened_lower, widened_upper), p_value, dispersion
            )
            rows.append(interval_row)
            notes.append(note)
        method = messages.OVERDISPERSED_MODEL if dispersion > 1 else messages.MODEL
        if sample.has_losses_on_capture:
            notes.append(messages.LOSSES_ON_CAPTURE.build())
        probability_row = build_capture_probability_row(messages.CAPTURE_PROBABILITY, *probabilities[index])
        summaries.append(
            Summary(
                seen=sample.seen,
                headline=Headline.from_rows(mle_row, interval_row, method),
                rows=index_by_key(*rows),
                quantities=index_by_key(probability_row),
                notes=tuple(notes),
            )
        )
    return summaries


def _build_catch_line(likelihood: SchnabelLikelihood) -> CatchLine:
    """If the model holds, the marked fraction of each catch has the expectation M/N."""
    visit_indices = np.flatnonzero(likelihood.caught > 0)
    return CatchLine(
        messages.CATCH_LINE_LABELS,
        occasions=visit_indices + 1,
        x=likelihood.marked_at_large[visit_indices],
        y=likelihood.recaptured[visit_indices] / likelihood.caught[visit_indices],
        intercept=0.0,
        slope=1 / float(likelihood.mle),
        p_value=float(likelihood.goodness_of_fit.p_value),
    )


def select_calibration(sample: RepeatedSamples) -> Calibration:
    return EQUAL_CATCHABILITY.with_sampling(int(np.count_nonzero(sample.caught)))


ANALYSIS = Analysis(build_sample, fit_groups, select_calibration=select_calibration)
