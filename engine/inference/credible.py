"""Bayesian intervals as rules from outcome to interval, so that their frequentist coverage can be computed."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtri

from engine.inference.intervals import OUTCOME_RESOLUTION, OutcomeInterval
from engine.inference.likelihood import Experiment
from engine.inference.performance import Estimator, interpolate_over_outcomes
from engine.inference.posterior import CDF_TOLERANCE, NoPosteriorError, Posterior
from engine.inference.priors import Prior
from engine.numerics.arrays import BoolArray, FloatArray, Numbers, Pair, stack_broadcast
from engine.numerics.normal import compute_normal_score
from engine.numerics.search import EFFECTIVE_INFINITY, find_first_positive

_MAX_EXACT_POSTERIORS = 120
_EXPENSIVE_BATCH_SIZE = 5
_MIN_RETAINED_MASS = 1e-10


class _FlatPosteriorBatch:
    """The flat-prior posteriors of a batch of outcomes, in closed form, with the members of `Posterior` used here."""

    def __init__(self, experiment: Experiment, prior: Prior) -> None:
        self.likelihood = experiment
        self.prior = prior
        self.mode = np.minimum(experiment.mle, min(prior.upper, EFFECTIVE_INFINITY))
        self.retained_mass: Numbers = 1.0
        """The part of the unbounded posterior that lies within the prior's upper limit."""
        if prior.upper < math.inf:
            self.retained_mass = 1 - experiment.compute_flat_survival(np.maximum(prior.upper + 1, experiment.min_size))

    def log_probability(self, n: Numbers) -> FloatArray:
        """Return log P(N = n) up to a constant, which suffices for comparing two values."""
        return self.likelihood.log_likelihood(n)

    def compute_cdf(self, n: Numbers) -> FloatArray:
        unbounded_cdf = 1 - self.likelihood.compute_flat_survival(
            np.maximum(np.minimum(n, EFFECTIVE_INFINITY) + 1, self.likelihood.min_size)
        )
        return np.asarray(np.clip(unbounded_cdf / np.maximum(self.retained_mass, 1e-300), 0, 1))


_AnyPosterior = Posterior | _FlatPosteriorBatch


@dataclass(frozen=True)
class PosteriorCache:
    """The posterior that each outcome of one design would give, computed on first use."""

    prior: Prior
    _by_outcome: dict[float, Posterior | None] = field(default_factory=dict, compare=False)

    def get_posterior(self, experiment: Experiment, outcome: float) -> Posterior | None:
        """Return None if `outcome` has no proper posterior."""
        if outcome not in self._by_outcome:
            try:
                self._by_outcome[outcome] = Posterior(experiment.with_outcome(outcome), self.prior)
            except NoPosteriorError:
                self._by_outcome[outcome] = None
        return self._by_outcome[outcome]

    def list_posteriors(self, experiment: Experiment) -> list[Posterior | None]:
        """Return the posterior of each observed outcome, flattened."""
        return [self.get_posterior(experiment, outcome) for outcome in np.ravel(experiment.observed)]

    def build_estimator(self, summarize: Callable[[Posterior], float]) -> Estimator:
        """Return the estimator that applies `summarize` to an outcome's posterior, and is NaN if there is none."""

        def estimate_exactly(experiment: Experiment) -> FloatArray:
            posteriors = self.list_posteriors(experiment)
            return np.array([math.nan if posterior is None else summarize(posterior) for posterior in posteriors])

        return lambda experiment: interpolate_over_outcomes(estimate_exactly, experiment, _MAX_EXACT_POSTERIORS)


@dataclass(frozen=True)
class _PosteriorInterval(OutcomeInterval):
    posteriors: PosteriorCache
    confidence: float

    @abstractmethod
    def _compute_posterior_limits(self, posterior: Posterior) -> tuple[float, float]: ...

    @abstractmethod
    def _score_posterior(self, posterior: _AnyPosterior, true_size: Numbers) -> FloatArray:
        """Return the two scores of `compute_miss_scores`, stacked."""

    def is_expensive(self, experiment: Experiment) -> bool:
        prior = self.posteriors.prior
        has_closed_form = prior.is_flat and (math.isinf(prior.upper) or np.max(experiment.tail_power) > 1)
        return not has_closed_form

    def get_batch_size(self, experiment: Experiment) -> int:
        return _EXPENSIVE_BATCH_SIZE if self.is_expensive(experiment) else super().get_batch_size(experiment)

    def compute_limits(self, experiment: Experiment) -> Pair:
        pairs = [
            (math.nan, math.nan) if posterior is None else self._compute_posterior_limits(posterior)
            for posterior in self.posteriors.list_posteriors(experiment)
        ]
        lower, upper = np.array(pairs).T.reshape(2, *np.shape(experiment.observed))
        return lower, upper

    def compute_miss_scores(self, experiment: Experiment, true_size: Numbers) -> Pair:
        prior = self.posteriors.prior
        outcomes, true_sizes = stack_broadcast(experiment.observed, true_size)
        # An outcome without a posterior counts as too high.
        scores = stack_broadcast(np.full(outcomes.shape, np.inf), -np.inf)
        needs_summation = np.ones(outcomes.shape, dtype=bool)
        if prior.is_flat:
            is_proper = np.broadcast_to(experiment.tail_power > 1, outcomes.shape)
            proper_experiment = experiment
            if not is_proper.all():
                # The improper outcomes are replaced, since they would only prolong the searches.
                proper_experiment = experiment.with_outcome(np.where(is_proper, outcomes, outcomes.max()))
            batch = _FlatPosteriorBatch(proper_experiment, prior)
            # Where the prior's limit removes nearly all the mass, the posterior is concentrated at that limit, which is
            # far above the true size.
            is_scored = is_proper & (batch.retained_mass > _MIN_RETAINED_MASS)
            scores = np.where(is_scored, self._score_posterior(batch, true_sizes), scores)
            needs_summation = ~is_proper & (prior.upper < math.inf)
        for outcome in np.unique(outcomes[needs_summation]):
            posterior = self.posteriors.get_posterior(experiment, outcome)
            if posterior is not None:
                scores[:, outcomes == outcome] = self._score_posterior(posterior, true_sizes[outcomes == outcome])
        return scores[0], scores[1]

    def compute_miss_probabilities(self, experiment: Experiment, true_size: Numbers) -> Pair:
        """Above the prior's upper limit, every interval is too low."""
        upper = self.posteriors.prior.upper
        is_possible = np.asarray(true_size) <= upper
        if not is_possible.any():
            return np.zeros(is_possible.shape), np.ones(is_possible.shape)
        too_high, too_low = super().compute_miss_probabilities(experiment, np.minimum(true_size, upper))
        return np.where(is_possible, too_high, 0), np.where(is_possible, too_low, 1)


