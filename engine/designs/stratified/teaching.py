"""Two samples in strata in the Population and Working views."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from engine.designs.stratified.darroch import DarrochEstimate
from engine.designs.stratified.pooling import pool_strata
from engine.designs.stratified.run import RunEstimate, estimate_run
from engine.designs.stratified.simulation import simulate_strata
from engine.designs.stratified.strata import Strata
from engine.progress import NO_PROGRESS
from engine.reporting.formula_steps import Step, format_fraction, format_limits, format_terms, format_tex
from engine.reporting.teaching import Teaching
from engine.results.estimates import Row
from engine.results.result import Result
from engine.simulation.violations import AssumptionViolations


@dataclass(frozen=True, eq=False)
class SimulatedStrata:
    """A `SampleSimulator` that is extended by catching one more individual."""

    strata: Strata
    run: RunEstimate
    extra_sampling_label = "Catch one more"

    @classmethod
    def from_result(cls, result: Result) -> Self:
        strata = result.get_capability(Strata)
        run = result.find_capability(RunEstimate)
        if run is None:
            # With no recaptures there is no fit, so the simulation takes its rates from data that have one.
            recaptured = np.zeros_like(strata.recaptured)
            recaptured[strata.marked.argmax(), strata.unmarked.argmax()] = 1
            run = estimate_run(replace(strata, recaptured=recaptured), (), result.settings.confidence, NO_PROGRESS)
        return cls(strata, run)

    @property
    def counts_by_category(self) -> dict[str, int]:
        recaptured = int(self.strata.recaptured.sum())
        return {
            "Marked only": int(self.strata.marked.sum()) - recaptured,
            "Marked and caught": recaptured,
            "Caught only": int(self.strata.unmarked.sum()),
        }

    @property
    def inputs(self) -> dict[str, Any]:
        strata = self.strata
        return {
            "marked": strata.marked.tolist(),
            "unmarked": np.where(strata.is_counted, strata.unmarked, np.array(None)).tolist(),
            "recaptured": strata.recaptured.astype(np.int64).tolist(),
            "strata": strata.release_names,
            "recovery_strata": strata.recovery_names,
        }

    def resample(self, true_size: int, generator: Generator) -> Self:
        return replace(self, strata=simulate_strata(self.run, true_size, AssumptionViolations(), generator))

    def with_extra_sampling(self, true_size: int, generator: Generator) -> Self:
        strata = self.strata
        unmarked_shares = np.maximum(self.run.sizes[1] - self.run.marked_passing, 1e-9)
        # The individuals not yet caught, by recovery stratum: a row for each release, and one for the unmarked.
        available = np.vstack(
            [
                (strata.marked - strata.recaptured_by_release)[:, None] * self.run.movement,
                max(true_size - strata.seen, 0) * unmarked_shares / unmarked_shares.sum(),
            ]
        )
        available[:, ~strata.is_counted] = 0
        if not available.any():
            return self
        catch = generator.multinomial(1, available.ravel() / available.sum()).reshape(available.shape)
        return replace(
            self,
            strata=replace(strata, recaptured=strata.recaptured + catch[:-1], unmarked=strata.unmarked + catch[-1]),
        )


def build_steps(result: Result, row: Row) -> list[Step]:
    match row.key:
        case "hierarchical":
            return _build_hierarchical_steps(result.get_capability(RunEstimate), row)
        case "darroch":
            return _build_darroch_steps(result, row)
    pooled = pool_strata(result.get_capability(Strata))
    counts = [float(pooled.marked), float(pooled.caught), float(pooled.observed)]
    totals = ", \\quad ".join(f"{symbol} = {format_tex(count)}" for symbol, count in zip("Knk", counts, strict=True))
    formula, suffix = r"\frac{Kn}{k}", ""
    if row.key == "chapman":
        formula, suffix, counts = r"\frac{(K+1)(n+1)}{k+1}", "-1", [count + 1 for count in counts]
    marked, caught, recaptured = map(format_tex, counts)
    ratio = format_fraction(rf"{marked}\times {caught}", recaptured)
    return [
        Step("Add up the marked K, the caught n and the recaptured k over all the strata.", totals),
        Step(row.explanation, rf"\hat N = {formula}{suffix} = {ratio}{suffix} = {format_tex(row.estimate)}"),
    ]


def _build_hierarchical_steps(run: RunEstimate, row: Row) -> list[Step]:
    strata = run.strata
    peak = int(strata.unmarked.argmax())
    unmarked, efficiency = strata.unmarked[peak], run.efficiencies[1, peak]
    ratio = format_fraction(format_tex(unmarked), format_tex(efficiency))
    return [
        Step(
            "Stratum j has the efficiency p. Of n marked in release i, a fraction θ pass in stratum j, and M are "
            "recaptured there. Of U unmarked that pass, u are caught.",
            r"E(M_{ij}) = n_i\,\theta_{ij}\,p_j, \quad E(u_j) = U_j\,p_j",
        ),
        Step(
            "The strata share information: each has a level in common, a smooth trend and an error of its own. The "
            "recaptures of a stratum that is far out of line are treated as faulty.",
            r"\text{logit}\ p_j = \mu + f(j) + \epsilon_j",
        ),
        Step(
            f"Each catch is scaled up by its efficiency. For the largest, in stratum {strata.recovery_names[peak]}:",
            rf"U_j\approx\frac{{u_j}}{{p_j}} = {ratio} = {format_tex(unmarked / efficiency)}",
        ),
        Step(
            "Add the strata and the marked in each of 4,000 draws from the posterior, and take the median.",
            rf"\hat N = \sum_i n_i+\sum_j U_j = {format_tex(row.estimate)}, \quad {format_limits(row)}",
        ),
    ]


def _build_darroch_steps(result: Result, row: Row) -> list[Step]:
    seen, estimate = format_tex(result.seen), format_tex(row.estimate)
    terms = format_terms(map(format_tex, result.get_capability(DarrochEstimate).unseen_by_release.round()))
    return [
        Step(
            "In release stratum i there are v unmarked for each marked. The likelihood finds the v, none below 0, "
            "with which the recaptures M best predict the unmarked catches u.",
            r"u_j\approx\sum_i M_{ij}\,v_i",
        ),
        Step(
            "For each of the ψ marked that were not seen again, v unmarked were not seen either.",
            rf"\hat N = \text{{seen}}+\sum_i\psi_i v_i = {seen}+{terms} = {estimate}",
        ),
    ]


TEACHING = Teaching(SimulatedStrata.from_result, build_steps)
