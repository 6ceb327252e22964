"""Frequencies for the Population and Working views: a sample that can be redrawn, and each row's formulas."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from engine.designs.frequencies.analysis import FrequencyDetails
from engine.designs.frequencies.estimators import compute_ace_terms, compute_jackknife_weights
from engine.designs.frequencies.frequency_table import FrequencyTable
from engine.designs.frequencies.gamma_poisson import CVS
from engine.designs.frequencies.simulation import compute_poisson_probabilities, estimate_sighting_rate
from engine.designs.frequencies.truncated import TruncatedFit
from engine.formatting import format_number
from engine.reporting.formula_steps import Step, format_fraction, format_limits, format_tex
from engine.reporting.teaching import Teaching, build_labelled_counts
from engine.results.estimates import Row
from engine.results.result import Result

_EXTRA_EFFORT = 0.1
_MAX_CATEGORIES = 6
_DIVIDE_TEXT = "Divide by the probability of being seen."


@dataclass(frozen=True)
class FrequencySampleSimulator:
    frequencies: Mapping[int, int]
    rate: float
    extra_sampling_label = "Sample 10% more"

    @property
    def counts_by_category(self) -> dict[str, int]:
        counts = [0] * min(max(self.frequencies, default=1), _MAX_CATEGORIES)
        for times, count in self.frequencies.items():
            counts[min(times, _MAX_CATEGORIES) - 1] += count
        return build_labelled_counts(counts, "Seen {}×", "Seen {}× or more")

    @property
    def inputs(self) -> dict[str, Any]:
        return {"frequencies": self.frequencies}

    def resample(self, true_size: int, generator: Generator) -> Self:
        return self._add_sightings({0: true_size}, self.rate, generator)

    def with_extra_sampling(self, true_size: int, generator: Generator) -> Self:
        unseen = true_size - sum(self.frequencies.values())
        return self._add_sightings({0: unseen, **self.frequencies}, _EXTRA_EFFORT * self.rate, generator)

    def _add_sightings(self, frequencies: Mapping[int, int], rate: float, generator: Generator) -> Self:
        """Give each individual in `frequencies`, which includes f_0, a Poisson number of further sightings."""
        probabilities = compute_poisson_probabilities(np.array(rate), round(3 * rate) + 20)
        probabilities /= probabilities.sum()
        updated = Counter[int]()
        for times, count in frequencies.items():
            for extra_times, extra_count in enumerate(generator.multinomial(count, probabilities).tolist()):
                updated[times + extra_times] += extra_count
        return replace(self, frequencies={times: count for times, count in updated.items() if times and count})


def build_simulator(result: Result) -> FrequencySampleSimulator:
    table = result.get_capability(FrequencyDetails).table
    size = result.assumed_size or 2 * result.headline.lower
    return FrequencySampleSimulator(table.frequencies, estimate_sighting_rate(table.seen, size))


def build_steps(result: Result, row: Row) -> list[Step]:
    details = result.get_capability(FrequencyDetails)
    if row.key == "uneven":
        return _build_gamma_poisson_steps(details, row)
    if not math.isfinite(row.estimate or 0):
        return []
    steps = _build_estimate_steps(details, row)
    if row.lower is None:
        return steps
    text = "The interval is from the profile likelihood."
    if row.se is not None:
        text = f"The interval is lognormal in the number unseen, with a standard error of {format_number(row.se)}."
    return [*steps, Step(text, format_limits(row))]


def _build_estimate_steps(details: FrequencyDetails, row: Row) -> list[Step]:
    table = details.table
    for fit in details.fits:
        if fit.key == row.key:
            return _build_truncated_steps(fit, row)
    if row.key == "chao":
        return [_build_chao_step(table, row)]
    if row.key == "zelterman":
        return _build_zelterman_steps(table, row)
    if row.key == "ace":
        return _build_ace_steps(table, row)
    return [_build_jackknife_step(table, row)]


def _build_size_step(text: str, formula: str, row: Row) -> Step:
    return Step(text, rf"\hat N = {formula} = {format_tex(row.estimate)}")


def _build_chao_step(table: FrequencyTable, row: Row) -> Step:
    n, f1, f2 = format_tex(table.seen), format_tex(table[1]), format_tex(table[2])
    if table[2]:
        text = "Add an estimate of the unseen from f₁, those seen once, and f₂, those seen twice."
        symbols = format_fraction("f_1^2", "2f_2")
        numbers = format_fraction(f"{f1}^2", rf"2\times {f2}")
    else:
        text = "Nobody was seen twice, so use the bias-corrected form, with f₁ those seen once."
        symbols = format_fraction("f_1(f_1-1)", 2)
        numbers = format_fraction(f"{f1}({f1}-1)", 2)
    return _build_size_step(text, f"n+{symbols} = {n}+{numbers}", row)


def _build_zelterman_steps(table: FrequencyTable, row: Row) -> list[Step]:
    rate = format_tex(2 * table[2] / table[1] if table[1] else math.inf)
    numbers = format_fraction(format_tex(table.seen), f"1-e^{{-{rate}}}")
    return [
        Step(
            "The rate of sighting, from those seen once and twice:",
            rf"\lambda = {format_fraction('2f_2', 'f_1')} = {rate}",
        ),
        _build_size_step(_DIVIDE_TEXT, r"\frac{n}{1-e^{-\lambda}} = " + numbers, row),
    ]


def _build_ace_steps(table: FrequencyTable, row: Row) -> list[Step]:
    if not table[1]:
        return [_build_size_step("Nobody was seen just once, so none are taken to be unseen.", "n", row)]
    terms = compute_ace_terms(table.rare_frequencies)
    coverage = f"C = 1-{format_fraction('f_1', 'R')} = {format_tex(float(terms.coverage))}"
    ratio = format_fraction(r"m\sum j(j-1)f_j", "CR(R-1)")
    squared_cv = rf"\gamma^2 = \max\left({ratio}-1,0\right) = {format_tex(float(terms.squared_cv))}"
    return [
        Step(
            "Among the m seen up to ten times, with R sightings, find the coverage and the variation.",
            rf"{coverage}, \quad {squared_cv}",
        ),
        _build_size_step("Scale those up, and add the rest.", "n-m+" + format_fraction(r"m+f_1\gamma^2", "C"), row),
    ]


def _build_jackknife_step(table: FrequencyTable, row: Row) -> Step:
    order = int(row.key.removeprefix("jackknife-"))
    symbols, numbers = "n", format_tex(table.seen)
    for j, weight in enumerate(compute_jackknife_weights(order), 1):
        sign = "+" if weight > 0 else "-"
        coefficient = "" if abs(weight) == 1 else abs(weight)
        symbols += f"{sign}{coefficient}f_{j}"
        numbers += f"{sign}{format_tex(abs(weight) * table[j])}"
    text = "Correct the number seen by how many were seen only a few times."
    return _build_size_step(text, f"{symbols} = {numbers}", row)


def _build_truncated_steps(fit: TruncatedFit, row: Row) -> list[Step]:
    n, sightings, t = format_tex(fit.table.seen), format_tex(fit.table.sighting_count), format_tex(fit.t)
    if fit.key == "geometric":
        numbers = format_fraction(rf"{n}\times {sightings}", f"{sightings}-{n}")
        formula = f"{format_fraction('nS', 'S-n')} = {numbers}"
        return [_build_size_step("With S sightings of n individuals:", formula, row)]
    if fit.key == "poisson":
        truncated_mean = format_fraction(r"\lambda", r"1-e^{-\lambda}")
        fit_step = Step(
            "Find the rate at which those seen have the mean count that they had.",
            rf"{truncated_mean} = {format_fraction(sightings, n)} \quad \Rightarrow\ \lambda = {t}",
        )
    else:
        probability = r"P(j) = \binom{j+1/a-1}{j}(1-e^{-at})^j\,e^{-t}"
        fit_step = Step(
            "Fit by maximum likelihood, where a is the squared coefficient of variation of the rates.",
            rf"{probability}, \quad a = {format_tex(fit.a)}, \quad t = {t}",
        )
    formula = f"{format_fraction('n', '1-P(0)')} = {format_fraction(n, f'1-e^{{-{t}}}')}"
    return [fit_step, _build_size_step(_DIVIDE_TEXT, formula, row)]


def _build_gamma_poisson_steps(details: FrequencyDetails, row: Row) -> list[Step]:
    table = details.table
    if not table.has_repeats:
        text = "Nobody was seen twice. Rule out each N at which all n sightings would be this unlikely to differ."
        return [Step(text, rf"P = e^{{-n(n-1)/(2N)}} \quad \Rightarrow\ {format_limits(row)}")]
    rare_count = float(table.rare_frequencies.sum())
    odds = ((row.estimate or 0) - table.seen) / max(rare_count, 1)
    ratio = format_fraction(r"(j+1)\,P(j+1)", "P(j)")
    return [
        Step(
            "If rates of sighting vary with a coefficient v, these ratios lie on a line. Fit it up to j = 9.",
            rf"{ratio} = r\,(1+jv^2), \quad P(v=0\mid\text{{data}}) = {details.cv_probabilities[0]:.2f},"
            rf" \quad \text{{mean }}v = {details.cv_probabilities @ CVS:.2f}",
        ),
        _build_size_step(
            "Follow the line back to j = 0. With m seen up to ten times and v at most 1, the posterior median is:",
            r"n+m\,\frac{P(0)}{P(1)+\cdots +P(10)} = "
            rf"{format_tex(table.seen)}+{format_tex(rare_count)}\times {format_tex(odds)}",
            row,
        ),
        Step("The interval takes in the posterior's, for v up to 2, and Chao's.", format_limits(row)),
    ]


TEACHING = Teaching(build_simulator, build_steps)
