"""Maximum-likelihood fits in which each block of a likelihood's parameters is linear in a model's coefficients.

A model may span several strata, such as the groups of a study, whose log-likelihoods add. Small models are fitted
together as a batch, in which each block is padded with zero columns to the width of the widest.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np

from engine.inference.model import AnalyticModel, FitStatus, fit_maximum_likelihood
from engine.inference.newton import Derivatives
from engine.numerics.arrays import FloatArray, IndexArray, Pair
from engine.progress import Progress, scale_progress
from engine.survival.cjs import Projection

_TOLERANCE = 1e-6
# A logit that diverges to infinity moves this far in each iteration.
_MAX_STEP = 3.0
# Below this eigenvalue of the information, scaled to a unit diagonal, a direction is not identifiable.
_MIN_EIGENVALUE = 1e-9
# A value is estimable if at most this fraction of its squared gradient lies in such directions.
_MAX_UNIDENTIFIED_FRACTION = 1e-7
# The limit on the models in a batch times the elements of their padded design matrices.
_MAX_BATCH_ELEMENTS = 20_000

DesignMatrices = Sequence[FloatArray]
"""For each block of parameters, a matrix of shape (strata's entries in the block, coefficients of the block).

The strata are stacked in order. Every row of a matrix belongs to one parameter, and no column is all zero.
"""


class StratumLikelihood(Protocol):
    """The likelihood of one stratum. `params` has shape (n, k), with the blocks in order."""

    @property
    def start_params(self) -> Sequence[FloatArray]:
        """The starting values of each block."""

    def compute_derivatives(self, params: FloatArray, project: Projection, *, is_final: bool) -> Derivatives:
        """With `is_final`, the log-likelihood has its constants, and the information is that for standard errors."""

    def compute_values(self, params: FloatArray) -> Mapping[str, Pair]:
        """Return the quantities to estimate, by name: their values (n, m) and gradients (n, m, k)."""


@dataclass(frozen=True, eq=False)
class LinearFit:
    """One model's estimates, each with its standard error. Both are NaN for whatever the model cannot identify."""

    status: FitStatus
    log_likelihood: float
    parameter_count: int
    """The number that are identifiable: the numerical rank of the information."""
    coefficients: FloatArray
    """Shape (k,), with the blocks in order and their padding."""
    block_starts: Sequence[int]
    """The index of each block's first coefficient."""
    inverse: "GeneralizedInverse"
    """For this model alone."""
    estimates: Sequence[Mapping[str, Pair]]
    """For each stratum, those of `StratumLikelihood.compute_values`."""

    @property
    def aic(self) -> float:
        """NaN if the model did not converge."""
        return 2 * (self.parameter_count - self.log_likelihood) if self.status is FitStatus.CONVERGED else np.nan

    def estimate_contrast(self, block_index: int, weights: Mapping[int, float]) -> tuple[float, float]:
        """Return a weighted sum of one block's coefficients and its standard error. `weights` are by column index."""
        gradient = np.zeros((1, 1, self.coefficients.size))
        for column_index, weight in weights.items():
            gradient[..., self.block_starts[block_index] + column_index] = weight
        value, se = self.inverse.estimate(gradient @ self.coefficients, gradient)
        return value.item(), se.item()


@dataclass(frozen=True, eq=False)
class _Block:
    """One stratum's rows of one block's design matrices, for a batch of models."""

    matrices: FloatArray
    """Shape (batch_size, parameters, coefficients)."""
    parameters: slice
    coefficients: slice

    @cached_property
    def is_identity(self) -> bool:
        """Multiplying by a large identity matrix takes as long as the likelihood does."""
        return np.array_equal(self.matrices, np.eye(self.matrices.shape[1])[None])


@dataclass(frozen=True, eq=False)
class _LinearModels(AnalyticModel):
    strata: Sequence[StratumLikelihood]
    designs: Sequence[DesignMatrices]
    """One for each member of the batch."""

    @cached_property
    def parameter_sizes(self) -> Mapping[str, int]:
        widths = np.max([[matrix.shape[1] for matrix in design] for design in self.designs], axis=0)
        return {f"block_{index}": width for index, width in enumerate(widths.tolist())}

    @cached_property
    def _padded_designs(self) -> list[FloatArray]:
        """For each block, shape (batch_size, strata's entries in the block, coefficients)."""
        padded_designs = []
        for matrices, width in zip(zip(*self.designs, strict=True), self.parameter_sizes.values(), strict=True):
            padded = np.zeros((len(matrices), len(matrices[0]), width))
            for index, matrix in enumerate(matrices):
                padded[index, :, : matrix.shape[1]] = matrix
            padded_designs.append(padded)
        return padded_designs

    @cached_property
    def _blocks(self) -> list[list[_Block]]:
        """By stratum, and then by block."""
        sizes = np.array([[block.size for block in stratum.start_params] for stratum in self.strata])
        row_stops = sizes.cumsum(axis=0)
        blocks = []
        for stratum_sizes, stops in zip(sizes, row_stops, strict=True):
            parameters = [slice(*bounds) for bounds in pairwise(accumulate(stratum_sizes, initial=0))]
            rows = map(slice, stops - stratum_sizes, stops)
            matrices = [design[:, row] for design, row in zip(self._padded_designs, rows, strict=True)]
            blocks.append(list(map(_Block, matrices, parameters, self.parameter_slices.values())))
        return blocks

    def compute_start_params(self) -> FloatArray:
        """The least-squares fit to the strata's starting values."""
        start_params = []
        for index, design in enumerate(self._padded_designs):
            target = np.concatenate([stratum.start_params[index] for stratum in self.strata])
            normal_matrix = design.mT @ design + 1e-6 * np.eye(design.shape[2])
            start_params.append(np.linalg.solve(normal_matrix, (target @ design)[..., None])[..., 0])
        return np.concatenate(start_params, axis=1)

    def iter_strata(
        self, coefficients: FloatArray, batch_indices: IndexArray
    ) -> Iterator[tuple[StratumLikelihood, FloatArray, Projection]]:
        """Yield each stratum with its parameters at `coefficients`, and the projection of its gradients."""
        for stratum, blocks in zip(self.strata, self._blocks, strict=True):
            params = [
                np.vecdot(block.matrices[batch_indices], coefficients[:, None, block.coefficients]) for block in blocks
            ]
            yield stratum, np.concatenate(params, axis=1), partial(_project, blocks, batch_indices)

    def sum_derivatives(self, coefficients: FloatArray, batch_indices: IndexArray, *, is_final: bool) -> Derivatives:
        by_stratum = (
            stratum.compute_derivatives(params, project, is_final=is_final)
            for stratum, params, project in self.iter_strata(coefficients, batch_indices)
        )
        sums = next(by_stratum)
        for derivatives in by_stratum:
            for total, term in zip(sums, derivatives, strict=True):
                np.add(total, term, out=total)
        return sums

    def compute_derivatives(self, params: FloatArray, batch_indices: IndexArray) -> Derivatives:
        log_likelihood, score, information = self.sum_derivatives(params, batch_indices, is_final=False)
        # Near 0 or 1 the only curvature is the link's, which the expected information omits.
        diagonal = np.arange(self.parameter_count)
        information[:, diagonal, diagonal] += np.abs(score) / _MAX_STEP
        return log_likelihood, score, information


def _project(blocks: Sequence[_Block], batch_indices: IndexArray, gradient: FloatArray) -> FloatArray:
    parts = []
    for block in blocks:
        if block.parameters.start < gradient.shape[2]:
            part = gradient[..., block.parameters]
            parts.append(part if block.is_identity else part @ block.matrices[batch_indices])
    return np.concatenate(parts, axis=2)


@dataclass(frozen=True, eq=False)
class GeneralizedInverse:
    """Standard errors from information matrices (n, k, k) that are singular wherever parameters are confounded."""

    eigenvalues: FloatArray
    """Shape (n, 1, k), of the information scaled to a unit diagonal."""
    projection: FloatArray
    """Shape (n, k, k): from a gradient to its coordinates along the eigenvectors."""

    @classmethod
    def from_information(cls, information: FloatArray) -> "GeneralizedInverse":
        diagonal = information.diagonal(axis1=1, axis2=2)
        scale = np.sqrt(np.where(diagonal > 0, diagonal, 1e-200))
        eigenvalues, eigenvectors = np.linalg.eigh(information / scale[:, None] / scale[..., None])
        return cls(eigenvalues[:, None], eigenvectors / scale[..., None])

    def compute_rank(self, index: int) -> int:
        return int((self.eigenvalues[index] >= _MIN_EIGENVALUE).sum())

    def select_model(self, index: int) -> "GeneralizedInverse":
        return GeneralizedInverse(self.eigenvalues[index : index + 1], self.projection[index : index + 1])

    def estimate(self, value: FloatArray, gradient: FloatArray) -> Pair:
        """Return `value` (n, m) and its delta-method standard error, given its `gradient` (n, m, k).

        Both are NaN where the value is not estimable.
        """
        squares = (gradient @ self.projection) ** 2
        is_unidentified = self.eigenvalues < _MIN_EIGENVALUE
        is_estimable = (squares * is_unidentified).sum(axis=2) <= _MAX_UNIDENTIFIED_FRACTION * squares.sum(axis=2)
        variance = (squares * ~is_unidentified / np.maximum(self.eigenvalues, _MIN_EIGENVALUE)).sum(axis=2)
        return np.where(is_estimable, value, np.nan), np.where(is_estimable, np.sqrt(variance), np.nan)


def fit_linear_models(
    strata: Sequence[StratumLikelihood], designs: Sequence[DesignMatrices], progress: Progress
) -> list[LinearFit]:
    """Maximize the summed likelihood of `strata` under each of `designs`."""
    fits: dict[int, LinearFit] = {}
    for indices in _split_into_batches(designs):
        batch_progress = scale_progress(progress, len(fits) / len(designs), (len(fits) + len(indices)) / len(designs))
        models = _LinearModels(strata, [designs[index] for index in indices])
        fits.update(zip(indices, _fit_batch(models, batch_progress), strict=True))
    return [fits[index] for index in range(len(designs))]


def _split_into_batches(designs: Sequence[DesignMatrices]) -> Iterator[list[int]]:
    """Yield lists of indices into `designs`, from the smallest designs to the largest."""
    sizes = [sum(matrix.size for matrix in design) for design in designs]
    batch: list[int] = []
    for index in np.argsort(sizes, kind="stable").tolist():
        if batch and (len(batch) + 1) * sizes[index] > _MAX_BATCH_ELEMENTS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _fit_batch(models: _LinearModels, progress: Progress) -> Iterator[LinearFit]:
    fit = fit_maximum_likelihood(models, progress, tolerance=_TOLERANCE, max_step=_MAX_STEP, retry_with_lbfgs=True)
    batch = np.arange(len(models.designs))
    log_likelihood, _, information = models.sum_derivatives(fit.params, batch, is_final=True)
    # Without information, nothing is estimable.
    inverse = GeneralizedInverse.from_information(np.where(fit.converged[:, None, None], information, 0))
    estimates = [
        {
            key: inverse.estimate(value, project(gradient))
            for key, (value, gradient) in stratum.compute_values(params).items()
        }
        for stratum, params, project in models.iter_strata(fit.params, batch)
    ]
    block_starts = [block.start for block in models.parameter_slices.values()]
    for index in batch.tolist():
        yield LinearFit(
            fit.statuses[index],
            float(log_likelihood[index]),
            inverse.compute_rank(index),
            fit.params[index],
            block_starts,
            inverse.select_model(index),
            [{key: (value[index], se[index]) for key, (value, se) in stratum.items()} for stratum in estimates],
        )
