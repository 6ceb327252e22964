"""How often the 95% interval covers the truth when tags are lost: python -m tests.benchmarks.tag_loss_coverage"""

import math

import numpy as np

from engine.api import fit
from tests.benchmarks.timing import print_heading, print_row

# Each is N, the numbers marked, double-tagged and caught, the retention, the size of a retention trial, and the number
# of groups.
SCENARIOS = {
    "a sixth double-tagged, 270 recaptures": (100_000, 3300, 500, 11_000, 0.73, 0, 1),
    "half double-tagged, 20 recaptures": (3000, 300, 150, 250, 0.7, 0, 1),
    "all double-tagged, 2% lost": (50_000, 6800, 6800, 1100, 0.98, 0, 1),
    "all double-tagged, half lost": (2000, 400, 400, 400, 0.5, 0, 1),
    "most of the population caught": (500, 350, 150, 350, 0.8, 0, 1),
    "retention from a trial of 50": (20_000, 2000, 0, 3000, 0.8, 50, 1),
    "10 groups, each with double tags": (2000, 300, 150, 300, 0.75, 0, 10),
    "10 groups, retention from one trial of 50": (2000, 300, 0, 300, 0.8, 50, 10),
    "60 groups, retention from one trial of 50": (2000, 300, 0, 300, 0.8, 50, 60),
}


def simulate_counts(size, marked, double_marked, caught, retention, generator):
    single, double, _ = generator.multivariate_hypergeometric(
        [marked - double_marked, double_marked, size - marked], caught
    )
    tag_counts = generator.binomial(2, retention, double)
    return {
        "marked": marked,
        "caught": caught,
        "recaptured": int(generator.binomial(single, retention) + (tag_counts > 0).sum()),
        "double_marked": double_marked,
        "recaptured_both_tags": int((tag_counts == 2).sum()),
        "recaptured_one_tag": int((tag_counts == 1).sum()),
    }


def measure_coverage(name, run_count, seed):
    """Return the coverage, and the median of the estimate over the truth."""
    size, marked, double_marked, caught, retention, trial_size, group_count = SCENARIOS[name]
    generator = np.random.default_rng(seed)
    headlines = []
    for _ in range(run_count):
        groups = {
            str(index): simulate_counts(size, marked, double_marked, caught, retention, generator)
            for index in range(group_count)
        }
        study = {
            "design": "two-sample",
            "calibration": "none",
            **({"groups": groups} if group_count > 1 else groups["0"]),
        }
        if trial_size:
            rate = generator.binomial(trial_size, retention) / trial_size
            study |= {"retention": rate, "retention_se": math.sqrt(rate * (1 - rate) / trial_size)}
        headlines.append(fit(study).headline)
    total = size * group_count
    coverage = np.mean([headline.lower <= total <= headline.upper for headline in headlines])
    return coverage, np.median([headline.estimate for headline in headlines]) / total


if __name__ == "__main__":
    print_heading("Lost tags, 1,000 runs each", "Scenario", "Coverage", "Median estimate over truth")
    for scenario in SCENARIOS:
        print_row(scenario, *map(format, measure_coverage(scenario, run_count=1000, seed=31), (".1%", ".3f")))
