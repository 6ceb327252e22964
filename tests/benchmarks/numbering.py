"""Realistic numbering schemes: the headline's coverage, the false-alarm rate, and the production band's coverage.

python -m tests.benchmarks.numbering [RUNS]
"""

import sys

import numpy as np
from stdnum import ean, luhn

from engine.api import fit
from engine.designs.serials import DESIGN
from engine.designs.serials.production import Production
from tests.support.serials import draw_serials, list_warnings

POPULATION_SIZE = 5000


def with_check_digit(compute_check):
    return lambda ordinals, _: [int(f"{payload}{compute_check(str(payload))}") for payload in ordinals + 10_000]


def with_outliers(ordinals, generator):
    return [*(ordinals[:2] * 10 + 40_000 + generator.integers(10, size=2)), *ordinals[2:]]


SCHEMES = {
    "from 1": lambda ordinals, _: ordinals,
    "from 201": lambda ordinals, _: ordinals + 200,
    "from 1,001": lambda ordinals, _: ordinals + 1000,
    "from 100,001": lambda ordinals, _: ordinals + 100_000,
    "in steps of 10": lambda ordinals, _: ordinals * 10,
    "odd numbers only": lambda ordinals, _: ordinals * 2 - 1,
    "with a Luhn digit": with_check_digit(luhn.calc_check_digit),
    "with a 3-1 digit": with_check_digit(ean.calc_check_digit),
    "in 3 blocks": lambda ordinals, _: ordinals + 100_000 * np.searchsorted([2000, 4000], ordinals),
    "in 6 blocks": lambda ordinals, _: ordinals + 10_000 * (ordinals // 834),
    "with two slips": with_outliers,
}
PRODUCTION_RATES = {
    "steady": lambda day: 12 + 0 * day,
    "growing": lambda day: 0.5 * np.exp(day / 170),
    "seasonal": lambda day: 12 * np.maximum(1 + 1.3 * np.sin(day / 58), 0),
}


def measure_scheme_coverage(name, sample_size, run_count, generator):
    """Return the coverage and the median estimate."""
    headlines = []
    for _ in range(run_count):
        serials = np.array(SCHEMES[name](draw_serials(generator, POPULATION_SIZE, sample_size), generator))
        headlines.append(fit({"design": "serials", "serials": serials}).headline)
    coverage = np.mean([headline.lower <= POPULATION_SIZE <= headline.upper for headline in headlines])
    return coverage, np.median([headline.estimate for headline in headlines])


def measure_false_alarm_rate(population_size, sample_size, series_count, run_count, generator):
    """Return the fraction of uniform samples that get a warning, or to which a numbering scheme is applied."""
    alarm_count = 0
    for _ in range(run_count):
        series = {
            str(index): draw_serials(generator, population_size * (1 + index), sample_size)
            for index in range(series_count)
        }
        fields = {"serials": series if series_count > 1 else series["0"]}
        if list_warnings(fit({"design": "serials", **fields})) or DESIGN.parse(fields).scheme.notes:
            alarm_count += 1
    return alarm_count / run_count


def measure_band_coverage(name, sample_size, date_sd, run_count, generator):
    """Return the coverage of the cumulative count and of one month's. Dates have normal errors of `date_sd` days."""
    is_covered = []
    for _ in range(run_count):
        days = np.repeat(np.arange(730), generator.poisson(PRODUCTION_RATES[name](np.arange(730.0)))) + 20_000
        serials = draw_serials(generator, days.size, sample_size)
        errors = np.round(date_sd * generator.normal(size=sample_size)).astype(int)
        dates = (days[serials - 1] + errors).astype("datetime64[D]")
        production = fit({"design": "serials", "serials": serials, "dates": dates}).get_capability(Production)
        day = generator.integers(production.day_range[0], production.day_range[1] - 30)
        true_start, true_end = np.searchsorted(days, [day, day + 30], side="right")
        _, lower, upper = production.count_issued_by(day)[:, 0]
        _, month_lower, month_upper = production.count_issued_between(np.array([day, day + 30.0]))[:, 0]
        is_covered.append([lower <= true_start <= upper, month_lower <= true_end - true_start <= month_upper])
    return np.mean(is_covered, axis=0)


def main(run_count):
    generator = np.random.default_rng(1)
    print("| 5,000 numbers | 8 seen | 20 seen | 100 seen | Median estimate from 20 |\n| --- |" + " ---: |" * 4)
    for name in SCHEMES:
        coverages, medians = zip(
            *(measure_scheme_coverage(name, size, run_count, generator) for size in (8, 20, 100)), strict=True
        )
        cells = " | ".join(f"{coverage:.1%}" for coverage in coverages)
        print(f"| {name} | {cells} | {medians[1]:,.0f} |", flush=True)

    print("\n| N | Seen | Series | Disturbed |\n|" + " ---: |" * 4)
    cases = (100, 4, 1), (100, 10, 1), (60, 50, 1), (5000, 30, 1), (10**6, 6, 1), (10**6, 300, 1), (5000, 8, 10)
    for population_size, sample_size, series_count in cases:
        rate = measure_false_alarm_rate(population_size, sample_size, series_count, 4 * run_count, generator)
        print(f"| {population_size:,} | {sample_size} | {series_count} | {rate:.2%} |", flush=True)

    print("\n| Production | Seen | Exact dates | Dates out by 2 weeks | A month's count, likewise |")
    print("| --- |" + " ---: |" * 4)
    for name in PRODUCTION_RATES:
        for size in (20, 300):
            exact, noisy = (measure_band_coverage(name, size, date_sd, run_count, generator) for date_sd in (0, 14))
            print(f"| {name} | {size} | {exact[0]:.1%} | {noisy[0]:.1%} | {exact[1]:.1%}, {noisy[1]:.1%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
