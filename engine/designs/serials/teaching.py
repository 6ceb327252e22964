"""One run as a row of numbered items, and the formula steps of its estimates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from engine.designs.serials.messages import WIDENINGS
from engine.designs.serials.schema import IntArray
from engine.designs.serials.single import SerialDetails
from engine.reporting.formula_steps import (
    Step,
    build_exact_steps,
    build_likelihood_steps,
    format_binomial,
    format_binomial_ratio,
    format_fraction,
    format_limits,
    format_tex,
)
from engine.reporting.teaching import Teaching
from engine.results.estimates import Row
from engine.results.result import Result


@dataclass(frozen=True)
class NumberedSample:
    """The `SampleSimulator` of serial numbers."""

    seen_indices: IntArray
    """The indices of the items seen, sorted. Index 0 is the first serial or, if that is unknown, the smallest seen."""
    is_first_known: bool
    get_serial: Callable[[int], float]
    """Returns the serial number at an index."""
    extra_sampling_label = "Draw one more"

    @property
    def counts_by_category(self) -> dict[str, int]:
        return {"Seen": self.seen_indices.size}

    @property
    def inputs(self) -> dict[str, Any]:
        first = 1 if self.is_first_known else None
        return {"serials": self.seen_indices + 1, "first": first, "step": 1, "check": "none", "blocks": "none"}

    def with_population_size(self, truth: int) -> Self:
        """Centre the sample among `truth` items if the first serial is unknown, without making any serial negative."""
        if self.is_first_known:
            return self
        step = self.get_serial(1) - self.get_serial(0)
        centered_shift = (truth - 1 - int(self.seen_indices[-1])) // 2
        shift = max(min(centered_shift, int(self.get_serial(0) / step)), 0)
        return replace(
            self, seen_indices=self.seen_indices + shift, get_serial=lambda index: self.get_serial(index - shift)
        )

    def resample(self, truth: int, generator: Generator) -> Self:
        return replace(self, seen_indices=np.sort(generator.choice(truth, self.seen_indices.size, replace=False)))

    def with_extra_sampling(self, truth: int, generator: Generator) -> Self:
        if self.seen_indices.size == truth:
            return self
        unseen_rank = generator.integers(truth - self.seen_indices.size)
        seen_below = np.searchsorted(self.seen_indices - np.arange(self.seen_indices.size), unseen_rank, side="right")
        return replace(self, seen_indices=np.insert(self.seen_indices, seen_below, unseen_rank + seen_below))


def build_simulator(result: Result) -> NumberedSample:
    details = result.get_capability(SerialDetails)
    run, origin = details.run, details.origin
    return NumberedSample(run.distinct - origin, details.first is not None, lambda index: run.to_serial(origin + index))


@dataclass(frozen=True)
class _Statistic:
    """The sample maximum m, or the sample range w if the first serial is unknown."""

    symbol: str
    value: float
    definition: str
    sample_size: int
    is_first_known: bool

    @classmethod
    def from_details(cls, details: SerialDetails) -> "_Statistic":
        span = details.positions[-1]
        if details.first is None:
            return cls("w", span - 1, "w is the largest less the smallest", details.sample_size, is_first_known=False)
        return cls("m", span, "m is the largest, counted from the first", details.sample_size, is_first_known=True)


def build_steps(result: Result, row: Row) -> list[Step]:
    statistic = _Statistic.from_details(result.get_capability(SerialDetails))
    match row.key:
        case "goodman":
            return [_build_goodman_step(statistic, row)]
        case "exact":
            return build_exact_steps(result, row, statistic.symbol, statistic.value)
        case "shortest":
            return [_build_shortest_step(statistic, row, result.settings.confidence)]
        case key if key in WIDENINGS:
            return [Step(row.explanation, format_limits(row))]
        case "bootstrap-mle" | "bootstrap-goodman":
            return _build_bootstrap_steps(statistic, row)
    return build_likelihood_steps(result, row, _build_likelihood_step(statistic))


def _build_goodman_step(statistic: _Statistic, row: Row) -> Step:
    n = statistic.sample_size
    denominator_symbol, denominator = ("n", n) if statistic.is_first_known else ("n-1", n - 1)
    symbolic = rf"{format_fraction('n+1', denominator_symbol)}\,{statistic.symbol}-1"
    numeric = rf"{format_fraction(format_tex(n + 1), format_tex(denominator))}\times {format_tex(statistic.value)}-1"
    formula = rf"\hat N = {symbolic} = {numeric} = {format_tex(row.estimate)}"
    return Step(f"Of the n serials, {statistic.definition}.", formula)


def _build_shortest_step(statistic: _Statistic, row: Row, confidence: float) -> Step:
    m, n = format_tex(statistic.value), format_tex(statistic.sample_size)
    cdf = format_binomial_ratio([format_binomial(m, n)], format_binomial("N", n))
    formula = rf"P(m\le {m}\mid N) = {cdf}>{1 - confidence:.6g} \quad \Rightarrow\ {format_limits(row)}"
    return Step("Keep every N under which so small a largest serial is not rare.", formula)


def _build_bootstrap_steps(statistic: _Statistic, row: Row) -> list[Step]:
    n = format_tex(statistic.sample_size)
    cdf = rf"P(m^*\le x_{{(i)}}) = (i/n)^n = (i/{n})^{{{n}}}"
    instruction = "Take its percentiles."
    if row.key == "bootstrap-goodman":
        instruction = "Take its percentiles, and put them through Goodman's formula."
    return [
        Step("A resample's largest is at most the i-th serial with this chance:", cdf),
        Step(instruction, format_limits(row)),
    ]


def _build_likelihood_step(statistic: _Statistic) -> Step:
    n, value = statistic.sample_size, statistic.value
    if statistic.is_first_known:
        symbolic_count = format_binomial("m-1", "n-1")
        numeric_count = format_binomial(format_tex(value - 1), format_tex(n - 1))
    else:
        symbolic_count = "(N-w)" + format_binomial("w-1", "n-2")
        numeric_count = f"(N-{format_tex(value)})" + format_binomial(format_tex(value - 1), format_tex(n - 2))
    symbolic = format_binomial_ratio([symbolic_count], format_binomial("N", "n"))
    numeric = format_binomial_ratio([numeric_count], format_binomial("N", format_tex(n)))
    return Step(f"Of the n serials, {statistic.definition}. Its chance is:", f"L(N) = {symbolic} = {numeric}")


TEACHING = Teaching(build_simulator, build_steps)
