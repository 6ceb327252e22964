"""The sample simulator and the formula steps of overlapping lists."""

from engine.formatting import format_list
from engine.lincoln_petersen import teaching as two_samples
from engine.lincoln_petersen.analysis import TwoSample
from engine.loglinear.headline import FULL_MODEL_KEY
from engine.loglinear.records import Records
from engine.loglinear.teaching import HistorySimulator, build_model_steps, format_seen_plus_unseen
from engine.reporting.formula_steps import Step, format_limits, format_terms
from engine.reporting.teaching import Teaching
from engine.results.estimates import Row
from engine.results.result import Result

_EXPECTED_COUNT = "The expected number with a pattern x, in which each list has a 1 or a 0"
_MAIN_EFFECTS_TEX = r"\log\mu = g+\sum\lambda_i x_i"


def build_simulator(result: Result) -> HistorySimulator:
    return HistorySimulator.from_result(result, ("On just {}", "On {} or more"), "One more list")


def build_steps(result: Result, row: Row) -> list[Step]:
    if result.find_capability(TwoSample) and (two_sample_steps := two_samples.build_steps(result, row)):
        return two_sample_steps
    if row.key == FULL_MODEL_KEY:
        model_tex = _MAIN_EFFECTS_TEX + r"+\sum\lambda_{ij}x_i x_j+\sum\lambda_{ijk}x_i x_j x_k"
        total_tex = format_seen_plus_unseen(result, row, "e^{g}")
        return [
            Step(f"{_EXPECTED_COUNT}:", model_tex),
            Step("Take the posterior median of the number on no list.", total_tex),
            Step("The posterior's tails give the interval.", format_limits(row)),
        ]
    return build_model_steps(result, row, _build_hierarchical_step(row.key, result.get_capability(Records).names))


def _build_hierarchical_step(key: str, names: tuple[str, ...]) -> Step:
    interactions = [term for term in key.split(",") if len(term) > 1]
    text = f"{_EXPECTED_COUNT}."
    if any(len(term) > 2 for term in interactions):
        text += " Each term brings the smaller ones within it."
    text += f" In order, the lists are {format_list(list(names), max_items=12)}."
    terms_tex = [rf"\lambda_{{{term}}}" + " ".join(f"x_{digit}" for digit in term) for term in interactions]
    return Step(text, format_terms([_MAIN_EFFECTS_TEX, *terms_tex]))


TEACHING = Teaching(build_simulator, build_steps)
