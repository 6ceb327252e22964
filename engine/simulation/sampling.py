"""Random draws whose cost does not depend on the number of individuals."""

import numpy as np
from numpy.typing import NDArray

from engine.numerics.arrays import FloatArray, Numbers
from engine.progress import NO_PROGRESS, Progress

Counts = NDArray[np.int64]
_NUMPY_HYPERGEOMETRIC_LIMIT = 10**9


def draw_weighted(
    class_sizes: Counts,
    weights: FloatArray,
    sample_size: int,
    generator: np.random.Generator,
    progress: Progress = NO_PROGRESS,
) -> Counts:
    """Draw `sample_size` individuals without replacement, each with probability proportional to its class's weight.

    This is Wallenius' multivariate noncentral hypergeometric distribution. `class_sizes` has shape (classes, runs) and
    `weights` (classes,). Return the number drawn from each class, shape (classes, runs).
    """
    drawn = np.zeros_like(class_sizes)
    nonempty_classes = np.flatnonzero(class_sizes.any(axis=1))
    class_sizes, weights = class_sizes[nonempty_classes], weights[nonempty_classes]
    if weights.min() == weights.max() and class_sizes.sum(axis=0).max() < _NUMPY_HYPERGEOMETRIC_LIMIT:
        drawn[nonempty_classes] = _draw_hypergeometric(class_sizes, sample_size, generator)
    else:
        drawn[nonempty_classes] = _draw_by_waiting_times(class_sizes, weights, sample_size, generator, progress)
    return drawn


def _draw_hypergeometric(class_sizes: Counts, sample_size: int, generator: np.random.Generator) -> Counts:
    """Draw with equal weights, as one univariate hypergeometric variate for each class."""
    drawn = np.empty_like(class_sizes)
    later_class_total = class_sizes.sum(axis=0)
    remaining_draws = np.minimum(sample_size, later_class_total)
    for class_index, class_size in enumerate(class_sizes[:-1]):
        later_class_total -= class_size
        drawn[class_index] = generator.hypergeometric(class_size, later_class_total, remaining_draws)
        remaining_draws -= drawn[class_index]
    drawn[-1] = remaining_draws
    return drawn


def _draw_by_waiting_times(
    class_sizes: Counts, rates: FloatArray, sample_size: int, generator: np.random.Generator, progress: Progress
) -> Counts:
    """Give each individual an exponential waiting time at its class's rate, and draw those with the shortest times.

    The times are never generated. Each iteration splits the `candidates`, whose times lie in a window, at a trial
    time, by binomial counts. If the early ones are too many, the search continues among them. Otherwise they are all
    accepted, and it continues among the late ones. Runs leave the working arrays as they finish.
    """
    run_count = class_sizes.shape[1]
    drawn = np.zeros_like(class_sizes)
    run_indices = np.arange(run_count)
    candidates = class_sizes
    accepted = np.zeros_like(class_sizes)
    remaining_draws = np.full(run_count, sample_size)
    window = np.full(run_count, np.inf)
    while True:
        progress(1 - run_indices.size / run_count)
        candidate_count = candidates.sum(axis=0)
        is_active = (remaining_draws > 0) & (remaining_draws < candidate_count)
        # A finished run needs either none of its candidates or all of them.
        finished = np.flatnonzero(~is_active)
        last_accepted = np.where(remaining_draws[finished] > 0, candidates[:, finished], 0)
        drawn[:, run_indices[finished]] = accepted[:, finished] + last_accepted
        if finished.size == run_indices.size:
            return drawn
        candidates, accepted = candidates[:, is_active], accepted[:, is_active]
        run_indices, window = run_indices[is_active], window[is_active]
        remaining_draws, candidate_count = remaining_draws[is_active], candidate_count[is_active]

        # At the mean rate, `remaining_draws` candidates are expected before the trial time.
        mean_rate = rates @ candidates / candidate_count
        trial_time = -np.log1p(remaining_draws / candidate_count * np.expm1(-mean_rate * window)) / mean_rate
        early_probability = np.expm1(-rates[:, None] * trial_time) / np.expm1(-rates[:, None] * window)
        early = generator.binomial(candidates, np.minimum(early_probability, 1))
        early_count = early.sum(axis=0)
        is_too_many = early_count > remaining_draws
        accepted += np.where(is_too_many, 0, early)
        candidates = np.where(is_too_many, early, candidates - early)
        remaining_draws = np.where(is_too_many, remaining_draws, remaining_draws - early_count)
        window = np.where(is_too_many, trial_time, window - trial_time)


def draw_unseen_in_gaps(
    unseen_count: Counts, gap_count: Numbers, other_gap_count: Numbers, generator: np.random.Generator
) -> Counts:
    """Draw how many unseen serials lie in `gap_count` of the gaps that a simple random sample leaves.

    The number is beta-binomial(unseen_count, gap_count, other_gap_count). The result has the shape of `unseen_count`,
    to which the gap counts broadcast.
    """
    proportion = generator.beta(gap_count, np.maximum(other_gap_count, 1), np.shape(unseen_count))
    return np.asarray(generator.binomial(unseen_count, np.where(other_gap_count > 0, proportion, 1.0)))
