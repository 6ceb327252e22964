"""How often the 95% interval for a total covers the truth: python -m tests.benchmarks.total_coverage"""

import numpy as np

from engine.designs.serials.total import simulate_total

# Each tuple is a number of series, their population size, their sample size, and whether their first serial is known.
SCENARIOS = {
    "5 series of 20 sightings": [(5, 1000, 20, True)],
    "a large series seen twice, 4 small ones": [(1, 50_000, 2, True), (4, 1000, 20, True)],
    "a large series seen 3 times, first unknown": [(1, 50_000, 3, False), (4, 1000, 20, True)],
    "a large series seen twice, hidden among 30 thin ones": [(1, 20_000, 2, False), (30, 1500, 3, False)],
    "3 series seen twice each": [(3, 10_000, 2, True)],
    "200 series seen twice each, first unknown": [(200, 1000, 2, False)],
    "10 series, most of each seen": [(10, 30, 24, True)],
}


def measure_total_coverage(name, run_count, seed):
    generator = np.random.default_rng(seed)
    series = [stratum[1:] for stratum in SCENARIOS[name] for _ in range(stratum[0])]
    population_sizes, sample_sizes, has_first = np.array(series).T
    unknown_end_counts = np.where(has_first, 1.0, 2.0)
    covered_count = 0
    for _ in range(run_count):
        spans = []
        for population_size, sample_size, is_first_known in series:
            sample = generator.choice(population_size, sample_size, replace=False)
            origin = 0 if is_first_known else sample.min()
            spans.append(sample.max() - origin + 1)
        total = simulate_total(sample_sizes.astype(float), np.array(spans, dtype=float), unknown_end_counts)
        lower, upper = total.compute_limits(0.95)
        covered_count += np.floor(lower) <= population_sizes.sum() <= np.ceil(upper)
    return covered_count / run_count


if __name__ == "__main__":
    for scenario in SCENARIOS:
        print(f"| {scenario} | {measure_total_coverage(scenario, run_count=2000, seed=2027):.1%} |")
