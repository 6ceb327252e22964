"""The table of overlaps, and the quantities that follow from it without a log-linear model."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from engine.designs.lists import messages
from engine.designs.lists.terms import format_set, list_members, list_singletons
from engine.formatting import format_list
from engine.inference.intervals import ExactInterval
from engine.lincoln_petersen.likelihood import TwoSampleLikelihood
from engine.loglinear.records import Records
from engine.numerics.arrays import FloatArray
from engine.results.estimates import Headline, Row, to_integer


class Cell(NamedTuple):
    """The individuals who are on exactly the lists in the set `state`."""

    state: int
    list_indices: list[int]
    key: str
    label: str
    size: int


@dataclass(frozen=True)
class OverlapTable:
    exact_counts: tuple[int, ...]
    """Indexed by the set of lists; 0 for the empty set."""
    names: tuple[str, ...]

    @classmethod
    def from_records(cls, records: Records) -> "OverlapTable":
        counts = np.zeros(2 ** len(records.names), dtype=np.int64)
        counts[records.present @ list_singletons(len(records.names))] = records.counts
        return cls(tuple(counts.tolist()), records.names)

    @cached_property
    def counts(self) -> FloatArray:
        return np.array(self.exact_counts, dtype=float)

    @cached_property
    def seen(self) -> int:
        return sum(self.exact_counts)

    @cached_property
    def list_sizes(self) -> list[int]:
        return [self._count_on_all(singleton) for singleton in list_singletons(len(self.names))]

    def describe(self) -> str:
        return messages.describe_sample(self.seen, len(self.names))

    def format_names(self, list_set: int) -> str:
        return format_list([self.names[index] for index in list_members(list_set)])

    def list_cells(self) -> list[Cell]:
        """Return the observable cells by decreasing size, and then by increasing number of lists."""
        counts = self.exact_counts
        cells = []
        for state in sorted(range(1, len(counts)), key=lambda state: (-counts[state], state.bit_count())):
            label = messages.CELL_LABEL.format(names=self.format_names(state))
            cells.append(Cell(state, list_members(state), format_set(state), label, counts[state]))
        return cells

    def estimate_from_pairs(self, confidence: float) -> list[Row]:
        """Analyse each pair of non-empty lists as a two-sample study, with its exact interval."""
        rows = []
        for first, second in combinations(range(len(self.names)), 2):
            first_size = self.list_sizes[first]
            second_size = self.list_sizes[second]
            if not (first_size and second_size):
                continue
            pair = 1 << first | 1 << second
            overlap = self._count_on_all(pair)
            likelihood = TwoSampleLikelihood(float(first_size), float(second_size), float(overlap))
            lower, upper = map(to_integer, ExactInterval.from_confidence(confidence).compute_limits(likelihood))
            explanation = messages.PAIR_EXPLANATION.format(
                first_size=first_size, second_size=second_size, overlap=overlap
            )
            estimate = to_integer(likelihood.mle)
            rows.append(Row(format_set(pair), self.format_names(pair), explanation, estimate, lower=lower, upper=upper))
        return rows

    def estimate_completeness(self, headline: Headline) -> list[Row]:
        """Return count / N for each list and for their union. The counts are known, so only N is uncertain."""

        def build_row(key: str, name: str, count: int) -> Row:
            label = messages.COMPLETENESS_LABEL.format(name=name)
            row = Row(key, label, messages.COMPLETENESS_EXPLANATION.format(name=name), count / headline.estimate)
            return row.with_limits(count / headline.upper, count / headline.lower)

        rows = [
            build_row(f"completeness-{format_set(1 << index)}", name, self.list_sizes[index])
            for index, name in enumerate(self.names)
        ]
        return [*rows, build_row("completeness", messages.ANY_LIST, self.seen)]

    def _count_on_all(self, list_set: int) -> int:
        """Count the individuals on every list in `list_set`, whichever other lists they are on."""
        return sum(count for cell, count in enumerate(self.exact_counts) if cell & list_set == list_set)
