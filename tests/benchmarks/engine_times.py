"""Timings of `engine.estimate` and of the command."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from engine import estimate
from engine.api import fit
from engine.designs.two_sample.planning import TwoSamplePlan
from engine.inference.performance import compute_coverage_curve
from engine.simulation.violations import AssumptionViolations
from engine.simulation.what_if import simulate
from tests.benchmarks import studies
from tests.benchmarks.timing import (
    ROOT,
    format_ms,
    get_peak_megabytes,
    measure_median,
    measure_seconds,
    print_heading,
    print_row,
    run_in_subprocess,
)


def compute_full_result(study):
    return estimate(study).as_dict()


def time_designs():
    print_heading("`engine.estimate`, whole result", "design", *studies.SIZES)
    for design in studies.STUDY_KINDS:
        print_row(
            design,
            *(
                format_ms(measure_median(compute_full_result, partial(studies.simulate_study, design, size)))
                for size in studies.SIZES
            ),
        )


def time_baselines():
    from tests.benchmarks import baselines  # noqa: PLC0415 - scipy.stats would inflate the memory figures

    print_heading("Beside the baselines", "study", "Unseen, whole result", "baseline, part of it")
    grid = baselines.evaluate_likelihood_grid
    for name, make_study, baseline, repeats in (
        ("300 / 250 / 12", partial(studies.simulate_two_sample, 300, 250, 12), grid, 101),
        ("5,000 / 4,000 / 40", partial(studies.simulate_two_sample, 5000, 4000, 40), grid, 101),
        ("100,000 / 80,000 / 500", partial(studies.simulate_two_sample, 100_000, 80_000, 500), grid, 101),
        ("two samples, N = 10¹⁵, 37 recaptures", partial(studies.simulate_two_sample, 3 * 10**9, 10**7, 37), None, 51),
        (
            "two samples, N = 10¹⁵, 10¹³ recaptures",
            partial(studies.simulate_two_sample, 10**14, 10**14, 10**13),
            None,
            51,
        ),
        ("20 serials, N = 1,000", partial(studies.simulate_serials, 1000, 20), None, 51),
        ("20 serials, N = 10¹⁵", partial(studies.simulate_serials, 10**15, 20), None, 51),
        ("1,000 removal sites", partial(studies.simulate_sites, 1000), None, 7),
        ("1,000 series", partial(studies.simulate_series, 1000), None, 3),
        ("10,000 series", partial(studies.simulate_series, 10_000), None, 3),
        (
            "12 occasions, 2,000 animals",
            partial(studies.simulate_histories, 2000, 12),
            baselines.fit_history_models,
            11,
        ),
        ("18 occasions, 2,000 animals", partial(studies.simulate_histories, 2000, 18), None, 11),
        ("5,000 animals with covariates, 10 occasions", partial(studies.simulate_covariates, 5400, 10), None, 7),
        ("an open population, 14 occasions", partial(studies.simulate_open_population, 3000, 14), None, 7),
        ("an open population, 200 occasions", partial(studies.simulate_open_population, 1500, 200), None, 3),
        ("10,000 open populations", partial(studies.simulate_open_groups, 10_000), None, 1),
        ("5 lists, 6,893 models", partial(studies.simulate_lists, 3000, 5), baselines.fit_list_models, 3),
    ):
        print_row(
            name,
            format_ms(measure_median(compute_full_result, make_study, repeats)),
            format_ms(measure_median(baseline, make_study, 1)) if baseline else "",
        )


def time_headlines():
    print_heading("The headline, before its table of models", "5 lists", "8 lists", "12 lists")
    print_row(
        *(format_ms(measure_median(fit, partial(studies.simulate_lists, 3000, count), 5)) for count in (5, 8, 12))
    )


def time_coverage_and_planning():
    print_heading("Coverage, what-if and planning", "work", "stadium", "N = 10¹⁴")
    result_factories = [
        lambda: estimate(studies.simulate_two_sample(300, 250, 12)),
        lambda: estimate(studies.simulate_two_sample(10**9, 10**7, 100)),
    ]

    def compute_curve(key, result):
        sizes = np.round(np.linspace(0.25, 2.5, 200) * result.assumed_size)
        compute_coverage_curve(result.interval_methods[key], result.experiment, sizes)

    def run_what_if(violations, result):
        simulate(result.simulator, result.assumed_size, violations, 100_000, 1)

    for name, action in (
        ("200-point coverage curve, exact interval", partial(compute_curve, "exact")),
        ("200-point coverage curve, highest-density interval (the slowest)", partial(compute_curve, "hpd")),
        ("100,000 what-if runs, marks lost", partial(run_what_if, AssumptionViolations(marks_lost=0.2))),
        ("100,000 what-if runs, all four faults", partial(run_what_if, AssumptionViolations(0.2, 0.5, 0.5, 0.2))),
        ("a plan within 25%", lambda result: TwoSamplePlan(result.assumed_size, 0.25, 0.95).compute_trade_off(1, 300)),
        ("a plan within 10%", lambda result: TwoSamplePlan(result.assumed_size, 0.1, 0.95).compute_trade_off(1, 300)),
    ):
        print_row(name, *(format_ms(measure_median(action, make_result, 5)) for make_result in result_factories))


def _run_command(path, *options):
    subprocess.run(
        [sys.executable, ROOT / "main.py", "estimate", path, *options], check=True, stdout=subprocess.DEVNULL
    )


def time_command():
    print_heading("`unseen estimate`, from launch to exit", "design", *studies.SIZES, "usual, with a plot")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "study.json"

        def write_study(design, size):
            path.write_text(json.dumps(studies.simulate_study(design, size)))
            return path

        for design in studies.STUDY_KINDS:
            plot_time = measure_median(
                lambda path: _run_command(path, "--plot", f"intervals={directory}/out.png"),
                partial(write_study, design, "usual"),
                3,
            )
            print_row(
                design,
                *(
                    format_ms(measure_median(_run_command, partial(write_study, design, size), 3))
                    for size in studies.SIZES
                ),
                format_ms(plot_time),
            )


def write_serials(path, row_count, *, dated=False):
    serials = studies.sample_serials(row_count * 5, row_count)
    if dated:
        dates = (18_000 + serials * 400 // row_count).astype("datetime64[D]").astype(str)
        records = (f"INV-{serial:08},{date}" for serial, date in zip(serials.tolist(), dates, strict=True))
        lines = ["Invoice,Date", *records]
    else:
        lines = ["serial", *map(str, serials.tolist())]
    path.write_text("\n".join(lines))
    return path


def time_large_inputs():
    print_heading("Large inputs, each in a new process, loading included", "input", "time", "peak memory")
    with tempfile.TemporaryDirectory() as directory:
        closed_path = Path(directory) / "occasions.json"
        closed_path.write_text(json.dumps(studies.simulate_histories(110_000, 100)))
        open_path = Path(directory) / "open.json"
        open_path.write_text(json.dumps(studies.simulate_open_population(125_000, 100)))
        for name, path in (
            ("100,000 serials from CSV", write_serials(Path(directory) / "a.csv", 10**5)),
            ("1,000,000 serials from CSV", write_serials(Path(directory) / "b.csv", 10**6)),
            ("1,000,000 prefixed, dated serials from CSV", write_serials(Path(directory) / "c.csv", 10**6, dated=True)),
            ("100 occasions, 100,000 animals", closed_path),
            ("an open population of 100 occasions and 100,000 animals", open_path),
        ):
            duration, peak = map(float, run_in_subprocess("engine_times", path))
            print_row(name, format_ms(duration), f"{peak:.0f} MB")


if __name__ == "__main__":
    from engine.cli import load_study

    input_path = Path(sys.argv[1])
    design_key = "serials" if input_path.suffix == ".csv" else None
    print(measure_seconds(lambda: compute_full_result(load_study(input_path, design_key, []))), get_peak_megabytes())
