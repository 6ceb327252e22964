"""How often the trend's 95% interval contains the true rate of change, in simulated three-pass removal surveys.

python -m tests.benchmarks.trend_coverage [RUNS]
"""

import sys
from dataclasses import dataclass

import numpy as np

from engine.api import fit

TRUE_RATE = 0.9


@dataclass(frozen=True)
class Scenario:
    period_count: int
    site_count: int
    scatter_sd: float
    """Of the log size of all sites together, from period to period. Each site also has an sd of 0.2 of its own."""
    missing_fraction: float = 0.0
    autocorrelation: float = 0.0


SCENARIOS = (
    Scenario(3, 1, 0.2),
    Scenario(5, 1, 0),
    Scenario(5, 1, 0.3),
    Scenario(15, 1, 0.5),
    Scenario(6, 6, 0.2),
    Scenario(6, 6, 0, missing_fraction=0.3),
    Scenario(6, 6, 0.2, missing_fraction=0.3),
    Scenario(10, 1, 0.3, autocorrelation=0.5),
)


def simulate_study(scenario, generator):
    site_sizes = generator.lognormal(np.log(120), 0.6, scenario.site_count)
    groups, year_effect = {}, 0.0
    for year in range(scenario.period_count):
        year_effect = scenario.autocorrelation * year_effect + generator.normal(0, scenario.scatter_sd)
        for site, site_size in enumerate(site_sizes):
            # Sites drop out more often in later years, which would look like a decline.
            if site and generator.random() < 2 * scenario.missing_fraction * year / scenario.period_count:
                continue
            size = round(site_size * TRUE_RATE**year * np.exp(year_effect + generator.normal(0, 0.2)))
            p = generator.uniform(0.45, 0.7)
            caught = generator.multinomial(size, [p, p * (1 - p), p * (1 - p) ** 2, (1 - p) ** 3])[:3]
            groups[f"S{site} {2000 + year}"] = {"caught": caught.tolist(), "period": 2000 + year}
    return {"design": "removal", "groups": groups}


def measure_coverage(scenario, run_count, seed=0):
    """Return the coverage and the median estimate. A study without a trend counts as a miss."""
    generator = np.random.default_rng(seed)
    rows = [fit(simulate_study(scenario, generator)).quantities.get("trend") for _ in range(run_count)]
    coverage = np.mean([row is not None and row.lower <= TRUE_RATE <= row.upper for row in rows])
    return coverage, np.median([row.estimate for row in rows if row])


def main():
    run_count = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("| Periods | Sites | Scatter | Missing | Autocorrelation | Coverage | Median rate |\n" + "| ---: " * 7 + "|")
    for scenario in SCENARIOS:
        coverage, rate = measure_coverage(scenario, run_count)
        print("|", " | ".join(map(str, vars(scenario).values())), f"| {coverage:.1%} | {rate:.3f} |", flush=True)


if __name__ == "__main__":
    main()
