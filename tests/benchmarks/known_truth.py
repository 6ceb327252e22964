"""The headline of every capture design, on real studies whose true size is known.

    python -m tests.benchmarks.known_truth [--priors] [FILE ...]

The calibration was chosen with these studies in view. So each source is also scored with the calibration, from a grid
around the one in use, that scores best on the other sources. `--priors` does the same for the priors of lists and
histories, without calibration.
"""

import argparse
import itertools
import json
import math
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from engine.api import fit
from engine.designs.histories import mtbh
from engine.designs.lists import dependence
from engine.inference import calibration
from engine.results.calibrated import calibrate_headline
from engine.results.hidden_heterogeneity import MAX_SD, compute_sizes
from tests.support.cases import PUBLISHED_DIRECTORY

DEFAULT_PATHS = [PUBLISHED_DIRECTORY / "known-truth-all-designs.json", PUBLISHED_DIRECTORY / "known-truth.json"]
CALIBRATION_GRID = {
    "LOG_UNSEEN_SD": (0, 0.25, 0.5, 0.75),
    "HIDDEN_FRACTION_SD": (0.1, 0.15, 0.2, 0.25, 0.3),
    "LOWER_SD_RATIO": (0, 1 / 3),
}
SCALE_GRID = {calibration.MODELLED_HETEROGENEITY.scale: (0.5, 0.75, 1), calibration.TWO_LISTS.scale: (1, 2, 3)}
"""The alternatives to each scale that is in use."""
PRIOR_GRIDS = {
    "lists": (
        dependence,
        {"PAIRS_MEAN": (0.15, 0.35, 0.55), "PAIRS_MEAN_SD": (0.25, 0.4, 0.6), "UNSEEN_SD": (0, 0.3, 0.6)},
    ),
    "histories": (
        mtbh,
        {
            "SHAPE_SD": ((0.1, 0.2), mtbh.SHAPE_SD, (0.35, 0.5)),
            "LEVEL_SD": (1, mtbh.LEVEL_SD, 3),
            "SIGMA_PRIOR": tuple(
                tuple((weight, *rest) for weight, (_, *rest) in zip(weights, mtbh.SIGMA_PRIOR, strict=True))
                for weights in ((0.7, 0.22, 0.08), (0.45, 0.4, 0.15), (0.25, 0.45, 0.3))
            ),
        },
    ),
}


def load_cases(path):
    """Return the capture studies of the file at `path`."""
    cases = json.loads(path.read_bytes())
    return [case | {"file": path.name} for case in cases if case["study"]["design"] != "serials"]


def score_headlines(cases, headlines):
    """Return, for each case: whether the interval covers the truth, the squared log error, the 95% interval score, and
    the upper limit over the lower. `headlines` may also be rows. Values are capped at 100 times the truth."""
    true_sizes = np.array([case["truth"] for case in cases])
    values = np.array([(headline.estimate, headline.lower, headline.upper) for headline in headlines]).T
    log_error, lower, upper = np.log(np.minimum(values / true_sizes, 100))
    interval_score = upper - lower + 40 * np.maximum(lower, -upper).clip(0)
    return np.array([(lower <= 0) & (upper >= 0), log_error**2, interval_score, np.exp(upper - lower)])


def score_with_source_left_out(cases, headlines_by_setting):
    """As `score_headlines`, with each case under the setting that has the best interval score on the other sources."""
    scores = np.array([score_headlines(cases, headlines) for headlines in headlines_by_setting])
    sources = np.array([case.get("source_group", case["source"]) for case in cases])
    best_settings = [scores[:, 2, sources != source].sum(axis=1).argmin() for source in sources]
    return scores[best_settings, :, np.arange(len(cases))].T


def iter_patches(module, grid):
    """Set the constants of `module` to each combination of the values in `grid`, and yield while they are set."""
    for values in itertools.product(*grid.values()):
        with patch.multiple(module, **dict(zip(grid, values, strict=True))):
            yield


def iter_calibrated_headlines(results):
    """Yield the headlines of the uncalibrated `results` under each calibration of the grid."""
    for _ in iter_patches(calibration, CALIBRATION_GRID):
        for alternatives in itertools.product(*SCALE_GRID.values()):
            scales = dict(zip(SCALE_GRID, alternatives, strict=True))
            yield [recalibrate(result, scales.get(result.calibration.scale, 1)) for result in results]


