"""The notes and the methods sentences that say which strata the headline's model treated specially."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from engine.designs.stratified import messages
from engine.designs.stratified.run import OUTLIER_THRESHOLD, RunEstimate
from engine.designs.stratified.timing import PASSAGE_FRACTIONS
from engine.errors import SuggestedFix
from engine.notes import Note, render

# From this posterior probability on, an outlier gets a warning.
_WARNING_THRESHOLD = 0.9
# A stratum in which fewer marked individuals passed says nothing about its own efficiency.
_MIN_MARKED_PASSING = 0.5


class _Outlier(NamedTuple):
    name: str
    probability: float
    subject: str
    observed: float
    expected: float


def _iter_outliers(run: RunEstimate) -> Iterator[_Outlier]:
    strata = run.strata
    for index in np.flatnonzero(run.release_outlier_probabilities > OUTLIER_THRESHOLD):
        yield _Outlier(
            strata.release_names[index],
            run.release_outlier_probabilities[index],
            render(messages.RELEASE_SUBJECT, marked=strata.marked[index]),
            strata.recaptured_by_release[index],
            run.expected_recaptures[index].sum(),
        )
    for index in np.flatnonzero(run.recovery_outlier_probabilities > OUTLIER_THRESHOLD):
        yield _Outlier(
            strata.recovery_names[index],
            run.recovery_outlier_probabilities[index],
            messages.RECOVERY_SUBJECT,
            strata.recaptured_by_recovery[index],
            run.expected_recaptures[:, index].sum(),
        )


def _build_outlier_note(outlier: _Outlier, trusted_names: Sequence[str]) -> Note:
    template = messages.OUTLIER if outlier.probability > _WARNING_THRESHOLD else messages.POSSIBLE_OUTLIER
    direction, effect = ("low", "larger") if outlier.observed < outlier.expected else ("high", "smaller")
    return template.build(
        messages.build_trust_fix(outlier.name, trusted_names),
        **outlier._replace(expected=round(outlier.expected))._asdict(),
        direction=direction,
        effect=effect,
    )


def _list_uncounted_names(run: RunEstimate) -> list[str]:
    return list(compress(run.strata.recovery_names, ~run.strata.is_counted))


def build_run_notes(run: RunEstimate, trusted_names: Sequence[str]) -> list[Note]:
    strata = run.strata
    outliers = sorted(_iter_outliers(run), key=lambda outlier: -outlier.probability)
    notes = [_build_outlier_note(outlier, trusted_names) for outlier in outliers]
    if names := list(compress(strata.recovery_names, run.is_outage)):
        fix = SuggestedFix("It was sampled", {"trusted_strata": [*trusted_names, *names]})
        notes.append(messages.OUTAGE.build(fix, strata=messages.format_strata(names)))
    if not run.converged:
        notes.append(messages.NOT_CONVERGED.build())
    if trusted_names:
        notes.append(messages.TRUSTED.build(messages.STOP_TRUSTING, strata=messages.format_strata(trusted_names)))
    if names := _list_uncounted_names(run):
        size = round(run.sizes[1, ~strata.is_counted].sum())
        notes.append(messages.NOT_SAMPLED.build(strata=messages.format_strata(names), size=size))
    if names := list(
        compress(strata.recovery_names, (run.marked_passing < _MIN_MARKED_PASSING) & (strata.unmarked > 0))
    ):
        notes.append(messages.NO_RELEASE.build(strata=messages.format_strata(names)))
    return notes


def list_method_sentences(run: RunEstimate, trusted_names: Sequence[str]) -> list[str]:
    sentences = [] if run.strata.is_diagonal else [messages.TRAVEL_PROCEDURE]
    for template, names in (
        (messages.OUTLIER_PROCEDURE, list(dict.fromkeys(outlier.name for outlier in _iter_outliers(run)))),
        (messages.TRUSTED_PROCEDURE, trusted_names),
        (messages.FILLED_PROCEDURE, _list_uncounted_names(run)),
    ):
        if names:
            sentences.append(render(template, strata=messages.format_strata(names)))
    return sentences


def describe_passage_times(run: RunEstimate) -> str:
    """Return a sentence on the timing of the run, or "" if the strata are places."""
    if not run.times.is_temporal:
        return ""
    prefix = "stratum " if run.times.kind == "number" else ""
    times = [f"{prefix}{run.times.format_time(time)}" for time in run.passage_times[:, 1]]
    return render(messages.PASSAGE, fractions=[f"{fraction:.0%}" for fraction in PASSAGE_FRACTIONS], times=times)
