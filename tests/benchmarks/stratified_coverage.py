"""How often the stratified headline covers the truth: python -m tests.benchmarks.stratified_coverage [RUNS]

The runs are simulated here, with none of the engine's code and not from its model.
"""

import sys
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from engine.api import fit
from tests.benchmarks.timing import print_heading, print_row


@dataclass(frozen=True)
class Scenario:
    stratum_count: int = 16
    size: int = 200_000
    release_size: int = 400
    efficiency: float = 0.08
    efficiency_sd: float = 0.4
    """On the logit scale, as is `efficiency_trend`, which is the change over the season."""
    efficiency_trend: float = 1.0
    flow_effect: float = 0.0
    """The fall in logit efficiency for each standard deviation by which a flood raises the run."""
    mean_delay: float = 0.0
    """In strata, at the start of the season. It halves by the end."""
    release_fault: float = 1.0
    """The fraction of the marked that survive, in the release at the peak of the run."""
    recovery_fault: float = 1.0
    """The fraction of the marks that are noticed, in the catch at the peak of the run."""
    unsampled_count: int = 0
    is_spatial: bool = False


SCENARIOS = {
    "constant efficiency": Scenario(efficiency_sd=0, efficiency_trend=0),
    "changing efficiency": Scenario(),
    "strongly changing efficiency": Scenario(efficiency_sd=0.8),
    "floods raise the run and lower the efficiency": Scenario(efficiency_sd=0.2, flow_effect=0.4),
    "3 recaptures a stratum, 40 strata": Scenario(stratum_count=40, release_size=40),
    "5 strata": Scenario(stratum_count=5),
    "a weir that catches 70% of 2,000": Scenario(size=2000, release_size=25, efficiency=0.7),
    "delayed travel": Scenario(mean_delay=1),
    "delayed travel, 45 days": Scenario(stratum_count=45, release_size=120, efficiency=0.15, mean_delay=3),
    "4 areas with movement": Scenario(stratum_count=4, is_spatial=True),
    "3 strata not sampled": Scenario(unsampled_count=3),
    "3 strata not sampled, delayed travel": Scenario(unsampled_count=3, mean_delay=1),
    "90% of one release dies": Scenario(release_fault=0.1),
    "70% of one release dies": Scenario(release_fault=0.3),
    "50% of one release dies": Scenario(release_fault=0.5),
    "90% of one release dies, 6 strata": Scenario(stratum_count=6, release_fault=0.1),
    "90% of one release dies, delayed travel": Scenario(release_fault=0.1, mean_delay=1),
    "90% of one catch's marks overlooked, delayed travel": Scenario(recovery_fault=0.1, mean_delay=1),
}


def simulate_movement(scenario, generator):
    """Return the probability that an individual of each release passes in each stratum."""
    count = scenario.stratum_count
    if scenario.is_spatial:
        return np.array([generator.dirichlet(1 + 4 * row) for row in np.eye(count)])
    if not scenario.mean_delay:
        return np.eye(count)
    movement = np.zeros((count, count))
    for index, delay in enumerate(
        scenario.mean_delay * np.linspace(1, 0.5, count) * generator.lognormal(0, 0.2, count)
    ):
        arrivals = index + generator.uniform(0, 1, 4000) + delay * generator.lognormal(-0.125, 0.5, 4000)
        movement[index] = np.bincount(arrivals.astype(int).clip(max=count - 1), minlength=count) / 4000
    return movement


def simulate_study(scenario, generator):
    """Return a study and its true size."""
    count = scenario.stratum_count
    times = np.linspace(-0.5, 0.5, count)
    floods = generator.standard_normal(count)
    weights = np.exp(-(((times - generator.uniform(-0.15, 0.15)) / 0.22) ** 2) / 2 + 0.4 * floods)
    run = generator.multinomial(scenario.size, weights / weights.sum())
    logits = logit(scenario.efficiency) + scenario.efficiency_trend * generator.choice([-1, 1]) * times
    efficiencies = expit(logits + generator.normal(0, scenario.efficiency_sd, count) - scenario.flow_effect * floods)
    unsampled = generator.choice(np.arange(1, count - 1), scenario.unsampled_count, replace=False)
    efficiencies[unsampled] = 0
    marked = generator.poisson(scenario.release_size * generator.uniform(0.4, 1.6, count))
    marked[unsampled] = 0

    peak_index = int(weights.argmax())
    probabilities = simulate_movement(scenario, generator) * efficiencies
    probabilities[peak_index] *= scenario.release_fault
    probabilities[:, peak_index] *= scenario.recovery_fault
    recaptured = generator.multinomial(marked, np.column_stack([probabilities, 1 - probabilities.sum(axis=1)]))[:, :-1]
    unmarked = [
        int(catch) if rate else None
        for catch, rate in zip(generator.binomial(run, efficiencies), efficiencies, strict=True)
    ]
    study = {"design": "stratified", "marked": marked.tolist(), "unmarked": unmarked, "recaptured": recaptured.tolist()}
    return study, scenario.size + int(marked.sum())


def measure_scenario(scenario, run_count, seed):
    """Return the cells of the scenario's row in the table."""
    generator = np.random.default_rng(seed)
    outcomes = []
    for _ in range(run_count):
        study, size = simulate_study(scenario, generator)
        result = fit(study)
        headline, chapman = result.model_headline, result.rows["chapman"]
        has_outlier = any(note.code == "outlying-stratum" for note in result.notes)
        ratios = headline.lower / size, headline.estimate / size, headline.upper / size
        are_covered = [other.lower <= size <= other.upper for other in (result.headline, chapman)]
        outcomes.append((*ratios, has_outlier, *are_covered))
    lower, estimate, upper, has_outlier, is_widened_covered, is_pooled_covered = np.array(outcomes).T
    return (
        f"{np.mean((lower <= 1) & (upper >= 1)):.1%}",
        f"{np.median(estimate):.3f}",
        f"{np.median(upper / lower):.2f}",
        f"{has_outlier.mean():.0%}",
        f"{is_widened_covered.mean():.1%}",
        f"{is_pooled_covered.mean():.0%}",
    )


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 400
    columns = "Coverage", "Median estimate over truth", "Upper over lower", "Outlier named", "Widened", "Pooled"
    print_heading(f"Two samples in strata, {runs:,} runs each", "Scenario", *columns)
    for name, case in SCENARIOS.items():
        print_row(name, *measure_scenario(case, runs, seed=2031))
