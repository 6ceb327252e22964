"""Removal for the Population and Working views: a sample that can be redrawn, and each row's formulas."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from engine.designs.removal import messages
from engine.designs.removal.likelihood import RemovalLikelihood
from engine.designs.removal.regressions import DeLuryRegression, LeslieRegression, Regression
from engine.designs.removal.unequal_effort import UnequalEffortLikelihood
from engine.numerics.arrays import FloatArray
from engine.reporting.formula_steps import (
    Step,
    build_likelihood_steps,
    format_binomial,
    format_fraction,
    format_limits,
    format_terms,
    format_tex,
)
from engine.reporting.teaching import Teaching, build_labelled_counts
from engine.results.estimates import Row
from engine.results.result import Result
from engine.simulation.animals import simulate_removals
from engine.simulation.sampling import Counts
from engine.simulation.violations import AssumptionViolations


@dataclass(frozen=True)
class RemovalSampleSimulator:
    caught: Counts
    capture_probability: float
    effort: FloatArray
    """Relative to an average pass."""
    extra_sampling_label = "One more pass"

    @property
    def counts_by_category(self) -> dict[str, int]:
        return build_labelled_counts(self.caught.tolist(), "Pass {}", "From pass {} on")

    @property
    def inputs(self) -> dict[str, Any]:
        if (self.effort == 1).all():
            return {"caught": self.caught}
        return {"caught": self.caught, "effort": self.effort}

    def resample(self, true_size: int, generator: Generator) -> Self:
        (caught,) = simulate_removals(
            true_size, self.caught.size, self.capture_probability, AssumptionViolations(), 1, generator, self.effort
        )
        return replace(self, caught=caught)

    def with_extra_sampling(self, true_size: int, generator: Generator) -> Self:
        catch = generator.binomial(true_size - self.caught.sum(), self.capture_probability)
        return replace(self, caught=np.append(self.caught, catch), effort=np.append(self.effort, 1))


def build_simulator(result: Result) -> RemovalSampleSimulator:
    likelihood = result.likelihood
    if not isinstance(likelihood, RemovalLikelihood):
        raise messages.WEIGHTS_ARE_NOT_INDIVIDUALS.build()
    size = min(float(likelihood.mle), result.assumed_size or 2 * result.seen)
    p = float(likelihood.estimate_capture_probability(size))
    return RemovalSampleSimulator(likelihood.caught.astype(np.int64), p, likelihood.effort)


def build_steps(result: Result, row: Row) -> list[Step]:
    for regression_type in (LeslieRegression, DeLuryRegression):
        if row.key == regression_type.key:
            return _build_regression_steps(result.get_capability(regression_type), row)
    likelihood = result.likelihood
    if not isinstance(likelihood, RemovalLikelihood):
        return []
    if row.key == "carle-strub":
        return [_build_statistics_step(likelihood), *_build_carle_strub_steps(likelihood, row)]
    if row.key == "falling":
        return _build_heterogeneity_steps(likelihood, row)
    if isinstance(likelihood, UnequalEffortLikelihood):
        return build_likelihood_steps(result, row, _build_unequal_effort_step(likelihood))
    likelihood_step = _build_equal_effort_step(likelihood)
    return [_build_statistics_step(likelihood), *build_likelihood_steps(result, row, likelihood_step)]


def _build_regression_steps(regression: Regression, row: Row) -> list[Step]:
    if not math.isfinite(row.estimate or 0):
        return []
    a, q = format_tex(float(regression.a)), format_tex(float(regression.q))
    if isinstance(regression, LeslieRegression):
        variables = "catch per unit of effort against K, the catch before that pass"
        line = r"c_i/e_i = a-q\,K_i"
        size = f"{format_fraction('a', 'q')} = {format_fraction(a, q)}"
        interval_text = "Keep every N at which the line is within t standard errors of zero (Fieller's interval)."
    else:
        variables = "log catch per unit of effort against E, the effort before that pass"
        line = r"\log(c_i/e_i) = a-q\,E_i"
        size = f"{format_fraction('e^a', 'q')} = {format_fraction(f'e^{{{a}}}', q)}"
        interval_text = "The interval reaches t standard errors each way on the scale of log N."
    steps = [
        Step(f"By least squares, fit {variables}.", rf"{line}, \quad a = {a}, \quad q = {q}"),
        Step("At the start, catch per unit of effort is q times N.", rf"\hat N = {size} = {format_tex(row.estimate)}"),
    ]
    if row.lower is not None:
        steps.append(Step(interval_text, format_limits(row)))
    return steps


def _compute_statistics(likelihood: RemovalLikelihood) -> tuple[float, float]:
    """Return T and X, the sufficient statistics for equal effort."""
    later_pass_counts = np.arange(likelihood.pass_count)[::-1]
    return float(likelihood.total_catch), float(likelihood.caught @ later_pass_counts)


def _build_statistics_step(likelihood: RemovalLikelihood) -> Step:
    total, x = _compute_statistics(likelihood)
    return Step(
        "Add up the k catches, and again with each weighted by the passes still to come.",
        rf"T = \sum c_i = {format_tex(total)}, \quad X = \sum(k-i)\,c_i = {format_tex(x)}",
    )


def _build_equal_effort_step(likelihood: RemovalLikelihood) -> Step:
    k = likelihood.pass_count
    total, x = _compute_statistics(likelihood)
    t = format_tex(total)
    escapes = f"{k}N-{format_tex(x + total)}"
    p = format_fraction(t, f"{k}N-{format_tex(x)}")
    return Step(
        "Each pass catches a share p of what is left, and p is put at its best for each N.",
        rf"L(N)\propto {format_binomial('N', t)}\,p^{{{t}}}(1-p)^{{{escapes}}}, \quad p = \frac{{T}}{{kN-X}} = {p}",
    )


def _build_unequal_effort_step(likelihood: UnequalEffortLikelihood) -> Step:
    binomial = format_binomial("N", format_tex(float(likelihood.total_catch)))
    exposure = f"{likelihood.pass_count}N-{format_tex(float(likelihood.effort @ likelihood.caught.cumsum()))}"
    factors = (
        rf"(1-e^{{-{format_tex(effort)}q}})^{{{format_tex(catch)}}}"
        for catch, effort in zip(likelihood.caught.tolist(), likelihood.effort.tolist(), strict=True)
    )
    return Step(
        "With efforts scaled to a mean of 1, a pass catches a share 1 − exp(−qe) of what is left, and q is put at its "
        "best for each N.",
        rf"L(N)\propto {binomial}\,e^{{-q({exposure})}} \quad \times " + format_terms(factors, r" \quad \times "),
    )


def _build_carle_strub_steps(likelihood: RemovalLikelihood, row: Row) -> list[Step]:
    k = likelihood.pass_count
    total, x = _compute_statistics(likelihood)
    ratio = format_fraction("N+1", f"N-{format_tex(total)}+1")
    factor = format_fraction(f"{k}N-{format_tex(x + total)}+{k + 1}-i", f"{k}N-{format_tex(x)}+{k + 2}-i")
    condition = rf"{ratio}\prod_{{i=1}}^{{{k}}}{factor}<1"
    steps = [Step("Take the least N at which:", rf"{condition} \quad \Rightarrow\ \hat N = {format_tex(row.estimate)}")]
    if row.lower is not None:
        text = "The interval is lognormal in the number unseen, with Zippin's standard error."
        steps.append(Step(text, format_limits(row)))
    return steps


def _build_heterogeneity_steps(likelihood: RemovalLikelihood, row: Row) -> list[Step]:
    text = "If catchability varies with a coefficient v, and a share S is left at the end, then after pass i"
    effort_fraction = f"i/{likelihood.pass_count}"
    if isinstance(likelihood, UnequalEffortLikelihood):
        text += ", when a share u of the effort is spent"
        effort_fraction = "u_i"
    size = format_fraction(format_tex(float(likelihood.total_catch)), "1-S")
    return [
        Step(f"{text}:", rf"S_i = \left(1+(S^{{-v^2}}-1)\,{effort_fraction}\right)^{{-1/v^2}}"),
        Step(
            "Over the posterior of v and S, the median and the interval are:",
            rf"\hat N = {size} = {format_tex(row.estimate)}, \quad {format_limits(row)}",
        ),
    ]


TEACHING = Teaching(build_simulator, build_steps)
