"""The derivation of a row, as LaTeX formulas with the study's numbers substituted."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from engine.formatting import format_number
from engine.results.estimates import Row
from engine.results.result import Result

_MAX_TERMS = 5


class Step(NamedTuple):
    text: str
    latex: str = ""
    """The typesetter may break a line at " = ", " \\quad " and " \\div", so these must not occur within braces."""


def format_tex(value: float | None) -> str:
    """Return `value` in LaTeX, rounded as `format_number` rounds it."""
    if value is None or math.isnan(value):
        return r"\text{none}"
    if math.isinf(value):
        return r"\infty"
    text = format_number(value)
    if "×" in text:
        mantissa, exponent = f"{value:.2e}".split("e")
        return rf"{mantissa}\times 10^{{{int(exponent)}}}"
    return text.replace(",", "{,}")


def format_fraction(numerator: object, denominator: object) -> str:
    return rf"\frac{{{numerator}}}{{{denominator}}}"


def format_binomial(total: object, chosen: object) -> str:
    # The typesetter cannot parse a \binom that contains braces, as every number from 1,000 does.
    return rf"\left({{{total} \atop {chosen}}}\right)"


def format_binomial_ratio(factors: Sequence[str], divisor: str) -> str:
    """Return a ratio of binomial coefficients on one line, where they stay large and are far quicker to typeset."""
    return " ".join([*factors, rf"\div{divisor}"])


def format_terms(terms: Iterable[str], separator: str = "+") -> str:
    """Join `terms`, with an ellipsis in place of the middle ones if there are more than `_MAX_TERMS`."""
    shown = list(terms)
    if len(shown) > _MAX_TERMS:
        shown = [*shown[: _MAX_TERMS - 2], r"\cdots ", shown[-1]]
    return separator.join(shown)


def format_limits(row: Row, symbol: str = "N") -> str:
    """Return the interval of `row` as an inequality in `symbol`."""
    lower_bound = rf"{format_tex(row.lower)}\le {symbol}"
    if row.upper == math.inf:
        return lower_bound
    return rf"{lower_bound}\le {format_tex(row.upper)}"


def build_likelihood_steps(result: Result, row: Row, likelihood: Step) -> list[Step]:
    """Return the steps of a row that follows from L(N) in the same way in every design, or none for any other row.

    `likelihood` is the design's step that defines L(N).
    """
    cutoff = f"{result.settings.cutoff:.4g}"
    conclusion = rf" \quad \Rightarrow\ {format_limits(row)}"
    match row.key:
        case "mle":
            text = "The estimate is the N that makes it highest."
            latex = rf"\hat N = \arg\max L(N) = {format_tex(row.estimate)}"
        case "likelihood":
            text = "Keep every N that reaches the cutoff."
            latex = format_fraction("L(N)", r"L(\hat N)") + rf"\ge {cutoff}{conclusion}"
        case "widened":
            text = (
                "Divide the log-likelihood by Pearson's chi-square over its degrees of freedom, then apply the cutoff. "
                "On one degree of freedom the divisor is capped."
            )
            latex = format_fraction(r"\log L(N)-\log L(\hat N)", r"\chi^2/\text{df}") + rf"\ge\log {cutoff}{conclusion}"
        case _:
            posterior_steps = _build_posterior_steps(result, row)
            return [likelihood, *posterior_steps] if posterior_steps else []
    return [likelihood, Step(text, latex)]


def _build_posterior_steps(result: Result, row: Row) -> list[Step]:
    confidence = result.settings.confidence
    estimate = format_tex(row.estimate)
    posterior = Step(
        f"Multiply by the prior ({result.settings.prior.describe()}), and scale to a sum of 1.",
        r"P(N\mid\text{data}) = " + format_fraction(r"\pi(N)\,L(N)", r"\sum_M\pi(M)\,L(M)"),
    )
    interval_probability = rf"P({format_limits(row)}\mid\text{{data}})\ge {confidence:g}"
    match row.key:
        case "posterior-mode":
            return [posterior, Step("The mode is the most probable N.", rf"\text{{mode}} = {estimate}")]
        case "posterior-median":
            latex = rf"P(N\le x\mid\text{{data}})\ge 0.5 \quad \Rightarrow\ x = {estimate}"
            return [posterior, Step("The median is the least x that reaches a half.", latex)]
        case "posterior-mean":
            return [posterior, Step("The mean:", rf"\sum_N N\,P(N\mid\text{{data}}) = {estimate}")]
        case "credible":
            tail = (1 - confidence) / 2
            text = f"The ends are where the running sum reaches {tail:.6g} and {1 - tail:.6g}."
            return [Step(text, interval_probability)]
        case "hpd":
            return [Step("Take sizes from the most probable down.", interval_probability)]
    return []


def build_exact_steps(result: Result, row: Row, statistic: str, observed: float) -> list[Step]:
    """Return the steps of an equal-tailed exact interval. `statistic` is the symbol whose value is `observed`."""
    tail = (1 - result.settings.confidence) / 2
    lower_tail = rf"P({statistic}\le {format_tex(observed)}\mid N)>{tail:.6g}"
    upper_tail = rf"P({statistic}\ge {format_tex(observed)}\mid N)>{tail:.6g}"
    latex = rf"{lower_tail}\ \text{{and}} \quad {upper_tail} \quad \Rightarrow\ {format_limits(row)}"
    return [Step("Keep every N under which the result lies in neither tail.", latex)]
