"""The validated counts of two samples with lost tags."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.designs.two_sample.schema import DOUBLE_TAG_KEYS, TwoSampleInputs
from engine.designs.two_sample.tag_loss import messages
from engine.designs.two_sample.tag_loss.model import TagLossModel
from engine.errors import StudyError
from engine.lincoln_petersen.analysis import TwoSample
from engine.results.result import MethodDescription

# A smaller standard error would overflow the size of the equivalent trial, and is taken as 0.
_MIN_RETENTION_SE = 1e-6


@dataclass(frozen=True)
class TagCounts:
    counts: TwoSample
    double_marked: int = 0
    recaptured_both_tags: int = 0
    recaptured_one_tag: int = 0
    known_retention: tuple[float, float] | None = None
    """An estimate from elsewhere, and its standard error."""

    @classmethod
    def from_inputs(cls, counts: TwoSample, inputs: TwoSampleInputs) -> "TagCounts":
        """Raises `StudyError` if the inputs on tags are incomplete, or contradict `counts`."""
        return cls(counts, *_parse_double_tags(inputs), _parse_known_retention(inputs))

    @property
    def double_tags(self) -> tuple[int, int, int]:
        return self.double_marked, self.recaptured_both_tags, self.recaptured_one_tag

    @property
    def has_retention_data(self) -> bool:
        return self.double_marked > 0 or self.known_retention is not None

    @property
    def method(self) -> MethodDescription:
        return messages.describe_method(self.counts.method.data, self.double_tags, self.known_retention)


def build_model(samples: Sequence[TagCounts]) -> TagLossModel:
    values = [
        (
            *(tags.counts.marked, tags.counts.caught, tags.counts.recaptured),
            *tags.double_tags,
            *(tags.known_retention or (math.nan, math.nan)),
        )
        for tags in samples
    ]
    return TagLossModel(*np.array(values, dtype=float).T)


def _parse_double_tags(inputs: TwoSampleInputs) -> tuple[int, int, int]:
    if not any(getattr(inputs, key) for key in DOUBLE_TAG_KEYS):
        return 0, 0, 0
    for key in DOUBLE_TAG_KEYS:
        if getattr(inputs, key) is None:
            raise StudyError(key, messages.MISSING_COUNT)
    double_marked, both_tags, one_tag = (getattr(inputs, key) for key in DOUBLE_TAG_KEYS)
    if double_marked > inputs.marked:
        raise messages.TOO_MANY_DOUBLE_MARKED.build(double_marked=double_marked, marked=inputs.marked)
    for description, count in (("recaptured", inputs.recaptured), ("given two tags", double_marked)):
        if both_tags + one_tag > count:
            raise messages.TOO_MANY_DOUBLE_RECAPTURED.build(
                both=both_tags, one=one_tag, count=count, description=description
            )
    single_marked, single_recaptured = inputs.marked - double_marked, inputs.recaptured - both_tags - one_tag
    if single_recaptured > single_marked:
        raise messages.TOO_MANY_SINGLE_RECAPTURED.build(recaptured=single_recaptured, marked=single_marked)
    return double_marked, both_tags, one_tag


def _parse_known_retention(inputs: TwoSampleInputs) -> tuple[float, float] | None:
    retention, se = inputs.retention, inputs.retention_se
    if retention is None:
        if se is not None:
            raise messages.MISSING_RETENTION.build()
        return None
    if not 0 < retention <= 1:
        raise messages.INVALID_RETENTION.build(retention=retention)
    if se is None:
        raise messages.MISSING_RETENTION_SE.build()
    # The standard error of a proportion in a trial of one individual.
    maximum = math.sqrt(retention * (1 - retention))
    if not 0 <= se <= maximum:
        raise messages.INVALID_RETENTION_SE.build(retention=retention, se=se, maximum=maximum)
    return retention, se if se >= _MIN_RETENTION_SE else 0.0
