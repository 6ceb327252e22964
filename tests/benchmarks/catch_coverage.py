"""Coverage for removal, repeated samples and two samples, under heterogeneity between animals and occasions.

python -m tests.benchmarks.catch_coverage [RUNS]
"""

import sys
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from engine import StudyError
from engine.api import fit
from tests.benchmarks.group_coverage import build_inputs


class Scenario(NamedTuple):
    design: str
    true_size: int
    occasion_count: int
    capture_probability: float
    animal_sd: float
    """The standard deviation of logit p between animals."""
    occasion_sd: float
    """The standard deviation of logit p between occasions."""


SCENARIOS = [
    Scenario("removal", *sampling, *sds)
    for sampling in ((300, 3, 0.45), (300, 4, 0.4), (1000, 7, 0.2))
    for sds in ((0, 0), (0.5, 0), (1, 0), (0, 0.25))
] + [Scenario("schnabel", 1000, 8, 0.1, *sds) for sds in ((0, 0), (0.5, 0), (0, 0.4))]
SCENARIOS += [Scenario("two-sample", 5000, 2, p, sd, 0) for p in (0.3, 0.04) for sd in (0, 1)]


def simulate_study(scenario, generator):
    logits = logit(scenario.capture_probability) + scenario.animal_sd * generator.normal(size=scenario.true_size)
    occasion_effects = scenario.occasion_sd * generator.normal(size=scenario.occasion_count)
    captures = np.zeros((scenario.true_size, scenario.occasion_count), dtype=bool)
    for occasion, effect in enumerate(occasion_effects):
        if scenario.design == "schnabel":
            # An effect on all animals would cause no bias, so it applies to the marked only, as when they do not mix.
            probabilities = expit(np.where(captures.any(axis=1), logits + effect, logits))
        else:
            probabilities = expit(logits + effect)
        captures[:, occasion] = generator.random(scenario.true_size) < probabilities
    return {"design": scenario.design, **build_inputs(scenario.design, captures)}


def is_covered(true_size, row):
    return row is not None and row.lower is not None and row.lower <= true_size <= row.upper


def measure_scenario(scenario, run_count, generator):
    """Return the coverage of each interval of the table, and the median relative error."""
    covered, relative_errors = [], []
    for _ in range(run_count):
        try:
            result = fit(simulate_study(scenario, generator))
        except StudyError:
            continue
        rows = result.model_headline, result.headline, result.rows.get("likelihood"), result.rows.get("carle-strub")
        covered.append([is_covered(scenario.true_size, row) for row in rows])
        relative_errors.append(result.headline.estimate / scenario.true_size - 1)
    return *np.mean(covered, axis=0), np.median(relative_errors)


def print_table(run_count):
    print("| Study | Animals' sd | Occasions' sd | Model | Field data | Likelihood | Carle–Strub | Error |")
    print("| --- |" + " ---: |" * 7)
    for seed, scenario in enumerate(SCENARIOS):
        model, field, likelihood, carle_strub, error = measure_scenario(
            scenario, run_count, np.random.default_rng(seed)
        )
        sampling = f"{scenario.occasion_count} × {scenario.capture_probability}"
        cells = [
            f"{scenario.design}, N = {scenario.true_size:,}, {sampling}",
            str(scenario.animal_sd),
            str(scenario.occasion_sd),
            f"{model:.1%}",
            f"{field:.1%}",
            f"{likelihood:.1%}",
            f"{carle_strub:.1%}" if scenario.design == "removal" else "",
            f"{error:+.0%}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    print_table(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
