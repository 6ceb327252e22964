"""The coverage of the 95% intervals of an open population.

    python -m tests.benchmarks.open_populations [RUNS] [WORD...]

The studies are simulated here, independently of the engine's simulator.
"""

import sys
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from engine import StudyError
from engine.api import fit
from engine.survival.checks import AssumptionTests, Evidence


@dataclass(frozen=True)
class Scenario:
    """Effects on `phi` and `p` are on the logit scale, and those on entry on the log scale."""

    total: int = 400
    """The number of animals ever present."""
    t: int = 7
    """The number of occasions."""
    phi: float = 0.75
    p: float = 0.4
    start: float = 0.35
    """The fraction of `total` that is present on the first occasion."""
    intervals: list | None = None
    entry: list | None = None
    """The relative number that arrive before each occasion, in place of `start` and `entry_sd`."""
    phi_sd: float = 0
    p_sd: float = 0
    p_trend: float = 0
    entry_sd: float = 0
    removal_rate: float = 0
    animal_sd: float = 0
    trap_response: float = 0
    transient_fraction: float = 0
    mark_loss_rate: float = 0


VALID_SCENARIOS = {
    "steady, 400, 7 occasions": {},
    "small, 80, 5 occasions": {"total": 80, "t": 5},
    "three occasions": {"t": 3},
    "large, 20,000": {"total": 20_000},
    "capture varies": {"p_sd": 0.6},
    "everything varies": {"p_sd": 0.5, "phi_sd": 0.6, "entry_sd": 0.9},
    "everything varies, 20,000": {"total": 20_000, "p_sd": 0.5, "phi_sd": 0.6, "entry_sd": 0.9},
    "effort grows": {"total": 1000, "p_trend": 1.5},
    "nearly all caught": {"p": 0.9, "phi": 0.55},
    "long-lived, seldom seen, 13 occasions": {"total": 3000, "t": 13, "phi": 0.95, "p": 0.04, "start": 0.55},
    "short-lived": {"total": 2000, "phi": 0.35, "start": 0.15},
    "few recaptures": {"total": 300, "t": 5, "p": 0.1},
    "a spawning run": {"total": 1000, "t": 8, "phi": 0.6, "entry": [1, 4, 10, 14, 9, 3, 0.5, 0]},
    "unequal intervals, 15% not released": {"intervals": [1, 0.3, 2, 1, 3, 0.5], "removal_rate": 0.15},
    "no arrivals": {"start": 1},
    "closed": {"start": 1, "phi": 1},
    "30 occasions": {"total": 2000, "t": 30, "start": 0.12, "p": 0.2, "p_sd": 0.3},
}
VIOLATION_SCENARIOS = {
    "unequal animals, sd 0.5": {"animal_sd": 0.5},
    "unequal animals, sd 1": {"animal_sd": 1},
    "trap-happy for one occasion": {"trap_response": 0.8},
    "trap-shy for one occasion": {"trap_response": -0.8},
    "25% transients": {"transient_fraction": 0.25},
    "5% of marks lost an interval": {"mark_loss_rate": 0.05},
}


class RunScores(NamedTuple):
    """The defaults are those of a study that was refused."""

    covers_total: float = 0
    covers_field_total: float = 0
    relative_error: float = np.nan
    limit_ratio: float = np.nan
    size_coverage: float = 0
    survival_coverage: float = 0
    warns_of_transients: float = 0
    warns_of_trap_response: float = 0


def draw_parameters(generator, scenario, intervals):
    """Return the survival across each interval, and the logit of p and the entry probability for each occasion."""
    t = scenario.t
    phi = expit(logit(scenario.phi) + scenario.phi_sd * generator.standard_normal(t - 1)) ** intervals
    logit_p = logit(scenario.p) + scenario.p_sd * generator.standard_normal(t)
    logit_p += scenario.p_trend * np.linspace(-0.5, 0.5, t)
    later_entry = intervals * np.exp(scenario.entry_sd * generator.standard_normal(t - 1))
    entry = np.array(scenario.entry or [scenario.start, *((1 - scenario.start) * later_entry / later_entry.sum())])
    return phi, logit_p, entry / entry.sum()


def count_histories(rows):
    return dict(Counter(bytes(row + ord("0")).decode() for row in rows[rows.any(axis=1)]))


