"""Mtbh with covariates, fitted to a few strata of similar animals.

Each animal is given the mean covariates of its stratum. The remaining variation within a stratum is absorbed by the
model's normal individual effect.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.designs.histories import messages
from engine.designs.histories.covariate_models import Category, CovariateModel
from engine.designs.histories.individuals import Individuals
from engine.designs.histories.mtbh import COVARIATE_SD, MtbhFit, fit_mtbh
from engine.designs.histories.sufficient_statistics import SufficientStatistics
from engine.loglinear.headline import build_prediction_headline
from engine.numerics.arrays import FloatArray, IndexArray
from engine.progress import Progress
from engine.results.estimates import Headline, Row
from engine.settings import Settings

_TARGET_STRATUM_COUNT = 10
_MAX_CATEGORY_STRATA = 32
_MAX_EFFECT_SIZE = 3.0
_MIN_SUM_OF_SQUARES = 1e-9
# In interquartile ranges beyond a quartile.
_TUKEY_FENCE = 1.5


@dataclass(frozen=True, eq=False)
class StratifiedMtbh:
    animal_strata: IndexArray
    """The stratum of each animal."""
    fit: MtbhFit

    def build_headline(self, settings: Settings) -> Headline:
        expected, dispersion = self.fit.estimate_unseen(self._stratum_sizes, settings.confidence)
        method = messages.MTBH_WITH_COVARIATES_METHOD
        return build_prediction_headline(self.animal_strata.size, expected, dispersion, settings.z, method)

    def iter_size_rows(self, categories: Sequence[Category], headline: Headline, settings: Settings) -> Iterator[Row]:
        """Yield the size of each category, scaled so that the categories of a covariate sum to `headline`."""
        total_unseen = headline.estimate - self.animal_strata.size
        stratum_sizes = self._stratum_sizes
        for row, mask in categories:
            seen = np.bincount(self.animal_strata, mask).astype(float)
            expected, dispersion = self.fit.estimate_unseen(seen, settings.confidence)
            proportion = self.fit.estimate_unseen_proportions(np.array([seen, stratum_sizes - seen]))[0]
            rescaled = expected * (proportion * total_unseen / expected[1])
            size = build_prediction_headline(int(mask.sum()), rescaled, dispersion, settings.z, "")
            yield replace(
                row, explanation=messages.MTBH_CATEGORY_SIZE, estimate=size.estimate, lower=size.lower, upper=size.upper
            )

    @property
    def _stratum_sizes(self) -> FloatArray:
        return np.bincount(self.animal_strata).astype(float)


def fit_stratified_mtbh(pilot: CovariateModel, progress: Progress) -> StratifiedMtbh:
    """`pilot` supplies the animals, and the plausible size of each effect, which determines the strata."""
    individuals = pilot.individuals
    design_matrix = _clip_measurements(individuals)
    effect_sizes = np.hypot(pilot.gamma, pilot.gamma_se).clip(max=_MAX_EFFECT_SIZE)
    animal_strata = _assign_strata(individuals, design_matrix * effect_sizes)
    masks = [animal_strata == stratum for stratum in range(animal_strata.max() + 1)]
    statistics = [SufficientStatistics.from_individuals(individuals.present[mask]) for mask in masks]
    covariates = np.array([design_matrix[mask].mean(axis=0) for mask in masks]) - design_matrix.mean(axis=0)
    shrunk_gamma = pilot.gamma / (1 + (pilot.gamma_se / COVARIATE_SD) ** 2)
    (fit,) = fit_mtbh([statistics], covariates, progress, start_gamma=shrunk_gamma)
    return StratifiedMtbh(animal_strata, fit)


def _clip_measurements(individuals: Individuals) -> FloatArray:
    """Return the design matrix with each measurement clipped to Tukey's fences and scaled again. Otherwise one
    outlier could represent any number of unseen animals."""
    design_matrix = individuals.design_matrix.copy()
    for covariate in individuals.covariates:
        if covariate.is_categorical:
            continue
        column = design_matrix[:, individuals.get_column_slice(covariate)]
        lower, upper = np.quantile(column, [0.25, 0.75])
        if upper > lower:
            margin = _TUKEY_FENCE * (upper - lower)
            column[:] = column.clip(lower - margin, upper + margin)
            column /= 2 * column.std()
    return design_matrix


def _assign_strata(individuals: Individuals, logit_terms: FloatArray) -> IndexArray:
    """Return the stratum of each animal, given its `logit_terms` (animals, terms).

    The strata start as the combinations of categories. Then the stratum and term with the greatest sum of squares is
    repeatedly split at its mean.
    """
    strata = np.zeros(len(logit_terms), dtype=np.intp)
    for covariate in individuals.covariates:
        if not covariate.is_categorical:
            continue
        # A missing category has the code 0.
        codes = strata * (len(covariate.levels) + 1) + np.nan_to_num(covariate.values + 1)
        combinations, refined_strata = np.unique(codes, return_inverse=True)
        if combinations.size <= _MAX_CATEGORY_STRATA:
            strata = refined_strata
    for new_stratum in range(strata.max() + 1, _TARGET_STRATUM_COUNT):
        means = np.array([np.bincount(strata, column) for column in logit_terms.T]) / np.bincount(strata)
        deviations = logit_terms.T - means[:, strata]
        sums_of_squares = np.array([np.bincount(strata, column**2) for column in deviations])
        if sums_of_squares.max() < _MIN_SUM_OF_SQUARES:
            break
        term, stratum = np.unravel_index(sums_of_squares.argmax(), sums_of_squares.shape)
        strata[(strata == stratum) & (deviations[term] > 0)] = new_stratum
    return strata
