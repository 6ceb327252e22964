"""The CPU time of a whole spatial result: against the recorded times of secr, and for large simulated studies."""

import json
import sys
import time
from dataclasses import replace

import numpy as np

from engine import estimate
from tests.benchmarks.timing import get_peak_megabytes, print_heading, print_row, run_in_subprocess
from tests.support.cases import PUBLISHED_DIRECTORY
from tests.support.spatial import Scenario, build_grid

_LARGE = Scenario(build_grid(25, 20, 30), 33, occasion_count=100, g0=0.02, off_probability=0.1, male_sigma_factor=1.3)
LARGE_SCENARIOS = {
    "multi-catch": _LARGE,
    "proximity": replace(_LARGE, detector="proximity"),
    "count": replace(_LARGE, detector="count"),
    "multi-catch, wide ranges": replace(_LARGE, density=17, sigma=70, g0=0.004),
    "proximity, wide ranges": replace(_LARGE, detector="proximity", density=17, sigma=70, g0=0.004),
}


def measure_cpu_seconds(study):
    start = time.process_time()
    estimate(study)
    return time.process_time() - start


def time_published_studies():
    path = PUBLISHED_DIRECTORY / "spatial.json"
    if not path.exists():
        return
    print_heading("Spatial studies, CPU seconds, least of three", "Study", "Unseen, all models", "secr, one", "Ratio")
    ratios = []
    for case in json.loads(path.read_bytes()):
        seconds = min(measure_cpu_seconds(case["study"]) for _ in range(3))
        ratios.append(case["peer_seconds"] / seconds)
        print_row(case["name"], f"{seconds:.2f}", f"{case['peer_seconds']:.1f}", f"{ratios[-1]:.0f}")
    print(f"\nThe median ratio is {np.median(ratios):.0f}, and the least {min(ratios):.0f}.")


def time_large_studies():
    title = "500 traps and 100 occasions, with usage and sex"
    print_heading(title, "Detectors", "Individuals", "Captures", "CPU seconds", "Peak MB")
    for name in LARGE_SCENARIOS:
        print_row(name, *run_in_subprocess("spatial_times", name))


if __name__ == "__main__":
    large_study = LARGE_SCENARIOS[sys.argv[1]].simulate(np.random.default_rng(1))
    counts = (f"{len(large_study[key]):,}" for key in ("sex", "captures"))
    print(*counts, f"{measure_cpu_seconds(large_study):.1f}", f"{get_peak_megabytes():.0f}")
