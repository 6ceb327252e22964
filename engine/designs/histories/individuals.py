"""Animals with individual covariates, and the design matrix of those covariates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.designs.histories import messages
from engine.notes import Note
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray

# In interquartile ranges beyond a quartile. Tukey's outer fence is 3, which skewed body weights often exceed.
_OUTLIER_DISTANCE = 8
_RANK_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Covariate:
    name: str
    values: FloatArray
    """For each animal, its measurement or the index of its category in `levels`. NaN if missing."""
    levels: tuple[str, ...] = ()
    """The names of the categories; empty for a measurement."""

    @property
    def is_categorical(self) -> bool:
        return bool(self.levels)

    @cached_property
    def known_values(self) -> FloatArray:
        return self.values[~np.isnan(self.values)]

    @property
    def missing_count(self) -> int:
        return self.values.size - self.known_values.size

    @property
    def is_constant(self) -> bool:
        return not (self.known_values.size and np.ptp(self.known_values) > 0)

    @cached_property
    def scale(self) -> float:
        """The divisor of its columns. Two standard deviations of a measurement are comparable to a change of category
        (Gelman 2008)."""
        if self.is_categorical:
            return 1.0
        # Dividing by the range keeps the squares from overflowing or underflowing.
        value_range = float(np.ptp(self.known_values))
        return 2 * value_range * float((self.known_values / value_range).std())

    @cached_property
    def observed_levels(self) -> IndexArray:
        return np.unique(self.known_values).astype(np.intp)

    @property
    def column_count(self) -> int:
        return self.observed_levels.size - 1 if self.is_categorical else 1

    def build_category_masks(self) -> dict[str, BoolArray]:
        """Return the animals of each observed category, then those whose category is missing, if there are any."""
        if not self.is_categorical:
            return {}
        masks = {self.levels[level]: self.values == level for level in self.observed_levels}
        if masks and self.missing_count:
            masks[messages.MISSING_LEVEL] = np.isnan(self.values)
        return masks

    def build_columns(self, values: FloatArray) -> FloatArray:
        """Return the design matrix for `values` (n,), of shape (n, column_count).

        A measurement has one column, and each category but the first has an indicator. The columns are centred, so
        that 0, which a missing value is given, is the average animal.
        """
        if not self.is_categorical:
            return np.asarray(np.nan_to_num((values[:, None] - self.known_values.mean()) / self.scale))
        contrast_levels = self.observed_levels[1:]
        proportions = np.bincount(self.known_values.astype(np.intp))[contrast_levels] / self.known_values.size
        return np.where(np.isnan(values)[:, None], 0, (values[:, None] == contrast_levels) - proportions)

    def find_outlier(self) -> float | None:
        """Return the measurement that is farthest outside the quartiles, if it is far enough to suggest an error."""
        if self.is_categorical:
            return None
        lower, upper = np.quantile(self.known_values, [0.25, 0.75])
        distances = np.maximum(lower - self.known_values, self.known_values - upper)
        if distances.max() > _OUTLIER_DISTANCE * (upper - lower) > 0:
            return float(self.known_values[distances.argmax()])
        return None


@dataclass(frozen=True, eq=False)
class Individuals:
    present: BoolArray
    """Shape (animals, occasions)."""
    all_covariates: tuple[Covariate, ...]

    @cached_property
    def _selection(self) -> tuple[list[Covariate], FloatArray]:
        selected = []
        design_matrix = np.zeros((len(self.present), 0))
        for covariate in self.all_covariates:
            if covariate.is_constant:
                continue
            extended = np.hstack([design_matrix, covariate.build_columns(covariate.values)])
            if np.linalg.matrix_rank(extended.T @ extended, _RANK_TOLERANCE, hermitian=True) == extended.shape[1]:
                selected.append(covariate)
                design_matrix = extended
        return selected, design_matrix

    @property
    def covariates(self) -> list[Covariate]:
        """Those in the models: the ones that are neither constant nor collinear with earlier ones."""
        return self._selection[0]

    @property
    def design_matrix(self) -> FloatArray:
        """Shape (animals, terms): the columns of `covariates`."""
        return self._selection[1]

    @property
    def has_recaptures(self) -> bool:
        return bool(self.present.sum() > len(self.present))

    def get_column_slice(self, covariate: Covariate) -> slice:
        """Return the position of `covariate` in `design_matrix`."""
        start = sum(earlier.column_count for earlier in self.covariates[: self.covariates.index(covariate)])
        return slice(start, start + covariate.column_count)

    def resample(self, animal_indices: IndexArray, present: BoolArray) -> "Individuals":
        """Return new animals that have the histories `present` and the covariates of `animal_indices`."""
        covariates = (replace(covariate, values=covariate.values[animal_indices]) for covariate in self.covariates)
        return Individuals(present, tuple(covariates))

    def iter_notes(self) -> Iterator[Note]:
        for covariate in self.all_covariates:
            if covariate not in self.covariates:
                template = messages.CONSTANT_COVARIATE if covariate.is_constant else messages.COLLINEAR_COVARIATE
                yield template.build(name=covariate.name)
                continue
            if count := covariate.missing_count:
                template = messages.MISSING_CATEGORIES if covariate.is_categorical else messages.MISSING_MEASUREMENTS
                yield template.build(name=covariate.name, count=count, noun=messages.get_animal_noun(count))
            if (outlier := covariate.find_outlier()) is not None:
                yield messages.COVARIATE_OUTLIER.build(name=covariate.name, value=outlier)
