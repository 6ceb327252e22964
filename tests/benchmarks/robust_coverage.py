"""The coverage of the 95% intervals of the robust design, without calibration.

    python -m tests.benchmarks.robust_coverage [RUNS] [WORD...]

The studies are simulated here, independently of the engine's simulator.
"""

import sys
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from engine import StudyError
from engine.api import fit
from tests.benchmarks.open_populations import compute_coverage, count_histories


@dataclass(frozen=True)
class Scenario:
    """Effects on `p` are on the logit scale."""

    size: int = 100
    """The number alive in the first session."""
    lengths: tuple = (5, 5, 5, 5)
    intervals: tuple | None = None
    phi: float = 0.75
    growth: float = 1
    """The expected size in each session over that in the one before. Only 1 suits unequal intervals."""
    recruitment_sd: float = 0
    """The sd of the log of each interval's expected recruits."""
    p: float = 0.25
    occasion_sd: float = 0
    session_sd: float = 0
    animal_sd: float = 0
    is_effect_lasting: bool = True
    """Whether an animal keeps its effect from one session to the next."""
    trap_response: float = 0
    """After the first capture in a session."""
    leaving: float = 0
    staying_away: float | None = None
    """By default `leaving`, which is random emigration."""
    removal_rate: float = 0
    lasting_response: float = 0
    """After the first capture in the study."""
    shy_fraction: float = 0
    """The fraction of animals whose logit of p is lower by 2."""
    nightly_departure: float = 0
    transient_fraction: float = 0
    mark_loss_rate: float = 0
    """In each interval between sessions."""


VALID_SCENARIOS = {
    "equal animals": {},
    "small, 25 animals": {"size": 25},
    "two sessions of three": {"lengths": (3, 3)},
    "sessions of two": {"lengths": (2,) * 6, "p": 0.35},
    "large, 5,000 animals": {"size": 5000},
    "low capture, 0.08": {"p": 0.08},
    "high capture, 0.6": {"p": 0.6},
    "high capture, 12 sessions": {"p": 0.6, "lengths": (4,) * 12},
    "high capture, recruitment varies": {"p": 0.6, "lengths": (4,) * 8, "recruitment_sd": 0.6},
    "capture varies": {"occasion_sd": 0.5, "session_sd": 0.5},
    "heterogeneity, sd 0.5": {"animal_sd": 0.5},
    "heterogeneity, sd 1": {"animal_sd": 1},
    "heterogeneity, sd 1.5": {"animal_sd": 1.5},
    "heterogeneity, sd 1, 5,000 animals": {"animal_sd": 1, "size": 5000},
    "heterogeneity, sd 1, 5,000 animals, not lasting": {"animal_sd": 1, "size": 5000, "is_effect_lasting": False},
    "trap-happy": {"trap_response": 1},
    "trap-shy": {"trap_response": -1},
    "every effect": {"occasion_sd": 0.4, "session_sd": 0.4, "animal_sd": 0.8, "trap_response": -0.7},
    "every effect, 12 sessions": {"lengths": (4,) * 12, "occasion_sd": 0.4, "animal_sd": 0.8, "trap_response": 0.6},
    "random emigration, 30%": {"leaving": 0.3},
    "unequal sessions and intervals, 5% not released": {
        "lengths": (3, 6, 1, 4, 5),
        "intervals": (1, 2, 0.5, 1),
        "removal_rate": 0.05,
    },
    "a decline of 20% a session": {"growth": 0.8, "size": 200},
}
VIOLATION_SCENARIOS = {
    "a third are shy": {"shy_fraction": 1 / 3},
    "lastingly trap-happy": {"lasting_response": 1},
    "lastingly trap-shy": {"lasting_response": -1},
    "5% leave each night": {"nightly_departure": 0.05},
    "Markov emigration": {"leaving": 0.2, "staying_away": 0.7},
    "25% transients": {"transient_fraction": 0.25},
    "10% of marks lost an interval": {"mark_loss_rate": 0.1},
}


class Truth(NamedTuple):
    sizes: list
    """The number present at the start of each session."""
    survival: np.ndarray
    recruits: list


class RunScores(NamedTuple):
    """The defaults are those of a study that was refused."""

    covers_last: float = 0
    relative_error: float = np.nan
    limit_ratio: float = np.nan
    size_coverage: float = 0
    survival_coverage: float = 0
    recruit_coverage: float = 0
    covers_trend: float = 0
    has_warning: float = 0


def draw_arrival_sessions(generator, scenario, survival):
    expected_sizes = scenario.size * scenario.growth ** np.arange(survival.size + 1)
    expected_recruits = (expected_sizes[1:] - survival * expected_sizes[:-1]).clip(0)
    if sd := scenario.recruitment_sd:
        expected_recruits *= generator.lognormal(-(sd**2) / 2, sd, survival.size)
    recruits = generator.poisson(expected_recruits)
    return np.arange(survival.size + 1).repeat([scenario.size, *recruits])


