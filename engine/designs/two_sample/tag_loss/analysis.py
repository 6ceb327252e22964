"""Fit two samples with lost tags, singly or in groups."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.cache import Cache
from engine.designs.two_sample.tag_loss import messages
from engine.designs.two_sample.tag_loss.sample import TagCounts, build_model
from engine.designs.two_sample.tag_loss.simulation import TagLossSimulator
from engine.groups.caching import fit_cached_batches
from engine.groups.evidence import compute_headline_evidence
from engine.groups.fitting import GroupFits
from engine.inference.priors import Prior
from engine.lincoln_petersen import analysis as lincoln_petersen
from engine.lincoln_petersen.analysis import TwoSample
from engine.notes import Note
from engine.numerics.arrays import FloatArray
from engine.progress import Progress
from engine.results.estimates import Headline, Row, Summary, index_by_key, to_integer
from engine.results.likelihood_rows import build_recapture_notes
from engine.results.result import Result
from engine.settings import Settings

_COMPARISON_KEYS = ("mle", "exact", "petersen", "chapman")


@dataclass(frozen=True)
class TagLossSample:
    tags: TagCounts

    def describe(self) -> str:
        return f"{self.tags.counts.describe()}, with lost tags"

    def fit(self, settings: Settings, progress: Progress) -> Result:
        """Return the estimate that allows for lost tags, and for comparison the main rows that ignore them."""
        counts = self.tags.counts
        (summary,) = _summarize_samples([self.tags], settings)
        uncorrected_rows = counts.fit(settings, progress).rows
        comparison_rows = [
            row if row.estimate_key else replace(row, label=messages.IGNORING_LOSS.format(label=row.label))
            for row in uncorrected_rows.values()
            if row.key in _COMPARISON_KEYS
        ]
        notes = list(summary.notes)
        if settings.prior != Prior():
            notes.append(messages.PRIOR_UNUSED.build())
        return Result(
            settings=settings,
            method=self.tags.method,
            seen=summary.seen,
            headline=summary.headline,
            rows={**summary.rows, **index_by_key(*comparison_rows)},
            quantities=summary.quantities,
            notes=tuple(notes),
            simulator=TagLossSimulator(self.tags, summary.quantities["retention"].estimate or 0.0, settings),
            capabilities=(counts, self.tags),
            headline_remark="" if summary.seen == counts.seen else messages.SEEN_IS_ESTIMATED,
        )


def fit_groups(
    samples: Sequence[TwoSample | TagLossSample], settings: Settings, cache: Cache, progress: Progress
) -> GroupFits:
    """Fit groups of which some may have lost tags. Each has its own double tags, and all share a known retention."""
    plain_samples = [sample for sample in samples if isinstance(sample, TwoSample)]
    if len(plain_samples) == len(samples):
        return lincoln_petersen.fit_groups(plain_samples, settings, cache, progress)

    tag_counts = [sample.tags for sample in samples if isinstance(sample, TagLossSample)]
    corrected = fit_cached_batches(
        tag_counts,
        lambda _: 1,
        lambda batch: _summarize_samples(batch, settings),
        settings,
        cache.get_child(TagLossSample),
        progress,
    )
    fits: dict[TwoSample | TagLossSample, Summary] = dict(zip(map(TagLossSample, tag_counts), corrected, strict=True))
    if plain_samples:
        uncorrected = lincoln_petersen.fit_groups(plain_samples, settings, cache, progress).summaries
        for sample, summary in zip(plain_samples, uncorrected, strict=True):
            fits[sample] = replace(summary, notes=(*summary.notes, messages.LOSS_IGNORED.build()))
    summaries = [fits[sample] for sample in samples]
    methods = [sample.method if isinstance(sample, TwoSample) else sample.tags.method for sample in samples]
    evidence = compute_headline_evidence(summaries, settings.z)
    return GroupFits(summaries, evidence, methods, shared_log_sds=_compute_shared_log_sds(tag_counts, settings.z))


def _compute_shared_log_sds(samples: Sequence[TagCounts], z: float) -> tuple[float, float]:
    """Return the sd, downward and upward, that the error in the known retention adds to the log of the total.

    Each group's interval already has that error. Treating those as independent accounts for the fraction sum w² of
    its variance, where w are the groups' shares of the total, and the rest is returned.
    """
    known_retention = samples[0].known_retention
    if known_retention is None or not known_retention[1]:
        return 0.0, 0.0
    model = build_model(samples)
    no_counts = np.zeros(len(samples))
    trial = replace(model, recaptured=no_counts, recaptured_both_tags=no_counts, recaptured_one_tag=no_counts)
    uncorrected_sizes = model.marked * model.caught / (model.recaptured + 1)

    def compute_sizes(rates: FloatArray) -> FloatArray:
        shifted = replace(model, known_retention=rates)
        return uncorrected_sizes * shifted.compute_recognition_probability(shifted.retention)

    sizes = compute_sizes(model.known_retention)
    remaining_fraction = max(1 - float(np.sum((sizes / sizes.sum()) ** 2)), 0)
    lower_sd, upper_sd = (
        abs(math.log(compute_sizes(rates).sum() / sizes.sum())) / z * math.sqrt(remaining_fraction)
        for rates in trial.compute_retention_limits(z)
    )
    return lower_sd, upper_sd


def _summarize_samples(samples: Sequence[TagCounts], settings: Settings) -> list[Summary]:
    model = build_model(samples)
    retention_limits = model.compute_retention_limits(settings.z)
    sizes = model.estimate_size(model.retention)
    lower, upper = model.compute_size_limits(retention_limits, settings)
    seen = model.estimate_seen(lower)
    with np.errstate(all="ignore"):
        standard_errors = model.compute_standard_error()
    summaries = []
    for index, tags in enumerate(samples):
        size, retention = float(sizes[index]), float(model.retention[index])
        estimate = to_integer(np.round(size))
        limits = min(to_integer(lower[index]), estimate), max(to_integer(upper[index]), estimate)
        retention_row = Row("retention", *messages.RETENTION, retention)
        headline = Headline(estimate, *limits, messages.HEADLINE_METHOD)
        rows = [headline.to_row("tag-loss-combined", *messages.TAG_LOSS_COMBINED)]
        if math.isfinite(size):
            rows.append(_build_row(size, float(standard_errors[index]), retention, int(seen[index]), settings.z))
        summaries.append(
            Summary(
                seen=int(seen[index]),
                headline=headline,
                rows=index_by_key(*rows),
                quantities=index_by_key(retention_row.with_limits(*retention_limits[:, index].tolist())),
                notes=tuple(_build_notes(tags)),
            )
        )
    return summaries


def _build_row(size: float, se: float, retention: float, seen: int, z: float) -> Row:
    factor = math.exp(z * se / size)
    lower, upper = max(size / factor, seen), size * factor
    return Row("tag-loss", *messages.TAG_LOSS, size, se, lower, upper, parameters={"retention": retention})


def _build_notes(tags: TagCounts) -> list[Note]:
    notes = build_recapture_notes(tags.counts.recaptured)
    if tags.known_retention is None and tags.counts.recaptured and not tags.recaptured_both_tags:
        template = messages.NO_TAG_PAIRS if tags.recaptured_one_tag else messages.NO_DOUBLE_RECAPTURES
        notes.append(template.build())
    return notes
