"""Simulated frequency tables. Individuals are drawn as multinomial counts, so the cost does not grow with N."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, xlogy

from engine.designs.frequencies.frequency_table import MAX_RARE_COUNT
from engine.designs.frequencies.gamma_poisson import GammaPoissonModel
from engine.numerics.arrays import FloatArray
from engine.progress import Progress
from engine.settings import Settings
from engine.simulation.animals import compute_catchability_classes
from engine.simulation.headlines import RunHeadlines
from engine.simulation.violations import MARKING_VIOLATIONS, AssumptionViolations

_CATCHABILITY_CLASS_COUNT = 24
_ARRIVAL_COHORT_COUNT = 6
# For integrating over the time of the first sighting, with the study's duration mapped to [-1, 1].
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(24)


def estimate_sighting_rate(seen: int, size: float) -> float:
    """Return the common Poisson rate at which `seen` of `size` individuals are expected to be seen."""
    return math.log1p(seen / max(size - seen, 0.1))


def compute_poisson_probabilities(mean: FloatArray, max_count: int) -> FloatArray:
    """Return the probabilities of the counts 0 to `max_count`, of shape (*mean.shape, max_count + 1)."""
    counts = np.arange(max_count + 1)
    return np.asarray(np.exp(xlogy(counts, mean[..., None]) - mean[..., None] - gammaln(counts + 1)))


def _compute_count_probabilities(rate: float, violations: AssumptionViolations) -> tuple[FloatArray, float]:
    """For one individual, return the probabilities of a recorded count of 0, 1, ..., 10 or more than 10, and the
    expected number of its sightings that are not recognized as repeats."""
    catchabilities, class_probabilities = compute_catchability_classes(
        violations.heterogeneity, _CATCHABILITY_CLASS_COUNT
    )
    rates = rate * catchabilities[:, None]
    # By class and node: the probability of a first sighting then, and the expected number of later sightings.
    first_sighting = _WEIGHTS * np.exp(-rates * (_NODES - _NODES[0]) / 2)
    first_sighting *= class_probabilities[:, None] * -np.expm1(-rates) / first_sighting.sum(axis=1, keepdims=True)
    later_sightings = rates * (1 - _NODES) / 2 * (1 + violations.trap_response)
    recognized = compute_poisson_probabilities(later_sightings * (1 - violations.marks_lost), MAX_RARE_COUNT - 1)
    p_rare = np.tensordot(first_sighting, recognized, 2)
    p_unseen = class_probabilities @ np.exp(-rates[:, 0])
    p_frequent = max(first_sighting.sum() - p_rare.sum(), 0)
    probabilities = np.array([p_unseen, *p_rare, p_frequent])
    unrecognized = float((first_sighting * later_sightings).sum() * violations.marks_lost)
    return probabilities / probabilities.sum(), unrecognized


def draw_frequencies(
    true_size: int, rate: float, violations: AssumptionViolations, run_count: int, generator: np.random.Generator
) -> FloatArray:
    """Return f_1 to f_10 and the number seen more often, of shape (`run_count`, 11).

    `rate` is the expected count of an average individual. An unrecognized repeat counts as an individual seen once.
    """
    # Each cohort's size, and the fraction of the study for which it is present.
    cohorts = [(true_size, 1.0)]
    if violations.immigration:
        cohort_size = round(true_size * violations.immigration / _ARRIVAL_COHORT_COUNT)
        cohorts += [(cohort_size, (index + 0.5) / _ARRIVAL_COHORT_COUNT) for index in range(_ARRIVAL_COHORT_COUNT)]
    frequencies = np.zeros((run_count, MAX_RARE_COUNT + 1))
    for size, duration in cohorts:
        probabilities, unrecognized = _compute_count_probabilities(rate * duration, violations)
        frequencies += generator.multinomial(size, probabilities, run_count)[:, 1:]
        frequencies[:, 0] += generator.poisson(size * unrecognized, run_count)
    return frequencies


@dataclass(frozen=True)
class FrequencySimulator:
    rate: float
    """The expected count of an average individual."""
    settings: Settings
    supported_violations = MARKING_VIOLATIONS
    default_run_count = 1000
    batch_size = 200

    def run(
        self,
        true_size: int,
        violations: AssumptionViolations,
        run_count: int,
        generator: np.random.Generator,
        progress: Progress,
    ) -> RunHeadlines:
        frequencies = draw_frequencies(true_size, self.rate, violations, run_count, generator)
        seen = frequencies.sum(axis=1)
        model = GammaPoissonModel(frequencies[:, :MAX_RARE_COUNT], seen)
        estimate, lower, upper = model.estimate_sizes(self.settings.confidence, self.settings.z)
        return RunHeadlines(seen, estimate, np.where(np.isfinite(estimate), lower, np.nan), upper)
