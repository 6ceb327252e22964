"""Repeated samples in the Population and Working views."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from engine.designs.schnabel.analysis import RepeatedSamples
from engine.reporting.formula_steps import (
    Step,
    build_likelihood_steps,
    format_binomial,
    format_binomial_ratio,
    format_fraction,
    format_limits,
    format_terms,
    format_tex,
)
from engine.reporting.teaching import Teaching, build_labelled_counts
from engine.results.estimates import Row
from engine.results.result import Result
from engine.simulation.animals import simulate_recaptures
from engine.simulation.sampling import Counts, draw_weighted
from engine.simulation.violations import AssumptionViolations

_NOTATION = "At each visit, M marked are at large, c are caught and r of those are marked."
_Visits = list[tuple[int, int, int]]
"""M, c and r for each visit."""


@dataclass(frozen=True)
class SimulatedVisits:
    """A `SampleSimulator` that is extended by one more visit, with a catch of the mean size."""

    caught: Counts
    recaptured: Counts
    released: Counts
    extra_sampling_label = "One more visit"

    @classmethod
    def from_result(cls, result: Result) -> Self:
        sample = result.get_capability(RepeatedSamples)
        return cls(sample.caught, sample.recaptured, sample.released)

    @property
    def counts_by_category(self) -> dict[str, int]:
        return build_labelled_counts(
            (self.caught - self.recaptured).tolist(), "New on visit {}", "New from visit {} on"
        )

    @property
    def inputs(self) -> dict[str, Any]:
        return {"caught": self.caught, "recaptured": self.recaptured, "released": self.released}

    def resample(self, true_size: int, generator: Generator) -> Self:
        (recaptured,) = simulate_recaptures(true_size, self.caught, AssumptionViolations(), 1, generator)
        return replace(self, recaptured=recaptured, released=self.caught)

    def with_extra_sampling(self, true_size: int, generator: Generator) -> Self:
        marked = (self.released - self.recaptured).sum()
        unmarked = true_size - (self.caught - self.recaptured).sum()
        catch_size = min(max(round(self.caught.mean()), 1), int(marked + unmarked))
        recaptured = draw_weighted(np.array([[marked], [unmarked]]), np.ones(2), catch_size, generator)[0, 0]
        return replace(
            self,
            caught=np.append(self.caught, catch_size),
            recaptured=np.append(self.recaptured, recaptured),
            released=np.append(self.released, catch_size),
        )


def build_steps(result: Result, row: Row) -> list[Step]:
    """Return the formula steps of `row`. Visits with M = 0 or c = 0 contribute nothing, and are omitted."""
    sample = result.get_capability(RepeatedSamples)
    counts = zip(sample.marked_at_large.tolist(), sample.caught.tolist(), sample.recaptured.tolist(), strict=True)
    visits = [(m, c, r) for m, c, r in counts if m and c]
    if row.key == "schnabel":
        symbolic = format_fraction(r"\sum cM", r"\sum r+1")
        numerator = format_terms(rf"{format_tex(c)}\times {format_tex(m)}" for m, c, _ in visits)
        denominator = f"{format_tex(sample.recapture_count)}+1"
        interval_text = "Poisson limits on the recaptures give the interval."
    elif row.key == "schumacher":
        symbolic = format_fraction(r"\sum cM^2", r"\sum rM")
        numerator = format_terms(rf"{format_tex(c)}\times {format_tex(m)}^2" for m, c, _ in visits)
        denominator = format_terms(rf"{format_tex(r)}\times {format_tex(m)}" for m, _, r in visits)
        interval_text = "Student's t limits on the slope give the interval."
    else:
        return build_likelihood_steps(result, row, _build_likelihood_step(visits))
    numeric = format_fraction(numerator, denominator)
    steps = [Step(_NOTATION, rf"\hat N = {symbolic} = {numeric} = {format_tex(row.estimate)}")]
    if row.lower is not None:
        steps.append(Step(interval_text, format_limits(row)))
    return steps


def _build_likelihood_step(visits: _Visits) -> Step:
    factors = [_format_factor(format_tex(m), format_tex(c - r), format_tex(c)) for m, c, r in visits]
    if len(factors) > 2:
        factors = [factors[0], r"\cdots", factors[-1]]
    numeric = r" \quad \times ".join(factors)
    return Step(_NOTATION, rf"L(N)\propto\prod {_format_factor('M', 'c-r', 'c')} = {numeric}")


def _format_factor(marked: str, unmarked_caught: str, caught: str) -> str:
    return format_binomial_ratio([format_binomial(f"N-{marked}", unmarked_caught)], format_binomial("N", caught))


TEACHING = Teaching(SimulatedVisits.from_result, build_steps)
