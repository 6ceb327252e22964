"""Two samples with lost tags in the Population and Working views."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from engine.designs.two_sample.schema import DOUBLE_TAG_KEYS
from engine.designs.two_sample.tag_loss.sample import TagCounts, build_model
from engine.designs.two_sample.tag_loss.simulation import simulate_tags
from engine.lincoln_petersen.teaching import SimulatedTwoSample
from engine.reporting.formula_steps import Step, format_fraction, format_limits, format_tex
from engine.results.estimates import Row
from engine.results.result import Result

ROW_KEYS = ("tag-loss-combined", "tag-loss")


@dataclass(frozen=True)
class SimulatedTagLoss:
    """A `SampleSimulator` that is extended by drawing one more individual into the second sample."""

    tags: TagCounts
    retention: float
    overlap: SimulatedTwoSample
    """The counts that there would be if no tag were lost."""
    extra_sampling_label = SimulatedTwoSample.extra_sampling_label

    @classmethod
    def from_result(cls, result: Result) -> Self:
        tags = result.get_capability(TagCounts)
        marked, caught = tags.counts.marked, tags.counts.caught
        overlap = SimulatedTwoSample(marked, caught, marked + caught - result.seen)
        return cls(tags, float(build_model([tags]).retention[0]), overlap)

    @property
    def counts_by_category(self) -> dict[str, int]:
        recognized = self.tags.counts.recaptured
        return self.overlap.counts_by_category | {
            "Marked and caught": recognized,
            "Caught again, every tag lost": self.overlap.recaptured - recognized,
        }

    @property
    def inputs(self) -> dict[str, Any]:
        inputs = asdict(self.tags.counts) | dict(zip(DOUBLE_TAG_KEYS, self.tags.double_tags, strict=True))
        if self.tags.known_retention is not None:
            inputs["retention"], inputs["retention_se"] = self.tags.known_retention
        return inputs

    def resample(self, true_size: int, generator: Generator) -> Self:
        overlap = self.overlap.resample(true_size, generator)
        drawn = simulate_tags(self.tags, self.retention, np.array([overlap.recaptured]), generator)
        return self._with_counts(overlap, *(int(counts[0]) for counts in drawn))

    def with_extra_sampling(self, true_size: int, generator: Generator) -> Self:
        overlap = self.overlap.with_extra_sampling(true_size, generator)
        is_marked = overlap.recaptured - self.overlap.recaptured
        drawn = simulate_tags(self.tags, self.retention, np.array([is_marked]), generator)
        previous = self.tags.counts.recaptured, self.tags.recaptured_both_tags, self.tags.recaptured_one_tag
        return self._with_counts(overlap, *np.add(previous, np.ravel(drawn)).tolist())

    def _with_counts(self, overlap: SimulatedTwoSample, recaptured: int, both_tags: int, one_tag: int) -> Self:
        counts = replace(self.tags.counts, caught=overlap.caught, recaptured=recaptured)
        tags = replace(self.tags, counts=counts, recaptured_both_tags=both_tags, recaptured_one_tag=one_tag)
        return replace(self, tags=tags, overlap=overlap)


def build_steps(result: Result, row: Row) -> list[Step]:
    """Return the formula steps of the row with one of `ROW_KEYS`. `result` must have the capability `TagCounts`."""
    tags = result.get_capability(TagCounts)
    model = build_model([tags])
    retention = format_tex(model.retention[0])
    recognition = format_tex(model.compute_recognition_probability(model.retention)[0])
    marked, caught, recaptured = map(format_tex, asdict(tags.counts).values())
    double_fraction = format_tex(model.double_fraction[0])
    ratio = format_fraction(rf"{marked}\times {recognition}\times {caught}", recaptured)
    return [
        _build_retention_step(tags, retention),
        Step(
            "A fraction g of the marked were given two tags. The probability of still having a tag is",
            rf"\theta = r\,(1+g\,(1-r)) = {retention}\,(1+{double_fraction}\,(1-{retention})) = {recognition}",
        ),
        Step(
            "Count as marked only those that still have a tag.",
            rf"\hat N = \frac{{K\theta n}}{{k}} = {ratio} = {format_tex(row.estimate)}",
        ),
        _build_interval_step(result, row),
    ]


def _build_retention_step(tags: TagCounts, retention: str) -> Step:
    if not tags.double_marked:
        return Step("The retention rate is known from elsewhere.", f"r = {retention}")
    text = (
        f"Of k = {tags.counts.recaptured:,} recaptured, b = {tags.recaptured_both_tags:,} had both tags and "
        f"o = {tags.recaptured_one_tag:,} had one of two. The retention rate r maximizes their likelihood"
    )
    if tags.known_retention is not None:
        text += ", multiplied by that of the estimate from elsewhere"
    return Step(f"{text}.", rf"L(r) = \frac{{r^b\,(1-r)^o}}{{(1+g\,(1-r))^k}} \quad \Rightarrow\ r = {retention}")


def _build_interval_step(result: Result, row: Row) -> Step:
    conclusion = rf" \quad \Rightarrow\ {format_limits(row)}"
    if row.key == "tag-loss":
        exponent = rf"\pm {result.settings.z:.3g}\times {format_tex(row.se)}/{format_tex(row.estimate)}"
        return Step("Go z standard errors each way on the log scale.", rf"\hat N\,\exp({exponent}){conclusion}")
    text = (
        "On each side, add three distances on the log scale in squares: to the exact limit for Kθ marked, to the "
        "limit of θ, and z standard deviations of the number that kept a tag."
    )
    return Step(text, rf"\hat N\,\exp\left(\pm\sqrt{{d_1^2+d_2^2+d_3^2}}\right){conclusion}")
