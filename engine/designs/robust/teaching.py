"""The sample simulator and the formula steps of the robust design."""

from engine.designs.robust.rows import EMIGRATION_KEY_PREFIX, HEADLINE_KEY
from engine.designs.robust.sample import RobustFit
from engine.reporting.formula_steps import Step, format_limits, format_tex
from engine.reporting.teaching import Teaching
from engine.results.estimates import Row
from engine.results.result import Result
from engine.survival.teaching import (
    CJS_STEPS,
    EncounterSimulator,
    build_survival_step,
    format_series_tex,
    get_parameters,
)

_SESSION_STEP = Step(
    "An animal that is present is caught on occasion j with chance p. Its chance of being caught in the session:",
    r"p^* = 1-\prod_j (1-p_j)",
)


def build_simulator(result: Result) -> EncounterSimulator:
    """The population is the animals that were present in the last session."""
    sample = result.get_capability(RobustFit).sample
    data = sample.data
    records = data.encounters.records
    other_inputs = {"session_lengths": data.lengths.tolist(), "intervals": sample.schedule.sampled_intervals.tolist()}
    return EncounterSimulator(
        records.present,
        records.counts,
        data.encounters.lost,
        other_inputs,
        get_parameters(result),
        first_counted_occasion=int(data.first_occasions[-1]),
    )


def build_steps(result: Result, row: Row) -> list[Step]:
    if not row.series:
        return []
    if row.key == HEADLINE_KEY:
        return _build_headline_steps(result, row)
    if row.key.startswith(EMIGRATION_KEY_PREFIX):
        return _build_kendall_steps(row)
    if row.key in ("M0", "Mt"):
        size_step = Step(
            "B recruits arrive before each session, and those first caught are Poisson. That gives the sizes.",
            rf"N_{{t+1}} = \phi_t N_t+B_{{t+1}}, \quad \hat N = {format_series_tex(row, 'size')}",
        )
        return [_SESSION_STEP, *CJS_STEPS, build_survival_step(row, row.explanation), size_step]
    presence_step = Step("A living animal is away with chance γ, so between sessions p stands for:", r"(1-\gamma)\,p^*")
    return [_SESSION_STEP, presence_step, *CJS_STEPS, build_survival_step(row, row.explanation)]


def _build_headline_steps(result: Result, row: Row) -> list[Step]:
    assert row.estimate is not None
    seen = result.get_capability(RobustFit).sample.data.totals.n[-1]
    beta, sigma = (format_tex(result.quantities[key].estimate) for key in ("trap-response", "heterogeneity"))
    steps = [
        Step(
            "Capture depends on the occasion, on whether the animal was caught earlier in the session (b = 1), and on "
            "its own normal effect z. All the sessions share β and σ.",
            rf"\text{{logit}}\,p = \alpha_{{tj}}+\beta\,b+\sigma z, \quad "
            rf"\hat\beta = {beta}, \quad \hat\sigma = {sigma}",
        ),
        Step(
            "Averaged over z, that gives the chance of being caught at all in a session. In the last, n were caught.",
            rf"\hat N = \frac{{n}}{{p^*}} = \frac{{{format_tex(seen)}}}{{{format_tex(seen / row.estimate)}}} = "
            f"{format_tex(row.estimate)}",
        ),
        Step("The posterior's tails give the model's interval.", format_limits(row)),
        Step("Likewise for every session:", rf"\hat N = {format_series_tex(row, 'size')}"),
    ]
    if any(series.key == "recruits" for series in row.series):
        recruits_tex = rf"B_t = N_{{t+1}}-\phi_t N_t, \quad \hat B = {format_series_tex(row, 'recruits')}"
        steps += [
            build_survival_step(row, "Survival follows from how many of the marked are caught in later sessions."),
            Step("The recruits are those present who did not survive from the session before.", recruits_tex),
        ]
    return steps


def _build_kendall_steps(row: Row) -> list[Step]:
    steps = [
        Step(
            "In a session of k occasions, n of the N that are present are caught, y times in all.",
            rf"L_t = \frac{{N!}}{{(N-n)!}}\,p^y(1-p)^{{kN-y}}, \quad \hat N = {format_series_tex(row, 'size')}",
        ),
        _SESSION_STEP,
        build_survival_step(row, row.explanation),
    ]
    if any(series.key == "emigration" for series in row.series):
        leaving, staying_away = (
            next((entry.estimate for entry in series.entries if entry), None)
            for series in row.series
            if series.key in ("emigration", "staying_away")
        )
        text = "A survivor that was present leaves with chance γ″, and one that was away stays away with chance γ′."
        steps.append(Step(text, rf"\gamma'' = {format_tex(leaving)}, \quad \gamma' = {format_tex(staying_away)}"))
    return steps


TEACHING = Teaching(build_simulator, build_steps)
