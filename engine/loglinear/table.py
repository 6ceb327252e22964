"""A batch of Poisson log-linear models for one table of counts: log(mean) = offset + design @ params."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.numerics.arrays import FloatArray, IndexArray

# A trial step can request any mean. At this cap the step is still rejected, and the mean's square is still finite.
MAX_LOG_MEAN = 200.0


class TableDerivatives(NamedTuple):
    """The log-likelihood of the observed cells and its first two derivatives."""

    log_likelihood: FloatArray
    """Shape (models,). It is relative to the saturated model, which preserves its precision for huge counts."""
    score: FloatArray
    """Shape (models, parameters)."""
    information: FloatArray
    """Shape (models, parameters, parameters)."""
    log_means: FloatArray
    """Shape (models, cells)."""
    jacobian: FloatArray
    """The derivatives of `log_means`, of shape (models, cells, parameters)."""


def compute_half_deviance(count: FloatArray, log_ratio: FloatArray) -> FloatArray:
    """Return half the Poisson deviance of `count`, where `log_ratio` is log(mean / count). Elementwise."""
    return count * (np.expm1(log_ratio) - log_ratio)


@dataclass(frozen=True, eq=False)
class LogLinearTable:
    """A model with fewer parameters than the others is padded with columns of zeros."""

    counts: FloatArray
    """The observed cells, of shape (cells,)."""
    design: FloatArray
    """Shape (models, cells, parameters)."""
    offset: FloatArray
    """Shape (models, cells). It is minus infinity for a structural zero."""
    unseen_row: FloatArray
    """The design's row for the unseen cell, of shape (models, parameters)."""
    ceiling: FloatArray
    """The log mean that a single Newton step may always reach, of shape (models, cells)."""

    @cached_property
    def score_scale(self) -> FloatArray:
        """The magnitude of each sufficient statistic, to which the tolerance on its score is relative."""
        return self.counts @ np.abs(self.design) + 1

    @cached_property
    def _positive_cells(self) -> tuple[IndexArray, FloatArray, FloatArray]:
        """The indices, counts and log counts of the cells with a positive count."""
        cells = np.flatnonzero(self.counts)
        return cells, self.counts[cells], np.log(self.counts[cells])

    @cached_property
    def _zero_cell_indicator(self) -> FloatArray:
        return np.asarray(self.counts == 0, dtype=float)

    def compute_derivatives(self, models: IndexArray, params: FloatArray) -> TableDerivatives:
        """Evaluate model `models[i]` at row i of `params`, which has shape (len(models), parameters)."""
        design = self.design[models]
        log_means = self.offset[models] + (design @ params[:, :, None])[:, :, 0]
        return self._compute_poisson_derivatives(log_means, design)

    def _compute_poisson_derivatives(self, log_means: FloatArray, jacobian: FloatArray) -> TableDerivatives:
        cells, counts, log_counts = self._positive_cells
        log_means = np.minimum(log_means, MAX_LOG_MEAN)
        means = np.exp(log_means)
        half_deviances = compute_half_deviance(counts, log_means[:, cells] - log_counts)
        log_likelihood = -half_deviances.sum(axis=1) - means @ self._zero_cell_indicator
        score = ((self.counts - means)[:, None, :] @ jacobian)[:, 0]
        information = (jacobian * means[:, :, None]).mT @ jacobian
        return TableDerivatives(log_likelihood, score, information, log_means, jacobian)


def build_table(counts: FloatArray, design: FloatArray, offset: FloatArray, unseen_row: FloatArray) -> LogLinearTable:
    """Return a table in which each cell's ceiling is log(1 + count). `offset` is broadcast to (models, cells)."""
    shape = design.shape[:2]
    ceiling = np.broadcast_to(np.log1p(counts), shape)
    return LogLinearTable(counts, design, np.broadcast_to(offset, shape), unseen_row, ceiling)
