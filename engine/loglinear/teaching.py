"""The sample simulator and the formula steps that histories and lists share."""

import math
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from engine.loglinear import messages
from engine.loglinear.records import Records
from engine.loglinear.report import AVERAGE_KEY
from engine.numerics.arrays import BoolArray
from engine.reporting.formula_steps import Step, format_limits, format_terms, format_tex
from engine.reporting.teaching import build_labelled_counts
from engine.results.estimates import Row
from engine.results.result import Result
from engine.simulation.sampling import Counts

_MAX_CELLS = 5_000_000
_MAX_AVERAGE_TERMS = 3


@dataclass(frozen=True)
class HistorySimulator:
    """A `SampleSimulator` in which each occasion or list samples every individual independently."""

    present: BoolArray
    counts: Counts
    capture_probabilities: list[float]
    count_labels: tuple[str, str]
    """The label templates for those seen exactly, and at least, a number of times."""
    extra_sampling_label: str

    @classmethod
    def from_result(cls, result: Result, count_labels: tuple[str, str], extra_sampling_label: str) -> Self:
        records = result.get_capability(Records)
        size = max(result.assumed_size or 2 * records.seen, records.seen)
        probabilities = (records.counts / size @ records.present).clip(max=1).tolist()
        return cls(records.present, records.counts, probabilities, count_labels, extra_sampling_label)

    @property
    def counts_by_category(self) -> dict[str, int]:
        return count_by_times_seen(self.present, self.counts, self.count_labels)

    @property
    def inputs(self) -> dict[str, Any]:
        return {"histories": dict(zip(format_histories(self.present), self.counts.tolist(), strict=True))}

    def resample(self, true_size: int, generator: Generator) -> Self:
        sample = replace(self, present=self.present[:0, :0], counts=self.counts[:0])
        for probability in self.capture_probabilities:
            sample = sample._append_occasion(probability, true_size, generator)
        return sample

    def with_extra_sampling(self, true_size: int, generator: Generator) -> Self:
        return self._append_occasion(float(np.mean(self.capture_probabilities)), true_size, generator)

    def _append_occasion(self, probability: float, true_size: int, generator: Generator) -> Self:
        if self.present.size > _MAX_CELLS:
            raise messages.TOO_MANY_HISTORIES_TO_DRAW.build()
        caught = generator.binomial(np.append(self.counts, true_size - self.counts.sum()), probability)
        # The rows are those caught again, those caught for the first time, and those seen earlier but missed now.
        earlier = np.vstack([self.present, np.zeros((1, self.present.shape[1]), dtype=bool), self.present])
        counts = np.append(caught, self.counts - caught[:-1])
        present = np.column_stack([earlier, np.arange(counts.size) < caught.size])
        return replace(self, present=present[counts > 0], counts=counts[counts > 0])


def count_by_times_seen(present: BoolArray, counts: Counts, labels: tuple[str, str]) -> dict[str, int]:
    """Return the number of individuals seen once, twice and so on, under the label templates of `label_counts`."""
    frequencies = np.bincount(present.sum(axis=1), counts, 2)[1:]
    return build_labelled_counts(frequencies.astype(int).tolist(), *labels)


def format_histories(present: BoolArray) -> list[str]:
    """Return each row of `present` as a string such as "101"."""
    return [bytes(row).decode() for row in present.astype(np.uint8) + ord("0")]


def format_seen_plus_unseen(result: Result, row: Row, unseen_tex: str) -> str:
    """Return the TeX for N = n + `unseen_tex`, with the values of `row` substituted."""
    estimate = math.nan if row.estimate is None else row.estimate
    values = f"{format_tex(result.seen)}+{format_tex(estimate - result.seen)}"
    return rf"\hat N = n+{unseen_tex} = {values} = {format_tex(estimate)}"


def build_model_steps(result: Result, row: Row, model_step: Step, unseen_tex: str = "e^{g}") -> list[Step]:
    """Return the steps for `row`. `model_step` states the log of a history's expected count, whose intercept is g."""
    if not math.isfinite(row.estimate or math.nan):
        return [model_step, Step(row.explanation)]
    if row.key == AVERAGE_KEY:
        return _build_average_steps(result, row)
    total = format_seen_plus_unseen(result, row, unseen_tex)
    steps = [model_step, Step("Add those whom it expects never to be seen to the n who were.", total)]
    if row.lower is None:
        return steps
    if row.weight is None:
        return [*steps, Step("The interval is lognormal in the unseen.", format_limits(row))]
    return [*steps, Step("Its profile likelihood gives the interval.", format_limits(row))]


def _build_average_steps(result: Result, average: Row) -> list[Step]:
    terms = (rf"{row.weight:.2f}\times {format_tex(row.estimate)}" for row in result.rows.values() if row.weight)
    first_terms = format_terms(list(islice(terms, _MAX_AVERAGE_TERMS)))
    total = rf"\hat N = \sum w_m\hat N_m = {first_terms}+\cdots = {format_tex(average.estimate)}"
    return [
        Step("Weight each model by its AIC.", r"w_m = \frac{e^{-\text{AIC}_m/2}}{\sum e^{-\text{AIC}/2}}"),
        Step("Add up the estimates.", total),
        Step("The interval ends where the weighted mean of the models' tail areas is small.", format_limits(average)),
    ]