def simulate(generator, **fields):
    """Return a study under `Scenario(**fields)`, its true size on each occasion, and its survival by interval."""
    scenario = Scenario(**fields)
    total = scenario.total
    t = scenario.t
    intervals = np.array(scenario.intervals or [1] * (t - 1))
    phi, logit_p, entry = draw_parameters(generator, scenario, intervals)
    arrival_occasions = generator.choice(t, total, p=entry)
    animal_effects = generator.normal(0, scenario.animal_sd, total)
    is_resident = generator.random(total) >= scenario.transient_fraction
    is_present, is_caught, is_removed = np.zeros((3, total), bool)
    histories = np.zeros((total, t), np.uint8)
    orphaned_histories = []
    sizes = []
    for occasion in range(t):
        is_present |= arrival_occasions == occasion
        sizes.append(is_present.sum())
        p = expit(logit_p[occasion] + animal_effects + np.where(is_caught, scenario.trap_response, 0))
        is_caught = is_present & (generator.random(total) < p)
        histories[:, occasion] = is_caught
        is_removed |= is_caught & (generator.random(total) < scenario.removal_rate)
        is_present &= ~is_removed & is_resident & (generator.random(total) < phi[min(occasion, t - 2)])
        loses_mark = is_present & (generator.random(total) < scenario.mark_loss_rate)
        orphaned_histories.append(histories[loses_mark])
        histories[loses_mark] = 0
    study = {
        "design": "open",
        "histories": count_histories(np.vstack([histories, *orphaned_histories])),
        "lost": count_histories(histories[is_removed]),
        "intervals": intervals.tolist(),
    }
    return study, sizes, phi


def compute_coverage(rows, true_values):
    pairs = zip(rows, true_values, strict=True)
    return np.mean([row is not None and row.lower <= true_value <= row.upper for row, true_value in pairs])


def score_run(generator, fields):
    study, sizes, phi = simulate(generator, **fields)
    try:
        result = fit(study)
    except StudyError:
        return RunScores()
    total = Scenario(**fields).total
    headline = result.model_headline
    tests = result.get_capability(AssumptionTests)
    entries = {series.key: series.entries for series in next(iter(result.rows.values())).series}
    return RunScores(
        covers_total=headline.lower <= total <= headline.upper < np.inf,
        covers_field_total=result.headline.lower <= total <= result.headline.upper < np.inf,
        relative_error=headline.estimate / total - 1,
        limit_ratio=headline.upper / headline.lower,
        size_coverage=compute_coverage(entries["size"], sizes),
        survival_coverage=compute_coverage(entries["survival"], phi),
        warns_of_transients=tests.transients.evidence is Evidence.CLEAR,
        warns_of_trap_response=tests.trap_response.evidence is Evidence.CLEAR,
    )


def measure_scenario(run_count, fields):
    """Return the cells of the scenario's line in the table."""
    generator = np.random.default_rng(1)
    scores = [score_run(generator, fields) for _ in range(run_count)]
    mean = RunScores(*np.mean(scores, axis=0))
    median = RunScores(*np.nanmedian(scores, axis=0))
    rates = mean.size_coverage, mean.survival_coverage, mean.warns_of_transients, mean.warns_of_trap_response
    return [
        f"{mean.covers_total:.1%}",
        f"{mean.covers_field_total:.1%}",
        f"{median.relative_error:+.1%}",
        f"{median.limit_ratio:.2f}",
        *(f"{rate:.1%}" for rate in rates),
    ]


def measure_total_coverage(run_count, group_count):
    generator = np.random.default_rng(1)
    covered_count = 0
    for _ in range(run_count):
        sizes = generator.integers(60, 400, group_count)
        probabilities = expit(generator.normal(-0.4, 0.4, group_count))
        studies = [simulate(generator, total=size, p=p)[0] for size, p in zip(sizes, probabilities, strict=True)]
        groups = {str(index): {"histories": study["histories"]} for index, study in enumerate(studies)}
        headline = fit({"design": "open", "groups": groups}).model_headline
        covered_count += headline.lower <= sizes.sum() <= headline.upper
    return covered_count / run_count


def main(run_count="1000", *name_filters):
    print("| Study | Total | Field data | Bias | Upper/lower | Sizes | Survival | Transients | Trap response |")
    for name, fields in (VALID_SCENARIOS | VIOLATION_SCENARIOS).items():
        if not name_filters or any(name_filter in name for name_filter in name_filters):
            print(f"| {' | '.join([name, *measure_scenario(int(run_count), fields)])} |", flush=True)
    if not name_filters or "groups" in name_filters:
        print(f"The total of 6 groups held in {measure_total_coverage(int(run_count) // 3, 6):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
