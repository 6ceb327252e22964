"""How often the 95% interval for a total over groups covers the truth, in each capture design.

    python -m tests.benchmarks.group_coverage [--runs 1000] [--seed 1] [--only WORD]

Every animal is simulated one by one, independently of the engine's own simulators.
"""

import argparse
import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from scipy.special import expit, logit

from engine import estimate
from tests.benchmarks.headline_coverage import count_histories, simulate_captures


@dataclass(frozen=True)
class Scenario:
    design: str
    occasion_count: int
    name: str
    draw_groups: Callable
    """Takes a generator, and returns each group's size and capture probability."""
    violations: dict = field(default_factory=dict)
    """The departures from the simplest model, as keyword arguments of the simulator."""


def build_inputs(design, captures):
    """Return the inputs of `design` for `captures`, a boolean array with shape (individuals, occasions)."""
    is_marked = captures.cumsum(axis=1) - captures > 0
    caught = captures.sum(axis=0).tolist()
    recaptured = (captures & is_marked).sum(axis=0).tolist()
    if design == "two-sample":
        return {"marked": caught[0], "caught": caught[1], "recaptured": recaptured[1]}
    if design == "schnabel":
        return {"caught": caught, "recaptured": recaptured}
    if design == "removal":
        return {"caught": (captures & ~is_marked).sum(axis=0).tolist()}
    return {"histories": count_histories(captures)}


def make_random(group_count, min_size, max_size, p, sd=0.4):
    """Return a `draw_groups` with log-uniform sizes, and logit p normal across groups."""

    def draw_groups(generator):
        sizes = np.exp(generator.uniform(np.log(min_size), np.log(max_size), group_count)).round().astype(int)
        return sizes, expit(logit(p) + sd * generator.normal(size=group_count))

    return draw_groups


def make_fixed(*strata):
    """Return a constant `draw_groups`. Each of `strata` is a number of groups, their size and their p."""
    counts, sizes, probabilities = zip(*strata, strict=True)
    return lambda _: (np.repeat(sizes, counts), np.repeat(probabilities, counts))


SCENARIOS = [
    Scenario("removal", 3, "3 sites of 50 to 300", make_random(3, 50, 300, 0.45)),
    Scenario("removal", 3, "30 sites of 10 to 200", make_random(30, 10, 200, 0.45, 0.5)),
    Scenario("removal", 3, "30 sites of 3 to 30, all equally catchable", make_random(30, 3, 30, 0.4, 0)),
    Scenario("removal", 2, "20 sites of 10 to 200", make_random(20, 10, 200, 0.55)),
    Scenario("removal", 3, "20 sites, hard to catch", make_random(20, 20, 300, 0.25)),
    Scenario("removal", 3, "two species, one far harder to catch", make_fixed((15, 60, 0.65), (15, 60, 0.3))),
    Scenario("removal", 3, "one large, hard site among 15 easy ones", make_fixed((1, 1500, 0.25), (15, 40, 0.6))),
    Scenario("removal", 3, "300 sites of 10 to 200", make_random(300, 10, 200, 0.45, 0.5)),
    Scenario("removal", 5, "20 sites of 20 to 300", make_random(20, 20, 300, 0.35)),
    Scenario("removal", 5, "20 sites, animals uneven", make_random(20, 20, 300, 0.35), {"spread": 0.6}),
    Scenario("two-sample", 2, "3 lakes of 200 to 2,000", make_random(3, 200, 2000, 0.2)),
    Scenario("two-sample", 2, "20 lakes of 20 to 500", make_random(20, 20, 500, 0.2)),
    Scenario("two-sample", 2, "4 large lakes and 4 with hardly a recapture", make_fixed((4, 1000, 0.2), (4, 30, 0.12))),
    Scenario("two-sample", 2, "one large, thinly sampled lake among 10", make_fixed((1, 5000, 0.04), (10, 150, 0.35))),
    Scenario("two-sample", 2, "30 ponds, nearly all caught", make_random(30, 10, 60, 0.8)),
    Scenario("two-sample", 2, "300 lakes of 20 to 500", make_random(300, 20, 500, 0.25)),
    Scenario("schnabel", 5, "4 lakes of 100 to 1,000", make_random(4, 100, 1000, 0.1)),
    Scenario("schnabel", 4, "25 lakes of 15 to 300", make_random(25, 15, 300, 0.12)),
    Scenario("schnabel", 6, "200 lakes of 20 to 300", make_random(200, 20, 300, 0.15)),
    Scenario("histories", 5, "3 grids of 80 to 300", make_random(3, 80, 300, 0.25)),
    Scenario("histories", 5, "12 grids of 15 to 200", make_random(12, 15, 200, 0.25)),
    Scenario("histories", 6, "8 grids, animals uneven", make_random(8, 50, 300, 0.25), {"spread": 0.8}),
    Scenario("histories", 6, "8 grids, animals trap-shy", make_random(8, 50, 300, 0.3), {"response": -1.0}),
    Scenario("lists", 3, "4 regions of 300 to 2,000", make_random(4, 300, 2000, 0.3)),
    Scenario("lists", 3, "15 regions of 20 to 600", make_random(15, 20, 600, 0.3)),
    Scenario("lists", 3, "8 regions, one pair dependent", make_random(8, 100, 1000, 0.3), {"link": 1.0}),
    Scenario("lists", 4, "8 regions, all dependent", make_random(8, 200, 1500, 0.25), {"spread": 0.7}),
]


def simulate_totals(scenario, run_count, generator):
    """Return the true total, its estimate and its two limits, with shape (4, run_count)."""
    outcomes = []
    for _ in range(run_count):
        sizes, probabilities = scenario.draw_groups(generator)
        groups = {}
        for index, (size, probability) in enumerate(zip(sizes, probabilities, strict=True)):
            logits = np.full(scenario.occasion_count, logit(probability))
            if scenario.design != "removal":
                logits += 0.3 * generator.normal(size=scenario.occasion_count)
            groups[str(index)] = build_inputs(
                scenario.design, simulate_captures(generator, size, expit(logits), **scenario.violations)
            )
        headline = estimate({"design": scenario.design, "groups": groups}).model_headline
        outcomes.append((sizes.sum(), headline.estimate, headline.lower, headline.upper))
    return np.array(outcomes, dtype=float).T


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="a word that the design or the scenario's name must contain")
    options = parser.parse_args()
    print("| Design | Groups | Coverage | Too low | Median error | Upper ÷ lower | No upper limit |")
    print("| --- | --- |" + " ---: |" * 5)
    for index, scenario in enumerate(SCENARIOS):
        if options.only in f"{scenario.design} {scenario.name}":
            generator = np.random.default_rng([options.seed, index])
            truth, estimates, lower, upper = simulate_totals(scenario, options.runs, generator)
            cells = [
                f"{np.mean((lower <= truth) & (truth <= upper)):.1%}",
                f"{np.mean(upper < truth):.1%}",
                f"{np.median(estimates / truth) - 1:+.1%}",
                f"{np.median(upper / lower):.2f}",
                f"{np.mean(upper == math.inf):.1%}",
            ]
            print(
                f"| {scenario.design}, {scenario.occasion_count} | {scenario.name} | {' | '.join(cells)} |", flush=True
            )


if __name__ == "__main__":
    main()
