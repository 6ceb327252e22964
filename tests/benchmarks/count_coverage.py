"""Simulated coverage for removal with unequal effort and for frequencies, with their assumptions met and violated.

python -m tests.benchmarks.count_coverage effort|frequencies|totals|known [RUNS]
"""

import json
import sys
from collections import Counter

import numpy as np

from engine import estimate
from engine.api import fit
from engine.cache import Cache
from engine.designs import DESIGNS
from engine.designs.frequencies.analysis import fit_groups
from engine.designs.frequencies.discovery import AccumulationCurve
from engine.designs.frequencies.rows import build_doubled_effort_row
from engine.progress import NO_PROGRESS
from tests.benchmarks.known_truth import score_headlines
from tests.support.cases import PUBLISHED_DIRECTORY

DEFAULT_RUN_COUNT = 1000
# N, the number of passes, p for a pass of average effort, and the sd of log catchability among animals and passes.
EFFORT_SCENARIOS = [
    (60, 3, 0.5, 0, 0),
    *(
        (size, pass_count, p, animal_sd, pass_sd)
        for size, pass_count, p in ((300, 3, 0.45), (300, 5, 0.3), (5000, 12, 0.1))
        for animal_sd, pass_sd in ((0, 0), (0.5, 0), (0, 0.2))
    ),
]
# Relative sighting rates, with a mean of 1.
RATE_DISTRIBUTIONS = {
    "equal": lambda generator, size: np.ones(size),
    "gamma, cv 0.5": lambda generator, size: generator.gamma(4, 1 / 4, size),
    "gamma, cv 1": lambda generator, size: generator.exponential(1, size),
    "lognormal, sd 1": lambda generator, size: generator.lognormal(-0.5, 1, size),
    "lognormal, sd 1.5": lambda generator, size: generator.lognormal(-1.125, 1.5, size),
    "two kinds, 1 to 4": lambda generator, size: generator.choice([1, 4], size, p=[0.7, 0.3]) / 1.9,
    "a fifth hidden": lambda generator, size: generator.choice([0.02, 1.245], size, p=[0.2, 0.8]),
}
# N, the mean number of sightings, and the distribution of rates.
FREQUENCY_SCENARIOS = [
    *((size, mean, "equal") for size, mean in ((30, 1), (100, 0.5), (300, 1), (300, 3), (5000, 0.3), (20_000, 1))),
    (300, 1, "gamma, cv 0.5"),
    (5000, 1, "gamma, cv 0.5"),
    (300, 1.5, "gamma, cv 1"),
    (5000, 0.5, "gamma, cv 1"),
    (500, 5, "lognormal, sd 1"),
    (500, 20, "lognormal, sd 1.5"),
    (1000, 1, "two kinds, 1 to 4"),
    (1000, 2, "a fifth hidden"),
]
# The design, and a function from a generator and a size to one group's inputs and true size.
GROUP_SCENARIOS = {
    "3 passes of unequal effort": (
        "removal",
        lambda generator, size: simulate_removal(generator, size, 3, generator.uniform(0.4, 0.6)),
    ),
    "5 passes of unequal effort": (
        "removal",
        lambda generator, size: simulate_removal(generator, size, 5, generator.uniform(0.3, 0.4)),
    ),
    "8 passes by weight": (
        "removal",
        lambda generator, size: simulate_removal(generator, 10 * size, 8, 0.2, weighed=True),
    ),
    "3 passes by weight, few animals": (
        "removal",
        lambda generator, size: simulate_removal(generator, size // 10, 3, 0.5, weighed=True),
    ),
    "Frequencies, equal": ("frequencies", lambda generator, size: simulate_frequencies(generator, size, "equal")),
    "Frequencies, gamma, cv 0.5": (
        "frequencies",
        lambda generator, size: simulate_frequencies(generator, size, "gamma, cv 0.5"),
    ),
}


def simulate_removal(generator, size, pass_count, p, animal_sd=0, pass_sd=0, *, weighed=False):
    """Return the inputs and the true size or weight. The efforts vary fourfold."""
    effort = 2 ** generator.uniform(-1, 1, pass_count)
    rates = -np.log1p(-p) * effort / effort.mean() * generator.lognormal(0, pass_sd, pass_count)
    capture_times = generator.exponential(1, size) / generator.lognormal(0, animal_sd, size)
    weights = generator.lognormal(-1, 0.4, size) if weighed else np.ones(size)
    # The last bin holds the animals that were never caught.
    caught = np.bincount(np.searchsorted(rates.cumsum(), capture_times), weights, pass_count + 1)
    return {"caught": caught[:-1].tolist(), "effort": effort.tolist(), "weighed": weighed}, caught.sum()


def simulate_frequencies(generator, size, distribution):
    """Return the inputs and the true size. The mean count is random."""
    rates = generator.uniform(0.7, 1.5) * RATE_DISTRIBUTIONS[distribution](generator, size)
    return tabulate_counts(generator.poisson(rates)), size


def tabulate_counts(counts):
    return {"frequencies": Counter(counts[counts > 0].tolist())}


def is_covered(row, true_value):
    return row.lower is not None and row.lower <= true_value <= row.upper


def score_headline(headline, true_size):
    """Return whether it covers `true_size`, its relative error and the ratio of its limits. No estimate is a miss."""
    is_hit = np.isfinite(headline.estimate) and is_covered(headline, true_size)
    return is_hit, headline.estimate / true_size - 1, headline.upper / headline.lower


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def summarize_scores(scores):
    """Each score is that of `score_headline`, followed by any other indicators of coverage."""
    hits, errors, limit_ratios, *other_hits = np.array(scores, dtype=float).T
    coverages = (f"{indicators.mean():.1%}" for indicators in (hits, *other_hits))
    return *coverages, f"{np.median(errors):+.0%}", f"{np.median(limit_ratios):.2f}"


def score_removal(inputs, true_size):
    return score_headline(fit({"design": "removal", **inputs}).model_headline, true_size)


def report_effort(run_count, generator):
    print_row("Study", "Animals' sd", "Passes' sd", "Headline", "Effort ignored", "By weight", "Error", "Upper ÷ lower")
    for scenario in EFFORT_SCENARIOS:
        scores = []
        for _ in range(run_count):
            inputs, true_size = simulate_removal(generator, *scenario)
            is_hit_without_effort = score_removal({"caught": inputs["caught"]}, true_size)[0]
            is_hit_by_weight = score_removal(*simulate_removal(generator, *scenario, weighed=True))[0]
            scores.append((*score_removal(inputs, true_size), is_hit_without_effort, is_hit_by_weight))
        size, pass_count, p, animal_sd, pass_sd = scenario
        print_row(f"N = {size:,}, {pass_count} × {p}", animal_sd, pass_sd, *summarize_scores(scores))


def report_frequencies(run_count, generator):
    print_row("Rates", "N", "Mean count", "Headline", "Chao", "Forecast", "Error", "Upper ÷ lower")
    settings = fit({"design": "frequencies", "frequencies": {1: 1}}).settings
    for size, mean, distribution in FREQUENCY_SCENARIOS:
        samples, new_counts = [], []
        for _ in range(run_count):
            first, second = generator.poisson(mean * RATE_DISTRIBUTIONS[distribution](generator, size), (2, size))
            samples.append(DESIGNS["frequencies"].parse(tabulate_counts(first)))
            new_counts.append(np.count_nonzero(second[first == 0]))
        summaries = fit_groups(samples, settings, Cache(), NO_PROGRESS).summaries
        scores = []
        for sample, summary, new_count in zip(samples, summaries, new_counts, strict=True):
            forecast = build_doubled_effort_row(AccumulationCurve(sample.table, summary.headline, settings.z))
            other_hits = is_covered(summary.rows["chao"], size), is_covered(forecast, new_count)
            scores.append((*score_headline(summary.headline, size), *other_hits))
        print_row(distribution, f"{size:,}", mean, *summarize_scores(scores))


def report_totals(run_count, generator):
    print_row("Each group", "Groups", "Total", "Error", "Upper ÷ lower")
    for name, (design, simulate_group) in GROUP_SCENARIOS.items():
        for group_count in (4, 30):
            scores = []
            for _ in range(run_count):
                simulated = [simulate_group(generator, size) for size in generator.integers(30, 300, group_count)]
                groups = {str(index): inputs for index, (inputs, _) in enumerate(simulated)}
                true_total = sum(true_size for _, true_size in simulated)
                scores.append(score_headline(fit({"design": design, "groups": groups}).model_headline, true_total))
            print_row(name, group_count, *summarize_scores(scores))


def report_known_sizes(run_count, generator):
    """Score each estimator on the capture histories of populations of known size. Nothing is simulated."""
    cases = []
    for case in json.loads((PUBLISHED_DIRECTORY / "known-truth.json").read_bytes()):
        if case["study"]["design"] == "histories":
            histories = case["study"]["histories"]
            counts = np.repeat([history.count("1") for history in histories], list(histories.values()))
            cases.append({**case, "study": {"design": "frequencies", **tabulate_counts(counts)}})
    print_row("Row", "Held", "Error", "Score", "Taxicabs (420)", "Cottontails (135)")
    for key in ("uneven", "chao", "zelterman", "ace", "jackknife-1", "poisson", "geometric", "negative-binomial"):
        hits, squared_errors, scores, _ = score_headlines(cases, [estimate(case["study"]).rows[key] for case in cases])
        example_rows = (estimate(case["study"]).rows[key] for case in cases[:2])
        examples = (f"{row.estimate:.0f} ({row.lower:.0f} to {row.upper:.0f})" for row in example_rows)
        rmse = squared_errors.mean() ** 0.5
        print_row(key, f"{hits.sum():.0f} of {hits.size}", f"{rmse:.3f}", f"{scores.mean():.2f}", *examples)


def main():
    reports = {
        "effort": report_effort,
        "frequencies": report_frequencies,
        "totals": report_totals,
        "known": report_known_sizes,
    }
    run_count = int(sys.argv[2]) if len(sys.argv) > 2 else DEFAULT_RUN_COUNT
    reports[sys.argv[1]](run_count, np.random.default_rng(0))


if __name__ == "__main__":
    main()
