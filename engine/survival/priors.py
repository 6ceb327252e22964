"""Priors under which each block of parameters scatters about a common level, by little or by much."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from engine.inference.laplace import NormalPriors
from engine.numerics.arrays import FloatArray, IndexArray


class PriorComponent(NamedTuple):
    """A normal prior for a parameter that has a value for each occasion."""

    weight: float
    level_mean: float
    level_sd: float
    occasion_sd: float
    """The standard deviation of the occasions about the level."""
    trend_sd: float = 0.0
    """The standard deviation of a linear change from the first occasion to the last."""


SURVIVAL_PRIORS = (
    PriorComponent(0.45, 1, 1.75, 0.8, 0.5),
    PriorComponent(0.45, 1, 1.75, 0.25),
    PriorComponent(0.04, 8, 1, 0.15),
)
"""For the logit of survival over one time step. The last component means no deaths."""


def merge_components(components: Sequence[PriorComponent]) -> PriorComponent:
    """Return the component that has the weight, mean and covariance of the mixture `components`."""
    weights, level_means, *sds = np.array(components).T
    level_mean = np.average(level_means, weights=weights)
    sds[0] = np.hypot(sds[0], level_means - level_mean)
    return PriorComponent(weights.sum(), level_mean, *np.sqrt(np.average(np.square(sds), axis=1, weights=weights)))


def build_block_priors(components: Sequence[PriorComponent], steps: FloatArray) -> NormalPriors:
    """Return the mixture `components` for the t occasions that the t - 1 intervals `steps` separate."""
    t = steps.size + 1
    centred_times = np.append(0, steps.cumsum()) / steps.sum() - 0.5
    # Each has shape (components, 1, 1).
    weight, level_mean, level_sd, occasion_sd, trend_sd = np.array(components).T[..., None, None]
    covariance = level_sd**2 + occasion_sd**2 * np.eye(t) + trend_sd**2 * np.outer(centred_times, centred_times)
    return NormalPriors(weight.ravel(), level_mean[:, 0].repeat(t, axis=1), covariance)


@dataclass(frozen=True)
class IndependentPriors(NormalPriors):
    """Has a component for each combination of the blocks' components. Its matrices are inverted block by block."""

    blocks: Sequence[NormalPriors]
    combinations: IndexArray
    """Shape (blocks, c): the component of each block."""

    @classmethod
    def from_blocks(cls, blocks: Sequence[NormalPriors]) -> "IndependentPriors":
        combinations = np.array(list(product(*(range(block.weight.size) for block in blocks)))).T
        selections = list(zip(blocks, combinations, strict=True))
        weight = np.prod([block.weight[indices] for block, indices in selections], axis=0)
        mean = np.hstack([block.mean[indices] for block, indices in selections])
        covariance = _build_block_diagonal([block.covariance for block in blocks], combinations)
        return cls(weight, mean, covariance, blocks, combinations)

    @cached_property
    def precision(self) -> FloatArray:
        return _build_block_diagonal([block.precision for block in self.blocks], self.combinations)

    @cached_property
    def log_peak_density(self) -> FloatArray:
        selections = zip(self.blocks, self.combinations, strict=True)
        return np.asarray(sum(block.log_peak_density[indices] for block, indices in selections))


def _build_block_diagonal(blocks: Sequence[FloatArray], combinations: IndexArray) -> FloatArray:
    size = sum(block.shape[1] for block in blocks)
    matrices = np.zeros((combinations.shape[1], size, size))
    start = 0
    for block, indices in zip(blocks, combinations, strict=True):
        stop = start + block.shape[1]
        matrices[:, start:stop, start:stop] = block[indices]
        start = stop
    return matrices