def simulate(generator, **fields):
    """Return a study under `Scenario(**fields)`, and its `Truth`."""
    scenario = Scenario(**fields)
    intervals = np.array(scenario.intervals or [1] * (len(scenario.lengths) - 1))
    survival = scenario.phi**intervals
    arrival_sessions = draw_arrival_sessions(generator, scenario, survival)
    total = arrival_sessions.size

    def draw(probability):
        return generator.random(total) < probability

    animal_logits = logit(scenario.p) + generator.normal(0, scenario.animal_sd, total) - 2 * draw(scenario.shy_fraction)
    is_resident = ~draw(scenario.transient_fraction)
    staying_away = scenario.leaving if scenario.staying_away is None else scenario.staying_away
    is_alive, is_away, is_removed, was_caught = np.zeros((4, total), bool)
    histories = np.zeros((total, sum(scenario.lengths)), np.uint8)
    orphaned_histories = []
    sizes = []
    occasions = iter(range(histories.shape[1]))
    for session, length in enumerate(scenario.lengths):
        is_alive |= arrival_sessions == session
        is_away = draw(np.where(is_away, staying_away, scenario.leaving))
        sizes.append((is_alive & ~is_away).sum())
        if not scenario.is_effect_lasting:
            animal_logits = generator.permutation(animal_logits)
        session_logits = animal_logits + generator.normal(0, scenario.session_sd)
        was_caught_in_session = np.zeros(total, bool)
        for _ in range(length):
            response = scenario.trap_response * was_caught_in_session + scenario.lasting_response * was_caught
            p = expit(session_logits + generator.normal(0, scenario.occasion_sd) + response)
            is_caught = is_alive & ~is_away & draw(p)
            histories[:, next(occasions)] = is_caught
            was_caught_in_session |= is_caught
            was_caught |= is_caught
            is_removed |= is_caught & draw(scenario.removal_rate)
            is_alive &= ~is_removed & ~draw(scenario.nightly_departure)
        is_alive &= is_resident & draw(survival[min(session, survival.size - 1)])
        loses_mark = is_alive & draw(scenario.mark_loss_rate)
        orphaned_histories.append(histories[loses_mark])
        histories[loses_mark] = 0
    study = {
        "design": "robust",
        "calibration": "none",
        "histories": count_histories(np.vstack([histories, *orphaned_histories])),
        "lost": count_histories(histories[is_removed]),
        "session_lengths": list(scenario.lengths),
        "intervals": intervals.tolist(),
    }
    # The recruits that a study can see are those present.
    recruits = np.bincount(arrival_sessions, minlength=len(sizes))[1:] * (1 - scenario.leaving)
    return study, Truth(sizes, survival, recruits.tolist())


def score_run(generator, fields):
    study, truth = simulate(generator, **fields)
    try:
        result = fit(study)
    except StudyError:
        return RunScores()
    headline = result.headline
    entries = {series.key: series.entries for series in result.rows["Mtbh"].series}
    if "recruits" not in entries:
        return RunScores()
    trend = result.quantities["trend"]
    return RunScores(
        covers_last=headline.lower <= truth.sizes[-1] <= headline.upper,
        relative_error=headline.estimate / truth.sizes[-1] - 1,
        limit_ratio=headline.upper / headline.lower,
        size_coverage=compute_coverage(entries["size"], truth.sizes),
        survival_coverage=compute_coverage(entries["survival"], truth.survival),
        recruit_coverage=compute_coverage(entries["recruits"], truth.recruits),
        covers_trend=trend.lower <= Scenario(**fields).growth <= trend.upper,
        has_warning=any(note.level == "warning" for note in result.notes),
    )


def measure_scenario(run_count, fields):
    """Return the cells of the scenario's line in the table."""
    generator = np.random.default_rng(1)
    scores = [score_run(generator, fields) for _ in range(run_count)]
    mean = RunScores(*np.mean(scores, axis=0))
    median = RunScores(*np.nanmedian(scores, axis=0))
    rates = mean.size_coverage, mean.survival_coverage, mean.recruit_coverage, mean.covers_trend, mean.has_warning
    return [
        f"{mean.covers_last:.1%}",
        f"{median.relative_error:+.1%}",
        f"{median.limit_ratio:.2f}",
        *(f"{rate:.1%}" for rate in rates),
    ]


def measure_total_coverage(run_count, group_count):
    generator = np.random.default_rng(1)
    covered_count = 0
    for _ in range(run_count):
        runs = [simulate(generator, size=size, animal_sd=0.7) for size in generator.integers(30, 200, group_count)]
        groups = {str(index): {"histories": study["histories"]} for index, (study, _) in enumerate(runs)}
        headline = fit({"design": "robust", "session_lengths": Scenario.lengths, "groups": groups}).model_headline
        covered_count += headline.lower <= sum(truth.sizes[-1] for _, truth in runs) <= headline.upper
    return covered_count / run_count


def main(run_count="500", *name_filters):
    print("| Study | Last size held | Bias | Upper/lower | Sizes | Survival | Recruits | Trend | Warned |")
    for name, fields in (VALID_SCENARIOS | VIOLATION_SCENARIOS).items():
        if not name_filters or any(name_filter in name for name_filter in name_filters):
            print(f"| {' | '.join([name, *measure_scenario(int(run_count), fields)])} |", flush=True)
    if not name_filters or "groups" in name_filters:
        print(f"The total of 4 groups held in {measure_total_coverage(int(run_count) // 4, 4):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
