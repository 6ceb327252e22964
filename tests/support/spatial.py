"""Simulated spatial studies. The simulation shares no code with the engine's."""

from dataclasses import dataclass

import numpy as np

SIGMA = 25.0
_MAX_SIGMA_FACTOR = 3


def build_grid(column_count, row_count, spacing):
    return np.indices((column_count, row_count)).reshape(2, -1).T * float(spacing)


GRID = build_grid(8, 8, 40)
LINE = build_grid(50, 1, 25)
CLUSTERS = (build_grid(3, 3, 300)[:, None] + build_grid(3, 3, 35)).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Scenario:
    positions: np.ndarray
    density: float = 5.0
    """Per hectare."""
    detector: str = "multi"
    """Or "single", which holds one animal and is analysed as "multi"."""
    occasion_count: int = 5
    g0: float = 0.2
    sigma: float = SIGMA
    is_exponential: bool = False
    log_sigma_sd: float = 0.0
    """The standard deviation of log sigma between animals."""
    log_rate_sd: float = 0.0
    """The standard deviation of the log hazard between animals."""
    cluster_size: float = 0.0
    """If not 0, the mean size of the clusters, within which centres scatter with a standard deviation of sigma."""
    response: float = 1.0
    is_response_local: bool = False
    male_sigma_factor: float | None = None
    """If set, half of the animals are male, and the study records sex."""
    off_probability: float = 0.0
    """That a trap is not working on an occasion."""

    def simulate(self, generator):
        """Return a study, analysed without calibration."""
        centers = self._draw_centers(generator)
        is_male = generator.random(len(centers)) < 0.5
        hazards = self._draw_hazards(centers, is_male, generator)
        usage = (generator.random((len(self.positions), self.occasion_count)) >= self.off_probability).astype(int)
        has_responded = np.zeros(hazards.shape, dtype=bool)
        captures = []
        for occasion in range(self.occasion_count):
            rates = hazards * usage[:, occasion] * np.where(has_responded, self.response, 1)
            for animal, trap in self._draw_captures(rates, generator):
                captures.append([f"A{animal}", occasion + 1, f"T{trap}"])
                has_responded[animal, trap if self.is_response_local else slice(None)] = True
        names = [f"T{trap}" for trap in range(len(self.positions))]
        study = {
            "design": "spatial",
            "calibration": "none",
            "detector": self.detector,
            "traps": dict(zip(names, self.positions.tolist(), strict=True)),
            "occasion_count": self.occasion_count,
            "captures": captures,
        }
        if self.off_probability:
            study["usage"] = dict(zip(names, usage.tolist(), strict=True))
        if self.male_sigma_factor is not None:
            study["sex"] = {name: "M" if is_male[int(name[1:])] else "F" for name, _, _ in captures}
        return study

    def _draw_centers(self, generator):
        is_wide = self.is_exponential or self.log_sigma_sd or self.male_sigma_factor or self.cluster_size
        margin = self.sigma * (12 if is_wide else 5)
        low, high = self.positions.min(axis=0) - margin, self.positions.max(axis=0) + margin
        expected_count = self.density * np.prod(high - low) / 10_000
        if not self.cluster_size:
            return generator.uniform(low, high, (generator.poisson(expected_count), 2))
        parents = generator.uniform(low, high, (generator.poisson(expected_count / self.cluster_size), 2))
        centers = parents.repeat(generator.poisson(self.cluster_size, len(parents)), axis=0)
        return generator.normal(centers, self.sigma)

    def _draw_hazards(self, centers, is_male, generator):
        sigma_factors = generator.lognormal(0, self.log_sigma_sd, len(centers)).clip(max=_MAX_SIGMA_FACTOR)
        sigmas = self.sigma * sigma_factors * np.where(is_male, self.male_sigma_factor or 1, 1)
        distances = np.linalg.norm(centers[:, None] - self.positions, axis=2) / sigmas[:, None]
        probabilities = self.g0 * np.exp(-distances if self.is_exponential else -(distances**2) / 2)
        return -np.log1p(-probabilities) * generator.lognormal(0, self.log_rate_sd, (len(centers), 1))

    def _draw_captures(self, rates, generator):
        """Return the animal and the trap of each capture on one occasion."""
        animals, traps = np.nonzero(rates > 1e-9)
        rates = rates[animals, traps]
        if self.detector == "count":
            counts = generator.poisson(rates)
            return zip(animals.repeat(counts).tolist(), traps.repeat(counts).tolist(), strict=True)
        times = generator.exponential(1 / rates)
        arrivals = np.flatnonzero(times < 1)
        captures, held_animals, full_traps = [], set(), set()
        for index in arrivals[np.argsort(times[arrivals])]:
            animal, trap = int(animals[index]), int(traps[index])
            if animal not in held_animals and trap not in full_traps:
                captures.append((animal, trap))
                if self.detector != "proximity":
                    held_animals.add(animal)
                if self.detector == "single":
                    full_traps.add(trap)
        return captures
