"""Reference values for spatial capture-recapture, from the textbook likelihood on one fixed, fine mask.

It shares no code with the engine: density is a parameter, and each history is a product over occasions and traps.
To write `spatial.json` again: python -m tests.reference.plain_spatial
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from scipy.stats import norm

from tests.support.spatial import Scenario, build_grid

ROOT = Path(__file__).parents[2]
Z = norm.ppf(0.975)


class Session:
    def __init__(self, inputs, buffer, spacing, min_x):
        names = list(inputs["traps"])
        traps = np.array(list(inputs["traps"].values()), dtype=float)
        occasion_count = inputs["occasion_count"]
        self.usage = np.array([inputs.get("usage", {}).get(name, [1] * occasion_count) for name in names]).T
        individuals = list(dict.fromkeys(capture[0] for capture in inputs["captures"]))
        self.sexes = [inputs.get("sex", {}).get(name) for name in individuals]
        self.counts = np.zeros((len(individuals), occasion_count, len(names)))
        for individual, occasion, trap in inputs["captures"]:
            self.counts[individuals.index(individual), occasion - 1, names.index(trap)] += 1
        low, high = traps.min(axis=0) - buffer, traps.max(axis=0) + buffer
        x = np.arange(max(low[0], min_x) + spacing / 2, high[0], spacing)
        cells = np.stack(np.meshgrid(x, np.arange(low[1] + spacing / 2, high[1], spacing)), axis=-1).reshape(-1, 2)
        distances = np.linalg.norm(traps[:, None] - cells, axis=2)
        self.distances = distances[:, distances.min(axis=0) <= buffer]
        self.cell_area = spacing**2 / 10_000


@dataclass(frozen=True)
class PlainModel:
    """The parameters: a log density for each session or sex, each sex's intercept and log sigma, and any response."""

    detector: str
    function: str
    response: str = ""
    is_by_sex: bool = False
    density_count: int = 1

    def compute_hazards(self, session, intercept, log_sigma):
        scaled = session.distances / np.exp(log_sigma)
        decay = np.exp(-scaled if self.function == "exponential" else -(scaled**2) / 2)
        if self.function == "hazard-half-normal":
            return np.exp(intercept) * decay + 1e-300
        return -np.log1p(-expit(intercept) * decay) + 1e-300

    def compute_log_sums(self, session, hazards, response_factor):
        """Return log(sum over cells of A P_i(x)) for each individual, without the factorials of the counts."""
        log_sums = []
        for history in session.counts:
            was_caught = history.cumsum(axis=0) - history > 0
            if self.response != "local-response":
                was_caught = was_caught.any(axis=1, keepdims=True)
            efforts = session.usage * np.where(was_caught, response_factor, 1)
            log_probability = -efforts.sum(axis=0) @ hazards
            for occasion, trap in zip(*np.nonzero(history), strict=True):
                hazard = efforts[occasion, trap] * hazards[trap]
                # Each branch replaces the probability of no detection with that of the observation.
                if self.detector == "multi":
                    total = efforts[occasion] @ hazards
                    log_probability += total + np.log(-np.expm1(-total)) + np.log(hazard) - np.log(total)
                elif self.detector == "proximity":
                    log_probability += hazard + np.log(-np.expm1(-hazard))
                else:
                    log_probability += history[occasion, trap] * np.log(hazard)
            log_sums.append(logsumexp(log_probability) + np.log(session.cell_area))
        return np.array(log_sums)

    def compute_loss(self, params, sessions):
        response_factor = np.exp(params[-1]) if self.response else 1
        loss = 0
        for index, session in enumerate(sessions):
            terms = []
            for sex_index, sex in enumerate("FM" if self.is_by_sex else "-"):
                log_density = params[sex_index if self.is_by_sex else index % self.density_count]
                start = self.density_count + 2 * sex_index
                hazards = self.compute_hazards(session, *params[start : start + 2])
                area = session.cell_area * -np.expm1(-session.usage.sum(axis=0) @ hazards).sum()
                loss += np.exp(log_density) * area
                is_possible = [not self.is_by_sex or recorded in (sex, None) for recorded in session.sexes]
                log_sums = self.compute_log_sums(session, hazards, response_factor)
                terms.append(np.where(is_possible, log_density + log_sums, -np.inf))
            loss -= logsumexp(terms, axis=0).sum()
        return loss

    def fit(self, sessions, density, sigma):
        """Return the model's row. With a density for each session, it has only their list."""
        detection_start = [-1.5, np.log(sigma)] * (2 if self.is_by_sex else 1)
        start = [np.log(density)] * self.density_count + detection_start + [0] * bool(self.response)
        solution = minimize(self.compute_loss, start, args=(sessions,), method="BFGS", options={"gtol": 1e-4})
        params = solution.x
        densities = np.exp(params[: self.density_count])
        if self.density_count > 1 and not self.is_by_sex:
            return {"density": densities.tolist()}
        steps = 1e-3 * np.eye(params.size)
        signs = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
        hessian = np.zeros((params.size, params.size))
        for i, j in zip(*np.triu_indices(params.size), strict=True):
            losses = [a * b * self.compute_loss(params + a * steps[i] + b * steps[j], sessions) for a, b in signs]
            hessian[i, j] = hessian[j, i] = sum(losses) / 4e-6
        gradient = np.zeros(params.size)
        gradient[: self.density_count] = densities / densities.sum()
        row = build_row(densities.sum(), gradient @ np.linalg.solve(hessian, gradient))
        if self.is_by_sex:
            return row
        intercept, log_sigma = params[1:3]
        g0 = -np.expm1(-np.exp(intercept)) if self.function == "hazard-half-normal" else expit(intercept)
        return row | {"aic": 2 * solution.fun + 2 * params.size, "g0": g0, "sigma": np.exp(log_sigma)}


