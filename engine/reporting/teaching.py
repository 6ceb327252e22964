"""The interface between a design and the Population and Working views."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from numpy.random import Generator

from engine.reporting.formula_steps import Step
from engine.results.estimates import Row
from engine.results.result import Result

_MAX_CATEGORIES = 5


class SampleSimulator(Protocol):
    """A sample that can be simulated again, or extended, with every assumption of its design holding."""

    @property
    def extra_sampling_label(self) -> str:
        """The label of the button that calls `with_extra_sampling`."""

    @property
    def counts_by_category(self) -> Mapping[str, int]:
        """The number of individuals seen in each category, such as "Marked only", by label."""

    @property
    def inputs(self) -> Mapping[str, Any]:
        """The sample as the data keys of a study."""

    def resample(self, true_size: int, generator: Generator) -> Self:
        """Return a new sample, with the same effort, from a population of `true_size`."""

    def with_extra_sampling(self, true_size: int, generator: Generator) -> Self:
        """Return this sample with one more draw or occasion, from a population of `true_size`."""


@dataclass(frozen=True)
class Teaching:
    build_simulator: Callable[[Result], SampleSimulator] | None
    """None if the design does not estimate a count, and so has no Population view."""
    build_steps: Callable[[Result, Row], list[Step]]
    """Returns the steps of one of the result's rows."""

    def list_steps(self, result: Result, paired_row: Row) -> list[Step]:
        """Return the steps of the estimate and then of the interval in `paired_row`, without duplicates."""
        rows = [result.rows[key] for key in (paired_row.estimate_key, paired_row.key) if key in result.rows]
        return list(dict.fromkeys(step for row in rows for step in self.build_steps(result, row)))


def build_labelled_counts(counts: Sequence[int], label_template: str, remainder_template: str) -> dict[str, int]:
    """Return `counts`, which are by occasion or by times seen, under labels that are numbered from 1.

    If there are more than `_MAX_CATEGORIES`, the last ones are summed under `remainder_template`. Both templates have
    {} in place of the number.
    """
    labelled = [(label_template.format(number), int(count)) for number, count in enumerate(counts, 1)]
    if len(labelled) > _MAX_CATEGORIES:
        start = _MAX_CATEGORIES - 1
        labelled[start:] = [(remainder_template.format(start + 1), int(sum(counts[start:])))]
    return dict(labelled)
