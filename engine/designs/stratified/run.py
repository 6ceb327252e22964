"""The headline's model, summarized by stratum."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.designs.stratified.hierarchical.fitting import fit_approximation
from engine.designs.stratified.hierarchical.posterior import draw_posterior
from engine.designs.stratified.strata import Strata
from engine.designs.stratified.timing import StratumTimes
from engine.inference.quantiles import compute_interval_probabilities
from engine.numerics.arrays import BoolArray, FloatArray
from engine.progress import Progress, scale_progress
from engine.results.estimates import Headline

OUTLIER_THRESHOLD = 0.5
"""A stratum is named as an outlier from this posterior probability on."""


@dataclass(frozen=True, eq=False)
class RunEstimate:
    """An array whose first axis has length 3 holds lower limits, medians and upper limits."""

    strata: Strata
    times: StratumTimes
    total: tuple[int, int, int]
    sizes: FloatArray
    """Shape (3, C): the number that passed in each recovery stratum, marked or not."""
    efficiencies: FloatArray
    """Shape (3, C)."""
    passage_times: FloatArray
    """Shape (fractions, 3): the limits and the median, for each of `timing.PASSAGE_FRACTIONS`."""
    movement: FloatArray
    """Shape (R, C): the fraction of each release that passed in each recovery stratum."""
    release_outlier_probabilities: FloatArray
    recovery_outlier_probabilities: FloatArray
    is_outage: BoolArray
    """Shape (C,): the strata whose catch of 0 was taken to mean that they were not sampled, as `strata` has them."""
    converged: bool

    def build_headline(self, method: str) -> Headline:
        lower, estimate, upper = self.total
        return Headline(estimate, lower, upper, method)

    @cached_property
    def marked_passing(self) -> FloatArray:
        """Shape (C,)."""
        return np.asarray(self.strata.marked @ self.movement)

    @cached_property
    def fault_probabilities(self) -> FloatArray:
        """Shape (C,): the larger of each recovery stratum's outlier probability and that of the release in it."""
        probabilities = self.recovery_outlier_probabilities.copy()
        indices = np.minimum(self.strata.release_indices, probabilities.size - 1)
        np.maximum.at(probabilities, indices, self.release_outlier_probabilities)
        return probabilities

    @cached_property
    def expected_recaptures(self) -> FloatArray:
        """Shape (R, C), at the median efficiencies."""
        return self.strata.marked[:, None] * self.movement * np.where(self.strata.is_sampled, self.efficiencies[1], 0)


def estimate_run(strata: Strata, trusted_names: Collection[str], confidence: float, progress: Progress) -> RunEstimate:
    """`strata` must have a recapture."""
    is_release_trusted, is_recovery_trusted = (
        np.array([name in trusted_names for name in names]) for names in (strata.release_names, strata.recovery_names)
    )
    times = StratumTimes.from_names(strata.recovery_names)
    is_outage = strata.find_outages() & ~is_recovery_trusted & times.is_temporal
    strata = replace(strata, is_counted=strata.is_counted & ~is_outage)
    approximation = fit_approximation(strata, is_release_trusted, is_recovery_trusted, scale_progress(progress, 0, 0.6))
    draws = draw_posterior(strata, approximation, scale_progress(progress, 0.6, 1))
    run_draws = draws.unseen + strata.unmarked + strata.marked @ approximation.movement
    probabilities = compute_interval_probabilities(confidence)
    return RunEstimate(
        strata,
        times,
        draws.compute_headline(strata.seen, confidence),
        np.quantile(run_draws, probabilities, axis=0),
        np.quantile(draws.capture_probabilities, probabilities, axis=0),
        times.compute_passage_times(run_draws, confidence),
        approximation.movement,
        approximation.release_outlier_probabilities,
        approximation.recovery_outlier_probabilities,
        is_outage,
        approximation.converged,
    )
