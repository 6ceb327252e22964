"""How often the 95% interval of a spatial study contains the true density, in simulated surveys.

python -m tests.benchmarks.spatial_coverage [RUNS] [SCENARIO ...]
"""

import math
import sys

import numpy as np

from engine.api import fit
from engine.designs.spatial.selection import ModelSet
from tests.support.spatial import CLUSTERS, GRID, LINE, Scenario

Z = 1.959964
SCENARIOS = {
    "grid": Scenario(GRID),
    "sparse-grid": Scenario(GRID, density=2, g0=0.1),
    "line": Scenario(LINE, detector="proximity"),
    "clusters": Scenario(CLUSTERS, density=3, detector="count"),
    "ranges-0.3": Scenario(GRID, log_sigma_sd=0.3),
    "ranges-0.5": Scenario(GRID, log_sigma_sd=0.5),
    "ranges-0.3-line": Scenario(LINE, detector="proximity", log_sigma_sd=0.3),
    "clustered-animals": Scenario(GRID, cluster_size=4),
    "single-catch": Scenario(GRID, density=15, detector="single"),
}


def measure_coverage(scenario, run_count):
    """Return the number of runs with an estimate, the median bias, and the coverage without and with calibration."""
    generator = np.random.default_rng(30)
    estimates = []
    for _ in range(run_count):
        models = fit(scenario.simulate(generator)).find_capability(ModelSet)
        if models is not None:
            estimates.append(models.densities[0])
    limits = np.array([(estimate.compute_limits(Z), estimate.compute_field_limits(Z)) for estimate in estimates])
    is_covered = (limits[..., 0] <= scenario.density) & (scenario.density <= limits[..., 1])
    bias = np.median([estimate.density for estimate in estimates]) / scenario.density - 1
    return len(estimates), bias, *is_covered.mean(axis=0)


def main(arguments):
    run_count = int(arguments[0]) if arguments else 400
    print(f"Standard error of a coverage near 95%: {math.sqrt(0.95 * 0.05 / run_count):.1%}")
    print("| scenario | estimates | median bias | model's interval | field interval |")
    for name in arguments[1:] or SCENARIOS:
        count, bias, model_coverage, field_coverage = measure_coverage(SCENARIOS[name], run_count)
        print(f"| {name} | {count} | {bias:+.0%} | {model_coverage:.1%} | {field_coverage:.1%} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