def recalibrate(result, scale):
    if not math.isfinite(result.headline.estimate):
        return result.headline
    return calibrate_headline(result, replace(result.calibration, scale=scale), result.settings.z)


def get_design_name(result):
    return "two lists" if result.calibration == calibration.TWO_LISTS else result.settings.design


def format_scores(scores):
    is_covered, _, interval_scores, limit_ratios = scores
    return f"{is_covered.sum():.0f} | {interval_scores.mean():.2f} | {np.median(limit_ratios):.2f}"


def report_calibration(cases, results):
    all_scores = [
        score_headlines(cases, [result.headline for result in results]),
        score_headlines(cases, [result.other_headline or result.headline for result in results]),
        score_with_source_left_out(cases, iter_calibrated_headlines(results)),
    ]
    files = np.array([case["file"] for case in cases])
    designs = np.array(list(map(get_design_name, results)))
    columns = (f"{name}: covered | Score | Ratio" for name in ("Model alone", "Field data", "Source left out"))
    print(f"| File | Design | Cases | {' | '.join(columns)} |\n| --- | --- |{' ---: |' * 10}")
    for file in dict.fromkeys(files):
        masks = {design: (files == file) & (designs == design) for design in sorted(set(designs[files == file]))}
        for name, mask in (masks | {"all": files == file}).items():
            cells = (format_scores(scores[:, mask]) for scores in all_scores)
            print(f"| {file} | {name} | {mask.sum()} | {' | '.join(cells)} |")


def find_implied_sd(result, true_size):
    """Return the least sd of logit p, beyond the model's, that raises the estimate to `true_size`, up to `MAX_SD`."""
    sds = np.linspace(0, MAX_SD, 41)
    return np.interp(true_size, compute_sizes(result, result.calibration.sampling, sds)[0], sds)


def report_implied_sds(cases, results):
    print("\n| Scale | Cases | Quartiles of the sd of logit p that the true size implies |\n| ---: | ---: | --- |")
    for scale in sorted({result.calibration.scale for result in results}):
        sds = [
            find_implied_sd(result, case["truth"])
            for case, result in zip(cases, results, strict=True)
            if result.calibration.scale == scale and math.isfinite(result.headline.estimate)
        ]
        print(f"| {scale:g} | {len(sds)} | {', '.join(f'{sd:.2f}' for sd in np.quantile(sds, [0.25, 0.5, 0.75]))} |")


def fit_models(cases):
    return [fit(case["study"] | {"calibration": "none"}) for case in cases]


def report_priors(all_cases):
    print("| Design | Priors | Cases | Covered | Score | Ratio |\n| --- | --- |" + " ---: |" * 4)
    for design, (module, grid) in PRIOR_GRIDS.items():
        cases = [case for case in all_cases if case["study"]["design"] == design]
        headlines_by_prior = ([result.headline for result in fit_models(cases)] for _ in iter_patches(module, grid))
        for name, scores in (
            ("In use", score_headlines(cases, [result.headline for result in fit_models(cases)])),
            ("Source left out", score_with_source_left_out(cases, headlines_by_prior)),
        ):
            print(f"| {design} | {name} | {len(cases)} | {format_scores(scores)} |")


def report_cases(cases):
    results = fit_models(cases)
    report_calibration(cases, results)
    report_implied_sds(cases, results)


def report_published_cases():
    """The `known-truth` part of `./run bench`."""
    print("\n### 95% intervals on studies of known size\n")
    if missing_paths := [path for path in DEFAULT_PATHS if not path.exists()]:
        print(f"Skipped: {missing_paths[0]} does not exist.")
        return
    report_cases([case for path in DEFAULT_PATHS for case in load_cases(path)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", nargs="*", type=Path, default=DEFAULT_PATHS, metavar="FILE")
    parser.add_argument("--priors", action="store_true")
    options = parser.parse_args()
    cases = [case for path in options.paths for case in load_cases(path)]
    if options.priors:
        report_priors(cases)
    else:
        report_cases(cases)


if __name__ == "__main__":
    main()
