"""Simulated studies of each design and size, with new random data on every call."""

import numpy as np
from scipy.special import expit

from engine.simulation.animals import simulate_recaptures, simulate_removals
from engine.simulation.violations import AssumptionViolations
from tests.benchmarks import robust_coverage, stratified_coverage
from tests.benchmarks.open_populations import simulate
from tests.support import spatial

GENERATOR = np.random.default_rng()
SIZES = ("small", "usual", "ten times")


def simulate_two_sample(marked, caught, recaptured):
    """Return a study whose counts are within about 10% of the arguments."""
    marked, caught = (int(count * GENERATOR.uniform(0.95, 1.05)) for count in (marked, caught))
    return {
        "design": "two-sample",
        "marked": marked,
        "caught": caught,
        "recaptured": max(int(recaptured * GENERATOR.uniform(0.92, 1.1)), 1),
    }


def simulate_strata(stratum_count, mean_delay):
    scenario = stratified_coverage.Scenario(stratum_count, mean_delay=mean_delay)
    return stratified_coverage.simulate_study(scenario, GENERATOR)[0]


def sample_serials(population_size, size):
    return GENERATOR.choice(population_size, size, replace=False) + 1


def simulate_serials(population_size, size):
    return {"design": "serials", "serials": sample_serials(population_size, size).tolist()}


def simulate_series(count):
    sizes = GENERATOR.integers(2, 20, count)
    return {
        "design": "serials",
        "serials": {
            f"S{i}": sample_serials(GENERATOR.integers(100, 10**6), size).tolist() for i, size in enumerate(sizes)
        },
    }


def simulate_schnabel(population_size, occasion_count):
    caught = GENERATOR.poisson(population_size / 2 / occasion_count, occasion_count) + 1
    return {
        "design": "schnabel",
        "caught": caught.tolist(),
        "recaptured": simulate_recaptures(population_size, caught, AssumptionViolations(), 1, GENERATOR)[0].tolist(),
    }


def simulate_removal(population_size, pass_count):
    return {
        "design": "removal",
        "caught": simulate_removals(
            population_size, pass_count, 1.5 / (pass_count + 1), AssumptionViolations(), 1, GENERATOR
        )[0].tolist(),
    }


def simulate_sites(count):
    return {
        "design": "removal",
        "groups": {
            f"S{i}": {"caught": simulate_removal(int(GENERATOR.integers(10, 200)), 3)["caught"]} for i in range(count)
        },
    }


def simulate_histories(population_size, occasion_count, design="histories"):
    probabilities = (
        GENERATOR.uniform(0.6, 1.4, occasion_count)
        * GENERATOR.lognormal(0, 0.3, (population_size, 1))
        * min(2.5 / occasion_count, 0.4)
    )
    caught = GENERATOR.random(probabilities.shape) < probabilities
    digits = (caught[caught.any(axis=1)].view(np.uint8) + ord("0")).view(f"S{occasion_count}").ravel()
    patterns, counts = np.unique(digits, return_counts=True)
    return {"design": design, "histories": dict(zip(patterns.astype(str).tolist(), counts.tolist(), strict=True))}


def simulate_lists(population_size, count):
    return simulate_histories(population_size, count, "lists")


def simulate_removal_with_effort(population_size, pass_count):
    effort = GENERATOR.uniform(0.6, 1.4, pass_count)
    uncaught_fractions = np.exp(-np.append(0, effort.cumsum()) * 1.5 / pass_count)
    caught = GENERATOR.multinomial(population_size, [*-np.diff(uncaught_fractions), uncaught_fractions[-1]])[:-1]
    return {"design": "removal", "caught": caught.tolist(), "effort": effort.round(2).tolist()}


def simulate_covariates(population_size, occasion_count):
    sex, weight = GENERATOR.integers(0, 2, population_size), GENERATOR.normal(20, 3, population_size).round(1)
    caught = (
        GENERATOR.random((population_size, occasion_count)) < expit(-1.5 + 0.6 * sex + 0.15 * (weight - 20))[:, None]
    )
    seen = caught.any(axis=1)
    return {
        "design": "histories",
        "animals": ["".join(row) for row in caught[seen].astype(int).astype(str)],
        "covariates": {"sex": np.array(["f", "m"])[sex[seen]].tolist(), "weight": weight[seen].tolist()},
    }


def simulate_frequencies(population_size):
    capture_counts, counts = np.unique(GENERATOR.negative_binomial(3, 0.7, population_size), return_counts=True)
    return {
        "design": "frequencies",
        "frequencies": dict(zip(map(str, capture_counts[1:]), counts[1:].tolist(), strict=True)),
    }


def simulate_open_population(total, occasion_count):
    survival = 0.75 if occasion_count < 20 else 0.9
    inputs = simulate(GENERATOR, total=total, t=occasion_count, phi=survival, start=10 / (occasion_count + 10))[0]
    return {"design": "open", "histories": inputs["histories"]}


def simulate_open_groups(count):
    sizes = GENERATOR.integers(40, 200, count)
    return {
        "design": "open",
        "groups": {
            f"G{i}": {"histories": simulate(GENERATOR, total=size)[0]["histories"]} for i, size in enumerate(sizes)
        },
    }


def simulate_robust_design(size, session_count, session_length):
    return robust_coverage.simulate(GENERATOR, size=size, lengths=(session_length,) * session_count, animal_sd=0.7)[0]


def simulate_trapping_grid(side_length, occasion_count):
    grid = spatial.build_grid(side_length, side_length, 40)
    return spatial.Scenario(grid, occasion_count=occasion_count).simulate(GENERATOR)


# For each kind of study, its simulator and then the arguments for each of `SIZES`.
_SIMULATORS = {
    "two-sample": (simulate_two_sample, (40, 30, 5), (300, 250, 12), (3000, 2500, 120)),
    "stratified": (simulate_strata, (5, 0), (16, 1), (160, 3)),
    "schnabel": (simulate_schnabel, (100, 3), (500, 8), (5000, 80)),
    "removal": (simulate_removal, (60, 2), (300, 4), (3000, 40)),
    "effort": (simulate_removal_with_effort, (60, 3), (300, 5), (3000, 50)),
    "histories": (simulate_histories, (60, 3), (200, 6), (2000, 12)),
    "covariates": (simulate_covariates, (60, 3), (200, 6), (2000, 12)),
    "open": (simulate_open_population, (80, 4), (400, 7), (4000, 14)),
    "robust": (simulate_robust_design, (30, 2, 3), (160, 6, 5), (1600, 12, 5)),
    "spatial": (simulate_trapping_grid, (5, 5), (8, 5), (25, 5)),
    "frequencies": (simulate_frequencies, (60,), (600,), (6000,)),
    "lists": (simulate_lists, (100, 2), (500, 3), (5000, 4)),
    "serials": (simulate_serials, (40, 4), (1000, 20), (10_000, 200)),
}
STUDY_KINDS = tuple(_SIMULATORS)


def simulate_study(kind, size):
    simulator, *arguments_by_size = _SIMULATORS[kind]
    return simulator(*arguments_by_size[SIZES.index(size)])
