"""Simulated trapping. Animals are counted by class, never individually, so memory does not grow with N."""

import numpy as np

from engine.numerics.arrays import FloatArray, Numbers
from engine.progress import NO_PROGRESS, Progress, scale_progress
from engine.simulation import messages
from engine.simulation.sampling import Counts, draw_weighted
from engine.simulation.violations import AssumptionViolations


def compute_catchability_classes(heterogeneity: float, class_count: int = 3) -> tuple[FloatArray, FloatArray]:
    """Discretize a gamma distribution of catchability with mean 1 and coefficient of variation `heterogeneity`.

    Return each class's catchability and its proportion of the population, both of shape (class_count,), or (1,) if
    `heterogeneity` is 0. They are the nodes and weights of Gaussian quadrature (Golub and Welsch 1969), so they match
    the first 2 class_count - 1 moments.
    """
    if not heterogeneity:
        return np.ones(1), np.ones(1)
    variance = heterogeneity**2
    degrees = np.arange(class_count)
    # The Jacobi matrix of the generalized Laguerre polynomials. `eigh` reads only its lower triangle.
    diagonal = 1 + 2 * degrees * variance
    subdiagonal = np.sqrt(degrees[1:] * variance * (1 + degrees[:-1] * variance))
    nodes, eigenvectors = np.linalg.eigh(np.diag(diagonal) + np.diag(subdiagonal, -1))
    weights = eigenvectors[0] ** 2
    return nodes, weights / weights.sum()


def compute_arrival_counts(true_size: int, violations: AssumptionViolations, occasion_count: int) -> Counts:
    """Return the number of animals that arrive before each occasion, shape (occasion_count,).

    The first entry is `true_size`. Immigrants then arrive at a constant rate.
    """
    sizes = np.round(true_size * (1 + violations.immigration * np.linspace(0, 1, occasion_count)))
    return np.diff(sizes, prepend=0).astype(np.int64)


def simulate_recaptures(
    true_size: int,
    catch_sizes: Counts,
    violations: AssumptionViolations,
    run_count: int,
    generator: np.random.Generator,
    progress: Progress = NO_PROGRESS,
) -> Counts:
    """Return the number of marked animals in each catch, shape (run_count, occasions).

    `catch_sizes` has shape (occasions,). Every animal caught is marked and released.
    """
    if catch_sizes.max() > true_size:
        raise messages.TRUE_SIZE_TOO_SMALL.build(true_size=true_size, catch_size=catch_sizes.max())
    occasion_count = catch_sizes.size
    arrival_counts = compute_arrival_counts(true_size, violations, occasion_count)
    catchability, proportions = compute_catchability_classes(violations.heterogeneity)
    catchability_after_capture = catchability * (1 + violations.trap_response)
    # The axes are state, catchability class and run. The three states are views, updated in place.
    population = np.zeros((3, proportions.size, run_count), dtype=np.int64)
    never_caught, marked, mark_lost = population
    weights = np.concatenate([catchability, catchability_after_capture, catchability_after_capture])
    recaptured = np.zeros((run_count, occasion_count), dtype=np.int64)
    for occasion, (catch_size, arrival_count) in enumerate(zip(catch_sizes, arrival_counts, strict=True)):
        occasion_progress = scale_progress(progress, occasion / occasion_count, (occasion + 1) / occasion_count)
        occasion_progress(0)
        if arrival_count:
            never_caught += generator.multinomial(arrival_count, proportions, run_count).T
        if violations.marks_lost:
            losses = generator.binomial(marked, violations.marks_lost)
            marked -= losses
            mark_lost += losses
        caught = draw_weighted(population.reshape(-1, run_count), weights, catch_size, generator, occasion_progress)
        caught = caught.reshape(population.shape)
        _, caught_marked, _ = caught
        recaptured[:, occasion] = caught_marked.sum(axis=0)
        population -= caught
        marked += caught.sum(axis=0)
    return recaptured


def simulate_removals(
    true_size: int,
    pass_count: int,
    capture_probability: float,
    violations: AssumptionViolations,
    run_count: int,
    generator: np.random.Generator,
    effort: Numbers = 1.0,
) -> Counts:
    """Return the catch of each removal pass, shape (run_count, pass_count).

    `effort` is a scalar or has shape (pass_count,). A pass with effort f catches an animal of catchability q with
    probability 1 - (1 - p)^(q f), where p is `capture_probability`.
    """
    catchability, proportions = compute_catchability_classes(violations.heterogeneity)
    arrival_counts = compute_arrival_counts(true_size, violations, pass_count)
    remaining = np.zeros((run_count, proportions.size), dtype=np.int64)
    catches = []
    for arrival_count, pass_effort in zip(arrival_counts, np.broadcast_to(effort, pass_count), strict=True):
        remaining += generator.multinomial(arrival_count, proportions, run_count)
        caught = generator.binomial(remaining, 1 - (1 - capture_probability) ** (catchability * pass_effort))
        remaining -= caught
        catches.append(caught.sum(axis=1))
    return np.stack(catches, axis=1)