def build_row(density, log_variance):
    factor = np.exp(Z * np.sqrt(log_variance))
    se = density * np.sqrt(np.expm1(log_variance))
    return {"estimate": density, "se": se, "lower": density / factor, "upper": density * factor}


def add_average(rows):
    """Average the two detection functions, which is the whole model set if no effect is supported."""
    members = [rows["half-normal"], rows["exponential"]]
    min_aic = min(row["aic"] for row in members)
    for row in rows.values():
        row["delta_aic"] = row["aic"] - min_aic
    weights = np.array([np.exp(-row["delta_aic"] / 2) for row in members])
    log_densities = np.log([row["estimate"] for row in members])
    variances = np.array([np.log1p((row["se"] / row["estimate"]) ** 2) for row in members])
    mean = np.average(log_densities, weights=weights)
    rows["average"] = build_row(np.exp(mean), np.average(variances + (log_densities - mean) ** 2, weights=weights))


def build_case(name, study, models, density, sigma, min_x=-np.inf):
    buffer = study.get("buffer", 9 * sigma)
    sessions = [Session(inputs, buffer, sigma / 7, min_x) for inputs in study.get("sessions", {"": study}).values()]
    rows = {key: model.fit(sessions, density, sigma) for key, model in models.items()}
    return {"name": name, "tolerance": "spatial", "study": study, "rows": rows}


def iter_cases():
    study = json.loads((ROOT / "resources" / "examples" / "spatial" / "0-voles.unseen").read_bytes())
    models = {key: PlainModel("multi", key) for key in ("half-normal", "exponential")}
    models["half-normal-response"] = PlainModel("multi", "half-normal", "response")
    case = build_case("multi-catch", study, models, 20, 10)
    add_average(case["rows"])
    yield case

    generator = np.random.default_rng(1)
    grid = build_grid(5, 5, 40)
    study = Scenario(grid, 9, "proximity", male_sigma_factor=1.4, off_probability=0.15).simulate(generator)
    study["sex"] = dict(list(study["sex"].items())[5:])
    study["habitat"] = {"type": "Polygon", "coordinates": [[[-30, -999], [999, -999], [999, 999], [-30, 999]]]}
    models = {key: PlainModel("proximity", key) for key in ("half-normal", "exponential")}
    # The engine adds effects to the function that fits best, which in this sample is the exponential.
    models["exponential-by-sex"] = PlainModel("proximity", "exponential", is_by_sex=True, density_count=2)
    for response in ("response", "local-response"):
        models[f"exponential-{response}"] = PlainModel("proximity", "exponential", response)
    yield build_case("proximity, with usage, sex and habitat", study, models, 5, 22, min_x=-30)

    study = Scenario(grid, 6, "count", g0=0.3).simulate(generator) | {"buffer": 70}
    models = {key: PlainModel("count", key) for key in ("half-normal", "exponential", "hazard-half-normal")}
    yield build_case("count, with a buffer", study, models, 5, 22)

    sessions = {}
    for name, density in (("1", 9), ("2", 4)):
        inputs = Scenario(grid, density, off_probability=0.1).simulate(generator)
        sessions[name] = {key: inputs[key] for key in ("traps", "occasion_count", "usage", "captures")}
    study = {"design": "spatial", "detector": "multi", "sessions": sessions}
    models = {"half-normal": PlainModel("multi", "half-normal")}
    models["half-normal-by-session"] = PlainModel("multi", "half-normal", density_count=2)
    yield build_case("sessions", study, models, 5, 25)


if __name__ == "__main__":
    lines = ",\n".join(map(json.dumps, iter_cases()))
    (ROOT / "tests" / "reference" / "spatial.json").write_text(f"[\n{lines}\n]\n", encoding="utf-8")
