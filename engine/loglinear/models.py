"""The interface of a family of log-linear models that a design fits together."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import Enum, auto

import numpy as np

from engine.loglinear.profile import MIN_UNSEEN, ProfileLikelihood
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray, Numbers
from engine.progress import Progress

# A fit whose estimate is 0 unseen in the limit stops slightly above it.
_MIN_POSITIVE_UNSEEN = 1e-6
# Two lists of 10^15 with one individual in common give e^69, so a greater estimate is unbounded.
_MAX_LOG_UNSEEN = 100.0


class EstimateStatus(Enum):
    FINITE = auto()
    NOT_FITTED = auto()
    """The likelihood was not maximized."""
    UNBOUNDED = auto()
    UNDEFINED = auto()
    """The model was fitted, but the data do not determine its unseen cell."""


@dataclass(frozen=True, eq=False)
class ModelFits:
    """Each array has shape (models,). As in a `Row`, infinity is unbounded and NaN is undefined."""

    unseen: FloatArray
    se: FloatArray
    aic: FloatArray
    parameter_count: FloatArray

    @classmethod
    def from_log_unseen(
        cls, log_unseen: FloatArray, variance: FloatArray, log_likelihood: FloatArray, parameter_count: Numbers
    ) -> "ModelFits":
        """With g = `log_unseen` and its `variance`, unseen = e^g and se^2 = e^g + e^2g Var(g) (Baillargeon and Rivest
        2007). `log_likelihood` is NaN for a model that was not fitted."""
        unseen = np.exp(np.where(log_unseen > _MAX_LOG_UNSEEN, np.inf, log_unseen))
        unseen[np.isnan(log_likelihood) & (log_unseen < np.inf)] = np.nan
        unseen[unseen < _MIN_POSITIVE_UNSEEN] = 0
        finite_unseen = np.where(np.isfinite(unseen), unseen, np.nan)
        se = np.sqrt(finite_unseen + finite_unseen**2 * np.abs(variance))
        aic = 2 * parameter_count - 2 * log_likelihood
        return cls(unseen, se, aic, np.asarray(parameter_count, dtype=float))

    @classmethod
    def concatenate(cls, parts: Sequence["ModelFits"]) -> "ModelFits":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @property
    def has_estimate(self) -> BoolArray:
        return np.isfinite(self.unseen)

    @property
    def statuses(self) -> list[EstimateStatus]:
        return list(map(_classify_estimate, self.unseen.tolist(), self.aic.tolist()))


def _classify_estimate(unseen: float, aic: float) -> EstimateStatus:
    if math.isnan(aic):
        return EstimateStatus.NOT_FITTED
    if math.isinf(unseen):
        return EstimateStatus.UNBOUNDED
    return EstimateStatus.UNDEFINED if math.isnan(unseen) else EstimateStatus.FINITE


class ModelFamily(ABC):
    """In each method, `model` and `models` are indices into `fits` of models that have an estimate."""

    fits: ModelFits
    min_unseen = MIN_UNSEEN
    """The least number unseen that the family can distinguish from 0."""

    @abstractmethod
    def describe_models(self) -> list[tuple[str, str, str]]:
        """Return the key, label and explanation of each model's row."""

    @abstractmethod
    def build_profile_likelihood(self, models: IndexArray, progress: Progress) -> ProfileLikelihood: ...

    @abstractmethod
    def compute_expected_counts(self, model: int) -> FloatArray:
        """Return the fitted count in each state, starting with the unseen cell."""

    @abstractmethod
    def compute_capture_probabilities(self, model: int) -> list[FloatArray]:
        """Return, for each occasion or list in turn, the probability of being seen there from each preceding state."""
