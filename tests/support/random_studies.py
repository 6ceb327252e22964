"""Random inputs of every design that estimates a count, for property tests. All the data are simulated."""

from collections import Counter

import numpy as np
from scipy.special import expit, logit

from engine.designs import DESIGNS

COUNT_DESIGNS = [key for key, design in DESIGNS.items() if design.measure.is_count]
# The range of N and the range of the capture probability: small, sparse and typical data.
_SCALES = (((4, 25), (0.2, 0.7)), ((30, 150), (0.03, 0.12)), ((60, 400), (0.15, 0.5)))


def generate_inputs(design, generator):
    """Return the valid inputs of one population, without the `design` key. At least one individual is seen."""
    size_range, probability_range = _SCALES[generator.integers(len(_SCALES))]
    population_size = int(generator.integers(*size_range))
    probability = generator.uniform(*probability_range)
    return _GENERATORS[design](generator, population_size, probability)


def _simulate_captures(generator, population_size, probability, occasion_count):
    """Return an individuals-by-occasions matrix in which individual 0 is caught on the first occasion."""
    individual_sd, occasion_sd = generator.choice([0, 0.7], 2)
    individual_effects = generator.normal(0, individual_sd, (population_size, 1))
    occasion_effects = generator.normal(0, occasion_sd, occasion_count)
    probabilities = expit(logit(probability) + individual_effects + occasion_effects)
    captures = generator.random(probabilities.shape) < probabilities
    captures[0, 0] = True
    return captures


def _count_histories(captures):
    return dict(Counter("".join(row) for row in captures[captures.any(axis=1)].astype(int).astype(str)))


def _count_first_captures(captures):
    return (captures & (captures.cumsum(axis=1) == 1)).sum(axis=0)


def _generate_two_sample(generator, population_size, probability):
    first, second = _simulate_captures(generator, population_size, probability, 2).T
    second[-1] = True
    return {"marked": int(first.sum()), "caught": int(second.sum()), "recaptured": int((first & second).sum())}


def _generate_stratified(generator, population_size, probability):
    stratum_count = generator.integers(2, 6)
    first, second = _simulate_captures(generator, population_size, probability, 2).T
    second[-1] = True
    releases = generator.integers(stratum_count, size=population_size)
    recoveries = np.minimum(releases + generator.integers(2, size=population_size), stratum_count - 1)
    recaptured = np.zeros((stratum_count, stratum_count), dtype=int)
    np.add.at(recaptured, (releases[first & second], recoveries[first & second]), 1)
    return {
        "marked": np.bincount(releases[first], minlength=stratum_count).tolist(),
        "unmarked": np.bincount(recoveries[second & ~first], minlength=stratum_count).tolist(),
        "recaptured": recaptured.tolist(),
    }


def _generate_schnabel(generator, population_size, probability):
    captures = _simulate_captures(generator, population_size, probability, generator.integers(2, 7))
    captures[-1, -1] = True
    caught = captures.sum(axis=0)
    return {"caught": caught.tolist(), "recaptured": (caught - _count_first_captures(captures)).tolist()}


def _generate_removal(generator, population_size, probability):
    captures = _simulate_captures(generator, population_size, probability, generator.integers(2, 6))
    inputs = {"caught": _count_first_captures(captures).tolist()}
    if generator.random() < 0.25:
        inputs["effort"] = generator.uniform(0.7, 1.3, captures.shape[1]).round(2).tolist()
    return inputs


def _generate_histories(generator, population_size, probability):
    captures = _simulate_captures(generator, population_size, probability, generator.integers(2, 7))
    return {"histories": _count_histories(captures)}


def _generate_lists(generator, population_size, probability):
    captures = _simulate_captures(generator, population_size, probability, generator.integers(2, 5))
    captures[0] = True
    return {"histories": _count_histories(captures)}


def _generate_frequencies(generator, population_size, probability):
    capture_counts = _simulate_captures(generator, population_size, probability, 6).sum(axis=1)
    return {"frequencies": dict(Counter(capture_counts[capture_counts > 0].astype(str).tolist()))}


def _generate_open(generator, population_size, probability):
    occasion_count = generator.integers(3, 7)
    captures = _simulate_captures(generator, population_size, probability, occasion_count)
    entries = np.maximum(generator.integers(-occasion_count, occasion_count, (population_size, 1)), 0)
    exits = entries + generator.geometric(0.25, (population_size, 1))
    captures &= (entries <= np.arange(occasion_count)) & (np.arange(occasion_count) < exits)
    # The design requires captures on at least three occasions.
    captures[[0, 1, 2], [0, 1, 2]] = True
    return {"histories": _count_histories(captures)}


def _generate_robust(generator, population_size, probability):
    # Every study has the same sessions, so that any of them can be groups of one study.
    sessions = np.arange(3).repeat(3)
    captures = _simulate_captures(generator, population_size, probability, sessions.size)
    entries = np.maximum(generator.integers(-3, 3, (population_size, 1)), 0)
    captures &= (entries <= sessions) & (sessions < entries + generator.geometric(0.25, (population_size, 1)))
    captures[[0, 1, 2], [0, 3, 6]] = True
    return {"histories": _count_histories(captures), "session_lengths": [3, 3, 3]}


def _generate_serials(generator, population_size, probability):
    sample_size = max(generator.binomial(population_size, probability), 2)
    offset = generator.choice([0, 0, 5000])
    return {"serials": (generator.choice(population_size, sample_size, replace=False) + 1 + offset).tolist()}


_GENERATORS = {
    "two-sample": _generate_two_sample,
    "stratified": _generate_stratified,
    "schnabel": _generate_schnabel,
    "removal": _generate_removal,
    "histories": _generate_histories,
    "lists": _generate_lists,
    "frequencies": _generate_frequencies,
    "open": _generate_open,
    "robust": _generate_robust,
    "serials": _generate_serials,
}
