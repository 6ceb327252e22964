"""The coverage of the 95% interval for histories and lists, and the false-positive rate of the closure test.

    python -m tests.benchmarks.headline_coverage [--runs 400] [--seed 1] [--only WORD]

Individuals are simulated one by one here, independently of the engine's own simulator.
"""

import argparse
import math
from collections import Counter

import numpy as np
from scipy.special import expit, logit

from engine import estimate
from engine.loglinear.report import ModelDetails


def simulate_captures(generator, size, probabilities, *, spread=0.0, response=0.0, link=0.0, mixture=0.0):
    """Return the captures of `size` individuals, of shape (size, occasions).

    The keywords shift the logit of each of `probabilities`: by a normal individual effect with standard deviation
    `spread`; by `response` once caught; by `link` on the second occasion if caught on the first; and by plus or minus
    `mixture` for each half of the population.
    """
    individual_effects = spread * generator.normal(size=size) + mixture * generator.choice([-1, 1], size)
    caught = np.zeros((size, len(probabilities)), dtype=bool)
    for occasion, probability in enumerate(probabilities):
        shift = individual_effects + response * caught.any(axis=1)
        if occasion == 1:
            shift += link * caught[:, 0]
        caught[:, occasion] = generator.random(size) < expit(logit(probability) + shift)
    return caught


def count_histories(caught):
    digits = (caught[caught.any(axis=1)] + ord("0")).astype(np.uint8)
    return dict(Counter(row.tobytes().decode() for row in digits))


VARYING_PROBABILITIES = [0.15, 0.35, 0.2, 0.4, 0.1, 0.3]
SCENARIOS = [
    ("histories", "equal", 200, [0.25] * 6, {}),
    ("histories", "equal, sparse", 100, [0.1] * 5, {}),
    ("histories", "time-varying", 200, VARYING_PROBABILITIES, {}),
    ("histories", "trap-shy", 200, [0.3] * 6, {"response": -1.0}),
    ("histories", "trap-shy, weakly", 400, [0.2] * 6, {"response": -0.5}),
    ("histories", "trap-happy", 200, [0.25] * 6, {"response": 1.0}),
    ("histories", "uneven, mildly", 200, [0.25] * 6, {"spread": 0.5}),
    ("histories", "uneven", 200, [0.25] * 6, {"spread": 1.0}),
    ("histories", "uneven, large", 1000, [0.2] * 8, {"spread": 1.0}),
    ("histories", "uneven, very large", 2000, [0.2] * 12, {"spread": 1.0}),
    ("histories", "uneven, two kinds", 400, [0.25] * 6, {"mixture": 0.8}),
    ("histories", "uneven and time-varying", 400, VARYING_PROBABILITIES, {"spread": 0.8}),
    ("histories", "trap-shy and time-varying", 400, VARYING_PROBABILITIES, {"response": -1.0}),
    ("lists", "independent", 1000, [0.3, 0.25, 0.2], {}),
    ("lists", "one pair dependent", 1000, [0.3, 0.2, 0.25], {"link": 1.0}),
    ("lists", "one pair avoiding each other", 1000, [0.3, 0.3, 0.25], {"link": -1.0}),
    ("lists", "all dependent", 1000, [0.3, 0.25, 0.2], {"spread": 0.8}),
    ("lists", "all dependent, weakly", 1000, [0.3, 0.25, 0.2], {"spread": 0.5}),
    ("lists", "one pair dependent", 1000, [0.3, 0.2, 0.25, 0.15], {"link": 1.0}),
    ("lists", "all dependent", 2000, [0.3, 0.25, 0.2, 0.15], {"spread": 0.8}),
    ("lists", "one pair dependent, sparse", 1000, [0.08, 0.05, 0.06, 0.04], {"link": 1.0}),
    ("lists", "all dependent, sparse", 1000, [0.08, 0.05, 0.06, 0.04], {"spread": 0.8}),
    ("lists", "all dependent", 1000, [0.2, 0.15, 0.15, 0.1, 0.1], {"spread": 0.7}),
    ("lists", "all dependent", 2000, [0.2, 0.15, 0.15, 0.1, 0.1, 0.1], {"spread": 0.7}),
]


def measure_scenario(scenario, run_count, generator):
    design, name, size, probabilities, effects = scenario
    results = [
        estimate(
            {
                "design": design,
                "histories": count_histories(simulate_captures(generator, size, probabilities, **effects)),
            }
        )
        for _ in range(run_count)
    ]
    headlines = [result.model_headline for result in results]
    estimates, lower, upper = np.array(
        [(headline.estimate, headline.lower, headline.upper) for headline in headlines]
    ).T
    best_rows = [result.rows[result.get_capability(ModelDetails).resolve_key("")] for result in results]
    coverage = np.mean((lower <= size) & (size <= upper))
    rejection_rate = ""
    if design == "histories":
        rejections = [result.get_capability(ModelDetails).closure.has_departures for result in results]
        rejection_rate = f"{np.mean(rejections):.1%}"
    cells = [
        f"{len(probabilities)} {'lists' if design == 'lists' else 'occasions'}, {name}",
        f"{size:,}",
        f"{coverage:.1%} ± {math.sqrt(coverage * (1 - coverage) / run_count):.1%}",
        f"{np.mean([result.headline.lower <= size <= result.headline.upper for result in results]):.1%}",
        f"{np.mean(upper < size):.1%}",
        f"{np.mean([row.lower is not None and row.lower <= size <= row.upper for row in best_rows]):.1%}",
        f"{np.median(estimates) / size - 1:+.1%}",
        f"{np.median(upper / lower):.2f}",
        rejection_rate,
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="a word that the design or the scenario's name must contain")
    options = parser.parse_args()
    print("| study | N | model | field data | too low | best by AIC | median error | upper ÷ lower | called open |")
    print("| --- |" + " ---: |" * 8)
    for index, scenario in enumerate(SCENARIOS):
        if options.only in " ".join(scenario[:2]):
            print(measure_scenario(scenario, options.runs, np.random.default_rng([options.seed, index])), flush=True)


if __name__ == "__main__":
    main()
