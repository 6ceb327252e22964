"""What the allowance for uneven sampling gains on uneven samples of serials, and costs on even ones.

python -m tests.benchmarks.uneven_serials [RUNS]
"""

import json
import sys

import numpy as np

from engine.api import fit
from tests.support.cases import PUBLISHED_DIRECTORY

POPULATION_SIZE = 20_000
POSITIONS = np.arange(POPULATION_SIZE) / POPULATION_SIZE
# Each returns the relative probability that each serial is seen.
SAMPLING_WEIGHTS = {
    "even": lambda _: np.ones(POPULATION_SIZE),
    "first 7 times as likely as last": lambda _: 7.0**-POSITIONS,
    "first 50 times as likely as last": lambda _: 50.0**-POSITIONS,
    "last 20 times as likely as first": lambda _: 20.0**POSITIONS,
    "bunched by tenths": lambda generator: np.repeat(generator.exponential(size=10), POPULATION_SIZE // 10),
}


def simulate_cases(name, sample_size, run_count, generator):
    cases = []
    for _ in range(run_count):
        weights = SAMPLING_WEIGHTS[name](generator)
        serials = generator.choice(POPULATION_SIZE, sample_size, replace=False, p=weights / weights.sum()) + 1
        cases.append({"study": {"design": "serials", "serials": serials}, "truth": POPULATION_SIZE})
    return cases


def compute_limits(cases, calibration):
    """Return the headlines' lower and upper limits, as multiples of the truth."""
    headlines = [fit(case["study"] | {"calibration": calibration}).headline for case in cases]
    return np.array([(headline.lower, headline.upper) for headline in headlines]).T / [case["truth"] for case in cases]


def print_row(name, cases):
    limits = [compute_limits(cases, calibration) for calibration in ("none", "field")]
    coverages = [np.mean((lower <= 1) & (upper >= 1)) for lower, upper in limits]
    scores = [
        np.mean(np.log(upper / lower) + 40 * np.log(np.maximum(1, np.maximum(lower, 1 / upper))))
        for lower, upper in limits
    ]
    widened_fraction = np.mean(limits[1][1] > limits[0][1])
    cells = f"{coverages[0]:.1%} | {coverages[1]:.1%} | {scores[0]:.3f} | {scores[1]:.3f} | {widened_fraction:.1%}"
    print(f"| {name} | {len(cases):,} | {cells} |", flush=True)


def main(run_count):
    print("| Samples | Cases | Held, none | Held, field | Score, none | Score, field | Widened |")
    print("| --- |" + " ---: |" * 6)
    path = PUBLISHED_DIRECTORY / "known-truth-all-designs.json"
    if path.exists():
        print_row("real", [case for case in json.loads(path.read_bytes()) if case["study"]["design"] == "serials"])
    generator = np.random.default_rng(1)
    for name in SAMPLING_WEIGHTS:
        print_row(name, [case for size in (10, 30, 100) for case in simulate_cases(name, size, run_count, generator)])


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
