"""The sample simulator and the formula steps of an open population."""

import numpy as np

from engine.designs.open.jolly_seber import estimate_marked
from engine.designs.open.rows import AVERAGE_KEY, JOLLY_SEBER_KEY, POPAN_KEY_PREFIX
from engine.designs.open.sample import OpenDetails
from engine.loglinear.teaching import format_seen_plus_unseen
from engine.reporting.formula_steps import Step, format_fraction, format_limits, format_terms, format_tex
from engine.reporting.teaching import Teaching
from engine.results.estimates import Row
from engine.results.result import Result
from engine.survival.teaching import CJS_STEPS, EncounterSimulator, build_survival_step, get_parameters

_POPAN_STEP = Step(
    "U are present and unmarked, and u of them are caught. B arrive before each occasion.",
    r"u_i\sim\text{Poisson}(U_i\,p_i), \quad U_{i+1} = U_i\,(1-p_i)\,\phi_i+B_{i+1}",
)
_NEVER_CAUGHT_TEX = r"\sum_i B_i(1-p_i)(1-\lambda_i)"


def build_simulator(result: Result) -> EncounterSimulator:
    """The population is every animal that was ever present."""
    sample = result.get_capability(OpenDetails).sample
    encounters, schedule = sample.encounters, sample.schedule
    present = encounters.records.present[:, schedule.sampled_indices]
    other_inputs = {"intervals": schedule.sampled_intervals.tolist()}
    return EncounterSimulator(present, encounters.records.counts, encounters.lost, other_inputs, get_parameters(result))


def build_steps(result: Result, row: Row) -> list[Step]:
    details = result.get_capability(OpenDetails)
    if row.key == JOLLY_SEBER_KEY:
        return _build_jolly_seber_steps(details)
    total_tex = format_seen_plus_unseen(result, row, _NEVER_CAUGHT_TEX)
    total_step = Step("Add those expected never to be caught to the n who were.", total_tex)
    if row.key == AVERAGE_KEY and details.average is not None:
        weights = np.sort(details.average.weights)[::-1]
        weights_tex = format_terms((f"{weight:.2f}" for weight in weights), r",\ ")
        weights_step = Step(
            "Each model lets φ, p and B vary more or less widely, and is weighted by how well it predicts the data.",
            rf"w_m\propto P(\text{{data}}\mid m), \quad w = {weights_tex}",
        )
        interval_step = Step("The posterior's tails give the interval.", format_limits(row))
        return [*CJS_STEPS, _POPAN_STEP, weights_step, total_step, interval_step]

    steps = list(CJS_STEPS)
    if row.key.startswith(POPAN_KEY_PREFIX):
        steps.append(_POPAN_STEP)
    steps.append(build_survival_step(row, row.explanation))
    if row.lower is not None:
        steps += [total_step, Step("The interval is lognormal in the unseen.", format_limits(row))]
    return steps


def _build_jolly_seber_steps(details: OpenDetails) -> list[Step]:
    """Work through the formulas for the interior occasion with the most recaptures."""
    totals = details.totals
    marked = estimate_marked(totals)
    index = 1 + int(totals.m[1:-1].argmax())
    n, m, released, r, z = (format_tex(array[index]) for array in (totals.n, totals.m, totals.R, totals.r, totals.z))
    marked_tex = format_tex(marked[index])
    occasion_name = details.sample.schedule.sampled_names[index]

    marked_fraction = format_fraction(rf"({released}+1)\times {z}", f"{r}+1")
    marked_step = Step(
        f"On “{occasion_name}”, n were caught, m of them marked, and R released. Of those r "
        "were seen again, and z others were seen before and after but not then. The marked numbered:",
        rf"M = m+\frac{{(R+1)\,z}}{{r+1}} = {m}+{marked_fraction} = {marked_tex}",
    )

    size = (totals.n[index] + 1) * marked[index] / (totals.m[index] + 1)
    size_text = "The marked are the same share of the population as of the catch."
    if 0 < size < totals.n[index]:
        size_text += " That is fewer than were caught, so the size is raised to n."
    size_fraction = format_fraction(rf"({n}+1)\times {marked_tex}", f"{m}+1")
    size_step = Step(size_text, rf"N = \frac{{(n+1)\,M}}{{m+1}} = {size_fraction} = {format_tex(size or None)}")

    marked_after_previous = marked[index - 1] - totals.m[index - 1] + totals.R[index - 1]
    survival = marked[index] / marked_after_previous if marked_after_previous else None
    survival_fraction = format_fraction(marked_tex, format_tex(marked_after_previous))
    survival_step = Step(
        "Survival since the occasion before is the share still there of the marked who were at large after it.",
        rf"\phi = \frac{{M_i}}{{M_{{i-1}}-m_{{i-1}}+R_{{i-1}}}} = {survival_fraction} = {format_tex(survival)}",
    )
    return [marked_step, size_step, survival_step]


TEACHING = Teaching(build_simulator, build_steps)