@dataclass(frozen=True)
class CredibleInterval(_PosteriorInterval):
    """The equal-tailed interval."""

    def _compute_posterior_limits(self, posterior: Posterior) -> tuple[float, float]:
        return posterior.compute_credible_interval(self.confidence)

    def _score_posterior(self, posterior: _AnyPosterior, true_size: Numbers) -> FloatArray:
        inclusive, exclusive = compute_normal_score(
            posterior.compute_cdf(stack_broadcast(true_size, true_size - 1)) + CDF_TOLERANCE
        )
        z = ndtri((1 + self.confidence) / 2)
        return stack_broadcast(-z - inclusive, exclusive - z)


@dataclass(frozen=True)
class HighestDensityInterval(_PosteriorInterval):
    """Contains the true size if the more probable sizes together have a probability below `confidence`."""

    def _compute_posterior_limits(self, posterior: Posterior) -> tuple[float, float]:
        intervals = posterior.find_highest_density_set(self.confidence)
        return intervals[0][0], intervals[-1][1]

    def _score_posterior(self, posterior: _AnyPosterior, true_size: Numbers) -> FloatArray:
        if isinstance(posterior, Posterior) and posterior.local_modes.size > 1:
            return self._score_multimodal(posterior, true_size)
        sign = np.where(true_size < posterior.mode, 1.0, -1.0)
        log_at_true_size, log_at_mode = posterior.log_probability(stack_broadcast(true_size, posterior.mode))
        root_drop = np.sqrt(np.maximum(log_at_mode - log_at_true_size, 0))
        # After so large a drop, too little mass is left for the true size to be inside; such slow searches are skipped.
        power = np.minimum(posterior.likelihood.tail_power + posterior.prior.tail_power, 100)
        is_remote = (power >= 2) & (root_drop**2 * (power - 1) > power * (2 - math.log(1 - self.confidence)))
        opposite = _find_equally_probable_size(posterior, true_size, log_at_mode, root_drop, is_remote)
        cdf_at_opposite, cdf_at_true_size = posterior.compute_cdf(stack_broadcast(opposite - 1, true_size - (sign < 0)))
        mass_between = np.maximum(sign * (cdf_at_opposite - cdf_at_true_size), 0)
        score = sign * compute_normal_score((1 + mass_between + CDF_TOLERANCE) / 2)
        score = np.where(is_remote, sign * root_drop * 2**0.5, score)
        z = ndtri((1 + self.confidence) / 2)
        return stack_broadcast(score - z, -score - z)

    def _score_multimodal(self, posterior: Posterior, true_size: Numbers) -> FloatArray:
        edges = np.add(posterior.find_highest_density_set(self.confidence), (-0.5, 0.5))
        is_outside = np.searchsorted(edges.ravel(), true_size) % 2 == 0
        is_too_high = is_outside & (true_size <= posterior.mode)
        is_too_low = is_outside & (true_size >= posterior.mode)
        return np.where([is_too_high, is_too_low], 1.0, -1.0)


def _find_equally_probable_size(
    posterior: _AnyPosterior, size: Numbers, log_at_mode: FloatArray, root_drop: FloatArray, is_skipped: BoolArray
) -> FloatArray:
    """Return the N on the other side of the mode from `size` at which the log-probability has dropped as far.

    `root_drop` is the square root of that drop from `log_at_mode`. The result is arbitrary where `is_skipped`.
    """
    mode, lowest = posterior.mode, posterior.likelihood.min_size
    is_upward = np.asarray(size < mode)
    sign = np.where(is_upward, 1.0, -1.0)
    # The starting value allows for the skewness of a Poisson likelihood, and stays above the smallest possible N.
    ratio = np.minimum(mode / size, 50)
    guess = mode * ratio * np.exp((ratio - 1 - np.log(ratio)) * 2 / 3)
    guess = np.where(is_upward, guess, np.maximum(guess, lowest + (mode - lowest) ** 2 / (size - lowest + 1)))
    distance = np.abs(guess - mode)
    return find_first_positive(
        lambda n: sign * (np.sqrt(np.maximum(log_at_mode - posterior.log_probability(n), 0)) - root_drop),
        low=np.where(is_skipped | is_upward, mode, lowest),
        high=np.where(is_skipped | ~is_upward, mode, posterior.prior.upper),
        guess=guess,
        scale=distance / 12 + 1,
        tolerance=distance * OUTCOME_RESOLUTION,
    )
