"""The coverage, without calibration, of Mtbh with and without covariates and of the best of Huggins's models.

    python -m tests.benchmarks.covariate_coverage [--runs 300] [--only WORD]

Each animal has a sex and a standard normal size. `logit` gives its log odds of capture from those and from a standard
normal effect that is not recorded. The last line times the complete result for 5,000 animals on 10 occasions.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from engine import estimate
from engine.api import fit
from engine.designs.histories.covariate_models import CovariateModels


def compute_default_logit(sex, size, hidden):
    return -1.6 + 0.7 * sex + 0.6 * size


@dataclass(frozen=True)
class Scenario:
    name: str
    logit: Callable = compute_default_logit
    true_size: int = 300
    occasion_count: int = 6
    occasion_sd: float = 0
    response: float = 0
    record_size: Callable = lambda size, generator: size
    missing_probability: float = 0

    def draw_study(self, generator):
        sex = generator.integers(0, 2, self.true_size)
        size, hidden = generator.normal(size=(2, self.true_size))
        present = np.zeros((self.true_size, self.occasion_count), dtype=bool)
        for j, effect in enumerate(generator.normal(0, self.occasion_sd, self.occasion_count)):
            logit = self.logit(sex, size, hidden) + effect + self.response * present.any(axis=1)
            present[:, j] = generator.random(self.true_size) < expit(logit)
        seen = present.any(axis=1)
        # Each capture is another opportunity to record the sex.
        is_known = generator.random(seen.sum()) >= self.missing_probability ** present[seen].sum(axis=1)
        covariates = {
            "sex": np.where(is_known, np.array(["f", "m"])[sex[seen]], None).tolist(),
            "size": self.record_size(size[seen], generator).tolist(),
        }
        animals = ["".join(map(str, row)) for row in present[seen].astype(int)]
        return {"design": "histories", "animals": animals, "covariates": covariates, "fill_missing": True}, sex


SCENARIOS = (
    Scenario("Kept: no effect", lambda *_: -1.3),
    Scenario("Kept: weak effects", lambda sex, size, _: -1.4 + 0.25 * sex + 0.15 * size),
    Scenario("Kept: both matter"),
    Scenario("Kept: small study", true_size=60),
    Scenario("Kept: large study", true_size=3000),
    Scenario("Kept: sparse", lambda sex, size, _: -2.7 + 0.7 * sex + 0.5 * size, occasion_count=5),
    Scenario("Kept: one sex hard to catch", lambda sex, *_: -3 + 2.2 * sex),
    Scenario("Kept: size matters greatly", lambda _, size, __: -1.3 + 1.3 * size),
    Scenario("Kept: occasions differ, trap-shy", occasion_sd=0.4, response=-0.9),
    Scenario("Kept: trap-happy", response=0.9),
    Scenario("Kept: two occasions", lambda sex, size, _: -0.7 + 0.7 * sex + 0.6 * size, 600, 2),
    Scenario(
        "Bent: unrecorded differences", lambda sex, size, hidden: compute_default_logit(sex, size, 0) + 0.8 * hidden
    ),
    Scenario(
        "Bent: two hidden kinds", lambda sex, size, hidden: compute_default_logit(sex, size, 0) + 0.8 * np.sign(hidden)
    ),
    Scenario("Bent: middling sizes caught most", lambda sex, size, _: -1 + 0.7 * sex - 0.5 * size**2),
    Scenario("Bent: size recorded on a skewed scale", record_size=lambda size, _: np.exp(0.8 * size)),
    Scenario("Bent: size measured badly", record_size=lambda size, rng: size + rng.normal(size=size.size)),
    Scenario("Bent: one size mistyped", record_size=lambda size, _: np.append(-99.0, size[1:])),
    Scenario("Bent: sex often missing", missing_probability=0.4),
)


def measure_scenario(scenario, run_count):
    generator = np.random.default_rng(1)
    intervals, covers_females = [], []
    for _ in range(run_count):
        study, sex = scenario.draw_study(generator)
        study["calibration"] = "none"
        result = estimate(study)
        unadjusted = fit({**study, "covariates": None}).headline
        best_model = result.get_capability(CovariateModels).select_model(None)
        huggins = result.rows[best_model.key] if best_model else unadjusted
        intervals.append([(row.lower, row.estimate, row.upper) for row in (result.headline, unadjusted, huggins)])
        females = result.quantities.get("size-sex-f")
        covers_females.append(females is not None and females.lower <= (sex == 0).sum() <= females.upper)
    # By method and run, relative to the true size.
    lower, estimates, upper = np.array(intervals).T / scenario.true_size
    coverage = ((lower <= 1) & (upper >= 1)).mean(axis=1)
    error = np.median(estimates, axis=1) - 1
    cells = [scenario.name, f"{scenario.true_size:,}"]
    for method in (0, 1):
        cells += [f"{coverage[method]:.1%}", f"{error[method]:+.0%}", f"{np.median(upper[method] / lower[method]):.2f}"]
    cells += [f"{coverage[2]:.1%}", f"{np.mean(covers_females):.1%}"]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    print("| Study | N | Headline | Error | Upper ÷ lower | Without | Error | Upper ÷ lower | Huggins | Females |")
    for scenario in SCENARIOS:
        if options.only in scenario.name:
            print(measure_scenario(scenario, options.runs), flush=True)
    study, _ = Scenario("", true_size=5900, occasion_count=10).draw_study(np.random.default_rng(1))
    durations = []
    for _ in range(7):
        start = time.process_time()
        estimate(study)
        durations.append(time.process_time() - start)
    print(f"{len(study['animals']):,} animals on 10 occasions: {np.median(durations):.3f} s")


if __name__ == "__main__":
    main()
