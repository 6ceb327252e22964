"""AIC weights, the model average, and an interval that allows for model selection."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from engine.inference.akaike import compute_akaike_weights
from engine.loglinear import messages
from engine.loglinear.models import ModelFamily, ModelFits
from engine.loglinear.profile import (
    MAX_POSITION,
    MIN_POSITION,
    Profile,
    to_position,
    to_position_se,
    to_unseen,
    trace_profiles,
)
from engine.numerics import hypergeometric
from engine.numerics.arrays import FloatArray, IndexArray, Numbers, Pair
from engine.numerics.normal import compute_normal_score
from engine.numerics.search import find_first_positive
from engine.progress import Progress, scale_progress
from engine.results.estimates import Headline, Row

MAX_SUPPORTED_DELTA_AIC = 4
"""A model within this distance of the least AIC fits about as well."""
# A model's tail may extend well past the averaged interval, so profiles are traced this much deeper than z.
_EXTRA_DEPTH = 1.3
_POSITION_RESOLUTION = 1e-12


@dataclass(frozen=True, eq=False)
class ModelComparison:
    """Models are indexed consecutively through `families`. The first model is the simplest."""

    families: Sequence[ModelFamily]
    seen: int
    caught: Sequence[int]
    """The number seen on each occasion or list."""
    max_profile_count: int = 40

    @cached_property
    def fits(self) -> ModelFits:
        return ModelFits.concatenate([family.fits for family in self.families])

    @cached_property
    def ranking(self) -> IndexArray:
        """The models that have an estimate, by increasing AIC."""
        models = np.flatnonzero(self.fits.has_estimate)
        # Rounded, so that the simpler of two models with the same fit comes first.
        return models[np.argsort(self.fits.aic[models].round(5), kind="stable")]

    @cached_property
    def weights(self) -> FloatArray:
        """exp(-AIC/2), normalized over the models that have an estimate; 0 for the others."""
        weights = np.zeros(len(self.fits.aic))
        weights[self.ranking] = compute_akaike_weights(self.fits.aic[self.ranking])
        return weights

    @cached_property
    def rows(self) -> list[Row]:
        """Each model's row, with its estimate and, if that is finite, its standard error and weight."""
        descriptions = (description for family in self.families for description in family.describe_models())
        values = np.array([self.fits.unseen + float(self.seen), self.fits.se, self.weights]).T.tolist()
        return [
            Row(*description, estimate, se, weight=weight) if math.isfinite(estimate) else Row(*description, estimate)
            for description, (estimate, se, weight) in zip(descriptions, values, strict=True)
        ]

    @property
    def well_supported_models(self) -> IndexArray:
        aic = self.fits.aic[self.ranking]
        return self.ranking[: np.count_nonzero(aic <= aic.min(initial=np.inf) + MAX_SUPPORTED_DELTA_AIC + 1e-5)]

    @property
    def has_recaptures(self) -> bool:
        return sum(self.caught) > self.seen

    @cached_property
    def _family_offsets(self) -> IndexArray:
        """The index of each family's first model, followed by the number of models."""
        return np.cumsum([0, *(len(family.fits.aic) for family in self.families)])

    def locate(self, model: int) -> tuple[ModelFamily, int]:
        """Return the family of `model`, and its index within that family."""
        family_index = int(np.searchsorted(self._family_offsets, model, side="right")) - 1
        return self.families[family_index], model - int(self._family_offsets[family_index])

    def trace_profiles(self, models: IndexArray, depth: float, progress: Progress) -> dict[int, Profile | None]:
        """Trace `models` together to a signed root of ±`depth`. A model's profile is None if that failed."""
        if not models.size:
            return {}
        models = np.sort(models)
        boundaries = np.searchsorted(models, self._family_offsets)
        fixed_progress = scale_progress(progress, 0.5, 0.5)
        # For each family that has any of the models: its range of branches, and its likelihood.
        family_likelihoods = []
        for index, family in enumerate(self.families):
            start, stop = boundaries[index : index + 2]
            if start < stop:
                local_models = models[start:stop] - self._family_offsets[index]
                likelihood = family.build_profile_likelihood(local_models, fixed_progress)
                family_likelihoods.append((2 * start, 2 * stop, likelihood))

        def evaluate(branches: IndexArray, unseen: FloatArray) -> Pair:
            values = np.empty((2, branches.size))
            for first_branch, stop_branch, evaluate_family in family_likelihoods:
                in_family = (branches >= first_branch) & (branches < stop_branch)
                if in_family.any():
                    values[:, in_family] = evaluate_family(branches[in_family] - first_branch, unseen[in_family])
            return values[0], values[1]

        min_unseen = np.repeat([family.min_unseen for family in self.families], np.diff(boundaries))
        profiles = trace_profiles(
            evaluate, self.seen, self.fits.unseen[models], self.fits.se[models], depth, min_unseen
        )
        return dict(zip(models.tolist(), profiles, strict=True))

    def trace_best_profiles(self, z: float, progress: Progress, extra_model: int | None) -> dict[int, Profile | None]:
        """Trace the best-supported models and `extra_model`, deep enough for an interval with normal quantile `z`."""
        models = self.ranking[: self.max_profile_count]
        if extra_model is not None:
            models = np.union1d(models, [extra_model])
        return self.trace_profiles(models, z + _EXTRA_DEPTH, progress)

    def compute_average(self, confidence: float, profiles: Mapping[int, Profile | None]) -> Headline:
        """Return the weighted mean of N, with the model-averaged tail-area interval (Fletcher and Turek 2011).

        The limits are where the weighted mean of the models' tail areas is (1 - `confidence`) / 2. A model's tail area
        is Phi(signed root of its profile). A model without an entry in `profiles` has a normal tail in the position.
        """
        tail = (1 - confidence) / 2
        if not self.ranking.size:
            return Headline(math.inf, self._find_min_size_without_recaptures(tail), math.inf, messages.AVERAGE_METHOD)
        estimate = self.seen + float(self.weights[self.ranking] @ self.fits.unseen[self.ranking])

        traced = {model: profile for model, profile in profiles.items() if profile is not None}
        has_normal_tail = self.weights > tail * 1e-7
        has_normal_tail[list(traced)] = False
        normal_weights = self.weights[has_normal_tail]
        normal_means, normal_sds = self._approximate_positions(np.flatnonzero(has_normal_tail))

        def compute_tail_area(position: FloatArray) -> FloatArray:
            normal_area = ndtr((position[..., None] - normal_means) / normal_sds) @ normal_weights
            profile_area = sum(
                self.weights[model] * ndtr(profile.interpolate_signed_root(position))
                for model, profile in traced.items()
            )
            return np.asarray(normal_area + profile_area)

        levels = np.array([tail, 1 - tail])
        best_mean, best_sd = self._approximate_positions(self.ranking[:1])
        scale = best_sd.clip(max=1)
        unseen_limits = _solve_for_unseen(compute_tail_area, levels, best_mean + ndtri(levels) * scale, scale)
        lower, upper = (self.seen + unseen_limits).tolist()
        # Without recaptures, any larger population explains the data equally well if effort varies.
        upper = max(upper, estimate) if self.has_recaptures else math.inf
        return Headline(estimate, min(lower, estimate), upper, messages.AVERAGE_METHOD)

    def _approximate_positions(self, models: IndexArray) -> Pair:
        """Return the position of each model's estimate, and its standard error."""
        unseen = self.fits.unseen[models]
        return to_position(unseen), to_position_se(unseen, self.fits.se[models])

    def _find_min_size_without_recaptures(self, tail: float) -> float:
        """Return the least N at which independent samples of these sizes are disjoint with probability `tail`."""
        caught = np.array([count for count in self.caught if count], dtype=float)
        caught_earlier = np.cumsum(caught) - caught
        caught_later = caught.sum() - caught_earlier - caught

        def compute_probability(position: FloatArray) -> FloatArray:
            not_yet_caught = (np.exp(position) - 0.5).clip(0)[..., None] + caught_later[1:]
            log_probabilities = hypergeometric.log_probability(0.0, caught_earlier[1:], caught[1:], not_yet_caught)
            return np.asarray(np.exp(log_probabilities.sum(axis=-1)))

        return float(np.ceil(self.seen + _solve_for_unseen(compute_probability, tail, to_position(self.seen), 1.0)))


def _solve_for_unseen(
    compute_probability: Callable[[FloatArray], FloatArray], level: Numbers, guess: Numbers, scale: Numbers
) -> FloatArray:
    """Return the number unseen at which a probability that increases with the position reaches `level`.

    `guess` and its approximate error `scale` are positions. The search is over multiples of `_POSITION_RESOLUTION`.
    """

    def compute_excess(index: FloatArray) -> FloatArray:
        probability = compute_probability(MIN_POSITION + index * _POSITION_RESOLUTION)
        return np.asarray(compute_normal_score(probability) - ndtri(level))

    max_index = (MAX_POSITION - MIN_POSITION) // _POSITION_RESOLUTION + 1
    index_guess = (guess - MIN_POSITION) / _POSITION_RESOLUTION
    index_scale = scale / _POSITION_RESOLUTION
    index = find_first_positive(compute_excess, 0, max_index, index_guess, index_scale, index_scale * 1e-7)
    return to_unseen(MIN_POSITION + _POSITION_RESOLUTION * index)
