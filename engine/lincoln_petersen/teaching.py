"""The two-sample model in the Population and Working views."""

from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from engine.lincoln_petersen.analysis import TwoSample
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
from engine.simulation.animals import simulate_recaptures
from engine.simulation.violations import AssumptionViolations


@dataclass(frozen=True)
class SimulatedTwoSample:
    """A `SampleSimulator` that is extended by drawing one more individual into the second sample."""

    marked: int
    caught: int
    recaptured: int
    extra_sampling_label = "Draw one more"

    @classmethod
    def from_result(cls, result: Result) -> Self:
        sample = result.get_capability(TwoSample)
        return cls(sample.marked, sample.caught, sample.recaptured)

    @property
    def counts_by_category(self) -> dict[str, int]:
        return {
            "Marked only": self.marked - self.recaptured,
            "Marked and caught": self.recaptured,
            "Caught only": self.caught - self.recaptured,
        }

    @property
    def inputs(self) -> dict[str, int]:
        return asdict(self)

    def resample(self, true_size: int, generator: Generator) -> Self:
        catch_sizes = np.array([self.marked, self.caught])
        (recaptured,) = simulate_recaptures(true_size, catch_sizes, AssumptionViolations(), 1, generator)
        return replace(self, recaptured=int(recaptured[1]))

    def with_extra_sampling(self, true_size: int, generator: Generator) -> Self:
        if self.caught == true_size:
            return self
        is_marked = generator.integers(true_size - self.caught) < self.marked - self.recaptured
        return replace(self, caught=self.caught + 1, recaptured=self.recaptured + int(is_marked))


def build_steps(result: Result, row: Row) -> list[Step]:
    """Return the formula steps of `row`. `result` must have the capability `TwoSample`."""
    sample = result.get_capability(TwoSample)
    marked, caught, recaptured = sample.marked, sample.caught, sample.recaptured
    match row.key:
        case "mle":
            return [_build_likelihood_step(sample), _build_mle_step(sample, row)]
        case "exact":
            return build_exact_steps(result, row, "k", recaptured)
        case "wald" | "normal":
            return [_build_symmetric_interval_step(result, row)]
        case "petersen":
            formula = rf"\frac{{Kn}}{{k}} = {_format_ratio(marked, caught, recaptured)}"
        case "chapman":
            formula = rf"\frac{{(K+1)(n+1)}}{{k+1}}-1 = {_format_ratio(marked + 1, caught + 1, recaptured + 1)}-1"
        case "bailey":
            formula = rf"\frac{{K(n+1)}}{{k+1}} = {_format_ratio(marked, caught + 1, recaptured + 1)}"
        case _:
            return build_likelihood_steps(result, row, _build_likelihood_step(sample))
    return [Step(row.explanation, rf"\hat N = {formula} = {format_tex(row.estimate)}")]


def _build_likelihood_step(sample: TwoSample) -> Step:
    marked, caught, recaptured = map(format_tex, (sample.marked, sample.caught, sample.recaptured))
    unmarked_caught = format_tex(sample.caught - sample.recaptured)
    symbolic = format_binomial_ratio(
        [format_binomial("K", "k"), format_binomial("N-K", "n-k")], format_binomial("N", "n")
    )
    numeric = format_binomial_ratio(
        [format_binomial(marked, recaptured), format_binomial(f"N-{marked}", unmarked_caught)],
        format_binomial("N", caught),
    )
    return Step("The chance of k marked among n caught, if K of N are marked:", f"L(N) = {symbolic} = {numeric}")


def _build_mle_step(sample: TwoSample, row: Row) -> Step:
    marked, caught, recaptured = map(format_tex, (sample.marked, sample.caught, sample.recaptured))
    numeric = rf"\lfloor {marked}\times {caught}/{recaptured}\rfloor"
    latex = rf"\hat N = \lfloor Kn/k\rfloor = {numeric} = {format_tex(row.estimate)}"
    return Step("It is highest at Kn/k, rounded down.", latex)


def _build_symmetric_interval_step(result: Result, row: Row) -> Step:
    estimate_row = result.rows[row.estimate_key]
    numeric = rf"{format_tex(estimate_row.estimate)}\pm {result.settings.z:.3g}\times {format_tex(estimate_row.se)}"
    latex = rf"\hat N\pm z\,\text{{SE}} = {numeric} \quad \Rightarrow\ {format_limits(row)}"
    return Step("Go z standard errors each way, but not below the number seen.", latex)


def _format_ratio(first_factor: int, second_factor: int, denominator: int) -> str:
    return format_fraction(rf"{format_tex(first_factor)}\times {format_tex(second_factor)}", format_tex(denominator))


TEACHING = Teaching(SimulatedTwoSample.from_result, build_steps)
